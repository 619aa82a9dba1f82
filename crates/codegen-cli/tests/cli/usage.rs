//! Help, completions and bad usage.

use std::io;

use crate::project::{Project, assert_exit_status};

#[test]
fn an_invalid_command_line_exits_with_2() {
    let project = Project::new();
    for (arguments, word) in [
        ("", "Usage"),
        ("benhc", "bench"),
        ("gen --chek", "--check"),
        ("run src --op add", "--out"),
        ("run src --out results", "--op"),
        ("run src --op add --input a.npy --out results", "LANE=FILE.npy"),
        ("bench src --op add", "--shape"),
        ("bench src --op add --shape 4k", "`4k` is not an extent"),
        ("bench src --op add --shape 1,000,000", "1_000_000"),
        ("bench src --op add --shape [64, 64]", "quote"),
        ("bench src --op add --shape a=64, 64", "quote"),
        ("bench src --op add --shape 4 4", "only one --shape"),
        ("bench src --op add --shape 4 --input a=a.npy", "cannot be used with"),
        ("bench src --op add --shape 4 --soc 910B5", "910B4"),
        ("bench src --op add --shape 4 --dtype f61", "nearest is `f16`"),
        ("bench twice.toml --shape 4", "launch file"),
        ("explain twice.toml", "launch file"),
    ] {
        assert_eq!(
            assert_exit_status(2, &mut project.build_command(arguments)).assert_stderr_contains(&[word]).stdout,
            ""
        );
    }
}

#[test]
fn every_command_has_an_example_and_every_option_is_in_the_manual() {
    let project = Project::new_empty();
    let manual = std::fs::read_to_string("../../docs/commands.md").unwrap();
    let help = project.assert_success("--help").stdout;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let commands: Vec<_> = listed.map_while(|line| line.split_whitespace().next()).filter(|it| *it != "help").collect();
    assert!(commands.contains(&"gen"));
    for command in commands {
        let help = project.assert_success(&format!("{command} --help")).stdout;
        assert!(help.contains(&format!("\n  ogdsl {command}")), "{help}");
        for word in help.split_whitespace().filter(|word| word.starts_with("--")).chain([command]) {
            let word = word.trim_end_matches(|c: char| !c.is_alphabetic());
            assert!(manual.contains(&format!("`{word}")), "docs/commands.md lacks `{word}`");
        }
    }
}

#[test]
fn version_and_completions() {
    let project = Project::new_empty();
    assert_eq!(project.assert_success("--version").stdout, format!("ogdsl {}\n", env!("CARGO_PKG_VERSION")));
    for shell in ["bash", "zsh", "fish"] {
        assert!(project.assert_success(&format!("completions {shell}")).stdout.contains("explain"));
    }
}

#[test]
fn a_closed_pipe_changes_no_status() {
    let project = Project::new();
    for (status, arguments) in [(0, "explain --op add"), (1, "gen --check")] {
        let (_, writer) = io::pipe().unwrap();
        assert_exit_status(status, project.build_command(arguments).stdout(writer));
    }
}
