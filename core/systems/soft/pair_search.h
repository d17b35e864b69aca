// Finds the contacts of two soft bodies, or of one with itself: each vertex against the facets that are
// locally nearest to it, and in 3D edges against edges.
//
// A solid has an inside, which tells a vertex the way out. Cloth and ropes have none, so a contact remembers
// its side.
#pragma once

#include "systems/soft/part.h"

namespace tumble::soft {

template <int N>
class PairSearch {
  public:
    void run(const Part<N>& a, const Part<N>& b, const Vertices& vertices, float horizon,
             std::vector<ContactRow>& rows) {
        vertices_ = &vertices;
        horizon_ = horizon;
        rows_ = &rows;
        radius_ = a.radius + b.radius;
        blank_ = {.slop = a.slop + b.slop, .radius = radius_, .reach = a.allowance + b.allowance};
        set_friction(blank_, a.body->material, b.body->material);
        clear_each(candidates_[0], candidates_[1]);
        descend(a, 0, b, 0);
        add_vertices(a, b, candidates_[0]);
        add_vertices(b, a, candidates_[1]);
    }

  private:
    struct Candidate {
        Index vertex, facet;
        float distance;
        Nearest<float> nearest;  // From the vertex.
    };

    Float4 position(const Part<N>& part, Index vertex) const {
        return vertices_->position[part.first + vertex];
    }

    void descend(const Part<N>& a, Index i, const Part<N>& b, Index j) {
        if (!a.node_boxes[i].overlaps(b.node_boxes[j])) return;
        const Node &x = a.mesh->nodes[i], &y = b.mesh->nodes[j];
        const bool is_same = &x == &y && &a == &b;
        if (x.second == none && y.second == none) {
            list_vertices(a, x, b, j, candidates_[0]);
            if (!is_same) list_vertices(b, y, a, i, candidates_[&a != &b]);
            add_edges(a, i, b, j);
        } else if (is_same) {
            descend(a, i + 1, b, j + 1);
            descend(a, i + 1, b, y.second);
            descend(a, x.second, b, y.second);
        } else if (y.second == none ||
                   (x.second != none && x.end_facet - x.first_facet > y.end_facet - y.first_facet)) {
            descend(a, i + 1, b, j);
            descend(a, x.second, b, j);
        } else {
            descend(a, i, b, j + 1);
            descend(a, i, b, y.second);
        }
    }

    // Out of a solid, and not a unit vector.
    Float4 normal_of(const Part<N>& part, const Facet& facet) const {
        const Float4 first = position(part, facet.corners[0]);
        return cross3(position(part, facet.corners[1]) - first,
                      N == 3 ? position(part, facet.corners[2]) - first : Float4{0, 0, 1, 0});
    }

    void list_vertices(const Part<N>& a, const Node& own, const Part<N>& b, Index node,
                       std::vector<Candidate>& found) {
        const Node& other = b.mesh->nodes[node];
        const bool are_solid = a.mesh->kind == Kind::solid && b.mesh->kind == Kind::solid;
        for (Index k = own.first_vertex; k < own.end_vertex; ++k) {
            const Index vertex = a.mesh->surface_vertices[k];
            const Box& box = vertices_->boxes[a.first + vertex];
            if (!box.overlaps(b.node_boxes[node])) continue;
            for (Index f = other.first_facet; f < other.end_facet; ++f) {
                if (!box.overlaps(b.facet_boxes[f])) continue;
                const Facet& facet = b.mesh->facets[f];
                if (b.is_gone(facet.owners) || (&a == &b && std::ranges::count(facet.corners, vertex) > 0))
                    continue;
                if (are_solid) {
                    const Float4 normal = normal_of(b, facet);
                    const float facing = dot3(normal, vertices_->normals[a.first + vertex]);
                    if (facing > 0 &&
                        facing * facing > float(tuning::facing * tuning::facing) * dot3(normal, normal))
                        continue;
                }
                Vec3f corners[3];
                for (int c = 0; c < 3; ++c)
                    corners[c] = unpacked(position(b, facet.corners[c]) - position(a, vertex));
                const Nearest<float> nearest = nearest_on(corners, b.mesh->facet_corners);
                const float distance = length(nearest.point);
                if (&a == &b &&
                    !is_folded(*a.mesh, distance,
                               {vertex, facet.corners[0], facet.corners[1], facet.corners[2]},
                               {1, -nearest.weights[0], -nearest.weights[1], -nearest.weights[2]}))
                    continue;
                found.push_back({vertex, f, distance, nearest});
            }
        }
    }

