// The properties of the chip that host code can query.
#pragma once

#include "ogdsl_sim/context.h"

namespace platform_ascendc {
enum class CoreMemType { UB, L2 };
enum class SocVersion { ASCEND910, ASCEND910B, ASCEND310P, ASCEND310B };

class PlatformAscendC {
public:
    explicit PlatformAscendC(fe::PlatFormInfos* platform) : platform_(platform) {}
    uint32_t GetCoreNum() const { return GetCoreNumAiv(); }
    uint32_t GetCoreNumAiv() const { return static_cast<uint32_t>(platform_->cores); }
    uint32_t GetCoreNumAic() const { return GetCoreNumAiv() / 2; }
    uint32_t GetLibApiWorkSpaceSize() const { return 16 << 20; }
    SocVersion GetSocVersion() const { return SocVersion::ASCEND910B; }
    void GetCoreMemSize(const CoreMemType& memory, uint64_t& size) const
    {
        size = memory == CoreMemType::UB ? platform_->ubBytes : platform_->l2Bytes;
    }

private:
    fe::PlatFormInfos* platform_;
};
} // namespace platform_ascendc
