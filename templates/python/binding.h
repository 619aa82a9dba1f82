// Calls an aclnn operator on PyTorch's NPU tensors. One template serves every operator.
#ifndef OGDSL_BINDING_H
#define OGDSL_BINDING_H

#include <dlfcn.h>

#include <torch/extension.h>

#include <variant>

#include "torch_npu/csrc/core/npu/NPUFormat.h"
#include "torch_npu/csrc/core/npu/NPUStream.h"
// torch_npu has its own copy of acl_base.h, which must be included first.
#include "aclnn/acl_meta.h"

namespace ogdsl {

using Inputs = std::vector<std::optional<at::Tensor>>;
using Attribute = std::variant<bool, int64_t, double, std::string>;
// The shape and dtype of each tensor to return. Packed outputs are the rows of one tensor.
using ResultSpecs = std::vector<std::pair<std::vector<int64_t>, at::ScalarType>>;
using Argument = std::variant<aclTensor *, bool, int64_t, double, char *, uint64_t *, aclOpExecutor **>;

inline aclDataType GetAclDataType(const at::Tensor &tensor)
{
    switch (tensor.scalar_type()) {
        case at::kFloat: return ACL_FLOAT;
        case at::kHalf: return ACL_FLOAT16;
        case at::kBFloat16: return ACL_BF16;
        case at::kComplexFloat: return ACL_COMPLEX64;
        case at::kBool: return ACL_BOOL;
        case at::kChar: return ACL_INT8;
        case at::kByte: return ACL_UINT8;
        case at::kShort: return ACL_INT16;
        case at::kInt: return ACL_INT32;
        case at::kLong: return ACL_INT64;
        default: TORCH_CHECK_TYPE(false, "unsupported lane dtype ", tensor.scalar_type());
    }
}

// The tensor with its values stored in row-major order: contiguous, without a lazy conjugation or negation, and not in
// one of the NPU's tiled formats.
inline at::Tensor ToRowMajor(const at::Tensor &tensor)
{
    const int64_t format = at_npu::native::get_npu_format(tensor);
    const bool isTiled = format != ACL_FORMAT_ND && format != ACL_FORMAT_NCHW && format != ACL_FORMAT_NCDHW;
    const at::Tensor untiled = isTiled ? at_npu::native::npu_format_cast(tensor, ACL_FORMAT_ND) : tensor;
    return untiled.resolve_conj().resolve_neg().contiguous();
}

// Validates the device and dtype of each input, and returns their common device.
inline at::Device ValidateInputs(const std::string &name, const Inputs &inputs,
                                 const std::vector<at::ScalarType> &types)
{
    std::optional<at::Device> device;
    for (size_t index = 0; index < inputs.size(); ++index) {
        if (const auto &input = inputs[index]) {
            device = device.value_or(input->device());
            TORCH_CHECK(device->is_privateuseone() && input->device() == *device, name,
                        ": the inputs must be on one NPU, but input ", index, " is on ", input->device());
            TORCH_CHECK_TYPE(input->scalar_type() == types.at(index), name, ": input ", index, " must be ",
                             types[index], ", not ", input->scalar_type());
        }
    }
    return device.value();
}

// Whether the address ranges of two contiguous tensors intersect. The tensors need not share a storage object.
inline bool AreOverlapping(const at::Tensor &a, const at::Tensor &b)
{
    const auto aBegin = reinterpret_cast<uintptr_t>(a.const_data_ptr());
    const auto bBegin = reinterpret_cast<uintptr_t>(b.const_data_ptr());
    return aBegin < bBegin + b.nbytes() && bBegin < aBegin + a.nbytes();
}

// The inputs in row-major order. The kernel writes tile by tile, so an input that overlaps an in-place lane is copied.
inline Inputs StageInputs(const Inputs &inputs, const std::vector<size_t> &inPlaceIndices)
{
    Inputs staged;
    for (const auto &input : inputs) {
        staged.push_back(input ? std::optional(ToRowMajor(*input)) : std::nullopt);
    }
    for (size_t index = 0; index < staged.size(); ++index) {
        for (size_t target : inPlaceIndices) {
            if (target != index && staged[target] && staged[index] && AreOverlapping(*staged[target], *staged[index])) {
                staged[index] = staged[index]->clone();
            }
        }
    }
    return staged;
}

// The arguments of one aclnn call, in order.
class ArgumentList {
public:
    void AddTensor(const std::optional<at::Tensor> &tensor)
    {
        aclTensor *descriptor = nullptr;
        if (tensor) {
            // PyTorch allows any stride for an axis of length 1, which aclnn would interpret as a strided view.
            const auto sizes = tensor->sizes();
            const auto strides = c10::contiguous_strides(sizes);
            descriptor = aclCreateTensor(sizes.data(), sizes.size(), GetAclDataType(*tensor), strides.data(), 0,
                                         ACL_FORMAT_ND, sizes.data(), sizes.size(), tensor->data_ptr());
            TORCH_CHECK(descriptor != nullptr, "aclCreateTensor failed");
            descriptors_.emplace_back(descriptor, aclDestroyTensor);
        }
        values_.emplace_back(descriptor);
    }

