// Decides which soft bodies a step must simulate, and groups them into islands with the rigid bodies around
// them.
#pragma once

#include "systems/soft/island.h"

namespace tumble::soft {

template <int N>
std::vector<Island<N>> find_islands(const World<N>& world, std::map<Index, SoftBody<N>>& records, double dt);

// A digest of all that a sleeping body depends on, so that any edit to that wakes it.
template <int N>
std::uint64_t surroundings_of(const World<N>& world, const SoftBody<N>& body);

}  // namespace tumble::soft
