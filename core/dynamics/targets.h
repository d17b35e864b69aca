// Bodies that travel to a pose in one step, for `move_position` and `move_rotation`.
#pragma once

#include "state/world.h"

namespace tumble {

// Gives each body that has a target the velocity that gets it there.
template <int N>
void begin_targets(World<N>& world, double dt);

// A kinematic body lands exactly on its target and shows the velocity of its journey until the next
// step. A dynamic one, which may have been blocked, gets back the velocity that it had.
template <int N>
void end_targets(World<N>& world, double dt);

template <int N>
Target<N>& target_of(State<N>& world, Index index);

}  // namespace tumble
