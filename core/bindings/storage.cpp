// The core's part in saving and loading snapshots. src/tumble/formats/snapshots.py defines the file layout.
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings/saved.h"
#include "bindings/scene_host.h"
#include "serialize/caches.h"
#include "serialize/columns.h"
#include "serialize/validation.h"
#include "state/field_visitor.h"
#include "systems/soft/soft_body.h"

namespace tumble {
namespace {

using ColumnsIn = Typed<"dict[str, bytes]">;
// The ids of removed colliders, and whether Python keeps each one for another step.
using Departed = std::map<Id, bool>;

Columns columns_from(nb::handle given) {
    Columns columns;
    for (const auto [name, value] : nb::cast<nb::dict>(given)) {
        const nb::bytes bytes = nb::cast<nb::bytes>(value);
        std::vector<double>& column = columns[nb::cast<std::string>(name)];
        column.resize(bytes.size() / sizeof(double));
        if (!column.empty()) std::memcpy(column.data(), bytes.data(), column.size() * sizeof(double));
    }
    return columns;
}

ColumnsIn columns_to_python(const Columns& columns) {
    nb::dict all;
    for (const auto& [name, column] : columns)
        all[name.c_str()] = nb::bytes(column.data(), column.size() * sizeof(double));
    return all;
}

// Checks that Python will find an object for each collider that an event refers to.
template <int N>
void check_event_colliders(const State<N>& state, Departed known) {
    for (Index c = 0; c < state.space.colliders.slots(); ++c) {
        if (state.collider(c).id) known[state.collider(c).id] = true;
    }
    if (const auto* system = state.systems.template find<SoftSystem<N>>()) {
        for (const auto& [index, body] : system->records) known[body.id] = true;
    }
    for (const Events<N>* events : {&state.events, &state.coming_events, &state.ended_stay_events}) {
        for (const Event<N>& event : events->list) {
            for (Id id : {event.a, event.b})
                require(known.contains(id) && (known[id] || events != &state.coming_events), "events");
        }
    }
}

template <int N>
void adopt(World<N>& world, State<N>& state, const Departed& departed, Id last_id) {
    check_event_colliders(state, departed);
    // Callbacks survive a restore, and some may have been added since the snapshot was taken.
    for (Event<N>& event : state.coming_events.list) event.is_awaited = true;
    restore(world, state);
    world.last_id = last_id;
}

}  // namespace

void bind_storage(nb::module_& m) {
    bind_soft_scenes(m);
    m.attr("FINGERPRINT") = fingerprint;
    m.def("caches_of", per_dimension([]<int N>(SavedState& saved) {
              const std::string bytes = caches_of(saved.state<N>());
              return nb::bytes(bytes.data(), bytes.size());
          }));
    m.def("columns_of", per_dimension([]<int N>(SavedState& saved) {
              return columns_to_python(columns_of(saved.state<N>()));
          }));
    m.def("hierarchy_columns", [](const HierarchyHandle& self) {
        return columns_to_python(hierarchy_columns(self.host->open()));
    });
    m.def("take_hierarchy_columns", [](const HierarchyHandle& self, ColumnsIn given) {
        const Columns columns = columns_from(given);
        take_hierarchy_columns(self.host->open(), columns);
    });

    // Makes the next object that is created get this id and this slot. Characters and vehicles have no slot.
    m.def(
        "reserve",
        [](const WorldHandle& self, const std::string& kind, Index slot, Id id) {
            self.host->with_world([&]<int N>(World<N>& world) {
                const auto reserve_slot = [&](auto& pool) {
                    require(slot >= pool.slots() || !pool[slot].id, "slots");
                    pool.reserve_slot(slot);
                };
                require(id > 0 && (kind != "body" || slot != ground), "slots");
                if (kind == "body") reserve_slot(world.bodies);
                if (kind == "collider") reserve_slot(world.space.colliders);
                if (kind == "joint") reserve_slot(world.joints);
                world.last_id = id - 1;
                // A new world skips free slots; see `State::is_new`.
                world.last_dt = world.settings.fixed_delta_time;
            });
        },
        nb::sig("def reserve(world: object, kind: str, slot: int, id: int, /) -> None"));

    m.def(
        "take_caches",
        [](const WorldHandle& self, nb::bytes bytes, const Departed& departed, Id last_id) {
            self.host->with_world([&]<int N>(World<N>& world) {
                State<N> state = read_caches<N>({bytes.c_str(), bytes.size()}, world);
                adopt(world, state, departed, last_id);
            });
        },
        nb::sig("def take_caches(world: object, caches: bytes, departed: dict[int, bool], last_id: int, /) "
                "-> None"));
    m.def(
        "take_columns",
        [](const WorldHandle& self, ColumnsIn given, const Departed& departed, Id last_id) {
            const Columns columns = columns_from(given);
            self.host->with_world([&]<int N>(World<N>& world) {
                World<N> trial;
                restore(trial, world);
                take_columns(trial, columns);
                adopt<N>(world, trial, departed, last_id);
            });
        },
        nb::sig(
            "def take_columns(world: object, columns: dict[str, bytes], departed: dict[int, bool], last_id: "
            "int, /) -> None"));
    m.def("validate", per_dimension([]<int N>(const WorldHandle& self) { validate(open<N>(self).world); }),
          nb::sig("def validate(world: object, /) -> None"));
}

}  // namespace tumble
