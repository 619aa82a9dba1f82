//! The Python package: a module for each operator, and the runtime modules that they share.

mod formula;
mod gradient;
mod operator;
mod syntax;

use askama::Template;
use include_dir::{Dir, include_dir};
use itertools::Itertools;

use self::syntax::{Namer, format_list, format_string};
pub(super) use self::syntax::{get_builtin_type_name, get_dtype_name};
use super::{Files, MARK, Package};
use crate::Compiled;

static RUNTIME: Dir = include_dir!("$CARGO_MANIFEST_DIR/templates/python");

#[derive(Template)]
#[template(path = "pyproject.toml.j2")]
struct Project<'a> {
    package: &'a Package,
}

#[derive(Template)]
#[template(path = "index.py.j2")]
struct Index {
    /// Each operator's module and function.
    operators: Vec<(String, String)>,
    exports: String,
}

pub(super) fn render_files(operators: &[Compiled], package: &Package) -> Files {
    let add_mark = |(name, text): (&str, &str)| {
        let comment = if name.ends_with(".h") { "//" } else { "#" };
        (format!("python/{name}"), format!("{comment} {MARK}, for all operators. Do not edit.\n{text}"))
    };
    let runtime =
        RUNTIME.files().map(|file| file.path().to_str().zip(file.contents_utf8()).expect("the runtime is UTF-8"));
    let mut files: Files = runtime.chain([("_ops/__init__.py", "")]).map(add_mark).collect();
    let links = operators.iter().filter_map(|backward| Some((backward, backward.interface.gradient.as_ref()?)));
    let backward_operators = links.into_group_map_by(|&(_, gradient)| &gradient.forward);
    let (mut modules, mut functions, mut index) = (Namer::default(), Namer::default(), Vec::new());
    for operator in operators {
        let (module, function) =
            (modules.claim_name(&operator.abi.kernel_name), functions.claim_name(&operator.interface.name));
        let text = operator::render_module(
            operator,
            &function,
            backward_operators.get(&operator.interface.name).map_or(&[], Vec::as_slice),
        );
        files.insert(format!("python/_ops/{module}.py"), text);
        index.push((module, function));
    }
    index.sort();
    let exports =
        format_list(0, "__all__ = [", &index.iter().map(|(_, name)| format_string(name)).sorted().collect_vec(), "]");
    files.insert("python/__init__.py".into(), Index { operators: index, exports }.to_string());
    files.insert("pyproject.toml".into(), Project { package }.to_string());
    files
}
