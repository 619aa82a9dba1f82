// The loop of the Add, Gelu and Sigmoid rows: load a tile of each input, apply a body, store the result.
#pragma once

#include "kernel_operator.h"

struct StreamTiling {
    uint32_t total;
    uint32_t granule; // cores take whole multiples of this many elements
    uint32_t tile;
    uint32_t buffers;
    uint32_t bypassL2; // for the inputs
};

// Calls body.Compute(result, inputs, count), where input k starts at inputs[k * tile]. Tiles that are a power of two
// put all operands in the same bank phase, as in the measured kernels.
template <typename T, int INPUTS, typename Body>
__aicore__ inline void ProcessTiles(AscendC::TPipe& pipe, const StreamTiling& t, GM_ADDR (&inputs)[INPUTS], GM_ADDR output,
                              const Body& body)
{
    AscendC::GlobalTensor<T> x[INPUTS], y;
    for (int k = 0; k < INPUTS; ++k) {
        x[k].SetGlobalBuffer(reinterpret_cast<__gm__ T*>(inputs[k]));
        if (t.bypassL2) {
            x[k].SetL2CacheHint(AscendC::CacheMode::CACHE_MODE_DISABLE);
        }
    }
    y.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(output));
    AscendC::TQue<AscendC::TPosition::VECIN, 1> inQueue;
    AscendC::TQue<AscendC::TPosition::VECOUT, 1> outQueue;
    pipe.InitBuffer(inQueue, t.buffers, INPUTS * t.tile * sizeof(T));
    pipe.InitBuffer(outQueue, t.buffers, t.tile * sizeof(T));

    const uint64_t granuleCount = (t.total + t.granule - 1) / t.granule;
    const uint64_t begin = granuleCount * AscendC::GetBlockIdx() / AscendC::GetBlockNum() * t.granule;
    const uint64_t next = granuleCount * (AscendC::GetBlockIdx() + 1) / AscendC::GetBlockNum() * t.granule;
    const uint64_t end = next < t.total ? next : t.total;
    for (uint64_t offset = begin; offset < end; offset += t.tile) {
        const uint32_t count = end - offset < t.tile ? end - offset : t.tile;
        const AscendC::DataCopyExtParams copy{1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
        AscendC::LocalTensor<T> in = inQueue.template AllocTensor<T>();
        for (int k = 0; k < INPUTS; ++k) {
            AscendC::DataCopyPad(in[k * t.tile], x[k][offset], copy, AscendC::DataCopyPadExtParams<T>());
        }
        inQueue.EnQue(in);
        in = inQueue.template DeQue<T>();
        AscendC::LocalTensor<T> out = outQueue.template AllocTensor<T>();
        body.Compute(out, in, count);
        inQueue.FreeTensor(in);
        outQueue.EnQue(out);
        out = outQueue.template DeQue<T>();
        AscendC::DataCopyPad(y[offset], out, copy);
        outQueue.FreeTensor(out);
    }
}
