"""Runs an operator's Ascend C on the emulator, through one `ogdsl serve` child process."""

import atexit
import json
import os
import shutil
import struct
import subprocess
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from ._definition import AttributeValue, Call, Definition
from ._formula import allocate_outputs

_DTYPE_NAMES = {
    torch.float32: "f32",
    torch.float16: "f16",
    torch.bfloat16: "bf16",
    torch.complex64: "complex64",
    torch.bool: "bool",
    torch.int8: "i8",
    torch.uint8: "u8",
    torch.int16: "i16",
    torch.int32: "i32",
    torch.int64: "i64",
}


def find_executable() -> str | None:
    """The path of the `ogdsl` executable, or None if it is not installed."""
    return shutil.which(os.environ.get("OGDSL_BIN", "ogdsl"))


def run_operator(definition: Definition, call: Call) -> list[Tensor]:
    if call.device.type != "cpu":
        raise RuntimeError(f"{definition.name}: OGDSL_IMPL=emulator takes CPU tensors, and these are on {call.device}")
    returned = allocate_outputs(definition, call)
    targets = [tensor for index in definition.in_place_indices if (tensor := call.inputs[index]) is not None]
    updated = [torch.empty(target.shape, dtype=target.dtype, device="cpu") for target in targets]
    inputs = [tensor for tensor in call.inputs if tensor is not None]
    _server.send_request(definition.name, _build_request(definition, call), inputs, returned + updated)
    for target, values in zip(targets, updated, strict=True):
        target.copy_(values)
    return returned


def get_modelled_time_us(definition: Definition, call: Call, soc: str) -> float:
    """The modelled time of a call on a device, with every input element read as 1."""
    return float(
        _server.send_request(definition.name, _build_request(definition, call) | {"time_on": soc}, [], [])["time_us"]
    )


def _build_request(definition: Definition, call: Call) -> dict[str, Any]:
    def describe_tensor(port: str, shape: Sequence[int], dtype: torch.dtype) -> dict[str, Any]:
        return {"port": port, "shape": list(shape), "dtype": _DTYPE_NAMES[dtype]}

    inputs = zip(definition.inputs, call.inputs, strict=True)
    outputs = zip(definition.returned_outputs, definition.get_result_specs(call), strict=False)
    attributes = zip(definition.attributes, call.attributes, strict=True)
    return {
        "kernel": definition.kernel,
        "inputs": [
            describe_tensor(lane.port, tensor.shape, tensor.dtype) | {"in_place": lane.in_place}
            for lane, tensor in inputs
            if tensor is not None
        ],
        "outputs": [describe_tensor("out" if definition.packed else lane.port, *result) for lane, result in outputs],
        "attributes": [(attribute.port, _encode_attribute(value)) for attribute, value in attributes],
    }


def _encode_attribute(value: AttributeValue) -> dict[str, AttributeValue]:
    # JSON has no infinity, so a float is sent as its bit pattern.
    return {type(value).__name__: struct.unpack("Q", struct.pack("d", value))[0] if type(value) is float else value}


def _view_bytes(tensor: Tensor) -> memoryview:
    """The memory of a contiguous tensor."""
    return tensor.as_strided([tensor.numel()], [1]).view(torch.uint8).numpy().data


class _Server:
    def __init__(self) -> None:
        self._reset_state()
        os.register_at_fork(after_in_child=self._reset_state)
        atexit.register(self.stop_process)

    def _reset_state(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def stop_process(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._process.communicate()
            self._process = None

    def send_request(
        self, name: str, request: dict[str, Any], inputs: list[Tensor], outputs: list[Tensor]
    ) -> dict[str, Any]:
        with self._lock:
            try:
                response = self._exchange_messages(request, inputs, outputs)
            except BaseException:
                # An interrupted exchange, for example by Ctrl-C, leaves unread data in the pipes.
                self.stop_process()
                raise
        if "error" in response:
            raise RuntimeError(f"{name} failed on the emulator: {response['error']}")
        return response

    def _exchange_messages(
        self, request: dict[str, Any], inputs: list[Tensor], outputs: list[Tensor]
    ) -> dict[str, Any]:
        self._process = self._process or _start_process()
        stdin: Any = self._process.stdin
        stdout: Any = self._process.stdout
        stdin.write(json.dumps(request).encode() + b"\n")
        for tensor in inputs:
            stdin.write(_view_bytes(tensor.detach().resolve_conj().resolve_neg().contiguous()))
        stdin.flush()
        line = stdout.readline()
        response: dict[str, Any] = json.loads(line or "{}")
        expected_outputs = [] if "error" in response else outputs
        if not line or any(stdout.readinto(_view_bytes(tensor)) != tensor.nbytes for tensor in expected_outputs):
            raise RuntimeError("`ogdsl serve` exited during a call")
        return response


def _start_process() -> subprocess.Popen[bytes]:
    executable = find_executable()
    if executable is None:
        raise RuntimeError("the emulator needs the `ogdsl` executable: add it to PATH, or set OGDSL_BIN to its path")
    # In a new session, the server survives a Ctrl-C between calls. It exits when its stdin is closed.
    command = [executable, "serve", str(Path(__file__).parent)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True)


_server = _Server()
