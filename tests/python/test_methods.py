"""Every method of the maths library as PyTorch expressions, against the kernel that the library compiles to."""

import re
from pathlib import Path

import ogdsl_ops
import pytest
import torch
from support import INF, NAN, create_grid, widen_to_double

LIBRARY = Path(__file__).parents[2] / "crates/ogdsl-math/src"
SYMBOLS = dict(
    zip(
        "add sub mul div rem eq lt le bitand bitor bitxor shl shr".split(),
        "+ - * / % == < <= & | ^ << >>".split(),
        strict=True,
    )
)
FREE_FUNCTIONS = ["erf", "erfc", "rsqrt", "sigmoid", "log_sigmoid", "softplus", "relu", "maximum", "minimum"]


def list_calls(files, library_type, ty):
    """A call of each public function of these files, with its type. `library_type` is their name for `ty`."""
    # The compiler substitutes the functions of `bit_exact` for others. No formula can call them.
    text = "".join(path.read_text() for path in sorted(LIBRARY.glob(files)) if path.stem != "bit_exact")
    lanes = {"f32": "xyz", "Complex32": "ab", "i32": ["(y as i32)"], "u32": ["(y as u32)"]}
    if library_type in ["i64", "u32"]:
        lanes = {"u32": ["(y as u32)"], "i32": ["(y as i32)"], library_type: [f"({lane} as {ty})" for lane in "xyz"]}
    for name, parameters, result in re.findall(r"^pub fn (\w+)\((.+)\) -> (.+) \{", text, re.MULTILINE):
        unused = {kind: iter(names) for kind, names in lanes.items()}
        first, *rest = values = [next(unused[parameter.split(": ")[1]]) for parameter in parameters.split(", ")]
        symbol = SYMBOLS.get(name.removesuffix("_real").removeprefix("real_"))
        if name in ["pow", "saturating_pow"]:
            rest = ["(y as u32 & 63)"]
        if symbol or name in ["neg", "not"]:
            call = f"({first} {symbol} {rest[0]})" if symbol else f"({'-' if name == 'neg' else '!'}{first})"
        elif name in FREE_FUNCTIONS:
            call = f"{name}({', '.join(values)})"
        elif name in ["from_bits", "from_polar", "cis"]:
            call = f"{library_type}::{name}({', '.join(values)})"
        else:
            call = f"{first}.{name}({', '.join(rest)})"
        if result.startswith("("):
            yield from [(f"{call}.0", "f32"), (f"{call}.1", "f32")]
        else:
            yield (call, result) if result in ["f32", "Complex32", "bool"] else (f"{call} as i64", "i64")


def create_integer_group(ty):
    source = ("uint32.rs", "u32") if ty == "u32" else ("int64.rs", "i64")
    calls = list(list_calls(*source, ty))
    if ty == "u8":
        calls = [call for call in calls if not re.search(r"^\(-|abs|signum|neg|positive", call[0])]
    extra = [(f"((x as {ty}) {symbol} (y as {ty})) as i64", "i64") for symbol in "+-*" if ty == "u32"]
    casts = [(f"x as {ty} as f32", "f32"), (f"(x as f32 / y as f32) as {ty} as i64", "i64")]
    return "x: i64, y: i64, z: i64", calls + extra + casts


GROUPS = {
    "real": ("x: f32, y: f32, z: f32", list(list_calls("float/*.rs", "f32", "f32"))),
    "complex": ("a: Complex32, b: Complex32, x: f32, y: f32", list(list_calls("complex.rs", "Complex32", ""))),
    **{ty: create_integer_group(ty) for ty in ["i8", "u8", "i16", "i32", "u32", "i64"]},
}
# An operator may have no more outputs than this.
MAX_OUTPUT_COUNT = 40


def split_group(group):
    calls = GROUPS[group][1]
    return {
        f"{group}_{start}": calls[start : start + MAX_OUTPUT_COUNT] for start in range(0, len(calls), MAX_OUTPUT_COUNT)
    }