    bool is_folded(const Mesh& mesh, float distance, const Index (&vertices)[4],
                   const float (&weights)[4]) const {
        Vec3 apart{};
        for (int k = 1; k < 4; ++k)
            apart += (mesh.rest[vertices[k]] - mesh.rest[vertices[0]]) * double(weights[k]);
        return max(distance, radius_) < tuning::folded * length(apart);
    }

    // Whether the candidate's point lies on the facet of a nearer one, so that it is no local minimum.
    static bool is_covered(const Mesh& mesh, const Candidate& candidate, const Candidate& nearer) {
        for (Index k = 0; k < mesh.facet_corners; ++k) {
            const Index corner = mesh.facets[candidate.facet].corners[k];
            if (candidate.nearest.weights[k] > 0 &&
                std::ranges::count(mesh.facets[nearer.facet].corners, corner) == 0)
                return false;
        }
        return true;
    }

    void add_vertices(const Part<N>& a, const Part<N>& b, std::vector<Candidate>& found) {
        std::ranges::sort(found, [](const Candidate& x, const Candidate& y) {
            return std::tie(x.vertex, x.distance, x.facet) < std::tie(y.vertex, y.distance, y.facet);
        });
        for (auto first = found.begin(); first != found.end();) {
            const auto end = std::find_if(first, found.end(),
                                          [&](const Candidate& c) { return c.vertex != first->vertex; });
            for (auto next = first; next != end; ++next) {
                const auto covers = [&](const Candidate& nearer) {
                    return is_covered(*b.mesh, *next, nearer);
                };
                if (std::any_of(first, next, covers)) continue;
                if (!add_vertex(a, b, *next, next == first)) break;
            }
            first = end;
        }
    }

    // Returns false if the vertex is inside, and so needs no other contact.
    bool add_vertex(const Part<N>& a, const Part<N>& b, const Candidate& candidate, bool is_nearest) {
        const Facet& facet = b.mesh->facets[candidate.facet];
        ContactRow row = blank_;
        row.count = 1 + b.mesh->facet_corners;
        row.vertices[0] = a.first + candidate.vertex;
        row.weights[0] = 1;
        for (Index k = 1; k < row.count; ++k) {
            row.vertices[k] = b.first + facet.corners[k - 1];
            row.weights[k] = -candidate.nearest.weights[k - 1];
        }
        row.feature = candidate.vertex;
        row.other_feature = candidate.facet;
        if (b.mesh->kind != Kind::solid) row.following = ContactRow::facet;
        row.gap = candidate.distance;
        row.normal = packed(candidate.nearest.point) * -inverse_or_zero(candidate.distance);
        const bool has_face = b.mesh->facet_corners == N;
        if (has_face && (candidate.nearest.is_inside || candidate.distance < row.slop)) {
            row.normal = unit3(normal_of(b, facet));
            row.gap = -dot3(row.normal, packed(candidate.nearest.point));
            if (row.gap < 0 && b.mesh->kind != Kind::solid) reverse(row);
        } else if (b.mesh->kind == Kind::solid) {
            Float4 outward{};
            for (Index k = 1; k < row.count; ++k)
                outward -= vertices_->normals[row.vertices[k]] * row.weights[k];
            if (dot3(outward, row.normal) < 0 && dot3(normal_of(b, facet), row.normal) < 0) reverse(row);
        }
        const bool is_inside = row.gap < 0;
        if (is_inside && !is_nearest) return true;
        if (b.mesh->kind != Kind::solid && is_nearest) keep_side(a, b, row);
        add(a, b, row);
        return !is_inside;
    }

    static void reverse(ContactRow& row) {
        row.normal = -row.normal;
        row.gap = -row.gap;
    }

    // What touched in the last interval, and is now just on the other side, has been pressed through.
    void keep_side(const Part<N>& a, const Part<N>& b, ContactRow& row) const {
        if (row.gap > 2 * radius_) return;
        float agreement = -2;
        a.past_contacts(row.feature, b.body->id, [&](Index i) {
            const PastContact& past = a.body->contacts[i];
            if (row.feature < a.mesh->vertex_count() || past.other_feature == row.other_feature)
                agreement = max(agreement, dot3(packed(past.normal), row.normal));
        });
        if (agreement > -2 && agreement < -tuning::same_normal) reverse(row);
    }

