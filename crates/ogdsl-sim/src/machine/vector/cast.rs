//! `Cast`: which conversions A2 has, and how each rounds.

use bytemuck::Pod;
use half::{bf16, f16};
use strum::{Display, VariantArray};

use super::float::Float;
use super::map::map_unary;
use crate::machine::violation::{CheckResult, ensure, violation};
use crate::tensor::DType::{self, *};

/// `RoundMode`, in the vendor's order.
#[derive(Clone, Copy, Display, PartialEq, VariantArray)]
#[strum(prefix = "CAST_", serialize_all = "UPPERCASE")]
enum Rounding {
    None,
    Rint,
    Floor,
    Ceil,
    Round,
    Trunc,
    Odd,
}

pub fn check_cast(from: DType, to: DType, mode: u32) -> CheckResult {
    let modes = match (from, to) {
        (F32, F16) => Rounding::VARIANTS,
        (F32, F32 | Bf16 | I16 | I32 | I64) | (F16, I16 | I32) | (Bf16, I32) | (I64, F32) => &Rounding::VARIANTS[1..6],
        (F16, I8 | U8) | (I16, F16) | (I32, F32) => &Rounding::VARIANTS[..6],
        (F16 | Bf16 | I16, F32) | (I8 | U8, F16) | (I32, I16 | I64) | (I64, I32) => &[Rounding::None],
        (I32, F16) => return Err(violation!(Refused, "i32 to f16 is scaled by SetDeqScale, which is not modelled")),
        _ => return Err(violation!(Type, "A2 has no cast from {from} to {to}")),
    };
    let format_modes = || modes.iter().map(Rounding::to_string).collect::<Vec<_>>().join(", ");
    let is_legal = Rounding::VARIANTS.get(mode as usize).is_some_and(|mode| modes.contains(mode));
    ensure!(is_legal, Type, "{from} to {to} takes only {}; any other mode leaves dst unwritten", format_modes());
    Ok(())
}

/// Casts to integers saturate and give 0 for NaN, just as `as` does.
pub fn convert_elements(from: DType, to: DType, mode: u32, source: &[u8], out: &mut [u8]) {
    let mode = Rounding::VARIANTS[mode as usize];
    match (from, to) {
        (F32, F32) => convert_to_integral(mode, source, out, |source: f32| source, |source| source + 0.0),
        (F32, I16) => convert_to_integral(mode, source, out, |source: f32| source, |source| source as i16),
        (F32, I32) => convert_to_integral(mode, source, out, |source: f32| source, |source| source as i32),
        (F32, I64) => convert_to_integral(mode, source, out, |source: f32| source, |source| source as i64),
        (F16, I8) => convert_to_integral(mode, source, out, f16::to_f32, |source| source as i8),
        (F16, U8) => convert_to_integral(mode, source, out, f16::to_f32, |source| source as u8),
        (F16, I16) => convert_to_integral(mode, source, out, f16::to_f32, |source| source as i16),
        (F16, I32) => convert_to_integral(mode, source, out, f16::to_f32, |source| source as i32),
        (Bf16, I32) => convert_to_integral(mode, source, out, bf16::to_f32, |source| source as i32),
        (F32, F16) => convert_to_float(mode, source, out, f16::from_f32, f64::from),
        (F32, Bf16) => convert_to_float(mode, source, out, bf16::from_f32, f64::from),
        (I16, F16) => convert_to_float(mode, source, out, |source: i16| f16::from_f32(source.into()), f64::from),
        (I32, F32) => convert_to_float(mode, source, out, |source: i32| source as f32, f64::from),
        (I64, F32) => convert_to_float(mode, source, out, |source: i64| source as f32, to_f64_with_sticky_bit),
        (F16, F32) => map_unary(out, source, f16::to_f32),
        (Bf16, F32) => map_unary(out, source, bf16::to_f32),
        (I16, F32) => map_unary(out, source, |source: i16| f32::from(source)),
        (I8, F16) => map_unary(out, source, |source: i8| f16::from_f32(source.into())),
        (U8, F16) => map_unary(out, source, |source: u8| f16::from_f32(source.into())),
        (I32, I16) => map_unary(out, source, |source: i32| source.clamp(i16::MIN.into(), i16::MAX.into()) as i16),
        (I32, I64) => map_unary(out, source, |source: i32| i64::from(source)),
        (I64, I32) => map_unary(out, source, |source: i64| source.clamp(i32::MIN.into(), i32::MAX.into()) as i32),
        _ => unreachable!("{from} to {to} was checked"),
    }
}

