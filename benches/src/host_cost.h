// Inserted into an operator's host file by host_cost.rs. It prints the CPU time of ComputeTiling() in microseconds.
#include <cstdio>
#include <ctime>

namespace ogdsl {
namespace {

// The mean time of a call. The size of L2 grows by `l2Increment` bytes for each call. It is part of the cache's key, so an
// increment makes every call search as for a new shape, without changing what the search finds.
double MeasureMicroseconds(gert::TilingContext *context, int l2Increment)
{
    // The CPU clock may tick only every few milliseconds.
    constexpr std::clock_t kMinTicks = CLOCKS_PER_SEC / 4;
    constexpr int kCallsPerBatch = 1000;
    // The compiler cannot move work out of the loop if it does not know the callee.
    const volatile auto computeTiling = &ComputeTiling;
    const std::clock_t start = std::clock();
    double callCount = 0;
    for (; std::clock() - start < kMinTicks; callCount += kCallsPerBatch) {
        for (int call = 0; call < kCallsPerBatch; ++call) {
            context->GetPlatformInfo()->l2Bytes += l2Increment;
            computeTiling(context);
        }
    }
    return 1e6 * (std::clock() - start) / CLOCKS_PER_SEC / callCount;
}

ge::graphStatus MeasureTiling(gert::TilingContext *context)
{
    for (int l2Increment : {1, 0}) {
        std::fprintf(stderr, "%f\n", MeasureMicroseconds(context, l2Increment));
    }
    return ComputeTiling(context);
}

} // namespace
} // namespace ogdsl

