// Tensors. They hold only addresses, because the memory belongs to the machine.
#pragma once

#include "ogdsl_sim/types.h"

namespace ogdsl_sim {
// The address saturates, so that a huge offset cannot wrap around into UB. It keeps its alignment.
inline TensorHandle AddOffset(TensorHandle tensor, uint64_t bytes)
{
    const uint64_t address = tensor.address + bytes, maxAddress = 1u << 30;
    tensor.address = static_cast<uint32_t>(address < maxAddress ? address : maxAddress + address % 256);
    return tensor;
}

inline TensorHandle ResizeTensor(TensorHandle tensor, uint64_t bytes, CallSite site)
{
    if (tensor.buffer != 0 && tensor.address + bytes > tensor.end)
        RejectCall("the tensor is longer than its buffer", site);
    tensor.end = static_cast<uint32_t>(tensor.address + bytes);
    return tensor;
}

// The index of `tensor(i)`. It carries the call site, because the operator cannot take another parameter.
struct Index {
    uint64_t value;
    CallSite site;
    Index(uint64_t value, OGDSL_SITE) : value(value), site(site) {}
};
} // namespace ogdsl_sim

namespace AscendC {
template <typename T>
class LocalTensor {
public:
    using PrimType = T;

    LocalTensor() : handle_{} {}
    explicit LocalTensor(ogdsl_sim::TensorHandle local) : handle_(local) {}
    LocalTensor(TPosition, uint32_t address, uint32_t size, OGDSL_SITE) : handle_{}
    {
        ogdsl_sim::SendRequest(site, "LocalTensor", ogdsl_sim::Call::StaticTensor, handle_, address, size * sizeof(T));
    }

    LocalTensor operator[](uint32_t offset) const
    {
        return LocalTensor(ogdsl_sim::AddOffset(handle_, offset * sizeof(T)));
    }
    template <typename U>
    LocalTensor<U> ReinterpretCast() const
    {
        return LocalTensor<U>(handle_);
    }
    uint32_t GetSize() const { return (handle_.end - handle_.address) / sizeof(T); }
    void SetSize(uint32_t size, OGDSL_SITE) { handle_ = ogdsl_sim::ResizeTensor(handle_, size * sizeof(T), site); }
    uint64_t GetPhyAddr(uint32_t offset = 0) const { return handle_.address + offset * sizeof(T); }

    T operator()(ogdsl_sim::Index index) const { return GetValue(index.value, index.site); }
    T GetValue(uint32_t index, OGDSL_SITE) const
    {
        ogdsl_sim::TensorHandle element = (*this)[index].handle_;
        return ogdsl_sim::FromBits<T>(
            ogdsl_sim::SendRequest(site, __func__, ogdsl_sim::Call::ReadLocal, element, sizeof(T)));
    }
    template <typename U>
    void SetValue(uint32_t index, U value, OGDSL_SITE) const
    {
        ogdsl_sim::TensorHandle element = (*this)[index].handle_;
        ogdsl_sim::SendRequest(site, __func__, ogdsl_sim::Call::WriteLocal, element, sizeof(T),
                               ogdsl_sim::ToBits(static_cast<T>(value)));
    }

    ogdsl_sim::Operand ToOperand(int32_t block = 1, int32_t repeat = ogdsl_sim::CONTIGUOUS) const
    {
        return {handle_, ogdsl_sim::DTypeOf<T>::value, block, repeat};
    }

    ogdsl_sim::TensorHandle handle_;
};

template <typename T>
class GlobalTensor {
public:
    using PrimType = T;

    void SetGlobalBuffer(T* address, uint64_t size = 0) { *this = {reinterpret_cast<uint64_t>(address), size}; }
    void SetL2CacheHint(CacheMode mode) { bypassL2_ = mode == CacheMode::CACHE_MODE_DISABLE; }
    GlobalTensor operator[](uint64_t offset) const
    {
        return {address_ + offset * sizeof(T), size_ - offset, bypassL2_};
    }
    uint64_t GetSize() const { return size_; }
    T* GetPhyAddr(uint64_t offset = 0) const { return reinterpret_cast<T*>((*this)[offset].address_); }

    T operator()(ogdsl_sim::Index index) const { return GetValue(index.value, index.site); }
    T GetValue(uint64_t index, OGDSL_SITE) const
    {
        const uint64_t address = (*this)[index].address_;
        return ogdsl_sim::FromBits<T>(
            ogdsl_sim::SendRequest(site, __func__, ogdsl_sim::Call::ReadGlobal, sizeof(T), 0, address));
    }
    void SetValue(uint64_t index, T value, OGDSL_SITE) const
    {
        const uint64_t address = (*this)[index].address_;
        ogdsl_sim::SendRequest(site, __func__, ogdsl_sim::Call::WriteGlobal, sizeof(T), ogdsl_sim::ToBits(value),
                               address);
    }

    uint64_t address_ = 0, size_ = 0;
    bool bypassL2_ = false;
};

template <Hardware = Hardware::UB>
class LocalMemAllocator {
public:
    template <typename T>
    LocalTensor<T> Alloc(uint32_t size, OGDSL_SITE)
    {
        const LocalTensor<T> tensor(TPosition::VECCALC, next_, size, site);
        next_ += size * sizeof(T);
        return tensor;
    }
    template <typename T, uint32_t size>
    LocalTensor<T> Alloc(OGDSL_SITE)
    {
        return Alloc<T>(size, site);
    }
    template <TPosition, typename T>
    LocalTensor<T> Alloc(uint32_t size, OGDSL_SITE)
    {
        return Alloc<T>(size, site);
    }
    template <TPosition, typename T, uint32_t size>
    LocalTensor<T> Alloc(OGDSL_SITE)
    {
        return Alloc<T>(size, site);
    }
    uint32_t GetCurAddr() const { return next_; }

private:
    uint32_t next_ = 0;
};
} // namespace AscendC
