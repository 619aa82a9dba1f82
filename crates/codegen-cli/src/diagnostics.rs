//! Renders the compiler's errors as rustc would: the location, the underlined source, and the hint.

use std::path::PathBuf;

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};
use ogdsl::compiler::Diagnostic;
use proc_macro2::Span;

/// A file of Rust source.
pub struct SourceFile {
    /// Its path, as the user would write it.
    pub path: PathBuf,
    /// Its text, without a byte order mark.
    pub text: String,
    line_starts: Vec<usize>,
}

impl SourceFile {
    /// A file with this text.
    pub fn new(path: PathBuf, text: &str) -> Self {
        let text = text.trim_start_matches('\u{feff}').to_owned();
        let line_starts =
            [0].into_iter().chain(text.match_indices('\n').map(|(byte_offset, _)| byte_offset + 1)).collect();
        Self { path, text, line_starts }
    }

    /// Renders an error in this file.
    pub fn render_diagnostic(&self, error: &Diagnostic) -> String {
        self.render_with_related(error, self)
    }

    /// Renders an error in this file whose related span is in `other_file`.
    pub fn render_with_related(
        &self,
        Diagnostic { span, message, hint, other }: &Diagnostic,
        other_file: &Self,
    ) -> String {
        let other =
            other.map(|span| other_file.build_snippet(span, AnnotationKind::Context, Some("the other is here")));
        let group = Group::with_title(Level::ERROR.primary_title(message))
            .element(self.build_snippet(*span, AnnotationKind::Primary, None))
            .elements(other)
            .elements(hint.iter().map(|hint| Level::HELP.message(hint)));
        Renderer::styled().render(&[group])
    }

    /// The line on which a span starts, and no other, so that rendering takes no longer in a long file.
    fn build_snippet<'a>(
        &'a self,
        span: Span,
        kind: AnnotationKind,
        label: Option<&'a str>,
    ) -> Snippet<'a, Annotation<'a>> {
        let (start, end) = (span.start(), span.end());
        let line = self
            .line_starts
            .get(start.line.wrapping_sub(1))
            .and_then(|&byte_offset| self.text[byte_offset..].lines().next());
        let line = line.unwrap_or_default();
        let offset = |column| line.char_indices().nth(column).map_or(line.len(), |(byte_offset, _)| byte_offset);
        let range = offset(start.column)..if end.line == start.line { offset(end.column) } else { line.len() };
        let snippet = Snippet::source(line).line_start(start.line).path(self.path.to_string_lossy());
        snippet.annotation(kind.span(range).label(label))
    }
}
