// Manifolds in 2D: finds the reference edge by the separating axis test, and clips the incident edge to it.
#include "collision/local_manifold.h"

namespace tumble {
namespace {

// Fills the manifold, in the reference's frame, with the part of `other` that lies over the edge.
void clip_to_edge(const Convex<2>& reference, int edge, const Convex<2>& other, const Frame<2>& frame,
                  const ContactMargins& margins, LocalManifold<2>& manifold) {
    const Corner& from = reference.corners[edge];
    const Vec2 along = perpendicular(from.normal);
    const Vec2 inward = frame.unrotate(-from.normal);
    // The incident edge: of the two at the deepest corner, the one that faces the reference more.
    int deepest = 0;
    for (int i = 1; i < other.count; ++i) {
        if (dot(other.corners[i].point - other.corners[deepest].point, inward) > 0) deepest = i;
    }
    const int before = (deepest ? deepest : other.count) - 1;
    const int incident =
        dot(other.corners[before].normal - other.corners[deepest].normal, inward) > 0 ? before : deepest;
    const auto to_reference = [&](const Vec2& p) {
        const Vec2 offset = frame.apply(p) - from.point;
        return Vec2{dot(offset, along), dot(offset, from.normal)};
    };
    const Vec2 ends[2] = {to_reference(other.corners[incident].point), to_reference(other.after(incident))};
    const double span = dot(reference.after(edge) - from.point, along);
    manifold.normal = from.normal;
    manifold.count = 0;
    if (max(ends[0].x, ends[1].x) < 0 || min(ends[0].x, ends[1].x) > span) return;
    for (int i = 0; i < min(other.count, 2); ++i) {
        const double x = clamp(ends[i].x, 0, span);
        const double y =
            x == ends[i].x ? ends[i].y
                           : ends[0].y + (ends[1].y - ends[0].y) * (x - ends[0].x) / (ends[1].x - ends[0].x);
        const double separation = y - reference.radius - other.radius;
        if (separation <= margins.keep)
            manifold.points[manifold.count++] = {from.point + along * x + from.normal * reference.radius,
                                                 separation};
    }
    if (manifold.count == 2 &&
        length(manifold.points[0].on_a - manifold.points[1].on_a) < 0.2 * margins.slop) {
        manifold.points[0] = manifold.points[manifold.points[1].separation < manifold.points[0].separation];
        manifold.count = 1;
    }
}

}  // namespace

double collide_convexes(const Convex<2>& a, const Convex<2>& b, const Frame<2>& b_in_a, const Vec2& guess,
                        const ContactMargins& margins, LocalManifold<2>& manifold) {
    manifold.count = 0;
    if (a.count > 1 && b.count > 1) {
        const double radii = a.radius + b.radius;
        const EdgeSeparation of_a = widest_gap(a, b, b_in_a);
        manifold.normal = a.corners[max(of_a.edge, 0)].normal;
        if (of_a.separation - radii > margins.margin || of_a.edge < 0) return of_a.separation - radii;
        const Frame<2> a_in_b = inverse(b_in_a);
        const EdgeSeparation of_b = widest_gap(b, a, a_in_b);
        const bool use_b = of_b.separation > of_a.separation + 0.02 * margins.slop;
        const double separation = (use_b ? of_b : of_a).separation - radii;
        if (use_b) manifold.normal = -b_in_a.rotate(b.corners[of_b.edge].normal);
        if (separation > margins.margin) return separation;
        if (use_b) {
            clip_to_edge(b, of_b.edge, a, a_in_b, margins, manifold);
            for (int i = 0; i < manifold.count; ++i) {
                manifold.points[i].on_a =
                    b_in_a.apply(manifold.points[i].on_a + manifold.normal * manifold.points[i].separation);
            }
            manifold.normal = -b_in_a.rotate(manifold.normal);
        } else {
            clip_to_edge(a, of_a.edge, b, b_in_a, margins, manifold);
        }
        const bool cores_overlap = separation + radii < 0;
        if (manifold.count > 0 &&
            (cores_overlap || deepest(manifold.points, manifold.count) <= separation + 0.1 * margins.slop))
            return separation;
    }
    // Corner to corner, or a circle.
    const Distance<2> nearest = signed_distance(a, b, b_in_a, guess, margins.margin);
    if (manifold.count > 0 &&
        deepest(manifold.points, manifold.count) <= nearest.distance + 0.1 * margins.slop)
        return nearest.distance;
    manifold.normal = nearest.normal;
    manifold.points[0] = {nearest.point, nearest.distance};
    manifold.count = nearest.distance <= margins.margin;
    return nearest.distance;
}

void collide_face(const Convex<2>& a, const Convex<2>& b, const Frame<2>& b_in_a, const Vec2& normal,
                  const ContactMargins& margins, LocalManifold<2>& manifold) {
    // `edge_facing` returns -1 if the normal is NaN.
    clip_to_edge(a, max(a.edge_facing(normal, true), 0), b, b_in_a, margins, manifold);
    if (deepest(manifold.points, manifold.count) > margins.margin) manifold.count = 0;
}

}  // namespace tumble
