// A body's mass, centre of mass and inertia, from its colliders and from what the user has set.
#pragma once

#include "state/world.h"

namespace tumble {

// Copies the body's size, mass and motion type to its node in the constraint graph.
template <int N>
void update_graph_node(State<N>& world, Index index);

// Recomputes the body's `inner_radius`, `rotation_radius` and `extent`.
template <int N>
void update_size(State<N>& world, Index index);

// Recomputes all that the body derives from its colliders and its mass settings.
template <int N>
void update_mass(State<N>& world, Index index);

// The body's angular momentum; `energy` gets its rotational kinetic energy. An axis of infinite inertia
// contributes only if the body turns about it.
template <int N>
Angular<N> angular_momentum(const Body<N>& body, double& energy);

template <int N>
double kinetic_energy(const Body<N>& body);

// The kinetic energy at the start of the last step.
template <int N>
double previous_kinetic_energy(Body<N> body);

}  // namespace tumble
