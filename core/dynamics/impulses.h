// The forces and impulses that users add to a body.
#pragma once

#include "state/world.h"

namespace tumble {

enum class ForceMode { force, acceleration, impulse, velocity_change };

// `torque` is about the centre of mass. In the two modes that ignore mass, it is already divided by the
// inertia.
template <int N>
void add_wrench(State<N>& world, Index index, const Vec<N>& force, const Angular<N>& torque, ForceMode mode);

template <int N>
void add_force_at(State<N>& world, Index index, const Vec<N>& force, const Vec<N>& point, ForceMode mode);

// An explosion: pushes the body's nearest point away from a source `lift` metres below `origin`. The force
// falls linearly to zero at `radius`, unless that is zero.
template <int N>
void explode(World<N>& world, Index index, double force, const Vec<N>& origin, double radius, double lift,
             ForceMode mode);

}  // namespace tumble
