#include "systems/character/soft_ground.h"

#include "base/instantiate.h"
#include "base/tuning.h"
#include "systems/character/blows.h"
#include "systems/character/controller.h"

namespace tumble {
namespace {

// It becomes grounded once soft bodies bear this share of its weight. A scrap that it falls on does not.
constexpr double landing_share = 0.25;
// It stays grounded while the mean normal has this much of its up, as when it also leans into a net.
constexpr double least_ground_up = 0.3;
// Its feet grip with this many times the friction that its steepest slope needs, within these limits.
constexpr double grip_margin = 1.5, least_grip = 0.5, most_grip = 4;
// Up to this share of its walking speed, its rise from the ground is put down to the walk.
constexpr double least_climb = 0.5;
// It counts as blocked if it is slowed by this much, or its jump loses this much in a step. m/s
constexpr double blocking_speed = 0.5;

// The velocity that it carries over from the last step, beyond that of its own moves. What held it back must
// not throw it backwards once it stops walking, and a blocked character gains nothing by walking faster.
template <int N>
Vec<N> carried_velocity(const Walker<N>& walker, const typename Character<N>::SoftMotion& last) {
    const Vec<N> lag = walker.level(last.lag);
    // Where frames are longer than steps, it stands in some steps, and then has no lag to show the way.
    const bool has_stood = walker.was_blocked && length(lag) < length(walker.level(walker.own)) / 2;
    const Vec<N> way = unit(has_stood ? walker.level(last.obstacle.normal) : lag);
    const double kept = max(dot(last.velocity - walker.own, way), 0.0);
    const Vec<N> across = way * (walker.was_blocked ? kept : min(kept, length(lag)));
    const double rise = dot(last.lag - lag, walker.up);
    if (walker.is_on_soft) return across + walker.up * rise;
    return dot(walker.own, walker.up) > 0 ? across + walker.up * max(rise, 0.0) : across;  // It has jumped.
}

// What soft bodies did to a character in the step.
template <int N>
struct SoftReaction {
    Vec<N> impulse{};
    typename Character<N>::Hit ground{}, obstacle{};  // What pushed it most: upwards, and any other way.
    double lift = 0, hindrance = 0;

    SoftReaction(const State<N>& world, const Character<N>& character, const SoftSurroundings<N>& soft) {
        for (const SoftPush<N>& push : soft.pushes_on(world.collider(character.collider))) {
            const typename Character<N>::Hit hit{character.collider, push.soft_body, push.point, push.normal};
            const double upward = dot(hit.normal, up_of(world, character));
            const double pushed = dot(push.impulse, push.normal);
            impulse += push.impulse;
            if (upward > least_ground_up && pushed * upward > lift) {
                lift = pushed * upward;
                ground = hit;
            }
            if (upward < character.min_ground_up && pushed > hindrance) {
                hindrance = pushed;
                obstacle = hit;
            }
        }
    }

