// Adding, changing and removing bodies between steps. Each edit wakes whatever depended on what it changes.
// Arguments are checked before they get here; whatever can still throw does so before any change.
#pragma once

#include "state/world.h"

namespace tumble {

template <int N>
Index add_body(World<N>& world, const Body<N>& given, Definition definition);

// A suspended body keeps its state, but it and its colliders and joints take no part in anything.
template <int N>
void set_suspended(World<N>& world, Index index, bool is_suspended);

template <int N>
void remove_body(World<N>& world, Index index);

// Call after a change to a body's pose or mass.
template <int N>
void body_changed(World<N>& world, Index index);

template <int N>
void teleport(World<N>& world, Index index, const Pose<N>& pose);

// Call after a change to a body's velocity or spin.
template <int N>
void velocity_changed(State<N>& world, Index index);

template <int N>
void set_kinematic(World<N>& world, Index index, bool is_kinematic);

// Lets the body fall through the one-way platforms that it stands on. Returns whether there were any.
template <int N>
bool drop_through(World<N>& world, Index body);

// Makes `to` weigh and move as `from` does, which may be of another world.
template <int N>
void copy_body_settings(World<N>& world, Index to, const Body<N>& from);

template <int N>
void change_body_setting(World<N>& world, Index index, const Setting& setting, const double* numbers);

}  // namespace tumble
