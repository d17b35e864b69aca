#include "geometry/convex3.h"

namespace tumble {
namespace {

using Kind = Convex<3>::Kind;

int longest_axis(const Vec3& v) {
    const Vec3 size = abs(v);
    return size.x >= size.y && size.x >= size.z ? 0 : size.y >= size.z ? 1 : 2;
}

double sign(double x) { return x < 0 ? -1 : 1; }

bool faces_cap(const Vec3& d) { return d.y * d.y > d.x * d.x + d.z * d.z; }

void box_face(const Vec3& half, const Vec3& d, Feature& out) {
    const int axis = longest_axis(d), i = (axis + 1) % 3, k = (axis + 2) % 3;
    Vec3 u{}, v{};
    out.normal[axis] = sign(d[axis]);
    u[i] = half[i];
    v[k] = half[k] * out.normal[axis];
    const Vec3 middle = out.normal * half[axis];
    out.count = 4;
    out.corners[0] = middle + u + v;
    out.corners[1] = middle - u + v;
    out.corners[2] = middle - u - v;
    out.corners[3] = middle + u - v;
}

void cylinder_face(const Vec3& half, const Vec3& d, Feature& out) {
    const Vec2 lean{d.x, d.z};
    // A cap is approximated by a 16-gon with a corner at the deepest point of the rim, except when the cap
    // lies so flat that this point would jump about.
    Vec2 rim = (length_squared(lean) > 1e-5 * d.y * d.y ? unit(lean) : Vec2{1, 0}) * half.x;
    if (!faces_cap(d)) {
        out.count = 2;
        out.corners[0] = {rim.x, -half.y, rim.y};
        out.corners[1] = {rim.x, half.y, rim.y};
        return;
    }
    out.normal.y = sign(d.y);
    out.count = 16;
    const Rotation<2> sixteenth{0.9238795325112867, -0.3826834323650898 * out.normal.y};
    for (int i = 0; i < out.count; ++i) {
        out.corners[i] = {rim.x, half.y * out.normal.y, rim.y};
        rim = sixteenth * rim;
    }
}

}  // namespace

Vec3 Convex<3>::face_normal(const Vec3& d) const {
    Vec3 normal{};
    switch (kind) {
        case Kind::plane:
            return {0, 1, 0};
        case Kind::triangle:
            normal = unit(cross(corners[1] - corners[0], corners[2] - corners[0]));
            return normal * sign(dot(normal, d));
        case Kind::box:
            normal[longest_axis(d)] = sign(d[longest_axis(d)]);
            return normal;
        case Kind::hull:
            return hull->facing(d).normal;
        case Kind::cylinder:
            return {0, faces_cap(d) ? sign(d.y) : 0, 0};
        default:
            return normal;
    }
}

void Convex<3>::feature(const Vec3& d, Feature& out) const {
    out.normal = {};
    switch (kind) {
        case Kind::plane:
            out.count = 0;
            out.normal = {0, 1, 0};
            out.corners[0] = {};
            return;
        case Kind::triangle: {
            const Vec3 front = unit(cross(corners[1] - corners[0], corners[2] - corners[0]));
            const bool back = dot(front, d) < 0;
            out.count = 3;
            out.normal = back ? -front : front;
            out.corners[0] = corners[0];
            out.corners[1] = corners[1 + back];
            out.corners[2] = corners[2 - back];
            return;
        }
        case Kind::box:
            return box_face(half, d, out);
        case Kind::hull: {
            const Hull::Face& face = hull->facing(d);
            const int all = int(face.corners.size());
            out.count = min(all, Feature::capacity);
            out.normal = face.normal;
            for (int i = 0; i < out.count; ++i) {
                out.corners[i] = hull->vertices[face.corners[all == out.count ? i : i * all / out.count]];
            }
            return;
        }
        case Kind::cylinder:
            return cylinder_face(half, d, out);
        case Kind::capsule:
        case Kind::sphere:
            out.count = half.y > 0 ? 2 : 1;
            out.corners[0] = -half;
            out.corners[1] = half;
    }
}

double Convex<3>::silhouette(const Vec3& d) const {
    const double side = 4 * half.y * length(Vec2{d.x, d.z});
    double area = 0;
    switch (kind) {
        case Kind::box:
            return 4 * dot(abs(d), Vec3{half.y * half.z, half.x * half.z, half.x * half.y});
        case Kind::cylinder:
            return half.x * (pi * half.x * abs(d.y) + side);
        case Kind::hull:
            for (const Hull::Face& face : hull->faces) area += face.area * abs(dot(face.normal, d)) / 2;
            return area;
        default:
            return radius * (pi * radius + side);
    }
}

}  // namespace tumble
