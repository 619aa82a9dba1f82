// The pipeline of every kernel: Init, then Process, which runs CopyIn, Compute and CopyOut for each tile.
//
// A kernel class derives from ElementwisePipeline and defines Compute(). Compute() calls AllocOutput() and CopyOut() for
// each output, so that one output is stored while the next is computed.
#ifndef OGDSL_ELEMENTWISE_H
#define OGDSL_ELEMENTWISE_H

#include "ogdsl_tile_iterator.h"
#include "ogdsl_ub_map.h"

namespace ogdsl {

template <class Kernel, class Layout, class TileIterator = ContiguousTileIterator>
class ElementwisePipeline {
    using Inputs = typename Layout::Inputs;
    using Outputs = typename Layout::Outputs;
    using Tiling = typename Layout::Tiling;

public:
    __aicore__ inline ElementwisePipeline() {}

    __aicore__ inline void Init(GM_ADDR const (&inputs)[Inputs::kCount], GM_ADDR const (&outputs)[Outputs::kCount], const Tiling &tiling, TPipe &pipe)
    {
        tiling_ = &tiling;
        tiles_.Init(tiling);
        ub_.InitBuffers(pipe, tiling.common, inputQueue_, outputQueue_);
        for (int lane = 0; lane < Inputs::kCount; ++lane) {
            inputsGm_[lane].SetGlobalBuffer(inputs[lane]);
            if (tiling.laneFlags[lane] & kLaneBypassesL2) {
                inputsGm_[lane].SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE);
            }
        }
        for (int lane = 0; lane < Outputs::kCount; ++lane) {
            outputsGm_[lane].SetGlobalBuffer(outputs[lane]);
        }
    }

    __aicore__ inline void Process()
    {
        // CopyIn runs one tile ahead of Compute.
        TileIterator nextTile = tiles_;
        if (!nextTile.MoveToNextTile()) {
            return;
        }
        CopyIn(nextTile);
        // This keeps infinity and NaN in half and bfloat16_t results, even if the calling process is in saturation mode.
        AscendCUtils::SetOverflow(1);
        Kernel &kernel = *static_cast<Kernel *>(this);
        kernel.BuildTables();
        // If all inputs are widened into the work buffer, their queue buffer is free for the next load before Compute.
        constexpr bool kWidensAllInputs = Inputs::kTotalHalfSlots == Inputs::kNarrowCount;
        while (tiles_.MoveToNextTile()) {
            if (nextTile.MoveToNextTile()) {
                CopyIn(nextTile);
            }
            inputBuffer_ = inputQueue_.template DeQue<uint8_t>();
            ConvertInputs<0>();
            if constexpr (kWidensAllInputs) {
                inputQueue_.FreeTensor(inputBuffer_);
            }
            kernel.Compute();
            if constexpr (!kWidensAllInputs) {
                inputQueue_.FreeTensor(inputBuffer_);
            }
        }
    }

    // Builds the offset tables that all tiles share, while the first tile is being loaded. A derived class may add its own.
    __aicore__ inline void BuildTables() const
    {
        if constexpr (Layout::kInterleaveSlots > 0) {
            Layout::Interleaver::BuildTable(ub_.GetInterleaveTable(), {ub_.GetInterleavePlane(0), ub_.GetInterleavePlane(1)},
                                            tiles_.GetMaxOutputCount(), GetTileCapacity());
        }
    }

protected:
    // The elements of the current tile, and the elements that a slot can hold.
    __aicore__ inline int32_t GetElementCount() const { return tiles_.GetOutputSlice().count; }
    __aicore__ inline int32_t GetTileCapacity() const { return tiling_->common.tileCapacity; }

    template <int kLane, int kPlane = 0>
    __aicore__ inline UbTensor GetInput() const
    {
        return ub_.template GetInput<kLane, kPlane>(inputBuffer_);
    }

    template <int kLane, int kPlane = 0>
    __aicore__ inline UbTensor GetOutput() const
    {
        return ub_.template GetOutput<kLane, kPlane>(outputBuffer_);
    }

    __aicore__ inline UbTensor GetScratch(int index) const { return ub_.GetScratch(index, false); }
    __aicore__ inline UbTensor GetStaggeredScratch(int index) const { return ub_.GetScratch(index, true); }
    __aicore__ inline MaskTensor GetMask(int index) const { return ub_.GetMask(index); }

    // Makes the slots of an output available, and returns that of its first plane.
    template <int kLane>
    __aicore__ inline UbTensor AllocOutput()
    {
        if constexpr (UbMap<Layout>::template IsOutputInWorkBuffer<kLane>()) {
            // The conversion of the previous output may still be reading the same slot.
            PipeBarrier<PIPE_V>();
        } else {
            outputBuffer_ = outputQueue_.template AllocTensor<uint8_t>();
        }
        return GetOutput<kLane>();
    }

