// The soft bodies' stored fields, and their validation. Only soft_system.cpp includes this.
#pragma once

#include "state/archive.h"
#include "state/field_visitor.h"
#include "systems/soft/soft_body.h"

namespace tumble {

template <int N>
void SoftSystem<N>::visit_objects(const State<N>&, FieldVisitor& visitor) {
    for (auto& [index, body] : this->records) {
        visitor.begin_object(body.id);
        visitor.settings("soft_body.", soft_body_settings<N>, &body, N);
        visitor.described("soft_body.mesh",
                          std::array{body.mesh->measure, body.mesh->spacing, body.mesh->size});
        visitor.described("soft_body.material",
                          std::array{body.material.static_friction, body.material.dynamic_friction});
        visitor.stored("soft_body.positions", body.positions, any_place);
        visitor.stored("soft_body.velocities", body.velocities, any_place);
        visitor.stored("soft_body.is_torn", body.is_torn, any_share);
        visitor.stored("soft_body.is_sleeping", body.is_sleeping, any_share);
        for (const soft::Pin<N>& pin : body.pins) {
            visitor.described("soft_body.pins", std::array{pin.vertex, Index(pin.body != ground)});
            visitor.described("soft_body.pins", pin.anchor);
        }
    }
}

template <int N>
void SoftSystem<N>::fields_written(State<N>&) {
    for (auto& [index, body] : this->records) {
        body.torn_count = Index(std::ranges::count(body.is_torn, 1));
        soft_body_placed(body);
    }
}

template <int N>
void SoftSystem<N>::validate(const State<N>& state) const {
    for (const auto& [index, body] : this->records) {
        const soft::Mesh& mesh = *body.mesh;
        const auto fits = [&](const auto& list, bool may_be_empty) {
            return list.size() == mesh.rest.size() || (may_be_empty && list.empty());
        };
        const auto memory_of = [](const soft::ElementSet& set) {
            return set.bundles() * layout_of(set.kind).memory;
        };
        bool holds = index == Index(body.id) && fits(body.positions, false) && fits(body.velocities, false) &&
                     fits(body.previous_positions, false) && fits(body.supports, false) &&
                     fits(body.forces, true) && fits(body.resting_positions, true) &&
                     body.is_torn.size() == mesh.element_count() && body.layer < 32 &&
                     are_flags(body.self_collision, body.enabled, body.allow_sleep, body.is_sleeping);
        holds &=
            body.stretching_memory.empty() || (body.stretching_memory.size() == memory_of(mesh.stretching) &&
                                               body.bending_memory.size() == memory_of(mesh.bending));
        for (const Setting& setting : soft_body_settings<N>) {
            double value;
            if (holds) setting.read(&body, &value);
            if (holds && setting.type == Setting::number)
                holds = (value >= setting.range.low && value <= setting.range.high) ||
                        (setting.range.or_infinite && value == infinity);
        }
        for (const soft::Pin<N>& pin : body.pins)
            holds &= pin.vertex < mesh.rest.size() && (pin.body == ground || state.bodies.has(pin.body));
        for (const soft::PastContact& past : body.contacts)
            holds &= past.feature < mesh.rest.size() + mesh.facets.size() + mesh.edges.size();
        for (const soft::Neighbour<N>& neighbour : body.neighbours) holds &= are_flags(neighbour.is_held);
        for (Index element : body.tears) holds &= element < mesh.element_count();
        require(holds, "soft bodies");
    }
}

template <int N>
void SoftSystem<N>::take_shared(const System<N>& built) {
    const auto& models = static_cast<const SoftSystem&>(built).records;
    require(std::ranges::equal(this->records, models,
                               [](const auto& a, const auto& b) { return a.first == b.first; }),
            "soft bodies");
    for (auto& [index, body] : this->records) {
        body.mesh = models.at(index).mesh;
        body.definition = models.at(index).definition;
    }
}

template <int N>
void SoftSystem<N>::archive_to(Archive& out) {
    archive(out, this->records);
}

}  // namespace tumble