/// Rounds each element to an integral value in `mode`, then converts it with `narrow`.
fn convert_to_integral<A: Pod, D: Pod>(
    mode: Rounding,
    source: &[u8],
    out: &mut [u8],
    widen: impl Fn(A) -> f32,
    narrow: impl Fn(f32) -> D,
) {
    match mode {
        Rounding::Floor => map_unary(out, source, |source| narrow(round_down(widen(source)))),
        Rounding::Ceil => map_unary(out, source, |source| narrow(-round_down(-widen(source)))),
        Rounding::Trunc => {
            map_unary(out, source, |source| narrow(round_down(widen(source).abs()).copysign(widen(source))))
        }
        Rounding::Round => map_unary(out, source, |source| narrow(widen(source).round())),
        _ => map_unary(out, source, |source| narrow(round_ties_even(widen(source)))),
    }
}

/// The same as `f32::round_ties_even`, which on baseline x86-64 is a library call that does not vectorize.
fn round_ties_even(value: f32) -> f32 {
    const MIN_WITHOUT_FRACTION: f32 = (1 << 23) as f32;
    if value.abs() < MIN_WITHOUT_FRACTION {
        (value.abs() + MIN_WITHOUT_FRACTION - MIN_WITHOUT_FRACTION).copysign(value)
    } else {
        value
    }
}

fn round_down(value: f32) -> f32 {
    let nearest = round_ties_even(value);
    if nearest > value { nearest - 1.0 } else { nearest }
}

/// An `f64` that rounds to `f32` as `value` does in every mode: low bits that would not fit are folded into one.
fn to_f64_with_sticky_bit(value: i64) -> f64 {
    const LOW_BITS: u64 = (1 << 11) - 1;
    let magnitude = value.unsigned_abs();
    let folded = if magnitude >> 53 != 0 && magnitude & LOW_BITS != 0 {
        magnitude & !LOW_BITS | (LOW_BITS + 1)
    } else {
        magnitude
    };
    (folded as f64).copysign(value as f64)
}

/// Converts to a float type that may not represent the value. The directed modes compute the nearest value first, then
/// choose between it and its neighbor.
fn convert_to_float<A: Pod, D: Float>(
    mode: Rounding,
    source: &[u8],
    out: &mut [u8],
    nearest: impl Fn(A) -> D,
    exact: impl Fn(A) -> f64,
) {
    if matches!(mode, Rounding::None | Rounding::Rint) {
        return map_unary(out, source, nearest);
    }
    map_unary(out, source, |source| {
        let (rounded, exact) = (nearest(source), exact(source));
        let magnitude = |value: D| f64::from(value.to_f32().abs());
        if magnitude(rounded) == exact.abs() || exact.is_nan() {
            return rounded;
        }
        let toward_zero = if magnitude(rounded) > exact.abs() { rounded.add_ulps(-1) } else { rounded };
        let away_from_zero = toward_zero.add_ulps(1);
        let rounds_away = match mode {
            Rounding::Floor => exact < 0.0,
            Rounding::Ceil => exact > 0.0,
            Rounding::Odd => !toward_zero.is_odd(),
            Rounding::Round => {
                magnitude(rounded) > exact.abs()
                    || exact.abs() - magnitude(toward_zero) == magnitude(away_from_zero) - exact.abs()
            }
            _ => false,
        };
        if rounds_away { away_from_zero } else { toward_zero }
    });
}
