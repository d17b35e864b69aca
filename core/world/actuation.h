// Driving one coordinate of a joint, without designing the joint anew.
#pragma once

#include "world/edit.h"

namespace tumble {

// Sets what a joint derives from its coordinates' settings.
template <int N>
void follow_settings(Joint<N>& joint, const CoordinateSettings (&settings)[coordinate::count]) {
    joint.is_restless = false;
    for (const CoordinateSettings& s : settings)
        joint.is_restless |=
            (s.motor_cap > 0 && s.motor_speed != 0) || (s.damping > 0 && s.target_speed != 0);
    const CoordinateSettings& twist = settings[coordinate::twist];
    joint.twist_middle =
        twist.high - twist.low < 4 * pi ? (double(twist.low) + twist.high) / 2 : twist.target;
}

// For the settings that the joint's kind does not depend on: a target or a motor's speed.
template <int N>
void tune_joint(World<N>& world, Index index, int coordinate, float CoordinateSettings::* setting,
                double value) {
    Joint<N>& joint = world.joints[index];
    world.joint_blocks[index].settings[coordinate].*setting = float(clamp(value, -1e18, 1e18));
    follow_settings(joint, world.joint_blocks[index].settings);
    if (joint.is_broken) return;
    for (Index body : joint.bodies) wake(world, body);
}

// A force or a torque between the joint's bodies that does `amount` of work for each metre or radian.
template <int N>
void push_joint(World<N>& world, Index index, int coordinate, double amount) {
    const Joint<N>& joint = world.joints[index];
    if (joint.is_broken) return;
    Jacobian<N> row;
    JointGeometry<N>(joint_now(world, joint, 0, false), world.joint_kinds[joint.kind])
        .measure(coordinate, row);
    for (int side = 0; side < 2 && amount != 0; ++side) {
        if (!world.is_dynamic(joint.bodies[side])) continue;
        wake(world, joint.bodies[side]);
        Body<N>& body = world.bodies[joint.bodies[side]];
        body.force += as<float>(side ? row.linear_b * amount : row.linear_a * -amount);
        body.torque += as<float>(side ? row.angular_b * amount : row.angular_a * -amount);
    }
}

}  // namespace tumble
