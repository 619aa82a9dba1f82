#include "kernel_operator.h"
using namespace AscendC;

extern "C" __global__ __aicore__ void twice(GM_ADDR x, GM_ADDR y, uint32_t count)
{
    GlobalTensor<float> from, to;
    from.SetGlobalBuffer((__gm__ float*)x + GetBlockIdx() * count);
    to.SetGlobalBuffer((__gm__ float*)y + GetBlockIdx() * count);
    TPipe pipe;
    TBuf<TPosition::VECCALC> buffer;
    pipe.InitBuffer(buffer, count * sizeof(float));
    LocalTensor<float> tile = buffer.Get<float>();
    DataCopy(tile, from, count);
    PipeBarrier<PIPE_ALL>();
    Add(tile, tile, tile, count);
    PipeBarrier<PIPE_ALL>();
    DataCopy(to, tile, count);
}
