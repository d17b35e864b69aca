#include "dynamics/joint_kinematics.h"

#include "base/instantiate.h"
#include "dynamics/sleep.h"
#include "dynamics/workspace.h"
#include "solver/joint_geometry.h"

namespace tumble {
namespace {

// The joint's present pose. If it counts turns, its twist is unwrapped to be nearest to `angle`.
template <int N>
JointPose<N> joint_pose(const State<N>& world, const Joint<N>& joint, double angle, bool needs_twist) {
    const Body<N>&a = world.bodies[joint.bodies[0]], &b = world.bodies[joint.bodies[1]];
    const Pose<N> on_a = a.pose * joint.frames[0], on_b = b.pose * joint.frames[1];
    const JointKind& kind = world.joint_kinds[joint.kind];
    JointPose<N> now{on_a.position - a.center,
                     on_b.position - b.center,
                     on_b.position - on_a.position,
                     on_a.rotation,
                     on_b.rotation,
                     {},
                     {},
                     joint.ratio,
                     0,
                     joint.cone[0],
                     joint.cone[1]};
    if (joint.bodies[0] == ground) now.arm_a = {};
    if (joint.bodies[1] == ground) now.arm_b = {};
    if (kind.is_pulley) {
        now.rope_a = on_a.position - joint.pulleys[0];
        now.rope_b = on_b.position - joint.pulleys[1];
    }
    if (needs_twist) now.angle = unwrapped(raw_twist(now), joint.counts_turns ? angle : joint.twist_middle);
    return now;
}

// Estimates the present twist from `angle`, which it was when the step `loaded` began. A wheel can make
// several turns in one step.
template <int N>
double estimate_twist(const State<N>& world, const Joint<N>& joint, double angle, std::uint32_t loaded,
                      std::uint32_t last_step) {
    if (loaded != last_step || !joint.counts_turns) return angle;
    const Angular<N, float> turn = world.bodies[joint.bodies[1]].turn - world.bodies[joint.bodies[0]].turn;
    return angle + dot(twist_axis(world, joint), as<double>(turn));
}

// Brings the twists that the joint depends on up to the start of this step.
template <int N>
void count_turns(const State<N>& world, Joint<N>& joint) {
    const bool is_gear = joint.hinges[0] != none;
    for (int k = 0; k < (is_gear ? 2 : 1); ++k) {
        const Joint<N>& hinge = is_gear ? world.joints[joint.hinges[k]] : joint;
        if (is_gear && !hinge.counts_turns) {
            joint.angles[k] = read_coordinate(world, hinge, coordinate::linear).value;
            continue;
        }
        const bool has_twist =
            is_gear || joint.counts_turns || world.joint_kinds[joint.kind].features[coordinate::twist];
        joint.angles[k] =
            !has_twist
                ? 0
                : joint_pose(
                      world, hinge,
                      estimate_twist(world, hinge, joint.angles[k], joint.angles_step, world.steps - 1), true)
                      .angle;
    }
    joint.angles_step = world.steps;
}

// Whether a spring is still moving the joint. A well-damped one covers the last of its way far below the
// sleep threshold.
template <int N>
bool is_creeping(const State<N>& world, const Joint<N>& joint) {
    if (world.bodies[joint.bodies[joint.is_dynamic[1]]].sleep_timer < tuning::sleep_delay / 2) return false;
    for (int c = 0; c < coordinate::count; ++c) {
        if (!(world.joint_kinds[joint.kind].features[c] & feature::spring)) continue;
        const double arm = coordinate::is_angle(c) ? world.space.metre : 1;
        if (abs(read_coordinate(world, joint, c).rate) * arm >
            world.settings.sleep_threshold * tuning::driven_speed)
            return true;
    }
    return false;
}

// The solver never sees a hinge that has no dynamic body, but its turns must still be counted.
template <int N>
void count_idle_turns(State<N>& world) {
    for (Index body : world.graph.awake) {
        if (!world.graph.nodes[body].is_kinematic) continue;
        world.joints_of(body, [&](Index index) {
            Joint<N>& joint = world.joints[index];
            if (joint.counts_turns && joint.edge == none && joint.angles_step != world.steps)
                count_turns(world, joint);
        });
    }
}

// A broken joint reports the load that broke it until the next step, and zero after that.
template <int N>
JointReaction reaction_of(const State<N>& world, Index index) {
    const Joint<N>& joint = world.joints[index];
    if (joint.is_broken && joint.angles_step != world.steps) return {};
    return world.joint_blocks[index].reaction;
}

}  // namespace

template <int N>
Angular<N> twist_axis(const State<N>& world, const Joint<N>& joint) {
    if constexpr (N == 3) {
        return world.bodies[joint.bodies[0]].pose.rotation * (joint.frames[0].rotation * Vec3{1, 0, 0});
    } else {
        return 1;
    }
}

template <int N>
CoordinateValue read_coordinate(const State<N>& world, const Joint<N>& joint, int index) {
    if (joint.hinges[0] != none) {
        const Joint<N>&first = world.joints[joint.hinges[0]], &second = world.joints[joint.hinges[1]];
        const CoordinateValue a = read_coordinate(world, first, first.geared_coordinate());
        const CoordinateValue b = read_coordinate(world, second, second.geared_coordinate());
        return {a.value + joint.ratio * b.value, a.rate + joint.ratio * b.rate};
    }
    const auto now = joint_pose(
        world, joint, estimate_twist(world, joint, joint.angles[0], joint.angles_step, world.steps), true);
    Jacobian<N> row;
    const double value = JointGeometry<N>(now, world.joint_kinds[joint.kind]).measure(index, row);
    const Body<N>&a = world.bodies[joint.bodies[0]], &b = world.bodies[joint.bodies[1]];
    return {value, row.dot_with({-a.velocity, b.velocity, -a.angular_velocity, b.angular_velocity})};
}

template <int N>
void load_joints(World<N>& world, TaskGroup& tasks) {
    if (world.joints.count() == 0) return;
    count_idle_turns(world);

    tasks.for_each(world.graph.edges.size(), 128, [&](Index i, int worker) {
        const GraphEdge& edge = world.graph.edges[i];
        if (!edge.is_joint()) return;
        Joint<N>& joint = world.joints[edge.id];
        count_turns(world, joint);
        const bool is_forced = std::ranges::any_of(world.joint_blocks[edge.id].forces, std::identity{});
        if (joint.is_driven || is_forced || is_creeping(world, joint))
            world.workspace->output[worker].driven.push_back(joint.bodies[joint.is_dynamic[1]]);
    });
    for (Index body : world.workspace->gather(&WorkerOutput<N>::driven)) world.bodies[body].sleep_timer = 0;
}

template <int N>
void apply_joint_force(World<N>& world, Index index, int coordinate, double amount) {
    const Joint<N>& joint = world.joints[index];
    if (joint.is_broken) return;
    if (joint.hinges[0] != none) {
        for (int k = 0; k < 2; ++k)
            apply_joint_force(world, joint.hinges[k], world.joints[joint.hinges[k]].geared_coordinate(),
                              k ? amount * joint.ratio : amount);
        return;
    }
    Jacobian<N> row;
    JointGeometry<N>(joint_pose(world, joint, 0, false), world.joint_kinds[joint.kind])
        .measure(coordinate, row);
    for (int side = 0; side < 2 && amount != 0; ++side) {
        if (!world.is_dynamic(joint.bodies[side])) continue;
        wake(world, joint.bodies[side]);
        Body<N>& body = world.bodies[joint.bodies[side]];
        body.force += as<float>(side ? row.linear_b * amount : row.linear_a * -amount);
        body.torque += as<float>(side ? row.angular_b * amount : row.angular_a * -amount);
    }
}

template <int N>
void leave_rotors_behind(State<N>& world, Index body, const Vec<N>& linear, const Angular<N>& angular) {
    world.joints_of(body, [&](Index index) {
        const Joint<N>& joint = world.joints[index];
        JointBlock& block = world.joint_blocks[index];
        for (int c = 0; c < coordinate::count; ++c) {
            if (!(block.settings[c].armature > 0) || joint.hinges[0] != none) continue;
            Jacobian<N> row;
            const JointPose<N> pose = joint_pose(world, joint, 0, false);
            JointGeometry<N>(pose, world.joint_kinds[joint.kind]).measure(c, row);
            if (world.joint_kinds[joint.kind].has_round_passive(c)) row = round_row(pose, c);
            const Jacobian<N> change = joint.side_of(body) ? Jacobian<N>{{}, linear, {}, angular}
                                                           : Jacobian<N>{-linear, {}, -angular, {}};
            block.loads[c].rotor_lag += float(row.dot_with(change));
        }
    });
}

template <int N>
Vec<N> reaction_force(const State<N>& world, Index index) {
    return as<double>(from_padded<N>(reaction_of(world, index).force));
}

template <int N>
Angular<N> reaction_torque(const State<N>& world, Index index) {
    const Joint<N>& joint = world.joints[index];
    const Vec3 torque = as<double>(reaction_of(world, index).torque);
    if constexpr (N == 3) {
        const bool is_gear = joint.hinges[0] != none && !joint.is_broken;
        return is_gear ? twist_axis(world, world.joints[joint.hinges[0]]) * torque.z : torque;
    } else {
        return torque.z;
    }
}

TUMBLE_INSTANTIATE(twist_axis, read_coordinate, load_joints, apply_joint_force, leave_rotors_behind,
                   reaction_force, reaction_torque);

}  // namespace tumble
