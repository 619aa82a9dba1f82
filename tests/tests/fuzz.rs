//! Mutates operators token by token. The compiler must return files or diagnostics for every mutant.
//!
//! `OGDSL_FUZZ=first..last` runs those seeds in place of the usual few.

use std::panic::{AssertUnwindSafe, catch_unwind};

use itertools::Itertools;
use ogdsl::compiler::Library;
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use rand::prelude::*;

use crate::diagnostics::{BODY_PREFIX, list_body_cases};
use crate::language::idioms;

/// Tokens that are rare or absent in the samples.
const EXTRA_TOKENS: &str = "0 1 31 32 64 255 4096 2147483648 9223372036854775807 0.0 1e38 1e-45 usize u32 i64 u8 i16 f16 bf16 \
    bool true None MIN MAX NAN _ mut return as () [] {} grad packed_outputs";

/// Replaces a few tokens, mostly with tokens of the same kind, so that many mutants still parse.
fn mutate_tokens(tokens: TokenStream, pool: &[TokenTree], rate: f64, rng: &mut StdRng) -> TokenStream {
    let siblings = tokens.clone().into_iter().collect_vec();
    let mut result = Vec::new();
    for token in tokens {
        if rng.random_bool(rate) {
            let is_same_kind = |other: &&TokenTree| std::mem::discriminant(*other) == std::mem::discriminant(&token);
            match rng.random_range(0..10) {
                0 => {}
                1 => result.extend([pool.choose(rng).unwrap().clone(), token]),
                2 => result.push(Group::new(Delimiter::Parenthesis, token.into()).into()),
                3..6 => result.extend(siblings.iter().filter(is_same_kind).choose(rng).cloned()),
                _ => result.extend(pool.iter().filter(is_same_kind).choose(rng).cloned()),
            }
        } else if let TokenTree::Group(group) = &token {
            result.push(Group::new(group.delimiter(), mutate_tokens(group.stream(), pool, rate, rng)).into());
        } else {
            result.push(token);
        }
    }
    result.into_iter().collect()
}

/// Every token and every group, at any depth.
fn flatten_tokens(tokens: TokenStream) -> Vec<TokenTree> {
    let with_inner = |token: TokenTree| match &token {
        TokenTree::Group(group) => [flatten_tokens(group.stream()), vec![token]].concat(),
        _ => vec![token],
    };
    tokens.into_iter().flat_map(with_inner).collect()
}

#[test]
fn mutated_operators_never_panic() {
    let seeds = std::env::var("OGDSL_FUZZ").unwrap_or_else(|_| "0..300".into());
    let (first, last) = seeds.split("..").map(|end| end.parse::<u64>().unwrap()).collect_tuple().unwrap();
    let bodies = list_body_cases().map(|(body, _)| format!("{BODY_PREFIX}{} }} }}", body.replace('▸', ""))).collect();
    let catalogue = ogdsl_ops::ALL.iter().map(|module| module.source.to_owned()).collect();
    let families: [Vec<String>; 3] = [bodies, catalogue, vec![idioms::OPS.source.to_owned()]];
    let families = families.map(|texts| texts.iter().map(|text| text.parse::<TokenStream>().unwrap()).collect_vec());
    let (library, extra) = (Library::default(), flatten_tokens(EXTRA_TOKENS.parse().unwrap()));
    let (mut compiled_count, mut panicked) = (0, Vec::new());
    for seed in first..last {
        let rng = &mut StdRng::seed_from_u64(seed);
        let family = &families[[0, 0, 0, 0, 1, 2, 2][seed as usize % 7]];
        let [sample, donor] = [(); 2].map(|()| family.choose(rng).unwrap().clone());
        let pool = [flatten_tokens(donor), extra.clone()].concat();
        let rate = 1.5 / flatten_tokens(sample.clone()).len() as f64;
        let source = mutate_tokens(sample, &pool, rate, rng).to_string();
        let generate = || {
            let (operators, _) = ogdsl::compiler::driver::check_source(&source, &library);
            let compiled = operators.choose(rng)?.clone().compile(&library).ok()?;
            Some(ogdsl::emit::render_files(&[compiled]))
        };
        match catch_unwind(AssertUnwindSafe(generate)) {
            Ok(files) => compiled_count += u64::from(files.is_some()),
            Err(_) => panicked.push(format!("seed {seed}: {source}")),
        }
    }
    assert!(panicked.is_empty(), "{}", panicked.join("\n\n"));
    println!("{compiled_count} of {} mutants were operators", last - first);
    assert!(compiled_count > 0);
}
