// The tiling data that only a call with broadcast inputs has. The host includes this file too, so it is C++11.
//
// Adjacent axes of the result are merged if every input is broadcast along both or along neither, so equal shapes have
// one axis. A tile is a range of one axis, the split axis, together with all the axes after it. It is therefore
// contiguous in the result and in every input.
#ifndef OGDSL_BROADCAST_TILING_DATA_H
#define OGDSL_BROADCAST_TILING_DATA_H

#include "ogdsl_tiling_data.h"

namespace ogdsl {

// The merged axes, and the order in which the tiles are visited.
struct TileSchedule {
    int64_t dims[kMaxRank];
    uint8_t rank;
    uint8_t splitAxis;
    uint8_t loopOrder[kMaxRank]; // The axes up to and including the split axis, from the innermost loop outward.
};

// A source is an input or a region of Compute(). It has the axes of the result, and is broadcast along some of them.
// It is loaded or computed only when a tile needs elements that are not in UB yet.
struct Source {
    int64_t elementCount; // It is 0 for an input that is absent or unused.
    int32_t innerCount;   // Its elements in the axes after the split axis.
    int32_t windowCount;  // If it is not 0, this many elements are loaded or computed at once, for several tiles.
    uint8_t axisMask;     // Bit a is set if the source varies along axis a. Along the other axes its stride is 0.
};

// How the value of a BroadcastEdge reaches the shape of the region that reads it.
enum class BroadcastMode : uint8_t {
    kNone,          // Both sources have the same elements, so the value is read where it is.
    kCopy,          // Both have the same elements, but the value is copied because later tiles need it too.
    kTranspose,     // Each element fills one short row.
    kRuns,          // Each element fills a run of at least one block.
    kUnalignedRuns, // The same with many runs that end inside blocks. The slot after tableSlot belongs to the table too.
    kPeriodic,      // The result repeats after runLength elements, which are gathered and then copied.
    kBlocks,        // Every block of the result is a block of the value.
    kGather,        // Every element is gathered through an offset table.
};

// A value that a region reads from an earlier source. Its slots are indices among the broadcast slots.
struct BroadcastEdge {
    uint8_t from;
    uint8_t to;
    BroadcastMode mode;
    bool buildsTable;     // Edges with the same pattern share a table, which the first of them builds.
    uint16_t runLength;   // The adjacent elements of `to` that share one element of `from`, or the period of kPeriodic.
    uint16_t granularity; // The elements for each entry of the offset table: 1, one block or one run.
    uint16_t resultSlot;  // If `from` has a window, the slot before this one holds it.
    uint16_t tableSlot;
};

// The fields of a Source that the kernel cannot derive from the schedule.
struct PackedSource {
    uint16_t windowCount;
    uint8_t axisMask;
    bool hasElements;
};

constexpr int kAxisBitCount = 3;
static_assert(kMaxRank <= 1 << kAxisBitCount, "kAxisBitCount bits cannot hold the index of every axis");

// The sources are the inputs and then the regions. The last region has the shape of the result.
template <int kSourceCount, int kEdgeCount>
struct BroadcastTilingData {
    static_assert(kSourceCount <= 256, "BroadcastEdge cannot hold the index of every source");

    // The dimensions as bit fields, with axis 0 in the lowest bits. They fit, because their product is below 2^50.
    uint64_t packedDims;
    uint8_t dimBitCounts[kMaxRank];
    // From the lowest bits on, kAxisBitCount bits each: the last axis, the split axis, and the entries of loopOrder.
    uint32_t packedAxes;
    PackedSource sources[kSourceCount];
    BroadcastEdge edges[kEdgeCount > 0 ? kEdgeCount : 1];
};

} // namespace ogdsl

#endif
