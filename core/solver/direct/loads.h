// What depends on the loads on a subsystem's joints: flywheels, the substep's length, and joint breaking.
#pragma once

#include <algorithm>

#include "solver/direct/motion.h"
#include "solver/direct/newton.h"

namespace tumble {

// Redundant locks can push against each other without moving anything. This self-stress is not a load, so it
// is removed: among all impulses with the same effect on the bodies, the smallest are W J H⁻¹ Jᵀ λ.
template <int N>
static void remove_self_stress(Subsystem<N>& s) {
    for (Index i = 0; i < s.dynamic_count; ++i) s.delta[i] = {};
    each_group(s, [&](const RowGroup& group, const RowState& state) {
        if (state.role == RowRole::lock) add_impulses(s.system, group, group.impulse);
    });
    respond(s.system);
    each_group(s, [&](RowGroup& group, const RowState& state) {
        if (state.role == RowRole::lock)
            group.impulse = rates(group, s.jacobians.data(), s.delta.data()) / group.regularization;
    });
}

// The inertia about each axis that keeps the body's zigzag vibration (flywheel.h) stable.
template <int N>
TUMBLE_INLINE Double4 stable_inertia(const SubsystemBody<N>& body, double h) {
    return body.geometric_stiffness * (tuning::flywheel_margin * h * h);
}

template <int N>
static void sum_geometric_stiffness(Subsystem<N>& s) {
    for (SubsystemBody<N>& body : s.bodies) body.geometric_stiffness = Double4{};
    for (const DirectJoint<N>& joint : s.joints) {
        if (!joint.is_broken) joint.add_geometric_stiffness(s);
    }
}

// Whether any body needs a flywheel. A light link that cannot turn without moving something heavy, such as a
// connecting rod, cannot zigzag, and a flywheel would only drain its swing. So this applies a test torque to
// each body that is too light by itself, under the last solve's rows. They may all turn in a single mode, so
// each may count on only its share of the inertia.
template <int N>
static bool can_zigzag(Subsystem<N>& s, double h) {
    const auto lack = [&](Index i) {
        const SubsystemBody<N>& body = s.bodies[i];
        return stable_inertia(body, h) - (body.mass.angular() + body.rotor_inertia);
    };
    Index light = 0;
    for (Index i = 0; i < s.dynamic_count; ++i) light += lane_max(lack(i)) > 0;
    if (light == 0)
        return s.has_flywheels && std::ranges::any_of(s.bodies, [](const auto& body) {
                   return body.trial_flywheel.inertia > 0;
               });
    if (light > tuning::most_held_links) return true;
    for (Index i = 0; i < s.dynamic_count; ++i) {
        for (int k = 0; k < 3; ++k) {
            if (lack(i)[k] <= 0) continue;
            Double4 torque{};
            torque[k] = stable_inertia(s.bodies[i], h)[k] * (tuning::flywheel_growth * light);
            for (Index other = 0; other < s.dynamic_count; ++other) s.delta[other] = {};
            s.delta[i] = Twist<N>::of(Double4{}, torque);
            respond(s.system);
            if (s.delta[i].angular()[k] > 1) return true;
        }
    }
    return false;
}

// The leapfrog method conserves energy only while its substep is constant. A substep that followed a crank's
// load through each revolution would drain it. So a mechanism keeps the shortest substep that it has needed
// lately, unless flywheels or contacts dissipate more than that anyway.
template <int N>
static void hold_substep(Subsystem<N>& s) {
    const bool is_mechanism = s.has_loops || s.dynamic_count <= tuning::most_held_links;
    if (!is_mechanism || s.has_flywheels || s.contact_force > 0) {
        s.held_splits = 1;
        return;
    }
    s.held_splits = max(s.held_splits, __builtin_ceil(s.substep.h / s.accurate_substep - 1e-6));
    s.accurate_substep = s.substep.h / __builtin_ceil(s.held_splits);
}

// Sets `accurate_substep` from the geometric stiffness, and updates `kinetic_energy`. Returns whether the
// flywheels were much too small in the last solve, whose substep was h.
//
// Energy errors grow as (ω h)², where ω is the rate at which loaded joints turn. Each joint is weighted by
// its share of the kinetic energy, so that one light part does not decide. A vibration of very small
// amplitude is not resolved, and is left to the flywheels.
template <int N>
static bool choose_substep(Subsystem<N>& s, double h) {
    Double4 stiffness{}, turning{}, energy{}, momentum{};  // Σ k, Σ k ω², Σ m v², Σ m v
    bool lacks = false;
    for (Index i = 0; i < s.dynamic_count; ++i) {
        const SubsystemBody<N>& body = s.bodies[i];
        const Twist<N>& v = s.velocity[i];
        const Twist<N> p = body.mass * v;
        const double flywheel = body.trial_flywheel.inertia;
        // A flywheel has the same inertia about every axis.
        const Double4 k =
            flywheel > 0 ? broadcast(lane_max(body.geometric_stiffness)) : body.geometric_stiffness;
        const Double4 stable = (body.mass.angular() + flywheel) * tuning::flywheel_growth;
        lacks |= s.has_flywheels && lane_max(stable_inertia(body, h) - stable) > 0;
        stiffness += body.geometric_stiffness;
        turning += k * v.angular() * v.angular();
        energy += partial_dot(p, v);
        momentum += p.linear();
    }
    double dissipation = 0;  // W
    for (const CoordinateRows<N>& rows : s.coordinates) {
        energy[0] += rows.rotor_energy();
        dissipation += rows.damping_power();
    }
    double all_stiffness = lane_max(stiffness), all_turning = lane_sum(turning);
    for (const SwayRows<N>& sway : s.sways) {
        const DirectJoint<N>& joint = s.joints[sway.joint];
        const double force = joint.is_broken ? 0 : length(joint.load.force);
        lacks |= sway.stable_inertia(force, h) - sway.own_mass / 2 >
                 (sway.trial_flywheel.inertia + sway.own_mass) * tuning::flywheel_growth;
        all_stiffness += force * sway.span;
        all_turning += force / sway.span * length_squared(s.speeds(s.groups[sway.group]));
    }
    s.kinetic_energy =
        max(lane_sum(energy) - (s.is_anchored ? 0 : length_squared(momentum) / s.mass), 0.0) / 2;

    const double scale =
        max(2 * (s.kinetic_energy + s.visible_energy()), all_stiffness * tuning::vibration_share);
    const double longest = s.substep.h,
                 square = tuning::turn_squared * scale + tuning::damped_time * dissipation;
    s.accurate_substep = square < all_turning * longest * longest
                             ? max(sqrt(square / all_turning), longest / tuning::most_splits)
                             : longest;
    hold_substep(s);
    // Friction's rows are linear, and cannot hold the tip of a top that turns far within one drift.
    for (Index i = 0; s.contacts.size() > 0 && i < s.dynamic_count; ++i) {
        const Double4 angular_velocity = s.velocity[i].angular();
        const double turn_squared =
            length_squared(angular_velocity) * s.accurate_substep * s.accurate_substep;
        if (turn_squared > tuning::widest_spin * tuning::widest_spin &&
            lane_max(abs(s.bodies[i].moment_ratios - 1) * in_lanes(3, 1)) > 0)
            s.accurate_substep =
                max(tuning::widest_spin / length(angular_velocity), longest / tuning::most_splits);
    }
    return lacks;
}

// Sets the joints' impulses to the last solve's, and their loads too unless `per_span` is zero.
template <int N>
static void sum_joint_impulses(Subsystem<N>& s, double per_span) {
    if (s.has_loops) remove_self_stress(s);
    for (DirectJoint<N>& joint : s.joints) {
        if (!joint.is_broken) joint.sum_impulses(s, per_span);
    }
    for (Index i = 0; s.gears.size() > 0 && i < s.coordinates.size(); ++i) {
        DirectJoint<N>& joint = s.joints[s.coordinates[i].joint];
        if (!joint.is_gear || joint.is_broken) continue;
        joint.impulse.torque = in_space(s.coordinates[i].impulse(s));
        if (per_span > 0) joint.load = joint.impulse * per_span;
    }
}

// Adds the joints' impulses to their totals for the step. A `sign` of −1 undoes that.
template <int N>
static void add_to_totals(Subsystem<N>& s, double sign) {
    for (DirectJoint<N>& joint : s.joints) {
        if (!joint.is_broken) joint.total = joint.total + joint.impulse * sign;
    }
}

// Call after a solve. Returns as `choose_substep` does.
template <int N>
static bool measure_loads(Subsystem<N>& s, const Kick& kick) {
    sum_joint_impulses(s, inverse_or_zero(kick.span()));
    sum_geometric_stiffness(s);
    s.has_flywheels = can_zigzag(s, kick.h);
    return choose_substep(s, kick.h);
}

// Updates the flywheels, once a solve is final. Their energy is capped at a small fraction of the kinetic
// energy, because what a jerk puts into them would otherwise come back visibly.
template <int N>
static void update_flywheels(Subsystem<N>& s, const Kick& kick) {
    const double share = flywheel_share(kick.span(), kick.h);
    double energy = 0;
    const auto follow = [&](auto& owner, const auto& driver) {
        owner.flywheel = owner.trial_flywheel;
        if (owner.flywheel.inertia == 0) return;
        owner.flywheel.speed += (driver() - owner.flywheel.speed) * share;
        energy += owner.flywheel.inertia * length_squared(owner.flywheel.speed) / 2;
    };
    for (Index i = 0; i < s.dynamic_count; ++i)
        follow(s.bodies[i], [&] { return s.now[i].to_world(s.velocity[i].angular()); });
    for (SwayRows<N>& sway : s.sways) follow(sway, [&] { return s.speeds(s.groups[sway.group]); });

    const double most = tuning::flywheel_energy * (s.kinetic_energy + s.visible_energy());
    if (energy <= most) return;
    const double kept = sqrt(most / energy);
    for (SubsystemBody<N>& body : s.bodies) body.flywheel.speed *= kept;
    for (SwayRows<N>& sway : s.sways) sway.flywheel.speed *= kept;
}

// A joint can transmit the impulse of its break force over one step. This breaks the joint that the last
// solve takes past that limit first, and returns whether there was one. The solve must then be repeated from
// `velocity`, to which this adds the impulse that the joint transmitted before it broke.
template <int N>
static bool break_weakest(Subsystem<N>& s, LargeVector<Twist<N>>& velocity) {
    const auto bearable_share = [&](Double4 before, Double4 after, double strength) {
        const double most = strength / s.substep.per_dt, start = length(before), end = length(after);
        return end > most ? max(most - start, 0.0) * inverse_or_zero(end - start) : 1;
    };
    Index weakest = none;
    double share = 1;  // The fraction of its impulse that the weakest joint can transmit.
    for (Index i = 0; i < s.joints.size(); ++i) {
        const DirectJoint<N>& joint = s.joints[i];
        if (joint.is_broken) continue;
        const Wrench total = joint.total + joint.impulse;
        const double own = min(bearable_share(joint.total.force, total.force, joint.break_force),
                               bearable_share(joint.total.torque, total.torque, joint.break_torque));
        if (own >= share) continue;
        share = own;
        weakest = i;
    }
    if (weakest == none) return false;

    DirectJoint<N>& broken = s.joints[weakest];
    broken.total = broken.total + broken.impulse;  // The joint reports the load that broke it.
    for (Index i = 0; i < s.dynamic_count; ++i) s.delta[i] = {};
    for (Index i = broken.first_group; i < broken.end_group; ++i) {
        if (s.groups[i].is_enabled) add_impulses(s.system, s.groups[i], s.groups[i].impulse * share);
    }
    for (Index i = 0; i < s.dynamic_count; ++i) velocity[i] += s.bodies[i].inverse_mass * s.delta[i];
    for (DirectJoint<N>& joint : s.joints) {
        if (&joint != &broken && joint.hinges[0] != weakest && joint.hinges[1] != weakest) continue;
        joint.is_broken = true;
        for (Index i = joint.first_group; i < joint.end_group; ++i) s.groups[i].is_enabled = false;
    }
    sum_geometric_stiffness(s);
    choose_substep(s, s.substep.h);
    s.system.is_factor_stale = true;
    return true;
}

}  // namespace tumble
