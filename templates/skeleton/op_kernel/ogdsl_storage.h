// The storage types of a kernel's inputs and outputs, which are called its lanes.
#ifndef OGDSL_STORAGE_H
#define OGDSL_STORAGE_H

#include "ogdsl_vector.h"

namespace ogdsl {

// How a storage type is held in UB. It has no default definition, so a type without a specialization does not compile.
// The 8-bit and 16-bit types are in ogdsl_narrow_types.h, and the 64-bit types are in ogdsl_wide_types.h.
template <class T>
struct Storage;

template <int kElementBytes>
struct StorageSize {
    static constexpr int kBytes = kElementBytes;
    // A narrow lane is widened to 32 bits for Compute(), and a wide lane is split into two 32-bit planes.
    static constexpr bool kIsNarrow = kBytes == 1 || kBytes == 2;
    static constexpr bool kIsWide = kBytes == 8;
    // The lane's size in one queue buffer.
    static constexpr int kHalfSlots = (kBytes + 1) / 2;
};

// The type of an input that contributes only its shape, and is not loaded.
struct Unused {};

template <>
struct Storage<Unused> : StorageSize<0> {};
template <>
struct Storage<float> : StorageSize<4> {};
template <>
struct Storage<int32_t> : StorageSize<4> {};

// A list of storage types, with totals over its lanes.
template <class... Types>
struct LaneList {
    static constexpr int kCount = 0;
    static constexpr int kNarrowCount = 0;
    static constexpr int kTotalHalfSlots = 0;
    static constexpr int kMaxHalfSlots = 0;
};

template <class FirstType, class... OtherTypes>
struct LaneList<FirstType, OtherTypes...> {
    using First = Storage<FirstType>;
    using Rest = LaneList<OtherTypes...>;
    static constexpr int kCount = 1 + Rest::kCount;
    static constexpr int kNarrowCount = First::kIsNarrow + Rest::kNarrowCount;
    static constexpr int kTotalHalfSlots = First::kHalfSlots + Rest::kTotalHalfSlots;
    static constexpr int kMaxHalfSlots = First::kHalfSlots > Rest::kMaxHalfSlots ? First::kHalfSlots : Rest::kMaxHalfSlots;
};

// The lanes of a list from index kStart on.
template <class List, int kStart>
struct LanesFrom : LanesFrom<typename List::Rest, kStart - 1> {};

template <class List>
struct LanesFrom<List, 0> : List {};

template <class List, int kLane>
using LaneStorage = typename LanesFrom<List, kLane>::First;

} // namespace ogdsl

#endif
