// Creates, steps and resets the copies of a WorldBatch, and exports one to an ordinary world.
#include "bindings/batch.h"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include "systems/character/character.h"
#include "systems/soft/soft_body.h"
#include "systems/vehicle/vehicle.h"
#include "world/batch.h"

namespace tumble {
namespace {

template <int N>
void copy_state(World<N>& world, const World<N>& from) {
    restore<N>(world, from);
    world.last_id = from.last_id;
}

// Calls visit(id, location) for each object that a user can refer to. Internal joints are left out,
// because the step adds and removes those of wheels.
template <int N, class Visit>
void list_objects(const World<N>& world, Visit visit_location) {
    const auto visit = [&](Id id, ObjectKind kind, Index index, std::size_t vertices = 1) {
        visit_location(id, WorldBatch::Location{kind, index, vertices});
    };
    for (Index i = 0; i < world.bodies.slots(); ++i) {
        if (world.bodies[i].id) visit(world.bodies[i].id, ObjectKind::body, i);
        if (const auto* character = find_record<CharacterSystem<N>>(world, i))
            visit(character->id, ObjectKind::character, i);
        if constexpr (N == 3) {
            if (const auto* vehicle = find_record<VehicleSystem>(world, i))
                visit(vehicle->id, ObjectKind::vehicle, i);
        }
    }
    for (Index i = 0; i < world.space.colliders.slots(); ++i) {
        if (world.collider(i).id) visit(world.collider(i).id, ObjectKind::collider, i);
    }
    for (Index i = 0; i < world.joints.slots(); ++i) {
        if (!world.joints[i].is_internal()) visit(world.joints[i].id, ObjectKind::joint, i);
    }
    if (const auto* system = world.systems.template find<SoftSystem<N>>()) {
        for (const auto& [index, body] : system->records)
            visit(body.id, ObjectKind::soft_body, index, body.positions.size());
    }
}

template <int N>
void populate(WorldBatch& self, const World<N>& given, std::size_t count) {
    World<N>& origin = self.origin.open<N>();
    copy_state(origin, given);
    list_objects(origin, [&](Id id, WorldBatch::Location location) { self.locations[id] = location; });
    self.all<N>().resize(self.count = count);
    for (BatchWorld<N>& copy : self.all<N>()) copy_state(copy, origin);
}

template <int N>
void require_same_objects(const WorldBatch& self, const World<N>& world) {
    std::size_t found = 0;
    bool is_same = true;
    list_objects(world, [&](Id id, WorldBatch::Location location) {
        const auto entry = self.locations.find(id);
        is_same &= entry != self.locations.end() && entry->second == location;
        ++found;
    });
    if (!is_same || found != self.locations.size())
        throw nb::value_error(
            "the world to reset to must have the same objects as the batch's, and no others");
}

template <int N>
void reset(WorldBatch& self, const Selection& chosen, const WorldHandle* to) {
    const auto list = self.select<N>(chosen);
    World<N> given;
    if (to) {
        copy_state(given, to->host->open<N>());
        require_same_objects(self, given);
    }
    const World<N>& from = to ? given : self.origin.open<N>();
    self.each<N>(list, 5 * from.bodies.slots(), [&](BatchWorld<N>& copy, std::size_t) {
        copy_state(copy, from);
        copy.stopped.clear();
        for (const auto& [index, mass] : copy.mass_overrides) copy.set_mass(index, mass);
        for (const auto& [index, material] : copy.material_overrides) copy.set_material(index, material);
    });
}

template <int N>
void keep_overrides(WorldBatch& self, BatchWorld<N>& copy, const Integers& ids) {
    self.origin.open<N>();
    for (std::int64_t id : std::span(ids.data(), ids.size())) {
        if (const auto& location = self.location_of(id); location.kind == ObjectKind::body) {
            copy.mass_overrides[location.index] = copy.bodies[location.index].mass;
        } else {
            copy.material_overrides[location.index] =
                copy.collider(self.index_of(id, ObjectKind::collider)).material;
        }
    }
}

using Runaways = std::vector<std::pair<std::size_t, Id>>;

template <int N>
Runaways step_copies(WorldBatch& self, const Selection& chosen, double dt) {
    const auto list = self.select<N>(chosen);
    const std::vector<World<N>*> worlds(list.begin(), list.end());
    Runaways runaways;
    self.locked<N>([&] {
        if (list.size() == 1) list[0]->threads = self.threads;
        step_all<N>(worlds, dt, self.threads);
        for (BatchWorld<N>* copy : list) {
            for (Id id : copy->runaways) {
                if (std::ranges::count(copy->stopped, id)) continue;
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
            const int threads = thread_count(given);
            self.origin.with_world(
                [&](auto&) { self.threads = threads; });  // Waits for a running call to end.
        },
        nb::for_setter("value"_a.none()));
    type.def("step", per_dimension([]<int N>(WorldBatch& self, Selection chosen, NumberIn given) {
                 const double dt = number(given, "dt", range::time_step);
                 return step_copies<N>(self, chosen, dt);
             }),
             "chosen"_a.none(), "dt"_a.none(),
             "Gives the world and the id of each body that newly ran away.");
    type.def("reset", per_dimension([]<int N>(WorldBatch& self, Selection chosen, const WorldHandle* to) {
                 reset<N>(self, chosen, to);
             }),
             "chosen"_a.none(), "to"_a.none(),
             nb::sig("def reset(self, chosen: object, to: object) -> None"));
    type.def("export", per_dimension([]<int N>(WorldBatch& self, std::size_t index, const WorldHandle& into) {
                 if (index >= self.count) throw nb::index_error("the batch has no such world");
                 // Copy via a temporary: while we wait for one world, another thread may take the other.
                 World<N> taken;
                 self.origin.open<N>();
                 copy_state(taken, self.all<N>()[index]);
                 World<N>& world = into.host->open<N>();
                 require_same_objects(self, world);
                 taken.last_id = max(taken.last_id, world.last_id);
                 copy_state(world, taken);
             }),
             nb::sig("def export(self, index: int, into: object, /) -> None"));
    type.def("keep_overrides", per_dimension([]<int N>(WorldBatch& self, Selection chosen, Integers ids) {
                 for (BatchWorld<N>* copy : self.select<N>(chosen)) keep_overrides(self, *copy, ids);
             }),
             "Makes the present masses of these bodies, and materials of these colliders, outlast a reset.");
    bind_batch_fields(type);
    bind_batch_queries(type);
}

}  // namespace tumble
