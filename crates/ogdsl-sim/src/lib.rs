//! An emulator and timing model for Ascend C vector kernels.
//!
//! It compiles a kernel with the system's C++ compiler against thin headers, which forward each call to a machine
//! written in Rust. The machine computes the values, reports what would fail on a device, and feeds the [`timing`]
//! model. There are three entry points:
//!
//! - [`Operator`] calls a CANN custom operator as aclnn does: host tiling, then the kernel.
//! - [`LaunchFile`] describes a call of a hand-written kernel in TOML.
//! - [`Kernel`] underlies both. It launches a compiled kernel with tensors, tiling data and a core count.
//!
//! ```no_run
//! use ogdsl_sim::{Call, DType, Files, Operator, Options, Tensor};
//!
//! # fn example(files: Files) -> ogdsl_sim::Result<()> {
//! let operator = Operator::build(files, "op_host/og_double.cpp", "op_kernel/og_double.cpp")?;
//! let x = Tensor::from_slice(DType::F32, [3], &[1f32, 2.0, 3.0])?;
//! let outcome = operator.run(&Call::new().input("x", &x), &Options::default())?;
//! assert_eq!(outcome.outputs[0].1.to_vec::<f32>(), [2.0, 4.0, 6.0]);
//! # Ok(())
//! # }
//! ```

mod abi;
mod build;
mod error;
mod kernel;
mod launch;
mod launch_file;
mod machine;
mod names;
mod operator;
mod process;
mod shared_memory;
mod tensor;
pub mod timing;

pub use build::Files;
pub use error::{Error, Fault, FaultKind, Location, Result};
pub use kernel::{Kernel, KernelSource};
pub use launch::{Argument, Launch, Options, Outcome, Traffic};
pub use launch_file::{LaunchFile, LaunchTensor};
pub use names::find_name_index;
pub use operator::{Attr, AttrDef, AttrType, Call, Definition, Operator, PortDef, Tiling, build_dtype_macros};
pub use tensor::{DType, Input, MAX_RANK, MAX_TENSOR_BYTES, Tensor, TensorDesc};
pub use timing::{Cache, Soc};
