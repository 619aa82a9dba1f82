import importlib
import subprocess
import sys
from pathlib import Path

import pytest
import torch

torch.set_num_threads(1)


@pytest.fixture(autouse=True)
def _seed_random_generator():
    torch.manual_seed(0)


@pytest.fixture(params=["emulator", "torch"])
def impl(request, monkeypatch):
    """Runs a test on the emitted kernel and on the formula."""
    monkeypatch.setenv("OGDSL_IMPL", request.param)
    return request.param


@pytest.fixture(scope="session")
def install_package(tmp_path_factory):
    """Generates the package of a Rust file, installs it and imports it. `generated` is the output directory."""

    def generate_and_install(source: Path):
        name, directory = f"{source.stem}_ops", tmp_path_factory.mktemp(source.stem)
        if name not in sys.modules:
            generated, site = directory / "generated", directory / "site"
            subprocess.run(["ogdsl", "gen", source, "--out", generated, "--package", name], check=True)
            options = ["--quiet", "--no-build-isolation", "--no-deps", "--target", site]
            subprocess.run(["uv", "pip", "install", *options, generated], check=True)
            sys.path.append(str(site))
            importlib.import_module(name).generated = generated
        return sys.modules[name]

    return generate_and_install


@pytest.fixture(scope="session")
def features(install_package):
    return install_package(Path(__file__).parent / "operators/features.rs")
