//! `explain`.

use serde_json::json;

use crate::project::Project;

#[test]
fn declared_coefficients_give_their_tile_cap() {
    let project = Project::new();
    let ub = json!({ "input": 8, "output": 4, "scratch": 1, "slots": 13, "tile_cap": 3264 });
    assert_eq!(project.run_json("explain src --op product"), json!({ "vector_instructions": 6, "ub": ub }));
    let text = project.assert_success("explain src --op product").stdout;
    for fragments in ["6 instructions", "// let wr = ur * vr - ui * vi;", "3264 elements in 180224 bytes"] {
        assert!(text.contains(fragments), "no `{fragments}` in:\n{text}");
    }
}

#[test]
fn dtype_picks_the_signature_and_shape_adds_the_tiling() {
    let project = Project::new();
    assert!(project.assert_success("explain --op add --dtype i8").stdout.starts_with("add(a: i8, b: i8) -> (out: i8)"));
    let text = project.assert_success("explain --op add --shape a=8,16,64 b=64 --soc 910B3").stdout;
    assert!(text.contains("Tiling on 910B3") && text.contains("[128, 64]"), "{text}");
}
