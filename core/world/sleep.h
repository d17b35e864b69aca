// Sleep: resting islands leave the step altogether.
//
// Invariant: dynamic bodies that share a constraint are all awake or all asleep, and a constraint
// is linked into the graph exactly when its dynamic bodies are awake.
#pragma once

#include "world/world.h"

namespace tumble {

template <int N>
void watch(State<N>& world, Index index) {
    Contact<N>& contact = world.contacts[index];
    if (contact.place != none) return;
    std::vector<Watch>& list = world.watched[contact.is_trigger];
    contact.place = Index(list.size());
    list.push_back({index, world.collider(contact.a()).body, world.collider(contact.b()).body, -1});
    ++world.disorder;
}

template <int N>
void unwatch(State<N>& world, Index index) {
    Contact<N>& contact = world.contacts[index];
    if (contact.place == none) return;
    swap_remove(world.watched[contact.is_trigger], std::exchange(contact.place, none),
                [&](const Watch& moved, Index at) { world.contacts[moved.contact].place = at; });
}

// Where the link's constraint records its place in the graph.
template <int N>
Index& place_of(State<N>& world, const Link& link) {
    return link.is_joint() ? world.joints[link.id].link : world.manifolds[link.id].link;
}

template <int N>
void add_link(State<N>& world, const Link& link) {
    Index& place = place_of(world, link);
    if (place != none) return;
    place = Index(world.graph.links.size());
    world.graph.links.push_back(link);
    world.graph.changed = true;
}

template <int N>
void remove_link(State<N>& world, Index& place) {
    if (place == none) return;
    swap_remove(world.graph.links, std::exchange(place, none),
                [&](const Link& moved, Index at) { place_of(world, moved) = at; });
    world.graph.changed = true;
}

template <int N>
void link_manifold(State<N>& world, Index index) {
    const Manifold<N>& m = world.manifolds[index];
    const Contact<N>& contact = world.contacts[m.contact];
    add_link(world, {index, world.collider(contact.a()).body, world.collider(contact.b()).body, m.kind,
                     m.colour, contact.a_is_dynamic, true, m.is_overloaded});
}

template <int N>
void link_joint(State<N>& world, Index index) {
    const Joint<N>& j = world.joints[index];
    if (!j.is_dynamic[0] && !j.is_dynamic[1]) return;
    add_link(world, {index, j.bodies[0], j.bodies[1], kind::joint, 0, j.is_dynamic[0], j.is_dynamic[1]});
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
    Graph& graph = world.graph;
    const auto admit = [&](Index body) {
        if (graph.is_awake(body)) return;
        graph.nodes[body].place = Index(graph.awake.size());
        graph.awake.push_back(body);
        world.bodies[body].calm_time = 0;
        ++world.disorder;
    };
    std::size_t next = graph.awake.size();
    for (admit(first); next < graph.awake.size(); ++next) {
        const Index body = graph.awake[next];
        neighbours_of(world, body, admit);
        world.joints_of(body, [&](Index joint) { link_joint(world, joint); });
        world.colliders_of(body, [&](Index collider) {
            world.contacts_of(collider, [&](Index index) {
                watch(world, index);
                world.manifolds_of(world.contacts[index], [&](Index m) { link_manifold(world, m); });
            });
        });
    }
    graph.changed = true;
}

template <int N>
void wake(State<N>& world, Index body) {
    if (body == ground || world.bodies[body].is_suspended) return;
    world.bodies[body].calm_time = 0;
    if (!world.graph.is_awake(body)) wake_island(world, body);
}

template <int N>
void wake_all(State<N>& world) {
    for (Index body = 1; body < world.bodies.slots(); ++body) {
        if (world.bodies[body].id && world.is_dynamic(body)) wake(world, body);
    }
}

// Takes a body off the awake list. Its links are the caller's concern.
template <int N>
void retire(State<N>& world, Index index) {
    Graph& graph = world.graph;
    if (!graph.is_awake(index)) return;
    swap_remove(graph.awake, std::exchange(graph.nodes[index].place, none),
                [&](Index moved, Index at) { graph.nodes[moved].place = at; });
    graph.changed = true;
    Body<N>& body = world.bodies[index];
    body.velocity = {}, body.spin = {}, body.previous_velocity = {}, body.previous_spin = {}, body.turn = {};
    body.clear_forces();
    body.previous = body.pose;
    world.odometers[index].expected = world.odometers[index].travelled;
}

// `bodies` must be whole islands. Their watched pairs drop out by themselves in the next step.
template <int N>
void put_to_sleep(State<N>& world, const std::vector<Index>& bodies) {
    for (Index body : bodies) retire(world, body);
    for (Index body : bodies) {
        if (!world.is_dynamic(body)) continue;
        world.joints_of(body, [&](Index joint) { remove_link(world, world.joints[joint].link); });
        world.colliders_of(body, [&](Index collider) {
            world.contacts_of(collider, [&](Index index) {
                world.manifolds_of(world.contacts[index],
                                   [&](Index m) { remove_link(world, world.manifolds[m].link); });
            });
        });
    }
}

// Stops the body. It sleeps at once if all that it touches is ready to.
template <int N>
void request_sleep(State<N>& world, Index first) {
    Body<N>& body = world.bodies[first];
    body.velocity = {}, body.spin = {};
    body.calm_time = tuning::sleep_delay;
    if (!world.graph.is_awake(first)) return;
    std::vector<Index> island{first};
    std::set<Index> seen{first};
    for (std::size_t i = 0; i < island.size() && !body.is_kinematic; ++i) {
        if (world.bodies[island[i]].calm_time < tuning::sleep_delay) return;
        neighbours_of(world, island[i], [&](Index other) {
            if (seen.insert(other).second) island.push_back(other);
        });
    }
    put_to_sleep(world, island);
}

// `calm` lists the bodies that were ready to sleep after the solve.
template <int N>
void sleep_calm_islands(World<N>& world, std::vector<Index>& calm) {
    const Graph& graph = world.graph;
    const std::vector<Index>& island = world.solver.islands.root;
    std::erase_if(calm, [&](Index body) { return world.bodies[body].calm_time < tuning::sleep_delay; });
    if (calm.empty()) return;
    std::vector<int> restless(island.size());
    for (Index root : island) ++restless[root];
    for (Index body : calm) --restless[island[graph.nodes[body].place]];
    for (const Link& link : graph.links) {  // Whatever rides on a moving platform stays awake.
        if (link.a_is_dynamic && link.b_is_dynamic) continue;
        const Index carrier = link.a_is_dynamic ? link.b : link.a;
        const Index rider = graph.nodes[link.a_is_dynamic ? link.a : link.b].place;
        if (graph.is_awake(carrier) && rider < island.size()) ++restless[island[rider]];
    }
    std::erase_if(calm, [&](Index body) { return restless[island[graph.nodes[body].place]] > 0; });
    put_to_sleep(world, calm);
}

}  // namespace tumble
