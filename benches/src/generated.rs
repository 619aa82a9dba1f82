//! Times generated kernels.

use anyhow::{Context, Result, anyhow};
use ogdsl::compiler::driver::check_source;
use ogdsl::compiler::{Constant, Library, Scalar};
use ogdsl::emulate::{Arguments, EmulatedOperator, to_dtype};
use ogdsl::sim::timing::Report;
use ogdsl::sim::{Cache, Options, Soc, TensorDesc};
use ogdsl::{Compiled, Ops};

/// The names of the operators of `module`, in source order.
pub fn list_operator_names(module: Ops) -> Vec<String> {
    check_source(module.source, &Library::default()).0.into_iter().map(|checked| checked.interface.name).collect()
}

/// An operator, built for the emulator.
pub struct GeneratedOperator {
    /// What was built.
    pub compiled: Compiled,
    emulated: EmulatedOperator,
}

/// The types, shapes and scalars of one call.
#[derive(Clone, Default)]
pub struct Workload {
    /// The input lanes, in order.
    pub operands: Vec<(Scalar, Vec<usize>)>,
    /// The scalars that do not take their defaults.
    pub attributes: Vec<(String, Constant)>,
    /// The entry of the operator's `dtypes`, if the inputs leave it open.
    pub dtype: Option<Scalar>,
}

impl Workload {
    /// `f32` lanes of these shapes.
    pub fn from_f32_shapes<'s>(shapes: impl IntoIterator<Item = &'s [usize]>) -> Self {
        Self { operands: shapes.into_iter().map(|shape| (Scalar::F32, shape.to_vec())).collect(), ..Self::default() }
    }
}

impl GeneratedOperator {
    /// Builds an operator.
    pub fn new(compiled: Compiled) -> Result<Self> {
        Ok(Self { emulated: EmulatedOperator::new(&compiled)?, compiled })
    }

    /// Builds the operator of this name.
    pub fn find_by_name(modules: &[Ops], name: &str) -> Result<Self> {
        Self::find_with_tolerance(modules, name, None)
    }

    /// Builds the operator of this name. A `tolerance` replaces the one in its `#[op(...)]`.
    pub fn find_with_tolerance(modules: &[Ops], name: &str, tolerance: Option<f64>) -> Result<Self> {
        let library = Library::default();
        let mut operators = modules.iter().flat_map(|module| check_source(module.source, &library).0);
        let found = operators.find(|checked| checked.interface.name == name);
        let mut checked = found.with_context(|| format!("there is no operator `{name}`"))?;
        checked.body.options.tolerance = tolerance.or(checked.body.options.tolerance);
        Self::new(checked.compile(&library).map_err(|error| anyhow!("cannot compile `{name}`: {}", error.message))?)
    }

    /// Times a call in which every input element is 1.
    pub fn time_workload(&self, workload: &Workload, soc: Soc, cache: Cache) -> Result<Report> {
        let lanes = self.compiled.interface.inputs.iter().zip(&workload.operands);
        let arguments = Arguments {
            inputs: lanes
                .map(|(lane, (ty, shape))| (lane.name.clone(), TensorDesc::new(to_dtype(*ty), shape.clone()).into()))
                .collect(),
            attributes: workload.attributes.clone(),
            dtype: workload.dtype,
        };
        let outcome =
            self.emulated.run_kernel(&arguments, &Options { soc, time: Some(cache), ..Options::default() })?;
        outcome.report.context("the launch was not timed")
    }

    /// Times a warm call on `f32` lanes of one length.
    pub fn time_equal_shapes(&self, elements: usize, soc: Soc) -> Result<Report> {
        let shape = [elements];
        self.time_workload(
            &Workload::from_f32_shapes(self.compiled.interface.inputs.iter().map(|_| &shape[..])),
            soc,
            Cache::Warm,
        )
    }
}
