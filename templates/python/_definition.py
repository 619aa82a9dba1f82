"""The interface of an operator, and the argument validation that all implementations share."""

import keyword
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import torch
from torch import Tensor

PACKAGE = __name__.partition(".")[0]
"""The package name, which is also the vendor name in CANN and the namespace in `torch.ops`."""

DEFINITIONS: dict[str, "Definition"] = {}
"""Every operator of the package, by kernel name."""

AttributeValue = bool | int | float | str
Formula = Callable[..., list[Tensor]]
"""Takes the inputs, the attributes and a presence flag for each optional input. Returns every output."""

# The least magnitude that rounds to infinity in float32.
_FLOAT32_OVERFLOW = 2.0**128 - 2.0**103


@dataclass(frozen=True)
class Lane:
    """A tensor parameter or result. `name` is its name in Python, and `port` its name in CANN."""

    name: str
    port: str
    optional: bool = False
    in_place: bool = False


@dataclass(frozen=True)
class Attribute:
    """A scalar parameter. The value of an enum is a key of `variants`."""

    name: str
    port: str
    dtype: torch.dtype
    default: AttributeValue | None = None
    variants: Mapping[str, int] = field(default_factory=dict)

    def get_schema_type(self, float_type: str) -> str:
        # With `SymInt`, torch.compile does not recompile for each value.
        numeric_type = {torch.float32: float_type, torch.bool: "bool"}.get(self.dtype, "SymInt")
        return "str" if self.variants else numeric_type

    def find_violation(self, value: Any) -> str | None:
        """The constraint that `value` violates, if any. A symbolic value is checked when the traced graph runs."""
        if self.variants:
            return None if value in self.variants else f"must be one of {', '.join(map(repr, self.variants))}"
        if type(value) is float and _FLOAT32_OVERFLOW <= abs(value) < math.inf:
            return "does not fit float32"
        if type(value) is int and self.dtype == torch.int32 and not -(2**31) <= value < 2**31:
            return "does not fit int32"
        return None


class Signature(NamedTuple):
    """One combination of input and output dtypes, and the PyTorch expressions that compute it."""

    inputs: tuple[torch.dtype, ...]
    outputs: tuple[torch.dtype, ...]
    formula: Formula


class Call(NamedTuple):
    """The validated arguments of one call. `shape` is the broadcast shape."""

    inputs: Sequence[Tensor | None]
    attributes: Sequence[AttributeValue]
    signature: Signature
    shape: torch.Size
    device: torch.device


