//! Turns the options of `run`, `bench` and `explain` into a call on the emulator.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use ogdsl::Compiled;
use ogdsl::compiler::ir::interface::{Attribute, Interface, Signature};
use ogdsl::compiler::{Constant, Scalar};
use ogdsl::emulate::{self, Arguments, EmulatedOperator};
use ogdsl::sim::{DType, Input, Kernel, LaunchFile, Options, Outcome, Tensor, TensorDesc, find_name_index};

use crate::npy::{NpyFile, Overflow};
use crate::options::{CallOptions, ShapeOption};
use crate::usage_error::UsageError;
use crate::{input_files, sources, terminal};

/// The source of the input lanes' elements.
#[derive(Clone, Copy)]
pub enum InputData<'a> {
    /// The elements of `.npy` files, by lane.
    Files(&'a [(String, PathBuf)]),
    /// Only shapes. Every element reads as 1.
    Shapes(&'a [ShapeOption]),
}

impl CallOptions {
    /// Runs the operator or the launch file, and prints the kernel's log and the emulator's warnings.
    pub fn run_on_emulator(&self, data: InputData, options: Options) -> Result<Outcome> {
        let options = Options { soc: self.soc, ..options };
        let outcome = match self.get_launch_file() {
            Some(path) => self.run_launch_file(path, data, &options)?,
            None => self.run_operator(data, &options)?,
        };
        outcome.log.lines().for_each(terminal::print_message);
        outcome.warnings.iter().for_each(|warning| terminal::print_message(format_args!("warning: {warning}")));
        Ok(outcome)
    }

    /// PATH, if it is a launch file.
    pub fn get_launch_file(&self) -> Option<&Path> {
        self.path.as_deref().filter(|path| path.extension().is_some_and(|it| it.eq_ignore_ascii_case("toml")))
    }

    /// Compiles the operator that `--op` names.
    pub fn compile_operator(&self) -> Result<Compiled> {
        let name = self.op.as_ref().ok_or(UsageError("name the operator with --op NAME"))?;
        Ok(sources::compile_operators(self.path.as_slice(), std::slice::from_ref(name))?.swap_remove(0))
    }

    /// The signatures that match `--dtype`. For an operator without `dtypes`, they are those with the most lanes
    /// of that type.
    pub fn select_signatures<'o>(&self, operator: &'o Interface) -> Result<Vec<&'o Signature>> {
        let Some(requested) = self.dtype else { return Ok(operator.signatures.iter().collect()) };
        let types = |it: &Signature| it.dtype.map_or_else(|| [&it.inputs[..], &it.outputs].concat(), |ty| vec![ty]);
        let count_lanes = |signature: &&Signature| types(signature).into_iter().filter(|&ty| ty == requested).count();
        let matching =
            operator.signatures.iter().filter(|signature| count_lanes(signature) > 0).max_set_by_key(count_lanes);
        let known = operator.signatures.iter().flat_map(types).unique().join(", ");
        ensure!(!matching.is_empty(), "`{}` has no dtype `{requested}`; it has {known}", operator.name);
        Ok(matching)
    }

    /// The arguments of a call in which every element is 1, with the first of [`Self::select_signatures`].
    pub fn build_shape_only_arguments(
        &self,
        operator: &Interface,
        shapes: &[ShapeOption],
    ) -> Result<Arguments<'static>> {
        let signature = self.select_signatures(operator)?[0];
        let is_split = |[first, second]: &[ShapeOption; 2]| first.has_trailing_comma && second.lane.is_none();
        ensure!(!shapes.array_windows().any(is_split), UsageError("quote a --shape with spaces, as in '64, 64'"));
        let mut unnamed = shapes.iter().filter(|shape| shape.lane.is_none());
        let default = unnamed.next();
        ensure!(unnamed.next().is_none(), UsageError("only one --shape can be without LANE="));
        let named = shapes.iter().filter_map(|shape| Some((shape.lane.as_deref()?, shape)));
        let shapes = assign_to_lanes(operator, named, default, "--shape", "4096,4096")?;
        let input = |(lane, shape): (usize, &ShapeOption)| {
            let (name, dtype) = (&operator.inputs[lane].name, emulate::to_dtype(signature.inputs[lane]));
            (name.clone(), Input::Ones(TensorDesc::new(dtype, &*shape.extents)))
        };
        let inputs = shapes.into_iter().map(input).collect();
        Ok(Arguments { inputs, attributes: self.parse_attributes(operator)?, dtype: signature.dtype })
    }

    fn run_operator(&self, data: InputData, options: &Options) -> Result<Outcome> {
        let compiled = self.compile_operator()?;
        let (operator, tensors) = (&compiled.interface, &mut Vec::new());
        let mut signature = self.select_signatures(operator)?[0];
        let arguments = match data {
            InputData::Shapes(shapes) => self.build_shape_only_arguments(operator, shapes)?,
            InputData::Files(files) => {
                let attributes = self.parse_attributes(operator)?;
                (signature, *tensors) = self.read_inputs(operator, files)?;
                let dtype = self.dtype.filter(|_| operator.signatures[0].dtype.is_some());
                Arguments { inputs: borrow_inputs(tensors), attributes, dtype }
            }
        };
        Ok(EmulatedOperator::with_cached_kernel(&compiled, signature)?.run_kernel(&arguments, options)?)
    }

    fn run_launch_file(&self, path: &Path, data: InputData, options: &Options) -> Result<Outcome> {
        let has_shapes = matches!(data, InputData::Shapes([_, ..]));
        if has_shapes || self.op.is_some() || self.dtype.is_some() || !self.attributes.is_empty() {
            bail!(UsageError("a launch file cannot be combined with --op, --shape, --dtype or --attr"));
        }
        input_files::record_path(path);
        let launch = LaunchFile::read(path)?;
        let run_kernel = |inputs: &[(String, Input)]| {
            let arguments = launch.build_launch(inputs)?;
            let kernel = Kernel::build(&launch.source)?;
            kernel.source_paths().iter().for_each(|path| input_files::record_path(path));
            Ok(kernel.launch(&arguments, options)?)
        };
        let InputData::Files(files) = data else { return run_kernel(&launch.get_shape_only_inputs()) };
        let lanes = launch.tensors.iter().filter(|tensor| tensor.is_input).collect_vec();
        let read_input = |(name, path): &(String, PathBuf)| {
            let dtype = lanes[find_name_index("input", name, lanes.iter().map(|lane| &*lane.name))?].desc.dtype;
            let file = NpyFile::open_path(path, dtype == DType::Bf16)?;
            ensure!(
                file.element_type.compute_conversion_cost(dtype).is_some(),
                "`{name}` is {dtype}, and {}",
                file.describe_contents()
            );
            Ok((name.clone(), file.read_tensor(dtype, Overflow::Reject)?))
        };
        run_kernel(&borrow_inputs(&files.iter().map(read_input).collect::<Result<Vec<_>>>()?))
    }

    /// Chooses the signature with the lowest conversion cost, and reads `files` as its types.
    fn read_inputs<'o>(
        &self,
        operator: &'o Interface,
        files: &[(String, PathBuf)],
    ) -> Result<(&'o Signature, Vec<(String, Tensor)>)> {
        let named = files.iter().map(|(name, path)| (name.as_str(), path));
        let paths = assign_to_lanes(operator, named, None, "--input", "FILE.npy")?;
        let open_file =
            |(lane, path): (usize, &PathBuf)| Ok((lane, NpyFile::open_path(path, self.dtype == Some(Scalar::Bf16))?));
        let files: Vec<_> = paths.into_iter().map(open_file).collect::<Result<_>>()?;
        let compute_cost = |signature: &Signature, (lane, file): &(usize, NpyFile)| {
            let ty = signature.inputs[*lane];
            // An integer type that `--dtype` names accepts floats, which are rounded.
            file.element_type.compute_conversion_cost(emulate::to_dtype(ty)).or((self.dtype == Some(ty)).then_some(0))
        };
        let signatures = self.select_signatures(operator)?;
        let total = |signature| files.iter().map(|file| compute_cost(signature, file)).sum::<Option<usize>>();
        let compatible = signatures.iter().filter_map(|signature| Some((total(signature)?, signature)));
        let Some((_, signature)) = compatible.min_by_key(|&(total, _)| total) else {
            let incompatible = files.iter().find(|file| compute_cost(signatures[0], file).is_none());
            let (lane, file) = incompatible.expect("no signature is compatible");
            let types = signatures.iter().map(|signature| signature.inputs[*lane]).unique().join(" or ");
            bail!("`{}` is {types}, and {}", operator.inputs[*lane].name, file.describe_contents());
        };
        let read_input = |(lane, file): (usize, NpyFile)| {
            let ty = signature.inputs[lane];
            let overflow = if self.dtype == Some(ty) { Overflow::Warn } else { Overflow::Reject };
            Ok((operator.inputs[lane].name.clone(), file.read_tensor(emulate::to_dtype(ty), overflow)?))
        };
        Ok((signature, files.into_iter().map(read_input).collect::<Result<_>>()?))
    }

    fn parse_attributes(&self, operator: &Interface) -> Result<Vec<(String, Constant)>> {
        let mut values = Vec::new();
        for (name, text) in &self.attributes {
            let index = find_name_index("attribute", name, operator.attributes.iter().map(|it| &*it.name))?;
            let value = parse_attribute_value(&operator.attributes[index], text)
                .with_context(|| format!("--attr {name}={text}"))?;
            values.push((name.clone(), value));
        }
        let is_given = |attribute: &Attribute| values.iter().any(|(name, _)| *name == attribute.name);
        let missing = operator.attributes.iter().filter(|it| it.default.is_none() && !is_given(it));
        let missing = missing.map(|attribute| format!("--attr {}=VALUE", attribute.name)).join(" ");
        ensure!(missing.is_empty(), "`{}` needs {missing}", operator.name);
        Ok(values)
    }
}

