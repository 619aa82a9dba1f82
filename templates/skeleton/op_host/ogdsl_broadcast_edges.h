// Chooses the BroadcastMode of each edge, and assigns the slots that it needs.
#ifndef OGDSL_BROADCAST_EDGES_H
#define OGDSL_BROADCAST_EDGES_H

#include "../op_kernel/ogdsl_broadcast_tiling_data.h"
#include "ogdsl_tile_search.h"

namespace ogdsl {

// Answers questions about the tiles of one candidate.
struct TileGeometry {
    const TileSchedule &schedule;
    const TilingData &tiling;

    int64_t GetTripCount(int axis) const
    {
        return axis == schedule.splitAxis ? DivideRoundingUp(schedule.dims[axis], tiling.tileLength) : schedule.dims[axis];
    }

    // The elements of a source in the largest tile.
    int64_t GetSliceCount(const Source &source) const
    {
        return source.innerCount * (source.axisMask >> schedule.splitAxis & 1 ? tiling.tileLength : 1);
    }

    // The number of consecutive tiles that need the same slice of a source.
    int64_t GetReuseCount(const Source &source) const
    {
        int64_t reuseCount = 1;
        for (int loop = 0; loop <= schedule.splitAxis; ++loop) {
            const int axis = schedule.loopOrder[loop];
            if ((source.axisMask >> axis & 1) && GetTripCount(axis) > 1) {
                break;
            }
            reuseCount *= GetTripCount(axis);
        }
        return reuseCount;
    }

    // The number of adjacent elements in a tile of `to` that share one element of `from`.
    int64_t GetRunLength(const Source &from, const Source &to) const
    {
        int64_t runLength = 1;
        for (int axis = schedule.rank - 1; axis >= schedule.splitAxis && !(from.axisMask >> axis & 1); --axis) {
            runLength *= !(to.axisMask >> axis & 1) ? 1 : axis == schedule.splitAxis ? tiling.tileLength : schedule.dims[axis];
        }
        return runLength;
    }

    // The number of adjacent elements in a tile of `to` that are adjacent in `from` too.
    int64_t GetSpanLength(const Source &from, const Source &to) const
    {
        int64_t spanLength = 1;
        for (int axis = schedule.rank - 1; axis > schedule.splitAxis && !((from.axisMask ^ to.axisMask) >> axis & 1); --axis) {
            spanLength *= from.axisMask >> axis & 1 ? schedule.dims[axis] : 1;
        }
        return spanLength;
    }

