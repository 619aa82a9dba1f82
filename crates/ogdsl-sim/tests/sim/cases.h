// The helpers and the entry that every case of faults/ and values/ is compiled with.
#include "kernel_operator.h"

using namespace AscendC;

// The GM tensors: two inputs, two in-place tensors and an output.
struct Gm {
    GlobalTensor<float> x, w, y, z, out;
};

#define CASE(name) void name(Gm& gm, bool faulty)

// A static tensor in the n-th 8 KiB of UB.
template <typename T = float>
LocalTensor<T> GetSlot(int n) { return LocalTensor<T>(TPosition::VECCALC, n * 8192, 8192 / sizeof(T)); }

inline void SyncAllPipes() { PipeBarrier<PIPE_ALL>(); }

// A slot that is ready to use, with its first 1 KiB filled.
template <typename T = float>
LocalTensor<T> FillSlot(int n, float value = 0)
{
    Duplicate(GetSlot(n), value, 256);
    SyncAllPipes();
    return GetSlot<T>(n);
}

template <HardEvent event>
void SetAndWaitFlag()
{
    SetFlag<event>(EVENT_ID0);
    WaitFlag<event>(EVENT_ID0);
}

// A slot with the first 1 KiB of a GM tensor.
template <typename T = float>
LocalTensor<T> LoadSlot(int n, GlobalTensor<float> from)
{
    DataCopy(GetSlot(n), from, 256);
    SyncAllPipes();
    return GetSlot<T>(n);
}

// Stores the first elements of a tensor to y.
template <typename T>
void StoreResult(Gm& gm, LocalTensor<T> result, int count, OGDSL_SITE)
{
    SyncAllPipes();
    DataCopyPad(gm.y, result.template ReinterpretCast<float>(), DataCopyExtParams(1, count * sizeof(T), 0, 0, 0), site);
}

extern void (*const CASES[])(Gm&, bool);

extern "C" __global__ __aicore__ void run(GM_ADDR x, GM_ADDR w, GM_ADDR y, GM_ADDR z, GM_ADDR out, int32_t index, bool faulty)
{
    Gm gm;
    GM_ADDR addresses[] = {x, w, y, z, out};
    GlobalTensor<float>* tensors[] = {&gm.x, &gm.w, &gm.y, &gm.z, &gm.out};
    for (int i = 0; i < 5; ++i) tensors[i]->SetGlobalBuffer(reinterpret_cast<__gm__ float*>(addresses[i]));
    CASES[index](gm, faulty);
}
