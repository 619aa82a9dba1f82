// The mask register, and the element-wise instructions in their count form and their mask form.
#pragma once

#include "ogdsl_sim/tensor.h"

namespace ogdsl_sim {
// A mask argument: a length, or two words of bits.
struct Mask {
    Form form;
    uint64_t low, high;
    template <typename Integer, typename = decltype(Integer() % 2)>
    Mask(Integer length) : form(Form::Length), low(length), high(0)
    {
    }
    Mask(const uint64_t bits[]) : form(Form::Bits), low(bits[0]), high(bits[1]) {}

    Lanes ToLanes(int32_t repeats, bool isSetMask = true) const
    {
        return {isSetMask ? form : Form::Register, repeats, {low, high}};
    }
};

inline Lanes MakeCountLanes(int64_t count, bool isSetMask = true)
{
    return {isSetMask ? Form::Count : Form::Register, 1, {count}};
}
} // namespace ogdsl_sim

namespace AscendC {
inline void SetMaskCount(OGDSL_SITE) { ogdsl_sim::SendRequest(site, __func__, ogdsl_sim::Call::SetMaskMode, true); }
inline void SetMaskNorm(OGDSL_SITE) { ogdsl_sim::SendRequest(site, __func__, ogdsl_sim::Call::SetMaskMode, false); }
inline void ResetMask(OGDSL_SITE) { ogdsl_sim::SendRequest(site, __func__, ogdsl_sim::Call::SetMask, -1, -1); }

template <typename T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(uint64_t high, uint64_t low, OGDSL_SITE)
{
    ogdsl_sim::SendRequest(site, __func__, ogdsl_sim::Call::SetMask, low, high, mode == MaskMode::COUNTER);
}

template <typename T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(int32_t length, OGDSL_SITE)
{
    auto prefixMask = [](int32_t lanes) {
        return lanes <= 0 ? 0 : lanes >= 64 ? ~uint64_t{0} : (uint64_t{1} << lanes) - 1;
    };
    if (mode == MaskMode::COUNTER) return SetVectorMask<T, mode>(0, length, site);
    if (length < 0 || length * sizeof(T) > ONE_REPEAT_BYTE_SIZE)
        ogdsl_sim::RejectCall("the mask is longer than a repeat", site);
    SetVectorMask<T, mode>(prefixMask(length - 64), prefixMask(length), site);
}

#define OGDSL_ISSUE(op, mode, scalar, ...) \
    ogdsl_sim::IssueInstruction(site, __func__, {ogdsl_sim::Op::op, static_cast<uint32_t>(mode), scalar, __VA_ARGS__})
#define OGDSL_MASK_FORM(Params) ogdsl_sim::Mask mask, int32_t repeats, const Params &params, OGDSL_SITE
#define OGDSL_ONE_SOURCE(isSetMask)                                                            \
    mask.ToLanes(repeats, isSetMask), dst.ToOperand(params.dstBlkStride, params.dstRepStride), \
        src.ToOperand(params.srcBlkStride, params.srcRepStride)
#define OGDSL_FIRST_SOURCE(isSetMask)                                                          \
    mask.ToLanes(repeats, isSetMask), dst.ToOperand(params.dstBlkStride, params.dstRepStride), \
        src0.ToOperand(params.src0BlkStride, params.src0RepStride)
#define OGDSL_TWO_SOURCES(isSetMask) \
    OGDSL_FIRST_SOURCE(isSetMask), src1.ToOperand(params.src1BlkStride, params.src1RepStride)

// The arguments after the name are the template parameters. T is the destination's type and Source the sources'.
#define OGDSL_BINARY(Name, Source, ...)                                                                    \
    template <__VA_ARGS__>                                                                                 \
    void Name(const LocalTensor<T>& dst, const LocalTensor<Source>& src0, const LocalTensor<Source>& src1, \
              int32_t count, OGDSL_SITE)                                                                   \
    {                                                                                                      \
        OGDSL_ISSUE(Name, 0, 0, ogdsl_sim::MakeCountLanes(count), dst.ToOperand(), src0.ToOperand(),       \
                    src1.ToOperand());                                                                     \
    }                                                                                                      \
    template <__VA_ARGS__, bool isSetMask = true>                                                          \
    void Name(const LocalTensor<T>& dst, const LocalTensor<Source>& src0, const LocalTensor<Source>& src1, \
              OGDSL_MASK_FORM(BinaryRepeatParams))                                                         \
    {                                                                                                      \
        OGDSL_ISSUE(Name, 0, 0, OGDSL_TWO_SOURCES(isSetMask));                                             \
    }

#define OGDSL_SCALAR(Name, Source, ...)                                                                               \
    template <__VA_ARGS__, bool isSetMask = true>                                                                     \
    void Name(const LocalTensor<T>& dst, const LocalTensor<Source>& src, Source scalar, int32_t count, OGDSL_SITE)    \
    {                                                                                                                 \
        OGDSL_ISSUE(Name, 0, ogdsl_sim::ToBits(scalar), ogdsl_sim::MakeCountLanes(count, isSetMask), dst.ToOperand(), \
                    src.ToOperand());                                                                                 \
    }                                                                                                                 \
    template <__VA_ARGS__, bool isSetMask = true>                                                                     \
    void Name(const LocalTensor<T>& dst, const LocalTensor<Source>& src, Source scalar,                               \
              OGDSL_MASK_FORM(UnaryRepeatParams))                                                                     \
    {                                                                                                                 \
        OGDSL_ISSUE(Name, 0, ogdsl_sim::ToBits(scalar), OGDSL_ONE_SOURCE(isSetMask));                                 \
    }

#define OGDSL_UNARY(Name)                                                                               \
    template <typename T>                                                                               \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t count, OGDSL_SITE)          \
    {                                                                                                   \
        OGDSL_ISSUE(Name, 0, 0, ogdsl_sim::MakeCountLanes(count), dst.ToOperand(), src.ToOperand());    \
    }                                                                                                   \
    template <typename T, bool isSetMask = true>                                                        \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, OGDSL_MASK_FORM(UnaryRepeatParams)) \
    {                                                                                                   \
        OGDSL_ISSUE(Name, 0, 0, OGDSL_ONE_SOURCE(isSetMask));                                           \
    }

