//! The constant that `#[ogdsl::ops]` adds to a module.

use itertools::Itertools;
use ogdsl_compiler::{Compiled, Library, compile};

use crate::emit::{self, Files};

/// The operators of one module. `#[ogdsl::ops]` adds this to the module, as `OPS`.
#[derive(Clone, Copy, Debug)]
pub struct Ops {
    /// The module's source.
    pub source: &'static str,
}

impl Ops {
    /// Its operators.
    ///
    /// # Panics
    ///
    /// If the source has an error. The macro has checked it, so that takes a module written by another macro.
    pub fn compile(&self) -> Vec<Compiled> {
        compile(self.source, &Library::default())
            .unwrap_or_else(|errors| panic!("{}", errors.iter().map(|error| &error.message).join("\n")))
    }

    /// The files that `ogdsl gen` writes for this module.
    pub fn files(&self) -> Files {
        emit::render_files(&self.compile())
    }
}
