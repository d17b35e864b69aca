#include "systems/character/character.h"

#include "dynamics/bodies.h"
#include "state/archive.h"
#include "state/field_visitor.h"
#include "systems/character/controller.h"
#include "systems/character/knock.h"
#include "systems/character/soft_ground.h"

namespace tumble {

template <int N>
bool CharacterSystem<N>::before_collision(World<N>& world, double dt) {
    for (const Release<N>& release : std::exchange(released_, {})) {  // A step that failed has left these.
        if (this->find(release.index) && world.is_dynamic(release.index))
            imitate_body(world, release.index, release.kinematic);
    }
    if (this->records.empty()) return false;
    move_characters(world, dt);
    release_characters(world, released_, dt);
    return true;
}

template <int N>
void CharacterSystem<N>::before_solve(World<N>& world, TaskGroup&, double) {
    accelerate_released(world, released_);
}

template <int N>
void CharacterSystem<N>::after_impacts(World<N>& world, double dt) {
    if (this->records.empty()) return;
    recapture_characters(world, released_, dt);
    carry_characters(world, released_, dt);
    released_.clear();
}

template <int N>
void CharacterSystem<N>::collider_leaving_body(World<N>& world, Index collider) {
    const Index body = world.collider(collider).body;
    if (const Character<N>* character = this->find(body); character && character->collider == collider)
        this->records.erase(body);
}

template <int N>
void CharacterSystem<N>::removing_body(World<N>&, Index body) {
    this->records.erase(body);
}

template <int N>
void CharacterSystem<N>::teleport_body(World<N>& world, Index body, const Vec<N>& position) {
    Character<N>& character = *this->find(body);
    const Vec<N> shift = position - world.bodies[body].pose.position;
    place_character(world, body, character, center_of(world, character) + shift);
}

template <int N>
void CharacterSystem<N>::list_feet(const State<N>& state, std::vector<Foot<N>>& feet) const {
    for (const auto& [body, character] : this->records) {
        const Collider<N>& own = state.collider(character.collider);
        if (!own.is_active()) continue;
        Convex<N> capsule = own.shape->convex;
        capsule.radius += character.skin;
        const Id under = character.is_grounded ? character.ground.id : 0;
        feet.push_back({body, under, capsule, {center_of(state, character), Rotation<N>::identity()}});
    }
}

template <int N>
void CharacterSystem<N>::visit_body(const State<N>& state, Index body, FieldVisitor& visitor) {
    if (!this->find(body)) return;
    Character<N>& c = *this->find(body);
    const auto hit = [&](typename Character<N>::Hit& h) {
        visitor.unhashed("hit.slot", h.collider, any_count);
        visitor.unhashed("hit.collider", h.id, any_id);
        visitor.unhashed("hit.point", h.point, any_place);
        visitor.unhashed("hit.normal", h.normal, {-2, 2});
        if (visitor.writes && h.collider >= state.space.colliders.slots()) h.id = 0;
    };
    visitor.settings("character.", character_settings<N>, &c, N);
    visitor.stored("character.min_ground_up", c.min_ground_up, any_share);

    visitor.stored("character.walks", c.walks, any_share);
    visitor.stored("character.desired_velocity", c.desired_velocity, any_place);

    visitor.stored("character.rise_speed", c.rise_speed, any_place);
    visitor.stored("character.drift", c.drift, any_place);
    visitor.stored("character.velocity", c.velocity);
    visitor.stored("character.settled_position", c.settled_position, any_place);
    visitor.stored("character.is_grounded", c.is_grounded, any_share);

    visitor.stored("character.collision_flags", c.flags, {0, 7});
    visitor.unhashed("character.dropping_through", c.dropping_through, any_id);
    visitor.unhashed("character.knock_velocity", c.knock_velocity, range::coordinate);
    visitor.unhashed("character.is_thrown", c.is_thrown, any_share);
    // These are hashed only while they are in use, so that other worlds keep the hashes that users have
    // pinned.
    if (has_own_up(c)) visitor.described("character.up", c.up);
    if (c.gravity >= 0) visitor.described("character.gravity", c.gravity);
    if (c.knock_threshold != state.space.metre)
        visitor.described("character.knock_threshold", c.knock_threshold);
    if (length_squared(c.knock_velocity) > 0) visitor.described("character.knock_velocity", c.knock_velocity);
    if (c.is_thrown) visitor.described("character.is_thrown", c.is_thrown);
    visitor.unhashed("character.soft_velocity", c.soft.velocity, any_place);
    visitor.unhashed("character.soft_lag", c.soft.lag, any_place);
    visitor.unhashed("character.soft_obstacle", c.soft.obstacle.id, any_id);
    visitor.unhashed("character.soft_obstacle_point", c.soft.obstacle.point, any_place);
    visitor.unhashed("character.soft_obstacle_normal", c.soft.obstacle.normal, {-2, 2});
    visitor.unhashed("character.falls", c.soft.falls, any_share);
    if (visitor.writes) c.soft.obstacle.collider = c.collider;
    if (length_squared(c.soft.lag) > 0) visitor.described("character.soft_lag", c.soft.lag);
    hit(c.ground);
    visitor.list("character.hits", c.hits, hit);
    visitor.list("character.pushes", c.pushes, [&](auto& push) {
        hit(push.hit);
        visitor.unhashed("push.distance", push.distance);
    });
}

template <int N>
void CharacterSystem<N>::validate(const State<N>& state) const {
    for (const auto& [body, c] : this->records) {
        require(state.bodies.has(body) && state.bodies[body].is_kinematic &&
                    state.space.colliders.has(c.collider) && state.collider(c.collider).body == body &&
                    are_flags(c.walks, c.is_grounded, c.is_thrown, c.soft.falls) && c.flags < 8 &&
                    c.skin > 0 && length(c.knock_velocity) < 2 * largest_coordinate,
                "characters");
        const auto check = [&](const auto& hit) {
            require(!hit.id || hit.collider < state.space.colliders.slots(), "characters");
        };
        check(c.ground);
        check(c.soft.obstacle);
        for (const auto& hit : c.hits) check(hit);
        for (const auto& push : c.pushes) check(push.hit);
    }
}

template <int N>
void CharacterSystem<N>::take_shared(const System<N>& built) {
    const auto is_alike = [](const auto& a, const auto& b) {
        const auto key = [](const Character<N>& c) {
            return std::tuple(c.id, c.collider, c.step_offset, c.skin, c.push_force, c.mass, c.gravity_scale,
                              c.standing_height, c.up.x, c.up.y, c.up[N - 1], c.gravity, c.knock_threshold);
        };
        return a.first == b.first && key(a.second) == key(b.second);
    };
    require(std::ranges::equal(this->records, static_cast<const CharacterSystem&>(built).records, is_alike),
            "characters");
}

template <int N>
void CharacterSystem<N>::archive_to(Archive& out) {
    archive(out, this->records);
}

template <int N>
std::optional<Walker<N>> CharacterSystem<N>::begin_walk(const World<N>& world, Index body, const Vec<N>& seen,
                                                        double dt) const {
    const auto found = this->records.find(body);
    return found == this->records.end() ? std::nullopt : walker_of(world, found->second, seen, dt);
}

template <int N>
void CharacterSystem<N>::end_walk(World<N>& world, const Walker<N>& walker, const SoftSurroundings<N>& soft) {
    follow_walker(world, this->records.at(walker.body), walker, soft);
}

template <int N>
void CharacterSystem<N>::update_footings(World<N>& world, std::span<const Index> walked,
                                         const SoftSurroundings<N>& soft) {
    for (auto& [body, character] : this->records) {
        if (std::ranges::find(walked, body) == walked.end()) update_footing(world, character, soft);
    }
}

template <int N>
void CharacterSystem<N>::removing_soft_body(Id id) {
    for (auto& [body, character] : this->records) {
        if (character.ground.id == id) leave_ground(character);
        if (character.soft.obstacle.id == id) character.soft = {.falls = character.soft.falls};
    }
}

template class CharacterSystem<2>;
template class CharacterSystem<3>;

}  // namespace tumble
