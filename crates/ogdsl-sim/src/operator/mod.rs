//! A CANN custom operator, called as aclnn calls it: first host tiling, then the kernel for the arguments' types.

mod definition;
mod host;

use std::collections::HashMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

pub use definition::{Attr, AttrDef, AttrType, Definition, PortDef};
pub use host::Tiling;

use crate::build::{Files, Side, TranslationUnit};
use crate::error::{Result, invalid};
use crate::kernel::{Kernel, KernelSource};
use crate::launch::{Argument, Launch, Options, Outcome};
use crate::names::arrange_by_name;
use crate::process;
use crate::tensor::{DType, Input, TensorDesc};

/// The arguments of one call, by name.
#[derive(Clone, Debug, Default)]
pub struct Call<'a> {
    inputs: Vec<(String, Input<'a>)>,
    in_place: Vec<String>,
    outputs: Vec<(String, TensorDesc)>,
    attrs: Vec<(String, Attr)>,
}

impl<'a> Call<'a> {
    /// A call without arguments.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an input: a `&Tensor`, or a [`TensorDesc`] for a shape-only launch. Optional inputs may be omitted.
    pub fn input(mut self, name: impl Into<String>, input: impl Into<Input<'a>>) -> Self {
        self.inputs.push((name.into(), input.into()));
        self
    }

    /// Adds an input that the kernel may write, even if no output has its name. It is returned among the outputs.
    pub fn in_place(mut self, name: &str, input: impl Into<Input<'a>>) -> Self {
        self.in_place.push(name.into());
        self.input(name, input)
    }

    /// Specifies an output's type and shape, as a caller of aclnn does. Other outputs are inferred.
    pub fn output(mut self, name: impl Into<String>, desc: TensorDesc) -> Self {
        self.outputs.push((name.into(), desc));
        self
    }

    /// Adds an attribute. Attributes that have a default may be omitted.
    pub fn attr(mut self, name: impl Into<String>, value: Attr) -> Self {
        self.attrs.push((name.into(), value));
        self
    }
}

/// A kernel that is built by whichever thread first needs it.
type LazyKernel = Arc<OnceLock<Result<Kernel>>>;

/// An operator with its host code compiled. Build it once and call it often, from any thread.
#[derive(Debug)]
pub struct Operator {
    files: Files,
    kernel_path: PathBuf,
    host: File,
    definition: Definition,
    /// The key is the signature's index and the tiling key.
    kernels: Mutex<HashMap<(usize, u64), LazyKernel>>,
}

impl Operator {
    /// Compiles the host file and reads its `OpDef`. Both paths are within `files`, or absolute.
    pub fn build(files: Files, host: impl AsRef<Path>, kernel: impl Into<PathBuf>) -> Result<Self> {
        let host = TranslationUnit::new(Side::Host, &files, host.as_ref(), &[])?.build_library()?;
        let (definition, _) = process::run_isolated("the OpDef", &host, Options::default().timeout, |child| {
            Definition::read_from_library(child).map(|(definition, _)| definition)
        })?;
        definition.validate_for_cann()?;
        Ok(Self { files, kernel_path: kernel.into(), host, definition, kernels: Mutex::default() })
    }

    /// The declarations of its `OpDef`.
    pub fn definition(&self) -> &Definition {
        &self.definition
    }

    /// Runs only the host code.
    pub fn compute_tiling(&self, call: &Call, options: &Options) -> Result<Tiling> {
        let request = self.build_request(call)?;
        let (description, platform) = (format!("the host code of {}", self.definition.name), options.soc.into());
        let (tiling, log) = process::run_isolated(&description, &self.host, options.timeout, |child| {
            host::run_host_functions(child, &request, platform)
        })?;
        Ok(Tiling { log, ..tiling })
    }

