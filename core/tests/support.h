// What the native tests share.
#pragma once

#include <doctest/doctest.h>

#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include "base/rotation.h"

namespace tumble::tests {

// The tolerance is absolute for values below 1, and relative for larger ones.
inline doctest::Approx about(double expected, double tolerance = 1e-9) {
    return doctest::Approx(expected).epsilon(tolerance);
}

// SplitMix64. The standard distributions differ between libraries, so a seed would not name one case.
class Random {
  public:
    explicit Random(std::uint64_t seed) : state_(seed) {}

    Index below(std::size_t count) { return Index(next() % count); }
    double between(double low, double high) { return low + (high - low) * double(next() >> 11) * 0x1p-53; }

    template <int N>
    Vec<N> vector(double low, double high) {
        Vec<N> result;
        for (int k = 0; k < N; ++k) result[k] = between(low, high);
        return result;
    }

    template <int N>
    Vec<N> direction() {
        return unit(vector<N>(-1, 1));
    }

    // Turned any way, and within `reach` of the origin along each axis.
    template <int N>
    Frame<N> frame(double reach) {
        const Vec<N> origin = vector<N>(-reach, reach);
        if constexpr (N == 3) {
            return frame_of(rotation_by(vector<3>(-pi, pi)), origin);
        } else {
            return frame_of(rotation_by(between(-pi, pi)), origin);
        }
    }

    template <class T>
    void shuffle(std::vector<T>& list) {
        for (std::size_t left = list.size(); left > 1; --left) std::swap(list[left - 1], list[below(left)]);
    }

  private:
    std::uint64_t next() {
        state_ += 0x9e3779b97f4a7c15;
        std::uint64_t z = state_;
        z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
        z = (z ^ z >> 27) * 0x94d049bb133111eb;
        return z ^ z >> 31;
    }

    std::uint64_t state_;
};

// For TEST_CASE_TEMPLATE, which takes types and not numbers.
struct In2D : std::integral_constant<int, 2> {};
struct In3D : std::integral_constant<int, 3> {};

inline std::vector<Vec3> box_corners(const Vec3& half) {
    std::vector<Vec3> corners;
    for (int i = 0; i < 8; ++i)
        corners.push_back(half * Vec3{i & 1 ? 1. : -1., i & 2 ? 1. : -1., i & 4 ? 1. : -1.});
    return corners;
}

}  // namespace tumble::tests
