// When two moving convexes first touch.
#pragma once

#include "geometry/convex.h"

namespace tumble {

template <int N>
struct TimeOfImpact {
    double time;
    Distance<N> gap;  // In a's frame at that time.
};

// Advances until the signed distance is within `tolerance` of `target`. The separation along a
// fixed axis never exceeds the distance, so each round may safely go to where that separation
// reaches the target (Catto, "Continuous Collision", 2013). It is sampled every `stride`, which
// must be short enough that a turning body cannot dip in and out unseen. An axis is kept for only a few
// strides, since one that had turned across the path would not see a small thing pass.
template <int N, class Path>
bool advance_to(const Convex<N>& a, const Convex<N>& b, const Path& b_in_a, double end, double stride,
                double target, double tolerance, TimeOfImpact<N>& now) {
    for (int round = 0; round < 128 && now.gap.distance > target + tolerance; ++round) {
        const Vec<N> axis = now.gap.normal;
        const double level = highest(a, axis) + target;
        const auto clearance = [&](double time) { return lowest(b, b_in_a(time), axis) - level; };
        double early = now.time, above = now.gap.distance - target, late, below;
        for (int strides = 1;; ++strides, early = late, above = below) {
            late = min(early + stride, end);
            below = clearance(late);
            if (below <= 0) break;
            if (late == end) return false;
            if (strides == 3) break;
        }
        for (int i = 0; i < 40 && below < -tolerance / 2; ++i) {  // False position and bisection in turn.
            const double time = early + (late - early) * (i % 2 ? 0.5 : above / (above - below));
            if (const double value = clearance(time); value > tolerance / 2) {
                early = time, above = value;
            } else {
                late = time, below = value;
            }
        }
        now = {late, signed_distance(a, b, b_in_a(late), axis, infinity)};
    }
    return true;
}

// The first touch between now.time and `end`; `now` must hold the gap at the start. Only a touch
// that would go on to overlap by `sink` counts, so sliding along a surface or over a seam is no hit.
template <int N, class Path>
bool first_touch(const Convex<N>& a, const Convex<N>& b, const Path& b_in_a, double end, double stride,
                 double sink, double tolerance, TimeOfImpact<N>& now) {
    TimeOfImpact<N> deep = now;
    if (!advance_to(a, b, b_in_a, end, stride, min(now.gap.distance, 0.0) - sink, sink / 4, deep))
        return false;
    // A turning body that touches now may leave, and sink in only when it comes back.
    for (double share = 0.5; abs(now.gap.distance) <= tolerance && share > 0.1; share /= 2) {
        const double time = now.time + (deep.time - now.time) * share;
        const Distance<N> later = signed_distance(a, b, b_in_a(time), now.gap.normal, infinity);
        if (later.distance > tolerance) now = {time, later};
    }
    advance_to(a, b, b_in_a, deep.time, stride, 0.0, tolerance, now);
    return true;
}

}  // namespace tumble
