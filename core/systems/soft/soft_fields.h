// The soft bodies' stored fields, and their validation. Only soft_system.cpp includes this.
#pragma once

#include "state/archive.h"
#include "state/field_visitor.h"
#include "systems/soft/soft_events.h"

namespace tumble {
namespace soft {
namespace {

// A list that is either empty or has a row for each vertex.
template <int N>
void visit_optional(FieldVisitor& visitor, const char* flag, const char* name, std::vector<Vec<N>>& rows,
                    std::size_t count, Range range) {
    bool has_rows = !rows.empty();
    visitor.unhashed(flag, has_rows, any_share);
    if (visitor.writes) rows.resize(has_rows ? count : 0);
    if (has_rows) visitor.stored(name, rows, range);
}

template <int N>
void visit_pins(const State<N>& state, const SoftBody<N>& body, FieldVisitor& visitor) {
    std::map<Index, Index> ranks;  // By age, which does not depend on slots or ids.
    for (const Pin<N>& pin : body.pins) {
        const auto [place, is_new] = ranks.try_emplace(pin.body, 0);
        for (Index other = 0; is_new && other < state.bodies.slots(); ++other)
            place->second += state.bodies.has(other) && state.bodies[other].id <= state.bodies[pin.body].id;
        visitor.described("soft_body.pins", std::array{pin.vertex, place->second});
        visitor.described("soft_body.pins", pin.anchor);
    }
}

template <int N>
void visit_sleep(SoftBody<N>& body, FieldVisitor& visitor) {
    visitor.stored("soft_body.is_sleeping", body.is_sleeping, any_share);
    visitor.stored("soft_body.calm_time", body.sleep_timer, any_amount);
    visit_optional(visitor, "soft_body.has_calm_positions", "soft_body.calm_positions",
                   body.resting_positions, body.positions.size(), any_place);
    // A double cannot hold it whole. If a later release digests otherwise, the body only wakes.
    std::array halves{std::uint32_t(body.surroundings), std::uint32_t(body.surroundings >> 32)};
    visitor.unhashed("soft_body.surroundings", halves, any_count);
    if (visitor.writes) body.surroundings = halves[0] | std::uint64_t(halves[1]) << 32;
}

template <int N>
void visit_last_step(SoftBody<N>& body, FieldVisitor& visitor) {
    const auto numbers = [&](const char* count, const char* name, auto& list, Range range) {
        visitor.list(count, list, [&](auto& item) { visitor.unhashed(name, item, range); });
    };
    numbers("soft_body.tears", "soft_body.tear", body.tears, any_count);
    numbers("soft_body.touches", "soft_body.touch", body.touching, any_id);
    visit_touches(body, visitor);
    visitor.list("soft_body.neighbours", body.neighbours, [&](Neighbour<N>& neighbour) {
        visitor.unhashed("neighbour.slot", neighbour.index, any_count);
        visitor.unhashed("neighbour.id", neighbour.id, any_id);
        visitor.unhashed("neighbour.position", neighbour.pose.position, any_place);
        visitor.unhashed("neighbour.rotation", neighbour.pose.rotation, {-2, 2});
        visitor.unhashed("neighbour.is_held", neighbour.is_held, any_share);
    });
}

// The step sorts by what follows from these, and a NaN would take a sort out of its bounds.
bool are_finite(const auto&... values) {
    bool holds = true;
    (numbers_in(values, [&](auto x) { holds &= abs(double(x)) < infinity; }), ...);
    return holds;
}

template <int N>
bool fits_mesh(const SoftBody<N>& body) {
    const Mesh& mesh = *body.mesh;
    const auto fits = [&](const auto& list, bool may_be_empty) {
        return list.size() == mesh.rest.size() || (may_be_empty && list.empty());
    };
    const auto fills = [&](const auto& memory, const ElementSet& set) {
        return memory.size() ==
               (body.stretching_memory.empty() ? 0 : set.bundles() * layout_of(set.kind).memory);
    };
    const std::size_t features = mesh.rest.size() + mesh.facets.size() + mesh.edges.size();
    return fits(body.positions, false) && fits(body.velocities, false) &&
           fits(body.previous_positions, false) && fits(body.supports, false) && fits(body.forces, true) &&
           fits(body.resting_positions, true) && fills(body.stretching_memory, mesh.stretching) &&
           fills(body.bending_memory, mesh.bending) && body.is_torn.size() == mesh.element_count() &&
           body.torn_count == body.is_torn.size() - std::ranges::count(body.is_torn, 0) &&
           (body.torn_count == 0 || mesh.kind != Kind::solid) &&
           std::ranges::all_of(body.tears, [&](Index element) { return element < mesh.element_count(); }) &&
           std::ranges::all_of(body.contacts,
                               [&](const PastContact& past) { return past.feature < features; });
}

template <int N>
bool has_valid_settings(const SoftBody<N>& body) {
    if (body.layer >= 32 || !are_flags(body.self_collision, body.enabled, body.allow_sleep, body.is_sleeping))
        return false;
    return std::ranges::all_of(soft_body_settings<N>, [&](const Setting& setting) {
        double value;
        setting.read(&body, &value);
        return setting.type != Setting::number ||
               (value >= setting.range.low && value <= setting.range.high) ||
               (setting.range.or_infinite && value == infinity);
    });
}

template <int N>
bool has_valid_links(const State<N>& state, const SoftBody<N>& body) {
    bool holds = true;
    for (Index next = 0; const Pin<N>& pin : body.pins) {
        holds &= pin.vertex >= next && pin.vertex < body.positions.size() && are_finite(pin.anchor) &&
                 (pin.body == ground || state.bodies.has(pin.body));
        next = pin.vertex + 1;
    }
    for (const Neighbour<N>& neighbour : body.neighbours) {
        holds = holds && are_flags(neighbour.is_held) && (neighbour.id != 0 || !neighbour.is_held) &&
                are_finite(neighbour.pose.position, neighbour.pose.rotation);
    }
    return holds && std::ranges::adjacent_find(body.touching, std::greater_equal()) == body.touching.end() &&
           has_valid_touches(state, body);
}

}  // namespace
}  // namespace soft

template <int N>
void SoftSystem<N>::visit_objects(const State<N>& state, FieldVisitor& visitor) {
    for (auto& [index, body] : this->records) {
        const Material& material = body.material;
        visitor.begin_object(body.id);
        visitor.described("soft_body.mesh",
                          std::array{body.mesh->measure, body.mesh->spacing, body.mesh->size});
        visitor.settings("soft_body.", soft_body_settings<N>, &body, N);
        visitor.described(
            "soft_body.material",
            std::array{material.static_friction, material.dynamic_friction,
                       float(material.friction_rule.mode), float(material.friction_rule.priority)});
        visitor.stored("soft_body.positions", body.positions, any_place);
        visitor.stored("soft_body.velocities", body.velocities, any_place);
        visitor.stored("soft_body.previous_positions", body.previous_positions, any_place);
        soft::visit_optional(visitor, "soft_body.has_added_forces", "soft_body.added_forces", body.forces,
                             body.positions.size(), range::any);
        visitor.stored("soft_body.is_torn", body.is_torn, any_share);
        if (visitor.writes) body.torn_count = Index(std::ranges::count(body.is_torn, 1));
        visitor.stored("soft_body.since_tear", body.since_tear, any_amount);
        soft::visit_pins(state, body, visitor);
        soft::visit_sleep(body, visitor);
        soft::visit_last_step(body, visitor);
    }
}

template <int N>
void SoftSystem<N>::fields_written(State<N>&) {
    for (auto& [index, body] : this->records) {
        std::vector<Vec<N>> previous = body.previous_positions;
        soft_body_placed(body);
        body.previous_positions = std::move(previous);
    }
}

template <int N>
void SoftSystem<N>::validate(const State<N>& state) const {
    for (const auto& [index, body] : this->records) {
        require(index == Index(body.id) && soft::fits_mesh(body) && soft::has_valid_settings(body) &&
                    soft::has_valid_links(state, body) && body.unrest >= 0 && body.interval >= 0 &&
                    soft::are_finite(body.bounds.low, body.bounds.high, body.unrest, body.interval),
                "soft bodies");
    }
}

template <int N>
void SoftSystem<N>::take_shared(const System<N>& built) {
    const auto& models = static_cast<const SoftSystem&>(built).records;
    const auto is_same = [](const auto& a, const auto& b) {
        return a.first == b.first && a.second.id == b.second.id;
    };
    require(std::ranges::equal(this->records, models, is_same), "soft bodies");
    for (auto& [index, body] : this->records) {
        const SoftBody<N>& model = models.at(index);
        body.mesh = model.mesh;
        body.definition = model.definition;
        body.material = model.material;
    }
}

template <int N>
void SoftSystem<N>::archive_to(Archive& out) {
    archive(out, this->records);
}

}  // namespace tumble
