// The "caches" of a snapshot: the whole state as raw bytes, which only a core built from the same sources
// can read.
//
// Shapes are not stored. They are taken from a world that was built from the snapshot's portable part, with
// every object in the same slot. The broad-phase trees and the pair set are rebuilt, since no result depends
// on their layout. Everything else is validated before it is used.
#pragma once

#include <string>
#include <string_view>

#include "state/world.h"

namespace tumble {

extern const char* const fingerprint;  // A hash of the core's sources.

// The state's size in bytes, without shared data such as shapes.
template <int N>
std::size_t bytes_in(State<N>& state);

template <int N>
std::string caches_of(State<N> state);

// `built` must have the same objects in the same slots. Throws std::invalid_argument for bad bytes.
template <int N>
State<N> read_caches(std::string_view bytes, const State<N>& built);

}  // namespace tumble
