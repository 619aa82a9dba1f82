//! `gen` changes only what it wrote, and only when it must.

use std::fs::{self, File};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Command, Stdio};
use std::time::SystemTime;

use crate::project::{BINARY, OPERATORS, Project, assert_exit_status};

const KERNEL: &str = "out/op_kernel/og_add.cpp";

fn create_generated_project() -> Project {
    let project = Project::new();
    project.assert_success("gen");
    project
}

/// Runs a command, and returns the files of `out` that it wrote.
fn list_written_files(project: &Project, arguments: &str) -> Vec<String> {
    let open = |path: &String| File::open(project.get_path("out").join(path)).unwrap();
    project.read_files("out").keys().for_each(|path| open(path).set_modified(SystemTime::UNIX_EPOCH).unwrap());
    project.assert_success(arguments);
    let is_new = |path: &String| open(path).metadata().unwrap().modified().unwrap() != SystemTime::UNIX_EPOCH;
    project.read_files("out").into_keys().filter(is_new).collect()
}

#[test]
fn writes_the_files_of_the_library_each_with_the_mark() {
    let mut written = create_generated_project().read_files("out");
    for (path, text) in &written {
        assert!(text.lines().take(5).any(|line| line.contains(ogdsl::emit::MARK)), "{path}");
    }
    written.remove(".ogdsl-files").unwrap();
    assert_eq!(written, ogdsl::emit::render_files(&ogdsl::compile(OPERATORS, &Default::default()).unwrap()));
}

#[test]
fn unchanged_files_keep_their_timestamps() {
    let project = create_generated_project();
    assert_eq!(list_written_files(&project, "gen"), [""; 0]);
    project.replace_in_file("src/ops.rs", "a + b", "a - b");
    let written = list_written_files(&project, "gen");
    assert!(written.iter().all(|path| path.contains("add")) && !written.is_empty(), "{written:?}");
    assert!(project.read_file(KERNEL).contains("Sub("));
}

#[test]
fn removes_its_own_stale_files_and_no_others() {
    let project = create_generated_project();
    let kept = ["out/op_kernel/my_add.cpp", "out/op_kernel/og_add.cpp.orig", "out/inner/op_kernel/og_add.cpp"];
    kept.iter().for_each(|path| project.write_file(path, project.read_file(KERNEL)));
    project.write_file("out/op_host/og_add.cpp", "// Mine now.\n");
    project.replace_in_file("src/ops.rs", "fn add", "fn sum");
    project.assert_success("gen");
    assert!(!project.get_path(KERNEL).exists());
    assert!(kept.iter().all(|path| project.get_path(path).exists()));
    assert_eq!(project.read_file("out/op_host/og_add.cpp"), "// Mine now.\n");
    project.assert_success("gen --check");
}

#[test]
fn the_manifest_cannot_name_a_file_outside_the_directory() {
    let project = create_generated_project();
    project.write_file("copy.cpp", project.read_file(KERNEL));
    let list =
        format!("{}../copy.cpp\n{}\n", project.read_file("out/.ogdsl-files"), project.get_path("copy.cpp").display());
    project.write_file("out/.ogdsl-files", list);
    project.assert_success("gen");
    assert!(project.get_path("copy.cpp").exists());
}

#[test]
fn does_not_overwrite_a_file_or_a_link_of_the_user() {
    let project = Project::new();
    project.write_file(KERNEL, "// Mine.\n");
    symlink("../../src/ops.rs", project.get_path("out/op_kernel/og_step.cpp")).unwrap();
    project.assert_failure("gen", &[KERNEL, "og_step.cpp", "in the way"]);
    assert_eq!(project.read_files("out"), [("op_kernel/og_add.cpp".into(), "// Mine.\n".into())].into());
    assert_eq!(project.read_file("src/ops.rs"), OPERATORS);
}

#[test]
fn check_sees_changed_missing_and_stale_files_and_writes_nothing() {
    let project = Project::new();
    project.assert_failure("gen --check", &["out is stale"]);
    assert!(!project.get_path("out").exists());

    project.assert_success("gen");
    assert_eq!(project.assert_success("gen --check").stdout, "");
    project.replace_in_file(KERNEL, "TILING_KEY_IS(0)", "TILING_KEY_IS(7)");
    fs::remove_file(project.get_path("out/op_host/og_step.cpp")).unwrap();
    project.replace_in_file("src/ops.rs", "fn product", "fn times");
    let before = project.read_files("out");
    let diff = project.assert_failure("gen --check", &["out is stale"]).stdout;
    assert!(diff.lines().any(|line| line.starts_with('-') && line.contains("TILING_KEY_IS(7)")), "{diff}");
    assert!(diff.contains("--- /dev/null\n+++ out/op_host/og_step.cpp"), "{diff}");
    assert!(diff.contains("--- out/op_host/og_product.cpp\n+++ /dev/null"), "{diff}");
    assert_eq!(project.read_files("out"), before);
    project.assert_success("gen");
    project.assert_success("gen --check");
}

