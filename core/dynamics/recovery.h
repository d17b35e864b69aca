// What becomes of a world that is asked for too much: too much speed, or more memory than there is.
#pragma once

#include "state/world.h"

namespace tumble {

// The forces that a stopped body's constraints remember would start it off again, and its neighbours.
template <int N>
void clear_runaway_loads(State<N>& world, Index body);

// Call when a step has thrown, even if the state is whole.
template <int N>
void forget_scratch(World<N>& world);

// After an allocation has failed, any list may be half changed. This drops the contacts, which frees
// most of the memory, and makes all lists afresh from the bodies, colliders and joints.
template <int N>
void recover(World<N>& world);

}  // namespace tumble
