#pragma once

#include <stdint.h>

struct ScaledAddTiling {
    int64_t total, perCore;
    float alpha;
    bool hasBias;
};
