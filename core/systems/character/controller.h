// The character controller: walking, steps, slopes, falling, platforms and pushing.
#pragma once

#include "systems/character/character.h"

namespace tumble {

template <int N>
void shift_character(World<N>& world, const Character<N>& character, const Vec<N>& shift);

template <int N>
void leave_ground(Character<N>& character);

// The body may be turned any way, but the capsule stays upright. Returns whether it had to be turned.
template <int N>
bool keep_upright(World<N>& world, const Character<N>& character);

// The same, as an edit. Where up is simply +Y, that is left to the end of the next step.
template <int N>
void align_capsule(World<N>& world, const Character<N>& character);

// Gives it another up, or the world's if that is zero. Its body turns likewise, about the capsule's centre.
template <int N>
void change_up(World<N>& world, Character<N>& character, const Vec<N>& up);

// Teleports the capsule's centre, and ends a jump, a fall or a knock.
template <int N>
void place_character(World<N>& world, Index body, Character<N>& character, const Vec<N>& position);

// Moves as far as it can, sliding along what is in the way.
template <int N>
void move_character(World<N>& world, Character<N>& character, const Vec<N>& displacement);

// Moves it as something else has pushed it, as far as it can, and finds the ground. Its hits are kept.
template <int N>
void displace_character(World<N>& world, Character<N>& character, const Vec<N>& shift);

// Gets out of overlaps and finds the ground. The hits of its last move are kept.
template <int N>
void settle_character(World<N>& world, Character<N>& character);

// Walks for one fixed step, under gravity.
template <int N>
void walk_character(World<N>& world, Character<N>& character, const Vec<N>& velocity, double dt);

// The collider that was hit, or null if there was none or it has been removed.
template <int N>
const Collider<N>* collider_of(const State<N>& world, const typename Character<N>::Hit& hit);

// What it stands on, or null.
template <int N>
const Collider<N>* floor_of(const State<N>& world, const Character<N>& character);

// Whether a capsule of another size would fit with its feet where they are.
template <int N>
bool has_room(World<N>& world, const Character<N>& character, const Convex<N>& capsule);

// Before the solve: each character walks, and pushes on the bodies that it walked into or stands on.
template <int N>
void move_characters(World<N>& world, double dt);

// After the solve: each character rides its platform, and gets out of whatever has moved into it. The
// solver has already moved those that were `released`.
template <int N>
void carry_characters(World<N>& world, const std::vector<Release<N>>& released, double dt);

}  // namespace tumble
