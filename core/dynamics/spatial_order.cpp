#include "dynamics/spatial_order.h"

#include <numeric>

#include "base/instantiate.h"
#include "dynamics/sleep.h"

namespace tumble {
namespace {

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

}  // namespace

template <int N>
void sort_spatially(State<N>& world) {
    Graph& graph = world.graph;
    const std::size_t count = graph.awake.size();
    if (count < 128 || world.changes_since_sort < (count + world.active_pairs[0].size()) / 4) return;
    world.changes_since_sort = 0;
    Bounds<N> box = Bounds<N>::empty();
    for (Index body : graph.awake) box = box.joined(world.bodies[body].center);
    const Vec<N> size = box.high - box.low;
    // The factor keeps the axis from switching back and forth when the sides are nearly equal.
    const int axis = size.x >= largest(size) / 1.25 ? 0 : size[N - 1] >= size.y / 1.25 ? N - 1 : 1;
    const double scale = (count - 1) / max(size[axis], 1e-9);
    counting_sort(graph.awake, count, [&](Index body) {
        return std::size_t(clamp((world.bodies[body].center[axis] - box.low[axis]) * scale, 0, count - 1));
    });
    for (Index i = 0; i < count; ++i) graph.nodes[graph.awake[i]].place = i;

    const auto rank = [&](Index a, Index b) {
        return min(std::size_t(min(graph.nodes[a].place, graph.nodes[b].place)), count - 1);
    };
    counting_sort(graph.edges, count, [&](const GraphEdge& edge) {
        return rank(edge.b_is_dynamic ? edge.b : edge.a, edge.a_is_dynamic ? edge.a : edge.b);
    });
    for (Index i = 0; i < graph.edges.size(); ++i) place_of(world, graph.edges[i]) = i;
    std::vector<ActivePair>& active_pairs = world.active_pairs[0];
    counting_sort(active_pairs, count,
                  [&](const ActivePair& active) { return rank(active.body_b, active.body_b); });
    for (Index i = 0; i < active_pairs.size(); ++i) world.contacts[active_pairs[i].contact].place = i;
    graph.changed = true;
}

TUMBLE_INSTANTIATE(sort_spatially);

}  // namespace tumble
