// A bounding volume hierarchy with four children per node, which are tested together with SIMD. It serves the
// broad phase, and the mid phase of meshes and compounds.
//
// An edit only marks the path to the root. `update` then refits that path, and rebuilds the marked part once
// enough has changed. Untouched subtrees are kept whole, so items that do not move cost nothing. The order in
// which items are visited depends on the tree's history, so callers must not rely on it.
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

    bool has(Index item) const { return item < locations_.size() && locations_[item] != none; }
    bool is_current() const { return pending_.empty() && (root_ == none || !nodes_[root_].stale); }
    Box whole() const { return nodes_[root_].whole(); }
    Index root() const { return root_; }  // `none` if it never held anything.
    const Node& node(Index index) const { return nodes_[index]; }

    // Adds the item, or gives it a new box.
    void set(Index item, const Box& box) {
        if (item >= locations_.size()) locations_.resize(item + 1, none);
        Index& location = locations_[item];
        if (location == none) {
            location = leaf | Index(pending_.size());
            pending_.push_back({box, leaf | item});
        } else if (location & leaf) {
            pending_[location ^ leaf].box = box;
        } else {
            nodes_[location / 4].put(location % 4, box);
            mark(location / 4);
        }
    }

    void remove(Index item) {
        TUMBLE_ASSERT(has(item));
        const Index location = locations_[item];
        locations_[item] = none;
        if (location & leaf) {
            swap_remove(pending_, location ^ leaf,
                        [&](const Entry& entry, Index at) { locations_[entry.child ^ leaf] = leaf | at; });
        } else {
            nodes_[location / 4].clear(location % 4);
            mark(location / 4);
        }
    }

    // Must be called between edits and the next search.
    void update() {
        if (is_current()) return;
        if (root_ != none) refit(root_);
        if (pending_.size() > nodes_.count() / 2) return rebuild(true);
        for (bool too_deep = false; !pending_.empty() && !too_deep;) {
            too_deep = insert(pending_.back()) > 20;
            pending_.pop_back();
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

    // Calls visit(item), nearer ones first, for each item that a box of half extents `half` hits as it moves
    // from `origin` to origin + limit * direction. `visit` may lower `limit`.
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

    std::size_t bytes() const { return nodes_.bytes() + locations_.capacity() * sizeof(Index); }
    TUMBLE_MEMBERS(nodes_, locations_, pending_, root_, edits_, touched_)

  private:
    static constexpr Index leaf = Node::leaf;
    static constexpr Index edits_per_rebuild = 24;  // Per touched node: about 8 moves of each item.

    struct Entry {
        Box box;
        Index child;
        float key(int axis) const { return box.low[axis] + box.high[axis]; }
    };

    void attach(Index node, int slot, const Entry& entry) {
        nodes_[node].put(slot, entry.box);
        nodes_[node].child[slot] = entry.child;
        if (entry.child & leaf) {
            locations_[entry.child ^ leaf] = node * 4 + slot;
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
                if (cost < least) {
                    least = cost;
                    best = slot;
                }
            }
            const Entry occupant{nodes_[index].box(best), nodes_[index].child[best]};
            if (!(occupant.child & leaf)) {
                nodes_[index].put(best, occupant.box.joined(entry.box));
                index = occupant.child;
                continue;
            }
            if (occupant.child != none) {
                const Index branch = nodes_.add();
                attach(index, best, {occupant.box.joined(entry.box), branch});
                attach(branch, (best + 1) % 4, occupant);
                index = branch;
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
                pending_.push_back({nodes_[index].box(slot), child});
            }
        }
        nodes_.remove(index);
    }

    void rebuild(bool everything) {
        if (root_ != none) dismantle(root_, everything);
        if (everything) nodes_ = {};
        root_ = build(pending_.data(), pending_.data() + pending_.size(), 0);
        pending_ = std::vector<Entry>();  // Frees its memory too.
        edits_ = touched_ = 0;
    }

    // Partitions the entries along their longest axis. It splits at the spatial middle, or by count where
    // that fills the lowest nodes or bounds the depth.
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
    std::vector<Index> locations_;  // By item: node * 4 + slot, or leaf | its index in `pending_`.
    std::vector<Entry> pending_;    // Entries that the next `update` inserts.
    Index root_ = none;
    std::uint64_t edits_ = 0, touched_ = 0;
};

}  // namespace tumble
