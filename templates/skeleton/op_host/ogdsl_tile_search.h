// The steps that all tilers share: which tile sizes and core counts to try, and how the chosen one is launched.
#ifndef OGDSL_TILE_SEARCH_H
#define OGDSL_TILE_SEARCH_H

#include "ogdsl_cost_model.h"

namespace ogdsl {

// One possible tiling.
struct TilingCandidate {
    TilingData tiling = TilingData();
    int64_t coreCount = 1; // A launch needs a core even if the result is empty.
    uint64_t uncachedInputs = 0; // Bit i is set if the loads of input i bypass L2.
    double nanoseconds = -1;

    bool IsEstimated() const { return nanoseconds >= 0; }
    bool IsFasterThan(const TilingCandidate &other) const { return !other.IsEstimated() || nanoseconds < other.nanoseconds; }
    int64_t GetMaxTilesPerCore() const { return tiling.tilesPerCore + (tiling.remainingTileCount > 0 ? 1 : 0); }
};

inline int64_t DivideRoundingUp(int64_t value, int64_t divisor) { return (value + divisor - 1) / divisor; }

// Collects what the tiling depends on in the lanes that are copied.
struct Footprint {
    double bytes = 0;
    int64_t alignment = 1; // A multiple of this many elements is an aligned copy in every lane that is not broadcast.

    void AddLane(const TilingProblem &problem, int elementBytes, int64_t elementCount)
    {
        bytes += static_cast<double>(elementCount) * elementBytes;
        if (elementBytes != 0 && elementCount == problem.elementCount) {
            alignment = std::max<int64_t>(alignment, kDmaAlignmentBytes / elementBytes);
        }
    }

    void AddOutputs(const TilingProblem &problem)
    {
        for (size_t lane = 0; lane < problem.outputCount; ++lane) {
            AddLane(problem, problem.outputBytes[lane], problem.elementCount);
        }
    }

    bool ExceedsL2(const TilingProblem &problem) const { return bytes > kUsableL2Fraction * static_cast<double>(problem.platform.l2Bytes); }

    // If the tensors do not fit L2, caching an input that is read once would only evict the outputs.
    bool BypassesL2(const TilingProblem &problem, size_t lane, int64_t elementCount) const
    {
        return ExceedsL2(problem) && elementCount == problem.elementCount && !(problem.op->inputs[lane].flags & kInPlace);
    }
};

// Starts a candidate whose slots have the size that the compiler found for this number of broadcast slots.
inline TilingCandidate StartCandidate(const KernelBody &body, int broadcastSlotCount)
{
    TilingCandidate candidate;
    TilingData &tiling = candidate.tiling;
    tiling.tileCapacity = static_cast<uint16_t>(body.tileCapacities[broadcastSlotCount]);
    tiling.slotBytes = static_cast<int32_t>(DivideRoundingUp(body.slotElementBytes * tiling.tileCapacity + kStaggerBytes, kBankCycleBytes) * kBankCycleBytes);
    tiling.maskBytes = static_cast<uint16_t>(DivideRoundingUp(tiling.tileCapacity, 8 * kBlockBytes) * kBlockBytes);
    return candidate;
}

// With more tiles than this on each core, neither the launch nor the imbalance between cores matters.
constexpr int64_t kManyTilesPerCore = 16;

// A search along one parameter ends after this many candidates that are no faster than an earlier one.
constexpr int kMaxMissCount = 2;

// The smallest time so far in a search along one parameter. A negative time stands for a candidate that does not fit UB.
struct SearchProgress {
    double minNanoseconds = -1;
    int missCount = 0;

