// Pairs and layers that pass through each other.
#pragma once

#include "state/world.h"

namespace tumble {

template <int N>
void forget_ignored(State<N>& world, Id id);

// A body, or a collider.
struct BodyOrCollider {
    bool is_body;
    Index index;
};

// With `is_implied` it is a scene that asks, which never overrides the user.
template <int N>
void ignore_pair(World<N>& world, BodyOrCollider a, BodyOrCollider b, bool ignore, bool is_implied);

template <int N>
void ignore_layers(World<N>& world, int a, int b, bool ignore);

}  // namespace tumble
