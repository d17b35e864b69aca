// Targets: bodies that move to a pose in one step, for `move_position` and `move_rotation`.
//
// A kinematic body, and a 2D one that is given a position, takes the velocity that gets it there, and no
// force acts on it. Any other dynamic body keeps its own motion, as in Unity. The move is a velocity that is
// added for the step, so that it is blocked and pushes like any other, and what is left of it is taken away
// afterwards.
#pragma once

#include "base/tuning.h"
#include "state/world.h"

namespace tumble {

// Gives each body that has a target the velocity that gets it there.
template <int N>
void begin_targets(World<N>& world, double dt);

// Makes a manifold's friction act on the body's own motion, and not on its move, unless the other body is a
// load that it carries. `sign` is 1 if the body is the manifold's b, and -1 if it is its a.
template <int N>
void exempt_move(const State<N>& world, Index body, Index other, float sign, ContactHead<N>& head) {
    const Vec<N, float>& move = world.bodies[body].added_velocity;
    if (length_squared(move) == 0) return;
    const double downward = dot(as<double>(head.normal * sign), unit(world.settings.gravity));
    if (!world.is_dynamic(other) || downward <= tuning::load_cosine) head.surface_velocity += move * sign;
}

// The same for both bodies of a manifold that is made later in the step.
template <int N>
Manifold<N> exempting_moves(const State<N>& world, Index a, Index b, Manifold<N> manifold) {
    exempt_move(world, a, b, -1, manifold.head);
    exempt_move(world, b, a, 1, manifold.head);
    return manifold;
}

// The same for all that the narrow phase has made.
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
