// w = u * v on split planes.
#include "planes.h"

extern "C" __global__ __aicore__ void complex_mul(GM_ADDR ur, GM_ADDR ui, GM_ADDR vr, GM_ADDR vi, GM_ADDR wr,
                                                  GM_ADDR wi, GM_ADDR workspace, GM_ADDR tiling)
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    REGISTER_TILING_DEFAULT(PlanesTiling);
    GET_TILING_DATA_WITH_STRUCT(PlanesTiling, t, tiling);
    AscendC::TPipe pipe;
    enum { UR, UI, VR, VI };
    GM_ADDR inputs[] = {ur, ui, vr, vi};
    GM_ADDR outputs[] = {wr, wi};
    const TwoProducts formulas[] = {{UR, VR, true, UI, VI}, {UR, VI, false, UI, VR}};
    Planes<4, 2>(pipe, t).Process(inputs, outputs, formulas);
}
