// Keeps what a kinematic body crushes from being shot away.
//
// A kinematic body pushes with any force that it takes. Between it and a wall, rigid bodies at a small angle
// θ would leave at u / θ, and bouncy ones faster at each rebound, where real ones would give way. So its push
// gives a body a few times its own speed u in a step. What an island's bodies have beyond that speed s must
// come from the energy that they had, or that something else gave them:
//
//     Σ ½ m max(v − s, 0)² ≤ E_before + max(ΔE − W, 0),
//
// where v counts spin by its energy, and W is the work of the kinematic bodies. Bodies that break this are
// slowed, and taken back along their paths, into what crushes them. Where W is more than all the bodies could
// take, the contacts contradict each other. Then ΔE is not trusted, and their forces start no later step.
#pragma once

#include "state/world.h"

namespace tumble {

// What kinematic bodies did to an island in the last step.
struct Push {
    double speed = 0;     // The fastest of their points that pushed. m/s
    double work = 0;      // J
    double capacity = 0;  // The work that would bring all its bodies to the speed s. J
    bool is_violent = false;
    double before = 0, after = 0, excess = 0;  // Kinetic energies. J

    bool is_jammed() const { return work > capacity + before; }
};

// Call after the solve.
template <int N>
void limit_crushing(World<N>& world, double dt);

}  // namespace tumble
