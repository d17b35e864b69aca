// A joint's coordinates and their Jacobians.
#pragma once

#include "base/tuning.h"
#include "state/joint_data.h"

namespace tumble {

// A joint's configuration at one instant, along world axes.
template <int N>
struct JointPose {
    Vec<N> arm_a, arm_b;  // From each centre of mass to its anchor.
    Vec<N> gap;           // From a's anchor to b's.
    Rotation<N> frame_a, frame_b;
    Vec<N> rope_a, rope_b;  // From each pulley to its anchor.
    double ratio;           // The pulley ratio, which multiplies a's rope.
    double angle;           // The twist, including whole turns. rad
    double cone_y, cone_z;  // The radii of the elliptical swing limit. rad
};

// A coordinate's rate is the b parts dotted with b's velocity, minus the a parts dotted with a's.
template <int N>
struct Jacobian {
    Vec<N> linear_a, linear_b;
    Angular<N> angular_a, angular_b;

    TUMBLE_INLINE double dot_with(const Jacobian& other) const {
        return (dot(linear_a, other.linear_a) + dot(angular_a, other.angular_a)) +
               (dot(linear_b, other.linear_b) + dot(angular_b, other.angular_b));
    }
};

template <class T>
TUMBLE_INLINE T twist_between(const Rotation<3, T>& a, const Rotation<3, T>& b) {
    const Rotation<3, T> q = inverse(a) * b;
    return 2 * atan2(select(q.w < T{}, -q.v.x, q.v.x), abs(q.w));
}

// dC/dt = (x_a + x_b) / (1 + x_a · x_b) · (ω_b − ω_a), which diverges as the two x axes become opposite.
template <class T>
TUMBLE_INLINE Vec<3, T> twist_row(const Rotation<3, T>& frame_a, const Rotation<3, T>& frame_b) {
    const Vec<3, T> x{splat<T>(1), T{}, T{}}, a = frame_a * x, b = frame_b * x;
    return (a + b) / max(1 + dot(a, b), splat<T>(1 / tuning::steepest_row));
}

// The twist of b's frame from a's, within half a turn of zero.
template <int N>
TUMBLE_INLINE double raw_twist(const JointPose<N>& pose) {
    if constexpr (N == 3) {
        return twist_between(pose.frame_a, pose.frame_b);
    } else {
        return rotation_vector(inverse(pose.frame_a) * pose.frame_b);
    }
}

// The row of a coordinate that `has_round_passive`.
template <int N>
TUMBLE_INLINE Jacobian<N> round_row(const JointPose<N>& pose, int c) {
    Jacobian<N> row{};
    if constexpr (N == 3) {
        Vec3 axis{};
        axis[c - coordinate::twist] = 1;
        row.angular_a = row.angular_b = pose.frame_b * axis;
    }
    return row;
}

template <int N>
class JointGeometry {
  public:
    TUMBLE_INLINE JointGeometry(const JointPose<N>& pose, const JointKind& kind) : pose_(pose), kind_(kind) {}

    // Returns the coordinate's value, and fills its row.
    TUMBLE_INLINE double measure(int index, Jacobian<N>& row) {
        if (index < coordinate::twist) {
            Vec<N> axis{};
            axis[index] = 1;
            return along(pose_.frame_a * axis, row);
        }
        if (index == coordinate::radial) return kind_.is_pulley ? rope(row) : radial(row);
        row.linear_a = row.linear_b = Vec<N>{};
        if constexpr (N == 3) {
            const bool is_total = index == coordinate::cone && kind_.has_total_angle;
            const double value = index == coordinate::twist ? twist(row.angular_a)
                                 : is_total                 ? total_angle(row.angular_a)
                                                            : swing(index, row.angular_a);
            row.angular_b = row.angular_a;
            return value;
        } else {
            row.angular_a = row.angular_b = 1;
            return pose_.angle;
        }
    }

