//! The reference implementation of each operator and method of an expression graph.
//!
//! Exact operations are Rust's own, since the maths library's versions are under test. Inexact functions are the
//! library's, compiled natively, so that a kernel can be compared with them bit for bit. Where Rust would panic, the value
//! is the one that docs/language.md states.

use std::cmp::{max_by, min_by};
use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Rem, Sub};

use num_complex::{Complex, Complex32, Complex64};
use ogdsl_compiler::Scalar;
use ogdsl_math::{complex, float};

use super::value::Value;

/// Computes one result of a method from its operands.
pub type Function = fn(&[Value]) -> Value;

/// Looks up the function called `$name`. A row is `names (operands) => body`; a row without a body calls `$owner::name`.
macro_rules! lookup {
    ($name:ident in $owner:ident: $($($names:ident)+ ($($operands:tt)*) $(=> $body:expr)?;)+) => {
        None::<Function>$(.or(lookup!(@row $name $owner [$($names)+] ($($operands)*) $($body)?)))+
    };
    (@row $name:ident $owner:ident [$($names:ident)+] $operands:tt) => {
        None$(.or(lookup!(@row $name $owner [$names] $operands lookup!(@call $owner $names $operands))))+
    };
    (@row $name:ident $owner:ident [$($names:ident)+] ($($operand:ident: $type:ty),*) $body:expr) => {
        [$(stringify!($names)),+].contains(&$name).then_some::<Function>(|operands| {
            let &[$($operand),*] = operands else { unreachable!("the type checker has verified the operand count") };
            $(let $operand = <$type>::from($operand);)*
            Value::from($body)
        })
    };
    (@call $owner:ident $name:ident ($($operand:ident: $type:ty),*)) => {
        $owner::$name($($operand),*)
    };
}

/// The function that computes result number `part` of the method `name` of the type `on`.
pub fn find_f32_function(on: Scalar, name: &str, part: usize) -> Option<Function> {
    let name = get_part_name(name, part);
    macro_rules! lookup_integer {
        ($type:ident) => {{
            type T = $type;
            lookup!(name in T:
                bitand bitor bitxor min max saturating_add saturating_sub saturating_mul (a: T, b: T);
                not count_ones leading_zeros trailing_zeros isolate_lowest_one isolate_highest_one (a: T);
                bit_width (a: T) => a.highest_one().map_or(0, |index| index + 1);
                saturating_pow (a: T, n: u32);
                add (a: T, b: T) => a.wrapping_add(b);
                sub (a: T, b: T) => a.wrapping_sub(b);
                mul (a: T, b: T) => a.wrapping_mul(b);
                div (a: T, b: T) => if b == 0 { 0 } else { a.wrapping_div(b) };
                div_euclid (a: T, b: T) => if b == 0 { 0 } else { a.wrapping_div_euclid(b) };
                saturating_div (a: T, b: T) => if b == 0 { 0 } else { a.saturating_div(b) };
                rem (a: T, b: T) => if b == 0 { a } else { a.wrapping_rem(b) };
                rem_euclid (a: T, b: T) => if b == 0 { a } else { a.wrapping_rem_euclid(b) };
                eq (a: T, b: T) => a == b;
                lt (a: T, b: T) => a < b;
                le (a: T, b: T) => a <= b;
                pow (a: T, n: u32) => a.wrapping_pow(n);
                shl (a: T, n: u32) => a.wrapping_shl(n);
                shr (a: T, n: u32) => a.wrapping_shr(n);
                clamp (a: T, low: T, high: T) => a.max(low).min(high);
                neg (a: T) => a.wrapping_neg();
                abs (a: i64) => a.wrapping_abs() as T;
                signum (a: i64) => a.signum();
                is_positive (a: i64) => a > 0;
                is_negative (a: i64) => a < 0;
                saturating_neg (a: T) => T::saturating_sub(0, a);
                saturating_abs (a: T) => a.max(T::saturating_sub(0, a));
            )
        }};
    }
    match on {
        Scalar::F32 | Scalar::F16 | Scalar::Bf16 => find_real_f32(name),
        Scalar::Complex => find_complex_f32(name),
        Scalar::Bool => lookup!(name in bool:
            bitand bitor bitxor (a: bool, b: bool);
            not (a: bool);
            eq (a: bool, b: bool) => a == b;
            lt (a: bool, b: bool) => a.lt(&b);
            le (a: bool, b: bool) => a <= b;
        ),
        Scalar::I8 => lookup_integer!(i8),
        Scalar::U8 => lookup_integer!(u8),
        Scalar::I16 => lookup_integer!(i16),
        Scalar::I32 => lookup_integer!(i32),
        Scalar::U32 => lookup_integer!(u32),
        Scalar::I64 | Scalar::Usize => lookup_integer!(i64),
    }
}

