//! Source that exceeds a limit is rejected without a panic or a stack overflow, and source just within it is accepted.

use itertools::Itertools;
use ogdsl::compiler::limits;

use crate::diagnostics::collect_diagnostics;

fn build_module(items: &str, body: &str) -> String {
    format!("#[ogdsl::ops] mod m {{ {items} #[op] fn f(x: f32, c: bool) -> f32 {{ {body} }} }}")
}

#[track_caller]
fn assert_rejected(items: &str, body: &str, expected: &str) {
    let messages = collect_diagnostics(&build_module(items, body)).into_iter().map(|error| error.message).collect_vec();
    assert!(messages.first().is_some_and(|message| message.contains(expected)), "{messages:?}");
}

#[track_caller]
fn assert_accepted(items: &str, body: &str) {
    assert_eq!(collect_diagnostics(&build_module(items, body)).first().map(|error| &error.message), None);
}

/// Concatenates `text(level, level - 1)` for each level from 1 to `count`.
fn repeat_levels(count: usize, text: impl Fn(usize, usize) -> String) -> String {
    (1..=count).map(|level| text(level, level - 1)).collect()
}

#[test]
fn deeply_nested_brackets() {
    let nested = |open: &str, close: &str, depth| format!("{}x{}", open.repeat(depth), close.repeat(depth));
    for (open, close) in [("(", ")"), ("{", "}"), ("[", "][0]")] {
        assert_rejected("", &nested(open, close, 100_000), "nest more than 200 deep");
        assert_accepted("", &nested(open, close, limits::NESTING - 2));
    }
}

#[test]
fn long_expressions() {
    for prefix in ["-", "!", "&", "|| ", "return ", "x + ", "x = ", "if c { x } else "] {
        assert_rejected("", &format!("{}{{ x }}", prefix.repeat(100_000)), "longer than 10000 tokens");
    }
    assert_rejected("", &format!("let _: {}f32; x", "Option<".repeat(100_000)), "longer than 10000 tokens");
    assert_accepted("", &format!("{}x", "-".repeat(9_900)));
    assert_accepted("", &format!("if matches!({}c, true) {{ x }} else {{ -x }}", "!".repeat(9_900)));
}

#[test]
fn long_loops() {
    assert_rejected("", "for _ in 0..2000000000 {} x", "2000000000 iterations");
    assert_rejected("", "for _ in i64::MIN..=i64::MAX {} x", "iterations");
    assert_rejected("", "for _ in 0..1000 { for _ in 0..1000 { for _ in 0..1000 {} } } x", "400000 steps");
    assert_rejected("", "let mut a = [x; 4096]; for _ in 0..9999 { if c { a = [-x; 4096] } } a[0]", "400000 steps");
}

#[test]
fn exponential_inlining() {
    let helpers = repeat_levels(60, |level, last| format!("fn h{level}(x: f32) -> f32 {{ h{last}(h{last}(x)) }}"));
    assert_rejected(&format!("fn h0(x: f32) -> f32 {{ x * x }} {helpers}"), "h60(x)", "400000 steps");
    let closures = repeat_levels(60, |level, last| format!("let h{level} = |x| h{last}(h{last}(x));"));
    assert_rejected("", &format!("let h0 = |x: f32| x * x; {closures} h60(x)"), "400000 steps");
}

#[test]
fn exponential_types() {
    let aliases = repeat_levels(60, |level, last| format!("type T{level} = (T{last}, T{last});"));
    assert_rejected(&format!("type T0 = f32; {aliases}"), "let _: T60; x", "at most 4096 values");
    let tuples = repeat_levels(60, |level, last| format!("let t{level} = (t{last}, t{last});"));
    assert_rejected("", &format!("let t0 = x; {tuples} x"), "at most 4096 values");
    // Each type is within the limit when it is created, and grows during inference.
    let open =
        repeat_levels(60, |level, last| format!("let mut t{level} = None; t{last} = Some((t{level}, t{level}));"));
    assert_rejected("", &format!("let mut t0 = None; {open} t60 = Some(x); t0 = t0; x"), "at most 4096 values");
}

#[test]
fn long_chains_of_calls() {
    let chain = |count, signs| {
        let helpers = repeat_levels(count, |level, last| format!("fn h{level}(x: f32) -> f32 {{ {signs}h{last}(x) }}"));
        format!("fn h0(x: f32) -> f32 {{ x }} {helpers}")
    };
    assert_rejected(&chain(5000, String::new()), "h5000(x)", "nest more than 10000 deep");
    assert_rejected(&chain(10, "-".repeat(9000)), "h10(x)", "nest more than 10000 deep");
    assert_accepted(&chain(800, String::new()), "h800(x)");
}

#[test]
fn large_scopes() {
    assert_rejected("", &format!("{}x{}", "fn g() {} {".repeat(100), "}".repeat(100)), "nest more than 16 deep");
    assert_rejected(&repeat_levels(100, |level, _| format!("use m{level}::*;")), "x", "more than 64 imports");
    assert_rejected("", &format!("{} x", "let y: f32;".repeat(300)), "more than 256 variables");
}
