// Rays and overlaps against soft bodies.
#pragma once

#include "systems/soft/soft_body.h"

namespace tumble {

// The sorted ids of the triggers that its surface overlaps.
template <int N>
std::vector<Id> triggers_around(const World<N>& world, const SoftBody<N>& body);

}  // namespace tumble
