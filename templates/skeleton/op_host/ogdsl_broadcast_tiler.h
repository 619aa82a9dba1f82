// Tiles an operator with several inputs. It chooses the tiles, the cores, the loop order and the broadcast modes.
#ifndef OGDSL_BROADCAST_TILER_H
#define OGDSL_BROADCAST_TILER_H

#include "ogdsl_broadcast_edges.h"
#include "ogdsl_broadcast_shapes.h"
#include "ogdsl_contiguous_tiler.h"

namespace ogdsl {

// The template arguments are the largest counts among the bodies of an operator.
template <int kMaxSourceCount, int kMaxEdgeCount>
class BroadcastTiler {
public:
    struct Candidate : TilingCandidate {
        TileGeometry GetGeometry() const { return {schedule, tiling}; }

        TileSchedule schedule = TileSchedule();
        Source sources[kMaxSourceCount] = {};
        BroadcastEdge edges[kMaxEdgeCount > 0 ? kMaxEdgeCount : 1] = {};
    };

    BroadcastTiler(const TilingProblem &problem, const KernelBody &body, const MergedAxes &axes)
        : problem_(problem), body_(body), axes_(axes), sourceCount_(problem.inputCount + body.regions.size())
    {
        for (size_t source = 0; source < sourceCount_; ++source) {
            const uint64_t inputMask = IsInput(source) ? static_cast<uint64_t>(1) << source : GetRegion(source).inputMask;
            axisMasks_[source] = 0;
            for (int axis = 0; axis < axes.rank; ++axis) {
                axisMasks_[source] |= ((axes.varyingInputs[axis] & inputMask) != 0) << axis;
            }
            if (IsInput(source)) {
                footprint_.AddLane(problem, problem.inputBytes[source], CountElements(axisMasks_[source], 0));
            }
        }
        footprint_.AddOutputs(problem);
        AddLoopOrder(GetResultAxisMask());
        for (size_t source = 0; source < sourceCount_; ++source) {
            AddLoopOrder(axisMasks_[source]);
            canUseWindow_[source] = CanUseWindow(axisMasks_[source]);
        }
    }

    // The compiler has made sure that a candidate without extra buffers fits UB.
    Candidate FindFastest() const
    {
        Candidate best;
        Candidate candidate;
        std::copy(axes_.dims, axes_.dims + axes_.rank, candidate.schedule.dims);
        candidate.schedule.rank = static_cast<uint8_t>(axes_.rank);
        const double serialNanoseconds = EstimateSerialNanoseconds(problem_, body_);
        // Windows and the faster broadcast modes take slots that a kernel with many lanes may not have.
        for (bool allowExtraBuffers : {true, false}) {
            for (size_t order = 0; order < loopOrderCount_; ++order) {
                // The slots that one candidate needs are the first guess for the next.
                size_t slotCount = 0;
                SearchTileSizes(problem_, body_.tileCapacities[0], serialNanoseconds, [&](int64_t extraTileCount, int64_t coreCount) -> double {
                    if (!FitCandidate(reusedAxisMasks_[order], extraTileCount, coreCount, allowExtraBuffers, slotCount, candidate)) {
                        return -1;
                    }
                    candidate.nanoseconds = EstimateNanoseconds(problem_, EstimateTile(candidate), candidate.coreCount,
                                                                candidate.GetMaxTilesPerCore(), footprint_.ExceedsL2(problem_));
                    if (candidate.IsFasterThan(best)) {
                        best = candidate;
                    }
                    return candidate.nanoseconds;
                });
                // With a single loop, all orders are the same.
                if (best.IsEstimated() && best.schedule.splitAxis == 0 && candidate.schedule.splitAxis == 0) {
                    break;
                }
            }
            if (best.IsEstimated()) {
                break;
            }
        }
        for (size_t lane = 0; lane < problem_.inputCount; ++lane) {
            best.uncachedInputs |= static_cast<uint64_t>(footprint_.BypassesL2(problem_, lane, best.sources[lane].elementCount)) << lane;
        }
        return best;
    }

private:
    bool IsInput(size_t source) const { return source < problem_.inputCount; }
    const Region &GetRegion(size_t source) const { return body_.regions[source - problem_.inputCount]; }
    uint8_t GetResultAxisMask() const { return axisMasks_[sourceCount_ - 1]; }

