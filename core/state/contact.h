// A pair of colliders that are near each other.
#pragma once

#include "state/space.h"

namespace tumble {

// Two colliders whose fat boxes overlap. In a solid pair, b's body is dynamic.
template <int N>
struct Contact {
    struct Side {
        Index collider = none, previous = none, next = none;  // The latter two in that collider's list.
    };

    Side sides[2];
    Index first_manifold = none;
    Index place = none;  // In its list of watched pairs.
    bool is_trigger = false, a_is_dynamic = false;
    bool is_reported = false;  // Has had its Enter and not yet its Exit.
    bool can_recycle = false;
    bool is_dropping = false;   // Through a one-way platform.
    std::uint32_t entered = 0;  // The step of its Enter.
    Vec<N, float> axis{};       // In a's frame.
    // The bodies when the manifolds were made.
    Rotation<N, float> rotation_a{}, rotation_b{};
    Vec<N> offset{};

    Index a() const { return sides[0].collider; }
    Index b() const { return sides[1].collider; }
    Side& side_of(Index collider) { return sides[collider == b()]; }
    const Side& side_of(Index collider) const { return sides[collider == b()]; }
};

// A pair that the step looks at. It needs no work until its bodies' odometers add up to `valid_until`.
struct ActivePair {
    Index contact, body_a, body_b;
    double valid_until;
};

// How far any point of a body has ever moved, and will have after the next step if nothing stops it. m
struct MotionBound {
    double travelled = 0, expected = 0;
};

}  // namespace tumble
