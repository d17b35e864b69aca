// Numerical flywheels, which keep vibrations that are too fast for a substep stable.
//
// A stiffness k that is integrated explicitly blows up once k h² passes four times the mass that it
// moves. The light links of a taut chain zigzag faster than that, and so does a very stiff spring.
// Implicit integration would cure both, but would also drain every slow swing.
//
// Instead, such a motion drags a flywheel of inertia B ≈ k h² through a damper B / h. Vibration that the
// substep cannot resolve dies out within a few substeps. A slow motion takes the flywheel with it, and loses
// energy only as (ω h)⁴. The flywheel and the damper are passive, so they never add energy.
#pragma once

#include "base/tuning.h"
#include "state/joint_data.h"

namespace tumble {

// Over `span` seconds, the damper applies the impulse −B · share · (the motion's speed − the flywheel's),
// which closes that share of the difference between the two speeds.
TUMBLE_INLINE double flywheel_share(double span, double h) { return span / (span + h); }

// Returns the flywheel with a new inertia. `stable` is the total inertia that the motion needs, and `wanted`
// is the part of it that the motion lacks.
//
// A load that rises and falls with a swing must not drain the swing's energy. So the flywheel shrinks slowly
// while the load stays similar, and keeps its energy. If it shrinks by much, it discards the excess.
template <class V>
TUMBLE_INLINE Flywheel<V, double> resized(const Flywheel<V, double>& old, double wanted, double stable,
                                          double span) {
    const double lingering =
        min(old.inertia * (1 - span / tuning::flywheel_memory), stable * tuning::flywheel_growth);
    const double next = max(max(wanted, lingering), 0.0);
    if (next == old.inertia) return old;
    return {old.speed * sqrt(min(old.inertia * inverse_or_zero(next), tuning::flywheel_shrink)), next};
}

}  // namespace tumble
