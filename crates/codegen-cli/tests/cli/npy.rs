//! `.npy` files in the variants that NumPy writes. The files here are encoded by hand, independently of the crate that
//! reads them.

use std::fs;

use half::{bf16, f16};

use crate::project::Project;

/// A file of some format version with this header.
fn encode_file(version: u8, header: &str, data: &[u8]) -> Vec<u8> {
    let length = (header.len() as u32 + 1).to_le_bytes();
    [b"\x93NUMPY", &[version, 0][..], &length[..if version == 1 { 2 } else { 4 }], header.as_bytes(), b"\n", data]
        .concat()
}

fn format_header(descr: &str, shape: &str) -> String {
    format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': ({shape}), }}")
}

/// A file in C order.
pub fn encode_array<const N: usize>(descr: &str, shape: &str, elements: impl IntoIterator<Item = [u8; N]>) -> Vec<u8> {
    encode_file(1, &format_header(descr, shape), &elements.into_iter().flatten().collect::<Vec<_>>())
}

/// A vector of `float32`.
pub fn encode_floats(values: &[f32]) -> Vec<u8> {
    encode_array("<f4", &format!("{},", values.len()), values.iter().map(|value| value.to_le_bytes()))
}

/// The elements of a saved result, which must have this type and shape.
#[track_caller]
pub fn load_result<const N: usize, T>(
    project: &Project,
    name: &str,
    descr: &str,
    shape: &str,
    from: fn([u8; N]) -> T,
) -> Vec<T> {
    let bytes = fs::read(project.get_path(format!("results/{name}.npy"))).unwrap();
    let (head, data) = bytes[10..].split_at(u16::from_le_bytes([bytes[8], bytes[9]]).into());
    let bare = |text: &str| text.replace([' ', '\n'], "").replace(",)", ")");
    assert_eq!(bare(str::from_utf8(head).unwrap()), bare(&format_header(descr, shape)));
    data.as_chunks().0.iter().copied().map(from).collect()
}

/// The arguments that add `false`, which every type can represent, to the given file.
fn prepare_identity_run(project: &Project, file: Vec<u8>) -> &'static str {
    project.write_file("a.npy", file);
    project.write_file("zero.npy", encode_array("|b1", "", [[0]]));
    "run src --op add --input a=a.npy --input b=zero.npy --out results"
}

#[test]
fn every_layout_and_version_gives_the_same_values() {
    let project = Project::new();
    let values: [f32; 12] = std::array::from_fn(|index| index as f32 - 2.5);
    let by_column = [0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11].map(|index| values[index].to_le_bytes());
    let plain = values.map(f32::to_le_bytes).concat();
    for saved in [
        encode_file(1, &format_header("<f4", "2, 3, 2").replace("False", "True"), &by_column.concat()),
        encode_array(">f4", "2, 3, 2", values.map(f32::to_be_bytes)),
        encode_array(">f8", "2, 3, 2", values.map(|value| f64::from(value).to_be_bytes())),
        encode_file(2, &format_header("<f4", "2, 3, 2"), &plain),
        encode_file(3, &format_header("<f4", "2, 3, 2"), &plain),
    ] {
        project.assert_success(prepare_identity_run(&project, saved));
        assert_eq!(load_result(&project, "out", "<f4", "2, 3, 2", f32::from_le_bytes), values);
    }
}

#[test]
fn floats_are_rounded_once() {
    let project = Project::new();
    // Through f32, the first would become a tie and round down.
    let values = [1.0 + 2f64.powi(-11) + 2f64.powi(-40), 1.0 + 2f64.powi(-11), 1e300, -1e-300];
    let run = prepare_identity_run(&project, encode_array("<f8", "4,", values.map(f64::to_le_bytes)));
    project.assert_success(&format!("{run} --dtype f16")).assert_stderr_contains(&[
        "warning",
        "a.npy",
        "element 2 is 1e300",
        "infinity",
    ]);
    let expected = [1.0 + 2f32.powi(-10), 1.0, f32::INFINITY, 0.0].map(f16::from_f32);
    assert_eq!(load_result(&project, "out", "<f2", "4,", f16::from_le_bytes), expected);
}

