//! Spends the accuracy that an output does not need on cheaper code, and proves the bound that remains.
//!
//! There are two methods of proof. A subgraph of one 16-bit input is evaluated on every value (`exhaustive`), which admits
//! any candidate: library variants, identities and fitted templates. Everything else is subject to forward error analysis
//! (`error_analysis`), which admits the variants that have a proven bound of their own. The search is deterministic.

mod editor;
mod error_analysis;
mod evaluate;
mod exhaustive;
mod fit;
mod function;
mod identities;
mod search;
mod specification;
mod template;

use std::collections::{BTreeSet, HashMap, HashSet};

use itertools::Itertools;

use self::editor::{Dependency, Editor};
use self::error_analysis::Estimate;
use self::exhaustive::TruthTable;
use self::function::RealFunction;
use self::search::Search;
use self::specification::Requirement;
use crate::expand::GraphBuilder;
use crate::frontend::library::Library;
use crate::ir::approximation::{Approximation, ErrorBound};
use crate::ir::expr::{Body, ExprId, Operation};
use crate::ir::interface::{Interface, Signature};
use crate::ir::source_map::SourceMap;
use crate::target::Target;
use crate::types::Scalar;

/// A graph with more nodes keeps its plain evaluation.
const MAX_NODE_COUNT: usize = 256;
/// The scalar operations that the search may spend on one signature.
const MAX_WORK: usize = 150_000_000;
/// No template or variant is cheaper than a subgraph that takes this many cycles.
const MIN_CYCLES: usize = 6;

/// Finds a cheaper way to compute one signature of an operator, or returns `None` to keep the plain evaluation.
pub(crate) fn approximate_signature(
    interface: &Interface,
    body: &Body,
    signature: &Signature,
    library: &Library,
    target: &Target,
) -> Option<Approximation> {
    let (graph, tolerance) = (&body.graphs[signature.graph_index], body.options.tolerance);
    let bounds = signature.outputs.iter().map(|&ty| ErrorBound::for_output(ty, tolerance)).collect_vec();
    let has_inexact_function =
        graph.nodes.iter().filter_map(RealFunction::of_node).any(|function| !function.is_exact());
    if bounds.iter().all(Option::is_none)
        || graph.nodes.len() > MAX_NODE_COUNT
        || !(has_inexact_function || tolerance.is_some())
    {
        return None;
    }
    let source_map = SourceMap::default();
    let editor = Editor::new(graph, signature, GraphBuilder::new(library, &source_map, body.location));
    let search = Search { editor, interface, library, target, remaining_work: MAX_WORK };

    // An explicit conversion to the storage type is the store's rounding, which the bound includes.
    let get_unrounded = |&id: &ExprId| match (&graph.nodes[id].operation, &graph.nodes[id].operands[..]) {
        (Operation::Cast, &[value]) if graph.nodes[id].ty.is_float() && graph.nodes[value].ty == Scalar::F32 => value,
        _ => id,
    };
    let (mut outputs, mut fixed_roots) = (Vec::new(), Vec::new());
    for (index, (id, bound)) in graph.outputs.iter().zip(&bounds).enumerate() {
        match bound {
            Some(bound) => outputs.push((index, get_unrounded(id), *bound)),
            None => fixed_roots.push(*id),
        }
    }
    let (indices, plain_roots, bounds): (Vec<_>, Vec<_>, Vec<_>) = outputs.into_iter().multiunzip();
    let roots = plain_roots.clone();
    let (mut proven_results, mut worklist) = (HashSet::new(), plain_roots.iter().copied().zip(0..).collect_vec());
    while let Some((id, position)) = worklist.pop() {
        if proven_results.insert((id, position)) && graph.nodes[id].operation == Operation::Select {
            worklist.extend(graph.nodes[id].operands[1..].iter().map(|&side| (side, position)));
        }
    }
    let methods = Vec::new();
    let mut state = State { search, signature, roots, fixed_roots, bounds, proven_results, methods };
    state.approximate_unary_results();
    state.approximate_unary_intermediates();
    state.substitute_bounded_variants();
    if state.roots == plain_roots {
        return None;
    }

    let editor = &mut state.search.editor;
    let roots = search::guard_reciprocals(editor, &state.roots);
    editor.sealed.clear();
    let reference_roots = identities::apply_all_identities(editor, &plain_roots);
    let (mut outputs, mut reference, mut bounds) =
        (graph.outputs.clone(), graph.outputs.clone(), vec![None; graph.outputs.len()]);
    for (position, &index) in indices.iter().enumerate().filter(|&(it, _)| state.roots[it] != plain_roots[it]) {
        let is_converted = graph.outputs[index] != plain_roots[position];
        let conversion = &graph.nodes[graph.outputs[index]];
        outputs[index] =
            if is_converted { editor.builder.copy_node(conversion, &[roots[position]]) } else { roots[position] };
        (reference[index], bounds[index]) = (reference_roots[position], Some(state.bounds[position]));
    }
    let [graph, reference] = [outputs, reference].map(|outputs| editor.builder.extract_graph(&outputs));
    Some(Approximation { graph, reference, bounds, methods: state.methods })
}

