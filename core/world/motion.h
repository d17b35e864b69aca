// Bodies on their way into the sweeps, and out of either solver: their new poses, and whether they rest.
#pragma once

#include "continuous/sweep.h"
#include "world/calm.h"
#include "world/forces.h"
#include "world/proxies.h"
#include "world/sleep.h"

namespace tumble {

template <int N>
void write_rows(const BodyRows<N>& rows, Index slot, const Vec<N>& velocity, const Angular<N>& spin) {
    Motion<N> motion{};
    rows.acceleration[slot] = rows.displacement[slot] = rows.second_half[slot] = motion;
    motion.linear = as<float>(velocity), motion.angular = as<float>(spin);
    rows.velocity[slot] = rows.unconstrained[slot] = motion;
    rows.inverse_mass[slot] = {};
    rows.turn[slot] = {};
    rows.turn[slot].rotation = Rotation<N, float>::identity();
    if constexpr (N == 3) rows.gyroscope[slot] = {Rotation<3, float>::identity(), {1, 1, 1}, 0};
}

// Returns false if its forces have a lead, and it is not free to follow that.
template <int N>
bool load_body(const State<N>& world, Index index, double dt, const BodyRows<N>& rows, Index slot) {
    const Body<N>& body = world.bodies[index];
    const Rotation<N, float> rotation = as<float>(body.pose.rotation);
    const Inertia<N, float> inverse_inertia = turned_tensor(rotation, body.inverse_inertia);
    const FreeMotion<N> free = free_motion(world, body, dt);
    write_rows(rows, slot, free.velocity, free.spin);
    rows.acceleration[slot].linear = as<float>(free.acceleration);
    rows.acceleration[slot].angular =
        inverse_inertia * as<float>(free.torque) + as<float>(free.angular_acceleration);
    rows.inverse_mass[slot].linear = body.inverse_mass;
    rows.inverse_mass[slot].angular = inverse_inertia;
    rows.inverse_mass[slot].slenderness = body.spin_radius / body.inner_radius;
    if constexpr (N == 3) {
        if (body.wobbles) rows.gyroscope[slot] = {rotation * body.gyroscope.axes, body.gyroscope.moments, 1};
    }
    const Motion<N> lead = lead_of(body);
    if (is_zero(lead)) return true;
    if (!is_free(world, index)) return false;
    const float half = float(dt * dt / 2);
    rows.displacement[slot].linear = lead.linear * half;
    rows.displacement[slot].angular = lead.angular * half;
    rows.turn[slot].rotation = as<float>(rotation_by(as<double>(lead.angular * half)));
    return true;
}

// What a step did to a body.
template <int N>
struct BodyResult {
    Motion<N> velocity, displacement;
    Rotation<N, float> turn;
    Motion<N> lead_response;  // The acceleration that its forces' lead stood for.
    bool was_recollided = false;
};

// That of a body which keeps its velocity.
template <int N>
BodyResult<N> steady_motion(const Body<N>& body, double dt) {
    BodyResult<N> result{{}, {}, as<float>(rotation_by(body.spin * dt)), {}};
    result.velocity.linear = as<float>(body.velocity);
    result.velocity.angular = as<float>(body.spin);
    result.displacement.linear = as<float>(body.velocity * dt);
    result.displacement.angular = as<float>(body.spin * dt);
    return result;
}

template <int N>
bool stayed_clear(const State<N>& world, const Body<N>& body, double angle) {
    const Collider<N>& collider = world.collider(body.first_collider);
    if (collider.next != none || collider.first_contact != none || !collider.is_active()) return false;
    // A fat box has half a margin to spare round the starting pose.
    const double bulge = bulge_of(angle, body.spin_radius);
    if (bulge > reach_for(body.inner_radius, world.space.metre).margin / 2) return false;
    const Bounds<N> now = collider.shape->bounds(frame_of(body.pose * collider.local));
    return widen(world.space.broad_phase.box(body.first_collider)).contains(now.grown(bulge));
}

// Whether its velocity changed so much in the last step that its path was far from straight.
template <int N>
bool has_bounced(const Body<N>& body, double metre, double dt) {
    const double bend = reach_for(body.inner_radius, metre).margin / dt;
    return length_squared(body.velocity - as<double>(body.previous_velocity)) > bend * bend;
}

template <int N>
void finish_body(World<N>& world, Index index, double dt, const BodyResult<N>& result, Notes<N>& notes) {
    Body<N>& body = world.bodies[index];
    const Motion<N>&velocity = result.velocity, &moved = result.displacement;
    const bool is_pushed = length_squared(body.push() + body.steady_acceleration) > 0;
    use_up_forces(body, result.lead_response, velocity, dt);
    body.previous = body.pose;
    body.stroke = 0;
    body.was_recollided = result.was_recollided;
    body.previous_velocity = as<float>(body.velocity), body.previous_spin = as<float>(body.spin);
    body.turn = moved.angular + Angular<N, float>{};
    const Vec<N> shift = as<double>(moved.linear) + Vec<N>{};
    const double distance = length(shift), angle = length(as<double>(moved.angular));
    const double speeds =
        length_squared(as<double>(velocity.linear)) + length_squared(as<double>(velocity.angular));
    const bool is_turn = abs(norm_squared(result.turn) - 1) < 0.5f;
    const double farthest =
        largest(abs(body.pose.position + shift)) + 2 * angle * largest(abs(body.local_center));
    if (!(speeds < tuning::runaway_speed * tuning::runaway_speed &&
          distance + angle < tuning::runaway_speed * dt && farthest <= largest_coordinate && is_turn)) {
        body.velocity = {}, body.spin = {}, body.turn = {};
        notes.runaways.push_back(index);
    } else {
        if (!body.is_kinematic) {
            body.velocity = speeds > 1e-30 ? as<double>(velocity.linear) + Vec<N>{} : Vec<N>{};
            body.spin = speeds > 1e-30 ? as<double>(velocity.angular) + Angular<N>{} : Angular<N>{};
            if (speeds > body.max_spin * body.max_spin) body.spin = limited(body.spin, body.max_spin);
        }
        body.center += shift;
        if constexpr (N == 2) {
            body.degrees += moved.angular * (180 / pi);
            // More whole turns than this could not be stored.
            if (abs(body.degrees) > 0.999e12) body.degrees = __builtin_fmod(body.degrees, 360);
        }
        if (angle > 0) {
            body.pose.rotation = unit(as<double>(result.turn) * body.pose.rotation);
            body.pose.position = body.center - body.pose.rotation * body.local_center;
        } else {
            body.pose.position += shift;
        }
        const double travel = distance + angle * body.spin_radius;
        world.odometers[index].travelled += travel;
        const double fast = body.is_kinematic ? tuning::contact_margin * world.space.metre
                                              : tuning::fast_share * body.inner_radius;
        const bool is_fast = (travel > fast || result.was_recollided) && body.first_collider != none;
        if (is_fast) notes.fast.push_back(index);
        body.was_clear = is_fast && stayed_clear(world, body, angle);
        if (world.trigger_count > 0 && has_bounced(body, world.space.metre, dt))
            notes.bounced.push_back(index);
        if (update_calm(world, index, body, is_pushed, moved, dt)) notes.calm.push_back(index);
    }
    follow_body(world, index, dt,
                [&](Index c, const FloatBounds<N>& box) { notes.regrown.push_back({c, box}); });
}

template <int N>
TUMBLE_INLINE void note_contact(Manifold<N>& m, bool is_in_heap, Notes<N>& notes) {
    const bool is_overloaded =
        is_in_heap && m.sinking > m.overload_depth() * (m.is_overloaded ? tuning::overload_release : 1);
    if (std::exchange(m.is_overloaded, is_overloaded) != is_overloaded) notes.reloaded.push_back(m.link);
    // A manifold touches once it pushes or its gap has closed, and until the gap is plain to see.
    const float gap = m.head.slop * (m.touching ? 1 : float(tuning::touching_share));
    bool touching = false;
    for (int i = 0; i < manifold_points<N>; ++i)  // Without branches, which no processor could foresee.
        touching |= (i < m.count()) & ((m.impulse[i] > 0) | (m.points[i].separation < gap));
    if (std::exchange(m.touching, touching) != touching) notes.unsettled.push_back(m.contact);
    if (length_squared(m.head.surface_velocity) > 0 && touching) notes.conveying.push_back(m.contact);
    if (m.is_pressed()) notes.pressed.push_back(m.contact);
}

// Gives each body that has a target the velocity that gets it there.
template <int N>
void set_out(World<N>& world, double dt) {
    for (auto entry = world.targets.begin(); entry != world.targets.end();) {
        auto& [index, target] = *entry;
        Body<N>& body = world.bodies[index];
        if (std::exchange(body.was_carried, false)) body.velocity = {}, body.spin = {};
        mark_stale(world, index);
        if (!body.has_target) {
            entry = world.targets.erase(entry);
            continue;
        }
        target.velocity = body.velocity, target.spin = body.spin;
        // The half that has no target goes on as it was, unless it would run away.
        const Angular<N> turn = length(body.spin) < tuning::runaway_speed ? body.spin * dt : Angular<N>{};
        const Vec<N> ahead = body.pose.position + body.velocity * dt;
        if (!target.turns) target.pose.rotation = unit(rotation_by(turn) * body.pose.rotation);
        if (!target.moves)
            target.pose.position = largest(abs(ahead)) <= largest_coordinate ? ahead : body.pose.position;
        body.velocity = (target.pose * body.local_center - body.center) / dt;
        if (target.turns) body.spin = turn_of(target.pose.rotation * inverse(body.pose.rotation)) / dt;
        if (!body.is_still()) wake(world, index);
        ++entry;
    }
}

// A kinematic body lands exactly on its target and shows the velocity of its journey until the next
// step. A dynamic one, which may have been blocked, gets back the velocity that it had.
template <int N>
void arrive(World<N>& world, double dt) {
    for (auto& [index, target] : world.targets) {
        Body<N>& body = world.bodies[index];
        body.has_target = false;
        if (body.is_kinematic) {
            body.place(target.pose);
            body.was_carried = true;
        } else {
            if (target.moves) body.velocity = target.velocity;
            if (target.turns) body.spin = target.spin;
        }
        target.moves = target.turns = false;
        follow_body(world, index, dt);
    }
}

}  // namespace tumble
