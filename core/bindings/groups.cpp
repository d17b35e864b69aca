// Many bodies at once, as arrays with a row for each. Python has checked the numbers.
#include "bindings/rows.h"

namespace tumble {
namespace {

struct Group {
    std::shared_ptr<Host> host;
    std::vector<std::pair<Index, Id>> members;

    template <int N>
    World<N>& open(std::size_t numbers, std::size_t columns) const {
        if (numbers != members.size() * columns) throw nb::value_error("the array needs a row for each body");
        World<N>& world = host->open<N>();
        for (const auto& [index, id] : members) {
            if (!exists<BodyHandle>(world, index, id)) raise_removed("group's body");
        }
        return world;
    }
};

void read(const Group& group, Quantity what, Output out) {
    group.host->by_dimension([&]<int N>() {
        const World<N>& world = group.open<N>(out.size(), columns<N>(what));
        double* row = out.data();
        for (const auto& [index, id] : group.members) {
            read_row(world.bodies[index], what, row);
            row += columns<N>(what);
        }
    });
}

void write(const Group& group, Quantity what, Input in) {
    group.host->by_dimension([&]<int N>() {
        World<N>& world = group.open<N>(in.size(), columns<N>(what));
        const double* row = in.data();
        for (const auto& [index, id] : group.members) {
            write_row(world, index, what, row);
            row += columns<N>(what);
        }
    });
}

void push_group(const Group& group, bool is_torque, Input in, Typed<"ForceMode"> mode) {
    const ForceMode how = choice<ForceMode>(mode, "mode", "a ForceMode");
    group.host->by_dimension([&]<int N>() {
        const int width = columns<N>(is_torque ? Quantity::angular_velocity : Quantity::velocity);
        World<N>& world = group.open<N>(in.size(), width);
        const double* row = in.data();
        for (const auto& [index, id] : group.members) {
            push_row(world, index, is_torque, row, how);
            row += width;
        }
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
        .def("read", read, "what"_a, "out"_a.noconvert())
        .def("write", write)
        .def("push", push_group, "is_torque"_a, "rows"_a, "mode"_a.none());
}

}  // namespace tumble
