// The part of a state that a scene description leaves out, as named columns of doubles. Unlike the caches
// (caches.h), every release can read these.
#pragma once

#include <string>

#include "hierarchy/hierarchy.h"
#include "state/world.h"

namespace tumble {

using Columns = std::map<std::string, std::vector<double>, std::less<>>;

template <int N>
Columns columns_of(State<N>& state);

// Completes a world that was just built from its description.
template <int N>
void take_columns(World<N>& world, const Columns& columns);

Columns hierarchy_columns(const Scene& scene);
// Completes a hierarchy that was just built from its description, once its worlds are complete.
void take_hierarchy_columns(const Scene& scene, const Columns& columns);

}  // namespace tumble
