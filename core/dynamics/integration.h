// Loads bodies into the iterative solver's rows, and applies either solver's results to bodies and contacts.
#pragma once

#include "dynamics/forces.h"
#include "dynamics/sleep_timer.h"
#include "dynamics/workspace.h"

namespace tumble {

// Fills a slot with a body that has these velocities and infinite mass.
template <int N>
void write_rows(const BodyRows<N>& rows, Index slot, const Vec<N>& velocity,
                const Angular<N>& angular_velocity) {
    rows.acceleration[slot] = rows.displacement[slot] = rows.second_half[slot] = {};
    rows.velocity[slot] = rows.unconstrained[slot] = as_motion<N>(velocity, angular_velocity);
    rows.inverse_mass[slot] = {};
    rows.turn[slot] = {Rotation<N, float>::identity()};
    if constexpr (N == 3) rows.gyroscope[slot] = {Rotation<3, float>::identity(), {1, 1, 1}, 0};
}

// Returns false if the body's forces have a lead (see forces.h) and it has constraints. Only the direct
// solver can apply that.
template <int N>
bool load_body(const State<N>& world, Index index, double dt, const BodyRows<N>& rows, Index slot) {
    const Body<N>& body = world.bodies[index];
    const Rotation<N, float> rotation = as<float>(body.pose.rotation);
    const Inertia<N, float> inverse_inertia = rotated_tensor(rotation, body.inverse_inertia);
    const FreeMotion<N> free = free_motion(world, body, dt);
    write_rows(rows, slot, free.velocity, free.angular_velocity);
    rows.acceleration[slot].linear = as<float>(free.acceleration);
    rows.acceleration[slot].angular =
        inverse_inertia * as<float>(free.torque) + as<float>(free.angular_acceleration);
    rows.inverse_mass[slot] = {body.inverse_mass, inverse_inertia, body.rotation_radius / body.inner_radius};
    if constexpr (N == 3) {
        if (body.is_gyroscopic)
            rows.gyroscope[slot] = {rotation * body.gyroscope.axes, body.gyroscope.moments, 1};
    }
    const Motion<N> lead = lead_of(body);
    if (is_zero(lead)) return true;
    if (!is_free(world, index)) return false;
    // A free body takes its lead as an impulse. Rotating it ahead would change its angular momentum.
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
    Motion<N> lead_response;  // The acceleration that the lead of its forces gave under its constraints.
    bool was_recollided = false, had_stiff_forces = false;
};

// The result for a body that keeps its velocity.
template <int N>
BodyResult<N> constant_velocity_result(const Body<N>& body, double dt) {
    return {as_motion<N>(body.velocity, body.angular_velocity),
            as_motion<N>(body.velocity * dt, body.angular_velocity * dt),
            as<float>(rotation_by(body.angular_velocity * dt)),
            {}};
}

// Whether the result would take the body out of the valid range of speeds or positions.
template <int N>
TUMBLE_INLINE bool has_run_away(const Body<N>& body, const BodyResult<N>& result, double dt) {
    const Vec<N> shift = as<double>(result.displacement.linear);
    const double angle = length(as<double>(result.displacement.angular));
    const double speeds = length_squared(as<double>(result.velocity.linear)) +
                          length_squared(as<double>(result.velocity.angular));
    const bool is_valid_rotation = abs(norm_squared(result.turn) - 1) < 0.5f;
    const double farthest =
        largest(abs(body.pose.position + shift)) + 2 * angle * largest(abs(body.local_center));
    return !(speeds < tuning::runaway_speed * tuning::runaway_speed &&
             length(shift) + angle < tuning::runaway_speed * dt && farthest <= largest_coordinate &&
             is_valid_rotation);
}

// Whether its velocity changed so much in the last step that its path was far from straight.
template <int N>
bool has_bounced(const Body<N>& body, double metre, double dt);

// Gives the body its new pose and velocity, or stops it if it ran away. It also updates its sleep timer, and
// lists it in `output` for the later stages of the step.
template <int N>
void finish_body(World<N>& world, Index index, double dt, const BodyResult<N>& result,
                 WorkerOutput<N>& output);

// Updates a solved manifold's flags, and lists it in `output` for the later stages of the step.
template <int N>
TUMBLE_INLINE void finish_contact(Manifold<N>& m, bool is_in_heap, WorkerOutput<N>& output) {
    const bool is_overloaded =
        is_in_heap && m.sinking > overload_depth(m) * (m.is_overloaded ? tuning::overload_release : 1);
    if (std::exchange(m.is_overloaded, is_overloaded) != is_overloaded)
        output.overload_changes.push_back(m.edge);
    // Hysteresis: a manifold begins to touch when it pushes or has closed, and ceases once it opens by a
    // slop.
    const float gap = m.head.slop * (m.touching ? 1 : float(tuning::touching_share));
    bool touching = false;
    for (int i = 0; i < manifold_points<N>; ++i)  // Branches here would be unpredictable.
        touching |= (i < m.count()) & ((m.impulse[i] > 0) | (m.points[i].separation < gap));
    if (std::exchange(m.touching, touching) != touching) output.touch_changes.push_back(m.contact);
    if (length_squared(m.head.surface_velocity) > 0 && touching) output.conveying.push_back(m.contact);
    if (is_pressed(m)) output.pressed.push_back(m.contact);
}

}  // namespace tumble