    void AddValue(std::string &text) { values_.emplace_back(text.data()); }

    template <class T, class = std::enable_if_t<std::is_scalar_v<T>>>
    void AddValue(T value) { values_.emplace_back(value); }

    template <class... Parameters>
    aclnnStatus InvokeFunction(aclnnStatus (*function)(Parameters...)) const
    {
        TORCH_CHECK(values_.size() == sizeof...(Parameters), "the installed CANN package takes ", sizeof...(Parameters),
                    " arguments, not ", values_.size(), ": run build.sh again, and install the result");
        size_t nextIndex = 0;
        // A braced initializer is evaluated from left to right.
        const std::tuple<Parameters...> arguments{std::get<StoredType<Parameters>>(values_[nextIndex++])...};
        return std::apply(function, arguments);
    }

private:
    template <class T>
    using StoredType = std::conditional_t<std::is_pointer_v<T>, std::remove_const_t<std::remove_pointer_t<T>> *, T>;

    std::vector<Argument> values_;
    std::vector<std::unique_ptr<aclTensor, decltype(&aclDestroyTensor)>> descriptors_;
};

// CANN collects the errors that tiling and aclnn report for each thread, and aclGetRecentErrMsg returns and clears
// them. It must therefore be called on the failing thread, before any other call to CANN.
inline void CheckStatus(aclnnStatus status, const std::string &name)
{
    if (status != 0) {
        const char *reason = aclGetRecentErrMsg();
        TORCH_CHECK(false, name, " failed with aclnn status ", status, ": ",
                    reason != nullptr ? reason : "set ASCEND_SLOG_PRINT_TO_STDOUT=1 to see the reason");
    }
}

// Every vendor's library is called libcust_opapi.so, so this one is opened by path instead of being linked by name.
template <class Function>
Function *LoadSymbol(const std::string &library, const std::string &symbol)
{
    void *handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
    void *address = handle != nullptr ? dlsym(handle, symbol.c_str()) : nullptr;
    TORCH_CHECK(address != nullptr, dlerror());
    return reinterpret_cast<Function *>(address);
}

template <class GetWorkspaceSize>
void BindOperator(pybind11::module_ &module, const std::string &library, const std::string &name)
{
    auto *getWorkspaceSize = LoadSymbol<GetWorkspaceSize>(library, "aclnn" + name + "GetWorkspaceSize");
    auto *launch = LoadSymbol<aclnnStatus(void *, uint64_t, aclOpExecutor *, aclrtStream)>(library, "aclnn" + name);
    const auto runOperator = [=](const Inputs &inputs, const std::vector<at::ScalarType> &types,
                         const std::vector<size_t> &inPlaceIndices, std::vector<Attribute> attributes,
                         const ResultSpecs &resultSpecs) {
        const at::Device device = ValidateInputs(name, inputs, types);
        const c10::DeviceGuard guard(device);
        std::vector<at::Tensor> outputs;
        for (const auto &[shape, type] : resultSpecs) {
            outputs.push_back(at::empty(shape, at::device(device).dtype(type)));
        }
        if (std::any_of(inputs.begin(), inputs.end(), [](const auto &input) { return input && input->numel() == 0; })) {
            return outputs;
        }

        const Inputs staged = StageInputs(inputs, inPlaceIndices);
        ArgumentList arguments;
        uint64_t workspaceBytes = 0;
        aclOpExecutor *executor = nullptr;
        for (const auto &input : staged) {
            arguments.AddTensor(input);
        }
        for (Attribute &attribute : attributes) {
            std::visit([&](auto &value) { arguments.AddValue(value); }, attribute);
        }
        for (const at::Tensor &output : outputs) {
            arguments.AddTensor(output);
        }
        arguments.AddValue(&workspaceBytes);
        arguments.AddValue(&executor);
        CheckStatus(arguments.InvokeFunction(getWorkspaceSize), name);
        const at::Tensor workspace =
            at::empty({static_cast<int64_t>(workspaceBytes)}, at::device(device).dtype(at::kByte));

        // torch_npu holds its launches in a task queue on the host. `stream(true)` drains the queue, so that this
        // kernel runs after them. It must follow the last PyTorch call above.
        const aclrtStream stream = c10_npu::getCurrentNPUStream().stream(true);
        CheckStatus(launch(workspace.data_ptr(), workspaceBytes, executor, stream), name);
        for (size_t index : inPlaceIndices) {
            if (inputs[index] && !inputs[index]->is_same(*staged[index])) {
                inputs[index]->copy_(*staged[index]);
            }
        }
        return outputs;
    };
    module.def(name.c_str(), runOperator, pybind11::call_guard<pybind11::gil_scoped_release>());
}

} // namespace ogdsl

#define OGDSL_BIND(module, library, type) \
    ogdsl::BindOperator<decltype(aclnn##type##GetWorkspaceSize)>(module, library, #type)

#endif
