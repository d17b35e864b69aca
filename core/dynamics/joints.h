// The life of a joint: made, tuned, broken, removed.
#pragma once

#include "state/world.h"

namespace tumble {

// Takes the joint out of the graph and out of its bodies' lists.
template <int N>
void detach_joint(State<N>& world, Index index);

template <int N>
void attach_joint(State<N>& world, Index index);

// The keys of `unlisted_joints` for a gear or a broken joint.
template <int N>
std::vector<std::pair<Id, Index>> unlisted_entries(const State<N>& world, Index index);

// The ids of the user's joints on a body, or with `body` as the ground, of the gears on a hinge. Oldest first.
template <int N>
std::vector<Id> joints_attached_to(const State<N>& world, Id owner, Index body);

template <int N>
void break_joint(World<N>& world, Index index);

template <int N>
void remove_joint(World<N>& world, Index index);

// Call when a body becomes kinematic, dynamic or suspended.
template <int N>
void reattach_joints(State<N>& world, Index body);

// All that can be set on a joint. `joint` gives the fields that users choose.
template <int N>
struct JointDesign {
    Joint<N> joint;
    JointKind kind;
    CoordinateSettings settings[coordinate::count] = {};
};

template <int N>
void redesign_joint(World<N>& world, Index index, const JointDesign<N>& design);

template <int N>
Index add_joint(World<N>& world, const JointDesign<N>& design);

// Sets what a joint derives from its coordinates' settings.
template <int N>
void follow_settings(Joint<N>& joint, const CoordinateSettings (&settings)[coordinate::count]);

// For the settings that the joint's kind does not depend on: a target or a motor's speed.
template <int N>
void tune_joint(World<N>& world, Index index, int coordinate, float CoordinateSettings::* setting,
                double value);

}  // namespace tumble
