//! A temporary directory to run the binary in.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;
use walkdir::WalkDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_ogdsl");

/// The operators that most tests share, so that the emulator builds each of them once.
pub const OPERATORS: &str = include_str!("files/operators.rs");

pub struct Project(TempDir);

/// The output of a command.
pub struct CommandOutput {
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    pub fn new_empty() -> Self {
        Self(TempDir::with_prefix("ogdsl 项目 ").unwrap())
    }

    /// With [`OPERATORS`] in `src/ops.rs`, an `ogdsl.toml` that writes them to `out`, and a launch file `twice.toml`.
    pub fn new() -> Self {
        let project = Self::new_empty();
        project.write_file("src/ops.rs", OPERATORS);
        project.write_file("ogdsl.toml", "source = [\"src\"]\nout = \"out\"\n");
        project.write_file("twice.cpp", include_str!("files/twice.cpp"));
        project.write_file("twice.toml", include_str!("files/twice.toml"));
        project
    }

    pub fn get_path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(path)
    }

    pub fn write_file(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
        let path = self.get_path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn read_file(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.get_path(path)).unwrap()
    }

    pub fn replace_in_file(&self, path: &str, from: &str, to: &str) {
        let text = self.read_file(path);
        assert!(text.contains(from), "{path} has no `{from}`");
        self.write_file(path, text.replace(from, to));
    }

    /// The path and text of each file in a directory.
    pub fn read_files(&self, directory: &str) -> ogdsl::Files {
        let root = self.get_path(directory);
        let files = WalkDir::new(&root).into_iter().map(Result::unwrap).filter(|entry| entry.file_type().is_file());
        files
            .map(|it| (it.path().strip_prefix(&root).unwrap().display().to_string(), self.read_file(it.path())))
            .collect()
    }

    /// The binary with these arguments, which are split at spaces.
    pub fn build_command(&self, arguments: &str) -> Command {
        let mut command = Command::new(BINARY);
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        command
    }

    #[track_caller]
    pub fn assert_success(&self, arguments: &str) -> CommandOutput {
        assert_exit_status(0, &mut self.build_command(arguments))
    }

    /// Expects status 1, and each of `fragments` in the message.
    #[track_caller]
    pub fn assert_failure(&self, arguments: &str, fragments: &[&str]) -> CommandOutput {
        assert_exit_status(1, &mut self.build_command(arguments)).assert_stderr_contains(fragments)
    }

    #[track_caller]
    pub fn run_json(&self, arguments: &str) -> serde_json::Value {
        serde_json::from_str(&self.assert_success(&format!("{arguments} --json")).stdout).unwrap()
    }
}

impl CommandOutput {
    #[track_caller]
    pub fn assert_stderr_contains(self, fragments: &[&str]) -> Self {
        for fragment in fragments {
            assert!(self.stderr.contains(fragment), "no `{fragment}` in:\n{}", self.stderr);
        }
        self
    }
}

#[track_caller]
pub fn assert_exit_status(status: i32, command: &mut Command) -> CommandOutput {
    let output = command.output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(output.status.code(), Some(status), "{command:?}\n{stdout}{stderr}");
    CommandOutput { stdout, stderr }
}
