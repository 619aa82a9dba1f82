//! The element types and modes that each vector instruction of A2 accepts.

use super::cast;
use super::operands::{EQUAL, SRC0};
use crate::abi::kernel::{Op, VectorCall};
use crate::machine::violation::{CheckResult, ensure};
use crate::tensor::DType::{self, *};

const FLOATS: &[DType] = &[F16, F32];
const NUMBERS: &[DType] = &[F16, F32, I16, I32];
const MOVABLE: &[DType] = &[F16, Bf16, I16, U16, F32, I32, U32];

impl VectorCall {
    pub fn check_types(&self) -> CheckResult {
        use Op::*;
        let [dst, src, _, selector] = self.operands.map(|operand| operand.dtype);
        let element_type = if self.used_operands()[SRC0] { src } else { dst };
        let allowed: &[DType] = match self.op {
            Cast => return cast::check_cast(src, dst, self.mode),
            DataCopy => &[F16, Bf16, F32, I8, U8, I16, U16, I32, U32, I64, U64],
            Add | Sub | Mul | Max | Min | Adds | Muls | Maxs | Mins | CreateVecIndex => NUMBERS,
            Div | Abs | Exp | Ln | Sqrt | Reciprocal | Rsqrt | LeakyRelu | Axpy | MulAddDst | FusedMulAdd => FLOATS,
            Select | SelectScalar | ReduceSum | ReduceMax | ReduceMin => FLOATS,
            Relu | Compare | CompareScalar => &[F16, F32, I32],
            And | Or | Not => &[I16, U16],
            ShiftLeft | ShiftRight => &[I16, U16, I32, U32],
            Duplicate | Copy | Brcb | Gather | GatherMask => MOVABLE,
            Gatherb => &[U16, U32],
        };
        check_type(element_type, allowed)?;
        match self.op {
            Axpy | MulAddDst => ensure!(dst == src || dst == F32, Type, "it cannot accumulate {src} into {dst}"),
            Compare | CompareScalar => {
                check_type(dst, &[U8, I8])?;
                ensure!(
                    src != I32 || self.mode == EQUAL,
                    Type,
                    "i32 supports only CMPMODE::EQ; the device would compute EQ in any other mode too"
                );
            }
            Select | SelectScalar => {
                check_type(selector, &[U8, U16, U32, U64])?;
                let has_form = (self.op == SelectScalar) == (self.mode == 1);
                ensure!(
                    has_form,
                    Type,
                    "VSEL_TENSOR_SCALAR_MODE requires a scalar src1, and the other modes require a tensor"
                );
            }
            GatherMask if self.mode == 0 => check_type(selector, if src.size() == 2 { &[U16] } else { &[U32] })?,
            ShiftLeft | ShiftRight => {
                let width = 8 * src.size() as u64;
                ensure!(self.scalar <= width, Range, "the shift must be from 0 to {width}");
            }
            _ => {}
        }
        Ok(())
    }
}

pub fn check_type(dtype: DType, allowed: &[DType]) -> CheckResult {
    let format_allowed = || allowed.iter().map(DType::to_string).collect::<Vec<_>>().join(", ");
    ensure!(
        allowed.contains(&dtype),
        Type,
        "A2 has no {dtype} form of this instruction; it takes {}",
        format_allowed()
    );
    Ok(())
}
