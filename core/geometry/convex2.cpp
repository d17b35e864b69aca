// Signed distance in 2D: the separating axis test where cores overlap, and the closest corner otherwise.
#include "geometry/convex2.h"

namespace tumble {
namespace {

// The least distance from a corner of b to a's outline.
Distance<2> corners_to_outline(const Convex<2>& a, const Convex<2>& b, const Frame<2>& b_in_a) {
    Distance<2> best{{0, 1}, infinity, {}};
    for (int k = 0; k < b.count; ++k) {
        const Vec2 p = b_in_a.apply(b.corners[k].point);
        for (int i = 0; i < a.count; ++i) {
            const Corner& from = a.corners[i];
            const Vec2 edge = a.after(i) - from.point;
            const double along = dot(p - from.point, edge), height = dot(p - from.point, from.normal);
            const bool is_over_edge = along > 0 && along < dot(edge, edge);
            const double squared = is_over_edge ? height * height : length_squared(p - from.point);
            // Rounding can put a point that is on a segment behind both its sides.
            if (squared >= best.distance || (is_over_edge && height < -1e-10)) continue;
            best = {is_over_edge || squared == 0 ? from.normal : p - from.point, squared,
                    is_over_edge ? p - from.normal * height : from.point};
        }
    }
    return {length_squared(best.normal) > 0 ? unit(best.normal) : Vec2{0, 1}, sqrt(best.distance),
            best.point};
}

// The separation along the normal of one of a's edges, at the deepest point of b over that edge.
Distance<2> across_edge(const Convex<2>& a, const Convex<2>& b, const Frame<2>& b_in_a,
                        const EdgeSeparation& widest) {
    const int index = max(widest.edge, 0);  // The edge is -1 if a runaway body has made the frame NaN.
    const Corner& from = a.corners[index];
    const Vec2 edge = a.after(index) - from.point;
    const Vec2 deepest = b_in_a.apply(b.support(b_in_a.unrotate(-from.normal)));
    return {from.normal, widest.separation,
            from.point + edge * clamp(dot(deepest - from.point, edge) / dot(edge, edge), 0, 1)};
}

Distance<2> between_cores(const Convex<2>& a, const Convex<2>& b, const Frame<2>& b_in_a, double limit) {
    const EdgeSeparation of_a = widest_gap(a, b, b_in_a);
    if (of_a.separation > limit) return across_edge(a, b, b_in_a, of_a);
    if (b.count == 1) {
        return a.count > 2 && of_a.separation <= 0 ? across_edge(a, b, b_in_a, of_a)
                                                   : corners_to_outline(a, b, b_in_a);
    }
    const Frame<2> a_in_b = inverse(b_in_a);
    const EdgeSeparation of_b = widest_gap(b, a, a_in_b);
    const double separation = max(of_a.separation, of_b.separation);
    // Two segments on one line have no separation across it, however far apart they are along it.
    const bool overlap = a.count + b.count > 4 || (a.count == 1 && b.count > 2)
                             ? separation <= 0
                             : a.count > 1 && separation < -1e-12;
    if (overlap || separation > limit) {
        return of_a.separation >= of_b.separation ? across_edge(a, b, b_in_a, of_a)
                                                  : swapped(across_edge(b, a, a_in_b, of_b), b_in_a);
    }
    const Distance<2> one = corners_to_outline(a, b, b_in_a), other = corners_to_outline(b, a, a_in_b);
    return one.distance <= other.distance ? one : swapped(other, b_in_a);
}

}  // namespace

template <>
Distance<2> signed_distance(const Convex<2>& a, const Convex<2>& b, const Frame<2>& b_in_a, const Vec2&,
                            double limit) {
    const Distance<2> cores = between_cores(a, b, b_in_a, max(limit + a.radius + b.radius, 0.0));
    return {cores.normal, cores.distance - a.radius - b.radius, cores.point + cores.normal * a.radius};
}

}  // namespace tumble
