// A contact manifold, and its parts.
//
// Each part is a template over the number type. With `float` it is one manifold's record; with a vector type it is
// that record for several lanes, made by transposing four floats at a time. So parts are padded to fours.
#pragma once

#include "base/rotation.h"

namespace tumble {

template <int N, class F = float>
struct ContactHead {
    Vec<N, F> normal;            // From a towards b.
    Vec<N, F> offset;            // A point's arm on a, less its arm on b. m
    Vec<N, F> surface_velocity;  // What friction drives b's velocity towards, relative to a.
    Vec<N, F> friction_force;    // On b, in the last substep. N
    F static_friction, dynamic_friction;
    F twist_torque;  // N·m
    F slop;          // m
};

template <int N, class F = float>
struct ContactPoint {
    Vec<3, F> arm;  // From b's centre of mass, in world axes; z is unused in 2D. m
    F separation;   // m. The solver keeps it current.
};

// What only rolling and bouncing contacts need.
template <int N, class F = float>
struct ContactExtras {
    Angular<N, F> rolling_torque;  // N·m
    F rolling_arm;                 // Rolling friction times the radius. m
    F bounciness;
    F size;  // The inner radius of the thinner collider. m
    [[no_unique_address]] std::conditional_t<N == 3, Vec<2, F>, std::false_type> unused;
};

template <int N>
inline constexpr int manifold_points = N == 3 ? 4 : 2;

// A constraint's kind. Constraints share a bundle of lanes only with their own kind.
namespace kind {
inline constexpr std::uint8_t points = 3;    // The number of points, less one.
inline constexpr std::uint8_t one_body = 4;  // `a` is static.
inline constexpr std::uint8_t rolling = 8;
inline constexpr std::uint8_t bouncing = 16;
inline constexpr std::uint8_t disc = 32;   // The points lie on the rim of one.
inline constexpr std::uint8_t joint = 64;  // Never swept.
}  // namespace kind

// Up to four points of contact that share a normal: the solver's unit of work. It lasts between
// steps, and carries the forces that start the next solve.
template <int N>
struct Manifold {
    Index contact = none, next = none;
    Index edge = none;  // Its place among the awake constraints.
    std::uint8_t kind = 0, colour = 0;
    bool touching = false;       // Not just near.
    bool is_overloaded = false;  // It sinks too far on the sweeps, even for a heap.
    ContactHead<N> head{};
    float force[4]{};    // Along the normal, in the last substep. N
    float impulse[4]{};  // Along the normal, over the last step. N·s
    Vec<3, float> friction_impulse{};
    float sinking = 0;  // How deep it is, as far as its load would press it in on the sweeps. m
    ContactPoint<N> points[manifold_points<N>]{};
    ContactExtras<N> extras{};

    void forget_forces() {
        for (float& each : force) each = 0;
        head.friction_force = {};
        head.twist_torque = 0;
        extras.rolling_torque = {};
    }
    TUMBLE_INLINE int count() const { return (kind & kind::points) + 1; }
};

template <int N, class T>
TUMBLE_INLINE Vec<N, T> from_padded(const Vec<3, T>& v) {
    if constexpr (N == 3) {
        return v;
    } else {
        return {v.x, v.y};
    }
}

template <int N, class T>
TUMBLE_INLINE Vec<3, T> padded(const Vec<N, T>& v) {
    return {v.x, v.y, N == 3 ? v[N - 1] : T{}};
}

}  // namespace tumble
