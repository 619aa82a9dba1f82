//! The errors of a build or a launch, and the faults that a kernel can cause.

use std::fmt;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter};

/// The result type of this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a build or a launch failed.
#[derive(Clone, Debug, Deserialize, Serialize, thiserror::Error)]
pub enum Error {
    /// The caller gave an invalid name, type, shape or launch file.
    #[error("{0}")]
    Invalid(String),
    /// There is no C++ compiler.
    #[error(
        "the emulator needs a C++ compiler, and `{0}` was not found: install g++ or clang++ \
         (`apt install g++`, `dnf install gcc-c++`), or name one in CXX"
    )]
    NoCompiler(String),
    /// The C++ compiler rejected a source file.
    #[error("{file} does not compile for the emulator:\n{log}")]
    Compile {
        /// The file that was being compiled.
        file: String,
        /// The compiler's diagnostics.
        log: String,
    },
    /// The operator's host code returned a failure.
    #[error("{stage} failed{}", format_log_suffix(log))]
    Host {
        /// The function that failed: shape inference, type inference or tiling.
        stage: String,
        /// The output of the host code.
        log: String,
    },
    /// The kernel violated a rule of the device.
    #[error(transparent)]
    Fault(Box<Fault>),
    /// The C++ code crashed.
    #[error("{0}")]
    Crash(String),
    /// The C++ code made no progress within the timeout.
    #[error("{0}")]
    Hang(String),
    /// An operating system call failed.
    #[error("{0}")]
    System(String),
}

impl Error {
    /// The fault, if this is an [`Error::Fault`].
    pub fn fault(&self) -> Option<&Fault> {
        match self {
            Self::Fault(fault) => Some(fault),
            _ => None,
        }
    }

    pub(crate) fn from_io(action: impl fmt::Display, cause: std::io::Error) -> Self {
        Self::System(format!("cannot {action}: {cause}"))
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::Fault(Box::new(fault))
    }
}

/// Formats `log` as the end of an error message.
pub(crate) fn format_log_suffix(log: &str) -> String {
    match log.trim() {
        "" => String::new(),
        log => format!(": {log}"),
    }
}

/// A line of C++.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
pub struct Location {
    /// The file, as the compiler names it.
    pub file: String,
    /// The line number, starting at 1.
    pub line: u32,
}

impl Location {
    pub(crate) fn new(file: &str, line: u32) -> Self {
        Self { file: file.trim_start_matches("./").into(), line }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// A violation of a rule of the device. On a device, most violations give wrong data or a hang, without a message.
#[derive(Clone, Debug, Deserialize, Serialize, thiserror::Error)]
#[error("{location}: {message} [{kind}]")]
pub struct Fault {
    /// The kind of rule.
    pub kind: FaultKind,
    /// The call that violated it.
    pub location: Location,
    /// A description that includes the name of the call and the core.
    pub message: String,
}

/// The kinds of [`Fault`]. Each prints in kebab case.
#[derive(Clone, Copy, Debug, Deserialize, Display, EnumIter, Eq, Hash, PartialEq, Serialize)]
#[strum(serialize_all = "kebab-case")]
pub enum FaultKind {
    /// Two accesses, one of them a write, that no flag or barrier orders.
    Race,
    /// One core writes GM that another reads or writes.
    CoreConflict,
    /// Undefined data reaches GM, the scalar unit or an address.
    Undefined,
    /// Part of an output is never written.
    Unwritten,
    /// An access outside its tensor, or a write to an input.
    Bounds,
    /// An address that is not aligned as the instruction needs.
    Alignment,
    /// Operands that overlap in a way the instruction does not allow.
    Overlap,
    /// An element type or a mode that the instruction does not have.
    Type,
    /// A parameter that does not fit its field, or a count whose remainder would be dropped.
    Range,
    /// The mask register or its mode does not suit the instruction.
    Mask,
    /// A flag that is set twice, never set or never awaited, or too many events.
    Flag,
    /// A queue or a buffer used in the wrong state.
    Buffer,
    /// A tensor that is never freed.
    Leak,
    /// More UB, or more buffers, than a kernel may use.
    Capacity,
    /// Two outputs stored from one allocation.
    SharedAllocation,
    /// A tiling key that the vendor's build would miss or misread.
    TilingKey,
    /// A failed assertion, or a form of a call that the emulator does not model.
    Refused,
    /// Data that is overwritten before anything reads it. This kind is always a warning.
    Unread,
    /// An `f16` or `bf16` result that depends on an overflow mode which the kernel has not set.
    OverflowMode,
}

/// Returns [`Error::Invalid`] with a formatted message.
macro_rules! invalid {
    ($($message:tt)*) => {
        return Err($crate::error::Error::Invalid(format!($($message)*)))
    };
}
pub(crate) use invalid;
