"""Reverse-mode and forward-mode differentiation of an operator. Both call its backward operator."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import torch
from torch import Tensor
from torch._functorch.utils import enable_single_level_autograd_function
from torch.autograd import forward_ad
from torch.autograd.function import _SingleLevelFunction

from ._definition import DEFINITIONS, Definition


class Gradient(NamedTuple):
    """How an operator calls its backward operator."""

    kernel: str
    """The kernel name of the backward operator."""
    arguments: Sequence[tuple[Literal["output_gradient", "input", "output", "attribute"], int]]
    """The source of each argument of the backward operator: a kind of forward value, and an index into that kind."""
    results: Sequence[tuple[int, Sequence[int]]]
    """For each result, the index of the input whose gradient it is, and the indices of the arguments that it reads."""
    partial_kernel: str | None = None
    """A variant of `kernel` for calls in which some outputs receive no gradient. Its gradient lanes are optional."""


@dataclass
class Differentiation:
    """The derivatives of one operator. `gradient` is None if it has no backward operator."""

    definition: Definition
    gradient: Gradient | None
    operators: Mapping[str, Callable[..., Any]]
    """The operators of the package, by kernel name."""

    def get_gradient(self) -> Gradient:
        if self.gradient is None:
            name = self.definition.name
            raise RuntimeError(
                f"{name} has no gradient. `#[op(grad)]` derives a first derivative. A hand-written backward operator "
                f"must be named `{name}_grad`, be in the same module, and have an input named "
                + " or ".join(f"`{lane_name}`" for lane_name in self._get_output_gradient_names())
            )
        return self.gradient

    def find_required_values(self, arguments: Sequence[Any]) -> set[tuple[str, int]]:
        """The forward values that the backward operator reads for the `arguments` that require a gradient."""
        if self.gradient is None:
            return set()
        return {
            self.gradient.arguments[argument_index]
            for input_index, argument_indices in self.gradient.results
            if arguments[input_index] is not None and arguments[input_index].requires_grad
            for argument_index in argument_indices
        }

    def compute_gradients(
        self,
        ctx: Any,
        values: dict[tuple[str, int], Tensor],
        output_gradients: dict[int, Tensor],
        input_indices: Sequence[int],
    ) -> list[Tensor]:
        """The gradients of the inputs at `input_indices`, with the broadcast shape.

        `values` has the forward inputs and outputs that these gradients read. `output_gradients` is not empty.
        """
        gradient = self.get_gradient()
        self._validate_request(gradient, list(output_gradients), input_indices)
        # A zero cannot replace an absent gradient, because its product with an infinite slope is NaN.
        is_partial = any(
            kind == "output_gradient" and index not in output_gradients and not lane.optional
            for lane, (kind, index) in zip(DEFINITIONS[gradient.kernel].inputs, gradient.arguments, strict=False)
        )
        backward = DEFINITIONS[(is_partial and gradient.partial_kernel) or gradient.kernel]
        template = next(iter(output_gradients.values()))
        arguments: list[Any] = []
        for position, (kind, index) in enumerate(gradient.arguments):
            if kind == "attribute":
                arguments.append(ctx.attributes[index])
            elif kind == "output_gradient":
                value, dtype = output_gradients.get(index), ctx.dtypes["output", index]
                if value is None and not backward.inputs[position].optional:
                    # An output that is an integer in this signature has a float32 gradient lane.
                    value = template.new_zeros((), dtype=dtype if _is_differentiable(dtype) else torch.float32)
                arguments.append(value)
            else:
                value, dtype = values.get((kind, index)), ctx.dtypes[kind, index]
                # A value that is not read only selects the signature, so a placeholder of its dtype is enough.
                arguments.append(template.new_empty((), dtype=dtype) if value is None and dtype else value)
        if backward.dtype_output is not None:
            arguments.append(ctx.dtypes["input", gradient.results[backward.dtype_output][0]])
        results = _unpack_outputs(backward, self.operators[backward.kernel](*arguments))
        gradients = {index: result for (index, _), result in zip(gradient.results, results, strict=True)}
        return [gradients[index] for index in input_indices]

    def _validate_request(self, gradient: Gradient, output_indices: list[int], input_indices: Sequence[int]) -> None:
        """A hand-written backward operator may cover only some of the outputs and inputs."""
        prefix = f"{self.definition.name}: the backward operator {DEFINITIONS[gradient.kernel].name}"
        for index in output_indices:
            if ("output_gradient", index) not in gradient.arguments:
                raise RuntimeError(f"{prefix} has no input `{self._get_output_gradient_names()[index]}`")
        for index in set(input_indices).difference(index for index, _ in gradient.results):
            name = self.definition.inputs[index].name
            raise RuntimeError(f"{prefix} returns no `grad_{name}`. Detach `{name}` if it needs no gradient")

    def _get_output_gradient_names(self) -> list[str]:
        in_place_names = [f"grad_{lane.name}_out" for lane in self.definition.inputs if lane.in_place]
        return [f"grad_{lane.name}" for lane in self.definition.returned_outputs] + in_place_names


class _Invocation(NamedTuple):
    """What an autograd node needs besides the arguments of the call."""

    differentiation: Differentiation
    run: Callable[[], Any]
    """Computes the outputs."""
    saved_values: dict[tuple[str, int], Tensor | None]
    """The inputs and outputs to save for the backward pass, each with the copy to save instead, if there is one."""


class _Node(_SingleLevelFunction):
    """An autograd node that, like those of native operators, handles one level of the `torch.func` transforms."""

    _compiled_autograd_key = staticmethod(torch.autograd.Function._compiled_autograd_key)

    @staticmethod
    def forward(ctx: Any, invocation: _Invocation, *arguments: Any) -> Any:
        ctx.differentiation, run, saved_values = invocation
        definition, result = ctx.differentiation.definition, run()
        inputs = arguments[: len(definition.inputs)]
        outputs = [result] * len(definition.returned_outputs) if definition.packed else _as_list(result)
        values = {("input", index): tensor for index, tensor in enumerate(inputs)}
        values |= {("output", index): tensor for index, tensor in enumerate(outputs)}
        ctx.set_materialize_grads(False)
        ctx.attributes = arguments[len(inputs) : len(inputs) + len(definition.attributes)]
        ctx.shapes = [None if tensor is None else tensor.shape for tensor in inputs]
        ctx.dtypes = {key: None if tensor is None else tensor.dtype for key, tensor in values.items()}
        ctx.saved_keys = list(saved_values)
        ctx.save_for_backward(*[values[key] if copy is None else copy for key, copy in saved_values.items()])
        ctx.save_for_forward(*values.values())
        return result

    @staticmethod
    def backward(ctx: Any, *incoming: Tensor | None) -> tuple[Tensor | None, ...]:
        definition = ctx.differentiation.definition
        gradients: list[Tensor | None] = [None] * (len(ctx.needs_input_grad) - 1)
        if any(tensor is not None for tensor in incoming):
            rows = _unpack_outputs(definition, incoming[0]) if definition.packed else incoming
            output_gradients = {index: row for index, row in enumerate(rows) if row is not None}
            input_indices = [index for index, is_needed in enumerate(ctx.needs_input_grad[1:]) if is_needed]
            values = _index_values(definition, ctx.saved_keys, ctx.saved_tensors)
            results = ctx.differentiation.compute_gradients(ctx, values, output_gradients, input_indices)
            for index, result in zip(input_indices, results, strict=True):
                gradients[index] = result.sum_to_size(ctx.shapes[index])
        return None, *gradients

    @staticmethod
    def jvp(ctx: Any, _invocation: None, *tangents: Tensor | None) -> Any:
        """Each output element depends on one element of each input, so a gradient of 1 yields its partial derivatives.

        Forward mode thus agrees with reverse mode at ties and branches, and with a hand-written backward operator.
        """
        definition = ctx.differentiation.definition
        input_tangents = {index: tangent for index, tangent in enumerate(tangents) if tangent is not None}

        def compute_real_tangent(output_index: int, seed: Tensor) -> Tensor:
            partials = ctx.differentiation.compute_gradients(ctx, values, {output_index: seed}, list(input_tangents))
            terms = list(map(_multiply_partial, partials, input_tangents.values()))
            return sum(terms[1:], terms[0])

        def compute_tangent(index: int) -> Tensor | None:
            output = values["output", index]
            if not _is_differentiable(output.dtype):
                return None
            real = compute_real_tangent(index, torch.ones_like(output))
            if output.is_complex():
                return torch.complex(real, compute_real_tangent(index, torch.full_like(output, 1j)))
            return real.to(output.dtype)

        # PyTorch disables forward mode here, which would hide these operations from an enclosing `torch.func.jvp`.
        with forward_ad._set_fwd_grad_enabled(True):
            primals = [None if saved is None else torch._unpack_dual(saved, 0)[0] for saved in ctx.saved_tensors]
            values = _index_values(definition, list(ctx.dtypes), primals)
            results: list[Any] = [compute_tangent(index) for kind, index in ctx.dtypes if kind == "output"]
            return torch.stack(results) if definition.packed and results[0] is not None else tuple(results)


def create_recorder(differentiation: Differentiation) -> Callable[[Callable[[], Any], Sequence[Any]], Any]:
    """Returns `record_call(run, arguments)`, which computes the outputs with `run` and attaches their derivatives."""
    node: Any = type(differentiation.definition.op_type, (_Node,), {})
    in_place_keys = {("input", index) for index in differentiation.definition.in_place_indices}

    def record_call(run: Callable[[], Any], arguments: Sequence[Any]) -> Any:
        # The caller overwrites the in-place lanes afterwards, so copies of those are saved.
        saved_values = {
            key: arguments[key[1]].clone() if key in in_place_keys and arguments[key[1]] is not None else None
            for key in sorted(differentiation.find_required_values(arguments))
            if key[0] in ("input", "output")
        }
        if not torch._C._are_functorch_transforms_active():
            return node.apply(_Invocation(differentiation, run, saved_values), *arguments)
        is_grad_enabled, is_forward_enabled = torch.is_grad_enabled(), torch._C._is_fwd_grad_enabled()

        def run_with_caller_modes() -> Any:
            # The node disables both modes, but enclosing `torch.func` transforms still need them.
            with torch.set_grad_enabled(is_grad_enabled), forward_ad._set_fwd_grad_enabled(is_forward_enabled):
                return run()

        with enable_single_level_autograd_function():
            return node.apply(_Invocation(differentiation, run_with_caller_modes, saved_values), *arguments)

    return record_call


def requires_gradient(arguments: Sequence[Any]) -> bool:
    """Whether reverse mode records a call with these `arguments`."""
    return torch.is_grad_enabled() and any(isinstance(value, Tensor) and value.requires_grad for value in arguments)


def requires_derivative(arguments: Sequence[Any]) -> bool:
    """Whether any of `arguments` requires a gradient or has a forward-mode tangent."""
    if requires_gradient(arguments):
        return True
    if forward_ad._current_level < 0 and not torch._C._are_functorch_transforms_active():
        return False
    return any(isinstance(value, Tensor) and torch._unpack_dual(value, 0)[1] is not None for value in arguments)


def is_dual_level_active() -> bool:
    """Whether the caller is inside a `forward_ad.dual_level` that does not belong to a `torch.func` transform."""
    return forward_ad._current_level >= 0 and not torch._C._are_functorch_transforms_active()


def _is_differentiable(dtype: torch.dtype) -> bool:
    return dtype.is_floating_point or dtype.is_complex


def _as_list(result: Any) -> list[Tensor]:
    return [result] if isinstance(result, Tensor) else list(result)


def _unpack_outputs(definition: Definition, result: Any) -> list[Tensor]:
    # DTensor does not support `unbind`.
    return [row.squeeze(0) for row in result.split(1)] if definition.packed else _as_list(result)


def _index_values(
    definition: Definition, keys: Sequence[tuple[str, int]], tensors: Sequence[Tensor | None]
) -> dict[tuple[str, int], Tensor]:
    """The saved `tensors` that are present, by key. A packed output is saved whole, and its row is selected here."""
    return {
        (kind, index): _unpack_outputs(definition, tensor)[index] if kind == "output" and definition.packed else tensor
        for (kind, index), tensor in zip(keys, tensors, strict=True)
        if tensor is not None
    }


def _multiply_partial(partial: Tensor, tangent: Tensor) -> Tensor:
    """`partial` times `tangent`, in float32. Where `partial` is zero, an infinite or NaN `tangent` has no effect."""
    if partial.is_complex():
        return _multiply_partial(partial.real, tangent.real) + _multiply_partial(partial.imag, tangent.imag)
    return torch.where(partial == 0, 0.0, partial.float() * tangent.float())
