// TransDataTo5HD on 32-bit elements, which both interleaving and broadcasting use as a transposition.
#ifndef OGDSL_TRANSPOSE_H
#define OGDSL_TRANSPOSE_H

#include "ogdsl_vector.h"

namespace ogdsl {

// The addresses of the 16 blocks that one repeat reads or writes, and the blocks by which each advances in a repeat.
struct BlockList {
    uint64_t addresses[16];
    uint16_t stride;
};

// The block whose index is kIndex rotated left by kRotation bits, among 8 blocks from `first` and 8 from `second`.
template <int kRotation, int kIndex>
__aicore__ inline uint64_t GetBlockAddress(uint64_t first, uint64_t second)
{
    constexpr int kBlock = (kIndex << kRotation | kIndex >> (4 - kRotation)) & 15;
    return (kBlock < 8 ? first : second) + kBlock % 8 * kBlockBytes;
}

// The indices are template arguments, so each address takes the scalar unit one addition.
template <int kRotation, int... kIndices>
__aicore__ inline BlockList ListBlocksAt(uint64_t first, uint64_t second, uint16_t stride)
{
    return {{GetBlockAddress<kRotation, kIndices>(first, second)..., GetBlockAddress<kRotation, kIndices + 8>(first, second)...}, stride};
}

// 8 blocks from `first` and then 8 from `second`. Entry i is the block at i rotated left by kRotation, as a 4-bit number.
template <int kRotation = 0>
__aicore__ inline BlockList ListBlocks(uint64_t first, uint64_t second, uint16_t stride = 8)
{
    return ListBlocksAt<kRotation, 0, 1, 2, 3, 4, 5, 6, 7>(first, second, stride);
}

// The same for 16 consecutive blocks.
template <int kRotation = 0>
__aicore__ inline BlockList ListBlocks(uint64_t address)
{
    return ListBlocks<kRotation>(address, address + 8 * kBlockBytes, 16);
}

template <int kRotation = 0>
__aicore__ inline BlockList ListBlocks(const UbTensor (&halves)[2])
{
    return ListBlocks<kRotation>(GetAddress(halves[0]), GetAddress(halves[1]));
}

// Element j of source block k moves to element k % 8 of destination block 2j + k / 8. In other words, the 7-bit index of
// each element within a repeat is rotated left by 4 bits.
__aicore__ inline void TransposeBlocks(BlockList destination, BlockList source, int32_t repeatCount)
{
    // With one repeat, the instruction adds the strides before it starts.
    const uint16_t destinationStride = repeatCount == 1 ? 0 : destination.stride;
    const uint16_t sourceStride = repeatCount == 1 ? 0 : source.stride;
    const TransDataTo5HDParams parameters(false, false, static_cast<uint8_t>(repeatCount), destinationStride, sourceStride);
    TransDataTo5HD<float>(destination.addresses, source.addresses, parameters);
}

} // namespace ogdsl

#endif
