//! The corrected quotients and roots against Rust's, with each result that Div and Sqrt may return.

use super::exact::to_comparable_bits;
use super::{device, inputs};
use crate::{bit_exact, vector};

/// Every call rounds correctly, away from zero, or toward zero.
const PATTERNS: [u64; 3] = [0, u64::MAX / 3, u64::MAX / 3 * 2];

#[track_caller]
fn check_quotient(a: f32, b: f32) {
    for pattern in PATTERNS {
        let actual = device::with_misrounding(pattern, || bit_exact::div(a, b));
        assert_eq!(to_comparable_bits(actual), to_comparable_bits(a / b), "{a:e} / {b:e} with pattern {pattern:x}");
    }
}

#[test]
fn quotients_are_correctly_rounded() {
    inputs::generate_division_pairs().for_each(|(a, b)| check_quotient(a, b));
}

/// With integer significands, `A * 2^25 = M * B ± 1` for an odd `M` is as near to a tie as a quotient can be.
#[test]
fn quotients_nearest_to_a_tie_are_correctly_rounded() {
    for divisor in (1u64 << 23 | 1..1 << 24).step_by(((1 << 22) / inputs::get_sample_count()).max(1) * 2) {
        let inverse = (0..5).fold(divisor, |x, _| x.wrapping_mul(2u64.wrapping_sub(x.wrapping_mul(divisor))));
        for midpoint in [inverse, inverse.wrapping_neg()].map(|it| it % (1 << 24) + (1 << 24)) {
            check_quotient((midpoint * divisor) as f32, divisor as f32);
        }
    }
}

#[test]
fn quotients_by_constants_are_correctly_rounded() {
    let short_divisors = (1..512u16).flat_map(|it| [1.0, -1.0 / 65536.0, 1024.0].map(|scale| f32::from(it) * scale));
    let divisors: Vec<_> = short_divisors.chain(inputs::list_special_floats()).collect();
    let special_pairs = inputs::list_special_floats().into_iter().flat_map(|a| divisors.iter().map(move |&b| (a, b)));
    for (a, b) in inputs::generate_floats().zip(divisors.iter().copied().cycle()).chain(special_pairs) {
        vector::with_constant_operand(b, || check_quotient(a, b));
    }
}

#[test]
fn roots_are_correctly_rounded() {
    let powers = (-149..128).map(|exponent| 2f64.powi(exponent) as f32);
    let squares = (1..4096u16).map(|root| f32::from(root).powi(2));
    for x in inputs::generate_floats().chain(powers.chain(squares).flat_map(|x| [x.next_down(), x, x.next_up()])) {
        for pattern in PATTERNS {
            let actual = device::with_misrounding(pattern, || bit_exact::sqrt(x));
            assert_eq!(to_comparable_bits(actual), to_comparable_bits(x.sqrt()), "{x:e} with pattern {pattern:x}");
        }
    }
}

#[test]
fn negation_changes_only_the_sign_bit() {
    inputs::generate_floats().for_each(|x| assert_eq!(bit_exact::neg(x).to_bits(), x.to_bits() ^ 1 << 31));
}
