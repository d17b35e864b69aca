// Moves a subsystem's bodies to trial placements, accepts those, and keeps the rows up to date.
#pragma once

#include <utility>

#include "solver/direct/subsystem.h"

namespace tumble {

// Calls visit(group, state) for each group that is enabled.
template <int N, class Visit>
TUMBLE_INLINE void each_group(Subsystem<N>& s, const Visit& visit) {
    RowState* state = s.states.data();
    for (RowGroup& group : s.groups) {
        if (group.is_enabled) visit(group, *state);
        ++state;
    }
}

template <bool Linearizes, int N>
TUMBLE_INLINE void measure_coordinates(Subsystem<N>& s) {
    for (CoordinateRows<N>& rows : s.coordinates) {
        if (!rows.is_hinge()) rows.template measure<Linearizes>(s, s.joints[rows.joint]);
    }
    if constexpr (N == 3) {
        for (Index next = 0; next < s.coordinates.size();) {
            CoordinateRows<N>* four[4];
            int count = 0;
            for (; count < 4 && next < s.coordinates.size(); ++next) {
                if (s.coordinates[next].is_hinge()) four[count++] = &s.coordinates[next];
            }
            if (count == 0) break;
            while (count < 4) four[count++] = four[0];
            CoordinateRows<N>::template measure_hinges<Linearizes>(s, s.joints.data(), four);
        }
    }
}

// Sets the trial placements to where `velocity` takes the bodies in h seconds, and the rows' trial values.
template <int N>
static void try_motion(Subsystem<N>& s, const Twist<N>* velocity, double h, bool is_gyroscopic) {
    for (Index i = 0; i < s.bodies.size(); i += 4)
        drift_four(&s.bodies[i], &s.now[i], velocity + i, h, is_gyroscopic, &s.trial[i], &s.trial_motion[i]);
    for (DirectJoint<N>& joint : s.joints) joint.template measure<false>(s);
    for (const GearRow<N>& gear : s.gears) gear.measure_trial(s, velocity, h);
    measure_coordinates<false>(s);
    for (DirectContact<N>& contact : s.contacts) contact.measure_trial(s);
}

template <int N>
static void linearize(Subsystem<N>& s) {
    for (DirectJoint<N>& joint : s.joints) joint.template measure<true>(s);
    for (const GearRow<N>& gear : s.gears) gear.linearize(s);
    measure_coordinates<true>(s);
    for (SwayRows<N>& sway : s.sways) sway.linearize(s, s.joints[sway.joint]);
    for (DirectContact<N>& contact : s.contacts) contact.linearize(s);
    s.moved_since_linearized = 0;
    s.system.is_factor_stale = true;
}

// Accepts the trial placements. A subsystem at rest keeps its Jacobians and its factorisation.
template <int N>
static void take_trial(Subsystem<N>& s) {
    Double4 moved{};
    for (Index i = 0; i < s.bodies.size(); ++i) {
        const Double4 turn = s.trial_motion[i].turn;
        moved = max(abs(turn) + abs(s.trial[i].center - s.now[i].center) * (1 / s.radius), moved);
        s.bodies[i].turn += turn;
    }
    s.now.swap(s.trial);
    for (CoordinateRows<N>& rows : s.coordinates) rows.follow_trial();
    for (RowState& state : s.states) state.value = state.trial_value;
    s.moved_since_linearized += lane_max(moved);
    if (s.moved_since_linearized > tuning::still_motion) linearize(s);
}

}  // namespace tumble
