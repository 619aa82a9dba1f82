//! Looks up the names that callers give, such as those of inputs, attributes and launch-file keys.

use crate::error::{Error, Result, invalid};

/// The index of `name` in `known`, or an error that suggests the nearest name. `category` describes the names.
pub fn find_name_index<'a>(category: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Result<usize> {
    const MAX_LISTED_NAMES: usize = 16;
    let known: Vec<_> = known.into_iter().collect();
    known.iter().position(|known| *known == name).ok_or_else(|| {
        Error::Invalid(match known.iter().min_by_key(|known| strsim::damerau_levenshtein(known, name)) {
            Some(nearest) if known.len() > MAX_LISTED_NAMES => {
                format!("unknown {category} `{name}`; the nearest is `{nearest}`")
            }
            Some(nearest) => {
                format!("unknown {category} `{name}`; the nearest is `{nearest}` (of {})", known.join(", "))
            }
            None => format!("unknown {category} `{name}`; there are none"),
        })
    })
}

/// Sorts `named_values` into the order of `names`, with `None` for each name that has no value.
pub fn arrange_by_name<'c, 'n, T>(
    category: &str,
    named_values: &'c [(String, T)],
    names: impl Iterator<Item = &'n str> + Clone,
) -> Result<Vec<Option<&'c T>>> {
    let mut arranged = vec![None; names.clone().count()];
    for (name, value) in named_values {
        if arranged[find_name_index(category, name, names.clone())?].replace(value).is_some() {
            invalid!("the {category} `{name}` is given twice");
        }
    }
    Ok(arranged)
}
