//! A CANN operator, from its `OpDef` to its results.

use std::sync::LazyLock;

use half::f16;
use ogdsl_sim::{Attr, Cache, Call, DType, Error, Operator, Options, Soc, Tensor, TensorDesc};

static OPERATOR: LazyLock<Operator> = LazyLock::new(|| {
    let files = [
        ("op_host/scaled_add.cpp", include_str!("scaled_add/op_host/scaled_add.cpp")),
        ("op_kernel/scaled_add.cpp", include_str!("scaled_add/op_kernel/scaled_add.cpp")),
        ("op_kernel/scaled_add_tiling.h", include_str!("scaled_add/op_kernel/scaled_add_tiling.h")),
    ];
    Operator::build(files.into_iter().collect(), files[0].0, files[1].0).unwrap_or_else(|error| panic!("{error}"))
});

fn make_ramp(n: usize, scale: f32, offset: f32) -> Vec<f32> {
    (0..n).map(|index| index as f32 * scale + offset).collect()
}

fn make_float_tensor(values: &[f32]) -> Tensor {
    Tensor::from_slice(DType::F32, [values.len()], values).unwrap()
}

fn make_shape_only_call(n: usize) -> Call<'static> {
    Call::new().input("x", TensorDesc::new(DType::F32, [n])).input("count", TensorDesc::new(DType::F32, [n]))
}

#[test]
fn computes_at_every_size_from_many_threads() {
    std::thread::scope(|scope| {
        for n in [0, 1, 7, 1025, 200_003] {
            scope.spawn(move || {
                let (x, bias) =
                    (make_float_tensor(&make_ramp(n, 1.0, 0.0)), make_float_tensor(&make_ramp(n, 0.0, 0.5)));
                let call = Call::new().input("x", &x).input("count", &x);
                for (call, y) in [
                    (call.clone(), make_ramp(n, 2.0, 0.0)),
                    (call.input("bias", &bias).attr("alpha", Attr::Float(3.0)), make_ramp(n, 3.0, 0.5)),
                ] {
                    let outcome = OPERATOR.run(&call, &Options::default()).unwrap_or_else(|error| panic!("{error}"));
                    assert_eq!(
                        outcome.outputs,
                        [
                            ("y".into(), make_float_tensor(&y)),
                            ("count".into(), make_float_tensor(&make_ramp(n, 1.0, 1.0)))
                        ]
                    );
                }
            });
        }
    });
}

#[test]
fn builds_the_signature_of_the_argument_types() {
    let x = Tensor::from_slice(DType::F16, [], &[f16::from_f32(1.5)]).unwrap();
    let outcome = OPERATOR.run(&Call::new().input("x", &x).input("count", &x), &Options::default()).unwrap();
    assert_eq!(outcome.output("y").unwrap().to_vec::<f16>(), [f16::from_f32(3.0)]);
}

#[test]
fn tiling_uses_the_platforms_core_count() {
    for (soc, cores) in [(Soc::Ascend910B2, 48), (Soc::Ascend910B4, 40)] {
        let tiling = OPERATOR
            .compute_tiling(&make_shape_only_call(100_000_000), &Options { soc, ..Options::default() })
            .unwrap();
        assert_eq!((tiling.block_dim, tiling.key, &tiling.data[..8]), (cores, 3, &100_000_000i64.to_le_bytes()[..]));
    }
}

#[test]
fn a_failed_tiling_shows_its_log() {
    let error = OPERATOR
        .run(&make_shape_only_call(8).output("y", TensorDesc::new(DType::F32, [9])), &Options::default())
        .unwrap_err();
    assert!(matches!(error, Error::Host { .. }));
    assert_eq!(error.to_string(), "tiling of ScaledAdd failed: y is not shaped like x");
}

#[test]
fn invalid_calls_give_specific_errors() {
    let bytes = TensorDesc::new(DType::I8, [8]);
    for (call, message) in [
        (make_shape_only_call(8).input("bais", bytes.clone()), "unknown input `bais`; the nearest is `bias`"),
        (make_shape_only_call(8).input("bias", bytes), "does not take (x: f32, bias: i8, count: f32)"),
        (make_shape_only_call(8).attr("alpha", Attr::Int(1)), "`alpha` is a Float"),
        (make_shape_only_call(8).output("count", TensorDesc::new(DType::F32, [4])), "`count` is in place"),
        (make_shape_only_call(1 << 50), "past the limit"),
        (Call::new(), "needs the input `x`"),
    ] {
        let error = OPERATOR.run(&call, &Options::default()).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn a_shape_only_launch_has_the_same_modelled_time() {
    let (n, options) = (300_001, Options { time: Some(Cache::Cold), ..Options::default() });
    let x = make_float_tensor(&make_ramp(n, 1.0, 0.0));
    let real = OPERATOR.run(&Call::new().input("x", &x).input("count", &x), &options).unwrap();
    let ones = OPERATOR.run(&make_shape_only_call(n), &options).unwrap();
    assert!(ones.outputs.is_empty() && ones.report.is_some());
    assert_eq!((&ones.report, &ones.traffic), (&real.report, &real.traffic));
    let y = ones.traffic.iter().find(|traffic| traffic.name == "y").unwrap();
    assert_eq!((y.written.len(), &y.written[0], y.bytes_written), (1, &(0..4 * n as u64), 4 * n as u64));
    assert_eq!(OPERATOR.run(&make_shape_only_call(0), &options).unwrap().report.unwrap().bytes_written, 0);
}
