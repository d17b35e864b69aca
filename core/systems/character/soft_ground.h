// A character among soft bodies (systems/walker.h). Between steps it remembers only how its velocity differs
// from that of its own moves.
#pragma once

#include "systems/character/character.h"

namespace tumble {

// Nothing, if it is disabled or something else moves it in this step.
template <int N>
std::optional<Walker<N>> walker_of(const World<N>& world, const Character<N>& character, const Vec<N>& seen,
                                   double dt);

template <int N>
void follow_walker(World<N>& world, Character<N>& character, const Walker<N>& walker,
                   const SoftSurroundings<N>& soft);

// For one that was no walker. If it is knocked it may land on a soft body, and if its soft ground no longer
// touches it, it falls.
template <int N>
void update_footing(World<N>& world, Character<N>& character, const SoftSurroundings<N>& soft);

}  // namespace tumble
