/// Arithmetic, comparison and conversion.
#[ogdsl::ops]
pub mod arithmetic_ops {
    use ogdsl::prelude::*;

    /// `base^(scale * x + shift)`. A `base` that is not positive means e.
    #[op(grad, dtypes(f32, f16, bf16))]
    pub fn exp(
        x: f32,
        #[attr(default = -1.0)] base: f32,
        #[attr(default = 1.0)] scale: f32,
        #[attr(default = 0.0)] shift: f32,
    ) -> f32 {
        // The sum comes before the product with the logarithm, whose rounding errors it would magnify if it cancels.
        let exponent = scale * x + shift;
        if base > 0.0 { exponent * base.ln() } else { exponent }.exp()
    }

    /// `x * mask * scale`, as dropout applies its mask.
    #[op(grad, dtypes(f32, f16, bf16))]
    pub fn masked_scale(x: f32, #[dtypes(f32, f16, bf16, i8, u8)] mask: f32, #[attr(default = 1.0)] scale: f32) -> f32 {
        x * mask * scale
    }

    /// The larger operand, or NaN if either is NaN.
    #[op(grad, dtypes(f32, f16, bf16, i8, i32, i64))]
    pub fn maximum<T: Number>(a: T, b: T) -> T {
        ogdsl::prelude::maximum(a, b)
    }

    /// The remainder of the division that rounds down. It has the sign of `b`.
    #[op(grad, dtypes(f32, f16, bf16, i32, i64))]
    pub fn floor_mod<T: Number>(a: T, b: T) -> T {
        let remainder = a % b;
        if remainder != T::ZERO && (remainder < T::ZERO) != (b < T::ZERO) { remainder + b } else { remainder }
    }

    /// `x >> n`. An `n` that is negative, or not less than the width, shifts every bit out.
    #[op(dtypes(i32, i8, u8, i16, i64))]
    pub fn right_shift<T: Integer>(x: T, n: T) -> T {
        let max_shift: T = (T::BITS as i32 - 1).cast();
        if n >= T::ZERO && n <= max_shift { x >> n } else { x >> max_shift >> T::ONE }
    }

    /// `a` where `condition` holds, else `b`.
    #[op(grad, dtypes(f32, f16, bf16, i8, u8, i16, i32, bool))]
    pub fn select<T: Lane>(condition: bool, a: T, b: T) -> T {
        if condition { a } else { b }
    }

    /// Whether `a` equals `b`, or lies within the finite distance `atol + rtol * |b|` of it.
    #[op(dtypes(f32, f16, bf16, i32))]
    pub fn is_close<T: Number>(
        a: T,
        b: T,
        #[attr(default = 1e-5)] rtol: f32,
        #[attr(default = 1e-8)] atol: f32,
        #[attr(default = false)] equal_nan: bool,
    ) -> bool {
        let (x, y): (f32, f32) = (a.cast(), b.cast());
        // Integers are subtracted before they are rounded to floats, unless their difference could wrap.
        let difference: f32 = if (x - y).abs() < 1e9 { (a - b).cast() } else { x - y };
        let is_near = difference.is_finite() && difference.abs() <= atol + rtol * y.abs();
        a == b || is_near || (equal_nan && x.is_nan() && y.is_nan())
    }

    /// `x` in another type, as `as` converts it. Anything but zero is `true`.
    #[op(grad, dtypes(f32, f16, bf16, i8, u8, i16, i32, i64, bool))]
    pub fn cast<T: Lane, U: Lane>(#[dtypes(f32, f16, bf16, i8, u8, i16, i32, i64, bool)] x: T) -> U {
        x.cast()
    }
}
