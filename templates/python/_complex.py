"""The methods of `Complex32` under Rust's names and with Rust's meaning.

Componentwise operations are computed on the real and imaginary parts, because PyTorch's complex arithmetic multiplies
by `1 + 0j` and so turns an infinity in one part into a NaN in the other.
"""

import math

import torch
from torch import Tensor, view_as_complex, view_as_real

arg = torch.angle
conj = torch.conj_physical
exp = torch.exp
im = torch.imag
is_finite = torch.isfinite
is_nan = torch.isnan
ln = torch.log
norm = torch.abs
re = torch.real
sqrt = torch.sqrt


def create_constant(re: float, im: float) -> Tensor:
    return torch.tensor(complex(re, im), dtype=torch.complex64, device="cpu")


def _match_device(a: Tensor, b: Tensor) -> Tensor:
    """Moves `a` to the device of `b` if `a` is on the CPU, as a scalar always is."""
    return a.to(b.device) if a.is_cpu else a


def new(re: Tensor, im: Tensor) -> Tensor:
    return torch.complex(_match_device(re, im), _match_device(im, re))


def add(a: Tensor, b: Tensor) -> Tensor:
    return view_as_complex(view_as_real(_match_device(a, b)) + view_as_real(_match_device(b, a)))


def sub(a: Tensor, b: Tensor) -> Tensor:
    return view_as_complex(view_as_real(_match_device(a, b)) - view_as_real(_match_device(b, a)))


def neg(a: Tensor) -> Tensor:
    return view_as_complex(-view_as_real(a))


def div(a: Tensor, b: Tensor) -> Tensor:
    """A divisor that is zero or infinite gives NaN. Operands that would overflow in float32 are divided in float64."""
    # Scaling by a power of two keeps PyTorch's intermediate products of a subnormal dividend from underflowing.
    scaled = (view_as_complex(view_as_real(a) * 2.0**30) if a.is_complex() else a * 2.0**30) / b
    minimum, maximum = view_as_real(b).aminmax()
    if minimum > -1e37 and maximum < 1e37 and view_as_real(scaled).sum().isfinite():
        return view_as_complex(view_as_real(scaled).mul_(2.0**-30))
    a, b = a.to(torch.complex128), b.to(torch.complex128)
    return view_as_complex(view_as_real(a * b.conj()) / norm_sqr(b).unsqueeze(-1)).to(torch.complex64)


def add_real(a: Tensor, t: Tensor) -> Tensor:
    return new(a.real + t, a.imag)


def sub_real(a: Tensor, t: Tensor) -> Tensor:
    return new(a.real - t, a.imag)


def mul_real(a: Tensor, t: Tensor) -> Tensor:
    return new(a.real * t, a.imag * t) if t.dim() else view_as_complex(view_as_real(a) * t)


def div_real(a: Tensor, t: Tensor) -> Tensor:
    return new(a.real / t, a.imag / t) if t.dim() else view_as_complex(view_as_real(a) / t)


scale, unscale = mul_real, div_real


def real_add(t: Tensor, a: Tensor) -> Tensor:
    return add_real(a, t)


def real_sub(t: Tensor, a: Tensor) -> Tensor:
    return new(t - a.real, 0.0 - a.imag)


def real_mul(t: Tensor, a: Tensor) -> Tensor:
    return mul_real(a, t)


def real_div(t: Tensor, a: Tensor) -> Tensor:
    return div(t, a)


def inv(a: Tensor) -> Tensor:
    return div(create_constant(1.0, 0.0), a)


def norm_sqr(a: Tensor) -> Tensor:
    return a.real * a.real + a.imag * a.imag


def l1_norm(a: Tensor) -> Tensor:
    return a.real.abs() + a.imag.abs()


def from_polar(modulus: Tensor, angle: Tensor) -> Tensor:
    return new(modulus * angle.cos(), modulus * angle.sin())


def cis(angle: Tensor) -> Tensor:
    return new(angle.cos(), angle.sin())


def log2(a: Tensor) -> Tensor:
    return view_as_complex(view_as_real(a.log()) * math.log2(math.e))


def log10(a: Tensor) -> Tensor:
    return view_as_complex(view_as_real(a.log()) * math.log10(math.e))


def is_infinite(a: Tensor) -> Tensor:
    return a.isinf() & ~a.isnan()
