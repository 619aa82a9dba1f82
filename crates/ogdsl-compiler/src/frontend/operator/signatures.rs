//! The combinations of storage types that an operator's `dtypes` lists allow.

use itertools::Itertools;
use proc_macro2::Span;

use super::options::Dtypes;
use crate::diagnostic::{Diagnostic, Result};
use crate::ir::hir::{Bound, Function, Type};
use crate::limits;
use crate::types::Scalar;

/// The declaration of a lane.
#[derive(Clone)]
pub(super) struct DeclaredLane {
    /// A scalar or a generic.
    pub ty: Type,
    pub dtypes: Option<Dtypes>,
    pub is_written: bool,
}

/// One combination of storage types.
pub(super) struct Combination {
    pub dtype: Option<Scalar>,
    pub generics: Vec<Scalar>,
    /// The type of each lane.
    pub lanes: Vec<Scalar>,
}

/// Lists the combinations. A lane with its own `dtypes` list uses that. The `shared` list applies to the generics that
/// no such lane determines or, if there are none, to the `f32` lanes.
pub(super) fn list_combinations(
    function: &Function,
    lanes: &[DeclaredLane],
    shared: Option<&Dtypes>,
    span: Span,
) -> Result<Vec<Combination>> {
    let generics = &function.signature.generics;
    let iter_lanes_of = |generic: usize| {
        lanes.iter().enumerate().filter(move |(_, lane)| matches!(&lane.ty, Type::Generic(it) if it.id == generic))
    };
    let fixed_by: Vec<_> = generics
        .iter()
        .map(|generic| {
            iter_lanes_of(generic.id.index()).find(|(_, lane)| lane.dtypes.is_some()).map(|(index, _)| index)
        })
        .collect();
    let has_free_generic = fixed_by.contains(&None);
    let takes_shared = |lane: &DeclaredLane| {
        lane.dtypes.is_none()
            && shared.is_some()
            && match &lane.ty {
                Type::Generic(generic) => {
                    fixed_by[generic.id.index()].is_none()
                        || iter_lanes_of(generic.id.index()).any(|(_, lane)| lane.dtypes.is_none() && !lane.is_written)
                }
                ty => *ty == Type::F32 && !has_free_generic,
            }
    };
    match shared {
        None if let Some(generic) = generics.iter().find(|generic| fixed_by[generic.id.index()].is_none()) => {
            return Err(Diagnostic::new(span, format!("the storage types of `{}` are not declared", generic.name))
                .with_hint("list its types, as in `#[op(dtypes(f32, i32))]`"));
        }
        Some(list) if !lanes.iter().any(takes_shared) => {
            return Err(Diagnostic::new(
                list[0].1,
                "this `dtypes` list applies to no lane: it is for `f32` and generic lanes without a list of their own",
            ));
        }
        _ => {}
    }
    let lists: Vec<_> =
        lanes.iter().map(|lane| if takes_shared(lane) { shared } else { lane.dtypes.as_ref() }).collect();
    for (lane, list) in lanes.iter().zip(&lists) {
        list.iter()
            .copied()
            .flatten()
            .try_for_each(|&(ty, span)| check_storage_type(function, lane, ty, lane.dtypes.is_some(), span))?;
    }

    let choices =
        |list: Option<&Dtypes>| list.map_or(vec![None], |list| list.iter().map(|&(ty, _)| Some(ty)).collect());
    let axes: Vec<_> = [shared].into_iter().chain(lanes.iter().map(|lane| lane.dtypes.as_ref())).map(choices).collect();
    if axes
        .iter()
        .try_fold(1usize, |count, axis| count.checked_mul(axis.len()))
        .is_none_or(|count| count > limits::SIGNATURES)
    {
        return Err(Diagnostic::new(
            span,
            format!("the `dtypes` lists have more than {} combinations", limits::SIGNATURES),
        )
        .with_hint("let lanes share the operator's list"));
    }
    let storage = |choice: Vec<Option<Scalar>>| {
        let (dtype, it) = (choice[0], &choice[1..]);
        let of_generic = |index: usize| fixed_by[index].map_or(dtype, |lane| it[lane]);
        let stored = lanes.iter().zip(it).map(|(lane, it)| match &lane.ty {
            _ if takes_shared(lane) => dtype,
            Type::Generic(generic) => it.or(of_generic(generic.id.index())),
            Type::Scalar(scalar) => it.or(Some(*scalar)),
            _ => None,
        });
        let stored: Vec<_> = stored.collect::<Option<_>>()?;
        let generics: Vec<_> =
            (0..generics.len()).map(|index| of_generic(index).map(Scalar::compute_type)).collect::<Option<_>>()?;
        let agrees = |(lane, ty): (&DeclaredLane, &Scalar)| !matches!(&lane.ty, Type::Generic(generic) if generics[generic.id.index()] != ty.compute_type());
        lanes.iter().zip(&stored).all(agrees).then_some(Combination { dtype, generics, lanes: stored })
    };
    let actual: Vec<_> = axes.into_iter().multi_cartesian_product().filter_map(storage).collect();
    if actual.is_empty() {
        return Err(Diagnostic::new(span, "the `dtypes` lists of lanes that share a generic have no type in common"));
    }
    Ok(actual)
}

fn check_storage_type(
    function: &Function,
    lane: &DeclaredLane,
    ty: Scalar,
    is_own_list: bool,
    span: Span,
) -> Result<()> {
    let error = Diagnostic::new(span, format!("a lane of `{}` cannot be stored as `{ty}`", lane.ty));
    match lane.ty {
        Type::Generic(ref generic) if Bound::from_scalar(ty.compute_type()) < Some(generic.bound) => {
            Err(error.with_hint(format!("it does not implement `{}`", generic.bound)))
        }
        Type::Generic(ref generic) if ty.is_unsigned() && function.negated_generics.contains(&generic.id) => {
            Err(error.with_hint("the function negates it"))
        }
        // An input may be stored as any type that widens losslessly.
        Type::Scalar(it)
            if it != ty && it != ty.compute_type() && !(is_own_list && !lane.is_written && ty.fits_in(it)) =>
        {
            Err(error.with_hint("for floats and integers alike, make the function generic in `T: Number`"))
        }
        _ => Ok(()),
    }
}
