#include "systems/soft/soft_queries.h"

#include "base/instantiate.h"
#include "geometry/time_of_impact.h"
#include "systems/soft/facet_shape.h"
#include "systems/soft/part.h"

namespace tumble {
namespace soft {
namespace {

// Comparing the positions costs far less than fitting, and no edit, restore or step can be forgotten.
template <int N>
const FittedTree<N>& refit(FittedTree<N>& tree, const SoftBody<N>& body) {
    const std::size_t bytes = body.positions.size() * sizeof(Vec<N>);
    if (tree.mesh == body.mesh && std::memcmp(tree.positions.data(), body.positions.data(), bytes) == 0)
        return tree;
    const Mesh& mesh = *body.mesh;
    tree.mesh = nullptr;  // In case an allocation fails.
    tree.positions = body.positions;
    tree.boxes.resize(mesh.nodes.size());
    for (Index i = Index(mesh.nodes.size()); i-- > 0;) {
        const Node& node = mesh.nodes[i];
        Bounds<N>& box = tree.boxes[i] = Bounds<N>::empty();
        if (node.second != none) box = tree.boxes[i + 1].joined(tree.boxes[node.second]);
        for (Index f = node.first_facet; node.second == none && f < node.end_facet; ++f) {
            for (Index corner : mesh.facets[f].corners) box = box.joined(body.positions[corner]);
        }
    }
    tree.mesh = body.mesh;
    return tree;
}

template <int N>
double query_radius(const SoftBody<N>& body) {
    return body.mesh->kind == Kind::rope ? body.radius() : 0;
}

// Whether a box of half extents `half` meets another on its way along the ray, up to `limit`.
template <int N>
bool passes(const Bounds<N>& box, const Ray<N>& ray, const Vec<N>& half, double limit) {
    double near = 0;
    for (int k = 0; k < N; ++k) {
        const double low = box.low[k] - half[k] - ray.origin[k], high = box.high[k] + half[k] - ray.origin[k];
        const double way = ray.direction[k], slack = 1e-12 * (abs(low) + abs(high));
        if (way == 0 && (low > slack || high < -slack)) return false;
        if (way == 0) continue;
        near = max(near, (way > 0 ? low - slack : high + slack) / way);
        limit = min(limit, (way > 0 ? high + slack : low - slack) / way);
    }
    return near <= limit;
}

template <int N>
double distance_from(const Bounds<N>& box, const Vec<N>& point) {
    return length(max(max(box.low - point, point - box.high), Vec<N>{}));
}

// Where a ray crosses a triangle, or a segment in 2D, from either side. The normal is that of its front.
template <int N>
RayEntry<N> cross_facet(const Vec<N> (&c)[3], const Ray<N>& ray) {
    constexpr double slack = 1e-9;  // A share of the facet, so that no ray slips between two.
    const Vec<N> along = c[1] - c[0];
    Vec<N> normal;
    if constexpr (N == 3) {
        normal = cross(along, c[2] - c[0]);
    } else {
        normal = {along.y, -along.x};
    }
    const double distance = dot(c[0] - ray.origin, normal) / dot(ray.direction, normal);
    const Vec<N> point = ray.origin - c[0] + ray.direction * distance;
    const double scale = 1 / length_squared(normal);
    double second = dot(point, along) * scale, third = 0;
    if constexpr (N == 3) {
        second = dot(cross(point, c[2] - c[0]), normal) * scale;
        third = dot(cross(along, point), normal) * scale;
    }
    if (!(second >= -slack && third >= -slack && second + third <= 1 + slack)) return RayEntry<N>::miss();
    return RayEntry<N>::at(distance, unit(normal));
}

// A soft body's whole facets, under its fitted tree.
template <int N>
class Facets {
  public:
    Facets(const SoftBody<N>& body, const FittedTree<N>& tree, double radius)
        : body_(body), mesh_(*body.mesh), tree_(tree), radius_(radius) {}

    void raycast(const Ray<N>& ray, SoftHit<N>& best) const {
        if (mesh_.kind != Kind::cloth && contains(ray.origin)) return;
        const auto is_near = [&](const Bounds<N>& box) { return passes(box, ray, {}, best.distance); };
        each(is_near, [&](Index facet, const Vec<N>(&corners)[3]) {
            RayEntry<N> entry =
                mesh_.kind == Kind::rope ? enter_rope(corners, ray) : cross_facet(corners, ray);
            if (dot(entry.normal, ray.direction) > 0 && mesh_.kind == Kind::solid) return;
            if (dot(entry.normal, ray.direction) > 0) entry.normal = -entry.normal;
            keep(best, facet, entry.distance, ray.origin + ray.direction * entry.distance, entry.normal);
        });
    }

