//! The name of a generated package, and the names that it cannot have.

use std::fmt;
use std::str::FromStr;

use serde::Deserialize;

/// The name of a set of operators: of their Python package, of their namespace in `torch.ops`, and of their vendor in
/// CANN. Two sets can be installed side by side only if their names differ.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Package(String);

impl Default for Package {
    fn default() -> Self {
        Self("ogdsl_ops".into())
    }
}

impl FromStr for Package {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let is_word = |word: &str| !word.is_empty() && word.bytes().all(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9'));
        if !name.starts_with(char::is_alphabetic) || !name.split('_').all(is_word) {
            return Err("a package name consists of lowercase ASCII words joined by `_`, such as `seismic_ops`".into());
        }
        match find_existing_use(name) {
            Some(usage) => {
                Err(format!("`{name}` is already {usage}: choose another name, such as `{name}_custom_ops`"))
            }
            None => Ok(Self(name.into())),
        }
    }
}

/// Describes what Python, PyTorch or CANN already uses `name` for. A package of that name could not be imported, or
/// would shadow the original.
fn find_existing_use(name: &str) -> Option<&'static str> {
    let lines = include_str!("../../data/reserved_package_names.txt").lines();
    let mut description = "";
    for line in lines.filter(|line| !line.starts_with('#')) {
        match line.strip_suffix(':') {
            Some(heading) => description = heading,
            None if line.split(' ').any(|reserved| reserved == name) => return Some(description),
            None => {}
        }
    }
    None
}

impl TryFrom<String> for Package {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        name.parse()
    }
}

impl fmt::Display for Package {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}
