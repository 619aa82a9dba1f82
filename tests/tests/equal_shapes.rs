//! ComplexMul and its gradient against the natively compiled functions, bit for bit, at the sizes where the tiling changes.

use ogdsl::compiler::Constant;
use ogdsl::emulate::{Arguments, EmulatedOperator, to_dtype};
use ogdsl::explain::Explanation;
use ogdsl::sim::{DType, Options, Soc, Tensor, TensorDesc};
use ogdsl::{Compiled, Ops};
use rand::prelude::*;

use crate::common::{compile_catalogue_operator, compile_operator};

#[ogdsl::ops]
mod declared {
    #[op(packed_outputs, ub(input = 8, output = 4, scratch = 1, budget_kib = 176))]
    pub fn complex_mul(ur: f32, ui: f32, vr: f32, vi: f32) -> (f32, f32) {
        (ur * vr - ui * vi, ur * vi + ui * vr)
    }

    #[op(packed_outputs, ub(input = 12, output = 8, scratch = 1, budget_kib = 176))]
    pub fn complex_mul_grad(gwr: f32, gwi: f32, ur: f32, ui: f32, vr: f32, vi: f32) -> (f32, f32, f32, f32) {
        (gwr * vr + gwi * vi, -gwr * vi + gwi * vr, gwr * ur + gwi * ui, -gwr * ui + gwi * ur)
    }
}

/// The native results of either operator, which the number of `lanes` identifies. The outputs are concatenated.
fn compute_natively(lanes: &[Vec<f32>]) -> Vec<f32> {
    let count = lanes[0].len();
    let mut expected = vec![0.0; (lanes.len() - 2) * count];
    for i in 0..count {
        match lanes {
            [ur, ui, vr, vi] => (expected[i], expected[count + i]) = declared::complex_mul(ur[i], ui[i], vr[i], vi[i]),
            [gwr, gwi, ur, ui, vr, vi] => {
                (expected[i], expected[count + i], expected[2 * count + i], expected[3 * count + i]) =
                    declared::complex_mul_grad(gwr[i], gwi[i], ur[i], ui[i], vr[i], vi[i]);
            }
            _ => unreachable!(),
        }
    }
    expected
}

fn assert_matches_native(compiled: &Compiled, emulated: &EmulatedOperator, shape: &[usize], soc: Soc) {
    let count: usize = shape.iter().product();
    let mut rng = StdRng::seed_from_u64(count as u64);
    let lanes = &compiled.interface.inputs;
    // Each lane is a different range of one sequence.
    let sequence: Vec<f32> = (0..count + lanes.len()).map(|_| rng.random_range(-100.0..100.0)).collect();
    let values: Vec<_> = (0..lanes.len()).map(|lane| sequence[lane..][..count].to_vec()).collect();
    let tensors: Vec<_> = values.iter().map(|values| Tensor::from_slice(DType::F32, shape, values).unwrap()).collect();
    let arguments =
        lanes.iter().zip(&tensors).fold(Arguments::default(), |all, (lane, tensor)| all.with_input(&lane.name, tensor));
    let outputs = emulated.run_kernel(&arguments, &Options { soc, ..Options::default() }).unwrap().outputs;
    let rows = compiled.interface.has_packed_outputs.then_some(compiled.interface.outputs.len());
    assert!(outputs.iter().all(|(_, output)| output.shape() == [rows.as_slice(), shape].concat()));
    let actual = outputs.iter().map(|(_, output)| output.bytes()).collect::<Vec<_>>().concat();
    let expected = compute_natively(&values);
    assert!(
        actual == Tensor::from_slice(DType::F32, [expected.len()], &expected).unwrap().bytes(),
        "{shape:?} on {soc}"
    );
}

/// The elements in a tile of a large tensor, from the tiling's explanation.
fn get_full_tile_length(compiled: &Compiled) -> usize {
    let large = TensorDesc::new(DType::F32, [1 << 28]);
    let arguments = compiled
        .interface
        .inputs
        .iter()
        .fold(Arguments::default(), |all, lane| all.with_input(&lane.name, large.clone()));
    let explanation = EmulatedOperator::explain_tiling(compiled, &arguments, &Options::default()).unwrap();
    explanation.split("A tile takes ").nth(1).and_then(|rest| rest.split(' ').next()?.parse().ok()).unwrap()
}

