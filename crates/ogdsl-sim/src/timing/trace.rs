//! The start of the timeline, in Chrome's trace event format: a process per core and a thread per pipe.

use std::ops::Range;

use serde_json::{Value, json};

use super::instruction::{Pipe, PipeId};
use super::program::Action;
use super::report::Report;

const MAX_CORES: usize = 8;
const MAX_SPANS_PER_PIPE: usize = 500;

type Span = (Range<f64>, Action);

#[derive(Default)]
pub(super) struct Trace {
    spans: [[Vec<Span>; Pipe::ALL.len()]; MAX_CORES],
}

impl Trace {
    /// Records that `action` occupied a pipe during `time_ns`, unless the trace is full.
    pub fn add_span(&mut self, (core, pipe): PipeId, time_ns: Range<f64>, action: Action) {
        if core < MAX_CORES && self.spans[core][pipe as usize].len() < MAX_SPANS_PER_PIPE {
            self.spans[core][pipe as usize].push((time_ns, action));
        }
    }

    pub fn to_json(&self, report: &Report) -> String {
        let mut events = Vec::new();
        for (core, pipes) in self.spans.iter().enumerate().take(report.cores as usize) {
            // Viewers reserve the ID 0 for the idle task, and require thread IDs to differ between processes.
            let pid = core + 1;
            let tid = |pipe: Pipe| pid * 100 + pipe as usize;
            let name = format!("{} core {core}, modelled", report.soc);
            events.push(json!({ "ph": "M", "name": "process_name", "pid": pid, "args": { "name": name } }));
            for (pipe, spans) in Pipe::ALL.into_iter().zip(pipes) {
                let args = json!({ "name": pipe.to_string() });
                events.push(json!({ "ph": "M", "name": "thread_name", "pid": pid, "tid": tid(pipe), "args": args }));
                let mut push = |time_ns: Range<f64>, (name, args): (&str, Value)| {
                    // Whole nanoseconds, so that a viewer's own rounding cannot make neighbors overlap.
                    let (start, end) = (time_ns.start.round(), time_ns.end.round());
                    events.push(json!({
                        "ph": "X", "name": name, "pid": pid, "tid": tid(pipe),
                        "ts": start / 1e3, "dur": (end - start) / 1e3, "args": args,
                    }));
                };
                let launch_ns = report.launch_us * 1e3;
                if pipe == Pipe::S {
                    push(0.0..launch_ns, ("launch", json!({})));
                }
                for (time_ns, action) in spans {
                    push(launch_ns + time_ns.start..launch_ns + time_ns.end, describe_action(action));
                }
            }
        }
        json!({ "traceEvents": events, "displayTimeUnit": "ns", "otherData": report }).to_string()
    }
}

fn describe_action(action: &Action) -> (&'static str, Value) {
    match action {
        Action::Compute(cycles) => ("compute", json!({ "cycles": cycles })),
        Action::Copy(_, dma) => {
            let name = if action.pipe() == Pipe::Mte2 { "load" } else { "store" };
            (name, json!({ "tensor": dma.tensor, "offset": dma.offset, "bytes": dma.total_bytes() }))
        }
        Action::Set(_) | Action::Wait(_) | Action::Drain(_) => ("stall", json!({})),
    }
}
