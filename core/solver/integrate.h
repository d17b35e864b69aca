// Integrates the bodies' velocities and positions over one substep, several bodies at a time.
#pragma once

#include <initializer_list>

#include "base/lanes.h"
#include "solver/data.h"

namespace tumble {

// Adds gravity and forces, and warm starts the constraints. Their effect on a body in the last substep is its
// velocity minus its unconstrained velocity, so repeating it needs no pass over them. For a step's first
// substep, `Pass::warm_start` has left that effect in `second_half`.
//
// Half of the whole change is added before the move and half after it, which makes the step second order.
template <int N, class F>
TUMBLE_INLINE void integrate_velocities(const Solve<N>& solve, bool is_first, Index begin, Index end) {
    const BodyRows<N>& rows = solve.bodies;
    F* velocity = reinterpret_cast<F*>(rows.velocity + begin);
    F* unconstrained = reinterpret_cast<F*>(rows.unconstrained + begin);
    F* second_half = reinterpret_cast<F*>(rows.second_half + begin);
    const F* acceleration = reinterpret_cast<const F*>(rows.acceleration + begin);
    const float h = solve.substep.h;
    for (std::size_t i = 0; i < (end - begin) * sizeof(Motion<N>) / sizeof(F); ++i) {
        const F warm_start = is_first ? second_half[i] : velocity[i] - unconstrained[i];
        const F forced = acceleration[i] * h;
        unconstrained[i] = velocity[i] + forced;
        second_half[i] = (forced + warm_start) * 0.5f;
        velocity[i] += second_half[i];
    }
}

// The rotation for the rotation vector `turn`: a series for a quarter of it, squared twice. It is accurate up
// to 3 radians.
template <class F>
TUMBLE_INLINE Rotation<3, F> small_rotation(const Vec<3, F>& turn) {
    const Vec<3, F> half = turn * splat<F>(0.125);
    const F x = min(dot(half, half), splat<F>(1));
    Rotation<3, F> q = unit(Rotation<3, F>{half * (1.0f + x * (1.0f / 3 + x * (2.0f / 15))), splat<F>(1)});
    for (int i = 0; i < 2; ++i) q = {q.v * (q.w + q.w), q.w * q.w - dot(q.v, q.v)};
    return q;
}

template <class F>
TUMBLE_INLINE Rotation<2, F> small_rotation(const F& turn) {
    const F quarter = turn * 0.25f, x = min(quarter * quarter, splat<F>(1));
    const F tangent = quarter * (1.0f + x * (1.0f / 3 + x * (2.0f / 15 + x * (17.0f / 315))));
    Rotation<2, F> q = unit(Rotation<2, F>{splat<F>(1), tangent});
    q = q * q;
    return q * q;
}

// The change of the angular velocity w over h seconds by Euler's equations, in principal axes. It is one
// Newton step of the implicit midpoint rule, scaled to conserve kinetic energy. The scale is computed as its
// difference from 1, because floats near 1 round downwards on average.
template <class F>
TUMBLE_INLINE Vec<3, F> gyroscopic_change(const Vec<3, F>& w, const Vec<3, F>& moments, F h) {
    const Vec<3, F> k = Vec<3, F>{(moments.y - moments.z) / moments.x, (moments.z - moments.x) / moments.y,
                                  (moments.x - moments.y) / moments.z} *
                        h;
    const Vec<3, F> change = k * Vec<3, F>{w.y * w.z, w.z * w.x, w.x * w.y};
    const Vec<3, F> half = k * splat<F>(-0.5);
    const F one = splat<F>(1);
    const Vec<3, F> x{one, half.y * w.z, half.z * w.y};
    const Vec<3, F> y{half.x * w.z, one, half.z * w.x};
    const Vec<3, F> z{half.x * w.y, half.y * w.x, one};
    const Vec<3, F> yz = cross(y, z);
    const Vec<3, F> solved{dot(change, yz), dot(change, cross(z, x)), dot(change, cross(x, y))};
    const Vec<3, F> step = solved * (one / max(dot(x, yz), splat<F>(0.25)));
    const Vec<3, F> next = w + step;
    const F gained = dot(step * (w + next), moments), after = dot(next * next, moments);
    const F ratio = dot(w * w, moments) * inverse_or_zero(after);
    const F shrink = gained * inverse_or_zero(after * (one + sqrt(ratio)));
    return select(after > splat<F>(1e-30), step - next * shrink, Vec<3, F>{});
}

template <int N, class F>
TUMBLE_INLINE void integrate_positions(const Solve<N>& solve, Index begin, Index end) {
    const BodyRows<N>& rows = solve.bodies;
    const float h = solve.substep.h;
    for (Index first = begin; first < end; first += lane_count<F>) {
        const auto turn_at = [&](int lane) { return rows.turn + first + lane; };
        const auto velocity_at = [&](int lane) { return rows.velocity + first + lane; };
        Turn<N, F> turn = gather<F, Turn<N, F>>(turn_at);
        Angular<N, F> angular_velocity = gather<F, Motion<N, F>>(velocity_at).angular;

        F* velocity = reinterpret_cast<F*>(rows.velocity + first);
        F* displacement = reinterpret_cast<F*>(rows.displacement + first);
        const F* second_half = reinterpret_cast<const F*>(rows.second_half + first);
        for (std::size_t i = 0; i < sizeof(Motion<N>) / sizeof(float); ++i) {
            displacement[i] += velocity[i] * h;
            velocity[i] += second_half[i];
        }
        if constexpr (N == 3) {
            const auto gyroscope =
                gather<F, Gyroscope<F>>([&](int lane) { return rows.gyroscope + first + lane; });
            if (const auto is_gyroscopic = gyroscope.active > F{}; bits(is_gyroscopic)) {
                // The body turns about the mean of its old and new angular velocities, which conserves its
                // angular momentum.
                const Rotation<3, F> axes = turn.rotation * gyroscope.axes;
                const Vec<3, F> own = inverse(axes) * angular_velocity;
                // The midpoint rule turns it by 2 atan(ω h / 2), so it is given a longer time, for which that
                // angle is ω h.
                const F x = min(dot(angular_velocity, angular_velocity) * (h * h / 4), splat<F>(1));
                const F time = h * (1.0f + x * (1.0f / 3 + x * (2.0f / 15 + x * (17.0f / 315))));
                const Vec<3, F> change = select(
                    is_gyroscopic, axes * gyroscopic_change(own, gyroscope.moments, time), Vec<3, F>{});
                const Vec<3, F> mean = angular_velocity + change * splat<F>(0.5);
                const Rotation<3, F> step = small_rotation(mean * splat<F>(h));
                // The new angular velocity is mean + change / 2, rotated by `step`, which leaves `mean`
                // unchanged.
                const Vec<3, F> gain = (change + step * change) * splat<F>(0.5);
                Four<F> added{{gain.x, gain.y, gain.z, F{}}};
                float lanes[lane_count<F>][4];
                scatter<F>(added, [&](int lane) { return lanes[lane]; });
                for (int lane = 0; lane < lane_count<F>; ++lane) {
                    for (Motion<3>* row : {rows.velocity + first + lane, rows.unconstrained + first + lane}) {
                        store4(&row->angular, load4(&row->angular) + load4(lanes[lane]));
                    }
                }
                turn.rotation = step * turn.rotation;
                scatter<F>(turn, turn_at);
                continue;
            }
        }
        turn.rotation = small_rotation(angular_velocity * splat<F>(h)) * turn.rotation;
        scatter<F>(turn, turn_at);
    }
}

}  // namespace tumble
