// The narrow phase for two convexes. A local manifold holds the points at which they touch, or nearly do,
// along one normal, in the first one's frame.
#pragma once

#include "base/tuning.h"
#include "geometry/dimensions.h"

namespace tumble {

template <int N>
struct LocalPoint {
    Vec<N> on_a;        // In a's frame.
    double separation;  // m, along the normal.
};

template <int N>
struct LocalManifold {
    Vec<N> normal;  // From a towards b, in a's frame. Set even when there are no points.
    int count;
    LocalPoint<N> points[manifold_points<N>];
};

// Distances in metres.
struct ContactMargins {
    double slop;    // What counts as touching.
    double margin;  // Shapes that are farther apart get no manifold.
    double keep;    // Points with a larger separation are left out of a manifold.
};

// Fills the manifold, and returns a lower bound on the distance along its normal. `guess` is a likely normal,
// or zero.
double collide_convexes(const Convex<2>& a, const Convex<2>& b, const Frame<2>& b_in_a, const Vec2& guess,
                        const ContactMargins& margins, LocalManifold<2>& manifold);
double collide_convexes(const Convex<3>& a, const Convex<3>& b, const Frame<3>& b_in_a, const Vec3& guess,
                        const ContactMargins& margins, LocalManifold<3>& manifold);

// Fills the manifold with the points of b that lie over the face of a with this normal.
void collide_face(const Convex<2>& a, const Convex<2>& b, const Frame<2>& b_in_a, const Vec2& normal,
                  const ContactMargins& margins, LocalManifold<2>& manifold);
void collide_face(const Convex<3>& a, const Convex<3>& b, const Frame<3>& b_in_a, const Vec3& normal,
                  const ContactMargins& margins, LocalManifold<3>& manifold);

template <int N>
double deepest(const LocalPoint<N>* points, int count) {
    double least = infinity;
    for (int i = 0; i < count; ++i) least = min(least, points[i].separation);
    return least;
}

// Manifold reduction: keeps the deepest point and those that span the largest area with it. Points that carry
// no load yet count for less, or they would crowd out the ones that do.
template <int N>
void reduce(const LocalPoint<N>* points, int count, double slop, LocalManifold<N>& manifold) {
    manifold.count = 0;
    if (count == 0) return;
    const double least = deepest(points, count);
    const double per_slop = 1 / slop;
    const auto pick = [&](double best_score, auto score) {
        const LocalPoint<N>* best = nullptr;
        for (const LocalPoint<N>* p = points; p != points + count; ++p) {
            const double lift = (p->separation - least) * per_slop;
            if (const double value = score(p->on_a, lift); value > best_score) {
                best_score = value;
                best = p;
            }
        }
        if (best) manifold.points[manifold.count++] = *best;
        return best != nullptr;
    };
    // A slight bias breaks ties between equally deep points the same way in every step.
    const Vec<N> bias = perpendicular(manifold.normal) * 0.8 + filled<N>(0.11);
    double span = slop;
    for (int i = 1; i < count; ++i) span = max(span, largest(abs(points[i].on_a - points[0].on_a)));
    const Vec<N> tilt = bias * (0.05 / span);
    pick(-infinity, [&](const Vec<N>& p, double lift) { return dot(p - points[0].on_a, tilt) - lift; });
    if (manifold.count == 0) return;  // Only when the input is not finite.
    const Vec<N> a = manifold.points[0].on_a;
    const double tiny = 0.04 * slop * slop;
    const auto spread = [&](const Vec<N>& p, double lift) {
        return length_squared(p - a) / (1 + lift * lift);
    };
    if (!pick(tiny, spread)) return;
    if constexpr (N == 3) {
        const Vec3 b = manifold.points[1].on_a;
        const double sliver = 0.1 * slop * length(b - a);
        const auto area = [&](const Vec3& from, const Vec3& to, const Vec3& p) {
            return dot(cross(to - from, p - from), manifold.normal);
        };
        if (!pick(sliver, [&](const Vec3& p, double lift) { return abs(area(a, b, p)) / (1 + lift); }))
            return;
        const Vec3 c = manifold.points[2].on_a;
        const double outward = area(a, b, c) > 0 ? -1 : 1;
        pick(sliver, [&](const Vec3& p, double lift) {
            return max(max(outward * area(a, b, p), outward * area(b, c, p)), outward * area(c, a, p)) /
                   (1 + lift);
        });
    }
}

}  // namespace tumble
