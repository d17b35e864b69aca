// The paths that bodies took through this step, for continuous collision, and the colliders near them.
#pragma once

#include <optional>
#include <unordered_map>

#include "collision/sweep.h"
#include "dynamics/margins.h"

namespace tumble {

// The path that a body would take through the coming step at its present velocities.
template <int N>
Sweep<N> straight_path(const Body<N>& body, double dt) {
    return {0,
            body.center,
            body.pose.rotation,
            body.velocity * dt,
            body.angular_velocity * dt,
            body.local_center,
            body.rotation_radius};
}

// A hinge to the world, which leaves a body one degree of freedom. Both members are in world space.
template <int N>
struct Pivot {
    Vec<N> anchor;
    Angular<N> axis;
};

// The body's pivot, if such a hinge is its only joint.
template <int N>
std::optional<Pivot<N>> pivot_of(const State<N>& world, Index index) {
    const Body<N>& body = world.bodies[index];
    if (body.first_joint == none || body.is_kinematic || body.frozen) return {};
    const Joint<N>& joint = world.joints[body.first_joint];
    const int side = joint.side_of(index);
    if (!joint.is_enabled || joint.next[side] != none || joint.bodies[1 - side] != ground) return {};
    const std::uint8_t* features = world.joint_kinds[joint.kind].features;
    const auto is_locked = [&](int c) { return (features[c] & feature::lock) != 0; };
    if (!is_locked(0) || !is_locked(1) || is_locked(coordinate::twist)) return {};
    const Pose<N> frame = body.previous * joint.frames[side];
    // A hinge that is wide open, as after a teleport, moves the body as it closes.
    const double gap = length(frame.position - joint.frames[1 - side].position);
    if (gap > tuning::contact_margin * world.space.metre) return {};
    if constexpr (N == 3) {
        if (!is_locked(2) || !is_locked(coordinate::swing) || !is_locked(coordinate::swing + 1)) return {};
        return Pivot<N>{frame.position, frame.rotation * Vec3{1, 0, 0}};
    } else {
        return Pivot<N>{frame.position, 1};
    }
}

// Whether the body is dynamic and has a joint that is enabled.
template <int N>
bool is_jointed(const State<N>& world, Index body) {
    if (!world.is_dynamic(body)) return false;
    bool is_held = false;
    world.joints_of(body, [&](Index joint) { is_held |= world.joints[joint].is_enabled; });
    return is_held;
}

// Whether it has joints other than a single pivot, such as a flipper's.
template <int N>
bool is_articulated(const State<N>& world, Index body) {
    return is_jointed(world, body) && !pivot_of(world, body);
}

// If the solver bounced a body, its path has a corner: it had its old velocity before, and its new one after.
template <int N>
struct Legs {
    Sweep<N> first, last;  // The first ends at the `start` of the last.

    Legs(const Body<N>& body, const Sweep<N>& chord, double dt) : first(chord), last(chord) {
        const Vec<N> before = as<double>(body.previous_velocity) * dt, after = body.velocity * dt;
        first.move = before;
        last.start =
            clamp(dot(chord.move - after, before - after) / length_squared(before - after), 0, 0.999);
        last.rotation = chord.at(last.start, true).rotation;
        last.center = first.center_at(last.start);
        last.move = (chord.center_at(1) - last.center) / (1 - last.start);
    }
};

// What is left of a path after an impact.
template <int N>
struct Remainder {
    Sweep<N> sweep;
    Vec<N> acceleration{};
    bool was_recollided = false;  // The direct solver found it in strides, and this is its chord.
    Index version = 0;
};

template <int N>
class Paths {
  public:
    // Two fast bodies can cross where neither ends up, so the broad phase alone would miss them. A long path
    // goes into a tree of its own. For the short ones, it is cheaper to enlarge the broad-phase query.
    Paths(const World<N>& world, const std::vector<Index>& fast) : world_(world) {
        for (Index index : fast) {
            const Body<N>& body = world.bodies[index];
            const double travel = length(body.center - body.previous * body.local_center) +
                                  length(body.turn) * body.rotation_radius;
            if (!body.is_kinematic && travel <= look_ahead_limit(body, world.space.metre) &&
                travel <= tuning::held_look_ahead * world.space.metre) {
                longest_short_path_ = max(longest_short_path_, travel);
            } else {
                add(index);
            }
        }
        update();
    }

