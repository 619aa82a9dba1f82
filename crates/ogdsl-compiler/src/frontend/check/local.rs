//! Local variables: their scopes, definite assignment, and captures by closures.

use std::collections::{BTreeMap, HashMap};

use indexmap::IndexMap;
use oxc_index::IndexVec;
use proc_macro2::Span;
use syn::ext::IdentExt;
use syn::visit::Visit;

use super::{CheckResult, Checker};
use crate::diagnostic::Diagnostic;
use crate::frontend::context::Reported;
use crate::ir::hir::{Expr, ExprKind, LocalId, Pattern, PlaceExpr, Type};

#[derive(Default)]
pub(super) struct Locals {
    pub all: IndexVec<LocalId, Local>,
    /// The locals with each name, innermost last.
    by_name: HashMap<String, Vec<LocalId>>,
    /// The visible locals, in the order of their declarations.
    visible: Vec<LocalId>,
    /// The closures that enclose the current expression, outermost first.
    pub capture_stack: Vec<Captures>,
    /// The number of loops that enclose the current expression.
    pub loop_depth: usize,
}

#[derive(Clone)]
pub(super) struct Local {
    pub name: String,
    /// `None` if the declaration has an error.
    pub ty: Option<Type>,
    pub mutability: Mutability,
    /// The number of scopes and of loops that enclose the declaration.
    scope_depth: usize,
    loop_depth: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mutability {
    Immutable,
    Mutable,
    Captured,
}

/// The captures of a closure. It cannot modify them, so capturing by copy is equivalent to capturing by reference.
pub(super) struct Captures {
    /// The locals before this one are outside the closure.
    pub first_inner: LocalId,
    /// The closure's copy of each outer local.
    pub copies: IndexMap<LocalId, LocalId>,
}

/// The facts about the control-flow paths that reach the current expression.
#[derive(Clone, Default)]
pub(super) struct DataflowState {
    /// Whether every path has returned.
    pub diverges: bool,
    /// The locals that are uninitialized on some path, each with whether it is on every path.
    pub uninitialized: BTreeMap<LocalId, bool>,
}

impl DataflowState {
    /// The state where two branches merge.
    pub fn join_with(self, other: Self) -> Self {
        if self.diverges || other.diverges || self.uninitialized == other.uninitialized {
            return if self.diverges { other } else { self };
        }
        let is_on_all_paths =
            |local| [&self, &other].iter().all(|dataflow| dataflow.uninitialized.get(local) == Some(&true));
        let locals = self.uninitialized.keys().chain(other.uninitialized.keys());
        Self { diverges: false, uninitialized: locals.map(|local| (*local, is_on_all_paths(local))).collect() }
    }
}

impl Locals {
    /// The innermost local of this name.
    pub fn find_by_name(&self, name: &str) -> Option<LocalId> {
        self.by_name.get(name)?.last().copied()
    }

    pub fn iter_visible_names(&self) -> impl Iterator<Item = &str> {
        self.visible.iter().map(|&local| self.all[local].name.as_str())
    }

    pub fn into_names(self) -> IndexVec<LocalId, String> {
        self.all.into_iter().map(|local| local.name).collect()
    }

    /// Captures `original` in each closure between its declaration and here, and returns the innermost copy.
    fn capture_local(&mut self, original: LocalId, ty: &Type) -> LocalId {
        let outside = self.capture_stack.iter_mut().filter(|closure| original < closure.first_inner);
        outside.fold(original, |outer, closure| {
            *closure.copies.entry(outer).or_insert_with(|| {
                self.all.push(Local {
                    ty: Some(ty.clone()),
                    mutability: Mutability::Captured,
                    ..self.all[outer].clone()
                })
            })
        })
    }
}

impl Checker<'_> {
    pub(super) fn declare_local(&mut self, name: String, ty: Option<Type>, mutability: Mutability) -> LocalId {
        let Locals { all, by_name, visible, loop_depth, .. } = &mut self.locals;
        by_name.entry(name.clone()).or_default().push(all.next_idx());
        visible.push(all.next_idx());
        all.push(Local {
            name,
            ty,
            mutability,
            scope_depth: self.scope.iter_ancestors().count(),
            loop_depth: *loop_depth,
        })
    }

    /// A local that the source cannot name.
    pub(super) fn create_temporary(&mut self, ty: &Type, span: Span) -> Temporary {
        Temporary {
            local: self.declare_local(String::new(), Some(ty.clone()), Mutability::Mutable),
            ty: ty.clone(),
            span,
        }
    }

