// Takes apart solids that were placed inside each other. Their contacts could not: each vertex would leave by
// its own nearest face, and they would lock. So they pass through each other, and are moved apart whole.
#pragma once

#include "systems/soft/part.h"

namespace tumble::soft {

// Whether a vertex of `a`, drawn in a little towards its middle, lies in a cell of `b`.
template <int N>
bool reaches_into(const SoftBody<N>& a, const SoftBody<N>& b, double margin) {
    std::vector<Vec<N>> points;
    for (const Vec<N>& position : a.positions) {
        const Vec<N> point = position + limited(a.bounds.center() - position, margin);
        if (b.bounds.contains({point, point})) points.push_back(point);
    }
    for (Index cell = 0; cell < b.mesh->element_count() && !points.empty(); ++cell) {
        const std::span<const Index> c = b.mesh->element(cell);
        Bounds<N> box = Bounds<N>::empty();
        for (Index corner : c) box = box.joined(b.positions[corner]);
        for (const Vec<N>& point : points) {
            if (!box.contains({point, point})) continue;
            const auto side = [&](int k) {
                return k <= N ? padded(b.positions[c[k]] - b.positions[c[0]]) : Vec3{0, 0, 1};
            };
            const std::array<Vec3, 3> g = shape_gradients(side(1), side(2), side(3));
            const Vec3 from = padded(point - b.positions[c[0]]),
                       weights{dot(g[0], from), dot(g[1], from), dot(g[2], from)};
            if (smallest(weights) >= 0 && weights.x + weights.y + weights.z <= 1) return true;
        }
    }
    return false;
}

// Renews each body's `tangled`, and gives its vertices the velocity with which they are shifted, in `shifts`.
template <int N>
void untangle(const World<N>& world, std::span<SoftBody<N>* const> bodies, std::vector<Vec<N>>& shifts) {
    shifts.assign(bodies.size(), {});
    const double speed = tuning::untangling_speed * world.space.metre;
    for (Index i = 0; i < bodies.size(); ++i) {
        SoftBody<N>& a = *bodies[i];
        const std::vector<Id> before = std::exchange(a.tangled, {});
        for (Index j = i + 1; j < bodies.size() && a.mesh->kind == Kind::solid; ++j) {
            const SoftBody<N>& b = *bodies[j];
            const bool was_tangled = std::ranges::count(before, b.id) > 0;
            const bool is_new = a.stretching_memory.empty() || b.stretching_memory.empty();
            if (!(was_tangled || is_new) || b.mesh->kind != Kind::solid || !a.bounds.overlaps(b.bounds))
                continue;
            const double margin = tuning::tangled_depth * min(a.mesh->spacing, b.mesh->spacing);
            if (!meets(world, filter_of(a), filter_of(b)) ||
                !(reaches_into(a, b, margin) || reaches_into(b, a, margin)))
                continue;
            a.tangled.push_back(b.id);
            const Vec<N> apart = b.bounds.center() - a.bounds.center();
            const Vec<N> way = length_squared(apart) > margin * margin ? unit(apart) : Vec<N>{1};
            const double of_a = a.pins.empty() ? b.mass : 0, of_b = b.pins.empty() ? a.mass : 0;
            shifts[i] -= way * (speed * of_a * inverse_or_zero(of_a + of_b));
            shifts[j] += way * (speed * of_b * inverse_or_zero(of_a + of_b));
        }
    }
}

}  // namespace tumble::soft
