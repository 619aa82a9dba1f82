//! Two buffers per queue let loading, computing and storing overlap, and the model sees the gain.

use std::ops::Range;

use ogdsl::emulate::{Arguments, EmulatedOperator};
use ogdsl::sim::timing::Report;
use ogdsl::sim::{Cache, DType, Options, TensorDesc};
use ogdsl::{Compiled, Files, emit};
use serde_json::Value;

use crate::common::{compile_catalogue_operator, replace_in_file};

/// Enough for many tiles on each core, and few enough for L2, so that HBM hides no waiting.
const ELEMENT_COUNT: usize = 4 << 20;

/// The same kernel with one buffer per queue. The next load then has to wait until the tile is freed.
fn remove_second_buffer(mut files: Files) -> Files {
    replace_in_file(&mut files, "op_kernel/ogdsl_ub_map.h", "kBufferCount = 2", "kBufferCount = 1");
    let mut edit = |from, to: &str| replace_in_file(&mut files, "op_kernel/ogdsl_elementwise.h", from, to);
    edit("if (nextTile.MoveToNextTile())", "if (false)");
    let free = "inputQueue_.FreeTensor(inputBuffer_);";
    edit(free, &format!("{free} if (nextTile.MoveToNextTile()) {{ CopyIn(nextTile); }}"));
    files
}

/// A launch's report, and the spans of its first core in nanoseconds.
struct Timeline {
    report: Report,
    spans: Vec<(String, Range<u64>)>,
}

impl Timeline {
    fn record(compiled: &Compiled, files: Files) -> Self {
        let arguments = compiled.interface.inputs.iter().fold(Arguments::default(), |arguments, lane| {
            arguments.with_input(&lane.name, TensorDesc::new(DType::F32, [ELEMENT_COUNT]))
        });
        let options = Options { time: Some(Cache::Warm), trace: true, ..Options::default() };
        let outcome = EmulatedOperator::from_files(compiled, files).unwrap().run_kernel(&arguments, &options).unwrap();
        let trace: Value = serde_json::from_str(&outcome.trace.unwrap()).unwrap();
        let read_span = |event: &Value| {
            let [start, length] = ["ts", "dur"].map(|key| (event[key].as_f64().unwrap() * 1e3).round() as u64);
            (event["name"].as_str().unwrap().to_owned(), start..start + length)
        };
        let events = trace["traceEvents"].as_array().unwrap().iter();
        let spans = events.filter(|event| event["ph"] == "X" && event["pid"] == 1).map(read_span).collect();
        Self { report: outcome.report.unwrap(), spans }
    }

    /// The nanoseconds during which spans of all these names are open, sampled every 10 ns.
    fn measure_overlap(&self, names: &[&str]) -> usize {
        let is_open = |name, now| self.spans.iter().any(|(own, span)| own == name && span.contains(&now));
        let end = (self.report.time_us * 1e3) as u64;
        (0..end).step_by(10).filter(|&now| names.iter().all(|&name| is_open(name, now))).count() * 10
    }
}

fn assert_second_buffer_is_faster(name: &str) {
    let compiled = compile_catalogue_operator(name);
    let files = emit::sources([&compiled]);
    let one = Timeline::record(&compiled, remove_second_buffer(files.clone()));
    let two = Timeline::record(&compiled, files);

    let get_traffic = |report: &Report| (report.bytes_read, report.bytes_written);
    assert_eq!(get_traffic(&one.report), get_traffic(&two.report));
    // The model calls a difference under 10% a tie.
    assert!(one.report.time_us > 1.1 * two.report.time_us, "one buffer:\n{}\ntwo:\n{}", one.report, two.report);

    assert_eq!(one.measure_overlap(&["load", "compute"]), 0);
    let [loading, computing, storing] = ["load", "compute", "store"].map(|name| two.measure_overlap(&[name]));
    let (both, all) = (two.measure_overlap(&["load", "compute"]), two.measure_overlap(&["load", "compute", "store"]));
    assert!(both > loading.min(computing) / 2, "{loading} ns of loads and {computing} of arithmetic share {both}");
    assert!(all > storing / 10, "only {all} of {storing} ns of stores overlap both loads and arithmetic");
}

#[test]
fn a_second_buffer_hides_the_arithmetic_of_a_light_kernel() {
    assert_second_buffer_is_faster("complex_mul");
}

#[test]
fn a_second_buffer_hides_the_copies_of_a_heavy_kernel() {
    assert_second_buffer_is_faster("polar");
}
