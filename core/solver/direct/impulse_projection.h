// The allowed impulses of a group of rows: projecting onto them, and the derivative of that projection.
#pragma once

#include "base/tuning.h"
#include "solver/direct/system.h"

namespace tumble {

struct Projected {
    Double4 wish, impulse;  // Before and after the projection. They are equal inside the set.
};

// The allowed λ that minimises ½ Σ s λ² − Σ q λ. Inside the set that is q / s.
TUMBLE_INLINE Projected project(const RowGroup& group, Double4 q, Double4 s) {
    const Double4 wish = q / s;
    if (group.set == ImpulseSet::unbounded) return {wish, wish};
    if (group.set == ImpulseSet::box) return {wish, clamp(wish, group.low, group.high)};
    if (group.radius == 0) return {wish, Double4{}};
    if (lane_sum(wish * wish) <= group.radius * group.radius) return {wish, wish};

    // On the ball, λ = q / (s + ν). With one s for all rows, as in friction, that is parallel to q. Otherwise
    // Newton's method on 1/|λ| finds ν (Moré and Sorensen, 1983).
    Double4 impulse = wish;
    double size = length(impulse);
    for (int round = 0; group.normals == none && round < tuning::cap_rounds; ++round) {
        s += (size / group.radius - 1) * size * size / lane_sum(impulse * impulse / s);
        impulse = q / s;
        size = length(impulse);
    }
    return {wish, impulse * (group.radius / size)};
}

// The augmented Lagrangian's impulse at the speed error u: the projection of (Γ μ − u) / (Γ + c), with μ
// the multiplier.
TUMBLE_INLINE Projected penalty_impulse(const RowGroup& group, Double4 speed) {
    return project(group, group.regularization * group.multiplier - speed,
                   group.regularization + group.compliance);
}

// The impulse that the group would take if it were solved alone, with `slack` m/s less speed error.
TUMBLE_INLINE Projected local_impulse(const RowGroup& group, Double4 slack = Double4{}) {
    return project(group, group.inverse_mass * group.impulse - group.speed + slack,
                   group.inverse_mass + group.compliance);
}

// Sets `response` and `weights`, so that the impulse after a change du of the speeds is about
// response − weights du. `at` tells which rows are inside their set, and where the others meet it.
//
// A slipping row has no weight along its slip, so Newton's method would oscillate between its two bounds. It
// therefore keeps the secant's weight until its impulse has turned to oppose the slip (Chan, Golub and Mulet,
// 1999).
TUMBLE_INLINE void linearize(RowGroup& group, const Projected& at) {
    const Double4 q = group.regularization * group.multiplier - group.speed;
    const Double4 s = group.regularization + group.compliance;
    const Double4 zero{}, one = broadcast(1), tiny = broadcast(1e-300);
    if (group.set != ImpulseSet::ball) {
        const auto is_inside = (at.wish == at.impulse) & (group.low < group.high);
        Double4 slipping = zero;
        if (any_lane(~is_inside & (at.impulse != 0))) {
            const Double4 bound = abs(at.impulse);
            const Double4 facing = clamp(group.impulse * at.impulse / (bound * bound + tiny), zero, one);
            const Double4 secant = bound / (max(abs(q), bound * s) + tiny);
            slipping = select(facing > tuning::facing_slip, zero, secant * (one - facing));
        }
        group.weights = {select(is_inside, one / s, slipping), zero};
        group.response = select(is_inside, q / s, at.impulse);
    } else if (group.radius == 0) {
        group.weights = RowWeights{};
        group.response = zero;
    } else if (!any_lane(at.wish != at.impulse)) {
        group.weights = {one / s, zero};
        group.response = q / s;
    } else {
        const Double4 normal = at.impulse * (1 / group.radius);
        const double nu = max(lane_sum(normal * (q - s * at.impulse)), 0.0) / group.radius;
        const Double4 secant = one / (s + nu);
        double facing = clamp(lane_sum(normal * group.impulse) / group.radius, 0, 1);
        if (facing > tuning::facing_slip) facing = 1;
        group.weights = {secant, secant * normal * sqrt(facing / lane_sum(secant * normal * normal))};
        group.response = at.impulse + group.weights.times(q - (s + nu) * at.impulse);
    }
}

}  // namespace tumble
