// Adding, moving and removing colliders between steps. Each edit wakes whatever depended on what it changes.
// Arguments are checked before they get here; whatever can still throw does so before any change.
#pragma once

#include "state/world.h"

namespace tumble {

template <int N>
const Shape<N>* shape_for(const Shape<N>& given, bool is_dynamic);

// Brings up to date the body whose colliders were last edited. That takes time for each of its colliders, so a
// run of edits to one compound leaves it until something else is done. The bindings call it before all that.
template <int N>
void finish_edits(World<N>& world);

// Call after any change to a collider's record.
template <int N>
void collider_changed(World<N>& world, Index index);

template <int N>
void set_listens(State<N>& world, Collider<N>& collider, std::uint8_t listens);

// Marks a collider with the events that its own callbacks and its body's wait for.
template <int N>
void update_listens(World<N>& world, Index index);

template <int N>
Index add_collider(World<N>& world, Collider<N> collider, ShapePtr<N> shape, Definition definition);

// Ends the collider's pairs and frees it, without regard to its body's list.
template <int N>
void free_collider(World<N>& world, Index index);

template <int N>
void remove_collider(World<N>& world, Index index);

template <int N>
void move_collider(World<N>& world, Index index, Index body, const Pose<N>& local);

template <int N>
void change_collider_setting(World<N>& world, Index index, const Setting& setting, const double* numbers);

}  // namespace tumble
