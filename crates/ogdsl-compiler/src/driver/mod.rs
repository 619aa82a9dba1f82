//! The pipeline. [`check_module`] runs its first half, and [`Checked::compile`] its second.
//!
//! The halves are separate because the macro and `gen --op` need the second for only some operators.

use std::rc::Rc;
use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;
use proc_macro2::Span;

use crate::abi::{self, CannAbi};
use crate::analysis::liveness;
use crate::diagnostic::{Diagnostic, Result};
use crate::frontend::discover::{self, SourceModule};
use crate::frontend::library::Library;
use crate::frontend::operator::Definition;
use crate::frontend::{self, Shadowing};
use crate::ir::approximation::Approximation;
use crate::ir::chain::{Chain, ChainNode, Primitive};
use crate::ir::expr::{Body, ExprGraph};
use crate::ir::interface::Interface;
use crate::ir::kernel::KernelIr;
use crate::ir::source_map::SourceMap;
use crate::legalize::SlowPaths;
use crate::target::{ASCEND_910B, Target};
use crate::{approximate, autodiff, backend, expand, legalize, reassociate};

/// Compiles the operators of every `#[ogdsl::ops]` module in a source file, or returns all of its errors.
pub fn compile(source: &str, library: &Library) -> Result<Vec<Compiled>, Vec<Diagnostic>> {
    let (checked, mut diagnostics) = check_source(source, library);
    let (compiled, errors): (_, Vec<_>) = checked.into_iter().map(|it| it.compile(library)).partition_result();
    diagnostics.extend(errors);
    if diagnostics.is_empty() { Ok(compiled) } else { Err(diagnostics) }
}

/// Checks every `#[ogdsl::ops]` module in a source file. Returns the operators of the valid modules, and the errors of
/// the others.
pub fn check_source(source: &str, library: &Library) -> (Vec<Checked>, Vec<Diagnostic>) {
    let source_lines: Arc<[String]> = source.lines().map(|line| line.trim().to_owned()).collect();
    let (mut operators, mut diagnostics) = (Vec::new(), Vec::new());
    for SourceModule { tokens, enclosing } in
        discover::find_modules(source).map_err(|error| diagnostics.push(error)).unwrap_or_default()
    {
        match frontend::with_module(tokens, |module| check_module(&module, enclosing, &source_lines, library)) {
            Ok(Ok(module)) => operators.extend(module.operators),
            Ok(Err(errors)) => diagnostics.extend(errors),
            Err(error) => diagnostics.push(error),
        }
    }
    (operators, diagnostics)
}

/// Checks, names, expands and differentiates the operators of one module. Returns every error, in source order.
///
/// `enclosing` and `source_lines` describe the module's file, which the macro cannot see. The generated code quotes the
/// lines.
pub fn check_module(
    module: &syn::ItemMod,
    enclosing: Shadowing,
    source_lines: &Arc<[String]>,
    library: &Library,
) -> Result<CheckedModule, Vec<Diagnostic>> {
    let frontend::Module { definitions, expansion, mut diagnostics } =
        frontend::read_module(module, enclosing, library);
    let (source_map, mut operators) = (Rc::new(SourceMap::default()), Vec::new());
    let mut add_operator = |Definition { interface, grad, .. }: &Definition, body, abi| -> Result<()> {
        let (source_map, source_lines) = (source_map.clone(), source_lines.clone());
        let forward = Checked { interface: interface.clone(), body, abi, source_map, source_lines };
        let backward = grad.map(|span| forward.derive_backward(span, library));
        operators.push(forward);
        operators.extend(backward.transpose()?.into_iter().flatten());
        Ok(())
    };
    for (definition, abi) in definitions.iter().zip(abi::assign_abis(&definitions)) {
        let expanded = abi.and_then(|abi| Ok((build_body(definition, library, &source_map)?, abi)));
        diagnostics.extend(expanded.and_then(|(body, abi)| add_operator(definition, body, abi)).err());
    }
    diagnostics.extend(report_name_conflicts(&operators));
    diagnostics.extend(link_hand_written_gradients(&mut operators));
    diagnostics.sort_by_key(|error| error.span.start());
    diagnostics.dedup_by(|a, b| a.message == b.message && a.span.start() == b.span.start());
    if diagnostics.is_empty() { Ok(CheckedModule { operators, expansion }) } else { Err(diagnostics) }
}

