// The vector core's operations as host functions, for the values that depend only on an operator's attributes.
#ifndef OGDSL_SCALAR_H
#define OGDSL_SCALAR_H

#include <cmath>
#include <cstdint>
#include <cstring>

namespace ogdsl {

inline int32_t ToBits(float value)
{
    int32_t bits;
    std::memcpy(&bits, &value, sizeof bits);
    return bits;
}

inline float FromBits(uint32_t bits)
{
    float value;
    std::memcpy(&value, &bits, sizeof value);
    return value;
}

// The volatile variable rounds the product. Without it, Arm compilers would fuse the product into a following sum.
inline float Mul(float a, float b)
{
    const volatile float product = a * b;
    return product;
}

// Unsigned arithmetic wraps, whereas signed overflow is undefined.
inline uint32_t ToUnsigned(int32_t value) { return static_cast<uint32_t>(value); }

// Like the instructions, these propagate NaN and order -0 below +0.
inline float Max(float a, float b) { return a == b ? FromBits(ToBits(a) & ToBits(b)) : a > b || a != a ? a : b; }
inline float Min(float a, float b) { return a == b ? FromBits(ToBits(a) | ToBits(b)) : a < b || a != a ? a : b; }

inline float Exp(float x) { return static_cast<float>(std::exp(static_cast<double>(x))); }
inline float Ln(float x) { return static_cast<float>(std::log(static_cast<double>(x))); }

// Converts an integral float. It saturates, and NaN gives 0.
inline int32_t ToInt(float value)
{
    return value != value ? 0 : value >= 2147483648.0f ? INT32_MAX : value <= -2147483648.0f ? INT32_MIN : static_cast<int32_t>(value);
}

// Rounds to the nearest value of a narrower float format. minExponent is that of its smallest normal value.
inline float RoundToFormat(float value, int significandBits, int minExponent, float maxValue)
{
    if (!std::isfinite(value) || value == 0) {
        return value;
    }
    const int exponent = std::ilogb(value) < minExponent ? minExponent : std::ilogb(value);
    const double ulp = std::ldexp(1.0, exponent + 1 - significandBits);
    const double rounded = std::rint(value / ulp) * ulp;
    return std::fabs(rounded) > maxValue ? std::copysign(HUGE_VALF, value) : static_cast<float>(rounded);
}

inline float RoundToHalf(float value) { return RoundToFormat(value, 11, -14, 65504.0f); }
inline float RoundToBfloat16(float value) { return RoundToFormat(value, 8, -126, FromBits(0x7f7f0000u)); }

} // namespace ogdsl

#endif
