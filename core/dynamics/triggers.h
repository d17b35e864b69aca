// Triggers are tested after the bodies have moved, so their events are never a step late.
#pragma once

#include "state/world.h"

namespace tumble {

template <int N>
void update_triggers(World<N>& world, TaskGroup& tasks);

}  // namespace tumble
