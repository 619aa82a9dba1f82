"""The package's `torch.library` registrations, which outlive the module that made them.

A schema is never removed, because compiled graphs and autograd nodes refer to it. Importing the package again, after it
was removed from `sys.modules`, reuses the schemas and replaces the kernels.
"""

from typing import Any

import torch

from ._definition import PACKAGE

_namespace = getattr(torch.ops, PACKAGE)
_state = vars(_namespace).setdefault("_ogdsl_state", {"schemas": torch.library.Library(PACKAGE, "FRAGMENT")})
if "kernels" in _state:
    _state["kernels"]._destroy()

KERNELS = _state["kernels"] = torch.library.Library(PACKAGE, "IMPL")


def define_overload(operator_name: str, overload_name: str, schema: str) -> Any:
    """Defines an overload, or returns the one that an earlier import defined with the same `schema`."""
    overload = getattr(getattr(_namespace, operator_name, None), overload_name, None)
    name = operator_name if overload_name == "default" else f"{operator_name}.{overload_name}"
    if overload is None:
        _state["schemas"].define(name + schema, tags=[torch.Tag.pt2_compliant_tag])
        return getattr(getattr(_namespace, operator_name), overload_name)
    if overload._schema == torch._C.parse_schema(f"{PACKAGE}::{name}{schema}"):
        return overload
    # The package was generated again with other parameters. No kernel name has `_` before a digit.
    return define_overload(f"{operator_name}_1", overload_name, schema)
