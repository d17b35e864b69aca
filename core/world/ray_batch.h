// Many rays at once. Each gives the same bits as `raycast` does.
#pragma once

#include "rays/kernels.h"
#include "solver/kernels.h"
#include "world/queries.h"

namespace tumble {

// Takes up to `bunch` rays.
template <int N>
void raycast(const Space<N>& space, const InstructionSet& simd, const Filter& filter, const Ray<N>* rays,
             int count, Hit<N>* hits);

}  // namespace tumble
