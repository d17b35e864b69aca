// Casts a packet of rays at once. Each result has the same bits as that of `raycast`.
#pragma once

#include "queries/queries.h"
#include "queries/ray_kernels.h"

namespace tumble {

struct InstructionSet;

// Takes up to `packet_size` rays.
template <int N>
void raycast_packet(const Space<N>& space, const InstructionSet& simd, const Filter& filter,
                    const Ray<N>* rays, int count, Hit<N>* hits);

}  // namespace tumble
