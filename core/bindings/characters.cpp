// Character controllers. Python makes the kinematic body and its capsule.
#include "bindings/host.h"
#include "kits/walk.h"

namespace tumble {
namespace {

// Its index is its body's.
struct CharacterHandle : Handle {
    static constexpr const char* noun = "character";
    template <int N>
    static Character<N>* find(World<N>& world, Index body) {
        const auto found = world.characters.find(body);
        return found == world.characters.end() ? nullptr : &found->second;
    }
};

template <int N>
nb::object to_tuple(const typename Character<N>::Hit& hit) {
    return nb::make_tuple(hit.id, to_python(hit.point), to_python(hit.normal));
}

template <int N>
const Convex<N>& capsule_of(const Shape<N>& shape) {
    if (!(shape.convex.radius > 0)) throw nb::value_error("a character's shape must be a capsule");
    return shape.convex;
}

template <int N>
auto open_active(const CharacterHandle& self) {
    const auto opened = open<N>(self);
    capsule_of(*opened.world.collider(opened.record.collider).shape);
    return opened;
}

void bind_properties(Properties<CharacterHandle> p) {
    const auto nothing = [](auto&, Index) {};
    const auto amount = parse::number(range::not_negative);
    p.identity();
    p.field<NumberIn, NumberIn>("step_offset", "", TUMBLE_FIELD(step_offset), amount, nothing);
    p.field<NumberIn, NumberIn>("skin_width", "", TUMBLE_FIELD(skin), parse::number(range::size), nothing);
    p.field<NumberIn, NumberIn>("min_ground_up", "", TUMBLE_FIELD(min_ground_up), parse::number(range::share),
                                nothing);
    p.field<NumberIn, NumberIn>("push_force", "", TUMBLE_FIELD(push_force), amount, nothing);
    p.field<NumberIn, NumberIn>("mass", "", TUMBLE_FIELD(mass), amount, nothing);
    p.field<NumberIn, NumberIn>("gravity_scale", "", TUMBLE_FIELD(gravity_scale),
                                parse::number(range::coordinate), nothing);
    p.field<NumberIn, NumberIn>("rise_speed", "", TUMBLE_FIELD(rise_speed), parse::number(range::coordinate),
                                nothing);
    p.field<FlagIn, FlagIn>("walks", "", TUMBLE_FIELD(walks), parse::flag, nothing);
    using Any = Typed<"typing.Any">;
    p.field<Any, VectorIn>("desired_velocity", "", TUMBLE_FIELD(desired_velocity), parse::point, nothing);
    p.reading<Any>("velocity", "", [](auto&, auto& c) { return c.velocity; });
    p.reading<FlagIn>("is_grounded", "", [](auto&, auto& c) { return c.is_grounded; });
    p.reading<CountIn>("flags", "", [](auto&, auto& c) { return c.flags; });
    p.reading<Any>("ground", "(collider id, point, normal) of what it last stood or slid on.",
                   []<int N>(World<N>&, Character<N> c) { return to_tuple<N>(c.ground); });
    p.reading<Any>("hits", "The same for what the last move met.", []<int N>(World<N>&, Character<N> c) {
        nb::list hits;
        for (const auto& hit : c.hits) hits.append(to_tuple<N>(hit));
        return hits;
    });
}

}  // namespace

void bind_characters(nb::module_& m) {
    nb::class_<CharacterHandle> type(m, "Character");
    type.def(
        "__init__",
        [](CharacterHandle* self, const BodyHandle& body) {
            body.host->by_dimension([&]<int N>() {
                const auto [world, record] = open<N>(body);
                if (!record.is_kinematic || record.first_collider == none ||
                    world.characters.contains(body.index)) {
                    throw nb::value_error("a character needs a kinematic body of its own, with a capsule");
                }
                capsule_of(*world.collider(record.first_collider).shape);
                Character<N>& character = world.characters[body.index];
                character.id = ++world.last_id, character.collider = record.first_collider;
                character.settled_position = record.pose.position;
                new (self) CharacterHandle{{body.host, body.index, character.id}};
            });
        },
        nb::sig("def __init__(self, body: object, /) -> None"));
    bind_properties({type});

    type.def(
        "move",
        [](const CharacterHandle& self, VectorIn given) {
            self.host->by_dimension([&]<int N>() {
                const Vec<N> displacement = point<N>(given, "displacement");
                const auto [world, character] = open_active<N>(self);
                Walk<N>(world, character).move(displacement);
            });
        },
        "displacement"_a.none());
    type.def(
        "simple_move",
        [](const CharacterHandle& self, VectorIn given) {
            self.host->by_dimension([&]<int N>() {
                const Vec<N> velocity = point<N>(given, "velocity");
                const auto [world, character] = open_active<N>(self);
                Walk<N>(world, character).simple_move(velocity, world.settings.fixed_delta_time);
            });
        },
        "velocity"_a.none());
    type.def(
        "place",
        [](const CharacterHandle& self, VectorIn given) {
            self.host->by_dimension([&]<int N>() {
                const Vec<N> position = point<N>(given, "position");
                const auto [world, character] = open<N>(self);
                teleport(world, self.index, {position, world.bodies[self.index].pose.rotation});
                character.settled_position = position, character.is_grounded = false,
                character.dropping_through = 0;
                character.rise_speed = 0, character.drift = {};
            });
        },
        "position"_a.none());
    type.def(
        "room_for",
        [](const CharacterHandle& self, const ShapeHandle& capsule) {
            return self.host->by_dimension([&]<int N>()->Typed<"typing.Any"> {
                const auto [world, character] = open_active<N>(self);
                Vec<N> center;
                return has_room(world, character, capsule_of(*capsule.get<N>()), center) ? to_python(center)
                                                                                         : nb::none();
            });
        },
        "The centre that this capsule would have with its feet in place, or None if it does not fit.");
    type.def("drop_through", [](const CharacterHandle& self) {
        return self.host->by_dimension([&]<int N>() {
            const auto [world, character] = open<N>(self);
            const Collider<N>* floor = character.is_grounded ? collider_of(world, character.ground) : nullptr;
            if (floor && floor->is_one_way)
                character.dropping_through = floor->id, character.is_grounded = false;
            return floor && floor->is_one_way;
        });
    });
}

}  // namespace tumble
