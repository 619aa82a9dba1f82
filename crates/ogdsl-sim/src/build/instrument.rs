//! Makes each statement of a kernel report its scalar operations to the timing model.
//!
//! The operations are counted in the syntax tree of the kernel's own preprocessed text, so the counts depend neither on
//! the host compiler nor on the host's instruction set. The inserted calls are those of `ogdsl_sim/statements.h`. They
//! contain no newline, which keeps the line numbers of faults and diagnostics.

use rustc_hash::FxHashSet;
use tree_sitter::{Node, Parser};

use super::preprocessed::blank_library_text;

/// The part of the build cache's key that identifies this transformation.
pub const SOURCE_TEXT: &str = concat!(include_str!("instrument.rs"), include_str!("preprocessed.rs"));

/// Returns `preprocessed` with the counting calls inserted.
pub fn instrument_kernel(preprocessed: &[u8]) -> Vec<u8> {
    let text = blank_library_text(preprocessed);
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_cpp::LANGUAGE.into()).expect("the grammar matches the parser's version");
    let tree = parser.parse(&text, None).expect("the parser has a language");
    let mut instrumenter = Instrumenter { text: &text, ..Instrumenter::default() };
    instrumenter.collect_names(tree.root_node());
    instrumenter.visit_node(tree.root_node(), &mut Cost::default());

    // The sort is stable, so insertions at one offset keep the order of the traversal.
    instrumenter.insertions.sort_by_key(|(offset, _)| *offset);
    let (mut output, mut copied_bytes) = (Vec::new(), 0);
    for (offset, insertion) in instrumenter.insertions {
        output.extend([&preprocessed[copied_bytes..offset], insertion.as_bytes()].concat());
        copied_bytes = offset;
    }
    output.extend(&preprocessed[copied_bytes..]);
    output
}

/// The scalar work of one statement, without that of its nested statements.
#[derive(Default, PartialEq)]
struct Cost {
    operations: u32,
    /// Divisions and remainders whose divisor is not a constant. They are not among `operations`.
    divisions: u32,
    /// A callee's code is located by the calling statement, which must then report even if it has no operation.
    has_call: bool,
}

#[derive(Default)]
struct Instrumenter<'a> {
    text: &'a [u8],
    /// The names that are declared anywhere as a parameter, or as a variable that is not a constant.
    variables: FxHashSet<&'a [u8]>,
    constexpr_functions: FxHashSet<&'a [u8]>,
    /// Whether the function being instrumented is constexpr. It is `None` outside of any function.
    enclosing_is_constexpr: Option<bool>,
    statement_count: u32,
    /// The byte offset and the text of each insertion.
    insertions: Vec<(usize, String)>,
}

