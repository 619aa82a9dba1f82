//! The `Gradient` of an operator's module, which tells autograd how to call the backward operator.

use std::collections::BTreeSet;

use itertools::Itertools;
use ogdsl_compiler::Compiled;
use ogdsl_compiler::ir::expr::Operation;
use ogdsl_compiler::ir::interface::{ArgumentSource, Gradient, GradientKind};

use super::syntax::{format_list, format_string};

/// The expression that constructs the `Gradient` of an operator with these backward operators, if it has any.
pub(super) fn format_gradient(backward_operators: &[(&Compiled, &Gradient)]) -> Option<String> {
    let find_operator =
        |is_partial| backward_operators.iter().find(|it| (it.1.kind == GradientKind::Partial) == is_partial);
    let &(backward, gradient) = find_operator(false)?;
    let format_source = |source: &ArgumentSource| match source {
        ArgumentSource::OutputGradient(index) => format!("(\"output_gradient\", {index})"),
        ArgumentSource::Input(index) => format!("(\"input\", {index})"),
        ArgumentSource::Output(index) => format!("(\"output\", {index})"),
        ArgumentSource::Attribute(index) => format!("(\"attribute\", {index})"),
    };
    let format_result = |(output, input): (usize, &usize)| {
        let lanes = find_read_lanes(backward, output).iter().map(usize::to_string).collect_vec();
        format_list(12, "(", &[input.to_string(), format_list(16, "[", &lanes, "]")], ")")
    };
    let fields = [
        format!("kernel={}", format_string(&backward.abi.kernel_name)),
        format_list(8, "arguments=[", &gradient.arguments.iter().map(format_source).collect_vec(), "]"),
        format_list(8, "results=[", &gradient.of_inputs.iter().enumerate().map(format_result).collect_vec(), "]"),
    ];
    let partial = find_operator(true).map(|it| format!("partial_kernel={}", format_string(&it.0.abi.kernel_name)));
    Some(format_list(4, "Gradient(", &fields.into_iter().chain(partial).collect_vec(), "),"))
}

/// The indices of the input lanes that the output with index `output` depends on, in any signature.
fn find_read_lanes(operator: &Compiled, output: usize) -> BTreeSet<usize> {
    let mut lanes = BTreeSet::new();
    for graph in &operator.body.graphs {
        let mut is_live = vec![false; graph.nodes.len()];
        is_live[graph.outputs[output].index()] = true;
        for (id, node) in graph.nodes.iter_enumerated().rev() {
            if is_live[id.index()] {
                node.operands.iter().for_each(|operand| is_live[operand.index()] = true);
                if let Operation::Input(lane) = node.operation {
                    lanes.insert(lane);
                }
            }
        }
    }
    lanes
}
