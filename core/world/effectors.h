// Force zones and water. They push awake bodies, and only a stream keeps them awake.
#pragma once

#include "world/calm.h"
#include "world/sleep.h"
#include "world/water.h"

namespace tumble {

template <int N>
void apply_zone(const Effector<N>& effector, const Collider<N>& zone, Body<N>& body, double metre,
                double dt) {
    Vec<N> push = zone.pose.rotation * effector.vector;
    if (effector.kind == Effector<N>::Kind::point) {
        const Vec<N> away = body.center - zone.pose.position;
        // Within its own radius a body is no longer a point, and the push stops growing.
        const double distance = max(length(away), max(double(body.extent), 1e-3 * metre)) / metre;
        push = unit(away) * effector.strength;
        for (int i = 0; i < effector.falloff; ++i) push = push / distance;
    }
    (effector.ignores_mass ? body.acceleration : body.force) += as<float>(push);
    body.steady_acceleration -= as<float>(body.velocity * min(effector.drag, 1 / dt));
    body.angular_acceleration -= as<float>(body.spin * min(effector.angular_drag, 1 / dt));
}

// Holds the water's forces for the whole step. They are those of its middle; those of its start would pump up
// the bobbing.
template <int N>
void hold_water(World<N>& world, const Float& part, double dt) {
    Body<N>& body = world.bodies[part.body];
    const Floating<N> start{body.center, body.pose.rotation, body.velocity, body.spin};
    WaterForces<N> forces;
    Immersion<N>(world, part.water, part.collider, dt).add_to(forces, start, start.after(dt / 2));
    body.steady_acceleration += as<float>(forces.acceleration);
    body.steady_torque += as<float>(forces.torque);
    body.angular_acceleration += as<float>(forces.angular_acceleration);
}

// Lists what is in the water, or may get there within the step.
template <int N>
void find_floats(World<N>& world, Index water, double dt) {
    const Collider<N>& zone = world.collider(water);
    const BroadPhase<N>& broad = world.space.broad_phase;
    if (!zone.is_trigger || !broad.has(water)) return;
    const double metre = world.space.metre;
    const Bounds<N> box = widen(broad.box(water));
    broad.overlapping(broad.both, water, round_out(box.grown(tuning::look_ahead * metre)), [&](Index index) {
        const Collider<N>& other = world.collider(index);
        if (other.is_trigger || !world.is_dynamic(other.body) || !world.graph.is_awake(other.body)) return;
        const Body<N>& body = world.bodies[other.body];
        if (body.has_target) return;  // No force acts on it in this step.
        const Bounds<N> path = other.shape->bounds(frame_of(other.pose)).swept(body.velocity * dt);
        if (path.grown(spin_reach(body, dt) + tuning::contact_margin * metre).overlaps(box) &&
            may_meet(world, zone, other))
            world.floats.push_back({other.body, index, water});
    });
}

template <int N>
void apply_effectors(World<N>& world, double dt) {
    std::set<std::pair<Index, Index>> done;  // A zone pushes a body once, however many colliders it has.
    for (Index index : world.overlaps) {
        for (int side = 0; side < 2; ++side) {
            const Index own = world.contacts[index].sides[side].collider;
            const Collider<N>&zone = world.collider(own),
                  &other = world.collider(world.contacts[index].sides[1 - side].collider);
            if (!zone.has_effector || !zone.is_trigger || other.is_trigger || !world.is_dynamic(other.body))
                continue;
            if (world.graph.is_awake(zone.body)) wake(world, other.body);
            if (!world.graph.is_awake(other.body)) continue;
            const Effector<N>& effector = world.effectors.at(own);
            if (effector.kind == Effector<N>::Kind::buoyancy) {
                Body<N>& body = world.bodies[other.body];
                const double flow = length_squared(effector.vector);
                const bool drifts = is_free(world, other.body) ||
                                    dot(body.velocity, effector.vector) > tuning::drifting_share * flow;
                if (flow > 0 && drifts) body.calm_time = 0;  // However slow the stream is.
            } else if (done.emplace(own, other.body).second) {
                apply_zone(effector, zone, world.bodies[other.body], world.space.metre, dt);
            }
        }
    }
    for (const auto& [water, effector] : world.effectors) {
        if (effector.kind == Effector<N>::Kind::buoyancy) find_floats(world, water, dt);
    }
    std::ranges::sort(world.floats);
    // One that bobs too fast for forces that are found once a step is left to the direct solver's strides.
    const auto is_slow = [&](const Float& part) {
        return Immersion<N>(world, part.water, part.collider, dt).frequency() * dt <= tuning::bobbing_turn;
    };
    for (const Float& part : world.floats) {
        if (is_slow(part)) hold_water(world, part, dt);
    }
    std::erase_if(world.floats, is_slow);
}

}  // namespace tumble
