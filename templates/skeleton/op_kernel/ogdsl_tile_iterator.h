// Divides the tiles among the cores, and iterates over those of this core.
#ifndef OGDSL_TILE_ITERATOR_H
#define OGDSL_TILE_ITERATOR_H

#include "ogdsl_tiling_data.h"
#include "ogdsl_vector.h"

namespace ogdsl {

// Consecutive elements of a tensor in GM.
struct TileSlice {
    int64_t offset = 0;
    int32_t count = 0;
};

__aicore__ inline int64_t GetFirstTileOfCore(const TilingData &tiling)
{
    return GetBlockIdx() * tiling.tilesPerCore + GetMinimum<int64_t>(GetBlockIdx(), tiling.remainingTileCount);
}

__aicore__ inline int64_t CountTilesOfCore(const TilingData &tiling)
{
    return tiling.tilesPerCore + (GetBlockIdx() < tiling.remainingTileCount ? 1 : 0);
}

// The iterator for tensors that all have the same shape. Its public functions are what ElementwisePipeline needs of any iterator.
class ContiguousTileIterator {
public:
    // Positions the iterator before the first tile of this core.
    template <class Tiling>
    __aicore__ inline void Init(const Tiling &tiling)
    {
        tiling_ = &tiling.common;
        remainingCount_ = CountTilesOfCore(*tiling_);
        slice_.offset = GetFirstTileOfCore(*tiling_) * tiling_->tileLength;
    }

    // Returns false if this core has no more tiles.
    __aicore__ inline bool MoveToNextTile()
    {
        slice_.offset += slice_.count;
        slice_.count = static_cast<int32_t>(GetMinimum<int64_t>(tiling_->tileLength, tiling_->elementCount - slice_.offset));
        return remainingCount_-- > 0;
    }

    // Whether the current tile needs elements of an input that are not in UB yet, and which elements to load then.
    __aicore__ inline bool NeedsCopyIn(int) const { return true; }
    __aicore__ inline const TileSlice &GetInputSlice(int) const { return slice_; }
    __aicore__ inline const TileSlice &GetOutputSlice() const { return slice_; }
    // The elements of an output in the largest tile.
    __aicore__ inline int32_t GetMaxOutputCount() const { return tiling_->tileLength; }

protected:
    const TilingData *tiling_;
    int64_t remainingCount_;
    TileSlice slice_;
};

} // namespace ogdsl

#endif
