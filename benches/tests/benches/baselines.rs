use num_complex::{Complex32, Complex64};
use ogdsl_benches::baseline::{self, PolarCall, launch};
use ogdsl_benches::time_launch;
use ogdsl_sim::timing::Pipe;
use ogdsl_sim::{Cache, DType, LaunchFile, Options, Soc, Tensor};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

const SOC: Soc = Soc::Ascend910B4;

/// Empty, less than a block, an uneven split among cores, and three tiles per core with a tail.
const SIZES: [usize; 5] = [0, 1, 13, 4099, 300_007];

/// Runs a launch on random inputs within `±range`, and returns its inputs and outputs as floats.
fn run_on_random_inputs(launch: &LaunchFile, range: f32) -> (Vec<Vec<f32>>, Vec<Vec<f32>>) {
    let mut rng = StdRng::seed_from_u64(1);
    let (mut values, mut tensors) = (Vec::new(), Vec::new());
    for input in launch.tensors.iter().filter(|tensor| tensor.is_input) {
        let floats: Vec<f32> = (0..input.desc.shape[0]).map(|_| rng.random_range(-range..range)).collect();
        tensors.push((input.name.clone(), Tensor::from_slice(DType::F32, [floats.len()], &floats).unwrap()));
        values.push(floats);
    }
    let inputs: Vec<_> = tensors.iter().map(|(name, tensor)| (name.clone(), tensor.into())).collect();
    let outcome = launch.run(&inputs, &Options { soc: SOC, ..Options::default() }).unwrap_or_else(|e| panic!("{e}"));
    (values, outcome.outputs.iter().map(|(_, tensor)| tensor.to_vec()).collect())
}

/// Element `index` of the complex tensor whose planes start at `planes[first]`.
fn get_complex(planes: &[Vec<f32>], first: usize, index: usize) -> Complex32 {
    Complex32::new(planes[first][index], planes[first + 1][index])
}

#[test]
fn complex_mul_is_exact() {
    for elements in SIZES {
        let (x, y) = run_on_random_inputs(&launch::build_complex_mul(elements, SOC), 10.0);
        for i in 0..elements {
            assert_eq!(
                get_complex(&y, 0, i),
                get_complex(&x, 0, i) * get_complex(&x, 2, i),
                "element {i} of {elements}"
            );
        }
    }
}

#[test]
fn complex_mul_grad_is_exact() {
    for elements in SIZES {
        let (x, y) = run_on_random_inputs(&launch::build_complex_mul_grad(elements, SOC), 10.0);
        for i in 0..elements {
            let (gw, u, v) = (get_complex(&x, 0, i), get_complex(&x, 2, i), get_complex(&x, 4, i));
            assert_eq!(
                (get_complex(&y, 0, i), get_complex(&y, 2, i)),
                (gw * v.conj(), gw * u.conj()),
                "element {i} of {elements}"
            );
        }
    }
}

#[test]
fn the_planes_have_their_authors_tiles() {
    let tile = |launch: LaunchFile| i64::from_le_bytes(launch.tiling[8..16].try_into().unwrap());
    assert_eq!(tile(launch::build_complex_mul(1 << 20, SOC)), 3464);
    assert_eq!(tile(launch::build_complex_mul_grad(1 << 20, SOC)), 2144);
}

#[test]
fn polar_is_accurate_on_both_paths() {
    let equal_shapes = SIZES.map(|elements| (elements, None, 2));
    let others = [(300_007, None, 1), (16, Some(8), 2), (24 * 9001, Some(24), 2), (2048 * 101, Some(2048), 2)];
    for (elements, period, buffers) in equal_shapes.into_iter().chain(others) {
        let (x, y) = run_on_random_inputs(&launch::build_polar(elements, period, buffers, SOC), 65504.0);
        for i in 0..elements {
            let expected = Complex64::from_polar(x[0][i].into(), x[1][i % x[1].len()].into());
            let actual = Complex64::new(y[0][2 * i].into(), y[0][2 * i + 1].into());
            assert!((actual - expected).norm() <= 1e-6 * expected.norm(), "{actual} for {expected}, period {period:?}");
        }
    }
}

#[test]
fn a_tile_of_polar_costs_what_the_vendors_instructions_do() {
    let vector_cycles = |tiles: usize| {
        let report = time_launch(&launch::build_polar(tiles * 40 * 2048, None, 2, SOC), SOC, Cache::Warm).unwrap();
        report.busy_us(Pipe::V) * f64::from(SOC.clock_mhz())
    };
    // Cos has 34 instructions and Sin 27. With the two products, 23 have two sources and so a bank conflict.
    // The two planes start in the same bank group, so each repeat of the Gather has one conflict too.
    let expected = (34 + 27 + 2) * (22 + 32) + 23 * 32 + (22 + 64 * (12 + 1));
    assert_eq!((vector_cycles(2) - vector_cycles(1)).round(), f64::from(expected));
}

#[test]
fn polar_expands_what_its_periodic_path_cannot_take() {
    let classify_call =
        |abs: &[usize], angle: &[usize]| PolarCall::new(abs, angle).map(|c| (c.elements, c.period, c.expanded));
    assert_eq!(classify_call(&[5, 8], &[1, 5, 8]).unwrap(), (40, None, vec![]));
    assert_eq!(classify_call(&[5, 4, 2], &[1, 4, 2]).unwrap(), (40, Some(8), vec![]));
    assert_eq!(classify_call(&[5, 4], &[4]).unwrap(), (20, None, vec![4]));
    assert_eq!(classify_call(&[2, 4096], &[4096]).unwrap(), (8192, None, vec![4096]));
    assert_eq!(classify_call(&[8, 8], &[8, 1]).unwrap(), (64, None, vec![8]));
    assert_eq!(classify_call(&[3, 1], &[1, 7]).unwrap(), (21, None, vec![3, 7]));
    assert_eq!(classify_call(&[], &[0, 8]).unwrap(), (0, None, vec![]));
    assert_eq!(classify_call(&[3], &[4]).unwrap_err().to_string(), "the shapes [3] and [4] do not broadcast");
}

#[test]
fn an_expansion_costs_the_bytes_that_it_writes() {
    let time = |angle: &[usize]| baseline::time_polar(&[1 << 15, 1 << 10], angle, SOC, Cache::Warm).unwrap();
    let expansion_us = time(&[1 << 15, 1]) - time(&[1 << 15, 1 << 10]);
    let writing_us = f64::from(4 << 25) / 745e3;
    assert!(writing_us < expansion_us && expansion_us < writing_us + 3.0, "{expansion_us} us");
}
