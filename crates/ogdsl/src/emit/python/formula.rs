//! An expression graph as PyTorch expressions, with the operation count and peak memory of hand-written code.
//!
//! Every value is a tensor: of rank 0 if it depends on no lane, and `float32` if it is an `f16` or a `bf16`. A branch on
//! such a scalar is Python's own `if`, so the branch not taken is skipped. A temporary is nested in the expression that
//! reads it, and a variable is reused once its value is dead, which frees that tensor.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
use ogdsl_compiler::analysis::predicates::{OperandUse, PredicateId, Predicates};
use ogdsl_compiler::ir::expr::{ExprGraph, ExprId, ExprNode, Operation};
use ogdsl_compiler::{Constant, Scalar};
use oxc_index::{IndexVec, index_vec};

use super::syntax::{Namer, WIDTH, format_float, format_list, format_literal};

/// The longest expression that is nested in another, or that has others nested in it.
const NESTED_WIDTH: usize = WIDTH - 36;
/// The maximum number of terms in one conjunction.
const MAX_TERM_COUNT: usize = 5;

/// The parameters of a formula's function.
pub(super) struct Scope<'a> {
    pub inputs: &'a [String],
    pub attributes: &'a [String],
    /// For each optional input, whether it was passed. An absent input reads as zero.
    pub presence_flags: &'a [String],
    pub names: Namer,
}

/// Python's operator precedence, from the lowest to the highest.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Precedence {
    Conditional,
    Comparison,
    Or,
    Xor,
    And,
    Sum,
    Product,
    Unary,
    Atom,
}

#[derive(Clone)]
struct Expression {
    text: String,
    precedence: Precedence,
    /// The variables that it reads. They stay live until it is part of a statement.
    reads: Vec<ExprId>,
}

/// The statements of the function that computes `graph`. Adds the runtime modules that they call to `libraries`.
pub(super) fn format_body(graph: &ExprGraph, scope: &Scope, libraries: &mut BTreeSet<&'static str>) -> String {
    let nodes = &graph.nodes;
    let mut is_scalar: IndexVec<ExprId, bool> = IndexVec::new();
    for ExprNode { operation, operands, .. } in nodes {
        is_scalar.push(!matches!(operation, Operation::Input(_)) && operands.iter().all(|&operand| is_scalar[operand]));
    }
    let get_use = |id: ExprId| match (&nodes[id].operation, &nodes[id].operands[..]) {
        // Scalars are computed unconditionally and before all other nodes.
        _ if is_scalar[id] => OperandUse::All(&[]),
        (Operation::Select, &[condition, then, otherwise]) if is_scalar[condition] => {
            OperandUse::Branch { condition, then, otherwise }
        }
        (_, operands) => OperandUse::All(operands),
    };
    let predicates = Predicates::analyze_graph(nodes.len(), graph.outputs.iter().copied(), get_use);
    let mut writer = Writer {
        nodes,
        scope,
        libraries,
        predicates: &predicates,
        is_scalar,
        use_counts: index_vec![0; nodes.len()],
        values: HashMap::new(),
        pending: BTreeSet::new(),
        names: scope.names.clone(),
        free_variables: HashMap::new(),
        predicate_variables: HashMap::new(),
        lines: Vec::new(),
        open_predicate: PredicateId::ALWAYS,
    };
    graph.outputs.iter().for_each(|&output| writer.use_counts[output] += 1);
    for id in nodes.indices().rev() {
        if writer.use_counts[id] > 0 {
            writer.get_operands(id).iter().for_each(|&operand| writer.use_counts[operand] += 1);
        }
    }
    let live_nodes = nodes.indices().filter(|&id| writer.use_counts[id] > 0);
    for id in live_nodes.sorted_by_key(|&id| !writer.is_scalar[id]).collect_vec() {
        writer.write_node(id);
    }
    let outputs = graph.outputs.iter().map(|&output| writer.format_tensor(output).text).collect_vec();
    let statements = writer.lines.into_iter().chain([format_list(4, "return [", &outputs, "]")]);
    statements.map(|line| format!("    {line}")).join("\n")
}

struct Writer<'a> {
    nodes: &'a IndexVec<ExprId, ExprNode>,
    scope: &'a Scope<'a>,
    libraries: &'a mut BTreeSet<&'static str>,
    predicates: &'a Predicates<ExprId>,
    is_scalar: IndexVec<ExprId, bool>,
    /// The number of reads of each node that are not yet part of a statement.
    use_counts: IndexVec<ExprId, usize>,
    values: HashMap<ExprId, Expression>,
    /// The nodes whose value is an expression that will be nested in its only user.
    pending: BTreeSet<ExprId>,
    names: Namer,
    /// The variables whose values are dead, by preferred name.
    free_variables: HashMap<&'a str, Vec<String>>,
    /// The variables that hold the value of a long predicate.
    predicate_variables: HashMap<PredicateId, String>,
    lines: Vec<String>,
    /// The predicate of the last statement.
    open_predicate: PredicateId,
}

