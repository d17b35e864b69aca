// A character controller's record, and the system that holds them. Its capsule is the only collider of a
// kinematic body.
#pragma once

#include <optional>

#include "dynamics/up.h"
#include "systems/record_system.h"
#include "systems/walker.h"

namespace tumble {

namespace touched {
inline constexpr std::uint8_t sides = 1, above = 2, below = 4;
}

template <int N>
struct Character {
    struct Hit {
        Index collider;
        Id id;
        Vec<N> point, normal;
    };
    struct Push {
        Hit hit;
        double distance;  // How far it has tried to walk into the body since the last step.
    };

    // What soft bodies did to it in the last step (soft_ground.h).
    struct SoftMotion {
        Vec<N> velocity{}, lag{};  // At the step's end; and that less the velocity of its own moves.
        Hit obstacle{};            // The one that held it back, if any.
        bool falls = false;        // Its last move was a simple one, so its `rise_speed` is in use.
    };

    Id id = 0;
    Index collider = none;
    double step_offset = 0.3, skin = 0.005;  // m
    double min_ground_up = 0.7;              // The cosine of the slope limit.
    double push_force = 300, mass = 70;      // N, kg
    double gravity_scale = 1;
    double min_move = 0;          // m
    Vec<N> up{};                  // As it was given, of any length. Zero takes the world's.
    double gravity = -1;          // m/s². Negative takes the world's.
    double knock_threshold = 1;   // m/s
    double standing_height = -1;  // m, while it crouches; else negative.

    bool walks = false;  // The step moves it, at `desired_velocity`.
    Vec<N> desired_velocity{};
    double rise_speed = 0;    // m/s
    Vec<N> drift{};           // The platform's velocity, which it keeps through a jump.
    Vec<N> knock_velocity{};  // In the world's frame, and without its own moves. Zero once it is at rest.
    bool is_thrown = false;   // It has been on the ground in this knock, which therefore ends there.

    Vec<N> velocity{};          // Over the last step, or the last simple move.
    Vec<N> settled_position{};  // After the last step.
    bool is_grounded = false;
    Hit ground{none, 0, {}, {}};  // The normal is the surface's, also on an edge or a steep slope.
    Id dropping_through = 0;      // The one-way platform that it is falling through.
    std::uint8_t flags = 0;       // The `touched` bits of the last move.
    std::vector<Hit> hits;        // Of the last move.
    std::vector<Push> pushes;
    SoftMotion soft;
};

template <int N>
inline constexpr Setting character_settings[] = {
    setting<&Character<N>::step_offset>({"step_offset", Setting::number, range::not_negative,
                                         Setting::nothing, "The highest ledge that it walks onto."}),
    setting<&Character<N>::skin>({"skin_width", Setting::number, range::size, Setting::nothing,
                                  "The gap that it keeps between the capsule and all else."}),
    setting<&Character<N>::push_force>({"push_force", Setting::number, range::limit, Setting::nothing,
                                        "The most with which it pushes a dynamic body; 0 pushes nothing."}),
    setting<&Character<N>::mass>({"mass", Setting::number, range::not_negative, Setting::nothing,
                                  "What it weighs on a dynamic body, and takes blows with. kg"}),
    setting<&Character<N>::gravity_scale>(
        {"gravity_scale", Setting::number, range::coordinate, Setting::nothing, "Multiplies its gravity."}),
    sparse_setting<&Character<N>::min_move>({"min_move_distance", Setting::number, range::not_negative,
                                             Setting::nothing, "A shorter move is not made."}),
    setting<&Character<N>::up>({"up", Setting::vector, range::finite, Setting::nothing, "", false}),
    setting<&Character<N>::gravity>({"gravity", Setting::optional_number, range::not_negative,
                                     Setting::nothing, "How fast it falls; None takes the world's. m/s²",
                                     false}),
    setting<&Character<N>::knock_threshold>(
        {"knock_threshold", Setting::number, range::limit, Setting::nothing,
         "It stands firm against an impulse of up to this times its mass. m/s", false}),
    setting<&Character<N>::knock_velocity>({"knock_velocity", Setting::vector, range::coordinate,
                                            Setting::nothing, "How it slides or flies from a blow.", false}),
    setting<&Character<N>::is_thrown>({"is_thrown", Setting::flag, {}, Setting::nothing, "", false}),
    setting<&Character<N>::standing_height>(
        {"standing_height", Setting::optional_number, range::size, Setting::nothing, "", false}),
    setting<&Character<N>::min_ground_up>(
        {"min_ground_up", Setting::number, range::share, Setting::nothing, "", false}),
    setting<&Character<N>::walks>({"walks", Setting::flag, {}, Setting::nothing, "", false}),
    setting<&Character<N>::desired_velocity>(
        {"desired_velocity", Setting::vector, range::coordinate, Setting::nothing, "", false}),
    setting<&Character<N>::rise_speed>({"rise_speed", Setting::number, range::coordinate, Setting::nothing,
                                        "The upward speed of its jump or fall.", false}),
};

// A character whose body is dynamic for the present step (knock.h).
template <int N>
struct Release {
    // A touch of one of its colliders with a dynamic body's.
    struct Touch {
        Index own, other;
        bool is_reported = false;
        std::uint32_t entered = 0;
        std::optional<ImpactRecord<N>> impact{};  // Of this step.
    };

