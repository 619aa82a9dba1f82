// Builds a table of offsets for Gather with vector instructions.
#ifndef OGDSL_OFFSET_TABLE_H
#define OGDSL_OFFSET_TABLE_H

#include "ogdsl_vector.h"

namespace ogdsl {

// A table whose entry i is the sum of bytes * (i / period) over its terms.
class OffsetTable {
public:
    __aicore__ inline void AddTerm(int32_t period, int32_t bytes)
    {
        if (bytes != 0) {
            periods_[termCount_] = period;
            bytes_[termCount_++] = bytes;
        }
    }

    // Writes `count` entries to `table`: those at the multiples of `granularity`. No earlier instruction may still be
    // accessing `spare`, because CreateVecIndex writes to it from the scalar unit.
    __aicore__ inline void WriteEntries(const UbTensor &table, int32_t count, int32_t granularity, const UbTensor &spare, int32_t tileCapacity) const
    {
        const int32_t batchLength = GetMinimum(tileCapacity / 2, RoundUp(count, kBlockElements));
        const UbTensor indices = spare;
        const UbTensor quotients = spare[batchLength];
        // The indices are offset by half an element, so that no rounding error moves a quotient across an integer.
        CreateVecIndex(indices, 0.5f / static_cast<float>(granularity), kBlockElements);
        PipeBarrier<PIPE_V>();
        for (int32_t start = kBlockElements; start < batchLength; start *= 2) {
            Adds(indices[start], indices, static_cast<float>(start), GetMinimum(start, batchLength - start));
            PipeBarrier<PIPE_V>();
        }
        for (int32_t start = 0; start < count; start += batchLength) {
            const int32_t length = GetMinimum(batchLength, count - start);
            Duplicate(AsInt(table[start]), 0, length);
            for (int term = 0; term < termCount_; ++term) {
                Muls(quotients, indices, static_cast<float>(granularity) / static_cast<float>(periods_[term]), length);
                PipeBarrier<PIPE_V>();
                Cast(AsInt(quotients), quotients, RoundMode::CAST_FLOOR, length);
                PipeBarrier<PIPE_V>();
                Muls(AsInt(quotients), AsInt(quotients), bytes_[term], length);
                PipeBarrier<PIPE_V>();
                Add(AsInt(table[start]), AsInt(table[start]), AsInt(quotients), length);
                PipeBarrier<PIPE_V>();
            }
            if (start + batchLength < count) {
                Adds(indices, indices, static_cast<float>(batchLength), batchLength);
                PipeBarrier<PIPE_V>();
            }
        }
    }

private:
    int termCount_ = 0;
    int32_t periods_[kMaxRank];
    int32_t bytes_[kMaxRank];
};

} // namespace ogdsl

#endif
