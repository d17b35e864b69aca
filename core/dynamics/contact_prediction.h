// Speculative contacts for jointed bodies. Continuous collision moves one body at a time, which serves joints
// badly, so these functions look for contacts beyond the usual margins and let the solver handle them.
#pragma once

#include "state/world.h"

namespace tumble {

// Sets the `stroke` of each body that is jointed to something immovable: how far its springs and motors can
// move it in this step. A plunger or a flipper can go from rest to its limit in one step, so its velocity
// does not predict what it will hit.
template <int N>
void predict_drive_travel(State<N>& world, double dt);

// The part of the body's `stroke` that is a rotation. rad
template <int N>
double drive_turn(const State<N>& world, Index index, double dt);

// Stretches the fat box of each fast body that is about to hit an articulated one over its whole path. The
// solver must see that contact, because only it can pass an impact through joints.
template <int N>
void predict_impacts(State<N>& world, double dt);

// The displacement of b, relative to a, up to the first impact of their predicted paths. It is zero if they
// do not meet.
template <int N>
Vec<N> motion_to_impact(const State<N>& world, const Collider<N>& a, const Collider<N>& b, double slop,
                        double dt);

// Whether b's body is on a pivot, and neither touches the static collider a nor can reach it by turning
// either way until its surface has moved by `travel`, in m, or its hinge is at a limit.
template <int N>
bool swings_clear(const State<N>& world, const Collider<N>& a, const Collider<N>& b, double travel,
                  double slop);

}  // namespace tumble
