// Rigid bodies: their creation, motion, mass properties and forces.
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

// Gives 0, not NaN, for an infinite mass at rest.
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
            b.degrees = value.second;
            turn_at_once(world, index, value.first);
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
        [](auto& world, auto& b) { return b.counted_rotation(render_pose(world, b).rotation); });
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
        [](auto&, auto& b) { return b.mass; }, parse::number<range::mass>,
        [](auto& world, auto& b, Index index, double value) {
            b.mass = value;
            b.density = 0;
            body_changed(world, index);
        });
    p.writable<OptionalNumber, OptionalNumber>(
        "density", "If set, the mass follows the colliders. kg/m³; in 2D, kg/m².",
        [](auto&, auto& b) { return b.density > 0 ? nb::float_(b.density) : nb::none(); },
        []<int N>(nb::handle value, const char* name) {
            return value.is_none() ? 0 : number(value, name, range::positive);
        },
        [](auto& world, auto& b, Index index, double value) {
            b.density = value;
            body_changed(world, index);
        });
    p.writable<VectorOut, VectorIn>(
        "center_of_mass", "In its own frame. Once set, it no longer follows the colliders.",
        [](auto&, auto& b) { return b.local_center; }, parse::point,
        [](auto& world, auto& b, Index index, auto value) {
            b.local_center = value;
            b.has_own_center = true;
            body_changed(world, index);
        });
    p.writable<AngularOut, VectorIn>(
        "inertia_tensor",
        "The principal moments; one number in 2D. Once set, they no longer follow the colliders. kg·m².",
        [](auto&, auto& b) { return b.inertia.moments; },
        []<int N>(nb::handle value, const char* name) { return angular<N>(value, name, range::mass); },
        [](auto& world, auto& b, Index index, auto value) {
            b.inertia.moments = value;
            b.has_own_inertia = true;
            body_changed(world, index);
        });
    p.writable<RotationOut, VectorIn>(
        "inertia_tensor_rotation", "The principal axes, in its own frame.",
        [](auto&, auto& b) { return b.inertia.axes; }, parse::rotation,
        [](auto& world, auto& b, Index index, auto value) {
            b.inertia.axes = value;
            b.has_own_inertia = true;
            body_changed(world, index);
        });
    p.read_only<FlagIn>("_has_own_center", "", [](auto&, auto& b) { return b.has_own_center; });
    p.read_only<FlagIn>("_has_own_inertia", "", [](auto&, auto& b) { return b.has_own_inertia; });
}

// The private members that the Python subclass uses.
void bind_internals(Properties<BodyHandle> p) {
    p.definition({"_name", "_material", "_layer", "_is_trigger"});
    p.writable<FlagIn, FlagIn>(
        "_enabled", "", [](auto&, auto& b) { return !b.is_suspended; }, parse::flag,
        [](auto& world, auto&, Index index, bool value) { set_suspended(world, index, !value); });
    p.type.def("_collider_ids", per_dimension([]<int N>(const BodyHandle& self, std::size_t most) {
                   std::vector<Id> ids;
                   const auto [world, body] = open_unfinished<N>(self, Access::read);
                   for (Index c = body.first_collider; c != none && ids.size() < most;
                        c = world.collider(c).next)
                       ids.push_back(world.collider(c).id);
                   return ids;
               }),
               "most"_a = none);
    p.type.def("_joint_ids", per_dimension([]<int N>(const BodyHandle& self) {
                   return joints_attached_to<N>(open_unfinished<N>(self).world, self.id, self.index);
               }));
    p.type.def("_listen", per_dimension([]<int N>(const BodyHandle& self, std::uint8_t events) {
                   World<N>& world = open<N>(self).world;
                   set_listeners(world, self.id, events);
                   world.colliders_of(self.index, [&](Index c) { update_listens(world, c); });
               }));
    p.type.def("_copy_settings", per_dimension([]<int N>(const BodyHandle& self, const BodyHandle& original) {
                   const Body<N> from = open<N>(original).record;
                   imitate_body(open<N>(self).world, self.index, from);
               }),
               nb::sig("def _copy_settings(self, original: object, /) -> None"));
    p.type.def("_explain_removal", [](const BodyHandle& self, std::string reason) {
        self.host->removal_reasons[self.id] = reason;
    });
}

