// The nodes of a bounding volume hierarchy (base/tree.h), and the traversals for single queries.
#pragma once

#include <bit>
#include <utility>

#include "base/bounds.h"
#include "base/pool.h"

namespace tumble {

template <int N>
struct alignas(32) TreeNode {
    using Box = FloatBounds<N>;
    static constexpr Index leaf = 0x80000000;  // Set in a child that is an item.
    static constexpr int most_levels = 32;

    Float4 side[2][N];  // Low and high corners. An empty slot's box is inverted, so nothing hits it.
    Index child[4];
    Index place = none;  // Parent * 4 + slot.
    std::uint16_t height = 1;
    bool stale = false;    // Needs a refit.
    bool touched = false;  // Changed since it was built.

    TUMBLE_MEMBERS(side, child, place, height, stale, touched)

    TreeNode() {
        for (int slot = 0; slot < 4; ++slot) clear(slot);
    }
    void clear(int slot) {
        put(slot, Box::empty());
        child[slot] = none;
    }
    void put(int slot, const Box& box) {
        for (int k = 0; k < N; ++k) {
            side[0][k][slot] = box.low[k];
            side[1][k][slot] = box.high[k];
        }
    }
    Box box(int slot) const {
        Box result;
        for (int k = 0; k < N; ++k) {
            result.low[k] = side[0][k][slot];
            result.high[k] = side[1][k][slot];
        }
        return result;
    }
    Box whole() const { return box(0).joined(box(1)).joined(box(2).joined(box(3))); }
};

inline constexpr int walk_stack_size = 3 * TreeNode<3>::most_levels + 16;

// A query's distance limit as a finite float.
inline float reach_of(double limit) { return float(clamp(limit, 0.0, 1e30)); }

// A mask of the node's children that overlap the box.
template <int N>
TUMBLE_INLINE auto overlaps(const TreeNode<N>& node, const FloatBounds<N>& box) {
    auto hit = (node.side[0][0] <= box.high.x) & (node.side[1][0] >= box.low.x);
    for (int k = 1; k < N; ++k) hit &= (node.side[0][k] <= box.high[k]) & (node.side[1][k] >= box.low[k]);
    return hit;
}

template <int N, class Visit>
void walk_overlapping(const Pool<TreeNode<N>>& nodes, Index root, const FloatBounds<N>& box, Visit& visit) {
    using Node = TreeNode<N>;
    if (root == none) return;
    Index stack[walk_stack_size];
    int top = 0;
    for (stack[top++] = root; top > 0;) {
        const Node& node = nodes[stack[--top]];
        for (unsigned remaining = bits(overlaps(node, box)); remaining; remaining &= remaining - 1) {
            const Index child = node.child[std::countr_zero(remaining)];
            if (child & Node::leaf) {
                visit(child ^ Node::leaf);
            } else {
                stack[top++] = child;
            }
        }
    }
}

// The slab test of a node's children against a box of half extents `half` that moves along a line.
template <int N>
class BoxPath {
  public:
    BoxPath(const Vec<N>& origin, const Vec<N>& direction, const Vec<N>& half) {
        for (int k = 0; k < N; ++k) {
            near_side_[k] = direction[k] < 0;
            const double pad = half[k] * 1.000001 + abs(origin[k]) * 2.4e-7 + 1e-9;  // Covers rounding.
            const double sign = 1 - 2 * near_side_[k];
            enter_[k] = splat<Float4>(origin[k] + sign * pad);
            leave_[k] = splat<Float4>(origin[k] - sign * pad);
            inverse_direction_[k] = splat<Float4>(float(sign) / max(abs(float(direction[k])), 1e-30f));
        }
    }

    auto operator()(const TreeNode<N>& node, Float4 max_distance, Float4& near) const {
        near = Float4{};
        for (int k = 0; k < N; ++k) {
            near = max(near, (node.side[near_side_[k]][k] - enter_[k]) * inverse_direction_[k]);
            max_distance =
                min(max_distance, (node.side[1 - near_side_[k]][k] - leave_[k]) * inverse_direction_[k]);
        }
        near *= 0.999999f;
        return near <= max_distance;
    }

  private:
    Float4 enter_[N], leave_[N], inverse_direction_[N];
    int near_side_[N];
};

// Measures how far a node's children are from a box.
template <int N>
struct BoxGap {
    const FloatBounds<N>& box;

    auto operator()(const TreeNode<N>& node, Float4 max_distance, Float4& near) const {
        near = Float4{};
        for (int k = 0; k < N; ++k) {
            const Float4 gap = max(node.side[0][k] - box.high[k], box.low[k] - node.side[1][k]);
            near += max(gap, Float4{}) * gap;
        }
        near = sqrt(near) * 0.999999f;
        return near <= max_distance;
    }
};

// test(node, max_distance, near) returns a mask of the children within max_distance, and sets their
// distances.
template <int N, class Visit, class Test>
void walk_nearest_first(const Pool<TreeNode<N>>& nodes, Index root, const double& limit, Visit& visit,
                        const Test& test) {
    using Node = TreeNode<N>;
    struct Pending {
        float distance;
        Index child;
    } stack[walk_stack_size];
    int top = 0;
    float max_distance = reach_of(limit);
    for (Index child = root; child != none;) {
        if (child & Node::leaf) {
            visit(child ^ Node::leaf);
            max_distance = reach_of(limit);
        } else {
            const Node& node = nodes[child];
            Float4 near;
            if (unsigned remaining = bits(test(node, splat<Float4>(max_distance), near))) {
                const auto take = [&] {
                    const int slot = std::countr_zero(std::exchange(remaining, remaining & (remaining - 1)));
                    return Pending{near[slot], node.child[slot]};
                };
                Pending nearest = take();
                while (remaining) {
                    const Pending other = take();
                    const bool is_nearer = other.distance < nearest.distance;
                    stack[top++] = {max(other.distance, nearest.distance),
                                    is_nearer ? nearest.child : other.child};
                    nearest = {min(other.distance, nearest.distance),
                               is_nearer ? other.child : nearest.child};
                }
                child = nearest.child;
                continue;
            }
        }
        while (top > 0 && stack[top - 1].distance > max_distance) --top;
        child = top > 0 ? stack[--top].child : none;
    }
}

}  // namespace tumble
