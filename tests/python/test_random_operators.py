"""Random operators against autograd. OGDSL_RANDOM_OPERATORS is the number that run on the emulator."""

import os
import random

import pytest
import torch
from support import compute_outputs_and_gradients, widen_to_double

COUNTS = {"emulator": int(os.environ.get("OGDSL_RANDOM_OPERATORS", "3"))}
COUNTS["torch"] = max(COUNTS["emulator"], 30)

# The type of the result and of the operands (real or complex), the Rust, and the same in PyTorch. Each is defined
# everywhere, so that the reference's own branches leak no NaN.
RULES = [
    ("r", "rr", "{} + {}", torch.add),
    ("r", "rr", "{} - {}", torch.sub),
    ("r", "rr", "{} * {}", torch.mul),
    ("r", "rr", "{} / ({}.abs() + 0.5)", lambda a, b: a / (b.abs() + 0.5)),
    ("r", "r", "2.0 - {}", lambda a: 2 - a),
    ("r", "r", "-{}", torch.neg),
    ("r", "r", "{}.sin()", torch.sin),
    ("r", "r", "{}.tanh()", torch.tanh),
    ("r", "r", "{}.atan()", torch.atan),
    ("r", "r", "{}.clamp(-1.0, 1.5).exp()", lambda a: a.clamp(-1, 1.5).exp()),
    ("r", "r", "({}.powi(2) + 1.0).ln()", lambda a: (a**2 + 1).log()),
    ("r", "r", "({}.abs() + 0.25).sqrt()", lambda a: (a.abs() + 0.25).sqrt()),
    ("r", "r", "sigmoid({})", torch.sigmoid),
    ("r", "r", "erf({})", torch.erf),
    ("r", "r", "relu({})", torch.relu),
    ("r", "rr", "maximum({}, {})", torch.maximum),
    ("r", "rrr", "if {} > 0.3 {{ {} }} else {{ {} }}", lambda c, a, b: torch.where(c > 0.3, a, b)),
    ("r", "rr", "if on {{ {} }} else {{ {} }}", lambda a, b: a + 0 * b),
    ("r", "rr", "if off || k < 0.0 {{ {} }} else {{ {} * k }}", lambda a, b: 0 * a + b * 0.75),
    ("r", "c", "{}.re", torch.real),
    ("r", "c", "{}.im", torch.imag),
    ("r", "c", "({} + Complex32::new(0.1, 0.2)).norm()", lambda a: (a + (0.1 + 0.2j)).abs()),
    ("c", "rr", "Complex32::new({}, {})", lambda a, b: a + 1j * b),
    ("c", "cc", "{} * {}.conj()", lambda a, b: a * b.conj()),
    ("c", "cc", "{} - {}", torch.sub),
    ("c", "cr", "{} * {}", torch.mul),
    ("c", "rcc", "if {} < 0.3 {{ {} }} else {{ {} }}", lambda c, a, b: torch.where(c < 0.3, a, b)),
]
INPUTS = "rrrc"


def generate_program(seed):
    """Steps, each a rule and the values that it reads, and the values that are returned."""
    generator, kinds, steps, unread = random.Random(seed), list(INPUTS), [], set()
    for _ in range(generator.randint(8, 16)):
        rule = generator.choice(RULES)
        operands = [generator.choice([i for i, other in enumerate(kinds) if other == kind][-5:]) for kind in rule[1]]
        unread = unread - set(operands) | {len(kinds)}
        kinds.append(rule[0])
        steps.append((rule, operands))
    return steps, [(value, kinds[value]) for value in sorted(unread)]


def format_rust(seed):
    steps, returned = generate_program(seed)
    types = {"r": "f32", "c": "Complex32"}
    lanes = ", ".join(f"v{index}: {types[kind]}" for index, kind in enumerate(INPUTS))
    lines = [
        f"let v{index} = {rule[2].format(*[f'v{operand}' for operand in operands])};"
        for index, (rule, operands) in enumerate(steps, len(INPUTS))
    ]
    return f"""
        #[op(grad)]
        pub fn random{seed}({lanes}, #[attr] on: bool, #[attr] off: bool, #[attr] k: f32)
            -> ({"".join(f"{types[kind]}, " for _, kind in returned)}) {{
            {" ".join(lines)}
            ({"".join(f"v{value}, " for value, _ in returned)})
        }}"""


def evaluate_reference(seed, *inputs):
    steps, returned = generate_program(seed)
    values = list(torch.broadcast_tensors(*inputs))
    for rule, operands in steps:
        values.append(rule[3](*[values[operand] for operand in operands]))
    return [values[value] for value, _ in returned]


@pytest.fixture(scope="module")
def package(install_package, tmp_path_factory):
    source = tmp_path_factory.mktemp("source") / "random.rs"
    operators = "".join(map(format_rust, range(COUNTS["torch"])))
    source.write_text(f"#[ogdsl::ops]\npub mod random {{\n    use ogdsl::prelude::*;{operators}\n}}\n")
    return install_package(source)


def test_random_operators(package, impl):
    shapes = [(4, 33), (33,), (4, 1), (4, 33)]
    for seed in range(COUNTS[impl]):
        torch.manual_seed(seed)
        inputs = [
            torch.randn(shape, dtype=torch.float32 if kind == "r" else torch.complex64)
            for shape, kind in zip(random.Random(seed).sample(shapes, len(shapes)), INPUTS, strict=True)
        ]
        operator = getattr(package, f"random{seed}")
        actual = compute_outputs_and_gradients(
            lambda *lanes, operator=operator: operator(*lanes, True, False, 0.75), inputs
        )
        expected = compute_outputs_and_gradients(
            lambda *lanes, seed=seed: evaluate_reference(seed, *lanes), list(map(widen_to_double, inputs))
        )
        for actual_value, expected_value in zip(actual, expected, strict=True):
            scale = 1 + expected_value.abs().max().item()
            torch.testing.assert_close(
                widen_to_double(actual_value), expected_value, rtol=0, atol=2e-5 * scale, msg=format_rust(seed).__add__
            )
