"""Validates the tensors that an operator writes in place, so that a call fails before its first write or not at all."""

import itertools
from collections.abc import Iterator, Sequence
from types import SimpleNamespace
from typing import Any

import numpy
import torch
from torch import Tensor

from ._definition import Definition


def get_targets(definition: Definition, arguments: Sequence[Any]) -> Iterator[tuple[str, Tensor]]:
    """The name and the tensor of each in-place lane that is present."""
    for index in definition.in_place_indices:
        if arguments[index] is not None:
            yield definition.inputs[index].name, arguments[index]


def validate_memory(definition: Definition, arguments: Sequence[Any]) -> None:
    """Raises if a target is read-only, or if two of the elements to write have the same address."""
    targets = [(name, target) for name, target in get_targets(definition, arguments) if target.numel()]
    for name, target in targets:
        if any(stride == 0 and length > 1 for length, stride in zip(target.shape, target.stride(), strict=True)):
            raise ValueError(
                f"{definition.name}: `{name}` is written in place, but it is an expanded view, whose elements share "
                f"memory (shape {list(target.shape)}, strides {list(target.stride())}). Clone it first"
            )
        if target.is_inference() and not torch.is_inference_mode_enabled():
            raise RuntimeError(
                f"{definition.name}: `{name}` is an inference tensor, which can be written in place only under "
                "torch.inference_mode()"
            )
    if len(targets) > 1:
        layouts = [(name, _get_memory_layout(target)) for name, target in targets]
        for (first_name, first), (second_name, second) in itertools.combinations(layouts, 2):
            if numpy.shares_memory(first, second):
                raise ValueError(
                    f"{definition.name}: `{first_name}` and `{second_name}` are both written in place, but they "
                    "overlap in memory"
                )


def validate_autograd(definition: Definition, arguments: Sequence[Any]) -> None:
    """Raises if autograd would refuse to record a write to a target."""
    for name, target in get_targets(definition, arguments):
        base = target if target._base is None else target._base
        if target.requires_grad and base.is_leaf:
            raise RuntimeError(
                f"{definition.name}: `{name}` is written in place, but it is a leaf tensor that requires grad, or a "
                "view of one. Clone it, or call the operator under torch.no_grad()"
            )
        autograd: Any = torch._C._autograd
        if base is not target and autograd._get_creation_meta(target) != autograd.CreationMeta.DEFAULT:
            raise RuntimeError(
                f"{definition.name}: `{name}` is a view that autograd cannot modify in place, such as a result of "
                "`chunk` or `unbind`, or a view created under torch.no_grad(). Clone it, or create it by slicing"
            )


def _get_memory_layout(tensor: Tensor) -> Any:
    """An array with the addresses of `tensor`, for NumPy's exact overlap test. It must never be dereferenced."""
    interface = {
        "version": 3,
        "data": (tensor.data_ptr(), True),
        "typestr": f"|V{tensor.itemsize}",
        "shape": tuple(tensor.shape),
        "strides": tuple(stride * tensor.itemsize for stride in tensor.stride()),
    }
    return numpy.asarray(SimpleNamespace(__array_interface__=interface))
