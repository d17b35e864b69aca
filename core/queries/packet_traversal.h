// Traverses trees with a packet of rays, nearest children first.
//
// A single ray spends its time on memory latency and mispredicted branches. Here the rays are interleaved,
// one node each, and those that have reached a leaf item wait until there are many of them.
#pragma once

#include <span>

#include "queries/ray_kernels.h"

namespace tumble {

template <int N, Linking linking = Linking::pool>
class PacketTraversal {
  public:
    using Arrivals = std::span<const typename Traversals<N>::Arrival>;

    // Adds a ray to the next `run`. Each has a number below `packet_size`, and may have a tree of its own.
    void start(int ray, const Tree<N>& tree, const Vec<N>& origin, const Vec<N>& direction, double limit) {
        if (tree.root() == none) return;
        start(ray, tree.node(tree.root()), origin, direction, limit).nodes = &tree.node(0);
    }

    void start(int ray, const Grid<N>& grid, const Vec<N>& origin, const Vec<N>& direction, double limit) {
        const TreeNode<N>& root = grid.root().boxes;
        const TreeNode<N>** path = start(ray, root, origin, direction, limit).path = paths_[ray];
        path[0] = path[root.height] = &root;
    }

    // The node of this height that a ray is in, on its arrival at an item of a grid.
    const GridLinks<N>& ancestor(int ray, int height) const { return GridLinks<N>::of(*paths_[ray][height]); }

    int ray_of(const Traversal<N>* walk) const { return int(walk - traversals_); }

    // Calls visit(arrivals), with each ray at most once per call, until every traversal has ended. After each
    // call, limit(ray) gives the ray's new maximum distance.
    template <class Visit, class Limit>
    void run(const RayKernels<N>& kernels, Visit&& visit, Limit&& limit) {
        auto counts = std::exchange(counts_, {});
        used_ = window;
        while (counts.openings + counts.arrivals > 0) {
            if (counts.openings * 2 > counts.arrivals) {
                counts = kernels.open[int(linking)](lists_, counts);
                continue;
            }
            const Arrivals arrivals(lists_.arrivals, std::exchange(counts.arrivals, 0));
            visit(arrivals);
            for (const auto& arrival : arrivals) {
                Traversal<N>* walk = arrival.walk;
                const float max_distance = reach_of(limit(ray_of(walk)));
                walk->rate[3] = max_distance;
                lists_.template advance<linking>(walk, within(walk->top, max_distance), counts);
            }
        }
    }

  private:
    static constexpr int window = 8;

    Traversal<N>& start(int ray, const TreeNode<N>& root, const Vec<N>& origin, const Vec<N>& direction,
                        double limit) {
        const auto floats = [](const Vec<N>& v) {
            return Float4{float(v.x), float(v.y), float(v[N - 1]), 1};
        };
        const Float4 from = floats(origin), towards = floats(direction);
        const Float4 tiny = splat<Float4>(1e-30);
        const Float4 pad = abs(from) * 3e-7f + 1e-9f;  // Covers rounding.
        Index* bottom = stacks_ + used_;
        Traversal<N>& walk = traversals_[ray];
        walk = {from + pad, from - pad, 1.0f / select(abs(towards) < tiny, tiny, towards), {}, bottom + 1};
        walk.rate[3] = reach_of(limit);
        bottom[0] = none;
        bottom[Traversal<N>::to_distance] = 0;
        used_ += 3 * root.height + 2;
        lists_.openings[counts_.openings++] = {&walk, &root};
        return walk;
    }

    // Pops the entries beyond `max_distance` from the top of a stack. Any such entry lower down fails its own
    // test later.
    static Index* within(Index* top, float max_distance) {
        for (;; top -= window) {
            Float4 distances[2];
            __builtin_memcpy(distances, top + Traversal<N>::to_distance - window, sizeof distances);
            const unsigned near = bits(distances[0] <= max_distance) | bits(distances[1] <= max_distance)
                                                                           << 4;
            if (near) return top - window + std::bit_width(near);
        }
    }

    Traversal<N> traversals_[packet_size];
    const TreeNode<N>* paths_[packet_size][linking == Linking::grid ? GridLinks<N>::most_levels + 1 : 1];
    Traversals<N> lists_;
    typename Traversals<N>::Counts counts_;
    int used_ = window;  // Words of `stacks_`. Each traversal takes only what its tree's height needs.
    Index stacks_[2 * Traversal<N>::to_distance];
};

}  // namespace tumble
