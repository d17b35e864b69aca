// The world: its settings, its step, and the events that a step leaves.
#include <nanobind/stl/vector.h>

#include <cstring>

#include "bindings/host.h"
#include "state/soundness.h"
#include "world/overload.h"

namespace tumble {
namespace {

template <int N>
nb::list to_list(const Events<N>& events) {
    nb::list result;
    for (const Event<N>& event : events.list) {
        nb::list points;
        for (Index i = 0; i < event.point_count; ++i) {
            const auto& p = events.points[event.first_point + i];
            points.append(nb::make_tuple(to_python(p.point), to_python(p.normal), p.separation));
        }
        result.append(nb::make_tuple(event.a, event.b, event.phase, event.is_trigger,
                                     to_python(event.relative_velocity), to_python(event.impulse), points,
                                     event.time));
    }
    return result;
}

template <int N>
bool is_awaited(const Event<N>& event) {
    return event.is_awaited;
}

void bind_settings(nb::class_<WorldHandle>& type) {
    Properties<WorldHandle> p{type};
    const auto nothing = [](auto&, Index) {};
    const auto wakes = [&]<class Out, class In>(const char* name, const char* doc, auto of, auto parse) {
        p.writing<Out, In>(
            name, doc, [of](auto&, auto& settings) { return of(settings); }, parse,
            [of](auto& world, auto& settings, Index, auto value) {
                if (std::memcmp(&of(settings), &value, sizeof value) != 0) wake_all(world);
                of(settings) = value;
            });
    };
    wakes.operator()<VectorOut, VectorIn>("gravity", "m/s².", TUMBLE_FIELD(gravity), parse::vector);
    wakes.operator()<VectorOut, VectorIn>(
        "wind", "The air's velocity, felt by bodies with a `drag_coefficient`. m/s.", TUMBLE_FIELD(wind),
        parse::vector);
    wakes.operator()<NumberIn, NumberIn>("air_density", "kg/m³.", TUMBLE_FIELD(air_density),
                                         parse::number(range::not_negative));
    wakes.operator()<FlagIn, FlagIn>("allow_sleep", "Whether resting bodies may leave the simulation.",
                                     TUMBLE_FIELD(allow_sleep), parse::flag);
    p.field<NumberIn, NumberIn>("fixed_delta_time", "The length of a step, in seconds.",
                                TUMBLE_FIELD(fixed_delta_time), parse::number(range::time_step), nothing);
    p.field<NumberIn, NumberIn>("sleep_threshold", "Bodies slower than this for half a second sleep. m/s.",
                                TUMBLE_FIELD(sleep_threshold), parse::number(range::not_negative), nothing);
    p.field<NumberIn, NumberIn>("bounce_threshold", "Impacts slower than this do not bounce. m/s.",
                                TUMBLE_FIELD(bounce_threshold), parse::number(range::not_negative), nothing);
    p.field<CountIn, CountIn>(
        "substeps", "The least number of parts that a step is solved in.", TUMBLE_FIELD(substeps),
        []<int N>(nb::handle value, const char* name) { return int(whole_number(value, name, 1, 256)); },
        nothing);
    p.writing<CountIn, Typed<"int | None">>(
        "threads", "The most threads that a step uses. None chooses. Results never depend on it.",
        [](auto& world, auto&) { return world.threads; },
        []<int N>(nb::handle value, const char* name) {
            return value.is_none() ? default_thread_count() : int(whole_number(value, name, 1, max_threads));
        },
        [](auto& world, auto&, Index, int value) { world.threads = value; });
    p.writing<NumberIn, NumberIn>(
        "_units_per_metre", "", [](auto& world, auto&) { return world.space.metre; },
        []<int N>(nb::handle value, const char*) { return number(value, "units_per_metre", range::size); },
        [](auto& world, auto&, Index, double value) { set_metre(world, value); });
    p.reading<NumberIn>("time", "Seconds simulated so far.", [](auto& world, auto&) { return world.time; });
    p.writing<NumberIn, NumberIn>(
        "_unspent_time", "", [](auto& world, auto&) { return world.unspent_time; },
        parse::number(range::not_negative),
        [](auto& world, auto&, Index, double value) { world.unspent_time = value; });
}

Subject subject_of(const WorldHandle& self, nb::handle object) {
    const bool is_body = nb::isinstance<BodyHandle>(object);
    const Handle& handle = is_body ? static_cast<const Handle&>(nb::cast<const BodyHandle&>(object))
                                   : nb::cast<const ColliderHandle&>(object);
    if (handle.host != self.host) throw nb::value_error("it belongs to another world");
    self.host->by_dimension([&]<int N>() {
        is_body ? void(open<N>(BodyHandle{handle})) : void(open<N>(ColliderHandle{handle}));
    });
    return {is_body, handle.index};
}

template <int N>
void heal_if_unsound(World<N>& world) {
    forget_scratch(world);
    try {
        if (!world.is_stepping) return check_soundness<N>(world);
    } catch (const std::invalid_argument&) {
    }
    recover(world);
}

void translate(const std::exception_ptr& thrown, void*) {
    try {
        std::rethrow_exception(thrown);
    } catch (const std::bad_alloc&) {
        ++Host::failed_allocations;
        PyErr_SetString(
            PyExc_MemoryError,
            "Tumble ran out of memory. A world that was being stepped or edited keeps its bodies, "
            "colliders and joints, but may have lost its contacts and a part of the step");
    } catch (const Crowded& crowded) {
        PyErr_SetString(nb::module_::import_("tumble.errors").attr("TumbleError").ptr(), crowded.what());
    }
}

}  // namespace

void Host::heal() {
    world3_ ? heal_if_unsound(*world3_) : heal_if_unsound(*world2_);
    failures_seen_ = failed_allocations;
}

void bind_world(nb::module_& m) {
    nb::register_exception_translator(translate);
    nb::class_<WorldHandle> type(m, "World", nb::is_generic(),
                                 nb::sig("class World(typing.Generic[V, R, A, B, C])"));
    type.def("__init__", [](WorldHandle* self, int dimensions) {
        new (self) WorldHandle{std::make_shared<Host>(dimensions)};
    });
    bind_settings(type);
    bind_queries(type);

    // Returns whether Python has anything to do afterwards.
    type.def(
        "_step",
        [](const WorldHandle& self, OptionalNumber given) {
            const double dt = given.is_none() ? 0 : number(given, "dt", range::time_step);
            return self.host->by_dimension([&]<int N>() {
                self.host->take_turn();
                World<N>& world = self.host->open<N>();
                self.host->without_gil([&] { step(world, dt > 0 ? dt : world.settings.fixed_delta_time); });
                const auto& events = world.events.list;
                return !world.runaways.empty() || !world.broken.empty() || world.stay_listener_count > 0 ||
                       std::any_of(events.begin(), events.end(), is_awaited<N>);
            });
        },
        "dt"_a.none());

    // A step of a few microseconds would spend most of them on locks. If no callback waits, it keeps
    // the GIL and needs none. Returns whether the step was taken.
    type.def(
        "_step_if_brief",
        [](nb::pointer_and_handle<WorldHandle> self, OptionalNumber given) {
            const double dt = given.is_none() ? 0 : number(given, "dt", range::time_step);
            return self.p->host->by_dimension([&]<int N>() {
                constexpr double brief = 0.02;  // ms
                constexpr std::size_t few = 32;
                if (self.p->host->is_contended()) return false;
                World<N>& world = self.p->host->open<N>();
                if (world.timings.step > brief || world.listener_count > 0 ||
                    world.graph.awake.size() + world.stale_colliders.size() > few ||
                    std::any_of(world.coming_events.list.begin(), world.coming_events.list.end(),
                                is_awaited<N>))
                    return false;
                step(world, dt > 0 ? dt : world.settings.fixed_delta_time);
                if (!world.runaways.empty() || !world.broken.empty()) self.h.attr("_tell")();
                return true;
            });
        },
        "dt"_a.none());

    type.def("_broken", [](const WorldHandle& self) {
        return self.host->by_dimension([&]<int N>() { return self.host->open<N>().broken; });
    });
    type.def("_runaways", [](const WorldHandle& self) {
        return self.host->by_dimension([&]<int N>() { return self.host->open<N>().runaways; });
    });

    using EventList = Typed<"list[tuple[int, int, Phase, bool, V, V, list[tuple[V, V, float]], float]]">;
    type.def("_events", [](const WorldHandle& self, bool triggers, bool stays) {
        return self.host->by_dimension([&]<int N>() -> EventList {
            return to_list(collect_events(self.host->open<N>(),
                                          triggers ? Wanted::triggers : Wanted::collisions, stays));
        });
    });
    type.def("_awaited_events", [](const WorldHandle& self) {
        return self.host->by_dimension([&]<int N>() -> EventList {
            const World<N>& world = self.host->open<N>();
            return to_list(collect_events(world, Wanted::awaited, world.stay_listener_count > 0));
        });
    });

    type.def("_ignore_pair", [](const WorldHandle& self, nb::handle a, nb::handle b, bool ignore) {
        const Subject first = subject_of(self, a), second = subject_of(self, b);
        self.host->by_dimension([&]<int N>() { ignore_pair(self.host->open<N>(), first, second, ignore); });
    });
    type.def("_ignore_layers", [](const WorldHandle& self, unsigned a, unsigned b, bool ignore) {
        self.host->by_dimension(
            [&]<int N>() { ignore_layers(self.host->open<N>(), a % 32, b % 32, ignore); });
    });
    type.def("_are_layers_ignored", [](const WorldHandle& self, unsigned a, unsigned b) {
        return self.host->by_dimension([&]<int N>() {
            return bool(self.host->open<N>().settings.ignored_layers[a % 32] >> b % 32 & 1);
        });
    });

    type.def("_stats", [](const WorldHandle& self) {
        return self.host->by_dimension([&]<int N>()->Typed<"dict[str, typing.Any]"> {
            nb::dict stats;
            const World<N>& world = self.host->open<N>();
            stats["simd"] = world.simd->name, stats["threads"] = world.threads;
            stats["bodies"] = world.bodies.count() - 1, stats["awake_bodies"] = world.graph.awake.size();
            stats["colliders"] = world.space.colliders.count();
            stats["pairs"] = world.contacts.count(), stats["contacts"] = world.manifolds.count();
            const Timings& t = world.timings;
            stats["step_ms"] = t.step, stats["broad_phase_ms"] = t.broad_phase,
            stats["narrow_phase_ms"] = t.narrow_phase;
            stats["solver_ms"] = t.solver, stats["continuous_ms"] = t.continuous,
            stats["events_ms"] = t.events;
            return stats;
        });
    });
}

}  // namespace tumble