#[test]
fn a_crlf_checkout_is_not_stale() {
    let project = create_generated_project();
    project.read_files("").iter().for_each(|(path, text)| project.write_file(path, text.replace('\n', "\r\n")));
    project.assert_success("gen --check");
    assert_eq!(list_written_files(&project, "gen"), [""; 0]);
    project.replace_in_file("src/ops.rs", "fn add", "fn sum");
    project.assert_success("gen");
    assert!(!project.get_path(KERNEL).exists());
}

#[test]
fn op_leaves_the_other_operators_alone() {
    let project = create_generated_project();
    project.replace_in_file("src/ops.rs", "a + b", "a - b");
    project.replace_in_file("src/ops.rs", "rate * part", "rate / part");
    let written = list_written_files(&project, "gen --op add");
    assert!(written.iter().all(|path| path.contains("add")) && !written.is_empty(), "{written:?}");
    project.assert_success("gen --check --op add");
    project.assert_failure("gen --check --op step", &["stale"]);

    project.replace_in_file("src/ops.rs", "fn product", "fn times");
    project.assert_success("gen --op step");
    assert!(project.get_path("out/op_kernel/og_product.cpp").exists());
    project.assert_success("gen");
    assert!(!project.get_path("out/op_kernel/og_product.cpp").exists());
}

#[test]
fn generating_operators_separately_equals_generating_them_together() {
    let project = Project::new();
    project.assert_success("gen --op step");
    assert!(!project.read_files("out").values().any(|text| text.contains("og_product") || text.contains(".product")));
    project.assert_success("gen --op product --op add");
    project.assert_success("gen --check");

    project.replace_in_file("src/ops.rs", "#[op]", "#[op(name = \"Advance\")]");
    project.assert_success("gen --op step");
    project.assert_success("gen --check");
}

#[test]
fn op_covers_the_gradient() {
    let project = create_generated_project();
    for (from, to) in [("#[op(ub(", "#[op(grad, ub("), ("#[op(grad, ub(", "#[op(ub(")] {
        project.replace_in_file("src/ops.rs", from, to);
        project.assert_success("gen --op product");
        assert_eq!(project.get_path("out/op_kernel/og_product_grad.cpp").exists(), to.contains("grad"));
        project.assert_success("gen --check");
    }
}

#[test]
fn a_failed_run_changes_nothing() {
    let project = create_generated_project();
    let before = project.read_files("out");
    project.replace_in_file("src/ops.rs", "a + b", "a - b");
    project.assert_failure("gen --op ad", &["unknown operator `ad`", "nearest is `add`"]);
    project.replace_in_file("src/ops.rs", "z.im", "z.imag");
    project.assert_failure("gen", &["imag"]);
    assert_eq!(project.read_files("out"), before);
}

#[test]
fn a_run_that_is_killed_while_it_writes_leaves_no_partial_file() {
    let project = create_generated_project();
    let before = project.read_files("out");
    project.replace_in_file("src/ops.rs", "a + b", "a - b");
    // The system kills a process that writes past this limit on the size of a file.
    let mut limited = Command::new("sh");
    limited.args(["-c", "ulimit -c 0; ulimit -f 1; exec \"$0\" gen", BINARY]).current_dir(project.get_path(""));
    assert_eq!(limited.status().unwrap().code(), None);
    let mut after = project.read_files("out");
    after.retain(|path, _| !path.starts_with(".ogdsl-staging/"));
    assert_eq!(after, before);

    project.assert_success("gen");
    assert!(project.read_files("out").keys().eq(before.keys()));
}

#[test]
fn concurrent_runs_are_serialized() {
    let project = Project::new();
    let runs = ["add", "product", "step"]
        .map(|name| project.build_command(&format!("gen --op {name}")).stderr(Stdio::null()).spawn().unwrap());
    assert!(runs.into_iter().all(|mut run| run.wait().unwrap().success()));
    project.assert_success("gen --check");
}

