//! The primitives that a device may misround, with a switch that lets the tests cover each result.

use std::cell::Cell;

thread_local! {
    static PATTERN: Cell<u64> = const { Cell::new(0) };
}

/// Runs `function` with misrounding primitives. Each call of one consumes two bits of `pattern`; 0 rounds correctly.
pub fn with_misrounding<T>(pattern: u64, function: impl FnOnce() -> T) -> T {
    PATTERN.set(pattern);
    let result = function();
    PATTERN.set(0);
    result
}

/// A pseudo-random pattern for the input with this `index`.
pub fn generate_pattern(index: usize) -> u64 {
    (index as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(24)
}

fn take_choice() -> u64 {
    PATTERN.replace(PATTERN.get().rotate_right(2)) & 3
}

/// For Exp and Ln: either float around `exact`. Zeros and overflows are rounded correctly.
pub fn round_faithfully(exact: f64) -> f32 {
    let nearest = exact as f32;
    if take_choice() == 0 || nearest == 0.0 || !nearest.is_finite() || f64::from(nearest) == exact {
        nearest
    } else if f64::from(nearest) < exact {
        nearest.next_up()
    } else {
        nearest.next_down()
    }
}

/// For Div and Sqrt: the correctly rounded value or either neighbor, even if `exact` is a float. Overflows and the results
/// of operands that are zero, infinite or NaN are correct.
pub fn round_to_neighbor(exact: f64) -> f32 {
    let (nearest, choice) = (exact as f32, take_choice());
    let magnitude = nearest.abs();
    let is_increased = if choice == 3 { f64::from(magnitude) > exact.abs() } else { choice == 1 };
    if choice == 0 || exact == 0.0 || !nearest.is_finite() {
        nearest
    } else {
        if is_increased { magnitude.next_up() } else { magnitude.next_down() }.clamp(0.0, f32::MAX).copysign(nearest)
    }
}
