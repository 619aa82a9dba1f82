//! The structs that a kernel's headers pass to the machine. `include/kernel/ogdsl_sim/abi.h` declares them for C++, and
//! the enumerations are generated for C++ at build time.
//!
//! Fields that are narrow on the device are wide here, so that the machine can report a value that is out of range.

use std::ffi::{CStr, c_char};
use std::fmt;

use strum::VariantArray;

use super::layout::{StructLayout, assert_layouts};
use crate::error::Location;
use crate::tensor::DType;

/// A string literal of the loaded library.
#[derive(Clone, Copy, Eq, PartialEq)]
#[repr(transparent)]
pub struct StringLiteral(*const c_char);

impl StringLiteral {
    pub const fn new(text: &'static CStr) -> Self {
        Self(text.as_ptr())
    }

    pub fn as_c_str(self) -> &'static CStr {
        // SAFETY: the headers pass only literals, and the library is never unloaded.
        unsafe { CStr::from_ptr(self.0) }
    }
}

impl fmt::Display for StringLiteral {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.as_c_str().to_string_lossy().fmt(f)
    }
}

/// The C++ file and line of a call.
#[derive(Clone, Copy, Eq, PartialEq)]
#[repr(C)]
pub struct CallSite {
    pub file: StringLiteral,
    pub line: u32,
}

impl CallSite {
    pub const UNKNOWN: Self = Self { file: StringLiteral::new(c"the kernel"), line: 0 };

    pub fn to_location(self) -> Location {
        Location::new(&self.file.to_string(), self.line)
    }
}

impl fmt::Display for CallSite {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.to_location().fmt(f)
    }
}

/// A `LocalTensor`.
#[derive(Clone, Copy, Default, Eq, Hash, PartialEq)]
#[repr(C)]
pub struct TensorHandle {
    pub address: u32,
    pub end: u32,
    /// 0 if the tensor has no memory, [`TensorHandle::UNOWNED`], or the index of its buffer plus 1.
    pub buffer: u16,
    /// The number of `AllocTensor` calls on that buffer when the tensor was created.
    pub generation: u16,
}

impl TensorHandle {
    /// Memory that belongs to no buffer: a static tensor, or the stack above the buffers.
    pub const UNOWNED: u16 = u16::MAX;
}

/// The calls that are neither vector instructions nor copies. The comment on each lists its [`Request::args`].
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(u32)]
pub enum Call {
    CreatePipe,
    DestroyPipe,
    /// Producer pipe, consumer pipe, depth, buffer count, bytes per buffer. Returns the queue's ID, which starts at 1.
    InitQueue,
    /// Bytes.
    InitBuffer,
    /// Address, bytes.
    StaticTensor,
    PopStack,
    /// For this and the next five calls: the queue's ID.
    AllocTensor,
    EnQue,
    DeQue,
    FreeTensor,
    QueueLength,
    IdleBuffers,
    /// For this and the next four calls: source pipe, destination pipe, and the event ID if the call has one.
    FetchEvent,
    AllocEvent,
    ReleaseEvent,
    SetFlag,
    WaitFlag,
    /// The pipe, or 4 for all.
    Barrier,
    /// Low word, high word, and whether the words hold an element count.
    SetMask,
    /// Whether to enter counter mode.
    SetMaskMode,
    /// The argument of `AscendCUtils::SetOverflow`.
    SetOverflow,
    /// Size.
    ReadLocal,
    /// Size, bits.
    WriteLocal,
    /// Size, unused, address.
    ReadGlobal,
    /// Size, bits, address.
    WriteGlobal,
    /// Size, unused, address. It only checks that the tiling data has that size.
    ReadTiling,
    /// Reports a `refused` fault. The name of the call is the message.
    Reject,
}

impl Call {
    /// Whether it is charged as a plain API call. The others have a cost of their own, or none.
    pub fn is_bookkeeping(self) -> bool {
        use Call::*;
        let is_sync = matches!(self, Barrier | SetFlag | WaitFlag);
        let is_access = matches!(self, ReadLocal | WriteLocal | ReadGlobal | WriteGlobal);
        !(is_sync || is_access || matches!(self, StaticTensor))
    }
}

#[repr(C)]
pub struct Request {
    pub call: Call,
    /// The tensor that the call takes or returns.
    pub tensor: TensorHandle,
    pub args: [i64; 5],
}

/// A vector instruction. Operands are in the order destination, first source, second source, selector.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq, VariantArray)]
#[repr(u32)]
pub enum Op {
    Add,
    Sub,
    Mul,
    Div,
    Max,
    Min,
    And,
    Or,
    MulAddDst,
    FusedMulAdd,
    Adds,
    Muls,
    Maxs,
    Mins,
    LeakyRelu,
    Axpy,
    ShiftLeft,
    ShiftRight,
    Abs,
    Relu,
    Exp,
    Ln,
    Sqrt,
    Reciprocal,
    Rsqrt,
    Not,
    Cast,
    Compare,
    CompareScalar,
    Select,
    SelectScalar,
    Duplicate,
    CreateVecIndex,
    Copy,
    DataCopy,
    Brcb,
    /// The scalar is the base offset.
    Gather,
    Gatherb,
    /// The mode is the built-in pattern, or 0 for the selector.
    GatherMask,
    /// For these three, the scalar selects how many lanes give one result, and the mode is a `ReduceOrder`.
    ReduceSum,
    ReduceMax,
    ReduceMin,
}

