use ogdsl_benches::calibration::Calibration;

#[test]
fn the_model_agrees_with_the_published_timings() {
    let calibration = Calibration::compare_all_rows().unwrap();
    assert!(calibration.compute_median_error(true) <= 0.04, "{calibration}");
    assert!(calibration.compute_median_error(false) <= 0.06, "{calibration}");

    // The comparison with generated kernels rests on these two baselines.
    for row in &calibration.rows {
        let tolerance = match row.id.as_str() {
            id if id.starts_with("polar_same") => 0.10,
            id if id.starts_with("polar_per") && id != "polar_per_256k_k64" => 0.15,
            _ => continue,
        };
        assert!(row.relative_error().abs() <= tolerance, "{row:?}");
    }

    let page = include_str!("../../../docs/timing-model.md");
    assert!(page.contains(&calibration.to_string()), "docs/timing-model.md should show this table:\n{calibration}");
    let known_errors = page.split_once("## Known errors").unwrap().1;
    for row in calibration.rows.iter().filter(|row| row.relative_error().abs() > 0.15) {
        assert!(known_errors.contains(&format!("`{}`", row.id)), "{row:?} is not among the known errors");
    }
}
