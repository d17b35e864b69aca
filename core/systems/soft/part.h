// An island's vertices during a step, and each soft body's part of them.
#pragma once

#include "dynamics/contacts.h"
#include "systems/soft/contact_rows.h"
#include "systems/soft/soft_body.h"

namespace tumble::soft {

// `VertexPass` describes these. Each body begins at a whole bundle.
struct Vertices {
    std::vector<Float4> start, moved, position, velocity, force, held, inverse_mass, plane, grip, support,
        expected, expected_velocity;
    std::vector<Float4> summed_support;  // Over the substeps since the last search.
    std::vector<std::uint8_t> has_plane;
    std::vector<Id> plane_colliders;
    std::vector<Box> boxes;       // Around each one's path, in the frame that drifts with the island.
    std::vector<Float4> normals;  // Of solids' surfaces.

    void reset(Index count) {
        for (auto* each : {&start, &moved, &position, &velocity, &force, &held, &inverse_mass, &plane, &grip,
                           &support, &expected, &expected_velocity, &summed_support})
            each->assign(count, Float4{});
        has_plane.assign(count / bundle_size, 0);
        plane_colliders.resize(count);
        boxes.resize(count);
        normals.resize(count);
    }

    VertexPass pass(float h, float push) {
        return {start.data(),
                moved.data(),
                position.data(),
                velocity.data(),
                force.data(),
                held.data(),
                inverse_mass.data(),
                plane.data(),
                grip.data(),
                support.data(),
                has_plane.data(),
                expected.data(),
                expected_velocity.data(),
                h,
                push};
    }
};

// A collider that stands for the soft body in the collision filters.
template <int N>
Collider<N> filter_of(const SoftBody<N>& body) {
    return {.layer = body.layer,
            .id = body.id,
            .included_layers = body.included_layers,
            .excluded_layers = body.excluded_layers};
}

template <int N>
bool meets(const State<N>& world, const Collider<N>& own, const Collider<N>& other) {
    const auto ignores = [&](Id id) { return world.ignored.contains({own.id, id}); };
    return other.is_active() && layers_meet(world, own, other) &&
           (world.ignored.empty() || !(ignores(other.id) || ignores(other.body_id)));
}

// A `Touch` while it is summed up (touches.h).
struct Tally {
    Id other;
    Float4 point{}, normal{}, impulse{}, velocity{};
    float weight = 0;
    bool is_past_impact = false;
};

template <int N>
struct Part {
    SoftBody<N>* body;
    const Mesh* mesh;
    Index index;       // In the island.
    Index first, end;  // Its vertices, with the spare ones of its last bundle.
    float radius, slop;
    float allowance;  // How far a vertex may leave its straight path before the next search. m
    ElementPass stretching, bending;
    std::vector<Index> obstacles;  // Colliders on the rigid bodies in its region, body by body.
    std::vector<Box> node_boxes, facet_boxes;
    std::vector<Tally> tallies;

    // Its past contacts, as a list for each feature.
    std::vector<Index> first_past, next_past;

    Index facet_feature(Index facet) const { return mesh->vertex_count() + facet; }
    Index edge_feature(Index edge) const { return facet_feature(Index(mesh->facets.size())) + edge; }

    bool is_gone(const Index (&owners)[2]) const {
        return body->torn_count > 0 && body->is_torn[owners[0]] && body->is_torn[owners[1]];
    }

    // Calls visit(index) for the past contacts of a feature with another object.
    template <class Visit>
    void past_contacts(Index feature, Id other, const Visit& visit) const {
        for (Index i = first_past[feature]; i != none; i = next_past[i]) {
            if (body->contacts[i].other == other) visit(i);
        }
    }

    // Calls visit(node) for the leaves whose boxes `admits`.
    template <class Admits, class Visit>
    void leaves(const Admits& admits, const Visit& visit, Index node = 0) const {
        if (!admits(node_boxes[node])) return;
        if (mesh->nodes[node].second == none) return visit(node);
        leaves(admits, visit, node + 1);
        leaves(admits, visit, mesh->nodes[node].second);
    }
};

// What all the searches for contacts at one moment share.
struct SearchSettings {
    float horizon;  // The time for which the contacts must be enough. s
    Float4 drift;   // The island's mean velocity.
};

inline void set_friction(ContactRow& row, const Material& a, const Material& b) {
    row.static_friction = combine(a.friction_rule, b.friction_rule, a.static_friction, b.static_friction);
    row.dynamic_friction = combine(a.friction_rule, b.friction_rule, a.dynamic_friction, b.dynamic_friction);
}

}  // namespace tumble::soft
