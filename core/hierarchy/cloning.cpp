#include "hierarchy/cloning.h"

#include "dynamics/bodies.h"
#include "dynamics/colliders.h"
#include "hierarchy/edits.h"
#include "hierarchy/kinematic_children.h"
#include "hierarchy/parts.h"
#include "hierarchy/poses.h"

namespace tumble {
namespace {

template <int N>
Part copy_body(World<N>& world, const Part& original, const Pose<3>& pose, Clones& clones) {
    finish_edits(world);
    Body<N> body;
    copy_body_settings(world.bodies[original.index], body);
    body.pose = pose_in<N>(pose);
    if (N == 2) body.degrees = heading_of(pose.rotation);
    const Index index = add_body(world, body, world.body_definitions[original.index]);
    const Part copy{index, world.bodies[index].id, N == 2};
    clones.parts.push_back({original, copy, true, world.bodies[original.index].has_ignored});
    return copy;
}

template <int N>
Part copy_collider(World<N>& world, Index original, Index body, const Pose<N>& local, Clones& clones) {
    const Collider<N> from = world.collider(original);
    Collider<N> collider;
    copy_settings(collider_settings<N>, &from, &collider);
    collider.material = from.material;
    collider.body = body;
    collider.local = local;
    const Index index = add_collider(world, collider, world.space.given_shapes[original],
                                     world.collider_definitions[original]);
    const Part copy{index, world.collider(index).id, N == 2};
    clones.parts.push_back({{original, from.id, N == 2}, copy, false, from.has_ignored || from.has_effector});
    return copy;
}

// `body` is the copy's carrier's, if that is a copy too.
template <int N>
void copy_mount(Scene& scene, World<N>& world, Index index, Mount mount, const Part& body, Clones& clones) {
    const Affine frame = frame_of_mount(scene.node(index), mount.local, N == 2);
    require_in_range(frame.pose.position);
    // On a body, it keeps any pose that it was given directly.
    const bool stays = body && is_near(frame.pose, mount.placed.pose);
    const Pose<N> local = stays ? world.collider(mount.collider.index).local : pose_in<N>(frame.pose);
    mount.collider = copy_collider(world, mount.collider.index, body ? body.index : ground, local, clones);
    mount.placed.pose = frame.pose;
    add_mount(scene, index, mount);
}

}  // namespace

void clone(Scene& scene, Index original, Index parent, const LocalTransform& local, bool is_active,
           Id& last_id, Clones& clones) {
    const std::vector<Index> sources = scene.subtree(original);
    const Id first_id = last_id + 1;
    std::unordered_map<Index, Index> copies;  // Of the nodes that have children.
    std::vector<Mount> mounts;
    std::vector<std::pair<Part, Part>> bodies;
    std::set<Part> mounted;
    for (const Index source : sources) {
        const Node from = scene.node(source);
        const Index index = source == original ? add_node(scene, ++last_id, parent, local, is_active)
                                               : add_node(scene, ++last_id, copies[from.parent],
                                                          current_local(scene, source), from.is_active);
        clones.nodes.emplace_back(from.id, index);
        if (from.first_child != none) copies[source] = index;
        Node& node = scene.node(index);
        node.is_independent = from.is_independent;
        if (!from.has_parts) continue;
        mark_has_parts(scene, index);
        if (scene.has_body(from.body)) {
            const Affine frame = world_frame(scene, node.parent).child(node.local);
            require_in_range(frame.pose.position);
            scene.with_world(from.body, [&](auto& world) {
                node.body = copy_body(world, from.body, frame.pose, clones);
                set_suspended(world, node.body.index, !node.is_live);
            });
            mark_appeared(scene, node);
            node.carrier = index;
            node.is_on = true;
            node.offset = beyond_body(frame, node.body.is_2d);
            review_kinematic_child(scene, index);
            bodies.emplace_back(from.body, node.body);
        }
        const bool has_own_body = node.carrier != none && scene.node(node.carrier).id >= first_id;
        const Part body = has_own_body ? scene.node(node.carrier).body : Part{};
        mounts.clear();
        scene.mounts_of(source, [&](const Mount& mount) { mounts.push_back(mount); });
        for (const Mount& mount : mounts) {
            mounted.insert(mount.collider);
            const Part joined = body.is_2d == mount.collider.is_2d ? body : Part{};
            scene.with_world(mount.collider,
                             [&](auto& world) { copy_mount(scene, world, index, mount, joined, clones); });
        }
        place_mounts(scene, index, false);
    }
    // Colliders that were added straight to a body.
    for (const auto& [from, to] : bodies) {
        scene.with_world(from, [&](auto& world) {
            world.colliders_of(from.index, [&](Index c) {
                if (!mounted.contains({c, world.collider(c).id, from.is_2d}))
                    copy_collider(world, c, to.index, world.collider(c).local, clones);
            });
        });
    }
}

void remove_clones(const Scene& scene, const Clones& clones) {
    for (const Clones::PartCopy& part : clones.parts) {
        scene.with_world(part.copy, [&](auto& world) {
            finish_edits(world);
            if (part.is_body) remove_body(world, part.copy.index);
            if (!part.is_body && scene.has_collider(part.copy)) remove_collider(world, part.copy.index);
        });
    }
    if (!clones.nodes.empty()) remove_nodes(scene, clones.nodes[0].second);
}

}  // namespace tumble
