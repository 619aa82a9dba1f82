//! Runs an operator's emitted host code and kernel on the emulator, using the parameter names of its Rust function.

use std::ffi::CString;
use std::sync::OnceLock;
use std::thread;

use itertools::Itertools;
use ogdsl_compiler::abi::names::{DTYPE_ATTRIBUTE, PACKED_OUTPUT};
use ogdsl_compiler::abi::{CannAbi, get_declared_default};
use ogdsl_compiler::ir::interface::{Attribute, Lane, Signature};
use ogdsl_compiler::{Constant, Scalar};
use ogdsl_sim::{
    Attr, Call, DType, Error, Input, Kernel, KernelSource, Options, Outcome, Result, Tiling, build_dtype_macros,
    find_name_index,
};

use crate::{Compiled, Files, emit, layout};

/// The emulator's dtype for a storage type.
///
/// # Panics
///
/// If `ty` is not a storage type.
pub fn to_dtype(ty: Scalar) -> DType {
    match ty {
        Scalar::F32 => DType::F32,
        Scalar::F16 => DType::F16,
        Scalar::Bf16 => DType::Bf16,
        Scalar::Complex => DType::Complex64,
        Scalar::Bool => DType::Bool,
        Scalar::I8 => DType::I8,
        Scalar::U8 => DType::U8,
        Scalar::I16 => DType::I16,
        Scalar::I32 => DType::I32,
        Scalar::I64 => DType::I64,
        Scalar::U32 | Scalar::Usize => panic!("`{ty}` is not a storage type"),
    }
}

/// The storage type of a lane with this `dtype`, if a lane can have it.
pub fn to_scalar(dtype: DType) -> Option<Scalar> {
    Scalar::ALL.iter().copied().find(|&ty| ty.is_storage() && to_dtype(ty) == dtype)
}

/// The arguments of one call.
#[derive(Clone, Debug, Default)]
pub struct Arguments<'a> {
    /// Each lane that is given: a tensor, or only a type and a shape for a run that is only timed.
    pub inputs: Vec<(String, Input<'a>)>,
    /// Each scalar that is given. An enum is its discriminant.
    pub attributes: Vec<(String, Constant)>,
    /// The entry of the operator's `dtypes`. It is needed only if the inputs do not determine the outputs' type.
    pub dtype: Option<Scalar>,
}

impl<'a> Arguments<'a> {
    /// Adds a lane.
    pub fn with_input(mut self, lane: impl Into<String>, input: impl Into<Input<'a>>) -> Self {
        self.inputs.push((lane.into(), input.into()));
        self
    }

    /// Adds a scalar.
    pub fn with_attribute(mut self, name: impl Into<String>, value: Constant) -> Self {
        self.attributes.push((name.into(), value));
        self
    }
}

/// An operator built for the emulator. Each kernel is compiled when a call first needs it. Threads can share it.
#[derive(Debug)]
pub struct EmulatedOperator {
    files: ogdsl_sim::Files,
    host_path: String,
    kernel_path: String,
    built: OnceLock<Result<ogdsl_sim::Operator>>,
    pub(crate) name: String,
    pub(crate) inputs: Vec<Lane>,
    pub(crate) outputs: Vec<Lane>,
    pub(crate) attributes: Vec<Attribute>,
    pub(crate) signatures: Vec<Signature>,
    abi: CannAbi,
    open_output: Option<usize>,
    pub(crate) has_packed_outputs: bool,
}

impl EmulatedOperator {
    /// Builds the files that `ogdsl gen` writes for an operator.
    pub fn new(compiled: &Compiled) -> Result<Self> {
        Self::from_files(compiled, emit::sources([compiled]))
    }

    /// Like [`Self::new`], but also compiles the kernel of `signature` into the build cache on another thread, so that the
    /// first call does not wait for two sequential compilations.
    pub fn with_cached_kernel(compiled: &Compiled, signature: &Signature) -> Result<Self> {
        let (abi, files) = (&compiled.abi, emit::sources([compiled]));
        let ports = abi.input_ports.iter().chain(&abi.output_ports).map(String::as_str);
        let types = signature.inputs.iter().chain(&signature.outputs).map(|&ty| to_dtype(ty));
        let kernel = KernelSource {
            files: files.iter().collect(),
            path: layout::get_kernel_path(compiled).into(),
            entry: abi.kernel_name.clone(),
            defines: build_dtype_macros(ports.zip(types).unique_by(|&(port, _)| port)),
            tiling_key: 0,
        };
        thread::scope(|scope| {
            // If this fails, the call that needs the kernel reports the error.
            scope.spawn(|| Kernel::build(&kernel));
            Self::from_files(compiled, files)
        })
    }

    /// Builds other files for the same operator, such as an edited copy.
    pub fn from_files(compiled: &Compiled, files: Files) -> Result<Self> {
        let emulated = Self::new_lazy(compiled, files);
        emulated.get_or_build()?;
        Ok(emulated)
    }

    /// Defers even the build of the host code to the first call, which may come from another thread.
    pub(crate) fn new_lazy(compiled: &Compiled, files: Files) -> Self {
        let operator = &compiled.interface;
        Self {
            files: files.into_iter().collect(),
            host_path: layout::get_host_path(compiled),
            kernel_path: layout::get_kernel_path(compiled),
            built: OnceLock::new(),
            name: operator.name.clone(),
            inputs: operator.inputs.clone(),
            outputs: operator.outputs.clone(),
            attributes: operator.attributes.clone(),
            signatures: operator.signatures.clone(),
            abi: compiled.abi.clone(),
            open_output: operator.find_undetermined_output(),
            has_packed_outputs: operator.has_packed_outputs,
        }
    }

