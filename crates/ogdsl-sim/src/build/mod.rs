//! Compiles C++ against the emulator's headers into a library that a child process can load.
//!
//! A build preprocesses first. The preprocessed text holds every included file, macro and header, and the compiler's
//! version, so its hash is the cache key; it is also what the vendor's build scans for tiling keys.

mod cache;
mod headers;
mod instrument;
pub mod preprocessed;
mod side;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, io};

use sha2::{Digest, Sha256};
pub use side::Side;
use tempfile::TempDir;

use crate::error::{Error, Result, invalid};

/// The directory, next to the sources, that holds the emulator's headers during a build.
const INCLUDE_DIRECTORY: &str = ".ogdsl-sim";

/// The number of lines of compiler diagnostics that an error keeps.
const MAX_DIAGNOSTIC_LINES: usize = 60;

/// Source files held in memory, by relative path. Collect it from `(path, text)` pairs.
#[derive(Clone, Debug, Default)]
pub struct Files(BTreeMap<PathBuf, String>);

impl<P: Into<PathBuf>, T: Into<String>> FromIterator<(P, T)> for Files {
    fn from_iter<I: IntoIterator<Item = (P, T)>>(files: I) -> Self {
        Self(files.into_iter().map(|(path, text)| (path.into(), text.into())).collect())
    }
}

/// One source file after preprocessing.
pub struct TranslationUnit {
    side: Side,
    name: String,
    directory: TempDir,
    /// The preprocessed text, with its line markers.
    pub text: Vec<u8>,
}

impl TranslationUnit {
    /// Preprocesses `source`, a path within `files` or an absolute one, between the side's prelude and its driver.
    pub fn new(side: Side, files: &Files, source: &Path, defines: &[(String, String)]) -> Result<Self> {
        if source.is_relative() && !files.0.contains_key(source) {
            invalid!("{} is not among the source files", source.display());
        }
        let directory = tempfile::tempdir().map_err(|cause| Error::from_io("create a temporary directory", cause))?;
        for (path, text) in &files.0 {
            if !path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
                invalid!("the source path {} is not inside the source directory", path.display());
            }
            write_file(&directory.path().join(path), text.as_bytes())?;
        }
        for (path, contents) in headers::collect_headers(side) {
            write_file(&directory.path().join(INCLUDE_DIRECTORY).join(path), &contents)?;
        }
        let is_kernel = matches!(side, Side::Kernel);
        let mut unit = Self { side, name: source.display().to_string(), directory, text: Vec::new() };
        let mut command = unit.create_compiler_command();
        command.args(["-E", "-I", INCLUDE_DIRECTORY, "-x", "c++"]);
        command.args(is_kernel.then(|| Path::new(INCLUDE_DIRECTORY).join(headers::KERNEL_PRELUDE)));
        command.args([Path::new(".").join(source), Path::new(INCLUDE_DIRECTORY).join(headers::DRIVER)]);
        for (name, value) in defines {
            if !is_identifier(name) || value.contains(['\n', '\r', '\0']) {
                invalid!("cannot define {name:?} as {value:?}: a macro has a C identifier and a value of one line");
            }
            command.arg(format!("-D{name}={value}"));
        }
        unit.text = unit.run_compiler(command)?;
        Ok(unit)
    }

    /// Compiles the library, or loads it from the build cache.
    pub fn build_library(&self) -> Result<File> {
        let mut command = self.create_compiler_command();
        // `-Bsymbolic` binds calls to the library's own functions, even if this process has others of the same name.
        command.args(["-shared", "-Wl,--no-undefined,-Bsymbolic", "unit.ii"]).args(self.side.linker_flags());
        let mut hash = Sha256::new_with_prefix(env::consts::ARCH);
        for word in [command.get_program()].into_iter().chain(command.get_args()) {
            hash.update(word.as_encoded_bytes());
            hash.update([0]);
        }
        let key = hex::encode(hash.chain_update(instrument::SOURCE_TEXT).chain_update(&self.text).finalize());
        cache::get_or_build(&key, |output| {
            let text = match self.side {
                Side::Host => &self.text,
                Side::Kernel => &instrument::instrument_kernel(&self.text),
            };
            write_file(&self.directory.path().join("unit.ii"), text)?;
            command.arg("-o").arg(output);
            self.run_compiler(command).map(drop)
        })
    }

    fn create_compiler_command(&self) -> Command {
        let cxx_variable = env::var("CXX").unwrap_or_default();
        let mut words = cxx_variable.split_whitespace();
        let program = words.next().unwrap_or("c++");
        // A relative path refers to the current directory, not to the directory that the compiler runs in.
        let absolute_program = std::path::absolute(program).ok().filter(|_| program.contains('/'));
        let mut command = Command::new(absolute_program.unwrap_or_else(|| program.into()));
        command.args(words).args(self.side.compiler_flags()).current_dir(self.directory.path()).stdin(Stdio::null());
        command
    }

    fn run_compiler(&self, mut command: Command) -> Result<Vec<u8>> {
        let program = command.get_program().to_string_lossy().into_owned();
        let output = command.output().map_err(|cause| match cause.kind() {
            io::ErrorKind::NotFound => Error::NoCompiler(program),
            _ => Error::from_io(format_args!("run {program}"), cause),
        })?;
        if !output.status.success() {
            let log = String::from_utf8_lossy(&output.stderr)
                .lines()
                .take(MAX_DIAGNOSTIC_LINES)
                .collect::<Vec<_>>()
                .join("\n");
            return Err(Error::Compile { file: self.name.clone(), log });
        }
        Ok(output.stdout)
    }
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit()) && name.chars().all(|c| c.is_alphanumeric() || c == '_')
}

fn write_file(path: &Path, bytes: &[u8]) -> Result<()> {
    path.parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| fs::write(path, bytes))
        .map_err(|cause| Error::from_io(format_args!("write {}", path.display()), cause))
}