    // The elements of a source in the axes from `firstAxis` on.
    int64_t CountElements(uint8_t axisMask, int firstAxis) const
    {
        int64_t count = 1;
        for (int axis = firstAxis; axis < axes_.rank; ++axis) {
            count *= axisMask >> axis & 1 ? axes_.dims[axis] : 1;
        }
        return count;
    }

    // Each loop order keeps the slice of one source in UB for as many tiles as possible. That of the result is row-major.
    void AddLoopOrder(uint8_t reusedAxisMask)
    {
        if (std::find(reusedAxisMasks_, reusedAxisMasks_ + loopOrderCount_, reusedAxisMask) == reusedAxisMasks_ + loopOrderCount_) {
            reusedAxisMasks_[loopOrderCount_++] = reusedAxisMask;
        }
    }

    // Broadcast slots make the tiles smaller, which may in turn change the slots that broadcasting needs. This function
    // starts with `slotCount` slots, and updates it to the number that `candidate` needs. It returns false if UB has fewer.
    bool FitCandidate(uint8_t reusedAxisMask, int64_t extraTileCount, int64_t coreCount, bool allowExtraBuffers, size_t &slotCount,
                      Candidate &candidate) const
    {
        const size_t maxSlotCount = body_.tileCapacities.size() - 1;
        for (;;) {
            const size_t availableCount = std::min(slotCount, maxSlotCount);
            candidate.tiling = StartCandidate(body_, static_cast<int>(availableCount)).tiling;
            const int64_t tileElements = ComputeTileElements(problem_, candidate.tiling.tileCapacity, extraTileCount, coreCount);
            SplitIntoTiles(ChooseSplitAxis(tileElements, candidate.schedule), footprint_.alignment, tileElements, coreCount, candidate);
            OrderLoops(reusedAxisMask, candidate.schedule);
            DescribeSources(allowExtraBuffers, candidate);
            slotCount = AssignEdges(body_, candidate.sources, candidate.GetGeometry(), allowExtraBuffers, candidate.edges);
            candidate.tiling.broadcastSlotCount = static_cast<uint16_t>(slotCount);
            if (slotCount <= availableCount || availableCount == maxSlotCount) {
                return slotCount <= availableCount;
            }
        }
    }

    // A tile contains as many whole axes as fit in `tileElements`.
    SplitShape ChooseSplitAxis(int64_t tileElements, TileSchedule &schedule) const
    {
        int axis = axes_.rank - 1;
        int64_t innerCount = 1;
        for (; axis > 0 && innerCount * axes_.dims[axis] <= tileElements; --axis) {
            innerCount *= axes_.dims[axis];
        }
        schedule.splitAxis = static_cast<uint8_t>(axis);
        return {problem_.elementCount / innerCount / axes_.dims[axis], axes_.dims[axis], innerCount};
    }

    // The axes along which the reused source is broadcast become the inner loops.
    static void OrderLoops(uint8_t reusedAxisMask, TileSchedule &schedule)
    {
        int loop = 0;
        for (int varies : {0, 1}) {
            for (int axis = schedule.splitAxis; axis >= 0; --axis) {
                if ((reusedAxisMask >> axis & 1) == varies) {
                    schedule.loopOrder[loop++] = static_cast<uint8_t>(axis);
                }
            }
        }
    }

    // Whether the tiles visit the slices of a source in the order in which they are stored.
    static bool IsVisitedInOrder(uint8_t axisMask, const TileSchedule &schedule)
    {
        int previousAxis = kMaxRank;
        for (int loop = 0; loop <= schedule.splitAxis; ++loop) {
            const int axis = schedule.loopOrder[loop];
            if (axisMask >> axis & 1) {
                if (axis > previousAxis) {
                    return false;
                }
                previousAxis = axis;
            }
        }
        return true;
    }

