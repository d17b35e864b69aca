// The whole state as bytes, which only a core built from the same sources can read.
//
// Geometry is not in them: it is taken from a world that was built from the snapshot's portable part,
// with everything in the same slots. What no result depends on, the trees and the set of pairs, is made
// afresh. All else is checked before it is used.
#pragma once

#include <string>
#include <string_view>

#include "state/world.h"

namespace tumble {

extern const char* const fingerprint;  // Of the core's sources.

// The memory that it takes, without what it shares.
template <int N>
std::size_t bytes_in(State<N>& state);

template <int N>
std::string caches_of(State<N> state);

// `built` has the same things in the same slots.
template <int N>
State<N> read_caches(std::string_view bytes, const State<N>& built);

}  // namespace tumble
