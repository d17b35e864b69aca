#include "world/pack.h"

template void tumble::step(World<2>&, double);
template void tumble::step_all(std::span<World<2>* const>, double, int);
