// A bounding-box tree with four children to a node, tested together. It serves the broad phase
// and the insides of meshes and compounds.
//
// Edits only mark the path to the root; `update` then refits it, and rebuilds the marked part once
// enough has changed. Untouched subtrees are kept whole, so what does not move costs nothing.
// The order in which items are visited depends on the tree's history: callers must not rely on it.
#pragma once

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "base/bounds.h"
#include "base/pool.h"

namespace tumble {

template <int N>
class Tree {
  public:
    using Box = FloatBounds<N>;

    bool has(Index item) const { return item < places_.size() && places_[item] != none; }
    bool is_current() const { return arrivals_.empty() && (root_ == none || !nodes_[root_].stale); }
    Box whole() const { return nodes_[root_].whole(); }

    // Adds the item, or gives it a new box.
    void set(Index item, const Box& box) {
        if (item >= places_.size()) places_.resize(item + 1, none);
        Index& place = places_[item];
        if (place == none) {
            place = leaf | Index(arrivals_.size());
            arrivals_.push_back({box, leaf | item});
        } else if (place & leaf) {
            arrivals_[place ^ leaf].box = box;
        } else {
            nodes_[place / 4].put(place % 4, box);
            mark(place / 4);
        }
    }

    void remove(Index item) {
        const Index place = places_[item];
        places_[item] = none;
        if (place & leaf) {
            swap_remove(arrivals_, place ^ leaf,
                        [&](const Entry& entry, Index at) { places_[entry.child ^ leaf] = leaf | at; });
        } else {
            nodes_[place / 4].clear(place % 4);
            mark(place / 4);
        }
    }

    // Must follow edits before the tree is searched.
    void update() {
        if (is_current()) return;
        if (root_ != none) refit(root_);
        if (arrivals_.size() > nodes_.count() / 2) return rebuild(true);
        for (bool too_deep = false; !arrivals_.empty() && !too_deep;) {
            too_deep = insert(arrivals_.back()) > 20;
            arrivals_.pop_back();
            if (too_deep) edits_ = none;
        }
        refit(root_);
        if (edits_ > edits_per_rebuild * touched_) rebuild(false);
        if (nodes_[root_].height > 32) rebuild(true);
    }

    // Calls visit(item) for each item whose box overlaps `box`.
    template <class Visit>
    void overlapping(const Box& box, Visit&& visit) const {
        if (root_ == none) return;
        Index stack[stack_size];
        int top = 0;
        for (stack[top++] = root_; top > 0;) {
            const Node& node = nodes_[stack[--top]];
            auto hit = (node.side[0][0] <= box.high.x) & (node.side[1][0] >= box.low.x);
            for (int k = 1; k < N; ++k) {
                hit &= (node.side[0][k] <= box.high[k]) & (node.side[1][k] >= box.low[k]);
            }
            for (unsigned left = bits(hit); left; left &= left - 1) {
                const Index child = node.child[std::countr_zero(left)];
                if (child & leaf) {
                    visit(child ^ leaf);
                } else {
                    stack[top++] = child;
                }
            }
        }
    }

    // A box of half extents `half` that moves along a line, made ready for testing nodes.
    class Path {
      public:
        Path() = default;
        Path(const Vec<N>& origin, const Vec<N>& direction, const Vec<N>& half) {
            for (int k = 0; k < N; ++k) {
                first_[k] = direction[k] < 0;
                const double pad = half[k] * 1.000001 + abs(origin[k]) * 2.4e-7 + 1e-9;  // Covers rounding.
                const double sign = 1 - 2 * first_[k];
                enter_[k] = splat<Float4>(origin[k] + sign * pad);
                leave_[k] = splat<Float4>(origin[k] - sign * pad);
                rate_[k] = splat<Float4>(float(sign) / max(abs(float(direction[k])), 1e-30f));
            }
        }

