// Iterates over the tiles of this core, and tracks which elements of each source a tile needs.
#ifndef OGDSL_BROADCAST_ITERATOR_H
#define OGDSL_BROADCAST_ITERATOR_H

#include "ogdsl_broadcast_tiling_data.h"
#include "ogdsl_tile_iterator.h"

namespace ogdsl {

// The schedule and the sources of a call, which each core unpacks from the tiling data.
template <int kSourceCount>
struct BroadcastPlan {
    TileSchedule schedule;
    Source sources[kSourceCount];
    int64_t innerLoopSteps[kSourceCount]; // The elements by which each source advances in a step of the innermost loop.

    template <class Packed>
    __aicore__ inline void Unpack(const Packed &packed, int32_t tileLength)
    {
        constexpr uint32_t kAxisMask = (1 << kAxisBitCount) - 1;
        schedule.rank = (packed.packedAxes & kAxisMask) + 1;
        schedule.splitAxis = packed.packedAxes >> kAxisBitCount & kAxisMask;
        for (int loop = 0; loop <= schedule.splitAxis; ++loop) {
            schedule.loopOrder[loop] = packed.packedAxes >> (loop + 2) * kAxisBitCount & kAxisMask;
        }
        uint64_t dims = packed.packedDims;
        for (int axis = 0; axis < schedule.rank; ++axis) {
            const int bitCount = packed.dimBitCounts[axis];
            schedule.dims[axis] = dims & ((static_cast<uint64_t>(1) << bitCount) - 1);
            dims >>= bitCount;
        }
        const int innerAxis = schedule.loopOrder[0];
        const int32_t innerStep = innerAxis == schedule.splitAxis ? tileLength : 1;
        for (int index = 0; index < kSourceCount; ++index) {
            const PackedSource &source = packed.sources[index];
            const int64_t innerCount = MultiplyDims(source.axisMask, schedule.splitAxis + 1, schedule.rank);
            const int64_t stride = innerCount * MultiplyDims(source.axisMask, innerAxis + 1, schedule.splitAxis + 1);
            const int64_t elementCount = stride * MultiplyDims(source.axisMask, 0, innerAxis + 1);
            sources[index] = {source.hasElements ? elementCount : 0, static_cast<int32_t>(innerCount), source.windowCount, source.axisMask};
            innerLoopSteps[index] = source.axisMask >> innerAxis & 1 ? stride * innerStep : 0;
        }
    }

private:
    __aicore__ inline int64_t MultiplyDims(uint8_t axisMask, int firstAxis, int endAxis) const
    {
        int64_t product = 1;
        for (int axis = firstAxis; axis < endAxis; ++axis) {
            if (axisMask >> axis & 1) {
                product *= schedule.dims[axis];
            }
        }
        return product;
    }
};

// The relation of one source to the current tile.
struct SourceState {
    TileSlice needed;         // The elements that the tile reads.
    TileSlice resident;       // The elements that were last loaded or computed: `needed`, or a window that contains it.
    bool hasMoved = false;    // `needed` differs from that of the previous tile.
    bool needsRefresh = true; // `resident` is loaded or computed for this tile.
};

// Computes the states of the sources for one tile after another. CopyIn runs one tile ahead of Compute, so it keeps the
// states of two tiles, and each is computed only once.
template <int kSourceCount>
class SourceTracker {
public:
    // Returns the states of a call with equal shapes, which refreshes every source that is present for each tile.
    template <int kInputCount>
    __aicore__ inline const SourceState *InitEqualShapes(const uint8_t *laneFlags)
    {
        for (int lane = 0; lane < kInputCount; ++lane) {
            states_[0][lane].needsRefresh = laneFlags[lane] & kLaneIsCopied;
        }
        return states_[0];
    }

    template <class Packed>
    __aicore__ inline void InitBroadcast(const Packed &packed, const TilingData &tiling)
    {
        tileLength_ = tiling.tileLength;
        plan_.Unpack(packed, tileLength_);
        const TileSchedule &schedule = plan_.schedule;
        int64_t tile = GetFirstTileOfCore(tiling);
        for (int loop = 0; loop < schedule.splitAxis; ++loop) {
            const int axis = schedule.loopOrder[loop];
            const int64_t tripCount = (schedule.dims[axis] + GetStep(axis) - 1) / GetStep(axis);
            const int64_t outerIndex = tile / tripCount;
            nextIndex_[axis] = (tile - outerIndex * tripCount) * GetStep(axis);
            tile = outerIndex;
        }
        // The outermost loop needs no division.
        const int outermostAxis = schedule.loopOrder[schedule.splitAxis];
        nextIndex_[outermostAxis] = tile * GetStep(outermostAxis);
        for (SourceState &state : states_[1]) {
            state.needed.offset = -1;
        }
    }

    // Returns the states for a tile of this core, which is the next one or one of the last two that were requested.
    __aicore__ inline const SourceState *GetStates(int64_t tile)
    {
        SourceState *states = states_[tile & 1];
        if (tile == computedCount_) {
            ++computedCount_;
            ComputeNextStates(states, states_[computedCount_ & 1]);
        }
        return states;
    }

