"""Two processes on gloo, over loopback. This file is also the script that each process runs."""

import os
import subprocess
import sys

import ogdsl_ops
import pytest
import torch
import torch.distributed as dist
from torch.distributed.tensor import Partial, Replicate, Shard, distribute_tensor, init_device_mesh
from torch.distributed.tensor.debug import CommDebugMode


def test_two_processes_agree_with_one(tmp_path, features):
    site = os.path.dirname(features.__path__[0])
    environment = os.environ | {"OGDSL_IMPL": "emulator", "GLOO_SOCKET_IFNAME": "lo", "PYTHONPATH": site}
    ranks = [subprocess.Popen([sys.executable, __file__, rank, tmp_path / "store"], env=environment) for rank in "01"]
    try:
        assert [rank.wait(timeout=600) for rank in ranks] == [0, 0]
    finally:
        for rank in ranks:
            rank.kill()


def assert_sharded_matches(mesh, function, shapes, placements, outputs, gradients):
    """Runs forward and backward on full tensors and on shards. Asserts equal results and no communication."""
    full_tensors = [torch.randn(shape, requires_grad=True) for shape in shapes]
    shards = [
        distribute_tensor(tensor.detach(), mesh, [placement])
        for tensor, placement in zip(full_tensors, placements, strict=True)
    ]
    expected = function(*full_tensors)
    output_gradients = [torch.randn_like(output) for output in expected]
    expected += torch.autograd.grad(expected, full_tensors, output_gradients)
    output_gradients = [
        distribute_tensor(tensor, mesh, [placement])
        for tensor, placement in zip(output_gradients, outputs, strict=True)
    ]
    with CommDebugMode() as communication:
        actual = function(*[shard.requires_grad_() for shard in shards])
        actual += torch.autograd.grad(actual, shards, output_gradients)
    assert communication.get_total_counts() == 0
    assert [tensor.placements[0] for tensor in actual] == outputs + gradients
    torch.testing.assert_close([tensor.full_tensor() for tensor in actual], list(expected))


def run_wave_step(velocity, current, previous):
    previous = previous.clone()
    ogdsl_ops.wave_step(velocity, current, current, previous, 0.5)
    return (previous,)


def main(rank, store):
    import features_ops

    dist.init_process_group("gloo", init_method=f"file://{store}", rank=rank, world_size=2)
    mesh = init_device_mesh("cpu", (2,))
    torch.manual_seed(0)
    rows, columns, replicated, partial = Shard(0), Shard(1), Replicate(), Partial()

    # Seven rows do not split evenly. A filter that all rows share gets its gradient as a sum over the shards.
    shapes = [(7, 40), (7, 40), (40,), (1, 40)]
    assert_sharded_matches(
        mesh,
        ogdsl_ops.complex_mul,
        shapes,
        [rows, rows, replicated, replicated],
        [rows] * 2,
        [rows, rows, partial, partial],
    )
    placements = [columns, columns, rows, columns]
    assert_sharded_matches(mesh, ogdsl_ops.complex_mul, shapes, placements, [columns] * 2, placements)
    assert_sharded_matches(
        mesh, lambda *lanes: ogdsl_ops.complex_mul(*lanes)[:1], shapes, placements, [columns], placements
    )
    assert_sharded_matches(mesh, run_wave_step, [(7, 40)] * 3, [rows] * 3, [rows], [rows] * 3)
    assert_sharded_matches(
        mesh, lambda *lanes: (features_ops.butterfly(*lanes),), [(7, 40)] * 2, [rows] * 2, [columns], [rows] * 2
    )

    # The scalars of one call must not be cached for the next.
    x = distribute_tensor(torch.randn(7, 40), mesh, [rows])
    for beta in [1.0, 3.0]:
        expected = torch.nn.functional.softplus(x.full_tensor(), beta)
        torch.testing.assert_close(ogdsl_ops.softplus(x, beta).full_tensor(), expected)
    torch.testing.assert_close(ogdsl_ops.softplus(x, torch.tensor(3.0)).full_tensor(), expected)
    for dtype in [torch.float32, torch.int32]:
        cast = ogdsl_ops.cast(x, dtype=dtype)
        assert cast.dtype == dtype
        torch.testing.assert_close(cast.full_tensor(), x.full_tensor().to(dtype))
    expected = torch.nn.functional.binary_cross_entropy_with_logits(
        *[x.full_tensor()] * 2, reduction="none", pos_weight=x.full_tensor()
    )
    torch.testing.assert_close(ogdsl_ops.bce_with_logits(x, x, None, x).full_tensor(), expected)

    # An in-place lane keeps its placement, whatever the placements of the other lanes are.
    for placement in [rows, columns, replicated]:
        target = distribute_tensor(torch.ones(7, 40), mesh, [placement])
        ogdsl_ops.wave_step(x, x, x, target, 0.0)
        assert target.placements == (placement,)
        assert target._version == 1
        torch.testing.assert_close(target.full_tensor(), 2 * x.full_tensor() - 1)
    state = x.clone()
    lost = features_ops.decay(state, None, torch.tensor(0.25))
    torch.testing.assert_close([lost.full_tensor(), state.full_tensor()], [x.full_tensor() / 4, x.full_tensor() * 0.75])
    with pytest.raises(TypeError, match="if one tensor is a DTensor"):
        features_ops.decay(state, None, torch.ones(40))
    dist.destroy_process_group()


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2])
