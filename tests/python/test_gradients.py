"""The catalogue's gradients against PyTorch's autograd of float64 references."""

import functools
import itertools
import math

import ogdsl_ops
import pytest
import torch
import torch.nn.functional as F
from support import (
    CATALOGUE,
    INF,
    NAN,
    assert_gradients_match,
    compute_outputs_and_gradients,
    create_grid,
    has_gradient,
    widen_to_double,
)
from torch.autograd import forward_ad


def complex_mul(ur, ui, vr, vi):
    product = torch.complex(ur, ui) * torch.complex(vr, vi)
    return product.real, product.imag


def bce_with_logits(x, y, weight, pos_weight):
    # PyTorch's tensor function has no gradient for the weights, and its terms cancel at large x.
    positive = -F.logsigmoid(x) * y * (1 if pos_weight is None else pos_weight)
    return (positive - F.logsigmoid(-x) * (1 - y)) * (1 if weight is None else weight)


def complex_div(a, b):
    # As in Rust, an infinite divisor gives NaN. PyTorch gives zero.
    return a / (b * torch.where(b.isinf(), NAN, 1.0))


def smooth_l1(x, y, beta):
    # With a `beta` of zero, PyTorch's gradient drops a NaN that it propagates otherwise.
    loss = F.smooth_l1_loss(*torch.broadcast_tensors(x, y), reduction="none", beta=beta)
    return loss * torch.where((x - y).isnan(), NAN, 1.0)


def exp(x, base=-1.0, scale=1.0, shift=0.0):
    return torch.pow(base if base > 0 else math.e, scale * x + shift)


# Each operator's reference, and the scalars to try.
REFERENCES = {
    "angle": (torch.angle, [{}]),
    "bce_with_logits": (bce_with_logits, [{}]),
    "cast": (lambda x, dtype: x.clone(), [{"dtype": torch.float32}]),
    "complex_abs": (torch.abs, [{}]),
    "complex_div": (complex_div, [{}]),
    "complex_exp": (torch.exp, [{}]),
    "complex_mul": (complex_mul, [{}]),
    "complex_product": (torch.mul, [{}]),
    "exp": (exp, [{}, {"base": 2.0, "scale": -0.5, "shift": 1.5}]),
    "floor_mod": (torch.remainder, [{}]),
    "gelu": (F.gelu, [{}, {"approximate": "tanh"}]),
    "masked_scale": (lambda x, mask, scale: x * mask * scale, [{"scale": 1.25}]),
    "maximum": (torch.maximum, [{}]),
    # `torch.polar` takes the gradient of the modulus from the result's sign, which is wrong unless it is positive.
    "polar": (lambda modulus, angle: modulus * torch.exp(1j * angle), [{}]),
    "select": (torch.where, [{}]),
    "sigmoid": (torch.sigmoid, [{}]),
    "smooth_l1": (smooth_l1, [{"beta": 1.0}, {"beta": 0.0}]),
    "softplus": (F.softplus, [{}, {"beta": 2.0, "threshold": 1.0}]),
    "wave_step": (lambda v, laplacian, u, previous, dt: 2 * u - previous + (v * dt) ** 2 * laplacian, [{"dt": 0.25}]),
}


def wrap_operator(name, scalars):
    """The operator as a function that returns its in-place lanes."""
    in_place_indices = CATALOGUE[name].definition.in_place_indices

    def call_operator(*inputs):
        shape = torch.broadcast_shapes(*[tensor.shape for tensor in inputs if tensor is not None])
        inputs = [
            tensor.expand(shape).clone() if index in in_place_indices else tensor for index, tensor in enumerate(inputs)
        ]
        result = getattr(ogdsl_ops, name)(*inputs, **scalars)
        return [inputs[index] for index in in_place_indices] or result

    return call_operator


def list_variants(name):
    reference, choices = REFERENCES[name]
    return [(wrap_operator(name, scalars), functools.partial(reference, **scalars)) for scalars in choices]


def create_random_tensor(shape, dtype):
    if not has_gradient(dtype):
        return torch.randint(0, 2, shape).to(dtype)
    # If they were generated in 16 bits, some values would be zero.
    return torch.randn(shape, dtype=torch.promote_types(dtype, torch.float32)).to(dtype)


def test_every_gradient_has_a_reference():
    assert {name for name, operator in CATALOGUE.items() if operator.gradient} == set(REFERENCES)


@pytest.mark.parametrize("name", REFERENCES)
def test_with_broadcasting(name, impl):
    definition = CATALOGUE[name].definition
    layouts = [[(1031,)], [(5, 3, 67), (3, 1), (67,), ()], [(7, 1), (1, 9)], [()], [(0, 3), (3,)]]
    for (function, reference), shapes in itertools.product(list_variants(name), layouts):
        inputs = list(map(create_random_tensor, itertools.cycle(shapes), definition.signatures[0].inputs))
        assert_gradients_match(function, reference, inputs, tolerance=3e-5)
        if definition.optional_indices:
            absent = [None if lane.optional else tensor for lane, tensor in zip(definition.inputs, inputs, strict=True)]
            assert_gradients_match(function, reference, absent, tolerance=3e-5)


def compute_sensitivities(reference, inputs, lane_index):
    """How far each result of `reference` moves if the input at `lane_index` changes by 2 float32 ulp."""
    perturbed = [value * (1 + 2.0**-22) if index == lane_index else value for index, value in enumerate(inputs)]
    pairs = zip(*[compute_outputs_and_gradients(reference, values) for values in (inputs, perturbed)], strict=True)
    return [(before - after).abs().nan_to_num(0.0) for before, after in pairs]