    // `weight` is the impulse of its weight over the step.
    bool bears(const Character<N>& character, const Vec<N>& up, double weight, bool was_grounded) const {
        return weight > 0 && lift > landing_share * weight &&
               (was_grounded || dot(ground.normal, up) >= character.min_ground_up);
    }
};

template <int N>
void land(Character<N>& character, const typename Character<N>::Hit& ground) {
    character.is_grounded = true;
    character.ground = ground;
    character.flags |= touched::below;
    character.rise_speed = max(character.rise_speed, 0.0);
    character.drift = {};
}

// As on rigid ground, it stays grounded over a drop of up to a step.
template <int N>
void follow_ground(World<N>& world, Character<N>& character, const SoftSurroundings<N>& soft) {
    const Pose<N> pose = capsule_pose(world, character);
    const Ray<N> down{pose.position, -up_of(world, character), character.step_offset + character.skin};
    const Hit<N> hit = soft.cast(world.collider(character.collider), pose.rotation, down);
    if (!hit.collider) {
        character.is_grounded = true;  // So that it keeps to a rigid floor, if there is one.
        settle_character(world, character);
    } else if (-dot(hit.normal, down.direction) > least_ground_up) {
        land(character, {character.collider, hit.collider, hit.point, hit.normal});
    }
}

}  // namespace

template <int N>
std::optional<Walker<N>> walker_of(const World<N>& world, const Character<N>& character, const Vec<N>& seen,
                                   double dt) {
    const Collider<N>& capsule = world.collider(character.collider);
    const Body<N>& body = world.bodies[capsule.body];
    if (!capsule.is_active() || !body.is_kinematic || !body.is_still() || body.is_suspended) return {};
    const bool is_on_floor = floor_of(world, character);
    // Where the soft bodies last saw it also allows for the ride on a platform.
    Vec<N> own = is_on_floor && length_squared(seen) > 0
                     ? seen
                     : (body.pose.position - character.settled_position) / dt;
    const double asked = length(character.desired_velocity) * character.walks + abs(character.rise_speed) +
                         length(character.drift);
    if (length(own) > asked + tuning::fastest_walk * world.space.metre) own = {};
    const double mass = mass_in_blows(character), cosine = character.min_ground_up;
    const double steepest = sqrt(1 - cosine * cosine) / max(cosine, 1e-6);
    const double step = max(1 - character.step_offset / capsule.shape->convex.radius, least_ground_up);
    Walker<N> walker{.body = capsule.body,
                     .collider = character.collider,
                     .up = up_of(world, character),
                     .own = own,
                     .mass = mass,
                     .gravity = gravity_of(world, character) * character.gravity_scale,
                     .drive = character.push_force / mass,
                     .brace = character.knock_threshold / tuning::bracing_time,
                     .friction = clamp(grip_margin * steepest, least_grip, most_grip),
                     .min_ground_up = cosine,
                     .min_step_up = character.is_grounded ? min(cosine, step) : cosine,
                     .is_on_floor = is_on_floor,
                     .is_on_soft = stands_on_soft(character),
                     .was_blocked = character.soft.obstacle.id != 0};
    walker.velocity = own + carried_velocity(walker, character.soft);
    return walker;
}

template <int N>
void follow_walker(World<N>& world, Character<N>& character, const Walker<N>& walker,
                   const SoftSurroundings<N>& soft) {
    const Vec<N>& up = walker.up;
    const SoftReaction<N> reaction(world, character, soft);
    const auto last_ground = reaction.lift > 0 ? reaction.ground : character.ground;
    Vec<N> shift = walker.shift;
    const bool is_lifted = dot(shift, up) > character.skin / 2;
    if (walker.is_on_floor && !is_lifted) shift = walker.level(shift);
    if (walker.is_on_soft || is_lifted) leave_ground(character);
    if (walker.is_on_soft || length_squared(shift) > 0) displace_character(world, character, shift);

    const Vec<N> lag = walker.velocity - walker.own;
    const double weight = walker.mass * walker.gravity * world.last_dt;
    const bool was_grounded = walker.is_on_floor || walker.is_on_soft;
    const double own_rise = dot(walker.own, up);
    // On the ground, its own rise is a step that it has taken, and is over.
    double rise = dot(walker.velocity, up) - (was_grounded ? max(own_rise, 0.0) : 0);
    if (weight > 0 && !character.is_grounded && (was_grounded || own_rise <= 0)) {
        if ((walker.is_on_soft && reaction.lift > 0) ||
            reaction.bears(character, up, weight, walker.is_on_floor)) {
            land(character, reaction.ground);
        } else if (was_grounded) {
            // A bounce throws it up, but the end of a slope that it has walked up does not.
            const Vec<N> walk = walker.level(walker.own);
            const double climb =
                -dot(walk, last_ground.normal) / max(dot(last_ground.normal, up), least_ground_up);
            rise -= min(max(climb, least_climb * length(walk)), max(rise, 0.0));
            if (rise < tuning::take_off_speed * world.space.metre) follow_ground(world, character, soft);
        }
    }
    character.soft.velocity = walker.velocity;
    character.soft.lag = walker.level(lag) + up * (stands_on_soft(character) ? rise : 0);
    if (weight > 0 && !character.is_grounded && character.soft.falls) {
        const double gained = was_grounded ? rise : rise - own_rise;
        character.rise_speed = clamp(character.rise_speed + gained, -largest_coordinate, largest_coordinate);
    }
    const double slowed = max(length(walker.level(lag)), -dot(reaction.impulse, up) / walker.mass);
    const double enough = min(blocking_speed * world.space.metre, length(walker.own) / 2);
    const bool is_blocked = enough > 0 ? slowed > enough : walker.was_blocked;
    character.soft.obstacle = is_blocked ? reaction.obstacle : typename Character<N>::Hit{};
}

template <int N>
void update_footing(World<N>& world, Character<N>& character, const SoftSurroundings<N>& soft) {
    character.soft = {.falls = character.soft.falls};
    if (!stands_on_soft(character) && (!is_knocked(character) || character.is_grounded)) return;
    const Vec<N> up = up_of(world, character);
    const SoftReaction<N> reaction(world, character, soft);
    if (!is_knocked(character)) {
        if (reaction.lift == 0) leave_ground(character);
        return;
    }
    // From its landing on, the soft body's friction ends the knock.
    const Vec<N> velocity = character.knock_velocity + up * character.rise_speed;
    const double weight =
        mass_in_blows(character) * gravity_of(world, character) * character.gravity_scale * world.last_dt;
    const bool is_rising = dot(velocity, up) > tuning::take_off_speed * world.space.metre;
    leave_ground(character);
    if (is_rising || !reaction.bears(character, up, weight, false)) return;
    character.soft.lag = velocity;
    character.soft.velocity = velocity + character.desired_velocity * double(character.walks);
    character.knock_velocity = {};
    character.is_thrown = false;
    character.rise_speed = 0;
    land(character, reaction.ground);
}

TUMBLE_INSTANTIATE(walker_of, follow_walker, update_footing);

}  // namespace tumble
