"""Lanes that are written in place: overlapping memory, views, and calls that fail."""

import itertools

import pytest
import torch

VIEWS = {
    "whole": lambda base: base[:, :4],
    "shifted": lambda base: base[:, 1:5],
    "right_half": lambda base: base[:, 4:],
    "even": lambda base: base[:, ::2],
    "odd": lambda base: base[:, 1::2],
    "transposed": lambda base: base.view(8, 4)[4:].t(),
}


@pytest.mark.parametrize(("first", "second"), list(itertools.combinations_with_replacement(VIEWS.values(), 2)))
def test_two_targets_are_rejected_exactly_if_they_overlap(features, first, second):
    base = torch.arange(32.0).view(4, 8)
    expected = base.clone()
    if torch.isin(first(base), second(base)).any():
        with pytest.raises(ValueError, match="`a` and `b` are both written in place, but they overlap"):
            features.swap(first(base), second(base))
    else:
        first(expected).copy_(second(base))
        second(expected).copy_(first(base))
        features.swap(first(base), second(base))
    assert torch.equal(base, expected)


def test_overlap_is_found_under_autograd_and_compile_and_across_storages(features, impl):
    state = torch.ones(4)
    for call in [
        lambda: features.decay(state, state, torch.tensor(0.5, requires_grad=True)),
        lambda: features.decay(state, torch.from_numpy(state.numpy()), torch.tensor(0.5)),
        lambda: torch.compile(lambda x: features.decay(x[:3], x[1:], torch.tensor(0.5)), backend="aot_eager")(state),
    ]:
        with pytest.raises(ValueError, match="`state` and `peak` are both written in place"):
            call()
        assert state.tolist() == [1, 1, 1, 1]


def create_inference_tensor():
    with torch.inference_mode():
        return torch.ones(3)


@pytest.mark.parametrize(
    ("create_peak", "message"),
    [
        (lambda: torch.ones(1).expand(3), "`peak` is written in place, but it is an expanded view"),
        (create_inference_tensor, "`peak` is an inference tensor"),
        (lambda: torch.ones(3, requires_grad=True), "`peak` is written in place, but it is a leaf"),
        (lambda: torch.ones(6, requires_grad=True)[:3], "`peak` is written in place, but it is a leaf"),
        (lambda: torch.ones(6, requires_grad=True).clone().chunk(2)[0], "`peak` is a view that autograd cannot"),
    ],
)
def test_a_call_that_fails_writes_nothing(features, impl, create_peak, message):
    state, peak = torch.ones(3), create_peak()
    with pytest.raises((ValueError, RuntimeError), match=message):
        features.decay(state, peak, torch.tensor(0.5))
    assert state.tolist() == peak.tolist() == [1, 1, 1]
    assert state._version == 0


def test_lazily_conjugated_and_negated_views(features, impl):
    z, w, factor = torch.randn(3, 5, dtype=torch.complex64)
    expected = (z.conj() * factor.conj()).conj(), torch.complex(-w.imag, -w.real)
    features.rotate(z.conj(), factor.conj())
    features.swap(w.real, w.conj().imag)
    torch.testing.assert_close((z, w), expected)
