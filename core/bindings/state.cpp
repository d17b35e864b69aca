// Snapshots in memory, the hash, and handles for the same things in another world.
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include "bindings/saved.h"
#include "state/hash.h"
#include "state/walk.h"

namespace tumble {
namespace {

// Every hashed reading, as (whose id, name, numbers).
struct Lister {
    static constexpr bool writes = false;
    nb::list rows;
    Id owner = 0;

    void about(Id id) { owner = id; }
    template <class T>
    void read(Role role, const char* name, T& value, Span) {
        if (role == Role::noted) return;
        std::vector<double> numbers;
        numbers_in(value, [&](auto x) { numbers.push_back(double(x)); });
        add(name, numbers);
    }
    void add(const char* name, const std::vector<double>& numbers) {
        rows.append(nb::make_tuple(owner, name, numbers));
    }
};

// The classes that hold a Handle and nothing more.
void require_handle_type(nb::handle type) {
    static const std::vector<nb::handle> kinds = [] {
        std::vector<nb::handle> found;
        for (const char* name : {"Body", "Collider", "Joint", "Character", "Vehicle"})
            found.push_back(nb::object(nb::module_::import_("tumble._core").attr(name)).release());
        return found;
    }();
    for (nb::handle kind : kinds) {
        if (PyType_Check(type.ptr()) &&
            PyType_IsSubtype((PyTypeObject*)type.ptr(), (PyTypeObject*)kind.ptr()))
            return;
    }
    throw nb::type_error("this is no body, collider, joint, character or vehicle");
}

void bind_handles(nb::module_& m) {
    m.def("slot_of", [](nb::handle thing) {
        require_handle_type(thing.type());
        if (!nb::inst_ready(thing)) throw nb::type_error("it belongs to no world");
        return nb::inst_ptr<Handle>(thing)->index;
    });
    m.def(
        "handle",
        [](nb::handle type, const WorldHandle& world, Index slot, Id id) {
            require_handle_type(type);
            if (id == 0) throw nb::value_error("nothing has the id 0");
            nb::object made = nb::inst_alloc(type);
            fill(made, {world.host, slot, id});
            return made;
        },
        nb::sig("def handle(kind: type, world: object, slot: int, id: int, /) -> typing.Any"));
}

}  // namespace

void bind_state(nb::module_& m) {
    bind_handles(m);
    nb::class_<Spares>(m, "Spares").def(nb::init<>());
    nb::class_<Saved>(m, "Saved")
        .def(
            "__init__",
            [](Saved* self, const WorldHandle& from, const Spares& spares) {
                from.host->by_dimension([&]<int N>() {
                    const World<N>& world = from.host->open<N>();
                    new (self) Saved(world, spares);
                });
            },
            nb::sig("def __init__(self, world: object, spares: Spares, /) -> None"))
        .def(
            "restore",
            [](Saved& self, const WorldHandle& into) {
                self.with_state([&]<int N>(State<N>& state) {
                    World<N>& world = into.host->open<N>();
                    restore(world, state);
                    world.last_id = max(world.last_id, self.last_id);
                });
            },
            nb::sig("def restore(self, world: object, /) -> None"))
        .def_prop_ro("nbytes",
                     [](Saved& self) { return self.with_state([](auto& state) { return bytes_in(state); }); })
        .def_prop_ro("time",
                     [](Saved& self) { return self.with_state([](auto& state) { return state.time; }); })
        .def("hash",
             [](Saved& self) { return self.with_state([](auto& state) { return state_hash(state); }); })
        .def("readings", [](Saved& self) {
            return self.with_state([]<int N>(State<N>& state)->Typed<"list[tuple[int, str, list[float]]]"> {
                Roster<N> roster(state);
                Lister lister;
                read_state(state, roster, lister);
                return lister.rows;
            });
        });
    m.def(
        "state_hash",
        [](const WorldHandle& self) {
            return self.host->by_dimension([&]<int N>() { return state_hash<N>(self.host->open<N>()); });
        },
        nb::sig("def state_hash(world: object, /) -> int"));
}

}  // namespace tumble
