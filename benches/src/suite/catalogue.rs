//! Every operator of the catalogue in every type, small and larger than L2, on the 910B2 with a warm cache.

use std::collections::HashSet;

use anyhow::Result;
use comfy_table::Table;
use itertools::Itertools;
use ogdsl::Ops;
use ogdsl::compiler::Constant;
use ogdsl::compiler::ir::interface::{Interface, Signature};
use ogdsl::sim::{Cache, Soc};

use super::create_table;
use crate::generated::{GeneratedOperator, Workload};

const SMALL: usize = 4099;
/// A large call moves about this many bytes, which is more than twice any L2.
const LARGE_BYTES: usize = 450_000_000;

/// One row for each operator and type whose name contains `filter`.
pub fn build_table(filter: &str) -> Result<Table> {
    let mut table = create_table(&["Operator", "Types", "4099 elements, us", "Past L2, us", "Roofline", "Bound"]);
    let operators =
        ogdsl_ops::ALL.iter().flat_map(Ops::compile).filter(|compiled| compiled.interface.name.contains(filter));
    for generated in operators.map(GeneratedOperator::new) {
        let generated = generated?;
        let operator = &generated.compiled.interface;
        for signature in select_covering_signatures(&operator.signatures) {
            let bytes: usize = signature.inputs.iter().chain(&signature.outputs).map(|ty| ty.size()).sum();
            let time = |elements| {
                generated.time_workload(&build_workload(operator, signature, elements), Soc::Ascend910B2, Cache::Warm)
            };
            let (small, large) = (time(SMALL)?, time((LARGE_BYTES / bytes) | 1)?);
            table.add_row([
                operator.name.clone(),
                format!(
                    "{} -> {}",
                    signature.inputs.iter().dedup().join(" "),
                    signature.outputs.iter().dedup().join(" ")
                ),
                format!("{:.2}", small.time_us),
                format!("{:.1}", large.time_us),
                format!("{:.3}x", large.time_us / large.limit_us),
                large.bound.to_string(),
            ]);
        }
    }
    Ok(table)
}

/// A few signatures among which each lane has each of its types.
fn select_covering_signatures(signatures: &[Signature]) -> Vec<&Signature> {
    let lanes =
        |signature: &Signature| signature.inputs.iter().chain(&signature.outputs).copied().enumerate().collect_vec();
    let (mut covered, mut chosen) = (HashSet::new(), Vec::new());
    loop {
        let gain = |signature: &&Signature| lanes(signature).iter().filter(|lane| !covered.contains(*lane)).count();
        let Some(next) = signatures.iter().rev().max_by_key(gain).filter(|best| gain(best) > 0) else { return chosen };
        covered.extend(lanes(next));
        chosen.push(next);
    }
}

fn build_workload(operator: &Interface, signature: &Signature, elements: usize) -> Workload {
    let required = operator.attributes.iter().filter(|attribute| attribute.default.is_none());
    Workload {
        operands: signature.inputs.iter().map(|&ty| (ty, vec![elements])).collect(),
        attributes: required.map(|attribute| (attribute.name.clone(), Constant::zero(attribute.ty))).collect(),
        dtype: signature.dtype,
    }
}
