//! Splits the maths library into its items, so that the compiler parses only those that an operator uses.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::{env, fs, io};

use quote::{ToTokens, quote};
use syn::Item;

fn main() -> io::Result<()> {
    // Cargo also reruns this script when it is rebuilt, which it is whenever the library changes.
    println!("cargo::rerun-if-changed=build.rs");
    let mut modules = BTreeMap::<_, Vec<_>>::new();
    for (module, source) in ogdsl_math::SOURCES {
        for mut item in syn::parse_file(source).map_err(io::Error::other)?.items {
            let (Item::Fn(syn::ItemFn { sig: syn::Signature { ident, .. }, attrs, .. })
            | Item::Const(syn::ItemConst { ident, attrs, .. })) = &mut item
            else {
                continue;
            };
            attrs.retain(|attribute| !attribute.path().is_ident("doc"));
            let (name, text) = (ident.to_string(), item.to_token_stream().to_string());
            modules.entry(module).or_default().push(quote!((#name, #text)));
        }
    }
    let modules = modules.iter().map(|(name, items)| quote!((#name, &[#(#items),*])));
    let output_directory = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(output_directory.join("library_index.rs"), quote!(&[#(#modules),*]).to_string())
}
