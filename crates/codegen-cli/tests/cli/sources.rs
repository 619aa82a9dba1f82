//! Source files in the forms that editors save, and the diagnostics for their errors.

use std::fs;
use std::os::unix::fs::symlink;

use snapbox::{assert_data_eq, str};

use crate::project::{OPERATORS, Project, assert_exit_status};

fn format_module(body: &str) -> String {
    format!("#[ogdsl::ops]\nmod m {{\n    #[op]\n    pub fn f(x: f32) -> f32 {{\n        {body}\n    }}\n}}\n")
}

#[test]
fn a_bom_crlf_and_spaces_in_the_path_change_nothing() {
    let project = Project::new();
    project.assert_success("gen");
    project.write_file("my 算子/a b.rs", format!("\u{feff}// 算子\r\n{}", OPERATORS.replace('\n', "\r\n")));
    for path in ["my 算子", "my 算子/a b.rs"] {
        assert_exit_status(0, project.build_command("gen --check").arg(path));
    }
}

#[test]
fn a_directory_may_contain_other_files() {
    let project = Project::new();
    project.write_file("src/broken.rs", "fn main( {");
    project.write_file("src/data.bin", b"\xff");
    project.write_file("src/target/copy.rs", OPERATORS);
    project.write_file("src/.backup/copy.rs", OPERATORS);
    symlink("nowhere", project.get_path("src/lock.rs")).unwrap();
    symlink(".", project.get_path("src/loop")).unwrap();
    symlink("ops.rs", project.get_path("src/again.rs")).unwrap();
    project.assert_success("gen src src/ops.rs").assert_stderr_contains(&["3 operators"]);
}

#[test]
fn a_source_in_another_encoding_is_rejected_and_its_operators_are_not_stale() {
    let project = Project::new();
    project.write_file("src/more.rs", format_module("x"));
    project.assert_success("gen");
    let utf16 = format!("\u{feff}{}", format_module("x")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [[b"// \xcb\xe3\xd7\xd3\n", format_module("x").as_bytes()].concat(), utf16] {
        project.write_file("src/more.rs", bytes);
        project.assert_failure("gen", &["src/more.rs", "UTF-8"]);
        assert!(project.get_path("out/op_kernel/og_f.cpp").exists());
    }
}

#[test]
fn the_errors_of_all_files_are_reported_together_with_underlines() {
    let project = Project::new();
    project
        .write_file("src/a.rs", format!("\u{feff}{}", format_module("/* 平方根 */ x.sqrtt()").replace('\n', "\r\n")));
    project.write_file("src/b.rs", format_module("y").replace("fn f", "fn g"));
    project.replace_in_file("src/ops.rs", "input = 8", "input = 7");
    assert_data_eq!(
        project.assert_failure("gen", &[]).stderr,
        str![[r#"
error: [..]`sqrtt`[..]
 --> src/a.rs:5:21
  |
5 |         /* 平方根 */ x.sqrtt()
  |                        ^^^^^
  |
  = help: did you mean `sqrt`?

error: [..]`y`[..]
 --> src/b.rs:5:9
...
error: `input = 7` is too few: [..]
  --> src/ops.rs:16:[..]
...
error: the source has 3 errors

"#]]
    );
}

#[test]
fn two_operators_with_one_name_are_both_shown() {
    let project = Project::new_empty();
    project.write_file("a.rs", format_module("x"));
    project.write_file("b.rs", format_module("-x"));
    project.assert_failure("gen . --out out", &["two operators are named `f`", "a.rs:4:12", "b.rs:4:12"]);

    project
        .write_file("b.rs", format_module("x").replace("\n}\n", "\n    #[op]\n    pub fn f(y: f32) -> f32 { y }\n}\n"));
    project.assert_failure("gen b.rs --out out", &["pub fn f(x: f32)", "pub fn f(y: f32)"]);
}

#[test]
fn a_source_without_operators_is_an_error() {
    let project = Project::new();
    project.assert_success("gen");
    fs::remove_file(project.get_path("src/ops.rs")).unwrap();
    project.assert_failure("gen", &["there is no operator in src"]);
    project.assert_failure("gen missing.rs", &["cannot read missing.rs"]);
}

#[test]
fn a_source_past_a_limit_gets_a_short_message() {
    let project = Project::new();
    let deep = format!("{}x{}", "(".repeat(100_000), ")".repeat(100_000));
    let long_loop = "let mut y = x; for _ in 0..2000000000 { y += x; } y".to_owned();
    for body in [deep, format!("{}x", "-".repeat(100_000)), long_loop] {
        project.write_file("src/ops.rs", format_module(&body));
        assert!(project.assert_failure("gen", &["src/ops.rs:"]).stderr.len() < 1000);
    }
}
