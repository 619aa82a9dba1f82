// Broadcasts values within UB. DMA cannot repeat elements, so vector instructions do it.
//
// Gather can produce any pattern, but it is slow. The other modes are faster where adjacent elements share a value.
#ifndef OGDSL_BROADCASTER_H
#define OGDSL_BROADCASTER_H

#include "ogdsl_broadcast_tiling_data.h"
#include "ogdsl_offset_table.h"
#include "ogdsl_transpose.h"

namespace ogdsl {

// Returns the table of the offsets in `from` of the elements of `to`, within one tile.
__aicore__ inline OffsetTable DescribeOffsets(const Source &from, const Source &to, const TileSchedule &schedule, int32_t tileLength)
{
    // The index along an axis is (i / period) - length * (i / (period * length)). The second term is carried to the next axis.
    OffsetTable offsets;
    int32_t period = 1;
    int32_t stride = sizeof(float);
    int32_t carriedBytes = 0;
    for (int axis = schedule.rank - 1; axis >= schedule.splitAxis; --axis) {
        if (to.axisMask >> axis & 1) {
            const int32_t length = axis == schedule.splitAxis ? tileLength : static_cast<int32_t>(schedule.dims[axis]);
            const bool varies = from.axisMask >> axis & 1;
            offsets.AddTerm(period, (varies ? stride : 0) - carriedBytes);
            period *= length;
            stride *= varies ? length : 1;
            carriedBytes = varies ? stride : 0;
        }
    }
    return offsets;
}

// Lists the blocks of the transpositions that repeat each of 16 column blocks rowLength times. The scalar unit computes
// 32 addresses for each instruction, so the lists are unrolled and use no division.
class RowCursor {
public:
    __aicore__ inline RowCursor(uint64_t columns, int32_t rowLength)
        : columnStep_((static_cast<uint64_t>(kBlockBytes) << kFractionBitCount) / static_cast<uint64_t>(rowLength) + 1),
          column_((columns << kFractionBitCount) - columnStep_), rowLength_(rowLength)
    {}

    // Writes the next 16 elements of each of the 8 groups of 16 rows. Those of the first group start at `rows`.
    template <int... kIndices>
    __aicore__ inline void TransposeNextColumns(uint64_t rows, int32_t repeatCount)
    {
        const int32_t groupGap = 2 * kBlockBytes * rowLength_ - kBlockBytes;
        uint64_t row = rows - groupGap;
        const BlockList destinations = {{AdvanceAddress(row, kIndices % 2 == 0 ? groupGap : kBlockBytes)...}, static_cast<uint16_t>(16 * rowLength_)};
        const BlockList sources = {{(static_cast<void>(kIndices), AdvanceColumn())...}, 16};
        TransposeBlocks(destinations, sources, repeatCount);
    }

private:
    static constexpr int kFractionBitCount = 24;

    __aicore__ inline static uint64_t AdvanceAddress(uint64_t &address, int32_t bytes) { return address += bytes; }
    __aicore__ inline uint64_t AdvanceColumn() { return (column_ += columnStep_) >> kFractionBitCount & ~static_cast<uint64_t>(kBlockBytes - 1); }

    // These are fixed-point addresses. The step is rounded up, by too little to reach the next block early.
    const uint64_t columnStep_;
    uint64_t column_;
    const int32_t rowLength_;
};

// Broadcasts the value of one edge into its result slot.
class Broadcaster {
public:
    __aicore__ inline Broadcaster(const BroadcastEdge &edge, const UbTensor &result, const UbTensor &table, const TilingData &tiling)
        : edge_(edge), result_(result), table_(table), tileCapacity_(tiling.tileCapacity), slotBytes_(tiling.slotBytes)
    {}

