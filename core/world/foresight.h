// Looks for contacts beyond the usual reach, where the sweep after the solve would serve joints badly.
#pragma once

#include "world/joints.h"
#include "world/paths.h"
#include "world/queries.h"

namespace tumble {

// How far the joint's drives can take a point of the body within the step, beyond its present motion. m
template <int N>
double stroke_of(const State<N>& world, Index index, const Body<N>& body, double dt) {
    const Joint<N>& joint = world.joints[index];
    double longest = 0;
    for (int c = 0; c < coordinate::cone; ++c) {
        if (!(world.joint_kinds[joint.kind].features[c] & (feature::spring | feature::motor))) continue;
        const CoordinateSettings& s = world.joint_blocks[index].settings[c];
        const Reading now = read_coordinate(world, joint, c);
        const bool turns = coordinate::is_angle(c);
        const double per_force =
            (turns ? upper_bound(as<double>(body.inverse_inertia)) : 1 / body.mass) * dt * dt / 2;
        const double error = abs(s.target - now.value);
        const double of_spring = min(min(s.stiffness * error, double(s.spring_cap)) * per_force, 2 * error);
        const double of_motor = min(s.motor_cap * per_force, abs(s.motor_speed - now.rate) * dt);
        longest = max(longest, (of_spring + of_motor) * (turns ? 2 * body.extent : 1));
    }
    return min(longest, tuning::drive_reach * world.space.metre);
}

// For the bodies that are jointed to something immovable. A plunger or a flipper starts a step at rest and
// may end it at its stop, so its velocity tells nothing of what it will hit.
template <int N>
void foresee_strokes(State<N>& world, double dt) {
    if (world.joints.count() == 0) return;
    for (const Link& link : world.graph.links) {
        if (!link.is_joint() || (link.a_is_dynamic && link.b_is_dynamic)) continue;
        const Index index = link.a_is_dynamic ? link.a : link.b;
        Body<N>& body = world.bodies[index];
        if (body.detection == Detection::discrete || world.vehicles.contains(index)) continue;
        const double stroke = stroke_of(world, link.id, body, dt);
        if (stroke <= max(double(body.stroke), reach_for(body.inner_radius, world.space.metre).margin / 2))
            continue;
        body.stroke = float(stroke);
        mark_stale(world, index);
    }
}

// Whether the first thing on the collider's way is a body that `is_linked`.
template <int N>
bool heads_for_linked(const State<N>& world, const Collider<N>& mine, const Vec<N>& motion) {
    const auto first_hit = [&](bool linked, double distance) {
        Filter filter;
        filter.admits_also = [&](Index index) {
            const Collider<N>& other = world.collider(index);
            return is_linked(world, other.body) == linked && may_meet(world, mine, other);
        };
        return shape_cast(world.space, filter, *mine.shape, mine.pose.rotation,
                          Ray<N>{mine.pose.position, unit(motion), distance});
    };
    const Hit<N> target = first_hit(true, length(motion));
    if (!target.collider) return false;
    const Hit<N> obstacle = first_hit(false, target.distance);
    return !obstacle.collider || obstacle.distance == 0;  // What it lies on is no obstacle.
}

// Only the solver can pass a blow through joints, so it must meet a fast body that is about to land one. This
// stretches the fat boxes of such bodies over their whole paths.
template <int N>
void foresee_blows(State<N>& world, double dt) {
    if (world.joints.count() == 0) return;
    std::vector<Index> strikers;
    for (Index index : world.graph.awake) {
        const Body<N>& body = world.bodies[index];
        const double limit = look_ahead_limit(body, world.space.metre) / dt;
        if (length_squared(body.velocity) <= limit * limit) continue;
        if (body.is_kinematic || body.detection == Detection::discrete) continue;
        world.colliders_of(index, [&](Index c) {
            const Collider<N>& mine = world.collider(c);
            if (mine.is_active() && !mine.is_trigger && heads_for_linked(world, mine, body.velocity * dt))
                strikers.push_back(c);
        });
    }
    BroadPhase<N>& broad = world.space.broad_phase;
    for (Index c : strikers)
        broad.move(c,
                   round_out(widen(broad.box(c)).swept(world.bodies[world.collider(c).body].velocity * dt)));
}

}  // namespace tumble