/// Like [`find_f32_function`] in double precision. It is `None` for the types that have no precision.
pub fn find_f64_function(on: Scalar, name: &str, part: usize) -> Option<Function> {
    let name = get_part_name(name, part);
    match on {
        Scalar::F32 => find_real_f64(name),
        Scalar::Complex => find_complex_f64(name),
        Scalar::F16
        | Scalar::Bf16
        | Scalar::Bool
        | Scalar::I8
        | Scalar::U8
        | Scalar::I16
        | Scalar::I32
        | Scalar::U32
        | Scalar::I64
        | Scalar::Usize => None,
    }
}

/// The name of the method that computes one `part` of a method with two results.
pub fn get_part_name(name: &str, part: usize) -> &str {
    match name {
        "sin_cos" => ["sin", "cos"][part],
        "to_polar" => ["norm", "arg"][part],
        _ => name,
    }
}

/// The operations that `f32` and `f64` both do exactly.
macro_rules! lookup_exact_real {
    ($name:ident in $type:ident) => {{
        type T = $type;
        lookup!($name in T:
            add sub mul div rem rem_euclid div_euclid midpoint (a: T, b: T);
            neg abs sqrt recip signum floor ceil trunc round round_ties_even fract to_degrees to_radians (x: T);
            is_nan is_infinite is_finite (x: T);
            algebraic_add (a: T, b: T) => a + b;
            algebraic_sub (a: T, b: T) => a - b;
            algebraic_mul (a: T, b: T) => a * b;
            algebraic_div (a: T, b: T) => a / b;
            algebraic_rem (a: T, b: T) => a % b;
            eq (a: T, b: T) => a == b;
            lt (a: T, b: T) => a < b;
            le (a: T, b: T) => a <= b;
            // Rust does not specify which of two zeros is returned.
            max (a: T, b: T) => (a != b || a.total_cmp(&b).is_eq()).then(|| a.max(b));
            min (a: T, b: T) => (a != b || a.total_cmp(&b).is_eq()).then(|| a.min(b));
            maximum (a: T, b: T) => if a.is_nan() || b.is_nan() { T::NAN } else { max_by(a, b, T::total_cmp) };
            minimum (a: T, b: T) => if a.is_nan() || b.is_nan() { T::NAN } else { min_by(a, b, T::total_cmp) };
            relu (x: T) => if x <= 0.0 { 0.0 } else { x };
            clamp (x: T, low: T, high: T) => {
                let raised = if x < low { low } else { x };
                if raised > high { high } else { raised }
            };
            copysign (x: T, sign: T) => (!sign.is_nan()).then(|| x.copysign(sign));
        )
    }};
}

fn find_real_f32(name: &str) -> Option<Function> {
    let bitwise = lookup!(name in f32:
        is_normal is_subnormal next_up next_down (x: f32);
        from_bits (bits: u32);
        to_bits (x: f32) => (!x.is_nan()).then(|| x.to_bits());
        is_sign_negative (x: f32) => (!x.is_nan()).then(|| x.is_sign_negative());
        is_sign_positive (x: f32) => (!x.is_nan()).then(|| x.is_sign_positive());
    );
    lookup_exact_real!(name in f32).or(bitwise).or(lookup!(name in float:
        exp exp2 exp_m1 ln ln_1p log2 log10 cbrt rsqrt sigmoid log_sigmoid softplus erf erfc (x: f32);
        sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh (x: f32);
        powf log hypot atan2 (x: f32, y: f32);
        powi (x: f32, n: i32);
    ))
}

