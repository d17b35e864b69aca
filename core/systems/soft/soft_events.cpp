#include "systems/soft/soft_events.h"

#include "base/instantiate.h"
#include "state/field_visitor.h"
#include "systems/soft/soft_queries.h"

namespace tumble::soft {
namespace {

template <int N>
std::uint8_t listened_by(const World<N>& world, Id id) {
    const auto found = world.listeners.find(id);
    return found == world.listeners.end() ? 0 : found->second;
}

// The slot of a collider that the body has touched in this step, or `none` for a soft body.
template <int N>
Index slot_of_touched(const World<N>& world, const SoftBody<N>& body, Id id) {
    if (find_record<SoftSystem<N>>(world, Index(id))) return none;
    Index found = none;
    const auto consider = [&](Index index) {
        if (world.collider(index).id == id) found = index;
    };
    const auto& broad = world.space.broad_phase;
    broad.overlapping(broad.both, none, round_out(body.bounds.grown(body.mesh->size)), consider);
    // They have flown apart since.
    for (Index index = 0; found == none && index < world.space.colliders.slots(); ++index) consider(index);
    return found;
}

template <int N>
Vec<N> mean_velocity(const SoftBody<N>& body) {
    Vec<N> mean{};
    for (Index i = 0; i < body.velocities.size(); ++i) mean += body.velocities[i] * body.mesh->mass_shares[i];
    return mean;
}

template <int N>
void write_touch(const World<N>& world, Events<N>& events, const SoftBody<N>& body, const Touch<N>& touch,
                 Phase phase, double time) {
    Event<N> event{touch.other, body.id, phase, touch.is_trigger, false, 0, Index(events.points.size())};
    std::uint8_t listens = listened_by(world, body.id) | listened_by(world, touch.other);
    Vec<N> others_velocity{};
    if (touch.collider != none) {
        const Collider<N>& collider = world.collider(touch.collider);
        listens |= collider.listens;
        event.muted = !((collider.callback_layers & collider.contact_capture_layers) >> body.layer & 1);
        others_velocity = world.bodies[collider.body].velocity;
    } else if (const auto* other = find_record<SoftSystem<N>>(world, Index(touch.other));
               other && phase == Phase::exit) {
        others_velocity = mean_velocity(*other);
    }
    event.is_awaited = listens & event_bit(touch.is_trigger, phase);
    if (!touch.is_trigger) {
        event.time = time;
        if (phase == Phase::exit) {
            event.relative_velocity = others_velocity - mean_velocity(body);
        } else {
            event.relative_velocity = touch.relative_velocity;
            event.impulse = touch.impulse;
            event.point_count = 1;
            events.points.push_back({touch.point, touch.normal, 0});
        }
    }
    events.list.push_back(event);
}

template <int N>
void report_touch(World<N>& world, const SoftBody<N>& body, const Touch<N>& touch, Phase phase) {
    if (touch.collider == none && touch.other < body.id) return;
    const double time = world.time + (world.is_stepping ? world.last_dt : 0);
    write_touch(world, world.coming_events, body, touch, phase, time);
}

template <int N>
const Touch<N>* same_touch(const std::vector<Touch<N>>& touches, const Touch<N>& like) {
    const auto found = std::ranges::lower_bound(touches, like.other, {}, &Touch<N>::other);
    const bool is_same = found != touches.end() && found->other == like.other;
    return is_same && found->is_trigger == like.is_trigger ? &*found : nullptr;
}

}  // namespace

template <int N>
void report_touches(World<N>& world, SoftBody<N>& body, const std::vector<Touch<N>>* solids) {
    std::vector<Touch<N>> now;
    if (solids) now = *solids;
    for (const Touch<N>& touch : body.touches) {
        if (solids || !body.enabled || touch.is_trigger) continue;
        if (touch.collider == none || !world.collider(touch.collider).is_trigger) now.push_back(touch);
    }
    for (Index index : triggers_around(world, body))
        now.push_back({.other = world.collider(index).id, .collider = index, .is_trigger = true});
    std::ranges::sort(now, {}, &Touch<N>::other);

    for (const Touch<N>& touch : body.touches) {
        if (!same_touch(now, touch)) report_touch(world, body, touch, Phase::exit);
    }
    for (Touch<N>& touch : now) {
        if (const Touch<N>* known = same_touch(body.touches, touch)) {
            touch.collider = known->collider;
            if (solids || touch.is_trigger) report_touch(world, body, touch, Phase::stay);
        } else {
            if (!touch.is_trigger) touch.collider = slot_of_touched(world, body, touch.other);
            report_touch(world, body, touch, Phase::enter);
        }
    }
    body.touches = std::move(now);
}

template <int N>
void end_touches(World<N>& world, Id removed) {
    for (auto& [index, body] : world.systems.template get<SoftSystem<N>>().records) {
        std::erase_if(body.touches, [&](const Touch<N>& touch) {
            if (touch.other != removed && body.id != removed) return false;
            report_touch(world, body, touch, Phase::exit);
            if (!touch.is_trigger) body.is_sleeping = false;
            return true;
        });
    }
}

template <int N>
void write_stay(const World<N>& world, Events<N>& events, const SoftBody<N>& body, const Touch<N>& touch) {
    write_touch(world, events, body, touch, Phase::stay, world.time);
}

template <int N>
bool has_awaited_tears(const World<N>& world) {
    const auto* system = world.systems.template find<SoftSystem<N>>();
    return system && std::ranges::any_of(system->records, [&](const auto& record) {
               return !record.second.tears.empty() && listened_by(world, record.second.id) & tear_bit;
           });
}

template <int N>
void visit_touches(SoftBody<N>& body, FieldVisitor& visitor) {
    visitor.list("soft_body.reported_touches", body.touches, [&](Touch<N>& touch) {
        visitor.unhashed("soft_touch.other", touch.other, any_id);
        visitor.unhashed("soft_touch.slot", touch.collider, any_count);
        visitor.unhashed("soft_touch.is_trigger", touch.is_trigger, any_share);
        visitor.unhashed("soft_touch.point", touch.point, any_place);
        visitor.unhashed("soft_touch.normal", touch.normal, {-2, 2});
        visitor.unhashed("soft_touch.impulse", touch.impulse);
        visitor.unhashed("soft_touch.relative_velocity", touch.relative_velocity);
    });
}

template <int N>
bool has_valid_touches(const State<N>& state, const SoftBody<N>& body) {
    Id last = 0;
    return std::ranges::all_of(body.touches, [&](const Touch<N>& touch) {
        if (touch.other <= std::exchange(last, touch.other) || !are_flags(touch.is_trigger)) return false;
        if (touch.collider != none)
            return state.space.colliders.has(touch.collider) &&
                   state.collider(touch.collider).id == touch.other;
        const SoftBody<N>* other = find_record<SoftSystem<N>>(state, Index(touch.other));
        return other && other->id == touch.other;
    });
}

TUMBLE_INSTANTIATE(report_touches, end_touches, write_stay, has_awaited_tears, visit_touches,
                   has_valid_touches);

}  // namespace tumble::soft
