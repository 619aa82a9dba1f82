"""`python -m <package>`, with the emulator instead of an NPU."""

import json
import shutil
import subprocess
from pathlib import Path

import ogdsl_ops
import pytest
import torch
from ogdsl_ops import _emulator
from ogdsl_ops.__main__ import find_mismatch, main
from support import CATALOGUE

QUICK_OPTIONS = ["--emulator", "--shape", "64,512", "--repeats", "1"]


def test_the_script_prints_the_time_that_bench_models(capsys):
    assert main([*QUICK_OPTIONS, "--op", "complex_mul", "--op", "wave_step"]) == 0
    *_, complex_mul, wave_step, summary = capsys.readouterr().out.splitlines()
    assert summary == "Every kernel agrees with its formula."
    assert wave_step.endswith("wave_step float32 -> float32")
    source = Path(__file__).parents[2] / "crates/ops/src/seismic.rs"
    bench = subprocess.check_output(["ogdsl", "bench", source, "--op", "complex_mul", "--shape", "64,512", "--json"])
    measured, modelled, ratio = map(float, complex_mul.split()[:3])
    assert modelled == pytest.approx(json.loads(bench)["time_us"], abs=0.05)
    assert ratio == pytest.approx(measured / modelled, rel=0.05)


def test_the_script_reports_a_wrong_kernel_and_continues(capsys, monkeypatch, tmp_path):
    package_copy = shutil.copytree(ogdsl_ops.__path__[0], tmp_path / "package_copy")
    kernel = package_copy / "op_kernel/og_complex_mul.cpp"
    kernel.write_text(kernel.read_text().replace("Sub(", "Add("))
    monkeypatch.setattr(_emulator, "__file__", str(package_copy / "_emulator.py"))
    monkeypatch.setattr(_emulator, "_server", _emulator._Server())
    assert main([*QUICK_OPTIONS, "--op", "complex_mul", "--op", "wave_step"]) == 1
    *_, complex_mul, wave_step, summary = capsys.readouterr().out.splitlines()
    assert "FAILED  complex_mul float32 -> float32: `wr` [64, 512] differs in" in complex_mul
    assert "FAILED" not in wave_step
    assert summary == "1 failed."


@pytest.mark.parametrize(("error", "passes"), [(2.0**-23, True), (2.0**-18, False)])
def test_the_tolerance_covers_only_a_misrounded_quotient(error, passes):
    def run_kernel(definition, call):
        x, scale, _ = call.inputs
        return [(x / scale * (1 + error)).round().int()]

    x = torch.tensor([2.5, 7.2, 2.0**26])
    mismatch = find_mismatch(run_kernel, "cpu", CATALOGUE["quantize"].definition, [x, torch.ones(3), None, torch.int32])
    assert mismatch is None if passes else "differs in 1 elements; at [2]" in mismatch


def test_the_script_names_the_missing_module_without_an_npu(capsys):
    with pytest.raises(SystemExit, match="1"):
        main([])
    assert "torch_npu" in capsys.readouterr().err
