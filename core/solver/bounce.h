// Restitution in the iterative solver, by Newton's law: each point of impact separates at u' = −e u.
#pragma once

#include "solver/contact.h"
#include "solver/integrate.h"

namespace tumble {

// One manifold's part in an impact, which gives each point at least its target speed.
template <int N, class F, bool Two>
struct ContactImpact {
    using Velocities = Motions<N, F, Two>;

    ContactRows<N, F, Two>& rows;
    std::uint32_t kind;
    int count;
    F before[manifold_points<N>], target[manifold_points<N>];
    F impulse[manifold_points<N>]{}, friction_impulse[N - 1]{};

    TUMBLE_INLINE ContactImpact(ContactRows<N, F, Two>& contact, std::uint32_t its_kind, const Velocities& v)
        : rows(contact), kind(its_kind), count(contact.count(kind)) {
        for (int i = 0; i < count; ++i) before[i] = speed(v, i);
    }

    TUMBLE_INLINE F speed(const Velocities& v, int i) const {
        return rows.parting(v, kind) + rows.points()[i].angular.rate(v);
    }

    TUMBLE_INLINE void set_impulse(Velocities& v, int i, F next) {
        rows.points()[i].angular.apply(v, next - impulse[i]);
        rows.linear.apply(v, rows.normal * (next - impulse[i]));
        impulse[i] = next;
    }

    // Gives the same impulse to every point that is short of its target speed. Gauss-Seidel alone would put
    // nearly all of it on the first of two close points, and spin the body. Returns the sum of the
    // shortfalls. m/s
    TUMBLE_INLINE F solve_normals_evenly(Velocities& v) {
        F is_short[manifold_points<N>], shortfall{}, coupling{};
        for (int i = 0; i < count; ++i) {
            const F own = max(target[i] - speed(v, i), F{});
            is_short[i] = select(own > F{}, splat<F>(1), F{});
            shortfall += own;
        }
        for (int i = 0; i < count; ++i) {
            for (int k = 0; k < count; ++k) {
                coupling +=
                    is_short[i] * is_short[k] *
                    (rows.linear_coupling + rows.points()[i].angular.coupling(rows.points()[k].angular));
            }
        }
        for (int i = 0; i < count; ++i)
            set_impulse(v, i, impulse[i] + is_short[i] * shortfall * inverse_or_zero(coupling));
        return shortfall;
    }

    // One Gauss-Seidel iteration over the points.
    TUMBLE_INLINE void solve_normals(Velocities& v) {
        for (int i = 0; i < count; ++i)
            set_impulse(v, i, max(impulse[i] + rows.points()[i].mass * (target[i] - speed(v, i)), F{}));
    }

    // Adds to `asked` twice the energy that the targets call for, and to `given` twice the energy that the
    // impulses have exchanged. Holding back a point that was separating does work, which no target calls for.
    // J
    TUMBLE_INLINE void add_work(const Velocities& v, F& asked, F& given) const {
        for (int i = 0; i < count; ++i) {
            asked += impulse[i] * (target[i] - before[i] - max(before[i], F{}));
            given += impulse[i] * (speed(v, i) - before[i]);
        }
    }

    // Points that lie close together converge slowly, and overshoot. The impulses are scaled so that they do
    // no more work than their targets ask.
    TUMBLE_INLINE void limit_work(Velocities& v, F asked, F given) {
        const F excess =
            select(given > asked, min((given - asked) * inverse_or_zero(given), splat<F>(1)), F{});
        for (int i = 0; i < count; ++i) set_impulse(v, i, impulse[i] - impulse[i] * excess);
    }

    // One iteration of friction.
    TUMBLE_INLINE void solve_friction(Velocities& v) {
        F load{};
        for (int i = 0; i < count; ++i) load += impulse[i];
        rows.sliding.solve(v, rows.linear, rows.friction * load, friction_impulse);
    }

