// Keeps the broad phase in line with the edits to bodies and colliders.
#pragma once

#include "state/world.h"

namespace tumble {

template <int N>
void update_proxies(State<N>& world, Index index, double dt);

template <int N>
void mark_stale(State<N>& world, Index body);

// Takes the collider out of the broad phase; `sync` puts it back, and its pairs are looked for anew.
template <int N>
void reinsert(State<N>& world, Index index);

// Lets queries see every edit. Fat boxes decide the order in which pairs are found, and so the last
// bits of what follows: they are left alone, or looking at a world would change its future.
template <int N>
void show_edits(State<N>& world);

// Undoes `show_edits`.
template <int N>
void hide_edits(State<N>& world);

// Brings the broad phase up to date with every edit. Steps and characters' moves begin with it.
template <int N>
void sync(State<N>& world, double dt);

}  // namespace tumble
