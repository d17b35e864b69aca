// Decides which bodies follow a track too fast for contacts that are found once a step (see recollision.h).
#pragma once

#include "state/world.h"

namespace tumble {

// Whether the pair's contacts are found in each stride, if b's body follows a track.
template <int N>
bool is_recollided(const Collider<N>& a, const Collider<N>& b) {
    return a.body == ground && !a.is_trigger && !a.is_one_way && !b.is_one_way;
}

// Whether the body goes end over end, and so neither slides nor rolls as a ball does.
template <int N>
bool tumbles(const Body<N>& body, const Vec<N>& velocity, const Angular<N>& angular_velocity);

// Whether its rotation moves no contact point: it is a ball, or a roller that turns about its own axis.
template <int N>
bool rolls(const State<N>& world, const Body<N>& body);

// Whether it tumbles over a surface with this normal. Neither rolling nor twirling flat on it counts.
template <int N>
bool tumbles_over(const State<N>& world, const Body<N>& body, const Vec<N>& velocity,
                  const Vec<N, float>& normal);

// If the manifold is with the next facet of a bend, the first time later than `after` at which one of its
// points closes. Otherwise infinity. For a ball, a kerb counts too. s
template <int N>
double time_to_facet(const Manifold<N>& m, const Vec<N, float>& velocity, bool is_ball,
                     double after = -infinity);

// Whether the body moves fast along a static surface of more than one piece, is a ball at one of its
// corners or edges, or is a wheel of many sides that turns fast.
template <int N>
bool follows_track(const State<N>& world, Index index, double dt);

// The number of strides that the body needs in a substep of h seconds, before rounding.
template <int N>
double strides_of(const State<N>& world, const Body<N>& body, double h);

}  // namespace tumble
