// The trigger stage: tests the active trigger pairs for overlap, and reports the changes. It runs after the
// bodies have moved, so that events are never a step late.
#pragma once

#include "state/world.h"

namespace tumble {

template <int N>
void update_triggers(World<N>& world, TaskGroup& tasks);

}  // namespace tumble
