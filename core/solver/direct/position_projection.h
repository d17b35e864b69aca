// Position projection: corrects a subsystem's position errors by moving its bodies, without changing their
// velocities relative to each other.
//
// It is a damped Gauss-Newton method. Each iteration finds the smallest mass-weighted move that satisfies the
// linearised locks and stops. Where they contradict each other, it minimises their errors.
#pragma once

#include "solver/direct/kick.h"

namespace tumble {

// The error from the goal, which is in `reference`. m
TUMBLE_INLINE Double4 position_error(const RowState& state, Double4 value) {
    if (state.role == RowRole::force) return Double4{};
    return state.role == RowRole::lock ? value - state.reference : min(value - state.reference, Double4{});
}

// Where rows contradict each other, a lock outweighs a limit, and a limit a contact.
TUMBLE_INLINE double precedence(const RowState& state) {
    return state.is_limit ? tuning::limit_precedence : 1;
}

// Sums of squared errors: plain, and weighted by the rows' penalties.
struct PositionErrors {
    double plain, weighted;
};

template <int N>
static PositionErrors position_errors(Subsystem<N>& s, Double4 RowState::* value) {
    Double4 plain{}, weighted{};
    each_group(s, [&](const RowGroup& group, const RowState& state) {
        const Double4 error = position_error(state, state.*value);
        const Double4 square = error * error * precedence(state);
        plain += square;
        weighted += square / group.regularization;
    });
    return {lane_sum(plain), lane_sum(weighted)};
}

// Sets each row's goal. One step corrects only a limited distance, but a wide-open joint closes by half, so
// that it follows a teleported body. Returns how far a body may move. m
template <int N>
static double set_goals(Subsystem<N>& s) {
    const double max_move = s.substep.push_out_speed / s.substep.per_dt;
    double widest = 0;
    each_group(s, [&](const RowGroup&, RowState& state) {
        if (state.role == RowRole::lock) {
            const double size = length(state.value);
            state.reference =
                state.value * (max(min(size - max_move, size / 2), 0.0) * inverse_or_zero(size));
            widest = max(size, widest);
        } else if (state.role == RowRole::stop) {
            const Double4 excess =
                clamp(-state.allowed_overlap - state.value, Double4{}, broadcast(max_move));
            state.reference = min(state.value + excess, Double4{});
        }
    });
    return max_move + widest;
}

// Tries one iteration, with the rows' regularization multiplied by `damping`. The velocities stand for
// displacements. Returns the farthest that any body moved, which is at most `max_move`.
template <int N>
static double try_projection(Subsystem<N>& s, double damping, double max_move) {
    for (Index i = 0; i < s.bodies.size(); ++i) s.velocity[i] = s.free_velocity[i] = {};
    each_group(s, [&](RowGroup& group, const RowState& state) {
        group.impulse = Double4{};
        group.speed = state.role == RowRole::force ? Double4{} : state.value - state.reference;
        group.regularization *= damping / precedence(state);
        if (state.role == RowRole::stop) group.high = in_lanes(group.rows, infinity);
    });
    s.system.is_factor_stale = true;
    s.system.resting_speed = s.system.lock_tolerance = s.system.tolerance = tuning::joint_gap * s.size / 4;
    s.system.rounds_left = tuning::newton_rounds;
    s.system.updates_left = 1;
    solve(s.system, false);
    each_group(s, [&](RowGroup& group, const RowState& state) {
        group.regularization /= damping / precedence(state);
    });
    s.system.is_factor_stale = true;

    double turn = 0, move = 0;
    for (Index i = 0; i < s.dynamic_count; ++i) {
        turn = max(length(s.velocity[i].angular()), turn);
        move = max(length(s.velocity[i].linear()), move);
    }
    const double share =
        min(tuning::closing_turn / max(turn, tuning::closing_turn), max_move / max(move, max_move));
    try_motion(s, s.velocity.data(), share, false);
    return move * share;
}

// Whether nothing immovable acts on it, so that its momentum is its own.
template <int N>
static bool is_isolated(Subsystem<N>& s) {
    bool is_held = false;
    each_group(s, [&](const RowGroup& group, const RowState&) {
        is_held |= *std::max_element(group.bodies, group.bodies + group.sides) >= s.dynamic_count;
    });
    for (Index i = 0; i < s.dynamic_count; ++i)
        is_held |= smallest(linear_from<N>(s.bodies[i].inverse_mass.linear())) == 0;
    return !is_held;
}

// Calls visit(body, its place from the centre of mass, its mass).
template <int N, class Visit>
static void each_arm(const Subsystem<N>& s, const Visit& visit) {
    Double4 center{};
    for (Index i = 0; i < s.dynamic_count; ++i)
        center += s.now[i].center * s.bodies[i].mass.linear() / s.mass;
    for (Index i = 0; i < s.dynamic_count; ++i)
        visit(i, linear_from<N>(s.now[i].center - center), s.bodies[i].mass.linear()[0]);
}

// The angular momentum that is due to the motion of the bodies' centres.
template <int N>
static Angular<N> orbital_momentum(const Subsystem<N>& s) {
    Angular<N> sum{};
    each_arm(s, [&](Index i, const Vec<N>& arm, double mass) {
        sum += cross(arm, linear_from<N>(s.velocity[i].linear())) * mass;
    });
    return sum;
}

// Adds a rigid rotation that has this angular momentum along its axis.
template <int N>
static void add_angular_momentum(Subsystem<N>& s, const Angular<N>& momentum) {
    double inertia = 0;  // Times the square of the momentum.
    each_arm(s, [&](Index i, const Vec<N>& arm, double mass) {
        const Double4 own = s.now[i].to_own(in_space(momentum));
        inertia +=
            mass * length_squared(cross(momentum, arm)) + lane_sum(own * own * s.bodies[i].mass.angular());
    });
    const Angular<N> spin = momentum * (length_squared(momentum) * inverse_or_zero(inertia));
    each_arm(s, [&](Index i, const Vec<N>& arm, double) {
        s.velocity[i] += Twist<N>::of(in_space(cross(spin, arm)), s.now[i].to_own(in_space(spin)));
    });
}

template <int N>
static void project_positions(Subsystem<N>& s) {
    const double gap = tuning::joint_gap * s.size;
    bool has_error = false;
    each_group(s, [&](const RowGroup&, const RowState& state) {
        if (state.role == RowRole::lock) has_error |= length(state.value) > gap;
        if (state.role == RowRole::stop)
            has_error |= lane_max(-state.value) > state.allowed_overlap + state.skin;
    });
    if (!has_error) return;

    scale_contact_penalties(s, 1);
    const double max_move = set_goals(s);
    // Lifting the load of a free, spinning box out of its walls would take angular momentum from it. A joint
    // that is wide open has been teleported, and closing it must not spin the bodies up.
    const bool keeps_momentum = is_isolated(s) && max_move < 2 * s.substep.push_out_speed / s.substep.per_dt;
    const Angular<N> momentum = keeps_momentum ? orbital_momentum(s) : Angular<N>{};
    for (Index i = 0; i < s.bodies.size(); ++i) s.start_velocity[i] = s.velocity[i];
    for (Index i = 0; i < s.groups.size(); ++i) {
        RowState& state = s.states[i];
        state.is_suspended = state.role == RowRole::force && s.groups[i].is_enabled;
        if (state.is_suspended) s.groups[i].is_enabled = false;
    }
    double damping = 1, moved = 0;
    for (int round = 0; round < tuning::closing_rounds; ++round) {
        // A large rotation opens the locks a little, which raises the weighted error a lot. That is
        // acceptable, because the last iterations ask no more of the stops than they have reached, and so
        // close the locks again.
        const bool is_ending = round >= tuning::closing_rounds - 2 || max_move - moved < gap;
        for (RowState& state : s.states) {
            if (is_ending && state.role == RowRole::stop) state.reference = min(state.value, state.reference);
        }
        const PositionErrors before = position_errors(s, &RowState::value);
        const double move = try_projection(s, damping, is_ending ? max_move : max_move - moved);
        const PositionErrors after = position_errors(s, &RowState::trial_value);
        const double share = 1 - tuning::closing_progress;
        if (!(after.weighted < share * before.weighted ||
              (!is_ending && after.plain < share * before.plain))) {
            damping *= tuning::closing_damping;
            continue;
        }
        take_trial(s);
        moved += move;
        Double4 worst{};
        each_group(s, [&](const RowGroup&, const RowState& state) {
            worst = max(abs(position_error(state, state.value)), worst);
        });
        if (lane_max(worst) < gap / 2) break;
    }
    for (Index i = 0; i < s.groups.size(); ++i) s.groups[i].is_enabled |= s.states[i].is_suspended;
    for (Index i = 0; i < s.bodies.size(); ++i) s.velocity[i] = s.start_velocity[i];
    if (keeps_momentum) add_angular_momentum(s, momentum - orbital_momentum(s));
}

}  // namespace tumble
