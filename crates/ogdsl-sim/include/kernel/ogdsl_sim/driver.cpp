// Appended to a kernel's preprocessed text, whose declarations it uses: calls the entry with the launch's arguments.

// The version makes the compiler part of the cache key.
extern const char ogdsl_sim_compiler[] = __VERSION__;

namespace ogdsl_sim {
// Pointer parameters take the pointers in order. As in a direct launch, other parameters take the fields of the tiling
// data.
struct ArgumentReader {
    const EntryArguments& arguments;
    size_t pointers = 0, bytes = 0;

    template <typename T>
    void SkipParameter(T**)
    {
        ++pointers;
    }
    template <typename T>
    void SkipParameter(T*)
    {
        bytes = (bytes + alignof(T) - 1) / alignof(T) * alignof(T) + sizeof(T);
    }

    template <typename T>
    T ReadParameter()
    {
        const size_t next = pointers;
        T value;
        SkipParameter(&value);
        const char* tiling = reinterpret_cast<const char*>(arguments.pointers[arguments.pointerCount - 1]);
        const void* source =
            pointers > next ? static_cast<const void*>(arguments.pointers + next) : tiling + bytes - sizeof(T);
        __builtin_memcpy(&value, source, sizeof value);
        return value;
    }
};

// Braces evaluate their contents in order, which the arguments of a call do not.
struct Invocation {
    template <typename... Parameters>
    Invocation(void (*entry)(Parameters...), Parameters... arguments)
    {
        entry(arguments...);
    }
};

template <typename... Parameters>
bool InvokeEntry(void (*entry)(Parameters...), const EntryArguments& arguments)
{
    ArgumentReader required{arguments}, reader{arguments};
    (required.SkipParameter(static_cast<Parameters*>(nullptr)), ...);
    if (required.pointers > arguments.pointerCount || required.pointers + 2 < arguments.pointerCount ||
        required.bytes > arguments.tilingBytes) {
        return false;
    }
    Invocation{entry, reader.ReadParameter<Parameters>()...};
    return true;
}
} // namespace ogdsl_sim

extern "C" __attribute__((visibility("default"))) bool ogdsl_sim_run(const ogdsl_sim::CallTable& table,
                                                                     const ogdsl_sim::EntryArguments& arguments)
{
    ogdsl_sim::table = table;
    ogdsl_sim::onStatement = table.statement;
    ogdsl_sim::statementMachine = table.machine;
    block_idx = arguments.core;
    block_num = arguments.coreCount;
    return ogdsl_sim::InvokeEntry(&::OGDSL_SIM_ENTRY, arguments);
}
