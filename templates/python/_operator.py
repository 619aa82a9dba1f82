"""Registers an operator with PyTorch: its overloads, and their kernels, derivatives and sharding rules."""

import os
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

import torch
from torch import Tensor
from torch._C._dynamo.eval_frame import _FrameAction, _FrameExecStrategy, set_code_exec_strategy

from . import _ascend, _autograd, _emulator, _formula, _in_place, _sharding
from ._definition import Call, Definition
from ._library import KERNELS, define_overload

Result = TypeVar("Result")
Implementation = Callable[[Definition, Call], list[Tensor]]

IMPLEMENTATIONS: dict[str, Implementation] = {
    "ascendc": _ascend.run_operator,
    "torch": _formula.run_operator,
    "emulator": _emulator.run_operator,
}

OPERATORS: dict[str, "Operator[Any]"] = {}
"""Every operator of the package, by kernel name."""


class Operator(Generic[Result]):
    """`torch.ops.<package>.<kernel>`. Besides `default`, it has those of these overloads that apply to it:

    - `functional` returns the new values of the in-place lanes. Autograd records it and a copy, in place of `default`.
    - `tensor_scalars` and `functional_tensor_scalars` take each float attribute as a tensor of rank 0. A compiled graph
      can compute such a tensor, whereas a `float` argument is a constant of the graph.
    - `traced` is what torch.compile calls. It selects `tensor_scalars` if a float attribute is symbolic.
    """

    def __init__(self, definition: Definition, gradient: _autograd.Gradient | None = None) -> None:
        self.definition = definition
        self.gradient = gradient
        self.overloads: dict[str, Any] = {}
        self._record = _autograd.create_recorder(_autograd.Differentiation(definition, gradient, OPERATORS))
        self._register_overloads("default", "functional", "float")
        if definition.float_argument_indices:
            self._register_overloads("tensor_scalars", "functional_tensor_scalars", "Tensor")
            schema = definition.format_schema(functional=False, float_type="Scalar")
            traced = self.overloads["traced"] = define_overload(definition.torch_name, "traced", schema)
            KERNELS.impl(traced, self._select_overload, "CompositeImplicitAutograd")
        OPERATORS[definition.kernel] = self

    def __call__(self, *arguments: Any) -> Result:
        result: Result
        definition, is_tracing = self.definition, torch.compiler.is_dynamo_compiling()
        if is_tracing and _autograd.is_dual_level_active():
            result = _call_eagerly(self, arguments)
        elif definition.in_place_indices and _sharding.is_local_write(definition, arguments):
            result = _sharding.write_local_shards(definition, self, arguments)
        elif not definition.float_argument_indices:
            result = self.overloads["default"](*arguments)
        elif is_tracing and not self._has_float_of_type(Tensor, arguments):
            result = self.overloads["traced"](*arguments)
        else:
            result = self._select_overload(*arguments)
        return result

    def _has_float_of_type(self, types: Any, arguments: Sequence[Any]) -> bool:
        return any(isinstance(arguments[index], types) for index in self.definition.float_argument_indices)

    def _select_overload(self, *arguments: Any) -> Any:
        if not self._has_float_of_type((Tensor, torch.SymFloat, torch.SymInt), arguments):
            return self.overloads["default"](*arguments)
        converted = list(arguments)
        for index in self.definition.float_argument_indices:
            # torch.compile keeps a float symbolic in a product with a tensor, but not in `torch.tensor`.
            value = torch.ones((), dtype=torch.float64, device="cpu") * arguments[index]
            if value.numel() != 1:
                name, shape = self.definition.get_attribute(index).name, list(value.shape)
                raise TypeError(f"{self.definition.name}: `{name}` is a scalar attribute, but has the shape {shape}")
            converted[index] = value.reshape(())
        return self.overloads["tensor_scalars"](*converted)

    def _register_overloads(self, name: str, functional_name: str, float_type: str) -> None:
        definition = self.definition
        if not definition.in_place_indices:
            self._register_functional(name, float_type, _run_implementation, _formula.allocate_outputs)
            return
        functional = None
        if self.gradient is not None:
            functional = self._register_functional(
                functional_name, float_type, _run_out_of_place, _allocate_all_outputs
            )

        def record_write(_run: Callable[[], Any], arguments: Sequence[Any]) -> Any:
            if functional is None:
                raise RuntimeError(
                    f"{definition.name} writes in place and has no gradient: call it under torch.no_grad()"
                )
            if _autograd.requires_gradient(arguments):
                _in_place.validate_autograd(definition, arguments)
            result = functional(*arguments)
            outputs = [result] if isinstance(result, Tensor) else list(result)
            return _pack_results(_formula.write_in_place(definition, arguments, outputs))

        schema = definition.format_schema(functional=False, float_type=float_type)
        overload = self._register_overload(name, schema, _run_in_place, _formula.allocate_outputs, record_write)
        # PyTorch's fallbacks for lazily conjugated or negated views support only its own forms of in-place schema.
        for dispatch_key in ["Conjugate", "Negative"]:
            KERNELS.impl(overload, torch.library.fallthrough_kernel, dispatch_key)

    def _register_functional(self, name: str, float_type: str, real: Implementation, fake: Implementation) -> Any:
        schema = self.definition.format_schema(functional=True, float_type=float_type)
        overload = self._register_overload(name, schema, real, fake, self._record)
        _sharding.register_rule(self.definition, overload)
        return overload

    def _register_overload(
        self, name: str, schema: str, real: Implementation, fake: Implementation, record: Callable[..., Any]
    ) -> Any:
        definition = self.definition
        overload = self.overloads[name] = define_overload(definition.torch_name, name, schema)
        tensor_indices = definition.float_argument_indices if name.endswith("tensor_scalars") else []

        def run_real(*arguments: Any) -> Any:
            values: Sequence[Any] = arguments
            if tensor_indices:
                values = [value.item() if index in tensor_indices else value for index, value in enumerate(values)]
            return _pack_results(real(definition, definition.validate_call(values)))

        def run_fake(*arguments: Any) -> Any:
            return _pack_results(fake(definition, definition.validate_call(arguments)))

        def run_autograd(keyset: Any, *arguments: Any) -> Any:
            def redispatch() -> Any:
                with torch._C._AutoDispatchBelowAutograd():
                    return overload.redispatch(keyset & torch._C._after_autograd_keyset, *arguments)

            if not _autograd.requires_derivative(arguments):
                return redispatch()
            for index in tensor_indices:
                if _autograd.requires_derivative([arguments[index]]):
                    raise TypeError(
                        f"{definition.name}: `{definition.get_attribute(index).name}` is a "
                        "scalar attribute and has no gradient, but the tensor passed for it requires one. Make it a "
                        "lane by removing `#[attr]`, or detach the tensor"
                    )
            return record(redispatch, arguments)

        KERNELS.impl(overload, _exclude_from_tracing(run_real), "CompositeExplicitAutograd")
        KERNELS.impl(overload, _exclude_from_tracing(run_autograd), "Autograd", with_keyset=True)
        torch.library.register_fake(overload, run_fake, lib=KERNELS)
        return overload


