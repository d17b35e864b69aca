// The convex shapes of 2D: a point, a segment or a polygon, grown by a radius.
#pragma once

#include "geometry/convex.h"

namespace tumble {

// A corner, and the normal of the edge that leaves it counter-clockwise. A segment has two, one for each
// side.
struct Corner {
    Vec2 point, normal;
    bool is_inner;  // The edge lies inside a concave polygon, between two of its parts.
};

inline constexpr Corner origin_corner{};

template <>
struct Convex<2> {
    const Corner* corners = &origin_corner;
    int count = 1;
    double radius = 0;

    bool is_plane() const { return false; }
    int rank() const { return -min(count, 3); }
    const Vec2& after(int i) const { return corners[i + 1 == count ? 0 : i + 1].point; }

    Vec2 support(const Vec2& d) const {
        int best = 0;
        double most = dot(corners[0].point, d);
        for (int i = 1; i < count; ++i) {
            const double height = dot(corners[i].point, d);
            best = height > most ? i : best;
            most = max(height, most);
        }
        return corners[best].point;
    }

    // The edge whose normal is best aligned with `d`, or -1 if there is none.
    int edge_facing(const Vec2& d, bool outer_only = false) const {
        int best = -1;
        double most = -infinity;
        for (int i = 0; i < count && count > 1; ++i) {
            const double facing = dot(corners[i].normal, d);
            if (facing > most && !(outer_only && corners[i].is_inner)) {
                most = facing;
                best = i;
            }
        }
        return best;
    }

    // Calls visit(normal) for each edge.
    template <class Visit>
    void faces(Visit visit) const {
        for (int i = 0; i < count && count > 1; ++i) visit(corners[i].normal);
    }

    Vec2 face_normal(const Vec2& d) const {
        const int edge = edge_facing(d, true);
        return edge < 0 ? Vec2{} : corners[edge].normal;
    }
};

// A result of the separating axis test: the edge of a with the greatest separation from b, between the cores.
struct EdgeSeparation {
    int edge = -1;
    double separation = -infinity;
};

inline EdgeSeparation widest_gap(const Convex<2>& a, const Convex<2>& b, const Frame<2>& b_in_a) {
    EdgeSeparation best;
    for (int i = 0; i < a.count && a.count > 1; ++i) {
        const Vec2 normal = b_in_a.unrotate(a.corners[i].normal);
        double least = infinity;
        for (int k = 0; k < b.count; ++k) least = min(least, dot(normal, b.corners[k].point));
        const double separation = least + dot(a.corners[i].normal, b_in_a.origin - a.corners[i].point);
        if (separation > best.separation) best = {i, separation};
    }
    return best;
}

template <>
Distance<2> signed_distance(const Convex<2>& a, const Convex<2>& b, const Frame<2>& b_in_a, const Vec2& guess,
                            double limit);

}  // namespace tumble
