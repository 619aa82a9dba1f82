// Caches the results of the tile search, because a model calls an operator with the same shapes in every step.
//
// aclnn's own cache also compares the attributes, so a scheduled learning rate misses it. No plan depends on them.
#ifndef OGDSL_PLAN_CACHE_H
#define OGDSL_PLAN_CACHE_H

#include <atomic>

#include "ogdsl_tiling_problem.h"

namespace ogdsl {

// Everything that the search reads. The signature determines the types, and together with the shapes the kernel body.
struct PlanKey {
    uint64_t words[6 + 2 * kMaxRank];
    size_t wordCount;
    uint64_t hash;

    void AppendWord(uint64_t word)
    {
        words[wordCount++] = word;
        hash = (hash ^ hash >> 32 ^ word) * 0x9e3779b97f4a7c15u;
    }

    bool operator==(const PlanKey &other) const { return wordCount == other.wordCount && std::equal(words, words + wordCount, other.words); }
};

// The key of a call with equal shapes. A broadcast appends two words for each merged axis.
inline PlanKey MakePlanKey(const TilingProblem &problem)
{
    uint64_t presentInputs = 0;
    for (size_t lane = 0; lane < problem.inputCount; ++lane) {
        presentInputs |= static_cast<uint64_t>(problem.inputShapes[lane] != nullptr) << lane;
    }
    PlanKey key = PlanKey();
    key.AppendWord(reinterpret_cast<uintptr_t>(problem.op));
    key.AppendWord(problem.signature);
    key.AppendWord(presentInputs);
    key.AppendWord(problem.platform.coreCount);
    key.AppendWord(problem.platform.l2Bytes);
    key.AppendWord(problem.elementCount);
    return key;
}

constexpr int kCacheIndexBitCount = 8;

// Returns the cached plan for `key`, or else the result of search(), which then replaces the entry that `key` hashes to.
// Each instantiation has its own entries. A thread that finds an entry locked does not wait, but calls search().
template <class Plan, class Search>
Plan FindCachedPlan(const PlanKey &key, Search search)
{
    // The entries start as zeros, so they take no room in the library, and no key equals that of an unused one.
    struct Entry {
        std::atomic<bool> isLocked;
        PlanKey key;
        unsigned char plan[sizeof(Plan)];
    };
    static Entry entries[1 << kCacheIndexBitCount];
    Entry &entry = entries[key.hash >> (64 - kCacheIndexBitCount)];
    if (entry.isLocked.exchange(true, std::memory_order_acquire)) {
        return search();
    }
    Plan plan;
    if (entry.key == key) {
        std::memcpy(&plan, entry.plan, sizeof(Plan));
    } else {
        plan = search();
        entry.key = key;
        std::memcpy(entry.plan, &plan, sizeof(Plan));
    }
    entry.isLocked.store(false, std::memory_order_release);
    return plan;
}

} // namespace ogdsl

#endif
