// Runs the direct solver on an island of a world.
#pragma once

#include "dynamics/workspace.h"

namespace tumble {

// Takes an island through the whole step, and stores the results in its bodies and constraints.
template <int N>
void solve_directly(World<N>& world, const IslandMembers& members, const SolverSettings& settings,
                    WorkerOutput<N>& output);

}  // namespace tumble
