//! The values of the element-wise instructions, as the hardware computes them.
//!
//! Every loop is a plain map over slices, so that it vectorizes.

use bytemuck::{Pod, cast_slice, cast_slice_mut, pod_read_unaligned};
use half::f16;

use super::float::{Float, FloatEnvironment};
use super::lanes::LaneRun;
use super::map::{map_binary, map_unary};
use super::operands::{DST, EQUAL, SELECTOR, SRC0};
use super::{cast, misround};
use crate::abi::kernel::{Op, VectorCall};
use crate::machine::planes::fill_elements;
use crate::tensor::DType::*;

/// The bytes of each operand within one run.
pub type Operands<'a> = [&'a [u8]; 4];

fn read_scalar<T: Pod>(vector: &VectorCall) -> T {
    pod_read_unaligned(&vector.scalar.to_le_bytes()[..size_of::<T>()])
}

/// Computes one run into `out`.
pub fn compute_run(
    vector: &VectorCall,
    environment: FloatEnvironment,
    run: &LaneRun,
    operands: Operands,
    out: &mut [u8],
) {
    let [_, a, b, _] = operands;
    let (to, from) = (vector.operands[DST].dtype, vector.operands[SRC0].dtype);
    match vector.op {
        Op::Cast => cast::convert_elements(from, to, vector.mode, a, out),
        Op::Duplicate => fill_elements(out, vector.scalar, to.size()),
        Op::And => map_binary(out, a, b, |a: u8, b: u8| a & b),
        Op::Or => map_binary(out, a, b, |a: u8, b: u8| a | b),
        Op::Not => map_unary(out, a, |a: u8| !a),
        Op::ShiftLeft | Op::ShiftRight => compute_shift(vector, a, out),
        Op::Select | Op::SelectScalar => compute_select(vector, run, operands, vector.scalar, out),
        Op::Compare | Op::CompareScalar => match from {
            F32 => compute_compare(vector, operands, out, f32::to_f32),
            F16 => compute_compare(vector, operands, out, f16::to_f32),
            I32 => compute_compare(vector, operands, out, |a: i32| a),
            Bf16 | Complex64 | Bool | I8 | U8 | I16 | U16 | U32 | I64 | U64 => unreachable!("the type was checked"),
        },
        Op::Axpy | Op::MulAddDst if to != from => multiply_accumulate::<f16, f32>(vector, environment, operands, out),
        _ => match to {
            F32 => compute_float::<f32>(vector, environment, run, operands, out),
            F16 => compute_float::<f16>(vector, environment, run, operands, out),
            I32 => compute_integer(vector, run, operands, out, |a| a),
            I16 => compute_integer(vector, run, operands, out, |a| a as i16),
            Bf16 | Complex64 | Bool | I8 | U8 | U16 | U32 | I64 | U64 => unreachable!("the type was checked"),
        },
    }
    if vector.op.is_arithmetic() {
        environment.apply_overflow_mode(to, out);
    }
}

/// The larger value. It is NaN if either value is NaN, and +0 is larger than -0.
pub fn compute_maximum(a: f32, b: f32) -> f32 {
    let larger = if a > b { a } else { b };
    let tied = if a == b { f32::from_bits(a.to_bits() & b.to_bits()) } else { larger };
    if a.is_nan() { a } else { tied }
}

pub fn compute_minimum(a: f32, b: f32) -> f32 {
    -compute_maximum(-a, -b)
}

/// Rounds to nine significant bits, which is the accuracy of `Reciprocal` and `Rsqrt`.
fn round_to_nine_bits(value: f32) -> f32 {
    const DROPPED_BITS: u32 = (1 << 15) - 1;
    if value.is_finite() { f32::from_bits((value.to_bits() + DROPPED_BITS / 2) & !DROPPED_BITS) } else { value }
}

