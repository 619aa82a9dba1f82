//! The Ascend C of an operator: its kernel, its tiling data and its host file.

mod compute;
mod host;
mod kernel;
mod scalars;
mod skeleton;
mod syntax;
mod tiling;
mod ub_map;
mod variables;
mod variants;

use ogdsl_compiler::Compiled;

pub(crate) use self::compute::render_compute;
pub(crate) use self::ub_map::describe_ub_map;
use crate::layout::{self, Files};

/// The Ascend C of these operators, and the skeleton headers that they include. The emulator needs nothing else.
pub fn sources<'c>(operators: impl IntoIterator<Item = &'c Compiled>) -> Files {
    let mut files = Files::new();
    let mut target = None;
    for compiled in operators {
        add_operator_files(&mut files, compiled, false);
        target = Some(compiled.target);
    }
    if let Some(target) = target {
        skeleton::add_included_headers(&mut files, target);
    }
    files
}

/// Like [`sources`], but the tiling function also prints a description of the tiling that it has chosen.
#[cfg(feature = "test")]
pub(crate) fn render_explaining_sources(compiled: &Compiled) -> Files {
    let mut files = Files::from([("op_host/explain.h".into(), include_str!("../../../templates/explain.h").into())]);
    add_operator_files(&mut files, compiled, true);
    skeleton::add_included_headers(&mut files, compiled.target);
    files
}

fn add_operator_files(files: &mut Files, compiled: &Compiled, explains_tiling: bool) {
    files.insert(layout::get_kernel_path(compiled), kernel::render_kernel(compiled));
    files.insert(layout::get_tiling_path(compiled), tiling::render_tiling(compiled));
    files.insert(layout::get_host_path(compiled), host::render_host(compiled, explains_tiling));
    for slow_path in kernel::list_slow_paths(compiled) {
        files.entry(layout::get_slow_path_path(&slow_path.name)).or_insert_with(|| kernel::render_slow_path(slow_path));
    }
}