    // Overlap shallower than `depth` counts as touching.
    void shape_cast(const Shape<N>& shape, const Frame<N>& start, const Ray<N>& ray, double depth,
                    SoftHit<N>& best) const {
        if (const Vec<N> inner = point_in(shape, start); mesh_.kind == Kind::solid && contains(inner)) {
            SoftHit<N> nearest;
            closest_point(inner, nearest);
            nearest.distance = 0;
            if (nearest.collider && (!best.collider || nearest < best)) best = nearest;
            return;
        }
        const double far = length(start.origin - body_.bounds.center()) + length(body_.bounds.half()) +
                           length(shape.core.center()) + shape.core_radius + shape.convex.radius + radius_;
        shape.pieces_in(shape.core, [&](const Convex<N>& moving, Index) {
            const Bounds<N> own = bounds_of(moving, start);
            const auto is_near = [&](const Bounds<N>& box) {
                return passes(box, {own.center(), ray.direction}, own.half(), best.distance);
            };
            each_convex(is_near, [&](Index facet, const FacetShape<N>& still) {
                const Frame<N> from = inverse(still.frame) * start;
                const Vec<N> direction = still.frame.unrotate(ray.direction);
                const auto path = [&](double distance) {
                    Frame<N> frame = from;
                    frame.origin += direction * distance;
                    return frame;
                };
                TimeOfImpact<N> toi{0, signed_distance<N>(still.convex, moving, from, {}, infinity)};
                if (toi.gap.distance >= -depth &&
                    !time_of_impact(still.convex, moving, path, far, far, 2 * depth, 1e-4 * depth, toi))
                    return;
                keep(best, facet, toi.time, still.frame.apply(toi.gap.point),
                     still.frame.rotate(toi.gap.normal));
            });
        });
    }

    bool overlaps(const Shape<N>& shape, const Frame<N>& frame) const {
        const Bounds<N> near = shape.convex.is_plane() ? body_.bounds : shape.bounds(frame);
        bool touches = false;
        const auto is_near = [&](const Bounds<N>& box) { return !touches && box.overlaps(near); };
        each_convex(is_near, [&](Index, const FacetShape<N>& own) {
            const Frame<N> in_it = inverse(frame) * own.frame;
            shape.pieces_in(bounds_of(own.convex, in_it), [&](const Convex<N>& piece, Index) {
                touches = touches || signed_distance<N>(piece, own.convex, in_it, {}, 0).distance <= 0;
            });
        });
        return touches ||
               (mesh_.kind == Kind::solid && !shape.convex.is_plane() && contains(point_in(shape, frame)));
    }

    // The nearest point of the surface, also from inside, with the normal that leads out.
    void closest_point(const Vec<N>& point, SoftHit<N>& best) const {
        const bool is_inside = mesh_.kind == Kind::solid && contains(point);
        const auto is_near = [&](const Bounds<N>& box) { return distance_from(box, point) <= best.distance; };
        each(is_near, [&](Index facet, const Vec<N>(&corners)[3]) {
            const Vec<N> to = way_to(corners, point);
            Vec<N> normal = unit(is_inside ? to : -to);
            if (length_squared(normal) == 0) normal = front_of(corners);
            keep(best, facet, length(to) - radius_, point + to + normal * radius_, normal);
        });
    }

    // Whether a point is within a solid, or within a rope's thickness.
    bool contains(const Vec<N>& point) const {
        if (distance_from(body_.bounds, point) > radius_) return false;
        bool is_inside = false;
        if (mesh_.kind == Kind::rope) {
            each([&](const Bounds<N>& box) { return distance_from(box, point) == 0; },
                 [&](Index, const Vec<N>(&corners)[3]) {
                     is_inside |= length(way_to(corners, point)) < radius_ - 1e-12;
                 });
            return is_inside;
        }
        // From inside, a ray first meets the back of a facet. This one is along no edge of a lattice.
        const Ray<N> ray{point, unit(from_padded<N>(Vec3{0.5377, 0.8186, 0.2019}))};
        double nearest = infinity;
        each([&](const Bounds<N>& box) { return passes(box, ray, {}, nearest); },
             [&](Index, const Vec<N>(&corners)[3]) {
                 const RayEntry<N> entry = cross_facet(corners, ray);
                 if (!(entry.distance < nearest)) return;
                 nearest = entry.distance;
                 is_inside = dot(entry.normal, ray.direction) > 0 && nearest > 1e-12;
             });
        return is_inside;
    }

