//! Identities of real numbers that replace a composition by one library function, which cancels less or costs less.

use super::editor::Editor;
use super::function::{RealFunction, find_variant};
use crate::interpret::value::Domain;
use crate::ir::expr::ExprId;
use crate::types::Constant;

/// The expression `result_scale * function(argument_scale * argument)`.
struct Rewrite {
    result_scale: f32,
    function: RealFunction,
    argument_scale: f32,
    argument: ExprId,
}

/// Returns the node after the identity that matches it, and the call of the library function inside that.
pub(super) fn apply_identity(editor: &mut Editor, id: ExprId) -> Option<(ExprId, ExprId)> {
    let Rewrite { result_scale, function, argument_scale, argument } = match_identity(editor, id)?;
    editor.builder.location = editor.get_node(id).location;
    let scale = |editor: &mut Editor, id, factor| {
        if factor == 1.0 { id } else { editor.add_call_with_float("mul", id, factor) }
    };
    let argument = scale(editor, argument, argument_scale);
    let call = editor.add_call(function.into(), &[argument]);
    Some((scale(editor, call, result_scale), call))
}

/// Applies every identity below `roots`.
pub(super) fn apply_all_identities(editor: &mut Editor, roots: &[ExprId]) -> Vec<ExprId> {
    editor.transform_nodes(roots, |editor, _, id| apply_identity(editor, id).map_or(id, |(rewritten, _)| rewritten))
}

fn match_identity(editor: &Editor, id: ExprId) -> Option<Rewrite> {
    use RealFunction::*;
    // A variant or a sealed node is no longer the author's function.
    let get_call = |id| {
        let node = editor.get_node(id);
        let is_plain = find_variant(node).is_none() && !editor.sealed.contains_key(&id);
        Some((RealFunction::of_node(node).filter(|_| is_plain)?, &node.operands[..]))
    };
    let is_one = |id| editor.builder.as_constant(id) == Some(Constant::from_f32(1.0));
    let match_one_plus = |id| match get_call(id)? {
        (Add, &[a, b]) if is_one(a) || is_one(b) => Some(if is_one(a) { b } else { a }),
        _ => None,
    };
    let match_softplus = |id| match get_call(id)? {
        (Softplus, &[argument]) => Some(argument),
        (Ln1p, &[inner]) if let (Exp, &[argument]) = get_call(inner)? => Some(argument),
        (Ln, &[sum]) if let (Exp, &[argument]) = get_call(match_one_plus(sum)?)? => Some(argument),
        _ => None,
    };
    let (result_scale, function, argument_scale, argument) = match get_call(id)? {
        (Add, _) => match get_call(match_one_plus(id)?)? {
            (Tanh, &[argument]) => (2.0, Sigmoid, 2.0, argument),
            (Erf, &[argument]) => (1.0, Erfc, -1.0, argument),
            _ => return None,
        },
        (Sub, &[one, term]) if is_one(one) => match get_call(term)? {
            (Tanh, &[argument]) => (2.0, Sigmoid, -2.0, argument),
            (Erf, &[argument]) => (1.0, Erfc, 1.0, argument),
            (Sigmoid, &[argument]) => (1.0, Sigmoid, -1.0, argument),
            (Exp, &[argument]) => (-1.0, ExpM1, 1.0, argument),
            _ => return None,
        },
        (Sub, &[term, one])
            if is_one(one)
                && let (Exp, &[argument]) = get_call(term)? =>
        {
            (1.0, ExpM1, 1.0, argument)
        }
        (Ln, &[sum]) => (1.0, Ln1p, 1.0, match_one_plus(sum)?),
        (Tanh, &[inner]) => (1.0, TanhSoftplus, 1.0, match_softplus(inner)?),
        _ => return None,
    };
    Some(Rewrite { result_scale, function, argument_scale, argument })
}
