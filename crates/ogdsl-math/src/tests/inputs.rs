//! Inputs: the special values first, then a seeded sample of the whole domain.

use std::f32::consts::{FRAC_PI_2, PI};

use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

/// How many inputs each function gets: 2 to the power `OGDSL_SWEEP`, which is 18 unless set.
pub fn get_sample_count() -> usize {
    1 << std::env::var("OGDSL_SWEEP").map_or(18, |bits| bits.parse().expect("OGDSL_SWEEP is a number of bits"))
}

fn create_rng() -> SmallRng {
    SmallRng::seed_from_u64(910)
}

pub fn list_special_floats() -> Vec<f32> {
    let small = [0.0, 1e-45, f32::MIN_POSITIVE, 1e-20, 0.1, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 4.0, FRAC_PI_2, PI, 10.0];
    let large = [88.0, 89.0, 100.0, 128.0, 5500.0, 1e20, f32::MAX, f32::INFINITY, f32::NAN];
    let integer_limits = [23, 24, 31, 32, 63].map(|n| 2f32.powi(n));
    let centers = small.into_iter().chain(large).chain(integer_limits);
    centers.flat_map(|x| [x.next_down(), x, x.next_up()]).flat_map(|x| [x, -x]).collect()
}

/// One float from each of [`get_sample_count`] equal ranges of bit patterns, so a count of 2^32 gives them all.
pub fn generate_floats() -> impl Iterator<Item = f32> {
    let (mut rng, stride) = (create_rng(), (1 << 32) / get_sample_count());
    let sample =
        (0..get_sample_count()).map(move |i| f32::from_bits((i * stride + rng.random_range(0..stride)) as u32));
    list_special_floats().into_iter().chain(sample)
}

fn draw_any_float(rng: &mut SmallRng) -> f32 {
    f32::from_bits(rng.random())
}

/// A float whose exponent is within `max_exponent_difference` of that of `x`.
fn draw_nearby_float(rng: &mut SmallRng, x: f32, max_exponent_difference: i32) -> f32 {
    x * rng.random_range(-2.0..2.0) * 2f32.powi(rng.random_range(-max_exponent_difference..=max_exponent_difference))
}

/// Unrelated floats mostly give trivial results, so most pairs are related.
pub fn generate_float_pairs() -> impl Iterator<Item = (f32, f32)> {
    let mut rng = create_rng();
    let sample = (0..get_sample_count()).map(move |i| {
        let x = match i % 3 {
            0 => 1.0 + draw_nearby_float(&mut rng, 1e-3, 10),
            1 => draw_nearby_float(&mut rng, 1.0, 2),
            _ => draw_any_float(&mut rng),
        };
        let y = match i % 5 {
            0 => draw_any_float(&mut rng),
            1 => draw_nearby_float(&mut rng, x, 1),
            2 => draw_nearby_float(&mut rng, x, 30),
            // Exponents that take the powers of x across the whole range.
            3 => rng.random_range(-150.0..130.0) / x.abs().log2(),
            _ => (rng.random_range(-150.0..130.0) / x.abs().log2()).round(),
        };
        (x, y)
    });
    list_all_pairs(list_special_floats()).chain(sample)
}

/// [`generate_float_pairs`], and dividends next to the product of the divisor and an integer, a tie or a power of two.
pub fn generate_division_pairs() -> impl Iterator<Item = (f32, f32)> {
    let mut rng = create_rng();
    let sample = (0..get_sample_count()).map(move |index| {
        let (short_integer, any_quotient) = (rng.random::<u32>() >> rng.random_range(7..32), draw_any_float(&mut rng));
        let divisor = f32::from_bits(rng.random::<u32>() & !0 << (rng.random_range(0..2) * rng.random_range(0..24)));
        let quotient = match index % 5 {
            0 => f64::from(short_integer) / 2.0,
            1 => (f64::from(short_integer) + 0.5) * f64::from(1e-45f32),
            2 => f64::from(any_quotient).midpoint(any_quotient.next_up().into()),
            3 => 2f64.powi(rng.random_range(-151..=128)),
            _ => {
                let dividend = f32::from_bits(f32::MAX.to_bits() - rng.random_range(0..4));
                return (dividend, (dividend / short_integer as f32).next_up());
            }
        };
        let product = (quotient * f64::from(divisor)) as f32;
        (f32::from_bits(product.to_bits().wrapping_add_signed(rng.random_range(-1..=1))), divisor)
    });
    generate_float_pairs().chain(sample)
}

pub fn list_all_pairs<T: Copy>(values: Vec<T>) -> impl Iterator<Item = (T, T)> {
    let n = values.len();
    (0..n * n).map(move |i| (values[i / n], values[i % n]))
}

/// Pairs of integers of `bits` bits and of every length, to be narrowed with `as`.
pub fn generate_integer_pairs(bits: u32) -> impl Iterator<Item = (i64, i64)> {
    let powers = (0..bits).map(|n| 1i64 << n);
    let specials = powers.flat_map(|p| [p.wrapping_sub(1), p, p + 1]).flat_map(|n| [n, n.wrapping_neg()]);
    let mut rng = create_rng();
    let sample = (0..get_sample_count()).map(move |i| {
        let [a, b] = [(); 2].map(|()| rng.random::<i64>() >> rng.random_range(64 - bits..64));
        // Division is hardest next to a multiple.
        let multiple = a.checked_div(b).unwrap_or(0).wrapping_mul(b);
        (if i % 2 == 0 { a } else { multiple.wrapping_add(rng.random_range(-1..=1)) }, b)
    });
    list_all_pairs(specials.collect()).chain(sample)
}
