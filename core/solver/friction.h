// Sliding, torsional and rolling friction in the iterative solver. Each acts once for a manifold, at its
// centre of pressure.
#pragma once

#include "solver/row.h"

namespace tumble {

// Returns friction's next impulse. That is `stuck`, which stops the slip, if it is within the limit. Clamping
// that one would push sideways. So otherwise it clamps `slipping`, which is computed with one mass for all
// rows, and converges to the direction opposite the slip.
template <class V, class F>
TUMBLE_INLINE V stuck_or_slipping(const V& stuck, const V& slipping, F limit) {
    const V next = select(length_squared(stuck) <= limit * limit, stuck, limited(slipping, limit));
    // The square of a tiny impulse underflows to zero, and would pass a limit of zero in a lane that runs
    // only because its neighbours do.
    return select(limit > F{}, next, V{});
}

// Sliding friction, within a true Coulomb cone: the limit is the same in every direction.
template <int N, class F, bool Two>
struct Sliding {
    static constexpr int rows = N - 1;

    Vec<N, F> tangent[rows];
    AngularPart<N, F, Two> angular[rows];
    F target[rows];
    TUMBLE_NO_UNIQUE_ADDRESS IfTwo<Two, F[rows]> surface_speed;  // The target, before `follow_turn`.
    F impulse[rows], total[rows];
    F mass[N == 3 ? 4 : 1];  // In 3D the inverse of the 2x2 block (uu, vv, uv), then one mass for both rows.

    TUMBLE_INLINE void prepare(const ContactHead<N, F>& head, const Vec<N, F>& arm,
                               const Both<InverseMass, N, F, Two>& inverse, const Vec<N, F>& linear,
                               float h) {
        tangent[0] = perpendicular(head.normal);
        if constexpr (N == 3) tangent[1] = cross(head.normal, tangent[0]);
        F k[rows];
        for (int i = 0; i < rows; ++i) {
            angular[i].set(inverse, cross(arm + head.offset, tangent[i]), cross(arm, tangent[i]));
            k[i] = dot(tangent[i], linear * tangent[i]) + angular[i].coupling(angular[i]);
            target[i] = dot(head.surface_velocity, tangent[i]);
            impulse[i] = dot(head.friction_force, tangent[i]) * h;
            if constexpr (Two) surface_speed[i] = target[i];
        }
        if constexpr (N == 3) {
            const F scale = inverse_or_zero(k[0] + k[1]), u = k[0] * scale + 1e-6f, v = k[1] * scale + 1e-6f;
            const F uv = (dot(tangent[0], linear * tangent[1]) + angular[0].coupling(angular[1])) * scale;
            const F per_det = scale * inverse_or_zero(u * v - uv * uv);
            mass[0] = v * per_det;
            mass[1] = u * per_det;
            mass[2] = -uv * per_det;
            mass[3] = scale / (max(u, v) + abs(uv));
        } else {
            mass[0] = inverse_or_zero(k[0]);
        }
    }

    // The lever arms are those of the step's start. Since then b has `moved` to where the surface of a
    // rotating support is faster by ω_a × (Δx_b − Δx_a). Without this term, a body on a turntable would
    // creep.
    template <class Mask>
    TUMBLE_INLINE void follow_turn(const Angular<N, F>& angular_velocity, const Motions<N, F, Two>& moved,
                                   Mask is_carried) {
        const Vec<N, F> gained = cross(angular_velocity, relative_linear(moved));
        for (int i = 0; i < rows; ++i)
            target[i] = select(is_carried, surface_speed[i] + dot(gained, tangent[i]), target[i]);
    }

    TUMBLE_INLINE F slip(int i, const Motions<N, F, Two>& v) const {
        return dot(tangent[i], relative_linear(v)) + angular[i].rate(v) - target[i];
    }

    TUMBLE_INLINE F slip_squared(const Motions<N, F, Two>& v) const {
        F sum{};
        for (int i = 0; i < rows; ++i) sum += slip(i, v) * slip(i, v);
        return sum;
    }

    TUMBLE_INLINE F target_squared() const {
        F sum{};
        for (int i = 0; i < rows; ++i) sum += target[i] * target[i];
        return sum;
    }

    TUMBLE_INLINE Vec<N, F> in_world(const F* along) const {
        Vec<N, F> sum = tangent[0] * along[0];
        if constexpr (N == 3) sum += tangent[1] * along[1];
        return sum;
    }

    TUMBLE_INLINE void apply(Motions<N, F, Two>& v, const LinearPart<N, F, Two>& linear,
                             const F* along) const {
        linear.apply(v, in_world(along));
        for (int i = 0; i < rows; ++i) angular[i].apply(v, along[i]);
    }

    // The change of impulse that would stop this slip.
    TUMBLE_INLINE Vec<2, F> stopping(F u, F v) const {
        return {mass[0] * u + mass[2] * v, mass[2] * u + mass[1] * v};
    }

