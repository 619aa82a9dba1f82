//! Common Rust constructs have the same meaning in an operator as in rustc.

use ogdsl::Compiled;
use ogdsl::check::{OperatorUnderTest, TestCase, Value};

use crate::common::compile_operator;

#[ogdsl::ops]
#[deny(unstable_name_collisions)]
#[allow(
    clippy::needless_range_loop,
    clippy::needless_late_init,
    clippy::op_ref,
    clippy::blocks_in_conditions,
    reason = "each form is under test"
)]
pub mod idioms {
    use std::f32::consts::{self, TAU as TURN};

    use ogdsl::prelude::*;

    #[expect(unused_imports, reason = "the macro checks the names in patterns against a glob")]
    use super::*;

    const TERMS: usize = 3;
    const SERIES: [f32; TERMS] = [1.0, -0.5, 0.25];
    const WEIGHTS: &[f32] = &[0.5, 3.0, -7.0, 0.125];
    const LIMIT: i32 = 1 << 4;
    const HALF: f32 = square(0.5) * 2.0;
    type Pair = (f32, f32);

    const fn square(x: f32) -> f32 {
        x * x
    }

    #[derive(Clone, Copy, PartialEq)]
    enum Side {
        Left = -1,
        Middle,
        Right = 5,
    }

    impl Side {
        const USUAL: Self = Self::Middle;

        fn of(x: f32) -> Self {
            use Side::*;
            match x {
                ..0.0 => Left,
                0.0..=1.0 => Middle,
                _ => Right,
            }
        }

        fn gain(&self) -> f32 {
            match self {
                Self::Left | Self::Middle => 2.0,
                Self::Right => 3.0,
            }
        }

        fn cast(self) -> f32 {
            self.gain() + 1.0
        }

        fn flip(&mut self) {
            *self = if *self == Self::Left { Self::Right } else { Self::USUAL };
        }
    }

    fn horner(x: f32, coefficients: &[f32]) -> f32 {
        coefficients.iter().rev().fold(0.0, |sum, &c| sum * x + c)
    }

    fn scale(values: &mut [f32], by: &f32) {
        for i in 0..values.len() {
            if values[i] > 9.0 {
                return;
            }
            values[i] *= by;
        }
    }

    fn distance<T>(a: T, b: T) -> T
    where
        T: Number,
    {
        let difference = a - b;
        if difference < T::ZERO { -difference } else { difference * 2.cast() }
    }

    #[op]
    pub fn slices(x: f32, y: f32, _n: Option<i8>) -> f32 {
        let mut values = [x, y, x - y];
        scale(&mut values, &y);
        let [first, .., last] = values;
        horner(first, &SERIES) - horner(last, WEIGHTS) + values[1]
    }

    #[op]
    pub fn iterators(x: f32, y: f32, _n: Option<i8>) -> f32 {
        let dot: f32 = [x, y, HALF].iter().zip(&SERIES).map(|(a, b)| a * b).sum();
        let mut total = (1..=4).step_by(2).map(|k| x + k as f32).product::<f32>();
        for (i, weight) in WEIGHTS.iter().copied().enumerate().skip(1).take(2) {
            total -= weight * y / i as f32;
        }
        let largest = [x, y].map(f32::abs).into_iter().fold(1.0, f32::max);
        let inside = SERIES.iter().any(|c| *c > x) || [x, y].iter().all(|v| (-3.0..2.0).contains(v));
        if inside { dot - largest } else { total }
    }

    #[op]
    pub fn empty_sum(x: f32, _y: f32, _n: Option<i8>) -> f32 {
        [x].iter().skip(1).sum::<f32>() + [x].iter().sum::<f32>()
    }

    #[op]
    pub fn closures(x: f32, y: f32, _n: Option<i8>) -> f32 {
        let mut offset = y;
        let shifted = move |v| v + offset;
        offset *= 3.0;
        let y = x;
        let twice = |v: f32| -> f32 { shifted(shifted(v)) * y };
        let target = &mut offset;
        let scaled = |(a, b): Pair| a * *target - b;
        twice(x) + scaled((x, 1.5))
    }

    #[op]
    pub fn options(x: f32, y: f32, n: Option<i8>) -> f32 {
        let positive = n.and_then(|n| if n > 0 { Some(f32::from(n)) } else { None });
        let wide: i32 = n.unwrap_or_default().into();
        let fallback = positive.or(Some(y)).map_or(7.0, |v| v - x) + positive.unwrap_or_else(|| square(x));
        let Some(doubled) = n.map(|n| n.wrapping_mul(2)) else { return fallback };
        if n.is_some_and(|n| n % 2 == 0) { fallback * wide as f32 } else { doubled as f32 + fallback }
    }

    #[op]
    pub fn enums(x: f32, y: f32, _n: Option<i8>) -> f32 {
        let mut side = Side::of(x);
        if matches!((side, y), (Side::Left, v) if v > 0.0) {
            side.flip();
        }
        side.gain() * y + side as i32 as f32
    }

    #[op]
    pub fn patterns(x: f32, y: f32, n: Option<i8>) -> f32 {
        let Complex32 { re, im: imaginary } = Complex32 { im: x, re: y } * Complex32::I + 2.0;
        match (n.map(i32::from), x < y) {
            (Some(LIMIT | -1), _) => re,
            (Some(small @ 0..LIMIT), true) => small as f32,
            (Some(n), ..) if n & 1 == 1 => imaginary,
            (None, false) => TURN,
            _ => consts::E * x,
        }
    }

