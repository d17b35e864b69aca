#include "world/step.h"

template void tumble::step(World<2>&, double);
