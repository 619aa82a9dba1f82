// out = abs * (cos(angle) + i sin(angle)), with the structure of experimental/math/polar in the vendor's ops-math:
// tiles of 2048, the library's sine and cosine, and a Gather to interleave the two planes. The barriers stand where
// the vendor's compiler would insert them.
#include "kernel_operator.h"

struct PolarTiling {
    uint64_t total;
    // The length of `angle` if that repeats along `abs`: a multiple of 8, at most a tile. 0 for equal shapes.
    uint32_t period;
    uint32_t buffers;
};

class Polar {
    using Floats = AscendC::LocalTensor<float>;
    static constexpr uint32_t TILE = 2048;
    static constexpr uint32_t PLANE_BYTES = TILE * sizeof(float);

public:
    __aicore__ inline Polar(AscendC::TPipe& pipe, const PolarTiling& tiling, GM_ADDR abs, GM_ADDR angle, GM_ADDR out)
        : tiling_(tiling)
    {
        abs_.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(abs));
        angle_.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(angle));
        out_.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(out));
        pipe.InitBuffer(loaded_, tiling.buffers, 2 * PLANE_BYTES);
        pipe.InitBuffer(interleaved_, tiling.buffers, 2 * PLANE_BYTES);
        pipe.InitBuffer(planesBuffer_, 2 * PLANE_BYTES);
        pipe.InitBuffer(offsetsBuffer_, 2 * PLANE_BYTES);
        pipe.InitBuffer(scratchBuffer_, 3 * PLANE_BYTES);
        planes_ = planesBuffer_.Get<float>();
        scratch_ = scratchBuffer_.Get<float>();
    }

    __aicore__ inline void Process()
    {
        BuildOffsets();
        if (tiling_.period != 0) {
            BuildTables();
        }
        // Cores and tiles take whole periods, so that every tile meets the tables at their start.
        const uint32_t unit = tiling_.period != 0 ? tiling_.period : 1;
        const uint32_t tile = TILE / unit * unit;
        const uint64_t end = FirstOf(AscendC::GetBlockIdx() + 1, unit);
        for (uint64_t at = FirstOf(AscendC::GetBlockIdx(), unit); at < end; at += tile) {
            const uint32_t count = end - at < tile ? end - at : tile;
            Compute(at, count);
            CopyOut(at, count);
        }
    }

private:
    // Where a core's share starts. The first cores take one unit more.
    __aicore__ inline uint64_t FirstOf(uint64_t core, uint32_t unit) const
    {
        const uint64_t units = tiling_.total / unit;
        const uint64_t cores = AscendC::GetBlockNum();
        return (units / cores * core + (core < units % cores ? core : units % cores)) * unit;
    }

    // Float j of the output is element j / 2 of plane j % 2, at byte j * PLANE_BYTES + (j / 2) * (4 - 2 * PLANE_BYTES).
    __aicore__ inline void BuildOffsets()
    {
        const int32_t count = 2 * TILE;
        const int32_t planeBytes = PLANE_BYTES;
        AscendC::LocalTensor<int32_t> offsets = offsetsBuffer_.Get<int32_t>();
        AscendC::LocalTensor<int32_t> halves = planesBuffer_.Get<int32_t>();
        AscendC::CreateVecIndex(offsets, 0, count);
        AscendC::PipeBarrier<PIPE_V>();
        AscendC::ShiftRight(halves, offsets, 1, count);
        AscendC::PipeBarrier<PIPE_V>();
        AscendC::Muls(offsets, offsets, planeBytes, count);
        AscendC::Muls(halves, halves, 4 - 2 * planeBytes, count);
        AscendC::PipeBarrier<PIPE_V>();
        AscendC::Add(offsets, offsets, halves, count);
        AscendC::PipeBarrier<PIPE_V>();
    }

    // Cosine and sine of one period, laid end to end over a tile each. They stay in the scratch.
    __aicore__ inline void BuildTables()
    {
        const uint32_t period = tiling_.period;
        Floats angle = loaded_.AllocTensor<float>();
        CopyIn(angle, angle_, period);
        loaded_.EnQue(angle);
        angle = loaded_.DeQue<float>();
        CosAndSin(angle, period);
        loaded_.FreeTensor(angle);
        for (uint32_t at = 0; at + period <= TILE; at += period) {
            AscendC::DataCopy(scratch_[at], planes_, period);
            AscendC::DataCopy(scratch_[TILE + at], planes_[TILE], period);
        }
        AscendC::PipeBarrier<PIPE_V>();
    }

    __aicore__ inline void CosAndSin(const Floats& angle, uint32_t count)
    {
        const AscendC::LocalTensor<uint8_t> scratch = scratchBuffer_.Get<uint8_t>();
        AscendC::Cos<float, false>(planes_, angle, scratch, count);
        AscendC::PipeBarrier<PIPE_V>();
        AscendC::Sin<float, false>(planes_[TILE], angle, scratch, count);
        AscendC::PipeBarrier<PIPE_V>();
    }

    __aicore__ inline void Compute(uint64_t at, uint32_t count)
    {
        const bool periodic = tiling_.period != 0;
        Floats inputs = loaded_.AllocTensor<float>();
        CopyIn(inputs, abs_[at], count);
        if (!periodic) {
            CopyIn(inputs[TILE], angle_[at], count);
        }
        loaded_.EnQue(inputs);
        inputs = loaded_.DeQue<float>();
        if (!periodic) {
            CosAndSin(inputs[TILE], count);
        }
        const Floats& unit = periodic ? scratch_ : planes_;
        AscendC::Mul(planes_, unit, inputs, count);
        AscendC::Mul(planes_[TILE], unit[TILE], inputs, count);
        AscendC::PipeBarrier<PIPE_V>();
        loaded_.FreeTensor(inputs);
    }

    __aicore__ static inline void CopyIn(const Floats& dst, const AscendC::GlobalTensor<float>& src, uint32_t count)
    {
        const AscendC::DataCopyPadExtParams<float> noPadding{false, 0, 0, 0};
        AscendC::DataCopyPad(dst, src, AscendC::DataCopyExtParams{1, count * 4, 0, 0, 0}, noPadding);
    }

    __aicore__ inline void CopyOut(uint64_t at, uint32_t count)
    {
        Floats pairs = interleaved_.AllocTensor<float>();
        AscendC::Gather(pairs, planes_, offsetsBuffer_.Get<uint32_t>(), 0, 2 * count);
        AscendC::PipeBarrier<PIPE_V>();
        interleaved_.EnQue(pairs);
        pairs = interleaved_.DeQue<float>();
        AscendC::DataCopyPad(out_[2 * at], pairs, AscendC::DataCopyExtParams{1, count * 8, 0, 0, 0});
        interleaved_.FreeTensor(pairs);
    }

    const PolarTiling tiling_;
    AscendC::GlobalTensor<float> abs_, angle_, out_;
    AscendC::TQue<AscendC::TPosition::VECIN, 1> loaded_;
    AscendC::TQue<AscendC::TPosition::VECOUT, 1> interleaved_;
    AscendC::TBuf<AscendC::TPosition::VECCALC> planesBuffer_, offsetsBuffer_, scratchBuffer_;
    Floats planes_, scratch_;
};

extern "C" __global__ __aicore__ void polar(GM_ADDR abs, GM_ADDR angle, GM_ADDR out, GM_ADDR workspace, GM_ADDR tiling)
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    REGISTER_TILING_DEFAULT(PolarTiling);
    GET_TILING_DATA_WITH_STRUCT(PolarTiling, t, tiling);
    AscendC::TPipe pipe;
    Polar(pipe, t, abs, angle, out).Process();
}
