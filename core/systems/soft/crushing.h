// Keeps a solid's cells from being crushed flat. Its material is linear, and would give way altogether under
// a stress of its Young's modulus. So a cell that is nearly flat gets a contact between a corner and the far
// side.
#pragma once

#include "systems/soft/part.h"

namespace tumble::soft {

template <int N>
void find_crushed_cells(const Part<N>& part, const Vertices& vertices, float horizon,
                        std::vector<ContactRow>& rows) {
    const Mesh& mesh = *part.mesh;
    const Float4 *position = &vertices.position[part.first], *velocity = &vertices.velocity[part.first];
    const Float4 depth{0, 0, 1, 0};
    for (Index cell = 0; cell < mesh.element_count(); ++cell) {
        const Index* c = &mesh.elements[cell * (N + 1)];
        const auto volume_after = [&](float time) {
            const auto side = [&](int k) {
                return position[c[k]] - position[c[0]] + (velocity[c[k]] - velocity[c[0]]) * time;
            };
            return dot3(cross3(side(1), side(2)), N == 3 ? side(N) : depth) / (N == 3 ? 6 : 2);
        };
        const float rest = mesh.measures[cell], volume = volume_after(0);
        if (min(volume, volume_after(horizon)) > tuning::watched_volume * rest) continue;

        // The gradients of the volume. The steepest is that of the corner which is nearest to its far side.
        Float4 gradients[N + 1] = {};
        const auto side = [&](int k) { return k <= N ? position[c[k]] - position[c[0]] : depth; };
        for (int k = 1; k <= N; ++k) {
            gradients[k] = cross3(side(k % 3 + 1), side((k + 1) % 3 + 1)) / float(N == 3 ? 6 : 2);
            gradients[0] -= gradients[k];
        }
        const Float4* steepest = std::ranges::max_element(gradients, {}, [](Float4 g) { return dot3(g, g); });
        const float slope = length3(*steepest);
        if (!(slope * float(mesh.spacing) > 0.01f * rest)) continue;
        ContactRow row{.count = N + 1,
                       .normal = *steepest / slope,
                       .gap = (volume - tuning::least_cell_volume * rest) / slope,
                       .slop = part.slop,
                       .part = part.index,
                       .feature = c[steepest - gradients],
                       .other_feature = cell,
                       .other = part.body->id,
                       .is_cell = true,
                       .reach = 2 * part.allowance};
        for (int k = 0; k <= N; ++k) {
            row.vertices[k] = part.first + c[k];
            row.weights[k] = dot3(gradients[k], row.normal) / slope;
            row.approach -= dot3(velocity[c[k]], row.normal) * row.weights[k];
        }
        rows.push_back(row);
    }
}

}  // namespace tumble::soft
