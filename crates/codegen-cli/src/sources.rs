//! Reads the paths on the command line and compiles their operators.

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use itertools::Itertools;
use ogdsl::compiler::ir::interface::Interface;
use ogdsl::compiler::{Diagnostic, Library};
use ogdsl::{Checked, Compiled, source_files};

use crate::config::Config;
use crate::diagnostics::SourceFile;
use crate::{input_files, terminal};

/// Compiles the operators with these names, or all of them, from these paths, or from those of `ogdsl.toml`.
pub fn compile_operators(paths: &[PathBuf], names: &[String]) -> Result<Vec<Compiled>> {
    let sources = Sources::read_paths(paths)?;
    let compiled = sources.compile_selected(|operator| names.is_empty() || names.contains(&operator.name))?;
    sources.ensure_names_exist(names)?;
    Ok(compiled)
}

/// The checked operators of some source files.
pub struct Sources {
    library: Library,
    files: Vec<SourceFile>,
    /// Each with the index of its file.
    operators: Vec<(usize, Checked)>,
    /// The rendered errors, which are printed together with those of compilation.
    errors: Vec<String>,
}

impl Sources {
    /// Reads and checks these files and directories, or those of `ogdsl.toml` if there are none.
    pub fn read_paths(paths: &[PathBuf]) -> Result<Self> {
        let paths = if paths.is_empty() { &Config::find_sources()? } else { paths };
        let (library, files) = (Library::default(), read_source_files(paths)?);
        let (mut operators, mut errors) = (Vec::new(), Vec::new());
        for (index, file) in files.iter().enumerate() {
            let (checked, results) = ogdsl::compiler::driver::check_source(&file.text, &library);
            operators.extend(checked.into_iter().map(|checked| (index, checked)));
            errors.extend(results.iter().map(|error| file.render_diagnostic(error)));
        }
        for (first, second, message) in ogdsl::compiler::abi::find_name_conflicts(
            operators.iter().map(|(_, checked)| (&checked.interface, &checked.abi)),
        ) {
            let locate = |index: usize| (&files[operators[index].0], operators[index].1.get_span());
            let ((file, span), (other_file, other)) = (locate(second), locate(first));
            let error = Diagnostic { span, message, hint: Some("rename one of them".into()), other: Some(other) };
            errors.push(file.render_with_related(&error, other_file));
        }
        if operators.is_empty() && errors.is_empty() {
            bail!(
                "there is no operator in {}: an operator is an `#[op]` function in an `#[ogdsl::ops]` module",
                paths.iter().map(|path| path.display()).join(", ")
            );
        }
        Ok(Self { library, files, operators, errors })
    }

    /// Every operator, in the order of the source.
    pub fn iter_interfaces(&self) -> impl Iterator<Item = &Interface> {
        self.operators.iter().map(|(_, checked)| &checked.interface)
    }

    /// Fails, and suggests the nearest name, unless each of `names` is the name of an operator.
    pub fn ensure_names_exist(&self, names: &[String]) -> Result<()> {
        for name in names {
            ogdsl::sim::find_name_index(
                "operator",
                name,
                self.iter_interfaces().map(|operator| operator.name.as_str()),
            )?;
        }
        Ok(())
    }

    /// Compiles the selected operators. If that or the checks found any errors, prints them all and fails.
    pub fn compile_selected(&self, is_selected: impl Fn(&Interface) -> bool) -> Result<Vec<Compiled>> {
        let selected = self.operators.iter().filter(|(_, checked)| is_selected(&checked.interface));
        let (compiled, errors): (Vec<_>, Vec<_>) = selected
            .map(|(file, checked)| {
                checked.clone().compile(&self.library).map_err(|error| self.files[*file].render_diagnostic(&error))
            })
            .partition_result();
        let errors = self.errors.iter().chain(&errors).unique().collect_vec();
        if !errors.is_empty() {
            terminal::print_message(format_args!("{}\n", errors.iter().join("\n\n")));
            bail!("the source has {}", terminal::format_count(errors.len(), "error"));
        }
        Ok(compiled)
    }
}

/// The files that are named, and those in the named directories that may contain operators; each once, in a fixed order.
fn read_source_files(paths: &[PathBuf]) -> Result<Vec<SourceFile>> {
    let (mut files, mut seen) = (Vec::new(), HashSet::new());
    for root in paths {
        let results = if root.is_dir() { source_files::find_rust_files(root) } else { Ok(vec![root.clone()]) };
        for path in results.with_context(|| format!("cannot read {}", root.display()))? {
            input_files::record_path(&path);
            let text = fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
            let is_selected = path == *root || mentions_ops(&text);
            if is_selected && seen.insert(fs::canonicalize(&path).unwrap_or_else(|_| path.clone())) {
                files.push(SourceFile::new(path, &text));
            }
        }
    }
    Ok(files)
}

/// Whether the attribute may be in this text. A file without it is not parsed, so it need not be valid Rust.
fn mentions_ops(text: &str) -> bool {
    text.match_indices("ops").any(|(start, word)| {
        text[..start].trim_end().ends_with(['[', ':']) && text[start + word.len()..].trim_start().starts_with(']')
    })
}
