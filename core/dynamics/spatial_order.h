// Keeps the awake lists roughly sorted along the world's longest axis. Each thread then works on one slab,
// and few cache lines pass between cores. When to sort depends on the scene alone, never on the thread count,
// because overflow constraints are solved in list order.
#pragma once

#include "state/world.h"

namespace tumble {

template <int N>
void sort_spatially(State<N>& world);

}  // namespace tumble
