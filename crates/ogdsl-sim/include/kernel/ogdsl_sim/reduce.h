// Reductions. The vendor puts `repeats` before `mask` in some of them, and after it in the others.
#pragma once

#include "ogdsl_sim/lanewise.h"

namespace ogdsl_sim {
// The lanes that give one result, numbered as in src/machine/vector/operands.rs.
enum ReductionScope : uint64_t { PAIR, PER_BLOCK, PER_REPEAT, ALL_LANES };
} // namespace ogdsl_sim

namespace AscendC {
#define OGDSL_STRIDES int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride
#define OGDSL_ISSUE_PARTIAL(op, order, scope)                                                                  \
    OGDSL_ISSUE(op, order, ogdsl_sim::scope, mask.ToLanes(repeats, isSetMask), dst.ToOperand(1, dstRepStride), \
                src.ToOperand(srcBlkStride, srcRepStride))

#define OGDSL_BLOCK_REDUCTION(Name, op, scope)                                                             \
    template <typename T, bool isSetMask = true>                                                           \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeats, ogdsl_sim::Mask mask, \
              OGDSL_STRIDES, OGDSL_SITE)                                                                   \
    {                                                                                                      \
        OGDSL_ISSUE_PARTIAL(op, ReduceOrder::ORDER_ONLY_VALUE, scope);                                     \
    }
OGDSL_BLOCK_REDUCTION(PairReduceSum, ReduceSum, PAIR)
OGDSL_BLOCK_REDUCTION(BlockReduceSum, ReduceSum, PER_BLOCK)
OGDSL_BLOCK_REDUCTION(BlockReduceMax, ReduceMax, PER_BLOCK)
OGDSL_BLOCK_REDUCTION(BlockReduceMin, ReduceMin, PER_BLOCK)

template <typename T, bool isSetMask = true>
void WholeReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, ogdsl_sim::Mask mask, int32_t repeats,
                    OGDSL_STRIDES, OGDSL_SITE)
{
    OGDSL_ISSUE_PARTIAL(ReduceSum, ReduceOrder::ORDER_ONLY_VALUE, PER_REPEAT);
}

#define OGDSL_TENSORS const LocalTensor<T>&dst, const LocalTensor<T>&src, const LocalTensor<T>&scratch
#define OGDSL_ISSUE_FULL(op, hasIndex, lanes, srcRepStride)                                                          \
    OGDSL_ISSUE(op, hasIndex ? ReduceOrder::ORDER_VALUE_INDEX : ReduceOrder::ORDER_ONLY_VALUE, ogdsl_sim::ALL_LANES, \
                lanes, dst.ToOperand(1, 1), src.ToOperand(1, srcRepStride), scratch.ToOperand())

#define OGDSL_MIN_MAX_REDUCTION(op)                                                                             \
    template <typename T, bool isSetMask = true>                                                                \
    void Whole##op(const LocalTensor<T>& dst, const LocalTensor<T>& src, ogdsl_sim::Mask mask, int32_t repeats, \
                   OGDSL_STRIDES, ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX, OGDSL_SITE)               \
    {                                                                                                           \
        OGDSL_ISSUE_PARTIAL(op, order, PER_REPEAT);                                                             \
    }                                                                                                           \
    template <typename T>                                                                                       \
    void op(OGDSL_TENSORS, int32_t count, bool hasIndex = false, OGDSL_SITE)                                    \
    {                                                                                                           \
        OGDSL_ISSUE_FULL(op, hasIndex, ogdsl_sim::MakeCountLanes(count), DEFAULT_REPEAT_STRIDE);                \
    }                                                                                                           \
    template <typename T>                                                                                       \
    void op(OGDSL_TENSORS, ogdsl_sim::Mask mask, int32_t repeats, int32_t srcRepStride, bool hasIndex = false,  \
            OGDSL_SITE)                                                                                         \
    {                                                                                                           \
        OGDSL_ISSUE_FULL(op, hasIndex, mask.ToLanes(repeats), srcRepStride);                                    \
    }
OGDSL_MIN_MAX_REDUCTION(ReduceMax)
OGDSL_MIN_MAX_REDUCTION(ReduceMin)

template <typename T, bool isSetMask = true>
void ReduceSum(OGDSL_TENSORS, int32_t count, OGDSL_SITE)
{
    OGDSL_ISSUE_FULL(ReduceSum, false, ogdsl_sim::MakeCountLanes(count, isSetMask), DEFAULT_REPEAT_STRIDE);
}

template <typename T>
void ReduceSum(OGDSL_TENSORS, ogdsl_sim::Mask mask, int32_t repeats, int32_t srcRepStride, OGDSL_SITE)
{
    OGDSL_ISSUE_FULL(ReduceSum, false, mask.ToLanes(repeats), srcRepStride);
}
} // namespace AscendC
