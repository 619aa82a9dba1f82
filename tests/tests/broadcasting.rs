//! Broadcasting against ndarray's, and offsets past 32 bits.

use ndarray::{ArrayD, IxDyn};
use ogdsl::emulate::{Arguments, EmulatedOperator};
use ogdsl::sim::{DType, Options, Soc, Tensor, TensorDesc};
use rand::prelude::*;

use crate::common::compile_operator;

/// Small budgets make small tiles, so that small tensors take many of them.
#[ogdsl::ops]
pub mod probes {
    #[op]
    pub fn copy_lanes(a: u8, b: i16, c: f32, d: i64) -> (u8, i16, f32, i64) {
        (a, b, c, d)
    }

    #[op(ub(budget_kib = 16))]
    pub fn pair(a: f32, b: f32) -> f32 {
        a * 4096.0 + b
    }

    #[op(interleave = "gather", ub(budget_kib = 40))]
    pub fn gather_interleave(a: i64, b: u8, c: i64) -> i64 {
        a ^ (c + b as i64)
    }

    fn evaluate_costly_term(x: f32) -> f32 {
        (((x * 0.5 + 1.0) * x + 2.0) * x + 3.0).abs().sqrt() + x
    }

    /// Has a region for `a`, one for `b`, and one for `b` and `c`.
    #[op(ub(budget_kib = 48))]
    pub fn three_regions(a: f32, b: f32, c: i16, d: f32) -> (f32, f32) {
        let both = evaluate_costly_term(evaluate_costly_term(b) + c as f32);
        (evaluate_costly_term(a) * d + both, b - both)
    }

    #[op]
    pub fn update(total: &mut f32, step: f32) {
        *total += step;
    }
}

fn make_tensor(dtype: DType, shape: &[usize], values: &[i64]) -> Tensor {
    let bytes = |&value: &i64| match dtype {
        DType::F32 => (value as f32).to_le_bytes().to_vec(),
        _ => value.to_le_bytes()[..dtype.size()].to_vec(),
    };
    Tensor::new(dtype, shape, values.iter().flat_map(bytes).collect()).unwrap()
}

/// The shape of a result, and for each operand a shape that broadcasts to it.
fn generate_shapes(rng: &mut StdRng, operand_count: usize, max_element_count: usize) -> (Vec<usize>, Vec<Vec<usize>>) {
    let mut remaining_count = max_element_count as f64;
    let mut length = || {
        let length = match rng.random_range(0..100) {
            0 => 0,
            1..45 => rng.random_range(1..8),
            45..60 => 8 << rng.random_range(0..6),
            _ => remaining_count.powf(rng.random()) as usize,
        };
        let length = length.min(remaining_count as usize);
        remaining_count /= length.max(1) as f64;
        length
    };
    let mut result: Vec<_> = (0..8).map(|_| length()).collect();
    result.truncate([0, 1, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6, 8][rng.random_range(0..13)]);
    result.shuffle(rng);
    let mut shapes = vec![vec![1; result.len()]; operand_count];
    for (axis, &length) in result.iter().enumerate() {
        let owner = rng.random_range(0..operand_count);
        for (operand, shape) in shapes.iter_mut().enumerate() {
            if operand == owner || rng.random_bool(0.4) {
                shape[axis] = length;
            }
        }
    }
    // Leading ones may be left out, except by the operand that gives the result its rank.
    for shape in &mut shapes[1..] {
        let ones = shape.iter().take_while(|&&length| length == 1).count();
        shape.drain(..rng.random_range(0..=ones));
    }
    shapes.shuffle(rng);
    (result, shapes)
}

