// Continuous collision: after the solve, fast bodies are swept along the paths that they took.
//
// Impacts are resolved in order of time. Both bodies go back to the time of impact, exchange an impulse, and
// continue along new paths for the rest of the step, so no time is lost. Simultaneous impacts that share a
// body are solved together. After `tuning::most_impacts` a body stays where the last one left it, which
// bounds the work in a wedge.
#pragma once

#include "state/world.h"

namespace tumble {

// Returns whether there was any body to sweep. `crossings` gets the keys of the trigger pairs in which one
// collider may have passed right through the other.
template <int N>
bool sweep_fast_bodies(World<N>& world, TaskGroup& tasks, const SolverSettings& settings,
                       std::vector<std::uint64_t>& crossings);

}  // namespace tumble
