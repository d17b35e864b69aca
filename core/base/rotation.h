// Rotations, poses, rotation matrices and symmetric tensors.
#pragma once

#include "base/vector.h"

namespace tumble {

template <int N, class T = double>
struct Rotation;

// A unit complex number.
template <class T>
struct Rotation<2, T> {
    T cos, sin;
    TUMBLE_INLINE static Rotation identity() { return {splat<T>(1), T{}}; }
};

// A unit quaternion.
template <class T>
struct Rotation<3, T> {
    Vec<3, T> v;
    T w;
    TUMBLE_INLINE static Rotation identity() { return {{}, splat<T>(1)}; }
};

using Quat = Rotation<3>;

template <class T>
TUMBLE_INLINE Rotation<2, T> operator*(const Rotation<2, T>& a, const Rotation<2, T>& b) {
    return {a.cos * b.cos - a.sin * b.sin, a.sin * b.cos + a.cos * b.sin};
}

template <class T>
TUMBLE_INLINE Rotation<3, T> operator*(const Rotation<3, T>& a, const Rotation<3, T>& b) {
    return {b.v * a.w + a.v * b.w + cross(a.v, b.v), a.w * b.w - dot(a.v, b.v)};
}

template <class T>
TUMBLE_INLINE Vec<2, T> operator*(const Rotation<2, T>& q, const Vec<2, T>& p) {
    return {q.cos * p.x - q.sin * p.y, q.sin * p.x + q.cos * p.y};
}

template <class T>
TUMBLE_INLINE Vec<3, T> operator*(const Rotation<3, T>& q, const Vec<3, T>& p) {
    const Vec<3, T> half = cross(q.v, p), t = half + half;
    return p + t * q.w + cross(q.v, t);
}

// Rotates an angular quantity. In 2D that is a scalar, which rotation leaves unchanged.
template <int N, class T>
TUMBLE_INLINE Angular<N, T> turned(const Rotation<N, T>& q, const Angular<N, T>& w) {
    if constexpr (N == 3) {
        return q * w;
    } else {
        return w;
    }
}

template <class T>
TUMBLE_INLINE Rotation<2, T> inverse(const Rotation<2, T>& q) {
    return {q.cos, -q.sin};
}

template <class T>
TUMBLE_INLINE Rotation<3, T> inverse(const Rotation<3, T>& q) {
    return {-q.v, q.w};
}

template <class T>
TUMBLE_INLINE T norm_squared(const Rotation<2, T>& q) {
    return q.cos * q.cos + q.sin * q.sin;
}

template <class T>
TUMBLE_INLINE T norm_squared(const Rotation<3, T>& q) {
    return dot(q.v, q.v) + q.w * q.w;
}

template <class T>
TUMBLE_INLINE Rotation<2, T> unit(const Rotation<2, T>& q) {
    const T k = splat<T>(1) / sqrt(norm_squared(q));
    return {q.cos * k, q.sin * k};
}

template <class T>
TUMBLE_INLINE Rotation<3, T> unit(const Rotation<3, T>& q) {
    const T k = splat<T>(1) / sqrt(norm_squared(q));
    return {q.v * k, q.w * k};
}

template <class To, class T>
TUMBLE_INLINE Rotation<2, To> as(const Rotation<2, T>& q) {
    return {To(q.cos), To(q.sin)};
}

template <class To, class T>
TUMBLE_INLINE Rotation<3, To> as(const Rotation<3, T>& q) {
    return {as<To>(q.v), To(q.w)};
}

// The exponential map: the rotation by an angle in radians, or in 3D by a rotation vector (axis times angle).
TUMBLE_INLINE Rotation<2> rotation_by(double turn) {
    const SinCos t = sin_cos(turn);
    return {t.cos, t.sin};
}

TUMBLE_INLINE Quat rotation_by(const Vec3& turn) {
    const SinCos half = sin_cos(length(turn) / 2);
    return {unit(turn) * half.sin, half.cos};
}

// The logarithmic map: the smallest angle or rotation vector that gives `q`.
template <class T>
TUMBLE_INLINE T rotation_vector(const Rotation<2, T>& q) {
    return atan2(q.sin, q.cos);
}

template <class T>
TUMBLE_INLINE Vec<3, T> rotation_vector(const Rotation<3, T>& q) {
    const T half = atan2(length(q.v), abs(q.w));
    return unit(q.v) * select(q.w < T{}, -(half + half), half + half);
}

// How far a point at unit distance from the axis moves between two rotations.
template <class T>
TUMBLE_INLINE T chord(const Rotation<2, T>& a, const Rotation<2, T>& b) {
    return length(Vec<2, T>{a.cos - b.cos, a.sin - b.sin});
}

template <class T>
TUMBLE_INLINE T chord(const Rotation<3, T>& a, const Rotation<3, T>& b) {
    return 2 * length((a * inverse(b)).v);
}

// A rigid transform, in the form in which it is stored and composed.
template <int N>
struct Pose {
    Vec<N> position{};
    Rotation<N> rotation = Rotation<N>::identity();
};

template <int N>
TUMBLE_INLINE Vec<N> operator*(const Pose<N>& pose, const Vec<N>& point) {
    return pose.position + pose.rotation * point;
}

template <int N>
TUMBLE_INLINE Pose<N> operator*(const Pose<N>& a, const Pose<N>& b) {
    return {a * b.position, a.rotation * b.rotation};
}

template <int N>
TUMBLE_INLINE Vec<N> to_local(const Pose<N>& frame, const Vec<N>& point) {
    return inverse(frame.rotation) * (point - frame.position);
}

template <int N>
TUMBLE_INLINE Pose<N> to_local(const Pose<N>& frame, const Pose<N>& pose) {
    return {to_local(frame, pose.position), inverse(frame.rotation) * pose.rotation};
}

// A pose as a matrix, which is quicker when many points are transformed.
template <int N, class T = double>
struct Frame {
    Vec<N, T> axis[N];
    Vec<N, T> origin;

