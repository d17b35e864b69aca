// Edits to a collider's height field or tile map, which disturb only what is near the cells that changed.
#pragma once

#include "state/world.h"

namespace tumble {

// Gives the collider `shape`, which must be a grid with the same layout as its own. It wakes what lies on the
// changed cells, and lifts out what they now bury.
template <int N>
void edit_grid(World<N>& world, Index index, ShapePtr<N> shape);

}  // namespace tumble