@pytest.fixture(scope="module")
def package(install_package, tmp_path_factory):
    operators = [
        f"#[op] pub fn {name}({lanes}) -> ({''.join(f'{ty},' for _, ty in calls)}) {{\n"
        f"({''.join(f'{call},' for call, _ in calls)})}}\n"
        for group, (lanes, _) in GROUPS.items()
        for name, calls in split_group(group).items()
    ]
    source = tmp_path_factory.mktemp("source") / "methods.rs"
    source.write_text(f"#[ogdsl::ops]\npub mod methods {{\nuse ogdsl::prelude::*;\n{''.join(operators)}}}\n")
    return install_package(source)


def create_inputs(group):
    if group == "real":
        magnitudes = [0.0, 1e-40, 1e-20, 0.49999997, 0.5, 1.0, 1.5, 2.5, 3.0, 7.3, 89.0, 8388609.0, 1e20, 3e38, INF]
        return create_grid(torch.tensor([NAN, *magnitudes, *[-value for value in magnitudes]]), 3)
    if group == "complex":
        ar, ai, br, bi = create_grid(
            torch.tensor([0.0, 0.3, -1.0, 2.5, -7.0, 89.0, 1e-10, 1e10, 3e-44, -1e-39, 1e-25, 1e25, -3e38]), 4
        )
        return torch.complex(ar, ai), torch.complex(br, bi), br, bi
    edges = [(1 << bits) + step for bits in [7, 15, 31] for step in [-1, 0]]
    return create_grid(
        torch.tensor([0, 1, -1, 2, -3, 7, 33, -100, 46341, *edges, -(2**40) - 5, 2**63 - 1, -(2**63)]), 3
    )


@pytest.mark.parametrize(
    ("a", "b", "quotient"),
    [(3e38j, 3e38 + 3e38j, 0.5 + 0.5j), (3e38 + 3e38j, 2 + 2j, 1.5e38), (2**-140, 2**-141, 2), (1, INF, NAN)],
)
def test_complex_division_at_extreme_magnitudes(impl, a, b, quotient):
    a, b, quotient = torch.tensor([a, b, quotient], dtype=torch.complex64)
    torch.testing.assert_close(ogdsl_ops.complex_div(a, b), quotient, equal_nan=True)


@pytest.mark.parametrize("scale", [2.0**-149, 2.0**-140, 2.0**-128])
def test_complex_division_of_a_subnormal_dividend(impl, scale):
    a = (torch.tensor([3 + 5j, 1 - 7j, 9j], dtype=torch.complex128) * scale).to(torch.complex64)
    b = torch.tensor([3e-10 + 1e-10j, -1e-20 + 7e-20j, 2e-30 - 3e-30j])
    expected = widen_to_double(a) / widen_to_double(b)
    torch.testing.assert_close(widen_to_double(ogdsl_ops.complex_div(a, b)), expected, rtol=5e-7, atol=0)


def test_integer_remainders_that_cannot_trap(impl):
    a, b = create_grid(torch.tensor([1, -1, 7, -7, 100, 2**31 - 1, 1 - 2**31], dtype=torch.int32), 2)
    assert ogdsl_ops.floor_mod(a, b).tolist() == [x % y for x, y in zip(a.tolist(), b.tolist(), strict=True)]


def is_close(actual, expected):
    """A complex error is relative to the modulus, so beside an infinite part, the other part has no bound."""
    result = torch.isclose(actual, expected, rtol=2e-6, atol=2e-38, equal_nan=True)
    if actual.is_complex():
        actual_parts, expected_parts = torch.view_as_real(actual), torch.view_as_real(expected)
        result |= expected.isinf() & ((actual_parts == expected_parts) | ~expected_parts.isinf()).all(-1)
    return result


@pytest.mark.parametrize("group", GROUPS)
def test_methods(package, monkeypatch, group):
    lanes, mismatches = create_inputs(group), []
    for name, calls in split_group(group).items():
        results = []
        for choice in ["torch", "emulator"]:
            monkeypatch.setenv("OGDSL_IMPL", choice)
            results.append(getattr(package, name)(*lanes))
        for (call, ty), formula, kernel in zip(calls, *results, strict=True):
            agrees = formula == kernel
            if ty in ["f32", "Complex32"] and group in ["real", "complex"]:
                agrees = is_close(widen_to_double(formula), widen_to_double(kernel))
            for index in (~agrees).nonzero()[:2, 0]:
                mismatches.append(
                    f"{call} at {[lane[index].item() for lane in lanes]}: {formula[index]}, {kernel[index]}"
                )
    assert not mismatches, "\n".join(mismatches)