    void add(const Part<N>& a, const Part<N>& b, ContactRow& row) {
        Float4 velocity{};
        for (Index k = 0; k < row.count; ++k)
            velocity += vertices_->velocity[row.vertices[k]] * row.weights[k];
        row.gap -= radius_;
        row.approach = -dot3(velocity, row.normal);
        if (row.gap > row.reach + max(row.approach, 0.0f) * horizon_) return;
        row.speed = length3(velocity);
        row.part = a.index;
        row.other = b.body->id;
        rows_->push_back(row);
    }

    struct BoxedEdge {
        Box box;
        Index index;
    };

    void list_edges(const Part<N>& part, Index node, const Box& near, bool only_sharp,
                    std::vector<BoxedEdge>& found) {
        found.clear();
        for (Index i = part.mesh->nodes[node].first_edge; i < part.mesh->nodes[node].end_edge; ++i) {
            const Edge& edge = part.mesh->edges[i];
            if ((only_sharp && !edge.is_sharp) || part.is_gone(edge.owners)) continue;
            const Box box = vertices_->boxes[part.first + edge.ends[0]].joined(
                vertices_->boxes[part.first + edge.ends[1]]);
            if (box.overlaps(near)) found.push_back({box, i});
        }
    }

    void add_edges(const Part<N>& a, Index i, const Part<N>& b, Index j) {
        const bool are_solid = a.mesh->kind == Kind::solid && b.mesh->kind == Kind::solid;
        list_edges(a, i, b.node_boxes[j], are_solid, edges_[0]);
        if (edges_[0].empty()) return;
        list_edges(b, j, a.node_boxes[i], are_solid, edges_[1]);
        for (const BoxedEdge& x : edges_[0]) {
            for (const BoxedEdge& y : edges_[1]) {
                if (x.box.overlaps(y.box) && !(&a == &b && i == j && x.index >= y.index))
                    add_edge(a, x.index, b, y.index);
            }
        }
    }

    // How far the facets beside the edge fall away from it along `way`: by the less steep one, and by both.
    std::pair<float, float> fall_of(const Part<N>& part, const Edge& edge, Float4 way) const {
        const auto fall = [&](int k) {
            if (edge.wings[k] == none || (part.body->torn_count > 0 && part.body->is_torn[edge.owners[k]]))
                return 1e30f;
            return dot3(position(part, edge.ends[0]) - position(part, edge.wings[k]), way);
        };
        return {min(fall(0), fall(1)), fall(0) + fall(1)};
    }

    void add_edge(const Part<N>& a, Index i, const Part<N>& b, Index j) {
        const Edge &x = a.mesh->edges[i], &y = b.mesh->edges[j];
        const Crossing crossing = crossing_of(position(a, x.ends[0]), position(a, x.ends[1]),
                                              position(b, y.ends[0]), position(b, y.ends[1]));
        if (!crossing.is_within(1 - tuning::corner_weight)) return;
        ContactRow row = blank_;
        row.normal = crossing.normal;
        row.gap = crossing.distance;
        std::ranges::copy(crossing.weights(), row.weights);
        if (row.gap < 0) reverse(row);
        if (&a == &b &&
            !is_folded(*a.mesh, row.gap, {x.ends[0], x.ends[1], y.ends[0], y.ends[1]}, row.weights))
            return;
        if (a.mesh->kind != Kind::solid || b.mesh->kind != Kind::solid) row.following = ContactRow::edges;
        row.feature = a.edge_feature(i);
        row.other_feature = j;
        keep_side(a, b, row);
        // Where a facet leans towards the other edge, something else is nearer. Where both surfaces are flat,
        // their vertices are enough.
        const auto [least_a, both_a] = fall_of(a, x, -row.normal);
        const auto [least_b, both_b] = fall_of(b, y, row.normal);
        const float bulge = float(tuning::bulge) * radius_;
        if (min(least_a, least_b) < -2 * bulge || max(both_a, both_b) < 2 * bulge) return;
        row.count = 4;
        std::ranges::copy(
            std::array{a.first + x.ends[0], a.first + x.ends[1], b.first + y.ends[0], b.first + y.ends[1]},
            row.vertices);

        add(a, b, row);
    }

    const Vertices* vertices_;
    float horizon_, radius_;
    std::vector<ContactRow>* rows_;
    ContactRow blank_;
    std::vector<Candidate> candidates_[2];
    std::vector<BoxedEdge> edges_[2];
};

}  // namespace tumble::soft
