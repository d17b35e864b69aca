// Arithmetic that gives the same bits on a float, a double and every lane of a vector.
//
// Only + - * / and the square root are used, and min and max are compare-and-select, because
// instruction sets disagree on everything else. Every function is always inlined, for speed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "base/assert.h"

#if defined(__AVX__)
#include <immintrin.h>
#elif defined(__SSE2__)
#include <xmmintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

// With sanitizers, all that inlining takes many minutes to compile; such builds have no AVX2 path.
#if defined(TUMBLE_SANITIZE)
#define TUMBLE_INLINE inline
#define TUMBLE_FLATTEN
#else
#define TUMBLE_INLINE [[gnu::always_inline]] inline
#define TUMBLE_FLATTEN [[gnu::flatten]]
#endif

// In a file that is compiled once for each instruction set, the name of this copy's table: `prefix`_avx2.
#define TUMBLE_TABLE(prefix) TUMBLE_JOIN(prefix, TUMBLE_SIMD)
#define TUMBLE_JOIN(prefix, set) TUMBLE_PASTE(prefix, set)
#define TUMBLE_PASTE(prefix, set) prefix##_##set

// The solver reads records as rows of floats, so an empty member must take no room. clang-cl ignores the
// standard's attribute, and knows Microsoft's from version 18.
#if defined(_MSC_VER)
#define TUMBLE_NO_UNIQUE_ADDRESS [[msvc::no_unique_address]]
#else
#define TUMBLE_NO_UNIQUE_ADDRESS [[no_unique_address]]
#endif

namespace tumble {

using Index = std::uint32_t;
inline constexpr Index none = 0xffffffff;
inline constexpr double pi = 3.14159265358979323846;
inline constexpr double infinity = __builtin_inf();
inline constexpr double largest_coordinate = 1e12;  // m. No position beyond it is accepted or stored.

using Float4 = float __attribute__((vector_size(16)));

// Whether T is a double, or has lanes of them.
template <class T>
inline constexpr bool holds_doubles =
    std::is_same_v<T, double> || requires(T x) { requires sizeof x[0] == sizeof(double); };

// `value` as a T, in every lane if T has lanes.
template <class T>
TUMBLE_INLINE T splat(double value) {
    if constexpr (std::is_arithmetic_v<T>) {
        return T(value);
    } else if constexpr (holds_doubles<T>) {
        return value - T{};
    } else {
        return float(value) - T{};
    }
}

template <class T>
TUMBLE_INLINE T min(T a, std::type_identity_t<T> b) {
    return a < b ? a : b;
}

template <class T>
TUMBLE_INLINE T max(T a, std::type_identity_t<T> b) {
    return a > b ? a : b;
}

template <class T>
TUMBLE_INLINE T clamp(T a, std::type_identity_t<T> low, std::type_identity_t<T> high) {
    return min(max(a, low), high);
}

template <class T>
TUMBLE_INLINE T abs(T a) {
    return max(a, -a);
}

template <class T>
TUMBLE_INLINE T sqrt(T a) {
    if constexpr (std::is_same_v<T, double>) {
        return __builtin_sqrt(a);
    } else if constexpr (std::is_same_v<T, float>) {
        return __builtin_sqrtf(a);
#if defined(__AVX__)
    } else if constexpr (sizeof(T) == 32) {
        return _mm256_sqrt_ps(a);
#endif
#if defined(__AVX512F__)
    } else if constexpr (sizeof(T) == 64) {
        return _mm512_maskz_sqrt_ps(0xffff, a);
#endif
    } else {
#if defined(__SSE2__)
        return _mm_sqrt_ps(a);
#elif defined(__aarch64__)
        return vsqrtq_f32(a);
#else
        return T{sqrt(a[0]), sqrt(a[1]), sqrt(a[2]), sqrt(a[3])};
#endif
    }
}

// A bit mask of the lanes in which a comparison was true.
template <class Mask>
TUMBLE_INLINE unsigned bits(Mask mask) {
    if constexpr (std::is_arithmetic_v<Mask>) {
        return mask != 0;
#if defined(__AVX__)
    } else if constexpr (sizeof(Mask) == 32) {
        return unsigned(_mm256_movemask_ps((__m256)mask));
#endif
#if defined(__AVX512F__)
    } else if constexpr (sizeof(Mask) == 64) {
        return _mm512_movepi32_mask((__m512i)mask);
#endif
    } else {
#if defined(__SSE2__)
        return unsigned(_mm_movemask_ps((__m128)mask));
#else
        return unsigned((mask[0] & 1) | (mask[1] & 2) | (mask[2] & 4) | (mask[3] & 8));
#endif
    }
}

template <class Mask, class T>
TUMBLE_INLINE T select(Mask mask, T yes, std::type_identity_t<T> no) {
    return mask ? yes : no;
}

// 1/k, or 0 where k is too small to invert, as for a constraint row between immovable bodies.
template <class T>
TUMBLE_INLINE T inverse_or_zero(T k) {
    const T tiny = splat<T>(1e-35);
    return select(k > tiny, splat<T>(1) / max(k, tiny), T{});
}

struct SinCos {
    double sin, cos;
};

TUMBLE_INLINE SinCos sin_cos(double radians) {
    const double quarters = __builtin_floor(radians * (2 / pi) + 0.5);
    const double x = radians - quarters * (pi / 2), xx = x * x;
    double s = 1, c = 1;
#pragma GCC unroll 8
    for (int k = 16; k > 0; k -= 2) {  // Taylor series, to rounding error within ±π/4.
        s = 1 - s * xx * (1.0 / (k * (k + 1)));
        c = 1 - c * xx * (1.0 / (k * (k - 1)));
    }
    s *= x;
    const double quadrant = quarters - 4 * __builtin_floor(quarters / 4);
    if (quadrant == 0) return {s, c};
    if (quadrant == 1) return {c, -s};
    if (quadrant == 2) return {-s, -c};
    return {-c, s};
}

// Adds whole turns to the angle `raw` to bring it nearest to `near`, in radians.
TUMBLE_INLINE double unwrapped(double raw, double near) {
    return raw + 2 * pi * __builtin_floor((near - raw) / (2 * pi) + 0.5);
}

// The angle of (x, y) in radians, from -π to π, to the precision of T. (0, 0) gives 0.
template <class T>
TUMBLE_INLINE T atan2(T y, T x) {
    const T one = splat<T>(1);
    const T ax = abs(x), ay = abs(y);
    T t = min(ax, ay) * inverse_or_zero(max(ax, ay));
    const auto upper = t > splat<T>(0.41421356);  // Past tan(π/8), measure from π/4 instead.
    t = select(upper, (t - one) / (t + one), t);
    // The Taylor series, as several independent chains that the processor can overlap.
    constexpr int chains = holds_doubles<T> ? 4 : 2;
    constexpr int length = holds_doubles<T> ? 5 : 4;
    const T tt = t * t;
    const T stride = chains == 4 ? (tt * tt) * (tt * tt) : tt * tt;
    T series{};
#pragma GCC unroll 4
    for (int chain = chains - 1; chain >= 0; --chain) {
        T sum{};
#pragma GCC unroll 5
        for (int k = length - 1; k >= 0; --k)
            sum = splat<T>(1.0 / (2 * (k * chains + chain) + 1)) + stride * sum;
        series = sum - tt * series;
    }
    T angle = t * series + select(upper, splat<T>(pi / 4), T{});
    angle = select(ay > ax, splat<T>(pi / 2) - angle, angle);
    angle = select(x < T{}, splat<T>(pi) - angle, angle);
    return select(y < T{}, -angle, angle);
}

}  // namespace tumble
