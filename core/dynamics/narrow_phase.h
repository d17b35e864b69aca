// The narrow phase: keeps the manifolds of the active pairs up to date.
#pragma once

#include "state/world.h"

namespace tumble {

template <int N>
void collide(World<N>& world, TaskGroup& tasks, double dt);

}  // namespace tumble
