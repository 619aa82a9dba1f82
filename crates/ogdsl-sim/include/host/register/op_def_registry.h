// OpDef, whose builder calls are forwarded to src/operator/definition.rs.
#pragma once

#include <vector>

#include "ogdsl_sim/context.h"

namespace ogdsl_sim {
struct Callbacks {
    ge::graphStatus (*inferShape)(gert::InferShapeContext*);
    ge::graphStatus (*inferDataType)(gert::InferDataTypeContext*);
    ge::graphStatus (*tiling)(gert::TilingContext*);
};

using Declare = void (*)(void*, Declaration declaration, Declaration owner, const char* name, int64_t value,
                         uint64_t bits);

struct Registry {
    Declare declare;
    void* definition;
    Callbacks callbacks;
};

inline Registry& GetRegistry()
{
    static Registry registry;
    return registry;
}

// An operator, port or attribute that an OpDef has declared. Later declarations add its properties.
struct DeclaredItem {
    Declaration owner;
    const char* name;

    void SendDeclaration(Declaration declaration, int64_t value = 0, uint64_t bits = 0) const
    {
        GetRegistry().declare(GetRegistry().definition, declaration, owner, name, value, bits);
    }
};

inline DeclaredItem DeclareItem(Declaration declaration, const char* name)
{
    const DeclaredItem item = {declaration, name};
    item.SendDeclaration(declaration);
    return item;
}
} // namespace ogdsl_sim

#include "ogdsl_sim/layouts.h"

namespace ops {
enum Option { OPTIONAL = 1, REQUIRED = 2 };

class OpParamDef {
public:
    OpParamDef& ParamType(Option option)
    {
        return item_.SendDeclaration(ogdsl_sim::Declaration::Optional, option == OPTIONAL), *this;
    }
    OpParamDef& DataType(std::vector<ge::DataType> types)
    {
        typeCount_ = types.size();
        for (ge::DataType type : types) item_.SendDeclaration(ogdsl_sim::Declaration::DataType, type);
        return *this;
    }
    OpParamDef& Format(std::vector<ge::Format> formats)
    {
        if (typeCount_ != 0 && formats.size() != typeCount_) {
            ogdsl_sim::DeclareItem(ogdsl_sim::Declaration::Unmodelled,
                                   "Format and DataType lists of different lengths");
        }
        return *this;
    }
    OpParamDef& UnknownShapeFormat(std::vector<ge::Format> formats) { return Format(formats); }
    // The emulator's tensors are all contiguous and all ND, so these three have nothing to change.
    OpParamDef& FormatList(std::vector<ge::Format>) { return *this; }
    OpParamDef& AutoContiguous() { return *this; }
    OpParamDef& IgnoreContiguous() { return *this; }

private:
    friend class OpDef;
    ogdsl_sim::DeclaredItem item_;
    size_t typeCount_;
};

class OpAttrDef {
public:
    OpAttrDef& AttrType(Option option)
    {
        return item_.SendDeclaration(ogdsl_sim::Declaration::Optional, option == OPTIONAL), *this;
    }
    OpAttrDef& Float() { return DeclareType(false, 0.0f); }
    OpAttrDef& Float(float value) { return DeclareType(true, value); }
    OpAttrDef& Int() { return DeclareType(false, int64_t(0)); }
    OpAttrDef& Int(int64_t value) { return DeclareType(true, value); }
    OpAttrDef& Bool() { return DeclareType(false, false); }
    OpAttrDef& Bool(bool value) { return DeclareType(true, value); }
    OpAttrDef& String() { return DeclareType<const char*>(false, nullptr); }
    OpAttrDef& String(const char* value) { return DeclareType(true, value); }

private:
    template <typename T>
    OpAttrDef& DeclareType(bool hasDefault, T value)
    {
        uint64_t bits = 0;
        __builtin_memcpy(&bits, &value, sizeof value);
        return item_.SendDeclaration(ogdsl_sim::AttrKind<T>::value, hasDefault, bits), *this;
    }

    friend class OpDef;
    ogdsl_sim::DeclaredItem item_;
};

// These flags control graph compilation, and have no effect on a single call.
class OpAICoreConfig {
public:
    OpAICoreConfig& DynamicCompileStaticFlag(bool) { return *this; }
    OpAICoreConfig& DynamicFormatFlag(bool) { return *this; }
    OpAICoreConfig& DynamicRankSupportFlag(bool) { return *this; }
    OpAICoreConfig& DynamicShapeSupportFlag(bool) { return *this; }
    OpAICoreConfig& NeedCheckSupportFlag(bool) { return *this; }
    OpAICoreConfig& PrecisionReduceFlag(bool) { return *this; }
};

class OpAICoreDef {
public:
    OpAICoreDef& SetTiling(ge::graphStatus (*tiling)(gert::TilingContext*))
    {
        return ogdsl_sim::GetRegistry().callbacks.tiling = tiling, *this;
    }
    OpAICoreDef& AddConfig(const char* soc)
    {
        return ogdsl_sim::DeclareItem(ogdsl_sim::Declaration::Config, soc), *this;
    }
    OpAICoreDef& AddConfig(const char* soc, OpAICoreConfig&) { return AddConfig(soc); }
};

class OpDef {
public:
    explicit OpDef(const char* name) { ogdsl_sim::DeclareItem(ogdsl_sim::Declaration::Operator, name); }
    OpParamDef& Input(const char* name) { return DeclarePort(ogdsl_sim::Declaration::Input, name); }
    OpParamDef& Output(const char* name) { return DeclarePort(ogdsl_sim::Declaration::Output, name); }
    OpAttrDef& Attr(const char* name)
    {
        OpAttrDef& attr = AllocateBuilder<OpAttrDef>();
        return attr.item_ = ogdsl_sim::DeclareItem(ogdsl_sim::Declaration::Attr, name), attr;
    }
    OpDef& SetInferShape(ge::graphStatus (*infer)(gert::InferShapeContext*))
    {
        return ogdsl_sim::GetRegistry().callbacks.inferShape = infer, *this;
    }
    OpDef& SetInferDataType(ge::graphStatus (*infer)(gert::InferDataTypeContext*))
    {
        return ogdsl_sim::GetRegistry().callbacks.inferDataType = infer, *this;
    }
    OpAICoreDef& AICore() { return core_; }

private:
    // Never freed, as the process ends after one call.
    template <typename T>
    static T& AllocateBuilder()
    {
        return *static_cast<T*>(__builtin_calloc(1, sizeof(T)));
    }

    static OpParamDef& DeclarePort(ogdsl_sim::Declaration side, const char* name)
    {
        OpParamDef& port = AllocateBuilder<OpParamDef>();
        return port.item_ = ogdsl_sim::DeclareItem(side, name), port;
    }

    OpAICoreDef core_;
};
} // namespace ops

#define OP_ADD(Operator)                                                                       \
    extern "C" __attribute__((visibility("default"))) ::ogdsl_sim::Callbacks ogdsl_sim_define( \
        ::ogdsl_sim::Declare declare, void* definition)                                        \
    {                                                                                          \
        ::ogdsl_sim::GetRegistry() = ::ogdsl_sim::Registry{declare, definition, {}};           \
        Operator declared(#Operator);                                                          \
        return ::ogdsl_sim::GetRegistry().callbacks;                                           \
    }
