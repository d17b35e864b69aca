// The flywheel (flywheel.h) for sideways motion of a rope, a rod or a spring. Under a load F, one of length L
// has a sideways geometric stiffness of F / L. The rows are a damper,
//
//     λ = −coupling · (the velocity of b's anchor − that of a's anchor − that of the flywheel).
#pragma once

#include "solver/direct/joint_rows.h"

namespace tumble {

template <int N>
class alignas(32) SwayRows {
  public:
    Flywheel<Double4, double> flywheel, trial_flywheel;
    Index joint;  // An index into the subsystem's joints.
    Index group;
    double span;      // L. m
    double own_mass;  // The effective mass between the anchors. kg

    void load(Rows<N>& rows, const DirectJoint<N>& of) {
        group = rows.add_group(RowRole::force, ImpulseSet::box, of.a, of.b, N);
        rows.groups[group].high = in_lanes(N, infinity);
        rows.groups[group].low = -rows.groups[group].high;
        flywheel = {in_space(of.block->flywheel.speed), of.block->flywheel.inertia};
        direction_ = Double4{};
    }

    TUMBLE_INLINE void linearize(Rows<N>& rows, const DirectJoint<N>& of) {
        const Placement<N>&on_a = rows.now[of.a], &on_b = rows.now[of.b];
        const Double4 arm_a = on_a.rotate(of.anchors[0]), arm_b = on_b.rotate(of.anchors[1]);
        const Double4 apart = (on_b.center - on_a.center) + (arm_b - arm_a);
        span = max(length(apart), tuning::shortest_rope * rows.metre);
        turn_flywheel(apart * inverse_or_zero(length(apart)));
        rows.set_point_rows(rows.groups[group], arm_a, arm_b);
        rows.weigh(rows.groups[group], tuning::drive_penalty);
        own_mass = 1 / lane_max(rows.groups[group].inverse_mass);
    }

    // The inertia that keeps the sideways motion stable. A body in a chain has a rope on either side, so each
    // rope may count on only half of its mass.
    TUMBLE_INLINE double stable_inertia(double force, double h) const {
        return 2 * tuning::flywheel_margin * force / span * h * h;
    }

    // Sets the rows up for a kick. Returns whether that enabled or disabled them.
    TUMBLE_INLINE bool prepare(Rows<N>& rows, const DirectJoint<N>& of, const Kick& kick) {
        RowGroup& own = rows.groups[group];
        const double stable = of.is_broken ? 0 : stable_inertia(length(of.load.force), kick.h);
        trial_flywheel = resized(flywheel, stable - own_mass / 2, stable, kick.span());
        const double coupling = trial_flywheel.inertia * flywheel_share(kick.span(), kick.h);
        const bool was_enabled = own.is_enabled;
        own.is_enabled = coupling > 0;
        if (own.is_enabled) {
            own.speed = rows.speeds(own) - trial_flywheel.speed;
            own.compliance = broadcast(1 / coupling);
            own.impulse = Double4{};
        }
        return own.is_enabled != was_enabled;
    }

    void store(const DirectJoint<N>& of) const {
        of.block->flywheel = {linear_from<3, float>(flywheel.speed), float(flywheel.inertia)};
    }

  private:
    // The flywheel turns with the rope. If its damper had to turn it, that would drain a steady whirl.
    TUMBLE_INLINE void turn_flywheel(Double4 direction) {
        const double alike = dot(direction_, direction);
        const Double4 sum = direction_ + direction, speed = flywheel.speed;
        if (alike > 0)
            flywheel.speed +=
                direction * (2 * dot(direction_, speed)) - sum * (dot(sum, speed) / (1 + alike));
        direction_ = direction;
    }

    Double4 direction_;  // From a to b, at the last linearisation.
};

}  // namespace tumble
