// The contexts that CANN passes to inference and tiling, as views of the structs in src/abi/host.rs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>

#include "ogdsl_sim/enums.h"

namespace ge {
using graphStatus = uint32_t;
const graphStatus GRAPH_SUCCESS = 0;
const graphStatus GRAPH_FAILED = 0xFFFFFFFF;
const graphStatus GRAPH_PARAM_INVALID = 50331649;
enum Format { FORMAT_ND = 2 };
} // namespace ge

namespace fe {
struct PlatFormInfos {
    uint64_t cores, ubBytes, l2Bytes;
};
} // namespace fe

namespace ogdsl_sim {
struct LayoutAssertions;

template <typename T>
struct Slice {
    T* start;
    size_t size;
    T* FindElement(size_t index) const { return index < size ? start + index : nullptr; }
};

struct AttrValue {
    Declaration kind;
    uint64_t bits;
};

template <typename T>
struct AttrKind {
    static const Declaration value = Declaration::Unmodelled;
};
template <>
struct AttrKind<float> {
    static const Declaration value = Declaration::Float;
};
template <>
struct AttrKind<int64_t> {
    static const Declaration value = Declaration::Int;
};
template <>
struct AttrKind<bool> {
    static const Declaration value = Declaration::Bool;
};
template <>
struct AttrKind<const char*> {
    static const Declaration value = Declaration::String;
};
} // namespace ogdsl_sim

namespace gert {
class Shape {
public:
    static constexpr size_t kMaxDimNum = 25;
    static constexpr int64_t kInvalidDimValue = INT64_MIN;

    Shape() : rank_(0), dims_() {}
    Shape(const std::initializer_list<int64_t>& dims) : Shape()
    {
        for (int64_t dim : dims) AppendDim(dim);
    }
    size_t GetDimNum() const { return rank_; }
    void SetDimNum(size_t rank) { rank_ = rank; }
    bool IsScalar() const { return rank_ == 0; }
    void SetScalar() { rank_ = 0; }
    int64_t GetDim(size_t axis) const { return axis < kMaxDimNum ? dims_[axis] : INT64_MIN; }
    const int64_t& operator[](size_t axis) const { return dims_[axis]; }
    int64_t& operator[](size_t axis) { return dims_[axis]; }
    void SetDim(size_t axis, int64_t dim)
    {
        if (axis >= kMaxDimNum) return;
        dims_[axis] = dim;
        if (rank_ < axis) rank_ = axis;
    }
    Shape& AppendDim(int64_t dim)
    {
        if (rank_ < kMaxDimNum) dims_[rank_++] = dim;
        return *this;
    }
    int64_t GetShapeSize() const
    {
        int64_t size = 1;
        for (size_t axis = 0; axis < rank_; ++axis) {
            if (__builtin_mul_overflow(size, dims_[axis], &size)) return INT64_MIN;
        }
        return size;
    }
    bool operator==(const Shape& other) const
    {
        return rank_ == other.rank_ && __builtin_memcmp(dims_, other.dims_, rank_ * sizeof(int64_t)) == 0;
    }
    bool operator!=(const Shape& other) const { return !(*this == other); }

private:
    friend struct ogdsl_sim::LayoutAssertions;
    size_t rank_;
    int64_t dims_[kMaxDimNum];
};

class StorageShape {
public:
    const Shape& GetOriginShape() const { return shape_; }
    const Shape& GetStorageShape() const { return shape_; }

private:
    friend struct ogdsl_sim::LayoutAssertions;
    Shape shape_;
};

class CompileTimeTensorDesc {
public:
    ge::DataType GetDataType() const { return static_cast<ge::DataType>(type_); }

private:
    friend struct ogdsl_sim::LayoutAssertions;
    friend class InferDataTypeContext;
    int64_t type_;
};

// Reading an attribute as the wrong type gives null here, and wrong bits in CANN.
class RuntimeAttrs {
public:
    size_t GetAttrNum() const { return values_.size; }
    const float* GetFloat(size_t index) const { return GetAttrPointer<float>(index); }
    const int64_t* GetInt(size_t index) const { return GetAttrPointer<int64_t>(index); }
    const bool* GetBool(size_t index) const { return GetAttrPointer<bool>(index); }
    const char* GetStr(size_t index) const
    {
        const char* const* text = GetAttrPointer<const char*>(index);
        return text ? *text : nullptr;
    }
    template <typename T>
    const T* GetAttrPointer(size_t index) const
    {
        const ogdsl_sim::AttrValue* attr = values_.FindElement(index);
        return attr && attr->kind == ogdsl_sim::AttrKind<T>::value ? reinterpret_cast<const T*>(&attr->bits) : nullptr;
    }

private:
    ogdsl_sim::Slice<ogdsl_sim::AttrValue> values_;
};

class TilingData {
public:
    void* GetData() { return buffer_.start; }
    size_t GetCapacity() const { return buffer_.size; }
    size_t GetDataSize() const { return size_; }
    void SetDataSize(size_t size) { size_ = size; }

private:
    friend struct ogdsl_sim::LayoutAssertions;
    ogdsl_sim::Slice<uint8_t> buffer_;
    size_t size_;
};

// As in CANN's graph mode, a plain index counts only the inputs that are present, whereas under aclnn an absent input
// keeps its index. The `Required` and `Optional` accessors count all declared inputs, so they work in both modes.
class ExtendedKernelContext {
public:
    const char* GetNodeName() const { return name_; }
    const char* GetNodeType() const { return name_; }
    const RuntimeAttrs* GetAttrs() const { return &attrs_; }
    size_t GetComputeNodeOutputNum() const { return outputs_.size; }
    size_t GetComputeNodeInputNum() const
    {
        size_t count = 0;
        while (FindPresentInput(count)) ++count;
        return count;
    }
    const CompileTimeTensorDesc* GetInputDesc(size_t index) const { return GetPortDesc(FindPresentInput(index)); }
    const CompileTimeTensorDesc* GetRequiredInputDesc(size_t index) const
    {
        return GetPortDesc(FindDeclaredInput(index));
    }
    const CompileTimeTensorDesc* GetOptionalInputDesc(size_t index) const
    {
        return GetPortDesc(FindDeclaredInput(index));
    }
    const CompileTimeTensorDesc* GetOutputDesc(size_t index) const { return GetPortDesc(outputs_.FindElement(index)); }

protected:
    friend struct ogdsl_sim::LayoutAssertions;
    struct Port {
        StorageShape shape;
        CompileTimeTensorDesc desc;
        bool present;
    };

