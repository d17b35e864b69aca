// Copies a node and all below it, with their bodies and colliders. The copies are at rest.
#pragma once

#include "hierarchy/hierarchy.h"

namespace tumble {

struct Clones {
    struct PartCopy {
        Part original, copy;
        bool is_body;
        bool has_links;  // The original has an effector, or may be in an ignored pair. Those are the caller's
                         // to copy.
    };

    std::vector<std::pair<Id, Index>> nodes;  // Each original's id and its copy, parents first.
    std::vector<PartCopy> parts;
};

// The nodes take the ids after `last_id`. A collider whose body lies above the copy is left as a refit. If
// this throws, `clones` lists what has been made.
void clone(Scene& scene, Index original, Index parent, const LocalTransform& local, bool is_active,
           Id& last_id, Clones& clones);

void remove_clones(const Scene& scene, const Clones& clones);

}  // namespace tumble
