#include "bindings/colliders.h"

#include <nanobind/stl/pair.h>

namespace tumble {
namespace {

void bind_properties(nb::class_<ColliderHandle>& type) {
    Properties<ColliderHandle> p{type};
    const auto changed = [](auto& world, Index index) { collider_changed(world, index); };
    p.identity();
    p.field<VectorOut, VectorIn>("position", "In its body's frame, or in the world if it is static.",
                                 TUMBLE_FIELD(local.position), parse::point, changed);
    p.field<RotationOut, VectorIn>("rotation", "In its body's frame, or in the world if it is static.",
                                   TUMBLE_FIELD(local.rotation), parse::rotation, changed);
    p.field<FlagIn, FlagIn>("enabled", "A disabled collider touches nothing, and queries pass it by.",
                            TUMBLE_FIELD(enabled), parse::flag, changed);
    p.writing<FlagIn, FlagIn>(
        "is_trigger", "A trigger reports overlaps and stops nothing.",
        [](auto&, auto& c) { return c.is_trigger; }, parse::flag,
        [](auto& world, auto& c, Index index, bool value) {
            world.trigger_count += value - std::exchange(c.is_trigger, value);
            collider_changed(world, index);
        });
    p.field<CountIn, CountIn>(
        "_layer", "", TUMBLE_FIELD(layer),
        []<int N>(nb::handle value, const char*) {
            return std::uint8_t(whole_number(value, "layer", 0, 31));
        },
        changed);
    p.writing<VectorOut, VectorIn>(
        "surface_velocity", "How fast its surface runs, like a conveyor's belt, in its own frame. m/s.",
        [](auto&, auto& c) { return as<double>(c.surface_velocity); }, parse::point,
        [](auto& world, auto& c, Index index, auto value) {
            c.surface_velocity = as<float>(value);
            review_contacts(world, index);
        });
    p.field<FlagIn, FlagIn>(
        "one_way",
        "It holds only what comes down on its top: bodies pass through from below and from the sides.",
        TUMBLE_FIELD(is_one_way), parse::flag,
        [](auto& world, Index index) { review_contacts(world, index); });
    p.reading<Typed<"tuple[V, V]">>("_bounds", "", [](auto& world, auto& c) {
        const auto box = exact_bounds(*c.shape, frame_of(world.bodies[c.body].pose * c.local));
        return std::pair(box.low, box.high);
    });
}

}  // namespace

void bind_colliders(nb::module_& m) {
    nb::class_<ColliderHandle> type(m, "Collider", nb::is_generic(),
                                    nb::sig("class Collider(typing.Generic[V, R, A, B, C])"));
    type.def(
        "__init__",
        [](ColliderHandle* self, const WorldHandle& owner, const BodyHandle* body, const ShapeHandle& shape,
           OptionalVectorIn position, OptionalVectorIn rotation, const Material& material, FlagIn is_trigger,
           unsigned layer) {
            owner.host->by_dimension([&]<int N>() {
                Collider<N> collider = draft_collider<N>(material, is_trigger, layer);
                collider.local = pose<N>(position, rotation);
                if (body && body->host != owner.host)
                    throw nb::value_error("the body belongs to another world");
                World<N>& world = body ? open<N>(*body).world : owner.host->open<N>();
                if (body) collider.body = body->index;
                const Index index = add_collider(world, collider, shape.get<N>());
                new (self) ColliderHandle{{owner.host, index, world.collider(index).id}};
            });
        },
        "world"_a, "body"_a.none(), "shape"_a, "position"_a.none(), "rotation"_a.none(), "material"_a,
        "is_trigger"_a.none(), "layer"_a,
        nb::sig("def __init__(self, world: object, body: object, shape: Geometry, position: object, "
                "rotation: object, "
                "material: Surface, is_trigger: bool, layer: int) -> None"));
    bind_properties(type);

    const auto edit = [](const ColliderHandle& self, auto change) {
        self.host->by_dimension([&]<int N>() {
            const auto [world, collider] = open<N>(self);
            change(world, collider);
        });
    };
    type.def("_set_shape", [edit](const ColliderHandle& self, const ShapeHandle& given) {
        edit(self, [&]<int N>(World<N>& world, Collider<N>& collider) {
            collider.shape = shape_for(*given.get<N>(), world.is_dynamic(collider.body));
            world.space.given_shapes[self.index] = given.get<N>();
            collider_changed(world, self.index);
        });
    });
    type.def("_set_material", [edit](const ColliderHandle& self, const Material& material) {
        edit(self, [&](auto& world, auto& collider) {
            collider.material = material, review_contacts(world, self.index);
        });
    });
    type.def(
        "_attach",
        [](const ColliderHandle& self, const BodyHandle* body, OptionalVectorIn position,
           OptionalVectorIn rotation) {
            self.host->by_dimension([&]<int N>() {
                const Pose<N> local = pose<N>(position, rotation);
                if (body && body->host != self.host)
                    throw nb::value_error("the body belongs to another world");
                if (body) open<N>(*body);
                move_collider(open<N>(self).world, self.index, body ? body->index : ground, local);
            });
        },
        "body"_a.none(), "position"_a.none(), "rotation"_a.none(),
        nb::sig("def _attach(self, body: object, position: object, rotation: object) -> None"));
    type.def(
        "_set_effector",
        [](const ColliderHandle& self, int kind, OptionalVectorIn given, double strength, unsigned falloff,
           bool ignores_mass, double drag, double angular_drag, double level) {
            self.host->by_dimension([&]<int N>() {
                const Vec<N> push = given.is_none() ? Vec<N>{} : vector<N>(given, "the effector's vector");
                const auto [world, collider] = open<N>(self);
                collider.has_effector = true;
                review_contacts(world, self.index);  // Wakes what is in it.
                collider.has_effector = kind >= 0;
                world.effectors[self.index] = {typename Effector<N>::Kind(kind),
                                               push,
                                               strength,
                                               int(falloff % 3),
                                               ignores_mass,
                                               drag,
                                               angular_drag,
                                               level};
                if (kind < 0) world.effectors.erase(self.index);
            });
        },
        "kind"_a, "vector"_a.none() = nb::none(), "strength"_a = 0.0, "falloff"_a = 0,
        "ignores_mass"_a = false, "drag"_a = 0.0, "angular_drag"_a = 0.0, "level"_a = 0.0);
    type.def("_listen", [edit](const ColliderHandle& self, std::uint8_t events) {
        edit(self, [&](auto& world, auto& collider) { set_listens(world, collider, events); });
    });
    type.def("_remove", [edit](const ColliderHandle& self) {
        edit(self, [&](auto& world, auto&) { remove_collider(world, self.index); });
    });
}

}  // namespace tumble
