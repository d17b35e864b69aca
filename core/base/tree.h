// A bounding-box tree with four children to a node, tested together. It serves the broad phase
// and the insides of meshes and compounds.
//
// Edits only mark the path to the root; `update` then refits it, and rebuilds the marked part once
// enough has changed. Untouched subtrees are kept whole, so what does not move costs nothing.
// The order in which items are visited depends on the tree's history: callers must not rely on it.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "base/tree_walk.h"

namespace tumble {

template <int N>
class Tree {
  public:
    using Box = FloatBounds<N>;
    using Node = TreeNode<N>;

    bool has(Index item) const { return item < places_.size() && places_[item] != none; }
    bool is_current() const { return arrivals_.empty() && (root_ == none || !nodes_[root_].stale); }
    Box whole() const { return nodes_[root_].whole(); }
    Index root() const { return root_; }  // `none` if it never held anything.
    const Node& node(Index index) const { return nodes_[index]; }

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
        TUMBLE_ASSERT(has(item));
        const Index place = places_[item];
        places_[item] = none;
        if (place & leaf) {
            swap_remove(arrivals_, place ^ leaf,
                        [&](const RayEntry& entry, Index at) { places_[entry.child ^ leaf] = leaf | at; });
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
        if (nodes_[root_].height > Node::most_levels) rebuild(true);
    }

    // Calls visit(item) for each item whose box overlaps `box`.
    template <class Visit>
    void overlapping(const Box& box, Visit&& visit) const {
        walk_overlapping(nodes_, root_, box, visit);
    }

    // Calls visit(item), nearer ones first, for each item that a box of half extents `half` meets
    // on its way to origin + limit * direction. `visit` may lower `limit`.
    template <class Visit>
    void along(const Vec<N>& origin, const Vec<N>& direction, const Vec<N>& half, const double& limit,
               Visit&& visit) const {
        walk_nearest_first(nodes_, root_, limit, visit, BoxPath<N>(origin, direction, half));
    }

    // The same for the items within `limit` of `box`.
    template <class Visit>
    void near(const Box& box, const double& limit, Visit&& visit) const {
        walk_nearest_first(nodes_, root_, limit, visit, BoxGap<N>{box});
    }

    std::size_t bytes() const { return nodes_.bytes() + places_.capacity() * sizeof(Index); }
    TUMBLE_MEMBERS(nodes_, places_, arrivals_, root_, edits_, touched_)

  private:
    static constexpr Index leaf = Node::leaf;
    static constexpr Index edits_per_rebuild = 24;  // Per touched node: about 8 moves of each item.

    struct RayEntry {
        Box box;
        Index child;
        float key(int axis) const { return box.low[axis] + box.high[axis]; }
    };

    void attach(Index node, int slot, const RayEntry& entry) {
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
    int insert(const RayEntry& entry) {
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
            const RayEntry there{nodes_[index].box(best), nodes_[index].child[best]};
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
    static RayEntry* split(RayEntry* begin, RayEntry* end, int depth) {
        Box keys = Box::empty();
        for (const RayEntry* e = begin; e != end; ++e) keys = keys.joined(e->box.low + e->box.high);
        int axis = 0;
        for (int k = 1; k < N; ++k) {
            if (keys.half()[k] > keys.half()[axis]) axis = k;
        }
        const std::ptrdiff_t count = end - begin;
        if (count > 16 && depth < 12) {
            const float middle = keys.center()[axis];
            RayEntry* cut = begin;
            for (RayEntry* e = begin; e != end; ++e) {
                const bool below = e->key(axis) < middle;
                std::swap(*e, *cut);
                cut += below;
            }
            if (cut != begin && cut != end) return cut;
        }
        RayEntry* cut = begin + (count + 7) / 8 * 4;
        std::nth_element(begin, cut, end,
                         [axis](const RayEntry& a, const RayEntry& b) { return a.key(axis) < b.key(axis); });
        return cut;
    }

    Index build(RayEntry* begin, RayEntry* end, int depth) {
        const Index index = nodes_.add();
        if (end - begin <= 4) {
            for (int slot = 0; begin + slot != end; ++slot) attach(index, slot, begin[slot]);
            return index;
        }
        RayEntry* cuts[5] = {begin, nullptr, split(begin, end, depth), nullptr, end};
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
    std::vector<RayEntry> arrivals_;
    Index root_ = none;
    std::uint64_t edits_ = 0, touched_ = 0;
};

}  // namespace tumble
