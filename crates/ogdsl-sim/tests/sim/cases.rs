//! Compiles a directory of small kernels as one, since a C++ compilation costs as much as a thousand launches.

use std::fs;
use std::path::Path;

use ogdsl_sim::{Argument, DType, Input, Kernel, KernelSource, Launch, Tensor, TensorDesc};

/// The size of every input, in floats.
pub const INPUT_ELEMENTS: usize = 256;

/// One `CASE(name) { ... }`.
pub struct Case {
    pub name: String,
    pub file: String,
    /// The line of `CASE`.
    pub line: usize,
    pub text: String,
    index: usize,
}

pub struct Cases {
    pub kernel: Kernel,
    pub cases: Vec<Case>,
}

impl Cases {
    pub fn compile_directory(directory: &str) -> Self {
        let mut files = vec![("cases.h".to_string(), include_str!("cases.h").to_string())];
        for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/sim").join(directory)).unwrap() {
            let path = entry.unwrap().path();
            files.push((path.file_name().unwrap().to_str().unwrap().into(), fs::read_to_string(path).unwrap()));
        }
        files[1..].sort();
        let mut cases = Vec::new();
        for (file, text) in &files[1..] {
            for (start, _) in text.match_indices("\nCASE(") {
                let (line, text) = (text[..start].matches('\n').count() + 2, &text[start + 1..]);
                let (name, text) = (text[5..text.find(')').unwrap()].into(), text[..text.find("\n}").unwrap()].into());
                cases.push(Case { name, file: file.clone(), line, text, index: cases.len() });
            }
        }
        let includes: String = files.iter().map(|(file, _)| format!("#include \"{file}\"\n")).collect();
        let names: String = cases.iter().map(|case| format!("{}, ", case.name)).collect();
        files.push(("all.cpp".into(), format!("{includes}void (*const CASES[])(Gm&, bool) = {{{names}}};\n")));
        let (files, path, entry) = (files.into_iter().collect(), "all.cpp".into(), "run".into());
        let kernel = Kernel::build(&KernelSource { files, path, entry, ..KernelSource::default() });
        Self { kernel: kernel.unwrap_or_else(|error| panic!("{error}")), cases }
    }

    pub fn get_case(&self, name: &str) -> &Case {
        self.cases.iter().find(|case| case.name == name).unwrap_or_else(|| panic!("there is no case {name}"))
    }
}

impl Case {
    /// A case that calls `GetBlockIdx` runs on two cores, and one that uses `gm.out` must write its 16 floats.
    pub fn build_launch<'a>(&self, x: Input<'a>, w: Input<'a>, is_faulty: bool) -> Launch<'a> {
        let out = TensorDesc::new(DType::F32, [if self.text.contains("gm.out") { 16 } else { 0 }]);
        let arguments = [
            ("x", Argument::Input(x.clone())),
            ("w", Argument::Input(w)),
            ("y", Argument::InPlace(x.clone())),
            ("z", Argument::InPlace(x)),
            ("out", Argument::Output(out)),
        ];
        Launch {
            arguments: arguments.map(|(name, argument)| (name.into(), argument)).into(),
            cores: if self.text.contains("GetBlockIdx") { 2 } else { 1 },
            tiling: [self.index as i32, is_faulty.into()].map(i32::to_le_bytes).concat(),
            ..Launch::default()
        }
    }
}

/// An input that starts with these values, of any type, and is then zero.
pub fn make_padded_input<T: bytemuck::NoUninit>(values: &[T]) -> Tensor {
    let mut bytes = bytemuck::cast_slice(values).to_vec();
    bytes.resize(4 * INPUT_ELEMENTS, 0);
    Tensor::new(DType::F32, [INPUT_ELEMENTS], bytes).unwrap()
}