    /// Runs the host code and then the kernel. As in aclnn, no core starts if every output is empty.
    pub fn run(&self, call: &Call, options: &Options) -> Result<Outcome> {
        let Definition { name, inputs: input_defs, outputs: output_defs, .. } = &self.definition;
        let tiling = self.compute_tiling(call, options)?;
        let inputs = self.arrange_inputs(call)?;
        let descs: Vec<_> = inputs.iter().map(|input| input.map(Input::desc)).collect();
        let signature_index = self.definition.find_signature(&descs, &tiling.outputs)?;
        let kernel = self.get_or_build_kernel(self.definition.find_compiled_signature(signature_index), tiling.key);
        let kernel = kernel.get().expect("it has just been built").as_ref().map_err(Clone::clone)?;

        let mut arguments = Vec::new();
        for (def, input) in input_defs.iter().zip(&inputs) {
            let is_written =
                output_defs.iter().map(|output| &output.name).chain(&call.in_place).any(|it| *it == def.name);
            let argument = match input.cloned() {
                None => Argument::Absent,
                Some(input) if is_written => Argument::InPlace(input),
                Some(input) => Argument::Input(input),
            };
            arguments.push((def.name.clone(), argument));
        }
        for (def, desc) in output_defs.iter().zip(&tiling.outputs) {
            let argument = match input_defs.iter().position(|input| input.name == def.name) {
                None => Argument::Output(desc.clone()),
                Some(index) if descs[index] == Some(desc) => Argument::Alias(index),
                Some(_) => invalid!("`{}` is in place, so it must be given as {desc}", def.name),
            };
            arguments.push((def.name.clone(), argument));
        }

        let is_empty = tiling.outputs.iter().all(|desc| desc.shape.contains(&0));
        if !is_empty && !(1..=options.soc.cores()).contains(&tiling.block_dim) {
            invalid!(
                "tiling of {name} requests {} cores, but {} has {}",
                tiling.block_dim,
                options.soc,
                options.soc.cores()
            );
        }
        let cores = if is_empty { 0 } else { tiling.block_dim };
        let launch = Launch { arguments, cores, workspace: tiling.workspace, tiling: tiling.data, auto_sync: false };
        let mut outcome = kernel.launch(&launch, options)?;
        outcome.outputs.sort_by_key(|(name, _)| output_defs.iter().position(|def| def.name == *name));
        Ok(outcome)
    }

    fn arrange_inputs<'c, 'a>(&self, call: &'c Call<'a>) -> Result<Vec<Option<&'c Input<'a>>>> {
        arrange_by_name("input", &call.inputs, self.definition.inputs.iter().map(|def| &*def.name))
    }

    fn build_request<'c>(&self, call: &'c Call) -> Result<host::Request<'c>> {
        let definition = &self.definition;
        let inputs: Vec<_> = self.arrange_inputs(call)?.into_iter().map(|input| input.map(Input::desc)).collect();
        if let Some((def, _)) = definition.inputs.iter().zip(&inputs).find(|(def, it)| it.is_none() && !def.optional) {
            invalid!("{} needs the input `{}`", definition.name, def.name);
        }
        definition.find_signature(&inputs, &[])?;
        let outputs = arrange_by_name("output", &call.outputs, definition.outputs.iter().map(|def| &*def.name))?;
        for desc in inputs.iter().chain(&outputs).flatten() {
            desc.compute_byte_size()?;
        }
        let given = arrange_by_name("attribute", &call.attrs, definition.attrs.iter().map(|def| &*def.name))?;
        let mut attrs = Vec::new();
        for (def, given) in definition.attrs.iter().zip(given) {
            match given.cloned().or(def.default_value()) {
                Some(attr) if attr.kind() == def.kind => attrs.push(attr),
                Some(attr) => invalid!("the attribute `{}` is a {:?}, and {attr:?} was given", def.name, def.kind),
                None => invalid!("{} needs the attribute `{}`", definition.name, def.name),
            }
        }
        Ok(host::Request { inputs, outputs, attrs })
    }

    fn get_or_build_kernel(&self, signature_index: usize, tiling_key: u64) -> LazyKernel {
        let kernel = self
            .kernels
            .lock()
            .expect("no thread panics while it holds the lock")
            .entry((signature_index, tiling_key))
            .or_default()
            .clone();
        kernel.get_or_init(|| {
            let defines = build_dtype_macros(
                self.definition.iter_ports().map(|port| (&*port.name, port.dtypes[signature_index])),
            );
            let (files, path, entry) =
                (self.files.clone(), self.kernel_path.clone(), self.definition.derive_entry_name());
            Kernel::build(&KernelSource { files, path, entry, defines, tiling_key })
        });
        kernel
    }
}

/// The macros that CANN defines to pass the types of `ports` to a kernel.
pub fn build_dtype_macros<'p>(ports: impl IntoIterator<Item = (&'p str, DType)>) -> Vec<(String, String)> {
    let macros = ports.into_iter().flat_map(|(port, dtype)| {
        let (name, cann_type) = (port.to_uppercase(), dtype.cann_type());
        [("DTYPE", cann_type.cpp), ("ORIG_DTYPE", cann_type.constant), ("FORMAT", "FORMAT_ND")]
            .map(|(prefix, value)| (format!("{prefix}_{name}"), value.into()))
    });
    macros.collect()
}
