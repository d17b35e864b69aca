// Force zones and water. They push awake bodies without keeping them awake.
#pragma once

#include "geometry/submerged.h"
#include "world/sleep.h"

namespace tumble {

template <int N>
void add_drag(Body<N>& body, const Effector<N>& effector, const Vec<N>& flow, double share, double dt) {
    body.steady_acceleration += as<float>((flow - body.velocity) * (min(effector.drag, 1 / dt) * share));
    body.angular_acceleration -= as<float>(body.spin * (min(effector.angular_drag, 1 / dt) * share));
}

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
    add_drag<N>(body, effector, {}, 1, dt);
}

template <int N>
void apply_water(const State<N>& world, const Effector<N>& effector, const Collider<N>& water,
                 const Collider<N>& collider, Body<N>& body, double dt) {
    const double weight = length(world.settings.gravity);
    Vec<N> up = -unit(world.settings.gravity);
    if (weight == 0) up.y = 1;
    double level = effector.level;
    if (level == infinity) {
        level = -infinity;
        water.shape->pieces_in(water.shape->core, [&](const Convex<N>& piece, Index) {
            level = max(level, highest(piece, inverse(water.pose.rotation) * up));
        });
    }
    // The force is that of the middle of the step; that of its start would pump up the bobbing.
    const Rotation<N> rotation = rotation_by(body.spin * (dt / 2)) * body.pose.rotation;
    const Vec<N> center = body.center + body.velocity * (dt / 2);
    const Pose<N> pose = Pose<N>{center - rotation * body.local_center, rotation} * collider.local;
    level += dot(up, water.pose.position - pose.position);
    double wet = 0;
    collider.shape->pieces_in(collider.shape->core, [&](const Convex<N>& piece, Index) {
        const MassProperties<N> part = submerged(piece, inverse(pose.rotation) * up, level);
        const Vec<N> lift = up * (effector.strength * world.space.per_volume() * part.mass * weight);
        body.steady_acceleration += as<float>(lift) * body.inverse_mass;
        body.steady_torque += as<float>(cross(pose * part.center - center, lift));
        wet += part.mass;
    });
    add_drag(body, effector, effector.vector, wet * inverse_or_zero(double(body.volume)), dt);
}

template <int N>
void apply_effectors(State<N>& world, double dt) {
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
                apply_water(world, effector, zone, other, world.bodies[other.body], dt);
            } else if (done.emplace(own, other.body).second) {
                apply_zone(effector, zone, world.bodies[other.body], world.space.metre, dt);
            }
        }
    }
}

}  // namespace tumble