OGDSL_BINARY(Add, T, typename T)
OGDSL_BINARY(Sub, T, typename T)
OGDSL_BINARY(Mul, T, typename T)
OGDSL_BINARY(Div, T, typename T)
OGDSL_BINARY(Max, T, typename T)
OGDSL_BINARY(Min, T, typename T)
OGDSL_BINARY(And, T, typename T)
OGDSL_BINARY(Or, T, typename T)
OGDSL_BINARY(FusedMulAdd, T, typename T)
OGDSL_BINARY(MulAddDst, U, typename T, typename U)
OGDSL_SCALAR(Adds, T, typename T)
OGDSL_SCALAR(Muls, T, typename T)
OGDSL_SCALAR(Maxs, T, typename T)
OGDSL_SCALAR(Mins, T, typename T)
OGDSL_SCALAR(LeakyRelu, T, typename T)
OGDSL_SCALAR(ShiftLeft, T, typename T)
OGDSL_SCALAR(ShiftRight, T, typename T)
OGDSL_SCALAR(Axpy, U, typename T, typename U)
OGDSL_UNARY(Abs)
OGDSL_UNARY(Relu)
OGDSL_UNARY(Exp)
OGDSL_UNARY(Ln)
OGDSL_UNARY(Sqrt)
OGDSL_UNARY(Reciprocal)
OGDSL_UNARY(Rsqrt)
OGDSL_UNARY(Not)

template <typename T, typename U>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode mode, uint32_t count, OGDSL_SITE)
{
    OGDSL_ISSUE(Cast, mode, 0, ogdsl_sim::MakeCountLanes(count), dst.ToOperand(), src.ToOperand());
}

template <typename T, typename U, bool isSetMask = true>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode mode, OGDSL_MASK_FORM(UnaryRepeatParams))
{
    OGDSL_ISSUE(Cast, mode, 0, OGDSL_ONE_SOURCE(isSetMask));
}

template <typename T, typename U>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode,
             uint32_t count, OGDSL_SITE)
{
    OGDSL_ISSUE(Compare, mode, 0, ogdsl_sim::MakeCountLanes(count), dst.ToOperand(), src0.ToOperand(),
                src1.ToOperand());
}

template <typename T, typename U, bool isSetMask = true>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode,
             OGDSL_MASK_FORM(BinaryRepeatParams))
{
    OGDSL_ISSUE(Compare, mode, 0, OGDSL_TWO_SOURCES(isSetMask));
}

