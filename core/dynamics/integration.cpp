#include "dynamics/integration.h"

#include "base/instantiate.h"
#include "collision/sweep.h"
#include "dynamics/fat_boxes.h"
#include "dynamics/margins.h"
#include "dynamics/sleep.h"

namespace tumble {
namespace {

// Whether the body's whole path lay within a fat box that overlaps no other, so that it needs no sweep.
template <int N>
bool stayed_clear(const State<N>& world, const Body<N>& body, double angle) {
    const Collider<N>& collider = world.collider(body.first_collider);
    if (collider.next != none || collider.first_contact != none || !collider.is_active()) return false;
    // A fat box has half a margin to spare around the initial pose.
    const double bulge = bulge_of(angle, body.rotation_radius);
    if (bulge > margins_for(body.inner_radius, world.space.metre).margin / 2) return false;
    const Bounds<N> now = collider.shape->bounds(frame_of(body.pose * collider.local));
    return widen(world.space.broad_phase.box(body.first_collider)).contains(now.grown(bulge));
}

}  // namespace

template <int N>
bool has_bounced(const Body<N>& body, double metre, double dt) {
    const double bend = margins_for(body.inner_radius, metre).margin / dt;
    return length_squared(body.velocity - as<double>(body.previous_velocity)) > bend * bend;
}

template <int N>
void finish_body(World<N>& world, Index index, double dt, const BodyResult<N>& result,
                 WorkerOutput<N>& output) {
    TUMBLE_ASSERT(world.graph.is_awake(index));
    Body<N>& body = world.bodies[index];
    const Motion<N>&velocity = result.velocity, &moved = result.displacement;
    const bool has_forces =
        length_squared(body.added_acceleration() + body.steady_acceleration) > 0 || result.had_stiff_forces;
    consume_forces(world, body, result.lead_response, velocity, dt);
    body.previous = body.pose;
    body.stroke = 0;
    body.was_recollided = result.was_recollided;
    body.previous_velocity = as<float>(body.velocity);

    body.previous_angular_velocity = as<float>(body.angular_velocity);
    body.turn = moved.angular + Angular<N, float>{};
    const Vec<N> shift = as<double>(moved.linear) + Vec<N>{};
    const double distance = length(shift), angle = length(as<double>(moved.angular));
    const double speeds =
        length_squared(as<double>(velocity.linear)) + length_squared(as<double>(velocity.angular));
    if (has_run_away(body, result, dt)) {
        stop(body);
        body.turn = {};
        output.runaways.push_back(index);
    } else {
        if (!body.is_kinematic) {
            body.velocity = speeds > 1e-30 ? as<double>(velocity.linear) + Vec<N>{} : Vec<N>{};
            body.angular_velocity =
                speeds > 1e-30 ? as<double>(velocity.angular) + Angular<N>{} : Angular<N>{};
            if (length_squared(body.added_velocity) == 0) body.limit(body.velocity, body.angular_velocity);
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
        const double travel = distance + angle * body.rotation_radius;
        world.motion_bounds[index].travelled += travel;
        const double fast = body.is_kinematic ? tuning::contact_margin * world.space.metre
                                              : tuning::fast_share * body.inner_radius;
        const bool is_fast = (travel > fast || result.was_recollided) && body.first_collider != none;
        if (is_fast) output.fast.push_back(index);
        body.was_clear = is_fast && stayed_clear(world, body, angle);
        if (world.trigger_count > 0 && has_bounced(body, world.space.metre, dt))
            output.bounced.push_back(index);
        if (update_sleep_timer(world, index, body, has_forces, moved, dt)) output.sleepy.push_back(index);
    }
    fit_body_proxies(world, index, dt,
                     [&](Index c, const FloatBounds<N>& box) { output.proxy_updates.push_back({c, box}); });
}

TUMBLE_INSTANTIATE(has_bounced, finish_body);

}  // namespace tumble
