// The vectors and matrix blocks of the direct solver.
//
// Double4 has four lanes on every processor, and sums across them go in one fixed order, so results do
// not depend on the instruction set.
#pragma once

#include "base/rotation.h"

namespace tumble {

using Double4 = double __attribute__((vector_size(32)));

TUMBLE_INLINE Double4 broadcast(double x) { return Double4{x, x, x, x}; }
TUMBLE_INLINE double lane_sum(Double4 x) { return (x[0] + x[1]) + (x[2] + x[3]); }
TUMBLE_INLINE double lane_max(Double4 x) { return max(max(x[0], x[1]), max(x[2], x[3])); }

// Whether a comparison of vectors holds in any lane.
TUMBLE_INLINE bool any_lane(decltype(Double4{} < Double4{}) holds) {
#ifdef __AVX__
    return bits(holds) != 0;
#else
    return ((holds[0] | holds[2]) | (holds[1] | holds[3])) != 0;
#endif
}

// Returns `value` in one lane, and zero in the rest. A store to that lane alone would stall the next load.
TUMBLE_INLINE Double4 in_lane(int lane, Double4 value) {
    return select(Double4{0, 1, 2, 3} == double(lane), value, Double4{});
}

// The lane sums of four vectors, side by side.
TUMBLE_INLINE Double4 lane_sums(Double4 a, Double4 b, Double4 c, Double4 d) {
    const Double4 ab = __builtin_shufflevector(a, b, 0, 4, 2, 6) + __builtin_shufflevector(a, b, 1, 5, 3, 7);
    const Double4 cd = __builtin_shufflevector(c, d, 0, 4, 2, 6) + __builtin_shufflevector(c, d, 1, 5, 3, 7);
    return __builtin_shufflevector(ab, cd, 0, 1, 6, 7) + __builtin_shufflevector(ab, cd, 2, 3, 4, 5);
}

// Returns `value` in each of the first `count` lanes, and zero in the rest.
TUMBLE_INLINE Double4 in_lanes(int count, double value) {
    return select(Double4{0, 1, 2, 3} < double(count), broadcast(value), Double4{});
}

TUMBLE_INLINE void transpose(Double4& a, Double4& b, Double4& c, Double4& d) {
    const Double4 p = __builtin_shufflevector(a, b, 0, 4, 2, 6);
    const Double4 q = __builtin_shufflevector(a, b, 1, 5, 3, 7);
    const Double4 r = __builtin_shufflevector(c, d, 0, 4, 2, 6);
    const Double4 s = __builtin_shufflevector(c, d, 1, 5, 3, 7);
    a = __builtin_shufflevector(p, r, 0, 1, 4, 5);
    b = __builtin_shufflevector(q, s, 0, 1, 4, 5);
    c = __builtin_shufflevector(p, r, 2, 3, 6, 7);
    d = __builtin_shufflevector(q, s, 2, 3, 6, 7);
}

// A vector in space takes three lanes, and the fourth is zero. 2D lies in the x-y plane and turns about z.
template <class T>
TUMBLE_INLINE Double4 in_space(const Vec<3, T>& v) {
    return Double4{v.x, v.y, v.z, 0};
}
template <class T>
TUMBLE_INLINE Double4 in_space(const Vec<2, T>& v) {
    return Double4{v.x, v.y, 0, 0};
}
TUMBLE_INLINE Double4 in_space(double about_z) { return Double4{0, 0, about_z, 0}; }

template <int N, class T = double>
TUMBLE_INLINE Vec<N, T> linear_from(Double4 v) {
    if constexpr (N == 3) {
        return {T(v[0]), T(v[1]), T(v[2])};
    } else {
        return {T(v[0]), T(v[1])};
    }
}

template <int N, class T = double>
TUMBLE_INLINE Angular<N, T> angular_from(Double4 v) {
    if constexpr (N == 3) {
        return linear_from<3, T>(v);
    } else {
        return T(v[2]);
    }
}

TUMBLE_INLINE double dot(Double4 a, Double4 b) { return lane_sum(a * b); }

TUMBLE_INLINE Double4 cross(Double4 a, Double4 b) {
    const Double4 turned =
        a * __builtin_shufflevector(b, b, 1, 2, 0, 3) - __builtin_shufflevector(a, a, 1, 2, 0, 3) * b;
    return __builtin_shufflevector(turned, turned, 1, 2, 0, 3);
}

TUMBLE_INLINE double length_squared(Double4 a) { return dot(a, a); }
TUMBLE_INLINE double length(Double4 a) { return sqrt(dot(a, a)); }

template <int N>
inline constexpr int degrees_of_freedom = N == 3 ? 6 : 3;

// One number for each of a body's degrees of freedom: a velocity, an impulse, a mass or a Jacobian row.
// The linear ones are along world axes, and the angular ones about the body's principal axes.
template <int N>
struct alignas(32) Twist {
    Double4 part[N - 1];  // Three numbers in each part; the fourth lane is zero.

