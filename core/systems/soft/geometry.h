// Small geometry that the contact searches and the contact solver share.
#pragma once

#include <array>

#include "base/bounds.h"
#include "base/lanes.h"
#include "state/manifold.h"

namespace tumble::soft {

using Vec3f = Vec<3, float>;

template <int N, class T>
TUMBLE_INLINE Float4 packed(const Vec<N, T>& v) {
    return Float4{float(v.x), float(v.y), N == 3 ? float(v[N - 1]) : 0, 0};
}
// An angular quantity of 2D is along z.
TUMBLE_INLINE Float4 packed(double about_z) { return Float4{0, 0, float(about_z), 0}; }

template <int N = 3, class T = float>
TUMBLE_INLINE Vec<N, T> unpacked(Float4 v) {
    return from_padded<N>(Vec<3, T>{v[0], v[1], v[2]});
}

template <int N>
TUMBLE_INLINE Angular<N> unpacked_angular(Float4 v) {
    if constexpr (N == 3) {
        return unpacked<3, double>(v);
    } else {
        return v[2];
    }
}

TUMBLE_INLINE float dot3(Float4 a, Float4 b) {
    const Float4 product = a * b;
    return product[0] + product[1] + product[2];
}
TUMBLE_INLINE float length3(Float4 a) { return sqrt(dot3(a, a)); }
TUMBLE_INLINE Float4 unit3(Float4 a) { return a * inverse_or_zero(length3(a)); }

TUMBLE_INLINE Float4 cross3(Float4 a, Float4 b) {
    const auto rolled = [](Float4 v) { return __builtin_shufflevector(v, v, 1, 2, 0, 3); };
    return rolled(a * rolled(b) - rolled(a) * b);
}

struct Box {
    Float4 low, high;

    static Box swept(Float4 from, Float4 by, float margin) {
        return {min(from, from + by) - margin, max(from, from + by) + margin};
    }
    Box joined(const Box& other) const { return {min(low, other.low), max(high, other.high)}; }
    bool overlaps(const Box& other) const { return (bits((low > other.high) | (other.low > high)) & 7) == 0; }
};

template <class T>
struct Nearest {
    T weights[3];
    Vec<3, T> point;
    bool is_inside;  // Of the facet, and not on its boundary.
};

// The point of a segment that is nearest to the origin.
template <class T>
TUMBLE_INLINE Nearest<T> nearest_on(const Vec<3, T>& a, const Vec<3, T>& b) {
    const Vec<3, T> along = b - a;
    const T t = clamp(-dot(a, along) * inverse_or_zero(length_squared(along)), 0, 1);
    return {{1 - t, t, 0}, a + along * t, t > 0 && t < 1};
}

// The same of a triangle.
template <class T>
Nearest<T> nearest_on(const Vec<3, T>& a, const Vec<3, T>& b, const Vec<3, T>& c) {
    const Vec<3, T> corners[] = {a, b, c}, normal = cross(b - a, c - a);
    const T scale = inverse_or_zero(length_squared(normal));
    const T second = dot(cross(c - a, a), normal) * scale, third = dot(cross(a, b - a), normal) * scale;
    const T weights[] = {1 - second - third, second, third};
    if (min(min(weights[0], second), third) > 0)
        return {{weights[0], second, third}, normal * (dot(normal, a) * scale), true};
    Nearest<T> best{{1, 0, 0}, a, false};
    for (int k = 0; k < 3; ++k) {
        if (weights[k] > 0 && scale > 0) continue;
        const int i = (k + 1) % 3, j = (k + 2) % 3;
        const Nearest<T> side = nearest_on(corners[i], corners[j]);
        if (length_squared(side.point) >= length_squared(best.point)) continue;
        best.point = side.point;
        best.weights[i] = side.weights[0];
        best.weights[j] = side.weights[1];
        best.weights[k] = 0;
    }
    return best;
}

template <class T>
TUMBLE_INLINE Nearest<T> nearest_on(const Vec<3, T> (&corners)[3], Index count) {
    if (count == 1) return {{1, 0, 0}, corners[0], false};
    return count == 2 ? nearest_on(corners[0], corners[1]) : nearest_on(corners[0], corners[1], corners[2]);
}

// Where the lines of two edges pass each other, as fractions along each. Parallel ones get -1.
struct Crossing {
    float s = -1, t = -1;
    Float4 normal{};
    float distance = 0;  // Of the first from the second, along the normal.

    bool is_within(float margin) const { return min(s, t) >= margin && max(s, t) <= 1 - margin; }
    std::array<float, 4> weights() const { return {1 - s, s, t - 1, -t}; }
};

inline Crossing crossing_of(Float4 a_from, Float4 a_to, Float4 b_from, Float4 b_to) {
    const Float4 u = a_to - a_from, v = b_to - b_from, apart = a_from - b_from, across = cross3(u, v);
    const float square = dot3(across, across);
    if (square <= 1e-4f * dot3(u, u) * dot3(v, v)) return {};
    const Float4 normal = across / sqrt(square);
    return {dot3(cross3(v, apart), across) / square, dot3(cross3(u, apart), across) / square, normal,
            dot3(normal, apart)};
}

}  // namespace tumble::soft
