// What the pre-solve hook is told about a pair of colliders, and what it may change for one step.
#pragma once

#include "state/events.h"

namespace tumble {

// The bit of Collider::listens that asks for the hook.
inline constexpr std::uint8_t pre_solve_bit = 1 << 6;

template <int N>
struct ContactRules {
    bool is_enabled = true;
    float static_friction = 0, dynamic_friction = 0, bounciness = 0;
    Vec<N, float> surface_velocity{};  // What friction drives b's velocity towards, relative to a.
};

// The vectors are as b experiences them.
template <int N>
struct PreSolve {
    Id a, b;
    Vec<N> relative_velocity;  // a's velocity minus b's.
    std::vector<typename Event<N>::Point> points;
    ContactRules<N> rules;
};

template <int N>
struct PreSolveAnswer {
    ContactRules<N> rules;
    Index a;             // The collider that was a.
    bool is_for_impact;  // It was asked after the solve, by continuous collision.
};

}  // namespace tumble
