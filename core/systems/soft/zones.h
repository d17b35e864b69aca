// What water and force zones do to a soft body. Each vertex stands for its share of the body's mass and
// volume.
#pragma once

#include "systems/soft/part.h"

namespace tumble::soft {

// Calls visit(collider, zone) for the zones that may act on the body within these bounds, oldest first.
template <int N, class Visit>
void zones_around(const World<N>& world, const SoftBody<N>& body, const Bounds<N>& bounds,
                  const Visit& visit) {
    if (world.trigger_count == 0) return;
    const auto& broad = world.space.broad_phase;
    std::vector<std::pair<Id, Index>> triggers;
    broad.overlapping(broad.both, none, round_out(bounds), [&](Index index) {
        const Collider<N>& c = world.collider(index);
        if (c.is_trigger && c.has_effector && meets(world, filter_of(body), c))
            triggers.push_back({c.id, index});
    });
    std::ranges::sort(triggers);
    for (const auto& [id, index] : triggers) {
        for (const auto& system : world.systems) {
            if (const std::optional<Zone<N>> zone = system->zone_of(world, index))
                visit(world.collider(index), *zone);
        }
    }
}

// What it displaces. A torn or open sheet and a rope are as thick as their `thickness`.
template <int N>
double displacement_of(const SoftBody<N>& body) {
    const Mesh& mesh = *body.mesh;
    if (mesh.corner_count == N + 1) return mesh.measure;
    if (mesh.volume > 0 && body.torn_count == 0 && max(body.pressure, body.bulk_modulus) > 0)
        return mesh.volume;
    return mesh.measure * (mesh.corner_count == N ? body.thickness : pi * body.radius() * body.radius());
}

// Adds to the held forces, which last for `hold` s.
template <int N>
void add_zone_forces(const World<N>& world, const Part<N>& part, Vertices& vertices, const Vec<N>& origin,
                     double hold) {
    const SoftBody<N>& body = *part.body;
    const Mesh& mesh = *part.mesh;
    const Vec<N> gravity = world.settings.gravity, up = -unit(gravity);
    const double reach = mesh.spacing / 2;
    // From the last to the first, since where waters overlap only the newest acts.
    std::vector<std::pair<const Collider<N>*, Zone<N>>> zones;
    zones_around(world, body, body.bounds.grown(mesh.size),
                 [&](const Collider<N>& c, const Zone<N>& zone) { zones.insert(zones.begin(), {&c, zone}); });
    if (zones.empty()) return;
    for (Index i = 0; i < mesh.vertex_count(); ++i) {
        const Vec<N> point = unpacked<N, double>(vertices.position[part.first + i]) + origin;
        const Vec<N> velocity = unpacked<N, double>(vertices.velocity[part.first + i]);
        double dry = 1;
        for (const auto& [collider, zone] : zones) {
            const Frame<N> at = frame_of(Pose<N>{to_local(collider->pose, point)});
            double distance = infinity;
            collider->shape->pieces_in(
                Bounds<N>::around(at.origin, filled<N>(reach)), [&](const Convex<N>& piece, Index) {
                    distance = min(distance, signed_distance<N>(piece, {}, at, {}, reach).distance);
                });
            distance = max(distance, dot(up, point - collider->pose.position) - zone.level);
            double share = clamp(0.5 - distance / mesh.spacing, 0, 1);
            if (zone.density > 0) dry -= share = min(share, dry);
            if (share == 0) continue;
            // Something very light would bob too fast for a held force, and floats deeper instead.
            const double lightness = zone.density * displacement_of(body) / body.mass;
            const double lift =
                min(lightness, mesh.spacing * inverse_or_zero(4 * length(gravity) * hold * hold));
            const double drag = min(zone.drag * max(lightness, 1.0), 0.5 / hold);
            const Vec<N> acceleration =
                zone.acceleration + zone.force / body.mass - gravity * lift + (zone.flow - velocity) * drag;
            vertices.held[part.first + i] += packed(acceleration * (share * body.mass * mesh.mass_shares[i]));
        }
    }
}

}  // namespace tumble::soft
