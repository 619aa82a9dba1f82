// The 64-bit storage types, which are computed as two 32-bit planes: real and imaginary, or low and high.
//
// An interleaver converts between pairs and planes. ogdsl_gather_interleaver.h has an alternative to the one here.
#ifndef OGDSL_WIDE_TYPES_H
#define OGDSL_WIDE_TYPES_H

#include "ogdsl_storage.h"
#include "ogdsl_transpose.h"

namespace ogdsl {

// The storage type of complex64.
struct Complex {
    float re;
    float im;
};

template <>
struct Storage<Complex> : StorageSize<8> {};
template <>
struct Storage<int64_t> : StorageSize<8> {};

// Two transpositions rotate the 7-bit index of a value by one bit, which moves the bit that selects the plane from the
// top of the index to its bottom. The pairs may occupy the same slots as the planes.
struct TransposeInterleaver {
    __aicore__ inline static void JoinPlanes(const RawTensor &pairs, const UbTensor (&planes)[2], const UbTensor (&spares)[2], int32_t count)
    {
        const int32_t repeatCount = CountRepeats(count);
        const BlockList spare = ListBlocks(spares);
        TransposeBlocks(spare, ListBlocks(planes), repeatCount);
        PipeBarrier<PIPE_V>();
        TransposeBlocks(ListBlocks(GetAddress(pairs)), spare, repeatCount);
    }

    // The inverse permutation is the same two transpositions, on reordered blocks.
    __aicore__ inline static void SplitPairs(const UbTensor (&planes)[2], const RawTensor &pairs, const UbTensor (&spares)[2], int32_t count)
    {
        const int32_t repeatCount = CountRepeats(count);
        TransposeBlocks(ListBlocks(spares), ListBlocks<1>(GetAddress(pairs)), repeatCount);
        PipeBarrier<PIPE_V>();
        TransposeBlocks(ListBlocks<3>(planes), ListBlocks<2>(spares), repeatCount);
    }
};

} // namespace ogdsl

#endif
