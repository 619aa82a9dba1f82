//! Errors in the user's source. The macro passes them to rustc, and the command renders them itself.

use proc_macro2::Span;

/// One error in the source. Stages after expansion use a `Location` for `S`, which the driver resolves to a span.
#[derive(Clone, Debug)]
pub struct Diagnostic<S = Span> {
    /// The offending token.
    pub span: S,
    /// What is wrong.
    pub message: String,
    /// What to write instead, where that is known.
    pub hint: Option<String>,
    /// The earlier definition that the token conflicts with, if there is one.
    pub other: Option<S>,
}

pub(crate) type Result<T, E = Diagnostic> = std::result::Result<T, E>;

impl<S> Diagnostic<S> {
    pub(crate) fn new(span: S, message: impl Into<String>) -> Self {
        Self { span, message: message.into(), hint: None, other: None }
    }

    pub(crate) fn with_other(self, other: S) -> Self {
        Self { other: Some(other), ..self }
    }

    pub(crate) fn with_hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// Suggests the candidate most similar to the misspelled `name`. Keeps the current hint if none is similar.
    pub(crate) fn with_suggestion(self, name: &str, candidates: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let scored =
            candidates.into_iter().map(|other| (strsim::jaro(name, other.as_ref()), other.as_ref().to_owned()));
        match scored.max_by(|a, b| a.0.total_cmp(&b.0).then_with(|| b.1.cmp(&a.1))) {
            Some((similarity, best)) if similarity > 0.75 => self.with_hint(format!("did you mean `{best}`?")),
            _ => self,
        }
    }

    pub(crate) fn map_spans<T>(self, convert: impl Fn(S) -> T) -> Diagnostic<T> {
        let Self { span, message, hint, other } = self;
        Diagnostic { span: convert(span), message, hint, other: other.map(convert) }
    }
}

impl From<syn::Error> for Diagnostic {
    fn from(error: syn::Error) -> Self {
        Self::new(error.span(), error.to_string())
    }
}