struct State<'a> {
    search: Search<'a>,
    signature: &'a Signature,
    /// The current value of each output that may be approximated, and its bound.
    roots: Vec<ExprId>,
    bounds: Vec<ErrorBound>,
    /// The other outputs, which may share work with these.
    fixed_roots: Vec<ExprId>,
    /// The results of each root that meet its bound by exhaustive proof, or because they are those of the plain evaluation.
    proven_results: HashSet<(ExprId, usize)>,
    methods: Vec<String>,
}

impl State<'_> {
    /// The storage type of the input of `id`, if that is one 16-bit input and the subgraph may be worth a search.
    fn find_narrow_input(&mut self, id: ExprId) -> Option<Scalar> {
        let Dependency::Input(lane) = self.search.editor.get_dependency(id) else { return None };
        let ty = self.signature.inputs[lane];
        let is_candidate = ty.is_float() && ty != Scalar::F32 && self.search.editor.get_node(id).ty == Scalar::F32;
        (is_candidate
            && self.search.editor.is_plain(id)
            && self.may_change(id)
            && self.search.estimate_cycles(&[id]) > MIN_CYCLES)
            .then_some(ty)
    }

    /// A chain of exact operations keeps its bits, unless the author has written a tolerance.
    fn may_change(&mut self, id: ExprId) -> bool {
        self.bounds[0].tolerance > 0.0 || self.search.editor.has_inexact_function(id)
    }

    /// Adopts `roots` if they are cheaper than the current ones, which may share work that these do not.
    fn adopt_if_cheaper(&mut self, roots: Vec<ExprId>, method: String) {
        let [old, new] =
            [&self.roots, &roots].map(|roots| self.search.estimate_cycles(&[&roots[..], &self.fixed_roots].concat()));
        if new < old {
            self.roots = roots;
            self.methods.push(method);
        }
    }

    /// The selects that `root` reaches through the sides of selects, and the other values that it may then be.
    fn list_results(&mut self, root: ExprId) -> (BTreeSet<ExprId>, BTreeSet<ExprId>) {
        let (mut selects, mut results, mut worklist) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::from([root]));
        while let Some(id) = worklist.pop_last() {
            let is_select = self.search.editor.get_node(id).operation == Operation::Select;
            if is_select && self.find_narrow_input(id).is_none() {
                selects.insert(id);
                worklist.extend(self.search.editor.get_smooth_operands(id));
            } else {
                results.insert(id);
            }
        }
        (selects, results)
    }

    /// Approximates each result that depends on one 16-bit input, which can use the whole of its output's bound.
    fn approximate_unary_results(&mut self) {
        let (mut roots, mut methods) = (self.roots.clone(), Vec::new());
        for (position, bound) in self.bounds.clone().into_iter().enumerate() {
            let ((selects, results), mut replacements) = (self.list_results(roots[position]), HashMap::new());
            for result in results {
                let table =
                    self.find_narrow_input(result).and_then(|ty| TruthTable::build(&mut self.search, result, ty));
                if let Some((id, method)) =
                    table.and_then(|it| it.approximate_root(&mut self.search, Requirement::Output(bound)))
                {
                    replacements.insert(result, id);
                    self.search.editor.sealed.insert(id, Estimate::UNBOUNDED);
                    self.proven_results.insert((id, position));
                    methods.push(method);
                }
            }
            // A result that also feeds arithmetic is replaced only in these selects.
            for select in selects {
                let mut node = self.search.editor.get_node(select).clone();
                node.operands[1..].iter_mut().for_each(|side| *side = *replacements.get(side).unwrap_or(side));
                replacements.insert(select, self.search.editor.builder.copy_node(&node, &node.operands));
            }
            roots[position] = *replacements.get(&roots[position]).unwrap_or(&roots[position]);
        }
        self.adopt_if_cheaper(roots, methods.join("; "));
    }

    /// Approximates each maximal subgraph of one 16-bit input that feeds further arithmetic, within a share of the budget.
    fn approximate_unary_intermediates(&mut self) {
        let users = self.search.editor.list_smooth_nodes(&self.roots);
        let users =
            users.into_iter().filter(|&id| self.search.editor.get_dependency(id) == Dependency::Several).collect_vec();
        let operands =
            users.iter().flat_map(|&id| self.search.editor.get_smooth_operands(id)).copied().unique().collect_vec();
        let subgraphs = operands.into_iter().filter_map(|id| Some((id, self.find_narrow_input(id)?))).collect_vec();
        for (position, &(id, ty)) in subgraphs.iter().enumerate() {
            let Some(table) = TruthTable::build(&mut self.search, id, ty) else { continue };
            let share = 1.0 / (subgraphs.len() - position) as f64;
            let Some(estimate) = self.find_budget(&table, share) else { continue };
            let requirement = Requirement::Intermediate { relative: estimate.relative, absolute: estimate.absolute };
            if let Some((replacement, method)) = table.approximate_root(&mut self.search, requirement) {
                let roots = self.search.editor.substitute_nodes(&self.roots, &[(id, replacement)]);
                let sealed = self.search.editor.sealed.entry(replacement).or_insert(estimate);
                *sealed = sealed.merge_with(estimate);
                if self.meets_bounds(&roots) {
                    self.adopt_if_cheaper(roots, format!("{method}, to a relative error of {:.1e}", estimate.relative));
                }
            }
        }
    }

    /// Finds the largest error that the root of `table` may have, and returns this `share` of it.
    fn find_budget(&mut self, table: &TruthTable, share: f64) -> Option<Estimate> {
        // The placeholder is sealed, so it is never evaluated.
        let placeholder = self.search.editor.add_call("placeholder", &[table.root]);
        self.search.editor.sealed.insert(placeholder, Estimate::UNBOUNDED);
        let (roots, range) =
            (self.search.editor.substitute_nodes(&self.roots, &[(table.root, placeholder)]), table.compute_range());
        let mut is_allowed = |estimate: &Estimate| {
            self.search.editor.sealed.insert(placeholder, *estimate);
            self.meets_bounds(&roots)
        };
        let relative_errors =
            std::iter::successors(Some(1e-2), |error| Some(error * 0.95)).take_while(|&error| error > 1e-6);
        let largest = relative_errors.map(|relative| Estimate { relative, ..range }).find(&mut is_allowed)?;
        // The remainder of the budget becomes an absolute error, which spares a fit the far end of a tail.
        let relative = largest.relative * share * 0.95;
        let absolute_errors = std::iter::successors(Some(1e-4), |error| Some(error / 4.0)).take(64).chain([0.0]);
        absolute_errors.map(|absolute| Estimate { relative, absolute, ..range }).find(is_allowed)
    }

    fn substitute_bounded_variants(&mut self) {
        let Self { search, roots, fixed_roots, bounds, proven_results, .. } = self;
        let is_valid =
            |search: &mut Search, roots: &[ExprId]| meets_bounds(&mut search.editor, roots, bounds, proven_results);
        let substituted = search.substitute_greedily(roots.clone(), fixed_roots, is_valid);
        let substitutions = search.describe_substitutions(roots, &substituted).join(" and ");
        self.adopt_if_cheaper(substituted, format!("{substitutions}, proven by error analysis"));
    }

    fn meets_bounds(&mut self, roots: &[ExprId]) -> bool {
        meets_bounds(&mut self.search.editor, roots, &self.bounds, &self.proven_results)
    }
}

/// Whether each result of `roots` is that of the plain evaluation, or is proven to meet its bound.
fn meets_bounds(
    editor: &mut Editor,
    roots: &[ExprId],
    bounds: &[ErrorBound],
    proven_results: &HashSet<(ExprId, usize)>,
) -> bool {
    let mut estimates = HashMap::new();
    roots.iter().zip(bounds).enumerate().all(|(position, (&root, &bound))| {
        let (mut worklist, mut visited) = (vec![root], HashSet::new());
        while let Some(id) = worklist.pop() {
            if proven_results.contains(&(id, position)) || !visited.insert(id) {
                continue;
            }
            if editor.get_node(id).operation == Operation::Select && !editor.sealed.contains_key(&id) {
                worklist.extend(editor.get_smooth_operands(id));
                continue;
            }
            let Estimate { relative, absolute, .. } = editor.estimate_error(id, &mut estimates);
            let is_accurate = relative + absolute / bound.get_format().1 <= bound.compute_relative_budget();
            if !is_accurate || !(bound.tolerance > 0.0 || editor.has_inexact_function(id)) {
                return false;
            }
        }
        true
    })
}
