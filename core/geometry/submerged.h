// How much of a convex lies under water.
#pragma once

#include "geometry/dimensions.h"

namespace tumble {

// The volume (in 2D, the area) and centre of the part that is below `level` along the unit vector
// `up`, in the convex's frame. A capsule or a cylinder is taken as a 16-sided one, scaled to match.
MassProperties<3> submerged(const Convex<3>& convex, const Vec3& up, double level);
MassProperties<2> submerged(const Convex<2>& convex, const Vec2& up, double level);

}  // namespace tumble