    // `sum` is the accumulated impulse, which this updates.
    TUMBLE_INLINE void solve(Motions<N, F, Two>& v, const LinearPart<N, F, Two>& linear, F limit, F* sum) {
        F change[rows];
        if constexpr (N == 3) {
            const Vec<2, F> s{slip(0, v), slip(1, v)}, old{sum[0], sum[1]};
            const Vec<2, F> next = stuck_or_slipping(old - stopping(s.x, s.y), old - s * mass[3], limit);
            change[0] = next.x - old.x;
            change[1] = next.y - old.y;
            sum[0] = next.x;
            sum[1] = next.y;
        } else {
            const F next = clamp(sum[0] - slip(0, v) * mass[0], -limit, limit);
            change[0] = next - sum[0];
            sum[0] = next;
        }
        apply(v, linear, change);
    }

    TUMBLE_INLINE void add_to_total(const F* along) {
        for (int i = 0; i < rows; ++i) total[i] += along[i];
    }
};

// Torsional friction, which opposes rotation about the normal. Only a 3D manifold with several points has it.
template <class F, bool Two>
struct Twisting {
    Vec<3, F> response_b;
    TUMBLE_NO_UNIQUE_ADDRESS IfTwo<Two, Vec<3, F>> response_a;
    F mass, impulse;

    TUMBLE_INLINE void prepare(const ContactHead<3, F>& head, const Both<InverseMass, 3, F, Two>& inverse,
                               float h) {
        response_b = inverse.b.angular * head.normal;
        F k = dot(head.normal, response_b);
        if constexpr (Two) {
            response_a = inverse.a.angular * head.normal;
            k += dot(head.normal, response_a);
        }
        mass = inverse_or_zero(k);
        impulse = head.twist_torque * h;
    }
    TUMBLE_INLINE void apply(Motions<3, F, Two>& v, F amount) const {
        v.b.angular += response_b * amount;
        if constexpr (Two) v.a.angular -= response_a * amount;
    }

    // Solves the sliding rows too, because they share one limit: |(λ_t, torque / ρ)| ≤ μ Σ λ_n, where ρ is
    // `arm`, the mean distance of the load from its centre.
    TUMBLE_INLINE void solve(Motions<3, F, Two>& v, Sliding<3, F, Two>& sliding,
                             const LinearPart<3, F, Two>& linear, const Vec<3, F>& normal, F limit, F arm,
                             bool is_area) {
        F angular_velocity = dot(normal, v.b.angular);
        if constexpr (Two) angular_velocity -= dot(normal, v.a.angular);
        const F per_arm = inverse_or_zero(arm), own_mass = mass * per_arm * per_arm;
        const Vec<3, F> s{sliding.slip(0, v), sliding.slip(1, v), angular_velocity * arm};
        const Vec<3, F> old{sliding.impulse[0], sliding.impulse[1], impulse * per_arm};
        const Vec<2, F> stopping = sliding.stopping(s.x, s.y);
        const F least = select(own_mass > F{}, min(sliding.mass[3], own_mass), sliding.mass[3]);
        const Vec<3, F> opposed = is_area ? s * slip_weights(s.x * s.x + s.y * s.y, s.z * s.z) : s;
        const Vec<3, F> next = stuck_or_slipping(old - Vec<3, F>{stopping.x, stopping.y, own_mass * s.z},
                                                 old - opposed * least, limit);
        const F change[2] = {next.x - old.x, next.y - old.y};
        sliding.apply(v, linear, change);
        apply(v, next.z * arm - impulse);
        impulse = next.z * arm;
        for (int i = 0; i < 2; ++i) sliding.impulse[i] = next[i];
    }
};

// Rolling friction, which opposes the relative angular velocity with a torque of at most `arm` times the
// normal force.
template <int N, class F, bool Two>
struct Rolling {
    Inertia<N, F> inverse_b;
    TUMBLE_NO_UNIQUE_ADDRESS IfTwo<Two, Inertia<N, F>> inverse_a;
    Angular<N, F> impulse;
    F mass, arm;

    TUMBLE_INLINE void prepare(const ContactExtras<N, F>& extras, const Both<InverseMass, N, F, Two>& inverse,
                               float h) {
        inverse_b = inverse.b.angular;
        if constexpr (Two) inverse_a = inverse.a.angular;
        mass = inverse_or_zero(upper_bound(inverse.a.angular + inverse.b.angular));
        impulse = extras.rolling_torque * splat<F>(h);
        arm = extras.rolling_arm;
    }
    TUMBLE_INLINE void apply(Motions<N, F, Two>& v, const Angular<N, F>& amount) const {
        v.b.angular += inverse_b * amount;
        if constexpr (Two) v.a.angular -= inverse_a * amount;
    }
    TUMBLE_INLINE void solve(Motions<N, F, Two>& v, F normal_impulse) {
        const Angular<N, F> next =
            limited(impulse - (v.b.angular - v.a.angular) * mass, arm * normal_impulse);
        apply(v, next - impulse);
        impulse = next;
    }
};

}  // namespace tumble