    Port* FindDeclaredInput(size_t index) const
    {
        Port* port = inputs_.FindElement(index);
        return port && port->present ? port : nullptr;
    }
    Port* FindPresentInput(size_t index) const
    {
        for (size_t declared = 0; declared < inputs_.size; ++declared) {
            if (FindDeclaredInput(declared) && index-- == 0) return FindDeclaredInput(declared);
        }
        return nullptr;
    }
    static const CompileTimeTensorDesc* GetPortDesc(Port* port) { return port ? &port->desc : nullptr; }
    static const StorageShape* GetPortStorageShape(Port* port) { return port ? &port->shape : nullptr; }

    const char* name_;
    ogdsl_sim::Slice<Port> inputs_, outputs_;
    RuntimeAttrs attrs_;
    TilingData tiling_;
    mutable fe::PlatFormInfos platform_;
    uint64_t blockDim_, tilingKey_;
    size_t workspace_;
};

class InferShapeContext : public ExtendedKernelContext {
public:
    const Shape* GetInputShape(size_t index) const { return GetPortShape(FindPresentInput(index)); }
    const Shape* GetRequiredInputShape(size_t index) const { return GetPortShape(FindDeclaredInput(index)); }
    const Shape* GetOptionalInputShape(size_t index) const { return GetPortShape(FindDeclaredInput(index)); }
    Shape* GetOutputShape(size_t index) { return GetPortShape(outputs_.FindElement(index)); }

private:
    static Shape* GetPortShape(Port* port)
    {
        return port ? const_cast<Shape*>(&port->shape.GetOriginShape()) : nullptr;
    }
};

class InferDataTypeContext : public ExtendedKernelContext {
public:
    ge::DataType GetInputDataType(size_t index) const { return GetPortType(FindPresentInput(index)); }
    ge::DataType GetRequiredInputDataType(size_t index) const { return GetPortType(FindDeclaredInput(index)); }
    ge::DataType GetOptionalInputDataType(size_t index) const { return GetPortType(FindDeclaredInput(index)); }
    ge::DataType GetOutputDataType(size_t index) const { return GetPortType(outputs_.FindElement(index)); }
    ge::graphStatus SetOutputDataType(size_t index, ge::DataType type)
    {
        if (index >= outputs_.size) return ge::GRAPH_FAILED;
        outputs_.start[index].desc.type_ = type;
        return ge::GRAPH_SUCCESS;
    }

private:
    static ge::DataType GetPortType(Port* port) { return port ? port->desc.GetDataType() : ge::DT_UNDEFINED; }
};

class TilingContext : public ExtendedKernelContext {
public:
    const StorageShape* GetInputShape(size_t index) const { return GetPortStorageShape(FindPresentInput(index)); }
    const StorageShape* GetRequiredInputShape(size_t index) const
    {
        return GetPortStorageShape(FindDeclaredInput(index));
    }
    const StorageShape* GetOptionalInputShape(size_t index) const
    {
        return GetPortStorageShape(FindDeclaredInput(index));
    }
    const StorageShape* GetOutputShape(size_t index) const { return GetPortStorageShape(outputs_.FindElement(index)); }
    fe::PlatFormInfos* GetPlatformInfo() const { return &platform_; }
    uint32_t GetBlockDim() const { return static_cast<uint32_t>(blockDim_); }
    uint64_t GetTilingKey() const { return tilingKey_; }
    ge::graphStatus SetBlockDim(uint32_t blockDim) { return blockDim_ = blockDim, ge::GRAPH_SUCCESS; }
    ge::graphStatus SetTilingKey(uint64_t key) { return tilingKey_ = key, ge::GRAPH_SUCCESS; }
    size_t* GetWorkspaceSizes(size_t count) { return count <= 1 ? &workspace_ : nullptr; }
    TilingData* GetRawTilingData() { return &tiling_; }
    template <typename T>
    T* GetTilingData()
    {
        if (sizeof(T) > tiling_.GetCapacity()) return nullptr;
        tiling_.SetDataSize(sizeof(T));
        return static_cast<T*>(tiling_.GetData());
    }
};
} // namespace gert
