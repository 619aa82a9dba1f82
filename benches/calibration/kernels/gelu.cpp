// Gelu's tanh form as x / (1 + exp(-2 sqrt(2 / pi) (x + 0.044715 x^3))), in eight instructions.
#include "stream.h"

struct Gelu {
    using Floats = AscendC::LocalTensor<float>;

    __aicore__ inline void Compute(const Floats& y, const Floats& x, uint32_t count) const
    {
        AscendC::Mul(y, x, x, count);
        AscendC::PipeBarrier<PIPE_V>();
        AscendC::Mul(y, y, x, count);
        AscendC::PipeBarrier<PIPE_V>();
        AscendC::Muls(y, y, 0.044715f, count);
        AscendC::PipeBarrier<PIPE_V>();
        AscendC::Add(y, y, x, count);
        AscendC::PipeBarrier<PIPE_V>();
        AscendC::Muls(y, y, -1.59576912f, count);
        AscendC::PipeBarrier<PIPE_V>();
        AscendC::Exp(y, y, count);
        AscendC::PipeBarrier<PIPE_V>();
        AscendC::Adds(y, y, 1.0f, count);
        AscendC::PipeBarrier<PIPE_V>();
        AscendC::Div(y, x, y, count);
    }
};

extern "C" __global__ __aicore__ void gelu(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    REGISTER_TILING_DEFAULT(StreamTiling);
    GET_TILING_DATA_WITH_STRUCT(StreamTiling, t, tiling);
    AscendC::TPipe pipe;
    GM_ADDR inputs[] = {x};
    ProcessTiles<float>(pipe, t, inputs, y, Gelu{});
}
