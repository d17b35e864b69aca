#include "systems/effector/effector.h"

#include "dynamics/contacts.h"
#include "dynamics/margins.h"
#include "dynamics/sleep.h"
#include "dynamics/sleep_timer.h"
#include "dynamics/triggers.h"
#include "dynamics/workspace.h"
#include "state/archive.h"
#include "state/field_visitor.h"
#include "systems/effector/buoyancy.h"

namespace tumble {
namespace {

template <int N>
void push_by_zone(World<N>& world, const Effector<N>& effector, const Collider<N>& zone, Body<N>& body,
                  const Vec<N>& target) {
    const double metre = world.space.metre;
    Vec<N> force = effector.is_global ? effector.vector : zone.pose.rotation * effector.vector;
    if (effector.kind == Effector<N>::Kind::point) {
        const bool is_from_body = effector.is_from_body && zone.body != ground;
        const Vec<N> away = target - (is_from_body ? world.bodies[zone.body].center : zone.pose.position);
        // Within its own radius a body is no longer a point, and the force stops growing.
        const double distance =
            max(length(away), max(double(body.extent), tuning::least_effector_distance * metre)) / metre;
        force = unit(away) * effector.strength;
        for (int i = 0; i < effector.falloff; ++i) force = force / distance;
    }
    (effector.ignores_mass ? body.acceleration : body.force) += as<float>(force);
    if (effector.is_off_center)
        body.torque +=
            as<float>(cross(target - body.center, force) * (effector.ignores_mass ? body.mass : 1));
}

template <int N>
void drag_by_zone(const Effector<N>& effector, Body<N>& body, double dt) {
    body.steady_acceleration -= as<float>(body.own_velocity() * min(effector.drag, 1 / dt));
    body.angular_acceleration -= as<float>(body.angular_velocity * min(effector.angular_drag, 1 / dt));
}

}  // namespace

// Applies the water's forces as constants for the whole step. They are evaluated at its midpoint, because
// those of its start would pump energy into the bobbing.
template <int N>
void EffectorSystem<N>::hold_water(World<N>& world, const SubmergedPart& part, double dt) const {
    Body<N>& body = world.bodies[part.body];
    const BodyState<N> start{body.center, body.pose.rotation, body.own_velocity(), body.angular_velocity};
    BodyForces<N> forces;
    Immersion<N>(world, *this, part, dt).add_to(forces, start, start.after(dt / 2));
    body.steady_acceleration += as<float>(forces.acceleration);
    body.steady_torque += as<float>(forces.torque);
    body.angular_acceleration += as<float>(forces.angular_acceleration);
}

// Lists what is in the water, or may get there within the step.
template <int N>
void EffectorSystem<N>::find_submerged_parts(World<N>& world, Index water, double dt) {
    const Collider<N>& zone = world.collider(water);
    const BroadPhase<N>& broad = world.space.broad_phase;
    if (!zone.is_trigger || !broad.has(water)) return;
    const double metre = world.space.metre;
    const Bounds<N> box = widen(broad.box(water));
    broad.overlapping(broad.both, water, round_out(box.grown(tuning::look_ahead * metre)), [&](Index index) {
        const Collider<N>& other = world.collider(index);
        if (other.is_trigger || !world.is_dynamic(other.body) || !world.graph.is_awake(other.body)) return;
        const Body<N>& body = world.bodies[other.body];
        if (body.has_target) return;  // No force acts on it in this step.
        const Bounds<N> path = other.shape->bounds(frame_of(other.pose)).swept(body.velocity * dt);
        if (path.grown(rotation_margin(body, dt) + tuning::contact_margin * metre).overlaps(box) &&
            should_collide(world, zone, other))
            submerged_.push_back({other.body, index, water});
    });
}

template <int N>
void EffectorSystem<N>::apply_zones(World<N>& world, double dt) const {
    std::set<std::pair<Index, Index>> done;  // A zone pushes a body once, however many colliders it has.
    std::map<std::pair<Index, Index>, std::vector<Vec<N>>> origins;  // Of a body's colliders in a zone.
    const auto act = [&](Index own, const Collider<N>& other) {
        const Collider<N>& zone = world.collider(own);
        if (other.is_trigger || !world.is_dynamic(other.body)) return;
        if (zone.is_trigger && world.graph.is_awake(zone.body)) wake(world, other.body);
        if (!world.graph.is_awake(other.body)) return;
        const Effector<N>& effector = this->records.at(own);
        Body<N>& body = world.bodies[other.body];
        if (effector.kind == Effector<N>::Kind::buoyancy) {
            const double flow = length_squared(effector.vector);
            const bool drifts = is_free(world, other.body) ||
                                dot(body.velocity, effector.vector) > tuning::drifting_share * flow;
            if (flow > 0 && drifts) body.sleep_timer = 0;  // However slow the stream is.
        } else if (effector.kind != Effector<N>::Kind::surface) {
            if (effector.is_off_center) origins[{own, other.body}].push_back(other.pose.position);
            if (!done.emplace(own, other.body).second) return;
            if (!effector.is_off_center) push_by_zone(world, effector, zone, body, body.center);
            drag_by_zone(effector, body, dt);
        }
    };
    for (Index index : world.overlaps) {
        for (int side = 0; side < 2; ++side) {
            const Index own = world.contacts[index].sides[side].collider;
            const Collider<N>& zone = world.collider(own);
            if (zone.has_effector && zone.is_trigger && !this->records.at(own).is_on_contact)
                act(own, world.collider(world.contacts[index].sides[1 - side].collider));
        }
    }
    std::map<std::pair<Id, Id>, std::pair<Index, Index>> touches;  // By id, unlike the lists of contacts.
    for (const auto& record : this->records) {
        const Index own = record.first;
        if (!record.second.is_on_contact || world.collider(own).is_trigger) continue;
        world.contacts_of(own, [&](Index index) {
            const Contact<N>& contact = world.contacts[index];
            const Index other = contact.a() == own ? contact.b() : contact.a();
            if (contact.is_reported)
                touches[{world.collider(own).id, world.collider(other).id}] = {own, other};
        });
    }
    for (const auto& [ids, pair] : touches) act(pair.first, world.collider(pair.second));
    for (const auto& [pair, points] : origins) {
        Vec<N> mean{};
        for (const Vec<N>& point : points) mean += point / double(points.size());
        push_by_zone(world, this->records.at(pair.first), world.collider(pair.first),
                     world.bodies[pair.second], mean);
    }
}

// Gives each body that touched the surface in the last step a share of the speed that it lacks along it.
template <int N>
void EffectorSystem<N>::apply_surface(World<N>& world, Index surface, const Effector<N>& effector,
                                      double dt) const {
    if constexpr (N == 2) {
        const Body<2>& belt = world.bodies[world.collider(surface).body];
        // For each body, the id of its oldest collider that touches, and their contact. The order of the
        // contacts depends on the world's history.
        std::map<Index, std::pair<Id, Index>> touches;
        world.contacts_of(surface, [&](Index index) {
            const Contact<2>& contact = world.contacts[index];
            const Collider<2>& other = world.collider(contact.a() == surface ? contact.b() : contact.a());
            if (!contact.is_reported || contact.first_manifold == none) return;
            if (!world.is_dynamic(other.body) || !world.graph.is_awake(other.body)) return;
            auto& oldest = touches.try_emplace(other.body, other.id, index).first->second;
            oldest = std::min(oldest, std::pair(other.id, index));
        });
        for (const auto& [index, oldest] : touches) {
            Body<2>& body = world.bodies[index];
            const Contact<2>& contact = world.contacts[oldest.second];
            const Manifold<2>& m = world.manifolds[contact.first_manifold];
            const Vec2 normal = as<double>(m.head.normal) * (contact.a() == surface ? 1.0 : -1.0);
            const Vec2 tangent{normal.y, -normal.x};
            const Vec2 point = world.bodies[world.collider(contact.b()).body].center +
                               as<double>(from_padded<2>(m.points[0].arm + m.points[m.count() - 1].arm)) / 2;
            const double lack = effector.speed - dot(body.velocity - belt.velocity_at(point), tangent);
            const Vec2 acceleration = tangent * (effector.strength * lack / dt);
            body.steady_acceleration += as<float>(acceleration);
            if (effector.is_off_center)
                body.steady_torque += float(cross(point - body.center, acceleration) * body.mass);
        }
    }
}

template <int N>
void EffectorSystem<N>::apply_forces(World<N>& world, TaskGroup& tasks, double dt) {
    if (this->records.empty()) return;
    update_triggers(world, tasks);
    apply_zones(world, dt);
    submerged_.clear();
    for (const auto& [water, effector] : this->records) {
        if (effector.kind == Effector<N>::Kind::buoyancy) find_submerged_parts(world, water, dt);
        if (effector.kind == Effector<N>::Kind::surface) apply_surface(world, water, effector, dt);
    }
    std::ranges::sort(submerged_);
    // A body that bobs too fast for constant forces is left to the direct solver's strides.
    const auto is_slow = [&](const SubmergedPart& part) {
        return Immersion<N>(world, *this, part, dt).frequency() * dt <= tuning::bobbing_turn;
    };
    for (const SubmergedPart& part : submerged_) {
        if (is_slow(part)) hold_water(world, part, dt);
    }
    std::erase_if(submerged_, is_slow);
    if (!submerged_.empty()) world.workspace->stiff_forces = this;
}

template <int N>
std::span<const SubmergedPart> EffectorSystem<N>::submerged_parts(Index body) const {
    return std::ranges::equal_range(submerged_, body, {}, &SubmergedPart::body);
}

template <int N>
bool EffectorSystem<N>::acts_on(Index body) const {
    return !submerged_parts(body).empty();
}

template <int N>
double EffectorSystem<N>::frequency(const World<N>& world, Index body) const {
    double fastest = 0;
    for (const SubmergedPart& part : submerged_parts(body))
        fastest = max(fastest, Immersion<N>(world, *this, part, 1).frequency());
    return fastest;
}

template <int N>
BodyForces<N> EffectorSystem<N>::forces_at(const World<N>& world, Index body, const BodyState<N>& now,
                                           double time) const {
    BodyForces<N> forces;
    BodyState<N> own = now;
    own.velocity -= as<double>(world.bodies[body].added_velocity);
    for (const SubmergedPart& part : submerged_parts(body))
        Immersion<N>(world, *this, part, time).add_to(forces, own, own);
    return forces;
}

template <int N>
void EffectorSystem<N>::apply_as_constant(World<N>& world, Index body, double dt) const {
    for (const SubmergedPart& part : submerged_parts(body)) hold_water(world, part, dt);
}

template <int N>
std::optional<Zone<N>> EffectorSystem<N>::zone_of(const State<N>& state, Index collider) const {
    const auto found = this->records.find(collider);
    if (found == this->records.end()) return {};
    const Effector<N>& effector = found->second;
    Zone<N> zone{.drag = effector.drag};
    if (effector.kind == Effector<N>::Kind::buoyancy) {
        zone.density = effector.strength * state.space.per_volume();
        zone.level = effector.level;
        zone.flow = effector.vector;
    } else if (effector.kind == Effector<N>::Kind::area) {
        (effector.ignores_mass ? zone.acceleration : zone.force) =
            effector.is_global ? effector.vector : state.collider(collider).pose.rotation * effector.vector;
    } else {
        return {};
    }
    return zone;
}

template <int N>
void EffectorSystem<N>::removing_collider(World<N>&, Index collider) {
    this->records.erase(collider);
}

template <int N>
void EffectorSystem<N>::visit_collider(const State<N>& state, Index collider, FieldVisitor& visitor) {
    if (!state.collider(collider).has_effector) return;
    const Effector<N>& e = this->records.at(collider);
    visitor.described("collider.effector", e.vector);
    visitor.described("collider.effector",
                      std::array{double(int(e.kind)), e.strength, double(e.falloff), double(e.ignores_mass),
                                 e.drag, e.angular_drag, e.level});
    if (e.is_global || e.is_from_body || e.is_off_center || e.speed != 0) {
        visitor.described("collider.effector", std::array{double(e.is_global), double(e.is_from_body),
                                                          double(e.is_off_center), e.speed});
    }
    if (e.is_on_contact) visitor.described("collider.effector", 1);
}

template <int N>
void EffectorSystem<N>::validate(const State<N>& state) const {
    for (Index c = 0; c < state.space.colliders.slots(); ++c)
        require(state.collider(c).has_effector == this->records.contains(c), "effectors");
    for (const auto& [collider, e] : this->records) {
        require(state.space.colliders.has(collider) && unsigned(e.kind) < 4 && unsigned(e.falloff) < 3 &&
                    are_flags(e.ignores_mass, e.is_global, e.is_from_body, e.is_off_center, e.is_on_contact),
                "effectors");
    }
}

template <int N>
void EffectorSystem<N>::archive_to(Archive& out) {
    archive(out, this->records);
}

template class EffectorSystem<2>;
template class EffectorSystem<3>;

}  // namespace tumble
