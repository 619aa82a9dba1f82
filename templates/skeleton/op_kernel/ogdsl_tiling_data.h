// The tiling data that every kernel has. The host includes this file too, so it is C++11.
#ifndef OGDSL_TILING_DATA_H
#define OGDSL_TILING_DATA_H

#include <stdint.h>

#include "ogdsl_target.h"

namespace ogdsl {

// Every core copies the tiling data from GM before it can start a load, so each field has the smallest type that fits.
struct TilingData {
    int64_t elementCount;        // The elements of each output.
    int64_t tilesPerCore;        // The tiles that every core processes.
    int32_t slotBytes;           // The distance between two slots, which leaves room to stagger them.
    uint16_t maskBytes;          // The distance between two masks.
    uint16_t tileCapacity;       // The elements that one UB slot can hold.
    uint16_t tileLength;         // The indices of the split axis in one tile. With one axis, these are its elements.
    uint16_t remainingTileCount; // This many cores, from core 0 on, process one more tile.
    uint16_t broadcastSlotCount; // The slots that broadcasting adds to the kernel's layout in this call.
};

// The bits of an entry of laneFlags, which an operator's tiling struct has for each input and then for each output.
constexpr uint8_t kLaneIsCopied = 1; // The lane is present, and the kernel loads or stores it.
constexpr uint8_t kLaneBypassesL2 = 2;

} // namespace ogdsl

#endif
