"""Helpers that several test modules share."""

import torch
from ogdsl_ops._operator import OPERATORS

CATALOGUE = {operator.definition.name: operator for operator in OPERATORS.values()}
INF, NAN = float("inf"), float("nan")


def has_gradient(dtype):
    return dtype.is_floating_point or dtype.is_complex


def widen_to_double(tensor):
    if tensor is None or not has_gradient(tensor.dtype):
        return tensor
    return tensor.to(torch.promote_types(tensor.dtype, torch.float64))


def compute_outputs_and_gradients(function, inputs):
    """The outputs, then the gradient of each float or complex input. The output gradients are seeded odd eighths."""
    leaves = [None if value is None else value.detach().requires_grad_(has_gradient(value.dtype)) for value in inputs]
    outputs = function(*leaves)
    outputs = list(outputs) if isinstance(outputs, tuple | list) else [outputs]
    generator = torch.Generator().manual_seed(1)

    def create_output_gradient(output):
        parts = (torch.randint(1, 9, (2, *output.shape), generator=generator) - 4.5) / 4
        return (torch.complex(*parts) if output.is_complex() else parts[0]).to(output.dtype)

    roots = [output for output in outputs if output.requires_grad]
    variables = [leaf for leaf in leaves if leaf is not None and leaf.requires_grad]
    gradients = torch.autograd.grad(roots, variables, list(map(create_output_gradient, roots)), materialize_grads=True)
    return [value.detach() for value in (*outputs, *gradients)]


def assert_gradients_match(function, reference, inputs, tolerance=1e-5):
    """Asserts that the outputs and gradients of `function` match those of `reference` in float64."""
    expected_values = compute_outputs_and_gradients(reference, list(map(widen_to_double, inputs)))
    for actual, expected in zip(compute_outputs_and_gradients(function, inputs), expected_values, strict=True):
        torch.testing.assert_close(widen_to_double(actual), expected, rtol=tolerance, atol=tolerance)


def create_grid(values, lane_count):
    """Every combination of `values`, as one tensor for each lane."""
    return [axis.flatten() for axis in torch.meshgrid(*[values] * lane_count, indexing="ij")]
