//! The hand-written kernels of `baselines/`, called as their authors call them. Times are modelled, in microseconds.

mod broadcast;
pub mod launch;

use anyhow::Result;
use ogdsl_sim::{Cache, Soc};

use crate::time_launch;

/// The time of ComplexMul on planes of `elements`.
pub fn time_complex_mul(elements: usize, soc: Soc, cache: Cache) -> Result<f64> {
    Ok(time_launch(&launch::build_complex_mul(elements, soc), soc, cache)?.time_us)
}

/// The time of ComplexMulGrad on planes of `elements`.
pub fn time_complex_mul_grad(elements: usize, soc: Soc, cache: Cache) -> Result<f64> {
    Ok(time_launch(&launch::build_complex_mul_grad(elements, soc), soc, cache)?.time_us)
}

/// The time of Polar on any two shapes that broadcast, with an ideal BroadcastTo for each operand that needs one.
pub fn time_polar(abs: &[usize], angle: &[usize], soc: Soc, cache: Cache) -> Result<f64> {
    let call = PolarCall::new(abs, angle)?;
    let launch = launch::build_polar(call.elements, call.period, 2, soc);
    let mut kernel_us = time_launch(&launch, soc, cache)?.time_us;
    if cache == Cache::Cold && !call.expanded.is_empty() {
        // The expansion may have left its output in L2. The baseline is given the shorter time.
        kernel_us = kernel_us.min(time_launch(&launch, soc, Cache::Warm)?.time_us);
    }
    let expansions = call
        .expanded
        .iter()
        .map(|&source_elements| broadcast::compute_ideal_time_us(source_elements, call.elements, soc, cache));
    Ok(kernel_us + expansions.sum::<f64>())
}

/// How the hand-written Polar handles a pair of shapes.
#[derive(Debug, Eq, PartialEq)]
pub struct PolarCall {
    /// The size of the result.
    pub elements: usize,
    /// The size of the angle, if the kernel takes it as it is and repeats it.
    pub period: Option<usize>,
    /// The size of each operand that is first written out at the size of the result.
    pub expanded: Vec<usize>,
}

impl PolarCall {
    /// Fails if the shapes do not broadcast.
    pub fn new(abs: &[usize], angle: &[usize]) -> Result<Self> {
        let result = broadcast::broadcast_shapes(abs, angle)?;
        let [elements, moduli, angles] = [&result, abs, angle].map(|shape| shape.iter().product::<usize>());
        let leading_ones = angle.iter().take_while(|&&extent| extent == 1).count();
        let repeats_whole = angles < elements && result.ends_with(&angle[leading_ones..]);
        let period = (repeats_whole && angles.is_multiple_of(8) && angles <= launch::POLAR_TILE).then_some(angles);
        let operands = [Some(moduli), period.is_none().then_some(angles)];
        Ok(Self {
            elements,
            period,
            expanded: operands.into_iter().flatten().filter(|&source_elements| source_elements < elements).collect(),
        })
    }
}