  private:
    // With n fixed in a, and d the vector between the anchors,
    //
    //     C = n · d,    dC/dt = n · (v_b − v_a) + (r_b × n) · ω_b − ((r_a + d) × n) · ω_a.
    TUMBLE_INLINE double along(const Vec<N>& axis, Jacobian<N>& row) const {
        row = {axis, axis, cross(pose_.arm_a + pose_.gap, axis), cross(pose_.arm_b, axis)};
        return dot(axis, pose_.gap);
    }

    // C = |d|, over the axes in `radial_axes`.
    TUMBLE_INLINE double radial(Jacobian<N>& row) const {
        Vec<N> gap = pose_.gap;
        if (kind_.radial_axes != 7) {
            gap = inverse(pose_.frame_a) * gap;
            for (int k = 0; k < N; ++k) {
                if (!(kind_.radial_axes >> k & 1)) gap[k] = 0;
            }
            gap = pose_.frame_a * gap;
        }
        return along(unit(gap), row);
    }

    // C = |rope_b| + ratio |rope_a|.
    TUMBLE_INLINE double rope(Jacobian<N>& row) const {
        const Vec<N> a = unit(pose_.rope_a) * -pose_.ratio, b = unit(pose_.rope_b);
        row = {a, b, cross(pose_.arm_a, a), cross(pose_.arm_b, b)};
        return dot(b, pose_.rope_b) - dot(a, pose_.rope_a);
    }

    TUMBLE_INLINE double twist(Vec3& axis) const {
        axis = twist_row(pose_.frame_a, pose_.frame_b);
        return pose_.angle;
    }

    // The rotation θ u takes a's frame to b's. C = θ, and dC/dt = u · (ω_b − ω_a).
    TUMBLE_INLINE double total_angle(Vec3& axis) const {
        const Quat q = pose_.frame_b * inverse(pose_.frame_a);
        const double sine = length(q.v);
        axis = sine > 1e-30 ? q.v * ((q.w < 0 ? -1 : 1) / sine) : pose_.frame_a * Vec3{1, 0, 0};
        return 2 * atan2(sine, abs(q.w));
    }

    // The swing is the rotation vector θ u that takes a's x axis to b's. Relative rotation about u changes θ,
    // and rotation about x × u changes u, by θ / sin θ for each radian.
    TUMBLE_INLINE double swing(int index, Vec3& axis) {
        if (!has_swing_) find_swing();
        const Vec3& u = swing_axis_;
        Vec2 weight{double(index == coordinate::swing), double(index != coordinate::swing)};
        double value = swing_angle_ * (weight.x * u.y + weight.y * u.z);
        if (index == coordinate::cone) {  // The distance outside the ellipse, along its normal.
            const Vec2 scaled{u.y / pose_.cone_y, u.z / pose_.cone_z};
            const Vec2 slope{scaled.x / pose_.cone_y, scaled.y / pose_.cone_z};
            const double size = length(scaled), steepness = length(slope);
            weight = slope / steepness;
            value = (swing_angle_ * size - 1) * size / steepness;
        }
        axis = pose_.frame_a *
               (u * (weight.x * u.y + weight.y * u.z) + sideways_ * (weight.y * u.y - weight.x * u.z));
        return value;
    }

    TUMBLE_INLINE void find_swing() {
        const Vec3 x = inverse(pose_.frame_a) * (pose_.frame_b * Vec3{1, 0, 0});
        const double sine = sqrt(x.y * x.y + x.z * x.z);
        const bool has_axis = sine > 1e-30;
        swing_angle_ = atan2(sine, x.x);
        swing_axis_ = has_axis ? Vec3{0, -x.z, x.y} * (1 / sine) : Vec3{0, 1, 0};
        sideways_ = cross(x, swing_axis_) * (has_axis ? min(swing_angle_ / sine, tuning::steepest_row) : 1);
        has_swing_ = true;
    }

    const JointPose<N>& pose_;
    const JointKind& kind_;
    bool has_swing_ = false;
    double swing_angle_ = 0;
    Vec3 swing_axis_{}, sideways_{};
};

}  // namespace tumble
