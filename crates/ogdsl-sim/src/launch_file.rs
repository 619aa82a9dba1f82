//! Launch files: TOML files that name a hand-written kernel and its arguments.

use std::fs;
use std::ops::Range;
use std::path::{self, Path};

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::error::{Error, Result, invalid};
use crate::kernel::{Kernel, KernelSource};
use crate::launch::{Argument, Launch, Options, Outcome};
use crate::names::{arrange_by_name, find_name_index};
use crate::tensor::{DType, Input, TensorDesc};

const KEYS: &[&str] =
    &["kernel", "entry", "cores", "tiling", "tiling_key", "workspace", "auto_sync", "defines", "tensors"];
const TENSOR_KEYS: &[&str] = &["name", "dtype", "shape", "output", "in_place"];

/// One tensor of a launch file.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct LaunchTensor {
    /// Its name.
    pub name: String,
    /// Its type and shape.
    pub desc: TensorDesc,
    /// Whether the caller provides its elements.
    pub is_input: bool,
    /// Whether the kernel writes it. An in-place tensor is both.
    pub is_output: bool,
}

/// A parsed launch file. Its fields may be changed before it runs.
#[derive(Clone, Debug)]
pub struct LaunchFile {
    /// The kernel.
    pub source: KernelSource,
    /// The block dimension.
    pub cores: u32,
    /// The tiling struct, in C layout.
    pub tiling: Vec<u8>,
    /// The size of the workspace in bytes.
    pub workspace: u64,
    /// Whether the compiler's automatic synchronization is assumed.
    pub auto_sync: bool,
    /// The tensors, in the entry's order.
    pub tensors: Vec<LaunchTensor>,
}

impl LaunchFile {
    /// Reads a launch file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let text =
            fs::read_to_string(path).map_err(|cause| Error::from_io(format_args!("read {}", path.display()), cause))?;
        Self::parse(&text, path)
    }

    /// Parses `text` as the launch file at `path`, against which the kernel's path is resolved.
    pub fn parse(text: &str, path: &Path) -> Result<Self> {
        let document = Document { text, path };
        let root =
            DeTable::parse(text).map_err(|error| document.error_at(error.span().unwrap_or(0..0), error.message()))?;
        let root = Spanned::new(0..0, DeValue::Table(root.into_inner()));
        let root = Value { document: &document, name: "the launch file", value: &root }.check_keys(KEYS)?;

        let kernel = root.get_required("kernel")?;
        let file =
            path::absolute(path.with_file_name(kernel.read_string()?)).map_err(|cause| kernel.to_error(cause))?;
        if !file.is_file() {
            return Err(kernel.to_error(format_args!("there is no file {}", file.display())));
        }
        let defines = root.get_optional("defines").map_or(Ok(Vec::new()), Value::read_table)?;
        let source = KernelSource {
            path: file,
            entry: root.get_required("entry")?.read_string()?.into(),
            defines: defines
                .into_iter()
                .map(|it| Ok((it.name.into(), it.read_macro_value()?)))
                .collect::<Result<_>>()?,
            tiling_key: root.get_optional("tiling_key").map_or(Ok(0), |key| key.read_integer(0, u64::MAX.into()))?
                as u64,
            ..KernelSource::default()
        };
        let mut tiling = Vec::new();
        for field in root.get_optional("tiling").map_or(Ok(Vec::new()), Value::read_array)? {
            append_tiling_field(&mut tiling, field)?;
        }
        let mut tensors: Vec<LaunchTensor> = Vec::new();
        for item in root.get_required("tensors")?.read_array()? {
            let tensor = parse_tensor(item)?;
            if tensors.iter().any(|earlier| earlier.name == tensor.name) {
                return Err(item.to_error(format_args!("there are two tensors named `{}`", tensor.name)));
            }
            tensors.push(tensor);
        }
        Ok(Self {
            source,
            cores: root.get_required("cores")?.read_integer(1, u16::MAX.into())? as u32,
            tiling,
            workspace: root.get_optional("workspace").map_or(Ok(0), |bytes| bytes.read_integer(0, i64::MAX.into()))?
                as u64,
            auto_sync: root.read_flag("auto_sync")?,
            tensors,
        })
    }

    /// Every input as [`Input::Ones`], for a shape-only launch.
    pub fn get_shape_only_inputs(&self) -> Vec<(String, Input<'static>)> {
        self.tensors.iter().filter(|it| it.is_input).map(|it| (it.name.clone(), it.desc.clone().into())).collect()
    }

    /// The launch that the file describes, with these inputs.
    pub fn build_launch<'a>(&self, inputs: &[(String, Input<'a>)]) -> Result<Launch<'a>> {
        let names = self.tensors.iter().filter(|tensor| tensor.is_input).map(|tensor| &*tensor.name);
        let mut inputs = arrange_by_name("input", inputs, names)?.into_iter();
        let mut arguments = Vec::new();
        for LaunchTensor { name, desc, is_input, is_output } in &self.tensors {
            let argument = match is_input.then(|| inputs.next().flatten()) {
                None => Argument::Output(desc.clone()),
                Some(None) => invalid!("the launch needs the input `{name}`, {desc}"),
                Some(Some(input)) if input.desc() != desc => {
                    invalid!("the input `{name}` is {}, but the launch file declares {desc}", input.desc())
                }
                Some(Some(input)) if *is_output => Argument::InPlace(input.clone()),
                Some(Some(input)) => Argument::Input(input.clone()),
            };
            arguments.push((name.clone(), argument));
        }
        let Self { cores, workspace, auto_sync, .. } = *self;
        Ok(Launch { arguments, cores, workspace, tiling: self.tiling.clone(), auto_sync })
    }

    /// Builds the kernel and launches it with these inputs.
    pub fn run(&self, inputs: &[(String, Input)], options: &Options) -> Result<Outcome> {
        let launch = self.build_launch(inputs)?;
        Kernel::build(&self.source)?.launch(&launch, options)
    }
}

