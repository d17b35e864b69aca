// The colliders and their broad phase: all that a query needs, so a copy of it can answer later.
#pragma once

#include "broadphase/broad_phase.h"
#include "geometry/dimensions.h"
#include "solver/graph.h"
#include "world/material.h"

namespace tumble {

// Names an object for good: unlike its index, it is never used again. 0 is a free slot.
using Id = std::uint64_t;

template <int N>
struct Collider {
    Pose<N> pose;                     // In the world.
    const Shape<N>* shape = nullptr;  // What collides: the given shape, or its solid on a dynamic body.
    Index body = ground;
    std::uint8_t layer = 0;
    bool is_trigger = false, enabled = true;
    bool is_suspended = false;  // With its body.
    bool is_one_way = false, has_effector = false;
    bool has_borne_wheel = false;
    bool is_stale = false;  // A static one that is waiting for `sync`.
    Id id = 0, body_id = 0;
    Material material;
    Index first_contact = none;
    Index next = none;         // On the same body.
    std::uint8_t listens = 0;  // A bit for each kind of event that a callback waits for.
    bool has_ignored = false;
    Vec<N, float> surface_velocity{};  // In its own frame. m/s
    Pose<N> local;

    bool is_active() const { return enabled && !is_suspended; }
};

template <int N>
struct Space {
    Pool<Collider<N>> colliders;
    std::vector<ShapePtr<N>> given_shapes;  // By collider. Keeps the geometry alive.
    BroadPhase<N> broad_phase;
    double metre = 1;  // The world's units in one. Scales every tolerance.

    TUMBLE_MEMBERS(colliders, given_shapes, broad_phase, metre)

    // Turns a density per cubic metre (in 2D, square metre) into the world's units.
    double per_volume() const { return 1 / (metre * metre * (N == 3 ? metre : 1)); }
};

}  // namespace tumble