using ModeIn = Typed<"ForceMode">;

ForceMode mode_of(nb::handle mode) { return choice<ForceMode>(mode, "mode", "a ForceMode"); }

void bind_forces(nb::class_<BodyHandle>& type) {
    const auto bind_force = [&](const char* name, bool is_torque, bool is_relative, const char* doc) {
        const char* argument = is_torque ? "torque" : "force";
        type.def(
            name,
            [=](const BodyHandle& self, VectorIn given, ModeIn mode) {
                self.host->by_dimension([&]<int N>() {
                    open_unfinished<N>(self);  // RemovedError takes precedence over a bad argument.
                    Vec<N> force = is_torque ? Vec<N>{} : vector<N>(given, argument);
                    Angular<N> torque = is_torque ? angular<N>(given, argument) : Angular<N>{};
                    const ForceMode how = mode_of(mode);
                    const auto [world, body] = open<N>(self);
                    if (is_relative) {
                        force = body.pose.rotation * force;
                        torque = turned(body.pose.rotation, torque);
                    }
                    add_wrench(world, self.index, force, torque, how);
                });
                self.report_edit("push", mode, is_torque ? nb::handle(Py_None) : given);
            },
            nb::arg(argument).none(), "mode"_a.none() = ForceMode::force, doc);
    };
    bind_force("add_force", false, false, "Pushes at the centre of mass, along world axes.");
    bind_force("add_torque", true, false, "Turns about world axes. N·m in the default mode.");
    bind_force("add_relative_force", false, true, "Pushes at the centre of mass, along its own axes.");
    bind_force("add_relative_torque", true, true, "Turns about its own axes.");
    type.def("add_force_at_position",
             per_dimension([]<int N>(const BodyHandle& self, VectorIn force, VectorIn position, ModeIn mode) {
                 const Vec<N> applied = vector<N>(force, "force");
                 const Vec<N> at = point<N>(position, "position");
                 const ForceMode how = mode_of(mode);
                 add_force_at(open<N>(self).world, self.index, applied, at, how);
                 self.report_edit("push", mode, force);
             }),
             "force"_a.none(), "position"_a.none(), "mode"_a.none() = ForceMode::force,
             "Pushes at a point in the world, which also turns it.");
    type.def(
        "add_explosion_force",
        per_dimension([]<int N>(const BodyHandle& self, NumberIn force, VectorIn position, NumberIn radius,
                                NumberIn lift, ModeIn mode) {
            const double strength = number(force, "force");
            const double fade_radius = number(radius, "radius", range::limit);
            const double up = number(lift, "upwards_modifier", range::coordinate);
            const Vec<N> origin = point<N>(position, "position");
            const ForceMode how = mode_of(mode);
            explode(open<N>(self).world, self.index, strength, origin, fade_radius, up, how);
            self.report_edit("push", mode, nb::handle(Py_None));
        }),
        "force"_a.none(), "position"_a.none(), "radius"_a.none() = 0.0, "upwards_modifier"_a.none() = 0.0,
        "mode"_a.none() = ForceMode::force,
        "Pushes its nearest point away from `position`, fading to nothing at `radius` (0: no fading).\n\n"
        "The push comes as if from `upwards_modifier` metres lower, which lifts things.");
}