    // Returns whether the search continues after a candidate that takes `nanoseconds`.
    bool RecordTime(double nanoseconds)
    {
        if (minNanoseconds < 0 || (nanoseconds >= 0 && nanoseconds < minNanoseconds)) {
            minNanoseconds = nanoseconds;
            return true;
        }
        return ++missCount < kMaxMissCount;
    }
};

// Calls estimate(extraTileCount, coreCount), which returns a time, for each combination that is worth estimating. Each
// core takes time to launch, so a small tensor is faster on few cores, and a few short tiles overlap better than one long
// tile. `serialNanoseconds` is about the time that one core would need for all the work.
template <class Estimator>
void SearchTileSizes(const TilingProblem &problem, int32_t tileCapacity, double serialNanoseconds, Estimator estimate)
{
    // The sum of coreCount * kCoreLaunchNanoseconds and serialNanoseconds / coreCount is smallest at this square root.
    const double idealCoreCount = __builtin_sqrt(serialNanoseconds / kCoreLaunchNanoseconds);
    const int64_t maxCoreCount = std::min(problem.platform.coreCount, static_cast<int64_t>(1.2 * idealCoreCount) + 1);
    SearchProgress cores;
    for (int64_t coreCount = maxCoreCount; coreCount >= 1; coreCount -= DivideRoundingUp(coreCount, 6)) {
        SearchProgress tiles;
        for (int64_t extraTileCount : {0, 1, 2, 3, 5, 8, 13}) {
            if (!tiles.RecordTime(estimate(extraTileCount, coreCount))) {
                break;
            }
        }
        if (!cores.RecordTime(tiles.minNanoseconds) || problem.elementCount > kManyTilesPerCore * coreCount * tileCapacity) {
            break;
        }
    }
}

// The elements of a tile, if each core has `extraTileCount` more tiles than the fewest that `tileCapacity` allows.
inline int64_t ComputeTileElements(const TilingProblem &problem, int32_t tileCapacity, int64_t extraTileCount, int64_t coreCount)
{
    const int64_t minTilesPerCore = DivideRoundingUp(problem.elementCount, coreCount * tileCapacity);
    return DivideRoundingUp(problem.elementCount, coreCount * (minTilesPerCore + extraTileCount));
}

// The result as a three-dimensional array, whose middle axis is split into tiles.
struct SplitShape {
    int64_t outerCount;
    int64_t length;
    int64_t innerCount;
};

// Splits the result into tiles of about `tileElements` elements, and distributes them over at most `maxCoreCount` cores.
inline void SplitIntoTiles(const SplitShape &shape, int64_t alignment, int64_t tileElements, int64_t maxCoreCount, TilingCandidate &candidate)
{
    TilingData &tiling = candidate.tiling;
    const int64_t maxLength = std::min(shape.length, tiling.tileCapacity / shape.innerCount);
    const int64_t tilesPerAxis = DivideRoundingUp(shape.length, DivideRoundingUp(tileElements, shape.innerCount));
    int64_t length = std::min(maxLength, DivideRoundingUp(shape.length, tilesPerAxis));
    // The alignment is a power of two, and innerCount may already contain some of its factors.
    const int64_t unit = std::max<int64_t>(1, alignment / (shape.innerCount & -shape.innerCount));
    if (length < shape.length && unit <= (shape.innerCount == 1 ? maxLength : length / 4)) {
        length = std::min(DivideRoundingUp(length, unit), maxLength / unit) * unit;
    }
    const int64_t tileCount = shape.outerCount * DivideRoundingUp(shape.length, length);
    const int64_t sufficientCoreCount = DivideRoundingUp(tileCount, DivideRoundingUp(tileCount, maxCoreCount));
    candidate.coreCount = tileCount > kManyTilesPerCore * maxCoreCount ? maxCoreCount : sufficientCoreCount;
    tiling.tileLength = static_cast<uint16_t>(length);
    tiling.tilesPerCore = tileCount / candidate.coreCount;
    tiling.remainingTileCount = static_cast<uint16_t>(tileCount % candidate.coreCount);
}

// Writes the chosen candidate to `tiling`, and sets the cores, the tiling key and the workspace of the launch.
template <class Tiling>
ge::graphStatus ConfigureLaunch(const TilingProblem &problem, const KernelBody &body, const TilingCandidate &chosen, bool isBroadcast,
                                gert::TilingContext &context, Tiling &tiling)
{
    if (problem.platform.ubBytes < body.ubBytes) {
        return ReportError(*problem.op, "the kernel needs " + std::to_string(body.ubBytes) + " bytes of UB, and the platform has " +
                                            std::to_string(problem.platform.ubBytes));
    }
    size_t *workspaceSizes = context.GetWorkspaceSizes(1);
    if (workspaceSizes == nullptr) {
        return ReportError(*problem.op, "the tiling context has no workspace entry");
    }
    tiling.common = chosen.tiling;
    tiling.common.elementCount = problem.elementCount;
    for (size_t lane = 0; lane < problem.inputCount; ++lane) {
        tiling.laneFlags[lane] = (problem.inputBytes[lane] != 0 ? kLaneIsCopied : 0) | (chosen.uncachedInputs >> lane & 1 ? kLaneBypassesL2 : 0);
    }
    for (size_t lane = 0; lane < problem.outputCount; ++lane) {
        tiling.laneFlags[problem.inputCount + lane] = problem.outputBytes[lane] != 0 ? kLaneIsCopied : 0;
    }
    if (!isBroadcast) {
        context.GetRawTilingData()->SetDataSize(sizeof(Tiling));
    }
    workspaceSizes[0] = 0;
    context.SetTilingKey(isBroadcast ? 1 : 0);
    return context.SetBlockDim(static_cast<uint32_t>(chosen.coreCount));
}

} // namespace ogdsl

#endif