    // Builds the table for the largest tile, which has `count` elements. A shorter tile uses the start of that table.
    __aicore__ inline void BuildTable(const OffsetTable &offsets, int32_t count) const
    {
        // Gatherb reads the offsets of whole repeats.
        const int32_t coveredCount = IsPeriodic() ? edge_.runLength : edge_.mode == BroadcastMode::kBlocks ? RoundUpToRepeats(count) : count;
        offsets.WriteEntries(table_, CountEntries(coveredCount), edge_.granularity, result_, tileCapacity_);
        if (HasUnalignedRuns()) {
            // Element i is in the same run as the first element of its block if i % runLength - i % 8 >= 0.
            OffsetTable difference;
            difference.AddTerm(kBlockElements, kBlockElements);
            difference.AddTerm(edge_.runLength, -edge_.runLength);
            difference.WriteEntries(result_, RoundUpToRepeats(count), 1, GetSecondTableSlot(), tileCapacity_);
            Cast(result_, AsInt(result_), RoundMode::CAST_RINT, RoundUpToRepeats(count));
            PipeBarrier<PIPE_V>();
            CompareScalar(GetFirstRunMask(), result_, 0.0f, CMPMODE::GE, RoundUpToRepeats(count));
        }
    }

    // Writes `count` elements to the result slot, from the values that start at `byteOffset` in `source`.
    __aicore__ inline void BroadcastFrom(const UbTensor &source, uint32_t byteOffset, int32_t count) const
    {
        if (edge_.mode == BroadcastMode::kCopy) {
            CopyTensor(result_, source, count);
        } else if (edge_.mode == BroadcastMode::kTranspose) {
            FillRows(source, count / edge_.runLength);
        } else if (edge_.mode == BroadcastMode::kRuns || HasUnalignedRuns()) {
            FillRuns(source, byteOffset, count);
        } else if (IsPeriodic()) {
            FillPeriods(source, byteOffset, count);
        } else if (edge_.mode == BroadcastMode::kBlocks) {
            const uint8_t repeatCount = static_cast<uint8_t>(CountRepeats(count));
            Gatherb(AsUnsigned(result_), AsUnsigned(source), AsUnsigned(table_), repeatCount, GatherRepeatParams(1, kBlockElements));
        } else {
            Gather(result_, source, AsUnsigned(table_), byteOffset, count);
        }
    }

private:
    __aicore__ inline bool IsPeriodic() const { return edge_.mode == BroadcastMode::kPeriodic; }
    __aicore__ inline bool HasUnalignedRuns() const { return edge_.mode == BroadcastMode::kUnalignedRuns; }

    // A division by a variable takes the scalar unit as long as a dozen other operations, so the common cases avoid it.
    __aicore__ inline int32_t CountEntries(int32_t count) const
    {
        if (count <= edge_.granularity) {
            return 1;
        }
        if (edge_.granularity == kBlockElements) {
            return (count + kBlockElements - 1) / kBlockElements;
        }
        return DivideRoundingUp(count, edge_.granularity);
    }

    // With runs, the offsets take at most an eighth of their slot, and the rest of it holds intermediate values.
    __aicore__ inline UbTensor GetGatheredValues() const { return table_[tileCapacity_ / 8]; }
    __aicore__ inline MaskTensor GetFirstRunMask() const { return As<uint8_t>(table_[tileCapacity_ / 4]); }
    __aicore__ inline UbTensor GetRunBlocks() const { return table_[tileCapacity_ / 2]; }
    __aicore__ inline UbTensor GetSecondTableSlot() const { return table_[slotBytes_ / sizeof(float)]; }

