/// Seismic imaging.
#[ogdsl::ops]
pub mod seismic_ops {
    /// Pointwise complex product on split planes.
    #[op(grad)]
    pub fn complex_mul(ur: f32, ui: f32, vr: f32, vi: f32) -> (f32, f32) {
        let wr = ur * vr - ui * vi;
        let wi = ur * vi + ui * vr;
        (wr, wi)
    }

    /// One time step of the scalar wave equation. The next wavefield replaces the `previous` one.
    ///
    /// `laplacian` is that of the `current` wavefield.
    #[op(grad)]
    pub fn wave_step(velocity: f32, laplacian: f32, current: f32, previous: &mut f32, #[attr] dt: f32) {
        let step_distance = velocity * dt;
        *previous = step_distance * step_distance * laplacian + (2.0 * current - *previous);
    }
}