impl<'a> Writer<'a> {
    /// The operands that a node reads. A select whose predicate determines its condition reads only one.
    fn get_operands(&self, id: ExprId) -> &'a [ExprId] {
        self.predicates.decided_selects.get(&id).map_or(&self.nodes[id].operands, std::slice::from_ref)
    }

    fn write_node(&mut self, id: ExprId) {
        let node = &self.nodes[id];
        let parameter = match node.operation {
            Operation::Constant(_) => return,
            Operation::Input(lane) => Some(&self.scope.inputs[lane]),
            Operation::Present(lane) => Some(&self.scope.presence_flags[lane]),
            Operation::Attribute(index) => Some(&self.scope.attributes[index]),
            _ => None,
        };
        if let Some(name) = parameter {
            self.values.insert(id, Expression { text: name.clone(), precedence: Precedence::Atom, reads: Vec::new() });
            return;
        }
        let operands = self.get_operands(id);
        let mut value = self.format_node(id);
        while value.text.len() > NESTED_WIDTH
            && let Some(&longest) = operands
                .iter()
                .filter(|operand| self.pending.contains(operand))
                .max_by_key(|operand| self.values[operand].text.len())
        {
            self.assign_variable(longest);
            value = self.format_node(id);
        }
        operands.iter().for_each(|operand| _ = self.pending.remove(operand));
        self.values.insert(id, value);
        self.pending.insert(id);
        // A scalar condition may also be read by the `if` of a predicate.
        if self.use_counts[id] > 1 || node.name.is_some() || (self.is_scalar[id] && node.ty == Scalar::Bool) {
            self.assign_variable(id);
        }
    }

    fn get_preferred_name(&self, id: ExprId) -> &'a str {
        self.nodes[id].name.as_deref().unwrap_or("t")
    }

    /// Writes the statement that stores a node in a variable.
    fn assign_variable(&mut self, id: ExprId) {
        self.pending.remove(&id);
        let Expression { text, reads, .. } = self.values[&id].clone();
        for read in reads {
            self.use_counts[read] -= 1;
            if self.use_counts[read] == 0 && !self.is_scalar[read] {
                let variable = self.values[&read].text.clone();
                self.free_variables.entry(self.get_preferred_name(read)).or_default().push(variable);
            }
        }
        let preferred_name = self.get_preferred_name(id);
        let reused = self.free_variables.get_mut(preferred_name).and_then(Vec::pop);
        let name = reused.unwrap_or_else(|| self.names.claim_name(preferred_name));
        let predicate = if self.is_scalar[id] { PredicateId::ALWAYS } else { self.predicates.get_predicate(id) };
        if predicate != PredicateId::ALWAYS && predicate != self.open_predicate {
            let test = self.format_predicate(predicate);
            self.lines.push(format!("if {test}:"));
        }
        self.open_predicate = predicate;
        self.lines.push(format!("{}{name} = {text}", if predicate == PredicateId::ALWAYS { "" } else { "    " }));
        self.values.insert(id, Expression { text: name, precedence: Precedence::Atom, reads: vec![id] });
    }

    /// A predicate as a conjunction. Long prefixes are first stored in variables, which keeps the text linear in size.
    fn format_predicate(&mut self, predicate: PredicateId) -> String {
        let tree = &self.predicates.tree;
        let (mut prefix, mut missing_terms) = (predicate, Vec::new());
        while !self.predicate_variables.contains_key(&prefix)
            && let Some((parent, condition, value)) = tree.split_last(prefix)
        {
            missing_terms
                .push((prefix, format!("{}{}", if value { "" } else { "not " }, self.values[&condition].text)));
            prefix = parent;
        }
        let mut terms = self.predicate_variables.get(&prefix).cloned().into_iter().collect_vec();
        for (id, term) in missing_terms.into_iter().rev() {
            terms.push(term);
            if terms.len() == MAX_TERM_COUNT && id != predicate {
                let name = self.names.claim_name("is_reached");
                self.lines.push(format!("{name} = {}", terms.join(" and ")));
                self.predicate_variables.insert(id, name.clone());
                terms = vec![name];
            }
        }
        terms.join(" and ")
    }

    fn format_node(&mut self, id: ExprId) -> Expression {
        let (node, operands) = (&self.nodes[id], self.get_operands(id));
        match (&node.operation, operands) {
            (Operation::Select, &[selected]) => self.format_tensor(selected),
            (Operation::Select, &[condition, then, otherwise]) => self.format_select(condition, then, otherwise),
            (Operation::Cast, &[operand]) => self.format_cast(operand, node.ty),
            (Operation::Method { on, name, part }, _) => {
                let name = match (&**name, part) {
                    ("sin_cos", _) => ["sin", "cos"][*part],
                    ("to_polar", _) => ["norm", "arg"][*part],
                    (name, _) => name,
                };
                match self.format_operator(*on, name, operands) {
                    Some(unwrapped) if node.ty == Scalar::U32 => {
                        format_call(&self.get_function_path(*on, "wrap_integer"), [unwrapped])
                    }
                    Some(value) => value,
                    None => format_call(
                        &self.get_function_path(*on, name),
                        operands.iter().map(|&operand| self.format_tensor(operand)),
                    ),
                }
            }
            _ => unreachable!("{:?} is not computed", node.operation),
        }
    }

    fn format_select(&mut self, condition: ExprId, then: ExprId, otherwise: ExprId) -> Expression {
        let test = self.format_tensor(condition);
        let is_constant = |id, value| self.get_constant(id) == Some(Constant::from_bool(value));
        if self.is_scalar[condition] {
            let sides = [
                self.format_tensor(then).parenthesize_below(Precedence::Comparison),
                test,
                self.format_tensor(otherwise),
            ];
            return compose_expression(Precedence::Conditional, sides, |parts| {
                format!("{} if {} else {}", parts[0], parts[1], parts[2])
            });
        }
        match (is_constant(then, true), is_constant(otherwise, false)) {
            _ if is_constant(then, false) && is_constant(otherwise, true) => format_prefix("~", test),
            (true, _) => format_infix(test, "|", Precedence::Or, self.format_tensor(otherwise)),
            (_, true) => format_infix(test, "&", Precedence::And, self.format_tensor(then)),
            // One operand must be a tensor, which determines the dtype of the result.
            _ if self.get_constant(then).is_none() => {
                format_call("torch.where", [test, self.format_tensor(then), self.format_number(otherwise)])
            }
            _ => format_call("torch.where", [test, self.format_number(then), self.format_tensor(otherwise)]),
        }
    }

    fn format_cast(&mut self, operand: ExprId, to: Scalar) -> Expression {
        let (from, value) = (self.nodes[operand].ty, self.format_tensor(operand));
        let suffix = match to {
            Scalar::I8 | Scalar::U8 | Scalar::I16 | Scalar::I32 | Scalar::U32 | Scalar::I64 | Scalar::Usize => {
                return format_call(
                    &self.get_function_path(to, if from.is_float() { "from_f32" } else { "wrap_integer" }),
                    [value],
                );
            }
            Scalar::Bool => ".bool()",
            Scalar::Complex => ".to(torch.complex64)",
            Scalar::F16 => ".float().half().float()",
            Scalar::Bf16 => ".float().bfloat16().float()",
            Scalar::F32 => ".float()",
        };
        compose_expression(Precedence::Atom, [value.parenthesize_below(Precedence::Atom)], |parts| {
            format!("{}{suffix}", parts[0])
        })
    }

    /// A method as a Python operator, if one has the same semantics.
    fn format_operator(&mut self, on: Scalar, name: &str, operands: &[ExprId]) -> Option<Expression> {
        let first = &self.nodes[operands[0]];
        let is_equality = matches!(&first.operation, Operation::Method { name, .. } if &**name == "eq");
        let (symbol, mirrored, precedence) = match name {
            // `!=` saves a pass over the tensor, unless the equality has another user.
            "not" if is_equality && self.pending.contains(&operands[0]) => {
                return self.format_operator(on, "ne", &first.operands);
            }
            "eq" => ("==", "==", Precedence::Comparison),
            "ne" => ("!=", "!=", Precedence::Comparison),
            "mul" => ("*", "", Precedence::Product),
            _ if on == Scalar::Complex => return None,
            "add" => ("+", "", Precedence::Sum),
            "sub" => ("-", "", Precedence::Sum),
            "div" if on == Scalar::F32 => ("/", "", Precedence::Product),
            "lt" => ("<", ">", Precedence::Comparison),
            "le" => ("<=", ">=", Precedence::Comparison),
            "bitand" => ("&", "", Precedence::And),
            "bitor" => ("|", "", Precedence::Or),
            "bitxor" => ("^", "", Precedence::Xor),
            "neg" => ("-", "", Precedence::Unary),
            "not" => ("~", "", Precedence::Unary),
            _ => return None,
        };
        Some(match *operands {
            [a, b] if self.get_constant(a).is_some() && !mirrored.is_empty() => {
                format_infix(self.format_tensor(b), mirrored, precedence, self.format_number(a))
            }
            // PyTorch would turn `number / tensor` into a product with the reciprocal, which rounds twice.
            [a, b] if symbol == "/" => format_infix(self.format_tensor(a), symbol, precedence, self.format_number(b)),
            [a, b] => format_infix(self.format_number(a), symbol, precedence, self.format_number(b)),
            _ => format_prefix(symbol, self.format_tensor(operands[0])),
        })
    }

    /// The path of the runtime function that implements the method `name` of the type `on`.
    fn get_function_path(&mut self, on: Scalar, name: &str) -> String {
        let (library, ty) = match on {
            Scalar::Complex => ("_complex", String::new()),
            _ if on.is_float() => ("_float", String::new()),
            _ => ("_integer", format!(".{}", on.to_string().to_uppercase())),
        };
        self.libraries.insert(library);
        format!("{library}{ty}.{name}")
    }

    fn get_constant(&self, id: ExprId) -> Option<Constant> {
        if let Operation::Constant(constant) = self.nodes[id].operation { Some(constant) } else { None }
    }

    fn format_tensor(&mut self, id: ExprId) -> Expression {
        let Some(constant) = self.get_constant(id) else { return self.values[&id].clone() };
        let text = match constant.ty {
            Scalar::Complex => {
                let (re, im) =
                    (format_float(constant.as_f32()), format_float(f32::from_bits((constant.bits >> 32) as u32)));
                format!("{}({re}, {im})", self.get_function_path(constant.ty, "create_constant"))
            }
            Scalar::Bool => format!("torch.tensor({})", format_literal(constant)),
            _ => format!("{}({})", self.get_function_path(constant.ty, "create_constant"), format_literal(constant)),
        };
        Expression { text, precedence: Precedence::Atom, reads: Vec::new() }
    }

    /// An operand whose other operand is a tensor of the same type, so that a constant can be a Python number.
    fn format_number(&mut self, id: ExprId) -> Expression {
        match self.get_constant(id).filter(|constant| !matches!(constant.ty, Scalar::Complex | Scalar::Bool)) {
            Some(constant) => {
                Expression { text: format_literal(constant), precedence: Precedence::Unary, reads: Vec::new() }
            }
            None => self.format_tensor(id),
        }
    }
}

