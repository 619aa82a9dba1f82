//! The greedy search for cheaper nodes, which both methods of proof share.

use itertools::Itertools;

use super::editor::Editor;
use super::function::{RealFunction, find_variant};
use super::identities;
use crate::analysis::cost;
use crate::frontend::library::Library;
use crate::interpret::value::Domain;
use crate::ir::chain::Chain;
use crate::ir::expr::{ExprId, Operation};
use crate::ir::interface::Interface;
use crate::legalize::{self, SlowPaths};
use crate::target::Target;

/// Each round makes one substitution.
const MAX_ROUND_COUNT: usize = 12;
/// The work that the cost estimate of a candidate counts for, for each of its cycles.
const LEGALIZATION_WORK: usize = 2000;

pub(super) struct Search<'a> {
    pub editor: Editor<'a>,
    pub interface: &'a Interface,
    pub library: &'a Library,
    pub target: &'a Target,
    /// The number of scalar operations that the search may still spend. This bounds the search's time without
    /// making its result depend on the machine.
    pub remaining_work: usize,
}

impl Search<'_> {
    /// Returns `None` if less than `work` remains.
    pub fn spend_work(&mut self, work: usize) -> Option<()> {
        self.remaining_work = self.remaining_work.checked_sub(work)?;
        Some(())
    }

    /// Lowers the subgraph of `roots`, unless it is past the limit on primitives.
    pub fn legalize_nodes(&self, roots: &[ExprId], slow_paths: SlowPaths) -> Option<Chain> {
        legalize::legalize_graph(&self.editor.builder.extract_graph(roots), self.interface, self.library, slow_paths)
            .ok()
    }

    pub fn estimate_cycles(&self, roots: &[ExprId]) -> usize {
        let chain = self.legalize_nodes(roots, SlowPaths::Outline);
        chain.map_or(usize::MAX, |chain| cost::estimate_chain_cycles(&chain, self.target))
    }

    /// Repeatedly makes the substitution below `roots` that saves the most cycles and leaves them `is_valid`.
    pub fn substitute_greedily(
        &mut self,
        mut roots: Vec<ExprId>,
        fixed_roots: &[ExprId],
        mut is_valid: impl FnMut(&mut Self, &[ExprId]) -> bool,
    ) -> Vec<ExprId> {
        for _ in 0..MAX_ROUND_COUNT {
            let cycles = self.estimate_cycles(&[&roots, fixed_roots].concat());
            let mut candidates = Vec::new();
            for replacements in self.list_substitutions(&roots) {
                if self.spend_work(LEGALIZATION_WORK.saturating_mul(cycles)).is_none() {
                    return roots;
                }
                let candidate = self.editor.substitute_nodes(&roots, &replacements);
                candidates.push((self.estimate_cycles(&[&candidate, fixed_roots].concat()), candidate));
            }
            let mut cheaper = candidates.into_iter().filter(|it| it.0 < cycles).sorted_by_key(|it| it.0);
            let Some((_, best)) = cheaper.find(|(_, candidate)| is_valid(self, candidate)) else { break };
            roots = best;
        }
        roots
    }

    /// Each entry replaces one node, or all the calls with the same operands, since those may share most of their work.
    pub fn list_substitutions(&mut self, roots: &[ExprId]) -> Vec<Vec<(ExprId, ExprId)>> {
        let nodes = self.editor.list_smooth_nodes(roots);
        let alternatives = nodes.into_iter().map(|id| (id, self.list_alternatives(id))).filter(|it| !it.1.is_empty());
        let alternatives = alternatives.collect_vec();
        let mut substitutions = Vec::new();
        for (id, own) in &alternatives {
            substitutions.extend(own.iter().map(|&alternative| vec![(*id, alternative)]));
            let operands = &self.editor.get_node(*id).operands;
            let siblings = alternatives.iter().filter(|(other, _)| self.editor.get_node(*other).operands == *operands);
            if let [first, second, ..] = siblings.collect_vec()[..]
                && first.0 == *id
            {
                let pairs = first.1.iter().cartesian_product(&second.1);
                substitutions.extend(pairs.map(|(&a, &b)| vec![(first.0, a), (second.0, b)]));
            }
        }
        substitutions
    }

    fn list_alternatives(&mut self, id: ExprId) -> Vec<ExprId> {
        let editor = &mut self.editor;
        if editor.is_scalar(id) || editor.sealed.contains_key(&id) {
            return Vec::new();
        }
        let mut alternatives = editor.list_variants(id);
        if let Some((rewritten, call)) = identities::apply_identity(editor, id) {
            alternatives.push(rewritten);
            for variant in editor.list_variants(call) {
                alternatives.extend(editor.substitute_nodes(&[rewritten], &[(call, variant)]));
            }
        }
        alternatives.extend(multiply_by_reciprocal(editor, id));
        alternatives
    }

    /// Describes the variants and identities that `new` has and `old` lacks.
    pub fn describe_substitutions(&self, old: &[ExprId], new: &[ExprId]) -> Vec<String> {
        let list_names = |roots| {
            let nodes =
                self.editor.list_smooth_nodes(roots).into_iter().filter(|id| !self.editor.sealed.contains_key(id));
            let describe = |id| match &self.editor.get_node(id).operation {
                _ if let Some(variant) = find_variant(self.editor.get_node(id)) => {
                    Some(format!("the variant `{}` of `{}`", variant.name, variant.function))
                }
                Operation::Method { name, .. } if &**name == RECIPROCAL => {
                    Some("a reciprocal from the host".to_owned())
                }
                Operation::Method { name, .. } => {
                    let function = RealFunction::of_node(self.editor.get_node(id))?;
                    (!function.is_exact()).then(|| format!("a rewrite to `{name}`"))
                }
                _ => None,
            };
            nodes.filter_map(describe).unique().collect_vec()
        };
        let old_names = list_names(old);
        list_names(new).into_iter().filter(|name| !old_names.contains(name)).collect()
    }
}