    // Gathers one value for each table entry, fills a block with each, and then completes the runs.
    __aicore__ inline void FillRuns(const UbTensor &source, uint32_t byteOffset, int32_t count) const
    {
        const bool hasEntryPerRun = edge_.granularity > kBlockElements;
        const UbTensor blocks = hasEntryPerRun ? GetRunBlocks() : HasUnalignedRuns() ? GetSecondTableSlot() : result_;
        const int32_t entryCount = CountEntries(count);
        Gather(GetGatheredValues(), source, AsUnsigned(table_), byteOffset, entryCount);
        PipeBarrier<PIPE_V>();
        Brcb(blocks, GetGatheredValues(), static_cast<uint8_t>((entryCount + kBlockElements - 1) / kBlockElements), BrcbRepeatParams(1, kBlockElements));
        if (HasUnalignedRuns()) {
            // After the end of a run, the rest of a block has the value with which the next block starts.
            PipeBarrier<PIPE_V>();
            Select(result_, GetFirstRunMask(), blocks, blocks[kBlockElements], SELMODE::VSEL_TENSOR_TENSOR_MODE, count);
        } else if (hasEntryPerRun && edge_.runLength % kBlockElements == 0) {
            PipeBarrier<PIPE_V>();
            CopyRuns(result_, blocks, edge_.runLength, entryCount, /*sourceBlockStride=*/0, /*sourceRunStride=*/1);
        } else if (hasEntryPerRun) {
            // Each copy starts at a block, and so overwrites the end of the run before it, which is therefore written later.
            for (int32_t run = entryCount - 1; run >= 0; --run) {
                const int32_t start = run * edge_.runLength / kBlockElements * kBlockElements;
                PipeBarrier<PIPE_V>();
                CopyRuns(result_[start], blocks[run * kBlockElements], (run + 1) * edge_.runLength - start, 1, 0, 0);
            }
        }
    }

    // Gathers the first period, and copies it to the others. The last one is cut short only if the slot is too small for it.
    __aicore__ inline void FillPeriods(const UbTensor &source, uint32_t byteOffset, int32_t count) const
    {
        const int32_t period = edge_.runLength;
        Gather(result_, source, AsUnsigned(table_), byteOffset, period);
        PipeBarrier<PIPE_V>();
        const int32_t periodCount = GetMinimum(count + period - 1, tileCapacity_) / period;
        CopyRuns(result_[period], result_, period, periodCount - 1, /*sourceBlockStride=*/1, /*sourceRunStride=*/0);
        if (periodCount * period < count) {
            CopyTensor(result_[periodCount * period], result_, count - periodCount * period);
        }
    }

    // Writes `runCount` consecutive runs of `runLength` elements. The strides are in blocks.
    __aicore__ inline static void CopyRuns(const UbTensor &destination, const UbTensor &source, int32_t runLength, int32_t runCount,
                                           uint16_t sourceBlockStride, uint16_t sourceRunStride)
    {
        // Unlike other instructions in counter mode, Copy takes the mask as the length of each repeat.
        SetMaskCount();
        SetVectorMask<float, MaskMode::COUNTER>(0, runLength);
        const CopyRepeatParams strides{1, sourceBlockStride, static_cast<uint16_t>(runLength / kBlockElements), sourceRunStride};
        Copy<float, false>(destination, source, MASK_PLACEHOLDER, static_cast<uint8_t>(runCount), strides);
        SetMaskNorm();
        ResetMask();
    }

    // Treats every 128 values as a matrix of 8 by 16, and transposes it so that each column is one block. The reverse
    // transposition can then read each block runLength times. The columns are at the end of the table slot, because
    // the last 128 rows may overflow from the result slot into the start of the table slot.
    __aicore__ inline void FillRows(const UbTensor &source, int32_t rowCount) const
    {
        const int32_t rowLength = edge_.runLength;
        const int32_t repeatCount = DivideRoundingUp(rowCount, kTransposeElements);
        const uint64_t columns = GetAddress(table_[tileCapacity_ - repeatCount * kTransposeElements]);
        TransposeBlocks(ListBlocks<3>(columns), ListBlocks<1>(GetAddress(source)), repeatCount);
        PipeBarrier<PIPE_V>();
        RowCursor cursor(columns, rowLength);
        for (int32_t step = 0; step < rowLength; ++step) {
            cursor.TransposeNextColumns<0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15>(GetAddress(result_) + step * (2 * kBlockBytes), repeatCount);
        }
    }

    const BroadcastEdge &edge_;
    const UbTensor result_;
    const UbTensor table_;
    const int32_t tileCapacity_;
    const int32_t slotBytes_;
};

} // namespace ogdsl

#endif
