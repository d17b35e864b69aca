// One step, from start to finish.
#pragma once

#include "state/world.h"

namespace tumble {

class Stopwatch;

// All that comes before the solve.
template <int N>
SolverSettings begin_step(World<N>& world, TaskGroup& tasks, double dt, Stopwatch& stopwatch);

// All that comes after the solve.
template <int N>
void end_step(World<N>& world, TaskGroup& tasks, const SolverSettings& settings, Stopwatch& stopwatch);

template <int N>
void step(World<N>& world, double dt);

template <int N>
const char* instruction_set_name(const World<N>& world);

}  // namespace tumble
