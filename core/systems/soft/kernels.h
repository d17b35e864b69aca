// The loops over a soft body's elements and vertices, for each instruction set.
//
// Everything here is in three dimensions: a 2D body has z = 0. A vector takes a Float4, whose last lane is 0.
#pragma once

#include "base/lanes.h"
#include "base/vector.h"

namespace tumble::soft {

// Elements lie in bundles of the widest set's lanes, so that their layout and order depend on no processor.
inline constexpr Index bundle_size = 16;

template <class T>
struct alignas(64) Bundled {
    T at[bundle_size];
};

enum class ElementKind { segment, kink, triangle, hinge, triangle_cell, tetrahedron };

// How many rows a bundle has of each. The first constant is the element's weight, and the first row of memory
// is 1 once it is torn. kernels.cpp names the others.
struct ElementLayout {
    Index corners, constants, memory;
};

TUMBLE_INLINE constexpr ElementLayout layout_of(ElementKind kind) {
    constexpr ElementLayout all[] = {{2, 2, 6}, {3, 6, 3}, {3, 4, 7}, {4, 3, 3}, {3, 5, 7}, {4, 10, 17}};
    return all[int(kind)];
}

inline constexpr Index rotation_row = 13;  // In a tetrahedron's memory: x, y, z and w.

struct ElementPass {
    const Float4* position;
    Float4* force;                  // The elements add to it.
    const Bundled<Index>* corners;  // As offsets in bytes into the two tables above.
    const Bundled<float>* constants;
    Bundled<float>* memory;
    float stiffness;    // For a cell, twice the shear modulus.
    float compression;  // As a share of the stiffness. For a cell, Lamé's first parameter as such a share.
    float maxwell;      // The stiffness of the viscous branch, as a share.
    float retained;     // The share of that branch's stress that outlasts a pass.
    float damping;      // In passes.
    Float4 turn{};      // Of a rope as a whole in a pass, which is not to be damped. rad
};

struct VertexPass {
    const Float4* start;  // At the beginning of the step, from the island's origin.
    Float4 *moved, *position, *velocity, *force;
    const Float4* held;          // The forces that last for several substeps.
    const Float4* inverse_mass;  // In each of three lanes.
    // Each vertex can have one contact with static geometry that is solved across lanes.
    const Float4* plane;                         // Its normal, and the gap when `moved` is zero.
    const Float4* grip;                          // Static friction, dynamic friction, inverse mass and mass.
    Float4* support;                             // Its force.
    const std::uint8_t* has_plane;               // By bundle.
    const Float4 *expected, *expected_velocity;  // The straight path of `moved`, from the last search.
    float h, push;                               // The substep in s, and the most that it pushes out in m.
};

// The change of velocity of a point that meets a plane `gap` m away, with Coulomb friction. `free` is its
// velocity without the plane.
template <class F>
TUMBLE_INLINE Vec<3, F> plane_response(const Vec<3, F>& normal, F gap, const Vec<3, F>& free,
                                       F static_friction, F dynamic_friction, float h) {
    const F rising = dot(normal, free), stopped = max(-rising - max(gap, F{}) * (1 / h), F{});
    const Vec<3, F> sliding = free - normal * rising;
    const F speed = length(sliding), one = splat<F>(1);
    const F share = select(speed <= stopped * static_friction, one,
                           min(stopped * dynamic_friction * inverse_or_zero(speed), one));
    return normal * stopped - sliding * share;
}

struct Kernels {
    // The ranges count bundles.
    void (*elements[6])(const ElementPass&, Index begin, Index end);
    void (*accelerate)(const VertexPass&, Index begin, Index end);
    void (*move)(const VertexPass&, float slop, Index begin, Index end);
    // The farthest that a vertex will be from its path along an axis `ahead` s from now, `elapsed` s after
    // the search.
    float (*deviation)(const VertexPass&, float elapsed, float ahead, Index begin, Index end);
};

extern "C" const Kernels soft_sse2, soft_avx2, soft_avx512, soft_neon, soft_portable;

}  // namespace tumble::soft
