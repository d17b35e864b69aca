// Character controllers. Python makes the kinematic body and its capsule.
#include "bindings/properties.h"
#include "dynamics/proxies.h"
#include "systems/character/controller.h"
#include "systems/character/ground.h"

namespace tumble {
namespace {

// `index` is that of the character's body.
struct CharacterHandle : Handle {
    static constexpr const char* noun = "character";
    template <int N>
    static Character<N>* find(World<N>& world, Index body) {
        return find_record<CharacterSystem<N>>(world, body);
    }
    template <int N>
    static SettingTable settings() {
        return character_settings<N>;
    }
    static void change(auto& world, Index body, const Setting& setting, const double* numbers) {
        setting.write(find(world, body), numbers);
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

// The user may have replaced the collider's shape since the character was made.
template <int N>
void require_capsule(const World<N>& world, const Character<N>& character) {
    capsule_of(*world.collider(character.collider).shape);
}

void bind_properties(Properties<CharacterHandle> p) {
    using Any = Typed<"typing.Any">;
    p.identity();
    p.settings();
    p.read_only<Any>("position", "", [](auto& world, auto& c) { return center_of(world, c); });
    p.read_only<Any>("unit_up", "Its own up, or else the world's.",
                     [](auto& world, auto& c) { return up_of(world, c); });
    p.read_only<Any>("velocity", "", [](auto&, auto& c) { return c.velocity; });
    p.read_only<FlagIn>("is_grounded", "", [](auto&, auto& c) { return c.is_grounded; });
    p.read_only<CountIn>("flags", "", [](auto&, auto& c) { return c.flags; });
    // These two take a copy, because creating Python objects can run code that changes the world.
    p.read_only<Any>("ground",
                     "(collider id, point, normal) of what it stands or slides on; the id is 0 in the air.",
                     []<int N>(World<N>&, Character<N> c) { return to_tuple<N>(c.ground); });
    p.read_only<Any>("hits", "The same for what the last move met.", []<int N>(World<N>&, Character<N> c) {
        nb::list hits;
        for (const auto& hit : c.hits) hits.append(to_tuple<N>(hit));
        return hits;
    });
}

}  // namespace

void bind_characters(nb::module_& m) {
    m.def(
        "up_in",
        [](const WorldHandle& self) {
            return self.host->with_world(
                [](auto& world)->Typed<"typing.Any"> { return to_python(up_in(world)); });
        },
        nb::sig("def up_in(world: object, /) -> typing.Any"));
    nb::class_<CharacterHandle> type(m, "Character");
    m.attr("CHARACTER_SETTINGS") = setting_types(character_settings<3>);
    type.def(
        "__init__",
        [](CharacterHandle* self, const ColliderHandle& capsule) {
            capsule.host->by_dimension([&]<int N>() {
                const auto [world, collider] = open<N>(capsule);
                const Index body = collider.body;
                if (body == ground || !world.bodies[body].is_kinematic || CharacterHandle::find(world, body))
                    throw nb::value_error("a character needs a kinematic body of its own");
                capsule_of(*collider.shape);
                Character<N>& character = world.systems.template get<CharacterSystem<N>>().records[body];
                character.id = ++world.last_id;
                character.collider = capsule.index;
                character.knock_threshold *= world.space.metre;
                character.settled_position = world.bodies[body].pose.position;
                new (self) CharacterHandle{{capsule.host, body, character.id}};
            });
        },
        nb::sig("def __init__(self, capsule: object, /) -> None"));
    Properties<CharacterHandle> p{type};
    bind_properties(p);
    type.def_static("id_on", &id_of_record_on<CharacterHandle>, nb::sig("def id_on(body: object, /) -> int"));

    p.method("move", "displacement", "", parse::point, [](auto& world, auto& c, Index, auto displacement) {
        require_capsule(world, c);
        move_character(world, c, displacement);
    });
    type.def(
        "simple_move",
        [](const CharacterHandle& self, VectorIn given, NumberIn seconds) {
            self.host->by_dimension([&]<int N>() {
                const Vec<N> velocity = point<N>(given, "velocity");
                const double dt = number(seconds, "the move's duration", range::not_negative);
                const auto [world, character] = open<N>(self);
                require_capsule(world, character);
                if (dt > 1e-12)
                    walk_character(world, character, velocity, dt);  // A paused frame has no length.
            });
        },
        nb::arg().none(), nb::arg());
    p.method("change_up", "up", "Sets `up`, and turns its body likewise.", parse::vector,
             [](auto& world, auto& c, Index, auto up) { change_up(world, c, up); });
    p.action("align_capsule", "", [](auto& world, auto& c, Index) { align_capsule(world, c); });
    p.method("place", "position", "", parse::point, [](auto& world, auto& c, Index body, auto position) {
        place_character(world, body, c, position);
    });
    type.def(
        "shift",
        [](const CharacterHandle& self, VectorIn given) {
            self.host->by_dimension([&]<int N>() {
                const Vec<N> shift = point<N>(given, "shift");
                const auto [world, character] = open<N>(self);
                shift_character(world, character, shift);
                character.settled_position += shift;
            });
        },
        "Moves it unchecked, and not as part of its velocity.");
    type.def(
        "has_room",
        [](const CharacterHandle& self, const ShapeHandle& capsule) {
            return self.host->by_dimension([&]<int N>() {
                const auto [world, character] = open<N>(self);
                require_capsule(world, character);
                return has_room(world, character, capsule_of(*capsule.get<N>()));
            });
        },
        "Whether this capsule would fit with its feet in place.");
    type.def_static(
        "ground_under",
        [](const BodyHandle& body, VectorIn given, double distance) {
            return body.host->by_dimension([&]<int N>()->Typed<"typing.Any"> {
                const Vec<N> up = unit(vector<N>(given, "up"));
                World<N>& world = open<N>(body).world;
                expose_edits_to_queries(world);
                return to_tuple<N>(ground_under(world, body.index, up, distance));
            });
        },
        nb::sig("def ground_under(body: object, up: object, distance: float, /) -> typing.Any"));
    p.action("drop_through", "", [](auto& world, auto& c, Index) {
        const auto* platform = floor_of(world, c);
        if (!platform || !platform->is_one_way) return false;
        c.dropping_through = platform->id;
        leave_ground(c);
        return true;
    });
}

}  // namespace tumble
