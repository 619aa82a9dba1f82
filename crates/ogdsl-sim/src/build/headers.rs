//! The emulator's C++ headers: the files in `include/`, and those that are generated from Rust definitions.

use std::borrow::Cow;
use std::fmt::Debug;
use std::path::Path;

use include_dir::{Dir, include_dir};
use strum::{IntoEnumIterator, VariantArray};

use super::side::Side;
use crate::abi::layout::render_static_assertions;
use crate::abi::{host, kernel};
use crate::tensor::DType;

/// The file that is compiled after the user's source, and exports the functions that Rust calls.
pub const DRIVER: &str = "ogdsl_sim/driver.cpp";

/// The file that is compiled before a kernel's source.
pub const KERNEL_PRELUDE: &str = "ogdsl_sim/statements.h";

static KERNEL_FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/include/kernel");
static HOST_FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/include/host");

/// Vendor headers whose modelled contents are all in `kernel_operator.h`.
const KERNEL_ALIASES: &[&str] = &[
    "kernel_tiling/kernel_tiling.h",
    "lib/activation/sigmoid.h",
    "lib/math/cos.h",
    "lib/math/erf.h",
    "lib/math/sin.h",
    "lib/math/tanh.h",
];

/// Vendor headers whose modelled contents are all in `ogdsl_sim/context.h`.
const HOST_ALIASES: &[&str] = &[
    "exe_graph/runtime/infer_datatype_context.h",
    "exe_graph/runtime/infer_shape_context.h",
    "exe_graph/runtime/shape.h",
    "exe_graph/runtime/storage_shape.h",
    "exe_graph/runtime/tiling_context.h",
    "graph/types.h",
    "register/op_impl_registry.h",
    "register/tilingdata_base.h",
];

/// A path within the include directory, and the contents of that file.
type Header = (&'static Path, Cow<'static, [u8]>);

/// Every file of the include directory for `side`.
pub fn collect_headers(side: Side) -> Vec<Header> {
    let (embedded, aliases, alias_target, enums, layouts) = match side {
        Side::Kernel => (&KERNEL_FILES, KERNEL_ALIASES, "kernel_operator.h", render_kernel_enums(), kernel::LAYOUTS),
        Side::Host => (&HOST_FILES, HOST_ALIASES, "ogdsl_sim/context.h", render_host_enums(), host::LAYOUTS),
    };
    let aliases = aliases.iter().map(|&path| (path, format!("#include \"{alias_target}\"\n")));
    let generated = [("ogdsl_sim/enums.h", enums), ("ogdsl_sim/layouts.h", render_static_assertions(layouts))];
    let generated = aliases.chain(generated).map(|(path, text)| (Path::new(path), format!("#pragma once\n{text}")));
    generated.map(|(path, text)| (path, text.into_bytes().into())).chain(list_embedded_files(embedded)).collect()
}

fn list_embedded_files(directory: &'static Dir) -> Vec<Header> {
    let files = directory.files().map(|file| (file.path(), file.contents().into()));
    files.chain(directory.dirs().flat_map(list_embedded_files)).collect()
}

fn render_kernel_enums() -> String {
    let mut text = [
        render_enum::<DType>("DType"),
        render_enum::<kernel::Call>("Call"),
        render_enum::<kernel::Op>("Op"),
        render_enum::<kernel::Form>("Form"),
        render_enum::<kernel::DmaForm>("DmaForm"),
    ]
    .concat();
    text.extend(DType::iter().map(DType::cann_type).map(|it| format!("#define {} {}\n", it.constant, it.code)));
    // A2 declares no C++ type for `complex64`.
    let declared_types = DType::iter().filter(|&dtype| dtype != DType::Complex64);
    let entries: String = declared_types.map(|dtype| format!(" X({}, {dtype:?})", dtype.cann_type().cpp)).collect();
    text + &format!("#define OGDSL_FOR_EACH_DTYPE(X){entries}\n")
}

fn render_host_enums() -> String {
    let (mut variants, mut size_cases) = (String::new(), String::new());
    for dtype in DType::iter() {
        let constant = dtype.cann_type().constant;
        variants += &format!("{constant} = {}, ", dtype.code());
        size_cases += &format!("case {constant}: return {}; ", dtype.size());
    }
    render_enum::<host::Declaration>("Declaration")
        + &format!(
            "namespace ge {{\n\
             enum DataType {{ {variants}DT_UNDEFINED = 28 }};\n\
             inline int GetSizeByDataType(DataType type) {{ switch (type) {{ {size_cases}default: return -1; }} }}\n\
             }}\n"
        )
}

fn render_enum<T: VariantArray + Debug>(name: &str) -> String {
    let variants: String = T::VARIANTS.iter().map(|variant| format!("{variant:?}, ")).collect();
    format!("namespace ogdsl_sim {{ enum class {name} : unsigned {{ {variants}}}; }}\n")
}
