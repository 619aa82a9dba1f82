//! The interpreter's domain that implements Rust's scalar operations with primitives.

use std::collections::HashMap;
use std::rc::Rc;

use oxc_index::IndexVec;

use super::builtin::{Builtin, get_machine_type};
use crate::frontend::library::Library;
use crate::interpret::value::{Domain, Value};
use crate::ir::chain::{ChainNodeId, Comparison, MachineType, NarrowFloat, Primitive, SlowPathId};
use crate::ir::hir::Function;
use crate::ir::intrinsic::Intrinsic;
use crate::simplify::ChainBuilder;
use crate::target::Rounding;
use crate::types::{Constant, Scalar};
use crate::{interpret, limits};

/// A scalar as one or two 32-bit planes of a chain. Narrow integers are held as `i32`, and `f16` and `bf16` as `f32`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Planes {
    ty: Scalar,
    /// The real or low part, then the imaginary or high part. A type with one plane repeats it.
    nodes: [ChainNodeId; 2],
}

impl Planes {
    fn from_node(ty: Scalar, id: ChainNodeId) -> Self {
        Self { ty, nodes: [id; 2] }
    }

    fn first_node(self) -> ChainNodeId {
        self.nodes[0]
    }

    fn with_type(self, ty: Scalar) -> Self {
        Self { ty, ..self }
    }

    pub(super) fn as_slice(&self) -> &[ChainNodeId] {
        &self.nodes[..self.ty.plane_count()]
    }
}

/// What becomes of a call of a `#[cold]` function. Both choices compute the same values.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum SlowPaths {
    /// It runs only for the tiles that need it.
    Outline,
    /// It runs for every element, like any other side of a branch.
    Inline,
}

pub(crate) struct Legalizer<'l> {
    library: &'l Library,
    pub(super) builder: ChainBuilder,
    /// The `#[cold]` functions that the chain calls.
    pub(super) slow_paths: IndexVec<SlowPathId, Rc<Function>>,
    slow_path_mode: SlowPaths,
    call_results: HashMap<(*const Function, Vec<Planes>), Vec<Planes>>,
    /// The number of expressions evaluated so far.
    pub step_count: usize,
}

impl<'l> Legalizer<'l> {
    pub fn new(library: &'l Library) -> Self {
        let (builder, slow_paths, call_results) = Default::default();
        Self { library, builder, slow_paths, slow_path_mode: SlowPaths::Outline, call_results, step_count: 0 }
    }

    pub(super) fn with_slow_paths(library: &'l Library, slow_path_mode: SlowPaths) -> Self {
        Self { slow_path_mode, ..Self::new(library) }
    }

    fn build_planes(&mut self, ty: Scalar, mut build: impl FnMut(&mut ChainBuilder, usize) -> ChainNodeId) -> Planes {
        let first = build(&mut self.builder, 0);
        Planes { ty, nodes: [first, if ty.plane_count() == 2 { build(&mut self.builder, 1) } else { first }] }
    }

    /// Adds a value without operands. `get_primitive` gives the primitive of each plane.
    pub(super) fn add_leaf(&mut self, ty: Scalar, get_primitive: impl Fn(usize) -> Primitive) -> Planes {
        self.build_planes(ty, |builder, plane| builder.add_node(get_primitive(plane), get_machine_type(ty), &[]))
    }

    pub(super) fn add_primitive(&mut self, primitive: Primitive, ty: Scalar, operands: &[Planes]) -> Planes {
        let operands: Vec<_> = operands.iter().map(|operand| operand.first_node()).collect();
        Planes::from_node(ty, self.builder.add_node(primitive, get_machine_type(ty), &operands))
    }

    /// A `bool` is loaded as the integer 0 or 1, and an absent lane reads as zero.
    pub(super) fn add_input(&mut self, lane: usize, ty: Scalar, is_optional: bool) -> Planes {
        let loaded_type = if ty == Scalar::Bool { Scalar::I32 } else { ty };
        let mut value = self.add_leaf(loaded_type, |plane| Primitive::Input { lane, plane });
        let zero = self.add_constant(Constant::zero(loaded_type));
        if is_optional {
            let is_present = self.add_primitive(Primitive::Present(lane), Scalar::Bool, &[]);
            value = self.add_select(is_present, value, zero);
        }
        if ty == Scalar::Bool {
            let is_zero =
                self.add_primitive(Primitive::Compare(Comparison::Equal, MachineType::Int), ty, &[value, zero]);
            value = self.add_primitive(Primitive::Not, ty, &[is_zero]);
        }
        value
    }

