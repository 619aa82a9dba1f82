// A kernel whose tiling data selects its scalar work, its code size and the addresses that it gathers and transposes.
#include "kernel_operator.h"

using namespace AscendC;

enum OffsetSource : int32_t { COMPUTED, LOADED, COPIED_BY_SCALAR_UNIT };

struct Tiling {
    int32_t iterations, hasLongCode;
    OffsetSource offsetSource;
    int32_t gatherPitch, transposePitch;
};

__aicore__ inline int32_t SumQuotients(int32_t dividend, int32_t divisor) { return dividend / divisor + dividend / 4; }

// Inlines as 2^(DEPTH + 1) - 1 copies of a statement with two operations.
template <int DEPTH>
__aicore__ inline void RunCallTree(uint32_t& value)
{
    value += value * value;
    if constexpr (DEPTH > 0) {
        RunCallTree<DEPTH - 1>(value);
        RunCallTree<DEPTH - 1>(value);
    }
}

extern "C" __global__ __aicore__ void run(GM_ADDR x, GM_ADDR workspace, GM_ADDR tiling)
{
    GET_TILING_DATA_WITH_STRUCT(Tiling, t, tiling);
    uint32_t sum = 0;
#pragma unroll
    for (int32_t i = 0; i < t.iterations; ++i) sum += SumQuotients(i, t.iterations);
    if (t.hasLongCode) RunCallTree<10>(sum);
    else RunCallTree<9>(sum);

    TPipe pipe;
    TBuf<TPosition::VECCALC> buffer;
    pipe.InitBuffer(buffer, 64 * 1024);
    const LocalTensor<int32_t> loaded = buffer.Get<int32_t>(), indices = loaded[64], offsets = loaded[128];
    const LocalTensor<int32_t> result = loaded[256], table = loaded[1024];
    GlobalTensor<int32_t> input;
    input.SetGlobalBuffer(reinterpret_cast<__gm__ int32_t*>(x));
    DataCopy(loaded, input, 64);
    CreateVecIndex(indices, 0, 64);
    Duplicate(table, 0, 8192);
    PipeBarrier<PIPE_ALL>();
    if (t.offsetSource == COPIED_BY_SCALAR_UNIT) indices.SetValue(0, loaded.GetValue(0));
    Muls(offsets, t.offsetSource == LOADED ? loaded : indices, t.gatherPitch, 64);
    Gather(result, table, offsets.ReinterpretCast<uint32_t>(), 0, 64);

    uint64_t dst[16], src[16];
    for (int block = 0; block < 16; ++block) {
        dst[block] = (uint64_t)result.GetPhyAddr() + 512 + 32 * block;
        src[block] = (uint64_t)table.GetPhyAddr() + t.transposePitch * block;
    }
    TransDataTo5HD<int32_t>(dst, src, TransDataTo5HDParams(false, false, 2, 16, 1));
}
