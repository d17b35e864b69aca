// Runs the direct solver on an island of a world.
#pragma once

#include "dynamics/integration.h"

namespace tumble {

// Takes an island through the whole step, and stores the results in its bodies and constraints.
template <int N>
void solve_directly(World<N>& world, const IslandMembers& members, const SolverSettings& settings,
                    WorkerOutput<N>& output);

// Takes an island from a fraction of the step to its end, in strides, and stores the results in its
// constraints. Returns those of its bodies. Call `conclude_solve` afterwards.
template <int N>
std::vector<BodyResult<N>> solve_rest_of_step(World<N>& world, const IslandMembers& members,
                                              const SolverSettings& settings, double start,
                                              WorkerOutput<N>& output);

}  // namespace tumble