void bind_methods(Properties<BodyHandle> p) {
    p.method("move_position", "position",
             "Travels there during the next step, pushing and carrying what it touches.", parse::point,
             []<int N>(World<N>& world, auto&, Index index, const Vec<N>& to) {
                 Target<N>& target = target_of<N>(world, index);
                 target.pose.position = to;
                 target.moves = true;
             });
    p.method("move_rotation", "rotation", "Turns to it during the next step, the short way round.",
             parse::rotation, []<int N>(World<N>& world, auto&, Index index, const Rotation<N>& to) {
                 Target<N>& target = target_of<N>(world, index);
                 target.pose.rotation = to;
                 target.turns = true;
             });
    p.method("get_point_velocity", "point", "The velocity of the body at a point in the world.", parse::point,
             [](auto&, auto& b, Index, auto at) -> VectorOut { return to_python(b.velocity_at(at)); });
    p.method("transform_point", "point", "A point of its own frame, in the world.", parse::point,
             [](auto&, auto& b, Index, auto at) -> VectorOut { return to_python(b.pose * at); });
    p.method("inverse_transform_point", "point", "A point of the world, in its own frame.", parse::point,
             [](auto&, auto& b, Index, auto at) -> VectorOut { return to_python(to_local(b.pose, at)); });

    p.action("drop_through",
             "Falls through the one-way platforms that it stands on. Returns whether there were any.",
             [](auto& world, auto&, Index index) { return drop_through(world, index); });
    p.action("sleep", "Stops it. It sleeps at once if all that it touches is at rest too.",
             [](auto& world, auto&, Index index) { request_sleep(world, index); });
    p.action("wake_up", "Wakes it, and the bodies that sleep with it.",
             [](auto& world, auto&, Index index) { wake(world, index); });
    p.action("reset_center_of_mass", "Makes it follow the colliders again.",
             [](auto& world, auto& b, Index index) {
                 b.has_own_center = false;
                 body_changed(world, index);
             });
    p.action("reset_inertia_tensor", "Makes it follow the colliders again.",
             [](auto& world, auto& b, Index index) {
                 b.has_own_inertia = false;
                 body_changed(world, index);
             });
    p.action("_remove", "", [](auto& world, auto&, Index index) { remove_body(world, index); });
}

// Returns (body, its id, collider, its id), as instances of the given classes. Without `geometry`, the
// collider is None and its id 0.
nb::tuple make_body(const WorldHandle& owner, nb::handle body_type, nb::handle collider_type,
                    const ShapeHandle* geometry, const Material& surface, nb::tuple given,
                    nb::dict keywords) {
    std::array<nb::handle, 11> arguments;
    if (given.size() != arguments.size()) throw nb::type_error("bodies are made by world.add_rigidbody");
    std::copy(given.begin(), given.end(), arguments.begin());
    release_dropped_definitions();
    const nb::object body_object = allocate<BodyHandle>(body_type);
    const nb::object collider_object = geometry ? allocate<ColliderHandle>(collider_type) : nb::none();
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
        parse_keywords(body_settings<N>, keywords, N, &body);
        // Raises for a shape that this body cannot have, before the world is changed.
        if (geometry) shape_for(*geometry->get<N>(), !body.is_kinematic);
        const Definition body_definition =
            make_definition({name, material, layer, collider.is_trigger ? Py_True : Py_False});
        const Definition collider_definition =
            geometry ? make_definition({nullptr, shape, material}) : nullptr;

        World<N>& world = owner.host->open<N>();
        collider.body = add_body(world, body, body_definition);
        if (geometry) add_collider(world, collider, geometry->get<N>(), collider_definition);
        const Body<N>& added = world.bodies[collider.body];
        const Id id = added.id;
        const Id collider_id = geometry ? world.collider(added.first_collider).id : 0;
        fill(body_object, {owner.host, collider.body, id, body_definition});
        if (geometry)
            fill(collider_object, {owner.host, added.first_collider, collider_id, collider_definition});
        return nb::make_tuple(body_object, id, collider_object, collider_id);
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
    bind_methods(properties);
}

}  // namespace tumble
