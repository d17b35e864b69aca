// The character controller: walking, steps, slopes, falling, platforms and pushing.
#pragma once

#include "systems/character/character.h"

namespace tumble {

template <int N>
void shift_character(World<N>& world, const Character<N>& character, const Vec<N>& shift);

template <int N>
void leave_ground(Character<N>& character);

// Teleports the capsule's centre, and ends a jump or a fall.
template <int N>
void place_character(World<N>& world, Index body, Character<N>& character, const Vec<N>& position);

// Moves as far as it can, sliding along what is in the way.
template <int N>
void move_character(World<N>& world, Character<N>& character, const Vec<N>& displacement);

// Walks for one fixed step, under gravity.
template <int N>
void walk_character(World<N>& world, Character<N>& character, const Vec<N>& velocity, double dt);

// The collider that was hit, or null if there was none or it has been removed.
template <int N>
const Collider<N>* collider_of(const State<N>& world, const typename Character<N>::Hit& hit);

// Whether a capsule of another size would fit with its feet where they are.
template <int N>
bool has_room(World<N>& world, const Character<N>& character, const Convex<N>& capsule);

// Before the solve: each character walks, and pushes on the bodies that it walked into or stands on.
template <int N>
void move_characters(World<N>& world, double dt);

// After the solve: each character rides its platform, and gets out of whatever has moved into it.
template <int N>
void carry_characters(World<N>& world, double dt);

}  // namespace tumble