    // Solves an impact that involves only this manifold.
    TUMBLE_INLINE void solve(Velocities& v) {
        solve_normals_evenly(v);
        if (count > 1) {
            for (int round = 0; round < tuning::impact_rounds; ++round) solve_normals(v);
            F asked{}, given{};
            add_work(v, asked, given);
            limit_work(v, asked, given);
        }
        solve_friction(v);
        for (int i = 0; i < count; ++i) rows.points()[i].total += impulse[i];
        rows.sliding.add_to_total(friction_impulse);
    }
};

// Bounces the points that would hit within the coming substep, at their time of impact. Each impact involves
// only two bodies, so repeating the pass sends it along a row of them and never adds energy. With
// `OnlyTallies`, the impacts are recorded in `ImpactTally` and nothing bounces.
template <bool OnlyTallies, int N, class F, bool Two>
TUMBLE_INLINE bool bounce(ContactRows<N, F, Two>& rows, const Solve<N>& solve,
                          const WideConstraint& constraint) {
    const std::uint32_t kind = constraint.kind;
    const float h = solve.substep.h;
    const F e = rows.bouncing(kind).bounciness;
    const F acceleration = rows.bouncing(kind).acceleration;
    const F threshold =
        max(splat<F>(solve.substep.bounce_speed), resting_speed(acceleration, h, solve.substep.metre));
    rows.update_separations(solve, kind);
    Motions<N, F, Two> v(solve.bodies.velocity, rows.slots);
    ContactImpact<N, F, Two> impact(rows, kind, v);
    const F* speeds = impact.before;
    F impact_time = splat<F>(2 * h);
    const auto closing = [&](int i) { return -(speeds[i] + acceleration * (h / 2)); };
    const auto hits = [&](int i) {  // The 0.1% keeps rounding from losing a hit at the substep's end.
        return (speeds[i] < -threshold) & (max(rows.points()[i].separation, F{}) < closing(i) * (h * 1.001f));
    };
    for (int i = 0; i < rows.count(kind); ++i) {
        const F time = max(rows.points()[i].separation, F{}) / max(closing(i), splat<F>(1e-9));
        impact_time = select(hits(i), min(impact_time, time), impact_time);
    }
    const auto has_impact = impact_time < splat<F>(2 * h);
    if (!bits(has_impact)) return false;
    if constexpr (OnlyTallies) {
        rows.tally_impacts(solve, constraint, bits(has_impact), true);
        return true;
    }
    const F lag = acceleration * impact_time;  // Restitution applies to the speed at the time of impact.
    for (int i = 0; i < rows.count(kind); ++i) {
        // A resting point is held. One that has not arrived yet gets its own impact later.
        const F held = select(rows.points()[i].separation * rows.per_slop < splat<F>(tuning::met_gap),
                              min(speeds[i], F{}), splat<F>(-1e9));
        impact.target[i] =
            select(has_impact, select(hits(i), max(-e * (speeds[i] + lag) - lag, F{}), held), splat<F>(-1e9));
    }

    const Motions<N, F, Two> before = v;
    impact.solve(v);
    // The bodies keep their old velocities until the impact: move them by the difference.
    Motions<N, F, Two> unconstrained(solve.bodies.unconstrained, rows.slots);
    Motions<N, F, Two> moved(solve.bodies.displacement, rows.slots);
    Both<Turn, N, F, Two> turns(solve.bodies.turn, rows.slots);
    const auto follow = [&](const Motion<N, F>& now, const Motion<N, F>& old, Motion<N, F>& free,
                            Motion<N, F>& at, Rotation<N, F>& rotation) {
        free.linear += now.linear - old.linear;
        free.angular += now.angular - old.angular;
        at.linear -= (now.linear - old.linear) * impact_time;
        const Angular<N, F> back = (old.angular - now.angular) * impact_time;
        at.angular += back;
        rotation = small_rotation(back) * rotation;
    };
    if constexpr (Two) follow(v.a, before.a, unconstrained.a, moved.a, turns.a.rotation);
    follow(v.b, before.b, unconstrained.b, moved.b, turns.b.rotation);
    turns.store(solve.bodies.turn, rows.slots);
    v.store(solve.bodies.velocity, rows.slots);
    unconstrained.store(solve.bodies.unconstrained, rows.slots);
    moved.store(solve.bodies.displacement, rows.slots);
    return true;
}

}  // namespace tumble