impl<'a> Instrumenter<'a> {
    fn get_text(&self, node: Node) -> &'a [u8] {
        &self.text[node.byte_range()]
    }

    fn has_keyword(&self, node: Node, keyword: &str) -> bool {
        node.children(&mut node.walk()).any(|child| self.get_text(child) == keyword.as_bytes())
    }

    fn collect_names(&mut self, node: Node) {
        match node.kind() {
            "template_parameter_list" => return,
            "function_definition" if self.has_keyword(node, "constexpr") => {
                let name = node.child_by_field_name("declarator").map(find_name);
                self.constexpr_functions.extend(name.map(|name| self.get_text(name)));
            }
            "declaration" | "field_declaration" if self.has_keyword(node, "constexpr") => return,
            "declaration"
            | "field_declaration"
            | "parameter_declaration"
            | "optional_parameter_declaration"
            | "for_range_loop" => {
                for declarator in node.children_by_field_name("declarator", &mut node.walk()) {
                    let value = declarator.child_by_field_name("value").filter(|_| self.has_keyword(node, "const"));
                    if value.is_none_or(|value| self.is_variable(value)) {
                        self.variables.insert(self.get_text(find_name(declarator)));
                    }
                }
            }
            _ => {}
        }
        node.named_children(&mut node.walk()).for_each(|child| self.collect_names(child));
    }

    /// Whether the value of `expression` is unknown at compile time.
    fn is_variable(&self, expression: Node) -> bool {
        let has_variable_child = || expression.named_children(&mut expression.walk()).any(|it| self.is_variable(it));
        match expression.kind() {
            kind if is_compile_time(kind) => false,
            "identifier" => self.variables.contains(self.get_text(expression)),
            "this" | "field_expression" => true,
            "call_expression" => !self.calls_pure_function(expression) || has_variable_child(),
            _ => has_variable_child(),
        }
    }

    /// Whether `call` is a cast or calls a constexpr function.
    fn calls_pure_function(&self, call: Node) -> bool {
        call.child_by_field_name("function").map(find_name).is_some_and(|callee| {
            let name = self.get_text(callee);
            callee.kind() == "primitive_type" || name.ends_with(b"_cast") || self.constexpr_functions.contains(name)
        })
    }

    /// Adds the operations of `node` to `cost`, and instruments the functions and blocks within it.
    fn visit_node(&mut self, node: Node, cost: &mut Cost) {
        let is_variable_field = |field| node.child_by_field_name(field).is_some_and(|child| self.is_variable(child));
        match node.kind() {
            kind if is_compile_time(kind) => return,
            "function_definition" => return self.instrument_function(node),
            "compound_statement" if self.enclosing_is_constexpr.is_none() => return,
            "compound_statement" => return self.instrument_children(node),
            "declaration" if self.has_keyword(node, "constexpr") => return,
            "binary_expression" | "unary_expression" if !self.is_variable(node) => return,
            "binary_expression" | "assignment_expression" => {
                let operator = node.child_by_field_name("operator").map(|operator| operator.kind());
                if matches!(operator, Some("/" | "%" | "/=" | "%=")) && is_variable_field("right") {
                    cost.divisions += 1;
                } else {
                    cost.operations += 1;
                }
            }
            "unary_expression" | "update_expression" => cost.operations += 1,
            "conditional_expression" => cost.operations += u32::from(is_variable_field("condition")),
            "subscript_expression" => cost.operations += u32::from(is_variable_field("indices")),
            "call_expression" => cost.has_call = true,
            _ => {}
        }
        node.named_children(&mut node.walk()).for_each(|child| self.visit_node(child, cost));
    }

    fn instrument_function(&mut self, function: Node) {
        // An insertion into text that the parser has misread could make a valid kernel invalid.
        let has_parameters =
            function.child_by_field_name("declarator").is_some_and(|it| self.get_text(it).contains(&b'('));
        let body = function.child_by_field_name("body").filter(|body| body.kind() == "compound_statement");
        let Some(body) = body.filter(|_| has_parameters && !function.has_error()) else { return };

        let is_constexpr = self.has_keyword(function, "constexpr");
        let outer_is_constexpr = self.enclosing_is_constexpr.replace(is_constexpr);
        if !is_constexpr {
            self.insertions.push((body.start_byte() + 1, " ::ogdsl_sim::InlinedCall ogdslSimCall;".into()));
        }
        let mut cost = Cost::default();
        for child in function.named_children(&mut function.walk()) {
            if child.kind() == "field_initializer_list" {
                self.visit_node(child, &mut cost);
            }
        }
        self.insert_count(body.start_byte() + 1, &cost, ';');
        self.instrument_children(body);
        self.enclosing_is_constexpr = outer_is_constexpr;
    }

    /// Instruments the statements of a block, or those that follow a label.
    fn instrument_children(&mut self, parent: Node) {
        let (mut offset, mut has_opened) = (parent.start_byte(), false);
        for child in parent.children(&mut parent.walk()) {
            if has_opened && child.is_named() {
                self.instrument_statement(child, offset);
            }
            has_opened |= matches!(child.kind(), "{" | ":");
            offset = child.end_byte();
        }
    }

    /// `offset` is the end of the token before `statement`, so that a `#pragma` stays next to its loop.
    fn instrument_statement(&mut self, statement: Node, offset: usize) {
        let mut cost = Cost::default();
        let field = |name| statement.child_by_field_name(name);
        match statement.kind() {
            "compound_statement" | "case_statement" | "labeled_statement" => self.instrument_children(statement),
            "if_statement" | "switch_statement" => {
                if let Some(condition) = field("condition").filter(|_| !self.has_keyword(statement, "constexpr")) {
                    cost.operations += u32::from(self.is_variable(condition));
                    self.visit_node(condition, &mut cost);
                }
                self.insert_count(offset, &cost, ';');
                let alternative = field("alternative").and_then(|else_clause| else_clause.named_child(0));
                for body in [field("consequence"), field("body"), alternative].into_iter().flatten() {
                    self.instrument_body(body, &Cost::default());
                }
            }
            "for_statement" | "for_range_loop" | "while_statement" | "do_statement" => {
                for setup in [field("initializer"), field("right")].into_iter().flatten() {
                    self.visit_node(setup, &mut cost);
                }
                self.insert_count(offset, &cost, ';');
                self.instrument_loop(statement);
            }
            _ => {
                self.visit_node(statement, &mut cost);
                self.insert_count(offset, &cost, ';');
            }
        }
    }

    /// Charges the condition, the update and one branch each time that the condition is evaluated.
    fn instrument_loop(&mut self, statement: Node) {
        let field = |name| statement.child_by_field_name(name);
        let condition = field("condition").map(|condition| match condition.kind() {
            "condition_clause" | "parenthesized_expression" => condition.named_child(0).unwrap_or(condition),
            _ => condition,
        });
        let mut cost = Cost { operations: 1, ..Cost::default() };
        [condition, field("update")].into_iter().flatten().for_each(|part| self.visit_node(part, &mut cost));
        // Without an expression as its condition, the loop is charged at the start of its body.
        if let Some(condition) = condition.filter(|condition| condition.kind() != "declaration") {
            self.insert_count(condition.start_byte(), &std::mem::take(&mut cost), ',');
        }
        field("body").into_iter().for_each(|body| self.instrument_body(body, &cost));
    }

    /// Encloses the body of a branch or a loop in braces, and charges `entry_cost` at its start.
    fn instrument_body(&mut self, body: Node, entry_cost: &Cost) {
        let offset = body.prev_sibling().map_or(body.start_byte(), |token| token.end_byte());
        self.insertions.push((offset, "{".into()));
        self.insert_count(offset, entry_cost, ';');
        self.instrument_statement(body, offset);
        self.insertions.push((body.end_byte(), "}".into()));
    }

    fn insert_count(&mut self, offset: usize, cost: &Cost, terminator: char) {
        if let Some(is_constexpr) = self.enclosing_is_constexpr.filter(|_| *cost != Cost::default()) {
            self.statement_count += 1;
            let arguments =
                format!("{}, {}, {}, {is_constexpr}", self.statement_count, cost.operations, cost.divisions);
            self.insertions.push((offset, format!(" ::ogdsl_sim::CountStatement({arguments}){terminator}")));
        }
    }
}

