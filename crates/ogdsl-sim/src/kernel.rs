//! A compiled kernel, and one launch of it over tensors, tiling bytes and a number of cores.

use std::fs::File;
use std::path::PathBuf;

use crate::build::{Files, Side, TranslationUnit, preprocessed};
use crate::error::{Result, invalid};
use crate::launch::{Argument, Launch, Options, Outcome};
use crate::machine::{self, Contents, Region};
use crate::process;
use crate::shared_memory::SharedMemory;
use crate::tensor::{DType, Input, Tensor, TensorDesc};
use crate::timing::Recorder;

/// The maximum block dimension.
const MAX_BLOCKS: u32 = 65535;

/// The C library functions that the C++ compiler emits calls to. An entry with one of these names is renamed, so that
/// it does not receive those calls.
const IMPLICIT_LIBC_CALLS: &[&str] = &["memcmp", "memcpy", "memmove", "memset", "printf", "putchar", "puts"];

/// The sources and options from which a kernel is compiled.
#[derive(Clone, Debug, Default)]
pub struct KernelSource {
    /// Sources in memory; empty for a kernel on disk.
    pub files: Files,
    /// The kernel's file: a path within `files`, or an absolute one.
    pub path: PathBuf,
    /// The function to call.
    pub entry: String,
    /// Macros, by name and value.
    pub defines: Vec<(String, String)>,
    /// The key for which `TILING_KEY_IS` holds.
    pub tiling_key: u64,
}

/// A kernel compiled for the emulator. It can be launched from many threads at once.
#[derive(Debug)]
pub struct Kernel {
    library: File,
    entry: String,
    source_paths: Vec<PathBuf>,
}

impl Kernel {
    /// Compiles a kernel, or loads it from the build cache.
    pub fn build(source: &KernelSource) -> Result<Self> {
        let KernelSource { files, path, entry, defines, tiling_key } = source;
        if entry.is_empty() || !entry.chars().all(|c| c.is_alphanumeric() || "_:<>, ".contains(c)) {
            invalid!("the entry {entry:?} is not the name of a function");
        }
        let mut defines = defines.clone();
        defines.push(("OGDSL_SIM_ENTRY".into(), entry.trim_start_matches([' ', ':']).into()));
        if IMPLICIT_LIBC_CALLS.contains(&entry.as_str()) {
            defines.push((entry.clone(), format!("ogdsl_sim_{entry}")));
        }
        defines.push(("OGDSL_SIM_TILING_KEY".into(), format!("{tiling_key}ULL")));
        let unit = TranslationUnit::new(Side::Kernel, files, path, &defines)?;
        let text = String::from_utf8_lossy(&unit.text);
        let keys = preprocessed::find_tiling_keys(&text)?;
        if !keys.contains(tiling_key) {
            invalid!("{} has no tiling key {tiling_key}; its keys are {keys:?}", path.display());
        }
        Ok(Self {
            library: unit.build_library()?,
            entry: entry.clone(),
            source_paths: preprocessed::find_source_paths(&text),
        })
    }

    /// The files on disk that it was compiled from, including headers.
    pub fn source_paths(&self) -> &[PathBuf] {
        &self.source_paths
    }

