// Nested translations, rotations and scales, kept as a rigid pose and a stretch.
//
// Physics can only place rigid things, so what is left of the scales above an object, mirroring and shear
// included, goes into its shapes. A local point p is at position + rotation · stretch · p.
#pragma once

#include <array>

#include "base/rotation.h"

namespace tumble {

// A pose and a scale, relative to a parent.
struct LocalTransform {
    Pose<3> pose;
    Vec3 scale{1, 1, 1};
};

struct Stretch {
    Vec3 scale{1, 1, 1};  // The matrix's diagonal: Unity's lossyScale.
    bool is_sheared = false;
    std::array<double, 9> rows{};  // The whole matrix, if it is sheared.

    Vec3 apply(const Vec3& v) const;
    // The inverse, or the least-squares one where something is scaled to nothing.
    Vec3 unapply(const Vec3& v) const;
    // A rotation as it looks through the mirrored axes. It is its own inverse.
    Quat mirrored(const Quat& rotation) const;

    bool is_nothing() const { return largest(abs(scale)) == 0; }
    bool operator==(const Stretch& other) const {
        return largest(abs(scale - other.scale)) == 0 && is_sheared == other.is_sheared &&
               (!is_sheared || rows == other.rows);
    }
};

struct Affine {
    Pose<3> pose;
    Stretch stretch;

    Vec3 point(const Vec3& local) const { return pose * stretch.apply(local); }
    Vec3 local_point(const Vec3& outer) const { return stretch.unapply(to_local(pose, outer)); }
    Quat local_rotation(const Quat& outer) const { return stretch.mirrored(inverse(pose.rotation) * outer); }
    Pose<3> local_pose(const Pose<3>& outer) const {
        return {local_point(outer.position), local_rotation(outer.rotation)};
    }

    Affine child(const LocalTransform& local) const;
    // The child that has the pose and the scale of `outer`.
    LocalTransform child_like(const Affine& outer) const;
};

inline bool is_same(const Pose<3>& a, const Pose<3>& b) {
    return largest(abs(a.position - b.position)) == 0 && largest(abs(a.rotation.v - b.rotation.v)) == 0 &&
           a.rotation.w == b.rotation.w;
}

// Whether two poses differ by no more than rounding.
bool is_near(const Pose<3>& a, const Pose<3>& b);

// 2D physics sees a frame from along Z.

Quat about_z(double degrees);
// Degrees about Z. It goes by the up axis, so that a sprite that is flipped about Y stays upright.
double heading_of(const Quat& rotation);
// What is left of a rotation after its heading.
Quat tilt_of(const Quat& rotation);
// The frame's shadow on the XY plane: it turns only about Z, and stretches only X and Y.
Affine flattened(const Affine& frame);

template <int N>
Pose<N> pose_in(const Pose<3>& pose) {
    if constexpr (N == 3) {
        return pose;
    } else {
        return {{pose.position.x, pose.position.y}, rotation_by(heading_of(pose.rotation) / (180 / pi))};
    }
}

}  // namespace tumble
