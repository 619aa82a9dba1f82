//! Derived backward operators: their lanes, their branches and their errors.

mod rules;

use itertools::{Itertools, izip};
use ogdsl::compiler::driver::check_source;
use ogdsl::compiler::ir::interface::{ArgumentSource, Lane};
use ogdsl::compiler::{Checked, Constant, Diagnostic, Library};
use ogdsl::emulate::{Arguments, EmulatedOperator};
use ogdsl::sim::{Cache, DType, Options, Tensor, TensorDesc};
use rand::prelude::*;

use crate::common::{compile_catalogue_operator, compile_operator};
use crate::values::{build_f32_tensor, build_tensor, call_operator, read_reals, run_operator};

#[ogdsl::ops]
mod probes {
    use ogdsl::prelude::*;

    /// Each output has an infinite or NaN slope in the branch that is not taken.
    #[op(grad)]
    pub fn guarded(p: f32, q: f32, r: f32, s: f32, t: f32) -> (f32, f32, f32, f32, f32) {
        let (root, logarithm) = (q.sqrt(), r.ln());
        (
            if p == 0.0 { 0.0 } else { 1.0 / p },
            if q > 0.0 { root * root + root } else { 3.0 * q },
            if r > 2.0 { logarithm } else { r } + if r > 0.5 { 2.0 * logarithm } else { 0.0 },
            relu(s).sqrt() + s.sqrt().floor(),
            minimum((100.0 * t).exp(), 2.0),
        )
    }

    /// The gradient of `complex_mul`, written by hand.
    #[op]
    pub fn written(gr: f32, gi: f32, ur: f32, ui: f32, vr: f32, vi: f32) -> (f32, f32, f32, f32) {
        (gr * vr + gi * vi, gi * vr - gr * vi, gr * ur + gi * ui, gi * ur - gr * ui)
    }

    #[op(grad, dtypes(f32, f16))]
    pub fn mixed(total: &mut f32, count: i32, x: f32, bias: Option<f32>, #[attr] rate: f32) -> (bool, f32) {
        let square = x * x * count as f32 + bias.unwrap_or(0.0) * x;
        *total *= rate * x;
        (x > 0.0, square)
    }
}

#[test]
fn the_gradient_of_complex_mul_has_the_bits_of_the_written_one() {
    let mut rng = StdRng::seed_from_u64(29);
    let special = [0.0, -0.0, 1.0, -1.0, 1e-45, f32::MAX, f32::INFINITY, f32::NAN];
    let mut draw_value = || if rng.random() { rng.random_range(-3.0..3.0) } else { *special.choose(&mut rng).unwrap() };
    let rows = (0..20_000).map(|_| [(); 6].map(|()| draw_value())).collect_vec();
    let lanes =
        (0..6).map(|lane| build_f32_tensor(&rows.iter().map(|row| row[lane].into()).collect_vec())).collect_vec();
    let outputs = run_operator(&compile_catalogue_operator("complex_mul_grad"), &lanes, &[]);
    assert_eq!(outputs.len(), 4);
    for (lane, output) in outputs.iter().enumerate() {
        for (actual, &row @ [gr, gi, ur, ui, vr, vi]) in izip!(output.to_vec::<f32>(), &rows) {
            let expected = <[f32; 4]>::from(probes::written(gr, gi, ur, ui, vr, vi))[lane];
            assert!(
                actual.to_bits() == expected.to_bits() || (actual.is_nan() && expected.is_nan()),
                "{row:?}: {actual}, {expected}"
            );
        }
    }
}

#[test]
fn the_gradient_of_complex_mul_is_no_slower_than_the_written_one() {
    let [derived, written] = [compile_catalogue_operator("complex_mul_grad"), compile_operator(probes::OPS, "written")]
        .map(|backward| {
            let emulated = EmulatedOperator::new(&backward).unwrap();
            [1000, 96 * 160 * 160, 192 * 320 * 320].map(|count| {
                let describe_lane = |lane: &Lane| (lane.name.clone(), TensorDesc::new(DType::F32, [count]).into());
                let inputs = backward.interface.inputs.iter().map(describe_lane).collect();
                let options = Options { time: Some(Cache::Warm), ..Options::default() };
                emulated
                    .run_kernel(&Arguments { inputs, ..Arguments::default() }, &options)
                    .unwrap()
                    .report
                    .unwrap()
                    .time_us
            })
        });
    assert!(izip!(derived, written).all(|(derived, written)| derived <= written), "{derived:?}, {written:?} us");
}

