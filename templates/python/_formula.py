"""Runs an operator as PyTorch expressions."""

from collections.abc import Sequence

import torch
from torch import Tensor

from ._definition import Attribute, AttributeValue, Call, Definition


def run_operator(definition: Definition, call: Call) -> list[Tensor]:
    if 0 in call.shape:
        return allocate_outputs(definition, call)
    values = call.signature.formula(
        *map(_load_input, call.inputs, call.signature.inputs),
        *map(_load_attribute, definition.attributes, call.attributes),
        *[torch.tensor(call.inputs[index] is not None, device="cpu") for index in definition.optional_indices],
    )
    if definition.packed:
        (packed,) = allocate_outputs(definition, call)
        for row, value in zip(packed, values, strict=True):
            row.copy_(value)
        return [packed]

    # A formula may return a scalar, a wider dtype, an input or one value twice, but each output must be a new tensor.
    used_storages = {tensor.untyped_storage().data_ptr() for tensor in call.inputs if tensor is not None}
    outputs = []
    for value, dtype in zip(values, call.signature.outputs, strict=True):
        storage = value.untyped_storage().data_ptr()
        is_match = value.dtype == dtype and value.shape == call.shape and value.device == call.device
        is_new = is_match and value.is_contiguous() and value.storage_offset() == 0 and storage not in used_storages
        used_storages.add(storage)
        outputs.append(value if is_new else torch.empty(call.shape, dtype=dtype, device=call.device).copy_(value))
    return write_in_place(definition, call.inputs, outputs)


def allocate_outputs(definition: Definition, call: Call) -> list[Tensor]:
    """The tensors that `call` returns, uninitialized."""
    return [torch.empty(shape, dtype=dtype, device=call.device) for shape, dtype in definition.get_result_specs(call)]


def write_in_place(definition: Definition, inputs: Sequence[Tensor | None], outputs: list[Tensor]) -> list[Tensor]:
    """Copies the last `outputs` into the in-place lanes of `inputs`, and returns the other outputs."""
    returned_count = len(definition.returned_outputs)
    for index, output in zip(definition.in_place_indices, outputs[returned_count:], strict=True):
        if (target := inputs[index]) is not None:
            target.copy_(output)
    return outputs[:returned_count]


def _load_input(tensor: Tensor | None, dtype: torch.dtype) -> Tensor:
    """Converts a lane to its compute dtype. An absent lane reads as zero."""
    if tensor is None:
        tensor = torch.zeros((), dtype=dtype, device="cpu")
    elif tensor.is_conj() or tensor.is_neg():
        tensor = tensor.resolve_conj().resolve_neg()
    return tensor.float() if dtype in (torch.float16, torch.bfloat16) else tensor


def _load_attribute(attribute: Attribute, value: AttributeValue) -> Tensor:
    """Converts an attribute to a tensor, so that arithmetic on it uses its own dtype and not Python's wider types."""
    number = attribute.variants[value] if isinstance(value, str) else value
    return torch.tensor(number, dtype=attribute.dtype, device="cpu")
