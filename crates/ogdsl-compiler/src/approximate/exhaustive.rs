//! Approximates a subgraph of one 16-bit input, and proves the result on all 65,536 values under every misrounding.

use std::collections::HashMap;

use itertools::{Itertools, izip};

use super::editor::is_discrete;
use super::error_analysis::Estimate;
use super::evaluate::Evaluator;
use super::fit::{Rational, fit_rational};
use super::function::RealFunction;
use super::identities;
use super::search::Search;
use super::specification::{Constraint, Requirement, TrueValue, list_values};
use super::template::Template;
use crate::ir::expr::{ExprId, Operation};
use crate::legalize::SlowPaths;
use crate::types::Scalar;

/// Candidates are first screened on every 97th input, with only this many of their primitives misrounded.
const SCREENING_STRIDE: usize = 97;
const SCREENING_FORK_COUNT: usize = 2;
/// After this many candidates have passed the screening and failed the proof, the greedy search gives up.
const MAX_PROOF_FAILURES: usize = 6;
/// The work that a function in `f64` counts for, against one primitive in `f32`.
const TRUE_VALUE_WORK: usize = 12;
/// The work that a fit counts for, for each of its points.
const FIT_WORK: usize = 20;

/// The plain and the true value of a subgraph for every input.
pub(super) struct TruthTable {
    pub root: ExprId,
    input_type: Scalar,
    inputs: Vec<f32>,
    plain: Vec<f32>,
    truth: Vec<TrueValue>,
}

impl TruthTable {
    /// Returns `None` if the true value is unknown, or if the work limit is reached.
    pub fn build(search: &mut Search, root: ExprId, input_type: Scalar) -> Option<Self> {
        // All of `root` is the author's formula, even a node that has also been sealed as an approximation of another.
        let sealed = std::mem::take(&mut search.editor.sealed);
        let table = Self::evaluate_formula(search, root, input_type);
        search.editor.sealed = sealed;
        table
    }

    fn evaluate_formula(search: &mut Search, root: ExprId, input_type: Scalar) -> Option<Self> {
        let inputs = list_values(input_type);
        let evaluate_plain = |search: &mut Search, id: ExprId| {
            let chain = search.legalize_nodes(&[id], SlowPaths::Inline)?;
            search.spend_work(chain.nodes.len() * inputs.len())?;
            Some(Evaluator::new(&chain).evaluate_rounded(&inputs))
        };
        let reference = identities::apply_all_identities(&mut search.editor, &[root])[0];
        let mut columns: HashMap<ExprId, Vec<TrueValue>> = HashMap::new();
        for id in search.editor.list_smooth_nodes(&[reference]) {
            let node = search.editor.get_node(id).clone();
            let column = if let Some(function) = RealFunction::of_node(&node) {
                search.spend_work(TRUE_VALUE_WORK * inputs.len())?;
                let operands = [0, 1, 2].map(|position| node.operands.get(position).map(|operand| &columns[operand]));
                let get_row = |row: usize| operands.map(|column| column.map_or_else(TrueValue::default, |it| it[row]));
                (0..inputs.len()).map(|row| TrueValue::apply_function(function, get_row(row))).collect()
            } else if let (Operation::Select, &[condition, then, otherwise]) = (&node.operation, &node.operands[..]) {
                let rows = izip!(evaluate_plain(search, condition)?, &columns[&then], &columns[&otherwise]);
                rows.map(|(condition, &then, &otherwise)| if condition != 0 { then } else { otherwise }).collect()
            } else if is_discrete(&node) && matches!(node.ty, Scalar::F32 | Scalar::I32) {
                let convert = |bits: u32| {
                    if node.ty == Scalar::F32 { f32::from_bits(bits).into() } else { bits.cast_signed().into() }
                };
                evaluate_plain(search, id)?
                    .into_iter()
                    .map(|bits| TrueValue { value: convert(bits), error: 0.0 })
                    .collect()
            } else {
                return None;
            };
            columns.insert(id, column);
        }
        let plain = evaluate_plain(search, root)?.into_iter().map(f32::from_bits).collect();
        Some(Self { root, input_type, plain, truth: columns.remove(&reference)?, inputs })
    }

    /// The range of the true value, without any error.
    pub fn compute_range(&self) -> Estimate {
        let values = self.truth.iter().map(|truth| truth.value);
        let (low, high) =
            (values.clone().fold(f64::INFINITY, f64::min), values.clone().fold(f64::NEG_INFINITY, f64::max));
        let max_finite = values.filter(|value| value.is_finite()).map(f64::abs).fold(0.0, f64::max);
        Estimate { max_finite, ..Estimate::from_range(low, high) }
    }

