// World's special members are defined here, where Workspace is a complete type.
#include "dynamics/workspace.h"

namespace tumble {

template <int N>
World<N>::World() : simd(&choose_instruction_set()), workspace(std::make_unique<Workspace<N>>()) {}

template <int N>
World<N>::World(World&&) = default;

template <int N>
World<N>::~World() = default;

template struct World<2>;
template struct World<3>;

}  // namespace tumble
