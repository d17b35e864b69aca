// Changes to a world as a whole.
#pragma once

#include "state/world.h"

namespace tumble {

// Sets how many of the world's units make a metre, which scales every tolerance.
template <int N>
void set_metre(World<N>& world, double metre);

template <int N>
void change_world_setting(World<N>& world, const Setting& setting, const double* numbers);

// Gives the world this state. Ids continue from where they were, and callbacks stay registered.
template <int N>
void restore(World<N>& world, const State<N>& state);

}  // namespace tumble
