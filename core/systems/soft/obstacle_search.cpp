#include "systems/soft/obstacle_search.h"

#include "collision/local_manifold.h"
#include "dynamics/one_way.h"
#include "systems/soft/facet_shape.h"
#include "systems/soft/pivots.h"

namespace tumble::soft {
namespace {

constexpr Float4 far_plane{0, 0, 0, 3e38f};

// The distance of a point from a convex, in the convex's frame.
template <int N>
Distance<N> distance_to(const Convex<N>& convex, const Vec<N>& point) {
    if constexpr (N == 3) {
        if (convex.kind == Convex<3>::Kind::box || convex.is_round()) {
            const Vec3 out = point - min(max(point, -convex.half), convex.half);
            if (const double size = length(out); size > 1e-12)
                return {out * (1 / size), size - convex.radius};
        } else if (convex.kind == Convex<3>::Kind::triangle) {
            const Vec3* c = convex.corners;
            const Vec3 to = nearest_on(c[0] - point, c[1] - point, c[2] - point).point;
            const double size = length(to);
            return {size > 1e-12 ? -to / size : unit(cross(c[1] - c[0], c[2] - c[0])), size - convex.radius};
        }
    }
    return signed_distance<N>(convex, {}, frame_of(Pose<N>{point}), {}, infinity);
}

// The manifold of a piece and a facet, with the points on the facet and the normal towards it.
template <int N>
LocalManifold<N> manifold_of(const Convex<N>& piece, const FacetShape<N>& facet, const Vec<N>& guess,
                             const ContactMargins& margins) {
    LocalManifold<N> local{};
    if (piece.rank() <= facet.convex.rank()) {
        collide_convexes(piece, facet.convex, facet.frame, guess, margins, local);
        for (int i = 0; i < local.count; ++i)
            local.points[i].on_a += local.normal * local.points[i].separation;
    } else {
        collide_convexes(facet.convex, piece, inverse(facet.frame), -facet.frame.unrotate(guess), margins,
                         local);
        local.normal = -facet.frame.rotate(local.normal);
        for (int i = 0; i < local.count; ++i) local.points[i].on_a = facet.frame.apply(local.points[i].on_a);
    }
    return local;
}

// The tangent plane at the nearest point reaches beyond the piece, and would stop what is only passing by.
// This gives the shift to where the path is nearest to that point, whose plane may serve as well, or zero if
// the plane is not in the way.
template <int N>
Vec<N> shift_to_passing(const Vec<N>& normal, double distance, double gap, const Vec<N>& motion,
                        double slop) {
    const double closing = -dot(motion, normal), square = length_squared(motion);
    if (closing <= max(gap, 0.0) || square - closing * closing < slop * slop) return {};
    return motion * clamp(closing * distance / square, 0, 1);
}

}  // namespace

template <int N>
float ObstacleSearch<N>::run(const World<N>& world, const RigidModel<N>& model, const Part<N>& part,
                             Vertices& vertices, const SearchSettings& settings,
                             std::vector<ContactRow>& rows) {
    world_ = &world;
    model_ = &model;
    part_ = &part;
    vertices_ = &vertices;
    settings_ = settings;
    rows_ = &rows;
    lifetime_ = settings.horizon;
    nearest_.resize(max(nearest_.size(), part.mesh->rest.size()), none);
    planes_.resize(nearest_.size(), far_plane);
    for (Index bundle = part.first / bundle_size; bundle < part.end / bundle_size; ++bundle) {
        if (!std::exchange(vertices.has_plane[bundle], 0)) continue;
        std::fill_n(&vertices.plane[bundle * bundle_size], bundle_size, Float4{});
        std::fill_n(&vertices.grip[bundle * bundle_size], bundle_size, Float4{});
    }

    const Box& box = part.node_boxes[0];
    const Vec<N> origin = -model.pose_of(0).position;
    const Bounds<N> region =
        Bounds<N>{unpacked<N, double>(box.low) + origin, unpacked<N, double>(box.high) + origin}.swept(
            unpacked<N, double>(settings.drift * settings.horizon));
    const Collider<N> own = filter_of(*part.body);
    const auto& broad = world.space.broad_phase;
    statics_.clear();
    broad.overlapping(broad.fixed, none, round_out(region), [&](Index index) {
        if (!world.collider(index).is_trigger && meets(world, own, world.collider(index)))
            statics_.push_back(index);
    });
    std::ranges::sort(statics_, {}, [&](Index index) { return world.collider(index).id; });
    search_body(0, statics_);

    for (auto next = part.obstacles.begin(); next != part.obstacles.end();) {
        const Index body = world.collider(*next).body;
        const auto end =
            std::find_if(next, part.obstacles.end(), [&](Index c) { return world.collider(c).body != body; });
        search_body(model.proxy_of(body), {std::exchange(next, end), end});
    }
    for (Index i = part.first; i < part.end; ++i) {
        if (vertices.grip[i][3] == 0) vertices.support[i] = Float4{};
    }
    return lifetime_;
}

template <int N>
void ObstacleSearch<N>::search_body(Index proxy, std::span<const Index> colliders) {
    proxy_ = proxy;
    const Proxy& body = model_->proxies[proxy];
    reach_ = part_->allowance * (body.is_dynamic ? 2 : 1);
    swing_ =
        proxy ? length3(body.velocity.angular) * world_->bodies[model_->body_of(proxy)].rotation_radius : 0;
    clear_each(pieces_, leaves_, candidates_);
    for (Index collider : colliders) list_pieces(world_->collider(collider));
    if (pieces_.empty()) return;
    exempt_pins();
    measure_vertices();
    if (proxy == 0) keep_sides();
    for (Candidate& candidate : candidates_) {
        Candidate& nearest = candidates_[nearest_[candidate.vertex]];
        candidate.is_hidden = &candidate != &nearest && is_behind(pieces_[candidate.piece], nearest);
        nearest.hides |= candidate.is_hidden;
    }
    for (Index i = 0; i < candidates_.size(); ++i) {
        if (!candidates_[i].is_hidden) add_vertex(candidates_[i], i == nearest_[candidates_[i].vertex]);
    }
    for (const Piece& piece : pieces_) {
        for (Index i = piece.first_leaf; i < piece.end_leaf && !piece.convex.is_plane(); ++i) {
            const Node& leaf = part_->mesh->nodes[leaves_[i]];
            for (Index f = leaf.first_facet; f < leaf.end_facet; ++f) {
                if (part_->facet_boxes[f].overlaps(piece.box) && !is_shielded(piece, part_->mesh->facets[f]))
                    add_facet(piece, f);
            }
        }
    }
    for (const Candidate& candidate : candidates_) {
        nearest_[candidate.vertex] = none;
        planes_[candidate.vertex] = far_plane;
    }
}

template <int N>
void ObstacleSearch<N>::list_pieces(const Collider<N>& collider) {
    const Proxy& body = model_->proxies[proxy_];
    const Pose<N> pose =
        proxy_ ? model_->pose_of(proxy_) * collider.local : model_->pose_of(0) * collider.pose;
    const Frame<N> frame = frame_of(pose);
    const Vec<N> motion = unpacked<N, double>((body.velocity.linear - settings_.drift) * settings_.horizon);
    const double margin = reach_ - part_->allowance + swing_ * settings_.horizon;
    const auto bounds = [](const Box& box) {
        return Bounds<N>{unpacked<N, double>(box.low), unpacked<N, double>(box.high)};
    };
    const Bounds<N> near =
        transformed(inverse(frame), bounds(part_->node_boxes[0]).swept(-motion).grown(margin));
    const std::size_t first = pieces_.size();
    collider.shape->pieces_in(near, [&](const Convex<N>& convex, Index index) {
        const Bounds<N> box = bounds_of(convex, frame).swept(motion).grown(margin);
        Piece piece{
            convex, frame, &collider, index, {packed(box.low), packed(box.high)}, Index(leaves_.size())};
        // A box along the axes fits a tilted or a round piece badly, so its tangent plane is tried too.
        const auto is_near = [&](const Box& node) {
            if (!node.overlaps(piece.box)) return false;
            if (collider.shape->has_pieces) return true;
            const Bounds<N> own = bounds(node).swept(-motion);
            const Distance<N> from = distance_to(convex, frame.unapply(own.center()));
            return from.distance < dot(abs(frame.rotate(from.normal)), own.half()) + margin;
        };
        part_->leaves(is_near, [&](Index leaf) { leaves_.push_back(leaf); });
        piece.end_leaf = Index(leaves_.size());
        if (piece.end_leaf > piece.first_leaf) pieces_.push_back(piece);
    });
    std::ranges::sort(std::span(pieces_).subspan(first), {}, &Piece::index);
}

// A rope that is tied to the middle of a crate, or into a ceiling, must be allowed to lead out of it.
template <int N>
void ObstacleSearch<N>::exempt_pins() {
    const Mesh& mesh = *part_->mesh;
    is_exempt_.assign(part_->body->pins.empty() ? 0 : mesh.rest.size(), 0);
    for (const Pin<N>& pin : part_->body->pins) {
        const bool is_held = vertices_->inverse_mass[part_->first + pin.vertex][0] == 0;
        if (pin.body != model_->body_of(proxy_) && !(is_held && !model_->proxies[proxy_].is_dynamic))
            continue;
        const double depth = depth_of(pin.vertex) + 2 * part_->radius;
        if (depth < 0) continue;
        is_exempt_[pin.vertex] = true;
        for (Index i = 0; depth > mesh.spacing / 2 && i < mesh.rest.size(); ++i)
            is_exempt_[i] |= length_squared(mesh.rest[i] - mesh.rest[pin.vertex]) < depth * depth;
        if (mesh.kind != Kind::rope) continue;
        for (const Index way : {Index(1), Index(-1)}) {
            for (Index i = pin.vertex + way;
                 i < mesh.rest.size() && (is_exempt_[i] || depth_of(i) > -part_->radius / 2); i += way)
                is_exempt_[i] = true;
        }
    }
}

template <int N>
double ObstacleSearch<N>::depth_of(Index vertex) const {
    double depth = -infinity;
    for (const Piece& piece : pieces_) {
        if (vertices_->boxes[part_->first + vertex].overlaps(piece.box))
            depth = max(depth, -distance_to(piece.convex, piece.frame.unapply(position(vertex))).distance);
    }
    return depth;
}

template <int N>
void ObstacleSearch<N>::measure_vertices() {
    const Mesh& mesh = *part_->mesh;
    for (Index p = 0; p < pieces_.size(); ++p) {
        const Piece& piece = pieces_[p];
        for (Index i = piece.first_leaf; i < piece.end_leaf; ++i) {
            const Node& leaf = mesh.nodes[leaves_[i]];
            for (Index k = leaf.first_vertex; k < leaf.end_vertex; ++k) {
                const Index vertex = mesh.surface_vertices[k];
                if (piece.collider->shape->has_pieces &&
                    !vertices_->boxes[part_->first + vertex].overlaps(piece.box))
                    continue;
                const Vec<N> point = piece.frame.unapply(position(vertex));
                const Distance<N> found = distance_to(piece.convex, point);
                const Separation separation{piece.frame.rotate(found.normal), found.distance};
                if (!admits(piece, point, separation)) continue;
                Index& nearest = nearest_[vertex];
                if (nearest == none || found.distance < candidates_[nearest].separation.distance) {
                    nearest = Index(candidates_.size());
                    planes_[vertex] = packed(separation.normal) + Float4{0, 0, 0, float(found.distance)};
                }
                candidates_.push_back({vertex, p, separation});
            }
        }
    }
}

// A surface without thickness cannot tell a vertex the way out. One that rested on it, and is now just behind
// it, was pressed through.
template <int N>
void ObstacleSearch<N>::keep_sides() {
    for (Index i = 0; i < candidates_.size(); ++i) {
        Candidate& nearest = candidates_[i];
        const Collider<N>& collider = *pieces_[nearest.piece].collider;
        if (nearest_[nearest.vertex] != i || collider.shape->is_solid ||
            pieces_[nearest.piece].convex.is_plane() ||
            nearest.separation.distance > part_->mesh->spacing / 2)
            continue;
        const auto agreement = [&](const Candidate& c, Float4 way) {
            return dot3(packed(c.separation.normal), way);
        };
        Float4 side = unit3(vertices_->support[part_->first + nearest.vertex]);
        part_->past_contacts(nearest.vertex, collider.id,
                             [&](Index past) { side += packed(part_->body->contacts[past].normal); });
        const auto still_rests = [&](const Candidate& c) {
            return c.vertex == nearest.vertex && c.separation.distance < 2 * part_->radius &&
                   agreement(c, side) > 0;
        };
        if (agreement(nearest, side) > -0.5f || std::ranges::any_of(candidates_, still_rests)) continue;
        for (Candidate& c : candidates_) {
            if (c.vertex == nearest.vertex && &c != &nearest && agreement(c, side) < 0)
                c.separation.distance = infinity;
        }
        nearest.separation = {-nearest.separation.normal, -nearest.separation.distance};
        planes_[nearest.vertex] = -planes_[nearest.vertex];
    }
}

// Applies one-sided meshes and one-way platforms. The point is in the piece's frame.
template <int N>
bool ObstacleSearch<N>::admits(const Piece& piece, const Vec<N>& point, const Separation& separation) const {
    const Collider<N>& collider = *piece.collider;
    if (collider.turns_back_on(piece.convex, point)) return false;
    return !collider.is_one_way || lands_on(collider, collider, top_of(*world_, collider), separation.normal,
                                            separation.distance, part_->slop);
}

// Whether the piece lies behind the tangent plane of a nearer one, as the next triangle of a floor does.
template <int N>
bool ObstacleSearch<N>::is_behind(const Piece& piece, const Candidate& nearest) const {
    if (&piece == &pieces_[nearest.piece]) return true;
    const Vec<N>& normal = nearest.separation.normal;
    if (piece.convex.is_plane()) return false;
    const double top = highest(piece.convex, piece.frame.unrotate(normal)) + dot(normal, piece.frame.origin);
    return top < dot(normal, position(nearest.vertex)) - nearest.separation.distance + part_->slop;
}

// Whether it could pass between vertices. Its contacts must then follow it more closely.
template <int N>
bool ObstacleSearch<N>::is_small(const Piece& piece) const {
    const Shape<N>& shape = *piece.collider->shape;
    return !piece.convex.is_plane() && shape.core_radius + shape.convex.radius < part_->mesh->spacing;
}

template <int N>
bool ObstacleSearch<N>::is_shielded(const Piece& piece, const Facet& facet) const {
    if (part_->is_gone(facet.owners)) return true;
    const Index* c = facet.corners;
    if (!is_exempt_.empty() && (is_exempt_[c[0]] | is_exempt_[c[1]] | is_exempt_[c[2]])) return true;
    if (is_small(piece)) return false;
    Index low = c[0];
    for (Index vertex : {c[1], c[2]}) low = planes_[vertex][3] < planes_[low][3] ? vertex : low;
    if (nearest_[low] == none) return false;
    const Float4 plane = planes_[low], *position = &vertices_->position[part_->first];
    for (Index vertex : facet.corners) {
        const Float4 along = position[vertex] - position[low];
        // A convex surface rises between two points by at most a quarter of their distance times the change
        // of slope. From afar that change looks smaller, and a small piece could pass between them.
        const float turn = dot3(planes_[vertex] - plane, along);
        if (nearest_[vertex] != none && turn < float(4 * tuning::bulge) * part_->radius &&
            4 * turn * plane[3] <= dot3(along, along))
            continue;
        const float approach =
            -dot3(velocity_past(vertices_->velocity[part_->first + vertex], position[vertex]), plane);
        if (plane[3] + dot3(plane, along) < part_->radius + reach_ + max(approach, 0.0f) * settings_.horizon)
            return false;
    }
    return is_behind(piece, candidates_[nearest_[low]]);
}

template <int N>
Float4 ObstacleSearch<N>::velocity_past(Float4 velocity, Float4 point) const {
    const Proxy& body = model_->proxies[proxy_];
    return proxy_ ? velocity - body.velocity.at(point - body.center - body.moved.linear) : velocity;
}

template <int N>
ContactRow ObstacleSearch<N>::row_for(const Piece& piece, const Separation& separation) const {
    return {.proxy = proxy_,
            .normal = packed(separation.normal),
            .gap = float(separation.distance) - part_->radius,
            .slop = part_->slop,
            .part = part_->index,
            .other_feature = piece.index,
            .other = piece.collider->id,
            .reach = reach_};
}

// Lets the row follow a tight curve of the piece, or a corner or an edge that presses on a facet.
template <int N>
void ObstacleSearch<N>::find_pivot(ContactRow& row, const Piece& piece, Float4 point) const {
    const Convex<N>& convex = piece.convex;
    const Vec<N> normal = piece.frame.unrotate(unpacked<N, double>(row.normal));
    const Vec<N> surface =
        piece.frame.unapply(unpacked<N, double>(point)) - normal * double(row.gap + part_->radius);
    std::optional<Bend<N>> pivot = curve_at(convex, surface, normal);
    if (pivot && pivot->radius > tuning::tight_curve * part_->mesh->spacing) return;
    const bool is_curve = pivot.has_value();
    if (!is_curve && row.count > 1) pivot = corner_at(convex, surface, normal, part_->slop);
    if (!pivot) return;
    Float4 axis = packed(piece.frame.rotate(pivot->axis));
    if (bits(axis != 0) && row.count > 1) {  // Only an edge that crosses the axis has one nearest point.
        for (Index k = 0; k < row.count && row.count == 3; ++k) {
            if (row.weights[k] > 1e-3f) continue;
            row.vertices[k] = row.vertices[2];
            row.weights[k] = row.weights[--row.count];
        }
        const Float4 along =
            unit3(vertices_->position[row.vertices[1]] - vertices_->position[row.vertices[0]]);
        if (row.count == 2 && abs(dot3(along, axis)) > tuning::crossing_edges) return;
        if (row.count == 3) axis = Float4{};
    }
    const Proxy& body = model_->proxies[proxy_];
    row.following = is_curve ? ContactRow::curve : ContactRow::corner;
    row.pivot = packed(piece.frame.apply(pivot->point)) - body.center - body.moved.linear;
    row.axis = axis;
    row.turned = body.moved.angular;
    row.radius = float(pivot->radius) + part_->radius;
}

// Fills in the rest of a row that has its vertices. Returns whether it could come to touch.
template <int N>
bool ObstacleSearch<N>::complete(ContactRow& row, const Piece& piece) const {
    Float4 point{}, velocity{};
    for (Index k = 0; k < row.count; ++k) {
        point += vertices_->position[row.vertices[k]] * row.weights[k];
        velocity += vertices_->velocity[row.vertices[k]] * row.weights[k];
    }
    const Proxy& body = model_->proxies[proxy_];
    row.approach = -dot3(velocity_past(velocity, point), row.normal);
    // The surface that turns into its way may not be the nearest one yet.
    row.reach += swing_ * settings_.horizon * min(length3(body.velocity.angular) * settings_.horizon, 1.0f);
    if (row.gap > row.reach + max(row.approach, 0.0f) * settings_.horizon) return false;
    row.speed =
        piece.convex.is_plane() && proxy_ == 0 ? 0 : length3(velocity - body.velocity.linear) + swing_;
    if (is_small(piece)) {
        const double skin = part_->radius + piece.convex.radius, spacing = part_->mesh->spacing;
        const double width = 2 * (piece.collider->shape->core_radius + skin);
        row.speed = float(row.speed * max(spacing / width, 1.0) + swing_ * spacing / max(skin, width / 20));
    }
    row.arm = point - body.center - body.moved.linear;
    const Collider<N>& collider = *piece.collider;
    set_friction(row, part_->body->material, collider.material);
    if (length_squared(collider.surface_velocity) > 0 || collider.tangent_speed != 0) {
        const Float4 running = packed(piece.frame.rotate(as<double>(collider.surface_velocity))) +
                               Float4{row.normal[1], -row.normal[0], 0, 0} * collider.tangent_speed;
        row.surface_velocity = running - row.normal * dot3(running, row.normal);
    }
    find_pivot(row, piece, point);
    return true;
}

template <int N>
void ObstacleSearch<N>::add_vertex(const Candidate& candidate, bool is_nearest) {
    if (!is_exempt_.empty() && is_exempt_[candidate.vertex]) return;
    const Piece& piece = pieces_[candidate.piece];
    const Index vertex = part_->first + candidate.vertex;
    const float inverse_mass = vertices_->inverse_mass[vertex][0];
    if (inverse_mass == 0 && !model_->proxies[proxy_].is_dynamic) return;
    if (!vertices_->boxes[vertex].overlaps(piece.box)) return;
    ContactRow row = row_for(piece, candidate.separation);
    row.vertices[0] = vertex;
    row.weights[0] = 1;
    row.count = 1;
    row.feature = candidate.vertex;
    if (!complete(row, piece)) return;

    const Float4 velocity = velocity_past(vertices_->velocity[vertex], vertices_->position[vertex]);
    const Vec<N> motion = unpacked<N, double>(velocity * settings_.horizon);
    const Vec<N> shift = shift_to_passing(candidate.separation.normal, candidate.separation.distance, row.gap,
                                          motion, row.slop);
    if (!row.following && !candidate.hides && length_squared(shift) > 0 && !piece.convex.is_plane()) {
        const Distance<N> passing =
            distance_to(piece.convex, piece.frame.unapply(position(candidate.vertex) + shift));
        const Vec<N> normal = piece.frame.rotate(passing.normal);
        const float gap = float(passing.distance - dot(normal, shift)) - part_->radius;
        if (gap > min(row.gap, 0.0f) - row.slop) {
            row.normal = packed(normal);
            row.gap = gap;
        }
    }

    if (!is_nearest || proxy_ != 0 || row.following || bits(row.surface_velocity != 0))
        return rows_->push_back(row);
    vertices_->plane[vertex] = row.normal;
    vertices_->plane[vertex][3] = row.gap - dot3(row.normal, vertices_->moved[vertex]);
    vertices_->grip[vertex] =
        Float4{row.static_friction, row.dynamic_friction, inverse_mass, 1 / inverse_mass};
    vertices_->has_plane[vertex / bundle_size] = 1;
    vertices_->plane_colliders[vertex] = row.other;
    const float travel = max(row.gap, float(tuning::sliding * part_->mesh->spacing));
    if (travel < lifetime_ * row.speed) lifetime_ = travel / row.speed;
}

template <int N>
void ObstacleSearch<N>::add_facet(const Piece& piece, Index index) {
    const Facet& facet = part_->mesh->facets[index];
    const Index count = part_->mesh->facet_corners;
    Vec<N> corners[3], center{}, motions[3];
    for (Index k = 0; k < 3; ++k) {
        const Index vertex = part_->first + facet.corners[k];
        const Float4 velocity = velocity_past(vertices_->velocity[vertex], vertices_->position[vertex]);
        corners[k] = piece.frame.unapply(position(facet.corners[k]));
        motions[k] = piece.frame.unrotate(unpacked<N, double>(velocity * settings_.horizon));
        if (k < count) center += corners[k] / double(count);
    }
    const auto lowest_along = [&](const Vec<N>& normal, bool moves) {
        double least = infinity;
        for (Index k = 0; k < count; ++k)
            least = min(least, dot(normal, corners[k]) + (moves ? min(dot(normal, motions[k]), 0.0) : 0));
        return least - highest(piece.convex, normal);
    };
    const double reach = part_->radius + reach_ +
                         swing_ * settings_.horizon *
                             min(length3(model_->proxies[proxy_].velocity.angular) * settings_.horizon, 1.0f);
    const Vec<N> guess = distance_to(piece.convex, center).normal;
    if (lowest_along(guess, true) > reach || is_collapsed(corners, count)) return;

    FacetShape<N> shape(corners, count);
    const double margin = reach + max(max(length(motions[0]), length(motions[1])), length(motions[2]));
    LocalManifold<N> local = manifold_of(piece.convex, shape, guess, {part_->slop, margin, margin});
    if (local.count == 0) return;
    const double distance = deepest(local.points, local.count);
    // What touched in the last interval, and is now just on the other side, has been pressed through.
    Vec<N> side{};
    double agreement = -2;
    part_->past_contacts(part_->facet_feature(index), piece.collider->id, [&](Index i) {
        const PastContact& past = part_->body->contacts[i];
        const Vec<N> normal = piece.frame.unrotate(unpacked<N, double>(packed(past.normal)));
        if (past.other_feature != piece.index || dot(normal, local.normal) <= agreement) return;
        agreement = dot(side = normal, local.normal);
    });
    if (agreement > -2 && agreement < -tuning::same_normal && distance < part_->radius && is_small(piece)) {
        local.normal = side;
        for (LocalPoint<N>& point : std::span(local.points, local.count))
            point.separation = dot(side, point.on_a) - highest(piece.convex, side);
    }
    const Vec<N> motion = (motions[0] + motions[1] + motions[2]) / 3;
    const Vec<N> shift = shift_to_passing(local.normal, distance + piece.convex.radius,
                                          distance - part_->radius, motion, part_->slop);
    if (length_squared(shift) > 0 && piece.convex.radius == 0) {
        shape.frame.origin += shift;
        LocalManifold<N> passing =
            manifold_of(piece.convex, shape, local.normal, {part_->slop, margin, margin});
        if (passing.count > 0 &&
            lowest_along(passing.normal, false) > min(distance, double(part_->radius)) - part_->slop) {
            local = passing;
            for (LocalPoint<N>& point : std::span(local.points, local.count)) {
                point.on_a -= shift;
                point.separation -= dot(shift, local.normal);
            }
        }
    }
    for (const LocalPoint<N>& point : std::span(local.points, local.count)) {
        const Separation separation{piece.frame.rotate(local.normal), point.separation};
        if (!admits(piece, center, separation)) continue;
        const Vec3 from[3] = {padded(corners[0] - point.on_a), padded(corners[1] - point.on_a),
                              padded(corners[2] - point.on_a)};
        const Nearest<double> on_facet = nearest_on(from, count);
        ContactRow row = row_for(piece, separation);
        row.count = count;
        row.feature = part_->facet_feature(index);
        for (Index k = 0; k < count; ++k) {
            row.vertices[k] = part_->first + facet.corners[k];
            row.weights[k] = float(on_facet.weights[k]);
        }
        // A row that follows a curve may move in from its corner.
        if (complete(row, piece) && (row.following == ContactRow::curve ||
                                     std::ranges::max(on_facet.weights) < tuning::corner_weight))
            rows_->push_back(row);
    }
}

template class ObstacleSearch<2>;
template class ObstacleSearch<3>;

}  // namespace tumble::soft
