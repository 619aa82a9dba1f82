//! An operator's prototype, as its `OpDef` declares it.

use std::ffi::{CStr, CString, c_char, c_void};

use serde::{Deserialize, Serialize};

use crate::abi::host::{Callbacks, Declaration, Define};
use crate::error::{Result, invalid};
use crate::process::Child;
use crate::tensor::{DType, TensorDesc};

/// The value of an attribute.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Attr {
    Float(f32),
    Int(i64),
    Bool(bool),
    String(CString),
}

/// The type of an attribute.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[allow(missing_docs)]
pub enum AttrType {
    Float,
    Int,
    Bool,
    String,
}

impl Attr {
    /// Its type.
    pub fn kind(&self) -> AttrType {
        match self {
            Self::Float(_) => AttrType::Float,
            Self::Int(_) => AttrType::Int,
            Self::Bool(_) => AttrType::Bool,
            Self::String(_) => AttrType::String,
        }
    }
}

/// An input or an output.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct PortDef {
    /// Its name. An output named like an input is that input, in place.
    pub name: String,
    /// Whether it may be absent.
    pub optional: bool,
    /// Its type in each signature. The entries with one index, across all ports, form one signature.
    pub dtypes: Vec<DType>,
}

/// A scalar parameter.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct AttrDef {
    /// Its name.
    pub name: String,
    /// Its type.
    pub kind: AttrType,
    optional: bool,
    /// The default is stored as bits, because a JSON number cannot be infinite.
    default: Option<u64>,
    default_text: CString,
}

impl AttrDef {
    /// The value that it has if the caller omits it. CANN keeps six significant digits of a float.
    pub fn default_value(&self) -> Option<Attr> {
        let bits = self.default.filter(|_| self.optional)?;
        Some(match self.kind {
            AttrType::Float => {
                Attr::Float(format!("{:.5e}", f32::from_bits(bits as u32)).parse().expect("it is a float's text"))
            }
            AttrType::Int => Attr::Int(bits as i64),
            AttrType::Bool => Attr::Bool(bits != 0),
            AttrType::String => Attr::String(self.default_text.clone()),
        })
    }
}

/// The declarations of an `OpDef`.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Definition {
    /// The operator type, such as `OgPolar`.
    pub name: String,
    /// The inputs, in order.
    pub inputs: Vec<PortDef>,
    /// The outputs, in order.
    pub outputs: Vec<PortDef>,
    /// The attributes, in order.
    pub attrs: Vec<AttrDef>,
    /// The chip families given to `AddConfig`.
    pub configs: Vec<String>,
    unmodelled: Option<String>,
}

impl Definition {
    /// Runs the `OpDef` constructor of the child's library.
    pub(super) fn read_from_library(child: &Child) -> Result<(Self, Callbacks)> {
        // SAFETY: `OP_ADD` defines the function with this type.
        let Some(define) = (unsafe { child.find_function::<Define>(c"ogdsl_sim_define") }) else {
            invalid!("the host file registers no operator with OP_ADD");
        };
        let mut definition = Self::default();
        let callbacks = define(on_declaration, (&raw mut definition).cast());
        Ok((definition, callbacks))
    }

    pub(super) fn validate_for_cann(&self) -> Result<()> {
        let name = &self.name;
        if let Some(call) = &self.unmodelled {
            invalid!("{name} uses {call}, which the emulator does not model");
        }
        if !self.configs.iter().any(|config| config == "ascend910b") {
            invalid!("{name} has no AddConfig(\"ascend910b\")");
        }
        if self.signature_count() == 0 || self.iter_ports().any(|port| port.dtypes.len() != self.signature_count()) {
            invalid!("the DataType lists of {name} must all have the same nonzero length");
        }
        let is_output = |input: &&PortDef| self.outputs.iter().any(|output| output.name == input.name);
        if let Some(port) = self.inputs.iter().filter(is_output).find(|input| input.optional) {
            invalid!("`{}` of {name} is optional and in place, so its aclnn function would not compile", port.name);
        }
        let has_non_finite_default =
            |attr: &&AttrDef| matches!(attr.default_value(), Some(Attr::Float(value)) if !value.is_finite());
        if let Some(attr) = self.attrs.iter().find(has_non_finite_default) {
            invalid!("the default of `{}` of {name} is not finite, so CANN's build cannot serialize it", attr.name);
        }
        Ok(())
    }

    /// The inputs, then the outputs.
    pub fn iter_ports(&self) -> impl Iterator<Item = &PortDef> {
        self.inputs.iter().chain(&self.outputs)
    }

    /// The number of signatures.
    pub fn signature_count(&self) -> usize {
        self.iter_ports().next().map_or(0, |port| port.dtypes.len())
    }

    /// The name of the kernel's entry: the operator type in snake case, by CANN's rule.
    pub fn derive_entry_name(&self) -> String {
        let letters: Vec<_> = self.name.chars().collect();
        let mut entry = String::new();
        for (index, letter) in letters.iter().enumerate() {
            let starts_word = |before: usize| {
                !letters[before].is_ascii_uppercase() || letters.get(index + 1).is_some_and(char::is_ascii_lowercase)
            };
            if letter.is_ascii_uppercase() && index.checked_sub(1).is_some_and(starts_word) {
                entry.push('_');
            }
            entry.push(letter.to_ascii_lowercase());
        }
        entry
    }

    /// The signature whose binary is used for `signature_index`. Of the signatures that agree on all required ports,
    /// CANN compiles only the first.
    pub(super) fn find_compiled_signature(&self, signature_index: usize) -> usize {
        let required_ports = || self.iter_ports().filter(|port| !port.optional);
        (0..signature_index)
            .find(|&other| required_ports().all(|port| port.dtypes[other] == port.dtypes[signature_index]))
            .unwrap_or(signature_index)
    }

