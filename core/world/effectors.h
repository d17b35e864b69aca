// Force zones and water. They push awake bodies, and only a stream keeps them awake.
#pragma once

#include "geometry/submerged.h"
#include "world/calm.h"
#include "world/sleep.h"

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

// Lists the sides of the water that cut `piece` below the surface, in the piece's frame. A curved side counts
// as its tangent plane. Returns false if the piece is wholly outside.
template <int N>
bool find_walls(const Convex<N>& water, const Convex<N>& piece, const Frame<N>& piece_in_water,
                const HalfSpace<N>& surface, std::vector<HalfSpace<N>>& walls) {
    walls.clear();
    bool is_outside = false;
    const auto consider = [&](const Vec<N>& normal) {
        const HalfSpace<N> wall{piece_in_water.unrotate(normal),
                                highest(water, normal) - dot(normal, piece_in_water.origin)};
        is_outside |= -highest(piece, -wall.normal) >= wall.level;
        const bool is_surface =
            dot(wall.normal, surface.normal) > 1 - 1e-12 && wall.level > surface.level - 1e-9;
        if (!is_surface && highest(piece, wall.normal) > wall.level) walls.push_back(wall);
    };
    water.faces(consider);
    const Vec<N> middle = bounds_of(piece, piece_in_water).center();
    if (water.radius > 0) consider(gap<N>(water, {}, frame_of(Pose<N>{middle}), {}, infinity).normal);
    if constexpr (N == 3) {
        const Vec3 outward{middle.x, 0, middle.z};
        if (water.kind == Convex<3>::Kind::cylinder && length_squared(outward) > 0) consider(unit(outward));
    }
    return !is_outside;
}

// Drags the wet `share` of a body towards the flow, at `arm` from its centre of mass.
template <int N>
void drag_in_water(Body<N>& body, const Effector<N>& effector, const Vec<N>& arm, double share, double dt) {
    body.angular_acceleration -= as<float>(body.spin * (min(effector.angular_drag, 1 / dt) * share));
    if (body.mass == infinity) return;
    const Vec<N> current = effector.vector - body.velocity - cross(body.spin, arm);
    // A step takes at most the whole difference away, however easily the body turns.
    const Angular<N> lever = cross(arm, unit(current));
    const double ease = 1 + body.mass * dot(lever, body.world_inverse_inertia() * lever);
    const Vec<N> acceleration = current * min(min(effector.drag, 1 / dt) * share, 1 / (ease * dt));
    body.steady_acceleration += as<float>(acceleration);
    body.steady_torque += as<float>(cross(arm, acceleration * body.mass));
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
    const HalfSpace<N> surface{inverse(pose.rotation) * up, level};
    const auto wet = [&](const MassProperties<N>& part) {
        if (!(part.mass > 0)) return;
        const Vec<N> lift = up * (effector.strength * world.space.per_volume() * part.mass * weight);
        const Vec<N> arm = pose * part.center - center;
        body.steady_acceleration += as<float>(lift) * body.inverse_mass;
        body.steady_torque += as<float>(cross(arm, lift));
        drag_in_water(body, effector, arm, part.mass * inverse_or_zero(double(body.volume)), dt);
    };
    const Frame<N> in_water = frame_of(to_local(water.pose, pose));
    std::vector<HalfSpace<N>> walls;
    collider.shape->pieces_in(collider.shape->core, [&](const Convex<N>& piece, Index) {
        if (!water.shape->is_solid) return wet(submerged(piece, surface, {}));
        water.shape->pieces_in(water.shape->core, [&](const Convex<N>& region, Index) {
            if (find_walls(region, piece, in_water, surface, walls)) wet(submerged(piece, surface, walls));
        });
    });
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
                if (length_squared(effector.vector) > 0 && is_free(world, other.body))
                    world.bodies[other.body].calm_time = 0;  // It drifts, however slow the stream.
            } else if (done.emplace(own, other.body).second) {
                apply_zone(effector, zone, world.bodies[other.body], world.space.metre, dt);
            }
        }
    }
}

}  // namespace tumble
