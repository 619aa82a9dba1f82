//! The error function and its complement.

use super::{ROUNDING_BIAS, compute_exp_residual, multiply_by_sign};
use crate::vector;

/// The error function.
///
/// It is computed as `1 - erfc`, which makes it almost correctly rounded near ±1, where `1 + erf(x)` magnifies its error.
pub fn erf(x: f32) -> f32 {
    let magnitude = vector::min(vector::abs(x), 4.0);
    let numerator = ((327.8746 * magnitude + 1485.4603) * magnitude + 2401.3943) * magnitude + 439.94998;
    let denominator = ((magnitude - 341.20822) * magnitude - 1711.4697) * magnitude - 3426.9585;
    let ln_erfc = magnitude * vector::div(numerator, denominator) - magnitude;
    // The bound is the correctly rounded power where that is next to 1.
    let erfc = vector::max(vector::exp(ln_erfc), ln_erfc + 1.0);
    multiply_by_sign(1.0 - erfc - compute_exp_residual(ln_erfc, erfc), x)
}

/// `1 - erf(x)`, without the cancellation.
pub fn erfc(x: f32) -> f32 {
    // erfc(a) = exp(-a²) / (1 + 13a/8 + a R(a)) for a rational R. The divisor absorbs the rounding error of a².
    // At the bound, Exp underflows to zero, whose quotient is exact.
    let magnitude = vector::min(vector::abs(x), 10.25);
    let head = magnitude + ROUNDING_BIAS / 256.0 - ROUNDING_BIAS / 256.0;
    let tail = magnitude - head;
    let square = magnitude * magnitude;
    let square_error = head * head - square + tail * (magnitude + head);
    let numerator = (((0.14743188 * magnitude + 0.034207612) * magnitude - 2.831446) * magnitude - 10.468869)
        * magnitude
        - 15.255008;
    let denominator =
        (((magnitude + 7.0081563) * magnitude + 22.406733) * magnitude + 37.980526) * magnitude + 30.71764;
    let (divisor_head, divisor_tail) =
        (head * 1.625 + 1.0, magnitude * vector::div(numerator, denominator) + tail * 1.625);
    let positive_erfc =
        vector::div(vector::exp(-square), divisor_head + (divisor_tail + (divisor_head + divisor_tail) * square_error));
    if x < 0.0 { 2.0 - positive_erfc } else { positive_erfc }
}
