// One step, from start to finish.
#pragma once

#include "state/world.h"

namespace tumble {

class Stopwatch;

// The stages before the solve: broad phase, kinematic targets, forces and narrow phase.
template <int N>
SolverSettings begin_step(World<N>& world, TaskGroup& tasks, double dt, Stopwatch& stopwatch);

// The stages after the solve: continuous collision, triggers, events and sleep.
template <int N>
void end_step(World<N>& world, TaskGroup& tasks, const SolverSettings& settings, Stopwatch& stopwatch);

template <int N>
void step(World<N>& world, double dt);

template <int N>
const char* instruction_set_name(const World<N>& world);

}  // namespace tumble
