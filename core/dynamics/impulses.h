// The forces and impulses that users add to a body.
#pragma once

#include "state/world.h"

namespace tumble {

enum class ForceMode { force, acceleration, impulse, velocity_change };

// `torque` is about the centre of mass; in the two modes that ignore mass it is already divided by the
// inertia.
template <int N>
void add_wrench(State<N>& world, Index index, const Vec<N>& force, const Angular<N>& torque, ForceMode mode);

template <int N>
void add_force_at(State<N>& world, Index index, const Vec<N>& force, const Vec<N>& point, ForceMode mode);

// Pushes the body's nearest point away from `origin`, as if from `lift` metres lower.
template <int N>
void explode(World<N>& world, Index index, double force, const Vec<N>& origin, double radius, double lift,
             ForceMode mode);

}  // namespace tumble
