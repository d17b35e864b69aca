#include "hierarchy/kinematic_children.h"

#include <unordered_set>

#include "dynamics/colliders.h"
#include "dynamics/filtering.h"
#include "dynamics/targets.h"
#include "hierarchy/parts.h"
#include "hierarchy/poses.h"

namespace tumble {
namespace {

// Keeps the child from shoving the body that carries it, which would carry it further, without end, and from
// blocking a character that holds it.
void set_ignored(const Scene& scene, KinematicChild& child, const Part& own, const Part& ignored) {
    const auto ignore = [&](bool is_ignored) {
        if (!scene.has_body(child.own) || !scene.has_body(child.ignored)) return;
        scene.with_world(child.own, [&](auto& world) {
            finish_edits(world);
            ignore_pair(world, {true, child.own.index}, {true, child.ignored.index}, is_ignored, true);
        });
    };
    if (child.own == own && child.ignored == ignored) return;
    ignore(false);
    child.own = own;
    child.ignored = ignored;
    ignore(true);
}

void ignore_root(const Scene& scene, Index index, Index carrier) {
    auto& children = scene.hierarchy.kinematic_children;
    const Part &own = scene.node(index).body, &above = scene.node(carrier).body;
    KinematicChild& child = children[index];
    const auto found = children.find(carrier);
    child.root = found == children.end() ? Part{} : found->second.root;
    const auto is_dynamic = [&](auto& world) { return world.is_dynamic(above.index); };
    if (scene.has_body(above) && (scene.with_world(above, is_dynamic) || walks(scene, above)))
        child.root = above;
    set_ignored(scene, child, own, child.root.is_2d == own.is_2d ? child.root : Part{});
}

// Each child with its carrier, parents first. Those that no longer follow anything are dropped.
std::vector<std::pair<Index, Index>> in_order(const Scene& scene) {
    auto& children = scene.hierarchy.kinematic_children;
    for (auto entry = children.begin(); entry != children.end();) {
        const Index index = entry++->first;
        if (followed_carrier(scene, index) == none) review_kinematic_child(scene, index);
    }
    std::vector<std::pair<Index, Index>> order;
    std::unordered_set<Index> seen;
    for (const auto& entry : children) {
        const std::size_t first = order.size();
        for (Index at = entry.first; children.contains(at) && seen.insert(at).second;
             at = order.back().second)
            order.emplace_back(at, followed_carrier(scene, at));
        std::reverse(order.begin() + first, order.end());
    }
    return order;
}

// Where the node will be after the next step, if its body keeps its velocity or reaches its target.
Pose<3> expected_pose(const Scene& scene, const Node& node) {
    if (!scene.has_body(node.body)) return node.offset.pose;
    return scene.with_world(node.body, [&]<int N>(World<N>& world) {
        finish_edits(world);
        const Body<N>& body = world.bodies[node.body.index];
        Pose<N> pose = body.pose;
        if (!body.followed_target && !body.is_suspended && !body.is_still() &&
            length(body.angular_velocity) * world.settings.fixed_delta_time < pi) {
            const double dt = world.settings.fixed_delta_time;
            pose.rotation = unit(rotation_by(body.angular_velocity * dt) * pose.rotation);
            pose.position = body.center + body.velocity * dt - pose.rotation * body.local_center;
        }
        if (body.has_target) {
            const Target<N>& target = world.targets[node.body.index];
            if (target.moves) pose.position = target.pose.position;
            if (target.turns) pose.rotation = target.pose.rotation;
        }
        return pose_in_space(body, pose) * node.offset.pose;
    });
}

// Gives a 2D child the depth and the tilt of its new pose.
void update_offsets(const Scene& scene, Index index, const Pose<3>& pose) {
    Node& node = scene.node(index);
    const Affine offset = beyond_body({pose, node.offset.stretch}, node.body.is_2d);
    if (!node.body.is_2d || is_near(offset.pose, node.offset.pose)) return;
    node.offset = offset;
    scene.subtree(index, [&](Index at) {
        Node& below = scene.node(at);
        if (below.body || below.is_stale) return false;
        inherit(scene, below);
        return true;
    });
}

bool is_in_range(const Pose<3>& pose) { return largest(abs(pose.position)) <= largest_coordinate; }

// Moves the child by as much as its carrier has moved.
void catch_up(Scene& scene, Index index, Index carrier) {
    Node& node = scene.node(index);
    Pose<3>& then = scene.hierarchy.kinematic_children[index].parent_pose;
    const Pose<3> now = world_frame(scene, carrier).pose;
    if (is_near(then, now)) return;
    const Pose<3> pose = carried(world_frame(scene, index).pose, std::exchange(then, now), now);
    if (!is_in_range(pose)) return;
    const bool is_sent = scene.with_world(node.body, [&](auto& world) { return node.sent_at == world.time; });
    is_sent ? send_body(scene, node, pose) : teleport_body(scene, node.body, pose);
    update_offsets(scene, index, pose);
}

void lead(Scene& scene, Index index, Index carrier) {
    const Node& node = scene.node(index);
    KinematicChild& child = scene.hierarchy.kinematic_children[index];
    const Pose<3> expected = expected_pose(scene, scene.node(carrier));
    if (!node.is_live || is_near(child.parent_pose, expected)) return;
    const Pose<3> pose = carried(expected_pose(scene, node), child.parent_pose, expected);
    if (!is_in_range(pose)) return;
    child.parent_pose = expected;
    scene.with_world(node.body, [&]<int N>(World<N>& world) {
        const Body<N>& body = world.bodies[node.body.index];
        child.is_carried = !body.has_target;
        child.velocity = body.followed_target ? Vec3{} : padded(body.velocity);
        child.angular_velocity = {};
        if (!body.followed_target) {
            if constexpr (N == 3) {
                child.angular_velocity = body.angular_velocity;
            } else {
                child.angular_velocity.z = body.angular_velocity;
            }
        }
        Target<N>& target = target_of<N>(world, node.body.index);
        target.pose = pose_in<N>(pose);
        target.moves = target.turns = true;
    });
    update_offsets(scene, index, pose);
}

}  // namespace

void review_kinematic_child(const Scene& scene, Index index) {
    auto& children = scene.hierarchy.kinematic_children;
    if (const Index carrier = followed_carrier(scene, index); carrier != none) {
        children[index].parent_pose = world_frame(scene, carrier).pose;
        ignore_root(scene, index, carrier);
    } else if (const auto found = children.find(index); found != children.end()) {
        set_ignored(scene, found->second, {}, {});
        children.erase(found);
    }
}

void catch_up_kinematic_child(Scene& scene, Index index) {
    if (!scene.node(index).body || !scene.hierarchy.kinematic_children.contains(index)) return;
    if (const Index carrier = followed_carrier(scene, index); carrier != none)
        catch_up(scene, index, carrier);
}

void lead_kinematic_children(Scene& scene) {
    if (scene.hierarchy.kinematic_children.empty()) return;
    const auto order = in_order(scene);
    for (const auto& [index, carrier] : order) {
        catch_up(scene, index, carrier);
        ignore_root(scene, index, carrier);
    }
    for (const auto& [index, carrier] : order) lead(scene, index, carrier);
}

void settle_kinematic_children(Scene& scene) {
    if (scene.hierarchy.kinematic_children.empty()) return;
    for (const auto& [index, carrier] : in_order(scene)) {
        KinematicChild& child = scene.hierarchy.kinematic_children[index];
        const Part& part = scene.node(index).body;
        scene.with_world(part, [&]<int N>(World<N>& world) {
            Body<N>& body = world.bodies[part.index];
            if (!std::exchange(child.is_carried, false) || !std::exchange(body.followed_target, false))
                return;
            body.velocity = from_padded<N>(child.velocity);
            if constexpr (N == 3) {
                body.angular_velocity = child.angular_velocity;
            } else {
                body.angular_velocity = child.angular_velocity.z;
            }
        });
        catch_up(scene, index, carrier);
    }
}

}  // namespace tumble
