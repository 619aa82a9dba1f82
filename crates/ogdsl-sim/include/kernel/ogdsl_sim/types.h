// Scalar types, constants and parameter structs. Fields that are 8 or 16 bits wide on the device are wider here, so
// that the machine can report a value that the device would silently truncate.
#pragma once

#include "ogdsl_sim/abi.h"

namespace ogdsl_sim {
// Kernels create `half` constants at compile time, so these two conversions cannot be calls to the machine.
constexpr uint16_t ToHalfBits(float value)
{
    const uint32_t bits = __builtin_bit_cast(uint32_t, value);
    const uint32_t sign = bits >> 16 & 0x8000, magnitude = bits & 0x7FFFFFFF;
    if (magnitude >= 0x47800000) return sign | (magnitude > 0x7F800000 ? 0x7E00 : 0x7C00);
    // Adding 0.5 leaves a subnormal's bits, rounded to even, at the bottom of the sum.
    if (magnitude < 0x38800000)
        return sign | (__builtin_bit_cast(uint32_t, __builtin_bit_cast(float, magnitude) + 0.5f) & 0x7FF);
    return sign | (magnitude - 0x38000000 + 0xFFF + (magnitude >> 13 & 1)) >> 13;
}

constexpr float FromHalfBits(uint32_t bits)
{
    const uint32_t magnitude = bits & 0x7FFF;
    const float value =
        magnitude < 0x400
            ? static_cast<float>(magnitude) * 0x1p-24f
            : __builtin_bit_cast(float, (magnitude << 13) + (magnitude < 0x7C00 ? 0x38000000 : 0x70000000));
    return bits & 0x8000 ? -value : value;
}
} // namespace ogdsl_sim

// The scalar unit converts a half, and does no arithmetic on it.
struct half {
    uint16_t bits;
    half() = default;
    template <typename T, typename = decltype(static_cast<float>(T()))>
    constexpr half(T value) : bits(ogdsl_sim::ToHalfBits(static_cast<float>(value)))
    {
    }
    constexpr operator float() const { return ogdsl_sim::FromHalfBits(bits); }
#define OGDSL_DELETE_OPERATOR(op) \
    template <typename T>         \
    void operator op(T) const = delete;
    OGDSL_DELETE_OPERATOR(+)
    OGDSL_DELETE_OPERATOR(-)
    OGDSL_DELETE_OPERATOR(*)
    OGDSL_DELETE_OPERATOR(/)
    OGDSL_DELETE_OPERATOR(<)
    OGDSL_DELETE_OPERATOR(>)
    OGDSL_DELETE_OPERATOR(<=)
    OGDSL_DELETE_OPERATOR(>=)
    OGDSL_DELETE_OPERATOR(==)
    OGDSL_DELETE_OPERATOR(!=)
#undef OGDSL_DELETE_OPERATOR
};

// The scalar unit converts a bfloat16_t only through ToFloat and ToBfloat16.
struct bfloat16_t {
    uint16_t bits;
};

enum pipe_t { PIPE_S, PIPE_V, PIPE_MTE2, PIPE_MTE3, PIPE_ALL };
enum event_t : int { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };

namespace ogdsl_sim {
template <typename T>
struct DTypeOf;
#define OGDSL_DEFINE_DTYPE(Cpp, Name)               \
    template <>                                     \
    struct DTypeOf<Cpp> {                           \
        static constexpr DType value = DType::Name; \
    };
OGDSL_FOR_EACH_DTYPE(OGDSL_DEFINE_DTYPE)
#undef OGDSL_DEFINE_DTYPE

template <typename T>
uint64_t ToBits(T value)
{
    uint64_t bits = 0;
    __builtin_memcpy(&bits, &value, sizeof value);
    return bits;
}

template <typename T>
T FromBits(uint64_t bits)
{
    T value;
    __builtin_memcpy(&value, &bits, sizeof value);
    return value;
}
} // namespace ogdsl_sim