    /// The first signature that has these types. If `outputs` is empty, only the inputs are compared.
    pub(super) fn find_signature(&self, inputs: &[Option<&TensorDesc>], outputs: &[TensorDesc]) -> Result<usize> {
        let descs = inputs.iter().copied().chain(outputs.iter().map(Some));
        let given: Vec<_> = self.iter_ports().zip(descs).filter_map(|(def, desc)| Some((def, desc?.dtype))).collect();
        let has_given_types =
            |signature_index: &usize| given.iter().all(|(def, dtype)| def.dtypes[*signature_index] == *dtype);
        if let Some(signature_index) = (0..self.signature_count()).find(has_given_types) {
            return Ok(signature_index);
        }
        let format_signature = |signature_index: Option<usize>| {
            let ports = given
                .iter()
                .map(|(def, dtype)| format!("{}: {}", def.name, signature_index.map_or(*dtype, |it| def.dtypes[it])));
            format!("({})", ports.collect::<Vec<_>>().join(", "))
        };
        let supported: Vec<_> = (0..self.signature_count()).map(Some).map(format_signature).collect();
        invalid!("{} does not take {}; it takes {}", self.name, format_signature(None), supported.join(" or "))
    }

    fn get_or_insert_port(&mut self, owner: Declaration, name: String) -> &mut PortDef {
        let ports = if owner == Declaration::Input { &mut self.inputs } else { &mut self.outputs };
        let index = ports.iter().position(|port| port.name == name).unwrap_or_else(|| {
            ports.push(PortDef { name, optional: false, dtypes: Vec::new() });
            ports.len() - 1
        });
        &mut ports[index]
    }

    fn get_or_insert_attr(&mut self, name: String) -> &mut AttrDef {
        let index = self.attrs.iter().position(|attr| attr.name == name).unwrap_or_else(|| {
            self.attrs.push(AttrDef {
                name,
                kind: AttrType::Int,
                optional: false,
                default: None,
                default_text: CString::default(),
            });
            self.attrs.len() - 1
        });
        &mut self.attrs[index]
    }
}

extern "C" fn on_declaration(
    definition_pointer: *mut c_void,
    declaration: Declaration,
    owner: Declaration,
    name: *const c_char,
    value: i64,
    bits: u64,
) {
    // SAFETY: `definition_pointer` comes from `read_from_library`, and `name` is a C string.
    let (definition, name): (_, String) =
        unsafe { (&mut *definition_pointer.cast::<Definition>(), CStr::from_ptr(name).to_string_lossy().into()) };
    let mut set_attr_type = |name, kind| {
        let attr = definition.get_or_insert_attr(name);
        (attr.kind, attr.default) = (kind, (value != 0).then_some(bits));
    };
    match declaration {
        Declaration::Float => set_attr_type(name, AttrType::Float),
        Declaration::Int => set_attr_type(name, AttrType::Int),
        Declaration::Bool => set_attr_type(name, AttrType::Bool),
        Declaration::String => {
            set_attr_type(name.clone(), AttrType::String);
            if value != 0 {
                // SAFETY: the bits of a string are its address.
                definition.get_or_insert_attr(name).default_text =
                    unsafe { CStr::from_ptr(bits as *const c_char) }.into();
            }
        }
        Declaration::Operator => definition.name = name,
        Declaration::Input | Declaration::Output => _ = definition.get_or_insert_port(declaration, name),
        Declaration::Attr => _ = definition.get_or_insert_attr(name),
        Declaration::Optional if owner == Declaration::Attr => {
            definition.get_or_insert_attr(name).optional = value != 0
        }
        Declaration::Optional => definition.get_or_insert_port(owner, name).optional = value != 0,
        Declaration::DataType => match DType::from_code(value) {
            Some(dtype) => definition.get_or_insert_port(owner, name).dtypes.push(dtype),
            None => definition.unmodelled = Some(format!("the data type {value}")),
        },
        Declaration::Config => definition.configs.push(name),
        Declaration::Unmodelled => definition.unmodelled = Some(name),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn definitions_that_cann_cannot_build_are_rejected() {
        let definition = |optional, default: f32| {
            let ports = vec![PortDef { name: "x".into(), optional, dtypes: vec![DType::F32] }];
            let configs = vec!["ascend910b".into()];
            let mut definition = Definition { inputs: ports.clone(), outputs: ports, configs, ..Definition::default() };
            let attr = definition.get_or_insert_attr("scale".into());
            (attr.kind, attr.optional, attr.default) = (AttrType::Float, true, Some(default.to_bits().into()));
            definition
        };
        assert!(definition(false, 1.0).validate_for_cann().is_ok());
        assert!(definition(true, 1.0).validate_for_cann().unwrap_err().to_string().contains("optional and in place"));
        assert!(definition(false, f32::INFINITY).validate_for_cann().unwrap_err().to_string().contains("not finite"));
        assert_eq!(definition(false, 2.0 / 3.0).attrs[0].default_value(), Some(Attr::Float(0.666_667)));
    }

    #[test]
    fn entry_names_match_the_vendors_examples() {
        for (name, entry) in [
            ("Conv2D", "conv2_d"),
            ("GatherV2Custom", "gather_v2_custom"),
            ("GRUCell", "gru_cell"),
            ("ABC2dEF", "abc2d_ef"),
        ] {
            assert_eq!(Definition { name: name.into(), ..Definition::default() }.derive_entry_name(), entry);
        }
    }
}
