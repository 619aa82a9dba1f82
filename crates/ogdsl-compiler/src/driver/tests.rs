//! The IR after each pass, on inputs that isolate the pass. The end-to-end tests check that such kernels are right.

use insta::assert_snapshot;

use super::*;
use crate::ir::chain::{ChainNodeId, MachineType, Primitive};
use crate::ir::expr::ExprId;
use crate::ir::kernel::{KernelBody, StatementKind, UbSlot};
use crate::target::{ElementType, Opcode};

/// Returns the last operator of a module with these items, which is the backward operator if there is one.
fn check_items(items: &str) -> Checked {
    let (mut operators, diagnostics) = check_source(&format!("#[ogdsl::ops] mod m {{ {items} }}"), &Library::default());
    operators.pop().unwrap_or_else(|| panic!("{diagnostics:?}"))
}

fn expand_items(items: &str) -> ExprGraph {
    check_items(items).body.graphs.remove(0)
}

fn legalize_items(items: &str) -> Chain {
    let operator = check_items(items);
    operator.legalize_graph(&operator.body.graphs[0], &Library::default()).unwrap()
}

fn lower_items(items: &str) -> KernelBody {
    check_items(items).compile(&Library::default()).unwrap().kernel.bodies.remove(0)
}

fn narrow_items(items: &str) -> Option<Chain> {
    crate::narrow::narrow_chain(&legalize_items(items), &check_items(items).interface.signatures[0], &ASCEND_910B)
}

#[test]
fn a_compiled_operator_can_be_shared_between_threads() {
    let compiled = check_items("#[op] fn f(x: f32) -> f32 { x }").compile(&Library::default()).unwrap();
    assert_eq!(std::thread::spawn(move || compiled.abi.op_type).join().unwrap(), "OgF");
}

#[test]
fn expansion_unrolls_folds_and_converts_branches() {
    let items = "#[op] fn f(x: f32) -> f32 {
        let mut sum = x.sin();
        for factor in [1.0 + 1.0, 3.0] { if sum < 0.0 { sum *= factor; } }
        sum
    }";
    assert_snapshot!(expand_items(items));
}

#[test]
fn differentiation_masks_an_adjoint_after_the_chain_rule() {
    assert_snapshot!(expand_items("#[op(grad)] fn f(x: f32) -> f32 { if x > 0.0 { x.ln() } else { 0.0 } }"));
}

#[test]
fn legalization_splits_wide_types_and_converts_bools() {
    assert_snapshot!(legalize_items("#[op] fn f(a: i64, b: i64, c: bool) -> i64 { if c { a & b } else { a } }"));
}

#[test]
fn simplification_absorbs_negations_and_exact_reciprocals() {
    let items = "#[op] fn f(x: f32, y: f32, #[attr] s: f32) -> f32 { (-x * y + x / 4.0) - s }";
    assert_snapshot!(legalize_items(items));
}

#[test]
fn narrowing_adds_bytes_as_halves_and_wraps_them_as_shorts() {
    assert_snapshot!(narrow_items("#[op] fn f(a: i8, b: i8) -> i8 { a.wrapping_add(b) }").unwrap());
}

#[test]
fn narrowing_applies_bit_operations_to_unconverted_bytes() {
    assert_snapshot!(narrow_items("#[op] fn f(a: u8, b: u8) -> u8 { !a ^ (b << 2) }").unwrap());
}

#[test]
fn narrowing_compares_and_selects_halves() {
    assert_snapshot!(narrow_items("#[op] fn f(a: bool, b: f16) -> bool { a && b.to_f32() < 1.5 }").unwrap());
}

#[test]
fn narrowing_does_not_round_an_intermediate_value_or_a_constant() {
    let count_half_operations = |formula: &str| {
        let items = format!("#[op(dtypes(f16))] fn f(x: f32, y: f32) -> f32 {{ {formula} }}");
        let is_half_operation = |node: &ChainNode| {
            node.ty == MachineType::Half && matches!(node.primitive, Primitive::Add | Primitive::Mul)
        };
        narrow_items(&items).map_or(0, |chain| chain.nodes.into_iter().filter(is_half_operation).count())
    };
    assert_eq!(["x * y", "x * 0.5", "x * 0.1", "x * y + x"].map(count_half_operations), [1, 1, 0, 0]);
}

#[test]
fn selection_uses_scalar_forms_and_axpy() {
    let items = "#[op] fn f(x: f32, y: f32, #[attr] s: f32) -> f32 { (x * x + y * (s + 1.0)).abs() + 2.0 }";
    assert_snapshot!(lower_items(items));
}

#[test]
fn a_costly_value_of_one_input_is_hoisted() {
    assert_snapshot!(lower_items("#[op] fn f(x: f32, y: f32) -> f32 { x * y.exp().ln() }"));
}

#[test]
fn a_select_on_a_scalar_becomes_a_branch_with_its_own_barriers() {
    let items = "#[op] fn f(x: f32, #[attr] c: bool) -> f32 { if c { x.exp() + 1.0 } else { x.abs() } }";
    assert_snapshot!(lower_items(items));
}

#[test]
fn allocation_puts_two_sources_in_different_bank_groups() {
    let body = lower_items("#[op] fn f(x: f32, y: f32) -> f32 { x * y }");
    let [x, y] = [0, 1].map(|lane| body.staggered_slots.contains(&UbSlot::Input { lane, plane: 0 }));
    assert_eq!((x != y, body.scratch_count), (true, 0));
}

#[test]
fn scheduling_finishes_each_term_of_a_sum_before_the_next() {
    let items = "#[op] fn f(x: f32) -> f32 { [1.5, 2.5, 3.5, 4.5, 5.5, 6.5].map(|c| (x + c).exp()).iter().sum() }";
    assert!(lower_items(items).scratch_count <= 2);
}

#[test]
fn the_verifiers_reject_malformed_ir() {
    let items = "#[op] fn f(x: f32, y: f32) -> f32 { x / y }";
    let mut graph = expand_items(items);
    graph.nodes[ExprId::new(2)].operands[0] = ExprId::new(2);
    assert_eq!(graph.verify_invariants(&check_items(items).interface).unwrap_err(), "e2 precedes one of its operands");

    let mut chain = legalize_items(items);
    let quotient: ChainNodeId = chain.outputs[0][0];
    chain.nodes[quotient].primitive = Primitive::Sqrt;
    assert_eq!(chain.verify_invariants().unwrap_err(), format!("{quotient} has 2 operands"));

    let mut body = lower_items(items);
    for statement in &mut body.statements {
        if let StatementKind::Vector(instruction) = &mut statement.kind {
            assert_eq!(instruction.opcode, Opcode::Div);
            instruction.element = ElementType::Int;
        }
    }
    assert!(body.verify_invariants(&ASCEND_910B).unwrap_err().starts_with("the target lacks"));

    let mut body = lower_items(items);
    body.statements.retain(|statement| !matches!(statement.kind, StatementKind::AllocOutput(_)));
    assert!(body.verify_invariants(&ASCEND_910B).unwrap_err().ends_with("uses an unallocated output"));
}
