// A joint's coordinates, and how the bodies' velocities change them.
#pragma once

#include "solver/joint_data.h"

namespace tumble {

// A coordinate's rate is the b parts dotted with b's velocity, less the a parts with a's.
template <int N, class F>
struct Jacobian {
    Vec<N, F> linear_a, linear_b;
    Angular<N, F> angular_a, angular_b;

    TUMBLE_INLINE void add(const Jacobian& other, F times) {
        linear_a += other.linear_a * times, linear_b += other.linear_b * times;
        angular_a += other.angular_a * times, angular_b += other.angular_b * times;
    }
    TUMBLE_INLINE F dot_with(const Jacobian& other) const {
        return (dot(linear_a, other.linear_a) + dot(angular_a, other.angular_a)) +
               (dot(linear_b, other.linear_b) + dot(angular_b, other.angular_b));
    }
};

template <int N, class F>
class JointGeometry {
  public:
    // `now` is a JointStart brought up to date.
    TUMBLE_INLINE JointGeometry(const JointStart<N, F>& now, const JointKind& kind)
        : now_(now), kind_(kind), is_pinned_(is_pin<N>(kind)) {}

    // The twist within half a turn of zero.
    TUMBLE_INLINE F raw_twist() const {
        const Rotation<N, F> q = inverse(now_.frame_a) * now_.frame_b;
        if constexpr (N == 3) {
            const F half = atan2(select(q.w < F{}, -q.v.x, q.v.x), abs(q.w));
            return half + half;
        } else {
            return turn_of(q);
        }
    }

    TUMBLE_INLINE F measure(int index, Jacobian<N, F>& row) const {
        if (index < coordinate::twist) {
            Vec<N, F> axis{};
            axis[index] = splat<F>(1);
            // A pin is held along world axes, so that its load keeps its meaning while `a` spins.
            if (!is_pinned_) axis = now_.frame_a * axis;
            return along(axis, row);
        }
        if (index == coordinate::radial) return kind_.is_pulley ? rope(row) : radial(row);
        row.linear_a = row.linear_b = Vec<N, F>{};
        if constexpr (N == 3) {
            const F value = index == coordinate::twist ? twist(row.angular_a) : swing(index, row.angular_a);
            row.angular_b = row.angular_a;
            return value;
        } else {
            row.angular_a = row.angular_b = splat<F>(1);
            return now_.angle;
        }
    }

  private:
    TUMBLE_INLINE F along(const Vec<N, F>& axis, Jacobian<N, F>& row) const {
        row = {axis, axis, cross(is_pinned_ ? now_.arm_a : now_.arm_a + now_.gap, axis),
               cross(now_.arm_b, axis)};
        return dot(axis, now_.gap);
    }

    TUMBLE_INLINE F radial(Jacobian<N, F>& row) const {
        Vec<N, F> gap = now_.gap;
        if (kind_.radial_axes != 7) {
            gap = inverse(now_.frame_a) * gap;
            for (int k = 0; k < N; ++k) {
                if (!(kind_.radial_axes >> k & 1)) gap[k] = F{};
            }
            gap = now_.frame_a * gap;
        }
        return along(unit(gap), row);
    }

    TUMBLE_INLINE F rope(Jacobian<N, F>& row) const {
        const Vec<N, F> a = unit(now_.rope_a) * -now_.ratio, b = unit(now_.rope_b);
        row = {a, b, cross(now_.arm_a, a), cross(now_.arm_b, b)};
        return dot(b, now_.rope_b) - dot(a, now_.rope_a);
    }

    // The twist turns about the bisector of the two x axes, faster the more they differ.
    TUMBLE_INLINE F twist(Vec<3, F>& axis) const {
        const Vec<3, F> x{splat<F>(1), F{}, F{}}, a = now_.frame_a * x, b = now_.frame_b * x;
        axis = (a + b) / max(splat<F>(1) + dot(a, b), splat<F>(0.05));
        return now_.angle;
    }

    TUMBLE_INLINE F swing(int index, Vec<3, F>& axis) const {
        const F one = splat<F>(1), tiny = splat<F>(1e-6);
        const Vec<3, F> x = inverse(now_.frame_a) * (now_.frame_b * Vec<3, F>{one, F{}, F{}});
        const F sine = sqrt(x.y * x.y + x.z * x.z), angle = atan2(sine, x.x),
                per_sine = one / max(sine, tiny);
        // The swing is `angle` about u. Spin about u changes its size, and spin about x × u its direction.
        const Vec<3, F> u{F{}, select(sine > tiny, -x.z * per_sine, one),
                          select(sine > tiny, x.y * per_sine, F{})};
        const Vec<3, F> sideways =
            cross(x, u) * select(sine > tiny, min(angle * per_sine, splat<F>(20)), one);
        Vec<2, F> weight{splat<F>(index == coordinate::swing), splat<F>(index != coordinate::swing)};
        F value = index == coordinate::swing ? -x.z : x.y;
        value = select(sine > tiny, value * per_sine * angle, value);
        if (index == coordinate::cone) {
            const Vec<2, F> scaled{u.y / now_.cone_y, u.z / now_.cone_z};
            const Vec<2, F> slope{scaled.x / now_.cone_y, scaled.y / now_.cone_z};
            const F size = length(scaled), steepness = length(slope);
            weight = slope / steepness;
            value = (angle * size - one) * size / steepness;
        }
        axis = now_.frame_a *
               (u * (weight.x * u.y + weight.y * u.z) + sideways * (weight.y * u.y - weight.x * u.z));
        return value;
    }

    const JointStart<N, F>& now_;
    const JointKind& kind_;
    bool is_pinned_;
};

}  // namespace tumble
