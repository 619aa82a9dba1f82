//! The arguments, options and results of one kernel launch.

use std::ops::Range;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::error::Fault;
use crate::tensor::{Input, Tensor, TensorDesc};
use crate::timing::{Cache, Report, Soc};

/// One pointer parameter of a kernel's entry.
#[derive(Clone, Debug)]
pub enum Argument<'a> {
    /// A tensor that is only read.
    Input(Input<'a>),
    /// A tensor of which the kernel must write every byte.
    Output(TensorDesc),
    /// A tensor that is read and may be written.
    InPlace(Input<'a>),
    /// The same tensor as the earlier argument with this index.
    Alias(usize),
    /// A null pointer, for an optional input.
    Absent,
}

/// The arguments of a launch.
#[derive(Clone, Debug, Default)]
pub struct Launch<'a> {
    /// The tensors in the entry's order, each with the name that messages use. Workspace and tiling follow them.
    pub arguments: Vec<(String, Argument<'a>)>,
    /// The block dimension.
    pub cores: u32,
    /// The size of the workspace in bytes.
    pub workspace: u64,
    /// The tiling struct.
    pub tiling: Vec<u8>,
    /// Whether to assume the compiler option `--cce-auto-sync`, which orders the vector pipe with itself and the scalar
    /// unit with every pipe.
    pub auto_sync: bool,
}

/// How to run a launch.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// The chip.
    pub soc: Soc,
    /// Also computes the modelled time, starting from this state of the cache.
    pub time: Option<Cache>,
    /// With `time`, also returns the modelled timeline.
    pub trace: bool,
    /// The CPU time after which code that accesses no new byte of GM is reported as a hang.
    pub timeout: Duration,
    /// Makes `Div`, `Sqrt`, `Exp` and `Ln` as inaccurate as the evidence allows a device to be.
    ///
    /// `Div` and `Sqrt` return a neighbor of the correctly rounded result, even where that is exact; the operands' bits
    /// decide which one. `Exp` and `Ln` return the farther of the two floats around the true value. Results that are
    /// infinite or NaN, and those of operands that are zero or infinite, stay exact.
    pub misround: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { soc: Soc::default(), time: None, trace: false, timeout: Duration::from_secs(5), misround: false }
    }
}

/// The GM traffic of one tensor in a launch.
#[derive(Clone, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
pub struct Traffic {
    /// The tensor's name.
    pub name: String,
    /// The byte ranges read, in order and coalesced.
    pub read: Vec<Range<u64>>,
    /// The byte ranges written, in order and coalesced.
    pub written: Vec<Range<u64>>,
    /// The bytes read, counting each as often as it was read.
    pub bytes_read: u64,
    /// The bytes written, counting each as often as it was written. If that is the length of `written`, each was
    /// written once.
    pub bytes_written: u64,
}

/// The results of a launch.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Outcome {
    /// The output and in-place tensors, by name. Empty if the inputs were [`Input::Ones`].
    #[serde(skip)]
    pub outputs: Vec<(String, Tensor)>,
    /// The block dimension.
    pub cores: u32,
    /// The GM traffic of each tensor, in argument order.
    pub traffic: Vec<Traffic>,
    /// The modelled time, if [`Options::time`] asked for it.
    pub report: Option<Report>,
    /// The modelled timeline as JSON that Perfetto opens, if [`Options::trace`] asked for it.
    pub trace: Option<String>,
    /// The faults that are only warnings, at most one for each line.
    pub warnings: Vec<Fault>,
    /// The kernel's `printf` output.
    pub log: String,
}

impl Outcome {
    /// The output with this name.
    pub fn output(&self, name: &str) -> Option<&Tensor> {
        self.outputs.iter().find(|(known, _)| known == name).map(|(_, tensor)| tensor)
    }
}
