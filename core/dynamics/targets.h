// Kinematic targets: bodies that move to a pose in one step, for `move_position` and `move_rotation`.
#pragma once

#include "state/world.h"

namespace tumble {

// Gives each body that has a target the velocity that gets it there.
template <int N>
void begin_targets(World<N>& world, double dt);

// A kinematic body lands exactly on its target, and keeps the velocity of that move until the next step. A
// dynamic one, which may have been blocked, gets back the velocity that it had before.
template <int N>
void end_targets(World<N>& world, double dt);

// The body's target for the next step, which is created if it has none.
template <int N>
Target<N>& target_of(State<N>& world, Index index);

}  // namespace tumble