fn compute_float<T: Float>(
    vector: &VectorCall,
    environment: FloatEnvironment,
    run: &LaneRun,
    operands: Operands,
    out: &mut [u8],
) {
    let ([dst, a, b, _], scalar) = (operands, read_scalar::<T>(vector).to_f32());
    macro_rules! map_lanes {
        (|$a:ident| $value:expr) => {
            map_unary(out, a, |$a: T| {
                let $a = $a.to_f32();
                T::from_f32($value)
            })
        };
        (|$a:ident, $b:ident| $value:expr) => {
            map_binary(out, a, b, |$a: T, $b: T| {
                let ($a, $b) = ($a.to_f32(), $b.to_f32());
                T::from_f32($value)
            })
        };
    }
    match vector.op {
        Op::Div if environment.misround => map_binary(out, a, b, misround::compute_div::<T>),
        Op::Sqrt if environment.misround => map_unary(out, a, misround::compute_sqrt::<T>),
        Op::Exp if environment.misround => map_unary(out, a, misround::compute_exp::<T>),
        Op::Ln if environment.misround => map_unary(out, a, misround::compute_ln::<T>),
        Op::Add => map_lanes!(|a, b| a + b),
        Op::Sub => map_lanes!(|a, b| a - b),
        Op::Mul => map_lanes!(|a, b| a * b),
        Op::Div => map_lanes!(|a, b| a / b),
        Op::Max => map_lanes!(|a, b| compute_maximum(a, b)),
        Op::Min => map_lanes!(|a, b| compute_minimum(a, b)),
        Op::Adds => map_lanes!(|a| a + scalar),
        Op::Muls => map_lanes!(|a| a * scalar),
        Op::Maxs => map_lanes!(|a| compute_maximum(a, scalar)),
        Op::Mins => map_lanes!(|a| compute_minimum(a, scalar)),
        Op::Abs => map_lanes!(|a| a.abs()),
        Op::Relu => map_lanes!(|a| compute_maximum(a, 0.0)),
        Op::LeakyRelu => map_lanes!(|a| if a.is_sign_negative() { a * scalar } else { a }),
        Op::Exp => map_lanes!(|a| f64::from(a).exp() as f32),
        Op::Ln => map_lanes!(|a| f64::from(a).ln() as f32),
        Op::Sqrt => map_lanes!(|a| a.sqrt()),
        Op::Reciprocal => map_lanes!(|a| round_to_nine_bits(1.0 / a)),
        Op::Rsqrt => map_lanes!(|a| round_to_nine_bits(1.0 / a.sqrt())),
        Op::Axpy | Op::MulAddDst => multiply_accumulate::<T, T>(vector, environment, operands, out),
        Op::FusedMulAdd => {
            map_binary(out, a, dst, |a: T, dst: T| T::from_f32(a.to_f32() * dst.to_f32()));
            environment.apply_overflow_mode(vector.operands[DST].dtype, out);
            add_in_place::<T>(out, b);
        }
        Op::CreateVecIndex => {
            cast_slice_mut(out)
                .iter_mut()
                .zip(run.first..)
                .for_each(|(out, lane)| *out = T::from_f32(scalar + lane as f32));
        }
        op => unreachable!("{op:?} has no float form"),
    }
}

/// `dst + a * b`, with the product rounded and saturated first.
fn multiply_accumulate<S: Float, D: Float>(
    vector: &VectorCall,
    environment: FloatEnvironment,
    [dst, a, b, _]: Operands,
    out: &mut [u8],
) {
    if vector.op == Op::Axpy {
        let scalar = read_scalar::<S>(vector).to_f32();
        map_unary(out, a, |a: S| D::from_f32(a.to_f32() * scalar));
    } else {
        map_binary(out, a, b, |a: S, b: S| D::from_f32(a.to_f32() * b.to_f32()));
    }
    environment.apply_overflow_mode(vector.operands[DST].dtype, out);
    add_in_place::<D>(out, dst);
}

fn add_in_place<T: Float>(out: &mut [u8], addend: &[u8]) {
    let sums = cast_slice_mut::<_, T>(out).iter_mut().zip(cast_slice::<_, T>(addend));
    sums.for_each(|(sum, addend)| *sum = T::from_f32(sum.to_f32() + addend.to_f32()));
}

fn compute_integer<T: Pod + Into<i32>>(
    vector: &VectorCall,
    run: &LaneRun,
    [_, a, b, _]: Operands,
    out: &mut [u8],
    wrap: impl Fn(i32) -> T,
) {
    let scalar: i32 = read_scalar::<T>(vector).into();
    macro_rules! map_lanes {
        (tensor $function:path) => {
            map_binary(out, a, b, |a: T, b: T| wrap($function(a.into(), b.into())))
        };
        ($scalar:ident $function:path) => {
            map_unary(out, a, |a: T| wrap($function(a.into(), $scalar)))
        };
    }
    match vector.op {
        Op::Add => map_lanes!(tensor i32::wrapping_add),
        Op::Sub => map_lanes!(tensor i32::wrapping_sub),
        Op::Mul => map_lanes!(tensor i32::wrapping_mul),
        Op::Max => map_lanes!(tensor i32::max),
        Op::Min => map_lanes!(tensor i32::min),
        Op::Adds => map_lanes!(scalar i32::wrapping_add),
        Op::Muls => map_lanes!(scalar i32::wrapping_mul),
        Op::Maxs => map_lanes!(scalar i32::max),
        Op::Mins => map_lanes!(scalar i32::min),
        Op::Relu => map_unary(out, a, |a: T| wrap(a.into().max(0))),
        Op::CreateVecIndex => {
            cast_slice_mut(out)
                .iter_mut()
                .zip(run.first..)
                .for_each(|(out, lane)| *out = wrap(scalar.wrapping_add(lane as i32)));
        }
        op => unreachable!("{op:?} has no integer form"),
    }
}

