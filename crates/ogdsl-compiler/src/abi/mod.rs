//! An operator as CANN sees it: its type, its kernel's name and its ports.

pub mod names;

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use self::names::{GRADIENT_SUFFIX, Namer, PACKED_OUTPUT};
use crate::diagnostic::{Diagnostic, Result};
use crate::frontend::operator::Definition;
use crate::ir::interface::{Attribute, GradientKind, Interface};
use crate::types::{Constant, Scalar};

/// The names by which CANN knows an operator.
#[derive(Clone, Debug)]
pub struct CannAbi {
    /// Its type, such as `OgComplexMul`.
    pub op_type: String,
    /// The name of its kernel and of its files, such as `og_complex_mul`.
    pub kernel_name: String,
    /// The port of each input lane.
    pub input_ports: Vec<String>,
    /// The port of each output lane. Packed outputs share one port, and an in-place output has the port of its input.
    pub output_ports: Vec<String>,
    /// The indices of the output lanes that CANN's definition lists, one for each port.
    ///
    /// The aclnn generator cannot declare an output that is both optional and in place. Such a lane is declared only as an
    /// input, which the kernel writes, as in the vendor's ApplyAdamWV2.
    pub declared_outputs: Vec<usize>,
    /// The name of each attribute.
    pub attribute_ports: Vec<String>,
}

impl CannAbi {
    pub(crate) fn new(interface: &Interface, op_type: String) -> Self {
        let mut namer = Namer::for_ports(interface.attributes.len());
        let input_ports = interface.inputs.iter().map(|lane| namer.claim_port(&lane.name)).collect_vec();
        let output_ports = interface.outputs.iter().map(|lane| match lane.in_place {
            // CANN treats an output with the name of an input as in place.
            Some(input) => input_ports[input].clone(),
            None if lane.name == PACKED_OUTPUT || interface.has_packed_outputs => PACKED_OUTPUT.to_owned(),
            None => namer.claim_port(&lane.name),
        });
        let output_ports = output_ports.collect_vec();
        let required_outputs = interface.outputs.iter().positions(|lane| !lane.optional);
        let declared_outputs = required_outputs.unique_by(|&output| &output_ports[output]).collect();
        let mut namer = namer.for_attributes();
        let attribute_ports = interface.attributes.iter().map(|attribute| namer.claim_port(&attribute.name)).collect();
        let kernel_name = names::derive_kernel_name(&op_type);
        Self { op_type, kernel_name, input_ports, output_ports, declared_outputs, attribute_ports }
    }

    /// The ABI of the backward operator with this `interface`.
    pub(crate) fn derive_backward(&self, interface: &Interface) -> Self {
        let is_partial = interface.gradient.as_ref().is_some_and(|gradient| gradient.kind == GradientKind::Partial);
        let op_type = names::append_word(&self.op_type, GRADIENT_SUFFIX);
        Self::new(interface, if is_partial { names::append_word(&op_type, "Partial") } else { op_type })
    }
}

/// The default of an attribute in CANN's definition.
///
/// CANN's build writes a float with six digits into Python and C++. A default that would not survive this is not
/// declared, and callers pass it explicitly.
pub fn get_declared_default(attribute: &Attribute) -> Option<Constant> {
    let round_trips = |value: f32| value.is_finite() && format!("{value:.5e}").parse() == Ok(value);
    attribute.default.filter(|default| default.ty != Scalar::F32 || round_trips(default.as_f32()))
}

/// Assigns each operator of a module its ABI, or an error if its `name` is invalid.
///
/// A derived type that another operator has, as `mul_2` has that of `mul2`, gets a number. A type that the author chose
/// takes precedence, and then one whose kernel is named exactly like its function.
pub(crate) fn assign_abis(definitions: &[Definition]) -> Vec<Result<CannAbi>> {
    let mut op_types = definitions.iter().map(get_requested_op_type).collect_vec();
    let valid = definitions.iter().zip(&mut op_types).filter_map(|(it, op_type)| Some((it, op_type.as_mut().ok()?)));
    let mut used_types = HashSet::new();
    for (definition, op_type) in valid.sorted_by_key(|(definition, op_type)| {
        (
            definition.op_type.is_none(),
            names::derive_kernel_name(op_type) != format!("og_{}", definition.interface.name),
        )
    }) {
        let list_types = |op_type: &str| {
            let backward = definition.grad.map(|_| names::append_word(op_type, GRADIENT_SUFFIX));
            backward.into_iter().chain([op_type.to_owned()])
        };
        let numbered = (2..).map(|number| names::append_word(op_type, &format!("No{number}")));
        let is_available =
            |it: &String| definition.op_type.is_some() || list_types(it).all(|it| !used_types.contains(&it));
        *op_type = [op_type.clone()].into_iter().chain(numbered).find(is_available).expect("the numbers are unbounded");
        used_types.extend(list_types(op_type));
    }
    definitions
        .iter()
        .zip(op_types)
        .map(|(definition, op_type)| Ok(CannAbi::new(&definition.interface, op_type?)))
        .collect()
}

fn get_requested_op_type(definition: &Definition) -> Result<String> {
    match &definition.op_type {
        None => Ok(names::derive_op_type(&definition.interface.name)),
        Some((name, span)) if names::is_reserved_op_type(name) => {
            let message = format!("the name `{name}` collides with a name of C++, of CANN or of the generated code");
            Err(Diagnostic::new(*span, message).with_hint(format!("add a word, as in \"{name}Custom\"")))
        }
        Some((name, _)) if names::is_op_type(name) => Ok(name.clone()),
        Some((name, span)) => {
            let example = names::derive_op_type(name);
            Err(Diagnostic::new(*span, "CANN would not turn this name into a kernel's name and back")
                .with_hint(format!("use capitalised words of ASCII letters and digits, such as \"{example}\"")))
        }
    }
}

/// Finds the operators that share a name, in Rust or in CANN. Returns both indices of each pair, and a message.
pub fn find_name_conflicts<'a>(
    operators: impl IntoIterator<Item = (&'a Interface, &'a CannAbi)>,
) -> Vec<(usize, usize, String)> {
    let (mut functions, mut kernels) = (HashMap::new(), HashMap::new());
    let find_conflict = |(second, (interface, abi)): (usize, (&'a Interface, &'a CannAbi))| {
        let by_function = *functions.entry(&interface.name).or_insert(second);
        let first = by_function.min(*kernels.entry(&abi.kernel_name).or_insert(second));
        let name = if by_function != second { &interface.name } else { &abi.op_type };
        (first != second).then(|| (first, second, format!("two operators are named `{name}`")))
    };
    operators.into_iter().enumerate().filter_map(find_conflict).collect()
}
