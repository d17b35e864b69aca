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
    // A free body takes its lead as an impulse. Turning it ahead instead would change its angular momentum.
    for (Motion<N>* velocity : {rows.velocity + slot, rows.unconstrained + slot}) {
        velocity->linear += lead.linear * float(dt);
        velocity->angular += lead.angular * float(dt);
    }
    rows.acceleration[slot].linear -= lead.linear;
    rows.acceleration[slot].angular -= lead.angular;
    return true;
}

// What a step did to a body.
template <int N>
struct BodyResult {
    Motion<N> velocity, displacement;
    Rotation<N, float> turn;
    Motion<N> lead_response;  // The acceleration that its forces' lead stood for.
    bool was_recollided = false, was_floated = false;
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
    const bool is_pushed = length_squared(body.push() + body.steady_acceleration) > 0 || result.was_floated;
    use_up_forces(world, body, result.lead_response, velocity, dt);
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

}  // namespace tumble
