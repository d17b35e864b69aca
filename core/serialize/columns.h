// What a description leaves out of a state, as named columns of doubles. Every release reads these.
#pragma once

#include <string>

#include "state/world.h"

namespace tumble {

using Columns = std::map<std::string, std::vector<double>, std::less<>>;

template <int N>
Columns columns_of(State<N>& state);

// Completes a world that was just built from its description.
template <int N>
void take_columns(World<N>& world, const Columns& columns);

}  // namespace tumble
