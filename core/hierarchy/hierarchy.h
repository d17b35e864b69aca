// A scene's transforms. Like a world's state, it is a value, and a snapshot is a copy of it.
//
// Invariant: a node holds its frame relative to its carrier, which is the nearest node at or above it that
// has a body, or else relative to the world. A step moves only bodies, so it leaves all of these true.
// Under a 2D body, the carrier's own frame holds the depth and the tilt that the body cannot.
#pragma once

#include "hierarchy/affine.h"
#include "state/world.h"

namespace tumble {

// A body or a collider in one of the scene's two worlds. It may since have been removed.
struct Part {
    Index index = none;
    Id id = 0;
    bool is_2d = false;

    explicit operator bool() const { return id != 0; }
    auto operator<=>(const Part&) const = default;
};

// A collider that a node places.
struct Mount {
    Part collider;
    Index next = none;
    Pose<3> local;  // In the node's frame.
    Affine placed;  // Where it was last put, relative to its body or the world.
    double placed_at =
        -1;  // Its world's time when it last appeared. Until a step has passed, moves teleport it.
    bool is_off = false;      // Its node is inactive or scaled to nothing.
    bool was_enabled = true;  // While it is off: whether to enable it afterwards.
};

struct Node {
    Id id = 0;
    Index parent = none, first_child = none, last_child = none, previous = none, next = none;
    Index first_mount = none, last_mount = none;
    Part body;
    LocalTransform local;         // Its pose goes out of date while a body moves: use `current_local`.
    bool is_active = true;        // Its own setting.
    bool is_live = true;          // It and all above it are active.
    bool is_independent = false;  // Its body, if kinematic, ignores the one above.

    // Whether it or a descendant has ever had a body or a collider. Only other nodes go stale, so that a
    // write need not visit them. The descendants of a stale node are stale too.
    bool has_parts = false, is_stale = true;
    // These are out of date while it is stale.
    bool is_on = true;  // All below its carrier, down to itself, are active.
    Index carrier = none;
    Affine offset;

    // Its body's world's time when it appeared in a running scene, and whether that was within a step.
    double appeared_at = -1;
    bool appeared_in_step = false;

    // Where a write has sent its kinematic body, and its world's time then.
    Pose<3> goal;
    double sent_at = -1;
    double steered_at = -1;  // The 3D world's time at the last such write between steps.
};

// What a kinematic body that goes along with the body above it remembers (kinematic_children.h).
struct KinematicChild {
    Pose<3> parent_pose;      // Of the carrier above, when the child was last put in place.
    Part root;                // The dynamic body or the character at the top of its chain, if any.
    Part own, ignored;        // Its body, and the dynamic one that it is kept from colliding with.
    bool is_carried = false;  // In this step. It then gets these velocities of its own back.
    Vec3 velocity{}, angular_velocity{};
};

struct Hierarchy {
    Pool<Node> nodes;
    Pool<Mount> mounts;
    std::map<Index, KinematicChild> kinematic_children;  // By node.
    std::vector<Index> watched;  // Nodes with soft bodies, which the caller carries along with each write.
    // The 3D world's time when the last frame began, and while its poses are shown interpolated.
    double frame_began_at = 0, interpolated_at = -1;
};

// A collider whose shape has to be scaled anew, or that has to join another body. Shapes are the caller's.
struct Refit {
    Id node;
    Part collider;
    Affine placed;
    bool is_rescaled;
};

// A hierarchy with its worlds, for the length of one call. Edits to compounds may be pending in them.
struct Scene {
    Hierarchy& hierarchy;
    World<3>& world3;
    World<2>* world2;
    bool is_in_step;

    // What the call has left for its caller to do, or to report.
    std::vector<Refit> refits{};
    std::vector<Part> teleported_bodies{}, moved_static_colliders{};

    Node& node(Index index) const { return hierarchy.nodes[index]; }

    template <class Function>
    decltype(auto) with_world(const Part& part, Function&& function) const {
        return part.is_2d ? function(*world2) : function(world3);
    }

    bool has_body(const Part& part) const {
        return part && with_world(part, [&](auto& world) {
                   return world.bodies.has(part.index) && world.bodies[part.index].id == part.id;
               });
    }

    bool has_collider(const Part& part) const {
        return with_world(part, [&](auto& world) {
            return world.space.colliders.has(part.index) && world.collider(part.index).id == part.id;
        });
    }

    // The node and its descendants, parents first. It passes over a descendant, and all below that, unless
    // `accepts` it.
    template <class Accepts>
    std::vector<Index> subtree(Index top, const Accepts& accepts) const {
        std::vector<Index> found{top};
        for (std::size_t i = 0; i < found.size(); ++i) {
            for (Index child = node(found[i]).first_child; child != none; child = node(child).next) {
                if (accepts(child)) found.push_back(child);
            }
        }
        return found;
    }

    std::vector<Index> subtree(Index top) const {
        return subtree(top, [](Index) { return true; });
    }

    // Calls visit(mount) for each of the node's mounts, and frees those whose colliders were removed.
    template <class Visit>
    void mounts_of(Index index, const Visit& visit) const {
        Node& owner = node(index);
        Index last = none;
        for (Index at = owner.first_mount; at != none;) {
            const Index next = hierarchy.mounts[at].next;
            if (has_collider(hierarchy.mounts[at].collider)) {
                visit(hierarchy.mounts[last = at]);
            } else {
                (last == none ? owner.first_mount : hierarchy.mounts[last].next) = next;
                if (next == none) owner.last_mount = last;
                hierarchy.mounts.remove(at);
            }
            at = next;
        }
    }
};

}  // namespace tumble