fn parse_tensor(item: Value) -> Result<LaunchTensor> {
    let item = item.check_keys(TENSOR_KEYS)?;
    let (dtype, shape) = (item.get_required("dtype")?, item.get_required("shape")?);
    let extents = shape.read_array()?.into_iter().map(|extent| Ok(extent.read_integer(0, i64::MAX.into())? as usize));
    let desc = TensorDesc {
        dtype: dtype.read_string()?.parse().map_err(|error| dtype.to_error(error))?,
        shape: extents.collect::<Result<_>>()?,
    };
    desc.compute_byte_size().map_err(|error| shape.to_error(error))?;
    let (output, in_place) = (item.read_flag("output")?, item.read_flag("in_place")?);
    let name = item.get_required("name")?.read_string()?.into();
    Ok(LaunchTensor { name, desc, is_input: in_place || !output, is_output: in_place || output })
}

/// Appends `{ type = value }`, or `{ type = [values] }` for an array, at its natural alignment.
fn append_tiling_field(tiling: &mut Vec<u8>, field: Value) -> Result<()> {
    let [entry] = field.read_table()?[..] else {
        return Err(field.to_error("a tiling field has one type and its value, as in { u32 = 512 }"));
    };
    let dtype: DType = entry.name.parse().map_err(|error| entry.to_error(error))?;
    let (size, bits) = (dtype.size(), 8 * dtype.size());
    tiling.resize(tiling.len().next_multiple_of(size), 0);
    for value in entry.read_array().unwrap_or_else(|_| vec![entry]) {
        let value = match dtype {
            DType::F32 => value.read_float(|float| float as f32)?.to_bits().into(),
            DType::F16 => value.read_float(half::f16::from_f64)?.to_bits().into(),
            DType::Bf16 => value.read_float(half::bf16::from_f64)?.to_bits().into(),
            DType::Bool => value.read_bool()?.into(),
            DType::I8 | DType::I16 | DType::I32 | DType::I64 => {
                value.read_integer(-1 << (bits - 1), (1 << (bits - 1)) - 1)?
            }
            DType::U8 | DType::U16 | DType::U32 | DType::U64 => value.read_integer(0, (1 << bits) - 1)?,
            DType::Complex64 => return Err(entry.to_error("a tiling field cannot be complex")),
        };
        tiling.extend(&value.to_le_bytes()[..size]);
    }
    Ok(())
}

