//! Reads one `#[op]` function: sorts its parameters into lanes and attributes, names its outputs and lists its signatures.

pub(super) mod misplaced;
pub(super) mod options;
mod signatures;

use std::rc::Rc;

use heck::ToSnakeCase;
use indexmap::IndexSet;
use itertools::Itertools;
use proc_macro2::Span;
use syn::ext::IdentExt;

use self::options::Options;
use self::signatures::DeclaredLane;
use crate::diagnostic::{Diagnostic, Result};
use crate::frontend::check;
use crate::frontend::context::Reported;
use crate::frontend::library::Library;
use crate::frontend::symbols::Scope;
use crate::frontend::tokens::get_first_span;
use crate::frontend::types::format_scalar_types;
use crate::ir::expr::CodegenOptions;
use crate::ir::hir::{Expr, ExprKind, Function, Type};
use crate::ir::interface::{Attribute, Interface, Lane, Parameter, Signature, Variant};
use crate::limits;
use crate::types::{Constant, Scalar};

/// An operator as its author wrote it.
pub(crate) struct Definition {
    pub interface: Interface,
    pub function: Rc<Function>,
    /// The distinct choices of compute types, which [`Signature::graph_index`] indexes.
    pub instances: IndexSet<Instance>,
    pub codegen_options: CodegenOptions<Span>,
    /// The `name` option.
    pub op_type: Option<(String, Span)>,
    /// The `grad` option.
    pub grad: Option<Span>,
    /// The name of the function.
    pub span: Span,
}

/// One choice of the types that an operator computes in.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Instance {
    pub generics: Vec<Scalar>,
    /// The type as which each input lane is loaded.
    pub loaded_types: Vec<Scalar>,
    /// The type as which the function receives each input lane.
    pub parameter_types: Vec<Scalar>,
}

pub(super) fn read_definition(
    item: &syn::ItemFn,
    module: String,
    scope: &Scope,
    library: &Library,
) -> Result<Definition, Reported> {
    let (name, span) = (item.sig.ident.unraw().to_string(), item.sig.ident.span());
    let report = |error| scope.context().report_error(error);
    let options = options::parse_options(&item.attrs).map_err(report);
    // A second item with this name has replaced it in the scope, and has been reported.
    if !matches!(scope.get_value_item(&name), Some(syn::Item::Fn(actual)) if actual.sig.inputs.len() == item.sig.inputs.len())
    {
        return Err(Reported);
    }
    let function = check::get_function(scope, &name, span, library)?;
    let options = options?;
    let (doc, has_packed_outputs) = (options::extract_doc(&item.attrs), options.packed_outputs.is_some());
    let interface = Interface { name, module, doc, has_packed_outputs, ..Interface::default() };
    let mut reader = InterfaceReader { interface, span, function: &function, scope, library, declared: Vec::new() };
    let parameters = item.sig.inputs.iter().zip(&function.signature.parameters);
    let parameters = parameters.map(|(parameter, ty)| reader.read_parameter(parameter, ty));
    parameters.collect::<Vec<_>>().into_iter().collect::<Result<(), _>>()?;
    let instances =
        reader.read_outputs(&item.sig.output).and_then(|()| reader.read_signatures(&options)).map_err(report)?;
    let (interface, Options { grad, name: op_type, codegen: codegen_options, .. }) = (reader.interface, options);
    Ok(Definition { interface, function, instances, codegen_options, op_type, grad, span })
}

struct InterfaceReader<'a> {
    interface: Interface,
    span: Span,
    function: &'a Function,
    scope: &'a Scope,
    library: &'a Library,
    /// The input lanes, then the returned ones.
    declared: Vec<DeclaredLane>,
}

fn describe_lane_types() -> String {
    format!("a lane is {} or a generic", format_scalar_types(Scalar::is_storage))
}

/// Whether CANN has an attribute type for `scalar`.
fn is_attribute_type(scalar: Scalar) -> bool {
    use Scalar::*;
    match scalar {
        F32 | Bool | I32 | I64 => true,
        F16 | Bf16 | Complex | I8 | U8 | I16 | U32 | Usize => false,
    }
}

fn is_lane(ty: &Type) -> bool {
    matches!(ty, Type::Generic(_)) || matches!(ty, Type::Scalar(scalar) if scalar.is_storage())
}