/// Links each written `<name>_grad` to the operator `<name>`, and returns the errors.
fn link_hand_written_gradients(operators: &mut [Checked]) -> Vec<Diagnostic> {
    let operator_count = operators.len();
    let link_operator = |index: usize| {
        let Checked { interface, body, source_map, .. } = &operators[index];
        let forward_name = interface.name.strip_suffix("_grad").filter(|_| interface.gradient.is_none())?;
        let forward = operators.iter().find(|operator| operator.interface.name == forward_name)?;
        match autodiff::link_hand_written(&forward.interface, interface, body.location) {
            Ok(gradient) => operators[index].interface.gradient = gradient,
            Err(error) => return Some(source_map.resolve_diagnostic(error).with_other(forward.get_span())),
        }
        None
    };
    (0..operator_count).filter_map(link_operator).collect()
}

fn build_body(definition: &Definition, library: &Library, source_map: &SourceMap) -> Result<Body> {
    let body = expand::expand_operator(definition, library, source_map)?;
    let reassociate =
        |graph| reassociate::reassociate_graph(graph, expand::GraphBuilder::new(library, source_map, body.location));
    Ok(Body { graphs: body.graphs.into_iter().map(reassociate).collect(), ..body })
}

fn report_name_conflicts(operators: &[Checked]) -> impl Iterator<Item = Diagnostic> {
    let conflicts = abi::find_name_conflicts(operators.iter().map(|operator| (&operator.interface, &operator.abi)));
    conflicts.into_iter().map(|(first, second, message)| {
        let hint = match &operators[first].interface.gradient {
            Some(gradient) => format!("the other is the gradient of `{}`; rename one", gradient.forward),
            None => format!("the other is `{}`; rename one", operators[first].interface.name),
        };
        Diagnostic::new(operators[second].get_span(), message).with_hint(hint).with_other(operators[first].get_span())
    })
}

/// The operators of one `#[ogdsl::ops]` module.
#[derive(Debug)]
pub struct CheckedModule {
    /// Its operators, in source order. A derived backward operator directly follows its forward operator.
    pub operators: Vec<Checked>,
    /// What the macro changes in its source.
    pub expansion: frontend::ExpansionInfo,
}

/// An operator after the first half of the pipeline.
#[derive(Clone, Debug)]
pub struct Checked {
    /// What it takes and returns.
    pub interface: Interface,
    /// What it computes.
    pub body: Body,
    /// Its names in CANN.
    pub abi: CannAbi,
    source_map: Rc<SourceMap>,
    source_lines: Arc<[String]>,
}

/// An operator that is ready to be emitted. It holds no spans, so it can be sent to other threads.
#[derive(Debug)]
pub struct Compiled {
    /// What it takes and returns.
    pub interface: Interface,
    /// What it computes.
    pub body: Body,
    /// For each signature, the cheaper computation that its kernel uses, or `None` for the plain evaluation.
    pub approximations: Vec<Option<Approximation>>,
    /// Its names in CANN.
    pub abi: CannAbi,
    /// How its kernel computes that.
    pub kernel: KernelIr,
    /// The chip that the kernel is for.
    pub target: &'static Target,
    source_lines: Arc<[String]>,
}

impl Checked {
    /// Approximates the operator's graphs where its outputs allow that, legalizes them, and lowers them to its kernel.
    pub fn compile(self, library: &Library) -> Result<Compiled> {
        let target = &ASCEND_910B;
        let mut kernel = self.lower_graphs(&[], library, target)?;
        let approximate = |it| approximate::approximate_signature(&self.interface, &self.body, it, library, target);
        let mut approximations = self.interface.signatures.iter().map(approximate).collect_vec();
        if approximations.iter().any(Option::is_some) {
            // An approximation may need more scratch than `ub(...)` declares.
            match self.lower_graphs(&approximations, library, target) {
                Ok(approximated) => kernel = approximated,
                Err(_) => approximations.fill_with(|| None),
            }
        }
        let Self { interface, body, abi, source_lines, .. } = self;
        Ok(Compiled { interface, body, approximations, abi, kernel, target, source_lines })
    }

