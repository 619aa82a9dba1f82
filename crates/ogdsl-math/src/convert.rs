//! The `as` conversions that are not single instructions.

use crate::{int32, int64, vector};

const TWO_TO_31: f32 = 2147483648.0;

/// `x as u32`.
pub fn f32_to_u32(x: f32) -> u32 {
    let upper_range_result = ((x - TWO_TO_31) as i32).wrapping_add(i32::MIN);
    (if x >= TWO_TO_31 { upper_range_result } else { int32::max(x as i32, 0) }) as u32
}

/// `a as f32`. Both parts are exact, so only their sum rounds.
pub fn u32_to_f32(a: u32) -> f32 {
    vector::shr(a as i32, 16) as f32 * 65536.0 + (a as i32 & 0xffff) as f32
}

/// `x as i64`.
pub fn f32_to_i64(x: f32) -> i64 {
    let magnitude = vector::min(vector::abs(x), TWO_TO_31 * int64::TWO_TO_32);
    let high = vector::trunc(magnitude * (1.0 / int64::TWO_TO_32));
    let low = f32_to_u32(magnitude - high * int64::TWO_TO_32);
    // Converted as a negative number, a high half of 2^31 does not saturate.
    let integer_magnitude = vector::from_halves(low as i32, (-high as i32).wrapping_neg());
    if x >= TWO_TO_31 * int64::TWO_TO_32 { i64::MAX } else { int64::negate_if(x < 0.0, integer_magnitude) }
}

/// `a as f32`: the sum of two exact parts of 24 bits, which rounds once.
pub fn i64_to_f32(a: i64) -> f32 {
    let (low, high) = vector::halves(a);
    let short_result = (vector::shl(high, 8) | vector::shr(low, 24)) as f32 * 16777216.0 + (low & 0xff_ffff) as f32;
    // In a long number, all that matters of the last 16 bits is whether any is set.
    let sticky = int32::min(low & 0xffff, 1);
    let middle = vector::shr(vector::shl(high, 24), 8) | vector::shr(low, 16) | sticky;
    let top = vector::sar(high, 8) as f32;
    if vector::abs(top) < 64.0 { short_result } else { (top * 16777216.0 + middle as f32) * 65536.0 }
}

/// `a as i64`.
pub fn i32_to_i64(a: i32) -> i64 {
    vector::from_halves(a, vector::sar(a, 31))
}

/// `a as i64`.
pub fn u32_to_i64(a: u32) -> i64 {
    vector::from_halves(a as i32, 0)
}

/// `a as i32`.
pub fn i64_to_i32(a: i64) -> i32 {
    vector::halves(a).0
}
