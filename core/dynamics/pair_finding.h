// The broad phase's stage of the step: new pairs of overlapping fat boxes become contacts.
#pragma once

#include <stdexcept>

#include "state/world.h"

namespace tumble {

// Gives a contact to each new pair of overlapping fat boxes. If they are too many, it changes nothing
// and returns false.
template <int N>
bool find_pairs(World<N>& world, TaskGroup& tasks);

// The step was not taken.
struct TooManyPairs : std::runtime_error {
    using runtime_error::runtime_error;
};

// Call when `find_pairs` has found too many.
template <int N>
[[noreturn]] void refuse_crowd(World<N>& world);

}  // namespace tumble
