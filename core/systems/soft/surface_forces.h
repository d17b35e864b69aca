// What the air outside a soft body, and the fluid inside it, do to its surface.
#pragma once

#include "systems/soft/part.h"

namespace tumble::soft {

// Twice a triangle's area along its normal, or a segment's length along its normal in 2D.
template <int N>
TUMBLE_INLINE Float4 doubled_area(const Float4* position, const Facet& facet) {
    const Float4 first = position[facet.corners[0]];
    return cross3(position[facet.corners[1]] - first,
                  N == 3 ? position[facet.corners[2]] - first : Float4{0, 0, 2, 0});
}

// Adds the air's drag to the held forces, which last for `hold` s. With u the air's velocity past a facet,
// that is ½ ρ C A |u| (u · n) n, which gives lift too, and a little friction along u.
template <int N>
void add_air_forces(const World<N>& world, const Part<N>& part, Vertices& vertices, float hold) {
    const Mesh& mesh = *part.mesh;
    // Only half of a closed surface faces the wind.
    const float scale =
        float(world.settings.air_density * world.space.per_volume() * part.body->drag_coefficient /
              (mesh.volume > 0 && mesh.facet_corners == N && mesh.kind != Kind::rope ? 4 : 2));
    if (scale == 0) return;
    const Float4 wind = packed(world.settings.wind);
    const Float4 *position = &vertices.position[part.first], *velocity = &vertices.velocity[part.first];
    Float4* held = &vertices.held[part.first];
    // In 2D the air's density is for each metre of depth.
    const float depth = N == 3 ? 1 : float(1 / world.space.metre);
    const float area = float(mesh.measure / mesh.facets.size()),
                mass = float(part.body->mass / mesh.facets.size());
    const float share = 1.0f / mesh.facet_corners;
    for (const Facet& facet : mesh.facets) {
        if (part.is_gone(facet.owners)) continue;
        const Index* c = facet.corners;
        const Float4 air =
            wind -
            (velocity[c[0]] + velocity[c[1]] + (mesh.facet_corners == 3 ? velocity[c[2]] : Float4{})) * share;
        Float4 across;
        float size;
        if (mesh.kind == Kind::rope) {
            const Float4 along = position[c[1]] - position[c[0]];
            const float square = dot3(along, along);
            across = air - along * (dot3(air, along) * inverse_or_zero(square));
            size = sqrt(square) * 2 * part.radius * depth;
        } else if (N == 2 && mesh.kind == Kind::cloth) {
            across = air;
            size = area * depth * float(tuning::planar_friction);
        } else {
            const Float4 normal = doubled_area<N>(position, facet);
            const float square = dot3(normal, normal);
            across = normal * (dot3(air, normal) * inverse_or_zero(square));
            size = sqrt(square) / 2;
        }
        // However light it is, the force cannot take it past the wind's velocity.
        const float rate = min(scale * size * length3(air), mass / (2 * hold));
        const Float4 force = (across + (air - across) * float(tuning::skin_friction)) * (rate * share);
        for (Index k = 0; k < mesh.facet_corners; ++k) held[c[k]] += force;
    }
}

template <int N>
bool is_filled(const SoftBody<N>& body) {
    return body.mesh->volume > 0 && body.torn_count == 0 && max(body.pressure, body.bulk_modulus) > 0;
}

// Gives the vertices a substep's impulse from the pressure p = p₀ + K (V₀ / V − 1). It is solved for at the
// substep's end, because air is too stiff for a light skin. The vertices' forces serve as scratch space.
template <int N>
void apply_pressure(const Part<N>& part, Vertices& vertices, float h) {
    const Mesh& mesh = *part.mesh;
    const Float4 *position = &vertices.position[part.first],
                 *inverse_mass = &vertices.inverse_mass[part.first];
    Float4 *gradient = &vertices.force[part.first], *velocity = &vertices.velocity[part.first];
    for (const Facet& facet : mesh.facets) {
        const Float4 share = doubled_area<N>(position, facet) * (0.5f / N);
        for (int k = 0; k < N; ++k) gradient[facet.corners[k]] += share;
    }
    double volume = 0, swelling = 0, mobility = 0;
    for (Index i : mesh.surface_vertices) {
        volume += dot3(gradient[i], position[i] - position[0]) / N;
        swelling += dot3(gradient[i], velocity[i]);
        mobility += dot3(gradient[i], gradient[i] * inverse_mass[i]);
    }
    const double modulus = max(part.body->bulk_modulus, part.body->pressure);
    const double ratio = 1 / max(volume / mesh.volume, tuning::least_volume),
                 stiffness = modulus * ratio * ratio / mesh.volume;
    const double pressure = (part.body->pressure + modulus * (ratio - 1) - stiffness * swelling * h) /
                            (1 + stiffness * mobility * h * h);
    for (Index i : mesh.surface_vertices)
        velocity[i] += std::exchange(gradient[i], Float4{}) * inverse_mass[i] * float(pressure * h);
}

}  // namespace tumble::soft
