//! The worst errors that docs/maths.md lists.

/// A sample is smaller than the sweep behind the table, but it finds at least this fraction of the worst error.
const MIN_SAMPLED_FRACTION: f64 = 0.5;

/// Compares a function's row, if it has one, with the worst errors measured without and with misrounding.
/// The name of a complex function starts with `complex `.
pub fn check_row(name: &str, measured: [f64; 2]) {
    let (ty, function) = name.strip_prefix("complex ").map_or(("f32", name), |function| ("Complex32", function));
    let start = format!("| {ty} | `{function}` | ");
    let cell =
        include_str!("../../../../docs/maths.md").lines().find_map(|row| row.strip_prefix(&start)?.split(" | ").next());
    let Some(cell) = cell else { return };
    let (rounded, misrounded) = cell.split_once(" / ").unwrap_or((cell, cell));
    for (documented, error) in [rounded, misrounded].into_iter().zip(measured) {
        let documented: f64 = documented.parse().expect("a number");
        assert!(
            (documented * MIN_SAMPLED_FRACTION..documented + 0.005).contains(&error),
            "docs/maths.md gives {name} the errors {cell}, but the sample has {measured:.2?}: sweep it again"
        );
    }
}
