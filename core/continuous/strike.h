// One impact on its own, through the solver's contact rows: a fast hit obeys the same rules as a slow one.
#pragma once

#include <new>

#include "solver/bounce.h"

namespace tumble {

// Changes the two velocities and returns the impulse on b.
template <int N>
Vec<N, float> strike(Manifold<N> manifold, Motion<N> (&velocity)[2], InverseMass<N> (&inverse_mass)[2],
                     const Substep& substep) {
    using Rows = ContactRows<N, float, true>;
    const std::uint32_t kind = manifold.kind & kind::points;
    alignas(16) char memory[Rows::bytes(manifold_points<N> - 1)];
    Solve<N> solve{};
    solve.bodies.velocity = velocity, solve.bodies.inverse_mass = inverse_mass;
    solve.manifolds = &manifold, solve.substep = substep;
    const Lane lane{0, 0, 1};
    Rows& rows = *new (memory) Rows;
    rows.prepare(solve, {&lane, memory, kind, 1});

    typename Rows::Velocities v(velocity, rows.slots);
    float target[manifold_points<N>];
    for (int i = 0; i < manifold.count(); ++i) {
        const float speed = dot(rows.normal, relative_linear(v)) + rows.points()[i].angular.rate(v);
        target[i] = speed < -substep.bounce_speed ? -manifold.extras.bounciness * speed : 0;
    }
    strike(rows, v, kind, target);
    // Floats overflow on arms and masses near the ends of their ranges. The impact then does nothing.
    for (const Motion<N>& after : {v.a, v.b}) {
        if (!(length_squared(after.linear) + length_squared(after.angular) < 1e20f)) return {};
    }
    v.store(velocity, rows.slots);
    Vec<N, float> impulse = rows.sliding.in_world(rows.sliding.total);
    for (int i = 0; i < manifold.count(); ++i) impulse += rows.normal * rows.points()[i].total;
    return impulse;
}

}  // namespace tumble
