// A body's mass, centre and inertia, from its colliders and from what was set by hand.
#pragma once

#include "state/world.h"

namespace tumble {

// Tells the constraint graph what it needs to know of the body.
template <int N>
void describe_node(State<N>& world, Index index);

template <int N>
void update_size(State<N>& world, Index index);

template <int N>
void update_mass(State<N>& world, Index index);

// The angular momentum that a spin stands for. Axes of infinite inertia give infinity only if they turn.
template <int N>
Angular<N> angular_momentum(const Body<N>& body, double& energy);

template <int N>
double kinetic_energy(const Body<N>& body);

// As the last step began.
template <int N>
double previous_kinetic_energy(Body<N> body);

}  // namespace tumble
