// The addresses of a kernel's slots. A slot holds one tile of 32-bit values, or of 16-bit values if the kernel has no wider ones.
//
// The compiler decides how many slots there are, and writes that into the Layout struct at the top of the kernel. The
// host chooses their size. This class places them in three buffers:
//   each input queue buffer    every input lane in its storage type, so that all inputs share one pair of events
//   each output queue buffer   one output lane at a time
//   the work buffer            scratch, widened inputs, an output before narrowing, interleaving, broadcasting, masks
//
// Two operands that start in the same half of UB's bank groups are read at half speed. A slot may therefore be
// staggered, which moves its start to the other half.
#ifndef OGDSL_UB_MAP_H
#define OGDSL_UB_MAP_H

#include "ogdsl_storage.h"
#include "ogdsl_tiling_data.h"

namespace ogdsl {

constexpr int kBufferCount = 2;

// The members that a kernel's Layout inherits unless it needs other values.
struct LayoutDefaults {
    static constexpr int kInterleaveSlots = 0;     // The two planes and the offset table of a Gather interleave.
    static constexpr int kMaskCount = 0;
    static constexpr uint64_t kStaggeredInputs = 0; // Bit i is set if the slot of input i is staggered.
    static constexpr bool kPacksOutputs = false;    // Whether the outputs are the rows of one tensor.
};

template <class Layout>
class UbMap {
    using Inputs = typename Layout::Inputs;
    using Outputs = typename Layout::Outputs;

    static constexpr int kWidenedInputsStart = Layout::kScratchSlots;
    static constexpr int kNarrowOutputStart = kWidenedInputsStart + Inputs::kNarrowCount;
    static constexpr int kInterleaveStart = kNarrowOutputStart + (Outputs::kNarrowCount > 0);
    static constexpr int kBroadcastStart = kInterleaveStart + Layout::kInterleaveSlots;

    static_assert(kBufferCount * Inputs::kTotalHalfSlots / 2 + Inputs::kNarrowCount <= Layout::kInputSlots,
                  "the input types need more slots than the layout has");
    static_assert(kBufferCount * Outputs::kMaxHalfSlots / 2 + (Outputs::kNarrowCount > 0) <= Layout::kOutputSlots,
                  "the output types need more slots than the layout has");

public:
    template <class InputQueue, class OutputQueue>
    __aicore__ inline void InitBuffers(TPipe &pipe, const TilingData &tiling, InputQueue &inputQueue, OutputQueue &outputQueue)
    {
        slotBytes_ = tiling.slotBytes;
        maskBytes_ = tiling.maskBytes;
        masksOffset_ = (kBroadcastStart + tiling.broadcastSlotCount) * slotBytes_;
        // Each buffer starts at the first bank group, so the bank groups of a slot follow from its offset in its buffer.
        const int32_t inputBytes = Inputs::kTotalHalfSlots == 0 ? 1 : Inputs::kTotalHalfSlots * slotBytes_ / 2;
        pipe.InitBuffer(inputQueue, kBufferCount, RoundUp(inputBytes, kBankCycleBytes));
        pipe.InitBuffer(outputQueue, kBufferCount, RoundUp(Outputs::kMaxHalfSlots * slotBytes_ / 2, kBankCycleBytes));
        const int32_t workBytes = masksOffset_ + Layout::kMaskCount * maskBytes_;
        if (workBytes > 0) {
            pipe.InitBuffer(workBuffer_, workBytes);
            work_ = workBuffer_.template Get<uint8_t>();
        }
    }

    // The destination of an input's DMA. For a lane that is not converted, this is already the slot that Compute() reads.
    template <int kLane>
    __aicore__ inline RawTensor GetCopyInBuffer(const RawTensor &queueBuffer) const
    {
        using Lane = LaneStorage<Inputs, kLane>;
        if constexpr (Lane::kBytes != 0 && !Lane::kIsNarrow && !Lane::kIsWide) {
            return As<uint8_t>(GetInput<kLane, 0>(queueBuffer));
        } else {
            return queueBuffer[GetInputOffset<kLane>()];
        }
    }

    template <int kLane, int kPlane>
    __aicore__ inline UbTensor GetInput(const RawTensor &queueBuffer) const
    {
        constexpr bool kIsStaggered = kPlane == 1 || (Layout::kStaggeredInputs >> kLane & 1);
        if constexpr (LaneStorage<Inputs, kLane>::kIsNarrow) {
            return GetWorkSlot(kNarrowOutputStart - LanesFrom<Inputs, kLane>::kNarrowCount, kIsStaggered);
        } else {
            return GetSlot(queueBuffer, GetInputOffset<kLane>() + kPlane * slotBytes_, kIsStaggered);
        }
    }

    // Whether an output is computed in the work buffer, and reaches its queue buffer only when it is converted.
    template <int kLane>
    __aicore__ inline static constexpr bool IsOutputInWorkBuffer()
    {
        return LaneStorage<Outputs, kLane>::kIsNarrow || (LaneStorage<Outputs, kLane>::kIsWide && Layout::kInterleaveSlots > 0);
    }

    template <int kLane, int kPlane>
    __aicore__ inline UbTensor GetOutput(const RawTensor &queueBuffer) const
    {
        if constexpr (LaneStorage<Outputs, kLane>::kIsNarrow) {
            return GetWorkSlot(kNarrowOutputStart, false);
        } else if constexpr (IsOutputInWorkBuffer<kLane>()) {
            return GetInterleavePlane(kPlane);
        } else {
            return GetSlot(queueBuffer, kPlane * slotBytes_, kPlane == 1);
        }
    }

    __aicore__ inline UbTensor GetScratch(int index, bool isStaggered) const { return GetWorkSlot(index, isStaggered); }
    __aicore__ inline UbTensor GetInterleavePlane(int plane) const { return GetWorkSlot(kInterleaveStart + plane, plane == 1); }
    __aicore__ inline UbTensor GetInterleaveTable() const { return GetWorkSlot(kInterleaveStart + 2, false); }
    __aicore__ inline UbTensor GetBroadcastSlot(int index, bool isStaggered) const { return GetWorkSlot(kBroadcastStart + index, isStaggered); }
    __aicore__ inline MaskTensor GetMask(int index) const { return work_[masksOffset_ + index * maskBytes_]; }

private:
    template <int kLane>
    __aicore__ inline int32_t GetInputOffset() const
    {
        return (Inputs::kTotalHalfSlots - LanesFrom<Inputs, kLane>::kTotalHalfSlots) * slotBytes_ / 2;
    }

    __aicore__ inline UbTensor GetWorkSlot(int index, bool isStaggered) const { return GetSlot(work_, index * slotBytes_, isStaggered); }

    // Skips kStaggerBytes if `offset` is in the wrong half of the bank groups.
    __aicore__ inline static UbTensor GetSlot(const RawTensor &buffer, int32_t offset, bool isStaggered)
    {
        return As<float>(buffer[offset + ((offset ^ (isStaggered ? kStaggerBytes : 0)) & kStaggerBytes)]);
    }

    TBuf<TPosition::VECCALC> workBuffer_;
    RawTensor work_;
    int32_t slotBytes_;
    int32_t maskBytes_;
    int32_t masksOffset_;
};

} // namespace ogdsl

#endif
