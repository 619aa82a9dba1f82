"""The methods of Rust's `f32` under Rust's names and with Rust's meaning."""

import torch
from torch import Tensor

_SMALLEST_NORMAL = 2.0**-126

abs = torch.abs
acos = torch.acos
acosh = torch.acosh
algebraic_add = torch.add
algebraic_div = torch.div
algebraic_mul = torch.mul
algebraic_sub = torch.sub
asin = torch.asin
asinh = torch.asinh
atan = torch.atan
atan2 = torch.atan2
atanh = torch.atanh
ceil = torch.ceil
copysign = torch.copysign
cos = torch.cos
erf = torch.erf
erfc = torch.erfc
exp = torch.exp
exp2 = torch.exp2
exp_m1 = torch.expm1
floor = torch.floor
hypot = torch.hypot
is_finite = torch.isfinite
is_infinite = torch.isinf
is_nan = torch.isnan
is_sign_negative = torch.signbit
ln = torch.log
ln_1p = torch.log1p
log2 = torch.log2
log10 = torch.log10
max = torch.fmax
maximum = torch.maximum
min = torch.fmin
minimum = torch.minimum
powf = torch.pow
recip = torch.reciprocal
relu = torch.relu
round_ties_even = torch.round
rsqrt = torch.rsqrt
sigmoid = torch.sigmoid
sin = torch.sin
softplus = torch.nn.functional.softplus
sqrt = torch.sqrt
tan = torch.tan
tanh = torch.tanh
trunc = torch.trunc


def create_constant(value: float) -> Tensor:
    return torch.scalar_tensor(value, dtype=torch.float32, device="cpu")


def signum(x: Tensor) -> Tensor:
    return torch.copysign(x.clamp(1.0, 1.0), x)


def round(x: Tensor) -> Tensor:
    """Ties round away from zero. Adding 0.5 itself would round the largest float below 0.5 up to 1."""
    return torch.trunc(x + torch.copysign(create_constant(0.49999997), x))


def fract(x: Tensor) -> Tensor:
    return x - x.trunc()


def clamp(x: Tensor, low: Tensor, high: Tensor) -> Tensor:
    """A NaN bound is ignored, and a zero that equals a bound keeps its sign."""
    if low.dim() == high.dim() == 0 and low.abs() > 0 and high.abs() > 0:
        return x.clamp(low.item(), high.item())
    raised = torch.where(x < low, low, x)
    return torch.where(raised > high, high, raised)


def log_sigmoid(x: Tensor) -> Tensor:
    return -softplus(-x)


def midpoint(a: Tensor, b: Tensor) -> Tensor:
    total = a + b
    return torch.where(total.isfinite(), total * 0.5, a * 0.5 + b * 0.5)


def to_degrees(x: Tensor) -> Tensor:
    return x * 57.29578


def to_radians(x: Tensor) -> Tensor:
    return x * 0.017453292


def is_normal(x: Tensor) -> Tensor:
    return (x.abs() >= _SMALLEST_NORMAL) & x.isfinite()


def is_subnormal(x: Tensor) -> Tensor:
    return (x.abs() < _SMALLEST_NORMAL) & (x != 0)


def is_sign_positive(x: Tensor) -> Tensor:
    return ~x.signbit()


def next_up(x: Tensor) -> Tensor:
    return torch.nextafter(x, torch.full_like(x, torch.inf))


def next_down(x: Tensor) -> Tensor:
    return -next_up(-x)


def to_bits(x: Tensor) -> Tensor:
    return x.view(torch.int32).long() & 0xFFFF_FFFF


def from_bits(bits: Tensor) -> Tensor:
    return bits.int().view(torch.float32)


def log(x: Tensor, base: Tensor) -> Tensor:
    return x.log() / base.log()


def sinh(x: Tensor) -> Tensor:
    return _correct_overflow(torch.sinh(x), x, x)


def cosh(x: Tensor) -> Tensor:
    return _correct_overflow(torch.cosh(x), x, create_constant(1.0))


def _correct_overflow(result: Tensor, x: Tensor, sign: Tensor) -> Tensor:
    """PyTorch's sinh and cosh overflow where exp(|x|) does, although exp(|x|) / 2 may still be finite."""
    if not result.isinf().any():
        return result
    root = torch.exp(x.abs() * 0.5)
    return torch.where(result.isinf(), torch.copysign(root * 0.5 * root, sign), result)


def powi(x: Tensor, n: Tensor) -> Tensor:
    if n.dim() == 0 and -(2**24) <= n <= 2**24:
        return torch.pow(x, int(n))
    return torch.pow(x.double(), n.double()).float()


def cbrt(x: Tensor) -> Tensor:
    return torch.copysign(x.abs().double().pow(1 / 3).float(), x)


def rem(x: Tensor, y: Tensor) -> Tensor:
    """PyTorch's fmod returns NaN where the quotient overflows float32, so those elements are recomputed in float64."""
    remainder = torch.fmod(x, y)
    if remainder.sum().isnan():
        is_overflow = remainder.isnan()
        x, y = (operand.to(remainder.device).expand_as(remainder)[is_overflow].double() for operand in (x, y))
        remainder[is_overflow] = torch.fmod(x, y).float()
    return remainder


algebraic_rem = rem


def rem_euclid(x: Tensor, y: Tensor) -> Tensor:
    remainder = rem(x, y)
    return torch.where(remainder < 0, remainder + y.abs(), remainder)


def div_euclid(x: Tensor, y: Tensor) -> Tensor:
    quotient = torch.trunc(x / y)
    return torch.where(rem(x, y) < 0, quotient - signum(y), quotient)
