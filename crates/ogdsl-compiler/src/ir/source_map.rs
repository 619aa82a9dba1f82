//! Source positions for the IRs. A `Span` cannot leave its thread, so the IRs hold a [`Location`] instead.

use std::cell::RefCell;

use oxc_index::IndexVec;
use proc_macro2::Span;

use crate::diagnostic::Diagnostic;

define_id!(SpanId, "span");

/// A token of the user's source.
#[derive(Clone, Copy, Debug)]
pub struct Location {
    /// Its line, counted from 1.
    pub line: usize,
    span: SpanId,
}

/// The span of each [`Location`] in one module.
#[derive(Debug, Default)]
pub struct SourceMap {
    spans: RefCell<IndexVec<SpanId, Span>>,
}

impl SourceMap {
    pub(crate) fn add_span(&self, span: Span) -> Location {
        Location { line: span.start().line, span: self.spans.borrow_mut().push(span) }
    }

    /// The span that `location` was made from.
    pub fn get_span(&self, location: Location) -> Span {
        self.spans.borrow()[location.span]
    }

    pub(crate) fn resolve_diagnostic(&self, diagnostic: Diagnostic<Location>) -> Diagnostic {
        diagnostic.map_spans(|location| self.get_span(location))
    }
}
