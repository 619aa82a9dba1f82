//! Calls an operator's inference and tiling functions, inside the child process.

use std::ffi::CString;

use serde::{Deserialize, Serialize};

use super::definition::{Attr, Definition};
use crate::abi::host::{AttrValue, Callback, Context, Declaration, Port};
use crate::error::{Error, Result, invalid};
use crate::process::Child;
use crate::tensor::{DType, MAX_RANK, TensorDesc};
use crate::timing::Soc;

/// The size of the buffer for tiling data.
const TILING_CAPACITY: usize = 8 << 10;

/// The initial contents of that buffer. CANN does not zero it either.
const POISON_BYTE: u8 = 0xA5;

/// The part of UB that `GetCoreMemSize` does not report.
const RESERVED_UB_BYTES: u64 = 256;

/// The results of an operator's host code for one call.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
pub struct Tiling {
    /// The outputs, as given or as inferred.
    pub outputs: Vec<TensorDesc>,
    /// The number of cores to start.
    pub block_dim: u32,
    /// The tiling key.
    pub key: u64,
    /// The tiling struct.
    pub data: Vec<u8>,
    /// The size of the workspace in bytes.
    pub workspace: u64,
    /// The output of the host code.
    pub log: String,
}

/// The arguments of a call, in the order of the definition.
pub struct Request<'a> {
    pub inputs: Vec<Option<&'a TensorDesc>>,
    pub outputs: Vec<Option<&'a TensorDesc>>,
    pub attrs: Vec<Attr>,
}

/// The chip's properties, for host code. They are read before the fork, since the chip table is loaded lazily.
pub struct Platform {
    cores: u64,
    ub_bytes: u64,
    l2_bytes: u64,
}

impl From<Soc> for Platform {
    fn from(soc: Soc) -> Self {
        Self {
            cores: soc.cores().into(),
            ub_bytes: u64::from(soc.ub_bytes()) - RESERVED_UB_BYTES,
            l2_bytes: soc.l2_bytes(),
        }
    }
}

/// Infers the outputs that `request` does not specify, and runs the tiling function.
pub fn run_host_functions(child: &Child, request: &Request, platform: Platform) -> Result<Tiling> {
    let (definition, callbacks) = Definition::read_from_library(child)?;
    let name = CString::new(&*definition.name).expect("the name came from a C string");
    let mut inputs: Vec<_> = request.inputs.iter().map(|desc| to_abi_port(*desc)).collect();
    let mut outputs: Vec<_> = request.outputs.iter().map(|_| Port { present: true, ..to_abi_port(None) }).collect();
    let mut attrs: Vec<_> = request.attrs.iter().map(to_abi_attr).collect();
    let mut data = vec![POISON_BYTE; TILING_CAPACITY];
    let mut context = Context {
        name: name.as_ptr(),
        inputs: (&mut inputs).into(),
        outputs: (&mut outputs).into(),
        attrs: (&mut attrs).into(),
        tiling: (&mut data).into(),
        tiling_size: 0,
        cores: platform.cores,
        ub_bytes: platform.ub_bytes,
        l2_bytes: platform.l2_bytes,
        block_dim: 0,
        tiling_key: 0,
        workspace: 0,
    };
    let run_stage = |stage: &str, callback: Callback, context: &mut Context| {
        let stage = format!("{stage} of {}", definition.name);
        let Some(callback) = callback else { invalid!("there is no function for {stage}") };
        if callback(context) == 0 { Ok(()) } else { Err(Error::Host { stage, log: String::new() }) }
    };

    if request.outputs.contains(&None) {
        run_stage("shape inference", callbacks.infer_shape, &mut context)?;
        run_stage("type inference", callbacks.infer_dtype, &mut context)?;
    }
    let mut descs = Vec::new();
    for ((output, given), def) in outputs.iter_mut().zip(&request.outputs).zip(&definition.outputs) {
        let desc = given.map_or_else(|| read_inferred_desc(output, &def.name), |desc| Ok(desc.clone()))?;
        *output = to_abi_port(Some(&desc));
        descs.push(desc);
    }
    definition.find_signature(&request.inputs, &descs)?;
    context.outputs = (&mut outputs).into();
    run_stage("tiling", callbacks.tiling, &mut context)?;

    if context.tiling_size > TILING_CAPACITY {
        invalid!("the tiling data has {} bytes, which exceeds the limit of {TILING_CAPACITY}", context.tiling_size);
    }
    data.truncate(context.tiling_size);
    Ok(Tiling {
        outputs: descs,
        block_dim: context.block_dim as u32,
        key: context.tiling_key,
        data,
        workspace: context.workspace as u64,
        log: String::new(),
    })
}

fn to_abi_port(desc: Option<&TensorDesc>) -> Port {
    let mut port = Port { rank: 0, dims: [0; MAX_RANK], dtype: -1, present: desc.is_some() };
    if let Some(desc) = desc {
        (port.rank, port.dtype) = (desc.shape.len(), desc.dtype.cann_type().code);
        port.dims.iter_mut().zip(&desc.shape).for_each(|(dim, &extent)| *dim = extent as i64);
    }
    port
}

fn read_inferred_desc(port: &Port, name: &str) -> Result<TensorDesc> {
    let Some(dtype) = DType::from_code(port.dtype) else { invalid!("type inference gave `{name}` no known type") };
    let dims = &port.dims[..port.rank.min(MAX_RANK)];
    let Ok(shape) = dims.iter().map(|&dim| usize::try_from(dim)).collect() else {
        invalid!("shape inference gave `{name}` the shape {dims:?}");
    };
    let desc = TensorDesc { dtype, shape };
    desc.compute_byte_size()?;
    Ok(desc)
}

fn to_abi_attr(attr: &Attr) -> AttrValue {
    match *attr {
        Attr::String(ref text) => AttrValue { kind: Declaration::String, bits: text.as_ptr() as u64 },
        Attr::Float(value) => AttrValue { kind: Declaration::Float, bits: value.to_bits().into() },
        Attr::Int(value) => AttrValue { kind: Declaration::Int, bits: value as u64 },
        Attr::Bool(value) => AttrValue { kind: Declaration::Bool, bits: value.into() },
    }
}
