// The bodies of a subsystem, and their free flight over a substep.
#pragma once

#include "solver/direct/flywheel.h"
#include "solver/direct/twist.h"

namespace tumble {

// A body's centre of mass, from the subsystem's origin, and its principal axes.
template <int N>
struct alignas(32) Placement {
    Double4 center;
    Double4 axis[N];
    Rotation<N> rotation;

    TUMBLE_INLINE static Placement of(Double4 center, const Rotation<N>& rotation) {
        Placement placement{center, {}, rotation};
        const Frame<N> frame = frame_of(rotation);
        for (int k = 0; k < N; ++k) placement.axis[k] = in_space(frame.axis[k]);
        return placement;
    }

    TUMBLE_INLINE Double4 rotate(Double4 v) const {
        const Double4 flat = axis[0] * v[0] + axis[1] * v[1];
        return N == 3 ? flat + axis[N - 1] * v[2] : flat;
    }
    TUMBLE_INLINE Double4 unrotate(Double4 v) const {
        return lane_sums(axis[0] * v, axis[1] * v, N == 3 ? axis[N - 1] * v : Double4{}, Double4{});
    }
    // For angular quantities, which in 2D no rotation changes.
    TUMBLE_INLINE Double4 to_world(Double4 own) const { return N == 3 ? rotate(own) : own; }
    TUMBLE_INLINE Double4 to_own(Double4 world) const { return N == 3 ? unrotate(world) : world; }
};

// How a body would move in a drift, or in a position projection.
struct alignas(32) TrialMotion {
    Double4 angular_velocity;  // At the end, about its own axes. rad/s
    Double4 turn;              // About world axes. rad
};

template <int N>
struct alignas(32) SubsystemBody {
    // In 3D the y axis has the middle moment of inertia, and x the moment that differs most from it. Along a
    // frozen axis the mass is huge and its inverse is zero.
    Twist<N> mass, inverse_mass;
    // For `drift_four` in 3D: I / I_y for each axis, and 0 in the fourth lane. The ratios are 1 for a body
    // without gyroscopic torque.
    Double4 moment_ratios;

    Double4 acceleration;
    Double4 torque, angular_acceleration;  // About world axes.
    Double4 turn;                          // Since the step began, about world axes. rad

