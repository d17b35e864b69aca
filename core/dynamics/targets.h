// Targets: bodies that move to a pose in one step, for `move_position` and `move_rotation`.
//
// A kinematic body, and a 2D one that is given a position, takes the velocity that gets it there, and no
// force acts on it. Any other dynamic body keeps its own motion, as in Unity. The move is a velocity that is
// added for the step, so that it is blocked and pushes like any other, and what is left of it is taken away
// afterwards.
#pragma once

#include "state/world.h"

namespace tumble {

// Gives each body that has a target the velocity that gets it there.
template <int N>
void begin_targets(World<N>& world, double dt);

// Call after the narrow phase. Makes friction act on the bodies' own motion, and not on their moves.
template <int N>
void exempt_moves_from_friction(World<N>& world);

// A kinematic body lands exactly on its target, and keeps the velocity of that move until the next step. A
// dynamic one, which may have been blocked, is left with its own velocity.
template <int N>
void end_targets(World<N>& world, double dt);

// The body's target for the next step, which is created if it has none.
template <int N>
Target<N>& target_of(State<N>& world, Index index);

}  // namespace tumble
