//! The timing model's result for a launch.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::instruction::Pipe;
use super::soc::{Cache, Soc};

/// The bottleneck of a launch.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Bound {
    /// The bandwidth of HBM.
    #[serde(rename = "HBM")]
    Hbm,
    /// The bandwidth of L2.
    #[serde(rename = "L2")]
    L2,
    /// One core's load or store pipe: too few cores, or copies too short.
    #[serde(rename = "DMA")]
    Dma,
    /// The vector unit.
    Vector,
    /// The scalar unit.
    Scalar,
    /// Nothing is busy for even half of the run: the pipes wait for one another.
    Latency,
    /// Starting the cores.
    Launch,
}

serde_plain::derive_display_from_serialize!(Bound);

/// The modelled time of one launch. `Display` gives a short summary, and `Serialize` gives all figures.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Report {
    /// The chip.
    pub soc: Soc,
    /// The state of L2 at the start.
    pub cache: Cache,
    /// From the launch to the last core's last store.
    pub time_us: f64,
    /// The part of the time that passes before the cores run.
    pub launch_us: f64,
    /// The roofline: the time in which this chip could read and write, once each, the bytes that the kernel accesses.
    pub limit_us: f64,
    /// The bottleneck.
    pub bound: Bound,
    pub(super) busy_us: BTreeMap<Pipe, f64>,
    /// The cores used.
    pub cores: u32,
    /// The bytes that all loads moved, repeated ones included.
    pub bytes_read: u64,
    /// The bytes that all stores moved.
    pub bytes_written: u64,
}

impl Report {
    /// How long a pipe is busy, as a mean over the cores. A copy is busy while it waits for its share of bandwidth.
    pub fn busy_us(&self, pipe: Pipe) -> f64 {
        self.busy_us[&pipe]
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let busy = Pipe::ALL.map(|pipe| format!("{pipe} {:.0}%", 100.0 * self.busy_us(pipe) / self.time_us));
        writeln!(f, "modelled time  {:.2} us on {}, {} cache", self.time_us, self.soc, self.cache)?;
        writeln!(f, "roofline       {:.2} us; the time is {:.2}x that", self.limit_us, self.time_us / self.limit_us)?;
        writeln!(f, "bound by       {}", self.bound)?;
        writeln!(f, "pipes busy     {}", busy.join(", "))?;
        writeln!(f, "cores          {} of {}, launched in {:.2} us", self.cores, self.soc.cores(), self.launch_us)?;
        write!(f, "bytes          {} read, {} written", self.bytes_read, self.bytes_written)
    }
}
