// Ropes, cloth and soft solids. Python meshes them, and checks the arrays' shapes and numbers.
#include <nanobind/stl/vector.h>

#include "bindings/properties.h"
#include "bindings/rows.h"
#include "systems/soft/soft_body.h"

namespace tumble {
namespace {

using Indices = nb::ndarray<const Index, nb::c_contig, nb::device::cpu>;

struct SoftBodyHandle : Handle {
    static constexpr const char* noun = "soft body";
    template <int N>
    static SoftBody<N>* find(World<N>& world, Index index) {
        return find_record<SoftSystem<N>>(world, index);
    }
    static Definition& definition(auto& world, Index index) { return find(world, index)->definition; }
    template <int N>
    static SettingTable settings() {
        return soft_body_settings<N>;
    }
    template <int N>
    static void change(World<N>& world, Index index, const Setting& setting, const double* numbers) {
        SoftBody<N>& body = *find(world, index);
        double before;
        setting.read(&body, &before);
        setting.write(&body, numbers);
        if (before != *numbers) wake_soft_body(world, body);
    }
};

struct SoftMeshHandle {
    std::shared_ptr<const soft::Mesh> mesh;
};

template <class T>
Typed<"numpy.typing.NDArray[typing.Any]"> array_of(std::vector<T> values, std::size_t columns) {
    auto held = std::make_unique<std::vector<T>>(std::move(values));
    const nb::capsule owner(held.get(),
                            [](void* list) noexcept { delete static_cast<std::vector<T>*>(list); });
    std::vector<T>& list = *held.release();
    const std::size_t shape[] = {list.size() / max(columns, std::size_t(1)), columns};
    return nb::cast(nb::ndarray<nb::numpy, T>(list.data(), columns > 0 ? 2 : 1, shape, owner));
}

template <int N>
std::vector<double> numbers_of(const std::vector<Vec<N>>& vectors) {
    std::vector<double> numbers(N * vectors.size());
    if (!vectors.empty()) std::memcpy(numbers.data(), vectors.data(), numbers.size() * sizeof(double));
    return numbers;
}

template <int N>
std::vector<Vec<N>> vectors_of(const Input& rows, std::size_t count) {
    if (rows.size() != N * count) throw nb::value_error("there must be a row for each vertex");
    std::vector<Vec<N>> vectors(count);
    for (std::size_t i = 0; i < count; ++i) vectors[i] = take<Vec<N>>(rows.data() + N * i);
    return vectors;
}

std::span<const Index> checked(const Indices& indices, std::size_t count) {
    const std::span<const Index> all(indices.data(), indices.size());
    if (std::ranges::any_of(all, [&](Index i) { return i >= count; }))
        throw nb::index_error("an index is out of range");
    return all;
}

template <int N, class H>
Id living_id(const SoftBodyHandle& self, nb::handle given) {
    const H& other = nb::cast<const H&>(given);
    if (other.host != self.host || other.id == self.id)
        throw nb::value_error("it must be another thing of the same world");
    open<N>(other);
    return other.id;
}

void bind_meshes(nb::module_& m) {
    nb::class_<SoftMeshHandle>(m, "SoftMesh")
        .def("__init__",
             [](SoftMeshHandle* self, CountIn kind, const Input& points, const Indices& elements) {
                 const auto chosen = soft::Kind(whole_number(kind, "kind", 0, 2));
                 if (points.ndim() != 2 || points.shape(1) < 2 || points.shape(1) > 3)
                     throw nb::value_error("points must have 2 or 3 columns");
                 std::vector<Vec3> rest(points.shape(0));
                 const std::size_t n = points.shape(1);
                 for (std::size_t i = 0; i < points.size(); ++i) rest[i / n][int(i % n)] = points.data()[i];
                 new (self) SoftMeshHandle{soft::make_mesh(
                     chosen, int(n), std::move(rest), {elements.data(), elements.data() + elements.size()})};
             })
        .def_prop_ro("kind", [](const SoftMeshHandle& self) { return int(self.mesh->kind); })
        .def_prop_ro("measure", [](const SoftMeshHandle& self) { return self.mesh->measure; })
        .def_prop_ro("spacing", [](const SoftMeshHandle& self) { return self.mesh->spacing; })
        .def_prop_ro("size", [](const SoftMeshHandle& self) { return self.mesh->size; })
        .def_prop_ro("volume", [](const SoftMeshHandle& self) { return self.mesh->volume; })
        .def_prop_ro("vertex_count", [](const SoftMeshHandle& self) { return self.mesh->vertex_count(); })
        .def_prop_ro("element_count", [](const SoftMeshHandle& self) { return self.mesh->element_count(); })
        .def("points",
             [](const SoftMeshHandle& self) {
                 std::vector<double> numbers;
                 for (const Vec3& point : self.mesh->rest) {
                     for (int k = 0; k < self.mesh->dimensions; ++k) numbers.push_back(point[k]);
                 }
                 return array_of(std::move(numbers), self.mesh->dimensions);
             })
        .def(
            "elements",
            [](const SoftMeshHandle& self) { return array_of(self.mesh->elements, self.mesh->corner_count); })
        .def("mass_shares", [](const SoftMeshHandle& self) { return array_of(self.mesh->mass_shares, 0); })
        .def("facets", [](const SoftMeshHandle& self) {
            std::vector<Index> corners;
            for (const soft::Facet& facet : self.mesh->facets)
                corners.insert(corners.end(), facet.corners, facet.corners + self.mesh->facet_corners);
            return array_of(std::move(corners), self.mesh->facet_corners);
        });
}

void bind_vertices(nb::class_<SoftBodyHandle>& type) {
    type.def("positions", per_dimension([]<int N>(const SoftBodyHandle& self) {
                 return array_of(numbers_of(open<N>(self, Access::read).record.positions), N);
             }));
    type.def("previous_positions", per_dimension([]<int N>(const SoftBodyHandle& self) {
                 return array_of(numbers_of(open<N>(self, Access::read).record.previous_positions), N);
             }));
    type.def("velocities", per_dimension([]<int N>(const SoftBodyHandle& self) {
                 return array_of(numbers_of(open<N>(self, Access::read).record.velocities), N);
             }));
    type.def("set_positions", per_dimension([]<int N>(const SoftBodyHandle& self, const Input& rows) {
                 const auto [world, body] = open<N>(self);
                 body.positions = vectors_of<N>(rows, body.positions.size());
                 for (soft::Pin<N>& pin : body.pins)
                     pin.anchor = to_local(world.bodies[pin.body].pose, body.positions[pin.vertex]);
                 wake_soft_body(world, body);
                 soft_body_placed(body);
             }));
    type.def("set_velocities", per_dimension([]<int N>(const SoftBodyHandle& self, const Input& rows) {
                 const auto [world, body] = open<N>(self);
                 body.velocities = vectors_of<N>(rows, body.positions.size());
                 wake_soft_body(world, body);
             }));
    type.def("add_forces", per_dimension([]<int N>(const SoftBodyHandle& self, const Input& rows) {
                 const auto [world, body] = open<N>(self);
                 const std::vector<Vec<N>> added = vectors_of<N>(rows, body.positions.size());
                 body.forces.resize(added.size());
                 for (std::size_t i = 0; i < added.size(); ++i) body.forces[i] += added[i];
                 wake_soft_body(world, body);
             }));
}

void bind_pins(nb::class_<SoftBodyHandle>& type) {
    type.def("pin",
             per_dimension([]<int N>(const SoftBodyHandle& self, const Indices& vertices,
                                     const BodyHandle* to, const Input& points, bool are_local) {
                 if (to && to->host != self.host) throw nb::value_error("the body is in another world");
                 if (to) open<N>(*to);
                 const auto [world, body] = open<N>(self);
                 const Index holder = to ? to->index : ground;
                 const std::vector<Vec<N>> anchors = vectors_of<N>(points, vertices.size());
                 std::vector<soft::Pin<N>> pins;
                 for (Index vertex : checked(vertices, body.positions.size())) {
                     const Vec<N>& given = anchors[pins.size()];
                     pins.push_back({vertex, holder,
                                     are_local || !to ? given : to_local(world.bodies[holder].pose, given)});
                 }
                 set_pins(body, std::move(pins));
                 wake_soft_body(world, body);
             }),
             "vertices"_a, "to"_a.none(), "points"_a, "are_local"_a,
             nb::sig("def pin(self, vertices: object, to: object, points: object, are_local: bool) -> None"));
    type.def("unpin", per_dimension([]<int N>(const SoftBodyHandle& self, const Indices& vertices) {
                 const auto [world, body] = open<N>(self);
                 std::vector<bool> is_freed(body.positions.size());
                 for (Index vertex : checked(vertices, body.positions.size())) is_freed[vertex] = true;
                 std::erase_if(body.pins, [&](const soft::Pin<N>& pin) { return is_freed[pin.vertex]; });
                 wake_soft_body(world, body);
             }));
    type.def("pins",
             per_dimension([]<int N>(const SoftBodyHandle& self)->Typed<"list[tuple[int, int, typing.Any]]"> {
                 const auto [world, body] = open<N>(self, Access::read);
                 std::vector<std::tuple<Index, Id, Vec<N>>> pins;
                 for (const soft::Pin<N>& pin : body.pins)
                     pins.push_back({pin.vertex, world.bodies[pin.body].id, pin.anchor});
                 nb::list all;
                 for (const auto& [vertex, id, anchor] : pins)
                     all.append(nb::make_tuple(vertex, id, to_python(anchor)));
                 return all;
             }),
             "Each pin's vertex, its body's id or 0, and its anchor in that body's frame.");
}

}  // namespace

void bind_soft_bodies(nb::module_& m) {
    bind_meshes(m);
    nb::class_<SoftBodyHandle> type(m, "SoftBody");
    type.def(
        "__init__",
        [](SoftBodyHandle* self, const WorldHandle& into, const SoftMeshHandle& mesh, nb::dict settings,
           const Material& surface, nb::handle name, nb::handle material, nb::handle shape) {
            release_dropped_definitions();
            into.host->by_dimension([&]<int N>() {
                if (mesh.mesh->dimensions != N) throw nb::type_error("2D and 3D do not mix");
                SoftBody<N> body{.definition = make_definition({name, material, shape}),
                                 .mesh = mesh.mesh,
                                 .material = surface};
                parse_keywords(soft_body_settings<N>, settings, N, &body);
                for (const Vec3& point : mesh.mesh->rest) body.positions.push_back(from_padded<N>(point));
                World<N>& world = into.host->open<N>();
                const Index index = add_soft_body(world, std::move(body));
                new (self) SoftBodyHandle{{into.host, index, world.last_id}};
            });
        },
        "world"_a, "mesh"_a, "settings"_a, "surface"_a, "name"_a.none(), "material"_a, "shape"_a.none(),
        nb::sig("def __init__(self, world: object, mesh: SoftMesh, settings: dict[str, typing.Any], surface: "
                "Surface, "
                "name: str | None, material: object, shape: object) -> None"));
    type.def_prop_ro("mesh", per_dimension([]<int N>(const SoftBodyHandle& self) {
                         return SoftMeshHandle{open<N>(self, Access::read).record.mesh};
                     }));
    type.def("set_material", per_dimension([]<int N>(const SoftBodyHandle& self, const Material& surface,
                                                     nb::handle material) {
                 release_dropped_definitions();
                 const auto [world, body] = open<N>(self);
                 self.last_definition = body.definition = with_value(body.definition, 1, material);
                 body.material = surface;
                 wake_soft_body(world, body);
             }));
    type.def("tear", per_dimension([]<int N>(const SoftBodyHandle& self, const Indices& elements) {
                 const auto [world, body] = open<N>(self);
                 for (Index element : checked(elements, body.is_torn.size())) tear_element(body, element);
                 mark_torn(body);
                 wake_soft_body(world, body);
             }));
    type.def("is_torn", per_dimension([]<int N>(const SoftBodyHandle& self) {
                 return array_of(open<N>(self, Access::read).record.is_torn, 0);
             }));
    bind_vertices(type);
    bind_pins(type);

    m.attr("SOFT_BODY_SETTINGS") = setting_types(soft_body_settings<3>);
    Properties<SoftBodyHandle> p{type};
    p.identity();
    p.settings();
    p.definition({"name", "material", "shape"});
    p.action("remove", "", [](auto& world, auto&, Index index) { remove_soft_body(world, index); });
    p.action("wake_up", "", [](auto& world, auto& body, Index) { wake_soft_body(world, body); });
    using Ids = Typed<"list[int]">;
    p.read_only<FlagIn>("is_sleeping", "", [](auto&, auto& body) { return body.is_sleeping; });
    p.read_only<NumberIn>("substep", "s.", [](auto&, auto& body) { return rates_of(body).substep; });
    p.read_only<Ids>("tears", "", [](auto&, auto& body) { return body.tears; });
    p.read_only<Ids>("touching", "", [](auto&, auto& body) {
        std::vector<Id> ids;
        for (const auto& touch : body.touches) {
            if (!touch.is_trigger) ids.push_back(touch.other);
        }
        return ids;
    });
    type.def("listen", per_dimension([]<int N>(const SoftBodyHandle& self, std::uint8_t events) {
                 set_listeners(open<N>(self).world, self.id, events);
             }));
    type.def("ignore", per_dimension([]<int N>(const SoftBodyHandle& self, nb::handle other, bool ignores) {
                 const Id id =
                     nb::isinstance<SoftBodyHandle>(other) ? living_id<N, SoftBodyHandle>(self, other)
                     : nb::isinstance<BodyHandle>(other)   ? living_id<N, BodyHandle>(self, other)
                                                           : living_id<N, ColliderHandle>(self, other);
                 const auto [world, body] = open<N>(self);
                 for (const auto& pair : {std::pair(self.id, id), std::pair(id, self.id)})
                     ignores ? void(world.ignored.insert(pair)) : void(world.ignored.erase(pair));
                 wake_soft_body(world, body);
             }));
}

}  // namespace tumble
