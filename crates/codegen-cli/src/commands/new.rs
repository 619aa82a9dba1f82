//! `ogdsl new`.

use std::io::Write;
use std::path::{self, Path, PathBuf};

use anyhow::{Result, ensure};
use heck::{ToKebabCase, ToSnakeCase};

use super::generate::Gen;
use crate::staging::Staging;
use crate::{dependency, terminal};

/// The starter requires the Rust release that ogdsl itself requires.
const RUST_VERSION: &str = env!("CARGO_PKG_RUST_VERSION");

/// Names that would shadow another crate in the new crate's tests.
const RESERVED_NAMES: [&str; 6] = ["alloc", "core", "gen", "proc-macro", "std", "test"];

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ogdsl new my-ops
  ogdsl new my-ops --ogdsl ../ogdsl")]
pub struct New {
    /// The crate's directory
    #[arg(value_name = "DIR")]
    directory: PathBuf,
    /// The ogdsl to depend on: a directory, or a git URL with an optional #COMMIT [default: the source of this binary]
    #[arg(long, value_name = "PATH|URL")]
    ogdsl: Option<String>,
}

impl New {
    pub fn run_command(self) -> Result<()> {
        let Self { directory, ogdsl } = self;
        let (name, tables) = (derive_crate_name(&directory)?, dependency::format_dependency_tables(ogdsl.as_deref())?);
        let manifest = format!(
            "[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2024\"\nrust-version = \"{RUST_VERSION}\"\n\n\
             # Remove this to join an enclosing workspace.\n[workspace]\n\n{tables}"
        );
        let files = [
            ("Cargo.toml", manifest.as_str()),
            ("ogdsl.toml", "source = [\"src\"]\nout = \"generated\"\npackage = \"ogdsl_ops\"\n"),
            ("src/lib.rs", include_str!("../../starter/lib.rs")),
            ("tests/snapshot.rs", include_str!("../../starter/snapshot.rs")),
            (".github/workflows/ci.yml", include_str!("../../starter/ci.yml")),
            (".gitignore", "/target\n__pycache__/\n"),
        ];

        let mut staging = Staging::new(&directory)?;
        for path in files.iter().map(|(path, _)| *path).chain(["generated"]).map(|path| directory.join(path)) {
            ensure!(path.symlink_metadata().is_err(), "{} exists already: choose another directory", path.display());
        }
        for (path, text) in files {
            staging.add_file(path, false, |file| file.write_all(text.as_bytes()))?;
        }
        staging.commit_files()?;
        Gen::for_path(directory.join("src/lib.rs"), directory.join("generated")).run_command()?;
        terminal::print_message(format_args!(
            "created `{name}`: edit src/lib.rs, then run `ogdsl gen` and `ogdsl test`"
        ));
        Ok(())
    }
}

/// The valid crate name that is closest to the directory's name.
fn derive_crate_name(directory: &Path) -> Result<String> {
    let file_name = path::absolute(directory)?.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let name = file_name.replace(|c: char| !c.is_ascii(), " ").to_kebab_case();
    let is_available =
        !RESERVED_NAMES.contains(&&*name) && name != "ogdsl" && !dependency::INTERNAL_CRATES.contains(&&*name);
    let is_usable = is_available && syn::parse_str::<syn::Ident>(&name.to_snake_case()).is_ok();
    Ok(if is_usable { name } else { format!("ops {name}").to_kebab_case() })
}
