#include <cstdio>

#include "../op_kernel/scaled_add_tiling.h"
#include "register/op_def_registry.h"
#include "tiling/platform/platform_ascendc.h"

static ge::graphStatus ComputeTiling(gert::TilingContext* context)
{
    const gert::Shape& shape = context->GetInputShape(0)->GetOriginShape();
    if (context->GetOutputShape(0)->GetOriginShape() != shape) {
        std::printf("y is not shaped like x\n");
        return ge::GRAPH_FAILED;
    }
    const int64_t cores = platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCoreNumAiv();
    ScaledAddTiling* tiling = context->GetTilingData<ScaledAddTiling>();
    tiling->total = shape.GetShapeSize();
    tiling->perCore = tiling->total / cores / 1024 * 1024 + 1024;
    tiling->alpha = *context->GetAttrs()->GetFloat(0);
    tiling->hasBias = context->GetOptionalInputShape(1) != nullptr;
    context->SetTilingKey(3);
    return context->SetBlockDim((tiling->total + tiling->perCore - 1) / tiling->perCore);
}

static ge::graphStatus InferShape(gert::InferShapeContext* context)
{
    *context->GetOutputShape(0) = *context->GetInputShape(0);
    *context->GetOutputShape(1) = *context->GetRequiredInputShape(2);
    return ge::GRAPH_SUCCESS;
}

static ge::graphStatus InferType(gert::InferDataTypeContext* context)
{
    context->SetOutputDataType(0, context->GetInputDataType(0));
    return context->SetOutputDataType(1, context->GetRequiredInputDataType(2));
}

namespace ops {
class ScaledAdd : public OpDef {
public:
    explicit ScaledAdd(const char* name) : OpDef(name)
    {
        DeclareTypes(Input("x"));
        DeclareTypes(Input("bias")).ParamType(OPTIONAL);
        DeclareTypes(Input("count"));
        DeclareTypes(Output("y"));
        DeclareTypes(Output("count"));
        Attr("alpha").AttrType(OPTIONAL).Float(2.0f);
        SetInferShape(InferShape).SetInferDataType(InferType);
        AICore().SetTiling(ComputeTiling).AddConfig("ascend910b");
    }

private:
    static OpParamDef& DeclareTypes(OpParamDef& port)
    {
        return port.ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_FLOAT16}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
    }
};
OP_ADD(ScaledAdd);
} // namespace ops