fn assert_matches_ndarray(case_count: usize) {
    type Probe = (&'static str, &'static [DType], fn(&[i64]) -> Vec<u8>);
    let probes: [Probe; 4] = [
        ("copy_lanes", &[DType::U8, DType::I16, DType::F32, DType::I64], |v| {
            [&v[0].to_le_bytes()[..1], &v[1].to_le_bytes()[..2], &(v[2] as f32).to_le_bytes(), &v[3].to_le_bytes()]
                .concat()
        }),
        ("pair", &[DType::F32; 2], |v| probes::pair(v[0] as f32, v[1] as f32).to_le_bytes().into()),
        ("gather_interleave", &[DType::I64, DType::U8, DType::I64], |v| {
            probes::gather_interleave(v[0], v[1] as u8, v[2]).to_le_bytes().into()
        }),
        ("three_regions", &[DType::F32, DType::F32, DType::I16, DType::F32], |v| {
            let (first, second) = probes::three_regions(v[0] as f32, v[1] as f32, v[2] as i16, v[3] as f32);
            [first.to_le_bytes(), second.to_le_bytes()].concat()
        }),
    ];
    let mut rng = StdRng::seed_from_u64(5);
    for (name, dtypes, compute_expected) in probes {
        let operator = EmulatedOperator::new(&compile_operator(probes::OPS, name)).unwrap();
        for _ in 0..case_count / probes.len() {
            let max_element_count = if rng.random_ratio(1, 25) { 200_000 } else { 4000 };
            let (result, shapes) = generate_shapes(&mut rng, dtypes.len(), max_element_count);
            let mut draw_value =
                |dtype| if dtype == DType::I64 { rng.random::<i64>() >> 1 } else { rng.random_range(0..4096) };
            let arrays: Vec<_> = shapes
                .iter()
                .zip(dtypes)
                .map(|(shape, &dtype)| ArrayD::from_shape_simple_fn(IxDyn(shape), || draw_value(dtype)))
                .collect();
            let tensors: Vec<_> = arrays
                .iter()
                .zip(dtypes)
                .map(|(array, &dtype)| make_tensor(dtype, array.shape(), array.as_slice().unwrap()))
                .collect();
            let arguments = ["a", "b", "c", "d"]
                .iter()
                .zip(&tensors)
                .fold(Arguments::default(), |all, (lane, tensor)| all.with_input(*lane, tensor));
            let options =
                Options { soc: if rng.random() { Soc::Ascend910B2 } else { Soc::Ascend910B4 }, ..Options::default() };
            let outputs = operator
                .run_kernel(&arguments, &options)
                .unwrap_or_else(|error| panic!("{name} of {shapes:?}: {error}"))
                .outputs;
            assert!(outputs.iter().all(|(_, output)| output.shape() == result), "{name} of {shapes:?}");
            let broadcast: Vec<Vec<i64>> =
                arrays.iter().map(|array| array.broadcast(IxDyn(&result)).unwrap().iter().copied().collect()).collect();
            for index in 0..result.iter().product() {
                let actual = outputs
                    .iter()
                    .flat_map(|(_, output)| &output.bytes()[index * output.dtype().size()..][..output.dtype().size()]);
                let expected = compute_expected(&broadcast.iter().map(|values| values[index]).collect::<Vec<_>>());
                assert!(actual.eq(&expected), "{name} of {shapes:?} is wrong at element {index}");
            }
        }
    }
}

#[test]
fn random_shapes_agree_with_ndarray() {
    assert_matches_ndarray(800);
}

#[test]
#[ignore = "takes several minutes"]
fn many_random_shapes_agree_with_ndarray() {
    assert_matches_ndarray(100_000);
}

#[ogdsl::ops]
mod default_budget {
    #[op]
    pub fn nested(a: f32, b: f32, c: f32) -> f32 {
        a + b + c
    }
}

fn assert_nested_matches_ndarray(cases: impl IntoIterator<Item = [[usize; 3]; 3]>) {
    let nested = EmulatedOperator::new(&compile_operator(default_budget::OPS, "nested")).unwrap();
    let mut rng = StdRng::seed_from_u64(6);
    for shapes in cases {
        let arrays = shapes.map(|shape| ArrayD::from_shape_simple_fn(IxDyn(&shape), || rng.random::<f32>()));
        let tensors = arrays
            .each_ref()
            .map(|array| Tensor::from_slice(DType::F32, array.shape(), array.as_slice().unwrap()).unwrap());
        let arguments =
            Arguments::default().with_input("a", &tensors[0]).with_input("b", &tensors[1]).with_input("c", &tensors[2]);
        let actual: Vec<f32> = nested.run_kernel(&arguments, &Options::default()).unwrap().outputs[0].1.to_vec();
        assert!(actual.iter().eq(&(&arrays[0] + &arrays[1] + &arrays[2])), "{shapes:?}");
    }
}

/// Random shapes seldom make the long tiles in which runs and short rows are broadcast.
#[test]
fn rows_of_every_width_agree_with_ndarray() {
    let widths = (2..20).chain([63, 64, 65, 72, 500, 1001, 4096, 20_001]);
    assert_nested_matches_ndarray(widths.map(|width| [[2, 150_000 / width + 1, 1], [1, 1, width], [2, 1, 1]]));
}

