//! Results go to stdout and messages to stderr. Unlike `println!`, these do not panic when the pipe is closed.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};

use anyhow::{Context, Result};

/// Prints a result and a newline. A closed pipe is not an error, so that it does not change the exit status.
pub fn print_result(result: impl Display) -> Result<()> {
    match writeln!(io::stdout(), "{result}") {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        other => other.context("cannot write to stdout"),
    }
}

/// Prints a message and a newline. Its colors are dropped unless stderr is a terminal.
pub fn print_message(message: impl Display) {
    // There is nowhere left to report a failure.
    let _ = writeln!(anstream::stderr(), "{message}");
}

/// Formats `number` and `noun` as `1 file` or `2 files`.
pub fn format_count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
