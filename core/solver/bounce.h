// Impacts on the sweeps, by Newton's law: each struck point parts at u' = −e u.
#pragma once

#include "solver/contact.h"
#include "solver/integrate.h"

namespace tumble {

// One manifold's part in an impact, which gives each point at least its target speed.
template <int N, class F, bool Two>
struct ContactImpact {
    using Velocities = Motions<N, F, Two>;

    ContactRows<N, F, Two>& rows;
    int count;
    F before[manifold_points<N>], target[manifold_points<N>];
    F impulse[manifold_points<N>]{}, grip[N - 1]{};

    TUMBLE_INLINE ContactImpact(ContactRows<N, F, Two>& struck, std::uint32_t kind, const Velocities& v)
        : rows(struck), count(struck.count(kind)) {
        for (int i = 0; i < count; ++i) before[i] = speed(v, i);
    }

    TUMBLE_INLINE F speed(const Velocities& v, int i) const {
        return dot(rows.normal, relative_linear(v)) + rows.points()[i].angular.rate(v);
    }

    TUMBLE_INLINE void set_impulse(Velocities& v, int i, F next) {
        rows.points()[i].angular.apply(v, next - impulse[i]);
        rows.linear.apply(v, rows.normal * (next - impulse[i]));
        impulse[i] = next;
    }

    // Gives the points that are short of their targets the same impulse. Rounds alone would leave nearly all
    // of it on the first of two that lie close together, and turn the body. Returns what they lacked. m/s
    TUMBLE_INLINE F press_evenly(Velocities& v) {
        F is_short[manifold_points<N>], lack{}, coupling{};
        for (int i = 0; i < count; ++i) {
            const F own = max(target[i] - speed(v, i), F{});
            is_short[i] = select(own > F{}, splat<F>(1), F{});
            lack += own;
        }
        for (int i = 0; i < count; ++i) {
            for (int k = 0; k < count; ++k) {
                coupling +=
                    is_short[i] * is_short[k] *
                    (rows.linear_coupling + rows.points()[i].angular.coupling(rows.points()[k].angular));
            }
        }
        for (int i = 0; i < count; ++i)
            set_impulse(v, i, impulse[i] + is_short[i] * lack * inverse_or_zero(coupling));
        return lack;
    }

    // One round over the points.
    TUMBLE_INLINE void press(Velocities& v) {
        for (int i = 0; i < count; ++i)
            set_impulse(v, i, max(impulse[i] + rows.points()[i].mass * (target[i] - speed(v, i)), F{}));
    }

    // Adds twice the energy that its targets ask it to exchange, and twice what it has. Holding a point that
    // was leaving does work, which no target asks for. J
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

    // One round of friction.
    TUMBLE_INLINE void rub(Velocities& v) {
        F load{};
        for (int i = 0; i < count; ++i) load += impulse[i];
        rows.sliding.solve(v, rows.linear, rows.friction * load, grip);
    }

    // The whole impact, if it has no other part.
    TUMBLE_INLINE void strike(Velocities& v) {
        press_evenly(v);
        if (count > 1) {
            for (int round = 0; round < tuning::impact_rounds; ++round) press(v);
            F asked{}, given{};
            add_work(v, asked, given);
            limit_work(v, asked, given);
        }
        rub(v);
        for (int i = 0; i < count; ++i) rows.points()[i].total += impulse[i];
        rows.sliding.add_to_total(grip);
    }
};

// Bounces the points that would hit within the coming substep, at the moment they would. Each
// impact is between two bodies alone, so repeating the pass sends it along a row of them and
// never adds energy. With `OnlyNotes`, the bodies' blows are noted and nothing bounces.
template <bool OnlyNotes, int N, class F, bool Two>
TUMBLE_INLINE bool bounce(ContactRows<N, F, Two>& rows, const Solve<N>& solve, const WideConstraint& constraint) {
    const std::uint32_t kind = constraint.kind;
    const float h = solve.substep.h;
    const F e = rows.bouncing(kind).bounciness, acceleration = rows.bouncing(kind).acceleration;
    const F threshold =
        max(splat<F>(solve.substep.bounce_speed), resting_speed(acceleration, h, solve.substep.metre));
    rows.update_separations(solve, kind);
    Motions<N, F, Two> v(solve.bodies.velocity, rows.slots);
    ContactImpact<N, F, Two> impact(rows, kind, v);
    const F* speeds = impact.before;
    F when = splat<F>(2 * h);
    const auto closing = [&](int i) { return -(speeds[i] + acceleration * (h / 2)); };
    const auto hits = [&](int i) {  // One at the very end must not be left to rounding.
        return (speeds[i] < -threshold) & (max(rows.points()[i].separation, F{}) < closing(i) * (h * 1.001f));
    };
    for (int i = 0; i < rows.count(kind); ++i) {
        const F time = max(rows.points()[i].separation, F{}) / max(closing(i), splat<F>(1e-9));
        when = select(hits(i), min(when, time), when);
    }
    const auto struck = when < splat<F>(2 * h);
    if (!bits(struck)) return false;
    if constexpr (OnlyNotes) {
        rows.tally_impacts(solve, constraint, bits(struck), true);
        return true;
    }
    const F lag = acceleration * when;  // The speed to reflect is that of the moment of impact.
    for (int i = 0; i < rows.count(kind); ++i) {
        // A point that rests is held, and one that is yet to arrive has its own impact later.
        const F held = select(rows.points()[i].separation * rows.per_slop < splat<F>(tuning::met_gap),
                              min(speeds[i], F{}), splat<F>(-1e9));
        impact.target[i] =
            select(struck, select(hits(i), max(-e * (speeds[i] + lag) - lag, F{}), held), splat<F>(-1e9));
    }

    const Motions<N, F, Two> before = v;
    impact.strike(v);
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