/// Nor do they make the long tiles in which periods and whole blocks are copied.
#[test]
fn repeated_rows_agree_with_ndarray() {
    let make_shapes = |(width, repeat_count): (usize, usize)| {
        [[400_000 / width / repeat_count + 1, 1, width], [1, repeat_count, width], [1, 1, width]]
    };
    assert_nested_matches_ndarray(itertools::iproduct!([3, 8, 24, 65, 100, 520], [2, 5, 47]).map(make_shapes));

    let nested = compile_operator(default_budget::OPS, "nested");
    for (case, expected) in [((24, 5), "in whole blocks"), ((65, 47), "by copying one period")] {
        let lanes = ["a", "b", "c"].into_iter().zip(make_shapes(case));
        let arguments = lanes
            .fold(Arguments::default(), |all, (lane, shape)| all.with_input(lane, TensorDesc::new(DType::F32, shape)));
        let tiling = EmulatedOperator::explain_tiling(&nested, &arguments, &Options::default()).unwrap();
        assert!(tiling.contains(expected), "{tiling}");
    }
}

fn describe_inputs<'a>(lanes: [(&str, &[usize]); 2]) -> Arguments<'a> {
    lanes
        .iter()
        .fold(Arguments::default(), |all, &(lane, shape)| all.with_input(lane, TensorDesc::new(DType::F32, shape)))
}

#[test]
fn shapes_that_do_not_fit_are_rejected_by_name() {
    let update = EmulatedOperator::new(&compile_operator(probes::OPS, "update")).unwrap();
    let get_error = |total, step| {
        update
            .run_kernel(&describe_inputs([("total", total), ("step", step)]), &Options::default())
            .unwrap_err()
            .to_string()
    };
    assert!(get_error(&[3, 4], &[5]).contains("the shapes of `total` [3, 4] and `step` [5] do not broadcast"));
    assert!(
        get_error(&[4], &[3, 4]).contains("`total` [4] is written in place, so it must have the result's shape [3, 4]")
    );
    assert!(get_error(&[0], &[2]).contains("do not broadcast"));
}

#[ogdsl::ops]
mod large {
    #[op(dtypes(f16))]
    pub fn add(x: f32, b: f32) -> f32 {
        x + b
    }
}

#[test]
fn past_32_bits_each_output_byte_is_written_once() {
    let add = EmulatedOperator::new(&compile_operator(large::OPS, "add")).unwrap();
    for (x, b) in [(&[65537, 32768][..], &[32768][..]), (&[(1 << 32) + 8], &[])] {
        let arguments = Arguments::default()
            .with_input("x", TensorDesc::new(DType::F16, x))
            .with_input("b", TensorDesc::new(DType::F16, b));
        let traffic = add.run_kernel(&arguments, &Options::default()).unwrap().traffic;
        let all = 0..2 * x.iter().product::<usize>() as u64;
        assert_eq!((&traffic[0].read[..], traffic[0].bytes_read), (std::slice::from_ref(&all), all.end));
        assert_eq!((&traffic[2].written[..], traffic[2].bytes_written), (std::slice::from_ref(&all), all.end));
    }
}

#[test]
fn a_broadcast_operand_is_read_once_by_each_core() {
    let update = EmulatedOperator::new(&compile_operator(probes::OPS, "update")).unwrap();
    let outcome = update
        .run_kernel(&describe_inputs([("total", &[4000, 1001]), ("step", &[1001])]), &Options::default())
        .unwrap();
    assert_eq!(outcome.traffic[1].bytes_read, u64::from(outcome.cores) * 1001 * 4);
}

#[test]
fn more_than_eight_merged_axes_are_rejected() {
    let pair = EmulatedOperator::new(&compile_operator(probes::OPS, "pair")).unwrap();
    let compute_tiling = |rank: usize| {
        let [a, b] = [0, 1].map(|parity| (0..rank).map(|axis| 1 + (axis + parity) % 2).collect::<Vec<_>>());
        pair.compute_tiling(&describe_inputs([("a", &a), ("b", &b)]), &Options::default())
    };
    compute_tiling(8).unwrap();
    let error = compute_tiling(9).unwrap_err().to_string();
    assert!(error.contains("OgPair: the result [2, 2, 2, 2, 2, 2, 2, 2, 2] has more than 8 axes"), "{error}");
}
