#include "systems/soft/soft_queries.h"

#include "base/instantiate.h"
#include "systems/soft/facet_shape.h"
#include "systems/soft/part.h"

namespace tumble {
namespace {

template <int N>
bool overlaps(const SoftBody<N>& body, const Shape<N>& shape, const Frame<N>& frame) {
    const Bounds<N> near = shape.convex.is_plane() ? body.bounds : shape.bounds(frame).grown(body.radius());
    for (const soft::Facet& facet : body.mesh->facets) {
        Bounds<N> box = Bounds<N>::empty();
        for (Index corner : facet.corners) box = box.joined(body.positions[corner]);
        if (!box.overlaps(near) || (body.is_torn[facet.owners[0]] && body.is_torn[facet.owners[1]])) continue;
        Vec<N> corners[3];
        for (int k = 0; k < 3; ++k) corners[k] = frame.unapply(body.positions[facet.corners[k]]);
        if (soft::is_collapsed(corners, body.mesh->facet_corners)) continue;
        const soft::FacetShape<N> own(corners, body.mesh->facet_corners);
        bool touches = false;
        shape.pieces_in(bounds_of(own.convex, own.frame).grown(body.radius()), [&](const Convex<N>& piece,
                                                                                   Index) {
            touches = touches || signed_distance(piece, own.convex, own.frame, {}, body.radius()).distance <
                                     body.radius();
        });
        if (touches) return true;
    }
    return false;
}

}  // namespace

template <int N>
std::vector<Id> triggers_around(const World<N>& world, const SoftBody<N>& body) {
    std::vector<Id> found;
    if (world.trigger_count == 0 || !body.enabled) return found;
    const Collider<N> own = soft::filter_of(body);
    const auto& broad = world.space.broad_phase;
    broad.overlapping(broad.both, none, round_out(body.bounds.grown(body.radius())), [&](Index index) {
        const Collider<N>& c = world.collider(index);
        if (c.is_trigger && soft::meets(world, own, c) && overlaps(body, *c.shape, frame_of(c.pose)))
            found.push_back(c.id);
    });
    std::ranges::sort(found);
    return found;
}

TUMBLE_INSTANTIATE(triggers_around);

}  // namespace tumble