    // The restoring torque per radian that the loads on its joints give, about its own axes. N·m
    Double4 geometric_stiffness;
    Flywheel<Double4, double> flywheel, trial_flywheel;  // They turn about world axes.
    // The least inertia that its joints' armatures and damping add when it turns against its neighbours.
    // kg·m²
    double rotor_inertia;
    bool has_torque;
};

// sin(x) / x and cos(x), from x², for four angles. Large ones are halved first, and doubled again.
struct SincCos {
    Double4 sinc, cos;
};

TUMBLE_INLINE SincCos sinc_cos(Double4 square) {
    constexpr int most_halvings = 40;
    int halvings = 0;
    for (double largest = lane_max(square); largest > 0.01 && halvings < most_halvings; largest /= 4) {
        square /= 4;
        ++halvings;
    }
    const Double4 fourth = square * square;
    SincCos result{
        (1 - square * (1.0 / 6)) + fourth * ((1.0 / 120 - square * (1.0 / 5040)) + fourth * (1.0 / 362880)),
        (1 - square * 0.5) + fourth * ((1.0 / 24 - square * (1.0 / 720)) + fourth * (1.0 / 40320))};
    for (; halvings > 0; --halvings, square *= 4)
        result = {result.sinc * result.cos, result.cos * result.cos - square * result.sinc * result.sinc};
    return result;
}

// Rotates `step` by `angle` about its own axis K, and `momentum` the opposite way.
template <int K>
TUMBLE_INLINE void rotate_about(Double4 angle, Rotation<3, Double4>& step, Vec<3, Double4>& momentum) {
    constexpr int i = (K + 1) % 3, j = (K + 2) % 3;
    const SincCos half = sinc_cos(angle * angle / 4);
    const Double4 sine = half.sinc * angle / 2;
    const Rotation<3, Double4> q = step;
    step.v[K] = q.v[K] * half.cos + q.w * sine;
    step.v[i] = q.v[i] * half.cos + q.v[j] * sine;
    step.v[j] = q.v[j] * half.cos - q.v[i] * sine;
    step.w = q.w * half.cos - q.v[K] * sine;
    const Rotation<2, Double4> back{half.cos * half.cos - sine * sine, -2 * half.cos * sine};
    const Vec<2, Double4> rest = back * Vec<2, Double4>{momentum[i], momentum[j]};
    momentum[i] = rest.x;
    momentum[j] = rest.y;
}

TUMBLE_INLINE Double4 as_lanes(const Quat& q) { return __builtin_bit_cast(Double4, q); }

// Puts four vectors or quaternions side by side, each in a lane.
template <class VectorOf>
TUMBLE_INLINE Rotation<3, Double4> gather_four(const VectorOf& vector_of) {
    Double4 a = vector_of(0), b = vector_of(1), c = vector_of(2), d = vector_of(3);
    transpose(a, b, c, d);
    return {{a, b, c}, d};
}

// Takes four bodies from `now` to where their velocities bring them in h seconds. Without `is_gyroscopic`,
// each turns about a fixed axis.
//
// The kinetic energy splits as |L|² / 2I_y + (1/I_x − 1/I_y) L_x² / 2 + (1/I_z − 1/I_y) L_z² / 2, and the
// flow of each term alone is a plain rotation. Composing these conserves the angular momentum L exactly, has
// no long-term energy error, and is exact for a symmetric top.
TUMBLE_INLINE void drift_four(const SubsystemBody<3>* bodies, const Placement<3>* now,
                              const Twist<3>* velocity, double h, bool is_gyroscopic, Placement<3>* trial,
                              TrialMotion* motion) {
    const auto scatter = [](Vec<3, Double4> v, Double4 w, const auto& place_of) {
        transpose(v.x, v.y, v.z, w);
        const Double4 each[4] = {v.x, v.y, v.z, w};
        for (int i = 0; i < 4; ++i) __builtin_memcpy(place_of(i), each + i, sizeof w);
    };
    const Vec<3, Double4> ratios =
        gather_four([&](int i) { return is_gyroscopic ? bodies[i].moment_ratios : broadcast(1); }).v;
    Vec<3, Double4> momentum =
        gather_four([&](int i) { return velocity[i].angular(); }).v * ratios;  // Over I_y.
    const SincCos half = sinc_cos(length_squared(momentum) * (h * h / 4));
    Rotation<3, Double4> step{momentum * (half.sinc * (h / 2)), half.cos};
    const Double4 per_x = 1 / ratios.x, per_z = 1 / ratios.z;
    const bool is_asymmetric = lane_max(abs(per_z - 1)) > 0;
    if (is_asymmetric) rotate_about<2>((per_z - 1) * momentum.z * (h / 2), step, momentum);
    rotate_about<0>((per_x - 1) * momentum.x * h, step, momentum);
    if (is_asymmetric) rotate_about<2>((per_z - 1) * momentum.z * (h / 2), step, momentum);

    const auto rotation = gather_four([&](int i) { return as_lanes(now[i].rotation); }) * step;
    const Frame<3, Double4> frame = frame_of(rotation);
    scatter(rotation.v, rotation.w, [&](int i) { return static_cast<void*>(&trial[i].rotation); });
    for (int k = 0; k < 3; ++k) scatter(frame.axis[k], Double4{}, [&](int i) { return trial[i].axis + k; });
    scatter({momentum.x * per_x, momentum.y, momentum.z * per_z}, Double4{},
            [&](int i) { return &motion[i].angular_velocity; });
    for (int i = 0; i < 4; ++i) {
        trial[i].center = now[i].center + velocity[i].linear() * h;
        motion[i].turn = now[i].rotate(velocity[i].angular()) * h;
    }
}

TUMBLE_INLINE void drift_four(const SubsystemBody<2>*, const Placement<2>* now, const Twist<2>* velocity,
                              double h, bool, Placement<2>* trial, TrialMotion* motion) {
    const Double4 angle = Double4{velocity[0][2], velocity[1][2], velocity[2][2], velocity[3][2]} * h;
    const SincCos step = sinc_cos(angle * angle);
    for (int i = 0; i < 4; ++i) {
        trial[i] = Placement<2>::of(now[i].center + velocity[i].linear() * h,
                                    now[i].rotation * Rotation<2>{step.cos[i], step.sinc[i] * angle[i]});
        motion[i] = {velocity[i].angular(), velocity[i].angular() * h};
    }
}

}  // namespace tumble
