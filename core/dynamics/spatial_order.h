// Keeps the awake lists roughly in order along the world's longest axis. Each thread then works on
// one slab, and few cache lines pass between cores. It is done by the scene alone, never by the
// thread count, because overflow constraints are solved in list order.
#pragma once

#include "state/world.h"

namespace tumble {

template <int N>
void restore_order(State<N>& world);

}  // namespace tumble