@torch.compiler.disable  # type: ignore[untyped-decorator, unused-ignore]
def _call_eagerly(operator: Operator[Result], arguments: Sequence[Any]) -> Result:
    """Breaks the compiled graph, in which `requires_derivative` could not detect `forward_ad.dual_level`."""
    return operator(*arguments)


def _exclude_from_tracing(kernel: Callable[..., Any]) -> Callable[..., Any]:
    """Keeps torch.compile out of a `kernel` that runs eagerly inside a compiled function.

    `torch.compiler.disable` has the same effect, but it adds several microseconds to every call.
    """
    set_code_exec_strategy(kernel.__code__, _FrameExecStrategy(_FrameAction.SKIP, _FrameAction.SKIP))
    return kernel


def _run_implementation(definition: Definition, call: Call) -> list[Tensor]:
    name = os.environ.get("OGDSL_IMPL") or "auto"
    if name == "auto":
        name = "ascendc" if call.device.type == "npu" else "torch"
    if name not in IMPLEMENTATIONS:
        raise ValueError(f"OGDSL_IMPL is {name!r}, and must be one of auto, {', '.join(IMPLEMENTATIONS)}")
    return IMPLEMENTATIONS[name](definition, call)


def _run_in_place(definition: Definition, call: Call) -> list[Tensor]:
    _in_place.validate_memory(definition, call.inputs)
    outputs = _run_implementation(definition, call)
    torch.autograd.graph.increment_version([target for _, target in _in_place.get_targets(definition, call.inputs)])
    return outputs


def _run_out_of_place(definition: Definition, call: Call) -> list[Tensor]:
    """Runs the operator on copies of the in-place lanes, and returns those last, with zeros for an absent one."""
    _in_place.validate_memory(definition, call.inputs)
    inputs, copies = list(call.inputs), []
    for index in definition.in_place_indices:
        if (target := inputs[index]) is None:
            copies.append(torch.zeros(call.shape, dtype=call.signature.inputs[index], device=call.device))
        else:
            copies.append(target.clone(memory_format=torch.contiguous_format))
            inputs[index] = copies[-1]
    return _run_implementation(definition, call._replace(inputs=inputs)) + copies


def _allocate_all_outputs(_definition: Definition, call: Call) -> list[Tensor]:
    return [torch.empty(call.shape, dtype=dtype, device=call.device) for dtype in call.signature.outputs]


def _pack_results(outputs: list[Tensor]) -> Tensor | tuple[Tensor, ...] | None:
    return outputs[0] if len(outputs) == 1 else tuple(outputs) or None
