// A body's path through a step, and when two shapes on such paths first touch.
#pragma once

#include "geometry/dimensions.h"
#include "geometry/time_of_impact.h"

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
    Distance<N> gap{};   // In a's frame.
    Vec<N> face{};  // If not zero, the gap is at an internal edge, and this face of a is what b hits.
};

// Two shapes on their paths from the moment `begin`, seen from the first.
template <int N>
class RelativeSweep {
  public:
    const double begin;
    const Frame<N> from, to;

    RelativeSweep(const Swept<N>& a, const Swept<N>& b, double begin)
        : begin(begin), from(relative(a, b, begin)), to(relative(a, b, 1)), a_(a), b_(b) {
        const double angle_a = a.sweep.angle(), angle = angle_a + b.sweep.angle();
        stride_ = max(0.3 / max(angle, 1e-9), 1.0 / 256);
        bulge_ = bulge_of(angle, b.sweep.spin_radius);
        if (angle_a == 0) return;
        const double travel = length(b.sweep.move - a.sweep.move);
        bulge_ += bulge_of(angle_a, length(b.sweep.center - a.sweep.center) + travel) +
                  travel * min(angle_a / 2, 2.0);
    }

    Frame<N> operator()(double time) const { return relative(a_, b_, time); }

    // The first touch before `end` that would sink deeper than `sink`. Pairs of pieces are left out unless
    // heeds(piece of a, piece of b, their gap at the beginning), and a touch unless admits(the same, impact).
    template <class Heeds, class Admits>
    Impact<N> first_impact(double end, double sink, Heeds heeds, Admits admits) const {
        Impact<N> first;
        b_.shape.pieces_in(b_.shape.core, [&](const Convex<N>& of_b, Index index_b) {
            pieces_near(of_b, [&](const Convex<N>& of_a, Index index_a) {
                const Distance<N> start = signed_distance<N>(of_a, of_b, from, {}, infinity);
                TimeOfImpact<N> touch{begin, start};
                if (!heeds(of_a, of_b, start) ||
                    !first_touch(of_a, of_b, *this, end, stride_, sink, sink / 64, touch))
                    return;
                Impact<N> impact{touch.time, index_a, index_b, touch.gap};
                if (precedes(impact, first) && admits(of_a, of_b, start, impact)) first = impact;
            });
        });
        return first;
    }

    // The first touch of a ball about b's origin.
    Impact<N> first_impact_of_ball(double radius) const {
        Impact<N> first;
        Convex<N> ball;
        ball.radius = radius;
        const double sink = radius / 256;
        pieces_near(ball, [&](const Convex<N>& of_a, Index index_a) {
            TimeOfImpact<N> touch{begin, signed_distance<N>(of_a, ball, from, {}, infinity)};
            if (!first_touch(of_a, ball, *this, 1, stride_, sink, sink, touch)) return;
            if (const Impact<N> impact{touch.time, index_a, none, touch.gap}; precedes(impact, first))
                first = impact;
        });
        return first;
    }

  private:
    static Frame<N> relative(const Swept<N>& a, const Swept<N>& b, double time) {
        return frame_of(to_local(a.at(time), b.at(time)));
    }

    static bool precedes(const Impact<N>& x, const Impact<N>& y) {
        return std::tie(x.time, x.piece_a, x.piece_b) < std::tie(y.time, y.piece_a, y.piece_b);
    }

    template <class Visit>
    void pieces_near(const Convex<N>& of_b, Visit visit) const {
        const Bounds<N> path =
            a_.shape.has_pieces ? bounds_of(of_b, from).joined(bounds_of(of_b, to)) : a_.shape.core;
        a_.shape.pieces_in(path.grown(bulge_), visit);
    }

    Swept<N> a_, b_;
    double stride_, bulge_;
};

}  // namespace tumble
