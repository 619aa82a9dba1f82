"""Scalar attributes that are tensors, or that change between the calls of a compiled function."""

import numpy
import ogdsl_ops
import pytest
import torch
import torch.nn.functional as F
from support import assert_gradients_match
from torch._dynamo.testing import CompileCounterWithBackend

X = torch.linspace(-2, 2, 5)


@pytest.fixture(autouse=True)
def _reset_compiler():
    torch.compiler.reset()


def test_a_scalar_that_needs_a_derivative_is_rejected():
    beta = torch.nn.Parameter(torch.tensor(2.0))
    for call in [
        lambda: ogdsl_ops.softplus(X, beta),
        lambda: ogdsl_ops.softplus(X, 2 * beta),
        lambda: ogdsl_ops.wave_step(X, X, X, X.clone(), beta),
        lambda: torch.func.jacfwd(lambda beta: ogdsl_ops.softplus(X, beta))(beta.detach()),
        lambda: torch.compile(ogdsl_ops.softplus, backend="eager")(X, beta),
    ]:
        with pytest.raises((TypeError, RuntimeError), match=r"`(beta|dt)` is a scalar attribute.*Make it a lane"):
            call()
    with torch.no_grad():
        torch.testing.assert_close(ogdsl_ops.softplus(X, beta), F.softplus(X, 2.0))


@pytest.mark.parametrize("beta", [2, numpy.float32(2), torch.tensor(2.0), torch.tensor([2])])
def test_a_float_attribute_accepts_any_number(impl, beta):
    assert_gradients_match(lambda x: ogdsl_ops.softplus(x, beta), lambda x: F.softplus(x, 2.0), [X])


def test_a_float_attribute_must_be_one_float32():
    with pytest.raises(TypeError, match=r"`beta` is a scalar attribute, but has the shape \[5\]"):
        ogdsl_ops.softplus(X, X)
    with pytest.raises(ValueError, match=r"`beta` is 1e\+300, and does not fit float32"):
        ogdsl_ops.softplus(X, 1e300)


def test_each_compiled_call_uses_its_own_scalar():
    compiled = torch.compile(lambda x, s: ogdsl_ops.softplus(x * s, beta=s + 0.5))
    for s in [1, 2, 3, 4, 1.0, 2.0, 3.0, 4.0]:
        torch.testing.assert_close(compiled(X, s), F.softplus(X * s, s + 0.5))


@pytest.mark.parametrize(("dynamic", "graph_count"), [(True, 2 if torch.__version__ < "2.8" else 1), (None, 2)])
def test_changing_scalars_do_not_recompile(dynamic, graph_count):
    """By default, torch.compile specializes its first graph on the values that it sees, as for native operators.

    PyTorch 2.7 does so for a float even with `dynamic=True`.
    """

    def run_step(x, state, lr, step):
        ogdsl_ops.wave_step(x, x, x, state, lr)
        return ogdsl_ops.apply_adam_w(x, x, x, x.abs(), lr=lr, step=step)

    counter = CompileCounterWithBackend("inductor")
    compiled = torch.compile(run_step, backend=counter, fullgraph=True, dynamic=dynamic)
    for step in range(1, 13):
        actual_state, expected_state = torch.ones(5), torch.ones(5)
        actual, expected = compiled(X, actual_state, 0.1 / step, step), run_step(X, expected_state, 0.1 / step, step)
        torch.testing.assert_close((actual, actual_state), (expected, expected_state), rtol=0, atol=0)
    assert counter.frame_count == graph_count


def test_a_changing_scalar_reaches_the_compiled_backward_pass():
    compiled = torch.compile(ogdsl_ops.softplus, backend="aot_eager", fullgraph=True)
    for beta in [*[step / 4 for step in range(1, 12)], torch.tensor(4.0), torch.tensor(5.0)]:
        assert_gradients_match(
            lambda x, beta=beta: compiled(x, beta), lambda x, beta=beta: F.softplus(x, float(beta)), [X]
        )
