// Adds, moves, activates and removes nodes. What is left for the caller is listed in the `Scene`.
#pragma once

#include "hierarchy/hierarchy.h"

namespace tumble {

Index add_node(const Scene& scene, Id id, Index parent, const LocalTransform& local, bool is_active);

// Removes the node and its descendants, but not their bodies and colliders.
void remove_nodes(const Scene& scene, Index top);

// What a write may change about a node.
struct Arrangement {
    Index parent;
    LocalTransform local;
    Part body;
};

Arrangement arrangement_of(Scene& scene, Index index);

// Whether `index` is `top` or lies below it.
bool is_within(const Scene& scene, Index index, Index top);

// Changes the node and brings along all below it. The new parent must not lie below it. If a position would
// be out of range, this throws std::invalid_argument and puts everything back.
void rearrange(Scene& scene, Index index, const Arrangement& before, const Arrangement& next);

// Follows a change to the node's `is_active` or to its parent. Returns the nodes whose `is_live` has changed.
std::vector<Index> update_activity(Scene& scene, Index top);

}  // namespace tumble