struct Document<'a> {
    text: &'a str,
    path: &'a Path,
}

impl Document<'_> {
    fn error_at(&self, span: Range<usize>, message: impl std::fmt::Display) -> Error {
        let line = 1 + self.text.bytes().take(span.start).filter(|&byte| byte == b'\n').count();
        Error::Invalid(format!("{}:{line}: {message}", self.path.display()))
    }
}

/// A TOML value with its key and its location, for error messages.
#[derive(Clone, Copy)]
struct Value<'a> {
    document: &'a Document<'a>,
    name: &'a str,
    value: &'a Spanned<DeValue<'a>>,
}

impl<'a> Value<'a> {
    fn to_error(self, message: impl std::fmt::Display) -> Error {
        self.document.error_at(self.value.span(), message)
    }

    fn require_parsed<T>(self, parsed: Option<T>, expected: &str) -> Result<T> {
        parsed.ok_or_else(|| self.to_error(format_args!("expected {expected} in `{}`", self.name)))
    }

    fn read_table(self) -> Result<Vec<Self>> {
        let table = self.require_parsed(self.value.get_ref().as_table(), "a table")?;
        Ok(table.iter().map(|(key, value)| Self { name: key.get_ref(), value, ..self }).collect())
    }

    fn read_array(self) -> Result<Vec<Self>> {
        let array = self.require_parsed(self.value.get_ref().as_array(), "an array")?;
        Ok(array.iter().map(|value| Self { value, ..self }).collect())
    }

    fn check_keys(self, keys: &[&str]) -> Result<Self> {
        for entry in self.read_table()? {
            find_name_index("key", entry.name, keys.iter().copied()).map_err(|error| entry.to_error(error))?;
        }
        Ok(self)
    }

    fn get_optional(self, name: &'a str) -> Option<Self> {
        self.value.get_ref().get(name).map(|value| Self { name, value, ..self })
    }

    fn get_required(self, name: &'a str) -> Result<Self> {
        self.get_optional(name).ok_or_else(|| self.to_error(format_args!("the key `{name}` is missing")))
    }

    fn read_flag(self, name: &'a str) -> Result<bool> {
        self.get_optional(name).map_or(Ok(false), Self::read_bool)
    }

    fn read_bool(self) -> Result<bool> {
        self.require_parsed(self.value.get_ref().as_bool(), "true or false")
    }

    fn read_string(self) -> Result<&'a str> {
        self.require_parsed(self.value.get_ref().as_str(), "a string")
    }

    fn parse_integer(self) -> Option<i128> {
        self.value.get_ref().as_integer().and_then(|it| i128::from_str_radix(it.as_str(), it.radix()).ok())
    }

    fn read_integer(self, min: i128, max: i128) -> Result<i128> {
        let parsed = self.parse_integer().filter(|value| (min..=max).contains(value));
        self.require_parsed(parsed, &format!("an integer from {min} to {max}"))
    }

    /// Reads a number and rounds it with `round`. A finite number must not round to infinity.
    fn read_float<T: Copy + Into<f64>>(self, round: fn(f64) -> T) -> Result<T> {
        let float_literal = self.value.get_ref().as_float().and_then(|it| it.as_str().parse().ok());
        let number = float_literal.or(self.parse_integer().map(|value| value as f64));
        let in_range = number.filter(|&number| !number.is_finite() || round(number).into().is_finite());
        self.require_parsed(in_range.map(round), "a number within the range of its type")
    }

    fn read_macro_value(self) -> Result<String> {
        let parsed =
            self.value.get_ref().as_str().map(String::from).or(self.parse_integer().map(|value| value.to_string()));
        self.require_parsed(parsed, "a string or an integer")
    }
}
