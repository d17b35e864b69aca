// Sleep: resting islands leave the step altogether.
//
// Invariant: dynamic bodies that share a constraint are all awake or all asleep, and a constraint
// is linked into the graph exactly when its dynamic bodies are awake.
#pragma once

#include "state/world.h"

namespace tumble {

template <int N>
void activate_pair(State<N>& world, Index index);

template <int N>
void deactivate_pair(State<N>& world, Index index);

// Where the link's constraint records its place in the graph.
template <int N>
Index& place_of(State<N>& world, const GraphEdge& edge);

template <int N>
void remove_edge(State<N>& world, Index& place);

template <int N>
void add_manifold_edge(State<N>& world, Index index);

template <int N>
void add_joint_edge(State<N>& world, Index index);

template <int N>
void wake(State<N>& world, Index body);

template <int N>
void wake_all(State<N>& world);

// Takes a body off the awake list. Its links are the caller's concern.
template <int N>
void deactivate_body(State<N>& world, Index index);

// `bodies` must be whole islands. Their watched pairs drop out by themselves in the next step.
template <int N>
void put_to_sleep(State<N>& world, const std::vector<Index>& bodies);

// Stops the body. It sleeps at once if all that it touches is ready to.
template <int N>
void request_sleep(State<N>& world, Index first);

// `sleepy` lists the bodies that were ready to sleep after the solve.
template <int N>
void sleep_islands(World<N>& world, std::vector<Index>& sleepy);

}  // namespace tumble