        template <class Node>
        auto operator()(const Node& node, Float4 reach, Float4& near) const {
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

    // Calls visit(item), nearer ones first, for each item that a box of half extents `half` meets
    // on its way to origin + limit * direction. `visit` may lower `limit`.
    template <class Visit>
    void along(const Vec<N>& origin, const Vec<N>& direction, const Vec<N>& half, const double& limit,
               Visit&& visit) const {
        nearest_first(limit, visit, Path(origin, direction, half));
    }

    static constexpr int bunch = 32;

    // The same for up to `bunch` paths, as visit(path, item), which may lower limits[path]. One walk
    // spends its time waiting for its own last node, so the paths take turns. soon(item) comes a
    // little before the visit, to prefetch.
    template <class Soon, class Visit>
    void along_each(const Path* paths, int count, const double* limits, Soon&& soon, Visit&& visit) const {
        if (root_ == none) return;
        Stack stacks[bunch];
        float reach[bunch];
        Index next[bunch];
        std::uint32_t walking = 0, arrived = 0;  // A bit for each path: its next is a node, or an item.
        for (int i = 0; i < count; ++i)
            stacks[i].top = 0, next[i] = root_, reach[i] = reach_of(limits[i]), walking |= 1u << i;
        const auto advance = [&](int i) {
            const Index child = next[i] = stacks[i].pop(*this);
            walking |= std::uint32_t(child < leaf) << i, arrived |= std::uint32_t(child - leaf < none - leaf)
                                                                    << i;
        };
        while (walking | arrived) {
            const std::uint32_t due = std::exchange(arrived, 0);  // Their items load while the others walk.
            for (std::uint32_t left = due; left; left &= left - 1) soon(next[std::countr_zero(left)] ^ leaf);
            for (std::uint32_t left = std::exchange(walking, 0); left; left &= left - 1) {
                const int i = std::countr_zero(left);
                stacks[i].open(*this, next[i], paths[i], reach[i]);
                advance(i);
            }
            for (std::uint32_t left = due; left; left &= left - 1) {
                const int i = std::countr_zero(left);
                visit(i, next[i] ^ leaf);
                stacks[i].prune(reach[i] = reach_of(limits[i]));
                advance(i);
            }
        }
    }

    // The same for the items within `limit` of `box`.
    template <class Visit>
    void near(const Box& box, const double& limit, Visit&& visit) const {
        nearest_first(limit, visit, [&](const Node& node, Float4 reach, Float4& near) {
            near = Float4{};
            for (int k = 0; k < N; ++k) {
                const Float4 gap = max(node.side[0][k] - box.high[k], box.low[k] - node.side[1][k]);
                near += max(gap, Float4{}) * gap;
            }
            near = sqrt(near) * 0.999999f;
            return near <= reach;
        });
    }

    std::size_t bytes() const { return nodes_.bytes() + places_.capacity() * sizeof(Index); }
    TUMBLE_MEMBERS(nodes_, places_, arrivals_, root_, edits_, touched_)

  private:
    static constexpr Index leaf = 0x80000000;
    static constexpr int stack_size = 112;          // Three for each level, and `update` keeps to 32 levels.
    static constexpr Index edits_per_rebuild = 24;  // Per touched node: about 8 moves of each item.

    struct alignas(32) Node {
        Float4 side[2][N];  // Low and high corners. An empty slot is inside out, so nothing meets it.
        Index child[4];
        Index place = none;  // Parent * 4 + slot.
        std::uint16_t height = 1;
        bool stale = false;    // Needs a refit.
        bool touched = false;  // Changed since it was built.

        Node() {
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

    struct Entry {
        Box box;
        Index child;
        float key(int axis) const { return box.low[axis] + box.high[axis]; }
    };

    static float reach_of(double limit) { return float(clamp(limit, 0.0, 1e30)); }

    // What a walk has yet to visit, nearest on top. Which children are met is unpredictable, so they
    // are sorted and stacked with no branch, and no store whose address has to wait for the test.
    struct Stack {
        int top;
        float keys[stack_size];  // Distances, with a child's slot in the two lowest bits.
        Index parents[stack_size];

        Index pop(const Tree& tree) {
            if (top == 0) return none;
            --top;
            return tree.nodes_[parents[top]].child[std::bit_cast<Index>(keys[top]) & 3];
        }

        template <class Test>
        void open(const Tree& tree, Index index, const Test& test, float reach) {
            using Int4 = std::int32_t __attribute__((vector_size(16)));
            Float4 near;
            const Int4 met = test(tree.nodes_[index], splat<Float4>(reach), near);
            const Int4 tagged = ((Int4)max(near, splat<Float4>(1e-30)) & ~3) | Int4{0, 1, 2, 3};
            Float4 key = (Float4)(tagged & met);  // A miss is 0, and sorts last.
            const auto order = [&](Float4 x, Float4 y) {
                key = __builtin_shufflevector(max(x, y), min(x, y), 0, 4, 1, 5);
            };
            order(key, __builtin_shufflevector(key, key, 2, 3, 2, 3));
            order(key, __builtin_shufflevector(key, key, 2, 3, 2, 3));
            const Float4 swapped = __builtin_shufflevector(key, key, 0, 2, 1, 3);
            key = __builtin_shufflevector(max(key, swapped), min(key, swapped), 0, 1, 6, 7);
            const Int4 parent = Int4{} + std::int32_t(index);
            __builtin_memcpy(keys + top, &key, sizeof key),
                __builtin_memcpy(parents + top, &parent, sizeof parent);
            top += int(0x4332322132212110 >> 4 * bits(met) & 15);
        }

        // Drops what is too far from the top. Anything as far beneath fails its own test.
        void prune(float reach) {
            while (top > 0 && keys[top - 1] * 0.999999f - 2e-30f > reach) --top;
        }
    };

    // A walk on its own has nothing else to do while it waits, so here guessing at branches is quicker.
    template <class Visit, class Test>
    void nearest_first(const double& limit, Visit& visit, const Test& test) const {
        struct Pending {
            float distance;
            Index child;
        } stack[stack_size];
        int top = 0;
        float reach = reach_of(limit);
        for (Index child = root_; child != none;) {
            if (child & leaf) {
                visit(child ^ leaf);
                reach = reach_of(limit);
            } else {
                const Node& node = nodes_[child];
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

    void attach(Index node, int slot, const Entry& entry) {
        nodes_[node].put(slot, entry.box);
        nodes_[node].child[slot] = entry.child;
        if (entry.child & leaf) {
            places_[entry.child ^ leaf] = node * 4 + slot;
        } else {
            nodes_[entry.child].place = node * 4 + slot;
            nodes_[node].height = max(nodes_[node].height, nodes_[entry.child].height + 1);
        }
    }

    void mark(Index index) {
        ++edits_;
        while (!nodes_[index].stale) {
            Node& node = nodes_[index];
            node.stale = true;
            touched_ += !node.touched;
            node.touched = true;
            if (index != root_) index = node.place / 4;
        }
    }

    void refit(Index index) {
        Node& node = nodes_[index];
        node.stale = false;
        for (int slot = 0; slot < 4; ++slot) {
            const Index child = node.child[slot];
            if ((child & leaf) || !nodes_[child].stale) continue;
            refit(child);
            attach(index, slot, {nodes_[child].whole(), child});
        }
    }

    // Descends to where the entry enlarges the tree least. Returns the depth reached.
    int insert(const Entry& entry) {
        const auto size = [](const Box& box) { return dot(box.high - box.low, filled<N>(1.0f)); };
        Index index = root_;
        for (int depth = 1;; ++depth) {
            int best = 0;
            float least = 3e38f;
            for (int slot = 0; slot < 4; ++slot) {
                const Box box = nodes_[index].box(slot);
                const Index child = nodes_[index].child[slot];
                float cost = size(box.joined(entry.box));
                if (!(child & leaf) && box.low.x <= box.high.x) cost += size(entry.box) - size(box);
                if (child == none) cost -= 1e-3f * cost;
                if (cost < least) least = cost, best = slot;
            }
            const Entry there{nodes_[index].box(best), nodes_[index].child[best]};
            if (!(there.child & leaf)) {
                nodes_[index].put(best, there.box.joined(entry.box));
                index = there.child;
                continue;
            }
            if (there.child != none) {
                const Index fork = nodes_.add();
                attach(index, best, {there.box.joined(entry.box), fork});
                attach(fork, (best + 1) % 4, there);
                index = fork;
            }
            attach(index, best, entry);
            mark(index);
            return depth;
        }
    }

    void dismantle(Index index, bool everything) {
        for (int slot = 0; slot < 4; ++slot) {
            const Index child = nodes_[index].child[slot];
            if (child == none) continue;
            if (!(child & leaf) && (everything || nodes_[child].touched)) {
                dismantle(child, everything);
            } else {
                arrivals_.push_back({nodes_[index].box(slot), child});
            }
        }
        nodes_.remove(index);
    }

    void rebuild(bool everything) {
        if (root_ != none) dismantle(root_, everything);
        if (everything) nodes_ = {};
        root_ = build(arrivals_.data(), arrivals_.data() + arrivals_.size(), 0);
        arrivals_ = {};
        arrivals_.shrink_to_fit();
        edits_ = touched_ = 0;
    }

    // Halves the entries across their longest axis: by position, or by count where that fills
    // the leaves' nodes or bounds the depth.
    static Entry* split(Entry* begin, Entry* end, int depth) {
        Box keys = Box::empty();
        for (const Entry* e = begin; e != end; ++e) keys = keys.joined(e->box.low + e->box.high);
        int axis = 0;
        for (int k = 1; k < N; ++k) {
            if (keys.half()[k] > keys.half()[axis]) axis = k;
        }
        const std::ptrdiff_t count = end - begin;
        if (count > 16 && depth < 12) {
            const float middle = keys.center()[axis];
            Entry* cut = begin;
            for (Entry* e = begin; e != end; ++e) {
                const bool below = e->key(axis) < middle;
                std::swap(*e, *cut);
                cut += below;
            }
            if (cut != begin && cut != end) return cut;
        }
        Entry* cut = begin + (count + 7) / 8 * 4;
        std::nth_element(begin, cut, end,
                         [axis](const Entry& a, const Entry& b) { return a.key(axis) < b.key(axis); });
        return cut;
    }

    Index build(Entry* begin, Entry* end, int depth) {
        const Index index = nodes_.add();
        if (end - begin <= 4) {
            for (int slot = 0; begin + slot != end; ++slot) attach(index, slot, begin[slot]);
            return index;
        }
        Entry* cuts[5] = {begin, nullptr, split(begin, end, depth), nullptr, end};
        for (int i : {1, 3}) {
            const std::ptrdiff_t count = cuts[i + 1] - cuts[i - 1];
            cuts[i] = count > 4 ? split(cuts[i - 1], cuts[i + 1], depth) : cuts[i - 1] + (count == 2);
        }
        for (int slot = 0; slot < 4; ++slot) {
            if (cuts[slot + 1] - cuts[slot] == 1) {
                attach(index, slot, *cuts[slot]);
            } else if (cuts[slot + 1] != cuts[slot]) {
                const Index child = build(cuts[slot], cuts[slot + 1], depth + 1);
                attach(index, slot, {nodes_[child].whole(), child});
            }
        }
        return index;
    }

    Pool<Node> nodes_;
    std::vector<Index> places_;  // By item: node * 4 + slot, or leaf | its index in arrivals_.
    std::vector<Entry> arrivals_;
    Index root_ = none;
    std::uint64_t edits_ = 0, touched_ = 0;
};

}  // namespace tumble
