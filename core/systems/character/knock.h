// Knocks. For each step in which a character is struck, or still slides or flies from a blow, its body is
// released: it is a dynamic body of the character's mass that cannot turn. So the solver shares out the
// momentum, through joints and whatever else is in the way, and a wall behind the character stops both.
//
// Invariant: between steps the body is kinematic, and its motion is the record's `knock_velocity`.
#pragma once

#include "systems/character/character.h"

namespace tumble {

// After the characters have walked: releases those that need it, and appends them to `released`.
template <int N>
void release_characters(World<N>& world, std::vector<Release<N>>& released, double dt);

// Just before the solve: friction or a fall replaces whatever effectors have added.
template <int N>
void accelerate_released(World<N>& world, const std::vector<Release<N>>& released);

// After the solve: makes them kinematic again. Those that were not knocked after all go where they had
// walked, and are taken off the list.
template <int N>
void recapture_characters(World<N>& world, std::vector<Release<N>>& released, double dt);

}  // namespace tumble
