// Which way is up, for characters, vehicles, one-way platforms and explosions.
#pragma once

#include "state/world.h"

namespace tumble {

// The axis of a capsule, and the up of a vehicle, in their own frames.
template <int N>
inline constexpr Vec<N> y_axis{0, 1};

// The world's up is opposite to its gravity. But a gravity within 45° of -Y is that of a Y-up world with a
// sideways pull, as of a wind or a tilted board, so up stays +Y. In 2D the same holds for a screen, whose up
// is -Y.
template <int N>
Vec<N> up_in(const State<N>& world) {
    const Vec<N>& gravity = world.settings.gravity;
    Vec<N> sideways = gravity;
    sideways.y = 0;
    if (length(sideways) <= -gravity.y) return y_axis<N>;
    if (N == 2 && length(sideways) <= gravity.y) return Vec<N>{0, -1};
    return unit(Vec<N>{} - gravity / largest(abs(gravity)));
}

// The part of a vector at right angles to a unit vector.
template <int N>
Vec<N> rejection(const Vec<N>& vector, const Vec<N>& axis) {
    return vector - axis * dot(vector, axis);
}

// The shortest rotation from one unit vector to another.
inline Rotation<2> shortest_arc(const Vec2& from, const Vec2& to) { return {dot(from, to), cross(from, to)}; }

inline Quat shortest_arc(const Vec3& from, const Vec3& to) {
    const Vec3 sum = from + to;
    if (length_squared(sum) < 1e-16) return {perpendicular(from), 0};
    return unit(Quat{cross(from, sum), length_squared(sum) / 2});
}

}  // namespace tumble