impl InterfaceReader<'_> {
    fn read_parameter(&mut self, parameter: &syn::FnArg, ty: &Type) -> Result<(), Reported> {
        let fail = |error| Err(self.scope.context().report_error(error));
        let syn::FnArg::Typed(parameter) = parameter else { unreachable!("the checker rejects `self`") };
        let syn::Pat::Ident(syn::PatIdent { ident, .. }) = &*parameter.pat else {
            return fail(Diagnostic::new(get_first_span(&parameter.pat), "an operator's parameter needs a plain name"));
        };
        let (name, type_span) = (ident.unraw().to_string(), get_first_span(&parameter.ty));
        let options = options::parse_parameter_options(&parameter.attrs)
            .map_err(|error| self.scope.context().report_error(error))?;
        if options.is_scalar {
            let (scalar, variants) = match ty {
                _ if let Some(list) = &options.dtypes => {
                    return fail(Diagnostic::new(list[0].1, "an `#[attr]` is not stored in a tensor"));
                }
                Type::Scalar(scalar) if is_attribute_type(*scalar) => (*scalar, Vec::new()),
                Type::Enum(definition) => (Scalar::I32, convert_variants(&definition.variants)),
                _ => {
                    return fail(Diagnostic::new(type_span, format!("an `#[attr]` cannot be a `{ty}`")).with_hint(
                        format!("an attribute is {} or a fieldless enum", format_scalar_types(is_attribute_type)),
                    ));
                }
            };
            let default =
                options.default.map(|default| self.evaluate_default(ident, &parameter.ty, default)).transpose()?;
            self.interface.parameters.push(Parameter::Attribute(self.interface.attributes.len()));
            self.interface.attributes.push(Attribute { name, ty: scalar, variants, default });
            return Ok(());
        }
        let (optional, ty) = if let Type::Option(inner) = ty { (true, &**inner) } else { (false, ty) };
        let (is_written, ty) = if let Type::MutRef(inner) = ty { (true, &**inner) } else { (false, ty) };
        if !is_lane(ty) {
            let hint = if let Type::Enum(_) = ty { "mark it `#[attr]`".into() } else { describe_lane_types() };
            return fail(Diagnostic::new(type_span, format!("a lane cannot be a `{ty}`")).with_hint(hint));
        }
        self.interface.parameters.push(Parameter::Input(self.interface.inputs.len()));
        self.interface.inputs.push(Lane { name, optional, in_place: is_written.then_some(0) });
        self.declared.push(DeclaredLane { ty: ty.clone(), dtypes: options.dtypes, is_written });
        Ok(())
    }

    /// Checks and evaluates a default as if it were a function of the module.
    fn evaluate_default(&self, ident: &syn::Ident, ty: &syn::Type, value: syn::Expr) -> Result<Constant, Reported> {
        let constant =
            check::check_function(&syn::parse_quote!(fn #ident() -> #ty { #value }), self.scope, self.library)?;
        let value = self
            .library
            .evaluate_constant(&Rc::new(constant))
            .map_err(|error| self.scope.context().report_error(error))?;
        value
            .ok_or_else(|| self.scope.context().report_error(Diagnostic::new(ident.span(), "the default has no value")))
    }

    fn read_outputs(&mut self, syntax: &syn::ReturnType) -> Result<()> {
        let Interface { inputs, outputs, attributes, .. } = &mut self.interface;
        let returned = match &self.function.signature.result {
            Type::Tuple(parts) => parts.to_vec(),
            single => vec![single.clone()],
        };
        if let (Some(ty), syn::ReturnType::Type(_, syntax)) = (returned.iter().find(|ty| !is_lane(ty)), syntax) {
            return Err(Diagnostic::new(get_first_span(syntax), format!("an output cannot be a `{ty}`"))
                .with_hint(format!("return a lane or a tuple of lanes; {}", describe_lane_types())));
        }
        let mut used_names: IndexSet<String> =
            inputs.iter().map(|lane| &lane.name).chain(attributes.iter().map(|scalar| &scalar.name)).cloned().collect();
        let mut names = find_returned_names(self.function, returned.len());
        names.iter_mut().for_each(|name| *name = name.take().filter(|name| used_names.insert(name.clone())));
        for (position, (name, ty)) in names.into_iter().zip(&returned).enumerate() {
            let name = name.unwrap_or_else(|| {
                let mut name = if returned.len() == 1 { "out".to_owned() } else { format!("out{position}") };
                while !used_names.insert(name.clone()) {
                    name.push('_');
                }
                name
            });
            outputs.push(Lane { name, optional: false, in_place: None });
            self.declared.push(DeclaredLane { ty: ty.clone(), dtypes: None, is_written: true });
        }
        for (index, input) in inputs.iter_mut().enumerate().filter(|(_, input)| input.in_place.is_some()) {
            input.in_place = Some(outputs.len());
            outputs.push(Lane { in_place: Some(index), ..input.clone() });
        }
        let error = |message: &str| Err(Diagnostic::new(self.span, message));
        match () {
            () if inputs.iter().all(|lane| lane.optional) => {
                error("an operator needs an input lane that is not optional, which determines its shape")
            }
            () if outputs.iter().all(|lane| lane.optional) => {
                error("an operator needs an output: a returned value or a `&mut` parameter")
            }
            () if inputs.len().max(outputs.len()) > limits::LANES => {
                error(&format!("an operator may have at most {} inputs and as many outputs", limits::LANES))
            }
            () => Ok(()),
        }
    }

    fn read_signatures(&mut self, options: &Options) -> Result<IndexSet<Instance>> {
        let mut instances = IndexSet::new();
        for storage in signatures::list_combinations(self.function, &self.declared, options.dtypes.as_ref(), self.span)?
        {
            let (inputs, returned) = storage.lanes.split_at(self.interface.inputs.len());
            let outputs = self.interface.outputs.iter().enumerate();
            let outputs =
                outputs.map(|(index, lane)| lane.in_place.map_or_else(|| returned[index], |input| inputs[input]));
            // Floats are widened when they are loaded, so their storage type does not affect the graph.
            let get_types = |(&stored, lane): (&Scalar, &DeclaredLane)| match lane.ty {
                Type::Scalar(declared) if declared == stored => (stored, stored),
                Type::Scalar(declared) => (stored.compute_type(), declared),
                _ => (stored.compute_type(), stored.compute_type()),
            };
            let (loaded_types, parameter_types) = inputs.iter().zip(&self.declared).map(get_types).unzip();
            let instance = Instance { generics: storage.generics, loaded_types, parameter_types };
            let (inputs, outputs, graph_index) =
                (inputs.to_vec(), outputs.collect(), instances.insert_full(instance).0);
            self.interface.signatures.push(Signature { dtype: storage.dtype, inputs, outputs, graph_index });
        }
        if let Some(span) = options.packed_outputs.filter(|_| !self.interface.can_pack_outputs()) {
            return Err(Diagnostic::new(span, "packed outputs must all have one type, and none can be in place"));
        }
        Ok(instances)
    }
}

fn convert_variants(definition: &[(String, i32)]) -> Vec<Variant> {
    let is_distinct = definition.iter().map(|(name, _)| name.to_snake_case()).all_unique();
    let word = |name: &String| if is_distinct { name.to_snake_case() } else { name.clone() };
    definition.iter().map(|(name, value)| Variant { name: name.clone(), keyword: word(name), value: *value }).collect()
}

/// For each returned value, the variable that it is, if it is one.
fn find_returned_names(function: &Function, count: usize) -> Vec<Option<String>> {
    let mut tail = &function.body;
    loop {
        tail = match &tail.kind {
            ExprKind::Block(statements) if let Some(last) = statements.last() => last,
            ExprKind::Return(value) => value,
            _ => break,
        };
    }
    let name = |expr: &Expr| match &expr.kind {
        ExprKind::Read(place) if place.path.is_empty() => {
            Some(function.locals[place.local].clone()).filter(|name| !name.is_empty())
        }
        _ => None,
    };
    match (&tail.kind, &function.signature.result) {
        (ExprKind::Sequence(parts), _) if parts.len() == count => parts.iter().map(name).collect(),
        (_, Type::Tuple(_)) => vec![None; count],
        _ => vec![name(tail)],
    }
}
