//! `new`.

use std::panic;
use std::path::Path;
use std::process::Command;

use toml::Table;

use crate::project::{Project, assert_exit_status};

#[path = "../../starter/lib.rs"]
mod starter;

fn read_manifest(project: &Project, directory: &str) -> Table {
    project.read_file(format!("{directory}/Cargo.toml")).parse().unwrap()
}

#[test]
fn the_new_crate_is_generated_and_checked_at_once() {
    let project = Project::new_empty();
    project.assert_success("new .");
    project.assert_success("gen --check");
    project.assert_success("gen").assert_stderr_contains(&["up to date"]);
    for (path, text) in starter::activations::OPS.files() {
        assert_eq!(project.read_file(format!("generated/{path}")), text);
    }
}

#[test]
fn the_snapshot_test_covers_every_module() {
    let project = Project::new_empty();
    project.assert_success("new .");
    let (source, output) = (project.get_path("src"), project.get_path("generated"));
    let is_up_to_date = || panic::catch_unwind(|| ogdsl::snapshot::assert_up_to_date(&source, &output)).is_ok();
    assert!(is_up_to_date());
    let added = "#[ogdsl::ops] mod second { #[op] fn double(x: f32) -> f32 { x + x } }";
    for text in [added, &added.replace('+', "*"), ""] {
        project.write_file("src/nested/second.rs", text);
        assert!(!is_up_to_date(), "{text}");
        project.assert_success("gen");
        assert!(is_up_to_date(), "{text}");
    }
}

#[test]
#[ignore = "builds ogdsl a second time"]
fn cargo_test_passes_until_the_operator_changes() {
    let project = Project::new_empty();
    project.assert_success("new .");
    let mut test = Command::new(env!("CARGO"));
    test.arg("test").current_dir(project.get_path("")).env("CARGO_TARGET_DIR", env!("CARGO_TARGET_TMPDIR"));
    assert_exit_status(0, &mut test);
    project.replace_in_file("src/lib.rs", "swish * up", "swish + up");
    assert_exit_status(101, &mut test);
    project.assert_success("gen");
    assert_exit_status(0, &mut test);
}

#[test]
fn it_depends_on_the_ogdsl_given_or_on_its_own_source() {
    let project = Project::new_empty();
    let checkout = Path::new("../..").canonicalize().unwrap();
    project.assert_success("new own");
    assert_exit_status(0, project.build_command("new given --ogdsl").arg(&checkout));
    for directory in ["own", "given"] {
        let dependency = &read_manifest(&project, directory)["dependencies"]["ogdsl"];
        assert_eq!(dependency["path"].as_str(), checkout.join("crates/ogdsl").to_str());
    }

    project.assert_success("new git --ogdsl file:///srv/o\"gdsl#abc123");
    let expected = toml::toml! { git = "file:///srv/o\"gdsl" rev = "abc123" };
    assert_eq!(read_manifest(&project, "git")["dependencies"]["ogdsl"], expected.into());

    project.assert_failure("new wrong --ogdsl own", &["--ogdsl own"]);
    assert!(!project.get_path("wrong").exists());
}

#[test]
fn any_directory_gives_a_name_that_cargo_takes() {
    let project = Project::new_empty();
    for (directory, name) in
        [("My Ops", "my-ops"), ("算子", "ops"), ("3d", "ops-3d"), ("fn", "ops-fn"), ("ogdsl", "ops-ogdsl")]
    {
        assert_exit_status(0, project.build_command("new").arg(directory));
        assert_eq!(read_manifest(&project, directory)["package"]["name"].as_str(), Some(name));
    }
}

#[test]
fn it_overwrites_nothing() {
    let project = Project::new_empty();
    project.write_file("src/lib.rs", "// Mine.\n");
    project.assert_failure("new .", &["src/lib.rs exists already"]);
    assert_eq!(project.read_files(""), [("src/lib.rs".into(), "// Mine.\n".into())].into());
}
