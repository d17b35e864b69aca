// The world: its settings, its step, and the events that a step leaves.
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include "bindings/properties.h"
#include "dynamics/contacts.h"
#include "dynamics/events.h"
#include "dynamics/filtering.h"
#include "dynamics/pair_finding.h"
#include "dynamics/recovery.h"
#include "serialize/validation.h"
#include "systems/soft/soft_events.h"
#include "world/step.h"

namespace tumble {
namespace {

template <class Points>
nb::list points_to_list(const Points& points) {
    nb::list result;
    for (const auto& p : points)
        result.append(nb::make_tuple(to_python(p.point), to_python(p.normal), p.separation));
    return result;
}

template <int N>
nb::list to_list(const Events<N>& events) {
    nb::list result;
    for (const Event<N>& event : events.list) {
        const nb::list points =
            points_to_list(std::span(events.points).subspan(event.first_point, event.point_count));
        result.append(nb::make_tuple(event.a, event.b, event.phase, event.is_trigger,
                                     to_python(event.relative_velocity), to_python(event.impulse), points,
                                     event.time, event.muted));
    }
    return result;
}

// Whether a callback is waiting for any of the events.
template <int N>
bool has_awaited(const Events<N>& events) {
    return std::ranges::any_of(events.list, &Event<N>::is_awaited);
}

// Takes a step without the GIL. The hook takes it back to call the Python world's `_pre_solve`. An error
// there leaves that contact as it was, and the first is raised once the step is whole.
template <int N>
void step_with_hook(nb::handle owner, Host& host, World<N>& world, double dt) {
    std::exception_ptr first_error;
    const auto ask = [&](PreSolve<N>& q) {
        const nb::gil_scoped_acquire held;
        host.handler_thread = std::this_thread::get_id();
        try {
            const ContactRules<N>& old = q.rules;
            const nb::object answer = owner.attr("_pre_solve")(
                q.a, q.b, to_python(q.relative_velocity), points_to_list(q.points), old.static_friction,
                old.dynamic_friction, old.bounciness, to_python(as<double>(old.surface_velocity)));
            q.rules = {flag(answer[0], "enabled"),
                       float(number(answer[1], "static_friction", range::not_negative)),
                       float(number(answer[2], "dynamic_friction", range::not_negative)),
                       float(number(answer[3], "bounciness", range::share)),
                       as<float>(point<N>(answer[4], "surface_velocity"))};
        } catch (const std::exception&) {
            if (!first_error) first_error = std::current_exception();
        }
        host.handler_thread = {};
    };
    struct Unhook {
        World<N>& world;
        ~Unhook() {
            world.pre_solve = nullptr;
            if (!world.pre_solve_answers.empty()) world.pre_solve_answers.clear();
        }
    };
    host.without_gil([&] {
        const Unhook unhook{world};
        if (world.listener_count > 0) world.pre_solve = std::cref(ask);
        step(world, dt);
    });
    if (first_error) std::rethrow_exception(first_error);
}

void bind_settings(nb::class_<WorldHandle>& type) {
    Properties<WorldHandle> p{type};
    p.settings();
    p.writable<CountIn, Typed<"int | None">>(
        "threads", "The most threads that a step uses. None chooses. Results never depend on it.",
        [](auto& world, auto&) { return world.threads; },
        []<int N>(nb::handle value, const char*) { return thread_count(value); },
        [](auto& world, auto&, Index, int value) { world.threads = value; });
    p.writable<NumberIn, NumberIn>(
        "_units_per_metre", "", [](auto& world, auto&) { return world.space.metre; },
        []<int N>(nb::handle value, const char*) { return number(value, "units_per_metre", range::size); },
        [](auto& world, auto&, Index, double value) { set_metre(world, value); });
    p.read_only<NumberIn>("time", "Seconds simulated so far.", [](auto& world, auto&) { return world.time; });
    p.writable<NumberIn, NumberIn>(
        "_time", "", [](auto& world, auto&) { return world.time; }, parse::number<range::not_negative>,
        [](auto& world, auto&, Index, double value) { world.time = value; });
    p.writable<NumberIn, NumberIn>(
        "_unspent_time", "", [](auto& world, auto&) { return world.unspent_time; },
        parse::number<range::not_negative>,
        [](auto& world, auto&, Index, double value) { world.unspent_time = value; });
}

BodyOrCollider subject_of(const WorldHandle& self, nb::handle object) {
    const bool is_body = nb::isinstance<BodyHandle>(object);
    const Handle& handle = is_body ? static_cast<const Handle&>(nb::cast<const BodyHandle&>(object))
                                   : nb::cast<const ColliderHandle&>(object);
    if (handle.host != self.host) throw nb::value_error("it belongs to another world");
    // Raises if it was removed.
    self.host->by_dimension([&]<int N>() {
        is_body ? void(open<N>(BodyHandle{handle})) : void(open<N>(ColliderHandle{handle}));
    });
    return {is_body, handle.index};
}

// After a failed allocation: repairs the world if its step was interrupted or it is no longer valid.
template <int N>
void recover_world(World<N>& world) {
    reset_workspace(world);
    try {
        if (!world.is_stepping) return validate<N>(world);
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
    } catch (const nb::cast_error&) {
        PyErr_SetString(PyExc_TypeError, "an argument is of the wrong type, or its constructor never ran");
    } catch (const TooManyPairs& error) {
        PyErr_SetString(nb::module_::import_("tumble.errors").attr("TumbleError").ptr(), error.what());
    }
}

}  // namespace

void raise_removed(const Handle& handle, const char* noun) {
    const auto found = handle.host->removal_reasons.find(handle.id);
    if (found == handle.host->removal_reasons.end()) raise_removed(noun);
    // The reason is copied, because raising it may run Python code.
    raise_error("RemovedError", std::string(found->second).c_str());
}

void Host::recover_if_invalid() {
    world3_ ? recover_world(*world3_) : recover_world(*world2_);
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
    m.attr("WORLD_SETTINGS") = setting_types(world_settings<3>);

    // Returns whether Python has events to dispatch afterwards.
    type.def(
        "_step",
        [](nb::pointer_and_handle<WorldHandle> self, OptionalNumber given) {
            const double dt = given.is_none() ? 0 : number(given, "dt", range::time_step);
            Host& host = *self.p->host;
            return host.by_dimension([&]<int N>() {
                host.yield_to_waiters();
                World<N>& world = host.open<N>();
                step_with_hook(self.h, host, world, dt > 0 ? dt : world.settings.fixed_delta_time);
                return !world.runaways.empty() || !world.broken.empty() || world.stay_listener_count > 0 ||
                       has_awaited(world.events) || soft::has_awaited_tears(world);
            });
        },
        "dt"_a.none());

    // The fast path for tiny worlds, whose step would spend most of its few microseconds on locks. If no
    // callback is waiting, it steps with the GIL held and needs no other lock. Returns whether it stepped.
    type.def(
        "_step_if_brief",
        [](nb::pointer_and_handle<WorldHandle> self, OptionalNumber given) {
            const double dt = given.is_none() ? 0 : number(given, "dt", range::time_step);
            return self.p->host->by_dimension([&]<int N>() {
                constexpr double brief_ms = 0.02;
                constexpr std::size_t few_objects = 32;
                if (self.p->host->is_contended()) return false;
                World<N>& world = self.p->host->open<N>();
                if (world.timings.step > brief_ms || !world.listeners.empty() ||
                    world.graph.awake.size() + world.stale_colliders.size() > few_objects ||
                    has_awaited(world.coming_events))
                    return false;
                step(world, dt > 0 ? dt : world.settings.fixed_delta_time);
                if (!world.runaways.empty() || !world.broken.empty()) self.h.attr("_dispatch_events")();
                return true;
            });
        },
        "dt"_a.none());

    type.def(
        "_require_idle", [](const WorldHandle& self) { self.host->with_world([](auto&) {}); },
        "Raises in a pre-solve handler, as any edit would.");
    type.def("_broken",
             per_dimension([]<int N>(const WorldHandle& self) { return open<N>(self).world.broken; }));
    type.def("_runaways",
             per_dimension([]<int N>(const WorldHandle& self) { return open<N>(self).world.runaways; }));

    using EventList = Typed<"list[tuple[int, int, Phase, bool, V, V, list[tuple[V, V, float]], float, int]]">;
    type.def(
        "_events", per_dimension([]<int N>(const WorldHandle& self, bool triggers, bool stays) -> EventList {
            return to_list(
                collect_events(open<N>(self).world, triggers ? Wanted::triggers : Wanted::collisions, stays));
        }));
    type.def(
        "_touches_of",
        [](const WorldHandle& self, nb::handle subject) {
            const BodyOrCollider of = subject_of(self, subject);
            return self.host->with_world([&]<int N>(World<N>& world) -> EventList {
                Events<N> touches;
                const auto add = [&](Index index) {
                    const Contact<N>& contact = world.contacts[index];
                    if (contact.is_reported) write_event(world, touches, contact, Phase::stay);
                };
                of.is_body ? contacts_of_body(world, of.index, add) : world.contacts_of(of.index, add);
                return to_list(touches);
            });
        },
        "A Stay for each collision and overlap of a body or a collider, asleep or not.");
    type.def(
        "_soft_touches",
        [](const WorldHandle& self) {
            return self.host->with_world([&]<int N>(World<N>& world) -> EventList {
                Events<N> touches;
                if (const auto* system = world.systems.template find<SoftSystem<N>>()) {
                    for (const auto& [index, body] : system->records) {
                        for (const auto& touch : body.touches) soft::write_stay(world, touches, body, touch);
                    }
                }
                return to_list(touches);
            });
        },
        "The same for all soft bodies, each as the second of its pairs.");
    type.def("_awaited_events", [](const WorldHandle& self) {
        return self.host->with_world([](const auto& world) -> EventList {
            return to_list(collect_events(world, Wanted::awaited, world.stay_listener_count > 0));
        });
    });

    type.def("_ignore_pair", per_dimension([]<int N>(const WorldHandle& self, nb::handle a, nb::handle b,
                                                     bool ignore, bool is_implied) {
                 const BodyOrCollider first = subject_of(self, a), second = subject_of(self, b);
                 ignore_pair(open<N>(self).world, first, second, ignore, is_implied);
             }));
    type.def("_ignored_pairs", per_dimension([]<int N>(const WorldHandle& self, Id of) {
                 const World<N>& world = self.host->open_unfinished<N>();
                 const auto& all = world.ignored;
                 std::vector<std::pair<Id, Id>> pairs(all.lower_bound({of, 0}),
                                                      of ? all.lower_bound({of + 1, 0}) : all.end());
                 std::erase_if(pairs, [&](const auto& pair) { return world.scene_ignored.contains(pair); });
                 return pairs;
             }),
             "of"_a = 0, "The user's, both ways round: all of them, or those of one id.");
    type.def("_ignore_layers",
             per_dimension([]<int N>(const WorldHandle& self, unsigned a, unsigned b, bool ignore) {
                 ignore_layers(open<N>(self).world, a % 32, b % 32, ignore);
             }));
    type.def("_are_layers_ignored", per_dimension([]<int N>(const WorldHandle& self, unsigned a, unsigned b) {
                 return bool(open<N>(self).world.settings.ignored_layers[a % 32] >> b % 32 & 1);
             }));

    using Stats = Typed<"dict[str, typing.Any]">;
    type.def("_stats", [](const WorldHandle& self) {
        return self.host->with_world([](const auto& world) -> Stats {
            const Timings& t = world.timings;
            return dict_of({
                {"simd", instruction_set_name(world)},
                {"threads", world.threads},
                {"bodies", world.bodies.count() - 1},
                {"awake_bodies", world.graph.awake.size()},
                {"colliders", world.space.colliders.count()},
                {"pairs", world.contacts.count()},
                {"contacts", world.manifolds.count()},
                {"step_ms", t.step},
                {"broad_phase_ms", t.broad_phase},
                {"narrow_phase_ms", t.narrow_phase},
                {"solver_ms", t.solver},
                {"continuous_ms", t.continuous},
                {"soft_bodies_ms", t.soft_bodies},
                {"events_ms", t.events},
            });
        });
    });
}

}  // namespace tumble
