// Describes the chosen tiling in words, for `ogdsl explain --shape`. It is not part of a generated operator.
#include <cstdio>

#include "ogdsl_broadcast_tiler.h"

namespace ogdsl {
namespace {

void PrintLine(const std::string &line) { std::fprintf(stderr, "%s\n", line.c_str()); }

std::string FormatCount(int64_t count, const char *noun) { return std::to_string(count) + " " + noun + (count == 1 ? "" : "s"); }

class TilingExplainer {
public:
    TilingExplainer(const TilingProblem &problem, const KernelBody &body, const TileGeometry &geometry, const Source *sources,
                    uint64_t uncachedInputs)
        : problem_(problem), body_(body), geometry_(geometry), sources_(sources), resultSource_(problem.inputCount + body.regions.size() - 1),
          maxTilesPerCore_(geometry.tiling.tilesPerCore + (geometry.tiling.remainingTileCount > 0)), uncachedInputs_(uncachedInputs)
    {}

    void PrintTiling(uint32_t coreCount, const BroadcastEdge *edges) const
    {
        if (problem_.elementCount == 0) {
            return PrintLine("The result is empty, so there are no tiles.");
        }
        const TileSchedule &schedule = geometry_.schedule;
        gert::Shape shape;
        for (int axis = 0; axis < schedule.rank; ++axis) {
            shape.AppendDim(schedule.dims[axis]);
        }
        PrintLine("The axes merge to " + FormatShape(shape) + ". A tile takes " + std::to_string(geometry_.tiling.tileLength) + " of axis " +
                  std::to_string(schedule.splitAxis) + (schedule.splitAxis + 1 < schedule.rank ? " and all of the later axes: " : ": ") +
                  FormatCount(geometry_.GetSliceCount(sources_[resultSource_]), "element") + ", where UB has room for " +
                  std::to_string(geometry_.tiling.tileCapacity) + ".");
        PrintLine("It starts " + FormatCount(coreCount, "core") + ", with up to " + FormatCount(maxTilesPerCore_, "tile") + " on each" +
                  (schedule.splitAxis > 0 ? ", and the innermost loop is over axis " + std::to_string(schedule.loopOrder[0]) + "." : "."));
        for (size_t source = 0; source < resultSource_; ++source) {
            PrintLine("- " + NameSource(source) + DescribeSource(source));
        }
        for (size_t index = 0; edges != nullptr && index < body_.edges.size(); ++index) {
            const BroadcastEdge &edge = edges[index];
            if (edge.mode != BroadcastMode::kNone) {
                PrintLine((IsInput(edge.from) ? "- " : "- a value of ") + NameSource(edge.from) + DescribeMode(edge.mode) + NameSource(edge.to));
            }
        }
    }

private:
    bool IsInput(size_t source) const { return source < problem_.inputCount; }

    std::string NameSource(size_t source) const
    {
        if (IsInput(source)) {
            return FormatLane(problem_.op->inputs[source]);
        }
        std::string lanes;
        for (size_t lane = 0; lane < problem_.inputCount; ++lane) {
            if (body_.regions[source - problem_.inputCount].inputMask >> lane & 1) {
                lanes += (lanes.empty() ? "" : " and ") + NameSource(lane);
            }
        }
        return source == resultSource_ ? "the result" : "the region of " + lanes;
    }

    std::string DescribeSource(size_t index) const
    {
        const Source &source = sources_[index];
        if (source.elementCount == 0) {
            return " is not loaded";
        }
        gert::Shape strides;
        strides.SetDimNum(geometry_.schedule.rank);
        int64_t stride = 1;
        for (int axis = geometry_.schedule.rank - 1; axis >= 0; --axis) {
            strides.SetDim(axis, source.axisMask >> axis & 1 ? stride : 0);
            stride *= source.axisMask >> axis & 1 ? geometry_.schedule.dims[axis] : 1;
        }
        const int64_t count = source.windowCount != 0 ? source.windowCount : geometry_.GetSliceCount(source);
        const int64_t period = geometry_.GetReuseCount(source) * (count / geometry_.GetSliceCount(source));
        const bool bypassesL2 = IsInput(index) && (uncachedInputs_ >> index & 1);
        return ", with strides " + FormatShape(strides) + (IsInput(index) ? ", is loaded " : ", runs on ") + FormatCount(count, "element") +
               " at a time, " +
               (period == 1 ? "for each tile" : period >= maxTilesPerCore_ ? "about once on each core" : "once in " + FormatCount(period, "tile")) +
               (bypassesL2 ? ", bypassing L2" : "");
    }

