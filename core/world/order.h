// Keeps the awake lists roughly in order along the world's longest axis. Each thread then works on
// one slab, and few cache lines pass between cores. It is done by the scene alone, never by the
// thread count, because overflow constraints are solved in list order.
#pragma once

#include "world/sleep.h"

namespace tumble {

template <class T, class Key>
void counting_sort(std::vector<T>& list, std::size_t keys, Key key) {
    std::vector<Index> next(keys + 1);
    for (const T& item : list) ++next[key(item) + 1];
    std::partial_sum(next.begin(), next.end(), next.begin());
    std::vector<T> sorted;
    sorted.reserve(list.capacity());
    sorted.resize(list.size());
    for (const T& item : list) sorted[next[key(item)]++] = item;
    list.swap(sorted);
}

template <int N>
void restore_order(State<N>& world) {
    Graph& graph = world.graph;
    const std::size_t count = graph.awake.size();
    if (count < 128 || world.disorder < (count + world.watched[0].size()) / 4) return;
    world.disorder = 0;
    Bounds<N> box = Bounds<N>::empty();
    for (Index body : graph.awake) box = box.joined(world.bodies[body].center);
    const Vec<N> size = box.high - box.low;
    const int axis = size.x >= largest(size) / 1.25 ? 0
                     : size[N - 1] >= size.y / 1.25 ? N - 1
                                                    : 1;  // Slow to switch.
    const double scale = (count - 1) / max(size[axis], 1e-9);
    counting_sort(graph.awake, count, [&](Index body) {
        return std::size_t(clamp((world.bodies[body].center[axis] - box.low[axis]) * scale, 0, count - 1));
    });
    for (Index i = 0; i < count; ++i) graph.nodes[graph.awake[i]].place = i;

    const auto rank = [&](Index a, Index b) {
        return min(std::size_t(min(graph.nodes[a].place, graph.nodes[b].place)), count - 1);
    };
    counting_sort(graph.links, count, [&](const Link& link) {
        return rank(link.b_is_dynamic ? link.b : link.a, link.a_is_dynamic ? link.a : link.b);
    });
    for (Index i = 0; i < graph.links.size(); ++i) place_of(world, graph.links[i]) = i;
    std::vector<Watch>& watched = world.watched[0];
    counting_sort(watched, count, [&](const Watch& w) { return rank(w.body_b, w.body_b); });
    for (Index i = 0; i < watched.size(); ++i) world.contacts[watched[i].contact].place = i;
    graph.changed = true;
}

}  // namespace tumble
