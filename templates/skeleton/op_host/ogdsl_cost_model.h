// Estimates the time of a tiling. The estimate only ranks the candidates, all of which compute the same result.
#ifndef OGDSL_COST_MODEL_H
#define OGDSL_COST_MODEL_H

#include "ogdsl_tiling_problem.h"

namespace ogdsl {

inline double EstimateCycles(int instructionCount, double repeatCycles, double elementCount)
{
    return kStartupCycles * instructionCount + repeatCycles * elementCount / kRepeatElements;
}

// The cycles that convert between a storage type and 32-bit planes.
inline double EstimateConversionCycles(int elementBytes, double elementCount)
{
    const int instructionCount = elementBytes == 4 ? 0 : elementBytes == 2 ? 1 : 2;
    return instructionCount * EstimateCycles(1, elementBytes == 8 ? kTransposeCycles : 1, elementCount);
}

// The scalar cycles that copy and convert one lane of a tile.
inline double EstimateLaneScalarCycles(int elementBytes) { return kCopyScalarCycles + (elementBytes == 8 ? 2 * kTransposeScalarCycles : 0); }

// A copy that is not aligned transfers one more line. The average tile is smaller than the largest if there are tails.
inline double EstimateCopyBytes(int elementBytes, double averageCount, int64_t maxCount)
{
    return averageCount * elementBytes + (maxCount * elementBytes % kDmaAlignmentBytes != 0 ? kDmaAlignmentBytes : 0);
}

// The work of one core for an average tile.
struct TileCost {
    double loadedBytes = 0;
    double cachedBytes = 0; // The part of loadedBytes that comes from L2 even if the tensors do not fit there together.
    double loadCount = 0;
    double storedBytes = 0;
    double vectorCycles = 0;
    double scalarCycles = kTileScalarCycles;
    double tableCycles = 0; // These are spent once, before the first tile.

    // Adds the loads of an input, for the fraction `rate` of the tiles.
    void AddLoads(double rate, int elementBytes, double elementCount)
    {
        loadCount += rate;
        vectorCycles += rate * EstimateConversionCycles(elementBytes, elementCount);
        scalarCycles += rate * EstimateLaneScalarCycles(elementBytes);
    }

    // Adds a region, which runs for the fraction `rate` of the tiles.
    void AddRegion(double rate, const Region &region, double elementCount)
    {
        vectorCycles += rate * EstimateCycles(region.instructionCount, region.repeatCycles, elementCount);
        scalarCycles += rate * kIssueCycles * region.instructionCount;
    }

    void AddOutputs(const TilingProblem &problem, double averageCount, int64_t maxCount)
    {
        for (size_t lane = 0; lane < problem.outputCount; ++lane) {
            const int bytes = problem.outputBytes[lane];
            scalarCycles += EstimateLaneScalarCycles(bytes);
            storedBytes += EstimateCopyBytes(bytes, averageCount, maxCount);
            // The cost of a region already includes the interleaving of its 64-bit outputs.
            vectorCycles += bytes == 0 || bytes == 8 ? 0 : EstimateConversionCycles(bytes, averageCount);
        }
    }
};

// The launch, and then a pipeline of CopyIn, Compute and CopyOut whose slowest stage determines the time for each tile.
inline double EstimateNanoseconds(const TilingProblem &problem, const TileCost &cost, int64_t coreCount, int64_t tilesPerCore, bool exceedsL2)
{
    const MemoryRates &rates = *problem.platform.memoryRates;
    const double sharedRate = (exceedsL2 ? rates.hbmRate : rates.l2Rate) / static_cast<double>(coreCount);
    const double cachedBytes = exceedsL2 ? cost.cachedBytes : 0;
    const double load = (cost.loadedBytes - cachedBytes) / std::min(kCoreLoadRate, sharedRate) +
                        cachedBytes / std::min(kCoreLoadRate, rates.l2Rate / static_cast<double>(coreCount));
    const double copyIn = std::max(cost.loadCount * kDmaIssueNanoseconds, load);
    const double compute = cost.vectorCycles * kCycleNanoseconds;
    const double copyOut = cost.storedBytes / kCoreStoreRate;
    const double transfer = (cost.loadedBytes - cachedBytes + cost.storedBytes) / sharedRate / (exceedsL2 ? 1 : kL2DuplexFactor);
    // Each of the two input buffers is occupied from the start of its load to the end of its last use.
    const bool widensAllInputs = *std::max_element(problem.inputBytes, problem.inputBytes + problem.inputCount) < 4;
    const double bufferOccupancy = kLoadLatencyNanoseconds + copyIn + (widensAllInputs ? 0 : compute);
    // About half of the scalar work of a tile issues its vector instructions.
    const double scalar = cost.scalarCycles * kCycleNanoseconds;
    const double firstTile = std::max(kLoadLatencyNanoseconds + copyIn, cost.tableCycles * kCycleNanoseconds) + std::max(compute, scalar / 2) + copyOut;
    const double laterTile = std::max({copyIn, compute, scalar, copyOut, transfer, bufferOccupancy / 2});
    return kCoreLaunchNanoseconds * static_cast<double>(coreCount) + firstTile + static_cast<double>(tilesPerCore - 1) * laterTile;
}

} // namespace ogdsl

#endif
