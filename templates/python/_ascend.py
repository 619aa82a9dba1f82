"""Runs an operator on an NPU, through the C++ binding. The first call builds the binding, and PyTorch caches it."""

import functools
import importlib
import os
from pathlib import Path
from typing import Any

from torch import Tensor

from ._definition import DEFINITIONS, PACKAGE, Call, Definition

# The value of the attribute `dst_type`. Only graph mode reads it, since aclnn receives the output tensors.
_DT_UNDEFINED = 28


def run_operator(definition: Definition, call: Call) -> list[Tensor]:
    if call.device.type != "npu":
        raise RuntimeError(f"{definition.name}: OGDSL_IMPL=ascendc takes NPU tensors, and these are on {call.device}")
    outputs: list[Tensor] = getattr(_load_binding(), definition.op_type)(
        call.inputs,
        call.signature.inputs,
        definition.in_place_indices,
        [*call.attributes, *[_DT_UNDEFINED] * (definition.dtype_output is not None)],
        definition.get_result_specs(call),
    )
    return outputs


def generate_source(vendor_directory: Path, definitions: list[Definition]) -> str:
    """The C++ source of the binding. Each operator's argument types come from the header that CANN generated for it."""
    headers = [f"aclnn_{definition.kernel}.h" for definition in definitions]
    for header in headers:
        if not (vendor_directory / "op_api/include" / header).is_file():
            raise RuntimeError(
                f"the CANN package in {vendor_directory} has no {header}: run build.sh again, and install it"
            )
    lines = [
        *[f'#include "{header}"' for header in ["binding.h", *headers]],
        "void BindOperators(pybind11::module_ &module, const std::string &library) {",
        *[f"    OGDSL_BIND(module, library, {definition.op_type});" for definition in definitions],
        "}",
        'PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) { module.def("bind_operators", BindOperators); }',
    ]
    return "\n".join(lines)


def find_vendor_directory() -> Path:
    """The directory of the installed CANN package, from the same search path that CANN uses."""
    directories = [Path(directory) for directory in os.environ.get("ASCEND_CUSTOM_OPP_PATH", "").split(":")]
    if opp_path := os.environ.get("ASCEND_OPP_PATH"):
        directories.append(Path(opp_path, "vendors", PACKAGE))
    for directory in directories:
        if directory.name == PACKAGE and directory.is_dir():
            return directory
    raise RuntimeError(
        f"the CANN package `{PACKAGE}` is neither in ASCEND_CUSTOM_OPP_PATH nor in ASCEND_OPP_PATH/vendors: "
        "run build.sh and install the .run file that it creates"
    )


@functools.cache
def _load_binding() -> Any:
    from torch.utils.cpp_extension import load_inline

    vendor_directory = find_vendor_directory()
    cann_directory = Path(os.environ["ASCEND_HOME_PATH"])
    torch_npu = Path(importlib.import_module("torch_npu").__path__[0])
    includes = [
        Path(__file__).parent,
        vendor_directory / "op_api/include",
        torch_npu / "include",
        cann_directory / "include",
    ]
    module = load_inline(
        f"{PACKAGE}_binding",
        generate_source(vendor_directory, list(DEFINITIONS.values())),
        extra_cflags=["-O2"],
        extra_include_paths=[str(path) for path in includes],
        extra_ldflags=[
            f"-L{torch_npu / 'lib'}",
            "-ltorch_npu",
            f"-L{cann_directory / 'lib64'}",
            "-lnnopbase",
            "-lascendcl",
        ],
    )
    module.bind_operators(module, str(vendor_directory / "op_api/lib/libcust_opapi.so"))
    return module
