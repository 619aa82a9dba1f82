// What tiling starts from: the compiler's description of a kernel body, the platform, and the tensors of one call.
//
// Tiling allocates no heap memory, except for the text of an error.
#ifndef OGDSL_TILING_PROBLEM_H
#define OGDSL_TILING_PROBLEM_H

#include <cstring>

#include "../op_kernel/ogdsl_tiling_data.h"
#include "ogdsl_costs.h"
#include "ogdsl_operator.h"
#include "tiling/platform/platform_ascendc.h"

namespace ogdsl {

// The statements of Compute() that depend on one set of inputs.
struct Region {
    uint64_t inputMask; // Bit i is set if it depends on input i.
    int instructionCount;
    int repeatCycles; // The cycles for one repeat of all its instructions, without their startup.
};

// The sources that a value passes between. The inputs are numbered first, and then the regions.
struct EdgeEndpoints {
    int from;
    int to;
};

// What the compiler has determined about one Compute().
struct KernelBody {
    int64_t ubBytes;                     // The UB that its layout may use.
    int slotElementBytes;                // The bytes of a slot for each element of a tile.
    std::vector<int32_t> tileCapacities; // Entry i is the most elements in a tile when broadcasting takes i slots.
    std::vector<Region> regions;
    std::vector<EdgeEndpoints> edges;
};

struct Platform {
    int64_t coreCount;
    int64_t ubBytes;
    int64_t l2Bytes;
    const MemoryRates *memoryRates;
};

// One call of an operator.
struct TilingProblem {
    const Operator *op;
    Platform platform;
    int signature;
    InputShapes inputShapes;
    gert::Shape resultShape;
    int64_t elementCount;
    // The bytes in one element of each lane, or 0 if the kernel does not copy that lane.
    int inputBytes[kMaxLaneCount];
    int outputBytes[kMaxLaneCount];
    size_t inputCount;
    size_t outputCount;
};

inline Platform ReadPlatform(fe::PlatFormInfos *information)
{
    platform_ascendc::PlatformAscendC platform(information);
    uint64_t ubBytes = 0;
    uint64_t l2Bytes = 0;
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ubBytes);
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::L2, l2Bytes);
    const MemoryRates *rates = kMemoryRates;
    while (l2Bytes < rates->minL2Bytes) {
        ++rates;
    }
    return {std::max<int64_t>(platform.GetCoreNumAiv(), 1), static_cast<int64_t>(ubBytes), static_cast<int64_t>(l2Bytes), rates};
}

inline int ReadSignature(const Operator &op, const gert::TilingContext &context)
{
    const auto getType = [](const gert::CompileTimeTensorDesc *tensor) { return tensor != nullptr ? tensor->GetDataType() : ge::DT_UNDEFINED; };
    PortTypes types;
    for (size_t index = 0; index < op.inputs.size(); ++index) {
        types[index] = getType(context.GetOptionalInputDesc(index));
    }
    for (size_t index = 0; index < op.outputs.size(); ++index) {
        types[op.inputs.size() + index] = getType(op.outputs[index].flags & kInPlace ? nullptr : context.GetOutputDesc(index));
    }
    return FindSignature(op, types);
}

// aclnn does not check the shapes of the outputs, so tiling must.
inline ge::graphStatus CheckOutputShapes(const Operator &op, const gert::TilingContext &context, const gert::Shape &result)
{
    const gert::Shape expected = GetOutputPortShape(op, result);
    for (size_t index = 0; index < op.outputs.size() && !(op.outputs[index].flags & kInPlace); ++index) {
        const gert::Shape *actual = GetTensorShape(context.GetOutputShape(index));
        if (actual == nullptr || *actual != expected) {
            return ReportError(op, "the output " + FormatLane(op.outputs[index]) + " is " +
                                       (actual == nullptr ? "missing" : FormatShape(*actual)) + ", and must be " + FormatShape(expected));
        }
    }
    return ge::GRAPH_SUCCESS;
}

// The output lanes are those of the output ports that are not in place, and then the in-place inputs.
inline void ListElementSizes(const Operator &op, TilingProblem &problem)
{
    problem.inputCount = op.inputs.size();
    problem.outputCount = 0;
    for (const Port &port : op.outputs) {
        for (int row = 0; !(port.flags & kInPlace) && row < std::max(op.packedOutputCount, 1); ++row) {
            problem.outputBytes[problem.outputCount++] = port.types[problem.signature].elementBytes;
        }
    }
    for (size_t lane = 0; lane < op.inputs.size(); ++lane) {
        const Port &port = op.inputs[lane];
        const int bytes = problem.inputShapes[lane] != nullptr ? port.types[problem.signature].elementBytes : 0;
        problem.inputBytes[lane] = port.flags & kShapeOnly ? 0 : bytes;
        if (port.flags & kInPlace) {
            problem.outputBytes[problem.outputCount++] = bytes;
        }
    }
}

// Whether every input that the kernel loads has all the elements of the result. That holds for an empty result.
inline bool HasEqualShapes(const TilingProblem &problem)
{
    for (size_t lane = 0; problem.elementCount != 0 && lane < problem.inputCount; ++lane) {
        if (problem.inputBytes[lane] != 0 && problem.inputShapes[lane]->GetShapeSize() != problem.elementCount) {
            return false;
        }
    }
    return true;
}

// Checks the types and shapes of a call, and describes it in `problem`.
inline ge::graphStatus ReadTilingProblem(const Operator &op, const gert::TilingContext &context, TilingProblem &problem)
{
    if (context.GetPlatformInfo() == nullptr) {
        return ReportError(op, "the tiling context has no platform information");
    }
    problem.op = &op;
    problem.platform = ReadPlatform(context.GetPlatformInfo());
    problem.signature = ReadSignature(op, context);
    if (problem.signature < 0 || ReadShapes(op, context, problem.inputShapes, problem.resultShape) != ge::GRAPH_SUCCESS ||
        CheckOutputShapes(op, context, problem.resultShape) != ge::GRAPH_SUCCESS) {
        return ge::GRAPH_FAILED;
    }
    // A double cannot overflow here, and is exact up to the limit.
    double elementCount = 1;
    for (size_t axis = 0; axis < problem.resultShape.GetDimNum(); ++axis) {
        if (problem.resultShape.GetDim(axis) < 0) {
            return ReportError(op, "the result " + FormatShape(problem.resultShape) + " has an unknown dimension");
        }
        elementCount = std::min(elementCount * static_cast<double>(problem.resultShape.GetDim(axis)), 1e16);
    }
    if (elementCount > 1e15) {
        return ReportError(op, "the result " + FormatShape(problem.resultShape) + " has more than 10^15 elements");
    }
    problem.elementCount = static_cast<int64_t>(elementCount);
    ListElementSizes(op, problem);
    return ge::GRAPH_SUCCESS;
}

} // namespace ogdsl

#endif