/// Pairs each lane's index with its value in `named`, or else with `default`. Only optional lanes may have neither.
fn assign_to_lanes<'a, T: Copy>(
    operator: &Interface,
    named: impl Iterator<Item = (&'a str, T)>,
    default: Option<T>,
    option: &str,
    example: &str,
) -> Result<Vec<(usize, T)>> {
    let mut given = vec![None; operator.inputs.len()];
    for (name, value) in named {
        let lane = find_name_index("input", name, operator.inputs.iter().map(|lane| &*lane.name))?;
        ensure!(given[lane].replace(value).is_none(), "the input `{name}` is given twice");
    }
    let missing = operator.inputs.iter().zip(&given).filter(|(lane, it)| !lane.optional && it.or(default).is_none());
    let missing = missing.map(|(lane, _)| format!("{option} {}={example}", lane.name)).join(" ");
    ensure!(missing.is_empty(), "`{}` needs {missing}", operator.name);
    Ok(given.into_iter().enumerate().filter_map(|(lane, value)| Some((lane, value.or(default)?))).collect())
}

fn borrow_inputs(tensors: &[(String, Tensor)]) -> Vec<(String, Input<'_>)> {
    tensors.iter().map(|(name, tensor)| (name.clone(), tensor.into())).collect()
}

fn parse_attribute_value(Attribute { name, ty, variants, .. }: &Attribute, text: &str) -> Result<Constant> {
    if !variants.is_empty() {
        let rust_name_index = variants.iter().position(|variant| variant.name == text);
        let index = rust_name_index
            .map_or_else(|| find_name_index("variant", text, variants.iter().map(|it| &*it.keyword)), Ok)?;
        return Ok(Constant { ty: *ty, bits: variants[index].value.into() });
    }
    match ty.range() {
        Some(range) => {
            let bits = text.replace('_', "").parse().ok().filter(|value| range.contains(value));
            let bits = bits.with_context(|| format!("write an integer from {} to {}", range.start(), range.end()))?;
            Ok(Constant { ty: *ty, bits })
        }
        None if *ty == Scalar::Bool => {
            text.to_lowercase().parse().ok().map(Constant::from_bool).context("write true or false")
        }
        None => {
            let overflows = |value: &f32| value.is_infinite() && text.contains(|c: char| c.is_ascii_digit());
            let value = text.replace('_', "").parse().ok().filter(|value| !overflows(value));
            let significand = text.split(['e', 'E']).next().unwrap_or_default();
            if value == Some(0.0) && significand.contains(|digit| matches!(digit, '1'..='9')) {
                terminal::print_message(format_args!("warning: --attr {name}={text} underflows to 0 as an f32"));
            }
            value.map(Constant::from_f32).context("write a number that an f32 can hold, such as 0.5, 1e-8 or inf")
        }
    }
}
