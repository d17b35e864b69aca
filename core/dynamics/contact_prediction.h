// Looks for contacts beyond the usual reach, where the sweep after the solve would serve joints badly.
#pragma once

#include "state/world.h"

namespace tumble {

// For the bodies that are jointed to something immovable. A plunger or a flipper starts a step at rest and
// may end it at its stop, so its velocity tells nothing of what it will hit.
template <int N>
void predict_strokes(State<N>& world, double dt);

// Only the solver can pass a blow through joints, so it must meet a fast body that is about to land one. This
// stretches the fat boxes of such bodies over their whole paths.
template <int N>
void predict_impacts(State<N>& world, double dt);

// How b must move, as seen from a, to get to where their expected paths first meet. It is zero if they do
// not.
template <int N>
Vec<N> motion_to_impact(const State<N>& world, const Collider<N>& a, const Collider<N>& b, double slop,
                   double dt);

}  // namespace tumble
