// The passes for a "firm" island, whose contacts are iterated rigidly to convergence. An island is firm if it
// carries a heavy body or a jointed assembly, stands like a wall, lands as a whole, or is too deep for soft
// contacts.
//
// One iteration transmits only about as much impulse as the lighter body of a contact can absorb. With two
// iterations in a substep, a heavy body would sink into light ones and spring back. So a firm island runs
// projected Gauss-Seidel, before the move and after it, until its velocities have converged:
//
//     λ ← max(λ − m (u + max(C, 0) / h), 0).
//
// Each iteration (a "round" in names) starts from the last result plus a fraction β of the last change. This
// is Nesterov's momentum, and needs about the square root of the iterations that plain Gauss-Seidel would:
//
//     λ ← λ + β (λ − λ_last).
//
// Contacts that are not overloaded keep their penetration, so an island does not rise when it becomes firm.
#pragma once

#include "solver/contact.h"

namespace tumble {

// Applies the momentum term to the bodies. Velocities are linear in the impulses, so this needs no pass over
// the contacts.
template <int N, class F>
TUMBLE_INLINE void extrapolate(const Solve<N>& solve, Index begin, Index end) {
    F* velocity = reinterpret_cast<F*>(solve.bodies.velocity + begin);
    F* last = reinterpret_cast<F*>(solve.bodies.last_round + begin);
    const F* unconstrained = reinterpret_cast<const F*>(solve.bodies.unconstrained + begin);
    const float momentum = solve.momentum;
    for (std::size_t i = 0; i < (end - begin) * sizeof(Motion<N>) / sizeof(F); ++i) {
        const F now = velocity[i] - unconstrained[i];
        if (momentum > 0) velocity[i] += (now - last[i]) * momentum;
        last[i] = now;
    }
}

// The overlap beyond which the iterations before the move push out against any load. A body in a rotating
// drum drifts along its tangent, and so a little farther into the wall in each substep. m
template <int N, class F, bool Two>
TUMBLE_INLINE F deepest_overlap(ContactRows<N, F, Two>& rows, const Solve<N>& solve,
                                const WideConstraint& constraint) {
    F least{};
    for (int i = 0; i < rows.count(constraint.kind); ++i) least = min(least, rows.points()[i].separation);
    const auto is_deep = least * rows.per_slop < splat<F>(-1);
    if (solve.has_moved || !bits(is_deep)) return splat<F>(3e38);
    const auto extras =
        gather<F, ContactExtras<N, F>>([&](Index lane) { return &solve.manifold(constraint, lane).extras; });
    return select(is_deep, extras.size * float(tuning::overload_share * tuning::overloaded_overlap),
                  splat<F>(3e38));
}

// One iteration. Returns whether any impulse changed by more than the tolerance.
template <int N, class F, bool Two>
TUMBLE_INLINE bool converge(ContactRows<N, F, Two>& rows, const Solve<N>& solve,
                            const WideConstraint& constraint) {
    const std::uint32_t kind = constraint.kind;
    const F deepest = deepest_overlap(rows, solve, constraint);
    F* last = &rows.template at<F>(rows.last_round_at(kind));
    rows.each_impulse(kind, [&](F& impulse) {
        const F now = impulse;
        if (solve.momentum > 0) impulse += (now - *last) * solve.momentum;
        *last++ = now;
    });
    Motions<N, F, Two> v(solve.bodies.velocity, rows.slots);
    const F tolerance = float(tuning::firm_tolerance) / rows.per_slop +
                        length(relative_linear(v)) * float(tuning::firm_relative_tolerance);  // m/s
    F along = rows.parting(v, kind);
    F sum{}, excess_change{};
    for (int i = 0; i < rows.count(kind); ++i) {
        auto& p = rows.points()[i];
        const F error = along + p.angular.rate(v) + max(p.separation, F{}) * solve.substep.per_h +
                        min(p.separation + deepest, F{}) * rows.softness.rate;
        F next = max(p.impulse - p.mass * error, F{});
        if (kind & kind::bouncing) next = select(p.impulse > F{}, next, F{});  // As in `relax`.
        const F change = next - p.impulse;
        p.impulse = next;
        p.angular.apply(v, change);
        along += rows.linear_coupling * change;
        sum += change;
        excess_change = max(excess_change, abs(change) - p.mass * tolerance);
    }
    rows.linear.apply(v, rows.normal * sum);
    rows.solve_friction(v, kind);
    v.store(solve.bodies.velocity, rows.slots);
    return bits(excess_change > F{});
}

// Removes an impact from the warm start. A substep starts from the last one's impulses, and repeating those
// of an impact would throw the bodies apart. So they are capped, relative to the forces that the step began
// with. The velocities do not change.
template <int N, class F, bool Two>
TUMBLE_INLINE void forget_impact(ContactRows<N, F, Two>& rows, const Solve<N>& solve,
                                 const WideConstraint& constraint) {
    F load{}, most{};
    for (int i = 0; i < rows.count(constraint.kind); ++i) {
        load += rows.points()[i].impulse;
        most += rows.points()[i].mass * (tuning::landing_speed * solve.substep.metre);
    }
    if (!bits(load > most)) return;
    const auto forces =
        gather<F, Four<F>>([&](Index lane) { return solve.manifold(constraint, lane).force; });
    for (int i = 0; i < rows.count(constraint.kind); ++i)
        most += forces.at[i] * (tuning::firm_force_growth * solve.substep.h);
    if (!bits(load > most)) return;
    if (Two || constraint.kind & kind::bouncing)
        rows.tally_impacts(solve, constraint, bits(load > most), false);
    const F excess = max(load - most, F{}) * inverse_or_zero(load);
    Motions<N, F, Two> v(solve.bodies.unconstrained, rows.slots);
    rows.apply(v, constraint.kind, excess);
    v.store(solve.bodies.unconstrained, rows.slots);
    rows.each_impulse(constraint.kind, [&](F& impulse) { impulse *= 1.0f - excess; });
}

}  // namespace tumble
