// Converts between pairs and planes with GatherMask and Gather, as the vendor's operators do.
#ifndef OGDSL_GATHER_INTERLEAVER_H
#define OGDSL_GATHER_INTERLEAVER_H

#include "ogdsl_offset_table.h"
#include "ogdsl_wide_types.h"

namespace ogdsl {

struct GatherInterleaver {
    // Builds the table of JoinPlanes() for up to `count` elements. It overwrites planes[0].
    __aicore__ inline static void BuildTable(const UbTensor &table, const UbTensor (&planes)[2], int32_t count, int32_t tileCapacity)
    {
        // Value i of the pairs is element i / 2 of plane i % 2.
        const int32_t planeDistance = static_cast<int32_t>(GetAddress(planes[1]) - GetAddress(planes[0]));
        OffsetTable offsets;
        offsets.AddTerm(1, planeDistance);
        offsets.AddTerm(2, static_cast<int32_t>(sizeof(float)) - 2 * planeDistance);
        offsets.WriteEntries(table, 2 * count, 1, planes[0], tileCapacity);
    }

    __aicore__ inline static void JoinPlanes(const RawTensor &pairs, const UbTensor (&planes)[2], const UbTensor &table, int32_t count)
    {
        Gather(As<float>(pairs), planes[0], AsUnsigned(table), 0, 2 * count);
    }

    // The pairs occupy the same slots as the planes, so the values pass through `spares`.
    __aicore__ inline static void SplitPairs(const UbTensor (&planes)[2], const RawTensor &pairs, const UbTensor (&spares)[2], int32_t count)
    {
        constexpr uint8_t kEvenPattern = 1, kOddPattern = 2;
        const GatherMaskParams parameters(1, 1, 8, 0);
        uint64_t selectedCount = 0;
        GatherMask(spares[0], As<float>(pairs), kEvenPattern, true, 2 * count, parameters, selectedCount);
        GatherMask(spares[1], As<float>(pairs), kOddPattern, true, 2 * count, parameters, selectedCount);
        PipeBarrier<PIPE_V>();
        CopyTensor(planes[0], spares[0], count);
        CopyTensor(planes[1], spares[1], count);
    }
};

} // namespace ogdsl

#endif
