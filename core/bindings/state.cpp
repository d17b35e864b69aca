// In-memory snapshots, the state hash, and handles to the counterparts of objects in another world.
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "bindings/saved.h"
#include "serialize/caches.h"
#include "serialize/fields.h"

namespace tumble {
namespace {

// Lists every hashed field as (its object's id, name, numbers).
struct FieldLister final : FieldVisitor {
    std::vector<std::tuple<Id, std::string, std::vector<double>>> rows;
    Id owner = 0;

    FieldLister() : FieldVisitor(false) {}
    void begin_object(Id id) override { owner = id; }
    void visit(const Field& field, std::span<double> numbers) override {
        if (field.role != Role::unhashed) visit_setting("", field.name, numbers);
    }
    void visit_setting(const char* prefix, const char* name, std::span<double> numbers) override {
        rows.emplace_back(owner, std::string(prefix) + name, std::vector(numbers.begin(), numbers.end()));
    }
};

// Accepts the classes whose native part is a Handle with no further members, and their subclasses.
void require_handle_type(nb::handle type) {
    static const std::vector<nb::handle> kinds = [] {
        std::vector<nb::handle> found;
        for (const char* name : {"Body", "Collider", "Joint", "Character", "Vehicle", "SoftBody"})
            found.push_back(nb::object(nb::module_::import_("tumble._core").attr(name)).release());
        return found;
    }();
    if (std::ranges::none_of(kinds, [&](nb::handle kind) { return is_subclass(type, kind); }))
        throw nb::type_error("this is no body, collider, joint, character, vehicle or soft body");
}

const Handle& handle_in(nb::handle object) {
    require_handle_type(object.type());
    if (!nb::inst_ready(object)) throw nb::type_error("it belongs to no world");
    return *nb::inst_ptr<Handle>(object);
}

void bind_handles(nb::module_& m) {
    m.def("slot_of", [](nb::handle object) { return handle_in(object).index; });
    m.def(
        "handle",
        [](nb::handle type, const WorldHandle& world, Index slot, Id id, nb::handle like) {
            require_handle_type(type);
            const Definition definition = like.is_none() ? nullptr : handle_in(like).last_definition;
            if (id == 0) throw nb::value_error("nothing has the id 0");
            nb::object made = nb::inst_alloc(type);
            fill(made, {world.host, slot, id, definition});
            return made;
        },
        "kind"_a, "world"_a, "slot"_a, "id"_a, "like"_a.none(),
        nb::sig("def handle(kind: type, world: object, slot: int, id: int, like: object) -> typing.Any"));
}

}  // namespace

void bind_state(nb::module_& m) {
    bind_handles(m);
    nb::class_<SpareStates>(m, "SpareStates").def(nb::init<>());
    nb::class_<SavedState>(m, "SavedState")
        .def(
            "__init__",
            [](SavedState* self, const WorldHandle& from, const SpareStates& spares) {
                from.host->with_world([&](const auto& world) { new (self) SavedState(world, spares); });
            },
            nb::sig("def __init__(self, world: object, spares: SpareStates, /) -> None"))
        .def("restore", per_dimension([]<int N>(SavedState& self, const WorldHandle& into) {
                 World<N>& world = into.host->open<N>();
                 restore(world, self.state<N>());
                 world.last_id = max(world.last_id, self.last_id);
             }),
             nb::sig("def restore(self, world: object, /) -> None"))
        .def_prop_ro("nbytes",
                     per_dimension([]<int N>(SavedState& self) { return bytes_in(self.state<N>()); }))
        .def_prop_ro("time", per_dimension([]<int N>(SavedState& self) { return self.state<N>().time; }))
        .def("hash", per_dimension([]<int N>(SavedState& self) { return state_hash(self.state<N>()); }))
        .def_prop_ro("lineage",
                     per_dimension([]<int N>(SavedState& self) { return lineage_of(self.state<N>()); }))
        .def_ro("last_id", &SavedState::last_id)
        .def("fields", per_dimension([]<int N>(SavedState& self) {
                 FieldLister lister;
                 visit_objects(self.state<N>(), lister);
                 return lister.rows;
             }));
    m.def("state_hash",
          per_dimension([]<int N>(const WorldHandle& self) { return state_hash(open<N>(self).world); }),
          nb::sig("def state_hash(world: object, /) -> int"));
}

}  // namespace tumble
