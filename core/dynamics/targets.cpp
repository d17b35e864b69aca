#include "dynamics/targets.h"

#include "base/instantiate.h"
#include "base/tuning.h"
#include "dynamics/contacts.h"
#include "dynamics/mass.h"
#include "dynamics/proxies.h"
#include "dynamics/sleep.h"

namespace tumble {
namespace {

// Moves the body's centre of mass, within a step. Its contacts' lever arms are from the old centre, and must
// be found again.
template <int N>
void shift_center(World<N>& world, Index index, const Vec<N>& local_center) {
    Body<N>& body = world.bodies[index];
    body.local_center = local_center;
    body.place(body.pose);
    update_size(world, index);
    contacts_of_body(world, index, [&](Index contact) { invalidate_contact(world, contact); });
}

// Whether the body is swung about its origin, like a bat about its handle. A centre of mass moves in a
// straight line and would cut across the arc, so the origin replaces it for the step.
template <int N>
bool is_swung(const Body<N>& body, const Pose<N>& goal) {
    const double angle = length(rotation_vector(goal.rotation * inverse(body.pose.rotation)));
    return body.is_kinematic && angle > tuning::swing_turn &&
           length(goal.position - body.pose.position) <
               tuning::handle_share * length(goal * body.local_center - body.center);
}

}  // namespace

template <int N>
void begin_targets(World<N>& world, double dt) {
    for (auto entry = world.targets.begin(); entry != world.targets.end();) {
        auto& [index, target] = *entry;
        Body<N>& body = world.bodies[index];
        if (std::exchange(body.followed_target, false)) {
            body.velocity = {};
            body.angular_velocity = {};
        }
        mark_stale(world, index);
        if (!body.has_target) {
            entry = world.targets.erase(entry);
            continue;
        }
        target.velocity = body.velocity;
        target.angular_velocity = body.angular_velocity;
        // A position or a rotation that has no target continues at its velocity, unless it would run away.
        const Angular<N> turn =
            length(body.angular_velocity) < tuning::runaway_speed ? body.angular_velocity * dt : Angular<N>{};
        const Vec<N> ahead = body.pose.position + body.velocity * dt;
        if (!target.turns) target.pose.rotation = unit(rotation_by(turn) * body.pose.rotation);
        if (!target.moves)
            target.pose.position = largest(abs(ahead)) <= largest_coordinate ? ahead : body.pose.position;
        target.local_center = body.local_center;
        if (target.turns && is_swung(body, target.pose)) shift_center(world, index, {});
        body.velocity = (target.pose * body.local_center - body.center) / dt;
        if (target.turns)
            body.angular_velocity = rotation_vector(target.pose.rotation * inverse(body.pose.rotation)) / dt;
        if (!body.is_still()) wake(world, index);
        ++entry;
    }
}

template <int N>
void end_targets(World<N>& world, double dt) {
    for (auto& [index, target] : world.targets) {
        Body<N>& body = world.bodies[index];
        body.has_target = false;
        if (body.is_kinematic) {
            body.place(target.pose);
            if (length_squared(target.local_center - body.local_center) > 0) {
                shift_center(world, index, target.local_center);
                body.velocity = (body.center - body.previous * body.local_center) / dt;
            }
            body.followed_target = true;
        } else {
            if (target.moves) body.velocity = target.velocity;
            if (target.turns) body.angular_velocity = target.angular_velocity;
        }
        target.moves = target.turns = false;
        update_proxies(world, index, dt);
    }
}

template <int N>
Target<N>& target_of(State<N>& world, Index index) {
    Target<N>& target = world.targets[index];
    if (!std::exchange(world.bodies[index].has_target, true)) target.moves = target.turns = false;
    return target;
}

TUMBLE_INSTANTIATE(begin_targets, end_targets, target_of);

}  // namespace tumble
