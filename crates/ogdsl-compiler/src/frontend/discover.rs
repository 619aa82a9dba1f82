//! Finds the `#[ogdsl::ops]` modules of a source file. This is the part of rustc's work that `ogdsl gen` must do itself.

use itertools::Itertools;
use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};
use quote::quote;
use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::parse::with_module;
use super::shadowing::Shadowing;
use super::tokens::{is_ops_attribute, map_identifiers};
use crate::diagnostic::{Diagnostic, Result};
use crate::limits;

/// One `#[ogdsl::ops]` module of a file.
pub(crate) struct SourceModule {
    /// The tokens that follow the attribute.
    pub tokens: TokenStream,
    /// What the enclosing modules in the file define.
    pub enclosing: Shadowing,
}

/// Finds each `#[ogdsl::ops]` module in `text`, also inside other inline modules, unless it exists only in tests.
pub(crate) fn find_modules(text: &str) -> Result<Vec<SourceModule>> {
    let mut tokens: TokenStream = text.parse().map_err(|error: proc_macro2::LexError| {
        let message = "this is not valid Rust: a bracket, string or comment is unclosed, or a character is invalid";
        Diagnostic::new(error.span(), message)
    })?;
    if !text.is_ascii() && !is_nfc(text) {
        tokens = map_identifiers(tokens, &|ident, _| normalize_identifier(&ident));
    }
    search_module(tokens, 0, false)
}

/// rustc compares identifiers in Unicode normal form C.
fn normalize_identifier(ident: &Ident) -> Ident {
    let text: String = ident.to_string().nfc().collect();
    text.strip_prefix("r#").map_or_else(|| Ident::new(&text, ident.span()), |raw| Ident::new_raw(raw, ident.span()))
}