    // On a short slice, a region spends its time on instruction startup, so it runs on a window that serves many tiles.
    // All the sources that such a region reads must have its shape, so that their windows move together.
    bool CanUseWindow(uint8_t axisMask) const
    {
        const auto broadcastsIntoShape = [&](const EdgeEndpoints &edge) { return axisMasks_[edge.to] == axisMask && axisMasks_[edge.from] != axisMask; };
        const bool isShapeOfRegion = std::count(axisMasks_ + problem_.inputCount, axisMasks_ + sourceCount_, axisMask) > 0;
        return axisMask != GetResultAxisMask() && isShapeOfRegion && std::none_of(body_.edges.begin(), body_.edges.end(), broadcastsIntoShape);
    }

    void DescribeSources(bool allowExtraBuffers, Candidate &candidate) const
    {
        constexpr int64_t kMinSlicesPerWindow = 4;
        const TileGeometry geometry = candidate.GetGeometry();
        for (size_t index = 0; index < sourceCount_; ++index) {
            Source &source = candidate.sources[index];
            source.axisMask = axisMasks_[index];
            source.elementCount = IsInput(index) && problem_.inputBytes[index] == 0 ? 0 : CountElements(source.axisMask, 0);
            source.innerCount = static_cast<int32_t>(CountElements(source.axisMask, geometry.schedule.splitAxis + 1));
            source.windowCount = 0;
            if (allowExtraBuffers && canUseWindow_[index] && IsVisitedInOrder(source.axisMask, geometry.schedule)) {
                const int64_t sliceCount = geometry.GetSliceCount(source);
                const int64_t slicesPerCore = DivideRoundingUp(candidate.GetMaxTilesPerCore(), geometry.GetReuseCount(source)) + 1;
                const int64_t slicesPerWindow = std::min(candidate.tiling.tileCapacity / sliceCount, slicesPerCore);
                source.windowCount = slicesPerWindow >= kMinSlicesPerWindow ? static_cast<int32_t>(slicesPerWindow * sliceCount) : 0;
            }
        }
    }

    // An input that is a small fraction of the result is read again before the other tensors have evicted it.
    bool StaysInL2(const Source &source) const
    {
        constexpr int64_t kMinRereadCount = 64;
        return source.elementCount * kMinRereadCount <= std::min(problem_.elementCount, problem_.platform.l2Bytes);
    }

    TileCost EstimateTile(const Candidate &candidate) const
    {
        const TileGeometry geometry = candidate.GetGeometry();
        const Source *sources = candidate.sources;
        const int splitAxis = geometry.schedule.splitAxis;
        // If there are outer loops, the split axis ends in a short tile in each of their iterations.
        const int64_t paddedLength = geometry.GetTripCount(splitAxis) * candidate.tiling.tileLength;
        const double averageFill = splitAxis > 0 ? static_cast<double>(axes_.dims[splitAxis]) / static_cast<double>(paddedLength) : 1;
        const auto getAverageCount = [&](const Source &source) { return static_cast<double>(geometry.GetSliceCount(source)) * averageFill; };
        // The fraction of the tiles that need another slice of each source than the previous tile.
        double moveRates[kMaxSourceCount];

        TileCost cost;
        for (size_t index = 0; index < sourceCount_; ++index) {
            const Source &source = sources[index];
            moveRates[index] = 1 / static_cast<double>(std::min(candidate.GetMaxTilesPerCore(), geometry.GetReuseCount(source)));
            cost.scalarCycles += kSourceScalarCycles * (1 + moveRates[index]) / 2;
            const double refreshRate = moveRates[index] * (source.windowCount != 0 ? getAverageCount(source) / source.windowCount : 1);
            const double refreshedCount = source.windowCount != 0 ? source.windowCount : getAverageCount(source);
            if (!IsInput(index)) {
                cost.AddRegion(refreshRate, GetRegion(index), refreshedCount);
            } else if (source.elementCount != 0) {
                const int elementBytes = problem_.inputBytes[index];
                const double bytes = moveRates[index] * EstimateCopyBytes(elementBytes, getAverageCount(source), geometry.GetSliceCount(source));
                cost.loadedBytes += bytes;
                cost.cachedBytes += StaysInL2(source) ? bytes : 0;
                cost.AddLoads(refreshRate, elementBytes, refreshedCount);
            }
        }
        const Source &result = sources[sourceCount_ - 1];
        cost.AddOutputs(problem_, getAverageCount(result), geometry.GetSliceCount(result));
        for (size_t index = 0; index < body_.edges.size(); ++index) {
            const BroadcastEdge &edge = candidate.edges[index];
            cost.vectorCycles += moveRates[edge.from] * EstimateBroadcastCycles(edge, getAverageCount(sources[edge.to]));
            cost.scalarCycles += moveRates[edge.from] * EstimateBroadcastScalarCycles(edge, getAverageCount(sources[edge.to]));
            cost.tableCycles += EstimateTableCycles(edge, getAverageCount(sources[edge.to]));
        }
        return cost;
    }

