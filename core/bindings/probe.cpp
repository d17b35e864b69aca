// The profiler's handle to a world's Probe. Durations are in ms, and timestamps come from `clock_ms`.
#include <nanobind/stl/tuple.h>

#include "base/thread_pool.h"
#include "bindings/host.h"
#include "dynamics/probe.h"

namespace tumble {
namespace {

struct ProbeHandle {
    std::shared_ptr<Host> host;
    bool is_open = true;

    template <class Read>
    auto with(Read&& read) const {
        return host->with_world([&](auto& world) {
            if (!is_open) throw nb::value_error("the probe is closed");
            return read(world);
        });
    }
};

const char* name_of(double Timings::* stage) {
    return stage == &Timings::broad_phase    ? "broad_phase"
           : stage == &Timings::narrow_phase ? "narrow_phase"
           : stage == &Timings::solver       ? "solver"
           : stage == &Timings::soft_bodies  ? "soft_bodies"
           : stage == &Timings::continuous   ? "continuous"
                                             : "events";
}

template <class T>
nb::bytes packed(const std::vector<T>& list) {
    return nb::bytes(list.data(), list.size() * sizeof(T));
}

}  // namespace

void bind_probe(nb::module_& m) {
    m.def("clock_ms", clock_ms);
    nb::class_<ProbeHandle> type(m, "Probe");
    type.def("__init__", [](ProbeHandle* self,
                            Typed<"World[typing.Any, typing.Any, typing.Any, typing.Any, typing.Any]"> of) {
        new (self) ProbeHandle{nb::cast<const WorldHandle&>(of).host};
        self->with([](auto& world) {
            if (!world.probe) world.probe = std::make_shared<Probe>();
            ++world.probe->users;
        });
    });
    type.def("close", [](ProbeHandle& self) {
        self.with([](auto& world) {
            if (--world.probe->users == 0) world.probe.reset();
        });
        self.is_open = false;
    });

    // Python objects are made only from copies: making one may run code that steps the world.
    using Step = Typed<"tuple[float, list[tuple[str, float]], list[tuple[float, float, bytes]]]">;
    type.def(
        "last_step",
        [](const ProbeHandle& self) -> Step {
            const auto [began, laps, threads] = self.with([](auto& world) {
                return std::tuple(world.probe->began, world.probe->laps, world.probe->threads);
            });
            nb::list stages, activities;
            for (const auto& [stage, end] : laps) stages.append(nb::make_tuple(name_of(stage), end));
            for (const ThreadActivity& thread : threads)
                activities.append(nb::make_tuple(thread.working, thread.waiting, packed(thread.spans)));
            return nb::object(nb::make_tuple(began, stages, activities));
        },
        "Its start, each stage's end, and each thread's working, waiting and spans (pairs of doubles).");
    type.def(
        "counts", [](const ProbeHandle& self)->Typed<"tuple[int, ...]"> {
            return nb::cast(self.with([](auto& world) {
                return std::tuple(world.bodies.count() - 1, world.graph.awake.size(),
                                  world.space.colliders.count(), world.contacts.count(),
                                  world.manifolds.count(), world.joints.count());
            }));
        },
        "Bodies, awake bodies, colliders, pairs, contacts, joints.");
    type.def(
        "memory", [](const ProbeHandle& self)->Typed<"tuple[int, ...]"> {
            const Memory n = self.with([](auto& world) { return memory_of(world); });
            return nb::object(nb::make_tuple(n.bodies, n.contacts, n.broad_phase, n.solver, n.shapes));
        },
        "Bytes of bodies, contacts, the broad phase, the solver, shapes.");
    type.def(
        "costs",
        [](const ProbeHandle& self, bool meshes) {
            return packed(
                self.with([&](auto& world) { return meshes ? world.probe->meshes : world.probe->bodies; }));
        },
        "meshes"_a, "Records of an id (uint64) and three doubles: contacts, solver, sweeps.");
}

}  // namespace tumble
