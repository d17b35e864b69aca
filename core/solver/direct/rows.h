// The rows of a subsystem, and the bodies that they act on.
#pragma once

#include "base/large_vector.h"
#include "solver/data.h"
#include "solver/direct/bodies.h"
#include "solver/direct/system.h"

namespace tumble {

enum class RowRole : std::uint8_t {
    lock,   // C = 0: a joint's locked coordinates, and gears.
    stop,   // C ≥ 0, and λ ≥ 0 only where C = 0: contacts and hard limits.
    force,  // It has no position to hold: friction, springs, motors, flywheels.
};

// The integrator's data for each RowGroup.
struct alignas(32) RowState {
    Double4 value, trial_value;  // C, at the bodies' present and trial placements. m
    Double4 reference;       // A lock's C when the step began, if too large to correct through velocities. m
    Double4 force;           // In the last solve. N
    double skin;             // A stop's gap counts as closed within this. m
    double allowed_overlap;  // A stop's overlap is pushed out only beyond this. m
    RowRole role;
    bool is_limit;      // Whether the stop is a joint limit.
    bool is_suspended;  // Whether the group is disabled only for the position projection.
};

// A row of a hard joint limit that has restitution.
struct BouncyLimit {
    Index group;
    int lane;
    double bounciness;
    double threshold;  // It bounces only if it is met faster than this. m/s
    double rebound;    // In the present wave. m/s
};

// The times that belong to one velocity update.
struct Kick {
    double before;  // The drift that came before it, or 0. s
    double after;   // The drift that follows it, or 0. s
    double h;       // The substep for which stiff terms must be stable. s

    // Forces act for this long. It is zero for an impact. s
    TUMBLE_INLINE double span() const { return (before + after) / 2; }
};

template <int N>
struct Rows {
    // The dynamic bodies come first, in their order of elimination. Then come the ground, the kinematic
    // bodies, and idle bodies that pad the count to a multiple of four.
    LargeVector<SubsystemBody<N>> bodies;
    LargeVector<Placement<N>> now, trial;
    LargeVector<TrialMotion> trial_motion;
    LargeVector<Twist<N>> velocity;
    Index dynamic_count = 0;

    LargeVector<RowGroup> groups;
    LargeVector<RowState> states;
    LargeVector<Twist<N>> jacobians;
    LargeVector<BouncyLimit> bouncy_limits;

    double mass = 1;                   // Of all the dynamic bodies. kg
    double penalty_mass = 1;           // `mass`, or more if a drive is far too strong for it. kg
    double contact_penalty_share = 1;  // Scales the contacts' usual penalties.
    // The bodies' radius of gyration about their farthest anchor. It scales angular rows to lengths. m
    double radius = 1;
    double metre = 1;

    TUMBLE_INLINE Index ground() const { return dynamic_count; }

    // Adds a group on b and then a. The Jacobians have room for both, even if a is the ground.
    Index add_group(RowRole role, ImpulseSet set, Index a, Index b, int row_count, int side_count = 2) {
        const Index index = Index(groups.size());
        groups.resize_unset(index + 1);
        states.resize_unset(index + 1);
        RowGroup& group = groups[index];
        group.bodies[0] = b;
        group.bodies[1] = a;
        group.sides = a == ground() ? 1 : 2;
        group.rows = std::uint8_t(row_count);
        group.first_jacobian = Index(jacobians.size());
        group.normals = none;
        group.set = set;
        group.is_enabled = true;
        group.is_angular = false;
        group.impulse = group.compliance = group.low = group.high = group.pushing = Double4{};
        group.factored_weights = RowWeights{};
        group.radius = 0;
        jacobians.resize_unset(jacobians.size() + side_count * row_count);
        RowState& state = states[index];
        state.value = state.trial_value = state.reference = state.force = Double4{};
        state.role = role;
        state.is_limit = false;
        return index;
    }

    // A row's speed is the b parts dotted with b's velocity, minus the a parts dotted with a's. All are along
    // world axes.
    TUMBLE_INLINE void set_row(const RowGroup& group, int row, Double4 linear_a, Double4 linear_b,
                               Double4 angular_a, Double4 angular_b) {
        Twist<N>* out = &jacobians[group.first_jacobian + row];
        out[0] = Twist<N>::of(linear_b, now[group.bodies[0]].to_own(angular_b));
        out[group.rows] = Twist<N>::of(-linear_a, now[group.bodies[1]].to_own(-angular_a));
    }

    // Sets the rows for the velocity of a point on b relative to a point on a, along the world's axes. For
    // axis e and lever arm r, the row is (e, r × e).
    TUMBLE_INLINE void set_point_rows(const RowGroup& group, Double4 arm_a, Double4 arm_b) {
        Twist<N>* out = &jacobians[group.first_jacobian];
        for (int side = 0; side < 2; ++side, out += N) {
            const double sign = side ? -1 : 1;
            const Double4 r = side ? -arm_a : arm_b;
            if constexpr (N == 3) {
                const Placement<3>& body = now[group.bodies[side]];
                Double4 x = body.axis[0], y = body.axis[1], z = body.axis[2], unused{};
                transpose(x, y, z, unused);  // Now the world's axes, in the body's.
                out[0] = {{Double4{sign, 0, 0, 0}, y * r[2] - z * r[1]}};
                out[1] = {{Double4{0, sign, 0, 0}, z * r[0] - x * r[2]}};
                out[2] = {{Double4{0, 0, sign, 0}, x * r[1] - y * r[0]}};
            } else {
                out[0] = {{Double4{sign, 0, -r[1], 0}}};
                out[1] = {{Double4{0, sign, r[0], 0}}};
            }
        }
    }

    TUMBLE_INLINE Double4 speeds(const RowGroup& group) const {
        return rates(group, jacobians.data(), velocity.data()) - group.pushing;
    }

    // Sets the group's inverse effective masses and its regularization. That is 1 / (`penalty` ·
    // `penalty_mass`), or more if a light body's own mass would be lost to rounding beside such a penalty.
    TUMBLE_INLINE void weigh(RowGroup& group, double penalty) const {
        const Twist<N>* row = &jacobians[group.first_jacobian];
        Double4 sums[4] = {};
        for (int side = 0; side < group.sides; ++side, row += group.rows) {
            const Twist<N>& inverse_mass = bodies[group.bodies[side]].inverse_mass;
#pragma GCC unroll 4
            for (int r = 0; r < 4; ++r) {
                if (r < group.rows) sums[r] += partial_dot(row[r] * inverse_mass, row[r]);
            }
        }
        Double4 inverse_mass = lane_sums(sums[0], sums[1], sums[2], sums[3]);
        // One mass for all of friction's rows keeps its cone round.
        if (group.normals != none) inverse_mass = broadcast(lane_max(inverse_mass));
        group.regularization =
            max(inverse_mass * (1 / tuning::largest_penalty), broadcast(1 / (penalty * penalty_mass)));
        group.inverse_mass = max(inverse_mass, group.regularization);
    }
};

}  // namespace tumble