/// Searches the `body` of a module that is nested `depth` modules deep. If it `is_in_ops_module`, the checker reports
/// misspelled attributes, as it does for the macro.
fn search_module(body: TokenStream, depth: usize, is_in_ops_module: bool) -> Result<Vec<SourceModule>> {
    if has_false_inner_cfg(body.clone()) {
        return Ok(Vec::new());
    }
    let (mut modules, mut other_items) = (Vec::new(), TokenStream::new());
    for item in body.into_iter().collect_vec().split_inclusive(is_item_end) {
        let attributes = list_attributes(item).collect_vec();
        if attributes.iter().any(|(_, attribute)| is_false_cfg(attribute)) {
            continue;
        }
        if !is_in_ops_module {
            attributes.iter().try_for_each(|(_, attribute)| check_spelling(attribute))?;
        }
        let inner_body = match item {
            [.., TokenTree::Ident(keyword), _, TokenTree::Group(body)] if keyword == "mod" => Some(body),
            _ => None,
        };
        let ops_attribute = attributes.iter().find(|(_, attribute)| is_ops_attribute(attribute.stream()));
        match ops_attribute {
            _ if inner_body.is_some_and(|body| has_false_inner_cfg(body.stream())) => continue,
            Some((index, _)) => {
                let tokens = item[index + 1..].iter().cloned().collect();
                modules.push(SourceModule { tokens, enclosing: Shadowing::default() });
            }
            None if inner_body.is_none() => other_items.extend(item.iter().cloned()),
            None => {}
        }
        match inner_body {
            Some(body) if depth == limits::NESTING => {
                return Err(Diagnostic::new(body.span_open(), format!("modules nest more than {depth} deep here")));
            }
            Some(body) => {
                modules.extend(search_module(body.stream(), depth + 1, is_in_ops_module || ops_attribute.is_some())?)
            }
            None => {}
        }
    }
    if !modules.is_empty() && !other_items.is_empty() {
        // Errors outside the operators' modules are rustc's to report.
        let _ = with_module(quote!(mod enclosing { #other_items }), |parsed| {
            let items = parsed.content.map(|(_, items)| items).unwrap_or_default();
            modules.iter_mut().for_each(|module| module.enclosing.add_enclosing_items(&items));
        });
    }
    Ok(modules)
}

fn is_item_end(token: &TokenTree) -> bool {
    match token {
        TokenTree::Group(group) => group.delimiter() == Delimiter::Brace,
        TokenTree::Punct(punct) => punct.as_char() == ';',
        _ => false,
    }
}

/// The brackets of each outer attribute among `tokens`, with their index.
fn list_attributes(tokens: &[TokenTree]) -> impl Iterator<Item = (usize, &Group)> {
    tokens.array_windows().zip(1..).filter_map(|(pair, index)| match pair {
        [TokenTree::Punct(pound), TokenTree::Group(group)] if pound.as_char() == '#' => Some((index, group)),
        _ => None,
    })
}

/// Rejects an attribute that is meant to be `#[ogdsl::ops]` but would be skipped.
fn check_spelling(attribute: &Group) -> Result<()> {
    let tokens = attribute.stream().into_iter().skip_while(|token| matches!(token, TokenTree::Punct(_))).collect_vec();
    let (span, message) = match &tokens[..] {
        [TokenTree::Ident(name), TokenTree::Group(arguments)] if name == "cfg_attr" => {
            if !split_arguments(arguments).into_iter().any(is_ops_attribute) {
                return Ok(());
            }
            (name.span(), "`ogdsl::ops` is not supported inside `cfg_attr`")
        }
        [TokenTree::Ident(name), _, _, ..] if name == "ogdsl" && !is_ops_attribute(attribute.stream()) => {
            (name.span(), "ogdsl has no such attribute")
        }
        _ => return Ok(()),
    };
    let hint = "write `#[ogdsl::ops]` on a module, and `#[op]` on the functions in it";
    Err(Diagnostic::new(span, message).with_hint(hint))
}

/// Whether the `body` of a module starts with an attribute such as `#![cfg(test)]`.
fn has_false_inner_cfg(body: TokenStream) -> bool {
    let get_inner_attribute = |tokens| match tokens {
        (TokenTree::Punct(_), TokenTree::Punct(bang), TokenTree::Group(group)) if bang.as_char() == '!' => Some(group),
        _ => None,
    };
    body.into_iter().tuples().map_while(get_inner_attribute).any(|attribute| is_false_cfg(&attribute))
}

fn is_false_cfg(attribute: &Group) -> bool {
    matches!(attribute.stream().into_iter().collect_array(), Some([TokenTree::Ident(name), TokenTree::Group(predicate)])
        if name == "cfg" && evaluate_predicate(predicate.stream()) == Some(false))
}

/// The value of a `cfg` predicate in a build without tests, or `None` if it depends on features or on the platform.
fn evaluate_predicate(predicate: TokenStream) -> Option<bool> {
    match &predicate.into_iter().collect_vec()[..] {
        [TokenTree::Ident(name)] if ["test", "doc", "doctest", "false"].iter().any(|it| name == it) => Some(false),
        [TokenTree::Ident(name)] if name == "true" => Some(true),
        [TokenTree::Ident(operator), TokenTree::Group(arguments)] => {
            let evaluate = |argument| limits::with_sufficient_stack(|| evaluate_predicate(argument));
            let values = split_arguments(arguments).into_iter().map(evaluate).collect_vec();
            // One argument with this value decides the result.
            let decisive = match operator.to_string().as_str() {
                "not" => return values.first()?.map(|value| !value),
                name => name == "any",
            };
            if values.contains(&Some(decisive)) {
                Some(decisive)
            } else {
                (!values.contains(&None)).then_some(!decisive)
            }
        }
        _ => None,
    }
}

fn split_arguments(arguments: &Group) -> Vec<TokenStream> {
    let tokens = arguments.stream().into_iter().collect_vec();
    let arguments = tokens.split(|token| matches!(token, TokenTree::Punct(punct) if punct.as_char() == ','));
    arguments.filter(|argument| !argument.is_empty()).map(|argument| argument.iter().cloned().collect()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cfg_predicates_have_three_values() {
        for (predicate, expected) in [
            ("test", Some(false)),
            ("not(test)", Some(true)),
            ("feature = \"test\"", None),
            ("not(unix)", None),
            ("all(unix, test,)", Some(false)),
            ("any(unix, test)", None),
            ("any(unix, not(doc))", Some(true)),
            ("any()", Some(false)),
            ("all()", Some(true)),
        ] {
            assert_eq!(evaluate_predicate(predicate.parse().unwrap()), expected, "{predicate}");
        }
    }
}
