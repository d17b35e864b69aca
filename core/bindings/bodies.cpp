#include "bindings/colliders.h"
#include "world/queries.h"

namespace tumble {
namespace {

const auto parse_constraints = []<int N>(nb::handle value, const char* name) {
    return std::uint8_t(unsigned(choice<Constraints>(
                            value, name, "made of Constraints, such as Constraints.FREEZE_ROTATION")) &
                        63);
};
const auto parse_interpolation = parse::choice<Interpolation>("an Interpolation");
const auto parse_detection = parse::choice<Detection>("a CollisionDetection");
const auto parse_area = []<int N>(nb::handle value, const char* name) {
    return value.is_none() ? -1 : number(value, name, range::not_negative);
};

nb::object or_none(bool is_there, double value) { return is_there ? nb::float_(value) : nb::none(); }

// What is drawn between steps.
template <int N>
Pose<N> render_pose(const World<N>& world, const Body<N>& body) {
    if (body.interpolation == Interpolation::none) return body.pose;
    const double dt = world.settings.fixed_delta_time, share = min(world.unspent_time / dt, 1.0);
    Vec<N> center = body.center + body.velocity * (share * dt);
    Rotation<N> rotation = rotation_by(body.spin * (share * dt)) * body.pose.rotation;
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
    const auto pushed = [](auto& world, Index index) { velocity_changed(world, index); };
    p.writing<VectorOut, VectorIn>(
        "position", "Setting it teleports. m.", [](auto&, auto& b) { return b.pose.position; }, parse::point,
        [](auto& world, auto& b, Index index, auto value) {
            teleport(world, index, {value, b.pose.rotation});
        });
    p.writing<RotationOut, VectorIn>(
        "rotation", "Setting it teleports. A quaternion; in 2D, degrees, counting whole turns.",
        [](auto&, auto& b) { return b.shown_rotation(); },
        []<int N>(nb::handle value, const char* name) {
            return std::pair(rotation<N>(value, name), N == 2 ? number(value, name) : 0);
        },
        [](auto& world, auto& b, Index index, auto value) {
            b.degrees = value.second, teleport(world, index, {b.pose.position, value.first});
        });
    p.field<VectorOut, VectorIn>("velocity", "Of the centre of mass. m/s.", TUMBLE_FIELD(velocity),
                                 parse::vector, pushed);
    p.field<AngularOut, VectorIn>("angular_velocity", "About world axes. rad/s.", TUMBLE_FIELD(spin),
                                  parse::angular, pushed);
    p.reading<VectorOut>("world_center_of_mass", "", [](auto&, auto& b) { return b.center; });
    p.reading<VectorOut>("render_position", "Where to draw it after `world.advance`.",
                         [](auto& world, auto& b) { return render_pose(world, b).position; });
    p.reading<RotationOut>(
        "render_rotation", "How to draw it after `world.advance`.",
        [](auto& world, auto b) { return b.pose = render_pose(world, b), b.shown_rotation(); });
    p.reading<VectorOut>(
        "acceleration", "The change of velocity over the last step. m/s².", [](auto& world, auto& b) {
            return as<double>(as<float>(b.velocity) - b.previous_velocity) * inverse_or_zero(world.last_dt);
        });
    p.reading<VectorOut>("momentum", "kg·m/s.", []<int N>(World<N>&, Body<N>& b) {
        Vec<N> momentum;
        for (int k = 0; k < N; ++k) momentum[k] = times_mass(b.mass, b.velocity[k]);
        return momentum;
    });
    p.reading<AngularOut>("angular_momentum", "About its centre of mass. kg·m²/s.", [](auto&, auto& b) {
        double energy;
        return momentum_of_spin(b, energy);
    });
    p.reading<NumberIn>("kinetic_energy", "Of moving and of turning. J.", [](auto&, auto& b) {
        double energy;
        momentum_of_spin(b, energy);
        return energy + times_mass(b.mass, length_squared(b.velocity) / 2);
    });
    p.reading<FlagIn>("is_sleeping", "", [](auto& world, auto& b) {
        return !world.graph.is_awake(Index(&b - world.bodies.data()));
    });
}

void bind_mass(Properties<BodyHandle> p) {
    p.writing<NumberIn, NumberIn>(
        "mass", "kg. Nothing moves a body of infinite mass, not even gravity.",
        [](auto&, auto& b) { return b.mass; }, parse::number(range::mass),
        [](auto& world, auto& b, Index index, double value) {
            b.mass = value, b.density = 0;
            body_changed(world, index);
        });
    p.writing<OptionalNumber, OptionalNumber>(
        "density", "If set, the mass follows the colliders. kg/m³; in 2D, kg/m².",
        [](auto&, auto& b) { return or_none(b.density > 0, b.density); },
        []<int N>(nb::handle value, const char* name) {
            return value.is_none() ? 0 : number(value, name, range::positive);
        },
        [](auto& world, auto& b, Index index, double value) {
            b.density = value, body_changed(world, index);
        });
    p.writing<VectorOut, VectorIn>(
        "center_of_mass", "In its own frame. Once set, it no longer follows the colliders.",
        [](auto&, auto& b) { return b.local_center; }, parse::point,
        [](auto& world, auto& b, Index index, auto value) {
            b.local_center = value, b.has_own_center = true;
            body_changed(world, index);
        });
    p.writing<AngularOut, VectorIn>(
        "inertia_tensor",
        "The principal moments; one number in 2D. Once set, they no longer follow the colliders. kg·m².",
        [](auto&, auto& b) { return b.inertia.moments; },
        []<int N>(nb::handle value, const char* name) { return angular<N>(value, name, range::mass); },
        [](auto& world, auto& b, Index index, auto value) {
            b.inertia.moments = value, b.has_own_inertia = true;
            body_changed(world, index);
        });
    p.writing<RotationOut, VectorIn>(
        "inertia_tensor_rotation", "The principal axes, in its own frame.",
        [](auto&, auto& b) { return b.inertia.axes; }, parse::rotation,
        [](auto& world, auto& b, Index index, auto value) {
            b.inertia.axes = value, b.has_own_inertia = true;
            body_changed(world, index);
        });
}

void bind_settings(Properties<BodyHandle> p) {
    const auto wakes = [](auto& world, Index index) { wake(world, index), mark_stale(world, index); };
    const auto amount = parse::number(range::not_negative);
    p.field<NumberIn, NumberIn>("drag", "Each step multiplies the velocity by 1 - drag·dt. 1/s.",
                                TUMBLE_FIELD(drag), amount, wakes);
    p.field<NumberIn, NumberIn>("angular_drag", "Each step multiplies the spin by 1 - angular_drag·dt. 1/s.",
                                TUMBLE_FIELD(angular_drag), amount, wakes);
    p.field<NumberIn, NumberIn>("drag_coefficient", "C in the air's drag, ½ρ·C·A·v².",
                                TUMBLE_FIELD(drag_coefficient), amount, wakes);
    p.writing<OptionalNumber, OptionalNumber>(
        "drag_area", "A in the air's drag; None takes the colliders' outlines. m².",
        [](auto&, auto& b) { return or_none(b.drag_area >= 0, b.drag_area); }, parse_area,
        [](auto& world, auto& b, Index index, double value) { b.drag_area = value, wake(world, index); });
    p.field<NumberIn, NumberIn>("gravity_scale", "", TUMBLE_FIELD(gravity_scale),
                                parse::number(range::finite), wakes);
    p.field<NumberIn, NumberIn>("max_angular_velocity", "rad/s.", TUMBLE_FIELD(max_spin),
                                parse::number(range::limit), wakes);
    p.field<FlagIn, FlagIn>("use_gravity", "", TUMBLE_FIELD(use_gravity), parse::flag, wakes);
    p.field<Typed<"Interpolation">, Typed<"Interpolation">>("interpolation", "", TUMBLE_FIELD(interpolation),
                                                            parse_interpolation, [](auto&, Index) {});
    p.field<Typed<"CollisionDetection">, Typed<"CollisionDetection">>(
        "collision_detection", "", TUMBLE_FIELD(detection), parse_detection, wakes);
    p.writing<Typed<"Constraints">, Typed<"Constraints">>(
        "constraints", "The frozen axes.", [](auto&, auto& b) { return Constraints(b.frozen); },
        parse_constraints,
        [](auto& world, auto& b, Index index, std::uint8_t value) {
            b.frozen = value;
            body_changed(world, index);
        });
    p.writing<FlagIn, FlagIn>(
        "_enabled", "", [](auto&, auto& b) { return !b.is_suspended; }, parse::flag,
        [](auto& world, auto&, Index index, bool value) { set_suspended(world, index, !value); });
    p.writing<FlagIn, FlagIn>(
        "_is_kinematic", "", [](auto&, auto& b) { return b.is_kinematic; },
        []<int N>(nb::handle value, const char*) { return flag(value, "is_kinematic"); },
        [](auto& world, auto&, Index index, bool value) { set_kinematic(world, index, value); });
}

using ModeIn = Typed<"ForceMode">;

ForceMode mode_of(nb::handle mode) { return choice<ForceMode>(mode, "mode", "a ForceMode"); }

template <int N>
void explode(World<N>& world, Index index, double force, const Vec<N>& origin, double radius, double lift,
             ForceMode mode) {
    const Body<N>& body = world.bodies[index];
    sync(world, world.settings.fixed_delta_time);
    const auto nearest_to = [&](const Vec<N>& from) {
        Hit<N> best;
        world.colliders_of(index, [&](Index c) {
            if (world.collider(c).enabled && !world.collider(c).is_trigger)
                best.keep_nearer(closest_point(world.collider(c), from, infinity));
        });
        return best.collider ? best.point : body.center;
    };
    const double strength = radius > 0 ? max(1 - length(nearest_to(origin) - origin) / radius, 0.0) : 1;
    Vec<N> up{};
    up.y = N == 2 && world.settings.gravity.y > 0 ? -1 : 1;
    const Vec<N> source = origin - up * lift;
    Vec<N> point = nearest_to(source);
    if (length(point - source) < 1e-9) point = body.center;
    const Vec<N> away = length(point - source) < 1e-9 ? up : unit(point - source);
    add_force_at(world, index, away * (force * strength), point, mode);
}

void bind_forces(nb::class_<BodyHandle>& type) {
    const auto push = [&](const char* name, bool is_torque, bool is_relative, const char* doc) {
        const char* argument = is_torque ? "torque" : "force";
        type.def(
            name,
            [=](const BodyHandle& self, VectorIn given, ModeIn mode) {
                self.host->by_dimension([&]<int N>() {
                    Vec<N> force = is_torque ? Vec<N>{} : vector<N>(given, argument);
                    Angular<N> torque = is_torque ? angular<N>(given, argument) : Angular<N>{};
                    const ForceMode how = mode_of(mode);
                    const auto [world, body] = open<N>(self);
                    if (is_relative)
                        force = body.pose.rotation * force, torque = turned(body.pose.rotation, torque);
                    add_wrench(world, self.index, force, torque, how);
                });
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

// Returns the body and its collider, if it has one, as objects of the given classes, each with its id.
nb::tuple make_body(const WorldHandle& owner, nb::handle body_type, nb::handle collider_type,
                    const ShapeHandle* shape, const Material& material, nb::tuple given) {
    if (given.size() != 18) throw nb::type_error("bodies are made by world.add_rigidbody");
    const nb::object made = allocate<BodyHandle>(body_type);
    const nb::object part = shape ? allocate<ColliderHandle>(collider_type) : nb::none();
    return owner.host->by_dimension([&]<int N>() {
        Py_ssize_t count = 0;
        const auto next = [&] { return nb::handle(PyTuple_GET_ITEM(given.ptr(), count++)); };
        Body<N> body;
        const nb::handle position = next(), rotation = next(), velocity = next(), spin = next(),
                         mass = next(), density = next();
        body.pose = pose<N>(position, rotation);
        if (N == 2 && !rotation.is_none()) body.degrees = number(rotation, "rotation");
        if (!velocity.is_none()) body.velocity = vector<N>(velocity, "velocity");
        if (!spin.is_none()) body.spin = angular<N>(spin, "angular_velocity");
        if (!mass.is_none() && !density.is_none()) throw nb::value_error("give mass or density, not both");
        if (!mass.is_none()) body.mass = number(mass, "mass", range::mass);
        if (!density.is_none()) body.density = number(density, "density", range::positive);
        const nb::handle is_trigger = next();
        Collider<N> collider =
            draft_collider<N>(material, is_trigger, unsigned(whole_number(next(), "layer", 0, 31)));
        body.drag = number(next(), "drag", range::not_negative);
        body.angular_drag = number(next(), "angular_drag", range::not_negative);
        body.drag_coefficient = number(next(), "drag_coefficient", range::not_negative);
        body.drag_area = parse_area.operator()<N>(next(), "drag_area");
        body.use_gravity = flag(next(), "use_gravity");
        body.gravity_scale = number(next(), "gravity_scale");
        body.is_kinematic = flag(next(), "is_kinematic");
        body.frozen = parse_constraints.operator()<N>(next(), "constraints");
        body.interpolation = parse_interpolation.operator()<N>(next(), "interpolation");
        body.detection = parse_detection.operator()<N>(next(), "collision_detection");
        if (shape) shape_for(*shape->get<N>(), !body.is_kinematic);

        World<N>& world = owner.host->open<N>();
        collider.body = add_body(world, body);
        if (shape) add_collider(world, collider, shape->get<N>());
        const Body<N>& added = world.bodies[collider.body];
        const Id id = added.id, part_id = shape ? world.collider(added.first_collider).id : 0;
        fill(made, {owner.host, collider.body, id});
        if (shape) fill(part, {owner.host, added.first_collider, part_id});
        return nb::make_tuple(made, id, part, part_id);
    });
}

}  // namespace

void bind_bodies(nb::module_& m) {
    nb::class_<BodyHandle> type(m, "Body", nb::is_generic(),
                                nb::sig("class Body(typing.Generic[V, R, A, B, C])"));
    m.def("add_body", &make_body, "world"_a, "body_type"_a, "collider_type"_a, "shape"_a.none(), "material"_a,
          "settings"_a,
          nb::sig(
              "def add_body(world: object, body_type: type, collider_type: type, shape: Geometry | None, "
              "material: Surface, settings: tuple[object, ...]) -> tuple[typing.Any, int, typing.Any, int]"));
    Properties<BodyHandle> properties{type};
    properties.identity();
    bind_motion(properties);
    bind_mass(properties);
    bind_settings(properties);
    bind_forces(type);
    bind_moves(type);
}

}  // namespace tumble
