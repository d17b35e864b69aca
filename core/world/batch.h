// Steps many worlds in one call.
#pragma once

#include <span>

#include "state/world.h"

namespace tumble {

// Leaves each world exactly as `step` would, apart from its timings.
template <int N>
void step_all(std::span<World<N>* const> worlds, double dt, int threads);

}  // namespace tumble
