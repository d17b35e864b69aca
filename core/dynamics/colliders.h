// Adds, moves and removes colliders between steps. Each edit wakes whatever depended on what it changes. The
// bindings check the arguments first; anything that can still throw does so before it changes the world.
#pragma once

#include "state/world.h"

namespace tumble {

// The shape that collides: on a dynamic body the solid form of the given shape, otherwise that shape itself.
template <int N>
const Shape<N>* shape_for(const Shape<N>& given, bool is_dynamic);

// Updates the mass and the proxies of the body whose colliders were last edited. That takes time for each of
// its colliders, so a run of edits to one compound defers it. The bindings call this before any other
// operation.
template <int N>
void finish_edits(World<N>& world);

// Call after any change to a collider's record.
template <int N>
void collider_changed(World<N>& world, Index index);

// Marks a collider with the events that its own callbacks and its body's wait for.
template <int N>
void update_listens(World<N>& world, Index index);

template <int N>
Index add_collider(World<N>& world, Collider<N> collider, ShapePtr<N> shape, Definition definition);

// Removes the collider's contacts and frees it, but does not unlink it from its body's list.
template <int N>
void free_collider(World<N>& world, Index index);

template <int N>
void remove_collider(World<N>& world, Index index);

// Attaches the collider to `body`, at the pose `local` in that body's frame.
template <int N>
void move_collider(World<N>& world, Index index, Index body, const Pose<N>& local);

template <int N>
void change_collider_setting(World<N>& world, Index index, const Setting& setting, const double* numbers);

}  // namespace tumble
