"""The JSON, and build.sh with a mock of CANN's msopgen."""

import json
import os
import subprocess
import sys

import pytest
import torch
from ogdsl_ops import _ascend

MSOPGEN = f"""#!{sys.executable}
import json, pathlib, sys

options = dict(zip(sys.argv[2::2], sys.argv[3::2]))
project, description = pathlib.Path(options["-out"]), pathlib.Path(options["-i"])
assert description.stat().st_mode & 0o022 == 0 and json.loads(description.read_text())
for subdirectory in ["op_host", "op_kernel"]:
    (project / subdirectory).mkdir()
    (project / subdirectory / "stub.cpp").touch()
    (project / subdirectory / "CMakeLists.txt").touch()
preset = {{"cacheVariables": {{"ASCEND_COMPUTE_UNIT": options["-c"]}}}}
(project / "CMakePresets.json").write_text(json.dumps({{"configurePresets": [preset]}}))
# Like the vendor's script, this one checks no exit status.
steps = ["configure", "package", "binary", "package"]
(project / "build.sh").write_text("".join(f"cmake {{step}}; " for step in steps))
"""

CMAKE = """#!/bin/sh
mkdir -p build_out
[ "$1" != "$FAILING_STEP" ] || exit 2
[ "$1" != package ] || [ "$1" = "$SKIPPED_STEP" ] || touch build_out/custom_opp.run
"""


@pytest.fixture
def run_build(features, tmp_path):
    tools = tmp_path / "cann"
    tools.mkdir()
    for name, text in [("msopgen", MSOPGEN), ("cmake", CMAKE)]:
        (tools / name).write_text(text)
        (tools / name).chmod(0o755)

    def run_build_script(*arguments, **variables):
        environment = {"PATH": f"{tools}:{os.environ['PATH']}", "ASCEND_HOME_PATH": str(tools)} | variables
        command = [features.generated / "build.sh", *arguments]
        return subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True)

    return run_build_script


@pytest.mark.parametrize(("options", "units"), [([], "ascend910b;ascend910_93"), (["--soc", "a3"], "ascend910_93")])
def test_build_copies_the_sources_into_the_scaffold(run_build, features, tmp_path, options, units):
    project = tmp_path / "project"
    result = run_build(*options, project.name)
    assert (result.returncode, result.stdout) == (0, f"{project}/build_out/custom_opp.run\n")
    for subdirectory in ["op_host", "op_kernel"]:
        assert set(os.listdir(project / subdirectory)) == {
            "CMakeLists.txt",
            *os.listdir(features.generated / subdirectory),
        }
    variables = json.loads((project / "CMakePresets.json").read_text())["configurePresets"][0]["cacheVariables"]
    assert variables["vendor_name"]["value"] == "features_ops"
    assert variables["ASCEND_COMPUTE_UNIT"]["value"] == units


@pytest.mark.parametrize("name", ["two words", "$(project)", "a;b", "it's"])
def test_a_path_that_canns_scripts_would_interpret_is_rejected(run_build, tmp_path, name):
    result = run_build(name)
    assert (result.returncode, os.listdir(tmp_path)) == (1, ["cann"])
    assert f"CANN cannot build in {tmp_path / name}:" in result.stderr


def test_build_fails_immediately_without_cann(run_build, tmp_path):
    result = run_build("project", PATH=os.defpath, ASCEND_HOME_PATH="")
    assert result.returncode == 1
    assert "missing: ASCEND_HOME_PATH msopgen" in result.stderr
    assert not (tmp_path / "project").exists()


def test_build_rejects_a_non_empty_directory(run_build, tmp_path):
    result = run_build("cann")
    assert (result.returncode, sorted(os.listdir(tmp_path / "cann"))) == (1, ["cmake", "msopgen"])
    assert "is not empty" in result.stderr


@pytest.mark.parametrize("step", ["configure", "binary", "package"])
def test_a_failed_step_fails_the_build_and_leaves_no_installer(run_build, tmp_path, step):
    result = run_build("project", FAILING_STEP=step)
    assert (result.returncode, result.stdout) == (1, "")
    assert "CANN's build failed" in result.stderr
    assert os.listdir(tmp_path / "project/build_out") == []


def test_a_build_without_an_installer_fails(run_build):
    result = run_build("project", SKIPPED_STEP="package")
    assert (result.returncode, result.stdout) == (1, "")


@pytest.mark.parametrize("arguments", [[], ["--soc"], ["--soc", "a5", "project"], ["one", "two"], ["--fast"]])
def test_bad_usage(run_build, arguments):
    assert run_build(*arguments).returncode == 2


def test_json_lists_ports_and_attributes(features):
    def read_description(name):
        return json.loads((features.generated / f"op_json/og_{name}.json").read_text())[0]

    def describe_port(name, *types, param_type="required"):
        return {"name": name, "param_type": param_type, "type": list(types), "format": ["ND"] * len(types)}

    mixed = read_description("mixed")
    assert mixed["input_desc"] == [describe_port("x", "float", "float"), describe_port("y", "float", "int32")]
    assert mixed["attr"] == [{"name": "n", "param_type": "optional", "type": "int", "default_value": 2}]
    assert read_description("butterfly")["output_desc"] == [describe_port("out", "float")]
    assert read_description("decay")["input_desc"][:2] == [
        describe_port("state", "float"),
        describe_port("peak", "float", param_type="optional"),
    ]
    assert read_description("decay")["output_desc"] == [describe_port("lost", "float"), describe_port("state", "float")]


def test_the_installed_package_is_found_on_the_search_path_of_cann(monkeypatch, tmp_path):
    monkeypatch.setenv("ASCEND_OPP_PATH", str(tmp_path))
    monkeypatch.setenv("ASCEND_CUSTOM_OPP_PATH", f"{tmp_path}:{tmp_path / 'own/ogdsl_ops'}")
    with pytest.raises(RuntimeError, match=r"run build\.sh"):
        _ascend.find_vendor_directory()
    for directory in [tmp_path / "vendors/ogdsl_ops", tmp_path / "own/ogdsl_ops"]:
        directory.mkdir(parents=True)
        assert _ascend.find_vendor_directory() == directory


@pytest.mark.parametrize("name", ["", "Ops", "a-b", "x_", "$(id)", "class", "torch"])
def test_a_bad_package_name_is_rejected(name, tmp_path):
    result = subprocess.run(["ogdsl", "gen", "--out", tmp_path, "--package", name], capture_output=True)
    assert (result.returncode, os.listdir(tmp_path)) == (2, [])


def test_names_that_python_or_pytorch_uses_are_rejected(tmp_path):
    # A new interpreter has only PyTorch's own namespaces, not those that other tests have registered.
    script = "import torch; print(*{name.split('::')[0] for name in torch._C._dispatch_get_all_op_names()})"
    namespaces = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "prims" in namespaces.split()
    for name in {*sys.stdlib_module_names, *namespaces.split(), *dir(type(torch.ops))}:
        if name.islower() and not name.startswith("_"):
            result = subprocess.run(["ogdsl", "gen", "--package", name], cwd=tmp_path, capture_output=True, text=True)
            assert result.returncode == 2 and "is already" in result.stderr, name
