// Collides a body with what is static again and again within a step.
//
// Contacts that are found once a step cannot describe a track that a fast body follows: its straight path
// leaves the surface at once. So the direct solver takes such a body in strides, and finds its static
// contacts afresh before each. They last for one stride, and are reported as a sweep's impacts are.
#pragma once

#include "dynamics/contacts.h"
#include "dynamics/manifolds.h"
#include "dynamics/margins.h"
#include "dynamics/siblings.h"
#include "dynamics/tracks.h"
#include "geometry/time_of_impact.h"

namespace tumble {

template <int N>
class Recollision {
  public:
    struct Touch {
        Index a, b;  // Colliders.
        Manifold<N> manifold;
    };

    std::vector<Touch> touches;

    // Call before each stride's `find`.
    void begin_stride() {
        std::swap(touches, earlier_);
        touches.clear();
    }

    // Adds the touches of a body that is at `pose`, for the next `time` seconds.
    void find(const World<N>& world, Index index, const Pose<N>& pose, const Vec<N>& velocity, double angular_velocity,
              double time, ShapeCollision<N>& collision) {
        const Body<N>& body = world.bodies[index];
        const double metre = world.space.metre, turn = angular_velocity * time * body.spin_radius;
        world.colliders_of(index, [&](Index own) {
            const Collider<N>& b = world.collider(own);
            if (b.is_trigger || b.is_one_way) return;
            const Pose<N> pose_b = pose * b.local;
            const double extra = fling_reach(body, metre) + min(turn, b.shape->inner_radius);
            const Bounds<N> box =
                b.shape->bounds(frame_of(pose_b)).swept(velocity * (time * tuning::stride_overrun));
            near_.clear();
            const BroadPhase<N>& broad = world.space.broad_phase;
            broad.overlapping(broad.both, none, round_out(box.grown(tuning::contact_margin * metre + extra)),
                              [&](Index other) {
                                  const Collider<N>& a = world.collider(other);
                                  if (is_recollided(a, b) && may_meet(world, a, b)) near_.push_back(other);
                              });
            std::sort(near_.begin(), near_.end());
            for (const Index other : near_) {
                const Collider<N>& a = world.collider(other);
                ContactMargins reach = margins_for(min(a.shape->inner_radius, b.shape->inner_radius), metre);
                reach.margin += extra;
                reach.keep = reach.margin + turn + length(velocity) * time;
                const SiblingColliders<N> siblings(world, a, b);
                collision.run(
                    {.a = *a.shape,
                     .b = *b.shape,
                     .b_in_a = frame_of(to_local(a.pose, pose_b)),
                     .motion = inverse(a.pose.rotation) * velocity * (time * tuning::stride_overrun),
                     .guess = {},
                     .reach = reach,
                     .siblings = &siblings,
                     .tests_every_edge = true,
                     .speed = length(velocity)});
                manifolds_.clear();
                for (const auto& found : collision.found)
                    manifolds_.push_back(
                        make_manifold(a, b, found, {}, pose * body.local_center, reach.slop));
                for (const Touch& old : earlier_) {
                    if (old.a == other && old.b == own)
                        inherit(old.manifold, manifolds_.data(), manifolds_.size());
                }
                for (const Manifold<N>& manifold : manifolds_) touches.push_back({other, own, manifold});
            }
        });
    }

  private:
    std::vector<Touch> earlier_;
    std::vector<Index> near_;
    std::vector<Manifold<N>> manifolds_;
};

// When the stride of a body that has these touches should end, which is not before `soonest`. s
//
// One that passed several corners of a bend would take them as one, which costs more speed than they do one
// after the other. A ball also stops at the first, or that facet would bear its weight before it got there.
template <class Touches, int N>
double time_to_corner(const Touches& touches, const Vec<N, float>& velocity, bool is_ball, double soonest) {
    const auto closing = [&](const auto& touch) {
        return double(-dot(touch.manifold.head.normal, velocity));
    };
    double first = infinity, time = infinity;
    for (const auto& touch : touches) {
        if (time_to_facet(touch.manifold, velocity) < infinity) first = min(first, closing(touch));
    }
    for (const auto& touch : touches) {
        const bool is_second =
            closing(touch) > max(tuning::second_corner * first, tuning::least_corner * length(velocity));
        const double own = time_to_facet(touch.manifold, velocity, is_second ? -infinity : soonest);
        if (is_second || is_ball) time = min(time, max(own, soonest));
    }
    return time;
}

}  // namespace tumble
