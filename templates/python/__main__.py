"""Checks every operator's kernel against its formula, and prints its measured time beside its modelled time."""

import argparse
import importlib
import itertools
import math
import statistics
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor

from . import _emulator, _formula
from ._definition import Attribute, AttributeValue, Call, Definition, Signature
from ._operator import IMPLEMENTATIONS, OPERATORS, Implementation

# The relative and absolute tolerance of each float dtype. The kernel and the formula use different maths libraries, so
# a 16-bit result may round in the other direction. Results of other dtypes must be equal.
TOLERANCES = {torch.float32: 1e-5, torch.complex64: 1e-5, torch.float16: 2.0**-10, torch.bfloat16: 2.0**-7}


def create_sample_arguments(
    definition: Definition, signature: Signature, shapes: Sequence[Sequence[int]], seed: int = 0
) -> list[Any]:
    """Random arguments on the CPU. The inputs cycle through `shapes`, but in-place inputs have the broadcast shape.

    With an odd `seed`, the optional inputs are absent. Enums and bools cycle through their values as `seed` increases.
    """
    generator = torch.Generator().manual_seed(seed)
    result_shape = torch.broadcast_tensors(*[torch.empty(shape, device="meta") for shape in shapes])[0].shape
    lanes = zip(definition.inputs, signature.inputs, itertools.cycle(shapes))
    return [
        *[
            None
            if lane.optional and seed % 2
            else _create_random_tensor(result_shape if lane.in_place else shape, dtype, generator)
            for lane, dtype, shape in lanes
        ],
        *[_choose_attribute_value(attribute, seed) for attribute in definition.attributes],
        *([] if definition.dtype_output is None else [signature.outputs[definition.dtype_output]]),
    ]


def _create_random_tensor(shape: Sequence[int], dtype: torch.dtype, generator: torch.Generator) -> Tensor:
    if dtype in TOLERANCES:
        return torch.randn(shape, dtype=dtype, generator=generator)
    return torch.randint(*((0, 2) if dtype == torch.bool else (-100, 100)), shape, generator=generator).to(dtype)


def _choose_attribute_value(attribute: Attribute, seed: int) -> AttributeValue:
    if attribute.variants:
        return list(attribute.variants)[seed % len(attribute.variants)]
    if attribute.dtype == torch.bool:
        return seed % 2 == 0
    return attribute.default if attribute.default is not None else 0.75 if attribute.dtype == torch.float32 else 3


def _copy_to_device(device: str, arguments: Sequence[Any]) -> list[Any]:
    return [value.to(device, copy=True) if isinstance(value, Tensor) else value for value in arguments]


def _compute_outputs(kernel: Implementation, definition: Definition, call: Call, device: str) -> dict[str, Tensor]:
    """Every output of a call on copies of its inputs."""
    inputs = _copy_to_device(device, call.inputs)
    returned = kernel(definition, call._replace(inputs=inputs, device=torch.empty(0, device=device).device))
    outputs = dict(zip(definition.returned_outputs, returned[0] if definition.packed else returned, strict=True))
    outputs |= {
        definition.inputs[index]: inputs[index] for index in definition.in_place_indices if inputs[index] is not None
    }
    return {lane.name: output.cpu() for lane, output in outputs.items()}


def _is_close(actual: Tensor, expected: Tensor) -> Tensor:
    tolerance = TOLERANCES.get(actual.dtype)
    if tolerance is None:
        return actual == expected
    return torch.isclose(actual, expected.to(actual.dtype), rtol=tolerance, atol=tolerance, equal_nan=True)


def _compute_distance(a: Tensor, b: Tensor) -> Tensor:
    return (a.to(torch.promote_types(a.dtype, torch.float64)) - b.to(torch.promote_types(b.dtype, torch.float64))).abs()


def _perturb_inputs(call: Call) -> Iterator[Call]:
    """The call with one float input moved up or down, by 2 to 4 float32 ulp."""
    for index, tensor in enumerate(call.inputs):
        if tensor is not None and tensor.dtype in TOLERANCES:
            for factor in [1 - 2.0**-22, 1 + 2.0**-22]:
                perturbed = tensor.to(torch.promote_types(tensor.dtype, torch.float32)) * factor
                yield call._replace(inputs=[*call.inputs[:index], perturbed, *call.inputs[index + 1 :]])


