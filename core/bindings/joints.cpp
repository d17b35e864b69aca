// Joints. Python's classes check their settings and turn them into frames and coordinates.
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include "bindings/properties.h"
#include "dynamics/joint_kinematics.h"
#include "dynamics/joints.h"

namespace tumble {
namespace {

// Fills `settings` from the tuple that Python's `coordinate` makes (physics/joints/design.py), which is in
// the same order, and returns the `feature` bits that they call for.
std::uint8_t read_coordinate_settings(nb::handle given, CoordinateSettings& settings) {
    auto x = nb::cast<std::vector<double>>(given);
    x.resize(sizeof settings / sizeof(float));
    float* out = &settings.low;
    for (std::size_t i = 0; i < x.size(); ++i)
        out[i] = float(i < 2 ? clamp(x[i], -1e15, 1e15) : clamp(x[i], -1e18, 1e18));
    const bool is_soft = settings.limit_stiffness > 0 || settings.limit_damping > 0;
    if (settings.low == settings.high && !is_soft) return feature::lock;
    const bool is_passive =
        settings.armature > 0 || settings.passive_damping > 0 || settings.passive_stiffness > 0;
    const bool has_spring = settings.stiffness > 0 || settings.damping > 0;
    const bool is_governed = has_spring && settings.max_speed > 0 && settings.max_speed < no_cap;
    const bool is_limited = x[0] > -infinity || x[1] < infinity;
    return std::uint8_t((!is_limited ? 0
                         : is_soft   ? feature::soft_limits
                                     : feature::hard_limits) |
                        (has_spring ? feature::spring : 0) | (is_governed ? feature::governor : 0) |
                        (settings.motor_cap > 0 ? feature::motor : 0) |
                        (settings.friction > 0 ? feature::friction : 0) |
                        (is_passive ? feature::passive : 0));
}

// Reads Python's `Design`. There the reference body is `b`, the second; in the core it is the first.
template <int N>
JointDesign<N> read_design(nb::handle given) {
    JointDesign<N> design;
    Joint<N>& joint = design.joint;
    JointKind& kind = design.kind;
    kind.is_gear = nb::cast<bool>(given.attr("is_gear"));
    for (int k = 0; k < 2; ++k)
        joint.frames[1 - k] = pose<N>(given.attr("anchors")[k], given.attr("rotations")[k]);
    for (auto [key, value] : nb::cast<nb::dict>(given.attr("coordinates"))) {
        const auto c = whole_number(key, "coordinate", 0, coordinate::count - 1);
        const bool exists = N == 3 || c < 2 || c == coordinate::twist || c == coordinate::radial;
        if (exists) kind.features[c] = read_coordinate_settings(value, design.settings[c]);
        // A gear that is quite free must still not be taken for one that has no coordinate.
        if (exists && kind.is_gear && !kind.features[c]) kind.features[c] = feature::passive;
    }
    follow_settings(joint, design.settings);
    kind.has_total_angle = nb::cast<bool>(given.attr("has_total_angle"));
    if (kind.features[coordinate::cone] == feature::lock && !kind.has_total_angle)
        throw nb::value_error("a cone cannot be locked");
    if (const nb::object pulleys = given.attr("pulleys"); !pulleys.is_none()) {
        for (int k = 0; k < 2; ++k) joint.pulleys[1 - k] = point<N>(pulleys[k], "pulley");
        kind.is_pulley = true;
    }
    kind.is_ball = N == 3 && !kind.is_gear && nb::cast<bool>(given.attr("is_ball"));
    kind.is_unbreakable = !nb::cast<bool>(given.attr("is_breakable"));
    kind.radial_axes = nb::cast<std::uint8_t>(given.attr("radial_axes"));
    bool is_round = nb::cast<bool>(given.attr("has_round_cap"));
    for (int k = 1; k < N; ++k) is_round &= kind.features[k] == kind.features[0];
    if (is_round) kind.round_cap_from = 0;
    for (int k = 0; k < 2; ++k) joint.cone[k] = number(given.attr("cone")[k], "cone", range::size);
    joint.ratio = number(given.attr("ratio"), "ratio");
    joint.counts_turns = nb::cast<bool>(given.attr("counts_turns"));
    joint.lets_collide = nb::cast<bool>(given.attr("enable_collision"));
    joint.ignores_static = nb::cast<bool>(given.attr("ignores_static"));
    joint.is_enabled = nb::cast<bool>(given.attr("is_enabled"));
    joint.break_force = nb::cast<double>(given.attr("break_force"));
    joint.break_torque = nb::cast<double>(given.attr("break_torque"));
    return design;
}

// For each coordinate, its spring's target and target speed, and its motor's speed.
using Tuning = std::optional<std::array<std::array<double, 3>, coordinate::count>>;

template <int N>
Tuning tuning_of(const JointHandle& handle) {
    World<N>& world = handle.host->open_unfinished<N>(Access::read);
    if (!exists<JointHandle>(world, handle.index, handle.id) || !world.joints[handle.index].is_tuned)
        return {};
    Tuning tuning{std::in_place};
    for (int c = 0; c < coordinate::count; ++c) {
        const CoordinateSettings& s = world.joint_blocks[handle.index].settings[c];
        (*tuning)[c] = {s.target, s.target_speed, s.motor_speed};
    }
    return tuning;
}

}  // namespace

void bind_joints(nb::module_& m) {
    nb::class_<JointHandle> type(m, "Joint");
    type.def(
        "__init__",
        [](JointHandle* self, const BodyHandle* a, const BodyHandle* b, nb::handle given,
           std::optional<std::pair<JointHandle, JointHandle>> hinges, nb::handle name, nb::handle settings) {
            release_dropped_definitions();
            const Definition definition = make_definition({name, settings});
            if (!a && !b) throw nb::value_error("a joint needs a body");
            const BodyHandle& first = a ? *a : *b;
            first.host->by_dimension([&]<int N>() {
                JointDesign<N> design = read_design<N>(given);
                if (design.kind.is_gear != hinges.has_value())
                    throw nb::value_error("only a gear has hinges");
                if (a && b && (b->host != a->host || b->index == a->index))
                    throw nb::value_error("a joint needs two bodies of one world");
                World<N>& world = open<N>(first).world;
                if (b) open<N>(*b);
                design.joint.bodies[0] = b ? b->index : ground;
                design.joint.bodies[1] = a ? a->index : ground;
                design.joint.owners[0] = b ? b->id : 0;
                design.joint.owners[1] = a ? a->id : 0;
                for (int k = 0; hinges && k < 2; ++k) {
                    const JointHandle& hinge = k ? hinges->second : hinges->first;
                    if (hinge.host != first.host || open<N>(hinge).record.is_broken)
                        throw nb::value_error("a gear's hinges must be whole, and of its world");
                    design.joint.hinges[k] = hinge.index;
                }
                const Index index = add_joint(world, design);
                world.joint_definitions[index] = definition;
                new (self) JointHandle{{first.host, index, world.joints[index].id, definition}};
            });
        },
        "a"_a.none(), "b"_a.none(), "design"_a, "hinges"_a.none(), "name"_a.none(), "settings"_a,
        nb::sig("def __init__(self, a: object, b: object, design: object, hinges: object, name: object, "
                "settings: object) -> None"));

    type.def("redesign",
             per_dimension([]<int N>(const JointHandle& self, nb::handle given, nb::handle settings) {
                 release_dropped_definitions();
                 const JointDesign<N> design = read_design<N>(given);
                 const auto [world, joint] = open<N>(self);
                 if (design.kind.is_gear != (joint.hinges[0] != none))
                     throw nb::value_error("only a gear has hinges");
                 const Definition next = with_value(world.joint_definitions[self.index], 1, settings);
                 if (!design.kind.is_gear || !joint.is_broken) redesign_joint(world, self.index, design);
                 self.last_definition = world.joint_definitions[self.index] = next;
             }));
    type.def("read", per_dimension([]<int N>(const JointHandle& self, nb::handle index) {
                 const int c = int(whole_number(index, "coordinate", 0, coordinate::radial));
                 const auto [world, joint] = open<N>(self);
                 const CoordinateValue current = read_coordinate(world, joint, c);
                 return std::pair(current.value, current.rate);
             }));
    type.def("push", per_dimension([]<int N>(const JointHandle& self, nb::handle index, double amount) {
                 const int c = int(whole_number(index, "coordinate", 0, coordinate::radial));
                 apply_joint_force(open<N>(self).world, self.index, c, amount);
             }));
    type.def("set_turns", per_dimension([]<int N>(const JointHandle& self, nb::handle given) {
                 const double angle = number(given, "angle", range::coordinate);
                 open<N>(self).record.angles[0] = angle;
             }),
             "Gives a new hinge the whole turns that bring its twist nearest to this angle. rad");
    type.def("tuning", per_dimension([]<int N>(const JointHandle& self) { return tuning_of<N>(self); }),
             "Each coordinate's target, target speed and motor speed, or None if they are as designed.");

    Properties<JointHandle> p{type};
    p.action("gear_ids", "", []<int N>(World<N>& world, Joint<N>& joint, Index) {
        return joints_attached_to<N>(world, joint.id, ground);
    });
    p.action("remove", "", [](auto& world, auto&, Index index) { remove_joint(world, index); });
    p.identity();
    p.definition({"name", "settings"});
    p.read_only<FlagIn>("is_broken", "", [](auto&, auto& joint) { return joint.is_broken; });
    p.read_only<Typed<"typing.Any">>("force", "", []<int N>(World<N>& world, Joint<N>& joint) {
        return reaction_force(world, Index(&joint - world.joints.data()));
    });
    p.read_only<Typed<"typing.Any">>("torque", "", []<int N>(World<N>& world, Joint<N>& joint) {
        return reaction_torque(world, Index(&joint - world.joints.data()));
    });
}

}  // namespace tumble
