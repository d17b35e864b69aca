// The whole state as bytes, which only a core built from the same sources can read.
//
// Geometry is not in them: it is taken from a world that was built from the snapshot's portable part,
// with everything in the same slots. What no result depends on, the trees and the set of pairs, is made
// afresh. All else is checked before it is used.
#pragma once

#include <string_view>

#include "state/soundness.h"
#include "state/walk.h"

namespace tumble {

extern const char* const fingerprint;  // Of the core's sources.

// Records are written with their padding: GCC 12's __builtin_clear_padding also clears members.
struct CacheWriter {
    static constexpr bool fills = false;
    std::string bytes;

    template <class T>
    void records(T* first, std::size_t count) {
        if (count > 0) bytes.append(reinterpret_cast<const char*>(first), count * sizeof(T));
    }
    template <class T>
    void shared(T&) {
        bytes.push_back(0);
    }
    std::size_t count(std::size_t size, std::size_t) { return records(&size, 1), size; }
};

struct CacheReader {
    static constexpr bool fills = true;
    std::string_view rest;

    template <class T>
    void records(T* first, std::size_t count) {
        require(count * sizeof(T) <= rest.size(), "caches");
        if (count > 0) std::memcpy(static_cast<void*>(first), rest.data(), count * sizeof(T));
        rest.remove_prefix(count * sizeof(T));
    }
    template <class T>
    void shared(T&) {
        char ignored;
        records(&ignored, 1);
    }
    std::size_t count(std::size_t, std::size_t least_bytes) {
        std::size_t size;
        records(&size, 1);
        require(size <= rest.size() / least_bytes, "caches");
        return size;
    }
};

template <int N>
std::string caches_of(State<N> state) {
    hide_edits(state);
    state.space.broad_phase.forget_trees();
    state.pairs = {};
    state.graph.changed = true;
    for (Index c = 0; c < state.space.colliders.slots(); ++c) state.collider(c).shape = nullptr;
    CacheWriter writer;
    walk(writer, state);
    return std::move(writer.bytes);
}

// Requires the same id in each slot, but for records that `is_extra`; and clears the unused ones.
template <class T, class IsExtra>
void match_slots(Pool<T>& read, const Pool<T>& built, const IsExtra& is_extra) {
    for (Index index = 0; index < max(read.slots(), built.slots()); ++index) {
        const Id found = index < read.slots() ? read[index].id : 0;
        const Id wanted = index < built.slots() ? built[index].id : 0;
        require(is_extra(index) ? found && !wanted : found == wanted, "parts");
        if (!found && index < read.slots()) read[index] = {};
    }
}

template <int N>
void match_kits(State<N>& read, const State<N>& built) {
    const auto has_same_ids = [](const auto& a, const auto& b) {
        return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](const auto& x, const auto& y) {
            return x.first == y.first && x.second.id == y.second.id;
        });
    };
    require(has_same_ids(read.characters, built.characters) && has_same_ids(read.vehicles, built.vehicles),
            "parts");
    const auto settings = [](const Character<N>& c) {
        return std::tuple(c.collider, c.step_offset, c.skin, c.push_force, c.mass, c.gravity_scale);
    };
    for (const auto& [body, character] : read.characters)
        require(settings(character) == settings(built.characters.at(body)), "characters");
    std::set<Index> ties;
    for (auto& [body, vehicle] : read.vehicles) {
        const Vehicle& model = built.vehicles.at(body);
        require(vehicle.wheels.size() == model.wheels.size(), "wheels");
        vehicle.rail = model.rail;
        for (std::size_t i = 0; i < model.wheels.size(); ++i) {
            vehicle.wheels[i].settings.probe = model.wheels[i].settings.probe;
            ties.insert(vehicle.wheels[i].joint);
        }
    }
    match_slots(read.joints, built.joints, [&](Index joint) { return ties.contains(joint); });
    for (Index index = 0; index < read.joints.slots(); ++index) {
        if (!read.joints[index].id) continue;
        require(read.joints[index].kind < read.joint_kinds.size(), "joints");
        const JointKind& kind = read.joint_kinds[read.joints[index].kind];
        JointKind wanted;
        if (ties.contains(index)) {
            std::copy_n(kind.features, coordinate::cone, wanted.features);
            wanted.radial_axes = kind.radial_axes & 7;
            wanted.round_cap_from = min(kind.round_cap_from, 3);
        } else {
            wanted = built.joint_kinds[built.joints[index].kind];
        }
        require(std::memcmp(&kind, &wanted, sizeof kind) == 0, "joints");
    }
}

// Holds the caches to the ranges that the portable part has.
struct SpanChecker {
    static constexpr bool writes = false;

    void about(Id) {}
    template <class T>
    void read(Role, const char* name, T& value, Span span) {
        numbers_in(value, [&](auto x) { span.check(name, double(x)); });
    }
};

// `built` has the same things in the same slots.
template <int N>
State<N> read_caches(std::string_view bytes, const State<N>& built) {
    State<N> read;
    CacheReader reader{bytes};
    walk(reader, read);
    require(reader.rest.empty(), "caches");
    const auto never = [](Index) { return false; };
    match_slots(read.bodies, built.bodies, never),
        match_slots(read.space.colliders, built.space.colliders, never);
    match_kits(read, built);
    read.settings = built.settings, read.space.metre = built.space.metre;
    for (Index index = 0; index < read.contacts.slots(); ++index) {
        if (Soundness<N>::is_free(read.contacts[index])) read.contacts[index] = {};
    }
    for (Index index = 0; index < read.manifolds.slots(); ++index) {
        if (Soundness<N>::is_free(read.manifolds[index])) read.manifolds[index] = {};
    }
    read.space.broad_phase.forget_trees();
    check_soundness(read);

    read.trigger_count = read.listener_count = read.stay_listener_count = 0;
    for (Index index = 0; index < read.space.colliders.slots(); ++index) {
        Collider<N>& collider = read.collider(index);
        if (!collider.id) continue;
        const Collider<N>& model = built.collider(index);
        require(collider.body == model.body && read.is_dynamic(collider.body) == built.is_dynamic(model.body),
                "colliders");
        collider.shape = model.shape, collider.listens = 0;
        read.space.given_shapes[index] = built.space.given_shapes[index];
        read.trigger_count += collider.is_trigger;
    }
    Roster<N> roster(read);
    SpanChecker checker;
    read_state(read, roster, checker);
    read.space.broad_phase.regrow_trees();
    read.pairs = {};
    for (Index index = 0; index < read.contacts.slots(); ++index) {
        const Contact<N>& contact = read.contacts[index];
        if (Soundness<N>::is_free(contact)) continue;
        require(!read.pairs.contains(pair_key(contact.a(), contact.b())), "pairs");
        read.pairs.insert(pair_key(contact.a(), contact.b()));
    }
    return read;
}

}  // namespace tumble