def find_mismatch(kernel: Implementation, device: str, definition: Definition, arguments: Sequence[Any]) -> str | None:
    """Describes how the kernel's result differs from the formula's, or returns None if they agree."""
    call = definition.validate_call(arguments)
    expected = _compute_outputs(_formula.run_operator, definition, call, "cpu")
    for name, actual in _compute_outputs(kernel, definition, call, device).items():
        agrees = _is_close(actual, expected[name])
        # A device may round a quotient in the other direction. Where the formula then rounds it to an integer or
        # cancels, the result may differ by as much as it does for a perturbed input.
        for perturbed_call in [] if agrees.all() else _perturb_inputs(call):
            perturbed = _compute_outputs(_formula.run_operator, definition, perturbed_call, "cpu")[name]
            sensitivity = _compute_distance(perturbed, expected[name])
            agrees |= _is_close(actual, perturbed) | (
                (sensitivity > 0) & (_compute_distance(actual, expected[name]) <= sensitivity)
            )
        if not agrees.all():
            index = tuple((~agrees).nonzero()[0].tolist())
            return (
                f"`{name}` {list(actual.shape)} differs in {int((~agrees).sum())} elements; "
                f"at {list(index)} it is {actual[index].item()}, and the formula gives {expected[name][index].item()}"
            )
    return None


def measure_time_us(run: Callable[[], object], synchronize: Callable[[], None], repeats: int) -> float:
    """The median over three batches of calls, after one warm-up batch."""
    times = []
    for _ in range(4):
        start = time.perf_counter()
        for _ in range(repeats):
            run()
        synchronize()
        times.append((time.perf_counter() - start) / repeats * 1e6)
    return statistics.median(times[1:])


def _check_signature(options: argparse.Namespace, definition: Definition, signature: Signature) -> str:
    """The times of one signature. Raises if its kernel fails or is wrong."""
    device, kernel = ("cpu", IMPLEMENTATIONS["emulator"]) if options.emulator else ("npu", IMPLEMENTATIONS["ascendc"])
    case_count = max([4, *[len(attribute.variants) for attribute in definition.attributes]])
    cases: list[list[Sequence[int]]] = [[options.shape], [(1031,)], [(5, 3, 67), (3, 1), (67,)], [()]]
    for seed, shapes in zip(range(case_count), itertools.cycle(cases)):
        if mismatch := find_mismatch(
            kernel, device, definition, create_sample_arguments(definition, signature, shapes, seed)
        ):
            raise RuntimeError(mismatch)
    call = definition.validate_call(
        _copy_to_device(device, create_sample_arguments(definition, signature, [options.shape]))
    )
    synchronize = torch.get_device_module(device).synchronize
    measured = measure_time_us(lambda: kernel(definition, call), synchronize, options.repeats)
    modelled = (
        _emulator.get_modelled_time_us(definition, call, options.soc) if _emulator.find_executable() else math.nan
    )
    return f"{measured:12.1f} {modelled:12.1f} {measured / modelled:7.2f}"


def _parse_shape(text: str) -> tuple[int, ...]:
    return tuple(map(int, text.split(",")))


def main(argv: Sequence[str] | None = None) -> int:
    definitions = {operator.definition.name: operator.definition for operator in OPERATORS.values()}
    parser = argparse.ArgumentParser(prog=f"python -m {__package__}", description=__doc__)
    parser.add_argument("--op", action="append", choices=definitions, metavar="NAME", help="check only this operator")
    parser.add_argument(
        "--shape", type=_parse_shape, default=(4096, 4096), help="the shape to time (default: 4096,4096)"
    )
    parser.add_argument("--repeats", type=int, default=20, help="calls in a timed batch (default: 20)")
    parser.add_argument("--soc", default="910B2", help="the device to model (default: 910B2)")
    parser.add_argument("--emulator", action="store_true", help="use the emulator instead of an NPU")
    options = parser.parse_args(argv)
    if options.emulator:
        print("On the emulator: the measured time is host CPU time, and does not predict the time on an NPU.")
    else:
        try:
            importlib.import_module("torch_npu")
        except ImportError as error:
            parser.exit(1, f"{error}. Without an NPU, pass --emulator.\n")
    if not _emulator.find_executable():
        print("No modelled times: they need `ogdsl` on PATH or in OGDSL_BIN.")

    print(f"{'measured us':>12} {'modelled us':>12} {'ratio':>7}  operator")
    failure_count = 0
    for name in options.op or definitions:
        definition = definitions[name]
        for signature in definition.signatures:
            inputs, outputs = (",".join(dict.fromkeys(map(str, types))) for types in signature[:2])
            title = f"{name} {inputs} -> {outputs}".replace("torch.", "")
            try:
                print(f"{_check_signature(options, definition, signature)}  {title}", flush=True)
            except RuntimeError as error:
                failure_count += 1
                print(f"{'FAILED':>33}  {title}: {error}", flush=True)
    print(f"{failure_count} failed." if failure_count else "Every kernel agrees with its formula.")
    return 1 if failure_count else 0


if __name__ == "__main__":
    sys.exit(main())