  private:
    // Calls visit(facet, corners) for those in the leaves whose boxes are near.
    template <class IsNear, class Visit>
    void each(const IsNear& is_near, const Visit& visit, Index index = 0) const {
        if (!is_near(tree_.boxes[index].grown(radius_))) return;
        const Node& node = mesh_.nodes[index];
        if (node.second != none) {
            each(is_near, visit, index + 1);
            return each(is_near, visit, node.second);
        }
        for (Index f = node.first_facet; f < node.end_facet; ++f) {
            const Facet& facet = mesh_.facets[f];
            if (body_.is_torn[facet.owners[0]] && body_.is_torn[facet.owners[1]]) continue;
            const Index* c = facet.corners;
            const Vec<N> corners[3] = {body_.positions[c[0]], body_.positions[c[1]], body_.positions[c[2]]};
            if (!is_collapsed(corners, mesh_.facet_corners)) visit(f, corners);
        }
    }

    template <class IsNear, class Visit>
    void each_convex(const IsNear& is_near, const Visit& visit) const {
        each(is_near, [&](Index facet, const Vec<N>(&corners)[3]) {
            const Bounds<N> box = Bounds<N>{corners[0], corners[0]}.joined(corners[1]).joined(corners[2]);
            if (!is_near(box.grown(radius_))) return;
            FacetShape<N> shape(corners, mesh_.facet_corners);
            shape.convex.radius = radius_;
            visit(facet, shape);
        });
    }

    RayEntry<N> enter_rope(const Vec<N> (&corners)[3], const Ray<N>& ray) const {
        FacetShape<N> shape(corners, 2);
        shape.convex.radius = radius_;
        const RayEntry<N> entry =
            enter(shape.convex, shape.frame.unapply(ray.origin), shape.frame.unrotate(ray.direction));
        return {entry.distance, shape.frame.rotate(entry.normal)};
    }

    // From a point to the nearest one of a facet.
    Vec<N> way_to(const Vec<N> (&c)[3], const Vec<N>& point) const {
        const Vec3 from[3] = {padded(c[0] - point), padded(c[1] - point), padded(c[2] - point)};
        return from_padded<N>(nearest_on(from, mesh_.facet_corners).point);
    }

    Vec<N> front_of(const Vec<N> (&c)[3]) const {
        const Vec<N> along = unit(c[1] - c[0]);
        if constexpr (N == 3) {
            return mesh_.facet_corners == 3 ? unit(cross(along, c[2] - c[0])) : perpendicular(along);
        } else {
            return {along.y, -along.x};
        }
    }

    // A shape that crosses no facet is wholly inside if any of its points is.
    static Vec<N> point_in(const Shape<N>& shape, const Frame<N>& frame) {
        if (!shape.has_pieces) return frame.apply(shape.mass.center);
        Vec<N> point = filled<N>(infinity);  // A tile map may be empty.
        shape.pieces_in(shape.core, [&](const Convex<N>& piece, Index) {
            point = frame.apply(piece.support(y_axis<N>));
        });
        return point;
    }

    void keep(SoftHit<N>& best, Index index, double distance, const Vec<N>& point,
              const Vec<N>& normal) const {
        if (!(distance <= best.distance)) return;
        const Facet& facet = mesh_.facets[index];
        const Index owner = facet.owners[body_.is_torn[facet.owners[0]] ? 1 : 0];
        const SoftHit<N> hit{{body_.id, distance, point, normal, mesh_.kind == Kind::solid ? index : owner},
                             std::ranges::min(facet.corners, {}, [&](Index corner) {
                                 return length_squared(body_.positions[corner] - point);
                             })};
        if (!best.collider || hit < best) best = hit;
    }

