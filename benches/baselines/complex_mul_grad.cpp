// The gradient of w = u * v on split planes: gu = gw * conj(v) and gv = gw * conj(u).
#include "planes.h"

extern "C" __global__ __aicore__ void complex_mul_grad(GM_ADDR gwr, GM_ADDR gwi, GM_ADDR ur, GM_ADDR ui, GM_ADDR vr,
                                                       GM_ADDR vi, GM_ADDR gur, GM_ADDR gui, GM_ADDR gvr, GM_ADDR gvi,
                                                       GM_ADDR workspace, GM_ADDR tiling)
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    REGISTER_TILING_DEFAULT(PlanesTiling);
    GET_TILING_DATA_WITH_STRUCT(PlanesTiling, t, tiling);
    AscendC::TPipe pipe;
    enum { GWR, GWI, UR, UI, VR, VI };
    GM_ADDR inputs[] = {gwr, gwi, ur, ui, vr, vi};
    GM_ADDR outputs[] = {gur, gui, gvr, gvi};
    const TwoProducts formulas[] = {
        {GWR, VR, false, GWI, VI},
        {GWI, VR, true, GWR, VI},
        {GWR, UR, false, GWI, UI},
        {GWI, UR, true, GWR, UI},
    };
    Planes<6, 4>(pipe, t).Process(inputs, outputs, formulas);
}
