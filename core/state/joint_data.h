// The joint data that the solver reads and writes.
//
// A joint is two frames, one on each body, and up to eight coordinates that measure b's frame from
// a's. Each coordinate can be locked, or have any of limits, a spring, a motor and friction. Every
// kind of joint in both dimensions is a choice of these. A gear has at most one coordinate, which
// it takes from its hinges.
#pragma once

#include <algorithm>
#include <functional>

#include "base/rotation.h"

namespace tumble {

namespace coordinate {
inline constexpr int linear = 0;  // And the next two: along a's axes. m
inline constexpr int twist = 3;   // About x; the one angle of 2D. rad
inline constexpr int swing = 4;   // And the next: y and z of the rotation vector from a's x axis to b's. rad
inline constexpr int radial = 6;  // The distance between the frames, or a pulley's length of rope. m
inline constexpr int cone = 7;    // How far the swing is outside an ellipse, or else the total angle. rad
inline constexpr int count = 8;

TUMBLE_INLINE bool is_angle(int index) { return index >= twist && index != radial; }
}  // namespace coordinate

namespace feature {
inline constexpr std::uint8_t lock = 1, hard_limits = 2, soft_limits = 4, spring = 8, motor = 16,
                              friction = 32, passive = 64, governor = 128;
}

// Which coordinates a joint uses, and how.
struct JointKind {
    std::uint8_t features[coordinate::count] = {};
    std::uint8_t radial_axes = 7;  // A bit for each of a's axes that the radial distance counts.
    bool is_pulley = false, is_gear = false;
    bool has_total_angle = false;  // The cone's coordinate is the whole angle between the frames.
    bool is_ball = false;
    bool is_unbreakable = false;      // A load past its break force is only reported.
    std::uint8_t round_cap_from = 3;  // The linear axes from this one on share one force cap.

    // A gear without a coordinate is locked.
    bool has_coordinates() const { return std::ranges::any_of(features, std::identity{}); }

    // A ball's passive forces are the same about every axis. So their rows are about the axes of b's frame,
    // and not along the twist and the swings, which are neither orthogonal nor of unit length.
    TUMBLE_INLINE bool has_round_passive(int c) const {
        return is_ball && c >= coordinate::twist && c < coordinate::radial && features[c] & feature::passive;
    }

    bool operator==(const JointKind&) const = default;
};

// Limits and force caps are clamped to these values, which stand for no limit and no cap.
inline constexpr float no_limit = 1e15f, no_cap = 1e18f;

// Forces are N or N·m.
struct CoordinateSettings {
    float low, high;  // A locked coordinate is held at `low`.
    float limit_stiffness, limit_damping;
    float target, target_speed, stiffness, damping;
    float spring_cap, motor_speed, motor_cap, friction;
    float bounciness, bounce_speed;  // Of hard limits, which bounce only above that speed.
    float free_spin;                 // Not zero if the motor never brakes.
    // The passive forces. The armature is the inertia of a rotor that turns with the coordinate. kg or kg·m²
    float armature, passive_damping, passive_stiffness, rest;
    float max_speed;  // The spring drives the coordinate no faster.
};

// The forces at the end of the last step, which warm start the next one.
struct CoordinateLoads {
    float limit;  // Positive at the lower limit.
    float spring, motor, friction;
    float flywheel_speed;  // Of a stiff spring: see solver/direct/flywheel.h. m/s or rad/s
    float passive;
    float rotor_lag;  // The speed that impulses since then gave the coordinate, and not yet its rotor.
};

// A numerical flywheel, which keeps a fast vibration stable (solver/direct/flywheel.h).
template <class V, class T>
struct Flywheel {
    V speed;
    T inertia;
};

// The mean load on b over the step, about its anchor. In 2D and for a gear, the torque is in z.
struct JointReaction {
    Vec<3, float> force, torque;
};

struct JointBlock {
    JointReaction reaction;
    JointReaction last_load;  // At the end of the step.
    CoordinateLoads loads[coordinate::count];
    CoordinateSettings settings[coordinate::count];
    // An articulation's joint forces. They last until they are set again, and share the springs' caps.
    float forces[coordinate::count];
    Flywheel<Vec<3, float>, float> flywheel;  // Across a taut radial distance.
    float held_splits;  // How many parts its subsystem splits a substep into (solver/direct/loads.h).
};

}  // namespace tumble
