//! NumPy's `.npy` files, as the emulator's tensors. npyz reads and writes the headers.

mod convert;

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use npyz::{Endianness, NpyHeader, Order, WriterBuilder};
use ogdsl::sim::{DType, Tensor, TensorDesc};

pub use self::convert::ElementType;
use crate::{input_files, terminal};

/// NumPy itself refuses a longer header.
const MAX_HEADER_BYTES: u64 = 10_012;

/// The magic string, the version and the header's length, at their longest. They may contain any byte.
const PREAMBLE_BYTES: u64 = 12;

/// What to do when a finite float rounds to infinity in the lane's type.
#[derive(Clone, Copy, PartialEq)]
pub enum Overflow {
    /// Fail.
    Reject,
    /// Print a warning, because the user asked for this type with `--dtype`.
    Warn,
}

/// An open file whose header has been read.
pub struct NpyFile {
    /// The type of its elements.
    pub element_type: ElementType,
    path: PathBuf,
    shape: Vec<usize>,
    order: Order,
    endianness: Endianness,
    data: BufReader<File>,
}

impl NpyFile {
    /// Opens a file and reads its header. NumPy saves the bfloat16 of ml_dtypes as untyped pairs of bytes, which are
    /// accepted only if `expects_bf16`.
    pub fn open_path(path: &Path, expects_bf16: bool) -> Result<Self> {
        input_files::record_path(path);
        let open = || {
            let mut data = BufReader::new(File::open(path)?);
            let header = read_header(&mut data)?;
            let npyz::DType::Plain(ty) = header.dtype() else { bail!("it contains records, not numbers") };
            let element_type =
                ElementType::from_type_str(&ty).with_context(|| format!("no lane can take its type, `{ty}`"))?;
            ensure!(
                expects_bf16 || !element_type.is_bf16(),
                "its type `{ty}` is untyped pairs of bytes: if they are bfloat16, add --dtype bf16"
            );
            let shape = header.shape().iter().map(|&extent| extent as usize).collect();
            Ok(Self {
                element_type,
                path: path.into(),
                shape,
                order: header.order(),
                endianness: ty.endianness(),
                data,
            })
        };
        open().with_context(|| format!("cannot read {}", path.display()))
    }

    /// Names the file and its element type, for the end of an error message.
    pub fn describe_contents(&self) -> String {
        format!("{} contains {}", self.path.display(), self.element_type)
    }

    /// Reads the elements as `dtype`. Floats are rounded once, to nearest even; an integer that does not fit is an error.
    pub fn read_tensor(mut self, dtype: DType, overflow: Overflow) -> Result<Tensor> {
        let mut read = || {
            let count = TensorDesc::new(dtype, self.shape.clone()).compute_byte_size()? as usize / dtype.size();
            let bytes = self.read_little_endian(count * self.element_type.size)?;
            let bytes = self.reorder_row_major(bytes);
            if let Some((index, value)) = self.element_type.find_overflow(&bytes, dtype) {
                let problem = format!("element {index} is {value:?}, which overflows to infinity as {dtype}");
                ensure!(overflow == Overflow::Warn, problem);
                terminal::print_message(format_args!("warning: in {}, {problem}", self.path.display()));
            }
            anyhow::Ok(Tensor::new(dtype, self.shape.clone(), self.element_type.convert_elements(bytes, dtype)?)?)
        };
        read().with_context(|| format!("cannot read {} as {dtype}", self.path.display()))
    }

    fn read_little_endian(&mut self, length: usize) -> Result<Vec<u8>> {
        // The header may claim any length, so no more memory is reserved than the file's size.
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(length.min(self.data.get_ref().metadata()?.len() as usize))?;
        self.data.by_ref().take(length as u64).read_to_end(&mut bytes)?;
        ensure!(
            bytes.len() == length,
            "it is truncated: {}{:?} takes {length} bytes, and {} follow the header",
            self.element_type,
            self.shape,
            bytes.len()
        );
        if self.endianness == Endianness::Big {
            bytes.chunks_exact_mut(self.element_type.word_size()).for_each(<[u8]>::reverse);
        }
        Ok(bytes)
    }

    fn reorder_row_major(&self, bytes: Vec<u8>) -> Vec<u8> {
        if self.order == Order::C || bytes.is_empty() {
            return bytes;
        }
        let size = self.element_type.size;
        let strides = self.shape.iter().scan(size, |stride, extent| Some(std::mem::replace(stride, *stride * extent)));
        let mut axes: Vec<_> = self.shape.iter().zip(strides).map(|(&extent, stride)| (0, extent, stride)).collect();
        let (mut ordered, mut offset) = (Vec::with_capacity(bytes.len()), 0);
        while ordered.len() < bytes.len() {
            ordered.extend_from_slice(&bytes[offset..offset + size]);
            for (index, extent, stride) in axes.iter_mut().rev() {
                (*index, offset) = (*index + 1, offset + *stride);
                if index < extent {
                    break;
                }
                (*index, offset) = (0, offset - *extent * *stride);
            }
        }
        ordered
    }
}

fn read_header(file: &mut impl BufRead) -> Result<NpyHeader> {
    const NOT_NPY: &str = "it is not a .npy file of plain numbers, such as `numpy.save` writes";
    let mut line = Vec::new();
    file.take(PREAMBLE_BYTES).read_to_end(&mut line)?;
    file.take(MAX_HEADER_BYTES - PREAMBLE_BYTES).read_until(b'\n', &mut line)?;
    // Each level of brackets multiplies the time that npyz takes. Plain numbers need a dictionary and one tuple.
    ensure!(line.iter().skip(PREAMBLE_BYTES as usize).filter(|byte| b"([{".contains(byte)).count() <= 2, NOT_NPY);
    let mut rest = line.as_slice();
    match NpyHeader::from_reader(&mut rest) {
        Ok(header) if rest.is_empty() => Ok(header),
        Ok(_) => bail!("{NOT_NPY}: its header does not end with a newline"),
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => bail!("it is truncated within its header"),
        Err(error) => bail!("{NOT_NPY}: {error}"),
    }
}

/// Writes a tensor. NumPy has no bf16, so that is widened to f32.
pub fn write_tensor(file: &mut File, tensor: &Tensor) -> io::Result<()> {
    let ty = ElementType::for_saving(tensor.dtype()).to_type_str();
    let shape: Vec<_> = tensor.shape().iter().map(|&extent| extent as u64).collect();
    let mut header = Vec::new();
    npyz::WriteOptions::new_header_only()
        .dtype(npyz::DType::Plain(ty))
        .shape(&shape)
        .writer(&mut header)
        .write_header_only()?;
    file.write_all(&header)?;
    if tensor.dtype() == DType::Bf16 {
        let widened: Vec<_> = tensor.bytes().as_chunks().0.iter().flat_map(|&[low, high]| [0, 0, low, high]).collect();
        return file.write_all(&widened);
    }
    file.write_all(tensor.bytes())
}
