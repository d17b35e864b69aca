// Takes a subsystem through a step. This file is compiled once for each instruction set, named by
// TUMBLE_SIMD. Apart from its one entry point, nothing here may have external linkage.
//
// The integrator is RATTLE (Andersen, 1983) in leapfrog form. A kick is a velocity update: it adds the
// forces, and finds the impulses under which the coming drift ends with every joint closed and no contact
// deeper. A drift is a position update in free flight. A last kick makes the velocities agree with the
// constraints. The method is second order, conserves momentum, and has no long-term energy error.
//
// `DirectKernels` in subsystem.h documents the entry points.
#include "solver/direct/bounce.h"
#include "solver/direct/position_projection.h"

namespace tumble {
namespace {

template <int N>
void begin(Subsystem<N>& s) {
    for (Index i = 0; i < s.bodies.size(); ++i) s.masses[i] = s.delta[i] = s.last_acceleration[i] = {};
    s.time = s.last_drift = s.excess_energy = s.contact_force = 0;
    s.held_splits = 1;
    for (const DirectJoint<N>& joint : s.joints) {
        const double splits = joint.block->held_splits * (1 - 1 / (s.substep.per_dt * tuning::split_memory));
        if (splits > s.held_splits) s.held_splits = min(splits, tuning::most_splits);
    }
    for (Index i = s.dynamic_count; i < s.bodies.size(); ++i) s.start_velocity[i] = s.velocity[i];
    s.least_contact_force = infinity;
    s.contact_penalty_share = 1;
    linearize(s);
    const double weighed_mass = s.penalty_mass;
    for (CoordinateRows<N>& rows : s.coordinates) {
        rows.turn_rotors(s, true);
        const double impulse = rows.strongest_drive(s) * s.substep.h;
        s.penalty_mass =
            max(s.penalty_mass, impulse / (tuning::drive_penalty * tuning::drive_kick * s.metre / 2));
    }
    if (s.penalty_mass > weighed_mass) linearize(s);
    each_group(s, [&](RowGroup& group, RowState& state) {
        if (state.role != RowRole::lock) return;
        s.weigh(group, tuning::lock_penalty);
        state.reference = length(state.value) > tuning::joint_gap * s.size ? state.value : Double4{};
    });
    s.has_flywheels = false;
    for (const SubsystemBody<N>& body : s.bodies) s.has_flywheels |= body.flywheel.inertia > 0;
    sum_geometric_stiffness(s);
    choose_substep(s, s.substep.h);
}

// Moves the bodies to the trial placements that the last kick found.
template <int N>
void take_drift(Subsystem<N>& s) {
    s.time += s.last_drift;
    for (Index i = 0; i < s.dynamic_count; ++i)
        s.velocity[i] = Twist<N>::of(s.velocity[i].linear(), s.trial_motion[i].angular_velocity);
    for (DirectContact<N>& contact : s.contacts) contact.push(s, s.last_drift);
    take_trial(s);
}

// Fast rotation splits the substep into shorter ones, and so do its first few impacts, of contacts or of
// limits.
template <int N>
void advance(Subsystem<N>& s, double time) {
    bool bounces = s.may_bounce || s.times_limits;
    // Without a split at each impact, a motor or a brake would resist the impact before it happens.
    const bool times_impacts = s.coordinates.size() > 0 && s.contacts.size() < tuning::tangled_contacts;
    bool times_corners = s.dynamic_count == 1;
    for (int splits_left = tuning::impact_splits; time > 1e-6 * s.substep.h;) {
        double h = time / __builtin_ceil(time / s.accurate_substep - 1e-6);
        const double soon = bounces || times_impacts ? impact_window(s) : 0;
        bounces = bounces && bounce(s, splits_left > 0 ? soon : h);
        double next = bounces && splits_left > 0 ? next_impact(s) : h;
        if (times_impacts && splits_left > 0)
            next = min(next, min(next_impact(s, false, soon), next_limit(s, 0)));
        if (const double corner = times_corners ? next_corner(s) : infinity; corner < min(next, h)) {
            times_corners = false;
            if (corner > tuning::impact_window * s.substep.h) {
                time -= take_kick(s, corner, bounces);
                take_drift(s);
            }
            if (s.last_drift > 0) take_kick(s, 0, bounces);
            continue;
        }
        if (next < h) {
            h = next;
            --splits_left;
        }
        time -= take_kick(s, h, bounces);
        take_drift(s);
    }
}

template <int N>
void respond_to_impulses(Subsystem<N>& s) {
    respond(s.system);
}

template <int N>
void factor_locks(Subsystem<N>& s) {
    for (Index i = 0; i < s.dynamic_count; ++i) s.masses[i] = s.bodies[i].mass;
    each_group(s, [&](RowGroup& group, const RowState& state) {
        group.weights = {state.role == RowRole::lock ? 1 / group.regularization : Double4{}, Double4{}};
    });
    refactor(s.system);
    s.system.is_factor_stale = true;
}

template <int N>
void amend_kick(Subsystem<N>& s, bool begins) {
    keep_start_velocity(s);
    if (begins) {
        prepare_kick(s, {0, s.substep.h, s.substep.h}, false);
    } else {
        add_to_totals(s, -1);
    }
    for (Index i = 0; i < s.dynamic_count; ++i) {
        // A flywheel shares the impulse.
        for (int p = 0; p < N - 1; ++p)
            s.free_velocity[i].part[p] +=
                s.delta[i].part[p] * s.bodies[i].mass.part[p] / max(s.masses[i].part[p], broadcast(1e-300));
    }
    do {
        set_solve_limits(s);
        solve(s.system, false);
        sum_joint_impulses(s, 0);
    } while (s.may_break && break_weakest(s, s.free_velocity));
    add_to_totals(s, 1);
    for (Index i = 0; i < s.dynamic_count; ++i) s.delta[i] = s.velocity[i] - s.start_velocity[i];
}

template <int N>
void advance_amended(Subsystem<N>& s) {
    const Kick kick{0, s.substep.h, s.substep.h};
    add_to_totals(s, -1);
    measure_loads(s, kick);
    try_motion(s, s.velocity.data(), kick.after, true);
    accept_kick(s, kick);
    s.last_drift = kick.after;
    take_drift(s);
}

template <int N>
void displace(Subsystem<N>& s) {
    try_motion(s, s.delta.data(), 1, false);
    take_trial(s);
}

// Rigid constraints should do no work, but the crack of a whip can be too fast for the shortest substep. The
// energy that they then add is removed from the subsystem's internal motion. Returns whether any was removed.
template <int N>
bool remove_excess_energy(Subsystem<N>& s) {
    const double excess_energy = std::exchange(s.excess_energy, 0);
    if (excess_energy <= tuning::excess_energy_share * (s.kinetic_energy + s.visible_energy())) return false;
    Twist<N> common{};
    for (Index i = 0; !s.is_anchored && i < s.dynamic_count; ++i)
        common += Twist<N>::of((s.bodies[i].mass * s.velocity[i]).linear() / s.mass, Double4{});
    const double kept = sqrt(max(1 - excess_energy * inverse_or_zero(s.kinetic_energy), 0.0));
    for (Index i = 0; i < s.dynamic_count; ++i) s.velocity[i] = common + (s.velocity[i] - common) * kept;
    return true;
}

template <int N>
void synchronize(Subsystem<N>& s) {
    take_kick(s, 0, s.may_bounce);
    if (!remove_excess_energy(s)) return;
    take_kick(s, 0, s.may_bounce);
    s.excess_energy = 0;
}

template <int N>
constexpr DirectKernels<N> kernels{
    begin<N>,      linearize<N>,       advance<N>,  respond_to_impulses<N>, factor_locks<N>,
    amend_kick<N>, advance_amended<N>, displace<N>, project_positions<N>,   synchronize<N>};

}  // namespace

const DirectInstructionSet TUMBLE_TABLE(direct_simd) = {kernels<2>, kernels<3>};

}  // namespace tumble
