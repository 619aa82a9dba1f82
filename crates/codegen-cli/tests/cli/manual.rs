//! Runs the commands that the READMEs and docs/ show, each page from top to bottom in a copy of the repository.
//!
//! - A `console` block is run if it begins `$ ogdsl` or `$ cargo run --`. Each `$` line goes to `sh`, except that `cd`
//!   lasts for the rest of the page, `cargo run --` means the binary, and other `cargo` commands are skipped. Two
//!   spaces and `# ` start a comment.
//! - The lines below a command are its stdout and stderr, where `[..]` is any text and a line `...` is any lines. If
//!   there are none, they are not compared. The command must fail if one begins with `error`, and else succeed.
//! - A block with `file=PATH` after its language is saved there.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use snapbox::Assert;
use walkdir::WalkDir;

use crate::project::{BINARY, Project};

const ROOT: &str = "../..";
const BINARY_PREFIXES: [&str; 3] = ["ogdsl ", "cargo run -- ", "cargo run --release -- "];

#[test]
fn the_commands_in_the_manual_do_what_it_shows() {
    let entries =
        [ROOT.into(), format!("{ROOT}/docs")].into_iter().flat_map(|directory| fs::read_dir(directory).unwrap());
    let pages = entries.map(|entry| entry.unwrap().path()).filter(|path| path.extension().is_some_and(|it| it == "md"));
    let commands: usize = pages.map(|page| run_page(&page)).sum();
    assert!(commands > 0);
}

/// Runs the commands of a page, and returns their count.
fn run_page(page: &Path) -> usize {
    let (project, text) = (copy_repository(), fs::read_to_string(page).unwrap());
    let (mut directory, mut count) = (project.get_path(""), 0);
    for (info, block) in extract_code_blocks(&text) {
        if let Some(path) = info.split_whitespace().find_map(|word| word.strip_prefix("file=")) {
            project.write_file(directory.join(path), &block);
        } else if info == "console" && block.strip_prefix("$ ").and_then(get_ogdsl_arguments).is_some() {
            for step in format!("\n{}", block.replace("\\\n", "")).split("\n$ ").skip(1) {
                let (command, expected) = step.split_once('\n').unwrap_or((step, ""));
                println!("{}: {command}", page.display());
                run_command(command, expected.trim_end(), &mut directory);
                count += 1;
            }
        }
    }
    count
}

fn run_command(command: &str, expected: &str, directory: &mut PathBuf) {
    let command = command.split_once("  # ").map_or(command, |(command, _)| command).trim_end();
    let script = match get_ogdsl_arguments(command) {
        Some(arguments) => format!("ogdsl {arguments}"),
        None if command.starts_with("cargo ") => return,
        None if let Some(inner) = command.strip_prefix("cd ") => return directory.push(inner),
        None => command.into(),
    };
    let path = format!("{}:{}", Path::new(BINARY).parent().unwrap().display(), env::var("PATH").unwrap());
    let ((mut reader, writer), mut output) = (io::pipe().unwrap(), String::new());
    let mut shell = Command::new("sh");
    shell
        .args(["-c", &script])
        .current_dir(directory)
        .env("PATH", path)
        .stdout(writer.try_clone().unwrap())
        .stderr(writer);
    let mut child = shell.spawn().unwrap();
    drop(shell);
    reader.read_to_string(&mut output).unwrap();
    let must_fail = expected.lines().any(|line| line.starts_with("error"));
    assert_eq!(child.wait().unwrap().success(), !must_fail, "{output}");
    if !expected.is_empty() {
        Assert::new().eq(output.trim_end(), expected);
    }
}

/// The arguments of a command that runs the binary.
fn get_ogdsl_arguments(command: &str) -> Option<&str> {
    BINARY_PREFIXES.iter().find_map(|start| command.strip_prefix(start))
}

/// The info string and the text of each fenced block.
fn extract_code_blocks(page: &str) -> Vec<(String, String)> {
    let (mut events, mut blocks) = (Parser::new(page), Vec::new());
    while let Some(event) = events.next() {
        if let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) = event {
            let text =
                events.by_ref().map_while(|it| if let Event::Text(text) = it { Some(text.to_string()) } else { None });
            blocks.push((info.to_string(), text.collect()));
        }
    }
    blocks
}

fn copy_repository() -> Project {
    let project = Project::new_empty();
    let is_source = |name: &str| name != "target" && !name.starts_with('.') || name == ".ogdsl-files";
    let entries = WalkDir::new(ROOT).min_depth(1).into_iter();
    for entry in entries.filter_entry(|entry| is_source(&entry.file_name().to_string_lossy())).map(Result::unwrap) {
        if entry.file_type().is_file() {
            project.write_file(entry.path().strip_prefix(ROOT).unwrap(), fs::read(entry.path()).unwrap());
        }
    }
    project
}

#[test]
fn the_snapshot_test_in_the_manual_is_the_one_that_the_test_suite_runs() {
    let page = fs::read_to_string(format!("{ROOT}/docs/commands.md")).unwrap();
    let test = fs::read_to_string(format!("{ROOT}/tests/tests/user_snapshot.rs")).unwrap();
    assert!(extract_code_blocks(&page).contains(&("rust file=tests/user_snapshot.rs".into(), test)));
}
