// The narrow phase's stage of the step: keeps each watched pair's manifolds current.
#pragma once

#include "state/world.h"

namespace tumble {

template <int N>
void collide(World<N>& world, TaskGroup& tasks, double dt);

}  // namespace tumble
