// 1000 float Adds of 64 repeats, on operands at chosen UB addresses. It moves no data.
#include "kernel_operator.h"

struct BankTiling {
    uint32_t dst, src0, src1; // in bytes
    uint8_t src0BlockStride, src0RepeatStride;
};

extern "C" __global__ __aicore__ void bank(GM_ADDR workspace, GM_ADDR tiling)
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    REGISTER_TILING_DEFAULT(BankTiling);
    GET_TILING_DATA_WITH_STRUCT(BankTiling, t, tiling);
    AscendC::TPipe pipe;
    AscendC::TBuf<AscendC::TPosition::VECCALC> buffer;
    pipe.InitBuffer(buffer, 144 * 1024);
    const AscendC::LocalTensor<float> ub = buffer.Get<float>();
    const AscendC::BinaryRepeatParams strides{1, t.src0BlockStride, 1, 8, t.src0RepeatStride, 8};
    const uint64_t lanes = 64;
    for (int iteration = 0; iteration < 1000; ++iteration) {
        AscendC::Add(ub[t.dst / 4], ub[t.src0 / 4], ub[t.src1 / 4], lanes, 64, strides);
        AscendC::PipeBarrier<PIPE_V>();
    }
}