    const SoftBody<N>& body_;
    const Mesh& mesh_;
    const FittedTree<N>& tree_;
    const double radius_;
};

}  // namespace
}  // namespace soft

template <int N>
void SoftQueries<N>::admit(SoftSystem<N>& system, const Filter& filter, double metre) {
    metre_ = metre;
    if (system.trees.size() > system.records.size()) system.trees.clear();  // A restore has removed some.
    for (const auto& [index, body] : system.records) {
        if (body.enabled && filter.layers >> body.layer & 1 &&
            !std::ranges::binary_search(filter.ignored, body.id))
            targets_.push_back({&body, &system.trees[index]});
    }
}

template <int N>
const soft::FittedTree<N>& SoftQueries<N>::fitted(Target& target) {
    if (target.is_fitted) return *target.tree;
    target.is_fitted = true;
    return soft::refit(*target.tree, *target.body);
}

template <int N>
void SoftQueries<N>::fit_all() {
    for (Target& target : targets_) fitted(target);
}

template <int N>
void SoftQueries<N>::cast_at(Target& target, const Shape<N>* shape, const Rotation<N>& rotation,
                             const Ray<N>& ray, SoftHit<N>& best) {
    const SoftBody<N>& body = *target.body;
    const Bounds<N> own =
        shape ? shape->bounds(frame_of(rotation, ray.origin)) : Bounds<N>{ray.origin, ray.origin};
    if (!soft::passes(body.bounds.grown(body.radius()), {own.center(), ray.direction}, own.half(),
                      best.distance))
        return;
    const soft::Facets<N> facets(body, fitted(target), soft::query_radius(body));
    if (!shape) return facets.raycast(ray, best);
    facets.shape_cast(*shape, frame_of(rotation, ray.origin), ray,
                      min(5e-4 * metre_, 0.01 * shape->inner_radius), best);
}

template <int N>
SoftHit<N> SoftQueries<N>::cast(const Hit<N>& rigid, const Shape<N>* shape, const Rotation<N>& rotation,
                                const Ray<N>& ray) {
    SoftHit<N> best{rigid};
    if (!rigid.collider) best.distance = ray.length;
    for (Target& target : targets_) cast_at(target, shape, rotation, ray, best);
    return best;
}

template <int N>
std::vector<SoftHit<N>> SoftQueries<N>::cast_all(const std::vector<Hit<N>>& rigid, const Shape<N>* shape,
                                                 const Rotation<N>& rotation, const Ray<N>& ray) {
    std::vector<SoftHit<N>> hits;
    hits.reserve(rigid.size());
    for (const Hit<N>& hit : rigid) hits.push_back({hit});
    for (Target& target : targets_) {
        SoftHit<N> hit{{.distance = ray.length}};
        cast_at(target, shape, rotation, ray, hit);
        if (hit.collider) hits.insert(std::upper_bound(hits.begin(), hits.end(), hit), hit);
    }
    return hits;
}

template <int N>
std::vector<Id> SoftQueries<N>::overlap(std::vector<Id> found, const Shape<N>& shape, const Pose<N>& pose) {
    for (Target& target : targets_) {
        const SoftBody<N>& body = *target.body;
        const Frame<N> frame = frame_of(pose);
        if (!shape.convex.is_plane() && !shape.bounds(frame).overlaps(body.bounds.grown(body.radius())))
            continue;
        if (soft::Facets<N>(body, fitted(target), soft::query_radius(body)).overlaps(shape, frame))
            found.insert(std::ranges::upper_bound(found, body.id), body.id);
    }
    return found;
}

template <int N>
SoftHit<N> SoftQueries<N>::closest_point(const Hit<N>& rigid, const Vec<N>& point, double limit) {
    SoftHit<N> best{rigid};
    if (!rigid.collider) best.distance = limit;
    for (Target& target : targets_) {
        const SoftBody<N>& body = *target.body;
        if (soft::distance_from(body.bounds.grown(body.radius()), point) > best.distance) continue;
        const soft::Facets<N> facets(body, fitted(target), soft::query_radius(body));
        const bool is_inside = body.mesh->kind != soft::Kind::cloth && facets.contains(point);
        SoftHit<N> hit{{.distance = is_inside ? infinity : best.distance}};
        facets.closest_point(point, hit);
        if (is_inside) {
            hit.distance = 0;
            hit.point = point;
        }
        if (hit.collider && (!best.collider || hit < best)) best = hit;
    }
    return best;
}

template class SoftQueries<2>;
template class SoftQueries<3>;

template <int N>
std::vector<Index> triggers_around(const World<N>& world, const SoftBody<N>& body) {
    std::vector<Index> found;
    if (world.trigger_count == 0 || !body.enabled) return found;
    const Collider<N> own = soft::filter_of(body);
    const auto& broad = world.space.broad_phase;
    broad.overlapping(broad.both, none, round_out(body.bounds.grown(body.radius())), [&](Index index) {
        if (world.collider(index).is_trigger && soft::meets(world, own, world.collider(index)))
            found.push_back(index);
    });
    if (found.empty()) return found;
    soft::FittedTree<N>& tree = world.systems.template find<SoftSystem<N>>()->trees[Index(body.id)];
    const soft::Facets<N> facets(body, soft::refit(tree, body), body.radius());
    for (Index index : std::exchange(found, {})) {
        const Collider<N>& trigger = world.collider(index);
        if (facets.overlaps(*trigger.shape, frame_of(trigger.pose))) found.push_back(index);
    }
    return found;
}

TUMBLE_INSTANTIATE(triggers_around);

}  // namespace tumble
