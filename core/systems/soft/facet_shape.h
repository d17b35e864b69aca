// A facet of a soft body, as the rigid geometry's functions take it.
#pragma once

#include "geometry/dimensions.h"

namespace tumble::soft {

// Whether a facet is too narrow to have a direction.
template <int N>
bool is_collapsed(const Vec<N> (&corners)[3], Index count) {
    if constexpr (N == 3) {
        if (count == 3) return is_degenerate(corners);
    }
    return !(length_squared(corners[1] - corners[0]) > 1e-24);
}

// A facet as a convex without a radius, and its frame.
template <int N>
struct FacetShape {
    Convex<N> convex;
    Frame<N> frame = frame_of(Pose<N>{});
    Corner ends[2];

    FacetShape(const Vec<N> (&corners)[3], Index count) {
        const Vec<N> along = corners[1] - corners[0];
        frame.origin = (corners[0] + corners[1]) / 2;
        if constexpr (N == 2) {
            ends[0] = {-along / 2, unit(Vec2{along.y, -along.x}), false};
            ends[1] = {along / 2, -ends[0].normal, false};
            convex = {ends, 2};
        } else if (count == 2) {
            convex = {.kind = Convex<3>::Kind::capsule, .half = {0, length(along) / 2, 0}};
            frame.axis[1] = unit(along);
            frame.axis[2] = perpendicular(frame.axis[1]);
            frame.axis[0] = cross(frame.axis[1], frame.axis[2]);
        } else {
            convex.kind = Convex<3>::Kind::triangle;
            for (int k = 0; k < 3; ++k) convex.corners[k] = corners[k] - frame.origin;
        }
    }
    FacetShape(const FacetShape&) = delete;
};

}  // namespace tumble::soft
