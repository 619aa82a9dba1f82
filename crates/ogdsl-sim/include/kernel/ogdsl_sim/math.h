// High-level functions, built from the basic instructions with the vendor's instruction counts and scratch sizes.
// The polynomials are least-squares fits and not the vendor's, so the last bits of a result may differ from the
// device's.
#pragma once

#include "ogdsl_sim/lanewise.h"
#include "ogdsl_sim/pipe.h"

namespace ogdsl_sim {
using FloatTensor = AscendC::LocalTensor<float>;

// Issues instructions under the mask that is already set, each with a barrier after it.
struct InstructionSequence {
    CallSite site;
    const char* name;

    void IssueWithBarrier(Op op, Operand dst, Operand src0, Operand src1, float scalar,
                          AscendC::RoundMode mode = {}) const
    {
        IssueInstruction(site, name,
                         {op, static_cast<uint32_t>(mode), ToBits(scalar), {Form::Register}, dst, src0, src1});
        SendRequest(site, name, Call::Barrier, PIPE_V);
    }
    void operator()(Op op, FloatTensor dst, FloatTensor a, FloatTensor b) const
    {
        IssueWithBarrier(op, dst.ToOperand(), a.ToOperand(), b.ToOperand(), 0);
    }
    void operator()(Op op, FloatTensor dst, FloatTensor a, float scalar = 0) const
    {
        IssueWithBarrier(op, dst.ToOperand(), a.ToOperand(), {}, scalar);
    }
    void operator()(AscendC::RoundMode mode, FloatTensor dst, FloatTensor a) const
    {
        IssueWithBarrier(Op::Cast, dst.ToOperand(), a.ToOperand(), {}, 0, mode);
    }

    // dst = c[0] x^n + ... + c[n], in 2n instructions.
    template <int size>
    void EvaluatePolynomial(FloatTensor dst, FloatTensor x, const float (&c)[size]) const
    {
        for (int term = 1; term < size; ++term) {
            term == 1 ? (*this)(Op::Muls, dst, x, c[0]) : (*this)(Op::Mul, dst, dst, x);
            (*this)(Op::Adds, dst, dst, c[term]);
        }
    }
};

// Each function reads `x` first and writes `y` last. `t` holds its scratch tiles.
struct Trigonometric {
    static constexpr int scratchTiles = 3, scratchTilesWithReuse = 2;
    static constexpr float INVERSE_PI = 0.318309886f, HALF_PI = 1.57079637f, HALF_PI_LOW = -4.37113883e-8f;
    // Pi as a sum of terms with so few bits that their products with an integer below 2^15 are exact.
    static constexpr float PI[] = {0x1.92p1f, 0x1.fbp-11f, 0x1.51p-21f, 0x1.0b4612p-33f};

    // t[2] = x - t[0] * term, in two instructions.
    static void SubtractPiTerm(const InstructionSequence& emit, FloatTensor x, const FloatTensor* t, float term)
    {
        emit(Op::Muls, t[1], t[0], term);
        emit(Op::Sub, t[2], x, t[1]);
    }

