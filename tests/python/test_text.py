"""Authors' comments and names stay text, in Python, JSON and C++."""

import inspect
import json
from pathlib import Path

import pytest
import torch
from support import assert_gradients_match

A, B, C, D = torch.arange(1.0, 13.0).reshape(4, 3) / 8


@pytest.fixture(scope="module")
def escaping(install_package):
    return install_package(Path(__file__).parent / "operators/escaping.rs")


def test_a_doc_comment_is_the_docstring(escaping):
    assert inspect.getdoc(escaping.lambda_).split("\n")[:4] == [
        '"Quoted" */ $(touch injected) `touch injected` {braces} %s \\N{x} \\x',
        '"""""; raise SystemExit("injected") # \'\'\'',
        "nul \0, return \r, separator \u2028, 复数",
        "ends in a backslash \\",
    ]


def test_keywords_as_names(escaping, impl):
    assert list(inspect.signature(escaping.lambda_).parameters) == ["in_", "class_", "torch_", "self_", "from_"]
    assert_gradients_match(escaping.lambda_, lambda a, b, c, d: (a - b) * (c * d).exp(), [A, B, C, D])


def test_chinese_names(escaping, impl):
    torch.testing.assert_close(escaping.乘(甲=A, 乙=B), A * B)
    torch.testing.assert_close(escaping.乘(A, B, 方式="none"), A)


def test_names_that_python_would_confuse(escaping):
    torch.testing.assert_close(escaping.lambda_2(A, B, C, D), A + 2 * B + 4 * C + 8 * D)
    torch.testing.assert_close(escaping.v_operator(A), -torch.ones(3))
    torch.testing.assert_close(escaping.float_(A), A)


def test_a_constant_that_a_double_would_round_wrongly(escaping):
    assert escaping.v_operator(torch.tensor(1.0), 0).view(torch.int32) == 0x15AE43FD


def test_escaped_operators_pass_opcheck(escaping):
    for operator in escaping._operator.OPERATORS.values():
        definition = operator.definition
        arguments = [A] * len(definition.inputs) + [attribute.default for attribute in definition.attributes]
        torch.library.opcheck(operator.overloads["default"], arguments, test_utils=["test_schema", "test_faketensor"])


def test_json_is_strict_and_its_names_are_plain(escaping):
    descriptions = sorted((escaping.generated / "op_json").iterdir())
    assert len(descriptions) == 6
    for path in descriptions:
        (operator,) = json.loads(path.read_text(), parse_constant=pytest.fail)
        names = [entry["name"] for key in ["input_desc", "output_desc", "attr"] for entry in operator.get(key, [])]
        assert all(name.isascii() and name.isidentifier() for name in [operator["op"], *names])
        assert len(set(names)) == len(names)


def test_the_build_script_contains_no_source_text(escaping, features):
    scripts = [
        (package.generated / "build.sh").read_text().replace(package.__name__, "") for package in (escaping, features)
    ]
    assert scripts[0] == scripts[1]