    // The number of elements after which a tile of `to` repeats the same elements of `from`.
    int64_t GetPeriod(const Source &from, const Source &to) const
    {
        int64_t period = 1;
        int64_t count = 1;
        for (int axis = schedule.rank - 1; axis >= schedule.splitAxis; --axis) {
            const int64_t length = !(to.axisMask >> axis & 1) ? 1 : axis == schedule.splitAxis ? tiling.tileLength : schedule.dims[axis];
            count *= length;
            period = (from.axisMask >> axis & 1) && length > 1 ? count : period;
        }
        return period;
    }
};

// Long runs that end inside blocks take one Copy each. This is the number of those after the first.
inline double CountExtraCopies(const BroadcastEdge &edge, double elementCount)
{
    return edge.mode == BroadcastMode::kRuns && edge.granularity % kBlockElements != 0 ? std::max(0.0, elementCount / edge.granularity - 1) : 0;
}

inline double EstimateBroadcastCycles(const BroadcastEdge &edge, double elementCount)
{
    switch (edge.mode) {
        case BroadcastMode::kNone:
            return 0;
        case BroadcastMode::kCopy:
            return EstimateCycles(1, 1, elementCount);
        case BroadcastMode::kTranspose:
            return EstimateCycles(edge.runLength + 1, kTransposeCycles / 2.0 * (1 + 1.0 / edge.runLength), elementCount);
        case BroadcastMode::kRuns:
        case BroadcastMode::kUnalignedRuns: {
            // Gather and Brcb are followed by Select, by Copy or by nothing.
            const int completionCount = edge.mode == BroadcastMode::kUnalignedRuns ? 2 : edge.granularity > kBlockElements ? 1 : 0;
            return EstimateCycles(2, kGatherCycles + kBlockElements, elementCount / edge.granularity) +
                   completionCount * EstimateCycles(1, 1, elementCount) + kStartupCycles * CountExtraCopies(edge, elementCount);
        }
        case BroadcastMode::kPeriodic:
            return EstimateCycles(1, kGatherCycles, edge.runLength) + EstimateCycles(2, 1.5, elementCount - edge.runLength);
        case BroadcastMode::kBlocks:
            return EstimateCycles(1, kGatherBlockCycles, elementCount);
        case BroadcastMode::kGather:
            break;
    }
    return EstimateCycles(1, kGatherCycles, elementCount);
}

inline double EstimateBroadcastScalarCycles(const BroadcastEdge &edge, double elementCount)
{
    // A transposition that repeats rows computes each address, which takes twice as long as listing consecutive ones.
    const int transposeCount = edge.mode == BroadcastMode::kTranspose ? 1 + 2 * edge.runLength : 0;
    const int runCycles = (edge.granularity > 1 && edge.mode != BroadcastMode::kBlocks) || edge.mode == BroadcastMode::kPeriodic ? kEdgeScalarCycles : 0;
    const double copyCycles = kCopyScalarCycles * CountExtraCopies(edge, elementCount);
    return edge.mode == BroadcastMode::kNone ? 0 : kEdgeScalarCycles + runCycles + copyCycles + transposeCount * kTransposeScalarCycles;
}

// The instruction counts are typical ones for Broadcaster::BuildTable().
inline double EstimateTableCycles(const BroadcastEdge &edge, double elementCount)
{
    const double maskCycles = edge.mode == BroadcastMode::kUnalignedRuns ? EstimateCycles(22, 12, elementCount) : 0;
    const double entryCount = edge.mode == BroadcastMode::kPeriodic ? edge.runLength : elementCount / edge.granularity;
    return edge.buildsTable ? EstimateCycles(20, 10, entryCount) + maskCycles : 0;
}

// Below this number of elements, one Gather is faster than a sequence of several instructions.
constexpr int kMinElementsForFastModes = 8 * kRepeatElements;

// A shorter period is multiplied up to this length, which also keeps the repeat count of Copy below 256.
constexpr int kMinPeriodElements = 4 * kRepeatElements;

// The smallest multiple of `period` that consists of whole blocks and has at least kMinPeriodElements.
inline int64_t AlignPeriod(int64_t period)
{
    const int64_t alignedPeriod = period * std::max<int64_t>(1, kBlockElements / (period & -period));
    return DivideRoundingUp(kMinPeriodElements, alignedPeriod) * alignedPeriod;
}

// Unless `allowExtraBuffers` is set, the edge takes at most a result slot and one table slot.
inline BroadcastEdge ChooseBroadcastMode(const EdgeEndpoints &endpoints, const Source *sources, const TileGeometry &geometry, bool allowExtraBuffers)
{
    const Source &from = sources[endpoints.from];
    const Source &to = sources[endpoints.to];
    const int64_t fromCount = geometry.GetSliceCount(from);
    const int64_t toCount = geometry.GetSliceCount(to);
    const int64_t runLength = geometry.GetRunLength(from, to);
    const auto makeEdge = [&](BroadcastMode mode, int64_t granularity) {
        BroadcastEdge edge = BroadcastEdge();
        edge.from = static_cast<uint8_t>(endpoints.from);
        edge.to = static_cast<uint8_t>(endpoints.to);
        edge.mode = mode;
        edge.runLength = static_cast<uint16_t>(runLength);
        edge.granularity = static_cast<uint16_t>(granularity);
        return edge;
    };
    // An absent input has no elements to broadcast.
    if (from.elementCount == 0 || from.axisMask == to.axisMask) {
        return makeEdge(BroadcastMode::kNone, 1);
    }
    if (fromCount == toCount && from.windowCount == 0) {
        return makeEdge(geometry.GetReuseCount(from) == 1 ? BroadcastMode::kNone : BroadcastMode::kCopy, 1);
    }
    if (!allowExtraBuffers || toCount < kMinElementsForFastModes) {
        return makeEdge(BroadcastMode::kGather, 1);
    }
    const bool hasEntryPerRun = runLength == toCount || (runLength >= kRepeatElements && runLength % kBlockElements == 0);
    const BroadcastMode runMode = hasEntryPerRun || runLength % kBlockElements == 0 ? BroadcastMode::kRuns : BroadcastMode::kUnalignedRuns;
    BroadcastEdge best = runLength < kBlockElements ? makeEdge(BroadcastMode::kGather, 1) : makeEdge(runMode, hasEntryPerRun ? runLength : kBlockElements);
    const auto estimateBusiestUnit = [&](const BroadcastEdge &edge) {
        return std::max(EstimateBroadcastCycles(edge, static_cast<double>(toCount)), EstimateBroadcastScalarCycles(edge, static_cast<double>(toCount)));
    };
    const auto keepIfFaster = [&](const BroadcastEdge &edge) { best = estimateBusiestUnit(edge) < estimateBusiestUnit(best) ? edge : best; };
    if (runLength >= kRepeatElements && !hasEntryPerRun) {
        keepIfFaster(makeEdge(BroadcastMode::kRuns, runLength));
    }
    // The rows and the transposed columns share two slots, of which the first may be staggered by one repeat.
    const int64_t transposeElements = DivideRoundingUp(fromCount, kTransposeElements) * kTransposeElements * (runLength + 1) + kRepeatElements;
    if (fromCount * runLength == toCount && from.windowCount == 0 && transposeElements <= 2 * geometry.tiling.tileCapacity) {
        keepIfFaster(makeEdge(BroadcastMode::kTranspose, 1));
    }
    // The last repeat of Gatherb may read past the slice, so the slice must end well before its slot does.
    if (from.windowCount == 0 && 2 * fromCount <= toCount && geometry.GetSpanLength(from, to) % kBlockElements == 0) {
        keepIfFaster(makeEdge(BroadcastMode::kBlocks, kBlockElements));
    }
    const int64_t period = geometry.GetPeriod(from, to);
    if (period > 1 && 2 * period <= toCount && 2 * AlignPeriod(period) <= toCount) {
        BroadcastEdge periodic = makeEdge(BroadcastMode::kPeriodic, 1);
        periodic.runLength = static_cast<uint16_t>(AlignPeriod(period));
        keepIfFaster(periodic);
    }
    return best;
}

// Writes an entry of `edges` for each edge of `body`, and returns the number of broadcast slots that they take.
inline int AssignEdges(const KernelBody &body, const Source *sources, const TileGeometry &geometry, bool allowExtraBuffers, BroadcastEdge *edges)
{
    uint16_t slotCount = 0;
    for (size_t index = 0; index < body.edges.size(); ++index) {
        BroadcastEdge &edge = edges[index];
        edge = ChooseBroadcastMode(body.edges[index], sources, geometry, allowExtraBuffers);
        if (edge.mode == BroadcastMode::kNone) {
            continue;
        }
        slotCount += sources[edge.from].windowCount != 0;
        edge.resultSlot = slotCount++;
        if (edge.mode == BroadcastMode::kCopy) {
            continue;
        }
        const BroadcastEdge *tableOwner = std::find_if(edges, &edge, [&](const BroadcastEdge &earlier) {
            return earlier.buildsTable && sources[earlier.from].axisMask == sources[edge.from].axisMask &&
                   sources[earlier.to].axisMask == sources[edge.to].axisMask;
        });
        if (tableOwner != &edge) {
            edge.tableSlot = tableOwner->tableSlot;
        } else {
            edge.buildsTable = edge.mode != BroadcastMode::kTranspose;
            edge.tableSlot = slotCount;
            slotCount += edge.mode == BroadcastMode::kUnalignedRuns ? 2 : 1;
        }
    }
    return slotCount;
}

} // namespace ogdsl

#endif
