// The instructions that move elements within UB.
#pragma once

#include "ogdsl_sim/lanewise.h"

namespace AscendC {
struct CopyRepeatParams {
    int32_t dstStride = 1, srcStride = 1, dstRepeatSize = 8, srcRepeatSize = 8;
};

struct BrcbRepeatParams {
    int32_t dstBlkStride = 1, dstRepStride = 8;
    BrcbRepeatParams() {}
    BrcbRepeatParams(int32_t block, int32_t repeat) : dstBlkStride(block), dstRepStride(repeat) {}
};

struct GatherRepeatParams : BrcbRepeatParams {
    using BrcbRepeatParams::BrcbRepeatParams;
};

struct GatherMaskParams {
    int32_t src0BlockStride = 1, repeatTimes = 0, src0RepeatStride = 8, src1RepeatStride = 8;
    GatherMaskParams() {}
    GatherMaskParams(int32_t block, int32_t repeats, int32_t repeat, int32_t patternRepeat)
        : src0BlockStride(block), repeatTimes(repeats), src0RepeatStride(repeat), src1RepeatStride(patternRepeat)
    {
    }
};

struct TransDataTo5HDParams {
    bool dstHighHalf = false, srcHighHalf = false;
    int32_t repeatTimes = 1, dstRepStride = 0, srcRepStride = 0;
    TransDataTo5HDParams() {}
    TransDataTo5HDParams(bool dstHigh, bool srcHigh, int32_t repeats, int32_t dstStride, int32_t srcStride)
        : dstHighHalf(dstHigh),
          srcHighHalf(srcHigh),
          repeatTimes(repeats),
          dstRepStride(dstStride),
          srcRepStride(srcStride)
    {
    }
};

template <typename T, bool isSetMask = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, OGDSL_MASK_FORM(CopyRepeatParams))
{
    OGDSL_ISSUE(Copy, 0, 0, mask.ToLanes(repeats, isSetMask), dst.ToOperand(params.dstStride, params.dstRepeatSize),
                src.ToOperand(params.srcStride, params.srcRepeatSize));
}

template <typename T>
void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeats, const BrcbRepeatParams& params,
          OGDSL_SITE)
{
    OGDSL_ISSUE(Brcb, 0, 0, {ogdsl_sim::Form::Whole, repeats}, dst.ToOperand(params.dstBlkStride, params.dstRepStride),
                src.ToOperand());
}

template <typename T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets, uint32_t base,
            uint32_t count, OGDSL_SITE)
{
    OGDSL_ISSUE(Gather, 0, base, ogdsl_sim::MakeCountLanes(count), dst.ToOperand(), src.ToOperand(), {},
                offsets.ToOperand());
}

template <typename T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets, uint32_t base,
            ogdsl_sim::Mask mask, int32_t repeats, int32_t dstRepStride, OGDSL_SITE)
{
    OGDSL_ISSUE(Gather, 0, base, mask.ToLanes(repeats), dst.ToOperand(1, dstRepStride), src.ToOperand(), {},
                offsets.ToOperand());
}

template <typename T>
void Gatherb(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,
             int32_t repeats, const GatherRepeatParams& params, OGDSL_SITE)
{
    OGDSL_ISSUE(Gatherb, 0, 0, {ogdsl_sim::Form::Whole, repeats},
                dst.ToOperand(params.dstBlkStride, params.dstRepStride), src.ToOperand(), {}, offsets.ToOperand());
}

#define OGDSL_GATHER_MASK_SOURCE                                                                             \
    {counter ? ogdsl_sim::Form::Rows : ogdsl_sim::Form::Whole, params.repeatTimes, {mask}}, dst.ToOperand(), \
        src.ToOperand(params.src0BlockStride, params.src0RepeatStride)

template <typename T>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t pattern, bool counter, uint32_t mask,
                const GatherMaskParams& params, uint64_t& selectedCount, OGDSL_SITE)
{
    selectedCount = OGDSL_ISSUE(GatherMask, pattern == 0 ? UINT8_MAX : pattern, 0, OGDSL_GATHER_MASK_SOURCE);
}

template <typename T, typename U>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& pattern, bool counter,
                uint32_t mask, const GatherMaskParams& params, uint64_t& selectedCount, OGDSL_SITE)
{
    selectedCount =
        OGDSL_ISSUE(GatherMask, 0, 0, OGDSL_GATHER_MASK_SOURCE, {}, pattern.ToOperand(1, params.src1RepeatStride));
}

template <typename T>
void TransDataTo5HD(uint64_t dst[16], uint64_t src[16], const TransDataTo5HDParams& params, OGDSL_SITE)
{
    ogdsl_sim::TransposeCall transpose{
        ogdsl_sim::DTypeOf<T>::value, params.repeatTimes, {params.dstRepStride, params.srcRepStride}};
    for (int block = 0; block < 16; ++block) {
        transpose.blocks[0][block] = dst[block];
        transpose.blocks[1][block] = src[block];
    }
    ogdsl_sim::table.transpose(ogdsl_sim::table.machine, site, __func__, &transpose);
}

template <typename T>
void TransDataTo5HD(const LocalTensor<T> (&dst)[16], const LocalTensor<T> (&src)[16],
                    const TransDataTo5HDParams& params, OGDSL_SITE)
{
    uint64_t dstBlocks[16], srcBlocks[16];
    for (int block = 0; block < 16; ++block) {
        dstBlocks[block] = dst[block].GetPhyAddr();
        srcBlocks[block] = src[block].GetPhyAddr();
    }
    TransDataTo5HD<T>(dstBlocks, srcBlocks, params, site);
}

template <typename T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, OGDSL_SITE)
{
    static_assert(sizeof(T) == 2, "Transpose takes 16-bit types");
    LocalTensor<T> dstBlocks[16], srcBlocks[16];
    for (int row = 0; row < 16; ++row) {
        dstBlocks[row] = dst[16 * row];
        srcBlocks[row] = src[16 * row];
    }
    TransDataTo5HD(dstBlocks, srcBlocks, {}, site);
}
} // namespace AscendC
