// Changes to a world as a whole.
#pragma once

#include "state/world.h"

namespace tumble {

template <int N>
void set_metre(World<N>& world, double metre);

template <int N>
void change_world_setting(World<N>& world, const Setting& setting, const double* numbers);

// Gives the world this state. Ids go on counting from where they were, and callbacks stay.
template <int N>
void restore(World<N>& world, const State<N>& state);

}  // namespace tumble
