#include "dynamics/sleep.h"

#include "base/instantiate.h"
#include "dynamics/contacts.h"
#include "dynamics/workspace.h"

namespace tumble {
namespace {

template <int N>
void add_edge(State<N>& world, const GraphEdge& edge) {
    Index& place = place_of(world, edge);
    if (place != none) return;
    TUMBLE_ASSERT(edge.a_is_dynamic || edge.b_is_dynamic);
    place = Index(world.graph.edges.size());
    world.graph.edges.push_back(edge);
    world.graph.changed = true;
}

// Calls visit(other) for each dynamic body that shares a constraint with this one.
template <int N, class Visit>
void neighbours_of(State<N>& world, Index body, Visit&& visit) {
    world.joints_of(body, [&](Index index) {
        const Joint<N>& joint = world.joints[index];
        if (const int other = 1 - joint.side_of(body); joint.is_dynamic[other]) visit(joint.bodies[other]);
    });
    world.colliders_of(body, [&](Index collider) {
        world.contacts_of(collider, [&](Index index) {
            const Contact<N>& contact = world.contacts[index];
            if (contact.first_manifold == none) return;
            if (contact.a() == collider) visit(world.collider(contact.b()).body);
            if (contact.b() == collider && contact.a_is_dynamic) visit(world.collider(contact.a()).body);
        });
    });
}

template <int N>
void wake_island(State<N>& world, Index first) {
    TUMBLE_ASSERT(first != ground && !world.graph.is_awake(first));
    Graph& graph = world.graph;
    const auto admit = [&](Index body) {
        if (graph.is_awake(body)) return;
        graph.nodes[body].place = Index(graph.awake.size());
        graph.awake.push_back(body);
        world.bodies[body].sleep_timer = 0;
        ++world.changes_since_sort;
    };
    std::size_t next = graph.awake.size();
    for (admit(first); next < graph.awake.size(); ++next) {
        const Index body = graph.awake[next];
        neighbours_of(world, body, admit);
        world.joints_of(body, [&](Index joint) { add_joint_edge(world, joint); });
        contacts_of_body(world, body, [&](Index index) {
            activate_pair(world, index);
            world.manifolds_of(world.contacts[index], [&](Index m) { add_manifold_edge(world, m); });
        });
    }
    graph.changed = true;
}

}  // namespace

template <int N>
void activate_pair(State<N>& world, Index index) {
    Contact<N>& contact = world.contacts[index];
    if (contact.place != none) return;
    std::vector<ActivePair>& list = world.active_pairs[contact.is_trigger];
    contact.place = Index(list.size());
    list.push_back({index, world.collider(contact.a()).body, world.collider(contact.b()).body, -1});
    ++world.changes_since_sort;
}

template <int N>
void deactivate_pair(State<N>& world, Index index) {
    Contact<N>& contact = world.contacts[index];
    if (contact.place == none) return;
    swap_remove(world.active_pairs[contact.is_trigger], std::exchange(contact.place, none),
                [&](const ActivePair& moved, Index at) { world.contacts[moved.contact].place = at; });
}

template <int N>
Index& place_of(State<N>& world, const GraphEdge& edge) {
    return edge.is_joint() ? world.joints[edge.id].edge : world.manifolds[edge.id].edge;
}

template <int N>
void remove_edge(State<N>& world, Index& place) {
    if (place == none) return;
    swap_remove(world.graph.edges, std::exchange(place, none),
                [&](const GraphEdge& moved, Index at) { place_of(world, moved) = at; });
    world.graph.changed = true;
}

template <int N>
void add_manifold_edge(State<N>& world, Index index) {
    const Manifold<N>& m = world.manifolds[index];
    const Contact<N>& contact = world.contacts[m.contact];
    add_edge(world, {index, world.collider(contact.a()).body, world.collider(contact.b()).body, m.kind,
                     m.colour, contact.a_is_dynamic, true, m.is_overloaded});
}

template <int N>
void add_joint_edge(State<N>& world, Index index) {
    const Joint<N>& j = world.joints[index];
    if (!j.is_dynamic[0] && !j.is_dynamic[1]) return;
    add_edge(world, {index, j.bodies[0], j.bodies[1], kind::joint, 0, j.is_dynamic[0], j.is_dynamic[1]});
}

template <int N>
void wake(State<N>& world, Index body) {
    if (body == ground || world.bodies[body].is_suspended) return;
    world.bodies[body].sleep_timer = 0;
    if (!world.graph.is_awake(body)) wake_island(world, body);
}

template <int N>
void wake_all(State<N>& world) {
    for (Index body = 1; body < world.bodies.slots(); ++body) {
        if (world.bodies[body].id && world.is_dynamic(body)) wake(world, body);
    }
}

template <int N>
void deactivate_body(State<N>& world, Index index) {
    Graph& graph = world.graph;
    if (!graph.is_awake(index)) return;
    TUMBLE_ASSERT(graph.awake[graph.nodes[index].place] == index);
    swap_remove(graph.awake, std::exchange(graph.nodes[index].place, none),
                [&](Index moved, Index at) { graph.nodes[moved].place = at; });
    graph.changed = true;
    Body<N>& body = world.bodies[index];
    stop(body);
    body.previous_velocity = {};
    body.previous_angular_velocity = {};
    body.turn = {};
    body.clear_forces();
    body.previous = body.pose;
    world.motion_bounds[index].expected = world.motion_bounds[index].travelled;
}

template <int N>
void put_to_sleep(State<N>& world, const std::vector<Index>& bodies) {
    for (Index body : bodies) deactivate_body(world, body);
    for (Index body : bodies) {
        if (!world.is_dynamic(body)) continue;
        world.joints_of(body, [&](Index joint) { remove_edge(world, world.joints[joint].edge); });
        contacts_of_body(world, body, [&](Index index) {
            world.manifolds_of(world.contacts[index],
                               [&](Index m) { remove_edge(world, world.manifolds[m].edge); });
        });
    }
}

template <int N>
void request_sleep(State<N>& world, Index first) {
    Body<N>& body = world.bodies[first];
    stop(body);
    body.sleep_timer = tuning::sleep_delay;
    if (!world.graph.is_awake(first)) return;
    std::vector<Index> island{first};
    std::set<Index> seen{first};
    for (std::size_t i = 0; i < island.size() && !body.is_kinematic; ++i) {
        if (world.bodies[island[i]].sleep_timer < tuning::sleep_delay) return;
        neighbours_of(world, island[i], [&](Index other) {
            if (seen.insert(other).second) island.push_back(other);
        });
    }
    put_to_sleep(world, island);
}

template <int N>
void sleep_islands(World<N>& world, std::vector<Index>& sleepy) {
    const Graph& graph = world.graph;
    const std::vector<Index>& island = world.workspace->solver.islands.root;
    std::erase_if(sleepy, [&](Index body) { return world.bodies[body].sleep_timer < tuning::sleep_delay; });
    if (sleepy.empty()) return;
    std::vector<int> blockers(island.size());  // By root: what keeps the island awake.
    for (Index root : island) ++blockers[root];
    for (Index body : sleepy) --blockers[island[graph.nodes[body].place]];
    for (const GraphEdge& edge : graph.edges) {  // Whatever rides on a moving platform stays awake.
        if (edge.a_is_dynamic && edge.b_is_dynamic) continue;
        const Index carrier = edge.a_is_dynamic ? edge.b : edge.a;
        const Index rider = graph.nodes[edge.a_is_dynamic ? edge.a : edge.b].place;
        if (graph.is_awake(carrier) && rider < island.size()) ++blockers[island[rider]];
    }
    std::erase_if(sleepy, [&](Index body) { return blockers[island[graph.nodes[body].place]] > 0; });
    put_to_sleep(world, sleepy);
}

TUMBLE_INSTANTIATE(activate_pair, deactivate_pair, place_of, remove_edge, add_manifold_edge, add_joint_edge,
                   wake, wake_all, deactivate_body, put_to_sleep, request_sleep, sleep_islands);

}  // namespace tumble
