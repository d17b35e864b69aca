// Keeps bodies that a kinematic body crushes from being shot away.
//
// A kinematic body pushes with unlimited force. Between it and a wall, rigid bodies wedged at a small angle θ
// would leave at u / θ, and bouncy ones faster at each rebound, where real ones would deform. So in one step
// it may give a body only a speed s, which is a few times its own speed u. Whatever an island's bodies have
// beyond s must come from the energy that they had, or that something else gave them:
//
//     Σ ½ m max(v − s, 0)² ≤ E_before + max(ΔE − W, 0),
//
// where v is the speed that has the body's whole kinetic energy, rotation included, and W is the work of the
// kinematic bodies. Bodies that exceed this are slowed, and moved back along their paths into what crushes
// them. If W is more than all the bodies could absorb, the contacts contradict each other: the island is
// jammed. Then ΔE is not trusted, and the contact forces are not used for warm starting.
#pragma once

#include "state/world.h"

namespace tumble {

// Call after the solve.
template <int N>
void limit_crushing(World<N>& world, double dt);

}  // namespace tumble
