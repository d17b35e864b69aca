// Whether a body has come to rest.
#pragma once

#include "solver/data.h"
#include "state/world.h"

namespace tumble {

// Whether nothing touches or holds it.
template <int N>
bool is_free(const State<N>& world, Index body) {
    return world.graph.nodes[body].colours == 0 && world.bodies[body].first_joint == none;
}

// A ball at the top of its run, or a block that is just past tipping, is slow but not in balance. Under a
// steady acceleration a, the velocity after a wait of T is a T / 2 beyond its mean.
template <int N>
bool accelerates_steadily(const Body<N>& body, double least, double dt) {
    const double wait = body.sleep_timer, arm = body.extent;
    const Vec<N> expected = (body.velocity - as<double>(body.previous_velocity)) * (wait / dt),
                 found = (body.velocity - as<double>(body.resting_shift) / wait) * 2;
    const Angular<N> expected_spin = (body.angular_velocity - as<double>(body.previous_angular_velocity)) * (arm * wait / dt),
                     found_spin = (body.angular_velocity - as<double>(body.resting_turn) / wait) * (2 * arm);
    const double size = length_squared(expected) + length_squared(expected_spin);
    return size > least * least * wait * wait &&
           dot(expected, found) + dot(expected_spin, found_spin) >
               tuning::steady_share * max(size, length_squared(found) + length_squared(found_spin));
}

// As a share of the sleep threshold.
template <int N>
double slowest_swing(const State<N>& world, Index body) {
    bool is_hung = false;
    world.joints_of(body, [&](Index index) {
        is_hung |= !world.joints[index].is_dynamic[0] || !world.joints[index].is_dynamic[1];
    });
    return is_hung ? tuning::hung_swinging_speed : tuning::swinging_speed;
}

// Call after each step, with how far the body `moved`. Returns whether it is ready to sleep.
template <int N>
bool update_sleep_timer(const State<N>& world, Index index, Body<N>& body, bool is_pushed, const Motion<N>& moved,
                 double dt) {
    if (body.is_kinematic) {
        body.sleep_timer = body.is_still() && !body.was_carried ? tuning::sleep_delay : 0;
        return body.sleep_timer > 0;
    }
    if (!world.settings.allow_sleep) {
        body.sleep_timer = 0;
        return false;
    }
    const auto size = [&](const auto& linear, const auto& angular) {
        return double(length(linear) + length(angular) * body.extent);
    };
    // The move shows overlap being undone, which leaves no velocity behind.
    const double speed = max(size(body.velocity, body.angular_velocity), size(moved.linear, moved.angular) / (2 * dt));
    const double threshold = world.settings.sleep_threshold * world.space.metre;
    if (speed >= tuning::trembling_speed * threshold) {
        body.sleep_timer = 0;
        return false;
    }
    // One that is gathering speed, however slowly, has begun to slide or to topple, so its wait starts again.
    // One that only trembles soon reaches no new peak.
    if (body.sleep_timer == 0 || speed >= body.resting_speed + tuning::gathered_speed * threshold) {
        body.resting_speed = float(speed);
        body.sleep_timer = 0;
        body.resting_shift = {};
        body.resting_turn = {};
    }
    body.resting_shift += moved.linear;
    body.resting_turn += moved.angular;
    const bool trembles = world.graph.nodes[index].colours != 0 &&
                          size(body.resting_shift, body.resting_turn) < tuning::trembling_time * threshold;
    const bool is_unsupported = is_free(world, index) && !is_pushed &&
                                length_squared(as<float>(body.velocity) - body.previous_velocity) > 0 &&
                                length_squared(body.velocity) >= length_squared(body.previous_velocity);
    const bool swings = body.first_joint != none && world.graph.immovable_constraints(index) == 0 &&
                        size(body.resting_shift, body.resting_turn) > slowest_swing(world, index) * threshold *
                                                                    max(body.sleep_timer, tuning::sleep_delay);
    body.sleep_timer =
        (speed < threshold || trembles) && !is_unsupported && !swings ? body.sleep_timer + float(dt) : 0;
    return body.sleep_timer >= tuning::sleep_delay &&
           !accelerates_steadily(body, tuning::least_acceleration * threshold, dt);
}

}  // namespace tumble
