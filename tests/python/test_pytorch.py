"""Integration with PyTorch: registration, tracing, layouts, in-place writes and errors."""

import functools
from unittest import mock

import ogdsl_ops
import pytest
import torch
from ogdsl_ops.__main__ import create_sample_arguments
from support import CATALOGUE, assert_gradients_match, compute_outputs_and_gradients, has_gradient


def create_arguments(operator, shapes=((4, 5), (5,))):
    definition = operator.definition
    values = create_sample_arguments(definition, definition.signatures[0], shapes)
    # opcheck treats NaN as unequal to itself, and the optimizers take the square root of a lane.
    if "adam" in definition.name:
        values = [value.abs() if isinstance(value, torch.Tensor) else value for value in values]
    if operator.gradient and not definition.in_place_indices:
        for value in values[: len(definition.inputs)]:
            value.requires_grad_(has_gradient(value.dtype))
    return values


def run_opcheck(operator):
    for name in operator.overloads.keys() & {"default", "functional"}:
        assert set(torch.library.opcheck(operator.overloads[name], create_arguments(operator)).values()) == {"SUCCESS"}


@pytest.mark.parametrize("name", CATALOGUE)
def test_opcheck(name):
    run_opcheck(CATALOGUE[name])


def test_opcheck_of_other_features(features):
    for operator in features._operator.OPERATORS.values():
        run_opcheck(operator)


def test_compile_traces_every_operator_in_one_graph():
    def run_model(arguments_by_name):
        results = []
        for name, values in arguments_by_name.items():
            definition = CATALOGUE[name].definition
            parameters = [parameter.name for parameter in (*definition.inputs, *definition.attributes)] + ["dtype"]
            results.append(getattr(ogdsl_ops, name)(**{parameters[index]: value for index, value in enumerate(values)}))
        return results

    eager, compiled = ({name: create_arguments(operator) for name, operator in CATALOGUE.items()} for _ in range(2))
    result = torch.compile(run_model, fullgraph=True, backend="aot_eager")(compiled)
    torch.testing.assert_close(result, run_model(eager), rtol=0, atol=0, equal_nan=True)
    for name, operator in CATALOGUE.items():
        for index in operator.definition.in_place_indices:
            torch.testing.assert_close(compiled[name][index], eager[name][index], rtol=0, atol=0, equal_nan=True)


def test_compile_with_inductor_and_dynamic_shapes(impl):
    def run_model(a, b):
        return ogdsl_ops.sigmoid(ogdsl_ops.maximum(a, b))

    compiled = torch.compile(run_model, fullgraph=True, dynamic=True)
    for shape in [(4, 5), (7, 3)]:
        assert_gradients_match(compiled, lambda a, b: a.maximum(b).sigmoid(), list(torch.randn(2, *shape)))


def test_compile_follows_gradients_through_writes_in_place():
    def run_simulation(velocity, current):
        previous = torch.zeros_like(current)
        for _ in range(3):
            ogdsl_ops.wave_step(velocity, current.roll(1) - current, current, previous, 0.5)
            previous, current = current.clone(), previous.clone()
        return current

    def compute_expected(velocity, current):
        previous = torch.zeros_like(current)
        for _ in range(3):
            previous, current = current, 2 * current - previous + (velocity / 2) ** 2 * (current.roll(1) - current)
        return current

    for function in [run_simulation, torch.compile(run_simulation, fullgraph=True, backend="aot_eager")]:
        assert_gradients_match(function, compute_expected, [torch.rand(20), torch.randn(20)])


def test_inputs_that_are_not_contiguous(impl):
    base = torch.randn(6, 10, dtype=torch.complex64)
    views = [base[:, ::2], base.t()[:5].t(), base[:1, :5].expand(6, 5), base[:, 5:].conj(), base.t()[5:, :1].t()]
    for a, b in zip(views, views[1:] + views[:1], strict=True):
        assert_gradients_match(ogdsl_ops.complex_product, torch.mul, [a, b])
        assert ogdsl_ops.complex_product(a, b).is_contiguous()
    torch.testing.assert_close(ogdsl_ops.sigmoid(base.conj().imag), (-base.imag).sigmoid())


