// Puts a node's body and colliders where its transform says.
#pragma once

#include "hierarchy/hierarchy.h"

namespace tumble {

// Throws std::invalid_argument if the position is out of range.
void require_in_range(const Vec3& position);

// A live kinematic body travels to the pose in the next step, and any other is teleported. Only what changed
// is written, because rounding must not wake a body or stop a kinematic one.
void send_body(Scene& scene, Node& node, const Pose<3>& pose);

// Until a step has begun, writes teleport the node's body even if it is kinematic.
void mark_appeared(const Scene& scene, Node& node);

void teleport_body(const Scene& scene, const Part& body, const Pose<3>& pose);

// The part of a frame that a body of this dimension cannot hold.
Affine beyond_body(const Affine& frame, bool is_2d);

// Where a collider belongs, relative to its body or the world.
Affine frame_of_mount(const Node& node, const Pose<3>& local, bool is_2d);

// Gives the node a collider that already stands at `mount.placed`.
void add_mount(Scene& scene, Index index, Mount mount);

// Takes a collider out while its node is inactive or has no size, and puts it back afterwards.
void switch_mount(const Scene& scene, const Node& node, Mount& mount);

// Follows a change to the node's frame. With `may_push`, a collider on a body travels to its new pose.
void place_mounts(Scene& scene, Index index, bool may_push);

// Records that the node is about to get a body or a collider.
void mark_has_parts(const Scene& scene, Index index);

}  // namespace tumble