impl Expression {
    /// Adds parentheses if its precedence is lower than `precedence`.
    fn parenthesize_below(self, precedence: Precedence) -> Self {
        if self.precedence < precedence {
            Self { text: format!("({})", self.text), precedence: Precedence::Atom, ..self }
        } else {
            self
        }
    }
}

fn compose_expression(
    precedence: Precedence,
    parts: impl IntoIterator<Item = Expression>,
    text: impl Fn(&[String]) -> String,
) -> Expression {
    let (texts, reads): (Vec<_>, Vec<_>) = parts.into_iter().map(|part| (part.text, part.reads)).unzip();
    Expression { text: text(&texts), precedence, reads: reads.concat() }
}

fn format_call(function: &str, arguments: impl IntoIterator<Item = Expression>) -> Expression {
    compose_expression(Precedence::Atom, arguments, |parts| format!("{function}({})", parts.join(", ")))
}

fn format_prefix(symbol: &str, operand: Expression) -> Expression {
    compose_expression(Precedence::Unary, [operand.parenthesize_below(Precedence::Atom)], |parts| {
        format!("{symbol}{}", parts[0])
    })
}

fn format_infix(left: Expression, symbol: &str, precedence: Precedence, right: Expression) -> Expression {
    // Comparisons would chain, and the other operators group to the left.
    let parenthesize_strictly = |side: Expression| {
        if side.precedence == precedence {
            side.parenthesize_below(Precedence::Atom)
        } else {
            side.parenthesize_below(precedence)
        }
    };
    let left = if precedence == Precedence::Comparison {
        parenthesize_strictly(left)
    } else {
        left.parenthesize_below(precedence)
    };
    compose_expression(precedence, [left, parenthesize_strictly(right)], |parts| {
        format!("{} {symbol} {}", parts[0], parts[1])
    })
}
