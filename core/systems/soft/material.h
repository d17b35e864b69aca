// Turns a soft body's material into what the kernels take, and tears it.
#pragma once

#include "systems/soft/soft_body.h"

namespace tumble::soft {

struct Passes {
    ElementPass stretching, bending;
};

// For substeps of `h` s, with bending held for `hold` s. The passes lack their positions and forces. A
// material that is too stiff for these times is softened.
template <int N>
Passes passes_of(SoftBody<N>& body, double h, double hold);

// Makes the elements' memories those of a material that has long been as it is now. `scratch` is as long as
// `position`, and is left zero.
template <int N>
void prime(SoftBody<N>& body, const Kernels& kernels, const Float4* position, Float4* scratch);

// The angular velocity that best fits those of a rope's segments.
Float4 mean_spin(const Mesh& mesh, const Float4* position, const Float4* velocity);

// Tears what is stretched too far, `elapsed` s after the last call.
template <int N>
void tear_overstretched(SoftBody<N>& body, const Float4* position, double elapsed);

}  // namespace tumble::soft