// CANN 9 has this under two names.
#define OGDSL_COMPARE_SCALAR(Name)                                                                                     \
    template <typename T, typename U>                                                                                  \
    void Name(const LocalTensor<U>& dst, const LocalTensor<T>& src, T scalar, CMPMODE mode, uint32_t count,            \
              OGDSL_SITE)                                                                                              \
    {                                                                                                                  \
        OGDSL_ISSUE(CompareScalar, mode, ogdsl_sim::ToBits(scalar), ogdsl_sim::MakeCountLanes(count), dst.ToOperand(), \
                    src.ToOperand());                                                                                  \
    }                                                                                                                  \
    template <typename T, typename U, bool isSetMask = true>                                                           \
    void Name(const LocalTensor<U>& dst, const LocalTensor<T>& src, T scalar, CMPMODE mode,                            \
              OGDSL_MASK_FORM(UnaryRepeatParams))                                                                      \
    {                                                                                                                  \
        OGDSL_ISSUE(CompareScalar, mode, ogdsl_sim::ToBits(scalar), OGDSL_ONE_SOURCE(isSetMask));                      \
    }
OGDSL_COMPARE_SCALAR(CompareScalar)
OGDSL_COMPARE_SCALAR(Compares)

template <typename T, typename U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0,
            const LocalTensor<T>& src1, SELMODE mode, uint32_t count, OGDSL_SITE)
{
    OGDSL_ISSUE(Select, mode, 0, ogdsl_sim::MakeCountLanes(count), dst.ToOperand(), src0.ToOperand(), src1.ToOperand(),
                bits.ToOperand());
}

template <typename T, typename U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0, T scalar, SELMODE mode,
            uint32_t count, OGDSL_SITE)
{
    OGDSL_ISSUE(SelectScalar, mode, ogdsl_sim::ToBits(scalar), ogdsl_sim::MakeCountLanes(count), dst.ToOperand(),
                src0.ToOperand(), {}, bits.ToOperand());
}

// Select sets the mask regardless of isSetMask.
template <typename T, typename U, bool isSetMask = true>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0,
            const LocalTensor<T>& src1, SELMODE mode, OGDSL_MASK_FORM(BinaryRepeatParams))
{
    OGDSL_ISSUE(Select, mode, 0, OGDSL_TWO_SOURCES(true), bits.ToOperand());
}

template <typename T, typename U, bool isSetMask = true>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0, T scalar, SELMODE mode,
            OGDSL_MASK_FORM(BinaryRepeatParams))
{
    OGDSL_ISSUE(SelectScalar, mode, ogdsl_sim::ToBits(scalar), OGDSL_FIRST_SOURCE(true), {}, bits.ToOperand());
}

template <typename T>
void Duplicate(const LocalTensor<T>& dst, T scalar, int32_t count, OGDSL_SITE)
{
    OGDSL_ISSUE(Duplicate, 0, ogdsl_sim::ToBits(scalar), ogdsl_sim::MakeCountLanes(count), dst.ToOperand());
}

template <typename T, bool isSetMask = true>
void Duplicate(const LocalTensor<T>& dst, T scalar, ogdsl_sim::Mask mask, int32_t repeats, int32_t blockStride,
               int32_t repeatStride, OGDSL_SITE)
{
    OGDSL_ISSUE(Duplicate, 0, ogdsl_sim::ToBits(scalar), mask.ToLanes(repeats, isSetMask),
                dst.ToOperand(blockStride, repeatStride));
}

template <typename T>
void CreateVecIndex(const LocalTensor<T>& dst, T prefixMask, uint32_t count, OGDSL_SITE)
{
    OGDSL_ISSUE(CreateVecIndex, 0, ogdsl_sim::ToBits(prefixMask), ogdsl_sim::MakeCountLanes(count), dst.ToOperand());
}

template <typename T>
void CreateVecIndex(const LocalTensor<T>& dst, T prefixMask, ogdsl_sim::Mask mask, int32_t repeats, int32_t blockStride,
                    int32_t repeatStride, OGDSL_SITE)
{
    OGDSL_ISSUE(CreateVecIndex, 0, ogdsl_sim::ToBits(prefixMask), mask.ToLanes(repeats),
                dst.ToOperand(blockStride, repeatStride));
}
} // namespace AscendC
