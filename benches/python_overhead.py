"""Times the generated Python package on the CPU: its cost per call, and its formulas against hand-written ones.

pip install ./generated
MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=4000000000 python benches/python_overhead.py

The variables make glibc keep freed memory. Otherwise page faults, which hit either side by chance, decide the times.
"""

import math
import os
import time
from collections.abc import Callable

import ogdsl_ops as ops
import torch
from torch import Tensor

Call = Callable[[], object]


def measure_min_times(calls: list[Call], repeats: int, rounds: int) -> list[float]:
    """Each call's CPU seconds in its best round. The calls are interleaved, so that load affects them equally."""
    best = [math.inf] * len(calls)
    for _ in range(rounds):
        for index, call in enumerate(calls):
            start = time.process_time()
            for _ in range(repeats):
                call()
            best[index] = min(best[index], (time.process_time() - start) / repeats)
    return best


@torch.library.custom_op("bench::sigmoid", mutates_args=())
def custom_sigmoid(x: Tensor) -> Tensor:
    return torch.sigmoid(x)


def print_call_overhead() -> None:
    x, leaf = torch.randn(8), torch.randn(8, requires_grad=True)
    calls: dict[str, Call] = {
        "torch.sigmoid": lambda: torch.sigmoid(x),
        "torch.sigmoid in a bare torch.library.custom_op": lambda: custom_sigmoid(x),
        "sigmoid": lambda: ops.sigmoid(x),
        "sigmoid, recorded by autograd": lambda: ops.sigmoid(leaf),
        "complex_mul": lambda: ops.complex_mul(x, x, x, x),
    }
    print("| Call on 8 elements | µs |\n|---|---:|")
    for name, seconds in zip(calls, measure_min_times(list(calls.values()), 1000, 15), strict=True):
        print(f"| {name} | {seconds * 1e6:.1f} |")


def print_formula_times() -> None:
    a, b, c, d = torch.randn(4, 2048, 2048)
    z, half, levels = torch.complex(a, b), a.half(), torch.randint(-100, 100, a.shape, dtype=torch.int32)
    scale = torch.rand(2048) + 0.1

    def smooth_l1() -> Tensor:
        distance = (a - b).abs()
        return torch.where(distance < 1.0, distance * distance * 0.5, distance - 0.5)

    def softplus() -> Tensor:
        scaled = 2.0 * a
        return torch.where(scaled > 20.0, a, (scaled.clamp_min(0.0) + (-scaled.abs()).exp().log1p()) / 2.0)

    def floor_mod(x: Tensor, y: Tensor) -> Tensor:
        rest = torch.fmod(x, y)
        return torch.where((rest != 0) & ((rest < 0) != (y < 0)), rest + y, rest)

    odd = levels | 1
    pairs: dict[str, tuple[Call, Call]] = {
        "complex_mul": (lambda: ops.complex_mul(a, b, c, d), lambda: (a * c - b * d, a * d + b * c)),
        "complex_mul_grad": (
            lambda: ops.complex_mul_grad(a, b, c, d, a, c),
            lambda: (a * a + b * c, b * a - a * c, a * c + b * d, b * c - a * d),
        ),
        "polar": (lambda: ops.polar(a, b), lambda: torch.complex(a * b.cos(), a * b.sin())),
        "complex_product": (lambda: ops.complex_product(z, z), lambda: z * z),
        "complex_div": (lambda: ops.complex_div(z, z), lambda: z / z),
        "sigmoid": (lambda: ops.sigmoid(a), lambda: a.sigmoid()),
        "gelu": (lambda: ops.gelu(a), lambda: 0.5 * a * torch.erfc(-math.sqrt(0.5) * a)),
        "gelu, float16": (
            lambda: ops.gelu(half),
            lambda: (0.5 * (wide := half.float()) * torch.erfc(-math.sqrt(0.5) * wide)).half(),
        ),
        "softplus": (lambda: ops.softplus(a, 2.0), softplus),
        "smooth_l1": (lambda: ops.smooth_l1(a, b), smooth_l1),
        "floor_mod": (lambda: ops.floor_mod(a, b), lambda: floor_mod(a, b)),
        "floor_mod, int32": (lambda: ops.floor_mod(levels, odd), lambda: floor_mod(levels, odd)),
        "quantize": (
            lambda: ops.quantize(a, scale, dtype=torch.int8),
            lambda: (a / scale).round().clamp(-128, 127).nan_to_num_().to(torch.int8),
        ),
        "wave_step": (
            lambda: ops.wave_step(a, b, c, d, 0.5),
            lambda: d.copy_((reach := a * 0.5) * reach * b + (2.0 * c - d)),
        ),
    }
    print("\n| Operator on 2048 x 2048 | Generated, ms | By hand, ms | Ratio |\n|---|---:|---:|---:|")
    for name, pair in pairs.items():
        generated, by_hand = measure_min_times(list(pair), 3, 12)
        print(f"| {name} | {generated * 1e3:.1f} | {by_hand * 1e3:.1f} | {generated / by_hand:.2f} |", flush=True)


if __name__ == "__main__":
    os.environ["OGDSL_IMPL"] = "torch"
    torch.set_num_threads(1)
    torch.manual_seed(0)
    print_call_overhead()
    print_formula_times()
