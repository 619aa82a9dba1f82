// NumPy's broadcasting rules, for shape inference and for tiling.
#ifndef OGDSL_BROADCAST_SHAPES_H
#define OGDSL_BROADCAST_SHAPES_H

#include "ogdsl_tiling_problem.h"

namespace ogdsl {

// The dimension that is `distance` axes before the last one. It is 1 if the input is absent or has no such axis.
inline int64_t GetDimFromEnd(const gert::Shape *shape, size_t distance)
{
    return shape != nullptr && distance < shape->GetDimNum() ? shape->GetDim(shape->GetDimNum() - 1 - distance) : 1;
}

// The inferResultShape of an operator with several inputs.
inline ge::graphStatus BroadcastShapes(const Operator &op, const InputShapes &inputs, gert::Shape &result)
{
    const auto formatInput = [&](size_t lane) { return FormatLane(op.inputs[lane]) + " " + FormatShape(*inputs[lane]); };
    size_t rank = 0;
    for (size_t lane = 0; lane < op.inputs.size(); ++lane) {
        if (inputs[lane] != nullptr && HasUnknownRank(*inputs[lane])) {
            result = *inputs[lane];
            return ge::GRAPH_SUCCESS;
        }
        rank = std::max(rank, inputs[lane] != nullptr ? inputs[lane]->GetDimNum() : 0);
    }
    result.SetDimNum(rank);
    bool areAllDimsKnown = true;
    for (size_t distance = 0; distance < rank; ++distance) {
        int64_t resultDim = 1;
        int definingLane = -1; // The first input whose dimension is known and is not 1.
        for (size_t lane = 0; lane < op.inputs.size(); ++lane) {
            const int64_t dim = GetDimFromEnd(inputs[lane], distance);
            areAllDimsKnown = areAllDimsKnown && dim != kUnknownDim;
            if (dim == 1 || dim == resultDim || (dim == kUnknownDim && definingLane >= 0)) {
                continue;
            }
            if (definingLane >= 0) {
                return ReportError(op, "the shapes of " + formatInput(definingLane) + " and " + formatInput(lane) + " do not broadcast");
            }
            resultDim = dim;
            definingLane = dim == kUnknownDim ? -1 : static_cast<int>(lane);
        }
        result.SetDim(rank - 1 - distance, resultDim);
    }
    for (size_t lane = 0; areAllDimsKnown && lane < op.inputs.size(); ++lane) {
        if (inputs[lane] != nullptr && (op.inputs[lane].flags & kInPlace) && *inputs[lane] != result) {
            return ReportError(op, formatInput(lane) + " is written in place, so it must have the result's shape " + FormatShape(result));
        }
    }
    return ge::GRAPH_SUCCESS;
}

// The axes of the result without those of length 1. Adjacent axes are merged if the same inputs vary along both.
struct MergedAxes {
    int rank = 0;
    int64_t dims[kMaxRank];
    uint64_t varyingInputs[kMaxRank]; // For each axis, bit i is set if input i is not broadcast along it.
};

inline ge::graphStatus MergeAxes(const TilingProblem &problem, MergedAxes &axes)
{
    for (size_t distance = problem.resultShape.GetDimNum(); distance-- > 0;) {
        const int64_t dim = GetDimFromEnd(&problem.resultShape, distance);
        if (dim == 1) {
            continue;
        }
        uint64_t varyingInputs = 0;
        for (size_t lane = 0; lane < problem.inputCount; ++lane) {
            varyingInputs |= static_cast<uint64_t>(GetDimFromEnd(problem.inputShapes[lane], distance) != 1) << lane;
        }
        if (axes.rank > 0 && axes.varyingInputs[axes.rank - 1] == varyingInputs) {
            axes.dims[axes.rank - 1] *= dim;
        } else if (axes.rank < kMaxRank) {
            axes.dims[axes.rank] = dim;
            axes.varyingInputs[axes.rank++] = varyingInputs;
        } else {
            return ReportError(*problem.op, "the result " + FormatShape(problem.resultShape) + " has more than " + std::to_string(kMaxRank) +
                                                " axes after merging the adjacent axes along which the same inputs are broadcast");
        }
    }
    if (axes.rank == 0) {
        axes.dims[0] = 1;
        axes.varyingInputs[axes.rank++] = ~static_cast<uint64_t>(0);
    }
    return ge::GRAPH_SUCCESS;
}

} // namespace ogdsl

#endif
