//! Exhaustiveness checking of patterns.
//!
//! The patterns are the rows of a matrix, with one column for each value that is still to be matched. The first column
//! is specialized with one value from each set that its patterns do not distinguish. The rows that match that value
//! must cover the other columns.

use super::Checker;
use crate::frontend::infer::Inference;
use crate::ir::hir::{Pattern, Type};
use crate::limits;

/// The columns of one row, in reverse order.
type Row<'p> = Vec<&'p Pattern>;

impl Checker<'_> {
    pub(super) fn is_exhaustive<'p>(&self, patterns: impl IntoIterator<Item = &'p Pattern>, ty: &Type) -> bool {
        let rows = patterns.into_iter().map(|pattern| vec![pattern]).collect();
        // The problem is exponential. When the budget runs out, the patterns count as not exhaustive, and the user adds
        // a `_` arm.
        let mut budget = 100_000;
        covers_all_values(&self.inference, rows, vec![ty.clone()], &mut budget)
    }
}

fn is_wildcard(pattern: &Pattern) -> bool {
    match pattern {
        Pattern::Sequence(parts) => parts.iter().all(is_wildcard),
        Pattern::BindingAt(_, inner) => is_wildcard(inner),
        _ => matches!(pattern, Pattern::Wildcard | Pattern::Binding(_)),
    }
}

fn covers_all_values(inference: &Inference, mut rows: Vec<Row>, mut columns: Vec<Type>, budget: &mut usize) -> bool {
    if rows.iter().any(|row| row.iter().all(|pattern| is_wildcard(pattern))) {
        return true;
    }
    *budget = budget.saturating_sub(rows.len() * (1 + columns.len() / 16));
    let Some(ty) = columns.pop().filter(|_| !rows.is_empty() && *budget > 0) else { return false };
    let mut split = Vec::new();
    while let Some(mut row) = rows.pop() {
        match row.pop().expect("a row has a pattern for each column") {
            Pattern::Or(cases) => rows.extend(cases.iter().map(|case| [&row[..], &[case]].concat())),
            Pattern::BindingAt(_, inner) => rows.push([&row[..], &[inner]].concat()),
            first => split.push((first, row)),
        }
    }
    // `fields` returns the subpatterns of a pattern that matches the value, and `None` for any other pattern.
    let mut try_value = |parts: &[Type], fields: &dyn for<'p> Fn(&'p Pattern) -> Option<Row<'p>>| {
        let accepted = split.iter().filter_map(|(first, rest)| {
            let fields = if is_wildcard(first) { vec![&Pattern::Wildcard; parts.len()] } else { fields(first)? };
            Some([&rest[..], &fields].concat())
        });
        limits::with_sufficient_stack(|| {
            covers_all_values(inference, accepted.collect(), [&columns, parts].concat(), budget)
        })
    };
    fn list_subpatterns(pattern: &Pattern) -> Option<Row<'_>> {
        match pattern {
            Pattern::Sequence(parts) => Some(parts.iter().collect()),
            Pattern::Optional(Some(inner)) => Some(vec![inner]),
            _ => None,
        }
    }
    let mut ty = inference.resolve_with_default(&ty);
    while let Type::SharedRef(target) = ty {
        ty = inference.resolve_with_default(&target);
    }
    let values: Vec<i64> = match &ty {
        &Type::COMPLEX => return try_value(&[Type::F32, Type::F32], &list_subpatterns),
        Type::Tuple(types) => return try_value(types, &list_subpatterns),
        Type::Array(element, length) => return try_value(&vec![(**element).clone(); *length], &list_subpatterns),
        Type::Option(inner) => {
            return try_value(&[], &|pattern| matches!(pattern, Pattern::Optional(None)).then(Vec::new))
                && try_value(std::slice::from_ref(inner), &list_subpatterns);
        }
        Type::Enum(definition) => definition.variants.iter().map(|(_, value)| i64::from(*value)).collect(),
        &Type::BOOL => vec![0, 1],
        Type::Scalar(scalar) if scalar.is_integer() => {
            let range = scalar.range().expect("an integer type");
            let after = split.iter().filter_map(|(first, _)| {
                if let Pattern::IntegerRange(_, last) = first { last.checked_add(1) } else { None }
            });
            after.chain([*range.start()]).filter(|value| range.contains(value)).collect()
        }
        _ => return try_value(&[], &|_| None),
    };
    values.iter().all(|value| {
        try_value(&[], &|pattern| {
            matches!(pattern, Pattern::IntegerRange(first, last) if (first..=last).contains(&value)).then(Vec::new)
        })
    })
}
