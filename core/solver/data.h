// What the world hands to the solver: plain rows of floats.
//
// Each row is a template over the number type. With `float` it is one body's or one constraint's
// record in memory; with a vector type it is that record for several lanes, made by transposing
// four floats at a time. Rows are therefore padded to multiples of four.
#pragma once

#include "solver/joint_data.h"

namespace tumble {

// A velocity; also an acceleration, or the displacement since the step began.
template <int N, class F = float>
struct Motion;

template <class F>
struct Motion<3, F> {
    Vec<3, F> linear;
    F unused0;
    Vec<3, F> angular;
    F unused1;
};

template <class F>
struct Motion<2, F> {
    Vec<2, F> linear;
    F angular, unused;
};

template <int N, class F = float>
struct InverseMass {
    Vec<N, F> linear;       // By world axis: zero along a frozen one.
    Inertia<N, F> angular;  // In world axes, fixed for the step.
    F unused[N == 3 ? 3 : 1];
};

// The rotation since the step began.
template <int N, class F = float>
struct Turn;

template <class F>
struct Turn<3, F> {
    Rotation<3, F> rotation;
};

template <class F>
struct Turn<2, F> {
    Rotation<2, F> rotation;
    F unused[2];
};

// What makes a spinning body wobble. Only 3D has it.
template <class F = float>
struct Gyroscope {
    Rotation<3, F> axes;  // Principal axes in the world, when the step began.
    Vec<3, F> moments;    // Principal moments, as shares of the largest.
    F active;             // 1, or 0 where there is no wobble.
};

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
    F unused[N == 3 ? 3 : 1];
};

template <int N>
inline constexpr int manifold_points = N == 3 ? 4 : 2;

// A constraint's kind. Constraints share a bundle of lanes only with their own kind.
namespace kind {
inline constexpr std::uint16_t points = 3;    // The number of points, less one.
inline constexpr std::uint16_t one_body = 4;  // `a` is static.
inline constexpr std::uint16_t rolling = 8;
inline constexpr std::uint16_t bouncing = 16;
inline constexpr std::uint16_t first_joint = 32;
}  // namespace kind

// Up to four points of contact that share a normal: the solver's unit of work. It lasts between
// steps, and carries the forces that start the next solve.
template <int N>
struct Manifold {
    Index contact = none, next = none;
    Index link = none;  // Its place among the awake constraints.
    std::uint8_t kind = 0, colour = 0;
    bool touching = false;    // Not just near.
    bool may_strain = false;  // See world/strain.h.
    ContactHead<N> head{};
    float force[4]{};    // Along the normal, in the last substep. N
    float impulse[4]{};  // Along the normal, over the last step. N·s
    Vec<3, float> friction_impulse{};
    float unused = 0;
    ContactPoint<N> points[manifold_points<N>]{};
    ContactExtras<N> extras{};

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

// A constraint as a damped spring, integrated implicitly (Catto, "Soft Constraints", 2011).
struct Softness {
    float rate;        // 1/s: how fast an error is taken out.
    float mass_scale;  // These two add up to 1.
    float impulse_scale;
};

TUMBLE_INLINE Softness softness(double hertz, double damping_ratio, double h) {
    const double omega = 2 * pi * hertz, a = 2 * damping_ratio + h * omega, give = 1 / (1 + h * omega * a);
    return {float(omega / a), float(1 - give), float(give)};
}

struct Substep {
    int level;
    float per_dt;  // 1/s
    float metre;
    float h, per_h;  // s, 1/s
    Softness contact, static_contact, joint;
    float push_out_speed;  // The fastest that overlap is undone. m/s
    float sliding_speed;   // Above this, friction is dynamic. m/s
    float bounce_speed;    // Below this, nothing bounces. m/s
    // How far this step's forces replace those that start the next. After a step much shorter than
    // its neighbours they are mostly noise over a tiny time.
    float trust;
    float widest_gap;  // That a pin may open to. m

    template <class T>
    TUMBLE_INLINE void remember(T& force, const T& latest) const {
        force = trust < 1 ? force + (latest - force) * trust : latest;
    }
};

// The awake bodies, by slot.
template <int N>
struct BodyRows {
    Motion<N>* velocity;
    Motion<N>* unconstrained;  // The velocity before this substep's constraints acted.
    Motion<N>* acceleration;
    Motion<N>* displacement;
    InverseMass<N>* inverse_mass;
    Turn<N>* turn;
    Gyroscope<>* gyroscope;
};

// One constraint, and the slots of its bodies.
struct Lane {
    Index id, a, b;
};

// Constraints of one kind and colour that are solved together.
struct Bundle {
    const Lane* lanes;
    void* rows;
    std::uint32_t kind;
    std::uint32_t count;
};

enum class Pass { prepare, warm_start, bounce, measure, push, relax, close, store };

template <int N>
struct Solve {
    BodyRows<N> bodies;
    Manifold<N>* manifolds;
    JointBlock<N>* joints;
    const JointKind* joint_kinds;
    const Index* slot_of_body;
    Substep substep;
};

}  // namespace tumble