/// A loss scaler detects overflow by a NaN in a gradient, so a branch must propagate it.
#[test]
fn a_nan_reaches_the_gradient_of_an_activation_or_a_loss() {
    for (name, lanes) in [("sigmoid", 2), ("gelu", 2), ("softplus", 2), ("bce_with_logits", 3), ("smooth_l1", 3)] {
        let lanes = &[1.0, f64::NAN, 1.0].map(|value| build_f32_tensor(&[value]))[..lanes];
        assert!(
            read_reals(&run_operator(&compile_catalogue_operator(&format!("{name}_grad")), lanes, &[])[0])[0].is_nan(),
            "{name}"
        );
    }
}

#[test]
fn a_branch_not_taken_contributes_no_gradient() {
    let backward = compile_operator(probes::OPS, "guarded_grad");
    let (one, x) = (build_f32_tensor(&[1.0]), build_f32_tensor(&[-1.0, 0.0, 1.0, 4.0]));
    let actual = run_operator(&backward, [[&one; 5], [&x; 5]].concat(), &[]).iter().map(read_reals).collect_vec();
    assert_eq!(actual[0], [-1.0, 0.0, -1.0, -0.0625]);
    assert_eq!(actual[1], [3.0, 3.0, 1.5, 1.25]);
    assert_eq!(actual[2], [1.0, 1.0, 3.0, 0.75]);
    assert_eq!(actual[3], [0.0, 0.0, 0.5, 0.25]);
    assert_eq!(actual[4][1..], [100.0, 0.0, 0.0]);
}

#[test]
fn only_float_lanes_have_gradients_and_each_keeps_its_type() {
    let backward = compile_operator(probes::OPS, "mixed_grad");
    let (inputs, outputs) = (&backward.interface.inputs, &backward.interface.outputs);
    assert_eq!(inputs.iter().map(|lane| &lane.name).join(" "), "grad_square grad_total_out total count x bias");
    assert_eq!(outputs.iter().map(|lane| &lane.name).join(" "), "grad_total grad_x grad_bias");
    let link = backward.interface.gradient.as_ref().unwrap();
    assert_eq!((&*link.forward, &*link.of_outputs, &*link.of_inputs), ("mixed", &[1, 2][..], &[0, 2, 3][..]));

    let create_half = |value: f64| build_tensor(DType::F16, &[], [value]);
    let (count, x) = (build_tensor(DType::I32, &[], [5i64]), build_tensor(DType::F16, &[2], [3.0, -1.0]));
    let tensors = [create_half(2.0), create_half(4.0), create_half(7.0), count, x, create_half(10.0)];
    let run_backward = |lanes| run_operator(&backward, lanes, &[("rate", Constant::from_f32(0.5))]);
    let create_expected = |rows: [[f64; 2]; 3]| -> [Tensor; 3] { rows.map(|row| build_tensor(DType::F16, &[2], row)) };
    assert_eq!(run_backward(&tensors[..]), create_expected([[6.0, -2.0], [94.0, 14.0], [6.0, -2.0]]));
    assert_eq!(run_backward(&tensors[..5]), create_expected([[6.0, -2.0], [74.0, -6.0], [0.0, 0.0]]));
}

#[test]
fn an_underivable_gradient_is_an_error_at_its_token() {
    let cases = [
        ("#[op(grad)] pub fn f(n: i32) -> f32 { n as f32 }", "grad", "`f` has no gradient"),
        ("#[op(grad)] pub fn f(x: f32) -> bool { x > 0.0 }", "grad", "`f` has no gradient"),
        ("#[op(grad)] pub fn f(x: f32) -> f32 { f32::from_bits(x.to_bits() >> 1) }", "from_bits", "bits of a float"),
        ("#[op(grad)] pub fn f(x: f32) -> f32 { x * (x.to_bits() as f32) }", "as", "bits of a float"),
        ("#[op(grad, packed_outputs)] pub fn f(x: f32, y: f16) -> f32 { x * y.to_f32() }", "grad", "cannot be packed"),
        (
            "#[op(grad)] pub fn f(x: f32) -> f32 { x } #[op] pub fn f_grad(x: f32) -> f32 { x }",
            "f_grad",
            "two operators",
        ),
        (
            "#[op(grad, dtypes(i8, u8))] pub fn f<T: Number>(x: f32) -> (f32, T) { (x * T::MAX.cast::<f32>(), x.cast()) }",
            "grad",
            "do not tell",
        ),
    ];
    for (items, token, message) in cases {
        let source = format!("#[ogdsl::ops] mod m {{ use ogdsl::prelude::*; {items} }}");
        let errors = ogdsl::compile(&source, &Library::default()).unwrap_err();
        assert_eq!(errors[0].span.source_text().as_deref(), Some(token), "{items}: {errors:?}");
        assert!(errors[0].message.contains(message), "{items}: {errors:?}");
    }
}

