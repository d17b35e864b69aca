#include "systems/soft/touches.h"

#include "base/instantiate.h"

namespace tumble::soft {
namespace {

// `velocity` is the other's less the part's own.
template <int N>
void add_to_tally(Part<N>& part, Id other, Float4 point, Float4 normal, Float4 impulse, Float4 velocity) {
    auto found = std::ranges::find(part.tallies, other, &Tally::other);
    Tally& tally = found == part.tallies.end() ? part.tallies.emplace_back(Tally{other}) : *found;
    const float weight = max(dot3(impulse, normal), 1e-20f);  // A touch may have no force.
    tally.weight += weight;
    tally.point += (point - tally.point) * (weight / tally.weight);
    tally.normal += (normal - tally.normal) * (weight / tally.weight);
    tally.impulse += impulse;
    if (!tally.is_past_impact) tally.velocity += (velocity - tally.velocity) * (weight / tally.weight);
}

template <int N>
void tally_planes(Part<N>& part, Vertices& v, float h) {
    for (Index i = part.first; i < part.end; ++i) {
        if (v.grip[i][3] == 0) continue;
        const Float4 impulse = std::exchange(v.summed_support[i], Float4{}) * h;
        const Float4 normal = v.plane[i] * Float4{1, 1, 1, 0};
        if (!bits(impulse != 0) && v.plane[i][3] + dot3(normal, v.moved[i]) >= part.slop) continue;
        add_to_tally(part, v.plane_colliders[i], v.position[i] - normal * part.radius, normal, impulse,
                     -v.expected_velocity[i]);
    }
}

}  // namespace

template <int N>
void tally_contacts(std::span<Part<N>> parts, std::span<const ContactRow> rows, Vertices& v,
                    const RowSolver& solver, std::span<const Proxy> before, float h) {
    for (Part<N>& part : parts) tally_planes(part, v, h);
    for (const ContactRow& row : rows) {
        Part<N>& own = parts[row.part];
        if (row.other == own.body->id) continue;
        if (!bits(row.summed_impulse != 0) && solver.gap_of(row) > row.slop) continue;
        Float4 point{};
        float share = 0;
        Index foreign = none;
        for (Index k = 0; k < row.count; ++k) {
            if (row.vertices[k] < own.first || row.vertices[k] >= own.end) {
                foreign = row.vertices[k];
                continue;
            }
            point += v.position[row.vertices[k]] * abs(row.weights[k]);
            share += row.weights[k];
        }
        const float side = share < 0 ? -1.0f : 1.0f;
        const Float4 normal = row.normal * side, impulse = row.summed_impulse * side;
        const Float4 velocity =
            (before[row.proxy].velocity.at(row.arm) - solver.sum(row, v.expected_velocity.data())) * side;
        point -= normal * own.radius;
        add_to_tally(own, row.other, point, normal, impulse, velocity);
        if (foreign == none) continue;
        Part<N>& other = *std::ranges::upper_bound(parts, foreign, {}, &Part<N>::end);
        add_to_tally(other, own.body->id, point, -normal, -impulse, -velocity);
    }
    for (Part<N>& part : parts) {
        for (Tally& tally : part.tallies) tally.is_past_impact |= bits(tally.impulse != 0) != 0;
    }
}

template <int N>
std::vector<Touch<N>> touches_of(const Part<N>& part, const Vec<N>& origin) {
    std::vector<Touch<N>> touches;
    for (const Tally& tally : part.tallies) {
        touches.push_back({.other = tally.other,
                           .point = unpacked<N, double>(tally.point) + origin,
                           .normal = unpacked<N, double>(unit3(tally.normal)),
                           .impulse = unpacked<N, double>(tally.impulse),
                           .relative_velocity = unpacked<N, double>(tally.velocity)});
    }
    std::ranges::sort(touches, {}, &Touch<N>::other);
    return touches;
}

TUMBLE_INSTANTIATE(tally_contacts, touches_of);

}  // namespace tumble::soft