    #[op]
    pub fn control(x: f32, y: f32, n: Option<i8>) -> f32 {
        let (mut a, mut b) = (x, y);
        let sign;
        if a < b {
            std::mem::swap(&mut a, &mut b);
            sign = -1.0;
        } else {
            sign = 1.0;
        }
        for round in 0..4 {
            (a, b) = (b - a, a * HALF);
            if let Some(n) = n
                && i32::from(n) < round.min(2)
            {
                return a;
            }
        }
        let mut counts = [0.0; TERMS];
        let mut at = 0;
        counts[{
            at += 1;
            at
        }] += a;
        counts[1] * sign + &b + at as f32
    }

    #[op]
    pub fn scopes(x: f32, y: f32, _n: Option<i8>) -> f32 {
        let square = y;
        let inner = {
            const HALF: f32 = 4.0;
            fn square(v: f32) -> f32 {
                v * HALF
            }
            square(x)
        };
        relu(inner) + square * HALF + self::square(x) + distance(x, y) + distance(3_i16, 9) as f32
    }

    #[op]
    pub fn casts(x: f32, y: f32, _n: Option<i8>) -> f32 {
        let sum: i32 = [x, y].iter().map(|v| v.cast::<i8>() as i32).sum();
        if matches!((-x).cast::<u8>(), 0..3) { sum.cast() } else { Side::of(y).cast() }
    }

    #[op]
    pub fn temporaries(x: f32, y: f32, _n: Option<i8>) -> f32 {
        let mut a = [x, y];
        let copy = &mut { a };
        copy[0] = 9.0;
        scale(&mut [x, y], &y);
        let element = ({ a })[{
            a[1] = 7.0;
            1
        }];
        a[0] - copy[0] * element + a[1]
    }

    #[op]
    pub fn guards(x: f32, y: f32, n: Option<i8>) -> f32 {
        let mut a = (x, y);
        match a {
            _ if {
                a.0 = y * 3.0;
                x < y
            } =>
            {
                consts::GOLDEN_RATIO
            }
            _ if let Some(n) = n
                && n > 0 =>
            {
                f32::from(n) * consts::EULER_GAMMA
            }
            (first, _) => first + f32::MAX_EXP as f32,
        }
    }

    /// An overloaded `+=` evaluates its left side first, and a built-in one its right side.
    #[op]
    pub fn assignment_order(x: f32, y: f32, _n: Option<i8>) -> f32 {
        let (mut complex, mut real, mut index) = ([Complex32::ONE; 2], [1.0; 3], 0);
        complex[index] += {
            index = 1;
            x
        };
        real[index] += {
            index += 1;
            y
        };
        complex[0].re * 2.0 + real[2]
    }

    #[op]
    pub fn together(x: f32, y: f32, n: Option<i8>) -> f32 {
        let parts = [slices(x, y, n), iterators(x, y, n), closures(x, y, n), options(x, y, n), enums(x, y, n)];
        parts.iter().sum::<f32>() + patterns(x, y, n) + control(x, y, n) + scopes(x, y, n)
    }
}

type NativeFunction = fn(f32, f32, Option<i8>) -> f32;

/// Calls rustc's build of an operator on each element of `test_case`.
fn evaluate_natively(function: NativeFunction, test_case: &TestCase) -> Vec<Vec<Value>> {
    let call = |row: Vec<Option<Value>>| function(row[0].unwrap().into(), row[1].unwrap().into(), row[2].map(i8::from));
    test_case.iter_element_inputs().map(|row| vec![call(row).into()]).collect()
}

/// Asserts that the expression graph of `operator` computes what `function` does.
fn assert_graph_matches(operator: &Compiled, function: NativeFunction) {
    let (under_test, name) = (OperatorUnderTest::new(operator), &operator.interface.name);
    for test_case in under_test.generate_cases(0).iter().take(3) {
        let results = under_test.compute_expected(test_case).into_iter().zip(evaluate_natively(function, test_case));
        for ((actual, expected), inputs) in results.zip(test_case.iter_element_inputs()) {
            assert!(actual[0].is_matched_by(expected[0]), "{name}{inputs:?} gave {}, not {}", actual[0], expected[0]);
        }
    }
}

#[test]
fn each_graph_matches_rustc() {
    macro_rules! assert_all_match {
        ($($name:ident)*) => { $(assert_graph_matches(&compile_operator(idioms::OPS, stringify!($name)), idioms::$name);)* };
    }
    assert_all_match!(slices iterators empty_sum closures options enums patterns control scopes);
    assert_all_match!(casts temporaries guards assignment_order);
}

#[test]
fn identifiers_are_compared_in_unicode_normal_form() {
    let body = "let \u{e9} = x; let e\u{301} = y; \u{e9} * 2.0 + r#e\u{301}";
    let source = format!("#[ogdsl::ops] mod m {{ #[op] fn f(x: f32, y: f32, n: Option<i8>) -> f32 {{ {body} }} }}");
    assert_graph_matches(&ogdsl::compile(&source, &Default::default()).unwrap()[0], |_, y, _| y * 2.0 + y);
}

#[test]
fn the_kernel_matches_rustc() {
    let under_test = OperatorUnderTest::new(&compile_operator(idioms::OPS, "together"));
    let compute_expected = |test_case: &TestCase| {
        // Where Rust leaves the result unspecified, so does the graph.
        let rows =
            under_test.compute_expected(test_case).into_iter().zip(evaluate_natively(idioms::together, test_case));
        rows.map(|(graph, native)| if matches!(graph[0], Value::Unspecified) { graph } else { native }).collect()
    };
    for test_case in under_test.generate_cases(0).iter().take(3) {
        under_test.verify_against(test_case, &compute_expected).unwrap_or_else(|failure| panic!("{failure}"));
    }
}
