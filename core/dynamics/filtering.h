// Collision filtering: the pairs and the layers that pass through each other.
#pragma once

#include "state/world.h"

namespace tumble {

// Removes every ignored pair of the body or collider with this id.
template <int N>
void forget_ignored(State<N>& world, Id id);

struct BodyOrCollider {
    bool is_body;
    Index index;
};

// `is_implied` marks a request that a scene makes by itself, which never overrides the user's.
template <int N>
void ignore_pair(World<N>& world, BodyOrCollider a, BodyOrCollider b, bool ignore, bool is_implied);

template <int N>
void ignore_layers(World<N>& world, int a, int b, bool ignore);

}  // namespace tumble
