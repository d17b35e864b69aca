#include "hierarchy/affine.h"

#include "geometry/principal.h"

namespace tumble {
namespace {

// Files hold rotations as 32-bit floats, so a quarter turn leaves this much false shear.
constexpr double least_shear = 1e-5;

bool is_identity(const Quat& q) { return largest(abs(q.v)) == 0 && q.w == 1; }

// The stretch whose column j is column(the unit vector along j, j).
template <class Column>
Stretch stretch_of(const Column& column) {
    Stretch result;
    double shear = 0;
    for (int j = 0; j < 3; ++j) {
        Vec3 axis{};
        axis[j] = 1;
        const Vec3 image = column(axis, j);
        result.scale[j] = image[j];
        for (int i = 0; i < 3; ++i) {
            result.rows[3 * i + j] = image[i];
            if (i != j) shear = max(shear, abs(image[i]));
        }
    }
    result.is_sheared = shear > least_shear * largest(abs(result.scale));
    if (!result.is_sheared) result.rows = {};
    return result;
}

std::array<Vec3, 3> rows_of(const Stretch& stretch) {
    const auto& m = stretch.rows;
    return {Vec3{m[0], m[1], m[2]}, Vec3{m[3], m[4], m[5]}, Vec3{m[6], m[7], m[8]}};
}

}  // namespace

Vec3 Stretch::apply(const Vec3& v) const {
    if (!is_sheared) return scale * v;
    const auto [x, y, z] = rows_of(*this);
    return {dot(x, v), dot(y, v), dot(z, v)};
}

Vec3 Stretch::unapply(const Vec3& v) const {
    Vec3 result;
    if (!is_sheared) {
        for (int k = 0; k < 3; ++k) result[k] = scale[k] != 0 ? v[k] / scale[k] : 0;
        return result;
    }
    const auto [x, y, z] = rows_of(*this);
    const double size = max(length(x), max(length(y), length(z))), determinant = dot(x, cross(y, z));
    if (abs(determinant) > 1e-14 * size * size * size)
        return (cross(y, z) * v.x + cross(z, x) * v.y + cross(x, y) * v.z) / determinant;
    // The normal equations, solved along the eigenvectors that are not flattened.
    Symmetric3<double> square{};
    for (const Vec3& r : {x, y, z})
        square = square + Symmetric3<double>{r * r, {r.y * r.z, r.x * r.z, r.x * r.y}};
    const Principal<3> eigen = principal(square);
    result = inverse(eigen.axes) * (x * v.x + y * v.y + z * v.z);
    for (int k = 0; k < 3; ++k)
        result[k] = eigen.moments[k] > 1e-11 * size * size ? result[k] / eigen.moments[k] : 0;
    return eigen.axes * result;
}

Quat Stretch::mirrored(const Quat& rotation) const {
    if (smallest(scale) >= 0) return rotation;
    const Vec3 signs{scale.x < 0 ? -1.0 : 1.0, scale.y < 0 ? -1.0 : 1.0, scale.z < 0 ? -1.0 : 1.0};
    return {signs * rotation.v * (signs.x * signs.y * signs.z), rotation.w};
}

Affine Affine::child(const LocalTransform& local) const {
    const Quat& rotation = local.pose.rotation;
    const Quat turn = stretch.mirrored(rotation);
    const Pose<3> outer{point(local.pose.position), pose.rotation * turn};
    const Vec3 sizes = abs(stretch.scale);
    if (!stretch.is_sheared && (smallest(sizes) == largest(sizes) || is_identity(rotation)))
        return {outer, {stretch.scale * local.scale}};
    return {outer, stretch_of([&](const Vec3& axis, int j) {
                return inverse(turn) * stretch.apply(rotation * axis) * local.scale[j];
            })};
}

LocalTransform Affine::child_like(const Affine& outer) const {
    LocalTransform local{local_pose(outer.pose)};
    const Vec3 inherited = child(local).stretch.scale;
    for (int k = 0; k < 3; ++k)
        local.scale[k] = outer.stretch.scale[k] / (inherited[k] != 0 ? inherited[k] : 1);
    return local;
}

bool is_near(const Pose<3>& a, const Pose<3>& b) {
    return length(a.position - b.position) <= 1e-11 * max(length(a.position), 1.0) &&
           chord(a.rotation, b.rotation) < 2e-11;
}

Quat about_z(double degrees) {
    const Quat turn = rotation_by(Vec3{0, 0, degrees / (180 / pi)});
    return {turn.v + Vec3{}, turn.w};  // Adding zero turns −0 into 0.
}

double heading_of(const Quat& rotation) {
    const Vec3 up = rotation * Vec3{0, 1, 0};
    return atan2(-up.x, up.y) * (180 / pi);
}

Quat tilt_of(const Quat& rotation) {
    if (rotation.v.x == 0 && rotation.v.y == 0) return Quat::identity();
    return about_z(-heading_of(rotation)) * rotation;
}

Affine flattened(const Affine& frame) {
    Stretch stretch{frame.stretch.scale};
    if (const Quat tilt = tilt_of(frame.pose.rotation); frame.stretch.is_sheared || !is_identity(tilt)) {
        // Rounding keeps a mirrored sprite's scale at exactly −1, and makes one that is edge-on exactly 0.
        const auto rounded = [](double x) { return __builtin_rint(x * 1e12) / 1e12; };
        stretch = stretch_of([&](const Vec3& axis, int j) {
            const Vec3 image = tilt * frame.stretch.apply(axis);
            return j == 2 ? Vec3{} : Vec3{rounded(image.x), rounded(image.y), 0};
        });
    }
    stretch.scale.z = stretch.scale.x != 0 || stretch.scale.y != 0;
    stretch.rows[8] = stretch.is_sheared;
    return {{{frame.pose.position.x, frame.pose.position.y, 0}, about_z(heading_of(frame.pose.rotation))},
            stretch};
}

}  // namespace tumble
