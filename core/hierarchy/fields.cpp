#include "hierarchy/fields.h"

#include "hierarchy/poses.h"

namespace tumble {
namespace {

// The names are a stored format.
class HierarchyFields {
  public:
    HierarchyFields(const Scene& scene, FieldVisitor& visitor) : scene_(scene), visitor_(visitor) {}

    void walk() {
        const Pool<Node>& nodes = scene_.hierarchy.nodes;
        std::vector<Index> order;
        for (Index index = 0; index < nodes.slots(); ++index) {
            if (!nodes[index].id) continue;
            refreshed(scene_, index);
            order.push_back(index);
        }
        std::ranges::sort(order, {}, [&](Index index) { return nodes[index].id; });
        for (const Index index : order) {
            node(scene_.node(index));
            kinematic_child(index);
            mounts(index);
        }
        visitor_.stored("frame_began_at", scene_.hierarchy.frame_began_at, any_time);
        visitor_.stored("interpolated_at", scene_.hierarchy.interpolated_at, any_time);
    }

  private:
    static constexpr Range any_time{-1, any_amount.high};  // s. −1 is never.
    static constexpr Range any_number{-1e300, 1e300};      // Nested scales multiply.

    void pose(const char* position, const char* rotation, Pose<3>& value) {
        visitor_.stored(position, value.position, any_number);
        visitor_.stored(rotation, value.rotation, {-2, 2});
        require(abs(norm_squared(value.rotation) - 1) < 1e-6, "rotations");
    }

    void frame(Affine& value) {
        pose("frame.position", "frame.rotation", value.pose);
        visitor_.stored("frame.scale", value.stretch.scale, any_number);
        visitor_.stored("frame.is_sheared", value.stretch.is_sheared, any_share);
        if (value.stretch.is_sheared) visitor_.stored("frame.shear", value.stretch.rows, any_number);
    }

    void node(Node& value) {
        pose("node.position", "node.rotation", value.local.pose);
        frame(value.offset);
        if (!value.body) return;
        pose("node.goal_position", "node.goal_rotation", value.goal);
        require(largest(abs(value.goal.position)) <= largest_coordinate, "targets");
        visitor_.stored("node.sent_at", value.sent_at, any_time);
        visitor_.stored("node.steered_at", value.steered_at, any_time);
        visitor_.stored("node.appeared_at", value.appeared_at, any_time);
        visitor_.stored("node.appeared_in_step", value.appeared_in_step, any_share);
    }

    void kinematic_child(Index index) {
        auto& children = scene_.hierarchy.kinematic_children;
        bool is_child = children.contains(index);
        visitor_.stored("node.is_kinematic_child", is_child, any_share);
        if (!is_child) {
            children.erase(index);
            return;
        }
        KinematicChild& child = children[index];
        pose("child.parent_position", "child.parent_rotation", child.parent_pose);
        visitor_.stored("child.is_carried", child.is_carried, any_share);
        visitor_.stored("child.velocity", child.velocity, any_number);
        visitor_.stored("child.angular_velocity", child.angular_velocity, any_number);
        visitor_.stored("child.ignored_slot", child.ignored.index, any_count);
        visitor_.stored("child.ignored_id", child.ignored.id, any_id);
        if (!visitor_.writes) return;
        child.own = scene_.node(index).body;
        child.ignored.is_2d = child.own.is_2d;
        // A world that was read without its caches has forgotten the pair. The next step ignores it anew.
        const bool is_ignored = scene_.with_world(
            child.own, [&](auto& world) { return world.ignored.contains({child.own.id, child.ignored.id}); });
        if (!is_ignored) child.ignored = {};
    }

    void mounts(Index index) {
        std::vector<Mount*> order;
        scene_.mounts_of(index, [&](Mount& mount) { order.push_back(&mount); });
        std::ranges::sort(order, {},
                          [](const Mount* m) { return std::pair(m->collider.is_2d, m->collider.id); });
        for (Mount* mount : order) {
            pose("mount.position", "mount.rotation", mount->local);
            frame(mount->placed);
            visitor_.stored("mount.placed_at", mount->placed_at, any_time);
        }
    }

    const Scene& scene_;
    FieldVisitor& visitor_;
};

}  // namespace

void visit_hierarchy(const Scene& scene, FieldVisitor& visitor) { HierarchyFields(scene, visitor).walk(); }

}  // namespace tumble
