// DataCopy and DataCopyPad.
#pragma once

#include "ogdsl_sim/tensor.h"

namespace AscendC {
struct DataCopyParams {
    int64_t blockCount = 1, blockLen = 0, srcStride = 0, dstStride = 0;
    DataCopyParams() {}
    DataCopyParams(int64_t count, int64_t length, int64_t srcGap, int64_t dstGap)
        : blockCount(count), blockLen(length), srcStride(srcGap), dstStride(dstGap)
    {
    }
};

struct DataCopyExtParams {
    int64_t blockCount = 1, blockLen = 0, srcStride = 0, dstStride = 0, rsv = 0;
    DataCopyExtParams() {}
    DataCopyExtParams(int64_t count, int64_t length, int64_t srcGap, int64_t dstGap, int64_t reserved)
        : blockCount(count), blockLen(length), srcStride(srcGap), dstStride(dstGap), rsv(reserved)
    {
    }
};

template <typename T>
struct DataCopyPadExtParams {
    bool isPad = false;
    int64_t leftPadding = 0, rightPadding = 0;
    T paddingValue{};
    DataCopyPadExtParams() {}
    DataCopyPadExtParams(bool pad, int64_t left, int64_t right, T value)
        : isPad(pad), leftPadding(left), rightPadding(right), paddingValue(value)
    {
    }
    // `0` is the only bfloat16_t literal that a kernel can write.
    template <typename U = T, typename = decltype(U{uint16_t{}}.bits),
              typename = char[IsSameType<U, bfloat16_t>::value]>
    DataCopyPadExtParams(bool pad, int64_t left, int64_t right, decltype(nullptr))
        : DataCopyPadExtParams(pad, left, right, T{})
    {
    }
};

struct DataCopyPadParams : DataCopyPadExtParams<uint64_t> {
    using DataCopyPadExtParams::DataCopyPadExtParams;
};
} // namespace AscendC

namespace ogdsl_sim {
template <typename T, typename Params, typename Value = uint8_t>
void IssueDma(CallSite site, const char* name, DmaForm form, bool isStore, const AscendC::LocalTensor<T>& local,
              const AscendC::GlobalTensor<T>& global, const Params& params,
              const AscendC::DataCopyPadExtParams<Value>& pad = {})
{
    DmaCall dma{form,
                DTypeOf<T>::value,
                local.handle_,
                isStore,
                global.bypassL2_,
                global.address_,
                params.blockCount,
                params.blockLen,
                isStore ? params.dstStride : params.srcStride,
                isStore ? params.srcStride : params.dstStride,
                pad.isPad,
                pad.leftPadding,
                pad.rightPadding,
                ToBits(pad.paddingValue)};
    IssueInstruction(site, name, dma);
}
} // namespace ogdsl_sim

namespace AscendC {
template <typename T>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, uint32_t count, OGDSL_SITE)
{
    ogdsl_sim::IssueDma(site, __func__, ogdsl_sim::DmaForm::Count, false, dst, src, DataCopyParams(1, count, 0, 0));
}

template <typename T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, OGDSL_SITE)
{
    ogdsl_sim::IssueDma(site, __func__, ogdsl_sim::DmaForm::Count, true, src, dst, DataCopyParams(1, count, 0, 0));
}

template <typename T>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyParams& params, OGDSL_SITE)
{
    ogdsl_sim::IssueDma(site, __func__, ogdsl_sim::DmaForm::Blocks, false, dst, src, params);
}

template <typename T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& params, OGDSL_SITE)
{
    ogdsl_sim::IssueDma(site, __func__, ogdsl_sim::DmaForm::Blocks, true, src, dst, params);
}

template <typename T>
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, OGDSL_SITE)
{
    ogdsl_sim::IssueInstruction(
        site, __func__,
        {ogdsl_sim::Op::DataCopy, 0, 0, {ogdsl_sim::Form::Count, 0, {count}}, dst.ToOperand(), src.ToOperand()});
}

template <typename T>
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& params, OGDSL_SITE)
{
    const ogdsl_sim::Lanes rows{
        ogdsl_sim::Form::Rows, params.blockCount, {params.blockLen * (ONE_BLK_SIZE / sizeof(T))}};
    ogdsl_sim::IssueInstruction(
        site, __func__,
        {ogdsl_sim::Op::DataCopy, 0, 0, rows, dst.ToOperand(1, params.dstStride), src.ToOperand(1, params.srcStride)});
}

template <typename T>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyExtParams& params,
                 const DataCopyPadExtParams<T>& pad, OGDSL_SITE)
{
    ogdsl_sim::IssueDma(site, __func__, ogdsl_sim::DmaForm::PadExt, false, dst, src, params, pad);
}

template <typename T>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyExtParams& params, OGDSL_SITE)
{
    ogdsl_sim::IssueDma(site, __func__, ogdsl_sim::DmaForm::PadExt, true, src, dst, params);
}

template <typename T>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyParams& params,
                 const DataCopyPadParams& pad, OGDSL_SITE)
{
    ogdsl_sim::IssueDma(site, __func__, ogdsl_sim::DmaForm::Pad, false, dst, src, params, pad);
}

template <typename T>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& params, OGDSL_SITE)
{
    ogdsl_sim::IssueDma(site, __func__, ogdsl_sim::DmaForm::Pad, true, src, dst, params);
}
} // namespace AscendC
