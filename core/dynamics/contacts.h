// The life of a pair: found by the broad phase, given manifolds, and ended.
#pragma once

#include "state/world.h"

namespace tumble {

template <int N>
bool is_ignored(const State<N>& world, const Collider<N>& a, const Collider<N>& b);

template <int N>
bool are_joined(const State<N>& world, Index a, Index b);

// Unity's table: a collision needs a dynamic body, and a trigger any body at all.
template <int N>
bool may_meet(const State<N>& world, const Collider<N>& a, const Collider<N>& b);

template <int N>
Index add_contact(State<N>& world, Index a, Index b);

template <int N>
Index find_contact(const State<N>& world, Index a, Index b);

// Replaces a manifold's geometry and forces, and keeps its place in the graph. Returns whether the
// plan must change.
template <int N>
bool overwrite_manifold(State<N>& world, Manifold<N>& old, Manifold<N> fresh);

template <int N>
void set_manifolds(State<N>& world, Index index, const Manifold<N>* fresh, Index count);

template <int N>
void remove_contact(World<N>& world, Index index);

// Makes the next step look at the pair afresh.
template <int N>
void forget_geometry(State<N>& world, Index index);

// After a change to a collider: wakes what rests on it, and ends the pairs that no longer hold.
template <int N>
void review_contacts(World<N>& world, Index collider);

}  // namespace tumble
