// Patches in 2D: find the edge that best separates the shapes, and clip the other's edge to it.
#include "collision/local_manifold.h"

namespace tumble {
namespace {

// Fills the patch, in the reference's frame, with what of `other` lies over the edge.
void clip_to_edge(const Convex<2>& reference, int edge, const Convex<2>& other, const Frame<2>& frame,
                  const ContactMargins& reach, LocalManifold<2>& local) {
    const Corner& from = reference.corners[edge];
    const Vec2 along = perpendicular(from.normal), inward = frame.unrotate(-from.normal);
    // Of the two edges at its deepest corner, the one that faces the reference more.
    int deepest = 0;
    for (int i = 1; i < other.count; ++i) {
        if (dot(other.corners[i].point - other.corners[deepest].point, inward) > 0) deepest = i;
    }
    const int before = (deepest ? deepest : other.count) - 1;
    const int facing =
        dot(other.corners[before].normal - other.corners[deepest].normal, inward) > 0 ? before : deepest;
    const auto to_reference = [&](const Vec2& p) {
        const Vec2 offset = frame.apply(p) - from.point;
        return Vec2{dot(offset, along), dot(offset, from.normal)};
    };
    const Vec2 ends[2] = {to_reference(other.corners[facing].point), to_reference(other.after(facing))};
    const double span = dot(reference.after(edge) - from.point, along);
    local.normal = from.normal;
    local.count = 0;
    if (max(ends[0].x, ends[1].x) < 0 || min(ends[0].x, ends[1].x) > span) return;
    for (int i = 0; i < min(other.count, 2); ++i) {
        const double x = clamp(ends[i].x, 0, span);
        const double y =
            x == ends[i].x ? ends[i].y
                           : ends[0].y + (ends[1].y - ends[0].y) * (x - ends[0].x) / (ends[1].x - ends[0].x);
        const double separation = y - reference.radius - other.radius;
        if (separation <= reach.keep)
            local.points[local.count++] = {from.point + along * x + from.normal * reference.radius,
                                           separation};
    }
    if (local.count == 2 && length(local.points[0].on_a - local.points[1].on_a) < 0.2 * reach.slop) {
        local.points[0] = local.points[local.points[1].separation < local.points[0].separation];
        local.count = 1;
    }
}

}  // namespace

template <>
double collide_convexes(const Convex<2>& a, const Convex<2>& b, const Frame<2>& b_in_a, const Vec2& guess,
             const ContactMargins& reach, LocalManifold<2>& local) {
    local.count = 0;
    if (a.count > 1 && b.count > 1) {
        const double radii = a.radius + b.radius;
        const EdgeGap of_a = widest_gap(a, b, b_in_a);
        local.normal = a.corners[max(of_a.edge, 0)].normal;
        if (of_a.separation - radii > reach.margin || of_a.edge < 0) return of_a.separation - radii;
        const Frame<2> a_in_b = inverse(b_in_a);
        const EdgeGap of_b = widest_gap(b, a, a_in_b);
        const bool use_b = of_b.separation > of_a.separation + 0.02 * reach.slop;
        const double separation = (use_b ? of_b : of_a).separation - radii;
        if (use_b) local.normal = -b_in_a.rotate(b.corners[of_b.edge].normal);
        if (separation > reach.margin) return separation;
        if (use_b) {
            clip_to_edge(b, of_b.edge, a, a_in_b, reach, local);
            for (int i = 0; i < local.count; ++i) {
                local.points[i].on_a =
                    b_in_a.apply(local.points[i].on_a + local.normal * local.points[i].separation);
            }
            local.normal = -b_in_a.rotate(local.normal);
        } else {
            clip_to_edge(a, of_a.edge, b, b_in_a, reach, local);
        }
        const bool cores_overlap = separation + radii < 0;
        if (local.count > 0 &&
            (cores_overlap || deepest(local.points, local.count) <= separation + 0.1 * reach.slop))
            return separation;
    }
    // Corner to corner, or a circle.
    const Distance<2> nearest = signed_distance(a, b, b_in_a, guess, reach.margin);
    if (local.count > 0 && deepest(local.points, local.count) <= nearest.distance + 0.1 * reach.slop)
        return nearest.distance;
    local.normal = nearest.normal;
    local.points[0] = {nearest.point, nearest.distance};
    local.count = nearest.distance <= reach.margin;
    return nearest.distance;
}

template <>
void touch_face(const Convex<2>& a, const Convex<2>& b, const Frame<2>& b_in_a, const Vec2& normal,
                const ContactMargins& reach, LocalManifold<2>& local) {
    clip_to_edge(a, max(a.edge_facing(normal, true), 0), b, b_in_a, reach, local);  // -1 for a NaN.
    if (deepest(local.points, local.count) > reach.margin) local.count = 0;
}

}  // namespace tumble
