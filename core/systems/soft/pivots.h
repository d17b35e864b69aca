// The points and the lines that a rigid convex's surface bends around.
#pragma once

#include <optional>

#include "geometry/dimensions.h"
#include "systems/soft/geometry.h"

namespace tumble::soft {

template <int N>
struct Bend {
    Vec<N> point, axis;  // The axis is zero if the surface bends around the point alone.
    double radius;
};

// The round part of the surface at a point that has this normal, if that is not flat.
inline std::optional<Bend<3>> curve_at(const Convex<3>& convex, const Vec3& point, const Vec3& normal) {
    if (convex.kind < Convex<3>::Kind::cylinder) return {};
    if (convex.half.y > 0 && abs(normal.y) < 1e-3)
        return {{{0, point.y, 0}, {0, 1, 0}, convex.radius + convex.half.x}};
    if (convex.kind == Convex<3>::Kind::cylinder) return {};
    return {{convex.support(normal), {}, convex.radius}};
}

inline std::optional<Bend<2>> curve_at(const Convex<2>& convex, const Vec2&, const Vec2& normal) {
    if (convex.radius == 0 || dot(convex.face_normal(normal), normal) > 1 - 1e-6) return {};
    return {{convex.support(normal), {}, convex.radius}};
}

// The corner or the edge that a point of the surface is within `tolerance` of.
inline std::optional<Bend<3>> corner_at(const Convex<3>& convex, const Vec3& point, const Vec3& normal,
                                        double tolerance) {
    const Vec3 core = point - normal * convex.radius;
    if (convex.kind == Convex<3>::Kind::cylinder) {
        const Vec3 out = unit(Vec3{core.x, 0, core.z});
        const Vec3 rim = out * convex.half.x + Vec3{0, core.y > 0 ? convex.half.y : -convex.half.y, 0};
        if (length(rim - core) > tolerance) return {};
        return {{rim, {out.z, 0, -out.x}, convex.radius}};
    }
    Feature feature;
    convex.feature(normal, feature);
    std::optional<Bend<3>> best;
    for (int i = 0; i < feature.count; ++i) {
        const Vec3 &from = feature.corners[i], &to = feature.corners[(i + 1) % feature.count];
        if (length(from - core) < tolerance) return {{from, {}, convex.radius}};
        const Vec3 way = nearest_on(from - core, to - core).point;
        if (length(way) < tolerance) best = {core + way, unit(to - from), convex.radius};
    }
    return best;
}

inline std::optional<Bend<2>> corner_at(const Convex<2>& convex, const Vec2& point, const Vec2& normal,
                                        double tolerance) {
    for (const Corner& corner : std::span(convex.corners, convex.count)) {
        if (length(corner.point + normal * convex.radius - point) < tolerance)
            return {{corner.point, {}, convex.radius}};
    }
    return {};
}

}  // namespace tumble::soft
