//! The options that `run`, `bench` and `explain` share, and the syntax of their values.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use ogdsl::compiler::Scalar;
use ogdsl::emulate;
use ogdsl::sim::Soc;

/// The operator or launch file to call, with its attributes, dtype and chip.
#[derive(clap::Args)]
pub struct CallOptions {
    /// A Rust file or a directory of them; for `run` and `bench`, also a launch file (.toml) [default: `source` in ogdsl.toml]
    pub path: Option<PathBuf>,
    /// The operator, by the name of its function
    #[arg(long, value_name = "NAME")]
    pub op: Option<String>,
    /// The value of an attribute: a number, true or false, or the name of a variant
    #[arg(long = "attr", value_name = "NAME=VALUE", num_args = 1.., value_parser = parse_named_value::<String>)]
    pub attributes: Vec<(String, String)>,
    /// The storage type, such as f32, f16 or bf16
    #[arg(long, value_name = "T", value_parser = parse_dtype)]
    pub dtype: Option<Scalar>,
    /// The chip: 910B1, 910B2, 910B3 or 910B4
    #[arg(long, value_name = "S", default_value_t, value_parser = parse_soc)]
    pub soc: Soc,
}

/// The value of `--shape`.
#[derive(Clone)]
pub struct ShapeOption {
    /// The lane that has this shape. `None` means every lane that has no shape of its own.
    pub lane: Option<String>,
    /// The extent of each axis.
    pub extents: Vec<usize>,
    /// Whether it ends in a comma, as the first word of an unquoted `64, 64` does.
    pub has_trailing_comma: bool,
}

/// Parses `NAME=VALUE`.
pub fn parse_named_value<T: for<'a> From<&'a str>>(text: &str) -> Result<(String, T)> {
    match text.split_once('=') {
        Some((name, value)) if !name.is_empty() && !value.is_empty() => Ok((name.into(), value.into())),
        _ => bail!("expected a name, `=` and a value"),
    }
}

/// Parses `[LANE=]4096,4096`, also when it is written as `4096x4096`, `[64, 64]`, `(64,)` or `1_000`.
pub fn parse_shape(text: &str) -> Result<ShapeOption> {
    let (lane, written) = text.split_once('=').map_or((None, text), |(lane, rest)| (Some(lane.trim().into()), rest));
    let written = written.trim();
    let mut list = written;
    for (opening, closing) in [("torch.Size(", ')'), ("(", ')'), ("[", ']')] {
        list = list.strip_prefix(opening).and_then(|rest| rest.strip_suffix(closing)).unwrap_or(list).trim();
    }
    ensure!(!list.contains(['[', ']', '(', ')']), "unbalanced brackets: quote a shape with spaces, as in '[64, 64]'");
    ensure!(!list.starts_with("0x"), "`{list}` may be a hexadecimal number: write decimal extents with commas");
    let separators: &[char] = if list.contains(COMMAS) { &COMMAS } else { &['x', 'X', '×', '*'] };
    let extents = list.split_terminator(separators).map(|word| parse_extent(word.trim())).collect::<Result<_>>()?;
    ensure!(!list.ends_with(separators) || list.ends_with(COMMAS), "an extent is missing after `{list}`");
    Ok(ShapeOption { lane, extents, has_trailing_comma: written.ends_with(COMMAS) })
}

/// Chinese input methods type the full-width comma.
const COMMAS: [char; 2] = [',', '，'];

fn parse_extent(word: &str) -> Result<usize> {
    let digits = word.replace('_', "");
    let extent = digits.parse().ok();
    let extent = extent.with_context(|| format!("`{word}` is not an extent: write integers, as in 4096,4096"))?;
    ensure!(
        digits.len() == 1 || !digits.starts_with('0'),
        "the extent `{word}` has a leading zero: a comma separates axes, so write a million as 1000000 or 1_000_000"
    );
    Ok(extent)
}

