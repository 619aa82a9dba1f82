//! The structs that Rust and an operator's host code exchange. `include/host/ogdsl_sim/context.h` declares them for
//! C++.

use std::ffi::{c_char, c_void};

use strum::VariantArray;

use super::layout::{StructLayout, assert_layouts};
use crate::tensor::MAX_RANK;

/// One step of an `OpDef` constructor. The `name` of a step that refines a port or an attribute is that item's.
#[derive(Clone, Copy, Debug, PartialEq, VariantArray)]
#[repr(u32)]
pub enum Declaration {
    Operator,
    Input,
    Output,
    Attr,
    /// The value is 1 for an optional item.
    Optional,
    /// Appends the value to the port's list of data types, which has one entry for each signature.
    DataType,
    /// The value says whether there is a default, and `bits` is that default.
    Float,
    Int,
    Bool,
    /// As for the other types, but `bits` is the address of a C string.
    String,
    /// The name is that of a chip family.
    Config,
    /// The name is that of a call which is not modelled.
    Unmodelled,
}

/// Receives a declaration about the item of kind `owner`.
pub type Declare =
    extern "C" fn(*mut c_void, declaration: Declaration, owner: Declaration, *const c_char, value: i64, bits: u64);

/// `ogdsl_sim_define`: runs the `OpDef` constructor, and returns the functions that it registered.
pub type Define = extern "C" fn(Declare, *mut c_void) -> Callbacks;

/// A host function, which returns 0 on success.
pub type Callback = Option<extern "C" fn(&mut Context) -> u32>;

#[repr(C)]
pub struct Callbacks {
    pub infer_shape: Callback,
    pub infer_dtype: Callback,
    pub tiling: Callback,
}

#[repr(C)]
pub struct Port {
    pub rank: usize,
    pub dims: [i64; MAX_RANK],
    /// A `ge::DataType`.
    pub dtype: i64,
    pub present: bool,
}

#[repr(C)]
pub struct AttrValue {
    /// `Float`, `Int`, `Bool` or `String`.
    pub kind: Declaration,
    pub bits: u64,
}

#[repr(C)]
pub struct Slice<T> {
    pub start: *mut T,
    pub len: usize,
}

impl<T> From<&mut Vec<T>> for Slice<T> {
    fn from(items: &mut Vec<T>) -> Self {
        Self { start: items.as_mut_ptr(), len: items.len() }
    }
}

/// The one struct behind `TilingContext`, `InferShapeContext` and `InferDataTypeContext`.
#[repr(C)]
pub struct Context {
    pub name: *const c_char,
    pub inputs: Slice<Port>,
    pub outputs: Slice<Port>,
    pub attrs: Slice<AttrValue>,
    pub tiling: Slice<u8>,
    pub tiling_size: usize,
    pub cores: u64,
    pub ub_bytes: u64,
    pub l2_bytes: u64,
    pub block_dim: u64,
    pub tiling_key: u64,
    pub workspace: usize,
}

pub const LAYOUTS: &[StructLayout] = assert_layouts! {
    Callbacks as "Callbacks", 24 { infer_shape: "inferShape", infer_dtype: "inferDataType", tiling: "tiling" }
    Port as "gert::ExtendedKernelContext::Port", 224 {
        rank: "shape.shape_.rank_", dims: "shape.shape_.dims_", dtype: "desc.type_", present: "present",
    }
    AttrValue as "AttrValue", 16 { kind: "kind", bits: "bits" }
    Slice<u8> as "Slice<uint8_t>", 16 { start: "start", len: "size" }
    Context as "gert::ExtendedKernelContext", 128 {
        name: "name_", inputs: "inputs_", outputs: "outputs_", attrs: "attrs_", tiling: "tiling_.buffer_",
        tiling_size: "tiling_.size_", cores: "platform_.cores", ub_bytes: "platform_.ubBytes",
        l2_bytes: "platform_.l2Bytes", block_dim: "blockDim_", tiling_key: "tilingKey_", workspace: "workspace_",
    }
};
