"""The pointwise rule for DTensors: any axis of the result may be sharded, and a broadcast input is then replicated."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.distributed.tensor import DTensor, Placement, Replicate, Shard
from torch.distributed.tensor.experimental import register_sharding
from torch.utils._pytree import tree_map_only

from ._autograd import requires_gradient
from ._definition import Definition


def register_rule(definition: Definition, overload: Any) -> None:
    def list_strategies(*arguments: Any) -> list[tuple[list[Placement], list[Placement | None]]]:
        shapes = [getattr(argument, "shape", None) for argument in arguments]
        result_shape = torch.broadcast_shapes(*[shape for shape in shapes if shape is not None])
        strategies = []
        for placement in [Replicate(), *map(Shard, range(len(result_shape)))]:
            output = Shard(placement.dim + 1) if definition.packed and isinstance(placement, Shard) else placement
            inputs = [None if shape is None else _place_input(placement, result_shape, shape) for shape in shapes]
            strategies.append(([output] * len(overload._schema.returns), inputs))
        return strategies

    register_sharding(overload)(list_strategies)


def is_local_write(definition: Definition, arguments: Sequence[Any]) -> bool:
    """Whether the call writes a DTensor in place, and autograd does not record it as a copy."""
    has_distributed_target = any(isinstance(arguments[index], DTensor) for index in definition.in_place_indices)
    return has_distributed_target and not requires_gradient(arguments)


def write_local_shards(definition: Definition, operator: Callable[..., Any], arguments: Sequence[Any]) -> Any:
    """Calls `operator` on the local shards. DTensor's own dispatch might redistribute a target and write the copy."""
    targets = [arguments[index] for index in definition.in_place_indices if isinstance(arguments[index], DTensor)]
    mesh, placements, shape = targets[0].device_mesh, targets[0].placements, targets[0].shape
    if any(target.placements != placements for target in targets) or any(item.is_partial() for item in placements):
        raise ValueError(
            f"{definition.name}: the tensors written in place must have equal placements that are not Partial, "
            f"but they have {[target.placements for target in targets]}"
        )
    result_shape = torch.broadcast_shapes(*[value.shape for value in arguments if isinstance(value, Tensor)])
    if any(target.shape != result_shape for target in targets):
        raise ValueError(
            f"{definition.name}: the tensors written in place must have the broadcast shape {list(result_shape)}"
        )

    def get_local_shard(value: Any) -> Any:
        if isinstance(value, DTensor):
            return value.redistribute(mesh, [_place_input(item, shape, value.shape) for item in placements]).to_local()
        if isinstance(value, Tensor) and value.dim() > 0:
            raise TypeError(f"{definition.name}: if one tensor is a DTensor, every tensor of rank 1 or more must be")
        return value

    result = operator(*map(get_local_shard, arguments))
    torch.autograd.graph.increment_version(targets)
    stride = torch.empty(shape, device="meta").stride()
    return tree_map_only(
        Tensor, lambda shard: DTensor.from_local(shard, mesh, placements, shape=shape, stride=stride), result
    )


def _place_input(result_placement: Placement, result_shape: Sequence[int], input_shape: Sequence[int]) -> Placement:
    """The placement that an input needs for the result to have `result_placement`."""
    if isinstance(result_placement, Shard):
        axis = result_placement.dim - len(result_shape) + len(input_shape)
        if axis >= 0 and input_shape[axis] == result_shape[result_placement.dim]:
            return Shard(axis)
    return Replicate()
