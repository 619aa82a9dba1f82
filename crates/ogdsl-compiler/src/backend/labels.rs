//! Names each value of a chain for the reader of the generated code.
//!
//! A value has the first of these names that exists: the author's, that of a library function's local variable, or a
//! phrase that spells out its operation. A value with none of them is a part of the first named value computed from it.

use std::sync::Arc;

use oxc_index::{IndexVec, index_vec};

use crate::ir::chain::{Chain, ChainNodeId, Comparison, LibraryOrigin, MachineType, Primitive};
use crate::ir::kernel::ValueLabel;

/// A longer phrase would be harder to read than the statements that it describes.
const MAX_PHRASE_LENGTH: usize = 32;

type Names = IndexVec<ChainNodeId, Option<Arc<str>>>;

pub(super) fn label_nodes(
    chain: &Chain,
    use_counts: &IndexVec<ChainNodeId, usize>,
) -> IndexVec<ChainNodeId, Arc<ValueLabel>> {
    let mut names = Names::with_capacity(chain.nodes.len());
    for (id, node) in chain.nodes.iter_enumerated() {
        names.push(node.name.clone().or_else(|| match &node.library {
            Some(origin @ LibraryOrigin { local, .. }) => {
                Some(format!("{}_{}", origin.get_outermost(), local.as_ref()?).into())
            }
            None => describe_operation(chain, id, &names).filter(|it| it.len() <= MAX_PHRASE_LENGTH).map(Arc::from),
        }));
    }
    let mut user_names: Names = index_vec![None; chain.nodes.len()];
    for (id, node) in chain.nodes.iter_enumerated().rev().filter(|&(id, _)| use_counts[id] > 0) {
        let name = names[id].as_ref().or(user_names[id].as_ref()).cloned();
        node.operands.iter().for_each(|&operand| user_names[operand].clone_from(&name));
    }
    let make_label = |id: ChainNodeId| {
        let default_name = || if chain.nodes[id].ty == MachineType::Mask { "condition" } else { "value" }.into();
        Arc::new(ValueLabel {
            name: names[id].as_ref().or(user_names[id].as_ref()).cloned().unwrap_or_else(default_name),
            is_partial: names[id].is_none() && user_names[id].is_some(),
            library_calls: chain.nodes[id].library.as_ref().map(|origin| origin.calls.clone()),
        })
    };
    chain.nodes.indices().map(make_label).collect()
}

/// A phrase such as `one_minus_beta`, if the operands of the node have names.
fn describe_operation(chain: &Chain, id: ChainNodeId, names: &Names) -> Option<String> {
    let (primitive, operands) = chain.get_definition(id);
    let get_name = |position: usize| {
        let operand = *operands.get(position)?;
        let ty = primitive.get_operand_type(chain.nodes[id].ty, position);
        names[operand].as_deref().or_else(|| name_constant(chain.as_constant(operand)?, ty))
    };
    let a = get_name(0)?;
    let join_operands = |word: &str| Some(format!("{a}_{word}_{}", get_name(1)?));
    let has_constant = operands.get(1).is_some_and(|&operand| chain.as_constant(operand).is_some());
    match primitive {
        Primitive::Mul if get_name(1) == Some("minus_one") => Some(format!("negated_{a}")),
        Primitive::Mul if operands[0] == operands[1] => Some(format!("{a}_squared")),
        Primitive::Mul => join_operands("times").or_else(|| has_constant.then(|| format!("scaled_{a}"))),
        Primitive::Add if get_name(1) == Some("minus_one") => Some(format!("{a}_minus_one")),
        Primitive::Add => join_operands("plus"),
        Primitive::Sub => join_operands("minus"),
        Primitive::Div => join_operands("over"),
        Primitive::And => join_operands("and"),
        Primitive::Or => join_operands("or"),
        Primitive::Compare(Comparison::Less, _) => join_operands("lt"),
        Primitive::Compare(Comparison::LessOrEqual, _) => join_operands("le"),
        Primitive::Compare(Comparison::Equal, _) => join_operands("is"),
        Primitive::Max => join_operands("at_least"),
        Primitive::Min => join_operands("at_most"),
        Primitive::ToFloat => Some(format!("{a}_as_f32")),
        Primitive::ToInt(_) => Some(format!("{a}_as_i32")),
        Primitive::RoundTo(ty) => Some(format!("{a}_as_{ty}")),
        Primitive::Round(_) => Some(format!("rounded_{a}")),
        Primitive::Not => Some(format!("not_{a}")),
        Primitive::Abs => Some(format!("abs_{a}")),
        Primitive::Sqrt => Some(format!("sqrt_{a}")),
        Primitive::Exp => Some(format!("exp_{a}")),
        Primitive::Ln => Some(format!("ln_{a}")),
        _ => None,
    }
}

fn name_constant(bits: u32, ty: MachineType) -> Option<&'static str> {
    let value = if ty.widen() == MachineType::Float { f32::from_bits(bits) } else { bits.cast_signed() as f32 };
    let names = [(0.0, "zero"), (1.0, "one"), (-1.0, "minus_one"), (2.0, "two"), (0.5, "half")];
    names.into_iter().find_map(|(known, name)| (known == value).then_some(name))
}