    // y = (-1)^t[0] * sin(t[2]) for |t[2]| <= pi / 2, in 17 instructions.
    static void EvaluateReducedSine(const InstructionSequence& emit, FloatTensor y, const FloatTensor* t)
    {
        emit(Op::Muls, t[1], t[0], 0.5f);
        emit(AscendC::RoundMode::CAST_FLOOR, t[1], t[1]);
        emit(Op::Muls, t[1], t[1], 4.0f);
        emit(Op::Muls, t[0], t[0], -2.0f);
        emit(Op::Add, t[0], t[0], t[1]);
        emit(Op::Adds, t[0], t[0], 1.0f);
        emit(Op::Mul, t[1], t[2], t[2]);
        emit.EvaluatePolynomial(y, t[1], {2.59777398e-06f, -0.0001980562f, 0.00833300421f, -0.166666566f, 1.0f});
        emit(Op::Mul, y, y, t[2]);
        emit(Op::Mul, y, y, t[0]);
    }
};

struct Sin : Trigonometric {
    static void Compute(const InstructionSequence& emit, FloatTensor y, FloatTensor x, const FloatTensor* t)
    {
        emit(Op::Muls, t[0], x, INVERSE_PI);
        emit(AscendC::RoundMode::CAST_RINT, t[0], t[0]);
        for (int term = 0; term < 4; ++term) SubtractPiTerm(emit, term == 0 ? x : t[2], t, PI[term]);
        EvaluateReducedSine(emit, y, t);
    }
};

struct Cos : Trigonometric {
    static void Compute(const InstructionSequence& emit, FloatTensor y, FloatTensor x, const FloatTensor* t)
    {
        emit(Op::Muls, t[0], x, INVERSE_PI);
        emit(Op::Adds, t[0], t[0], 0.5f);
        emit(AscendC::RoundMode::CAST_RINT, t[0], t[0]);
        SubtractPiTerm(emit, x, t, PI[0]);
        SubtractPiTerm(emit, t[2], t, PI[1]);
        emit(Op::Adds, t[2], t[2], HALF_PI);
        for (float term : PI_LOW_TERMS) SubtractPiTerm(emit, t[2], t, term);
        emit(Op::Adds, t[2], t[2], HALF_PI_LOW);
        EvaluateReducedSine(emit, y, t);
        emit(Op::Mins, y, y, 1.0f);
        emit(Op::Maxs, y, y, -1.0f);
    }
    static constexpr float PI_LOW_TERMS[] = {PI[2], 0x1.0bp-33f, 0x1.184698p-43f};
};

struct Tanh {
    static constexpr int scratchTiles = 1, scratchTilesWithReuse = 1;
    static void Compute(const InstructionSequence& emit, FloatTensor y, FloatTensor x, const FloatTensor* t)
    {
        emit(Op::Mins, t[0], x, 9.0f);
        emit(Op::Maxs, t[0], t[0], -9.0f);
        emit(Op::Muls, t[0], t[0], 2.0f);
        emit(Op::Exp, t[0], t[0]);
        emit(Op::Adds, y, t[0], -1.0f);
        emit(Op::Adds, t[0], t[0], 1.0f);
        emit(Op::Div, y, y, t[0]);
    }
};

struct Sigmoid {
    static constexpr int scratchTiles = 1, scratchTilesWithReuse = 1;
    static void Compute(const InstructionSequence& emit, FloatTensor y, FloatTensor x, const FloatTensor* t)
    {
        emit(Op::Muls, t[0], x, -1.0f);
        emit(Op::Exp, t[0], t[0]);
        emit(Op::Adds, t[0], t[0], 1.0f);
        emit(Op::Duplicate, y, {}, 1.0f);
        emit(Op::Div, y, y, t[0]);
    }
};

struct Erf {
    static constexpr int scratchTiles = 3, scratchTilesWithReuse = 3;
    static void Compute(const InstructionSequence& emit, FloatTensor y, FloatTensor x, const FloatTensor* t)
    {
        emit(Op::Mins, t[0], x, 3.9f);
        emit(Op::Maxs, t[0], t[0], -3.9f);
        emit(Op::Mul, t[1], t[0], t[0]);
        emit.EvaluatePolynomial(y, t[1],
                                {0.0543072757f, 7.39083171f, 95.4167376f, 1364.83864f, 4890.2869f, 29364.3421f});
        emit(Op::Mul, y, y, t[0]);
        const float denominator[] = {29.6942654f, 384.34971f, 2943.38698f, 13008.3863f, 26023.4708f};
        for (const float& term : denominator) {
            if (&term != denominator) emit(Op::Mul, t[2], t[2], t[1]);
            emit(Op::Adds, t[2], &term == denominator ? t[1] : t[2], term);
        }
        emit(Op::Div, y, y, t[2]);
    }
};

template <AscendC::RoundMode mode>
struct Rounding {
    static constexpr int scratchTiles = 0, scratchTilesWithReuse = 0;
    static void Compute(const InstructionSequence& emit, FloatTensor y, FloatTensor x, const FloatTensor*)
    {
        emit(mode, y, x);
    }
};

// Runs a function over as many elements at a time as the scratch space allows. A half is widened in one more tile.
template <typename Function, bool isReuseSource, typename T>
void ComputeInChunks(const InstructionSequence& emit, AscendC::LocalTensor<T> dst, AscendC::LocalTensor<T> src,
                     TensorHandle scratch, uint32_t count)
{
    static_assert(AscendC::SupportType<T, half, float>(), "high-level functions take half or float");
    constexpr bool widens = sizeof(T) == 2;
    constexpr int scratchTiles = widens          ? Function::scratchTiles + 1
                                 : isReuseSource ? Function::scratchTilesWithReuse
                                                 : Function::scratchTiles;
    const FloatTensor scratchFloats(scratch);
    const uint32_t chunk =
        scratchTiles == 0 ? count : scratchFloats.GetSize() / (scratchTiles ? scratchTiles : 1) / 8 * 8;
    if (count != 0 && chunk == 0) RejectCall("sharedTmpBuffer is too small", emit.site);
    if (dst.handle_.address == src.handle_.address && Function::scratchTiles != 0)
        RejectCall("dst and src must not overlap", emit.site);
    AscendC::SetMaskCount(emit.site);
    for (uint32_t offset = 0; offset < count; offset += chunk) {
        AscendC::SetVectorMask<float, AscendC::MaskMode::COUNTER>(0, count - offset < chunk ? count - offset : chunk,
                                                                  emit.site);
        FloatTensor t[] = {scratchFloats, scratchFloats[chunk], scratchFloats[2 * chunk]};
        if constexpr (widens) {
            const FloatTensor wide = scratchFloats[Function::scratchTiles * chunk];
            emit.IssueWithBarrier(Op::Cast, wide.ToOperand(), src[offset].ToOperand(), {}, 0);
            Function::Compute(emit, wide, wide, t);
            emit.IssueWithBarrier(Op::Cast, dst[offset].ToOperand(), wide.ToOperand(), {}, 0);
        } else {
            if (scratchTiles < Function::scratchTiles) t[2] = src[offset];
            Function::Compute(emit, dst[offset], src[offset], t);
        }
    }
    AscendC::SetMaskNorm(emit.site);
    AscendC::ResetMask(emit.site);
}
} // namespace ogdsl_sim

