//! Activations, losses and optimizers.

use std::f64::consts::{FRAC_2_PI, SQRT_2, TAU};

use itertools::iproduct;

use super::case::Distribution::{Absent, Normal, OneOf, Uniform, WithSpecials};
use super::case::{SHAPE, build_case, symmetric_range};
use super::precision::Rule::{Relative, Standard};
use super::run::check_operator;
use super::{BENCH_DISTRIBUTIONS, INFINITY, NAN, ZEROS};

#[test]
fn sigmoid_matches_its_reference() {
    check_operator("sigmoid", Standard, BENCH_DISTRIBUTIONS.map(|x| build_case([x])), |point| {
        point.get_reals::<1>().map(|x| 1.0 / (1.0 + (-x).exp()))
    });
}

/// The tanh in the approximate GELU.
fn compute_gelu_tanh(x: f64) -> f64 {
    (FRAC_2_PI.sqrt() * (x + 0.044715 * x.powi(3))).tanh()
}

#[test]
fn gelu_matches_its_reference() {
    let cases =
        |approximate| BENCH_DISTRIBUTIONS.map(|x| build_case([x]).with_scalars(&[("approximate", approximate)]));
    check_operator("gelu", Standard, cases(1.0), |point| {
        point.get_reals::<1>().map(|x| x / 2.0 * (1.0 + compute_gelu_tanh(x)))
    });
    check_operator("gelu", Standard, cases(0.0), |point| point.get_reals::<1>().map(|x| x * compute_normal_cdf(x)));
}

fn compute_normal_cdf(x: f64) -> f64 {
    libm::erfc(-x / SQRT_2) / 2.0
}

/// cann-bench's rule allows an absolute error in small results, which would hide a cancellation.
#[test]
fn gelu_does_not_cancel_for_negative_inputs() {
    let cases = || [Uniform(-12.0, -3.0), OneOf(&[-6.0])];
    check_operator("gelu", Relative, cases().map(|x| build_case([x])), |point| {
        point.get_reals::<1>().map(|x| x * compute_normal_cdf(x))
    });
    check_operator("gelu_grad", Relative, cases().map(|x| build_case([OneOf(&[1.0]), x])), |point| {
        let [_, x] = point.get_reals();
        [compute_normal_cdf(x) + x * (-x * x / 2.0).exp() / TAU.sqrt()]
    });
}

#[test]
fn gelu_grad() {
    let cases = [symmetric_range(7.0), WithSpecials(0.2, &[NAN])]
        .map(|data| build_case([data; 2]).with_scalars(&[("approximate", 1.0)]));
    check_operator("gelu_grad", Standard, cases, |point| {
        let [dy, x] = point.get_reals();
        let (tanh, slope) = (compute_gelu_tanh(x), FRAC_2_PI.sqrt() * (1.0 + 3.0 * 0.044715 * x * x));
        [dy * ((1.0 + tanh) / 2.0 + x / 2.0 * (1.0 - tanh * tanh) * slope)]
    });
}

#[test]
fn softplus_matches_its_reference() {
    let data =
        [Normal(0.0, 1.0), Normal(10.0, 25.0), Normal(-100.0, 25.0), Normal(100.0, 25.0), symmetric_range(100.0)];
    let cases = iproduct!(data, [(1.0, 20.0), (1.0, INFINITY), (2.0, 5.0), (-0.3, 20.0)])
        .map(|(x, (beta, threshold))| build_case([x]).with_scalars(&[("beta", beta), ("threshold", threshold)]));
    check_operator("softplus", Standard, cases, |point| {
        let ([x], beta) = (point.get_reals(), point.get_scalar("beta"));
        [if beta * x > point.get_scalar("threshold") { x } else { (beta * x).exp().ln_1p() / beta }]
    });
}

#[test]
fn bce_with_logits() {
    let (optional, y) = ([symmetric_range(1.0), Absent], &[1, 8, 16, 21][..]);
    let cases = iproduct!([symmetric_range(1.0), symmetric_range(100.0)], optional, optional, [y, &[21]])
        .map(|(x, w, p, shape)| build_case([x, Uniform(0.0, 1.0), w, p]).with_shapes([y, y, shape, shape]));
    check_operator("bce_with_logits", Standard, cases, |point| {
        let ([x, y], ln_sigmoid) = (point.get_reals(), |x: f64| -(-x).exp().ln_1p());
        [-point.get_real_or(2, 1.0) * (point.get_real_or(3, 1.0) * y * ln_sigmoid(x) + (1.0 - y) * ln_sigmoid(-x))]
    });
}