    /// Builds the kernel from the plain graph of each signature that has no entry in `approximations`.
    fn lower_graphs(
        &self,
        approximations: &[Option<Approximation>],
        library: &Library,
        target: &Target,
    ) -> Result<KernelIr> {
        let (mut graphs, mut chain_of_signature) = (IndexMap::new(), Vec::new());
        for (index, signature) in self.interface.signatures.iter().enumerate() {
            let approximated = approximations.get(index).and_then(Option::as_ref).map(|it| &it.graph);
            let key = (signature.graph_index, approximated.map(ExprGraph::to_string));
            let graph = approximated.unwrap_or(&self.body.graphs[signature.graph_index]);
            chain_of_signature.push(graphs.insert_full(key, graph).0);
        }
        let chains: Vec<_> = graphs.values().map(|graph| self.legalize_graph(graph, library)).try_collect()?;
        let kernel = backend::lower_operator(&self.interface, &self.body, &chains, &chain_of_signature, target);
        let kernel = kernel.map_err(|error| self.source_map.resolve_diagnostic(error))?;
        debug_assert_eq!(kernel.bodies.iter().try_for_each(|body| body.verify_invariants(target)), Ok(()));
        Ok(kernel)
    }

    /// Returns the error that [`Self::compile`] would return, but skips the stages that cannot fail on this operator.
    pub fn check_limits(&self, library: &Library) -> Result<()> {
        /// With this many inputs and live values, the smallest tile fits UB whichever library functions are inlined.
        const MAX_SAFE_VALUE_COUNT: usize = 16;
        /// This many of the library's longest functions stay within the limit on primitives.
        const MAX_SAFE_NODE_COUNT: usize = 64;
        /// This many scalars fit the tiling data, however many broadcast edges UB has room for.
        const MAX_SAFE_SCALAR_COUNT: usize = 128;
        let fits_ub =
            |graph| self.interface.inputs.len() + liveness::count_max_live_values(graph) <= MAX_SAFE_VALUE_COUNT;
        let mut is_safe = !self.body.options.declares_ub() && self.body.graphs.iter().all(fits_ub);
        for graph in self.body.graphs.iter().filter(|graph| graph.nodes.len() > MAX_SAFE_NODE_COUNT) {
            let is_passed =
                |node: &&ChainNode| node.input_mask == 0 && !matches!(node.primitive, Primitive::Constant(_));
            is_safe = is_safe
                && self.legalize_graph(graph, library)?.nodes.iter().filter(is_passed).count() <= MAX_SAFE_SCALAR_COUNT;
        }
        if is_safe { Ok(()) } else { self.lower_graphs(&[], library, &ASCEND_910B).map(drop) }
    }

    /// The name of its function, or the `grad` that derived it.
    pub fn get_span(&self) -> Span {
        self.source_map.get_span(self.body.location)
    }

    fn derive_backward(&self, grad: Span, library: &Library) -> Result<Vec<Self>> {
        let Self { source_map, source_lines, .. } = self;
        let derived =
            autodiff::derive_backward(&self.interface, &self.body, source_map.add_span(grad), library, source_map);
        let create_operator = |(interface, body)| {
            let abi = self.abi.derive_backward(&interface);
            Self { interface, body, abi, source_map: source_map.clone(), source_lines: source_lines.clone() }
        };
        Ok(derived.map_err(|error| source_map.resolve_diagnostic(error))?.into_iter().map(create_operator).collect())
    }

    fn legalize_graph(&self, graph: &ExprGraph, library: &Library) -> Result<Chain> {
        debug_assert_eq!(graph.verify_invariants(&self.interface), Ok(()));
        let chain = legalize::legalize_graph(graph, &self.interface, library, SlowPaths::Outline);
        let chain = chain.map_err(|error| self.source_map.resolve_diagnostic(error))?;
        debug_assert_eq!(chain.verify_invariants(), Ok(()));
        Ok(chain)
    }
}

impl Compiled {
    /// The line of the source with this `number`, counted from 1, without its indentation.
    pub fn get_source_line(&self, number: usize) -> &str {
        self.source_lines.get(number.wrapping_sub(1)).map_or("", String::as_str)
    }
}

/// The front end needs the values of constants in patterns and defaults, which only a later stage can compute.
impl Default for Library {
    fn default() -> Self {
        Self::new(expand::evaluate_constant)
    }
}

#[cfg(test)]
mod tests;
