#include "world/step.h"

template void tumble::step(World<3>&, double);