    // Null until the body has had an impact, in the solver or here.
    const Remainder<N>* remainder(Index body) const {
        const auto found = remainders_.find(body);
        return found == remainders_.end() ? nullptr : &found->second;
    }

    // How many impacts have changed its path.
    Index version(Index body) const {
        const Remainder<N>* remaining = remainder(body);
        return remaining ? remaining->version : 0;
    }

    // Whether its contacts were found in strides all along its present path.
    bool was_recollided(Index body) const {
        const Remainder<N>* remaining = remainder(body);
        return remaining ? remaining->was_recollided : world_.bodies[body].was_recollided;
    }

    // The part of the body's path that is still to be swept.
    Sweep<N> of(Index index) const {
        if (const Remainder<N>* remaining = remainder(index)) return remaining->sweep;
        return chord(index);
    }

    // The straight path, or the arc about a pivot, from where the body began the step to where it is.
    Sweep<N> chord(Index index) const {
        const Body<N>& body = world_.bodies[index];
        const Vec<N> start = body.previous * body.local_center;
        Sweep<N> sweep{0,
                       start,
                       body.previous.rotation,
                       body.center - start,
                       as<double>(body.turn),
                       body.local_center,
                       body.rotation_radius};
        if (const auto pivot = pivot_of(world_, index)) {
            sweep.center = pivot->anchor;
            sweep.move = {};
            sweep.local_center = to_local(body.previous, pivot->anchor);
            sweep.rotation_radius += length(pivot->anchor - start);
        }
        return sweep;
    }

    // Call `update` afterwards.
    void replace(Index body, Remainder<N> remaining) {
        remaining.version = version(body) + 1;
        remainders_[body] = remaining;
        add(body);
    }

    // Leaves only the last leg of the body's path to be swept. Call `update` afterwards.
    void skip_to(Index body, const Sweep<N>& leg) {
        remainders_[body] = {leg, {}, world_.bodies[body].was_recollided};
        if (tree_.has(world_.bodies[body].first_collider)) add(body);
    }

    void update() { tree_.update(); }

    // Calls visit(index) for the other bodies' colliders that may come near this one on that path. Without
    // `meets_bodies`, dynamic ones may be left out.
    template <class Visit>
    void near(Index collider, const Sweep<N>& sweep, bool meets_bodies, Visit visit) const {
        const FloatBounds<N> box = bounds(world_.collider(collider), sweep);
        const auto& broad = world_.space.broad_phase;
        broad.overlapping(broad.both, collider, meets_bodies ? box.grown(float(longest_short_path_)) : box,
                          [&](Index other) {
                              if (!tree_.has(other)) visit(other);
                          });
        tree_.overlapping(box, visit);
    }

  private:
    static FloatBounds<N> bounds(const Collider<N>& collider, const Sweep<N>& sweep) {
        return round_out(swept_bounds(*collider.shape, frame_of(sweep.at(sweep.start) * collider.local),
                                      frame_of(sweep.at(1) * collider.local),
                                      bulge_of(sweep.angle(), sweep.rotation_radius)));
    }

    void add(Index body) {
        const Sweep<N> sweep = of(body);
        world_.colliders_of(body, [&](Index c) { tree_.set(c, bounds(world_.collider(c), sweep)); });
    }

    const World<N>& world_;
    Tree<N> tree_;                   // By collider.
    double longest_short_path_ = 0;  // m
    std::unordered_map<Index, Remainder<N>> remainders_;
};

}  // namespace tumble
