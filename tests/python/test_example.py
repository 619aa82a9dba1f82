import runpy
from pathlib import Path

import pytest
from ogdsl_ops import complex_mul


def test_the_seismic_fit_matches_plain_pytorch(monkeypatch):
    monkeypatch.setenv("OGDSL_IMPL", "emulator")
    example = runpy.run_path(Path(__file__).parents[2] / "examples/seismic_filter.py")
    source, recorded, true_filter = example["simulate_survey"]()
    fitted_filter, losses = example["fit_filter"](complex_mul, source, recorded)
    assert losses == pytest.approx(
        example["fit_filter"](example["multiply_with_pytorch"], source, recorded)[1], rel=1e-4
    )
    assert losses[-1] < losses[0] / 100
    band = (example["FREQUENCIES"] > 15) & (example["FREQUENCIES"] < 50)
    assert (fitted_filter - true_filter)[band].abs().max() < 0.01
