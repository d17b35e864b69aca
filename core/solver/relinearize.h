// Rebuilds a heap's contact rows after each move, when a container rotates the whole heap.
//
// With the rows of the step's start, a heap that turns at ω would lose (ω dt)² / 2 of its angular momentum in
// each step, and sink into the walls of its container. So the normal turns with the body whose face it is, or
// with the line between the centres of two round surfaces. The points turn with the other body, except that
// they roll over a round surface:
//
//     C = C₀ + n · (x_b + c_b − x_a − c_a) − (r_a + r_b),
//
// where c runs from a body's centre of mass to its centre of curvature, and r is the radius of curvature.
// Motion beyond a limit, such as a bullet causes, is extrapolated linearly, because a manifold cannot
// describe it.
#pragma once

#include "solver/contact.h"
#include "solver/integrate.h"

namespace tumble {

// Turns the head and the `arms` by the displacements, and adds the change of each point's separation.
template <int N, class F>
TUMBLE_INLINE void follow_bodies(const Curvature<F>& curvature, const Motions<N, F, true>& moved, int count,
                                 ContactHead<N, F>& head, Vec<N, F>* arms, F* separations) {
    const Rotation<N, F> turn_a = small_rotation(moved.a.angular), turn_b = small_rotation(moved.b.angular);
    const auto is_followed = curvature.is_followed > F{};
    const auto has_form = [&](ContactForm form) { return curvature.form == splat<F>(float(form)); };
    const auto is_on_b = has_form(ContactForm::face_on_b);
    const Vec<N, F> lead = from_padded<N>(curvature.lead);
    const Vec<N, F> old = head.normal, offset = head.offset + lead + relative_linear(moved);
    Vec<N, F> on_a[manifold_points<N>], on_b[manifold_points<N>], between{};
    for (int i = 0; i < count; ++i) {
        on_a[i] = turn_a * (arms[i] + head.offset - old * curvature.radius_a) - offset;
        on_b[i] = turn_b * (arms[i] + old * curvature.radius_b);
        between += on_b[i] - on_a[i];
    }
    const Vec<N, F> of_face = select(is_on_b, turn_b * old, turn_a * old);
    const Vec<N, F> normal =
        select(has_form(ContactForm::both_round), between * inverse_or_zero(length(between)), of_face);
    for (int i = 0; i < count; ++i) {
        const Vec<N, F> arm =
            select(is_on_b, on_a[i] + normal * curvature.radius_a, on_b[i] - normal * curvature.radius_b);
        arms[i] = select(is_followed, arm, arms[i]);
        separations[i] +=
            dot(normal, on_b[i] - on_a[i]) - (curvature.radius_a + curvature.radius_b + dot(old, lead));
    }
    head.normal = select(is_followed, normal, old);
    head.offset = select(is_followed, offset, head.offset);
}

// The part of the displacements that the rows follow. All of the relative translation is put on b.
template <int N, class F>
TUMBLE_INLINE Motions<N, F, true> followed_part(const Curvature<F>& curvature,
                                                const Motions<N, F, true>& moved) {
    const F widest = splat<F>(tuning::followed_turn);
    const F farthest = select(curvature.form == splat<F>(float(ContactForm::both_round)),
                              widest * (curvature.radius_a + curvature.radius_b), splat<F>(1e18));
    Motions<N, F, true> part;
    part.a.angular = limited(moved.a.angular, widest);
    part.b.angular = limited(moved.b.angular, widest);
    part.b.linear = limited(relative_linear(moved), farthest);
    return part;
}

template <int N, class F>
TUMBLE_INLINE void relinearize(ContactRows<N, F, true>& rows, const Solve<N>& solve,
                               const WideConstraint& constraint) {
    using Velocities = Motions<N, F, true>;
    const std::uint32_t kind = constraint.kind;
    const int count = rows.count(kind);
    auto head =
        gather<F, ContactHead<N, F>>([&](int lane) { return &solve.manifold(constraint, lane).head; });
    const auto curvature =
        gather<F, Curvature<F>>([&](int lane) { return solve.curvatures + constraint.lane(lane).id; });
    Vec<N, F> arms[manifold_points<N>];
    F separations[manifold_points<N>];
    for (int i = 0; i < count; ++i) {
        const auto given = gather<F, ContactPoint<N, F>>(
            [&](int lane) { return solve.manifold(constraint, lane).points + i; });
        arms[i] = from_padded<N>(given.arm);
        separations[i] = given.separation;
    }
    const Velocities followed = followed_part(curvature, Velocities(solve.bodies.displacement, rows.slots));
    follow_bodies(curvature, followed, count, head, arms, separations);

    Velocities change;
    rows.apply(change, kind, splat<F>(-0.5));
    const Vec<N, F> total = rows.sliding.in_world(rows.sliding.total);
    head.friction_force = rows.sliding.in_world(rows.sliding.impulse);
    if constexpr (N == 3) {
        if (rows.twists(kind)) head.twist_torque = rows.twisting(kind).impulse;
    }
    rows.linearize(head, arms, {solve.bodies.inverse_mass, rows.slots}, kind, 1);
    for (int k = 0; k < N - 1; ++k) rows.sliding.total[k] = dot(total, rows.sliding.tangent[k]);
    rows.apply(change, kind, splat<F>(0.5));
    for (int i = 0; i < count; ++i) {
        auto& p = rows.points()[i];
        if (kind & kind::pushing)
            separations[i] -= rows.pushing(kind) * (solve.substep.h * float(solve.substeps_taken + 1));
        const F along_row = dot(rows.normal, relative_linear(followed)) + p.angular.rate(followed);
        p.start = select(curvature.is_followed > F{}, separations[i] - along_row, p.start);
    }
    rows.update_separations(solve, kind);

    // Redirect the impulses along the new rows: half of them act after the move, and all of them warm start
    // the next substep.
    const auto add = [&](Motion<N>* table, float sign) {
        Velocities v(table, rows.slots);
        for (const auto& [to, from] : {std::pair(&v.a, &change.a), std::pair(&v.b, &change.b)}) {
            to->linear += from->linear * splat<F>(sign);
            to->angular += from->angular * splat<F>(sign);
        }
        v.store(table, rows.slots);
    };
    add(solve.bodies.velocity, 1);
    add(solve.bodies.unconstrained, -1);
}

}  // namespace tumble
