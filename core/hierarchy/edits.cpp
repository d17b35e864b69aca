#include "hierarchy/edits.h"

#include <stdexcept>

#include "dynamics/bodies.h"
#include "dynamics/colliders.h"
#include "hierarchy/kinematic_children.h"
#include "hierarchy/parts.h"
#include "hierarchy/poses.h"

namespace tumble {
namespace {

void link(const Scene& scene, Index index, Index parent) {
    Node& node = scene.node(index);
    node.parent = parent;
    node.previous = node.next = none;
    if (parent == none) return;
    node.previous = std::exchange(scene.node(parent).last_child, index);
    (node.previous == none ? scene.node(parent).first_child : scene.node(node.previous).next) = index;
}

void unlink(const Scene& scene, const Node& node) {
    if (node.parent == none) return;
    Node& parent = scene.node(node.parent);
    (node.previous == none ? parent.first_child : scene.node(node.previous).next) = node.next;
    (node.next == none ? parent.last_child : scene.node(node.next).previous) = node.previous;
}

// Returns the descendants that have parts, parents first, and marks the others as stale.
std::vector<Index> parts_below(const Scene& scene, Index top) {
    if (scene.node(top).first_child == none) return {};
    std::vector<Index> found = scene.subtree(top, [&](Index child) {
        Node& node = scene.node(child);
        return node.has_parts || !std::exchange(node.is_stale, true);
    });
    std::erase_if(found, [&](Index index) { return index == top || !scene.node(index).has_parts; });
    return found;
}

// Whether the node is a character below a kinematic platform, which carries it already.
bool rides(const Scene& scene, const Node& node) {
    const Index carrier = node.parent == none ? none : scene.node(node.parent).carrier;
    if (carrier == none || !scene.has_body(node.body) || !walks(scene, node.body)) return false;
    const Node& platform = scene.node(carrier);
    return scene.has_body(platform.body) && scene.with_world(platform.body, [&](auto& world) {
        return platform.sent_at == world.time && world.bodies[platform.body.index].first_collider != none;
    });
}

// Restores the invariant from the node's local transform, given that it holds for the parent. With `is_move`,
// no node has changed its parent or its body.
void place(Scene& scene, Index index, bool is_move, bool is_written) {
    Node& node = scene.node(index);
    if (!node.has_parts) return inherit(scene, node);
    const Affine before = node.offset;
    if (!node.body) {
        inherit(scene, node);
    } else {
        const Affine frame = world_frame(scene, node.parent).child(node.local);
        node.carrier = index;
        node.is_on = true;
        node.offset = beyond_body(frame, node.body.is_2d);
        if (is_written || !rides(scene, node)) send_body(scene, node, frame.pose);
    }
    if (!is_move || (node.body && node.parent != none)) review_kinematic_child(scene, index);
    if (!is_move || !is_same(before.pose, node.offset.pose) || !(before.stretch == node.offset.stretch))
        place_mounts(scene, index, is_move);
}

void apply(Scene& scene, Index index, const Arrangement& next, const std::vector<Index>& below) {
    Node& node = scene.node(index);
    const bool is_move = next.parent == node.parent && next.body == node.body;
    if (next.parent != node.parent) {
        unlink(scene, node);
        link(scene, index, next.parent);
    }
    if (next.body != node.body) node.sent_at = -1;
    if (std::exchange(node.body, next.body) != next.body && next.body && !scene.world3.is_new())
        mark_appeared(scene, node);
    node.local = next.local;
    place(scene, index, is_move, true);
    for (const Index descendant : below) place(scene, descendant, is_move, false);
}

}  // namespace

Index add_node(const Scene& scene, Id id, Index parent, const LocalTransform& local, bool is_active) {
    const Index index = scene.hierarchy.nodes.add();
    Node& node = scene.node(index);
    node.id = id;
    node.local = local;
    node.is_active = is_active;
    node.is_live = is_active && (parent == none || scene.node(parent).is_live);
    link(scene, index, parent);
    return index;
}

void remove_nodes(const Scene& scene, Index top) {
    const std::vector<Index> doomed = scene.subtree(top);
    std::erase_if(scene.hierarchy.watched, [&](Index index) { return is_within(scene, index, top); });
    unlink(scene, scene.node(top));
    for (const Index index : doomed) {
        Pool<Mount>& mounts = scene.hierarchy.mounts;
        for (Index at = scene.node(index).first_mount; at != none;)
            mounts.remove(std::exchange(at, mounts[at].next));
        scene.hierarchy.kinematic_children.erase(index);
        scene.hierarchy.nodes.remove(index);
    }
}

bool is_within(const Scene& scene, Index index, Index top) {
    if (scene.node(top).first_child == none) return index == top;  // So that a chain grows in linear time.
    while (index != none && index != top) index = scene.node(index).parent;
    return index == top;
}

Arrangement arrangement_of(Scene& scene, Index index) {
    catch_up_kinematic_child(scene, index);
    return {scene.node(index).parent, current_local(scene, index), scene.node(index).body};
}

void rearrange(Scene& scene, Index index, const Arrangement& before, const Arrangement& next) {
    if (next.body) mark_has_parts(scene, index);
    if (scene.node(index).has_parts) mark_has_parts(scene, next.parent);
    if (next.parent != none) refreshed(scene, next.parent);
    refreshed(scene, index);
    const std::vector<Index> below = parts_below(scene, index);
    for (const Index at : below) {
        catch_up_kinematic_child(scene, at);
        // A body that has not moved keeps its local pose exactly, which a scale of zero would lose.
        Node& other = scene.node(at);
        if (other.body &&
            !is_near(world_frame(scene, other.parent).child(other.local).pose, world_frame(scene, at).pose))
            other.local = current_local(scene, at);
    }
    try {
        apply(scene, index, next, below);
    } catch (const std::invalid_argument&) {
        apply(scene, index, before, below);
        throw;
    }
}

std::vector<Index> update_activity(Scene& scene, Index top) {
    const auto changes = [&](Index index) {
        Node& node = scene.node(index);
        const bool is_live = node.is_active && (node.parent == none || scene.node(node.parent).is_live);
        return std::exchange(node.is_live, is_live) != is_live;
    };
    const std::vector<Index> changed = changes(top) ? scene.subtree(top, changes) : std::vector<Index>{};
    for (const Index index : changed) {
        Node& node = scene.node(index);
        if (!scene.has_body(node.body)) continue;
        scene.with_world(node.body, [&](auto& world) {
            // No step will take an inactive body to where it was sent.
            if (std::exchange(node.sent_at, -1) == world.time && world.bodies[node.body.index].has_target)
                teleport_body(scene, node.body, node.goal);
            finish_edits(world);
            set_suspended(world, node.body.index, !node.is_live);
        });
        mark_appeared(scene, node);
        if (is_steered(scene, node.body)) review_kinematic_child(scene, index);
    }
    refreshed(scene, top);
    std::vector<Index> switched = parts_below(scene, top);
    switched.insert(switched.begin(), top);
    for (const Index index : switched) {
        Node& node = scene.node(index);
        if (!node.body) inherit(scene, node);
        scene.mounts_of(index, [&](Mount& mount) { switch_mount(scene, node, mount); });
    }
    return changed;
}

}  // namespace tumble