@dataclass(eq=False)
class Definition:
    """An operator. Its arguments are the inputs, the attributes and, if `dtype_output` is set, that output's dtype."""

    name: str
    op_type: str
    kernel: str
    inputs: Sequence[Lane]
    returned_outputs: Sequence[Lane]
    """The outputs that are not in place. `Signature.outputs` lists these first, and then the in-place inputs."""
    formulas: Mapping[str, Formula]
    """The formula of each signature, such as "float32 int8 -> float32"."""
    attributes: Sequence[Attribute] = ()
    packed: bool = False
    """Whether the outputs are returned as the rows of one tensor."""
    dtype_output: int | None = None
    """The index of an output whose dtype the caller selects, because the input dtypes do not determine it."""

    def __post_init__(self) -> None:
        # DTensor treats a name that ends in `_` as an in-place operator. No kernel name has `_` before a digit.
        self.torch_name = self.kernel if _escape_name(self.kernel) == self.kernel else f"{self.kernel}_0"
        self.in_place_indices = [index for index, lane in enumerate(self.inputs) if lane.in_place]
        self.optional_indices = [index for index, lane in enumerate(self.inputs) if lane.optional]
        attributes = enumerate(self.attributes, len(self.inputs))
        self.float_argument_indices = [index for index, attribute in attributes if attribute.dtype == torch.float32]
        self.signatures = []
        for text, formula in self.formulas.items():
            inputs, outputs = (tuple(getattr(torch, name) for name in side.split()) for side in text.split("->"))
            self.signatures.append(Signature(inputs, outputs, formula))
        self._signature_cache: dict[tuple[torch.dtype | None, ...], Signature] = {}
        DEFINITIONS[self.kernel] = self

    def get_attribute(self, argument_index: int) -> Attribute:
        return self.attributes[argument_index - len(self.inputs)]

    def format_schema(self, *, functional: bool, float_type: str) -> str:
        """The `torch.library` schema, without a name. A `functional` overload returns the in-place lanes last."""
        parameters = []
        for index, lane in enumerate(self.inputs):
            alias = f"(a{index}!)" if lane.in_place and not functional else ""
            parameters.append(f"Tensor{alias}{'?' * lane.optional} {_escape_name(lane.port)}")
        for attribute in self.attributes:
            parameters.append(f"{attribute.get_schema_type(float_type)} {_escape_name(attribute.port)}")
        if self.dtype_output is not None:
            parameters.append("ScalarType? dst_type")
        result_count = 1 if self.packed else len(self.returned_outputs) + functional * len(self.in_place_indices)
        return f"({', '.join(parameters)}) -> ({', '.join(['Tensor'] * result_count)})"

    def validate_call(self, arguments: Sequence[Any]) -> Call:
        inputs = arguments[: len(self.inputs)]
        attributes = arguments[len(self.inputs) : len(self.inputs) + len(self.attributes)]
        dtypes = (
            *[None if tensor is None else tensor.dtype for tensor in inputs],
            None if self.dtype_output is None else arguments[-1],
        )
        signature = self._signature_cache.get(dtypes)
        if signature is None:
            signature = self._signature_cache[dtypes] = self._find_signature(dtypes)
        for attribute, value in zip(self.attributes, attributes, strict=True):
            if violation := attribute.find_violation(value):
                raise ValueError(f"{self.name}: `{attribute.name}` is {value!r}, and {violation}")

        present = [tensor for tensor in inputs if tensor is not None]
        shape, device = present[0].shape, present[0].device
        for tensor in present[1:]:
            if tensor.device != device:
                devices = self._format_inputs(inputs, "device")
                raise ValueError(f"{self.name}: the inputs are on different devices: {devices}")
            if tensor.shape != shape:
                shape = self._broadcast_shapes(shape, tensor.shape, inputs)
        for index in self.in_place_indices:
            if inputs[index] is not None and inputs[index].shape != shape:
                raise ValueError(
                    f"{self.name}: `{self.inputs[index].name}` is written in place, so it must have the broadcast "
                    f"shape {list(shape)}, not {list(inputs[index].shape)}"
                )
        return Call(inputs, attributes, signature, shape, device)

    def get_result_specs(self, call: Call) -> list[tuple[tuple[int, ...], torch.dtype]]:
        """The shape and dtype of each tensor that `call` returns."""
        if self.packed:
            return [((len(self.returned_outputs), *call.shape), call.signature.outputs[0])]
        return [(call.shape, dtype) for dtype in call.signature.outputs[: len(self.returned_outputs)]]

    def _find_signature(self, dtypes: Sequence[torch.dtype | None]) -> Signature:
        """`dtypes` has an entry for each input and a last one for `dtype_output`. None matches any dtype."""

        def is_match(signature: Signature) -> bool:
            declared = (*signature.inputs, signature.outputs[self.dtype_output or 0])
            return all(actual in (None, dtype) for actual, dtype in zip(dtypes, declared, strict=True))

        matches = list(filter(is_match, self.signatures))
        choices = list(dict.fromkeys(signature.outputs[self.dtype_output or 0] for signature in matches))
        if self.dtype_output is not None and len(choices) > 1:
            raise TypeError(f"{self.name}: select the output dtype with `dtype=`, from {_format_dtypes(choices)}")
        if not matches:
            result = "" if dtypes[-1] is None else f" and returns {_format_dtypes(dtypes[-1:])}"
            supported = "; ".join(
                f"({_format_dtypes(inputs)}) -> {_format_dtypes(outputs)}" for inputs, outputs, _ in self.signatures
            )
            raise TypeError(
                f"{self.name}: no signature takes ({_format_dtypes(dtypes[:-1])}){result}. "
                f"The signatures are {supported}"
            )
        return matches[0]

    def _broadcast_shapes(self, a: torch.Size, b: torch.Size, inputs: Sequence[Tensor | None]) -> torch.Size:
        # `torch.broadcast_shapes` alone would take as long as the rest of a call.
        lengths = list(zip((1,) * (len(b) - len(a)) + tuple(a), (1,) * (len(a) - len(b)) + tuple(b), strict=True))
        if not all(m == 1 or n == 1 or m == n for m, n in lengths):
            raise ValueError(f"{self.name}: the shapes do not broadcast: {self._format_inputs(inputs, 'shape')}")
        return torch.Size([n if m == 1 else m for m, n in lengths])

    def _format_inputs(self, inputs: Sequence[Tensor | None], property_name: str) -> str:
        present = [(lane, tensor) for lane, tensor in zip(self.inputs, inputs, strict=True) if tensor is not None]
        return ", ".join(f"`{lane.name}` {getattr(tensor, property_name)}" for lane, tensor in present)


def _escape_name(name: str) -> str:
    """Appends `_` to a name that Python or PyTorch reserves. No name in CANN ends in `_`."""
    return f"{name}_" if keyword.iskeyword(name) or name in ("self", "name") else name


def _format_dtypes(dtypes: Sequence[torch.dtype | None]) -> str:
    return ", ".join(str(dtype).removeprefix("torch.") for dtype in dtypes)
