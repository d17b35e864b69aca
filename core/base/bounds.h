// Axis-aligned bounding boxes. Trees store them as floats, rounded outwards.
#pragma once

#include "base/rotation.h"

namespace tumble {

template <int N, class T = double>
struct Bounds {
    Vec<N, T> low, high;

    static Bounds empty() { return {filled<N>(T(3e38)), filled<N>(T(-3e38))}; }
    static Bounds around(const Vec<N, T>& center, const Vec<N, T>& half) {
        return {center - half, center + half};
    }

    Vec<N, T> center() const { return (low + high) * T(0.5); }
    Vec<N, T> half() const { return (high - low) * T(0.5); }
    Bounds grown(T by) const { return {low - filled<N>(by), high + filled<N>(by)}; }
    Bounds swept(const Vec<N, T>& by) const { return {min(low, low + by), max(high, high + by)}; }
    Bounds joined(const Bounds& other) const { return {min(low, other.low), max(high, other.high)}; }
    Bounds joined(const Vec<N, T>& point) const { return {min(low, point), max(high, point)}; }
    bool contains(const Bounds& inner) const { return largest(max(low - inner.low, inner.high - high)) <= 0; }
    bool overlaps(const Bounds& other) const { return largest(max(low - other.high, other.low - high)) <= 0; }
};

template <int N>
using FloatBounds = Bounds<N, float>;

template <int N>
FloatBounds<N> round_out(const Bounds<N>& box) {
    constexpr double ulp = 1.2e-7;
    const Vec<N> limit = filled<N>(1e30);
    return {as<float>(max(box.low - abs(box.low) * ulp, -limit)),
            as<float>(min(box.high + abs(box.high) * ulp, limit))};
}

template <int N>
Bounds<N> widen(const FloatBounds<N>& box) {
    return {as<double>(box.low), as<double>(box.high)};
}

// The half extents of the axis-aligned box around a rotated box.
template <int N>
Vec<N> turned_half(const Frame<N>& frame, const Vec<N>& half) {
    Vec<N> sum{};
    for (int i = 0; i < N; ++i) sum += abs(frame.axis[i]) * half[i];
    return sum;
}

template <int N>
Bounds<N> transformed(const Frame<N>& frame, const Bounds<N>& box) {
    return Bounds<N>::around(frame.apply(box.center()), turned_half(frame, box.half()));
}

}  // namespace tumble
