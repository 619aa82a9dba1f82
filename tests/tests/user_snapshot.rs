#[ogdsl::ops]
mod scaling {
    #[op]
    pub fn axpy(x: f32, y: f32, #[attr(default = 1.0)] alpha: f32) -> f32 {
        alpha * x + y
    }
}

#[test]
fn the_kernel_matches_its_snapshot() {
    let files = scaling::OPS.files();
    insta::assert_snapshot!("axpy_kernel", files["op_kernel/og_axpy.cpp"]);
}
