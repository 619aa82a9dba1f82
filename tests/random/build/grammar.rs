//! Reads `grammar.txt`, whose first lines explain it.

/// A type, by its name.
pub type Type = &'static str;

/// One way to write an expression or a statement.
pub struct Form {
    pub text: &'static str,
    pub is_statement: bool,
    /// The choices for X.
    pub types: Vec<Type>,
    /// The choices for Y.
    pub others: Vec<Type>,
}

/// Every form, repeated according to its weight.
pub fn parse_forms() -> Vec<Form> {
    let (mut forms, mut heading) = (Vec::new(), "");
    for line in include_str!("../grammar.txt").lines().filter(|line| !line.is_empty() && !line.starts_with("//")) {
        if line.starts_with('[') {
            heading = line.trim_matches(['[', ']']);
            continue;
        }
        let (weight, text) = line.split_once(' ').expect("a weight and a form");
        let (types, others) = heading.split_once('|').unwrap_or((heading, ""));
        forms.extend((0..weight.parse().expect("a weight")).map(|_: usize| Form {
            text,
            is_statement: heading.starts_with("change"),
            types: types.split_whitespace().collect(),
            others: others.split_whitespace().collect(),
        }));
    }
    forms
}
