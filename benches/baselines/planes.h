// The skeleton of the hand-written ComplexMul and ComplexMulGrad: float planes of one shape, and outputs that are
// each a sum or a difference of two products. It follows the structure of the operators in oil-gas-ops-prospect.
#pragma once

#include "kernel_operator.h"

struct PlanesTiling {
    int64_t total;
    int64_t tile;
    int64_t cores;
};

// One output: plane[a] * plane[b] + plane[c] * plane[d], or the difference.
struct TwoProducts {
    int a, b;
    bool subtract;
    int c, d;
};

template <int INPUTS, int OUTPUTS>
class Planes {
public:
    __aicore__ inline Planes(AscendC::TPipe& pipe, const PlanesTiling& tiling) : pipe_(pipe), tiling_(tiling)
    {
        // 2 * (INPUTS + OUTPUTS) + 1 slots. An output buffer has room for all outputs, yet carries one at a time.
        const uint32_t slotBytes = tiling.tile * sizeof(float);
        pipe.InitBuffer(loaded_, 2, INPUTS * slotBytes);
        pipe.InitBuffer(computed_, 2, OUTPUTS * slotBytes);
        pipe.InitBuffer(scratch_, slotBytes);
    }

    __aicore__ inline void Process(GM_ADDR (&inputs)[INPUTS], GM_ADDR (&outputs)[OUTPUTS],
                               const TwoProducts (&formulas)[OUTPUTS])
    {
        const int64_t share = WholeBlocks((tiling_.total + tiling_.cores - 1) / tiling_.cores);
        const int64_t begin = AscendC::GetBlockIdx() * share;
        const int64_t end = begin + share < tiling_.total ? begin + share : tiling_.total;
        for (int64_t at = begin; at < end; at += tiling_.tile) {
            const uint32_t count = end - at < tiling_.tile ? end - at : tiling_.tile;
            AscendC::LocalTensor<float> planes = CopyIn(inputs, at, count);
            for (int k = 0; k < OUTPUTS; ++k) {
                Compute(planes, formulas[k], WholeBlocks(count));
                if (k == OUTPUTS - 1) {
                    loaded_.FreeTensor(planes);
                }
                CopyOut(outputs[k], at, count);
            }
        }
    }

private:
    __aicore__ static inline int64_t WholeBlocks(int64_t count) { return (count + 7) / 8 * 8; }

    __aicore__ inline AscendC::GlobalTensor<float> GetPlane(GM_ADDR address) const
    {
        AscendC::GlobalTensor<float> plane;
        plane.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(address), tiling_.total);
        return plane;
    }

    __aicore__ inline AscendC::LocalTensor<float> CopyIn(GM_ADDR (&inputs)[INPUTS], int64_t at, uint32_t count)
    {
        const AscendC::DataCopyExtParams copy{1, count * 4, 0, 0, 0};
        const AscendC::DataCopyPadExtParams<float> noPadding{false, 0, 0, 0};
        AscendC::LocalTensor<float> planes = loaded_.template AllocTensor<float>();
        for (int k = 0; k < INPUTS; ++k) {
            AscendC::DataCopyPad(planes[k * tiling_.tile], GetPlane(inputs[k])[at], copy, noPadding);
        }
        loaded_.EnQue(planes);
        return loaded_.template DeQue<float>();
    }

    __aicore__ inline void Compute(const AscendC::LocalTensor<float>& planes, const TwoProducts& f, int32_t count)
    {
        const uint32_t tile = tiling_.tile;
        AscendC::LocalTensor<float> result = computed_.template AllocTensor<float>();
        AscendC::LocalTensor<float> second = scratch_.template Get<float>();
        AscendC::Mul(result, planes[f.a * tile], planes[f.b * tile], count);
        AscendC::Mul(second, planes[f.c * tile], planes[f.d * tile], count);
        AscendC::PipeBarrier<PIPE_V>();
        if (f.subtract) {
            AscendC::Sub(result, result, second, count);
        } else {
            AscendC::Add(result, result, second, count);
        }
        AscendC::PipeBarrier<PIPE_V>();
        computed_.EnQue(result);
    }

    __aicore__ inline void CopyOut(GM_ADDR output, int64_t at, uint32_t count)
    {
        AscendC::LocalTensor<float> result = computed_.template DeQue<float>();
        AscendC::DataCopyPad(GetPlane(output)[at], result, AscendC::DataCopyExtParams{1, count * 4, 0, 0, 0});
        // The original stalls the vector unit until each store completes, to avoid losing the second output.
        const auto stored = pipe_.FetchEventID(AscendC::HardEvent::MTE3_V);
        AscendC::SetFlag<AscendC::HardEvent::MTE3_V>(stored);
        AscendC::WaitFlag<AscendC::HardEvent::MTE3_V>(stored);
        computed_.FreeTensor(result);
    }

    AscendC::TPipe& pipe_;
    const PlanesTiling tiling_;
    AscendC::TQue<AscendC::TPosition::VECIN, 1> loaded_;
    AscendC::TQue<AscendC::TPosition::VECOUT, 1> computed_;
    AscendC::TBuf<AscendC::TPosition::VECCALC> scratch_;
};