#[test]
fn scripts_and_only_scripts_are_executable() {
    let project = create_generated_project();
    let assert_modes = || {
        for path in project.read_files("out").keys() {
            let mode = project.get_path("out").join(path).metadata().unwrap().permissions().mode();
            assert_eq!(mode & 0o100 != 0, path.ends_with(".sh"), "{path}");
        }
    };
    assert_modes();
    for path in project.read_files("out").keys() {
        fs::set_permissions(project.get_path("out").join(path), fs::Permissions::from_mode(0o644)).unwrap();
    }
    project.assert_success("gen");
    assert_modes();
}

#[test]
fn the_nearest_configuration_is_found_from_below() {
    let project = Project::new();
    assert_exit_status(0, project.build_command("gen").current_dir(project.get_path("src")));
    project.assert_success("gen src --out out --check");
}

#[test]
fn a_bad_configuration_is_explained() {
    let project = Project::new_empty();
    project.assert_failure("gen", &["no PATH is given", "no ogdsl.toml"]);
    project.write_file("src/ops.rs", OPERATORS);
    for (text, fragments) in [
        ("sources = [\"src\"]", &["ogdsl.toml", "unknown key `sources`", "nearest is `source`"][..]),
        ("source = [\"src\"]\nout = 3", &["ogdsl.toml", "line 2", "expected path"]),
        ("source = [\"src\"]", &["has no `out`"]),
        ("source = [\"lib\"]\nout = \"out\"", &["cannot read lib"]),
    ] {
        project.write_file("ogdsl.toml", text);
        project.assert_failure("gen", fragments);
    }
    project.write_file("ogdsl.toml", "\u{feff}source = [\"src\"] # 源\r\nout = \"out\"\r\n");
    project.assert_success("gen");
}

#[test]
fn the_configured_package_name_applies_however_out_is_spelled() {
    let project = Project::new();
    project.write_file("ogdsl.toml", "source = [\"src\"]\nout = \"out\"\npackage = \"seismic_ops\"\n");
    project.assert_success("gen --out ./out/");
    assert!(project.read_file("out/pyproject.toml").contains("name = \"seismic_ops\""));
    symlink("out", project.get_path("alias")).unwrap();
    for out in ["out", "src/../out", "alias"] {
        project.assert_success(&format!("gen src --out {out} --check"));
    }
    let elsewhere = Project::new_empty();
    assert_exit_status(
        0,
        elsewhere.build_command("gen --check").arg(project.get_path("src")).arg("--out").arg(project.get_path("out")),
    );

    project.assert_success("gen --out other");
    assert!(project.read_file("other/pyproject.toml").contains("name = \"ogdsl_ops\""));
    project.replace_in_file("ogdsl.toml", "\"out\"", "\"\"");
    project.assert_success("gen --out other --check");
    project
        .assert_success("gen --out out --package wave_ops")
        .assert_stderr_contains(&["warning", "from `seismic_ops` to `wave_ops`"]);
}

#[test]
fn a_package_name_that_python_or_pytorch_uses_is_rejected() {
    let project = Project::new();
    for (name, usage) in [("json", "standard library"), ("prims", "torch.ops"), ("sympy", "needs"), ("if", "keyword")] {
        assert_exit_status(2, &mut project.build_command(&format!("gen --package {name}")))
            .assert_stderr_contains(&[name, usage]);
    }
    project.write_file("ogdsl.toml", "source = [\"src\"]\nout = \"out\"\npackage = \"math\"\n");
    project.assert_failure("gen", &["ogdsl.toml", "`math` is already"]);
    assert!(!project.get_path("out").exists());
}

#[test]
fn stale_files_are_found_without_the_manifest() {
    let project = Project::new();
    project.replace_in_file("src/ops.rs", "rate * part", "rate * part.sin()");
    project.assert_success("gen");
    let copies = [(KERNEL, "op_kernel/my_add.cpp"), ("out/op_json/og_add.json", "op_json/my_add.json")];
    for (original, copy) in copies.into_iter().chain([(KERNEL, "op_kernel/og_add.cpp.orig")]) {
        project.write_file(format!("out/{copy}"), project.read_file(original));
        project.write_file(format!("expected/{copy}"), project.read_file(original));
    }
    fs::remove_file(project.get_path("out/.ogdsl-files")).unwrap();
    project.replace_in_file("src/ops.rs", "part.sin()", "part");
    project.replace_in_file("src/ops.rs", "fn add", "fn sum");

    assert!(project.assert_failure("gen --check", &["stale"]).stdout.contains(&format!("--- {KERNEL}\n+++ /dev/null")));
    project.assert_success("gen");
    project.assert_success("gen --out expected");
    assert_eq!(
        project.read_files("out").keys().collect::<Vec<_>>(),
        project.read_files("expected").keys().collect::<Vec<_>>()
    );
}