namespace AscendC {
template <typename A, typename B>
struct IsSameType {
    static constexpr bool value = false;
};
template <typename A>
struct IsSameType<A, A> {
    static constexpr bool value = true;
};
template <bool first, typename A, typename B>
struct Conditional {
    using type = A;
};
template <typename A, typename B>
struct Conditional<false, A, B> {
    using type = B;
};
template <typename T, typename... Types>
constexpr bool SupportType()
{
    return (IsSameType<T, Types>::value || ...);
}

inline float ToFloat(const bfloat16_t& value) { return __builtin_bit_cast(float, uint32_t{value.bits} << 16); }
inline bfloat16_t ToBfloat16(const float& value)
{
    const uint32_t bits = __builtin_bit_cast(uint32_t, value);
    return {static_cast<uint16_t>(value != value ? 0x7FFF : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16)};
}

constexpr int32_t DivCeil(int32_t a, int32_t b) { return (a + b - 1) / b; }
constexpr int32_t AlignUp(int32_t a, int32_t b) { return DivCeil(a, b) * b; }

constexpr uint16_t ONE_BLK_SIZE = 32, ONE_REPEAT_BYTE_SIZE = 256;
constexpr int32_t DEFAULT_BLK_STRIDE = 1, DEFAULT_REPEAT_STRIDE = 8, DEFAULT_BLK_NUM = 8;
constexpr int32_t MAX_REPEAT_TIMES = 255, NCHW_CONV_ADDR_LIST_SIZE = 16;
constexpr uint64_t MASK_PLACEHOLDER = 0, MASK_PLACEHOLDER_LIST[2] = {};

enum class TPosition { GM, VECIN, VECOUT, VECCALC, LCM = VECCALC };
using QuePosition = TPosition;
enum class Hardware { UB };
enum class CacheMode { CACHE_MODE_DISABLE, CACHE_MODE_NORMAL };
enum class RoundMode : uint8_t { CAST_NONE, CAST_RINT, CAST_FLOOR, CAST_CEIL, CAST_ROUND, CAST_TRUNC, CAST_ODD };
enum class CMPMODE : uint8_t { LT, GT, EQ, LE, GE, NE };
enum class SELMODE : uint8_t { VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };
enum class MaskMode : uint8_t { NORMAL, COUNTER };
enum class ReduceOrder { ORDER_VALUE_INDEX, ORDER_INDEX_VALUE, ORDER_ONLY_VALUE, ORDER_ONLY_INDEX };

// The value is 4 times the index of the source pipe, plus the index of the destination pipe.
enum class HardEvent : uint8_t {
    S_V = 1,
    S_MTE2,
    S_MTE3,
    V_S,
    V_MTE2 = 6,
    V_MTE3,
    MTE2_S,
    MTE2_V,
    MTE2_MTE3 = 11,
    MTE3_S,
    MTE3_V,
    MTE3_MTE2
};
using TEventID = int8_t;

struct UnaryRepeatParams {
    int32_t dstBlkStride = 1, srcBlkStride = 1, dstRepStride = 8, srcRepStride = 8;
    constexpr UnaryRepeatParams() {}
    constexpr UnaryRepeatParams(int32_t dstBlk, int32_t srcBlk, int32_t dstRep, int32_t srcRep)
        : dstBlkStride(dstBlk), srcBlkStride(srcBlk), dstRepStride(dstRep), srcRepStride(srcRep)
    {
    }
};

struct BinaryRepeatParams {
    int32_t dstBlkStride = 1, src0BlkStride = 1, src1BlkStride = 1, dstRepStride = 8, src0RepStride = 8,
            src1RepStride = 8;
    constexpr BinaryRepeatParams() {}
    constexpr BinaryRepeatParams(int32_t dstBlk, int32_t src0Blk, int32_t src1Blk, int32_t dstRep, int32_t src0Rep,
                                 int32_t src1Rep)
        : dstBlkStride(dstBlk),
          src0BlkStride(src0Blk),
          src1BlkStride(src1Blk),
          dstRepStride(dstRep),
          src0RepStride(src0Rep),
          src1RepStride(src1Rep)
    {
    }
};
} // namespace AscendC
