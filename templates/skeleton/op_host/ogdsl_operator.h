// The description of an operator, and what CANN needs of it besides tiling: its ports, and shape and type inference.
#ifndef OGDSL_OPERATOR_H
#define OGDSL_OPERATOR_H

#include <algorithm>
#include <string>
#include <vector>

#include "../op_kernel/ogdsl_target.h"
#include "base/alog_pub.h"
#include "base/err_msg.h"
#include "ogdsl_dtypes.h"
#include "register/op_def_registry.h"

namespace ogdsl {

enum PortFlags {
    kRequired = 0,
    kOptional = 1,
    kInPlace = 2,   // The kernel writes to this input. Unless it is optional, it is also the output with the same name.
    kShapeOnly = 4, // The kernel does not read this input, which contributes only its shape.
};

struct Port {
    const char *name; // Its name in CANN.
    const char *lane; // Its name in the operator's source, which error messages use.
    int flags;
    std::vector<StorageType> types; // Its type in each signature.
};

// The shape of each input, or null for an absent one.
using InputShapes = const gert::Shape *[kMaxLaneCount];

struct Operator {
    const char *type;
    std::vector<Port> inputs;
    std::vector<Port> outputs; // The in-place outputs are last.
    int packedOutputCount;     // If it is not 0, the only output port holds this many outputs as its rows.
    ge::graphStatus (*inferResultShape)(const Operator &op, const InputShapes &inputs, gert::Shape &result);
};

// In graph mode, a dimension or a whole shape may be unknown.
constexpr int64_t kUnknownDim = -1;
constexpr int64_t kUnknownRank = -2;

// Writes the reason to CANN's log, and to the message that aclGetRecentErrMsg() returns to the caller.
inline ge::graphStatus ReportError(const Operator &op, const std::string &reason)
{
    // AlogRecord is a weak symbol, which an older driver's log library does not define.
    if (AlogRecord != nullptr) {
        AlogRecord(OP, DLOG_TYPE_DEBUG, DLOG_ERROR, "%s: %s\n", op.type, reason.c_str());
    }
    REPORT_INNER_ERR_MSG("EZ9999", "%s: %s", op.type, reason.c_str());
    return ge::GRAPH_FAILED;
}

inline std::string FormatLane(const Port &port) { return "`" + std::string(port.lane) + "`"; }

inline std::string FormatShape(const gert::Shape &shape)
{
    std::string text;
    for (size_t axis = 0; axis < shape.GetDimNum(); ++axis) {
        text += (axis == 0 ? "" : ", ") + std::to_string(shape.GetDim(axis));
    }
    return "[" + text + "]";
}

inline bool HasUnknownRank(const gert::Shape &shape) { return shape.GetDimNum() == 1 && shape.GetDim(0) == kUnknownRank; }

inline ops::OpParamDef &DeclarePort(const Port &port, ops::OpParamDef &parameter)
{
    std::vector<ge::DataType> types;
    for (const StorageType &type : port.types) {
        types.push_back(type.dataType);
    }
    return parameter.ParamType(port.flags & kOptional ? ops::OPTIONAL : ops::REQUIRED)
        .DataType(types)
        .Format(std::vector<ge::Format>(types.size(), ge::FORMAT_ND));
}

inline void DeclarePorts(const Operator &op, ops::OpDef &definition)
{
    for (const Port &port : op.inputs) {
        DeclarePort(port, definition.Input(port.name)).AutoContiguous();
    }
    for (const Port &port : op.outputs) {
        DeclarePort(port, definition.Output(port.name));
    }
}

// The inferResultShape of an operator with one input.
inline ge::graphStatus CopyInputShape(const Operator &, const InputShapes &inputs, gert::Shape &result)
{
    result = *inputs[0];
    return ge::GRAPH_SUCCESS;
}

// A framework may describe the storage as one flat array, so the shape of a tensor is its origin shape.
inline const gert::Shape *GetTensorShape(const gert::StorageShape *shape) { return shape != nullptr ? &shape->GetOriginShape() : nullptr; }
inline const gert::Shape *GetTensorShape(const gert::Shape *shape) { return shape; }

// Reads the shapes of the inputs, and infers the shape of the result from them.
template <class Context>
ge::graphStatus ReadShapes(const Operator &op, const Context &context, InputShapes &inputs, gert::Shape &result)
{
    for (size_t lane = 0; lane < op.inputs.size(); ++lane) {
        // Unlike GetInputShape, this accessor also counts the absent inputs before `lane`.
        inputs[lane] = GetTensorShape(context.GetOptionalInputShape(lane));
        if (inputs[lane] == nullptr && !(op.inputs[lane].flags & kOptional)) {
            return ReportError(op, "the input " + FormatLane(op.inputs[lane]) + " is missing");
        }
    }
    return op.inferResultShape(op, inputs, result);
}

inline gert::Shape GetOutputPortShape(const Operator &op, const gert::Shape &result)
{
    if (op.packedOutputCount == 0 || HasUnknownRank(result)) {
        return result;
    }
    gert::Shape packed;
    packed.AppendDim(op.packedOutputCount);
    for (size_t axis = 0; axis < result.GetDimNum(); ++axis) {
        packed.AppendDim(result.GetDim(axis));
    }
    return packed;
}

inline ge::graphStatus InferOutputShapes(const Operator &op, gert::InferShapeContext &context)
{
    InputShapes inputs;
    gert::Shape result;
    if (ReadShapes(op, context, inputs, result) != ge::GRAPH_SUCCESS) {
        return ge::GRAPH_FAILED;
    }
    for (size_t index = 0; index < op.outputs.size(); ++index) {
        if (gert::Shape *shape = context.GetOutputShape(index)) {
            *shape = GetOutputPortShape(op, result);
        }
    }
    return ge::GRAPH_SUCCESS;
}

// The type of each input port and then of each output port. DT_UNDEFINED matches any type.
using PortTypes = ge::DataType[2 * kMaxLaneCount];

// Returns the index of the first signature with these types. If there is none, it reports an error and returns -1.
inline int FindSignature(const Operator &op, const PortTypes &types)
{
    for (size_t signature = 0; signature < op.outputs[0].types.size(); ++signature) {
        bool matches = true;
        for (size_t index = 0; matches && index < op.inputs.size() + op.outputs.size(); ++index) {
            const Port &port = index < op.inputs.size() ? op.inputs[index] : op.outputs[index - op.inputs.size()];
            matches = types[index] == ge::DT_UNDEFINED || types[index] == port.types[signature].dataType;
        }
        if (matches) {
            return static_cast<int>(signature);
        }
    }
    ReportError(op, "no signature has the data types of these tensors");
    return -1;
}

// If the inputs do not determine the type of an output, the caller chooses `chosenType` for the output `chosenOutput`.
inline ge::graphStatus InferOutputTypes(const Operator &op, gert::InferDataTypeContext &context, size_t chosenOutput = 0,
                                        ge::DataType chosenType = ge::DT_UNDEFINED)
{
    PortTypes types;
    for (size_t index = 0; index < op.inputs.size(); ++index) {
        types[index] = context.GetOptionalInputDataType(index);
    }
    for (size_t index = 0; index < op.outputs.size(); ++index) {
        types[op.inputs.size() + index] = index == chosenOutput ? chosenType : ge::DT_UNDEFINED;
    }
    const int signature = FindSignature(op, types);
    if (signature < 0) {
        return ge::GRAPH_FAILED;
    }
    for (size_t index = 0; index < op.outputs.size(); ++index) {
        context.SetOutputDataType(index, op.outputs[index].types[signature].dataType);
    }
    return ge::GRAPH_SUCCESS;
}

} // namespace ogdsl

#endif
