// One-way platforms: they hold only what comes down on them.
#pragma once

#include "base/tuning.h"
#include "state/world.h"

namespace tumble {

// The world direction in which a pair's normal must point to count, or zero if neither collider is one-way. A
// platform's top is its own +Y, or -Y in a world whose gravity points along +Y, as on a screen.
template <int N>
Vec<N> one_way_normal(const State<N>& world, const Collider<N>& a, const Collider<N>& b) {
    if (!a.is_one_way && !b.is_one_way) return {};
    Vec<N> top{};
    top.y = world.settings.gravity.y > 0 ? -1 : 1;
    return a.is_one_way ? a.pose.rotation * top : -(b.pose.rotation * top);
}

// Whether the platform holds a contact. `way` is from `one_way_normal`, and `before` is the separation when
// the motion began: what was already inside passes through.
template <int N>
bool lands_on(const Vec<N>& way, const Vec<N>& normal, double before, double slop) {
    return length_squared(way) == 0 ||
           (dot(way, normal) > tuning::one_way_normal && before > -tuning::one_way_depth * slop);
}

}  // namespace tumble