    static const char *DescribeMode(BroadcastMode mode)
    {
        switch (mode) {
            case BroadcastMode::kCopy: return " is kept in UB for ";
            case BroadcastMode::kTranspose: return " is broadcast by transposition over the short rows of ";
            case BroadcastMode::kRuns:
            case BroadcastMode::kUnalignedRuns: return " is broadcast in runs over ";
            case BroadcastMode::kPeriodic: return " is broadcast by copying one period over ";
            case BroadcastMode::kBlocks: return " is broadcast in whole blocks over ";
            case BroadcastMode::kGather: return " is broadcast by Gather over ";
            case BroadcastMode::kNone: break;
        }
        return " is read in place by ";
    }

    const TilingProblem &problem_;
    const KernelBody &body_;
    const TileGeometry geometry_;
    const Source *sources_;
    const size_t resultSource_;
    const int64_t maxTilesPerCore_;
    const uint64_t uncachedInputs_;
};

// A contiguous tiling is described as a broadcast one with a single axis.
inline void ExplainContiguousTiling(const TilingProblem &problem, const KernelBody &body)
{
    const TilingCandidate best = FindContiguousTiling(problem, body);
    const TileSchedule schedule = {/*dims=*/{problem.elementCount}, /*rank=*/1, /*splitAxis=*/0, /*loopOrder=*/{0}};
    std::vector<Source> sources(problem.inputCount + body.regions.size(), {problem.elementCount, /*innerCount=*/1, /*windowCount=*/0, /*axisMask=*/1});
    for (size_t lane = 0; lane < problem.inputCount; ++lane) {
        sources[lane].elementCount = problem.inputBytes[lane] != 0 ? problem.elementCount : 0;
    }
    TilingExplainer(problem, body, {schedule, best.tiling}, sources.data(), best.uncachedInputs).PrintTiling(best.coreCount, nullptr);
}

// The tiling data is packed for the kernel, so these functions repeat the search to describe its result.
template <class Tiling>
ge::graphStatus ExplainTilingData(const TilingProblem &problem, const KernelBody &body, gert::TilingContext &context, Tiling &tiling)
{
    const ge::graphStatus status = ComputeTilingData(problem, body, context, tiling);
    if (status == ge::GRAPH_SUCCESS) {
        ExplainContiguousTiling(problem, body);
    }
    return status;
}

template <class Tiling, int kMaxSourceCount, int kMaxEdgeCount>
ge::graphStatus ExplainTilingData(const TilingProblem &problem, const KernelBody &body, gert::TilingContext &context, Tiling &tiling,
                                  BroadcastTilingData<kMaxSourceCount, kMaxEdgeCount> &broadcast)
{
    const ge::graphStatus status = ComputeTilingData(problem, body, context, tiling, broadcast);
    MergedAxes axes;
    if (status == ge::GRAPH_SUCCESS && context.GetTilingKey() == 0) {
        ExplainContiguousTiling(problem, body);
    } else if (status == ge::GRAPH_SUCCESS && MergeAxes(problem, axes) == ge::GRAPH_SUCCESS) {
        const auto best = BroadcastTiler<kMaxSourceCount, kMaxEdgeCount>(problem, body, axes).FindFastest();
        TilingExplainer(problem, body, best.GetGeometry(), best.sources, best.uncachedInputs).PrintTiling(best.coreCount, best.edges);
    }
    return status;
}

} // namespace
} // namespace ogdsl
