// Foresees the strokes of springs and motors. A plunger or a flipper starts a step at rest and may end it at
// its stop, so its velocity tells nothing of what it will hit.
#pragma once

#include "world/joints.h"

namespace tumble {

// How far the joint's drives can take a point of the body within the step, beyond its present motion. m
template <int N>
double stroke_of(const State<N>& world, Index index, const Body<N>& body, double dt) {
    const Joint<N>& joint = world.joints[index];
    double longest = 0;
    for (int c = 0; c < coordinate::cone; ++c) {
        if (!(world.joint_kinds[joint.kind].features[c] & (feature::spring | feature::motor))) continue;
        const CoordinateSettings& s = world.joint_blocks[index].settings[c];
        const Reading now = read_coordinate(world, joint, c);
        const bool turns = coordinate::is_angle(c);
        const double per_force =
            (turns ? upper_bound(as<double>(body.inverse_inertia)) : 1 / body.mass) * dt * dt / 2;
        const double error = abs(s.target - now.value);
        const double of_spring = min(min(s.stiffness * error, double(s.spring_cap)) * per_force, 2 * error);
        const double of_motor = min(s.motor_cap * per_force, abs(s.motor_speed - now.rate) * dt);
        longest = max(longest, (of_spring + of_motor) * (turns ? 2 * body.extent : 1));
    }
    return min(longest, tuning::drive_reach * world.space.metre);
}

// For the bodies that are jointed to something immovable.
template <int N>
void foresee_strokes(State<N>& world, double dt) {
    if (world.joints.count() == 0) return;
    for (const Link& link : world.graph.links) {
        if (!link.is_joint() || (link.a_is_dynamic && link.b_is_dynamic)) continue;
        const Index index = link.a_is_dynamic ? link.a : link.b;
        Body<N>& body = world.bodies[index];
        if (body.detection == Detection::discrete || world.vehicles.contains(index)) continue;
        const double stroke = stroke_of(world, link.id, body, dt);
        if (stroke <= max(double(body.stroke), reach_for(body.inner_radius, world.space.metre).margin / 2))
            continue;
        body.stroke = float(stroke);
        mark_stale(world, index);
    }
}

}  // namespace tumble
