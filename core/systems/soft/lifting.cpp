// Lifts soft bodies out of ground that an edit raises through them, as dynamics/grid_edits.h does rigid ones.
#include "dynamics/unburying.h"
#include "systems/soft/part.h"

namespace tumble {

template <int N>
void SoftSystem<N>::editing_grid(World<N>& world, Index index, const Shape<N>& after,
                                 const Bounds<N>& changed) {
    const Collider<N>& grid = world.collider(index);
    const Vec<N> gravity = inverse(grid.pose.rotation) * world.settings.gravity;
    for (auto& [key, body] : this->records) {
        const Bounds<N> near = transformed(frame_of(grid.pose), changed).grown(body.thickness);
        if (!body.enabled || !near.overlaps(body.bounds) || !soft::meets(world, soft::filter_of(body), grid))
            continue;
        std::vector<BuriedPart<N>> parts;
        for (const Vec<N>& position : body.positions) {
            Convex<N> ball;
            ball.radius = body.radius();
            parts.push_back({ball, frame_of(Pose<N>{to_local(grid.pose, position)}), body.radius(),
                             soft::tuning::slop * body.radius()});
        }
        const auto shift_of = [&](const std::vector<BuriedPart<N>>& buried) {
            const Vec<N> shift = grid.pose.rotation * way_out(*grid.shape, after, buried, gravity);
            return length(shift) < infinity ? shift : Vec<N>{};
        };
        // A free body goes as a whole, which strains nothing. Of a pinned one, each loose vertex goes alone.
        const Vec<N> whole = body.pins.empty() ? shift_of(parts) : Vec<N>{};
        for (Index i = 0; i < parts.size(); ++i) {
            const bool goes_alone =
                !body.pins.empty() && !std::ranges::binary_search(body.pins, i, {}, &soft::Pin<N>::vertex);
            const Vec<N> shift = goes_alone ? shift_of({parts[i]}) : whole;
            body.positions[i] += shift;
            body.previous_positions[i] += shift;
        }
        body.bounds = Bounds<N>::empty();
        for (const Vec<N>& position : body.positions) body.bounds = body.bounds.joined(position);
        wake_soft_body(world, body);
    }
}

template void SoftSystem<2>::editing_grid(World<2>&, Index, const Shape<2>&, const Bounds<2>&);
template void SoftSystem<3>::editing_grid(World<3>&, Index, const Shape<3>&, const Bounds<3>&);

}  // namespace tumble
