// Keeps the broad phase's proxies in line with edits to bodies and colliders.
#pragma once

#include "state/world.h"

namespace tumble {

// Refits the proxies of a body that has moved within a step.
template <int N>
void update_proxies(State<N>& world, Index index, double dt);

// Lists the body for the next `sync` to refit its proxies.
template <int N>
void mark_stale(State<N>& world, Index body);

// Takes the collider, and the others of its body, out of the broad phase. `sync` puts them back, and their
// pairs are then found again.
template <int N>
void reinsert(State<N>& world, Index index);

// Lets queries see every edit, without changing the fat boxes. Those decide the order in which pairs are
// found, and so the last bits of the results: a query must not change a world's future.
template <int N>
void expose_edits_to_queries(State<N>& world);

// Undoes `expose_edits_to_queries`.
template <int N>
void retract_exposed_edits(State<N>& world);

// Brings the broad phase up to date with every edit. Steps and characters' moves begin with it.
template <int N>
void sync(State<N>& world, double dt);

}  // namespace tumble
