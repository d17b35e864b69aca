#include "serialize/caches.h"

#include <cstring>

#include "base/instantiate.h"
#include "dynamics/proxies.h"
#include "serialize/fields.h"
#include "serialize/validation.h"
#include "state/archive.h"

namespace tumble {
namespace {

struct CacheWriter final : Archive {
    std::string bytes;

    CacheWriter() : Archive(false) {}
    // Padding is written as zeros, because it may hold anything that the process has had in memory.
    void records(void* first, std::size_t count, std::span<const std::uint8_t> mask) override {
        std::size_t at = bytes.size();
        bytes.append(static_cast<const char*>(first), count * mask.size());
        for (char* record = bytes.data() + at; count-- > 0; record += mask.size()) {
            for (std::size_t i = 0; i < mask.size(); ++i) record[i] &= mask[i];
        }
    }
    std::size_t size(std::size_t present, std::size_t) override {
        archive(*this, present);
        return present;
    }
};

struct CacheReader final : Archive {
    std::string_view rest;

    explicit CacheReader(std::string_view bytes) : Archive(true), rest(bytes) {}
    void records(void* first, std::size_t count, std::span<const std::uint8_t> mask) override {
        require(count * mask.size() <= rest.size(), "caches");
        std::memcpy(first, rest.data(), count * mask.size());
        rest.remove_prefix(count * mask.size());
    }
    std::size_t size(std::size_t stored, std::size_t least_bytes) override {
        archive(*this, stored);
        require(stored <= rest.size() / least_bytes, "caches");
        return stored;
    }
};

struct ByteCounter final : Archive {
    std::size_t bytes = 0;

    ByteCounter() : Archive(false) {}
    void records(void*, std::size_t count, std::span<const std::uint8_t> mask) override {
        bytes += count * mask.size();
    }
    std::size_t size(std::size_t present, std::size_t) override { return present; }
};

// Requires the same id in each slot of both pools, except that a slot for which `is_extra` holds must be used
// in `read` alone. Also clears the free slots of `read`.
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
void match_joints(State<N>& read, const State<N>& built) {
    const auto is_internal = [&](Index joint) {
        return read.joints.has(joint) && read.joints[joint].is_internal();
    };
    match_slots(read.joints, built.joints, is_internal);
    for (Index index = 0; index < read.joints.slots(); ++index) {
        if (!read.joints[index].id) continue;
        require(read.joints[index].kind < read.joint_kinds.size(), "joints");
        const JointKind& kind = read.joint_kinds[read.joints[index].kind];
        JointKind wanted;
        if (is_internal(index)) {
            std::copy_n(kind.features, coordinate::cone, wanted.features);
            wanted.radial_axes = kind.radial_axes & 7;
            wanted.round_cap_from = min(kind.round_cap_from, 3);
        } else {
            wanted = built.joint_kinds[built.joints[index].kind];
            require(std::ranges::equal(read.joints[index].owners, built.joints[index].owners), "joints");
        }
        require(std::memcmp(&kind, &wanted, sizeof kind) == 0, "joints");
    }
}

// Applies the range checks of the snapshot's portable part to its caches.
struct RangeChecker final : FieldVisitor {
    RangeChecker() : FieldVisitor(false) {}
    void visit(const Field& field, std::span<double> numbers) override {
        for (double x : numbers) check_range(field, x);
    }
};

// Gives each system of `read` the shared data of its counterpart, which the bytes leave out.
template <int N>
void match_systems(State<N>& read, const State<N>& built) {
    Systems<N> models = built.systems;
    if (read.systems.begin() == read.systems.end() && models.begin() == models.end()) return;
    read.systems.install();
    models.install();
    auto model = models.begin();
    for (const auto& system : read.systems) system->take_shared(**model++);
}

}  // namespace

template <int N>
std::size_t bytes_in(State<N>& state) {
    ByteCounter counter;
    archive(counter, state);
    return counter.bytes + sizeof state;
}

template <int N>
std::string caches_of(State<N> state) {
    expose_edits_to_queries(state);  // So that the bytes do not tell whether a query has been made.
    retract_exposed_edits(state);
    state.space.broad_phase.forget_trees();
    state.pairs = {};
    state.graph.changed = true;
    state.listener_count = state.stay_listener_count = 0;
    for (Index c = 0; c < state.space.colliders.slots(); ++c) {
        state.collider(c).shape = nullptr;
        state.collider(c).listens = 0;
    }
    // The world that reads them may have other callbacks.
    for (Events<N>* events : {&state.events, &state.coming_events, &state.ended_stay_events}) {
        for (Event<N>& event : events->list) event.is_awaited = true;
    }
    CacheWriter writer;
    archive(writer, state);
    return std::move(writer.bytes);
}

template <int N>
State<N> read_caches(std::string_view bytes, const State<N>& built) {
    State<N> read;
    CacheReader reader(bytes);
    archive(reader, read);
    require(reader.rest.empty(), "caches");
    const auto never = [](Index) { return false; };
    match_slots(read.bodies, built.bodies, never);
    match_slots(read.space.colliders, built.space.colliders, never);
    match_joints(read, built);
    match_systems(read, built);
    read.body_definitions = built.body_definitions;
    read.collider_definitions = built.collider_definitions;
    read.joint_definitions = built.joint_definitions;
    read.body_definitions.resize(read.bodies.slots());
    read.collider_definitions.resize(read.space.colliders.slots());
    read.joint_definitions.resize(read.joints.slots());
    read.settings = built.settings;
    read.space.metre = built.space.metre;
    for (Index index = 0; index < read.contacts.slots(); ++index) {
        if (is_unused(read.contacts[index])) read.contacts[index] = {};
    }
    for (Index index = 0; index < read.manifolds.slots(); ++index) {
        if (is_unused(read.manifolds[index])) read.manifolds[index] = {};
    }
    read.space.broad_phase.forget_trees();
    validate(read);

    read.trigger_count = read.listener_count = read.stay_listener_count = 0;
    for (Index index = 0; index < read.space.colliders.slots(); ++index) {
        Collider<N>& collider = read.collider(index);
        if (!collider.id) continue;
        const Collider<N>& model = built.collider(index);
        require(collider.body == model.body && read.is_dynamic(collider.body) == built.is_dynamic(model.body),
                "colliders");
        collider.shape = model.shape;
        collider.listens = 0;
        read.space.given_shapes[index] = built.space.given_shapes[index];
        read.trigger_count += collider.is_trigger;
    }
    RangeChecker checker;
    visit_objects(read, checker);
    read.space.broad_phase.regrow_trees();
    read.pairs = {};
    for (Index index = 0; index < read.contacts.slots(); ++index) {
        const Contact<N>& contact = read.contacts[index];
        if (is_unused(contact)) continue;
        require(!read.pairs.contains(pair_key(contact.a(), contact.b())), "pairs");
        read.pairs.insert(pair_key(contact.a(), contact.b()));
    }
    return read;
}

TUMBLE_INSTANTIATE(bytes_in, caches_of, read_caches);

}  // namespace tumble
