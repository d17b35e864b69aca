// Reads and writes many bodies of one world at once, as arrays with a row per body. Python checks the
// numbers.
#include "bindings/rows.h"
#include "dynamics/bodies.h"

namespace tumble {
namespace {

struct Group {
    std::shared_ptr<Host> host;
    std::vector<std::pair<Index, Id>> members;
};

// Calls visit(world, body index, row) for each member, once it is known that none was removed.
template <class Array, class Visit>
void for_each_row(const Group& group, Quantity what, const Array& array, Visit visit) {
    group.host->by_dimension([&]<int N>() {
        const int width = columns<N>(what);
        if (array.size() != group.members.size() * width)
            throw nb::value_error("the array needs a row for each body");
        World<N>& world = group.host->open<N>();
        for (const auto& [index, id] : group.members) {
            if (!exists<BodyHandle>(world, index, id)) raise_removed("group's body");
        }
        auto* row = array.data();
        for (const auto& [index, id] : group.members) {
            visit(world, index, row);
            row += width;
        }
    });
}

void read_group(const Group& group, Quantity what, Output out) {
    for_each_row(group, what, out,
                 [what](auto& world, Index index, double* row) { read_row(world.bodies[index], what, row); });
}

// Each row is a position and a quaternion, as they are drawn between steps. Only for 3D.
void read_render_poses(const Group& group, Output out) {
    if (!group.host->is_3d()) throw nb::type_error("the group must be of a 3D world");
    if (out.size() != group.members.size() * 7) throw nb::value_error("the array needs a row for each body");
    World<3>& world = group.host->open<3>();
    double* row = out.data();
    for (const auto& [index, id] : group.members) {
        if (!exists<BodyHandle>(world, index, id)) raise_removed("group's body");
        const Pose<3> pose = render_pose<3>(world, world.bodies[index]);
        put(row, pose.position);
        put(row + 3, pose.rotation);
        row += 7;
    }
}

void write_group(const Group& group, Quantity what, Input in) {
    for_each_row(group, what, in,
                 [what](auto& world, Index index, const double* row) { write_row(world, index, what, row); });
}

void add_group_forces(const Group& group, bool is_torque, Input in, Typed<"ForceMode"> given) {
    const ForceMode mode = choice<ForceMode>(given, "mode", "a ForceMode");
    for_each_row(group, is_torque ? Quantity::angular_velocity : Quantity::velocity, in,
                 [=](auto& world, Index index, const double* row) {
                     add_force_row(world, index, is_torque, row, mode);
                 });
}

}  // namespace

void bind_groups(nb::module_& m) {
    nb::enum_<Quantity>(m, "Quantity")
        .value("POSITION", Quantity::position)
        .value("ROTATION", Quantity::rotation)
        .value("VELOCITY", Quantity::velocity)
        .value("SPIN", Quantity::angular_velocity);
    nb::class_<Group>(m, "Group")
        .def(
            "__init__",
            [](Group* self, const WorldHandle& world, nb::iterable bodies) {
                Group group{world.host, {}};
                for (nb::handle item : bodies) {
                    const BodyHandle& body = nb::cast<const BodyHandle&>(item);
                    if (body.host != world.host) throw nb::value_error("a body belongs to another world");
                    group.members.emplace_back(body.index, body.id);
                }
                new (self) Group(std::move(group));
            },
            nb::sig("def __init__(self, world: object, bodies: collections.abc.Iterable[object], /) -> None"))
        .def("read", read_group, "what"_a, "out"_a.noconvert())
        .def("read_render_poses", read_render_poses, "out"_a.noconvert())
        .def("write", write_group)
        .def("push", add_group_forces, "is_torque"_a, "rows"_a, "mode"_a.none());
}

}  // namespace tumble
