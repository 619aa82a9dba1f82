//! Interprets HIR that is built by hand, over a domain whose nodes are text.

use indexmap::IndexSet;
use itertools::Itertools;

use super::value::Address;
use super::*;
use crate::ir::hir::{Pattern, PlaceExpr, Signature};

/// Each item is the index of a distinct expression, which has a value if it is a constant.
#[derive(Default)]
struct TextDomain(IndexSet<(String, Option<Constant>)>);

impl TextDomain {
    fn add_text(&mut self, text: String) -> usize {
        self.0.insert_full((text, None)).0
    }

    fn get_text(&self, item: usize) -> &str {
        &self.0[item].0
    }
}

impl Domain for TextDomain {
    type Item = usize;

    fn get_type(&self, _: usize) -> Scalar {
        Scalar::I32
    }

    fn add_constant(&mut self, constant: Constant) -> usize {
        self.0.insert_full((constant.to_string(), Some(constant))).0
    }

    fn as_constant(&self, item: usize) -> Option<Constant> {
        self.0[item].1
    }

    fn add_select(&mut self, condition: usize, then: usize, otherwise: usize) -> usize {
        match [condition, then, otherwise].map(|item| self.get_text(item)) {
            [_, "true", "false"] => condition,
            ["true", ..] => then,
            ["false", ..] => otherwise,
            operands => self.add_text(format!("select({})", operands.join(", "))),
        }
    }

    fn add_cast(&mut self, item: usize, to: Scalar) -> Result<usize, String> {
        Ok(self.add_text(format!("{to}({})", self.get_text(item))))
    }

    fn call_method(&mut self, _: Scalar, name: &str, args: &[usize], _: &[Scalar]) -> Result<Vec<usize>, String> {
        let text = format!("{name}({})", args.iter().map(|&item| self.get_text(item)).format(", "));
        Ok(vec![self.add_text(text)])
    }

    fn count_step(&mut self) -> Result<(), String> {
        Ok(())
    }
}

const I32: Type = Type::Scalar(Scalar::I32);
/// The locals of each function: the parameters `c`, `x` and `p`, which is a `&mut`, and a loop variable.
const LOCALS: [&str; 4] = ["c", "x", "p", "i"];

fn build_expr(kind: ExprKind) -> Expr {
    Expr { span: Span::call_site(), ty: I32, kind }
}

fn build_place(text: &str) -> PlaceExpr {
    let local = LOCALS.iter().position(|name| text.ends_with(name)).unwrap().into();
    PlaceExpr { is_dereferenced: text.starts_with('*'), ..PlaceExpr::from_local(local) }
}

/// Builds an integer literal or a read of a place.
fn build_leaf(text: &str) -> Expr {
    build_expr(text.parse().map_or_else(|_| ExprKind::Read(build_place(text)), ExprKind::Integer))
}

fn build_assignment(place: &str, value: Expr) -> Expr {
    value.assign_to(build_place(place), Span::call_site())
}

fn build_call(on: Type, name: &str, operands: [&str; 2]) -> Expr {
    Expr::new_method_call(Span::call_site(), on.clone(), on, name, operands.map(build_leaf).into())
}

fn build_if(condition: Expr, then: Expr) -> Expr {
    let unit = || Expr::new_unit(Span::call_site());
    condition.into_if(Span::call_site(), unit().prepend_statements([then]), unit())
}

fn build_loop(end: &str, body: Expr) -> Expr {
    let range = build_expr(ExprKind::Range(Box::new(["0", end].map(build_leaf)), false));
    build_expr(ExprKind::ForEach(Pattern::Binding(build_place("i").local), Box::new([range, body])))
}

/// Interprets `statements` followed by `x`. Returns the result and the final value of `*p`, or the error.
fn interpret_body(statements: impl IntoIterator<Item = Expr>) -> Result<[String; 2], String> {
    let function = Rc::new(Function {
        name: "f".into(),
        library: None,
        is_cold: false,
        is_const: false,
        signature: Signature { generics: Vec::new(), parameters: Vec::new(), result: I32 },
        parameters: (0..3).map(|index| Pattern::Binding(LocalId::new(index))).collect(),
        body: build_leaf("x").prepend_statements(statements),
        closures: IndexVec::new(),
        locals: LOCALS.into_iter().map(String::from).collect(),
        variables: IndexVec::new(),
        negated_generics: Vec::new(),
        depth: 0,
    });
    let mut domain = TextDomain::default();
    let [c, x, target] = ["c", "x", "*p"].map(|name| Value::Scalar(domain.add_text(name.into())));
    let (args, mut cells) = (vec![c, x, Value::Reference(Address { cell: 0, path: Vec::new() })], vec![target]);
    let result =
        call_with_cells(&mut domain, &function, Vec::new(), args, &mut cells).map_err(|error| error.message)?;
    Ok([&result, &cells[0]].map(|value| domain.get_text(value.as_scalar().unwrap()).to_owned()))
}

#[test]
fn writes_in_a_branch_become_selects() {
    let statements = [build_if(build_leaf("c"), build_assignment("x", build_leaf("1")))];
    assert_eq!(interpret_body(statements).unwrap(), ["select(c, 1, x)", "*p"]);
}

#[test]
fn a_constant_condition_evaluates_one_branch() {
    let condition = Expr::new_constant(Span::call_site(), Constant::from_bool(false));
    assert_eq!(interpret_body([build_if(condition, build_loop("x", build_leaf("x")))]).unwrap(), ["x", "*p"]);
}

#[test]
fn an_early_return_masks_later_writes_through_references() {
    let early_return = build_if(build_leaf("c"), build_expr(ExprKind::Return(Box::new(build_leaf("1")))));
    let statements = [early_return, build_assignment("*p", build_leaf("2"))];
    assert_eq!(interpret_body(statements).unwrap(), ["select(c, 1, x)", "select(c, *p, 2)"]);
}

#[test]
fn loops_are_unrolled_and_need_constant_bounds() {
    let build_body = || build_assignment("x", build_call(I32, "add", ["x", "i"]));
    assert_eq!(interpret_body([build_loop("2", build_body())]).unwrap(), ["add(add(x, 0), 1)", "*p"]);
    assert_eq!(interpret_body([build_loop("x", build_body())]).unwrap_err(), "a loop's end must be a constant");
}

#[test]
fn methods_are_rewritten_to_those_of_the_domain() {
    let statements = [
        build_assignment("*p", build_call(I32, "gt", ["x", "1"])),
        build_assignment("x", build_call(Type::Scalar(Scalar::F16), "mul", ["x", "x"])),
    ];
    assert_eq!(interpret_body(statements).unwrap(), ["f16(mul(f32(x), f32(x)))", "lt(1, x)"]);
}
