// Loads of a half matrix in rectangular tiles, back to back, with nothing computed or stored.
//
// The measured kernel loads every tile onto the last one, which is a race. Here the tiles fill two buffers alternately,
// so that the loads are ordered and still never wait. Its tiles of 128 KiB are loaded as two halves.
#include "kernel_operator.h"

// The matrix has one band of rows per core.
enum Bands : uint32_t { OWN_BAND, ALL_IN_ORDER, ALL_FROM_OWN };

struct CopyTiling {
    uint32_t rows, columns;
    uint32_t tileRows, tileColumns;
    uint32_t panels; // the columns are cut into this many panels, each read that many times before the next
    Bands bands;
};

class MatrixLoader {
    static constexpr uint32_t BUFFER_HALVES = 32768;

public:
    __aicore__ inline MatrixLoader(AscendC::TPipe& pipe, const CopyTiling& t, GM_ADDR x) : t_(t)
    {
        matrix_.SetGlobalBuffer(reinterpret_cast<__gm__ half*>(x));
        if (t.bands != OWN_BAND) {
            matrix_.SetL2CacheHint(AscendC::CacheMode::CACHE_MODE_DISABLE);
        }
        pipe.InitBuffer(queue_, 2, BUFFER_HALVES * sizeof(half));
        buffer_ = queue_.AllocTensor<half>();
    }

    __aicore__ inline void ReleaseBuffer()
    {
        queue_.EnQue(buffer_);
        buffer_ = queue_.DeQue<half>();
        queue_.FreeTensor(buffer_);
    }

    __aicore__ inline void LoadBand(uint32_t band, uint32_t panel)
    {
        const uint32_t height = t_.rows / AscendC::GetBlockNum();
        const uint32_t width = t_.columns / t_.panels;
        for (uint64_t row = band * height; row < (band + 1) * height; row += t_.tileRows) {
            for (uint32_t column = 0; column < width; column += t_.tileColumns) {
                const uint32_t columnCount = width - column < t_.tileColumns ? width - column : t_.tileColumns;
                const AscendC::DataCopyExtParams copy{static_cast<uint16_t>(t_.tileRows), columnCount * 2,
                                                      (t_.columns - columnCount) * 2, 0, 0};
                AscendC::DataCopyPad(AllocateTile(), matrix_[row * t_.columns + panel * width + column], copy,
                                     AscendC::DataCopyPadExtParams<half>());
            }
        }
    }

private:
    __aicore__ inline AscendC::LocalTensor<half> AllocateTile()
    {
        if (used_ == BUFFER_HALVES) {
            ReleaseBuffer();
            buffer_ = queue_.AllocTensor<half>();
            used_ = 0;
        }
        const AscendC::LocalTensor<half> tile = buffer_[used_];
        used_ += t_.tileRows * t_.tileColumns;
        return tile;
    }

    const CopyTiling t_;
    AscendC::GlobalTensor<half> matrix_;
    AscendC::TQue<AscendC::TPosition::VECIN, 1> queue_;
    AscendC::LocalTensor<half> buffer_;
    uint32_t used_ = 0;
};

extern "C" __global__ __aicore__ void copy(GM_ADDR x, GM_ADDR workspace, GM_ADDR tiling)
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    REGISTER_TILING_DEFAULT(CopyTiling);
    GET_TILING_DATA_WITH_STRUCT(CopyTiling, t, tiling);
    AscendC::TPipe pipe;
    MatrixLoader loader(pipe, t, x);
    const uint32_t cores = AscendC::GetBlockNum();
    const uint32_t first = t.bands == ALL_IN_ORDER ? 0 : AscendC::GetBlockIdx();
    for (uint32_t pass = 0; pass < t.panels * t.panels; ++pass) {
        for (uint32_t band = 0; band < (t.bands == OWN_BAND ? 1 : cores); ++band) {
            loader.LoadBand((first + band) % cores, pass / t.panels);
        }
    }
    loader.ReleaseBuffer();
}
