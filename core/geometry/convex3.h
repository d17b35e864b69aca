// The convex shapes of 3D.
#pragma once

#include "geometry/convex.h"
#include "geometry/hull.h"

namespace tumble {

// The axis of greatest separation from a box. Y wins a tie, because it is most likely the floor's normal.
inline int farthest_axis(const Vec3& out) {
    return out.y >= out.x && out.y >= out.z ? 1 : out.x >= out.z ? 0 : 2;
}

inline Bounds<3> triangle_bounds(const Vec3 (&corners)[3]) {
    return Bounds<3>{corners[0], corners[0]}.joined(corners[1]).joined(corners[2]);
}

// Whether a triangle is too narrow to have a normal. Such a one collides with nothing.
inline bool is_degenerate(const Vec3 (&corners)[3]) {
    const Bounds<3> box = triangle_bounds(corners);
    return length(cross(corners[1] - corners[0], corners[2] - corners[0])) <=
           1e-9 * length_squared(box.high - box.low) + 1e-24;
}

// The support feature of a core in some direction: a point, a segment or a flat polygon.
struct Feature {
    static constexpr int capacity = 32;
    int count;    // 0 for a plane, which has no boundary.
    Vec3 normal;  // Zero for a point or a segment.
    Vec3 corners[capacity];
};

template <>
struct Convex<3> {
    // In the order in which they are preferred as the first of a pair.
    // `is_round` relies on the order, and queries/ray_convex.h on `sphere` being last.
    enum class Kind { plane, triangle, box, hull, cylinder, capsule, sphere };

    Kind kind = Kind::sphere;
    double radius = 0;
    Vec3 half{};  // A box's half extents; (0, h, 0) for a capsule; (r, h, r) for a cylinder.
    const Hull* hull = nullptr;
    Vec3 corners[3]{};  // Of a triangle.

    bool is_plane() const { return kind == Kind::plane; }
    bool is_round() const { return kind >= Kind::capsule; }
    int rank() const { return int(kind); }

    Vec3 support(const Vec3& d) const {
        switch (kind) {
            case Kind::hull:
                return hull->vertices[hull->farthest(d)];
            case Kind::triangle: {
                const double a = dot(corners[0], d), b = dot(corners[1], d), c = dot(corners[2], d);
                return corners[a >= b && a >= c ? 0 : b >= c ? 1 : 2];
            }
            case Kind::cylinder: {
                const Vec2 rim = unit(Vec2{d.x, d.z}) * half.x;
                return {rim.x, __builtin_copysign(half.y, d.y + 0.0), rim.y};
            }
            default:  // Adding 0.0 makes -0.0 count as positive.
                return {__builtin_copysign(half.x, d.x + 0.0), __builtin_copysign(half.y, d.y + 0.0),
                        __builtin_copysign(half.z, d.z + 0.0)};
        }
    }

    Vec3 face_normal(const Vec3& direction) const;
    // Calls visit(normal) for each flat face.
    template <class Visit>
    void faces(Visit visit) const {
        if (kind == Kind::hull) {
            for (const Hull::Face& face : hull->faces) visit(face.normal);
        } else if (!is_round()) {
            const Vec3 top = face_normal({0, 1, 0});
            visit(top);
            if (!is_plane()) visit(-top);
            if (kind != Kind::box) return;
            for (const Vec3& side : {Vec3{1, 0, 0}, Vec3{-1, 0, 0}, Vec3{0, 0, 1}, Vec3{0, 0, -1}})
                visit(side);
        }
    }
    void feature(const Vec3& direction, Feature& out) const;
    // The area projected along a unit direction, in m².
    double silhouette(const Vec3& direction) const;
};

template <>
Distance<3> signed_distance(const Convex<3>& a, const Convex<3>& b, const Frame<3>& b_in_a, const Vec3& guess,
                            double limit);

}  // namespace tumble
