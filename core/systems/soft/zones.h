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

// Adds to `shares` the part of a cell that is inside, as it falls to each of the cell's corners. The part is
// a simplex of `weight` cells, whose corners have these depths and are these `mixes` of the cell's. It is
// halved where an edge crosses the surface, until none does.
template <int N>
void add_inside(Float4 depths, std::array<Float4, N + 1> mixes, float weight, Float4& shares) {
    int deepest = 0, highest = 0;
    for (int k = 1; k <= N; ++k) {
        if (depths[k] > depths[deepest]) deepest = k;
        if (depths[k] < depths[highest]) highest = k;
    }
    if (!(depths[deepest] > 0)) return;
    if (depths[highest] >= 0) {
        for (const Float4& mix : mixes) shares += mix * (weight / (N + 1));
        return;
    }
    const float t = depths[deepest] / (depths[deepest] - depths[highest]);
    const Float4 crossing = mixes[deepest] + (mixes[highest] - mixes[deepest]) * t;
    for (const int replaced : {deepest, highest}) {
        Float4 own_depths = depths;
        std::array<Float4, N + 1> own_mixes = mixes;
        own_depths[replaced] = 0;
        own_mixes[replaced] = crossing;
        add_inside<N>(own_depths, own_mixes, weight * (replaced == highest ? t : 1 - t), shares);
    }
}

// Turns each vertex's depth in a zone into the share of its material that is inside. That is exact for cells.
// A sheet or a rope goes in over `thickness`.
template <int N>
void find_shares(const Mesh& mesh, double thickness, std::vector<float>& values) {
    if (mesh.corner_count != N + 1) {
        for (float& value : values) value = float(clamp(0.5 + value / thickness, 0, 1));
        return;
    }
    const std::vector<float> depths = std::exchange(values, std::vector<float>(values.size()));
    for (Index cell = 0; cell < mesh.element_count(); ++cell) {
        const std::span<const Index> c = mesh.element(cell);
        Float4 own{}, shares{};
        std::array<Float4, N + 1> mixes{};
        for (int k = 0; k <= N; ++k) {
            own[k] = depths[c[k]];
            mixes[k][k] = 1;
        }
        add_inside<N>(own, mixes, float(mesh.measures[cell] / mesh.measure), shares);
        for (int k = 0; k <= N; ++k) values[c[k]] += float(shares[k] / mesh.mass_shares[c[k]]);
    }
}

// Adds to the held forces, which last for `hold` s.
template <int N>
void add_zone_forces(const World<N>& world, const Part<N>& part, Vertices& vertices, const Vec<N>& origin,
                     double hold) {
    const SoftBody<N>& body = *part.body;
    const Mesh& mesh = *part.mesh;
    std::vector<std::pair<const Collider<N>*, Zone<N>>> zones;
    zones_around(world, body, body.bounds.grown(mesh.size),
                 [&](const Collider<N>& c, const Zone<N>& zone) { zones.push_back({&c, zone}); });
    if (zones.empty()) return;
    const Vec<N> gravity = world.settings.gravity, up = -unit(gravity);
    // What bobs over less than this, for each time that water outweighs it, is too fast for a held force.
    const double least_depth = 4 * length(gravity) * hold * hold, reach = 2 * mesh.spacing;
    const double thickness =
        mesh.corner_count == N + 1 ? mesh.spacing / 3 : max(body.thickness, 2 * least_depth);
    std::vector<float> shares(mesh.rest.size()), dry(mesh.rest.size(), 1);
    std::ranges::reverse(zones);  // Where waters overlap, only the newest acts.
    for (const auto& [collider, zone] : zones) {
        for (Index i = 0; i < mesh.vertex_count(); ++i) {
            const Vec<N> point = unpacked<N, double>(vertices.position[part.first + i]) + origin;
            const Frame<N> at = frame_of(Pose<N>{to_local(collider->pose, point)});
            double distance = reach;
            collider->shape->pieces_in(
                Bounds<N>::around(at.origin, filled<N>(reach)), [&](const Convex<N>& piece, Index) {
                    distance = min(distance, signed_distance<N>(piece, {}, at, {}, reach).distance);
                });
            shares[i] = float(-max(distance, dot(up, point - collider->pose.position) - zone.level));
        }
        find_shares<N>(mesh, thickness, shares);
        const double lightness = zone.density * displacement_of(body) / body.mass;
        const double lift = min(lightness, max(thickness * inverse_or_zero(least_depth), 2.0));
        const double drag = min(zone.drag * max(lightness, 1.0), 0.5 / hold);
        for (Index i = 0; i < mesh.vertex_count(); ++i) {
            if (zone.density > 0) dry[i] -= shares[i] = min(shares[i], dry[i]);
            const Vec<N> flow = zone.flow - unpacked<N, double>(vertices.velocity[part.first + i]);
            const Vec<N> acceleration =
                zone.acceleration + zone.force / body.mass - gravity * lift + flow * drag;
            vertices.held[part.first + i] +=
                packed(acceleration * (shares[i] * body.mass * mesh.mass_shares[i]));
        }
    }
}

}  // namespace tumble::soft
