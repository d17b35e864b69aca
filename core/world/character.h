// A character controller's record. Its capsule is the one collider of a kinematic body.
#pragma once

#include <vector>

#include "world/space.h"

namespace tumble {

namespace touched {
inline constexpr std::uint8_t sides = 1, above = 2, below = 4;
}

template <int N>
struct Character {
    struct Hit {
        Index collider;
        Id id;
        Vec<N> point, normal;
    };
    struct Push {
        Hit hit;
        double distance;  // How far it has tried to walk into the body since the last step.
    };

    Id id = 0;
    Index collider = none;
    double step_offset = 0.3, skin = 0.005;  // m
    double min_ground_up = 0.7;              // The cosine of the slope limit.
    double push_force = 300, mass = 70;      // N, kg
    double gravity_scale = 1;

    bool walks = false;  // The step moves it, at `desired_velocity`.
    Vec<N> desired_velocity{};
    double rise_speed = 0;  // m/s
    Vec<N> drift{};         // The platform's velocity, kept through a jump.

    Vec<N> velocity{};          // Over the last step, or the last simple move.
    Vec<N> settled_position{};  // After the last step.
    bool is_grounded = false;
    Hit ground{none, 0, {}, {}};  // The normal is the surface's, also on an edge or a steep slope.
    Id dropping_through = 0;
    std::uint8_t flags = 0;
    std::vector<Hit> hits;  // Of the last move.
    std::vector<Push> pushes;

    TUMBLE_MEMBERS(id, collider, step_offset, skin, min_ground_up, push_force, mass, gravity_scale, walks,
                   desired_velocity, rise_speed, drift, velocity, settled_position, is_grounded, ground,
                   dropping_through, flags, hits, pushes)
};

}  // namespace tumble
