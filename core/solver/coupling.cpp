#include "solver/coupling.h"

#include <numeric>

namespace tumble {

Index Coupling::set_of(Index place) {
    while (sets_[place].parent != place) place = sets_[place].parent = sets_[sets_[place].parent].parent;
    return place;
}

void Coupling::unite(Index a, Index b) {
    Set &first = sets_[min(a, b)], &other = sets_[max(a, b)];
    first.is_subsystem = true;
    if (a == b) return;
    other.parent = min(a, b);
    std::swap(first.next, other.next);
    first.link_ends += other.link_ends;
    first.mass += other.mass;
    first.assemblies += other.assemblies;
}

bool Coupling::have_room(Index a, Index b) const {
    return a == b || (sets_[a].link_ends + sets_[b].link_ends <= most_link_ends_ &&
                      sets_[a].assemblies + sets_[b].assemblies <= tuning::coupled_assemblies);
}

void Coupling::find(const Graph& graph, const std::vector<float>& heavy_masses, Index most_contacts) {
    most_link_ends_ = 2 * most_contacts;
    sets_.resize(graph.awake.size());
    for (Index i = 0; i < sets_.size(); ++i) {
        const Graph::Node& node = graph.nodes[graph.awake[i]];
        sets_[i] = {i, i, node.link_ends, node.mass(), 0, 0, false};
    }
    const auto each_link = [&](const auto& wants, const auto& visit) {
        for (const Link& link : graph.links) {
            if (!wants(link)) continue;
            const Graph::Node& a = graph.nodes[link.a_is_dynamic ? link.a : link.b];
            const Graph::Node& b = graph.nodes[link.b_is_dynamic ? link.b : link.a];
            if (heavy_masses[a.place] > 0) visit(set_of(a.place), set_of(b.place));
        }
    };
    each_link([](const Link& link) { return link.is_joint(); },
              [&](Index a, Index b) {
                  unite(a, b);
                  sets_[min(a, b)].assemblies = 1;
              });

    each_link([](const Link& link) { return link.a_is_dynamic && link.b_is_dynamic; },
              [&](Index a, Index b) {
                  if (a == b) return;
                  sets_[a].touched_mass += sets_[b].mass;
                  sets_[b].touched_mass += sets_[a].mass;
              });
    heavy_.clear();
    for (Index i = 0; i < sets_.size(); ++i) {
        const Set& set = sets_[i];
        if (heavy_masses[i] > 0 && set.parent == i && set.mass > max(heavy_masses[i], set.touched_mass))
            heavy_.emplace_back(i, set.mass);
    }
    if (!heavy_.empty()) list_neighbours(graph);
    for (const auto& [place, wanted_mass] : heavy_) take_in_neighbours(place, wanted_mass);

    each_link([](const Link& link) { return link.is_overloaded; },
              [&](Index a, Index b) {
                  if (have_room(a, b)) unite(a, b);
              });
}

void Coupling::list_neighbours(const Graph& graph) {
    const auto each_end = [&](const auto& visit) {
        for (const Link& link : graph.links) {
            if (!link.a_is_dynamic || !link.b_is_dynamic) continue;
            visit(graph.nodes[link.a].place, graph.nodes[link.b].place);
            visit(graph.nodes[link.b].place, graph.nodes[link.a].place);
        }
    };
    starts_.assign(sets_.size() + 1, 0);
    each_end([&](Index place, Index) { ++starts_[place]; });
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    neighbours_.resize(starts_.back());
    each_end([&](Index place, Index other) { neighbours_[--starts_[place]] = other; });
}

// Breadth first, and a whole ring of neighbours at a time, so that no side is favoured.
void Coupling::take_in_neighbours(Index place, float wanted_mass) {
    const auto enqueue = [&](Index set) {
        Index member = set;
        do {
            queue_.push_back(member);
        } while ((member = sets_[member].next) != set);
    };
    queue_.clear();
    enqueue(set_of(place));
    for (std::size_t next = 0, ring_end; next < queue_.size() && wanted_mass > 0;) {
        for (ring_end = queue_.size(); next < ring_end; ++next) {
            for (Index i = starts_[queue_[next]]; i < starts_[queue_[next] + 1]; ++i) {
                const Index own = set_of(place), other = set_of(neighbours_[i]);
                if (own == other || !have_room(own, other)) continue;
                wanted_mass -= sets_[other].mass;
                enqueue(other);
                unite(own, other);
            }
        }
    }
}

}  // namespace tumble
