//! Evaluates a [`ExprGraph`] element by element, without any optimization.

use ogdsl_compiler::Scalar;
use ogdsl_compiler::ir::expr::{ExprGraph, ExprId, ExprNode, Operation};
use ogdsl_math::vector;

use super::functions::{self, Function};
use super::value::Value;

/// A formula with the function of each of its methods looked up. Threads can share it.
pub struct Reference {
    steps: Vec<Step>,
    outputs: Vec<ExprId>,
}

struct Step {
    rule: Rule,
    operands: Vec<ExprId>,
}

/// How a node is computed.
pub enum Rule {
    Constant(Value),
    Input(usize),
    Present(usize),
    Attribute(usize),
    Select,
    Cast(Scalar),
    Method(Function),
    /// A method whose last operand is a constant, for which the library may have a shorter path that rounds differently.
    MethodOfConstant(Function),
}

impl Reference {
    /// The formula as Rust computes it.
    pub fn new(formula: &ExprGraph) -> Self {
        Self::with_rules(formula, |node| select_rule(formula, node))
    }

    /// The formula with `f64` in place of `f32`.
    pub fn in_f64(formula: &ExprGraph) -> Self {
        Self::with_rules(formula, |node| match &node.operation {
            Operation::Method { on, name, part }
                if let Some(function) = functions::find_f64_function(*on, name, *part) =>
            {
                Rule::Method(function)
            }
            _ => select_rule(formula, node),
        })
    }

    fn with_rules(formula: &ExprGraph, rule: impl Fn(&ExprNode) -> Rule) -> Self {
        let steps = formula.nodes.iter().map(|node| Step { rule: rule(node), operands: node.operands.clone() });
        Self { steps: steps.collect(), outputs: formula.outputs.clone() }
    }

    /// The value of each output, before it is rounded to its storage type. An absent input is `None`.
    pub fn evaluate_outputs(&self, inputs: &[Option<Value>], attributes: &[Value]) -> Vec<Value> {
        self.traverse_nodes(|_, rule, operands| rule.evaluate_on(operands, inputs, attributes))
    }

    /// Calls `evaluate` with the index, the rule and the operands' results of each node, and returns the outputs' results.
    pub fn traverse_nodes<T: Copy>(&self, evaluate: impl Fn(usize, &Rule, &[T]) -> T) -> Vec<T> {
        let (mut results, mut operands) = (Vec::with_capacity(self.steps.len()), Vec::new());
        for step in &self.steps {
            operands.clear();
            for &operand in &step.operands {
                operands.push(results[operand.index()]);
            }
            results.push(evaluate(results.len(), &step.rule, &operands));
        }
        self.outputs.iter().map(|&output| results[output.index()]).collect()
    }
}

impl Rule {
    /// The value of a node with these `operands`, in a call with these `inputs` and `attributes`.
    pub fn evaluate_on(&self, operands: &[Value], inputs: &[Option<Value>], attributes: &[Value]) -> Value {
        match (self, operands) {
            (&Self::Constant(value), _) => value,
            (&Self::Input(lane), _) => inputs[lane].into(),
            (&Self::Present(lane), _) => inputs[lane].is_some().into(),
            (&Self::Attribute(index), _) => attributes[index],
            (Self::Select, &[Value::Bool(true), chosen, _] | &[Value::Bool(false), _, chosen]) => chosen,
            (&Self::Cast(to), &[operand]) => operand.cast_to(to),
            _ if operands.iter().any(|operand| matches!(operand, Value::Unspecified)) => Value::Unspecified,
            (Self::Method(function), _) => function(operands),
            (Self::MethodOfConstant(function), _) => vector::with_constants(|| function(operands)),
            _ => Value::Unspecified,
        }
    }
}

fn select_rule(formula: &ExprGraph, node: &ExprNode) -> Rule {
    match node.operation {
        Operation::Constant(constant) => Rule::Constant(constant.into()),
        Operation::Input(lane) => Rule::Input(lane),
        Operation::Present(lane) => Rule::Present(lane),
        Operation::Attribute(index) => Rule::Attribute(index),
        Operation::Select => Rule::Select,
        Operation::Cast => Rule::Cast(node.ty),
        Operation::Method { on, ref name, part } => {
            let function =
                functions::find_f32_function(on, name, part).expect("every method of the library has a reference");
            match node.operands.last().map(|&last| &formula.nodes[last].operation) {
                Some(Operation::Constant(_)) => Rule::MethodOfConstant(function),
                _ => Rule::Method(function),
            }
        }
    }
}