    __aicore__ inline const BroadcastPlan<kSourceCount> &GetPlan() const { return plan_; }
    // The elements of a source in the largest tile.
    __aicore__ inline int32_t GetMaxCount(int source) const { return CountElements(plan_.sources[source], tileLength_); }

private:
    __aicore__ inline int64_t GetStep(int axis) const { return axis == plan_.schedule.splitAxis ? tileLength_ : 1; }

    // The elements of a source in a tile with `length` indices of the split axis.
    __aicore__ inline int32_t CountElements(const Source &source, int32_t length) const
    {
        return source.axisMask >> plan_.schedule.splitAxis & 1 ? length * source.innerCount : source.innerCount;
    }

    __aicore__ inline void ComputeNextStates(SourceState *states, const SourceState *previousStates)
    {
        const TileSchedule &schedule = plan_.schedule;
        const int splitAxis = schedule.splitAxis;
        const int32_t length = static_cast<int32_t>(GetMinimum<int64_t>(tileLength_, schedule.dims[splitAxis] - nextIndex_[splitAxis]));
        int64_t carrySteps[kSourceCount];
        if (!isInnerLoopStep_) {
            for (int index = 0; index < kSourceCount; ++index) {
                carrySteps[index] = ComputeOffset(plan_.sources[index]) - previousStates[index].needed.offset;
            }
        }
        const int64_t *steps = isInnerLoopStep_ ? plan_.innerLoopSteps : carrySteps;
        for (int index = 0; index < kSourceCount; ++index) {
            SourceState &state = states[index] = previousStates[index];
            if ((state.needsRefresh = state.hasMoved = steps[index] != 0)) {
                MoveState(state, plan_.sources[index], state.needed.offset + steps[index], length);
            }
        }
        int loop = 0;
        for (; loop <= splitAxis; ++loop) {
            const int axis = schedule.loopOrder[loop];
            if ((nextIndex_[axis] += GetStep(axis)) < schedule.dims[axis]) {
                break;
            }
            nextIndex_[axis] = 0;
        }
        isInnerLoopStep_ = loop == 0;
    }

    __aicore__ inline int64_t ComputeOffset(const Source &source) const
    {
        int64_t offset = 0;
        for (int axis = 0; axis <= plan_.schedule.splitAxis; ++axis) {
            if (source.axisMask >> axis & 1) {
                offset = offset * plan_.schedule.dims[axis] + nextIndex_[axis];
            }
        }
        return offset * source.innerCount;
    }

    __aicore__ inline void MoveState(SourceState &state, const Source &source, int64_t offset, int32_t length) const
    {
        state.needed = {offset, CountElements(source, length)};
        TileSlice &resident = state.resident;
        if (source.windowCount == 0) {
            state.needsRefresh = source.elementCount != 0;
            resident = state.needed;
        } else if (source.elementCount == 0 || (offset >= resident.offset && offset + state.needed.count <= resident.offset + resident.count)) {
            state.needsRefresh = false;
        } else {
            resident = {offset, static_cast<int32_t>(GetMinimum<int64_t>(source.windowCount, source.elementCount - offset))};
        }
    }

    BroadcastPlan<kSourceCount> plan_;
    int32_t tileLength_;
    int64_t computedCount_ = 0;
    int64_t nextIndex_[kMaxRank];  // The index of the next tile's first element, along the axes up to the split axis.
    bool isInnerLoopStep_ = false; // The next tile differs from the last one only in the innermost loop.
    SourceState states_[2][kSourceCount];
};

// Without a tracker, it iterates over tensors of equal shapes.
template <int kSourceCount>
class BroadcastTileIterator : public ContiguousTileIterator {
public:
    __aicore__ inline void SetFixedStates(const SourceState *states) { states_ = states; }
    __aicore__ inline void SetTracker(SourceTracker<kSourceCount> &tracker) { tracker_ = &tracker; }
    __aicore__ inline bool IsBroadcast() const { return tracker_ != nullptr; }

    // Returns false if this core has no more tiles.
    __aicore__ inline bool MoveToNextTile()
    {
        if (!IsBroadcast()) {
            return ContiguousTileIterator::MoveToNextTile();
        }
        if (remainingCount_-- <= 0) {
            return false;
        }
        states_ = tracker_->GetStates(nextTile_++);
        slice_ = states_[kSourceCount - 1].needed;
        return true;
    }

    // These two also apply to a region, whose source index follows those of the inputs.
    __aicore__ inline bool NeedsCopyIn(int source) const { return states_[source].needsRefresh; }
    __aicore__ inline const TileSlice &GetInputSlice(int source) const { return IsBroadcast() ? states_[source].resident : slice_; }
    __aicore__ inline int32_t GetMaxOutputCount() const { return IsBroadcast() ? tracker_->GetMaxCount(kSourceCount - 1) : tiling_->tileLength; }
    __aicore__ inline const SourceState &GetState(int source) const { return states_[source]; }

private:
    SourceTracker<kSourceCount> *tracker_ = nullptr;
    const SourceState *states_;
    int64_t nextTile_ = 0;
};

} // namespace ogdsl

#endif
