//! Helpers on token streams.

use itertools::Itertools;
use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use syn::ext::IdentExt;

use crate::limits;

/// The first token of a syntax node. Errors point at one token, because a macro cannot join spans.
pub(crate) fn get_first_span(syntax: &impl quote::ToTokens) -> Span {
    match syntax.to_token_stream().into_iter().next() {
        Some(TokenTree::Group(group)) => group.span_open(),
        other => other.map_or_else(Span::call_site, |token| token.span()),
    }
}

/// Replaces each identifier, at any depth, with the result of `replace`, which is also told whether a `.` precedes it.
pub fn map_identifiers(tokens: TokenStream, replace: &impl Fn(Ident, bool) -> Ident) -> TokenStream {
    let mut follows_dot = false;
    let map_token = |token: TokenTree| {
        let is_dot = matches!(&token, TokenTree::Punct(punct) if punct.as_char() == '.');
        match (token, std::mem::replace(&mut follows_dot, is_dot)) {
            (TokenTree::Ident(ident), follows_dot) => replace(ident, follows_dot).into(),
            (TokenTree::Group(group), _) => {
                let stream = limits::with_sufficient_stack(|| map_identifiers(group.stream(), replace));
                let mut mapped = Group::new(group.delimiter(), stream);
                mapped.set_span(group.span());
                mapped.into()
            }
            (other, _) => other,
        }
    };
    tokens.into_iter().map(map_token).collect()
}

/// Formats a path without its type arguments.
pub(crate) fn format_path(path: &syn::Path) -> String {
    path.segments.iter().map(|segment| segment.ident.unraw()).join("::")
}

/// Whether `tokens`, the inside of an attribute's brackets, are `ogdsl::ops` or `ops`.
pub(crate) fn is_ops_attribute(tokens: TokenStream) -> bool {
    let format_token = |token| if let TokenTree::Group(_) = token { "()".into() } else { token.to_string() };
    let text: String = tokens.into_iter().take(8).map(format_token).collect();
    matches!(text.as_str(), "ogdsl::ops" | "::ogdsl::ops" | "ops")
}

/// Finds an `#[op]` in the `tokens` of a macro, unless an `#[ogdsl::ops]` module of that macro may contain it.
pub(crate) fn find_operator_attribute(tokens: TokenStream) -> Option<Span> {
    let mut follows_pound = false;
    for token in tokens {
        match &token {
            TokenTree::Group(group) if follows_pound => match group.stream().into_iter().next() {
                Some(TokenTree::Ident(name)) if name == "op" => return Some(name.span()),
                _ if is_ops_attribute(group.stream()) => return None,
                _ => {}
            },
            TokenTree::Group(group)
                if let Some(span) = limits::with_sufficient_stack(|| find_operator_attribute(group.stream())) =>
            {
                return Some(span);
            }
            _ => {}
        }
        follows_pound = matches!(&token, TokenTree::Punct(punct) if punct.as_char() == '#');
    }
    None
}
