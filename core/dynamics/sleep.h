// Sleep: resting islands leave the step altogether. This also keeps the lists of what is awake: bodies, graph
// edges and active pairs.
//
// Invariant: dynamic bodies that share a constraint are all awake or all asleep, and a constraint has an edge
// in the graph exactly when its dynamic bodies are awake.
#pragma once

#include "state/world.h"

namespace tumble {

// Lists the contact among the active pairs, which the narrow phase or the trigger stage visits.
template <int N>
void activate_pair(State<N>& world, Index index);

template <int N>
void deactivate_pair(State<N>& world, Index index);

// The field in which the edge's manifold or joint records its place in the graph.
template <int N>
Index& place_of(State<N>& world, const GraphEdge& edge);

// Removes the edge at `place`, if there is one, and sets `place` to `none`.
template <int N>
void remove_edge(State<N>& world, Index& place);

template <int N>
void add_manifold_edge(State<N>& world, Index index);

template <int N>
void add_joint_edge(State<N>& world, Index index);

// Resets the body's sleep timer, and wakes its island.
template <int N>
void wake(State<N>& world, Index body);

template <int N>
void wake_all(State<N>& world);

// Stops a body and takes it off the awake list. The caller must remove its graph edges.
template <int N>
void deactivate_body(State<N>& world, Index index);

// `bodies` must be whole islands. The next step deactivates their pairs.
template <int N>
void put_to_sleep(State<N>& world, const std::vector<Index>& bodies);

// Stops the body. It sleeps at once if the rest of its island is ready to.
template <int N>
void request_sleep(State<N>& world, Index first);

// Puts to sleep the islands whose bodies are all in `sleepy`, which lists those that were ready after the
// solve.
template <int N>
void sleep_islands(World<N>& world, std::vector<Index>& sleepy);

template <int N>
void stop(Body<N>& body) {
    body.velocity = {};
    body.angular_velocity = {};
}

}  // namespace tumble
