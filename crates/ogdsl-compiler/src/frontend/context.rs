//! The state that all scopes of one module share while it is checked.

use std::cell::{Cell, RefCell};

use proc_macro2::{Ident, Span};

use super::shadowing::Shadowing;
use crate::diagnostic::{Diagnostic, Result};
use crate::limits;

/// Proof that a diagnostic has been recorded, so that its consequences are not reported too.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reported;

/// What the macro needs to make rustc read a module as the front end did.
#[derive(Clone, Debug, Default)]
pub struct ExpansionInfo {
    /// Each generic function that negates a value of a generic type, with the index of that type parameter. `Number` has
    /// no `-x` because it includes `u8`, so the macro adds the bound.
    pub negations: Vec<(String, usize)>,
    /// The method name of each call that resolved to the prelude's `Lane::cast`.
    pub casts: Vec<Span>,
    /// The names in refutable patterns that were read as new variables, although a glob may import a constant of that name.
    pub assumed_bindings: Vec<Ident>,
    /// The name of a `matches!` that was read as std's, although the crate may define another before the module.
    pub assumed_matches: Option<Span>,
}

#[derive(Default)]
pub(crate) struct ModuleContext {
    /// The module's name in the maths library, or `None` for the user's code.
    pub library_module: Option<&'static str>,
    pub shadowing: Shadowing,
    pub expansion: RefCell<ExpansionInfo>,
    pub diagnostics: RefCell<Vec<Diagnostic>>,
    /// The checker's current nesting depth, including that of the calls that led to the current function.
    pub depth: Cell<usize>,
}

impl ModuleContext {
    pub fn report_error(&self, error: Diagnostic) -> Reported {
        if let Some(module) = self.library_module {
            panic!("in the maths library's `{module}`: {error:?}");
        }
        self.diagnostics.borrow_mut().push(error);
        Reported
    }

    /// Whether `levels` more levels of nesting stay within [`limits::DEPTH`].
    pub fn can_descend(&self, levels: usize) -> bool {
        self.depth.get() + levels <= limits::DEPTH
    }

    /// Runs `check` with `levels` added to the depth, or returns an error at `span` if that exceeds the limit.
    pub fn with_depth<T>(&self, span: Span, levels: usize, check: impl FnOnce() -> T) -> Result<T> {
        if !self.can_descend(levels) {
            let message = format!("expressions, `match` arms and calls nest more than {} deep here", limits::DEPTH);
            return Err(Diagnostic::new(span, message).with_hint("assign intermediate values with `let`"));
        }
        let outer_depth = self.depth.replace(self.depth.get() + levels);
        let result = limits::with_sufficient_stack(check);
        self.depth.set(outer_depth);
        Ok(result)
    }
}
