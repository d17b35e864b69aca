// A contact manifold, and its parts.
//
// Each part is a template over the number type. With `float` it is one manifold's record. With a SIMD type it
// is that record for several lanes, made by transposing four floats at a time, so each part is padded to a
// multiple of four floats.
#pragma once

#include "base/rotation.h"

namespace tumble {

template <int N, class F = float>
struct ContactHead {
    Vec<N, F> normal;            // From a towards b.
    Vec<N, F> offset;            // A point's lever arm on a, minus its lever arm on b. m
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
    TUMBLE_NO_UNIQUE_ADDRESS std::conditional_t<N == 3, Vec<2, F>, std::false_type> unused;
};

// The bits of a constraint's kind. All the lanes of a wide constraint have the same kind.
namespace kind {
inline constexpr std::uint8_t points = 3;    // The number of points, less one.
inline constexpr std::uint8_t one_body = 4;  // `a` is static.
inline constexpr std::uint8_t rolling = 8;
inline constexpr std::uint8_t bouncing = 16;
inline constexpr std::uint8_t disc = 32;  // The points lie on the rim of a disc.
// Its surface velocity acts along the normal too (dynamics/collider_moves.h).
inline constexpr std::uint8_t pushing = 64;
inline constexpr std::uint8_t joint = 128;  // The iterative solver never takes it.
}  // namespace kind

// Up to four contact points that share a normal: the solver's unit of work. It persists between steps, and
// carries the forces that warm start the next solve.
template <int N>
struct Manifold {
    Index contact = none, next = none;
    Index edge = none;  // Its index in Graph::edges.
    std::uint8_t kind = 0, colour = 0;
    bool touching = false;       // False for a contact that is only speculative.
    bool is_overloaded = false;  // It sinks too far under the iterative solver, even for a heap.
    ContactHead<N> head{};
    float force[4]{};    // Along the normal, in the last substep. N
    float impulse[4]{};  // Along the normal, over the last step. N·s
    Vec<3, float> friction_impulse{};
    float sinking = 0;  // Its depth, up to what its load would cause under the iterative solver. m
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
