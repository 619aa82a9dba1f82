//! An error is reported at its token, with the same message from rustc and from `ogdsl gen`.

use std::fs;

use itertools::Itertools;
use ogdsl::compiler::{Diagnostic, Library};

/// The diagnostics that `ogdsl gen` reports for a file.
pub fn collect_diagnostics(source: &str) -> Vec<Diagnostic> {
    ogdsl::compile(source, &Library::default()).err().unwrap_or_default()
}

/// The text that precedes each function body of [`list_body_cases`].
pub const BODY_PREFIX: &str = "#[ogdsl::ops] mod m { \
    use ogdsl::prelude::*; enum Mode { A, B } fn twice<T: Number>(a: T) -> T { a + a } \
    #[op] fn probe(x: f32, n: i32, c: bool, z: Complex32, o: Option<f32>, p: &mut f32) -> f32 {\n";

/// Splits each line of `table` into its source and its expected result.
fn parse_cases(table: &str) -> impl Iterator<Item = (&str, &str)> {
    table.lines().filter(|line| !line.starts_with("# ")).map(|line| line.split_once(" ⇒ ").unwrap())
}

/// Each function body with an error, which `▸` marks, and a part of the expected diagnostic.
pub fn list_body_cases() -> impl Iterator<Item = (&'static str, &'static str)> {
    parse_cases(include_str!("../diagnostics/invalid.txt"))
        .chain(parse_cases(include_str!("../diagnostics/unsupported.txt")))
}

/// Describes the mismatch, unless the first diagnostic is at the `▸` in `marked`, which starts line 2, and has `expected`.
fn find_mismatch(prefix: &str, marked: &str, suffix: &str, expected: &str) -> Option<String> {
    let diagnostics = collect_diagnostics(&format!("{prefix}{}{suffix}", marked.replace('▸', "")));
    let Some(Diagnostic { span, message, hint, .. }) = diagnostics.first() else {
        return Some(format!("{marked}\n  was accepted"));
    };
    let (text, start) = (format!("{message}: {}", hint.as_deref().unwrap_or_default()), span.start());
    let is_at_marker = start.line == 2 && marked.chars().nth(start.column) == Some('▸');
    (!is_at_marker || !text.contains(expected)).then(|| format!("{marked}\n  column {}: {text}", start.column))
}

#[test]
fn errors_in_bodies_and_files_are_reported_at_their_token() {
    let bodies = list_body_cases().filter_map(|(body, expected)| find_mismatch(BODY_PREFIX, body, "\n} }", expected));
    let files = parse_cases(include_str!("../diagnostics/files.txt"));
    let mismatches =
        bodies.chain(files.filter_map(|(file, expected)| find_mismatch("\n", file, "", expected))).join("\n");
    assert!(mismatches.is_empty(), "{mismatches}");
}

#[test]
fn valid_files_yield_exactly_their_operators() {
    for (file, expected) in parse_cases(include_str!("../diagnostics/accepted.txt")) {
        let compiled = ogdsl::compile(file, &Library::default()).unwrap_or_else(|errors| panic!("{file}\n{errors:?}"));
        assert_eq!(format!("[{}]", compiled.iter().map(|it| &it.interface.name).format(", ")), expected, "{file}");
    }
}

#[test]
fn rustc_and_gen_report_the_same_errors() {
    // The macro cannot see the rest of the file, so it leaves the errors in `rustc_only` to rustc, in rustc's own words.
    let cases = trybuild::TestCases::new();
    cases.compile_fail("diagnostics/*.rs");
    cases.compile_fail("diagnostics/rustc_only/*.rs");
    drop(cases);
    let paths = fs::read_dir("diagnostics").unwrap().map(|entry| entry.unwrap().path());
    for path in paths.filter(|path| path.extension().is_some_and(|extension| extension == "rs")) {
        // rustc's own errors have a code, as in `error[E0308]`.
        let stderr = format!("\n{}", fs::read_to_string(path.with_extension("stderr")).unwrap());
        let from_rustc = stderr.split("\nerror: ").skip(1).map(|error| {
            let lines = error.lines().map(str::trim);
            lines.take_while_inclusive(|line| !line.starts_with("-->")).join("\n")
        });
        let from_gen = collect_diagnostics(&fs::read_to_string(&path).unwrap()).into_iter().map(
            |Diagnostic { span, message, hint, .. }| {
                let (hint, start) = (hint.map(|hint| format!("\nhelp: {hint}")).unwrap_or_default(), span.start());
                format!("{message}{hint}\n--> {}:{}:{}", path.display(), start.line, start.column + 1)
            },
        );
        assert_eq!(from_rustc.sorted().collect_vec(), from_gen.sorted().collect_vec());
    }
}