#[test]
fn complex_mul_and_its_gradient_are_exact() {
    for name in ["complex_mul", "complex_mul_grad"] {
        for operator in [compile_catalogue_operator(name), compile_operator(declared::OPS, name)] {
            let (emulated, tile) = (EmulatedOperator::new(&operator).unwrap(), get_full_tile_length(&operator));
            for soc in [Soc::Ascend910B2, Soc::Ascend910B4] {
                let all_cores = soc.cores() as usize * tile;
                assert_matches_native(&operator, &emulated, &[], soc);
                for count in [0, 1, 7, 8, tile - 1, tile, tile + 1, all_cores - 1, all_cores, all_cores + 1, 1_000_003]
                {
                    assert_matches_native(&operator, &emulated, &[count], soc);
                }
            }
        }
    }
}

#[test]
#[ignore = "takes a minute"]
fn a_seismic_volume_is_exact() {
    for operator in ["complex_mul", "complex_mul_grad"].map(compile_catalogue_operator) {
        assert_matches_native(
            &operator,
            &EmulatedOperator::new(&operator).unwrap(),
            &[1, 1, 192, 320, 320],
            Soc::default(),
        );
    }
}

#[test]
fn declared_slot_counts_are_honoured() {
    let get_slot_count_and_tile_cap =
        |compiled: Compiled| (compiled.kernel.bodies[0].ub.slot_count(), compiled.kernel.bodies[0].ub.tile_cap());
    // A slot is a multiple of 512 bytes, of which 256 are for staggering: 13 x 13,312 and 21 x 8,192 bytes fit 176 KiB.
    assert_eq!(get_slot_count_and_tile_cap(compile_operator(declared::OPS, "complex_mul")), (13, 3264));
    assert_eq!(get_slot_count_and_tile_cap(compile_operator(declared::OPS, "complex_mul_grad")), (21, 1984));
    assert!(get_slot_count_and_tile_cap(compile_catalogue_operator("complex_mul")).0 <= 11);
}

#[test]
fn a_small_tensor_starts_fewer_cores() {
    let emulated = EmulatedOperator::new(&compile_catalogue_operator("polar")).unwrap();
    let count_cores = |count: usize| {
        let lane = TensorDesc::new(DType::F32, [count]);
        emulated
            .compute_tiling(
                &Arguments::default().with_input("abs", lane.clone()).with_input("angle", lane),
                &Options::default(),
            )
            .unwrap()
            .block_dim
    };
    assert_eq!((count_cores(0), count_cores(100), count_cores(1 << 24)), (1, 1, 48));
}

#[test]
fn an_output_of_the_wrong_shape_is_rejected() {
    let polar = compile_catalogue_operator("polar");
    let files = ogdsl::emit::sources([&polar]).into_iter().collect();
    let operator = ogdsl::sim::Operator::build(
        files,
        ogdsl::layout::get_host_path(&polar),
        ogdsl::layout::get_kernel_path(&polar),
    )
    .unwrap();
    let lane = TensorDesc::new(DType::F32, [3, 4]);
    let call = ogdsl::sim::Call::new()
        .input("abs", lane.clone())
        .input("angle", lane)
        .output("out", TensorDesc::new(DType::Complex64, [12]));
    let error = operator.compute_tiling(&call, &Options::default()).unwrap_err().to_string();
    assert!(error.contains("the output `out` is [12], and must be [3, 4]"), "{error}");
}

#[test]
fn the_tiler_uses_the_tile_cap_that_explain_prints() {
    /// The offset of `tileCapacity` in `TilingData`.
    const CAPACITY_OFFSET: usize = 22;
    for operator in ogdsl_ops::ALL.iter().flat_map(Ops::compile) {
        let (interface, emulated) = (&operator.interface, EmulatedOperator::new(&operator).unwrap());
        for signature in &interface.signatures {
            let mut arguments = Arguments { dtype: signature.dtype, ..Arguments::default() };
            for (lane, &ty) in interface.inputs.iter().zip(&signature.inputs) {
                arguments = arguments.with_input(&lane.name, TensorDesc::new(to_dtype(ty), [1 << 30]));
            }
            for attribute in interface.attributes.iter().filter(|attribute| attribute.default.is_none()) {
                arguments = arguments.with_attribute(&attribute.name, Constant::zero(attribute.ty));
            }
            let tiling = emulated.compute_tiling(&arguments, &Options::default()).unwrap();
            let capacity = u16::from_le_bytes(*tiling.data[CAPACITY_OFFSET..].first_chunk().unwrap());
            let explanation = Explanation::new(&operator, signature).to_string();
            assert!(explanation.contains(&format!("Tile cap: {capacity} elements")), "{capacity}:\n{explanation}");
        }
    }
    let complex_mul = compile_catalogue_operator("complex_mul");
    assert_eq!(complex_mul.kernel.bodies[0].ub.tile_cap(), 4160);
    assert!((4096..=4160).contains(&get_full_tile_length(&complex_mul)));
}
