// The interface of convex geometry. Each dimension supplies its own Convex and the functions declared here,
// so that all higher layers are written once.
//
// A convex is a core (a point, a segment, a polygon, a polyhedron or a cylinder) grown by a radius.
// Pairs are measured in the first one's frame, in doubles, so that a 1 cm body on a 10 km one is as
// exact as two crates.
#pragma once

#include "base/bounds.h"

namespace tumble {

// Each specialization has:
// - radius and is_plane();
// - support(direction), the core's farthest point in that direction;
// - faces(visit), which calls visit(normal) for each flat face;
// - face_normal(direction), the normal of the flat face best aligned with it, or zero if there is none.
template <int N>
struct Convex;

template <int N>
struct Distance {
    Vec<N> normal;    // Unit, from a towards b.
    double distance;  // m; negative in overlap.
    Vec<N> point;     // On a's surface. The one on b's is point + normal * distance.
};

// The signed distance between two convexes. `guess` is a likely normal, or zero. Past `limit` the
// search stops: the distance is then a lower bound, along a normal that separates them.
template <int N>
Distance<N> signed_distance(const Convex<N>& a, const Convex<N>& b, const Frame<N>& b_in_a,
                            const Vec<N>& guess, double limit);

// The same distance with a and b swapped. It is given in b's frame, and returned in a's.
template <int N>
Distance<N> swapped(const Distance<N>& from_b, const Frame<N>& b_in_a) {
    return {-b_in_a.rotate(from_b.normal), from_b.distance,
            b_in_a.apply(from_b.point + from_b.normal * from_b.distance)};
}

template <int N>
struct MassProperties {
    double mass = 0;  // For a shape: at density 1, so its volume or area.
    Vec<N> center{};
    Inertia<N> inertia{};  // About the centre.
};

// The inertia of a unit mass at `r`, for the parallel axis theorem.
inline Symmetric3<double> point_inertia(const Vec3& r) {
    const Vec3 s = r * r;
    return {{s.y + s.z, s.x + s.z, s.x + s.y}, {-r.y * r.z, -r.x * r.z, -r.x * r.y}};
}

inline double point_inertia(const Vec2& r) { return dot(r, r); }

// The minimum of b's projection onto `normal`, in a's frame.
template <int N>
double lowest(const Convex<N>& b, const Frame<N>& b_in_a, const Vec<N>& normal) {
    const Vec<N> local = b_in_a.unrotate(normal);
    return dot(local, b.support(-local)) + dot(normal, b_in_a.origin) - b.radius;
}

// The maximum of a's projection onto `normal`.
template <int N>
double highest(const Convex<N>& a, const Vec<N>& normal) {
    return dot(normal, a.support(normal)) + a.radius;
}

// The closest points of two segments, as fractions along each.
template <int N>
TUMBLE_INLINE void closest_fractions(const Vec<N>& a, const Vec<N>& along_a, const Vec<N>& b,
                                     const Vec<N>& along_b, double& s, double& t) {
    const Vec<N> r = a - b;
    const double aa = dot(along_a, along_a), bb = dot(along_b, along_b), ab = dot(along_a, along_b);
    const double ar = dot(along_a, r), br = dot(along_b, r);
    const double det = aa * bb - ab * ab;
    s = det > 1e-14 * aa * bb ? clamp((ab * br - ar * bb) / det, 0, 1) : 0.5;
    t = bb > 0 ? clamp((ab * s + br) / bb, 0, 1) : 0;
    s = aa > 0 ? clamp((ab * t - ar) / aa, 0, 1) : 0;
}

}  // namespace tumble