    TUMBLE_INLINE Vec<N, T> rotate(const Vec<N, T>& v) const {
        Vec<N, T> sum = axis[0] * v.x + axis[1] * v.y;
        if constexpr (N == 3) sum += axis[2] * v.z;
        return sum;
    }
    TUMBLE_INLINE Vec<N, T> unrotate(const Vec<N, T>& v) const {
        if constexpr (N == 3) {
            return {dot(axis[0], v), dot(axis[1], v), dot(axis[2], v)};
        } else {
            return {dot(axis[0], v), dot(axis[1], v)};
        }
    }
    TUMBLE_INLINE Vec<N, T> apply(const Vec<N, T>& p) const { return rotate(p) + origin; }
    TUMBLE_INLINE Vec<N, T> unapply(const Vec<N, T>& p) const { return unrotate(p - origin); }
};

template <class T>
TUMBLE_INLINE Frame<2, T> frame_of(const Rotation<2, T>& q, const Vec<2, T>& origin = Vec<2, T>{}) {
    return {{{q.cos, q.sin}, {-q.sin, q.cos}}, origin};
}

template <class T>
TUMBLE_INLINE Frame<3, T> frame_of(const Rotation<3, T>& q, const Vec<3, T>& origin = Vec<3, T>{}) {
    const Vec<3, T> d = q.v + q.v, square = d * q.v, w = d * q.w;
    const T one = splat<T>(1);
    const T xy = d.x * q.v.y, xz = d.x * q.v.z, yz = d.y * q.v.z;
    return {{{one - (square.y + square.z), xy + w.z, xz - w.y},
             {xy - w.z, one - (square.x + square.z), yz + w.x},
             {xz + w.y, yz - w.x, one - (square.x + square.y)}},
            origin};
}

template <int N>
TUMBLE_INLINE Frame<N> frame_of(const Pose<N>& pose) {
    return frame_of(pose.rotation, pose.position);
}

template <int N>
TUMBLE_INLINE Frame<N> operator*(const Frame<N>& a, const Frame<N>& b) {
    Frame<N> result;
    for (int i = 0; i < N; ++i) result.axis[i] = a.rotate(b.axis[i]);
    result.origin = a.apply(b.origin);
    return result;
}

template <int N>
TUMBLE_INLINE Frame<N> inverse(const Frame<N>& frame) {
    Frame<N> result;
    for (int i = 0; i < N; ++i) {
        for (int k = 0; k < N; ++k) result.axis[i][k] = frame.axis[k][i];
    }
    result.origin = -frame.unrotate(frame.origin);
    return result;
}

template <class T>
struct Symmetric3 {
    Vec<3, T> diagonal;
    Vec<3, T> off;  // yz, xz, xy
};

// A moment of inertia, or its inverse: a number in 2D, a tensor in 3D.
template <int N, class T = double>
using Inertia = std::conditional_t<N == 3, Symmetric3<T>, T>;

template <class T>
TUMBLE_INLINE Vec<3, T> operator*(const Symmetric3<T>& m, const Vec<3, T>& v) {
    return {m.diagonal.x * v.x + m.off.z * v.y + m.off.y * v.z,
            m.off.z * v.x + m.diagonal.y * v.y + m.off.x * v.z,
            m.off.y * v.x + m.off.x * v.y + m.diagonal.z * v.z};
}

template <class T>
TUMBLE_INLINE Symmetric3<T> operator*(const Symmetric3<T>& m, std::type_identity_t<T> k) {
    return {m.diagonal * k, m.off * k};
}

template <class T>
TUMBLE_INLINE Symmetric3<T> operator+(const Symmetric3<T>& a, const Symmetric3<T>& b) {
    return {a.diagonal + b.diagonal, a.off + b.off};
}

template <class To, class T>
TUMBLE_INLINE Symmetric3<To> as(const Symmetric3<T>& m) {
    return {as<To>(m.diagonal), as<To>(m.off)};
}

// R m Rᵀ: takes a tensor from a rotated frame to its parent frame.
template <int N, class T>
TUMBLE_INLINE Inertia<N, T> rotated_tensor(const Rotation<N, T>& q, const Inertia<N, T>& m) {
    if constexpr (N == 3) {
        const Frame<3, T> rows = frame_of(inverse(q));
        const Vec<3, T> x = m * rows.axis[0], y = m * rows.axis[1], z = m * rows.axis[2];
        return {{dot(rows.axis[0], x), dot(rows.axis[1], y), dot(rows.axis[2], z)},
                {dot(rows.axis[1], z), dot(rows.axis[0], z), dot(rows.axis[0], y)}};
    } else {
        return m;
    }
}

// An upper bound on the tensor's largest eigenvalue, by Gershgorin's theorem.
template <class T>
TUMBLE_INLINE T upper_bound(const Symmetric3<T>& m) {
    const Vec<3, T> o = abs(m.off);
    return largest(m.diagonal + Vec<3, T>{o.y + o.z, o.x + o.z, o.x + o.y});
}

template <class T>
TUMBLE_INLINE T upper_bound(const T& m) {
    return m;
}

}  // namespace tumble
