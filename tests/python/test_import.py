"""Importing a package again, after it was removed from `sys.modules`."""

import importlib
import shutil
import subprocess
import sys

import torch


def test_a_package_can_be_generated_and_imported_again(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def generate_and_import(function):
        source = tmp_path / "source.rs"
        source.write_text(f"#[ogdsl::ops] mod source {{ #[op(grad)] pub fn scale{function} }}")
        subprocess.run(["ogdsl", "gen", source, "--out", tmp_path / "out", "--package", "reimported"], check=True)
        shutil.copytree(tmp_path / "out/python", tmp_path / "reimported", dirs_exist_ok=True)
        for name in [name for name in sys.modules if name.partition(".")[0] == "reimported"]:
            del sys.modules[name]
        importlib.invalidate_caches()
        return importlib.import_module("reimported").scale

    def compute_value_and_slope(function, *scalars):
        x = torch.tensor(5.0, requires_grad=True)
        y = function(x, *scalars)
        return y.item(), torch.autograd.grad(y, x)[0].item()

    first = generate_and_import("(x: f32) -> f32 { 2.0 * x }")
    second = generate_and_import("(x: f32) -> f32 { 2.0 * x }")
    assert compute_value_and_slope(first) == compute_value_and_slope(second) == (10, 2)
    edited = generate_and_import("(x: f32) -> f32 { 3.0 * x }")
    assert compute_value_and_slope(edited) == compute_value_and_slope(torch.ops.reimported.og_scale) == (15, 3)
    with_attribute = generate_and_import("(x: f32, #[attr] k: f32) -> f32 { k * x }")
    assert compute_value_and_slope(with_attribute, 4.0) == (20, 4)
