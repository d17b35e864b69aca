// A body's path through a step, and when two shapes on such paths first touch.
#pragma once

#include "geometry/dimensions.h"
#include "geometry/impact_time.h"

namespace tumble {

// The centre of mass moves in a straight line and the body turns at a steady rate. Time runs from 0
// to 1 over the step.
template <int N>
struct Sweep {
    double start = 0;
    Vec<N> center{};
    Rotation<N> rotation = Rotation<N>::identity();
    Vec<N> move{};      // For a whole step.
    Angular<N> turn{};  // For a whole step.
    Vec<N> local_center{};
    double spin_radius = 0;  // 0 for a ball, whose turning changes nothing.

    Vec<N> center_at(double time) const { return center + move * (time - start); }
    double angle() const { return spin_radius > 0 ? length(turn) : 0; }
    double spin_travel() const { return angle() * spin_radius; }

    Pose<N> at(double time, bool exactly = false) const {
        const bool turns = exactly || angle() > 0;
        const Rotation<N> now = turns ? rotation_by(turn * (time - start)) * rotation : rotation;
        return {center_at(time) - now * local_center, now};
    }
};

template <int N>
struct Swept {
    const Shape<N>& shape;
    const Pose<N>& local;
    const Sweep<N>& sweep;

    Pose<N> at(double time) const { return sweep.at(time) * local; }
};

// A box around a shape that starts at `from` and ends at `to`, bulging by `bulge` on the way.
template <int N>
Bounds<N> swept_bounds(const Shape<N>& shape, const Frame<N>& from, const Frame<N>& to, double bulge) {
    return shape.bounds(from).joined(shape.bounds(to)).grown(bulge);
}

// How far a point at `radius` strays from its chord while it turns by `angle`.
inline double bulge_of(double angle, double radius) { return radius * min(angle * angle / 8, 2.0); }

template <int N>
struct Impact {
    double time = infinity;
    Index piece_a = none, piece_b = none;
    Vec<N> normal{};  // In a's frame.
};

// The first touch between `begin` and `end` that would sink deeper than `sink`, and that
// admits(normal, separation at the beginning).
template <int N, class Admits>
Impact<N> first_impact(const Swept<N>& a, const Swept<N>& b, double begin, double end, double sink,
                       Admits admits) {
    const auto b_in_a = [&](double time) { return frame_of(to_local(a.at(time), b.at(time))); };
    const Frame<N> from = b_in_a(begin), to = b_in_a(1);
    const double angle_a = a.sweep.angle(), angle = angle_a + b.sweep.angle();
    const double stride = max(0.3 / max(angle, 1e-9), 1.0 / 256);
    double bulge = bulge_of(angle, b.sweep.spin_radius);
    if (angle_a > 0) {
        const double travel = length(b.sweep.move - a.sweep.move);
        bulge += bulge_of(angle_a, length(b.sweep.center - a.sweep.center) + travel) +
                 travel * min(angle_a / 2, 2.0);
    }
    Impact<N> first;
    b.shape.pieces_in(b.shape.core, [&](const Convex<N>& of_b, Index index_b) {
        const Bounds<N> path =
            a.shape.has_pieces ? bounds_of(of_b, from).joined(bounds_of(of_b, to)) : a.shape.core;
        a.shape.pieces_in(path.grown(bulge), [&](const Convex<N>& of_a, Index index_a) {
            Touch<N> touch{begin, gap<N>(of_a, of_b, from, {}, infinity)};
            const double before = touch.gap.distance;
            if (!first_touch(of_a, of_b, b_in_a, end, stride, sink, sink / 64, touch)) return;
            if (!admits(touch.gap.normal, before)) return;
            if (std::tie(touch.time, index_a, index_b) < std::tie(first.time, first.piece_a, first.piece_b)) {
                first = {touch.time, index_a, index_b, touch.gap.normal};
            }
        });
    });
    return first;
}

}  // namespace tumble
