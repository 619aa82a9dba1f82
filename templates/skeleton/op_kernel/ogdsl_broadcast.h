// Extends the pipeline of ogdsl_elementwise.h to inputs of different shapes.
//
// Compute() is divided into regions, by the inputs that their values depend on. A region runs at the shape of those
// inputs, and only when they change. It reads the values of inputs and earlier regions through BroadcastValue().
#ifndef OGDSL_BROADCAST_H
#define OGDSL_BROADCAST_H

#include "ogdsl_broadcast_iterator.h"
#include "ogdsl_broadcaster.h"
#include "ogdsl_elementwise.h"

namespace ogdsl {

template <class Kernel, class Layout, class TileIterator = BroadcastTileIterator<Layout::Inputs::kCount + Layout::kRegionCount>>
class BroadcastPipeline : public ElementwisePipeline<Kernel, Layout, TileIterator> {
    using Base = ElementwisePipeline<Kernel, Layout, TileIterator>;

public:
    __aicore__ inline BroadcastPipeline() {}

    __aicore__ inline void Init(GM_ADDR const (&inputs)[Layout::Inputs::kCount], GM_ADDR const (&outputs)[Layout::Outputs::kCount],
                                const typename Layout::Tiling &tiling, TPipe &pipe)
    {
        Base::Init(inputs, outputs, tiling, pipe);
        tiles_.SetFixedStates(tracker_.template InitEqualShapes<Layout::Inputs::kCount>(tiling.laneFlags));
    }

    // Makes the kernel broadcast its inputs. It is called after Init(), unless the shapes are equal.
    template <class Packed>
    __aicore__ inline void InitBroadcast(const Packed &packed)
    {
        tracker_.InitBroadcast(packed, tiling_->common);
        edges_ = packed.edges;
        tiles_.SetTracker(tracker_);
    }

    __aicore__ inline void BuildTables() const
    {
        const auto &plan = tracker_.GetPlan();
        for (int index = 0; tiles_.IsBroadcast() && index < Layout::kEdgeCount; ++index) {
            const BroadcastEdge &edge = edges_[index];
            if (edge.buildsTable) {
                const OffsetTable offsets = DescribeOffsets(plan.sources[edge.from], plan.sources[edge.to], plan.schedule, tiling_->common.tileLength);
                MakeBroadcaster(edge, ub_.GetBroadcastSlot(edge.resultSlot, false)).BuildTable(offsets, tracker_.GetMaxCount(edge.to));
            }
        }
        Base::BuildTables();
    }

protected:
    // Whether a region other than the last must run for the current tile, and on how many elements.
    __aicore__ inline bool NeedsRegion(int region) const { return tiles_.NeedsCopyIn(Layout::Inputs::kCount + region); }
    __aicore__ inline int32_t GetRegionElementCount(int region) const { return tiles_.GetInputSlice(Layout::Inputs::kCount + region).count; }

    // Returns `value` at the shape of the region that reads it through an edge. With equal shapes, that is `value` itself.
    // Otherwise it is a broadcast slot, which is rewritten only when the tile needs other elements of the value.
    __aicore__ inline UbTensor BroadcastValue(int edgeIndex, const UbTensor &value) const
    {
        if (!tiles_.IsBroadcast()) {
            return value;
        }
        const BroadcastEdge &edge = edges_[edgeIndex];
        if (edge.mode == BroadcastMode::kNone) {
            return value;
        }
        const UbTensor result = ub_.GetBroadcastSlot(edge.resultSlot, GetAddress(value) & kStaggerBytes);
        if (tiles_.GetState(edge.from).hasMoved) {
            RewriteResult(edge, result, value);
        }
        return result;
    }

    using Base::tiles_;
    using Base::tiling_;
    using Base::ub_;

private:
    __aicore__ inline Broadcaster MakeBroadcaster(const BroadcastEdge &edge, const UbTensor &result) const
    {
        return Broadcaster(edge, result, ub_.GetBroadcastSlot(edge.tableSlot, false), tiling_->common);
    }

    __aicore__ inline void RewriteResult(const BroadcastEdge &edge, const UbTensor &result, const UbTensor &value) const
    {
        const auto &plan = tracker_.GetPlan();
        const Source &source = plan.sources[edge.from];
        const SourceState &state = tiles_.GetState(edge.from);
        // A value that is constant along the split axis may later serve a tile that is longer than the current one.
        int32_t count = tiles_.GetState(edge.to).needed.count;
        if (!(source.axisMask >> plan.schedule.splitAxis & 1)) {
            count = tracker_.GetMaxCount(edge.to);
        }
        UbTensor resident = value;
        uint32_t byteOffset = 0;
        PipeBarrier<PIPE_V>();
        if (source.windowCount != 0) {
            // A window is copied to a slot of its own, because Compute() reuses the slot of `value`.
            resident = ub_.GetBroadcastSlot(edge.resultSlot - 1, false);
            byteOffset = static_cast<uint32_t>((state.needed.offset - state.resident.offset) * sizeof(float));
            if (state.needsRefresh) {
                CopyTensor(resident, value, state.resident.count);
                PipeBarrier<PIPE_V>();
            }
        }
        MakeBroadcaster(edge, result).BroadcastFrom(resident, byteOffset, count);
        PipeBarrier<PIPE_V>();
    }

    SourceTracker<Layout::Inputs::kCount + Layout::kRegionCount> tracker_;
    const BroadcastEdge *edges_;
};

} // namespace ogdsl

#endif
