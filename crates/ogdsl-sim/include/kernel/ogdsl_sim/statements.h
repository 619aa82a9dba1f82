// Precedes a kernel's preprocessed text: declares the calls that src/build/instrument.rs inserts into its functions.

namespace ogdsl_sim {
// The driver sets both. The callback is null in a launch that is not timed.
inline void (*onStatement)(void* machine, __UINT64_TYPE__ position, unsigned operations, unsigned divisions);
inline void* statementMachine;

// The device's compiler inlines every function. A position is therefore a hash of a statement's ID and of the position
// of its function's call, so that each inlined copy of a statement has its own.
inline __UINT64_TYPE__ callerPosition, currentPosition;

// Lives for the duration of one function call.
struct InlinedCall {
    const __UINT64_TYPE__ outerCallerPosition = callerPosition;
    InlinedCall() { callerPosition = currentPosition; }
    ~InlinedCall()
    {
        currentPosition = callerPosition;
        callerPosition = outerCallerPosition;
    }
};

// A constexpr function cannot hold an InlinedCall to restore currentPosition, so it passes isInConstexpr to keep it.
constexpr void CountStatement(unsigned id, unsigned operations, unsigned divisions, bool isInConstexpr)
{
    if (__builtin_is_constant_evaluated() || onStatement == nullptr) return;
    const __UINT64_TYPE__ product = (callerPosition + id) * 0x9e3779b97f4a7c15u, position = product ^ product >> 32;
    if (!isInConstexpr) currentPosition = position;
    onStatement(statementMachine, position, operations, divisions);
}
} // namespace ogdsl_sim