def test_gradients_of_stride_zero_and_of_unused_outputs(impl):
    ur, ui, vr, vi = (torch.randn(3, 50, requires_grad=True) for _ in range(4))
    ogdsl_ops.complex_mul(ur, ui, vr, vi)[0].sum().backward()
    torch.testing.assert_close([ur.grad, ui.grad, vr.grad, vi.grad], [vr, -vi, ur, -ui])


def test_a_write_reaches_a_strided_view_and_nothing_else(impl):
    field, current = torch.randn(4, 6), torch.randn(4, 3)
    expected, version = field.clone(), field._version
    expected[:, ::2] = 2 * current - field[:, ::2] + 1
    assert ogdsl_ops.wave_step(torch.tensor(2.0), torch.ones(3), current, field[:, ::2], 0.5) is None
    torch.testing.assert_close(field, expected)
    assert field._version > version


def test_a_write_may_overlap_an_input(impl):
    field = torch.randn(5001)
    expected = 2 * field[:-1] - field[1:]
    ogdsl_ops.wave_step(torch.zeros(()), torch.zeros(()), field[:-1], field[1:], 1.0)
    torch.testing.assert_close(field[1:], expected)


def test_an_optimizer_matches_pytorch(impl):
    actual = torch.nn.Parameter(torch.randn(300))
    expected = torch.nn.Parameter(actual.detach().clone())
    optimizer, state = torch.optim.AdamW([expected], lr=0.1, amsgrad=True), [torch.zeros(300) for _ in range(3)]
    for step in torch.arange(4.0):
        expected.grad = torch.randn(300)
        optimizer.step()
        with torch.no_grad():
            ogdsl_ops.apply_adam_w_v2(actual, *state, expected.grad, step, lr=0.1, amsgrad=True)
    torch.testing.assert_close(actual, expected)
    with pytest.raises(RuntimeError, match="no_grad"):
        ogdsl_ops.apply_adam_w_v2(actual, *state, expected.grad, step)


def test_packed_outputs(features, impl):
    inputs = [torch.randn(3, 1), torch.randn(7)]
    assert_gradients_match(features.butterfly, lambda a, b: torch.stack([a + b, a * b]), inputs)


def test_outputs_share_no_memory(features):
    x = torch.randn(2, 3)
    outputs = features.aliases(x, torch.zeros(3, dtype=torch.int8), 5.0)
    torch.testing.assert_close(outputs, (x, 2 * x, 2 * x, torch.full_like(x, 5.0), torch.ones(2, 3, dtype=torch.bool)))
    assert len({tensor.data_ptr() for tensor in (x, *outputs)}) == 6


def test_writes_see_the_old_values(features):
    a, b = torch.zeros(3), torch.ones(3)
    features.swap(a, b)
    assert (a.tolist(), b.tolist()) == ([1, 1, 1], [0, 0, 0])


@pytest.mark.parametrize("has_peak", [True, False])
def test_gradient_with_an_optional_lane_in_place(features, impl, has_peak):
    def run_decay(state, peak, rate):
        written = [state.clone(), *([peak.clone()] if has_peak else [])]
        return features.decay(written[0], written[1] if has_peak else None, rate), *written

    def compute_expected(state, peak, rate):
        return state * rate, state * (1 - rate), *([peak * state * (1 - rate)] if has_peak else [])

    assert_gradients_match(
        run_decay, compute_expected, [torch.randn(9), torch.randn(9) if has_peak else None, torch.rand(())]
    )


def test_gradient_with_an_integer_output(features):
    x, y = torch.randn(5), torch.arange(5, dtype=torch.int32)
    assert_gradients_match(lambda x, y: features.mixed(x, y=y), lambda x, y: (2 * y, 2 * x * y), [x, y])


