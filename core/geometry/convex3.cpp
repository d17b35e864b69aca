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
    out.corners[0] = middle + u + v, out.corners[1] = middle - u + v;
    out.corners[2] = middle - u - v, out.corners[3] = middle + u - v;
}

void cylinder_face(const Vec3& half, const Vec3& d, Feature& out) {
    const Vec2 lean{d.x, d.z};
    // A cap's polygon has a corner at the lowest point of the rim, except when it lies so flat
    // that this point would wander.
    Vec2 rim = (length_squared(lean) > 1e-5 * d.y * d.y ? unit(lean) : Vec2{1, 0}) * half.x;
    if (!faces_cap(d)) {
        out.count = 2;
        out.corners[0] = {rim.x, -half.y, rim.y}, out.corners[1] = {rim.x, half.y, rim.y};
        return;
    }
    out.normal.y = sign(d.y);
    out.count = 16;
    const Rotation<2> sixteenth{0.9238795325112867, -0.3826834323650898 * out.normal.y};
    for (int i = 0; i < out.count; ++i, rim = sixteenth * rim) {
        out.corners[i] = {rim.x, half.y * out.normal.y, rim.y};
    }
}

// Clips a ray to an endless upright tube.
void clip_to_tube(RaySpan<3>& span, double radius, const Vec3& origin, const Vec3& direction) {
    const Vec2 o{origin.x, origin.z}, d{direction.x, direction.z};
    const double dd = dot(d, d), nearest = dd > 1e-24 ? -dot(o, d) / dd : 0;
    const double inside = radius * radius - length_squared(o + d * nearest);
    if (inside < 0) span.leave = -infinity;
    if (inside < 0 || dd <= 1e-24) return;
    const double reach = sqrt(inside / dd);
    span.leave = min(span.leave, nearest + reach);
    if (nearest - reach > span.enter) {
        span.enter = nearest - reach;
        const Vec2 normal = (o + d * span.enter) / radius;
        span.normal = {normal.x, 0, normal.y};
    }
}

bool cast_ray_at_capsule(const Convex<3>& capsule, const Vec3& origin, const Vec3& direction,
                         RayHit<3>& hit) {
    const double h = capsule.half.y, r = capsule.radius;
    RaySpan<3> tube;
    clip_to_tube(tube, r, origin, direction);
    if (tube.leave < 0) return false;
    const double y = origin.y + direction.y * max(tube.enter, 0.0);
    if (abs(y) <= h) return tube.report(hit);
    return cast_ray_at_ball(r, origin - Vec3{0, h * sign(y), 0}, direction, hit);
}

// Only the front is hit. The rim is a hair wide, so that no ray slips between two triangles.
bool cast_ray_at_triangle(const Vec3* corners, const Vec3& origin, const Vec3& direction, RayHit<3>& hit) {
    const Vec3 u = corners[1] - corners[0], v = corners[2] - corners[0], normal = cross(u, v);
    const Vec3 r = origin - corners[0], m = cross(r, direction);
    const double rate = -dot(normal, direction), rim = 1e-9 * rate;
    const double s = dot(v, m), t = -dot(u, m);
    if (rate <= 0 || s < -rim || t < -rim || s + t > rate + rim) return false;
    const double distance = dot(normal, r) / rate;
    if (distance < -1e-12 || distance > hit.distance) return false;
    hit = {max(distance, 0.0), unit(normal)};
    return true;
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
            out.corners[0] = corners[0], out.corners[1] = corners[1 + back],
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
            out.corners[0] = -half, out.corners[1] = half;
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

template <>
bool cast_ray(const Convex<3>& convex, const Vec3& origin, const Vec3& direction, RayHit<3>& hit) {
    RaySpan<3> span;
    const auto clip_to_slab = [&](int axis) {
        Vec3 normal{};
        normal[axis] = -sign(direction[axis]);
        const double along = origin[axis] * normal[axis], rate = abs(direction[axis]);
        span.clip(normal, along - convex.half[axis], -rate);
        span.clip(-normal, -along - convex.half[axis], rate);
    };
    switch (convex.kind) {
        case Kind::sphere:
            return cast_ray_at_ball(convex.radius, origin, direction, hit);
        case Kind::capsule:
            return cast_ray_at_capsule(convex, origin, direction, hit);
        case Kind::triangle:
            return cast_ray_at_triangle(convex.corners, origin, direction, hit);
        case Kind::plane:
            span.clip({0, 1, 0}, origin.y, direction.y);
            break;
        case Kind::box:
            clip_to_slab(0), clip_to_slab(1), clip_to_slab(2);
            break;
        case Kind::cylinder:
            clip_to_slab(1);
            clip_to_tube(span, convex.half.x, origin, direction);
            break;
        case Kind::hull:
            for (const Hull::Face& face : convex.hull->faces) {
                span.clip(face.normal, dot(face.normal, origin) - face.offset, dot(face.normal, direction));
            }
    }
    return span.report(hit);
}

}  // namespace tumble
