#include "hierarchy/poses.h"

#include "base/instantiate.h"
#include "dynamics/bodies.h"
#include "dynamics/colliders.h"

namespace tumble {
namespace {

// Where the node is shown by its own body alone.
Affine frame_on_body(const Scene& scene, Index index, bool is_shown) {
    const Node& node = refreshed(scene, index);
    if (node.carrier == none) return node.offset;
    return {body_pose(scene, scene.node(node.carrier), is_shown) * node.offset.pose, node.offset.stretch};
}

// A kinematic child is shown where it would be if it had already followed its carrier, as that is shown.
Affine shown_frame(const Scene& scene, Index index) {
    const auto& children = scene.hierarchy.kinematic_children;
    std::vector<std::pair<Index, Pose<3>>> chain;
    Index top = index;
    for (auto found = children.find(refreshed(scene, index).carrier); found != children.end();) {
        const Index above = followed_carrier(scene, found->first);
        if (above == none) break;
        chain.emplace_back(std::exchange(top, above), found->second.parent_pose);
        found = children.find(above);
    }
    Affine frame = frame_on_body(scene, top, true);
    for (; !chain.empty(); chain.pop_back()) {
        const auto& [below, parent_pose] = chain.back();
        const Pose<3> shown = frame.pose;
        const bool is_there = is_near(parent_pose, shown);
        frame = frame_on_body(scene, below, is_there);
        if (!is_there) frame.pose = carried(frame.pose, parent_pose, shown);
    }
    return frame;
}

}  // namespace

void inherit(const Scene& scene, Node& node) {
    static const Node world;
    const Node& parent = node.parent == none ? world : scene.node(node.parent);
    node.carrier = parent.carrier;
    node.offset = parent.offset.child(node.local);
    node.is_on = node.is_active && parent.is_on;
    node.is_stale = false;
}

Node& refreshed(const Scene& scene, Index index) {
    Node& node = scene.node(index);
    if (!node.is_stale) return node;
    std::vector<Index> above;
    for (Index at = node.parent; at != none && scene.node(at).is_stale; at = scene.node(at).parent)
        above.push_back(at);
    for (; !above.empty(); above.pop_back()) inherit(scene, scene.node(above.back()));
    inherit(scene, node);
    return node;
}

template <int N>
Pose<3> pose_in_space(const Body<N>& body, const Pose<N>& pose) {
    if constexpr (N == 3) {
        return pose;
    } else {
        return {padded(pose.position), about_z(body.counted_rotation(pose.rotation))};
    }
}

Pose<3> body_pose(const Scene& scene, const Node& node, bool is_shown) {
    if (!scene.has_body(node.body)) return {};
    return scene.with_world(node.body, [&](auto& world) {
        const auto& body = world.bodies[node.body.index];
        if (node.sent_at == world.time && body.has_target) return node.goal;
        // A script that adds to the pose in every frame must not read one that lags.
        const Hierarchy& hierarchy = scene.hierarchy;
        if (!is_shown || body.interpolation == Interpolation::none ||
            hierarchy.interpolated_at != scene.world3.time || node.steered_at >= hierarchy.frame_began_at)
            return pose_in_space(body, body.pose);
        finish_edits(world);
        return pose_in_space(body, render_pose(world, body));
    });
}

Affine world_frame(const Scene& scene, Index index, bool is_shown) {
    if (index == none) return {};
    if (is_shown && !scene.hierarchy.kinematic_children.empty()) return shown_frame(scene, index);
    return frame_on_body(scene, index, is_shown);
}

LocalTransform current_local(const Scene& scene, Index index, bool is_shown) {
    const Node& node = scene.node(index);
    if (!node.body) return node.local;
    const Pose<3> pose = world_frame(scene, index, is_shown).pose;
    if (node.parent == none) return {pose, node.local.scale};
    return {world_frame(scene, node.parent, is_shown).local_pose(pose), node.local.scale};
}

bool is_steered(const Scene& scene, const Part& body) {
    return scene.with_world(body, [&](auto& world) {
        return std::ranges::any_of(world.systems,
                                   [&](const auto& system) { return system->steers(body.index); });
    });
}

bool walks(const Scene& scene, const Part& body) {
    return is_steered(scene, body) && scene.with_world(body, [&](auto& world) {
        const Index collider = world.bodies[body.index].first_collider;
        return collider != none && world.collider(collider).is_active();
    });
}

Index followed_carrier(const Scene& scene, Index index) {
    const Node& node = scene.node(index);
    if (node.parent == none || node.is_independent || !scene.has_body(node.body)) return none;
    if (scene.with_world(node.body, [&](auto& world) { return world.is_dynamic(node.body.index); }))
        return none;
    return walks(scene, node.body) ? none : scene.node(node.parent).carrier;
}

Pose<3> carried(const Pose<3>& pose, const Pose<3>& from, const Pose<3>& to) {
    const Quat turn = to.rotation * inverse(from.rotation);
    return {to.position + turn * (pose.position - from.position), unit(turn * pose.rotation)};
}

TUMBLE_INSTANTIATE(pose_in_space);

}  // namespace tumble
