// Collides a body with static geometry several times within a step.
//
// Contacts that are found once a step cannot describe a curved track that a fast body follows, because its
// straight path leaves the surface at once. So the direct solver advances such a body in "strides", which are
// parts of a substep, and finds its static contacts again before each. They last for one stride, and are
// reported in the same way as the impacts of continuous collision.
#pragma once

#include "dynamics/contacts.h"
#include "dynamics/manifolds.h"
#include "dynamics/margins.h"
#include "dynamics/pre_solve.h"
#include "dynamics/siblings.h"
#include "dynamics/tracks.h"

namespace tumble {

template <int N>
class Recollision {
  public:
    struct StaticContact {
        Index a, b;  // Colliders.
        Manifold<N> manifold;
    };

    std::vector<StaticContact> contacts;

    // Call before each stride's `find`.
    void begin_stride() {
        std::swap(contacts, earlier_);
        contacts.clear();
    }

    // Adds the contacts that a body at `pose` may have in the next `time` seconds. `angular_speed` is in
    // rad/s.
    void find(const World<N>& world, Index index, const Pose<N>& pose, const Vec<N>& velocity,
              double angular_speed, double time, ShapeCollision<N>& collision) {
        const Body<N>& body = world.bodies[index];
        const double metre = world.space.metre, turn = angular_speed * time * body.rotation_radius;
        world.colliders_of(index, [&](Index own) {
            const Collider<N>& b = world.collider(own);
            if (b.is_trigger || b.is_one_way) return;
            const Pose<N> pose_b = pose * b.local;
            const double extra = joint_margin(body, metre) + min(turn, b.shape->inner_radius);
            const Bounds<N> box =
                b.shape->bounds(frame_of(pose_b)).swept(velocity * (time * tuning::stride_overrun));
            near_.clear();
            const BroadPhase<N>& broad = world.space.broad_phase;
            broad.overlapping(broad.both, none, round_out(box.grown(tuning::contact_margin * metre + extra)),
                              [&](Index other) {
                                  const Collider<N>& a = world.collider(other);
                                  if (is_recollided(a, b) && should_collide(world, a, b) &&
                                      !is_left_to_impacts(world, other, own))
                                      near_.push_back(other);
                              });
            std::sort(near_.begin(), near_.end());
            for (const Index other : near_) {
                const Collider<N>& a = world.collider(other);
                ContactMargins margins =
                    margins_for(min(a.shape->inner_radius, b.shape->inner_radius), metre);
                margins.margin += extra;
                margins.keep = margins.margin + turn + length(velocity) * time;
                const SiblingColliders<N> siblings(world, a, b);
                collision.run(
                    {.a = *a.shape,
                     .b = *b.shape,
                     .b_in_a = frame_of(to_local(a.pose, pose_b)),
                     .motion = inverse(a.pose.rotation) * velocity * (time * tuning::stride_overrun),
                     .guess = {},
                     .reach = margins,
                     .siblings = &siblings,
                     .tests_every_edge = true,
                     .speed = length(velocity)});
                manifolds_.clear();
                for (const auto& found : collision.found) {
                    Manifold<N> made = make_manifold(a, b, found, {}, pose * body.local_center, margins.slop);
                    apply_pre_solve(world, other, own, made);
                    manifolds_.push_back(exempting_moves(world, a.body, b.body, made));
                }
                for (const StaticContact& old : earlier_) {
                    if (old.a == other && old.b == own)
                        transfer_warm_start(old.manifold, manifolds_.data(), manifolds_.size());
                }
                for (const Manifold<N>& manifold : manifolds_) contacts.push_back({other, own, manifold});
            }
        });
    }

  private:
    std::vector<StaticContact> earlier_;
    std::vector<Index> near_;
    std::vector<Manifold<N>> manifolds_;
};

// When the stride of a body with these contacts should end, which is not before `soonest`. s
//
// A body that passed several corners of a bend in one stride would hit them as one, which costs more speed
// than hitting them in turn. A ball's stride ends at the first corner, or the next facet would bear its
// weight before it got there.
template <class Contacts, int N>
double time_to_corner(const Contacts& contacts, const Vec<N, float>& velocity, bool is_ball, double soonest) {
    const auto closing = [&](const auto& contact) {
        return double(-dot(contact.manifold.head.normal, velocity));
    };
    double first = infinity, time = infinity;
    for (const auto& contact : contacts) {
        if (time_to_facet(contact.manifold, velocity) < infinity) first = min(first, closing(contact));
    }
    for (const auto& contact : contacts) {
        const bool is_second =
            closing(contact) > max(tuning::second_corner * first, tuning::least_corner * length(velocity));
        const double own = time_to_facet(contact.manifold, velocity, is_second ? -infinity : soonest);
        if (is_second || is_ball) time = min(time, max(own, soonest));
    }
    return time;
}

}  // namespace tumble