#[test]
fn an_absent_output_gradient_contributes_nothing() {
    let backward = EmulatedOperator::new(&compile_catalogue_operator("complex_mul_grad_partial")).unwrap();
    let [one, two, infinity] = [1.0, 2.0, f64::INFINITY].map(|value| build_f32_tensor(&[value]));
    let lanes = [("grad_wr", &one), ("ur", &one), ("ui", &two), ("vr", &two), ("vi", &infinity)];
    let gradients = call_operator(&backward, &lanes, &[], None).iter().flat_map(read_reals).collect_vec();
    assert_eq!(gradients, [2.0, f64::NEG_INFINITY, 1.0, -2.0]);
}

/// Checks a module with a fixed operator `f`, and an operator `f_grad` with this signature and body.
fn check_hand_written(definition: &str) -> (Vec<Checked>, Vec<Diagnostic>) {
    let source = format!(
        "#[ogdsl::ops] mod m {{
            use ogdsl::prelude::*;
            #[op] pub fn f(x: f32, y: Option<f32>, #[attr] k: f32) -> f32 {{ x * y.unwrap_or(k) }}
            #[op] pub fn f_grad{definition}
        }}"
    );
    check_source(&source, &Library::default())
}

#[test]
fn a_hand_written_backward_operator_is_linked_by_name() {
    use ArgumentSource::{Attribute, Input, Output, OutputGradient};
    let get_link = |definition| {
        let gradient = check_hand_written(definition).0[1].interface.gradient.clone();
        gradient.map(|gradient| (gradient.arguments, gradient.of_inputs))
    };
    assert_eq!(
        get_link(
            "(#[attr] k: f32, out: f32, _x: f32, grad_out: f32) -> f32 { let grad_y = grad_out * out * k; grad_y }"
        ),
        Some((vec![Output(0), Input(0), OutputGradient(0), Attribute(0)], vec![1]))
    );
    assert_eq!(
        get_link("(grad_out: f32) -> (f32, f32) { (grad_out, -grad_out) }"),
        Some((vec![OutputGradient(0)], vec![0, 1]))
    );
    assert_eq!(get_link("(x: f32, norm: f32) -> f32 { x / norm }"), None);
}

#[test]
fn a_mismatch_in_a_hand_written_backward_operator_is_an_error() {
    let cases = [
        ("(grad_out: f32, z: f32) -> (f32, f32) { (grad_out, z) }", "its lane `z` matches nothing"),
        ("(grad_out: f32, y: f32) -> (f32, f32) { (grad_out, y) }", "requires the lane `y`, which may be absent"),
        ("(grad_out: &mut f32) { *grad_out = 0.0; }", "its lane `grad_out` is `&mut`"),
        ("(grad_out: f32, #[attr] k: i32) -> (f32, f32) { (grad_out, k as f32) }", "its attribute `k` matches nothing"),
        ("(grad_out: f32) -> f32 { -grad_out }", "its output `out` is the gradient of no input"),
        ("(grad_out: f32) -> (f32, f32) { let dx = -grad_out; (dx, 0.0) }", "its output `dx` is the gradient of no"),
        ("(grad_out: f32) -> (f32, f32) { let grad_y = -grad_out; (grad_y, 0.0) }", "the gradient of `y` twice"),
        ("(grad_out: f32, x: i32) -> (f32, f32) { (grad_out, x as f32) }", "its types match no signature"),
        ("(grad_out: f32) -> (f32, i32) { (grad_out, 0) }", "its types match no signature"),
    ];
    for (definition, message) in cases {
        let (_, errors) = check_hand_written(definition);
        assert_eq!(errors[0].span.source_text().as_deref(), Some("f_grad"), "{definition}: {errors:?}");
        assert!(errors[0].message.contains(message), "{definition}: {errors:?}");
    }
}
