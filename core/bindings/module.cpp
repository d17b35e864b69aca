// The extension module's entry point, its enums, and the argument checks that it lends to Python.
#include "bindings/module.h"

#include "dynamics/impulses.h"

using namespace tumble;

namespace {

void bind_enums(nb::module_& m) {
    nb::enum_<ForceMode>(m, "ForceMode", "How a push is meant.")
        .value("FORCE", ForceMode::force, "N, over the next step.")
        .value("ACCELERATION", ForceMode::acceleration, "m/s², over the next step, whatever the mass.")
        .value("IMPULSE", ForceMode::impulse, "N·s, at once.")
        .value("VELOCITY_CHANGE", ForceMode::velocity_change, "m/s, at once, whatever the mass.");
    nb::enum_<Combine>(m, "Combine", "How two materials' values make one. Of two modes the higher wins.",
                       nb::is_arithmetic())
        .value("AVERAGE", Combine::average)
        .value("GEOMETRIC_MEAN", Combine::geometric_mean)
        .value("MINIMUM", Combine::minimum)
        .value("MULTIPLY", Combine::multiply)
        .value("MAXIMUM", Combine::maximum);
    nb::enum_<Constraints>(m, "Constraints",
                           "Frozen axes: the world's for position, the body's own for rotation.",
                           nb::is_flag())
        .value("NONE", Constraints(0))
        .value("FREEZE_POSITION_X", Constraints(frozen_position(0)))
        .value("FREEZE_POSITION_Y", Constraints(frozen_position(1)))
        .value("FREEZE_POSITION_Z", Constraints(frozen_position(2)))
        .value("FREEZE_ROTATION_X", Constraints(frozen_rotation(0)))
        .value("FREEZE_ROTATION_Y", Constraints(frozen_rotation(1)))
        .value("FREEZE_ROTATION_Z", Constraints(frozen_rotation(2)))
        .value("FREEZE_POSITION", Constraints(7))
        .value("FREEZE_ROTATION", Constraints(56))
        .value("FREEZE_ALL", Constraints(63));
    nb::enum_<Interpolation>(m, "Interpolation",
                             "What `render_position` and `render_rotation` show between steps.")
        .value("NONE", Interpolation::none)
        .value("INTERPOLATE", Interpolation::interpolate,
               "Between the last two steps: smooth, and one step late.")
        .value("EXTRAPOLATE", Interpolation::extrapolate, "Ahead along the velocity.");
    nb::enum_<Detection>(m, "CollisionDetection", "What a fast body is kept from passing through.")
        .value("DISCRETE", Detection::discrete, "Nothing.")
        .value("CONTINUOUS", Detection::continuous, "Static and kinematic colliders.")
        .value("CONTINUOUS_DYNAMIC", Detection::continuous_dynamic, "Every collider.")
        .value("CONTINUOUS_SPECULATIVE", Detection::speculative,
               "Every collider, by contacts made ahead of time, for spin too.");
    nb::enum_<Phase>(m, "Phase", "Where an event stands in a touch or an overlap.")
        .value("ENTER", Phase::enter)
        .value("STAY", Phase::stay)
        .value("EXIT", Phase::exit);
}

void bind_checks(nb::module_& m) {
    const auto check_number = [&](const char* function, const Range& range) {
        m.def(
            function, [&range](nb::handle value, const char* name) { return number(value, name, range); },
            "value"_a.none(), "name"_a);
    };
    check_number("check_size", range::size);
    check_number("check_finite", range::finite);
    check_number("check_not_negative", range::not_negative);
    check_number("check_share", range::share);
    m.def(
        "check_point",
        [](nb::handle value, const char* name, int dimensions) {
            return dimensions == 3 ? to_python(point<3>(value, name)) : to_python(point<2>(value, name));
        },
        "value"_a.none(), "name"_a, "dimensions"_a,
        nb::sig("def check_point(value: object, name: str, dimensions: int) -> typing.Any"));
    check_number("check_limit", range::limit);
    check_number("check_bound", range::bound);
    m.def(
        "check_rotation", [](nb::handle value, const char* name) { return rotation<3>(value, name); },
        "value"_a.none(), "name"_a);
    m.def(
        "check_sizes", [](nb::handle value, const char* name) { return vector<2>(value, name, range::size); },
        "value"_a.none(), "name"_a);
    m.def(
        "rounded_angle",
        [](nb::handle degrees) {
            return rotation_vector(rotation<2>(degrees, "angle")) * degrees_per_radian;
        },
        "What a 2D collider's rotation reads after it is set to this.");
    m.def("check_whole", whole_number, "value"_a.none(), "name"_a, "low"_a, "high"_a);
    m.def("check_flag", flag, "value"_a.none(), "name"_a);
}

}  // namespace

NB_MODULE(_core, m) {
    m.doc() = "Tumble's engine. Private: use the classes that `tumble` exports.";
    nb::set_leak_warnings(false);  // Types that hold constants of their own type outlive the interpreter.

    // Type variables for what differs by dimension: vector, rotation, angular quantity, body and collider.
    for (const char* name : {"V", "R", "A", "B", "C"}) m.attr(name) = nb::type_var(name);
    // A type must be bound before a default argument or a constant uses it. This is also the order of the
    // stub.
    constexpr std::array parts{
        bind_enums,      bind_checks,    bind_vectors,       bind_shapes,     bind_grids,    bind_world,
        bind_bodies,     bind_colliders, bind_hierarchy,     bind_transforms, bind_scripts,  bind_groups,
        bind_batches,    bind_joints,    bind_articulations, bind_characters, bind_vehicles, bind_soft_bodies,
        bind_inspection, bind_probe,     bind_state,         bind_storage,    bind_raster};
    for (const auto bind : parts) bind(m);
}
