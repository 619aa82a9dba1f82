//! The BroadcastTo launch that precedes a kernel which takes only equal shapes.

use std::ops::Range;

use anyhow::{Result, bail};
use ogdsl_sim::timing::{Dma, Flag, Pipe, Recorder};
use ogdsl_sim::{Cache, Soc};

const LINE_BYTES: u64 = 512;

/// The shape to which `a` and `b` broadcast by NumPy's rule.
pub fn broadcast_shapes(a: &[usize], b: &[usize]) -> Result<Vec<usize>> {
    let (long, short) = if a.len() < b.len() { (b, a) } else { (a, b) };
    let mut result = long.to_vec();
    for (extent, &other) in result.iter_mut().rev().zip(short.iter().rev()) {
        match (*extent, other) {
            (1, _) => *extent = other,
            (_, 1) => {}
            (one, _) if one == other => {}
            _ => bail!("the shapes {a:?} and {b:?} do not broadcast"),
        }
    }
    Ok(result)
}

/// The least time in which `source_elements` floats could be written out as `elements`: on the best number of cores, in
/// aligned copies of any length and with no vector work. No real kernel is this good, so there is no C++ for it.
pub fn compute_ideal_time_us(source_elements: usize, elements: usize, soc: Soc, cache: Cache) -> f64 {
    let bytes = [source_elements, elements].map(|floats| 4 * floats as u64);
    let on_cores = |cores: u32| {
        let mut recorder = Recorder::new(soc, &bytes);
        for core in 0..cores {
            let [source, result] = bytes.map(|bytes| get_core_range(bytes, core.into(), cores.into()));
            recorder.begin_core();
            // The stores wait for one element of the source, and the rest arrives behind them.
            let loaded = Flag { from: Pipe::Mte2, to: Pipe::Mte3, id: 0 };
            split_into_dmas(0, 0..4).for_each(|dma| recorder.record_load(dma));
            recorder.record_set_flag(loaded);
            recorder.record_wait_flag(loaded);
            split_into_dmas(0, source).for_each(|dma| recorder.record_load(dma));
            split_into_dmas(1, result).for_each(|dma| recorder.record_store(dma));
        }
        recorder.into_recording().compute_report(cache).time_us
    };
    (1..=soc.cores()).map(on_cores).fold(f64::INFINITY, f64::min)
}

/// One core's whole lines of a tensor.
fn get_core_range(bytes: u64, core: u64, cores: u64) -> Range<u64> {
    let start = |core: u64| (bytes.div_ceil(LINE_BYTES) * core / cores * LINE_BYTES).min(bytes);
    start(core)..start(core + 1)
}

fn split_into_dmas(tensor: usize, range: Range<u64>) -> impl Iterator<Item = Dma> {
    const MAX_BURST_BYTES: u64 = 1 << 30;
    range.clone().step_by(MAX_BURST_BYTES as usize).map(move |offset| {
        let bytes = (range.end - offset).min(MAX_BURST_BYTES);
        Dma { tensor, offset, bursts: 1, burst_bytes: bytes as u32, pitch: bytes, bypass_l2: false }
    })
}