    /// Returns a new temporary, and the statement that initializes it with `value`.
    pub(super) fn bind_temporary(&mut self, value: Expr) -> (Temporary, Expr) {
        let temporary = self.create_temporary(&value.ty, value.span);
        let binding = value.bind_to(temporary.to_pattern());
        (temporary, binding)
    }

    /// Runs `check`, and then ends the scope of the locals that it declared.
    pub(super) fn with_local_scope<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.locals.visible.len();
        let result = check(self);
        for local in self.locals.visible.split_off(outer) {
            self.locals.by_name.get_mut(&self.locals.all[local].name).and_then(Vec::pop);
            self.dataflow.uninitialized.remove(&local);
        }
        result
    }

    /// Runs `check` on one branch. Returns the dataflow state after it, and restores the state from before it.
    pub(super) fn with_branch<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> (T, DataflowState) {
        let before = self.dataflow.clone();
        let result = self.with_local_scope(check);
        (result, std::mem::replace(&mut self.dataflow, before))
    }

    /// Runs `check` on code that may be skipped at run time.
    pub(super) fn with_optional_branch<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let (result, after) = self.with_branch(check);
        self.dataflow = std::mem::take(&mut self.dataflow).join_with(after);
        result
    }

    /// The local that `path` names, unless an item of an inner block shadows it.
    pub(super) fn find_local(&self, path: &syn::Path) -> Option<LocalId> {
        let name = path.get_ident()?.unraw().to_string();
        let local = self.locals.find_by_name(&name)?;
        let inner = self.scope.iter_ancestors().count() - self.locals.all[local].scope_depth;
        (!self.scope.iter_ancestors().take(inner).any(|scope| scope.has_value(&name))).then_some(local)
    }

    pub(super) fn read_local(&mut self, mut local: LocalId, span: Span) -> CheckResult<Expr> {
        let Local { name, ty, .. } = &self.locals.all[local];
        let mut ty = ty.clone().ok_or(Reported)?;
        if self.dataflow.uninitialized.contains_key(&local) && !self.dataflow.diverges && !self.has_errors {
            let error = Diagnostic::new(span, format!("`{name}` may be uninitialized here"));
            return self.report_error(error.with_hint("assign it on every path"));
        }
        if self.locals.capture_stack.last().is_some_and(|closure| local < closure.first_inner) {
            if let Type::MutRef(target) = self.inference.resolve_shallow(&ty) {
                ty = Type::SharedRef(target);
            }
            if self.inference.contains_mutable_reference(&ty) {
                let error = Diagnostic::new(span, format!("a closure cannot use `{name}`, which holds a `&mut`"));
                return self.report_error(error.with_hint("read the value into a `let` first"));
            }
            local = self.locals.capture_local(local, &ty);
        }
        Ok(Expr { span, ty, kind: ExprKind::Read(PlaceExpr::from_local(local)) })
    }

    /// Marks `local` as initialized. Returns its type if it was declared without a value and may be assigned here.
    pub(super) fn initialize_local(&mut self, local: LocalId) -> Option<Type> {
        let Local { ty, mutability, loop_depth, .. } = &self.locals.all[local];
        let is_first = *self.dataflow.uninitialized.get(&local)? && *loop_depth == self.locals.loop_depth;
        let is_inside = self.locals.capture_stack.last().is_none_or(|closure| local >= closure.first_inner);
        self.dataflow.uninitialized.remove(&local);
        ty.clone().filter(|_| is_inside && (is_first || *mutability == Mutability::Mutable))
    }
}

pub(super) struct Temporary {
    pub local: LocalId,
    pub ty: Type,
    pub span: Span,
}

impl Temporary {
    pub fn to_pattern(&self) -> Pattern {
        Pattern::Binding(self.local)
    }

    pub fn to_expr(&self) -> Expr {
        Expr { span: self.span, ty: self.ty.clone(), kind: ExprKind::Read(PlaceExpr::from_local(self.local)) }
    }
}

/// Declares the bindings of a pattern that has an error, so that their uses cause no further diagnostics.
pub(super) struct PoisonBindings<'a, 'b>(pub &'a mut Checker<'b>);

impl Visit<'_> for PoisonBindings<'_, '_> {
    fn visit_pat_ident(&mut self, binding: &syn::PatIdent) {
        self.0.declare_local(binding.ident.unraw().to_string(), None, Mutability::Mutable);
    }

    fn visit_block(&mut self, _: &syn::Block) {}
}
