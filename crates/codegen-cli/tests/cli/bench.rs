//! `bench`.

use crate::npy::encode_floats;
use crate::project::Project;

#[test]
fn the_report_follows_the_shapes_and_the_type() {
    let project = Project::new();
    let equal = project.run_json("bench src --op add --shape 1024,1024");
    assert_eq!((&equal["bytes_read"], &equal["bytes_written"]), (&(8 << 20).into(), &(4 << 20).into()));
    assert!(equal["time_us"].as_f64() >= equal["limit_us"].as_f64() && equal["bound"].is_string());
    assert_eq!((&equal["modelled"], &equal["inputs"]), (&true.into(), &"ones".into()));

    let narrow = project.run_json("bench src --op add --shape 1024,1024 --shape b= --dtype f16");
    assert_eq!(narrow["bytes_written"], 2 << 20);
    assert!((2 << 20..3 << 20).contains(&narrow["bytes_read"].as_u64().unwrap()));

    let cold = project.run_json("bench src --op add --shape 1024,1024 --soc 910B4 --cache cold");
    assert!(cold["time_us"].as_f64() > equal["time_us"].as_f64() && cold["cores"].as_u64() <= Some(40));
}

#[test]
fn the_text_report_labels_the_time_as_modelled_and_describes_the_inputs() {
    let project = Project::new();
    project.write_file("x.npy", encode_floats(&[1.0; 16]));
    let ones = project.assert_success("bench twice.toml").stdout;
    assert!(ones.contains("modelled time") && ones.contains("every element reads as 1"), "{ones}");
    assert_eq!(project.run_json("bench twice.toml --input x=x.npy")["bytes_read"], 64);
    let real = project.assert_success("bench src --op add --input a=x.npy b=x.npy").stdout;
    assert!(real.contains("from the files") && real.contains("128 read, 64 written"), "{real}");
}

#[test]
fn the_trace_is_a_timeline() {
    let project = Project::new();
    project.assert_success("bench twice.toml --trace trace.json");
    let trace: serde_json::Value = serde_json::from_str(&project.read_file("trace.json")).unwrap();
    assert!(trace["traceEvents"].as_array().unwrap().iter().any(|event| event["dur"].as_f64() > Some(0.0)));
    project.assert_failure("bench twice.toml --trace nowhere/trace.json", &["cannot write nowhere/trace.json"]);
}

#[test]
fn bad_shapes_are_rejected() {
    let project = Project::new();
    project.assert_failure("bench src --op add --shape a=4", &["needs --shape b="]);
    project.assert_failure("bench src --op add --shape 4 bb=4", &["unknown input `bb`", "nearest is `b`"]);
    project.assert_failure("bench src --op add --shape a=4,3 b=4", &["[4, 3]", "[4]"]);
    project.assert_failure("bench src --op add --shape 4294967296,4294967296", &["past the limit"]);
    project.assert_failure("bench src --op add --shape a=4294967296,1 b=4294967296", &[]);
}