    /// The planes from which the skeleton stores `value`.
    pub(super) fn convert_output(&mut self, value: Planes) -> Vec<ChainNodeId> {
        match self.builder.get_definition(value.first_node()) {
            _ if value.ty == Scalar::Bool => vec![self.convert_bool(value, Scalar::I32).first_node()],
            // The store performs this rounding.
            (Primitive::RoundTo(ty), &[unrounded]) if value.ty == ty.into() => vec![unrounded],
            _ => value.as_slice().to_vec(),
        }
    }

    fn round_to_narrow(&mut self, value: Planes, format: NarrowFloat) -> Result<Planes, String> {
        let unrounded = self.add_cast(value, Scalar::F32)?;
        Ok(self.add_primitive(Primitive::RoundTo(format), format.into(), &[unrounded]))
    }

    /// Converts a `bool` to 0 or 1.
    fn convert_bool(&mut self, value: Planes, ty: Scalar) -> Planes {
        let one = Constant { ty, bits: if ty.is_integer() { 1 } else { Constant::from_f32(1.0).bits } };
        let (one, zero) = (self.add_constant(one), self.add_constant(Constant::zero(ty)));
        self.add_select(value, one, zero)
    }

    pub(super) fn inline_function(
        &mut self,
        module: &str,
        name: &str,
        arguments: Vec<Planes>,
    ) -> Result<Vec<Planes>, String> {
        let function = self.library.get_function(module, name);
        let function = function.ok_or_else(|| format!("the maths library has no `{module}::{name}`"))?;
        let key = (Rc::as_ptr(&function), arguments);
        if let Some(results) = self.call_results.get(&key) {
            return Ok(results.clone());
        }
        let arguments = key.1.iter().copied().map(Value::Scalar).collect();
        let result = interpret::call_function(self, &function, Vec::new(), arguments).map_err(|error| error.message)?;
        let results = result.flatten_scalars().unwrap_or_default();
        self.call_results.insert(key, results.clone());
        Ok(results)
    }

    /// Inlines a function of the module `narrow`, which computes on `i32` and also takes the bounds of the type `on`.
    fn inline_narrow_function(&mut self, on: Scalar, name: &str, arguments: &[Planes]) -> Result<Vec<Planes>, String> {
        let range = on.range().expect("a narrow type is an integer");
        let bounds = [*range.start(), *range.end()].map(|bits| self.add_constant(Constant { ty: Scalar::I32, bits }));
        let widen = |&argument: &Planes| if argument.ty == on { argument.with_type(Scalar::I32) } else { argument };
        self.inline_function("narrow", name, arguments.iter().map(widen).chain(bounds).collect())
    }

    /// Returns `None` if the maths library implements `builtin` for the type `on`.
    fn lower_builtin(&mut self, on: Scalar, builtin: Builtin, arguments: &[Planes]) -> Option<Planes> {
        use Scalar::{Bool, Complex, F32, I32, U32};
        let first = arguments[0];
        Some(match (on, builtin) {
            _ if let Some((primitive, ty)) = builtin.find_primitive(on) => self.add_primitive(primitive, ty, arguments),
            (Complex, Builtin::New) => Planes { ty: on, nodes: [first.first_node(), arguments[1].first_node()] },
            (Complex, Builtin::Re) => Planes::from_node(F32, first.nodes[0]),
            (Complex, Builtin::Im) => Planes::from_node(F32, first.nodes[1]),
            (F32 | I32 | U32, Builtin::Neg) => {
                Planes::from_node(on, self.builder.add_negation(get_machine_type(on), first.first_node()))
            }
            (Bool, Builtin::Eq | Builtin::Lt | Builtin::Le | Builtin::BitXor) => {
                let (second, not_second) = (arguments[1], self.add_primitive(Primitive::Not, Bool, &arguments[1..]));
                let [never, always] = [false, true].map(|value| self.add_constant(Constant::from_bool(value)));
                let (then, otherwise) = match builtin {
                    Builtin::Eq => (second, not_second),
                    Builtin::Lt => (never, second),
                    Builtin::Le => (second, always),
                    _ => (not_second, second),
                };
                self.add_select(first, then, otherwise)
            }
            _ => return None,
        })
    }

