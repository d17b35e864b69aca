// Lock-free union-find over an array of parents that starts as 0, 1, 2 and so on. Threads may share one
// array.
//
// A parent is always lower than its child, so a set's root is its first member, whatever the timing.
#pragma once

#include "base/thread_pool.h"

namespace tumble {

inline Index root_of(Index* parents, Index i) {
    for (Index parent; (parent = shared_load(parents[i])) != i;) {
        const Index above = shared_load(parents[parent]);
        if (above != parent) shared_store(parents[i], above);
        i = above;
    }
    return i;
}

// Returns false if they were already in the same set.
inline bool unite_sets(Index* parents, Index a, Index b) {
    while ((a = root_of(parents, a)) != (b = root_of(parents, b))) {
        if (shared_replace(parents[max(a, b)], max(a, b), min(a, b))) return true;
    }
    return false;
}

}  // namespace tumble
