//! `test`.

use std::collections::BTreeSet;
use std::{env, fs};

use tempfile::NamedTempFile;

use crate::npy::{encode_floats, load_result};
use crate::project::{Project, assert_exit_status};

#[test]
fn a_correct_kernel_passes_with_a_note_on_its_formula() {
    let project = Project::new_empty();
    project.write_file("ops.rs", "#[ogdsl::ops] mod m { #[op] fn versine(x: f32) -> f32 { 1.0 - x.cos() } }");
    let output = project.assert_success("test ops.rs");
    assert!(
        output.stdout.starts_with("ok     versine (1 signature)\n       note: `out` loses two digits"),
        "{}",
        output.stdout
    );
    assert_eq!(output.stderr, "1 operator passed on the emulator\n");
}

#[test]
fn a_wrong_kernel_fails_with_its_smallest_input() {
    let project = Project::new();
    // A compiler that adds where the kernel subtracts.
    let compiler = env::var("CXX").unwrap_or("c++".into());
    let script = NamedTempFile::new().unwrap();
    let edit = "sed s/Sub\\(/Add\\(/ op_kernel/og_product.cpp > edited && mv edited op_kernel/og_product.cpp";
    fs::write(&script, format!("{edit}\nexec {compiler} \"$@\"")).unwrap();
    let output = assert_exit_status(
        1,
        project.build_command("test --op product").env("CXX", format!("sh {}", script.path().display())),
    );
    // -0.0 - 0.0 is -0.0, but -0.0 + 0.0 is 0.0.
    let call = "product(ur = 0.0, ui = 0.0, vr = -1.0, vi = 0.0)\n       gave wr = 0.0, expected -0.0\n";
    assert!(output.stdout.starts_with("FAILED product\n") && output.stdout.ends_with(call), "{}", output.stdout);
    assert_eq!(output.stderr, "error: 1 of 1 operator failed\n");
}

#[test]
fn misround_changes_a_quotient_by_one_ulp_which_test_accepts() {
    let project = Project::new_empty();
    project.write_file("ops.rs", "#[ogdsl::ops] mod m { #[op] fn ratio(a: f32, b: f32) -> f32 { a / b } }");
    project.write_file("a.npy", encode_floats(&[6.0]));
    project.write_file("b.npy", encode_floats(&[3.0]));
    for (option, expected_distance) in [("", 0), ("--misround", 1)] {
        project.assert_success(&format!("run ops.rs --op ratio --input a=a.npy b=b.npy --out results {option}"));
        let bits = load_result(&project, "out", "<f4", "1,", u32::from_le_bytes)[0];
        assert_eq!(bits.abs_diff(2f32.to_bits()), expected_distance);
    }
    assert_eq!(project.assert_success("test ops.rs --misround").stdout, "ok     ratio (1 signature)\n");
}

#[test]
fn the_seed_chooses_the_sample() {
    let project = Project::new();
    // Without a compiler every chosen operator fails at once, and is named.
    let list_sample = |seed: u64| {
        let mut command = project.build_command(&format!("test --sample 1 --seed {seed}"));
        let output =
            assert_exit_status(1, command.env("CXX", "no-such-compiler")).assert_stderr_contains(&["1 of 1 operator"]);
        output.stdout.lines().next().unwrap().to_owned()
    };
    let samples: BTreeSet<_> = (0..8).map(list_sample).collect();
    assert_eq!(samples, ["FAILED add", "FAILED product", "FAILED step"].map(String::from).into());
    assert_eq!(list_sample(1), list_sample(1));
    assert_eq!(project.assert_success("test --op add --sample 5").stdout, "ok     add (1 signature)\n");
}
