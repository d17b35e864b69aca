#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include "bindings/properties.h"
#include "dynamics/impulses.h"
#include "dynamics/joints.h"
#include "dynamics/mass.h"
#include "dynamics/sleep.h"
#include "dynamics/targets.h"

namespace tumble {
namespace {

nb::object or_none(bool is_there, double value) { return is_there ? nb::float_(value) : nb::none(); }

// What is drawn between steps.
template <int N>
Pose<N> render_pose(const World<N>& world, const Body<N>& body) {
    if (body.interpolation == Interpolation::none) return body.pose;
    const double dt = world.settings.fixed_delta_time, share = min(world.unspent_time / dt, 1.0);
    Vec<N> center = body.center + body.velocity * (share * dt);
    Rotation<N> rotation = rotation_by(body.angular_velocity * (share * dt)) * body.pose.rotation;
    if (body.interpolation == Interpolation::interpolate) {
        center = body.center + (body.previous * body.local_center - body.center) * (1 - share);
        rotation = rotation_by(turn_of(body.previous.rotation * inverse(body.pose.rotation)) * (1 - share)) *
                   body.pose.rotation;
    }
    return {center - rotation * body.local_center, rotation};
}

// Zero stays zero under an infinite mass.
double times_mass(double mass, double x) { return x == 0 ? 0 : mass * x; }

void bind_motion(Properties<BodyHandle> p) {
    p.writable<VectorOut, VectorIn>(
        "position", "Setting it teleports. m.", [](auto&, auto& b) { return b.pose.position; }, parse::point,
        [](auto& world, auto& b, Index index, auto value) {
            teleport(world, index, {value, b.pose.rotation});
        });
    p.writable<RotationOut, VectorIn>(
        "rotation", "Setting it teleports. A quaternion; in 2D, degrees, counting whole turns.",
        [](auto&, auto& b) { return b.shown_rotation(); },
        []<int N>(nb::handle value, const char* name) {
            return std::pair(rotation<N>(value, name), N == 2 ? number(value, name) : 0);
        },
        [](auto& world, auto& b, Index index, auto value) {
            b.degrees = value.second, teleport(world, index, {b.pose.position, value.first});
        });
    p.writable<VectorOut, VectorIn>(
        "velocity", "Of the centre of mass. m/s.", [](auto&, auto& b) { return b.velocity; }, parse::vector,
        [](auto& world, auto& b, Index index, auto value) {
            b.velocity = value;
            velocity_changed(world, index);
        });
    p.writable<AngularOut, VectorIn>(
        "angular_velocity", "About world axes. rad/s.", [](auto&, auto& b) { return b.angular_velocity; },
        parse::angular,
        [](auto& world, auto& b, Index index, auto value) {
            b.angular_velocity = value;
            velocity_changed(world, index);
        });
    p.read_only<VectorOut>("world_center_of_mass", "", [](auto&, auto& b) { return b.center; });
    p.read_only<VectorOut>("render_position", "Where to draw it after `world.advance`.",
                           [](auto& world, auto& b) { return render_pose(world, b).position; });
    p.read_only<RotationOut>(
        "render_rotation", "How to draw it after `world.advance`.",
        [](auto& world, auto b) { return b.pose = render_pose(world, b), b.shown_rotation(); });
    p.read_only<VectorOut>(
        "acceleration", "The change of velocity over the last step. m/s².", [](auto& world, auto& b) {
            return as<double>(as<float>(b.velocity) - b.previous_velocity) * inverse_or_zero(world.last_dt);
        });
    p.read_only<VectorOut>("momentum", "kg·m/s.", []<int N>(World<N>&, Body<N>& b) {
        Vec<N> momentum;
        for (int k = 0; k < N; ++k) momentum[k] = times_mass(b.mass, b.velocity[k]);
        return momentum;
    });
    p.read_only<AngularOut>("angular_momentum", "About its centre of mass. kg·m²/s.", [](auto&, auto& b) {
        double energy;
        return angular_momentum(b, energy);
    });
    p.read_only<NumberIn>("kinetic_energy", "Of moving and of turning. J.", [](auto&, auto& b) {
        double energy;
        angular_momentum(b, energy);
        return energy + times_mass(b.mass, length_squared(b.velocity) / 2);
    });
    p.read_only<FlagIn>("is_sleeping", "", [](auto& world, auto& b) {
        return !world.graph.is_awake(Index(&b - world.bodies.data()));
    });
}

void bind_mass(Properties<BodyHandle> p) {
    p.writable<NumberIn, NumberIn>(
        "mass", "kg. Nothing moves a body of infinite mass, not even gravity.",
        [](auto&, auto& b) { return b.mass; }, parse::number(range::mass),
        [](auto& world, auto& b, Index index, double value) {
            b.mass = value, b.density = 0;
            body_changed(world, index);
        });
    p.writable<OptionalNumber, OptionalNumber>(
        "density", "If set, the mass follows the colliders. kg/m³; in 2D, kg/m².",
        [](auto&, auto& b) { return or_none(b.density > 0, b.density); },
        []<int N>(nb::handle value, const char* name) {
            return value.is_none() ? 0 : number(value, name, range::positive);
        },
        [](auto& world, auto& b, Index index, double value) {
            b.density = value, body_changed(world, index);
        });
    p.writable<VectorOut, VectorIn>(
        "center_of_mass", "In its own frame. Once set, it no longer follows the colliders.",
        [](auto&, auto& b) { return b.local_center; }, parse::point,
        [](auto& world, auto& b, Index index, auto value) {
            b.local_center = value, b.has_own_center = true;
            body_changed(world, index);
        });
    p.writable<AngularOut, VectorIn>(
        "inertia_tensor",
        "The principal moments; one number in 2D. Once set, they no longer follow the colliders. kg·m².",
        [](auto&, auto& b) { return b.inertia.moments; },
        []<int N>(nb::handle value, const char* name) { return angular<N>(value, name, range::mass); },
        [](auto& world, auto& b, Index index, auto value) {
            b.inertia.moments = value, b.has_own_inertia = true;
            body_changed(world, index);
        });
    p.writable<RotationOut, VectorIn>(
        "inertia_tensor_rotation", "The principal axes, in its own frame.",
        [](auto&, auto& b) { return b.inertia.axes; }, parse::rotation,
        [](auto& world, auto& b, Index index, auto value) {
            b.inertia.axes = value, b.has_own_inertia = true;
            body_changed(world, index);
        });
    p.read_only<FlagIn>("_has_own_center", "", [](auto&, auto& b) { return b.has_own_center; });
    p.read_only<FlagIn>("_has_own_inertia", "", [](auto&, auto& b) { return b.has_own_inertia; });
}

// What Python's class is built on.
void bind_internals(Properties<BodyHandle> p) {
    p.definition({"_name", "_material", "_layer", "_is_trigger"});
    p.writable<FlagIn, FlagIn>(
        "_enabled", "", [](auto&, auto& b) { return !b.is_suspended; }, parse::flag,
        [](auto& world, auto&, Index index, bool value) { set_suspended(world, index, !value); });
    p.type.def(
        "_collider_ids",
        [](const BodyHandle& self, std::size_t most) {
            std::vector<Id> ids;
            self.host->by_dimension([&]<int N>() {
                const auto [world, body] = open_unfinished<N>(self);
                for (Index c = body.first_collider; c != none && ids.size() < most;
                     c = world.collider(c).next)
                    ids.push_back(world.collider(c).id);
            });
            return ids;
        },
        "most"_a = none);
    p.type.def("_joint_ids", [](const BodyHandle& self) {
        return self.host->by_dimension([&]<int N>() {
            return joints_attached_to<N>(open_unfinished<N>(self).world, self.id, self.index);
        });
    });
    p.type.def("_listen", [](const BodyHandle& self, std::uint8_t events) {
        self.host->by_dimension([&]<int N>() {
            World<N>& world = open<N>(self).world;
            set_listeners(world, self.id, events);
            world.colliders_of(self.index, [&](Index c) { update_listens(world, c); });
        });
    });
    p.type.def(
        "_copy_settings",
        [](const BodyHandle& self, const BodyHandle& original) {
            self.host->by_dimension([&]<int N>() {
                const Body<N> from = open<N>(original).record;
                copy_body_settings(open<N>(self).world, self.index, from);
            });
        },
        nb::sig("def _copy_settings(self, original: object, /) -> None"));
    p.type.def("_explain_removal", [](const BodyHandle& self, std::string reason) {
        self.host->removal_reasons[self.id] = reason;
    });
}

using ModeIn = Typed<"ForceMode">;

ForceMode mode_of(nb::handle mode) { return choice<ForceMode>(mode, "mode", "a ForceMode"); }

void bind_forces(nb::class_<BodyHandle>& type) {
    const auto push = [&](const char* name, bool is_torque, bool is_relative, const char* doc) {
        const char* argument = is_torque ? "torque" : "force";
        type.def(
            name,
            [=](const BodyHandle& self, VectorIn given, ModeIn mode) {
                self.host->by_dimension([&]<int N>() {
                    open_unfinished<N>(self);  // That it was removed matters more than a bad argument.
                    Vec<N> force = is_torque ? Vec<N>{} : vector<N>(given, argument);
                    Angular<N> torque = is_torque ? angular<N>(given, argument) : Angular<N>{};
                    const ForceMode how = mode_of(mode);
                    const auto [world, body] = open<N>(self);
                    if (is_relative)
                        force = body.pose.rotation * force, torque = turned(body.pose.rotation, torque);
                    add_wrench(world, self.index, force, torque, how);
                });
                self.report_edit("push", mode, is_torque ? nb::handle(Py_None) : given);
            },
            nb::arg(argument).none(), "mode"_a.none() = ForceMode::force, doc);
    };
    push("add_force", false, false, "Pushes at the centre of mass, along world axes.");
    push("add_torque", true, false, "Turns about world axes. N·m in the default mode.");
    push("add_relative_force", false, true, "Pushes at the centre of mass, along its own axes.");
    push("add_relative_torque", true, true, "Turns about its own axes.");
    type.def(
        "add_force_at_position",
        [](const BodyHandle& self, VectorIn force, VectorIn position, ModeIn mode) {
            self.host->by_dimension([&]<int N>() {
                const Vec<N> push = vector<N>(force, "force"), at = point<N>(position, "position");
                const ForceMode how = mode_of(mode);
                add_force_at(open<N>(self).world, self.index, push, at, how);
            });
            self.report_edit("push", mode, force);
        },
        "force"_a.none(), "position"_a.none(), "mode"_a.none() = ForceMode::force,
        "Pushes at a point in the world, which also turns it.");
    type.def(
        "add_explosion_force",
        [](const BodyHandle& self, NumberIn force, VectorIn position, NumberIn radius, NumberIn lift,
           ModeIn mode) {
            self.host->by_dimension([&]<int N>() {
                const double size = number(force, "force"), reach = number(radius, "radius", range::limit),
                             up = number(lift, "upwards_modifier", range::coordinate);
                const Vec<N> origin = point<N>(position, "position");
                const ForceMode how = mode_of(mode);
                explode(open<N>(self).world, self.index, size, origin, reach, up, how);
            });
            self.report_edit("push", mode, nb::handle(Py_None));
        },
        "force"_a.none(), "position"_a.none(), "radius"_a.none() = 0.0, "upwards_modifier"_a.none() = 0.0,
        "mode"_a.none() = ForceMode::force,
        "Pushes its nearest point away from `position`, fading to nothing at `radius` (0: no fading).\n\n"
        "The push comes as if from `upwards_modifier` metres lower, which lifts things.");
}

void bind_moves(nb::class_<BodyHandle>& type) {
    type.def(
        "move_position",
        [](const BodyHandle& self, VectorIn position) {
            self.host->by_dimension([&]<int N>() {
                const Vec<N> to = point<N>(position, "position");
                Target<N>& target = target_of<N>(open<N>(self).world, self.index);
                target.pose.position = to, target.moves = true;
            });
        },
        "position"_a.none(), "Travels there during the next step, pushing and carrying what it touches.");
    type.def(
        "move_rotation",
        [](const BodyHandle& self, VectorIn given) {
            self.host->by_dimension([&]<int N>() {
                const Rotation<N> to = rotation<N>(given, "rotation");
                Target<N>& target = target_of<N>(open<N>(self).world, self.index);
                target.pose.rotation = to, target.turns = true;
            });
        },
        "rotation"_a.none(), "Turns to it during the next step, the short way round.");
    type.def(
        "get_point_velocity",
        [](const BodyHandle& self, VectorIn given) {
            return self.host->by_dimension([&]<int N>() -> VectorOut {
                const Vec<N> at = point<N>(given, "point");
                return to_python(open<N>(self).record.velocity_at(at));
            });
        },
        "point"_a.none(), "The velocity of the body at a point in the world.");

    for (const bool is_inverse : {false, true}) {
        type.def(
            is_inverse ? "inverse_transform_point" : "transform_point",
            [is_inverse](const BodyHandle& self, VectorIn given) {
                return self.host->by_dimension([&]<int N>() -> VectorOut {
                    const Vec<N> at = point<N>(given, "point");
                    const Pose<N>& pose = open<N>(self).record.pose;
                    return to_python(is_inverse ? to_local(pose, at) : pose * at);
                });
            },
            "point"_a.none(),
            is_inverse ? "A point of the world, in its own frame."
                       : "A point of its own frame, in the world.");
    }

    type.def(
        "drop_through",
        [](const BodyHandle& self) {
            return self.host->by_dimension(
                [&]<int N>() { return drop_through(open<N>(self).world, self.index); });
        },
        "Falls through the one-way platforms that it stands on. Returns whether there were any.");

    const auto action = [&](const char* name, const char* doc, auto act) {
        type.def(
            name,
            [act](const BodyHandle& self) {
                self.host->by_dimension([&]<int N>() {
                    const auto [world, body] = open<N>(self);
                    act(world, body, self.index);
                });
            },
            doc);
    };
    action("sleep", "Stops it. It sleeps at once if all that it touches is at rest too.",
           [](auto& world, auto&, Index index) { request_sleep(world, index); });
    action("wake_up", "Wakes it, and the bodies that sleep with it.",
           [](auto& world, auto&, Index index) { wake(world, index); });
    action("reset_center_of_mass", "Makes it follow the colliders again.",
           [](auto& world, auto& body, Index index) {
               body.has_own_center = false, body_changed(world, index);
           });
    action("reset_inertia_tensor", "Makes it follow the colliders again.",
           [](auto& world, auto& body, Index index) {
               body.has_own_inertia = false, body_changed(world, index);
           });
    action("_remove", "", [](auto& world, auto&, Index index) { remove_body(world, index); });
}

// Sets a body's settings from the keywords that name them.
template <int N>
void parse_keywords(nb::dict keywords, Body<N>& body) {
    for (const auto [key, value] : keywords) {
        const std::string_view name = nb::str(key).c_str();
        const Setting* setting = std::ranges::find(body_settings<N>, name, &Setting::name);
        if (setting == std::end(body_settings<N>)) throw nb::type_error("a body has no such setting");
        if (value.is_none() && name == "angular_drag") continue;
        double numbers[3];
        parse_setting(*setting, value, N, numbers);
        setting->write(&body, numbers);
    }
}

// Returns the body and its collider, if it has one, as objects of the given classes, each with its id.
nb::tuple make_body(const WorldHandle& owner, nb::handle body_type, nb::handle collider_type,
                    const ShapeHandle* geometry, const Material& surface, nb::tuple given,
                    nb::dict keywords) {
    std::array<nb::handle, 11> arguments;
    if (given.size() != arguments.size()) throw nb::type_error("bodies are made by world.add_rigidbody");
    std::copy(given.begin(), given.end(), arguments.begin());
    release_dropped_definitions();
    const nb::object made = allocate<BodyHandle>(body_type);
    const nb::object part = geometry ? allocate<ColliderHandle>(collider_type) : nb::none();
    return owner.host->by_dimension([&]<int N>() {
        const auto [position, rotation, velocity, angular_velocity, mass, density, is_trigger, layer, name,
                    shape, material] = arguments;
        Body<N> body;
        body.pose = pose<N>(position, rotation);
        if (N == 2 && !rotation.is_none()) body.degrees = number(rotation, "rotation");
        if (!velocity.is_none()) body.velocity = vector<N>(velocity, "velocity");
        if (!angular_velocity.is_none())
            body.angular_velocity = angular<N>(angular_velocity, "angular_velocity");
        if (!mass.is_none() && !density.is_none()) throw nb::value_error("give mass or density, not both");
        if (!mass.is_none()) body.mass = number(mass, "mass", range::mass);
        if (!density.is_none()) body.density = number(density, "density", range::positive);
        Collider<N> collider;
        collider.material = surface;
        collider.is_trigger = flag(is_trigger, "is_trigger");
        collider.layer = std::uint8_t(whole_number(layer, "layer", 0, 31));
        body.angular_drag = owner.host->open<N>().settings.default_angular_drag;
        parse_keywords(keywords, body);
        if (geometry) shape_for(*geometry->get<N>(), !body.is_kinematic);
        const Definition of_body =
            make_definition({name, material, layer, collider.is_trigger ? Py_True : Py_False});
        const Definition of_part = geometry ? make_definition({nullptr, shape, material}) : nullptr;

        World<N>& world = owner.host->open<N>();
        collider.body = add_body(world, body, of_body);
        if (geometry) add_collider(world, collider, geometry->get<N>(), of_part);
        const Body<N>& added = world.bodies[collider.body];
        const Id id = added.id, part_id = geometry ? world.collider(added.first_collider).id : 0;
        fill(made, {owner.host, collider.body, id, of_body});
        if (geometry) fill(part, {owner.host, added.first_collider, part_id, of_part});
        return nb::make_tuple(made, id, part, part_id);
    });
}

}  // namespace

void bind_bodies(nb::module_& m) {
    nb::class_<BodyHandle> type(m, "Body", nb::is_generic(),
                                nb::sig("class Body(typing.Generic[V, R, A, B, C])"));
    m.def("add_body", &make_body, "world"_a, "body_type"_a, "collider_type"_a, "geometry"_a.none(),
          "surface"_a, "given"_a, "keywords"_a,
          nb::sig(
              "def add_body(world: object, body_type: type, collider_type: type, geometry: Geometry | None, "
              "surface: Surface, given: tuple[object, ...], keywords: object) -> tuple[typing.Any, int, "
              "typing.Any, int]"));
    Properties<BodyHandle> properties{type};
    properties.identity();
    bind_motion(properties);
    bind_mass(properties);
    properties.settings("is_kinematic");
    bind_internals(properties);
    m.attr("BODY_SETTINGS") = setting_types(body_settings<3>);

    bind_forces(type);
    bind_moves(type);
}

}  // namespace tumble
