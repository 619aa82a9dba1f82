"""Forward mode, absent output gradients, saved tensors and hand-written backward operators."""

from pathlib import Path

import ogdsl_ops
import pytest
import torch
from support import NAN, assert_gradients_match, compute_outputs_and_gradients
from torch.autograd import forward_ad
from torch.func import grad, jacfwd, jvp


@pytest.fixture(scope="module")
def ops(install_package):
    return install_package(Path(__file__).parent / "operators/derivatives.rs")


def create_leaf(*values):
    return torch.tensor(values, requires_grad=True)


def compute_sigmoid_tangent(x):
    with forward_ad.dual_level():
        return forward_ad.unpack_dual(ogdsl_ops.sigmoid(forward_ad.make_dual(x, torch.ones_like(x)))).tangent


def test_function_transforms(impl):
    x = torch.zeros(2)
    assert jvp(ogdsl_ops.sigmoid, (x,), (torch.ones(2),))[1].tolist() == [0.25, 0.25]
    assert jacfwd(ogdsl_ops.sigmoid)(x).tolist() == [[0.25, 0], [0, 0.25]]
    assert grad(lambda x: ogdsl_ops.sigmoid(x).sum())(x).tolist() == [0.25, 0.25]
    assert compute_sigmoid_tangent(x).tolist() == [0.25, 0.25]
    with torch.no_grad():
        assert compute_sigmoid_tangent(x).tolist() == [0.25, 0.25]


@pytest.mark.parametrize("backend", ["eager", "aot_eager"])
def test_forward_mode_under_compile(backend):
    for function in [compute_sigmoid_tangent, lambda x: jvp(ogdsl_ops.sigmoid, (x,), (torch.ones(2),))[1]]:
        torch.compiler.reset()
        assert torch.compile(function, backend=backend)(torch.zeros(2)).tolist() == [0.25, 0.25]


def test_forward_mode_with_packed_in_place_and_integer_outputs(features):
    def run_operators(a, b):
        state = a.clone()
        lost = features.decay(state, None, b)
        return features.butterfly(a, b), lost, state, features.mixed(a, y=torch.tensor(3, dtype=torch.int32))[1]

    def compute_expected(a, b):
        return torch.stack([a + b, a * b]), a * b, a - a * b, 6 * a

    primals, tangents = (tuple(torch.randn(2, 4)) for _ in range(2))
    torch.testing.assert_close(jvp(run_operators, primals, tangents), jvp(compute_expected, primals, tangents))


def test_a_missing_derivative_is_an_error_in_every_mode(ops, features):
    x = torch.tensor(0.5)
    for outer in [jacfwd, grad]:
        with pytest.raises(RuntimeError, match="clip has no gradient"):
            outer(ops.clip)(x)
        with pytest.raises(RuntimeError, match="swap writes in place and has no gradient"):
            outer(lambda x: features.swap(x.clone(), x.clone()))(x)
        for inner in [jacfwd, grad]:
            with pytest.raises(RuntimeError, match="sigmoid_grad has no gradient"):
                outer(inner(ogdsl_ops.sigmoid))(x)
    with forward_ad.dual_level(), pytest.raises(RuntimeError, match="sigmoid_grad has no gradient"):
        ogdsl_ops.sigmoid(forward_ad.make_dual(create_leaf(0.5), torch.ones(1))).backward()


def test_an_absent_output_gradient_contributes_nothing(ops, impl):
    x = create_leaf(0.0, -1.0)
    for doubled in [ops.double_and_root(x)[0], ops.double_and_store_root(x, torch.empty(2))]:
        assert torch.autograd.grad(doubled.sum(), x)[0].tolist() == [2, 2]
    assert jvp(ops.double_and_root, (x.detach(),), (torch.ones(2),))[1][0].tolist() == [2, 2]
    assert ops.double_and_root_grad_partial(None, torch.tensor(1.0), torch.tensor(4.0)).item() == 0.25


def test_only_the_inputs_that_backward_reads_are_saved(ops, impl):
    x, y = create_leaf(1.0, 2.0), torch.tensor([3.0, 4.0])
    out = ops.add(x, y)
    y.zero_()
    assert torch.autograd.grad(out.sum(), x)[0].tolist() == [1, 1]

    # The gradient of `x` reads only `y`, which needs no gradient itself.
    x, y = x.clone(), torch.tensor([3.0, 4.0])
    out = ops.multiply(x, y)
    x.detach().zero_()
    assert torch.autograd.grad(out.sum(), x, retain_graph=True)[0].tolist() == [3, 4]
    y.zero_()
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        out.sum().backward()


def test_the_gradient_of_clamp_goes_to_the_returned_operand(ops, impl):
    inputs = torch.tensor([[1, NAN, 5], [1, 0, NAN], [-1, 0, NAN], [7, NAN, 5], [1, 2, 2], [1, 3, 2]]).requires_grad_()
    ops.clamp(*inputs.t()).sum().backward()
    assert inputs.grad.tolist() == [[1, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [0, 1, 0], [0, 0, 1]]


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16])
def test_autograd_calls_a_hand_written_backward_operator(ops, impl, dtype):
    x = torch.tensor([0.3, -1.4, 2.6], dtype=dtype, requires_grad=True)
    out = ops.round_scaled(x, 0.5, limit=2.0)
    assert out.tolist() == [0.5, -1.5, 2.5]
    assert torch.autograd.grad(out.sum(), x)[0].tolist() == [1, 1, 0]
    assert jvp(lambda x: ops.round_scaled(x, 0.5), (x.detach(),), (torch.ones_like(x),))[1].tolist() == [1, 0, 0]


def test_hand_written_lanes_are_matched_by_name(ops, impl):
    assert_gradients_match(ops.divide, torch.div, [torch.randn(3, 5), torch.rand(5) + 1])


def test_a_hand_written_backward_operator_with_grad_gives_second_derivatives(ops):
    for outer in [grad, jacfwd]:
        for inner in [grad, jacfwd]:
            assert outer(inner(lambda b: ops.divide(torch.tensor(3.0), b)))(torch.tensor(2.0)).item() == 0.75


def test_a_partial_backward_operator(ops):
    def run_scale(state, factor, offset=None):
        state = state.clone()
        return ops.scale_in_place(state, factor, offset), state

    inputs = list(torch.randn(3, 4))
    assert_gradients_match(lambda *lanes: run_scale(*lanes)[1], torch.mul, inputs[:2])
    with pytest.raises(RuntimeError, match="scale_in_place_grad has no input `grad_out`"):
        compute_outputs_and_gradients(run_scale, inputs[:2])
    with pytest.raises(RuntimeError, match="scale_in_place_grad returns no `grad_offset`"):
        compute_outputs_and_gradients(lambda *lanes: run_scale(*lanes)[1], inputs)


def test_an_unrelated_operator_is_no_backward_operator(ops):
    assert ops.clip_grad(torch.tensor(6.0), torch.tensor(2.0)).item() == 3
    with pytest.raises(RuntimeError, match=r"clip has no gradient.*`clip_grad`.*an input named `grad_out`"):
        ops.clip(create_leaf(0.5)).backward()
