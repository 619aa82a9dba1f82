//! `generated/` is the snapshot: `ogdsl gen --check` shows how it differs, and `ogdsl gen` accepts the change.

#[test]
fn the_kernels_match_the_snapshot() {
    ogdsl::snapshot::assert_up_to_date("src", "generated");
}
