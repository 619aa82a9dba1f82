// Calls a slow path of the maths library, such as the argument reduction of sin for large angles, on the tiles that need it.
#ifndef OGDSL_SLOW_PATH_H
#define OGDSL_SLOW_PATH_H

#include "ogdsl_vector.h"

namespace ogdsl {

template <HardEvent kEvent>
__aicore__ inline void SetAndWaitFlag()
{
    const event_t id = static_cast<event_t>(GetTPipePtr()->FetchEventID(kEvent));
    SetFlag<kEvent>(id);
    WaitFlag<kEvent>(id);
}

// Returns the maximum of `count` values, which is NaN if any of them is. It waits for the vector pipe.
__aicore__ inline float ReadMaximum(const UbTensor &values, int32_t count, const UbTensor &spare, int32_t tileCapacity)
{
    // Each pass reduces every block to one value, and writes to the half of `spare` that it does not read.
    UbTensor source = values;
    int32_t start = 0;
    SetMaskCount();
    while (true) {
        SetVectorMask<float, MaskMode::COUNTER>(0, count);
        BlockReduceMax<float, false>(spare[start], source, 1, MASK_PLACEHOLDER, 1, 1, kBlockElements);
        source = spare[start];
        start = tileCapacity / 2 - start;
        count = DivideRoundingUp(count, kBlockElements);
        if (count == 1) {
            break;
        }
        PipeBarrier<PIPE_V>();
    }
    SetMaskNorm();
    ResetMask();
    SetAndWaitFlag<HardEvent::V_S>();
    const float maximum = source.GetValue(0);
    SetAndWaitFlag<HardEvent::S_V>();
    return maximum;
}

// Where operands[0] exceeds `threshold`, replaces the last operands by the results of SlowPath.
//
// A slow path needs more scratch tensors than there are spare slots, so it divides each spare slot into strips, and
// processes the tile one strip at a time.
template <class SlowPath, int kOperandCount, int kSpareCount>
__aicore__ inline void RunSlowPathIfExceeds(float threshold, const UbTensor (&operands)[kOperandCount],
                                            const UbTensor (&spares)[kSpareCount], int32_t count, int32_t tileCapacity)
{
    // A NaN hides the other values from the maximum, so it takes the slow path too.
    if (ReadMaximum(operands[0], count, spares[0], tileCapacity) <= threshold) {
        return;
    }
    constexpr int kStripsPerSlot = (SlowPath::kScratchCount + kSpareCount - 1) / kSpareCount;
    const int32_t stripLength = tileCapacity / kStripsPerSlot / kRepeatElements * kRepeatElements;
    UbTensor scratch[SlowPath::kScratchCount];
    for (int index = 0; index < SlowPath::kScratchCount; ++index) {
        scratch[index] = spares[index / kStripsPerSlot][index % kStripsPerSlot * stripLength];
    }
    for (int32_t start = 0; start < count; start += stripLength) {
        UbTensor strips[kOperandCount];
        for (int index = 0; index < kOperandCount; ++index) {
            strips[index] = operands[index][start];
        }
        SlowPath::Compute(threshold, strips, scratch, GetMinimum(stripLength, count - start));
    }
    PipeBarrier<PIPE_V>();
}

} // namespace ogdsl

#endif