#[test]
fn smooth_l1() {
    let cases = iproduct!([symmetric_range(5.0), OneOf(&[0.0, 1.0, 2.5])], [1.0, 2.5, 0.0])
        .map(|(data, beta)| build_case([data; 2]).with_scalars(&[("beta", beta)]));
    check_operator("smooth_l1", Standard, cases, |point| {
        let ([x, y], beta) = (point.get_reals(), point.get_scalar("beta"));
        [if (x - y).abs() < beta { (x - y).powi(2) / (2.0 * beta) } else { (x - y).abs() - beta / 2.0 }]
    });
}

const ADAM: [&str; 6] = ["lr", "beta1", "beta2", "weight_decay", "epsilon", "maximize"];

fn name_adam_scalars(values: [f64; 6]) -> Vec<(&'static str, f64)> {
    ADAM.into_iter().zip(values).collect()
}

#[test]
fn apply_adam_w() {
    let ranges = [0.1, 5.0, 1000.0, 65504.0].map(|bound| {
        [symmetric_range(bound), symmetric_range(bound), symmetric_range(bound / 10.0), Uniform(0.0, bound / 10.0)]
    });
    let [.., infinities, nans] = BENCH_DISTRIBUTIONS;
    let special = [[ZEROS; 4], [nans; 4], [infinities, infinities, symmetric_range(1.0), Uniform(0.0, 1.0)]];
    let scalars = [
        ([1e-3, 0.9, 0.999, 0.0, 1e-8, 0.0], 1.0),
        ([0.1, 0.5, 0.9, 0.5, 1e-4, 1.0], 7.0),
        ([0.01, 0.0, 0.5, 0.01, 0.0, 0.0], 1.0),
        ([1e-4, 0.99, 0.99, 0.1, 1e-6, 0.0], 1000.0),
    ];
    let cases = iproduct!(ranges.into_iter().chain(special), scalars).map(|(lanes, (scalars, step))| {
        build_case(lanes).with_scalars(&name_adam_scalars(scalars)).with_scalars(&[("step", step)])
    });
    check_operator("apply_adam_w", Standard, cases, |point| {
        let ([w, g, m, v], step) = (point.get_reals(), point.get_scalar("step"));
        let [lr, beta1, beta2, decay, epsilon, _] = ADAM.map(|name| point.get_scalar(name));
        let m = (beta1 * m + (1.0 - beta1) * g) / (1.0 - beta1.powf(step));
        let v = (beta2 * v + (1.0 - beta2) * g * g) / (1.0 - beta2.powf(step));
        let change = m / (v.sqrt() + epsilon) + if decay == 0.0 { 0.0 } else { decay * w };
        [if point.get_flag("maximize") { w + lr * change } else { w - lr * change }]
    });
}

#[test]
fn apply_adam_w_v2() {
    let (signed, square, with_negative_infinities) =
        (symmetric_range(5.0), Uniform(0.0, 5.0), WithSpecials(0.1, &[-INFINITY]));
    let states = [(signed, 1.0), (signed, 37.0), (signed, 10000.0), (with_negative_infinities, 2.0)];
    let scalars = [[1e-3, 0.9, 0.999, 1e-2, 1e-8, 0.0], [0.1, 0.6, 0.9, 0.5, 1e-30, 1.0]];
    let maxima = [(Absent, 0.0), (square, 0.0), (square, 1.0)];
    let cases = iproduct!(states, scalars, maxima).map(|((data, step), scalars, (max_v, amsgrad))| {
        let lanes = build_case([data, data, square, max_v, data, Uniform(step, step)]);
        lanes
            .with_shapes([SHAPE, SHAPE, SHAPE, SHAPE, SHAPE, &[1]])
            .with_scalars(&name_adam_scalars(scalars))
            .with_scalars(&[("amsgrad", amsgrad)])
    });
    // With `beta1` 0, a large `m` must not absorb the gradient that replaces it.
    let replaced = build_case([signed, symmetric_range(60000.0), square, square, symmetric_range(0.1), OneOf(&[1.0])])
        .with_scalars(&[("beta1", 0.0)]);
    check_operator("apply_adam_w_v2", Standard, cases.chain([replaced]), |point| {
        let ([w, m, v], [max_v, g, step]) = (point.get_reals(), [3, 4, 5].map(|lane| point.get_real_or(lane, NAN)));
        let [lr, beta1, beta2, decay, epsilon, _] = ADAM.map(|name| point.get_scalar(name));
        let g = if point.get_flag("maximize") { -g } else { g };
        let (m, v) = (m + (1.0 - beta1) * (g - m), beta2 * v + (1.0 - beta2) * g * g);
        let (max_v, used) = if point.get_flag("amsgrad") { (max_v.max(v), max_v.max(v)) } else { (max_v, v) };
        let deviation = used.sqrt() / (1.0 - beta2.powf(step + 1.0)).sqrt() + epsilon;
        [w * (1.0 - lr * decay) - lr / (1.0 - beta1.powf(step + 1.0)) * m / deviation, m, v, max_v]
    });
}
