// Continuous collision: after the solve, fast bodies retrace their paths.
//
// Impacts are taken in order of time. Both bodies go back to the moment of impact, exchange an
// impulse, and carry on along new paths for the rest of the step, so no time is lost. Impacts of one moment
// that share a body are solved together. A body that has had its most impacts waits where the last one left
// it, which bounds the work in a wedge.
#pragma once

#include "state/world.h"

namespace tumble {

// Returns whether there were any. `crossings` gets the pairs with a trigger that something may have passed through.
template <int N>
bool sweep_fast_bodies(World<N>& world, TaskGroup& tasks, const SolverSettings& settings, std::vector<std::uint64_t>& crossings);

}  // namespace tumble
