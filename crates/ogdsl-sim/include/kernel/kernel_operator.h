// The emulator's implementation of Ascend C for the vector core of Atlas A2. These headers only pack the arguments of
// each call and pass them, with the caller's file and line, to the machine in src/machine. A name that is not declared
// here is not modelled, so using it is a compile error.
#pragma once

#include "ogdsl_sim/copy.h"
#include "ogdsl_sim/lanewise.h"
#include "ogdsl_sim/math.h"
#include "ogdsl_sim/pipe.h"
#include "ogdsl_sim/rearrange.h"
#include "ogdsl_sim/reduce.h"

#define __NPU_ARCH__ 2201
#define __CCE_AICORE__ 220
#define __aicore__
#define __global__
#define __vector__
#define __gm__
#define __ubuf__
#define GM_ADDR uint8_t*
#define ASCEND_IS_AIV constexpr(true)
#define ASCEND_IS_AIC constexpr(false)
#define FORMAT_ND 2
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

// The device build omits these checks. The emulator evaluates them.
#define ASSERT(condition) ((condition) ? void() : ::ogdsl_sim::RejectCall("the assertion `" #condition "` fails"))
#define ASCENDC_ASSERT(condition, ...) ASSERT(condition)
#define ascendc_assert(condition, ...) ASSERT(condition)

enum KernelMetaType { KERNEL_TYPE_AIV_ONLY };
#define KERNEL_TASK_TYPE_DEFAULT(type) static_assert(type == KERNEL_TYPE_AIV_ONLY)

// The build looks for keys in what this expands to, as the vendor's does.
constexpr uint64_t g_tilingKey = OGDSL_SIM_TILING_KEY;
#define TILING_KEY_IS(key) (g_tilingKey == (key))

#define REGISTER_TILING_DEFAULT(Struct) using OgdslSimTiling = Struct
#define GET_TILING_DATA(name, address) GET_TILING_DATA_WITH_STRUCT(OgdslSimTiling, name, address)
#define GET_TILING_DATA_WITH_STRUCT(Struct, name, address) Struct name = ::ogdsl_sim::ReadTiling<Struct>(address)

namespace ogdsl_sim {
template <typename Struct>
Struct ReadTiling(const uint8_t* address, OGDSL_SITE)
{
    SendRequest(site, "GET_TILING_DATA", Call::ReadTiling, sizeof(Struct), 0, reinterpret_cast<int64_t>(address));
    Struct tiling;
    __builtin_memcpy(&tiling, address, sizeof tiling);
    return tiling;
}
} // namespace ogdsl_sim

// The device's compiler has these built in. In the emulator, the driver sets them.
inline int64_t block_idx, block_num;

namespace AscendC {
inline int64_t GetBlockIdx() { return block_idx; }
inline int64_t GetBlockNum() { return block_num; }
inline void Trap(OGDSL_SITE) { ogdsl_sim::RejectCall("the kernel calls Trap", site); }

class AscendCUtils {
public:
    // 1 keeps infinity and NaN in half and bfloat16_t results. Any other value saturates them.
    static void SetOverflow(uint64_t mode, OGDSL_SITE)
    {
        ogdsl_sim::SendRequest(site, __func__, ogdsl_sim::Call::SetOverflow, mode);
    }
};

inline void InitSocState(OGDSL_SITE)
{
    SetMaskNorm(site);
    ResetMask(site);
}

template <typename... Args>
void printf(const char* format, Args... args)
{
    auto promoted = [](auto arg) {
        if constexpr (IsSameType<decltype(arg), float>::value || IsSameType<decltype(arg), half>::value) {
            return static_cast<double>(static_cast<float>(arg));
        } else {
            return arg;
        }
    };
    __builtin_printf(format, promoted(args)...);
}
} // namespace AscendC
