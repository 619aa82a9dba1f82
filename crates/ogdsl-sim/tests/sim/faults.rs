//! Each case in `faults/` must run without a fault, and must report one when its argument `faulty` is true.
//!
//! A comment `//~ kind: text` marks the line that the fault must name, with its kind and a part of its message.

use std::sync::LazyLock;
use std::time::Duration;

use ogdsl_sim::{Error, FaultKind, Input, Launch, Options};
use strum::IntoEnumIterator;

use crate::cases::{Case, Cases, INPUT_ELEMENTS, make_padded_input};

static FAULTS: LazyLock<Cases> = LazyLock::new(|| Cases::compile_directory("faults"));

/// The annotated line, and the kind and message part in its annotation.
fn parse_expected_fault(case: &Case) -> (usize, &str, &str) {
    let mut lines = case.text.lines().zip(case.line..);
    let (annotation, line) = lines.find_map(|(text, line)| Some((text.split_once("//~ ")?.1, line))).expect(&case.name);
    let (kind, message_part) = annotation.split_once(": ").unwrap();
    (line, kind, message_part)
}

fn collect_diagnostics(launch: &Launch) -> Vec<String> {
    match FAULTS.kernel.launch(launch, &Options { timeout: Duration::from_millis(200), ..Options::default() }) {
        Ok(outcome) => outcome.warnings.iter().map(ToString::to_string).collect(),
        Err(Error::Crash(message)) => vec![format!("{message} [crash]")],
        Err(Error::Hang(message)) => vec![format!("{message} [hang]")],
        Err(error) => vec![error.to_string()],
    }
}

#[test]
fn faulty_kernels_are_reported_at_their_line_and_correct_variants_run() {
    let ones = make_padded_input(&[1f32; INPUT_ELEMENTS]);
    let mut failures = Vec::new();
    for case in &FAULTS.cases {
        let (line, kind, message_part) = parse_expected_fault(case);
        for input in [Input::Values(&ones), Input::Ones(ones.desc().clone())] {
            let [correct, faulty] = [false, true]
                .map(|is_faulty| collect_diagnostics(&case.build_launch(input.clone(), input.clone(), is_faulty)));
            let parts = [&format!("{}:{line}", case.file), &format!("[{kind}]"), message_part];
            let is_reported = faulty.iter().any(|it| parts.iter().all(|part| it.contains(part)));
            let must_report = kind != "overflow-mode" || matches!(input, Input::Values(_));
            if is_reported != must_report || correct.iter().any(|it| kind == "unread" || !it.ends_with("[unread]")) {
                failures.push(format!("{} at line {line}: correct: {correct:?}, faulty: {faulty:?}", case.name));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn every_kind_of_fault_has_a_case() {
    // The build reports `tiling-key`, so that kind is tested with launch files.
    for kind in FaultKind::iter().filter(|&kind| kind != FaultKind::TilingKey) {
        assert!(FAULTS.cases.iter().any(|case| parse_expected_fault(case).1 == kind.to_string()), "{kind}");
    }
}

#[test]
fn auto_sync_orders_only_what_the_compiler_would() {
    let ones = make_padded_input(&[1f32; INPUT_ELEMENTS]);
    for (name, is_fixed_by_auto_sync) in
        [("vector_raw", true), ("scalar_after_vector", true), ("vector_after_load", false)]
    {
        let launch =
            Launch { auto_sync: true, ..FAULTS.get_case(name).build_launch((&ones).into(), (&ones).into(), true) };
        assert_eq!(collect_diagnostics(&launch).is_empty(), is_fixed_by_auto_sync, "{name}");
    }
}
