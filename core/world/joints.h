// The life of a joint: made, tuned, handed to the solver, broken, removed.
#pragma once

#include <cstring>
#include <stdexcept>

#include "solver/joint_geometry.h"
#include "world/contacts.h"
#include "world/proxies.h"

namespace tumble {

// The joint as it stands, with the twist nearest to `angle`, if it counts turns.
template <int N>
JointPose<N> joint_now(const State<N>& world, const Joint<N>& joint, double angle, bool needs_twist) {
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
    if (kind.is_pulley)
        now.rope_a = on_a.position - joint.pulleys[0], now.rope_b = on_b.position - joint.pulleys[1];
    if (needs_twist) now.angle = unwrapped(raw_twist(now), joint.counts_turns ? angle : joint.twist_middle);
    return now;
}

template <int N>
Angular<N> twist_axis(const State<N>& world, const Joint<N>& joint) {
    if constexpr (N == 3) {
        return world.bodies[joint.bodies[0]].pose.rotation * (joint.frames[0].rotation * Vec3{1, 0, 0});
    } else {
        return 1;
    }
}

// `angle` was the joint's twist when the step `loaded` began. A wheel can make several turns in one.
template <int N>
double likely_angle(const State<N>& world, const Joint<N>& joint, double angle, std::uint32_t loaded,
                    std::uint32_t last_step) {
    if (loaded != last_step || !joint.counts_turns) return angle;
    const Angular<N, float> turn = world.bodies[joint.bodies[1]].turn - world.bodies[joint.bodies[0]].turn;
    return angle + dot(twist_axis(world, joint), as<double>(turn));
}

struct Reading {
    double value, rate;
};

template <int N>
Reading read_coordinate(const State<N>& world, const Joint<N>& joint, int index) {
    const auto now =
        joint_now(world, joint, likely_angle(world, joint, joint.angles[0], joint.loaded, world.steps), true);
    Jacobian<N> row;
    const double value = JointGeometry<N>(now, world.joint_kinds[joint.kind]).measure(index, row);
    const Body<N>&a = world.bodies[joint.bodies[0]], &b = world.bodies[joint.bodies[1]];
    return {value, row.dot_with({-a.velocity, b.velocity, -a.spin, b.spin})};
}

// Brings the twists that the joint depends on up to the start of this step.
template <int N>
void count_turns(const State<N>& world, Joint<N>& joint) {
    const bool is_gear = joint.hinges[0] != none;
    for (int k = 0; k < (is_gear ? 2 : 1); ++k) {
        const Joint<N>& hinge = is_gear ? world.joints[joint.hinges[k]] : joint;
        const bool has_twist =
            is_gear || joint.counts_turns || world.joint_kinds[joint.kind].features[coordinate::twist];
        joint.angles[k] =
            !has_twist
                ? 0
                : joint_now(world, hinge,
                            likely_angle(world, hinge, joint.angles[k], joint.loaded, world.steps - 1), true)
                      .angle;
    }
    joint.loaded = world.steps;
}

// A well-damped spring covers the last of its way far more slowly than the speed of sleep.
template <int N>
bool is_creeping(const State<N>& world, const Joint<N>& joint) {
    if (world.bodies[joint.bodies[joint.is_dynamic[1]]].calm_time < tuning::sleep_delay / 2) return false;
    for (int c = 0; c < coordinate::count; ++c) {
        if (!(world.joint_kinds[joint.kind].features[c] & feature::spring)) continue;
        const double arm = coordinate::is_angle(c) ? world.space.metre : 1;
        if (abs(read_coordinate(world, joint, c).rate) * arm >
            world.settings.sleep_threshold * tuning::driven_speed)
            return true;
    }
    return false;
}

// The solver never sees a hinge that has no dynamic body, but it must not lose count.
template <int N>
void count_idle_turns(State<N>& world) {
    for (Index body : world.graph.awake) {
        if (!world.graph.nodes[body].is_kinematic) continue;
        world.joints_of(body, [&](Index index) {
            Joint<N>& joint = world.joints[index];
            if (joint.counts_turns && joint.link == none && joint.loaded != world.steps)
                count_turns(world, joint);
        });
    }
}

template <int N>
void load_joints(World<N>& world, Team& team) {
    if (world.joints.count() == 0) return;
    count_idle_turns(world);

    team.for_ranges(world.graph.links.size(), 128, [&](Index begin, Index end, int worker) {
        for (Index i = begin; i < end; ++i) {
            const Link& link = world.graph.links[i];
            if (!link.is_joint()) continue;
            Joint<N>& joint = world.joints[link.id];
            count_turns(world, joint);
            if (joint.is_restless || is_creeping(world, joint))
                world.notes[worker].restless.push_back(joint.bodies[joint.is_dynamic[1]]);
        }
    });
    for (Index body : world.gather(&Notes<N>::restless)) world.bodies[body].calm_time = 0;
}

// Takes the joint out of the graph and out of its bodies' lists.
template <int N>
void detach_joint(State<N>& world, Index index) {
    Joint<N>& joint = world.joints[index];
    if (joint.is_broken) return;
    for (Index body : joint.bodies) wake(world, body);
    remove_link(world, joint.link);
    for (int side = 0; side < 2; ++side) {
        const Index body = joint.bodies[side];
        if (body == ground) continue;
        Index* at = &world.bodies[body].first_joint;
        while (*at != index) at = &world.joints[*at].next[world.joints[*at].side_of(body)];
        *at = joint.next[side];
    }
}

template <int N>
void attach_joint(State<N>& world, Index index) {
    Joint<N>& joint = world.joints[index];
    if (joint.is_broken) return;
    const bool is_gear = joint.hinges[0] != none;
    for (int side = 0; is_gear && side < 2; ++side) {  // A dynamic body of each hinge joins their islands.
        const Joint<N>& hinge = world.joints[joint.hinges[side]];
        joint.bodies[side] =
            hinge.bodies[world.is_dynamic(hinge.bodies[1]) || !world.is_dynamic(hinge.bodies[0])];
    }
    if (joint.bodies[0] == joint.bodies[1]) joint.bodies[0] = ground;
    bool is_idle = false;
    for (Index part : {index, joint.hinges[0], joint.hinges[1]}) {
        for (int side = 0; part != none && side < 2; ++side)
            is_idle |= world.bodies[world.joints[part].bodies[side]].is_suspended;
    }
    for (Index body : joint.bodies) wake(world, body);
    for (int side = 0; side < 2; ++side) {
        const Index body = joint.bodies[side];
        joint.is_dynamic[side] = world.is_dynamic(body) && !is_idle;
        if (body != ground) joint.next[side] = std::exchange(world.bodies[body].first_joint, index);
    }
    if (!joint.is_dynamic[0] && !joint.is_dynamic[1]) {
        world.joint_blocks[index].reaction = {};
        return;
    }
    link_joint(world, index);
}

// After a change to whether the joint's bodies may collide.
template <int N>
void review_joined(World<N>& world, const Joint<N>& joint, bool may_now_collide) {
    if (joint.bodies[0] == ground || joint.bodies[1] == ground) return;
    world.colliders_of(joint.bodies[1],
                       [&](Index c) { may_now_collide ? reinsert(world, c) : review_contacts(world, c); });
}

// The gears that turn with a hinge. Each is in the list of one of its bodies.
template <int N>
std::vector<Index> gears_of(const State<N>& world, Index hinge) {
    std::vector<Index> gears;
    for (Index body : world.joints[hinge].bodies) {
        world.joints_of(body, [&](Index other) {
            if (world.joints[other].hinges[0] == hinge || world.joints[other].hinges[1] == hinge)
                gears.push_back(other);
        });
    }
    sort_unique(gears);
    return gears;
}

template <int N>
void break_joint(World<N>& world, Index index) {
    Joint<N>& joint = world.joints[index];
    if (joint.is_broken) return;
    for (Index gear : gears_of(world, index)) break_joint(world, gear);
    detach_joint(world, index);
    joint.is_broken = true;
    review_joined(world, joint, true);
    if (!world.is_stepping) return;
    world.broken.push_back(joint.id);
    sync(world, world.last_dt);  // The rest of the step needs its colliders back in the broad phase.
}

template <int N>
void remove_joint(World<N>& world, Index index) {
    break_joint(world, index);
    world.joints.remove(index);
}

// Sets a gear's teeth together as its wheels stand.
template <int N>
void mesh_gear(const State<N>& world, Joint<N>& gear) {
    for (int k = 0; k < 2; ++k)
        gear.angles[k] = read_coordinate(world, world.joints[gear.hinges[k]], coordinate::twist).value;
    gear.gear_sum = gear.angles[0] + gear.ratio * gear.angles[1];
    gear.loaded = world.steps - 2;
}

// Call when a body becomes kinematic, dynamic or suspended.
template <int N>
void reattach_joints(State<N>& world, Index body) {
    std::vector<Index> affected;
    world.joints_of(body, [&](Index joint) {
        affected.push_back(joint);
        for (Index gear : gears_of(world, joint)) affected.push_back(gear);
    });
    sort_unique(affected);
    for (Index index : affected) {
        Joint<N>& joint = world.joints[index];
        if (joint.hinges[0] != none && !joint.is_dynamic[0] && !joint.is_dynamic[1]) mesh_gear(world, joint);
        detach_joint(world, index), attach_joint(world, index);
    }
}

// All that can be set on a joint. `joint` gives the fields that users choose.
template <int N>
struct JointDesign {
    Joint<N> joint;
    JointKind kind;
    CoordinateSettings settings[coordinate::count] = {};
};

template <int N>
std::uint16_t kind_index(State<N>& world, const JointKind& kind) {
    std::vector<JointKind>& kinds = world.joint_kinds;
    const std::size_t index = std::find(kinds.begin(), kinds.end(), kind) - kinds.begin();
    if (index >= 65000) throw std::invalid_argument("a world holds at most 65,000 kinds of joint");
    if (index == kinds.size()) kinds.push_back(kind);
    return std::uint16_t(index);
}

template <int N>
void redesign_joint(World<N>& world, Index index, const JointDesign<N>& design) {
    const std::uint16_t kind = kind_index(world, design.kind);
    Joint<N>& joint = world.joints[index];
    JointBlock& block = world.joint_blocks[index];
    const Joint<N>& given = design.joint;
    for (int c = 0; c < coordinate::count; ++c) {
        if (world.joint_kinds[joint.kind].features[c] != design.kind.features[c]) block.loads[c] = {};
        block.settings[c] = design.settings[c];
    }
    bool has_new_zero = false;
    for (int k = 0; k < 2; ++k) {
        has_new_zero |=
            std::memcmp(&joint.frames[k].rotation, &given.frames[k].rotation, sizeof(Rotation<N>));
        joint.frames[k] = given.frames[k], joint.pulleys[k] = given.pulleys[k], joint.cone[k] = given.cone[k];
    }
    if (has_new_zero) {
        joint.angles[0] = 0, joint.loaded = world.steps - 2;
        for (Index gear : gears_of(world, index)) mesh_gear(world, world.joints[gear]);
    }
    const bool has_new_ratio = std::exchange(joint.ratio, given.ratio) != given.ratio;
    if (design.kind.is_gear && (has_new_ratio || has_new_zero || !world.joint_kinds[joint.kind].is_gear))
        mesh_gear(world, joint);
    joint.twist_middle = given.twist_middle;
    joint.break_force = given.break_force, joint.break_torque = given.break_torque;
    joint.counts_turns = given.counts_turns, joint.is_restless = given.is_restless;
    joint.kind = kind;
    const bool has_new_filter = std::exchange(joint.lets_collide, given.lets_collide) != given.lets_collide;
    if (joint.is_broken) return;
    for (Index body : joint.bodies) wake(world, body);
    if (has_new_filter) review_joined(world, joint, given.lets_collide);
}

template <int N>
Index add_joint(World<N>& world, const JointDesign<N>& design) {
    kind_index(world, design.kind);
    const Index index = world.joints.add(world.is_new());
    world.joint_blocks.resize(world.joints.slots());
    world.joint_blocks[index] = {};
    Joint<N>& joint = world.joints[index];
    joint.id = ++world.last_id;
    joint.lets_collide = true;
    joint.loaded = world.steps - 2;
    for (int k = 0; k < 2; ++k)
        joint.bodies[k] = design.joint.bodies[k], joint.hinges[k] = design.joint.hinges[k];
    attach_joint(world, index);
    redesign_joint(world, index, design);
    return index;
}

}  // namespace tumble