/// A signed right shift copies the sign bit, and a signed left shift keeps it, as the vendor documents.
pub fn compute_shift(vector: &VectorCall, a: &[u8], out: &mut [u8]) {
    let shift_amount = vector.scalar as u32;
    match (vector.op == Op::ShiftLeft, vector.operands[DST].dtype) {
        (true, U16) => map_unary(out, a, |a: u16| a.unbounded_shl(shift_amount)),
        (true, I16) => map_unary(out, a, |a: i16| a.unbounded_shl(shift_amount) & i16::MAX | a & i16::MIN),
        (true, U32) => map_unary(out, a, |a: u32| a.unbounded_shl(shift_amount)),
        (true, I32) => map_unary(out, a, |a: i32| a.unbounded_shl(shift_amount) & i32::MAX | a & i32::MIN),
        (false, U16) => map_unary(out, a, |a: u16| a.unbounded_shr(shift_amount)),
        (false, I16) => map_unary(out, a, |a: i16| a.unbounded_shr(shift_amount)),
        (false, U32) => map_unary(out, a, |a: u32| a.unbounded_shr(shift_amount)),
        (false, I32) => map_unary(out, a, |a: i32| a.unbounded_shr(shift_amount)),
        (_, F32 | F16 | Bf16 | Complex64 | Bool | I8 | U8 | I64 | U64) => unreachable!("the type was checked"),
    }
}

/// Every mode is false on NaN, `NE` included.
fn compute_compare<T: Pod, V: PartialOrd>(
    vector: &VectorCall,
    [_, a, b, _]: Operands,
    out: &mut [u8],
    value: impl Fn(T) -> V,
) {
    let (a, b, scalar) = (cast_slice::<_, [T; 8]>(a), cast_slice::<_, [T; 8]>(b), [read_scalar::<T>(vector); 8]);
    macro_rules! map_lanes {
        (|$a:ident, $b:ident| $condition:expr) => {
            for (index, (out, a)) in out.iter_mut().zip(a).enumerate() {
                let b = b.get(index).unwrap_or(&scalar);
                let bit = |lane: usize| {
                    let ($a, $b) = (value(a[lane]), value(b[lane]));
                    u8::from($condition) << lane
                };
                *out = (0..8).map(bit).fold(0, |bits, bit| bits | bit);
            }
        };
    }
    match vector.mode {
        0 => map_lanes!(|a, b| a < b),
        1 => map_lanes!(|a, b| a > b),
        EQUAL => map_lanes!(|a, b| a == b),
        3 => map_lanes!(|a, b| a <= b),
        4 => map_lanes!(|a, b| a >= b),
        _ => map_lanes!(|a, b| a.lt(&b) | a.gt(&b)),
    }
}

/// The bit of `mask` for each lane of a run.
pub fn iter_mask_bits(run: &LaneRun, mask: &[u8]) -> impl Iterator<Item = bool> {
    (run.bit_address[SELECTOR] as usize % 8..).map(|bit| mask[bit / 8] >> (bit % 8) & 1 != 0).take(run.lanes as usize)
}

/// Takes the first source where the mask has a 1, else the second, or `scalar` if there is none.
pub fn compute_select(vector: &VectorCall, run: &LaneRun, [_, a, b, mask]: Operands, scalar: u64, out: &mut [u8]) {
    fn merge_selected<T: Pod>(out: &mut [u8], a: &[u8], bits: impl Iterator<Item = bool>) {
        let lanes = cast_slice_mut::<_, T>(out).iter_mut().zip(cast_slice(a)).zip(bits);
        lanes.for_each(|((out, &a), bit)| *out = std::hint::select_unpredictable(bit, a, *out));
    }
    let size = vector.operands[DST].dtype.size();
    if b.is_empty() {
        fill_elements(out, scalar, size)
    } else {
        out.copy_from_slice(b)
    }
    if size == 4 {
        merge_selected::<u32>(out, a, iter_mask_bits(run, mask))
    } else {
        merge_selected::<u16>(out, a, iter_mask_bits(run, mask))
    }
}
