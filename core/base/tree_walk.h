// The nodes of a bounding-box tree, and the searches that read them one at a time.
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

    Float4 side[2][N];  // Low and high corners. An empty slot is inside out, so nothing meets it.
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
        for (int k = 0; k < N; ++k) side[0][k][slot] = box.low[k], side[1][k][slot] = box.high[k];
    }
    Box box(int slot) const {
        Box result;
        for (int k = 0; k < N; ++k) result.low[k] = side[0][k][slot], result.high[k] = side[1][k][slot];
        return result;
    }
    Box whole() const { return box(0).joined(box(1)).joined(box(2).joined(box(3))); }
};

inline constexpr int walk_stack_size = 3 * TreeNode<3>::most_levels + 16;

inline float reach_of(double limit) { return float(clamp(limit, 0.0, 1e30)); }

template <int N, class Visit>
void walk_overlapping(const Pool<TreeNode<N>>& nodes, Index root, const FloatBounds<N>& box, Visit& visit) {
    using Node = TreeNode<N>;
    if (root == none) return;
    Index stack[walk_stack_size];
    int top = 0;
    for (stack[top++] = root; top > 0;) {
        const Node& node = nodes[stack[--top]];
        auto hit = (node.side[0][0] <= box.high.x) & (node.side[1][0] >= box.low.x);
        for (int k = 1; k < N; ++k) {
            hit &= (node.side[0][k] <= box.high[k]) & (node.side[1][k] >= box.low[k]);
        }
        for (unsigned left = bits(hit); left; left &= left - 1) {
            const Index child = node.child[std::countr_zero(left)];
            if (child & Node::leaf) {
                visit(child ^ Node::leaf);
            } else {
                stack[top++] = child;
            }
        }
    }
}

// A box of half extents `half` that moves along a line, made ready for testing nodes.
template <int N>
class BoxPath {
  public:
    BoxPath(const Vec<N>& origin, const Vec<N>& direction, const Vec<N>& half) {
        for (int k = 0; k < N; ++k) {
            first_[k] = direction[k] < 0;
            const double pad = half[k] * 1.000001 + abs(origin[k]) * 2.4e-7 + 1e-9;  // Covers rounding.
            const double sign = 1 - 2 * first_[k];
            enter_[k] = splat<Float4>(origin[k] + sign * pad);
            leave_[k] = splat<Float4>(origin[k] - sign * pad);
            rate_[k] = splat<Float4>(float(sign) / max(abs(float(direction[k])), 1e-30f));
        }
    }

    auto operator()(const TreeNode<N>& node, Float4 reach, Float4& near) const {
        near = Float4{};
        for (int k = 0; k < N; ++k) {
            near = max(near, (node.side[first_[k]][k] - enter_[k]) * rate_[k]);
            reach = min(reach, (node.side[1 - first_[k]][k] - leave_[k]) * rate_[k]);
        }
        near *= 0.999999f;
        return near <= reach;
    }

  private:
    Float4 enter_[N], leave_[N], rate_[N];
    int first_[N];
};

// Measures how far a node's children are from a box.
template <int N>
struct BoxGap {
    const FloatBounds<N>& box;

    auto operator()(const TreeNode<N>& node, Float4 reach, Float4& near) const {
        near = Float4{};
        for (int k = 0; k < N; ++k) {
            const Float4 gap = max(node.side[0][k] - box.high[k], box.low[k] - node.side[1][k]);
            near += max(gap, Float4{}) * gap;
        }
        near = sqrt(near) * 0.999999f;
        return near <= reach;
    }
};

// test(node, reach, near) says which children are within reach, and sets their distances.
template <int N, class Visit, class Test>
void walk_nearest_first(const Pool<TreeNode<N>>& nodes, Index root, const double& limit, Visit& visit,
                        const Test& test) {
    using Node = TreeNode<N>;
    struct Pending {
        float distance;
        Index child;
    } stack[walk_stack_size];
    int top = 0;
    float reach = reach_of(limit);
    for (Index child = root; child != none;) {
        if (child & Node::leaf) {
            visit(child ^ Node::leaf);
            reach = reach_of(limit);
        } else {
            const Node& node = nodes[child];
            Float4 near;
            if (unsigned left = bits(test(node, splat<Float4>(reach), near))) {
                const auto take = [&] {
                    const int slot = std::countr_zero(std::exchange(left, left & (left - 1)));
                    return Pending{near[slot], node.child[slot]};
                };
                Pending nearest = take();
                while (left) {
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
        while (top > 0 && stack[top - 1].distance > reach) --top;
        child = top > 0 ? stack[--top].child : none;
    }
}

}  // namespace tumble
