// y = alpha * x + bias, where bias may be absent; and count += 1 in place.
#include "kernel_operator.h"
#include "scaled_add_tiling.h"

using namespace AscendC;

constexpr int64_t TILE = 1024;

template <typename T>
__aicore__ inline GlobalTensor<T> MakeGlobalTensor(GM_ADDR address, int64_t offset)
{
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(address));
    return tensor[offset];
}

extern "C" __global__ __aicore__ void scaled_add(
    GM_ADDR x, GM_ADDR bias, GM_ADDR count, GM_ADDR y, GM_ADDR countRef, GM_ADDR workspace, GM_ADDR tiling)
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    REGISTER_TILING_DEFAULT(ScaledAddTiling);
    GET_TILING_DATA(t, tiling);
#if ORIG_DTYPE_X == DT_FLOAT16
    static_assert(IsSameType<DTYPE_X, half>::value);
#else
    static_assert(IsSameType<DTYPE_X, float>::value);
#endif
    if (!TILING_KEY_IS(3)) return;

    using T = DTYPE_X;
    TPipe pipe;
    TQue<TPosition::VECIN, 1> in;
    TQue<TPosition::VECOUT, 1> out;
    pipe.InitBuffer(in, 2, 3 * TILE * sizeof(T));
    pipe.InitBuffer(out, 2, TILE * sizeof(T));
    const int64_t first = GetBlockIdx() * t.perCore, end = first + t.perCore < t.total ? first + t.perCore : t.total;
    for (int64_t offset = first; offset < end; offset += TILE) {
        const int32_t n = end - offset < TILE ? end - offset : TILE;
        const DataCopyExtParams row{1, static_cast<uint32_t>(n * sizeof(T)), 0, 0, 0};
        LocalTensor<T> inputs = in.AllocTensor<T>();
        DataCopyPad(inputs, MakeGlobalTensor<T>(x, offset), row, {});
        DataCopyPad(inputs[TILE], MakeGlobalTensor<T>(count, offset), row, {});
        if (t.hasBias) DataCopyPad(inputs[2 * TILE], MakeGlobalTensor<T>(bias, offset), row, {});
        in.EnQue(inputs);
        inputs = in.DeQue<T>();
        GM_ADDR targets[] = {y, countRef};
        for (GM_ADDR target : targets) {
            LocalTensor<T> result = out.AllocTensor<T>();
            if (target == y) {
                Muls(result, inputs, static_cast<T>(t.alpha), n);
                PipeBarrier<PIPE_V>();
                if (t.hasBias) Add(result, result, inputs[2 * TILE], n);
            } else {
                Adds(result, inputs[TILE], static_cast<T>(1), n);
            }
            out.EnQue(result);
            result = out.DeQue<T>();
            DataCopyPad(MakeGlobalTensor<T>(target, offset), result, row);
            out.FreeTensor(result);
        }
        in.FreeTensor(inputs);
    }
}