    Index index;
    Body<N> kinematic;  // The body as it was, where it had walked to.
    bool was_knocked;
    Vec<N> own_velocity{}, knock_velocity{};  // Their sum is its velocity at the start.
    Vec<N> acceleration{}, final_velocity{};
    Vec<N> skid{};    // The direction of the slide that friction acts against, if any.
    Vec<N> travel{};  // How far, and which way, it may be taken in the step. m
    std::vector<Touch> touches{};
};

// Its records are by body.
template <int N>
class CharacterSystem final : public RecordSystem<N, Character<N>>, public Walking<N> {
  public:
    bool before_collision(World<N>& world, double dt) override;
    void before_solve(World<N>& world, TaskGroup&, double dt) override;
    void after_impacts(World<N>& world, double dt) override;
    void collider_leaving_body(World<N>& world, Index collider) override;
    void removing_body(World<N>& world, Index body) override;
    bool steers(Index body) const override { return this->records.contains(body); }
    void teleport_body(World<N>& world, Index body, const Vec<N>& position) override;
    void list_feet(const State<N>& state, std::vector<Foot<N>>& feet) const override;
    void visit_body(const State<N>& state, Index body, FieldVisitor& visitor) override;
    void validate(const State<N>& state) const override;
    void take_shared(const System<N>& built) override;
    void archive_to(Archive& out) override;

    std::optional<Walker<N>> begin_walk(const World<N>& world, Index body, const Vec<N>& seen,
                                        double dt) const override;
    void end_walk(World<N>& world, const Walker<N>& walker, const SoftSurroundings<N>& soft) override;
    void update_footings(World<N>& world, std::span<const Index> walked,
                         const SoftSurroundings<N>& soft) override;
    void removing_soft_body(Id id) override;

  private:
    std::vector<Release<N>> released_;  // Empty between steps.
};

extern template class CharacterSystem<2>;
extern template class CharacterSystem<3>;

// The centre of the capsule, in the world.
template <int N>
Vec<N> center_of(const State<N>& world, const Character<N>& character) {
    const Collider<N>& own = world.collider(character.collider);
    return world.bodies[own.body].pose * own.local.position;
}

template <int N>
bool is_knocked(const Character<N>& character) {
    return character.is_thrown || length_squared(character.knock_velocity) > 0;
}

// A hit on a soft body has that body's id, and the character's own slot.
template <int N>
bool stands_on_soft(const Character<N>& character) {
    return character.is_grounded && character.ground.id && character.ground.collider == character.collider;
}

template <int N>
bool has_own_up(const Character<N>& character) {
    return largest(abs(character.up)) > 0;
}

template <int N>
Vec<N> up_of(const State<N>& world, const Character<N>& character) {
    return has_own_up(character) ? unit(character.up / largest(abs(character.up))) : up_in(world);
}

// Where the +Y of its capsule points. That is its up, but in a 2D world that is laid out as a screen nothing
// is turned over.
template <int N>
Vec<N> axis_of(const State<N>& world, const Character<N>& character) {
    const Vec<N> up = up_of(world, character);
    return N == 2 && !has_own_up(character) && up.y == -1 ? y_axis<N> : up;
}

// The capsule as it stands, however its body has been turned.
template <int N>
Pose<N> capsule_pose(const State<N>& world, const Character<N>& character) {
    return {center_of(world, character), shortest_arc(y_axis<N>, axis_of(world, character))};
}

// Its acceleration downwards, before `gravity_scale`. m/s²
template <int N>
double gravity_of(const State<N>& world, const Character<N>& character) {
    if (character.gravity >= 0) return character.gravity;
    const Vec<N>& gravity = world.settings.gravity;
    return has_own_up(character) ? length(gravity) : -dot(gravity, up_in(world));
}

}  // namespace tumble