namespace AscendC {
#define OGDSL_HIGH_LEVEL_API(Name, Function)                                                                    \
    template <typename T, bool isReuseSource = false>                                                           \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& scratch,        \
              uint32_t count, OGDSL_SITE)                                                                       \
    {                                                                                                           \
        ogdsl_sim::ComputeInChunks<ogdsl_sim::Function, isReuseSource>({site, #Name}, dst, src,                \
                                                                       scratch.handle_, count);                 \
    }                                                                                                           \
    template <typename T, bool isReuseSource = false>                                                           \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, OGDSL_SITE)                 \
    {                                                                                                           \
        LocalTensor<uint8_t> scratch;                                                                           \
        PopStackBuffer<uint8_t, TPosition::LCM>(scratch, site);                                                 \
        Name<T, isReuseSource>(dst, src, scratch, count, site);                                                 \
    }
OGDSL_HIGH_LEVEL_API(Sin, Sin)
OGDSL_HIGH_LEVEL_API(Cos, Cos)
OGDSL_HIGH_LEVEL_API(Tanh, Tanh)
OGDSL_HIGH_LEVEL_API(Sigmoid, Sigmoid)
OGDSL_HIGH_LEVEL_API(Erf, Erf)
OGDSL_HIGH_LEVEL_API(Floor, Rounding<RoundMode::CAST_FLOOR>)
OGDSL_HIGH_LEVEL_API(Ceil, Rounding<RoundMode::CAST_CEIL>)
OGDSL_HIGH_LEVEL_API(Round, Rounding<RoundMode::CAST_RINT>)
OGDSL_HIGH_LEVEL_API(Trunc, Rounding<RoundMode::CAST_TRUNC>)
} // namespace AscendC
