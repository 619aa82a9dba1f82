"""Rust's integer types, as a release build computes them. For a zero divisor, `a / 0` is 0 and `a % 0` is `a`."""

from collections.abc import Callable

import torch
from torch import Tensor


class Integer:
    """One type and its methods. `u32` is held in `int64`, since PyTorch has few operations for `uint32`."""

    abs = staticmethod(torch.abs)
    max = staticmethod(torch.maximum)
    min = staticmethod(torch.minimum)
    signum = staticmethod(torch.sign)

    def __init__(self, dtype: torch.dtype, bits: int, *, signed: bool) -> None:
        self.dtype = dtype
        self.bits = bits
        self.min_value = -(1 << bits - 1) if signed else 0
        self.max_value = self.min_value + (1 << bits) - 1

    def create_constant(self, value: int) -> Tensor:
        return torch.scalar_tensor(value, dtype=self.dtype, device="cpu")

    def wrap_integer(self, a: Tensor) -> Tensor:
        """An integer or a bool `as` this type."""
        a = a.to(self.dtype)
        return a if self.bits == 8 * self.dtype.itemsize else a & self.max_value

    def from_f32(self, x: Tensor) -> Tensor:
        """A float `as` this type: it saturates, and NaN is 0."""
        if self.bits < 24:
            return x.clamp(self.min_value, self.max_value).nan_to_num_(0.0).to(self.dtype)
        # `max_value` is not representable in float32, so the clamp uses the largest float below it.
        upper_bound = self.max_value + 1
        clamped = x.clamp(self.min_value, float(upper_bound - (upper_bound >> 24))).nan_to_num_(0.0)
        return clamped.to(self.dtype).masked_fill_(x >= float(upper_bound), self.max_value)

    def shl(self, a: Tensor, n: Tensor) -> Tensor:
        return self.wrap_integer(a << self._mask_shift_amount(n))

    def shr(self, a: Tensor, n: Tensor) -> Tensor:
        return a >> self._mask_shift_amount(n)

    def _mask_shift_amount(self, n: Tensor) -> Tensor:
        return (n & self.bits - 1).to(self.dtype)

    def _may_trap(self, a: Tensor, b: Tensor) -> bool:
        """The CPU traps on `MIN / -1` and on a zero divisor."""
        return bool(b.count_nonzero() < b.numel() or (self.min_value and a.min() == self.min_value))

    def div(self, a: Tensor, b: Tensor) -> Tensor:
        if not self._may_trap(a, b):
            return torch.div(a, b, rounding_mode="trunc")
        # For 0 and -1 the quotient is a product.
        is_special = (b == 0) | (b == -1) if self.min_value else b == 0
        return torch.where(is_special, a * b, torch.div(a, b.masked_fill(is_special, 1), rounding_mode="trunc"))

    def rem(self, a: Tensor, b: Tensor) -> Tensor:
        return a - self.div(a, b) * b if self._may_trap(a, b) else torch.fmod(a, b)

    def div_euclid(self, a: Tensor, b: Tensor) -> Tensor:
        quotient = self.div(a, b)
        return quotient - (a - quotient * b < 0) * b.sign()

    def rem_euclid(self, a: Tensor, b: Tensor) -> Tensor:
        return a - self.div_euclid(a, b) * b

    def pow(self, a: Tensor, n: Tensor) -> Tensor:
        return self.wrap_integer(_compute_power(torch.mul, a, n))

    def clamp(self, a: Tensor, low: Tensor, high: Tensor) -> Tensor:
        return torch.minimum(torch.maximum(a, low), high)

    def is_positive(self, a: Tensor) -> Tensor:
        return a > 0

    def is_negative(self, a: Tensor) -> Tensor:
        return a < 0

    def saturating_add(self, a: Tensor, b: Tensor) -> Tensor:
        return self.clamp(a, self.min_value - b.clamp(max=0), self.max_value - b.clamp(min=0)) + b

    def saturating_sub(self, a: Tensor, b: Tensor) -> Tensor:
        return self.clamp(a, self.min_value + b.clamp(min=0), self.max_value + b.clamp(max=0)) - b

    def saturating_mul(self, a: Tensor, b: Tensor) -> Tensor:
        # Wrapping moves a product by at least 2^bits, which far exceeds its rounding error in float32.
        wrapped = self.wrap_integer(a * b)
        wrap_error = a.float() * b.float() - wrapped.float()
        limit = 2.0 ** (self.bits - 1)
        return wrapped.masked_fill(wrap_error > limit, self.max_value).masked_fill(wrap_error < -limit, self.min_value)

    def saturating_div(self, a: Tensor, b: Tensor) -> Tensor:
        return torch.where(b == -1, self.saturating_neg(a), self.div(a, b)) if self.min_value else self.div(a, b)

    def saturating_neg(self, a: Tensor) -> Tensor:
        return self.saturating_sub(self.create_constant(0), a)

    def saturating_abs(self, a: Tensor) -> Tensor:
        return torch.maximum(a, self.saturating_neg(a))

    def saturating_pow(self, a: Tensor, n: Tensor) -> Tensor:
        return _compute_power(self.saturating_mul, a, n)

    def count_ones(self, a: Tensor) -> Tensor:
        count = torch.zeros_like(a, dtype=torch.int64)
        for bit in range(self.bits):
            count += a >> bit & 1
        return count

    def leading_zeros(self, a: Tensor) -> Tensor:
        for step in range(self.bits.bit_length() - 1):
            a = a | a >> (1 << step)
        return self.count_ones(a).neg() + self.bits

    def trailing_zeros(self, a: Tensor) -> Tensor:
        return self.count_ones(~a & a - 1)

    def bit_width(self, a: Tensor) -> Tensor:
        return self.leading_zeros(a).neg() + self.bits

    def isolate_lowest_one(self, a: Tensor) -> Tensor:
        return a & -a

    def isolate_highest_one(self, a: Tensor) -> Tensor:
        return a & self.shl(torch.ones_like(a), self.bit_width(a) - 1)


def _compute_power(multiply: Callable[[Tensor, Tensor], Tensor], a: Tensor, n: Tensor) -> Tensor:
    power = torch.ones_like(a)
    for bit in reversed(range(int(n.max()).bit_length())):
        power = multiply(power, power)
        power = torch.where(n >> bit & 1 == 1, multiply(power, a), power)
    return power


I8 = Integer(torch.int8, 8, signed=True)
U8 = Integer(torch.uint8, 8, signed=False)
I16 = Integer(torch.int16, 16, signed=True)
I32 = Integer(torch.int32, 32, signed=True)
U32 = Integer(torch.int64, 32, signed=False)
I64 = Integer(torch.int64, 64, signed=True)
