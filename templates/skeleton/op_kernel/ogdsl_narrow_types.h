// The 8-bit and 16-bit storage types. Floats are computed as float, and integers and bool as int32_t.
// A lane that is wrapped in Unconverted keeps its type instead.
//
// WidenTile() and NarrowTile() convert `count` elements, and may overwrite `spare`. NarrowTile() may also overwrite its source.
#ifndef OGDSL_NARROW_TYPES_H
#define OGDSL_NARROW_TYPES_H

#include "ogdsl_storage.h"

namespace ogdsl {

template <class T>
struct Float16Storage : StorageSize<2> {
    __aicore__ inline static void WidenTile(const UbTensor &destination, const RawTensor &source, const UbTensor &, int32_t count)
    {
        Cast(destination, As<T>(source), RoundMode::CAST_NONE, count);
    }

    // Rounds to nearest, with ties to even.
    __aicore__ inline static void NarrowTile(const RawTensor &destination, const UbTensor &source, const UbTensor &, int32_t count)
    {
        Cast(As<T>(destination), source, RoundMode::CAST_RINT, count);
    }
};

// Cast has no conversion between 8-bit and 32-bit types, so the values pass through half.
template <class T>
struct Integer8Storage : StorageSize<1> {
    __aicore__ inline static void WidenTile(const UbTensor &destination, const RawTensor &source, const UbTensor &spare, int32_t count)
    {
        Cast(As<half>(spare), As<T>(source), RoundMode::CAST_NONE, count);
        PipeBarrier<PIPE_V>();
        Cast(AsInt(destination), As<half>(spare), RoundMode::CAST_RINT, count);
    }

    // The values are already within the range of T.
    __aicore__ inline static void NarrowTile(const RawTensor &destination, const UbTensor &source, const UbTensor &spare, int32_t count)
    {
        Cast(source, AsInt(source), RoundMode::CAST_RINT, count);
        PipeBarrier<PIPE_V>();
        Cast(As<half>(spare), source, RoundMode::CAST_RINT, count);
        PipeBarrier<PIPE_V>();
        Cast(As<T>(destination), As<half>(spare), RoundMode::CAST_RINT, count);
    }
};

template <>
struct Storage<half> : Float16Storage<half> {};
template <>
struct Storage<bfloat16_t> : Float16Storage<bfloat16_t> {};
template <>
struct Storage<int8_t> : Integer8Storage<int8_t> {};
template <>
struct Storage<uint8_t> : Integer8Storage<uint8_t> {};
template <>
struct Storage<bool> : Integer8Storage<uint8_t> {};

template <>
struct Storage<int16_t> : StorageSize<2> {
    // Cast has no conversion from int16_t to int32_t, so the values pass through float.
    __aicore__ inline static void WidenTile(const UbTensor &destination, const RawTensor &source, const UbTensor &, int32_t count)
    {
        Cast(destination, As<int16_t>(source), RoundMode::CAST_NONE, count);
        PipeBarrier<PIPE_V>();
        Cast(AsInt(destination), destination, RoundMode::CAST_RINT, count);
    }

    __aicore__ inline static void NarrowTile(const RawTensor &destination, const UbTensor &source, const UbTensor &, int32_t count)
    {
        Cast(As<int16_t>(destination), AsInt(source), RoundMode::CAST_NONE, count);
    }
};

// A lane that Compute() reads or writes in its storage type. Like a 32-bit lane, it has its slot in the queue buffer.
template <class T>
struct Unconverted {};

template <class T>
struct Storage<Unconverted<T>> : StorageSize<4> {
    static constexpr int kBytes = Storage<T>::kBytes;
};

// Compare skips a partial last repeat, which has twice as many elements of half as of float.
__aicore__ inline int32_t RoundUpToHalfRepeats(int32_t count) { return RoundUp(count, 2 * kRepeatElements); }

// The bitwise instructions and Duplicate process 8-bit elements in pairs.
__aicore__ inline int32_t CountBytePairs(int32_t count) { return DivideRoundingUp(count, 2); }
__aicore__ inline uint16_t RepeatLowByte(int32_t value) { return static_cast<uint16_t>((value & 0xff) * 0x101); }

} // namespace ogdsl

#endif
