// Colliders that move on their bodies, as a turret's barrel does, and push the dynamic bodies in their way.
//
// Such a collider is at its new pose at once, for queries and for its body's mass. For the next step it goes
// back to its old one, and its contacts get the velocity of the move. What is immovable only pushes it out
// afterwards: otherwise a body that shifts a collider against the floor would leap.
#pragma once

#include "state/world.h"

namespace tumble {

// Gives a collider on a body a new pose in that body's frame.
template <int N>
void move_on_body(World<N>& world, Index collider, const Pose<N>& local);

// Call before the edits are put into the broad phase.
template <int N>
void begin_collider_moves(World<N>& world);

// Call after that, and before pairs are found.
template <int N>
void widen_moved_proxies(World<N>& world);

// Within a step, how far the collider's move takes any of its points, up to a limit. m
template <int N>
double travel_on_body(const World<N>& world, Index collider);

// Call after the narrow phase.
template <int N>
void add_collider_velocities(World<N>& world, double dt);

// Call once the bodies have their final poses.
template <int N>
void end_collider_moves(World<N>& world, double dt);

}  // namespace tumble