    // Converts an output to its storage type, which may overwrite the spare slots, and copies it to GM.
    // Each output has a queue cycle of its own: on the 910B2, the second of two outputs in one buffer was reported lost.
    template <int kLane>
    __aicore__ inline void CopyOut(const UbTensor &firstSpare = UbTensor(), const UbTensor &secondSpare = UbTensor())
    {
        if constexpr (UbMap<Layout>::template IsOutputInWorkBuffer<kLane>()) {
            outputBuffer_ = outputQueue_.template AllocTensor<uint8_t>();
        }
        ConvertOutput<kLane>(firstSpare, secondSpare);
        outputQueue_.EnQue(outputBuffer_);
        outputBuffer_ = outputQueue_.template DeQue<uint8_t>();
        if (tiling_->laneFlags[Inputs::kCount + kLane] & kLaneIsCopied) {
            constexpr int kBytes = LaneStorage<Outputs, kLane>::kBytes;
            const TileSlice &slice = tiles_.GetOutputSlice();
            const int64_t rowOffset = Layout::kPacksOutputs ? kLane * tiling_->common.elementCount : 0;
            DataCopyPad(outputsGm_[kLane][(rowOffset + slice.offset) * kBytes], outputBuffer_, DescribeBurst(slice.count * kBytes));
        }
        outputQueue_.FreeTensor(outputBuffer_);
    }

    const Tiling *tiling_;
    TileIterator tiles_;
    UbMap<Layout> ub_;

private:
    __aicore__ inline static DataCopyExtParams DescribeBurst(uint32_t bytes) { return DataCopyExtParams(1, bytes, 0, 0, 0); }

    __aicore__ inline void CopyIn(const TileIterator &tile)
    {
        const RawTensor buffer = inputQueue_.template AllocTensor<uint8_t>();
        CopyInLanes<0>(buffer, tile);
        inputQueue_.EnQue(buffer);
    }

    template <int kLane>
    __aicore__ inline void CopyInLanes(const RawTensor &buffer, const TileIterator &tile)
    {
        if constexpr (kLane < Inputs::kCount) {
            constexpr int kBytes = LaneStorage<Inputs, kLane>::kBytes;
            if (kBytes != 0 && tile.NeedsCopyIn(kLane)) {
                const TileSlice &slice = tile.GetInputSlice(kLane);
                const DataCopyPadExtParams<uint8_t> noPadding(false, 0, 0, 0);
                DataCopyPad(ub_.template GetCopyInBuffer<kLane>(buffer), inputsGm_[kLane][slice.offset * kBytes],
                            DescribeBurst(slice.count * kBytes), noPadding);
            }
            CopyInLanes<kLane + 1>(buffer, tile);
        }
    }

    // Converts each newly loaded input from kLane on to 32-bit planes. The scratch slots hold no values yet.
    template <int kLane>
    __aicore__ inline void ConvertInputs() const
    {
        if constexpr (kLane < Inputs::kCount) {
            using Lane = LaneStorage<Inputs, kLane>;
            if constexpr (Lane::kIsNarrow || Lane::kIsWide) {
                // No queue protects the slot of a widened input, and Compute() may write to it even if it is not reloaded.
                if (Lane::kIsNarrow || tiles_.NeedsCopyIn(kLane)) {
                    PipeBarrier<PIPE_V>();
                }
                if (tiles_.NeedsCopyIn(kLane)) {
                    const RawTensor loaded = ub_.template GetCopyInBuffer<kLane>(inputBuffer_);
                    const int32_t count = tiles_.GetInputSlice(kLane).count;
                    if constexpr (Lane::kIsNarrow) {
                        Lane::WidenTile(GetInput<kLane>(), loaded, GetScratch(0), count);
                    } else {
                        Layout::Interleaver::SplitPairs({GetInput<kLane, 0>(), GetInput<kLane, 1>()}, loaded,
                                                        {GetScratch(0), GetStaggeredScratch(1)}, count);
                    }
                    PipeBarrier<PIPE_V>();
                }
            }
            ConvertInputs<kLane + 1>();
        }
    }

    template <int kLane>
    __aicore__ inline void ConvertOutput(const UbTensor &firstSpare, const UbTensor &secondSpare) const
    {
        using Lane = LaneStorage<Outputs, kLane>;
        if constexpr (Lane::kIsNarrow || Lane::kIsWide) {
            PipeBarrier<PIPE_V>();
            if constexpr (Lane::kIsNarrow) {
                Lane::NarrowTile(outputBuffer_, GetOutput<kLane>(), firstSpare, GetElementCount());
            } else {
                const UbTensor planes[] = {GetOutput<kLane, 0>(), GetOutput<kLane, 1>()};
                if constexpr (Layout::kInterleaveSlots > 0) {
                    Layout::Interleaver::JoinPlanes(outputBuffer_, planes, ub_.GetInterleaveTable(), GetElementCount());
                } else {
                    Layout::Interleaver::JoinPlanes(outputBuffer_, planes, {firstSpare, secondSpare}, GetElementCount());
                }
            }
        }
    }

    GlobalTensor<uint8_t> inputsGm_[Inputs::kCount];
    GlobalTensor<uint8_t> outputsGm_[Outputs::kCount];
    // The input queue has a depth of 2, because the next tile is enqueued before the current one is dequeued.
    TQue<TPosition::VECIN, 2> inputQueue_;
    TQue<TPosition::VECOUT, 1> outputQueue_;
    RawTensor inputBuffer_;
    RawTensor outputBuffer_;
};

} // namespace ogdsl

#endif
