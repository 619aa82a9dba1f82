// The structs that are passed to the machine. src/abi/kernel.rs defines them for Rust and explains their fields.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "ogdsl_sim/enums.h"

// The last parameter of every call. Its default is evaluated where the call is written.
#define OGDSL_SITE ::ogdsl_sim::CallSite site = {__builtin_FILE(), __builtin_LINE()}

namespace ogdsl_sim {
struct CallSite {
    const char* file;
    uint32_t line;
};

struct TensorHandle {
    uint32_t address, end;
    uint16_t buffer, generation;
};

struct Request {
    Call call;
    TensorHandle tensor;
    int64_t args[5];
};

struct Operand {
    TensorHandle tensor;
    DType dtype;
    int32_t blockStride, repeatStride;
};

// The repeat stride of a contiguous operand of any element size.
constexpr int32_t CONTIGUOUS = INT32_MIN;

struct Lanes {
    Form form;
    int32_t repeats;
    uint64_t mask[2];
};

struct VectorCall {
    Op op;
    uint32_t mode;
    uint64_t scalar;
    Lanes lanes;
    Operand operands[4]; // dst, src0, src1, selector
};

struct TransposeCall {
    DType dtype;
    int32_t repeats, strides[2];
    uint32_t blocks[2][16];
};

struct DmaCall {
    DmaForm form;
    DType dtype;
    TensorHandle local;
    bool isStore, bypassL2;
    uint64_t global;
    int64_t rows, length, globalGap, localGap;
    bool isPad;
    int64_t leftPadding, rightPadding;
    uint64_t paddingValue;
};

struct CallTable {
    void* machine;
    uint64_t (*request)(void*, CallSite, const char* name, Request*);
    uint64_t (*vector)(void*, CallSite, const char* name, VectorCall*);
    uint64_t (*transpose)(void*, CallSite, const char* name, TransposeCall*);
    uint64_t (*dma)(void*, CallSite, const char* name, DmaCall*);
    void (*statement)(void*, uint64_t position, uint32_t operations, uint32_t divisions);
};

struct EntryArguments {
    const uint64_t* pointers;
    size_t pointerCount, tilingBytes;
    uint32_t core, coreCount;
};

inline CallTable table;

// A call that takes a tensor, or returns one.
inline uint64_t SendRequest(CallSite site, const char* name, Call call, TensorHandle& tensor, int64_t a = 0,
                            int64_t b = 0)
{
    Request request{call, tensor, {a, b}};
    const uint64_t result = table.request(table.machine, site, name, &request);
    tensor = request.tensor;
    return result;
}

inline uint64_t SendRequest(CallSite site, const char* name, Call call, int64_t a = 0, int64_t b = 0, int64_t c = 0,
                            int64_t d = 0, int64_t e = 0)
{
    Request request{call, {}, {a, b, c, d, e}};
    return table.request(table.machine, site, name, &request);
}

inline uint64_t IssueInstruction(CallSite site, const char* name, VectorCall&& vector)
{
    return table.vector(table.machine, site, name, &vector);
}
inline void IssueInstruction(CallSite site, const char* name, DmaCall& dma)
{
    table.dma(table.machine, site, name, &dma);
}
inline void RejectCall(const char* message, OGDSL_SITE) { SendRequest(site, message, Call::Reject); }
} // namespace ogdsl_sim

#include "ogdsl_sim/layouts.h"
