// Impacts on the sweeps, by Newton's law: each struck point parts at u' = −e u.
#pragma once

#include "solver/contact.h"
#include "solver/integrate.h"

namespace tumble {

// A whole impact, with friction: each point is given at least its target speed.
template <int N, class F, bool Two>
TUMBLE_INLINE void strike(ContactRows<N, F, Two>& rows, Motions<N, F, Two>& v, std::uint32_t kind,
                          const F* target) {
    const int n = rows.count(kind);
    F impulse[manifold_points<N>]{}, load{};
    const auto speed_of = [&](int i) {
        return dot(rows.normal, relative_linear(v)) + rows.points()[i].angular.rate(v);
    };
    F before[manifold_points<N>];
    for (int i = 0; i < n; ++i) before[i] = speed_of(i);
    for (int round = 0; round < (n > 1 ? tuning::impact_rounds : 1); ++round) {
        for (int i = 0; i < n; ++i) {
            const auto& p = rows.points()[i];
            const F next = max(impulse[i] + p.mass * (target[i] - speed_of(i)), F{});
            p.angular.apply(v, next - impulse[i]);
            rows.linear.apply(v, rows.normal * (next - impulse[i]));
            impulse[i] = next;
        }
    }
    // Points that lie close together converge slowly, and overshoot. The impulses are scaled so that they
    // do no more work than their targets ask.
    F asked{}, given{};
    for (int i = 0; n > 1 && i < n; ++i) {
        asked += impulse[i] * (target[i] - before[i]);
        given += impulse[i] * (speed_of(i) - before[i]);
    }
    const F excess = select(given > asked, min((given - asked) * inverse_or_zero(given), splat<F>(1)), F{});
    for (int i = 0; i < n; ++i) {
        const F taken = impulse[i] * excess;
        rows.points()[i].angular.apply(v, -taken);
        rows.linear.apply(v, rows.normal * -taken);
        load += impulse[i] - taken;
        rows.points()[i].total += impulse[i] - taken;
    }
    F grip[N - 1]{};
    rows.sliding.solve(v, rows.linear, rows.friction * load, grip);
    rows.sliding.add_to_total(grip);
}

// Bounces the points that would hit within the coming substep, at the moment they would. Each
// impact is between two bodies alone, so repeating the pass sends it along a row of them and
// never adds energy.
template <int N, class F, bool Two>
TUMBLE_INLINE bool bounce(ContactRows<N, F, Two>& rows, const Solve<N>& solve, std::uint32_t kind) {
    const float h = solve.substep.h;
    const F e = rows.bouncing(kind).bounciness, acceleration = rows.bouncing(kind).acceleration;
    const F threshold =
        max(splat<F>(solve.substep.bounce_speed), resting_speed(acceleration, h, solve.substep.metre));
    rows.measure(solve, kind);
    Motions<N, F, Two> v(solve.bodies.velocity, rows.slots);
    F speeds[manifold_points<N>], target[manifold_points<N>], when = splat<F>(2 * h);
    const auto closing = [&](int i) { return -(speeds[i] + acceleration * (h / 2)); };
    const auto hits = [&](int i) {  // One at the very end must not be left to rounding.
        return (speeds[i] < -threshold) & (max(rows.points()[i].separation, F{}) < closing(i) * (h * 1.001f));
    };
    for (int i = 0; i < rows.count(kind); ++i) {
        speeds[i] = dot(rows.normal, relative_linear(v)) + rows.points()[i].angular.rate(v);
        const F time = max(rows.points()[i].separation, F{}) / max(closing(i), splat<F>(1e-9));
        when = select(hits(i), min(when, time), when);
    }
    const auto struck = when < splat<F>(2 * h);
    if (!bits(struck)) return false;
    rows.bouncing(kind).impacts += select(struck, splat<F>(1), F{});
    const F lag = acceleration * when;  // The speed to reflect is that of the moment of impact.
    for (int i = 0; i < rows.count(kind); ++i) {
        // A point that rests is held, and one that is yet to arrive has its own impact later.
        const F held = select(rows.points()[i].separation * rows.per_slop < splat<F>(tuning::met_gap),
                              min(speeds[i], F{}), splat<F>(-1e9));
        target[i] =
            select(struck, select(hits(i), max(-e * (speeds[i] + lag) - lag, F{}), held), splat<F>(-1e9));
    }

    const Motions<N, F, Two> before = v;
    strike(rows, v, kind, target);
    // The bodies keep their old velocities until the impact: move them by the difference.
    Motions<N, F, Two> unconstrained(solve.bodies.unconstrained, rows.slots),
        moved(solve.bodies.displacement, rows.slots);
    Both<Turn, N, F, Two> turns(solve.bodies.turn, rows.slots);
    const auto follow = [&](const Motion<N, F>& now, const Motion<N, F>& old, Motion<N, F>& free,
                            Motion<N, F>& at, Rotation<N, F>& rotation) {
        free.linear += now.linear - old.linear;
        free.angular += now.angular - old.angular;
        at.linear -= (now.linear - old.linear) * when;
        const Angular<N, F> back = (old.angular - now.angular) * when;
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
