#include "world/pack.h"

template void tumble::step(World<3>&, double);
template void tumble::step_all(std::span<World<3>* const>, double, int);
