// z = x + y in half precision: on the vector unit or, with ON_SCALAR_UNIT, one element at a time.
#include "stream.h"

struct Sum {
    using Halves = AscendC::LocalTensor<half>;
    uint32_t tile;

#ifdef ON_SCALAR_UNIT
    __aicore__ inline void Compute(Halves& z, const Halves& xy, uint32_t count) const
    {
        AscendC::PipeBarrier<PIPE_ALL>();
        for (uint32_t i = 0; i < count; ++i) {
            const float sum = static_cast<float>(xy.GetValue(i)) + static_cast<float>(xy.GetValue(tile + i));
            z.SetValue(i, static_cast<half>(sum));
        }
        AscendC::PipeBarrier<PIPE_ALL>();
    }
#else
    __aicore__ inline void Compute(Halves& z, const Halves& xy, uint32_t count) const
    {
        AscendC::Add(z, xy, xy[tile], count);
    }
#endif
};

extern "C" __global__ __aicore__ void add(GM_ADDR x, GM_ADDR y, GM_ADDR z, GM_ADDR workspace, GM_ADDR tiling)
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    REGISTER_TILING_DEFAULT(StreamTiling);
    GET_TILING_DATA_WITH_STRUCT(StreamTiling, t, tiling);
    AscendC::TPipe pipe;
    GM_ADDR inputs[] = {x, y};
    ProcessTiles<half>(pipe, t, inputs, z, Sum{t.tile});
}
