// A batch as a whole: making, stepping and resetting its copies, and taking one out.
#include "bindings/batch.h"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include "systems/character/character.h"
#include "systems/vehicle/vehicle.h"
#include "world/batch.h"

namespace tumble {
namespace {

template <int N>
void take_state(World<N>& world, const World<N>& from) {
    restore<N>(world, from);
    world.last_id = from.last_id;
}

// Calls visit(id, sort, index) for all that a user can name. A wheel's joint comes and goes.
template <int N, class Visit>
void list_objects(const World<N>& world, Visit visit) {
    for (Index i = 0; i < world.bodies.slots(); ++i) {
        if (world.bodies[i].id) visit(world.bodies[i].id, ObjectKind::body, i);
        if (const auto* character = find_record<CharacterSystem<N>>(world, i)) visit(character->id, ObjectKind::character, i);
        if constexpr (N == 3) {
            if (const auto* vehicle = find_record<VehicleSystem>(world, i)) visit(vehicle->id, ObjectKind::vehicle, i);
        }
    }
    for (Index i = 0; i < world.space.colliders.slots(); ++i) {
        if (world.collider(i).id) visit(world.collider(i).id, ObjectKind::collider, i);
    }
    for (Index i = 0; i < world.joints.slots(); ++i) {
        if (!world.joints[i].is_internal()) visit(world.joints[i].id, ObjectKind::joint, i);
    }
}

template <int N>
void populate(WorldBatch& self, const World<N>& given, std::size_t count) {
    World<N>& origin = self.origin.open<N>();
    take_state(origin, given);
    list_objects(origin, [&](Id id, ObjectKind sort, Index index) { self.places[id] = {sort, index}; });
    self.all<N>().resize(self.count = count);
    for (BatchWorld<N>& copy : self.all<N>()) take_state(copy, origin);
}

template <int N>
void require_same_objects(const WorldBatch& self, const World<N>& world) {
    std::size_t found = 0;
    bool is_same = true;
    list_objects(world, [&](Id id, ObjectKind sort, Index index) {
        const auto place = self.places.find(id);
        is_same &= place != self.places.end() && place->second.sort == sort && place->second.index == index;
        ++found;
    });
    if (!is_same || found != self.places.size())
        throw nb::value_error(
            "the world to reset to must have the same objects as the batch's, and no others");
}

template <int N>
void reset(WorldBatch& self, const Chosen& chosen, const WorldHandle* to) {
    const auto list = self.choose<N>(chosen);
    World<N> given;
    if (to) take_state(given, to->host->open<N>()), require_same_objects(self, given);
    const World<N>& from = to ? given : self.origin.open<N>();
    self.each<N>(list, 5 * from.bodies.slots(), [&](BatchWorld<N>& copy, std::size_t) {
        take_state(copy, from);
        copy.stopped.clear();
        for (const auto& [index, mass] : copy.own_masses) copy.set_mass(index, mass);
        for (const auto& [index, material] : copy.own_materials) copy.set_material(index, material);
    });
}

using Runaways = std::vector<std::pair<std::size_t, Id>>;

template <int N>
Runaways step_copies(WorldBatch& self, const Chosen& chosen, double dt) {
    const auto list = self.choose<N>(chosen);
    const std::vector<World<N>*> worlds(list.begin(), list.end());
    Runaways runaways;
    self.locked<N>([&] {
        if (list.size() == 1) list[0]->threads = self.threads;
        step_all<N>(worlds, dt, self.threads);
        for (BatchWorld<N>* copy : list) {
            for (Id id : copy->runaways) {
                if (std::find(copy->stopped.begin(), copy->stopped.end(), id) != copy->stopped.end())
                    continue;
                copy->stopped.push_back(id);
                runaways.emplace_back(copy - self.all<N>().data(), id);
            }
        }
    });
    return runaways;
}

}  // namespace

void bind_batches(nb::module_& m) {
    nb::class_<WorldBatch> type(m, "Batch");
    type.def(
        "__init__",
        [](WorldBatch* self, const WorldHandle& world, std::size_t count) {
            world.host->by_dimension([&]<int N>() {
                const World<N>& given = world.host->open<N>();
                new (self) WorldBatch(N);
                try {
                    populate(*self, given, count);
                } catch (...) {
                    self->~WorldBatch();
                    throw;
                }
            });
        },
        nb::sig("def __init__(self, world: object, count: int, /) -> None"));
    type.def_prop_rw(
        "threads", [](const WorldBatch& self) { return self.threads; },
        [](WorldBatch& self, Typed<"int | None"> given) {
            const int threads = given.is_none() ? default_thread_count()
                                                : int(whole_number(given, "threads", 1, max_threads));
            self.origin.by_dimension([&]<int N>() { self.origin.open<N>(), self.threads = threads; });
        },
        nb::for_setter("value"_a.none()));
    type.def(
        "step",
        [](WorldBatch& self, Chosen chosen, NumberIn given) {
            const double dt = number(given, "dt", range::time_step);
            return self.origin.by_dimension([&]<int N>() { return step_copies<N>(self, chosen, dt); });
        },
        "chosen"_a.none(), "dt"_a.none(), "Gives the world and the id of each body that newly ran away.");
    type.def(
        "reset",
        [](WorldBatch& self, Chosen chosen, const WorldHandle* to) {
            self.origin.by_dimension([&]<int N>() { reset<N>(self, chosen, to); });
        },
        "chosen"_a.none(), "to"_a.none(), nb::sig("def reset(self, chosen: object, to: object) -> None"));
    type.def(
        "export",
        [](WorldBatch& self, std::size_t index, const WorldHandle& into) {
            self.origin.by_dimension([&]<int N>() {
                if (index >= self.count) throw nb::index_error("the batch has no such world");
                World<N> taken;  // Waiting for one lock would let go of the other.
                self.origin.open<N>();
                take_state(taken, self.all<N>()[index]);
                World<N>& world = into.host->open<N>();
                require_same_objects(self, world);
                taken.last_id = max(taken.last_id, world.last_id);
                take_state(world, taken);
            });
        },
        nb::sig("def export(self, index: int, into: object, /) -> None"));
    bind_batch_fields(type);
    bind_batch_senses(type);
}

}  // namespace tumble
