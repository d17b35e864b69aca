// Adds, changes and removes bodies between steps. Each edit wakes whatever depended on what it changes. The
// bindings check the arguments first; anything that can still throw does so before it changes the world.
#pragma once

#include "state/world.h"

namespace tumble {

template <int N>
Index add_body(World<N>& world, const Body<N>& given, Definition definition);

// A suspended body keeps its state, but it, its colliders and its joints take no part in steps or queries.
template <int N>
void set_suspended(World<N>& world, Index index, bool is_suspended);

template <int N>
void remove_body(World<N>& world, Index index);

// Call after a change to a body's pose or mass.
template <int N>
void body_changed(World<N>& world, Index index);

template <int N>
void teleport(World<N>& world, Index index, const Pose<N>& pose);

// Teleports its rotation alone. Its position is still interpolated, and still goes to its target.
template <int N>
void turn_at_once(World<N>& world, Index index, const Rotation<N>& rotation);

// Call after a change to a body's linear or angular velocity.
template <int N>
void velocity_changed(State<N>& world, Index index);

// Lets the body fall through the one-way platforms that it stands on. Returns whether there were any.
template <int N>
bool drop_through(World<N>& world, Index body);

// Copies the settings and the mass properties to a record that is yet to be added.
template <int N>
void copy_body_settings(const Body<N>& from, Body<N>& to);

// The same to a body of the world. The model may belong to another world.
template <int N>
void imitate_body(World<N>& world, Index index, const Body<N>& model);

// The pose to draw between steps, interpolated or extrapolated by the time that is not yet simulated.
template <int N>
Pose<N> render_pose(const State<N>& world, const Body<N>& body);

template <int N>
void change_body_setting(World<N>& world, Index index, const Setting& setting, const double* numbers);

}  // namespace tumble