fn find_real_f64(name: &str) -> Option<Function> {
    // The inverse hyperbolic functions of `std` lose digits.
    lookup_exact_real!(name in f64).or(lookup!(name in libm: erf erfc asinh atanh (x: f64);)).or(lookup!(name in f64:
        exp exp2 exp_m1 ln ln_1p log2 log10 cbrt (x: f64);
        sin cos tan asin acos atan sinh cosh tanh (x: f64);
        powf log hypot atan2 (x: f64, y: f64);
        powi (x: f64, n: i32);
        acosh (x: f64) => if x < 1.0 { f64::NAN } else { libm::acosh(x) };
        rsqrt (x: f64) => 1.0 / x.sqrt();
        sigmoid (x: f64) => 1.0 / (1.0 + (-x).exp());
        softplus (x: f64) => x.max(0.0) + (-x.abs()).exp().ln_1p();
        log_sigmoid (x: f64) => -((-x).max(0.0) + (-x.abs()).exp().ln_1p());
    ))
}

/// The operations that give the bits of `num-complex`.
macro_rules! lookup_exact_complex {
    ($name:ident in $real:ident) => {{
        type Z = Complex<$real>;
        lookup!($name in Z:
            add sub mul (a: Z, b: Z);
            neg is_nan is_infinite is_finite (a: Z);
            new (re: $real, im: $real);
            i ();
            re (a: Z) => a.re;
            im (a: Z) => a.im;
            eq (a: Z, b: Z) => a == b;
            conj (a: Z) => a.conj();
            norm_sqr (a: Z) => a.norm_sqr();
            l1_norm (a: Z) => a.l1_norm();
            add_real (a: Z, t: $real) => a + t;
            sub_real (a: Z, t: $real) => a - t;
            mul_real scale (a: Z, t: $real) => a * t;
            div_real unscale (a: Z, t: $real) => a / t;
            real_add (t: $real, a: Z) => t + a;
            real_sub (t: $real, a: Z) => t - a;
            real_mul (t: $real, a: Z) => t * a;
        )
    }};
}

fn find_complex_f32(name: &str) -> Option<Function> {
    lookup_exact_complex!(name in f32).or(lookup!(name in complex:
        inv norm arg exp ln log2 log10 sqrt (a: Complex32);
        div (a: Complex32, b: Complex32);
        real_div (t: f32, a: Complex32);
        from_polar (modulus: f32, angle: f32);
        cis (angle: f32);
    ))
}

fn find_complex_f64(name: &str) -> Option<Function> {
    lookup_exact_complex!(name in f64).or(lookup!(name in Complex64:
        norm arg exp ln log2 log10 sqrt (a: Complex64);
        div (a: Complex64, b: Complex64);
        from_polar (modulus: f64, angle: f64);
        cis (angle: f64);
        inv (a: Complex64) => a.inv();
        real_div (t: f64, a: Complex64) => t / a;
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_public_function_of_the_library_has_a_reference() {
        for (module, file) in ogdsl_math::SOURCES {
            let on = match *module {
                "float" => Scalar::F32,
                "complex" => Scalar::Complex,
                "narrow" => Scalar::I8,
                "int32" => Scalar::I32,
                "uint32" => Scalar::U32,
                "int64" => Scalar::I64,
                "approximate" | "bit_exact" | "convert" | "derivative" => continue,
                other => panic!("the module `{other}` has no references"),
            };
            let names = file.lines().filter_map(|line| line.strip_prefix("pub fn ")?.split('(').next());
            // These two are `as`, like all of `convert`.
            for name in names.filter(|name| !matches!(*name, "wrap" | "from_f32")) {
                assert!(find_f32_function(on, name, 0).is_some(), "{module}::{name}");
            }
        }
    }
}
