// How much of a convex lies under water.
#pragma once

#include <span>

#include "geometry/dimensions.h"

namespace tumble {

// The points p with dot(p, normal) <= level. The normal has unit length.
template <int N>
struct HalfSpace {
    Vec<N> normal;
    double level;
};

// The volume (in 2D, the area) and centre of the part that is under the surface and within all the walls, in
// the convex's frame. Where there is no formula, a round shape is taken as a 16-sided one, scaled to match.
MassProperties<3> submerged(const Convex<3>& convex, const HalfSpace<3>& surface,
                            std::span<const HalfSpace<3>> walls);
MassProperties<2> submerged(const Convex<2>& convex, const HalfSpace<2>& surface,
                            std::span<const HalfSpace<2>> walls);

}  // namespace tumble
