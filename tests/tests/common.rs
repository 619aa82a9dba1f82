//! Helper functions that several test modules share.

use ogdsl::compiler::Library;
use ogdsl::{Compiled, Files, Ops};

/// Compiles the operator `name` of `module`.
pub fn compile_operator(module: Ops, name: &str) -> Compiled {
    let library = Library::default();
    let (operators, _) = ogdsl::compiler::driver::check_source(module.source, &library);
    let operator = operators.into_iter().find(|checked| checked.interface.name == name);
    operator.expect("the module has this operator").compile(&library).unwrap()
}

/// Compiles the operator `name` of the catalogue.
pub fn compile_catalogue_operator(name: &str) -> Compiled {
    let function =
        ['(', '<'].map(|next| format!("fn {}{next}", name.trim_end_matches("_partial").trim_end_matches("_grad")));
    let module = ogdsl_ops::ALL.iter().find(|module| function.iter().any(|start| module.source.contains(start)));
    compile_operator(*module.expect("the catalogue has this operator"), name)
}

/// Replaces every `from` with `to` in the generated file at `path`, which must contain it.
pub fn replace_in_file(files: &mut Files, path: &str, from: &str, to: &str) {
    assert!(files[path].contains(from), "{path} has no `{from}`");
    files.insert(path.to_owned(), files[path].replace(from, to));
}
