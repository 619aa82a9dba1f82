//! Renders compiled operators as files. The compiler has made every decision, so this only names and formats.

pub(crate) mod ascendc;
mod package;
mod package_name;
mod python;
mod text;

pub use self::ascendc::sources;
pub use self::package_name::Package;
pub use crate::layout::{Files, MARK};
use crate::{Compiled, layout};

/// All the files of these operators, as a package with the default name.
pub fn render_files(operators: &[Compiled]) -> Files {
    render_package(operators, &Package::default())
}

/// All the files of these operators: their Ascend C, what CANN needs to build it, and a Python package.
pub fn render_package(operators: &[Compiled], name: &Package) -> Files {
    let mut files = sources(operators);
    for compiled in operators {
        files.insert(layout::get_description_path(compiled), package::render_description(compiled));
    }
    files.insert("build.sh".into(), package::render_build_script(name));
    files.extend(python::render_files(operators, name));
    files
}
