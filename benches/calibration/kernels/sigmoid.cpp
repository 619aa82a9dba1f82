// 1 / (1 + exp(-x)) on DTYPE_X: a guess at the built-in operator, of which only the times are published.
#include "stream.h"

struct Sigmoid {
    using Values = AscendC::LocalTensor<DTYPE_X>;
    Values ones;

    __aicore__ inline void Compute(const Values& y, const Values& x, uint32_t count) const
    {
        AscendC::Muls(y, x, static_cast<DTYPE_X>(-1.0f), count);
        AscendC::PipeBarrier<PIPE_V>();
        AscendC::Exp(y, y, count);
        AscendC::PipeBarrier<PIPE_V>();
        AscendC::Adds(y, y, static_cast<DTYPE_X>(1.0f), count);
        AscendC::PipeBarrier<PIPE_V>();
        AscendC::Div(y, ones, y, count);
    }
};

extern "C" __global__ __aicore__ void sigmoid(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    REGISTER_TILING_DEFAULT(StreamTiling);
    GET_TILING_DATA_WITH_STRUCT(StreamTiling, t, tiling);
    AscendC::TPipe pipe;
    AscendC::TBuf<AscendC::TPosition::VECCALC> ones;
    pipe.InitBuffer(ones, t.tile * sizeof(DTYPE_X));
    const Sigmoid body{ones.Get<DTYPE_X>()};
    AscendC::Duplicate(body.ones, static_cast<DTYPE_X>(1.0f), t.tile);
    GM_ADDR inputs[] = {x};
    ProcessTiles<DTYPE_X>(pipe, t, inputs, y, body);
}