    const TilingProblem &problem_;
    const KernelBody &body_;
    const MergedAxes &axes_;
    const size_t sourceCount_;
    Footprint footprint_;
    uint8_t axisMasks_[kMaxSourceCount];
    bool canUseWindow_[kMaxSourceCount];
    uint8_t reusedAxisMasks_[kMaxSourceCount];
    size_t loopOrderCount_ = 0;
};

template <class Candidate, int kMaxSourceCount, int kMaxEdgeCount>
void PackCandidate(const Candidate &candidate, BroadcastTilingData<kMaxSourceCount, kMaxEdgeCount> &packed)
{
    const TileSchedule &schedule = candidate.schedule;
    packed.packedDims = 0;
    for (int axis = schedule.rank - 1; axis >= 0; --axis) {
        packed.dimBitCounts[axis] = static_cast<uint8_t>(64 - __builtin_clzll(schedule.dims[axis]));
        packed.packedDims = packed.packedDims << packed.dimBitCounts[axis] | schedule.dims[axis];
    }
    packed.packedAxes = (schedule.rank - 1) | schedule.splitAxis << kAxisBitCount;
    for (int loop = 0; loop <= schedule.splitAxis; ++loop) {
        packed.packedAxes |= schedule.loopOrder[loop] << (loop + 2) * kAxisBitCount;
    }
    for (int index = 0; index < kMaxSourceCount; ++index) {
        const Source &source = candidate.sources[index];
        packed.sources[index] = {static_cast<uint16_t>(source.windowCount), source.axisMask, source.elementCount != 0};
    }
    std::copy(std::begin(candidate.edges), std::end(candidate.edges), packed.edges);
}

// Whether every input that is loaded, and every region, has the shape of the result.
inline bool HasEqualShapes(const TilingProblem &problem, const KernelBody &body, const MergedAxes &axes)
{
    for (int axis = 0; axis < axes.rank; ++axis) {
        const uint64_t varyingInputs = axes.varyingInputs[axis];
        for (size_t lane = 0; lane < problem.inputCount; ++lane) {
            if (problem.inputBytes[lane] != 0 && !(varyingInputs >> lane & 1)) {
                return false;
            }
        }
        for (const Region &region : body.regions) {
            if ((region.inputMask & varyingInputs) == 0) {
                return false;
            }
        }
    }
    return true;
}

template <class Tiling, int kMaxSourceCount, int kMaxEdgeCount>
ge::graphStatus ComputeTilingData(const TilingProblem &problem, const KernelBody &body, gert::TilingContext &context, Tiling &tiling,
                                  BroadcastTilingData<kMaxSourceCount, kMaxEdgeCount> &broadcast)
{
    MergedAxes axes;
    if (problem.elementCount != 0 && MergeAxes(problem, axes) != ge::GRAPH_SUCCESS) {
        return ge::GRAPH_FAILED;
    }
    if (HasEqualShapes(problem, body, axes)) {
        return ComputeTilingData(problem, body, context, tiling);
    }
    PlanKey key = MakePlanKey(problem);
    for (int axis = 0; axis < axes.rank; ++axis) {
        key.AppendWord(axes.dims[axis]);
        key.AppendWord(axes.varyingInputs[axis]);
    }
    using Tiler = BroadcastTiler<kMaxSourceCount, kMaxEdgeCount>;
    const auto best = FindCachedPlan<typename Tiler::Candidate>(key, [&] { return Tiler(problem, body, axes).FindFastest(); });
    if (!best.IsEstimated()) {
        return ReportError(*problem.op, "no tile of the result " + FormatShape(problem.resultShape) + " fits UB");
    }
    PackCandidate(best, broadcast);
    return ConfigureLaunch(problem, body, best, /*isBroadcast=*/true, context, tiling);
}

} // namespace ogdsl

#endif
