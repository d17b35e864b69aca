// Many bodies at once, as arrays with a row for each. Python has checked the numbers.
#include <nanobind/ndarray.h>

#include <cstring>

#include "bindings/host.h"

namespace tumble {
namespace {

enum class Quantity { position, rotation, velocity, spin };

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

template <int N>
constexpr int columns(Quantity what) {
    return what == Quantity::rotation ? (N == 3 ? 4 : 1) : what == Quantity::spin ? (N == 3 ? 3 : 1) : N;
}

template <class T>
void put(double* row, const T& value) {
    std::memcpy(row, &value, sizeof value);
}

template <class T>
T take(const double* row) {
    if constexpr (std::is_same_v<T, Rotation<2>>) {
        return rotation_by(*row / degrees_per_radian);
    } else {
        T value;
        std::memcpy(&value, row, sizeof value);
        return value;
    }
}

using Output = nb::ndarray<double, nb::c_contig, nb::device::cpu>;
using Input = nb::ndarray<const double, nb::c_contig, nb::device::cpu>;

void read(const Group& group, Quantity what, Output out) {
    group.host->by_dimension([&]<int N>() {
        const World<N>& world = group.open<N>(out.size(), columns<N>(what));
        double* row = out.data();
        for (const auto& [index, id] : group.members) {
            const Body<N>& body = world.bodies[index];
            if (what == Quantity::position) put(row, body.pose.position);
            if (what == Quantity::rotation) put(row, body.shown_rotation());
            if (what == Quantity::velocity) put(row, body.velocity);
            if (what == Quantity::spin) put(row, body.spin);
            row += columns<N>(what);
        }
    });
}

void write(const Group& group, Quantity what, Input in) {
    group.host->by_dimension([&]<int N>() {
        World<N>& world = group.open<N>(in.size(), columns<N>(what));
        const double* row = in.data();
        for (const auto& [index, id] : group.members) {
            Body<N>& body = world.bodies[index];
            if (what == Quantity::position) teleport(world, index, {take<Vec<N>>(row), body.pose.rotation});
            if (what == Quantity::rotation)
                teleport(world, index, {body.pose.position, unit(take<Rotation<N>>(row))});
            if (what == Quantity::rotation && N == 2) body.degrees = *row;
            if (what == Quantity::velocity) body.velocity = take<Vec<N>>(row), velocity_changed(world, index);
            if (what == Quantity::spin) body.spin = take<Angular<N>>(row), velocity_changed(world, index);
            row += columns<N>(what);
        }
    });
}

void push(const Group& group, bool is_torque, Input in, Typed<"ForceMode"> mode) {
    const ForceMode how = choice<ForceMode>(mode, "mode", "a ForceMode");
    group.host->by_dimension([&]<int N>() {
        const int width = columns<N>(is_torque ? Quantity::spin : Quantity::velocity);
        World<N>& world = group.open<N>(in.size(), width);
        const double* row = in.data();
        for (const auto& [index, id] : group.members) {
            add_wrench<N>(world, index, is_torque ? Vec<N>{} : take<Vec<N>>(row),
                          is_torque ? take<Angular<N>>(row) : Angular<N>{}, how);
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
        .value("SPIN", Quantity::spin);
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
        .def("push", push, "is_torque"_a, "rows"_a, "mode"_a.none());
}

}  // namespace tumble
