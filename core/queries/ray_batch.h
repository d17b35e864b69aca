// Many rays at once. Each gives the same bits as `raycast` does.
#pragma once

#include "queries/queries.h"
#include "queries/ray_kernels.h"

namespace tumble {

struct InstructionSet;

// Takes up to `packet_size` rays.
template <int N>
void raycast_packet(const Space<N>& space, const InstructionSet& simd, const Filter& filter, const Ray<N>* rays,
             int count, Hit<N>* hits);

}  // namespace tumble
