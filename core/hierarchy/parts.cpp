#include "hierarchy/parts.h"

#include <stdexcept>

#include "dynamics/bodies.h"
#include "dynamics/collider_moves.h"
#include "dynamics/colliders.h"
#include "dynamics/targets.h"
#include "hierarchy/poses.h"

namespace tumble {
namespace {

template <int N>
void turn_body(World<N>& world, Index index, const Pose<3>& pose) {
    if (N == 2) world.bodies[index].degrees = heading_of(pose.rotation);
    turn_at_once(world, index, pose_in<N>(pose).rotation);
}

template <int N>
void send(Scene& scene, World<N>& world, Node& node, const Pose<3>& given) {
    const Index index = node.body.index;
    const Pose<3> here = body_pose(scene, node), goal = N == 3 ? given : flattened({given}).pose;
    const bool moves = length(goal.position - here.position) > 1e-12 + 1e-14 * length(here.position);
    const bool turns = chord(goal.rotation, here.rotation) > 2e-12;
    if (!moves && !turns) return;
    require_in_range(goal.position);
    finish_edits(world);
    const Pose<N> pose = pose_in<N>(given);
    const Body<N>& body = world.bodies[index];
    // What has only just appeared is being put in place. It must not sweep through the level on its way.
    const bool is_new = node.appeared_at == world.time && (node.appeared_in_step || !scene.is_in_step);
    if (is_steered(scene, node.body)) {
        turn_body(world, index, given);
        for (const auto& system : world.systems) {
            if (moves && system->steers(index)) system->teleport_body(world, index, pose.position);
        }
    } else if (body.is_kinematic && node.is_live && !is_new) {
        Target<N>& target = target_of<N>(world, index);
        if (moves) target.pose.position = pose.position;
        if (turns) target.pose.rotation = pose.rotation;
        target.moves |= moves;
        target.turns |= turns;
        node.goal = goal;
        node.sent_at = world.time;
        if (!scene.is_in_step) node.steered_at = scene.world3.time;
    } else {
        node.sent_at = -1;
        if (moves) teleport(world, index, {pose.position, body.pose.rotation});
        if (turns) turn_body(world, index, given);
        // Turning a body that physics cannot turn is how a player faces its way.
        if (node.is_live && (moves || body.frozen < frozen_rotation(0)))
            scene.teleported_bodies.push_back(node.body);
    }
}

template <int N>
void place(Scene& scene, World<N>& world, const Node& node, Mount& mount, bool may_push) {
    const Index index = mount.collider.index;
    Collider<N>& collider = world.collider(index);
    const Affine frame = frame_of_mount(node, mount.local, N == 2);
    const Part body = node.carrier == none ? Part{} : scene.node(node.carrier).body;
    const bool is_rescaled = !(frame.stretch == mount.placed.stretch);
    const bool changes_body = collider.body_id != body.id || (body && body.is_2d != (N == 2));
    const bool moves = !is_same(frame.pose, mount.placed.pose);
    require_in_range(frame.pose.position);
    mount.placed = frame;
    if (is_rescaled || changes_body) scene.refits.push_back({node.id, mount.collider, frame, is_rescaled});
    if (changes_body || !may_push) mount.placed_at = world.time;
    switch_mount(scene, node, mount);
    if (!moves || changes_body) return;
    const bool is_solid = collider.is_active() && !collider.is_trigger;
    if (body && is_solid && mount.placed_at != world.time)
        return move_on_body(world, index, pose_in<N>(frame.pose));
    collider.local = pose_in<N>(frame.pose);
    collider_changed(world, index);
    if (!body && is_solid) scene.moved_static_colliders.push_back(mount.collider);
}

}  // namespace

void require_in_range(const Vec3& position) {
    const Vec3 size = abs(position);
    if (!(size.x <= largest_coordinate && size.y <= largest_coordinate && size.z <= largest_coordinate))
        throw std::invalid_argument("position must be finite (within ±1e12), for it and for all below it");
}

void send_body(Scene& scene, Node& node, const Pose<3>& pose) {
    if (scene.has_body(node.body))
        scene.with_world(node.body, [&](auto& world) { send(scene, world, node, pose); });
}

void mark_appeared(const Scene& scene, Node& node) {
    node.appeared_at = scene.with_world(node.body, [](auto& world) { return world.time; });
    node.appeared_in_step = scene.is_in_step;
}

void teleport_body(const Scene& scene, const Part& body, const Pose<3>& pose) {
    scene.with_world(body, [&]<int N>(World<N>& world) {
        finish_edits(world);
        if (N == 2) world.bodies[body.index].degrees = heading_of(pose.rotation);
        teleport(world, body.index, pose_in<N>(pose));
    });
}

Affine beyond_body(const Affine& frame, bool is_2d) {
    if (!is_2d) return {{}, frame.stretch};
    return {{{0, 0, frame.pose.position.z}, tilt_of(frame.pose.rotation)}, frame.stretch};
}

Affine frame_of_mount(const Node& node, const Pose<3>& local, bool is_2d) {
    const Affine frame = node.offset.child({local});
    return is_2d ? flattened(frame) : frame;
}

void add_mount(Scene& scene, Index index, Mount mount) {
    mark_has_parts(scene, index);
    Pool<Mount>& mounts = scene.hierarchy.mounts;
    Node& node = scene.node(index);
    const Index at = mounts.add();
    mount.next = none;
    mount.placed_at = scene.with_world(mount.collider, [](auto& world) { return world.time; });
    (node.last_mount == none ? node.first_mount : mounts[node.last_mount].next) = at;
    node.last_mount = at;
    switch_mount(scene, node, mounts[at] = mount);
}

void switch_mount(const Scene& scene, const Node& node, Mount& mount) {
    // An inactive body takes its colliders out itself, and so keeps its mass and its inertia.
    const bool is_off = !node.is_on || mount.placed.stretch.is_nothing();
    if (std::exchange(mount.is_off, is_off) == is_off) return;
    scene.with_world(mount.collider, [&](auto& world) {
        bool& enabled = world.collider(mount.collider.index).enabled;
        if (is_off) mount.was_enabled = enabled;
        enabled = !is_off && mount.was_enabled;
        mount.placed_at = world.time;
        collider_changed(world, mount.collider.index);
    });
}

void place_mounts(Scene& scene, Index index, bool may_push) {
    scene.mounts_of(index, [&](Mount& mount) {
        scene.with_world(mount.collider,
                         [&](auto& world) { place(scene, world, scene.node(index), mount, may_push); });
    });
}

void mark_has_parts(const Scene& scene, Index index) {
    if (index != none) refreshed(scene, index);
    for (; index != none && !std::exchange(scene.node(index).has_parts, true);)
        index = scene.node(index).parent;
}

}  // namespace tumble
