// The tensor types of a kernel, their reinterpretations, and small helpers for vector instructions.
#ifndef OGDSL_VECTOR_H
#define OGDSL_VECTOR_H

#include "kernel_operator.h"
#include "ogdsl_target.h"

namespace ogdsl {

using namespace AscendC;

// One 32-bit value for each element of a tile. Instructions on integers reinterpret it with AsInt() or AsUnsigned().
using UbTensor = LocalTensor<float>;
// One bit for each element of a tile.
using MaskTensor = LocalTensor<uint8_t>;
// The elements of a tile in their storage type.
using RawTensor = LocalTensor<uint8_t>;

template <class To, class From>
__aicore__ inline LocalTensor<To> As(const LocalTensor<From> &tensor)
{
    return tensor.template ReinterpretCast<To>();
}

__aicore__ inline LocalTensor<int32_t> AsInt(const UbTensor &tensor) { return As<int32_t>(tensor); }
__aicore__ inline LocalTensor<uint32_t> AsUnsigned(const UbTensor &tensor) { return As<uint32_t>(tensor); }

// And, Or and Not accept only 16-bit elements.
template <class T>
__aicore__ inline LocalTensor<uint16_t> AsBits(const LocalTensor<T> &tensor)
{
    return As<uint16_t>(tensor);
}

template <class T>
__aicore__ inline uint64_t GetAddress(const LocalTensor<T> &tensor)
{
    return (uint64_t)tensor.GetPhyAddr();
}

template <class To, class From>
__aicore__ inline To CastBits(From value)
{
    union {
        From from;
        To to;
    } bits = {value};
    return bits.to;
}

__aicore__ inline float FromBits(uint32_t bits) { return CastBits<float>(bits); }
__aicore__ inline int32_t ToBits(float value) { return CastBits<int32_t>(value); }

template <class T>
__aicore__ inline T GetMinimum(T a, T b)
{
    return a < b ? a : b;
}

__aicore__ inline int32_t DivideRoundingUp(int32_t value, int32_t divisor) { return (value + divisor - 1) / divisor; }
__aicore__ inline int32_t RoundUp(int32_t value, int32_t unit) { return DivideRoundingUp(value, unit) * unit; }

__aicore__ inline int32_t CountRepeats(int32_t count) { return (count + kRepeatElements - 1) / kRepeatElements; }
// Compare silently skips a partial last repeat, so its count is rounded up.
__aicore__ inline int32_t RoundUpToRepeats(int32_t count) { return CountRepeats(count) * kRepeatElements; }
// The 16-bit words of the mask that Compare writes for `count` elements.
__aicore__ inline int32_t CountMaskWords(int32_t count) { return RoundUpToRepeats(count) / 16; }

// Copies every bit. Unlike DataCopy, it accepts a count that is not a multiple of a block.
__aicore__ inline void CopyTensor(const UbTensor &destination, const UbTensor &source, int32_t count)
{
    Adds(AsInt(destination), AsInt(source), 0, count);
}

} // namespace ogdsl

#endif