    /// Runs every core of `launch`, with all checks enabled.
    pub fn launch(&self, launch: &Launch, options: &Options) -> Result<Outcome> {
        if launch.cores > MAX_BLOCKS {
            invalid!("a launch has at most {MAX_BLOCKS} blocks, not {}", launch.cores);
        }
        let has_values = launch.has_values()?;
        let workspace = ("workspace".into(), Argument::Output(TensorDesc::new(DType::U8, [launch.workspace as usize])));
        let arguments: Vec<_> = launch.arguments.iter().chain([&workspace]).collect();
        let mut memory = Vec::new();
        for (_, argument) in &arguments {
            memory.push(
                argument
                    .get_written_desc()
                    .filter(|_| has_values)
                    .map(|desc| argument.allocate_memory(desc))
                    .transpose()?,
            );
        }

        let (mut regions, mut pointers) = (Vec::new(), Vec::new());
        for (index, ((name, argument), memory)) in arguments.iter().zip(&mut memory).enumerate() {
            let (desc, contents) = match (argument, memory) {
                (Argument::Absent, _) => {
                    pointers.push(None);
                    continue;
                }
                (&Argument::Alias(earlier), _) => {
                    let Some(&pointer) = pointers.get(earlier) else { invalid!("`{name}` aliases a later argument") };
                    pointers.push(pointer);
                    continue;
                }
                (Argument::Input(Input::Values(tensor)), _) => (tensor.desc(), Contents::ReadOnly(tensor.bytes())),
                (Argument::Input(input) | Argument::InPlace(input), memory) => (input.desc(), to_contents(memory)),
                (Argument::Output(desc), memory) => (desc, to_contents(memory)),
            };
            pointers.push(Some(regions.len()));
            let role = argument.to_role(index == launch.arguments.len());
            regions.push(Region::new(name, desc.dtype, desc.compute_byte_size()?, role, contents));
        }
        let mut tiling = launch.tiling.clone();
        tiling.resize(tiling.len().next_multiple_of(8), 0);

        let sizes: Vec<_> = regions.iter().map(Region::len).chain([tiling.len() as u64]).collect();
        let recorder = options.time.map(|_| Recorder::new(options.soc, &sizes));
        let misround = options.misround;
        let context =
            machine::LaunchContext { regions, pointers, tiling: &tiling, launch, has_values, misround, recorder };
        let (mut outcome, log) =
            process::run_isolated(&format!("the kernel `{}`", self.entry), &self.library, options.timeout, |child| {
                let (outcome, recording) = machine::run_launch(context, child)?;
                let timing_request = recording.as_ref().zip(options.time);
                let report = timing_request.map(|(recording, cache)| recording.compute_report(cache));
                let trace =
                    timing_request.filter(|_| options.trace).map(|(recording, cache)| recording.render_trace(cache));
                Ok(Outcome { report, trace, ..outcome })
            })?;

        outcome.log = log;
        for ((name, argument), memory) in launch.arguments.iter().zip(memory) {
            if let (Some(desc), Some(mut memory)) = (argument.get_written_desc(), memory) {
                outcome
                    .outputs
                    .push((name.clone(), Tensor::new(desc.dtype, &*desc.shape, memory.as_mut_slice().to_vec())?));
            }
        }
        Ok(outcome)
    }
}

fn to_contents(memory: &mut Option<SharedMemory>) -> Contents<'_> {
    memory.as_mut().map_or(Contents::Ones, |memory| Contents::Writable(memory.as_mut_slice()))
}

impl Launch<'_> {
    fn has_values(&self) -> Result<bool> {
        let any_input = |predicate: fn(&Input) -> bool| {
            self.arguments
                .iter()
                .any(|(_, it)| matches!(it, Argument::Input(it) | Argument::InPlace(it) if predicate(it)))
        };
        let is_shape_only = any_input(|input| matches!(input, Input::Ones(_)));
        if is_shape_only && any_input(|input| matches!(input, Input::Values(_))) {
            invalid!("give values for every input, or only a shape for every input");
        }
        Ok(!is_shape_only)
    }
}

impl Argument<'_> {
    fn get_written_desc(&self) -> Option<&TensorDesc> {
        match self {
            Self::Output(desc) => Some(desc),
            Self::InPlace(input) => Some(input.desc()),
            _ => None,
        }
    }

    fn allocate_memory(&self, desc: &TensorDesc) -> Result<SharedMemory> {
        let mut memory = SharedMemory::new(desc.compute_byte_size()? as usize)?;
        if let Self::InPlace(Input::Values(tensor)) = self {
            memory.as_mut_slice().copy_from_slice(tensor.bytes());
        }
        Ok(memory)
    }

    fn to_role(&self, is_workspace: bool) -> machine::Role {
        match self {
            _ if is_workspace => machine::Role::Workspace,
            Self::Output(_) => machine::Role::Output,
            Self::InPlace(_) => machine::Role::InPlace,
            _ => machine::Role::Input,
        }
    }
}