/// Parses the name of a type, as Rust, a launch file, NumPy, PyTorch or CANN spells it.
fn parse_dtype(text: &str) -> Result<Scalar> {
    let lowercase = text.to_lowercase();
    let unqualified = lowercase.rsplit_once('.').map_or(&*lowercase, |(_module, name)| name);
    let name = match unqualified.trim_start_matches("dt_") {
        // PyTorch's `complex32` has 16-bit parts, so only Rust's spelling is accepted.
        _ if text == Scalar::Complex.to_string() => "complex64".into(),
        "float" => "f32".into(),
        "half" => "f16".into(),
        "cfloat" | "c64" => "complex64".into(),
        "short" => "i16".into(),
        "long" => "i64".into(),
        name => name.replace("float", "f").replace("fp", "f").replace("uint", "u").replace("int", "i"),
    };
    ensure!(!matches!(&*name, "f64" | "double"), "the device has no 64-bit floats: use f32");
    emulate::to_scalar(name.parse()?).with_context(|| format!("no lane is stored as `{text}`"))
}

/// Parses the name of a chip, also as `npu-smi` and CANN print it. A variant is modelled as its base chip.
fn parse_soc(text: &str) -> Result<Soc> {
    let uppercase = text.to_uppercase();
    Ok(match uppercase.trim_start_matches("ASCEND").trim_start_matches([' ', '_', '-']) {
        "910B2C" => Soc::Ascend910B2,
        "910B4-1" => Soc::Ascend910B4,
        name => name.parse()?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn common_spellings_of_a_shape_are_accepted() {
        let spellings = ["64,1000", "64x1000", "64X1_000", "64 × 1000", "64*1000", "[64, 1000]", "(64, 1_000,)"];
        for text in spellings.into_iter().chain(["64，1000", "torch.Size([64, 1000])", "x=[64,1000]", "64,1000,"]) {
            assert_eq!(parse_shape(text).unwrap().extents, [64, 1000], "{text}");
        }
        for (text, expected) in [("x=", &[][..]), ("[]", &[]), ("()", &[]), ("(7,)", &[7]), ("2,0", &[2, 0])] {
            assert_eq!(parse_shape(text).unwrap().extents, expected, "{text}");
        }
    }

    #[test]
    fn an_ambiguous_or_malformed_shape_is_rejected() {
        let ambiguous = ["1,000,000", "1,024", "16,384x64", "0x100", "1.000", "1 000", "4k", "1e6"];
        for text in ambiguous.into_iter().chain(["[64,", "64]", "4,,4", ",", "4x", "x4", "-1", "_"]) {
            assert!(parse_shape(text).is_err(), "{text}");
        }
    }

    #[test]
    fn common_spellings_of_a_dtype_are_accepted() {
        for (spellings, expected) in [
            ("f32 float32 fp32 float torch.float32 np.float32 DT_FLOAT", Scalar::F32),
            ("f16 float16 fp16 FP16 half torch.half DT_FLOAT16", Scalar::F16),
            ("bf16 BF16 bfloat16 torch.bfloat16 ml_dtypes.bfloat16 DT_BF16", Scalar::Bf16),
            ("Complex32 complex64 torch.cfloat", Scalar::Complex),
            ("u8 uint8", Scalar::U8),
            ("i8 int8", Scalar::I8),
            ("i64 int64 torch.long", Scalar::I64),
            ("bool torch.bool", Scalar::Bool),
        ] {
            spellings.split(' ').for_each(|text| assert_eq!(parse_dtype(text).unwrap(), expected, "{text}"));
        }
        for text in ["float64", "double", "torch.complex32", "u32", "usize", "int", "fp8"] {
            assert!(parse_dtype(text).is_err(), "{text}");
        }
    }

    #[test]
    fn common_spellings_of_a_chip_are_accepted() {
        for (text, expected) in [
            ("Ascend910B2", Soc::Ascend910B2),
            ("ascend910b3", Soc::Ascend910B3),
            ("Ascend 910B1", Soc::Ascend910B1),
            ("910B4-1", Soc::Ascend910B4),
            ("Ascend910B2C", Soc::Ascend910B2),
        ] {
            assert_eq!(parse_soc(text).unwrap(), expected);
        }
        assert!(parse_soc("Ascend910B").is_err() && parse_soc("Ascend310P3").is_err());
    }
}