#[test]
fn a_finite_float_must_not_overflow_unless_dtype_asks_for_the_type() {
    let project = Project::new();
    let doubles =
        |values: [f64; 2]| prepare_identity_run(&project, encode_array("<f8", "2,", values.map(f64::to_le_bytes)));
    project.assert_failure(doubles([1.0, -1e300]), &["a.npy", "element 1 is -1e300", "infinity as f32"]);
    assert_eq!(project.assert_success(doubles([f64::INFINITY, f32::MAX.into()])).stderr, "");
    assert_eq!(load_result(&project, "out", "<f4", "2,", f32::from_le_bytes), [f32::INFINITY, f32::MAX]);

    project.write_file("z.npy", encode_array("<c16", "2,", [0.0, 0.0, 0.0, 1e39].map(f64::to_le_bytes)));
    let arguments = "run --op step --input total=a.npy z=z.npy --attr rate=1 --out results";
    project.assert_failure(arguments, &["z.npy", "element 1 is 1e39"]);
}

#[test]
fn bfloat16_files_of_ml_dtypes_are_read_with_dtype_bf16() {
    let project = Project::new();
    let values = [1.5, -2f32.powi(100), 0.0078125];
    for descr in ["<V2", "|V2"] {
        let run = prepare_identity_run(
            &project,
            encode_array(descr, "3,", values.map(|value| bf16::from_f32(value).to_le_bytes())),
        );
        project.assert_failure(run, &["a.npy", "add --dtype bf16"]);
        project.assert_success(&format!("{run} --dtype bfloat16"));
        assert_eq!(load_result(&project, "out", "<f4", "3,", f32::from_le_bytes), values);
    }
}

#[test]
fn an_integer_must_fit() {
    let project = Project::new();
    let integers =
        |values: [i64; 2]| prepare_identity_run(&project, encode_array("<i8", "2,", values.map(i64::to_le_bytes)));
    project.assert_success(integers([-128, 127]));
    assert_eq!(load_result(&project, "out", "|i1", "2,", i8::from_le_bytes), [-128, 127]);
    project.assert_failure(integers([0, 128]), &["a.npy", "i8", "element 1 is 128"]);
    project.assert_failure(&format!("{} --dtype f16", integers([70_000, 0])), &["a.npy", "f16", "element 0 is 70000"]);
}

#[test]
fn a_bad_file_is_named_with_its_defect() {
    let project = Project::new();
    let whole = encode_floats(&[1.0, 2.0]);
    let nested = format!("{{'descr': {}{}}}", "[(".repeat(2000), ")]".repeat(2000));
    for (saved, message) in [
        (whole[..whole.len() - 1].to_vec(), "takes 8 bytes, and 7 follow"),
        (whole[..20].to_vec(), "truncated"),
        (Vec::new(), "not a .npy file"),
        (b"1.0, 2.0, 3.0, 4.0\n".to_vec(), "not a .npy file"),
        (b"PK\x03\x04 and an archive".to_vec(), "not a .npy file"),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff{".to_vec(), "header"),
        (encode_file(1, &nested, &[]), "not a .npy file"),
        (encode_file(1, &format!("{{'descr': {}", "(".repeat(60)), &[]), "not a .npy file"),
        (encode_file(1, &nested[..60], &[]), "not a .npy file"),
        (encode_file(1, &format!("{{'descr': {}1}}", "-".repeat(9000)), &[]), "not a .npy file"),
        (
            encode_file(1, "{'descr': [('x', '<f4')], 'fortran_order': False, 'shape': (1,), }", &[0; 4]),
            "plain numbers",
        ),
        (encode_file(1, &format_header("<U3", "1,"), &[0; 12]), "no lane can take"),
        (encode_file(1, &format_header("<c8", "1,"), &[0; 8]), "complex64"),
        (encode_file(1, &format_header("<f4", "-1,"), &[]), "not a .npy file"),
        (encode_file(1, &format_header("<f4", "250000000000,"), &[0; 4]), "takes 1000000000000 bytes, and 4 follow"),
        (encode_file(1, &format_header("<f4", "4294967296, 4294967296, 2"), &[]), "past the limit"),
        (encode_file(1, &format_header("<f4", &"1, ".repeat(26)), &[0; 4]), "rank 26"),
    ] {
        project.assert_failure(prepare_identity_run(&project, saved), &["a.npy", message]);
    }
    assert!(!project.get_path("results").exists());
}
