//! Writes random operators twice: as source for ogdsl, and as modules that rustc compiles into the test.
//!
//! The two texts differ in ogdsl's attributes, and in where the inexact functions come from. `std` rounds those otherwise,
//! so rustc's copy calls the maths library natively, and every result can be held to the bit.

mod grammar;
mod operator;
mod program;

use std::path::PathBuf;
use std::{env, fs, io};

use rand::prelude::*;

/// How many programs an operator may have. The small ones reach the kernels that only small operators get.
const SIZES: [u64; 5] = [2, 20, 40, 40, 50];

const SHARED: &str = include_str!("../shared.rs");

/// The inexact operations that are not called as `f32::name` or `Complex32::name`. The test has the native versions.
const INEXACT_OPERATORS: &str = "
fn quotient(a: Complex32, b: Complex32) -> Complex32 { a / b }
fn real_quotient(a: f32, b: Complex32) -> Complex32 { a / b }
fn inverse(a: Complex32) -> Complex32 { a.inv() }
fn constant_power(x: f32, n: i32) -> f32 { x.powi(n) }
";

fn main() -> io::Result<()> {
    let output_directory = PathBuf::from(env::var_os("OUT_DIR").expect("cargo runs this"));
    let (count, mut rng) = (read_setting("OGDSL_PROGRAMS", 100), StdRng::seed_from_u64(read_setting("OGDSL_SEED", 0)));
    let (forms, mut cases, mut first) = (grammar::parse_forms(), String::new(), 0);
    while first < count {
        let end = count.min(first + program::choose_one(&mut rng, &SIZES));
        let operator::Operator { items, call } = operator::generate_operator(first..end, &forms, &mut rng);

        let path = output_directory.join(format!("programs_from_{first}.rs"));
        let source = items.replace("float::", "f32::").replace("complex::", "Complex32::");
        let module = format!("use ogdsl::prelude::*;\n{SHARED}{INEXACT_OPERATORS}\n{source}");
        fs::write(&path, format!("#[ogdsl::ops]\nmod random {{\n{module}}}\n"))?;

        let native = items.lines().filter(|line| !line.starts_with("#[")).collect::<Vec<_>>().join("\n");
        // This is the macro's renaming, which avoids std's `f32::cast`.
        let native = native.replace(".cast::", ".cast_lane::");
        cases += &format!("Case {{ path: {path:?}, function: {{\n{native}\n{call} }} }},\n");
        first = end;
    }
    fs::write(output_directory.join("cases.rs"), format!("&[\n{cases}]\n"))
}

fn read_setting(name: &str, default: u64) -> u64 {
    println!("cargo::rerun-if-env-changed={name}");
    env::var(name).map_or(default, |value| value.parse().unwrap_or_else(|_| panic!("{name} is a whole number")))
}
