// Vectors in N = 2 or 3 dimensions, over floats, doubles or lanes.
#pragma once

#include "base/scalar.h"

namespace tumble {

template <int N, class T = double>
struct Vec;

template <class T>
struct Vec<2, T> {
    T x, y;
    TUMBLE_INLINE T& operator[](int i) { return i == 0 ? x : y; }
    TUMBLE_INLINE const T& operator[](int i) const { return i == 0 ? x : y; }
};

template <class T>
struct Vec<3, T> {
    T x, y, z;
    TUMBLE_INLINE T& operator[](int i) { return i == 0 ? x : i == 1 ? y : z; }
    TUMBLE_INLINE const T& operator[](int i) const { return i == 0 ? x : i == 1 ? y : z; }
};

using Vec2 = Vec<2>;
using Vec3 = Vec<3>;

// An angular velocity, a torque or a rotation vector: a scalar in 2D, a vector in 3D.
template <int N, class T = double>
using Angular = std::conditional_t<N == 3, Vec<3, T>, T>;

// Returns the vector whose component `c` is EACH(c).
#define TUMBLE_COMPONENTS(EACH)             \
    if constexpr (N == 3) {                 \
        return {EACH(x), EACH(y), EACH(z)}; \
    } else {                                \
        return {EACH(x), EACH(y)};          \
    }

template <int N, class T>
TUMBLE_INLINE Vec<N, T> operator+(const Vec<N, T>& a, const Vec<N, T>& b) {
#define EACH(c) a.c + b.c
    TUMBLE_COMPONENTS(EACH)
#undef EACH
}

template <int N, class T>
TUMBLE_INLINE Vec<N, T> operator-(const Vec<N, T>& a, const Vec<N, T>& b) {
#define EACH(c) a.c - b.c
    TUMBLE_COMPONENTS(EACH)
#undef EACH
}

template <int N, class T>
TUMBLE_INLINE Vec<N, T> operator-(const Vec<N, T>& a) {
#define EACH(c) -a.c
    TUMBLE_COMPONENTS(EACH)
#undef EACH
}

// Component by component.
template <int N, class T>
TUMBLE_INLINE Vec<N, T> operator*(const Vec<N, T>& a, const Vec<N, T>& b) {
#define EACH(c) (a.c * b.c)
    TUMBLE_COMPONENTS(EACH)
#undef EACH
}

template <int N, class T>
TUMBLE_INLINE Vec<N, T> operator*(const Vec<N, T>& a, std::type_identity_t<T> k) {
#define EACH(c) (a.c * k)
    TUMBLE_COMPONENTS(EACH)
#undef EACH
}

template <int N, class T>
TUMBLE_INLINE Vec<N, T> operator/(const Vec<N, T>& a, std::type_identity_t<T> k) {
#define EACH(c) a.c / k
    TUMBLE_COMPONENTS(EACH)
#undef EACH
}

template <int N, class T>
TUMBLE_INLINE Vec<N, T> min(const Vec<N, T> a, const std::type_identity_t<Vec<N, T>> b) {
#define EACH(c) min(a.c, b.c)
    TUMBLE_COMPONENTS(EACH)
#undef EACH
}

template <int N, class T>
TUMBLE_INLINE Vec<N, T> max(const Vec<N, T> a, const std::type_identity_t<Vec<N, T>> b) {
#define EACH(c) max(a.c, b.c)
    TUMBLE_COMPONENTS(EACH)
#undef EACH
}

template <class Mask, int N, class T>
TUMBLE_INLINE Vec<N, T> select(Mask mask, const Vec<N, T> yes, const std::type_identity_t<Vec<N, T>> no) {
#define EACH(c) select(mask, yes.c, no.c)
    TUMBLE_COMPONENTS(EACH)
#undef EACH
}

template <int N, class T>
TUMBLE_INLINE Vec<N, T> filled(T value) {
#define EACH(c) value
    TUMBLE_COMPONENTS(EACH)
#undef EACH
}

// Converts between float and double.
template <class To, int N, class T>
TUMBLE_INLINE Vec<N, To> as(const Vec<N, T>& a) {
#define EACH(c) To(a.c)
    TUMBLE_COMPONENTS(EACH)
#undef EACH
}

#undef TUMBLE_COMPONENTS

template <class To>
TUMBLE_INLINE To as(double a) {
    return To(a);
}

template <int N, class T>
TUMBLE_INLINE void operator+=(Vec<N, T>& a, const Vec<N, T>& b) {
    a = a + b;
}

template <int N, class T>
TUMBLE_INLINE void operator-=(Vec<N, T>& a, const Vec<N, T>& b) {
    a = a - b;
}

template <class T>
TUMBLE_INLINE T dot(const T& a, const T& b) {
    return a * b;
}

template <int N, class T>
TUMBLE_INLINE T dot(const Vec<N, T>& a, const Vec<N, T>& b) {
    if constexpr (N == 3) {
        return a.x * b.x + a.y * b.y + a.z * b.z;
    } else {
        return a.x * b.x + a.y * b.y;
    }
}

template <class T>
TUMBLE_INLINE Vec<3, T> cross(const Vec<3, T>& a, const Vec<3, T>& b) {
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

template <class T>
TUMBLE_INLINE T cross(const Vec<2, T>& a, const Vec<2, T>& b) {
    return a.x * b.y - a.y * b.x;
}

// The velocity of the point `r` under the angular velocity `w`.
template <class T>
TUMBLE_INLINE Vec<2, T> cross(const std::type_identity_t<T>& w, const Vec<2, T>& r) {
    return {-w * r.y, w * r.x};
}

template <class V>
TUMBLE_INLINE auto length_squared(const V& a) {
    return dot(a, a);
}

template <class V>
TUMBLE_INLINE auto length(const V& a) {
    return sqrt(dot(a, a));
}

// The zero vector stays zero.
template <int N, class T>
TUMBLE_INLINE Vec<N, T> unit(const Vec<N, T>& a) {
    return a * inverse_or_zero(length(a));
}

// `a`, shortened if it is longer than `limit`.
template <class V, class T>
TUMBLE_INLINE V limited(const V& a, T limit) {
    const T size = length(a);
    return a * select(size > limit, limit / max(size, splat<T>(1e-35)), splat<T>(1));
}

template <int N, class T>
TUMBLE_INLINE T largest(const Vec<N, T>& a) {
    return max(max(a.x, a.y), a[N - 1]);
}

template <int N, class T>
TUMBLE_INLINE T smallest(const Vec<N, T>& a) {
    return min(min(a.x, a.y), a[N - 1]);
}

// A unit vector at right angles to the unit vector `n`.
template <class T>
TUMBLE_INLINE Vec<3, T> perpendicular(const Vec<3, T>& n) {
    const T sign = select(n.z < T{}, splat<T>(-1), splat<T>(1));
    const T a = n.x / (sign + n.z);
    return {splat<T>(1) - sign * n.x * a, -sign * n.y * a, -sign * n.x};
}

template <class T>
TUMBLE_INLINE Vec<2, T> perpendicular(const Vec<2, T>& n) {
    return {-n.y, n.x};
}

// The most points that a contact manifold has.
template <int N>
inline constexpr int manifold_points = N == 3 ? 4 : 2;

}  // namespace tumble
