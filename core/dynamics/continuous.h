// Continuous collision: after the solve, fast bodies are swept along the paths that they took.
//
// Impacts are resolved in order of time. Both bodies go back to the time of impact, exchange an impulse, and
// continue along new paths for the rest of the step, so no time is lost. Simultaneous impacts that share a
// body are solved together. After `tuning::most_impacts` a body stays where the last one left it, which
// bounds the work in a wedge. An impact on an articulated body is solved with its island (impact_island.h).
#pragma once

#include <functional>

#include "dynamics/integration.h"

namespace tumble {

// Solves an island from a fraction of the step to its end, and gives a result for each of its bodies in turn.
template <int N>
using IslandSolver = std::function<std::vector<BodyResult<N>>(const IslandMembers&, double start)>;

// Returns whether there was any body to sweep. `crossings` gets the keys of the trigger pairs in which one
// collider may have passed right through the other.
template <int N>
bool sweep_fast_bodies(World<N>& world, TaskGroup& tasks, const SolverSettings& settings,
                       const IslandSolver<N>& solve_island, std::vector<std::uint64_t>& crossings);

}  // namespace tumble