/// Whether a node of this `kind` generates no instruction, whatever it contains.
fn is_compile_time(kind: &str) -> bool {
    matches!(
        kind,
        "sizeof_expression"
            | "alignof_expression"
            | "decltype"
            | "template_argument_list"
            | "qualified_identifier"
            | "static_assert_declaration"
            | "alias_declaration"
    )
}

/// The unqualified name within a declarator or a callee.
fn find_name(node: Node) -> Node {
    let is_wrapper = matches!(node.kind(), "reference_declarator" | "parenthesized_declarator");
    let inner = node.child_by_field_name("declarator").or_else(|| node.child_by_field_name("name"));
    inner.or_else(|| node.named_child(0).filter(|_| is_wrapper)).map_or(node, find_name)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The operations and divisions of each inserted call, in the order of the text.
    fn list_counts(source: &str) -> Vec<(u32, u32)> {
        let text = String::from_utf8(instrument_kernel(source.as_bytes())).unwrap();
        assert_eq!(text.lines().count(), source.lines().count());
        let parse_arguments = |call: &str| {
            let arguments: Vec<_> = call.split(", ").collect();
            (arguments[1].parse().unwrap(), arguments[2].parse().unwrap())
        };
        text.split("CountStatement(").skip(1).map(parse_arguments).collect()
    }

    #[test]
    fn operations_on_constants_are_free() {
        let declarations = "const int kUnit = 8; constexpr int GetSize() { return kUnit * 2; }";
        for (body, expected) in [
            ("return a + (N * kUnit - GetSize()) / sizeof(a * a);", &[(1, 0)][..]),
            ("return a / kUnit + kUnit % a;", &[(2, 1)]),
            ("return p[N] + p[a];", &[(2, 0)]),
            ("if (N > 1) return 0; else if (a > 1) return -a;", &[(2, 0), (1, 0)]),
            ("do a /= *p; while (a > N);", &[(0, 1), (2, 0)]),
            ("switch (a) { case N + 1: ++a; default: a = a ? 1 : 2; }", &[(1, 0), (1, 0), (2, 0)]),
            ("auto square = [&] { return a * a; }; return square();", &[(1, 0), (0, 0)]),
        ] {
            let source = format!("{declarations} template <int N> int Run(int a, int* p) {{ {body} }}");
            assert_eq!(list_counts(&source), expected, "{body}");
        }
    }

    #[test]
    fn only_the_kernels_own_text_is_counted() {
        let function = "int Square(int a) { return a * a; }";
        for (markers, expected) in [
            ("# 1 \"kernel.h\" 1", &[(1, 0)][..]),
            ("# 1 \"kernel.h\" 1\n# 5 \"kernel.h\" 3 4", &[(1, 0)]),
            ("# 1 \".ogdsl-sim/kernel_operator.h\" 1", &[]),
            ("# 1 \"/usr/include/stdint.h\" 1 3 4", &[]),
        ] {
            assert_eq!(list_counts(&format!("{markers}\n{function}")), expected, "{markers}");
        }
    }
}
