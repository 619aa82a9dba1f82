//! Parses a module without overflowing the stack on any input.

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};

use crate::diagnostic::{Diagnostic, Result};
use crate::limits;

/// Parses a module and passes it to `process`, on a stack that is deep enough for syn to build, visit and drop it.
pub fn with_module<T>(tokens: TokenStream, process: impl FnOnce(syn::ItemMod) -> T) -> Result<T> {
    /// The bytes that a debug build of syn uses for each token of a right-nested expression, with a margin.
    const STACK_PER_TOKEN: usize = 32 << 10;
    /// The bytes for each level of the checker, which visits and clones syntax at any call depth.
    const STACK_PER_LEVEL: usize = 12 << 10;
    let stack = estimate_depth(tokens.clone(), 0, 0)? * STACK_PER_TOKEN + limits::DEPTH * STACK_PER_LEVEL;
    stacker::maybe_grow(stack, stack, || {
        let module: syn::ItemMod = syn::parse2(tokens)?;
        if module.content.is_none() {
            return Err(Diagnostic::new(
                module.ident.span(),
                "`#[ogdsl::ops]` needs the module's items inline, in braces",
            ));
        }
        Ok(process(module))
    })
}

/// A bound on the depth of the syntax tree: the most tokens between two separators, summed along a path of brackets.
fn estimate_depth(tokens: TokenStream, outer: usize, nesting: usize) -> Result<usize> {
    let fail = |span: Span, description: String| {
        Err(Diagnostic::new(span, description).with_hint("assign intermediate values with `let`"))
    };
    let (mut max_depth, mut run_length) = (outer, 0);
    // Between `<` and `>`, or a closure's bars, a comma does not end the expression.
    let mut commas_nest = false;
    let mut after_block = false;
    for token in tokens {
        let separates = match &token {
            TokenTree::Punct(punct) => match punct.as_char() {
                '<' | '|' => {
                    commas_nest = true;
                    false
                }
                ',' => !commas_nest,
                other => other == ';' || (other == '#' && after_block),
            },
            TokenTree::Ident(word) => after_block && word != "else" && word != "as",
            _ => false,
        };
        (run_length, commas_nest) = if separates { (0, false) } else { (run_length + 1, commas_nest) };
        if outer + run_length > limits::EXPRESSION_TOKENS {
            return fail(token.span(), format!("this expression is longer than {} tokens", limits::EXPRESSION_TOKENS));
        }
        max_depth = max_depth.max(outer + run_length);
        after_block = matches!(&token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace);
        if let TokenTree::Group(group) = token {
            if nesting == limits::NESTING {
                return fail(group.span_open(), format!("brackets nest more than {} deep here", limits::NESTING));
            }
            max_depth = max_depth.max(estimate_depth(group.stream(), outer + run_length + 2, nesting + 1)?);
        }
    }
    Ok(max_depth)
}
