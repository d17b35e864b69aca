// Numerical flywheels, which keep vibrations that are too fast for a substep stable.
//
// A stiffness k that is integrated explicitly blows up once k h² passes four times the mass that it
// moves. The light links of a taut chain zigzag faster than that, and so does a very stiff spring.
// Implicit integration would cure both, but would also drain every slow swing.
//
// Instead, such a motion drags a flywheel of inertia B ≈ k h² through a damper B / h. What the substep
// cannot follow dies within a few substeps. A slow motion takes the flywheel with it, and loses energy
// only as (ω h)⁴. Flywheel and damper are passive, so they never add energy.
#pragma once

#include "base/tuning.h"
#include "state/joint_data.h"

namespace tumble {

// Over `span` seconds, the damper gives the impulse −B · share · (the motion's speed − the flywheel's), which
// brings the flywheel that share of the way.
TUMBLE_INLINE double flywheel_share(double span, double h) { return span / (span + h); }

// `wanted` is the inertia that the motion lacks, of the `stable` one that it needs in all.
//
// A load that comes and goes with a swing must take no energy from that. So the flywheel shrinks slowly
// while the load is near, and keeps its energy. One that shrinks by much gives up the rest.
template <class V>
TUMBLE_INLINE Flywheel<V, double> resized(const Flywheel<V, double>& old, double wanted, double stable, double span) {
    const double lingering = min(old.inertia * (1 - span / tuning::flywheel_memory), stable * tuning::flywheel_growth);
    const double next = max(max(wanted, lingering), 0.0);
    if (next == old.inertia) return old;
    return {old.speed * sqrt(min(old.inertia * inverse_or_zero(next), tuning::flywheel_shrink)), next};
}

}  // namespace tumble
