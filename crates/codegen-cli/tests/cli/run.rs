//! `run`, on operators and on launch files.

use half::{bf16, f16};

use crate::npy::{encode_array, encode_floats, load_result};
use crate::project::{Project, assert_exit_status};

const ADD: &str = "run src --op add --input a=a.npy --input b=b.npy --out results";
const STEP: &str = "run src --op step --input total=total.npy --input z=z.npy --out results";
const TWICE: &str = "run twice.toml --input x=x.npy --out results";

fn create_project() -> Project {
    let project = Project::new();
    project.write_file("a.npy", encode_array("<f4", "2, 1", [1.1, 2.2].map(f32::to_le_bytes)));
    project.write_file("b.npy", encode_floats(&[10.0, 20.0, 30.0]));
    project.write_file("total.npy", encode_floats(&[100.0, 200.0]));
    project.write_file("z.npy", encode_array(">c16", "2,", [1.0, 2.0, 3.0, 4.0].map(f64::to_be_bytes)));
    project.write_file("x.npy", encode_array("<i8", "16,", (0..16).map(i64::to_le_bytes)));
    project
}

fn compute_sums(round: fn(f32) -> f32) -> Vec<f32> {
    [1.1, 2.2].map(|a| [10.0, 20.0, 30.0].map(|b| round(round(a) + b))).concat()
}

#[test]
fn the_files_or_dtype_pick_the_storage_type() {
    let project = create_project();
    assert_eq!(project.assert_success(ADD).stdout, "results/out.npy  f32[2, 3]\n");
    assert_eq!(load_result(&project, "out", "<f4", "2, 3", f32::from_le_bytes), compute_sums(|x| x));
    project.assert_success(&format!("{ADD} --dtype bf16"));
    assert_eq!(
        load_result(&project, "out", "<f4", "2, 3", f32::from_le_bytes),
        compute_sums(|x| bf16::from_f32(x).into())
    );

    let halves =
        |shape, values: &[f32]| encode_array("<f2", shape, values.iter().map(|&x| f16::from_f32(x).to_le_bytes()));
    project.write_file("b.npy", halves("3,", &[10.0, 20.0, 30.0]));
    assert_eq!(project.assert_success(ADD).stdout, "results/out.npy  f32[2, 3]\n");
    project.write_file("a.npy", halves("2, 1", &[1.1, 2.2]));
    project.assert_success(ADD);
    let saved = load_result(&project, "out", "<f2", "2, 3", |bytes| f32::from(f16::from_le_bytes(bytes)));
    assert_eq!(saved, compute_sums(|x| f16::from_f32(x).into()));
}

#[test]
fn new_empty_and_rank_0_results_are_saved() {
    let project = create_project();
    project.write_file("a.npy", encode_array("<f4", "", [1.5f32.to_le_bytes()]));
    project.write_file("b.npy", encode_array("<f4", "", [2f32.to_le_bytes()]));
    project.assert_success(ADD);
    assert_eq!(load_result(&project, "out", "<f4", "", f32::from_le_bytes), [3.5]);
    project.write_file("b.npy", encode_floats(&[]));
    project.assert_success(ADD);
    assert_eq!(load_result(&project, "out", "<f4", "0,", f32::from_le_bytes), [0.0; 0]);
}

#[test]
fn scalars_and_optional_and_in_place_lanes() {
    let project = create_project();
    for (more, expected) in [
        ("--attr rate=0.5", [100.5, 201.5]),
        ("--attr rate=1_000.0 count=-1_000", [100.0, 2200.0]),
        ("--attr rate=2 side=far_right count=-3", [101.0, 205.0]),
        ("--attr rate=1 --attr side=FarRight --attr negate=True --input bias=total.npy", [-2.0, -4.0]),
    ] {
        project.assert_success(&format!("{STEP} {more}"));
        assert_eq!(load_result(&project, "total", "<f4", "2,", f32::from_le_bytes), expected);
    }
    project
        .assert_success(&format!("{STEP} --attr rate=1e-60"))
        .assert_stderr_contains(&["warning", "rate=1e-60 underflows to 0"]);
}

#[test]
fn names_may_be_chinese() {
    let project = create_project();
    project.write_file(
        "src/ops.rs",
        "#[ogdsl::ops] mod 算子 { #[op] fn 平方(值: f32) -> f32 { let 结果 = 值 * 值; 结果 } }",
    );
    project.assert_success("run --op 平方 --input 值=b.npy --out results");
    assert_eq!(load_result(&project, "结果", "<f4", "3,", f32::from_le_bytes), [100.0, 400.0, 900.0]);
}

#[test]
fn a_wrong_call_names_the_error_and_the_nearest_valid_name() {
    let project = create_project();
    for (arguments, fragments) in [
        (format!("{STEP} --attr rat=1"), &["unknown attribute `rat`", "nearest is `rate`"][..]),
        (format!("{STEP} --attr rate=1 --input bais=b.npy"), &["unknown input `bais`", "nearest is `bias`"]),
        (format!("{STEP} --attr rate=1 side=lift"), &["side=lift", "nearest is `left`"]),
        (format!("{STEP} --attr rate=1 count=2147483648"), &["count=2147483648", "to 2147483647"]),
        (format!("{STEP} --attr rate=1 negate=2"), &["negate=2", "true or false"]),
        (format!("{STEP} --attr rate=1e39"), &["rate=1e39", "f32"]),
        (format!("{STEP} --attr rate=1 rate=2"), &["`rate` is given twice"]),
        (STEP.into(), &["`step` needs --attr rate=VALUE"]),
        (ADD.replace("--input b=b.npy", ""), &["`add` needs --input b=FILE.npy"]),
        (ADD.replace("b=b", "a=b"), &["`a` is given twice"]),
        (ADD.replace("b.npy", "c.npy"), &["cannot read c.npy"]),
        (ADD.replace("a.npy", "total.npy"), &["a", "[2]", "b", "[3]"]),
        (format!("{ADD} --dtype i64"), &["`add` has no dtype `i64`", "f32, f16, bf16, i8"]),
        (TWICE.replace("x=", "xs="), &["unknown input `xs`", "nearest is `x`"]),
        (TWICE.replace("x.npy", "b.npy"), &["`x` is f32[3]", "f32[16]"]),
    ] {
        project.assert_failure(&arguments, fragments);
    }
    assert!(!project.get_path("results").exists());
}

#[test]
fn a_launch_file_runs() {
    let project = create_project();
    project.write_file("twice.toml", format!("\u{feff}{}", project.read_file("twice.toml").replace('\n', "\r\n")));
    project.assert_success(TWICE);
    assert!(
        load_result(&project, "y", "<f4", "16,", f32::from_le_bytes).into_iter().eq((0..16).map(|x| 2.0 * x as f32))
    );

    project.replace_in_file("twice.toml", "\"y\"", "\"../y\"");
    project.assert_failure(TWICE, &["`../y`"]);
    assert!(!project.get_path("y.npy").exists());
    project.replace_in_file("twice.toml", "cores", "core");
    project.assert_failure(TWICE, &["twice.toml:3", "nearest is `cores`"]);
}

#[test]
fn a_fault_or_a_missing_compiler_is_explained() {
    let project = create_project();
    assert_exit_status(1, project.build_command(TWICE).env("CXX", "no-such-compiler"))
        .assert_stderr_contains(&["no-such-compiler", "install g++"]);
    project.replace_in_file("twice.cpp", "PipeBarrier<PIPE_ALL>();", "");
    project.assert_failure(TWICE, &["twice.cpp:15", "[race]"]);
    assert!(!project.get_path("results").exists());
}
