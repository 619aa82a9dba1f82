// Tiles a call whose tensors all have the same shape.
#ifndef OGDSL_CONTIGUOUS_TILER_H
#define OGDSL_CONTIGUOUS_TILER_H

#include "ogdsl_plan_cache.h"
#include "ogdsl_tile_search.h"

namespace ogdsl {

inline TileCost EstimateContiguousTile(const TilingProblem &problem, const KernelBody &body, int32_t tileLength)
{
    TileCost cost;
    for (size_t lane = 0; lane < problem.inputCount; ++lane) {
        if (problem.inputBytes[lane] != 0) {
            cost.loadedBytes += EstimateCopyBytes(problem.inputBytes[lane], tileLength, tileLength);
            cost.AddLoads(1, problem.inputBytes[lane], tileLength);
        }
    }
    for (const Region &region : body.regions) {
        cost.AddRegion(1, region, tileLength);
    }
    cost.AddOutputs(problem, tileLength, tileLength);
    return cost;
}

// The time that one core would need to load, compute and store the whole result, with no overlap and no broadcasting.
inline double EstimateSerialNanoseconds(const TilingProblem &problem, const KernelBody &body)
{
    const int32_t tileLength = body.tileCapacities[0];
    const TileCost cost = EstimateContiguousTile(problem, body, tileLength);
    const double tileNanoseconds = cost.loadedBytes / kCoreLoadRate + cost.vectorCycles * kCycleNanoseconds + cost.storedBytes / kCoreStoreRate;
    return tileNanoseconds * static_cast<double>(problem.elementCount) / tileLength;
}

inline TilingCandidate FindContiguousTiling(const TilingProblem &problem, const KernelBody &body)
{
    TilingCandidate candidate = StartCandidate(body, 0);
    if (problem.elementCount == 0) {
        return candidate;
    }
    Footprint footprint;
    for (size_t lane = 0; lane < problem.inputCount; ++lane) {
        footprint.AddLane(problem, problem.inputBytes[lane], problem.elementCount);
    }
    footprint.AddOutputs(problem);
    for (size_t lane = 0; lane < problem.inputCount; ++lane) {
        candidate.uncachedInputs |= static_cast<uint64_t>(footprint.BypassesL2(problem, lane, problem.elementCount)) << lane;
    }
    TilingCandidate best = candidate;
    const int32_t tileCapacity = candidate.tiling.tileCapacity;
    SearchTileSizes(problem, tileCapacity, EstimateSerialNanoseconds(problem, body), [&](int64_t extraTileCount, int64_t coreCount) -> double {
        const int64_t tileElements = ComputeTileElements(problem, tileCapacity, extraTileCount, coreCount);
        SplitIntoTiles({1, problem.elementCount, 1}, footprint.alignment, tileElements, coreCount, candidate);
        const TileCost cost = EstimateContiguousTile(problem, body, candidate.tiling.tileLength);
        candidate.nanoseconds = EstimateNanoseconds(problem, cost, candidate.coreCount, candidate.GetMaxTilesPerCore(), footprint.ExceedsL2(problem));
        if (candidate.IsFasterThan(best)) {
            best = candidate;
        }
        return candidate.nanoseconds;
    });
    return best;
}

template <class Tiling>
ge::graphStatus ComputeTilingData(const TilingProblem &problem, const KernelBody &body, gert::TilingContext &context, Tiling &tiling)
{
    const auto best = FindCachedPlan<TilingCandidate>(MakePlanKey(problem), [&] { return FindContiguousTiling(problem, body); });
    return ConfigureLaunch(problem, body, best, /*isBroadcast=*/false, context, tiling);
}

} // namespace ogdsl

#endif
