// The broad phase: finds the colliders near a box, a ray or a point.
//
// Each collider has a fat box, a little larger than its bounds, so that small moves change nothing. Static
// and moving colliders have a tree each. The colliders of a compound body have a tree of their own, which is
// a single item in the moving tree, so they are never paired with each other.
#pragma once

#include <vector>

#include "base/tree.h"

namespace tumble {

template <int N>
class BroadPhase {
  public:
    using Box = FloatBounds<N>;
    enum Trees { fixed = 1, moving = 2, both = 3 };

    bool has(Index collider) const { return collider < proxies_.size() && proxies_[collider].tree; }
    const Box& box(Index collider) const { return proxies_[collider].box; }
    bool has_moved(Index collider) const { return proxies_[collider].moved; }
    // The colliders whose boxes changed since `forget_moves`. Some may have been removed since.
    const std::vector<Index>& moved() const { return moved_; }

    // Adds one static collider, or all the colliders of one body. Each then needs `move`.
    void add(const std::vector<Index>& colliders, bool is_static) {
        if (colliders.empty()) return;
        const Index compound = colliders.size() > 1 ? compounds_.add() : none;
        if (compound != none) compounds_[compound].children = colliders;
        for (Index i = 0; i < colliders.size(); ++i) {
            if (colliders[i] >= proxies_.size()) proxies_.resize(colliders[i] + 1);
            Proxy& proxy = proxies_[colliders[i]];
            proxy = {Box::empty(), compound, i, std::uint8_t(is_static ? fixed : moving), proxy.moved};
        }
    }

    // Removes the collider, and with it the others of its compound.
    void remove(Index collider) {
        if (!has(collider)) return;
        const Index compound = proxies_[collider].compound;
        const Index item = compound == none ? collider : compounds_[compound].children[0];
        if (tree_of(item).has(item)) tree_of(item).remove(item);
        proxies_[collider].tree = 0;
        if (compound == none) return;
        for (Index child : compounds_[compound].children) proxies_[child].tree = 0;
        compounds_.remove(compound);
    }

    void move(Index collider, const Box& box) {
        TUMBLE_ASSERT(has(collider));
        Proxy& proxy = proxies_[collider];
        proxy.box = box;
        if (!proxy.moved) moved_.push_back(collider);
        proxy.moved = true;
        show(collider, box);
    }

    // Updates only the trees: searches find the collider in this box, while its fat box stays as it is.
    void show(Index collider, const Box& box) {
        const Proxy& proxy = proxies_[collider];
        if (proxy.compound == none) return tree_of(collider).set(collider, box);
        Tree<N>& inner = compounds_[proxy.compound].tree;
        if (inner.is_current()) changed_compounds_.push_back(proxy.compound);
        inner.set(proxy.child, box);
    }

    // Must be called between edits and the next search.
    void update() {
        for (Index index : changed_compounds_) {
            Compound& compound = compounds_[index];
            if (compound.children.empty()) continue;
            compound.tree.update();
            trees_[1].set(compound.children[0], compound.tree.whole());
        }
        changed_compounds_.clear();
        for (Tree<N>& tree : trees_) tree.update();
    }

    void forget_moves() {
        for (Index collider : moved_) proxies_[collider].moved = false;
        moved_.clear();
    }

    // Runs walk(tree, visit) over the chosen trees and the compounds that it reaches, so that visit(collider)
    // sees single colliders. The compound that holds `apart_from` is skipped.
    template <class Walk, class Visit>
    void search(Trees trees, Index apart_from, Walk&& walk, Visit&& visit) const {
        if (trees & moving) {
            const Index own = apart_from == none ? none : proxies_[apart_from].compound;
            const bool any_compounds = has_compounds();
            walk(trees_[1], [&](Index item) {
                const Index index = any_compounds ? proxies_[item].compound : none;
                if (index == none) return visit(item);
                if (index == own) return;
                const Compound& compound = compounds_[index];
                walk(compound.tree, [&](Index child) { visit(compound.children[child]); });
            });
        }
        if (trees & fixed) walk(trees_[0], visit);
    }

    // For searches that walk the trees themselves. An item of the moving tree may stand for a compound.
    const Tree<N>& tree(Trees which) const { return trees_[which - 1]; }
    bool has_compounds() const { return compounds_.count() > 0; }
    bool is_compound(Index item) const { return proxies_[item].compound != none; }
    const Tree<N>& inner_tree(Index item) const { return compounds_[proxies_[item].compound].tree; }
    Index inner_collider(Index item, Index child) const {
        return compounds_[proxies_[item].compound].children[child];
    }

    template <class Visit>
    void overlapping(Trees trees, Index apart_from, const Box& box, Visit&& visit) const {
        search(
            trees, apart_from, [&](const Tree<N>& tree, auto&& each) { tree.overlapping(box, each); }, visit);
    }

    bool is_static(Index collider) const { return proxies_[collider].tree == fixed; }
    bool ever_had(Index collider) const { return collider < proxies_.size(); }

    // No result depends on the trees' structure, so a stored state leaves them out and rebuilds them.
    void forget_trees() {
        trees_[0] = trees_[1] = {};
        for (Index index = 0; index < compounds_.slots(); ++index) compounds_[index].tree = {};
        changed_compounds_.clear();
    }
    void regrow_trees() {
        for (Index collider = 0; collider < proxies_.size(); ++collider) {
            if (has(collider)) show(collider, box(collider));
        }
        update();
    }

    // Validates everything except the trees.
    bool is_valid(Index colliders) const {
        bool holds = proxies_.size() <= colliders &&
                     compounds_.is_valid([](const Compound& c) { return c.children.empty(); });
        for (Index collider : moved_) holds &= ever_had(collider);
        std::size_t children = 0;
        for (Index index = 0; index < compounds_.slots(); ++index)
            children += compounds_[index].children.size();
        for (Index collider = 0; holds && collider < proxies_.size(); ++collider) {
            const Proxy& p = proxies_[collider];
            holds = p.tree <= moving && *reinterpret_cast<const std::uint8_t*>(&p.moved) <= 1;
            if (!p.tree || p.compound == none) continue;
            holds = holds && p.tree == moving && p.compound < compounds_.slots() &&
                    p.child < compounds_[p.compound].children.size() &&
                    compounds_[p.compound].children[p.child] == collider;
            --children;
        }
        return holds && children == 0;
    }

    std::size_t bytes() const {
        return trees_[0].bytes() + trees_[1].bytes() + proxies_.capacity() * sizeof(Proxy);
    }
    TUMBLE_MEMBERS(trees_, proxies_, compounds_, moved_, changed_compounds_)

  private:
    struct Proxy {
        Box box{};
        Index compound = none, child = 0;
        std::uint8_t tree = 0;  // One of Trees; 0 when absent.
        bool moved = false;
    };

    struct Compound {
        std::vector<Index> children;
        Tree<N> tree;
    };

    Tree<N>& tree_of(Index collider) { return trees_[proxies_[collider].tree - 1]; }

    Tree<N> trees_[2];
    std::vector<Proxy> proxies_;
    Pool<Compound> compounds_;
    std::vector<Index> moved_, changed_compounds_;
};

}  // namespace tumble
