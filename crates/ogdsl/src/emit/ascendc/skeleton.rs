//! The headers that operators share: those in `templates/skeleton`, and those rendered from the compiler's tables.

use askama::Template;
use include_dir::{Dir, include_dir};
use ogdsl_compiler::target::Target;
use ogdsl_compiler::{Scalar, limits};

use super::syntax::format_storage_constant;
use crate::layout::{Files, MARK};

static SKELETON: Dir = include_dir!("$CARGO_MANIFEST_DIR/templates/skeleton");

#[derive(Template)]
#[template(path = "ogdsl_target.h.j2")]
struct TargetHeader<'a> {
    target: &'a Target,
}

#[derive(Template)]
#[template(path = "ogdsl_costs.h.j2")]
struct CostsHeader<'a> {
    target: &'a Target,
}

#[derive(Template)]
#[template(path = "ogdsl_dtypes.h.j2")]
struct DtypesHeader {
    /// The name of each constant, and its type.
    types: Vec<(String, Scalar)>,
}

/// Adds the skeleton headers that `files` include, directly or through other headers.
pub(super) fn add_included_headers(files: &mut Files, target: &Target) {
    let mut worklist: Vec<_> = files.iter().flat_map(|(path, text)| list_includes(path, text)).collect();
    while let Some(path) = worklist.pop() {
        if !files.contains_key(&path)
            && let Some(text) = render_header(&path, target)
        {
            worklist.extend(list_includes(&path, &text));
            files.insert(
                path,
                format!("// {MARK}, as part of the skeleton that operators share. Do not edit.\n//\n{text}"),
            );
        }
    }
}

/// The paths of the headers that the file at `path` includes with quotes, if they are in the output directory.
fn list_includes(path: &str, text: &str) -> impl Iterator<Item = String> {
    let (directory, _) = path.split_once('/').expect("each C++ file is in `op_host` or `op_kernel`");
    let names = text.lines().filter_map(|line| line.strip_prefix("#include \"")?.strip_suffix('"'));
    names.map(move |name| name.strip_prefix("../").map_or_else(|| format!("{directory}/{name}"), str::to_owned))
}

/// Returns `None` for one of CANN's headers.
fn render_header(path: &str, target: &Target) -> Option<String> {
    match path {
        "op_kernel/ogdsl_target.h" => Some(TargetHeader { target }.to_string()),
        "op_host/ogdsl_costs.h" => Some(CostsHeader { target }.to_string()),
        "op_host/ogdsl_dtypes.h" => {
            let storage_types = Scalar::ALL.iter().filter(|ty| ty.is_storage());
            Some(
                DtypesHeader { types: storage_types.map(|&ty| (format_storage_constant(ty), ty)).collect() }
                    .to_string(),
            )
        }
        _ => SKELETON.get_file(path)?.contents_utf8().map(str::to_owned),
    }
}
