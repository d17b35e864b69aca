// One-way platforms: they hold only what comes down on them.
#pragma once

#include "base/tuning.h"
#include "dynamics/up.h"

namespace tumble {

// The world direction of a platform's top. In its own frame that is the world's up, so it turns with the
// platform. But in a world such as a Z-up one, a platform whose Y is upright has been turned from a Y-up
// model, as a Plane must be, and keeps +Y as its top.
template <int N>
Vec<N> top_of(const State<N>& world, const Collider<N>& platform) {
    const auto is_within_45_degrees = [](double cosine) { return 2 * cosine * cosine > 1; };
    const Vec<N> up = up_in(world);
    const Rotation<N>& turn = platform.pose.rotation;
    if (is_within_45_degrees(up.y)) return turn * Vec<N>{0, up.y > 0 ? 1.0 : -1.0};
    const Vec<N> own_y = turn * y_axis<N>;
    return is_within_45_degrees(dot(own_y, up)) ? own_y : turn * up;
}

// The world direction in which a pair's normal must point to count, or zero if neither collider is one-way.
template <int N>
Vec<N> one_way_normal(const State<N>& world, const Collider<N>& a, const Collider<N>& b) {
    if (!a.is_one_way && !b.is_one_way) return {};
    return a.is_one_way ? top_of(world, a) : -top_of(world, b);
}

// Whether the platform holds a contact. `way` is from `one_way_normal`, and `before` is the separation when
// the motion began: what was already inside passes through.
template <int N>
bool lands_on(const Vec<N>& way, const Vec<N>& normal, double before, double slop) {
    return length_squared(way) == 0 ||
           (dot(way, normal) > tuning::one_way_normal && before > -tuning::one_way_depth * slop);
}

}  // namespace tumble
