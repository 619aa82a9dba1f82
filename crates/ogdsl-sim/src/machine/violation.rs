//! How the checks of the machine report a fault.

use crate::abi::kernel::CallSite;
use crate::error::FaultKind;

/// A fault, before the machine has added the name of the call and the core.
pub struct Violation {
    pub kind: FaultKind,
    pub message: String,
    /// The call that the fault is reported at, if that is not the current call.
    pub site: Option<CallSite>,
}

impl Violation {
    pub fn with_site(mut self: Box<Self>, site: impl Into<Option<CallSite>>) -> Box<Self> {
        self.site = site.into();
        self
    }
}

pub type CheckResult<T = ()> = Result<T, Box<Violation>>;

macro_rules! violation {
    ($kind:ident, $($message:tt)*) => {
        Box::new($crate::machine::violation::Violation {
            kind: $crate::error::FaultKind::$kind,
            message: format!($($message)*),
            site: None,
        })
    };
}

macro_rules! ensure {
    ($condition:expr, $($violation:tt)*) => {
        if !$condition {
            return Err($crate::machine::violation::violation!($($violation)*));
        }
    };
}

pub(super) use {ensure, violation};

/// Checks that a parameter fits its field on the device.
pub fn check_field_range(field: &str, value: i64, max_value: i64) -> CheckResult<u64> {
    ensure!((0..=max_value).contains(&value), Range, "{field} is {value}, but must be from 0 to {max_value}");
    Ok(value as u64)
}