/// How a call specifies its active lanes.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq, VariantArray)]
#[repr(u32)]
pub enum Form {
    /// The first `mask[0]` elements.
    Count,
    /// The first `mask[0]` lanes of each repeat.
    Length,
    /// The lanes of each repeat whose bits are set.
    Bits,
    /// The lanes that the mask register enables.
    Register,
    /// Every lane of each repeat.
    Whole,
    /// `mask[0]` elements in each repeat, which may be more than 256 B.
    Rows,
}

#[derive(Clone, Copy, Eq, Hash, PartialEq)]
#[repr(C)]
pub struct Operand {
    pub tensor: TensorHandle,
    pub dtype: DType,
    pub block_stride: i32,
    pub repeat_stride: i32,
}

#[derive(Clone, Copy, Eq, Hash, PartialEq)]
#[repr(C)]
pub struct VectorCall {
    pub op: Op,
    /// The rounding, comparison or selection mode, as its index in the vendor's enumeration.
    pub mode: u32,
    pub scalar: u64,
    pub form: Form,
    pub repeats: i32,
    pub mask: [u64; 2],
    pub operands: [Operand; 4],
}

/// `TransDataTo5HD`, with the destination first in each pair.
#[derive(Clone, Copy, Eq, Hash, PartialEq)]
#[repr(C)]
pub struct TransposeCall {
    pub dtype: DType,
    pub repeats: i32,
    pub strides: [i32; 2],
    /// The UB addresses of 16 blocks.
    pub blocks: [[u32; 16]; 2],
}

/// The unit of a copy's length, and of its gaps on the GM side.
#[derive(Clone, Copy, Debug, PartialEq, VariantArray)]
#[repr(u32)]
pub enum DmaForm {
    /// `DataCopy` with a count: elements.
    Count,
    /// `DataCopy` with `DataCopyParams`: blocks.
    Blocks,
    /// `DataCopyPad` with `DataCopyParams`: bytes, in 16 bits.
    Pad,
    /// `DataCopyPad` with `DataCopyExtParams`: bytes.
    PadExt,
}

#[repr(C)]
pub struct DmaCall {
    pub form: DmaForm,
    pub dtype: DType,
    pub local: TensorHandle,
    pub is_store: bool,
    pub bypass_l2: bool,
    pub global: u64,
    pub rows: i64,
    pub length: i64,
    pub global_gap: i64,
    pub local_gap: i64,
    pub is_pad: bool,
    pub left_padding: i64,
    pub right_padding: i64,
    pub padding_value: u64,
}

type Handler<M, T> = extern "C" fn(&mut M, CallSite, name: StringLiteral, &mut T) -> u64;

/// The functions through which a kernel calls the machine `M`.
#[repr(C)]
pub struct CallTable<M> {
    pub machine: *mut M,
    pub request: Handler<M, Request>,
    pub vector: Handler<M, VectorCall>,
    pub transpose: Handler<M, TransposeCall>,
    pub dma: Handler<M, DmaCall>,
    /// Called before each statement of the kernel, in a launch that is timed.
    pub statement: Option<extern "C" fn(&mut M, position: u64, operations: u32, divisions: u32)>,
}

/// The arguments of the kernel's entry. The last two pointers are the workspace and the tiling data.
#[repr(C)]
pub struct EntryArguments {
    pub pointers: *const u64,
    pub pointer_count: usize,
    pub tiling_bytes: usize,
    pub core: u32,
    pub core_count: u32,
}

/// `ogdsl_sim_run`: runs one core. It returns false without calling the entry if the entry's parameters do not match.
pub type RunCore<M> = extern "C" fn(&CallTable<M>, &EntryArguments) -> bool;

pub const LAYOUTS: &[StructLayout] = assert_layouts! {
    CallSite as "CallSite", 16 { file: "file", line: "line" }
    TensorHandle as "TensorHandle", 12 { address: "address", end: "end", buffer: "buffer", generation: "generation" }
    Request as "Request", 56 { call: "call", tensor: "tensor", args: "args" }
    Operand as "Operand", 24 {
        tensor: "tensor", dtype: "dtype", block_stride: "blockStride", repeat_stride: "repeatStride",
    }
    VectorCall as "VectorCall", 136 {
        op: "op", mode: "mode", scalar: "scalar", form: "lanes.form", repeats: "lanes.repeats", mask: "lanes.mask",
        operands: "operands",
    }
    TransposeCall as "TransposeCall", 144 { dtype: "dtype", repeats: "repeats", strides: "strides", blocks: "blocks" }
    DmaCall as "DmaCall", 96 {
        form: "form", dtype: "dtype", local: "local", is_store: "isStore", bypass_l2: "bypassL2", global: "global",
        rows: "rows", length: "length", global_gap: "globalGap", local_gap: "localGap", is_pad: "isPad",
        left_padding: "leftPadding", right_padding: "rightPadding", padding_value: "paddingValue",
    }
    CallTable<()> as "CallTable", 48 {
        machine: "machine", request: "request", vector: "vector", transpose: "transpose", dma: "dma",
        statement: "statement",
    }
    EntryArguments as "EntryArguments", 32 {
        pointers: "pointers", pointer_count: "pointerCount", tiling_bytes: "tilingBytes", core: "core",
        core_count: "coreCount",
    }
};
