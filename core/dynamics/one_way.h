// One-way platforms: they hold only what comes down on them.
#pragma once

#include "base/tuning.h"
#include "state/world.h"

namespace tumble {

// The way that a pair's normal must point to count, in the world; zero if any way will do. A
// platform's top is its own +Y, or -Y in a world whose gravity points along +Y, as on a screen.
template <int N>
Vec<N> one_way_normal(const State<N>& world, const Collider<N>& a, const Collider<N>& b) {
    if (!a.is_one_way && !b.is_one_way) return {};
    Vec<N> top{};
    top.y = world.settings.gravity.y > 0 ? -1 : 1;
    return a.is_one_way ? a.pose.rotation * top : -(b.pose.rotation * top);
}

// `before` is the separation when the motion began: what was already inside passes on through.
template <int N>
bool lands_on(const Vec<N>& way, const Vec<N>& normal, double before, double slop) {
    return length_squared(way) == 0 ||
           (dot(way, normal) > tuning::one_way_normal && before > -tuning::one_way_depth * slop);
}

}  // namespace tumble