    TUMBLE_INLINE double operator[](int k) const { return part[k / 3][k % 3]; }

    TUMBLE_INLINE static Twist of(Double4 linear, Double4 angular) {
        if constexpr (N == 3) {
            return {{linear, angular}};
        } else {
            return {{__builtin_shufflevector(linear, angular, 0, 1, 6, 7)}};
        }
    }
    TUMBLE_INLINE Double4 linear() const {
        return N == 3 ? part[0] : __builtin_shufflevector(part[0], Double4{}, 0, 1, 6, 7);
    }
    TUMBLE_INLINE Double4 angular() const {
        return N == 3 ? part[N - 2] : __builtin_shufflevector(Double4{}, part[0], 0, 1, 6, 7);
    }
};

#define TUMBLE_PARTS(EACH)           \
    if constexpr (N == 3) {          \
        return {{EACH(0), EACH(1)}}; \
    } else {                         \
        return {{EACH(0)}};          \
    }

template <int N>
TUMBLE_INLINE Twist<N> operator+(const Twist<N>& a, const Twist<N>& b) {
#define EACH(k) a.part[k] + b.part[k]
    TUMBLE_PARTS(EACH)
#undef EACH
}

template <int N>
TUMBLE_INLINE Twist<N> operator-(const Twist<N>& a, const Twist<N>& b) {
#define EACH(k) a.part[k] - b.part[k]
    TUMBLE_PARTS(EACH)
#undef EACH
}

// Component by component.
template <int N>
TUMBLE_INLINE Twist<N> operator*(const Twist<N>& a, const Twist<N>& b) {
#define EACH(k) (a.part[k] * b.part[k])
    TUMBLE_PARTS(EACH)
#undef EACH
}

template <int N>
TUMBLE_INLINE Twist<N> operator*(const Twist<N>& a, double times) {
#define EACH(k) (a.part[k] * times)
    TUMBLE_PARTS(EACH)
#undef EACH
}

#undef TUMBLE_PARTS

template <int N>
TUMBLE_INLINE void operator+=(Twist<N>& a, const Twist<N>& b) {
    a = a + b;
}

template <int N>
TUMBLE_INLINE void operator-=(Twist<N>& a, const Twist<N>& b) {
    a = a - b;
}

// The dot product, before its lanes are summed.
template <int N>
TUMBLE_INLINE Double4 partial_dot(const Twist<N>& a, const Twist<N>& b) {
    Double4 sum = a.part[0] * b.part[0];
    if constexpr (N == 3) sum += a.part[1] * b.part[1];
    return sum;
}

// The part of a matrix that couples two bodies: 6×6 in 3D and 3×3 in 2D.
template <int N>
struct MatrixBlock {
    Twist<N> column[degrees_of_freedom<N>];

    TUMBLE_INLINE Twist<N> times(const Twist<N>& x) const {
        const Twist<N> first = column[0] * x[0] + column[1] * x[1] + column[2] * x[2];
        if constexpr (N == 3) return first + (column[3] * x[3] + column[4] * x[4] + column[5] * x[5]);
        return first;
    }

    TUMBLE_INLINE Twist<N> transposed_times(const Twist<N>& x) const {
        Twist<N> result;
        for (int k = 0; k < N - 1; ++k) {
            const Twist<N>* three = column + 3 * k;
            result.part[k] = lane_sums(partial_dot(three[0], x), partial_dot(three[1], x),
                                       partial_dot(three[2], x), Double4{});
        }
        return result;
    }
};

}  // namespace tumble