    /// Finds a cheaper node that meets `requirement`. Returns it with a sentence on its method.
    pub fn approximate_root(&self, search: &mut Search, requirement: Requirement) -> Option<(ExprId, String)> {
        let rows = izip!(&self.inputs, &self.plain, &self.truth);
        let constraints =
            rows.map(|(&input, &plain, &truth)| Constraint::new(input, plain, truth, requirement)).collect_vec();
        let is_special = |it: &&Constraint| it.input == 0.0 || it.input.is_infinite();
        let samples = constraints.iter().filter(is_special).chain(constraints.iter().step_by(SCREENING_STRIDE));
        let mut prover = Prover { samples: samples.copied().collect(), constraints };

        let substituted = self.substitute_variants(search, &mut prover);
        let cycles = search.estimate_cycles(&[substituted.as_ref().map_or(self.root, |(id, _)| *id)]);
        let (id, method) = self.fit_templates(search, &mut prover, cycles).or(substituted)?;
        Some((id, format!("{method}, proven on all 65,536 {} inputs under every misrounding", self.input_type)))
    }

    fn substitute_variants(&self, search: &mut Search, prover: &mut Prover) -> Option<(ExprId, String)> {
        let mut rejected = Vec::new();
        while rejected.len() < MAX_PROOF_FAILURES {
            let is_valid = |search: &mut Search, roots: &[ExprId]| {
                !rejected.contains(&roots[0]) && prover.screen_node(search, roots[0])
            };
            let candidate = search.substitute_greedily(vec![self.root], &[], is_valid)[0];
            if candidate == self.root {
                break;
            }
            if prover.prove_node(search, candidate) {
                return Some((candidate, search.describe_substitutions(&[self.root], &[candidate]).join(" and ")));
            }
            rejected.push(candidate);
        }
        None
    }

    /// Finds the cheapest fit that takes fewer than `max_cycles`.
    fn fit_templates(
        &self,
        search: &mut Search,
        prover: &mut Prover,
        mut max_cycles: usize,
    ) -> Option<(ExprId, String)> {
        let is_input = |&id: &ExprId| {
            let node = search.editor.get_node(id);
            let loaded =
                if node.operation == Operation::Cast { search.editor.get_node(node.operands[0]) } else { node };
            node.ty == Scalar::F32 && matches!(loaded.operation, Operation::Input(_))
        };
        let input = search.editor.list_smooth_nodes(&[self.root]).into_iter().find(is_input)?;
        search.editor.builder.location = search.editor.get_node(self.root).location;
        let mut best = None;
        for template in Template::ALL {
            let Some(problem) = template.build_problem(&prover.constraints) else { continue };
            let max_degrees = template.get_max_degrees();
            for degrees in (0..=max_degrees.1).cartesian_product(0..=max_degrees.0).map(|(d, n)| (n, d)) {
                let shape =
                    template.build_nodes(&mut search.editor, input, problem.bound, &Rational::with_degrees(degrees));
                let cycles = search.estimate_cycles(&[shape]);
                if cycles >= max_cycles {
                    continue;
                }
                if search.spend_work(FIT_WORK * problem.points.len()).is_none() {
                    return best;
                }
                let Some(rational) = fit_rational(&problem.points, problem.scale, degrees) else { continue };
                let candidate = template.build_nodes(&mut search.editor, input, problem.bound, &rational);
                if prover.screen_node(search, candidate) && prover.prove_node(search, candidate) {
                    let method = format!("the fit {template}, where R has degrees {} over {}", degrees.0, degrees.1);
                    (best, max_cycles) = (Some((candidate, method)), cycles);
                }
            }
        }
        best
    }
}

struct Prover {
    constraints: Vec<Constraint>,
    /// The constraints that screen candidates. Each counterexample to a proof joins them.
    samples: Vec<Constraint>,
}

impl Prover {
    fn screen_node(&self, search: &Search, id: ExprId) -> bool {
        let chain = search.legalize_nodes(&[id], SlowPaths::Inline);
        chain
            .is_some_and(|chain| Evaluator::new(&chain).find_violations(&self.samples, SCREENING_FORK_COUNT).is_empty())
    }

    fn prove_node(&mut self, search: &mut Search, id: ExprId) -> bool {
        let Some(chain) = search.legalize_nodes(&[id], SlowPaths::Inline) else { return false };
        let mut evaluator = Evaluator::new(&chain);
        if search.spend_work(evaluator.count_evaluations().saturating_mul(self.constraints.len())).is_none() {
            return false;
        }
        let violations = evaluator.find_violations(&self.constraints, usize::MAX);
        self.samples.extend(violations.iter().take(16));
        violations.is_empty()
    }
}
