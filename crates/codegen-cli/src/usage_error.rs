//! The error for which the process exits with status 2.

use std::fmt;

/// An invalid command line that clap cannot detect, for example because it depends on what PATH is.
#[derive(Debug)]
pub struct UsageError(pub &'static str);

impl fmt::Display for UsageError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.0)
    }
}

impl std::error::Error for UsageError {}