def test_a_long_formula_holds_few_tensors(features):
    (signature,) = features._operator.OPERATORS["og_iterate"].definition.signatures
    assert signature.formula.__code__.co_nlocals <= 4
    # The iteration has converged on the smaller root of y = y^2 / 4 + x.
    torch.testing.assert_close(features.iterate(torch.tensor(0.75)), torch.tensor(1.0))


X = torch.ones(2, 3)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: ogdsl_ops.maximum(X, torch.ones(2)), ValueError, r"do not broadcast: `a` .*\[2, 3\].*`b` .*\[2\]"),
        (lambda: ogdsl_ops.maximum(X, X.half()), TypeError, r"no signature takes \(float32, float16\)"),
        (lambda: ogdsl_ops.sigmoid(X.double()), TypeError, r"no signature takes \(float64\)"),
        (lambda: ogdsl_ops.maximum(X, X.to("meta")), ValueError, "different devices: `a` cpu, `b` meta"),
        (lambda: ogdsl_ops.gelu(X, "fast"), ValueError, "`approximate` is 'fast', and must be one of 'none', 'tanh'"),
        (lambda: ogdsl_ops.quantize(X, X), TypeError, "`dtype=`, from int8, uint8, int32"),
        (lambda: ogdsl_ops.quantize(X, X, dtype=torch.int64), TypeError, "and returns int64"),
        (lambda: ogdsl_ops.wave_step(X, X, X, torch.ones(3), 1.0), ValueError, "`previous` is written in place"),
        (
            lambda: compute_outputs_and_gradients(ogdsl_ops.sigmoid_grad, [X, X]),
            RuntimeError,
            "sigmoid_grad has no gradient",
        ),
    ],
)
def test_bad_calls(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_an_attribute_must_fit_its_type(features):
    with pytest.raises(ValueError, match="`n` is 2147483648, and does not fit int32"):
        features.mixed(X, 2**31, y=X)


@pytest.mark.parametrize(
    ("choice", "message"),
    [("ascendc", "takes NPU tensors"), ("fast", "must be one of auto, "), ("emulator", "set OGDSL_BIN")],
)
def test_an_unavailable_implementation_raises(monkeypatch, tmp_path, choice, message):
    ogdsl_ops._emulator._server.stop_process()
    monkeypatch.setenv("OGDSL_IMPL", choice)
    monkeypatch.setenv("OGDSL_BIN", str(tmp_path / "absent"))
    with pytest.raises((RuntimeError, ValueError), match=message):
        ogdsl_ops.sigmoid(X)


def test_the_emulator_recovers_after_an_error(monkeypatch):
    monkeypatch.setenv("OGDSL_IMPL", "emulator")
    # Adjacent axes broadcast different inputs, so no two axes can be merged.
    with pytest.raises(RuntimeError, match=r"(?s)maximum failed on the emulator.*axes"):
        ogdsl_ops.maximum(torch.ones([2, 1] * 6), torch.ones([1, 2] * 6))
    torch.testing.assert_close(ogdsl_ops.maximum(X, -X), X)


def test_a_long_match_on_a_scalar_evaluates_only_the_selected_arm(install_package, tmp_path):
    arms = "".join(f"{case} => x * {case}.5 + if case < 70 {{ x.abs() }} else {{ -x }}," for case in range(150))
    source = tmp_path / "long_match.rs"
    function = f"pub fn select_arm(x: f32, #[attr] case: i32) -> f32 {{ match case {{ {arms} _ => x }} }}"
    source.write_text(f"#[ogdsl::ops] mod long_match {{ #[op(grad)] {function} }}")
    select_arm = install_package(source).select_arm
    for case in [0, 3, 4, 5, 69, 70, 149, 150]:
        slope = 1 if case == 150 else case + 0.5 + (1 if case < 70 else -1)
        multiply = mock.Mock(wraps=torch.mul)
        with mock.patch.object(torch.Tensor, "__mul__", functools.partialmethod(multiply)):
            select_arm(X, case)
        assert multiply.call_count == (case < 150)
        assert_gradients_match(lambda x, case=case: select_arm(x, case), lambda x, slope=slope: x * slope, [X])