    fn get_or_build(&self) -> Result<&ogdsl_sim::Operator> {
        let build = || ogdsl_sim::Operator::build(self.files.clone(), &self.host_path, &self.kernel_path);
        self.built.get_or_init(build).as_ref().map_err(Clone::clone)
    }

    /// Describes the tiling that the host code chooses for a call.
    pub fn explain_tiling(compiled: &Compiled, arguments: &Arguments, options: &Options) -> Result<String> {
        let files = emit::ascendc::render_explaining_sources(compiled);
        Ok(Self::from_files(compiled, files)?.compute_tiling(arguments, options)?.log)
    }

    /// Runs the host tiling and then the kernel. The outputs come in the operator's order, under their lanes' names.
    pub fn run_kernel(&self, arguments: &Arguments, options: &Options) -> Result<Outcome> {
        let mut outcome = self.get_or_build()?.run(&self.build_call(arguments)?, options)?;
        outcome.outputs.sort_by_key(|(port, _)| self.abi.output_ports.iter().position(|declared| declared == port));
        let names = outcome.outputs.iter_mut().map(|(name, _)| name);
        let names = names.chain(outcome.traffic.iter_mut().map(|traffic| &mut traffic.name));
        for name in names.filter(|name| !self.has_packed_outputs || *name != PACKED_OUTPUT) {
            let ports = self.abi.input_ports.iter().chain(&self.abi.output_ports);
            if let Some((lane, _)) = self.inputs.iter().chain(&self.outputs).zip(ports).find(|(_, port)| *port == name)
            {
                name.clone_from(&lane.name);
            }
        }
        Ok(outcome)
    }

    /// Runs only the host code.
    pub fn compute_tiling(&self, arguments: &Arguments, options: &Options) -> Result<Tiling> {
        self.get_or_build()?.compute_tiling(&self.build_call(arguments)?, options)
    }

    fn build_call<'a>(&self, arguments: &Arguments<'a>) -> Result<Call<'a>> {
        let mut call = Call::new();
        let mut candidates = self
            .signatures
            .iter()
            .filter(|signature| arguments.dtype.is_none() || signature.dtype == arguments.dtype)
            .collect_vec();
        for (name, input) in &arguments.inputs {
            let lane = find_name_index("input", name, self.inputs.iter().map(|lane| lane.name.as_str()))?;
            candidates.retain(|signature| to_dtype(signature.inputs[lane]) == input.desc().dtype);
            let (port, in_place) = (&self.abi.input_ports[lane], self.inputs[lane].in_place);
            call =
                if in_place.is_some() { call.in_place(port, input.clone()) } else { call.input(port, input.clone()) };
        }
        if let Some(lane) = self
            .inputs
            .iter()
            .find(|lane| !lane.optional && arguments.inputs.iter().all(|(name, _)| *name != lane.name))
        {
            return Err(Error::Invalid(format!("`{}` needs the input `{}`", self.name, lane.name)));
        }
        for (name, value) in &arguments.attributes {
            let index = find_name_index("attribute", name, self.attributes.iter().map(|it| it.name.as_str()))?;
            call = call.attr(&self.abi.attribute_ports[index], to_attr(&self.attributes[index], *value)?);
        }
        let attributes = self.attributes.iter().zip(&self.abi.attribute_ports);
        for (attribute, port) in attributes.filter(|(attribute, _)| get_declared_default(attribute).is_none()) {
            let is_given = arguments.attributes.iter().any(|(name, _)| *name == attribute.name);
            if let Some(default) = attribute.default.filter(|_| !is_given) {
                call = call.attr(port, to_attr(attribute, default)?);
            }
        }
        // If no dtype was chosen and no signature matches, the emulator's own error lists the supported types.
        if let Some(chosen) = arguments.dtype.filter(|_| candidates.is_empty()) {
            return Err(Error::Invalid(format!(
                "`{}` does not take these inputs with the dtype `{chosen}`",
                self.name
            )));
        }
        if let Some(open) = self.open_output {
            match candidates.iter().map(|signature| signature.outputs[open]).unique().collect_vec()[..] {
                [] => {}
                [only] => call = call.attr(DTYPE_ATTRIBUTE, Attr::Int(to_dtype(only).code())),
                ref several => {
                    let (output, choices) = (&self.outputs[open].name, several.iter().join(", "));
                    return Err(Error::Invalid(format!(
                        "the inputs of `{}` do not determine the type of `{output}`: choose a dtype from {choices}",
                        self.name
                    )));
                }
            }
        }
        Ok(call)
    }
}

fn to_attr(attribute: &Attribute, value: Constant) -> Result<Attr> {
    Ok(match (value.ty, attribute.find_variant(value)) {
        (Scalar::F32, _) => Attr::Float(value.as_f32()),
        (Scalar::Bool, _) => Attr::Bool(value.bits != 0),
        (_, Some(variant)) => Attr::String(CString::new(variant.keyword.as_str()).expect("an identifier")),
        _ if attribute.variants.is_empty() => Attr::Int(value.bits),
        _ => return Err(Error::Invalid(format!("`{}` has no variant with the value {}", attribute.name, value.bits))),
    })
}
