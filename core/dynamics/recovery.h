// Recovers a world from a body that ran away, or from a step that failed, as when memory runs out.
#pragma once

#include "state/world.h"

namespace tumble {

// Clears the warm-start forces of a runaway body's constraints, which would throw it and its neighbours
// again.
template <int N>
void clear_runaway_loads(State<N>& world, Index body);

// Resets the workspace. Call when a step has thrown, even if the state is intact.
template <int N>
void reset_workspace(World<N>& world);

// After an allocation has failed, any list may be half changed. This drops the contacts, which frees most of
// the memory, and rebuilds all lists from the bodies, colliders and joints.
template <int N>
void recover(World<N>& world);

}  // namespace tumble
