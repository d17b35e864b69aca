// What the solver knows of a joint.
//
// A joint is two frames, one on each body, and up to eight coordinates that measure b's frame from
// a's. Each coordinate can be locked, or have any of limits, a spring, a motor and friction. Every
// kind of joint in both dimensions, apart from the gear, is a choice of these.
#pragma once

#include "base/rotation.h"

namespace tumble {

namespace coordinate {
inline constexpr int linear = 0;  // And the next two: along a's axes. m
inline constexpr int twist = 3;   // About x; the one angle of 2D. rad
inline constexpr int swing = 4;   // And the next: the y and z of the turn that takes a's x to b's. rad
inline constexpr int radial = 6;  // The distance between the frames, or a pulley's length of rope. m
inline constexpr int cone = 7;    // How far the swing is outside an ellipse. rad
inline constexpr int count = 8;

TUMBLE_INLINE bool is_angle(int index) { return index >= twist && index != radial; }
}  // namespace coordinate

namespace feature {
inline constexpr std::uint8_t lock = 1, hard_limits = 2, soft_limits = 4, spring = 8, motor = 16,
                              friction = 32;
}

// Joints of one kind run the same instructions, so they can share a bundle.
struct JointKind {
    std::uint8_t features[coordinate::count] = {};
    std::uint8_t radial_axes = 7;  // A bit for each of a's axes that the radial distance counts.
    bool is_pulley = false, is_gear = false;
    std::uint8_t round_cap_from = 3;  // The linear axes from this one on share one force cap.

    bool operator==(const JointKind&) const = default;
};

// Whether it holds its two anchors at one point.
template <int N>
TUMBLE_INLINE bool is_pin(const JointKind& kind) {
    bool is_locked = true;
    for (int k = 0; k < N; ++k) is_locked &= kind.features[k] == feature::lock;
    return is_locked;
}

// Forces are N or N·m.
template <class F = float>
struct CoordinateSettings {
    F low, high;  // A locked coordinate is held at `low`.
    F limit_stiffness, limit_damping;
    F target, target_speed, stiffness, damping;
    F spring_cap, motor_speed, motor_cap, friction;
};

// Forces between steps, impulses within one.
template <class F = float>
struct CoordinateLoads {
    F limit;  // Of a lock, or of the limits: positive at the lower one.
    F spring, motor, friction;
};

// A joint when the step begins, along world axes.
template <int N, class F = float>
struct JointStart {
    Vec<N, F> arm_a, arm_b;  // From each centre of mass to its anchor.
    Vec<N, F> gap;           // From a's anchor to b's.
    Rotation<N, F> frame_a, frame_b;
    Vec<N, F> rope_a, rope_b;  // From each pulley to its anchor.
    F ratio;                   // Of a's rope.
    F angle;                   // The twist, with its whole turns.
    F cone_y, cone_z;          // The ellipse's radii.
    F unused[N == 3 ? 1 : 2];
};

// On b, about its anchor, as a mean over the step.
template <class F = float>
struct JointReaction {
    Vec<3, F> force;
    F strain;  // m/s: how fast the load would open the joint in one substep, if it were let go.
    Vec<3, F> torque;
    F unused;
};

// A gear holds a sum of the spins of up to four bodies at zero: two wheels, and what they turn on.
template <int N>
struct GearStart {
    Index bodies[4];
    Angular<N, float> levers[4];
    int count;
    float error, driven_rate;  // rad; rad/s from bodies that are not dynamic.
};

template <int N>
struct JointBlock {
    JointStart<N> start;
    JointReaction<> reaction;
    CoordinateLoads<> loads[coordinate::count];
    CoordinateSettings<> settings[coordinate::count];
    GearStart<N> gear;
};

}  // namespace tumble
