// Fits colliders' poses and fat boxes to where their bodies are, and where they will be in the next step.
#pragma once

#include "dynamics/margins.h"

namespace tumble {

// Calls update_proxy(collider, box) if the collider's fat box is too small or far too large. The box must
// cover `motion`, and `extra_margin` metres all round.
template <int N, class UpdateProxy>
void fit_proxy(const Space<N>& space, Index index, const Vec<N>& motion, double extra_margin,
               UpdateProxy&& update_proxy) {
    const Collider<N>& collider = space.colliders[index];
    const Shape<N>& shape = *collider.shape;
    const double margin = margins_for(shape.inner_radius, space.metre).margin;
    const Bounds<N> needed =
        shape.bounds(frame_of(collider.pose)).grown(margin / 2 + extra_margin).swept(motion);
    const double slack = collider.body == ground ? 0
                                                 : min(tuning::box_slack * space.metre,
                                                       tuning::box_slack_share * shape.inner_radius);
    const Bounds<N> fat = widen(space.broad_phase.box(index));
    const double too_loose = 4 * (slack + largest(abs(motion))) + 1e-6 * largest(abs(needed.high));
    if (fat.contains(needed) && needed.grown(too_loose).contains(fat)) return;
    update_proxy(index, round_out(needed.grown(slack).swept(motion * 2.0)));
}

// Updates the body's motion bound and its colliders' poses, and fits each of their proxies.
template <int N, class UpdateProxy>
void fit_body_proxies(State<N>& world, Index index, double dt, UpdateProxy&& update_proxy) {
    const Body<N>& body = world.bodies[index];
    const double speed = length(body.velocity), rotation = rotation_margin(body, dt);
    world.motion_bounds[index].expected =
        world.motion_bounds[index].travelled + speed * dt + rotation + body.stroke;
    const bool is_speculative = body.detection == Detection::speculative;
    const double bend =
        body.first_joint == none ? 0 : min(bend_margin(body, dt), tuning::drive_reach * world.space.metre);
    const double of_joints = max(joint_margin(body, world.space.metre), bend);
    const double extra_margin = is_speculative             ? of_joints + rotation
                                : body.first_joint != none ? max(of_joints, rotation)
                                                           : 0;
    const Vec<N> motion =
        is_speculative ? body.velocity * dt : predicted_along_track(world, index, body.velocity * dt);
    world.colliders_of(index, [&](Index c) {
        Collider<N>& collider = world.collider(c);
        collider.pose = body.pose * collider.local;
        if (collider.is_active()) fit_proxy(world.space, c, motion, body.stroke + extra_margin, update_proxy);
    });
}

}  // namespace tumble