    /// Matches the condition `magnitude > threshold` on a tensor and a constant, and returns the two.
    fn match_threshold_test(&self, condition: Planes) -> Option<(ChainNodeId, u32)> {
        match self.builder.get_definition(condition.first_node()) {
            (Primitive::Compare(Comparison::Less, _), &[threshold, magnitude])
                if !self.builder.is_scalar(magnitude) =>
            {
                Some((magnitude, self.builder.as_constant(threshold)?))
            }
            _ => None,
        }
    }
}

impl Domain for Legalizer<'_> {
    type Item = Planes;

    fn get_type(&self, value: Planes) -> Scalar {
        value.ty
    }

    fn add_constant(&mut self, Constant { ty, bits }: Constant) -> Planes {
        self.build_planes(ty, |builder, plane| {
            builder.add_constant(get_machine_type(ty), (bits >> (32 * plane)) as u32)
        })
    }

    fn as_constant(&self, Planes { ty, nodes }: Planes) -> Option<Constant> {
        let (low, high) = (self.builder.as_constant(nodes[0])?, self.builder.as_constant(nodes[1])?);
        let bits = match ty.range() {
            _ if ty.plane_count() == 2 => i64::from(low) | (i64::from(high) << 32),
            Some(range) if *range.start() < 0 => low.cast_signed().into(),
            _ => low.into(),
        };
        Some(Constant { ty, bits })
    }

    fn add_select(&mut self, condition: Planes, then: Planes, otherwise: Planes) -> Planes {
        self.build_planes(then.ty, |builder, plane| {
            let operands = [condition.first_node(), then.nodes[plane], otherwise.nodes[plane]];
            builder.add_node(Primitive::Select, get_machine_type(then.ty), &operands)
        })
    }

    fn add_cast(&mut self, value: Planes, to: Scalar) -> Result<Planes, String> {
        use Scalar::{Bf16, Bool, Complex, F16, F32, I8, I16, I32, I64, U8, U32, Usize};
        let from = value.ty;
        Ok(match (from, to) {
            _ if from == to => value,
            (Bool, _) => self.convert_bool(value, to),
            (F16 | Bf16, _) => self.add_cast(value.with_type(F32), to)?,
            (_, Bool) => {
                let zero = self.add_constant(Constant::zero(from));
                let is_zero = self.call_method(from, "eq", &[value, zero], &[Bool])?;
                self.add_primitive(Primitive::Not, Bool, &is_zero)
            }
            (_, F16) => self.round_to_narrow(value, NarrowFloat::F16)?,
            (_, Bf16) => self.round_to_narrow(value, NarrowFloat::Bf16)?,
            (Usize, _) => self.add_cast(value.with_type(I64), to)?,
            (_, Usize) => self.add_cast(value, I64)?.with_type(to),
            (F32, I8 | U8 | I16) => self.inline_narrow_function(to, "from_f32", &[value])?[0].with_type(to),
            (_, I8 | U8 | I16) if from.fits_in(to) => value.with_type(to),
            (_, I8 | U8 | I16) => {
                let low_bits = Planes::from_node(I32, value.first_node());
                self.inline_narrow_function(to, "wrap", &[low_bits])?[0].with_type(to)
            }
            (I8 | U8 | I16, _) => self.add_cast(value.with_type(I32), to)?,
            (I32 | U32 | I64, I32 | U32) => Planes::from_node(to, value.first_node()),
            (F32, I32) => self.add_primitive(Primitive::ToInt(Rounding::Trunc), to, &[value]),
            (I32, F32) => self.add_primitive(Primitive::ToFloat, to, &[value]),
            (F32 | I32 | U32 | I64 | Complex, F32 | I32 | U32 | I64 | Complex) => {
                self.inline_function("convert", &format!("{from}_to_{to}"), vec![value])?[0]
            }
        })
    }

    fn call_method(
        &mut self,
        on: Scalar,
        name: &str,
        arguments: &[Planes],
        result_types: &[Scalar],
    ) -> Result<Vec<Planes>, String> {
        if let Some(result) = name.parse().ok().and_then(|builtin| self.lower_builtin(on, builtin, arguments)) {
            return Ok(vec![result]);
        }
        let mut results = match on.get_description().library_module {
            _ if let Some((module, name)) = name.split_once("::") => {
                self.inline_function(module, name, arguments.to_vec())?
            }
            "narrow" => self.inline_narrow_function(on, name, arguments)?,
            module => self.inline_function(module, name, arguments.to_vec())?,
        };
        // The module `narrow` returns `i32`, and `int64` also implements `usize`.
        if let ([result], [ty]) = (&mut results[..], result_types) {
            result.ty = *ty;
        }
        Ok(results)
    }

    fn count_step(&mut self) -> Result<(), String> {
        self.step_count += 1;
        if self.builder.nodes.len() > limits::PRIMITIVES {
            return Err(format!(
                "the operator has more than {} instructions once its functions are inlined",
                limits::PRIMITIVES
            ));
        }
        Ok(())
    }

    fn call_intrinsic(&mut self, intrinsic: Intrinsic, arguments: &[Planes]) -> Vec<Planes> {
        let (first, ty) = (arguments[0], intrinsic.get_signature().1[0]);
        let primitive = match intrinsic {
            Intrinsic::Abs => Primitive::Abs,
            Intrinsic::Div => Primitive::Div,
            Intrinsic::Sqrt => Primitive::Sqrt,
            Intrinsic::Exp => Primitive::Exp,
            Intrinsic::Ln => Primitive::Ln,
            Intrinsic::Max | Intrinsic::MaxInt => Primitive::Max,
            Intrinsic::Min | Intrinsic::MinInt => Primitive::Min,
            Intrinsic::Rint => Primitive::Round(Rounding::Rint),
            Intrinsic::Round => Primitive::Round(Rounding::Round),
            Intrinsic::Floor => Primitive::Round(Rounding::Floor),
            Intrinsic::Ceil => Primitive::Round(Rounding::Ceil),
            Intrinsic::Trunc => Primitive::Round(Rounding::Trunc),
            Intrinsic::RintToInt => Primitive::ToInt(Rounding::Rint),
            Intrinsic::FloorToInt => Primitive::ToInt(Rounding::Floor),
            Intrinsic::Shl => Primitive::ShiftLeft,
            Intrinsic::Shr => Primitive::ShiftRight { signed: false },
            Intrinsic::Sar => Primitive::ShiftRight { signed: true },
            Intrinsic::Bits | Intrinsic::FromBits => return vec![first.with_type(ty)],
            Intrinsic::Halves => return first.nodes.map(|half| Planes::from_node(ty, half)).into(),
            Intrinsic::FromHalves => {
                return vec![Planes { ty, nodes: [first.first_node(), arguments[1].first_node()] }];
            }
            Intrinsic::IsScalar => {
                return vec![self.add_constant(Constant::from_bool(self.builder.is_scalar(first.first_node())))];
            }
            Intrinsic::IsConstant => {
                return vec![self.add_constant(Constant::from_bool(self.as_constant(first).is_some()))];
            }
        };
        vec![self.add_primitive(primitive, ty, arguments)]
    }

    fn set_library_name(&mut self, value: Planes, name: &str) {
        if !name.is_empty() {
            self.builder.name_library_local(value.as_slice(), value.ty, name);
        }
    }

    fn enter_function(&mut self, function: &Function) {
        self.builder.enter_library_function(&function.name);
    }

    fn leave_function(&mut self) {
        self.builder.leave_library_function();
    }

    fn supports_slow_path(&self, condition: Planes) -> bool {
        self.slow_path_mode == SlowPaths::Outline && self.match_threshold_test(condition).is_some()
    }

    fn call_slow_path(
        &mut self,
        condition: Planes,
        function: &Rc<Function>,
        arguments: &[Planes],
        fast_results: &[Planes],
    ) -> Vec<Planes> {
        let (magnitude, threshold) = self.match_threshold_test(condition).expect("`supports_slow_path` matched it");
        self.builder.name_library_local(&[magnitude], Scalar::F32, "magnitude");
        let others = arguments.iter().chain(fast_results).map(|value| value.first_node());
        let operands: Vec<_> = [magnitude].into_iter().chain(others).collect();
        let slow_path = self.slow_paths.position(|known| Rc::ptr_eq(known, function));
        let slow_path = slow_path.unwrap_or_else(|| self.slow_paths.push(function.clone()));
        let call = Primitive::CallSlowPath { slow_path, threshold, result_count: fast_results.len() };
        let call = Planes::from_node(Scalar::F32, self.builder.add_node(call, MachineType::Float, &operands));
        let add_result =
            |(index, fast): (usize, &Planes)| self.add_primitive(Primitive::SlowPathResult(index), fast.ty, &[call]);
        fast_results.iter().enumerate().map(add_result).collect()
    }
}