@pytest.mark.parametrize("name", REFERENCES)
def test_special_values(name, impl):
    """Ties, kinks, and values at which a naive formula overflows or cancels."""
    dtypes = CATALOGUE[name].definition.signatures[0].inputs
    reals = torch.tensor([0.0, -0.0, 0.5, 1.0, -1.0, 100.0, -100.0, 2.0**-20, 2.0**20, INF, -INF, NAN])
    parts = iter(create_grid(reals, sum(1 + dtype.is_complex for dtype in dtypes)))
    inputs = [
        torch.complex(next(parts), next(parts)) if dtype.is_complex else next(parts).to(dtype) for dtype in dtypes
    ]
    is_finite = torch.stack([tensor.isfinite() for tensor in inputs]).all(0)
    double_inputs = list(map(widen_to_double, inputs))
    for function, reference in list_variants(name):
        expected_values = compute_outputs_and_gradients(reference, double_inputs)
        tolerances = [1e-6 + 1e-5 * expected.abs() for expected in expected_values]
        if name == "bce_with_logits":
            # The slope in `x` is the difference of the two classes' slopes. Near its root, its condition number in `y`
            # and in `pos_weight` is unbounded, so the error in float32 is as large as the effect of rounding those.
            for lane_index in [1, 3]:
                sensitivities = compute_sensitivities(reference, double_inputs, lane_index)
                tolerances = list(map(torch.add, tolerances, sensitivities))
        results = zip(compute_outputs_and_gradients(function, inputs), expected_values, tolerances, strict=True)
        for position, (actual, expected, tolerance) in enumerate(results):
            # At a pole or at an infinite or NaN input, no derivative exists, and the reference's infinity or NaN only
            # reflects its tensor order of operations, such as 0 * inf. The same holds once a part overflows float32.
            is_defined = expected.to(actual.dtype).isfinite()
            is_wrong = is_defined & ~((widen_to_double(actual) - expected).abs() <= tolerance)
            examples = [
                ([tensor[index].item() for tensor in inputs], actual[index].item(), expected[index].item())
                for index in is_wrong.nonzero()[:6, 0]
            ]
            assert is_defined[is_finite].any()
            assert not examples, f"result {position} differs in {int(is_wrong.sum())} elements"


def test_special_values_that_differ_from_pytorch(impl):
    infinite = torch.tensor([complex(INF, 0), complex(1, -INF)])
    results = compute_outputs_and_gradients(ogdsl_ops.complex_div, [torch.ones_like(infinite), infinite])
    results += compute_outputs_and_gradients(
        functools.partial(ogdsl_ops.smooth_l1, beta=0.0), [torch.tensor([NAN, INF]), torch.tensor([1.0, INF])]
    )
    assert all(result.isnan().all() for result in results)


@pytest.mark.parametrize("pos_weight", [None, 1.0, 1 + 2.0**-20, 2.0**-20])
def test_bce_does_not_cancel_for_small_logits_or_weights(impl, pos_weight):
    x, y = torch.tensor([1e-8, -1e-8, 1e-30, 3.0]), torch.tensor([0.25, 0.25, 0.0, 1.0], requires_grad=True)
    loss = ogdsl_ops.bce_with_logits(x, y, None, None if pos_weight is None else torch.tensor(pos_weight))
    expected_loss = bce_with_logits(x.double(), y.detach().double(), None, pos_weight)
    expected_gradient = -x.double() - ((pos_weight or 1) - 1) * F.logsigmoid(x.double())
    torch.testing.assert_close(loss.double(), expected_loss, rtol=1e-6, atol=0)
    torch.testing.assert_close(torch.autograd.grad(loss.sum(), y)[0].double(), expected_gradient, rtol=1e-6, atol=0)


@pytest.mark.parametrize("name", REFERENCES)
def test_forward_mode(name):
    dtypes = CATALOGUE[name].definition.signatures[0].inputs
    inputs, tangents = (list(map(create_random_tensor, itertools.cycle([(3, 5), (5,)]), dtypes)) for _ in range(2))

    def compute_tangents(function, convert):
        with forward_ad.dual_level():
            pairs = zip(map(convert, inputs), map(convert, tangents), strict=True)
            outputs = function(
                *[forward_ad.make_dual(*pair) if has_gradient(pair[0].dtype) else pair[0] for pair in pairs]
            )
            outputs = [outputs] if isinstance(outputs, torch.Tensor) else outputs
            return [widen_to_double(forward_ad.unpack_dual(output).tangent) for output in outputs]

    for function, reference in list_variants(name):
        expected = compute_tangents(reference, widen_to_double)
        torch.testing.assert_close(compute_tangents(function, torch.clone), expected, rtol=3e-5, atol=3e-5)


@pytest.mark.parametrize("name", REFERENCES)
def test_every_signature_as_a_formula(name):
    definition = CATALOGUE[name].definition
    reference, (scalars, *_) = REFERENCES[name]
    for inputs, outputs, _ in definition.signatures:
        if any(map(has_gradient, inputs)) and any(map(has_gradient, outputs)):
            scalars = scalars | ({} if definition.dtype_output is None else {"dtype": outputs[0]})
            tensors = [create_random_tensor((50,), dtype) for dtype in inputs]
            assert_gradients_match(
                wrap_operator(name, scalars), functools.partial(reference, **scalars), tensors, 2**-8
            )


def test_bfloat16_on_the_emulator(monkeypatch):
    monkeypatch.setenv("OGDSL_IMPL", "emulator")
    assert_gradients_match(ogdsl_ops.sigmoid, torch.sigmoid, [create_random_tensor((300,), torch.bfloat16)], 2**-8)
