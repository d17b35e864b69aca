// Reads where nodes are. With `is_shown` they are where they are drawn between steps, and otherwise where the
// physics has them. The node `none` stands for the world.
#pragma once

#include "hierarchy/hierarchy.h"

namespace tumble {

// Brings a stale node up to date, and returns it.
Node& refreshed(const Scene& scene, Index index);

// Derives the members of a node without a body from its parent's, which must be up to date.
void inherit(const Scene& scene, Node& node);

// The pose that a body of either dimension would have at `pose`, in 3D.
template <int N>
Pose<3> pose_in_space(const Body<N>& body, const Pose<N>& pose);

// The pose of the node's own body. One that a write has sent somewhere counts as being there.
Pose<3> body_pose(const Scene& scene, const Node& node, bool is_shown = false);

Affine world_frame(const Scene& scene, Index index, bool is_shown = false);

LocalTransform current_local(const Scene& scene, Index index, bool is_shown = false);

// Whether the body is one that a system moves, such as a character's.
bool is_steered(const Scene& scene, const Part& body);

// Whether it is also enabled and active, and so goes its own way.
bool walks(const Scene& scene, const Part& body);

// The carrier that the node's own kinematic body goes along with, or none.
Index followed_carrier(const Scene& scene, Index index);

// Where a pose ends up if it is moved as something was `from` one pose `to` another.
Pose<3> carried(const Pose<3>& pose, const Pose<3>& from, const Pose<3>& to);

}  // namespace tumble
