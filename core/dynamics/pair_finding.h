// The broad phase's stage of the step: new pairs of overlapping fat boxes become contacts.
#pragma once

#include <stdexcept>

#include "state/world.h"

namespace tumble {

// Creates a contact for each new pair of overlapping fat boxes. If there are too many, it changes nothing and
// returns false.
template <int N>
bool find_pairs(World<N>& world, TaskGroup& tasks);

// Thrown before the step has begun, so the world is still valid.
struct TooManyPairs : std::runtime_error {
    using runtime_error::runtime_error;
};

// Call when `find_pairs` has returned false. The message names the most crowded place.
template <int N>
[[noreturn]] void throw_too_many_pairs(World<N>& world);

}  // namespace tumble