/// The method that computes the reciprocal of a scalar divisor. [`guard_reciprocals`] finds it by this name.
const RECIPROCAL: &str = "algebraic_div";

/// Rewrites `a / scalar` to `a * (1 / scalar)`.
fn multiply_by_reciprocal(editor: &mut Editor, id: ExprId) -> Option<ExprId> {
    let node = editor.get_node(id).clone();
    let (RealFunction::Div, &[dividend, divisor]) = (RealFunction::of_node(&node)?, &node.operands[..]) else {
        return None;
    };
    let is_normal = editor.builder.as_constant(divisor).is_none_or(|constant| constant.as_f32().is_normal());
    editor.builder.location = node.location;
    (editor.is_scalar(divisor) && is_normal).then(|| {
        let one = editor.add_float(1.0);
        let reciprocal = editor.add_call(RECIPROCAL, &[one, divisor]);
        editor.add_call("mul", &[dividend, reciprocal])
    })
}

/// Keeps the division for a subnormal divisor, whose reciprocal may overflow. The choice is a branch on a scalar.
pub(super) fn guard_reciprocals(editor: &mut Editor, roots: &[ExprId]) -> Vec<ExprId> {
    editor.transform_nodes(roots, |editor, _, id| {
        let node = editor.get_node(id).clone();
        let (Some(RealFunction::Mul), &[dividend, factor]) = (RealFunction::of_node(&node), &node.operands[..]) else {
            return id;
        };
        let reciprocal = editor.get_node(factor).clone();
        let is_reciprocal = matches!(&reciprocal.operation, Operation::Method { name, .. } if &**name == RECIPROCAL);
        if !is_reciprocal || editor.is_plain(id) || !editor.is_scalar(factor) {
            return id;
        }
        let (numerator, divisor) = (reciprocal.operands[0], reciprocal.operands[1]);
        if numerator != editor.add_float(1.0) || editor.builder.as_constant(divisor).is_some() {
            return id;
        }
        let (magnitude, least_normal) = (editor.add_call("abs", &[divisor]), editor.add_float(f32::MIN_POSITIVE));
        let less = Operation::Method { on: node.ty, name: "lt".into(), part: 0 };
        let is_subnormal = editor.builder.add_node(less, &[magnitude, least_normal], crate::types::Scalar::Bool);
        editor.builder.set_name(is_subnormal, "has_subnormal_divisor");
        let quotient = editor.add_call("div", &[dividend, divisor]);
        editor.builder.add_select(is_subnormal, quotient, id)
    })
}
