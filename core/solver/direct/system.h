// The problem that the direct solver's kernels solve: find velocities v and impulses λ with
//
//     M (v − v_free) = Jᵀ λ,
//
// where each row's impulse lies in its allowed set, and, while it is inside that set, makes
//
//     u + c λ = 0.
//
// The speed error u is J v minus the row's target speed, and c is its compliance: zero for a rigid row. On
// the set's boundary, u + c λ points against the outward normal: a contact separates, or friction slips.
//
// Every row is scaled to a length, so that all speeds are m/s and all impulses N·s.
#pragma once

#include "solver/direct/twist.h"

namespace tumble {

enum class ImpulseSet : std::uint8_t {
    unbounded,  // Equality constraints: a joint's locks.
    box,        // Each row between `low` and `high`: contacts, limits, drives.
    ball,       // The rows' impulses, as one vector, within `radius`: friction, and round force caps.
};

// How fast a group's impulses fall as its speeds rise: the matrix diag(diagonal) − slip slipᵀ. kg
struct alignas(32) RowWeights {
    Double4 diagonal, slip;

    TUMBLE_INLINE Double4 times(Double4 x) const { return diagonal * x - slip * lane_sum(slip * x); }
};

// Up to four rows that act on the same bodies, one in each lane. Spare lanes have no speed and no impulse.
struct alignas(32) RowGroup {
    Index bodies[4];
    // The Jacobian of `row` on `bodies[side]` is at first_jacobian + side * rows + row.
    Index first_jacobian;
    Index normals = none;  // For friction: the group whose impulses, times `friction`, give the radius.
    std::uint8_t rows, sides;
    ImpulseSet set;
    bool is_enabled = true;
    bool is_angular = false;  // In 3D: its Jacobians have no linear parts, which are then not read.
    bool is_idle = false;     // Newton's: it has no impulse, and gets none in this iteration.

    Double4 speed;           // u, at the system's velocity.
    Double4 impulse;         // λ: a guess before a solve, and its result after.
    Double4 regularization;  // Γ, the inverse penalty. Unlike c, it damps only changes of λ. 1/kg
    Double4 compliance;      // c, 1/kg
    Double4 inverse_mass;    // The diagonal of J M⁻¹ Jᵀ. 1/kg
    Double4 low, high;
    Double4 pushing;  // How fast a contact closes while its bodies are at rest. m/s
    double radius, friction;

    // Newton's working state.
    Double4 multiplier, response, speed_step, impulse_step;
    RowWeights weights, factored_weights;
};

// The sparsity pattern of the factor below its diagonal, in compressed columns. Bodies are numbered in their
// order of elimination.
struct FactorPattern {
    const Index* column_starts;  // Into `rows`, for each body and one more.
    const Index* rows;           // Ascending within a column.
};

template <int N>
struct ConstraintSystem {
    Index body_count;  // Of dynamic bodies. Those with higher indices have a fixed velocity.
    const Twist<N>* mass;
    const Twist<N>* free_velocity;
    Twist<N>* velocity;
    Twist<N>* delta;  // Scratch space, which is zero for bodies that are not dynamic.

    RowGroup* groups;
    Index group_count;
    const Twist<N>* jacobians;

    FactorPattern pattern;
    MatrixBlock<N>* diagonal_blocks;
    MatrixBlock<N>* lower_blocks;
    bool* is_filled;  // By lower block. An unfilled block counts as zero, whatever its memory holds.
    Twist<N>* inverse_pivots;
    bool is_factor_stale;  // Set it after a change to the masses, the Jacobians or the enabled groups.

    double tolerance, lock_tolerance;  // For the groups that have bounds, and for the others. m/s
    double resting_speed;              // A contact that separates more slowly may still carry a load. m/s
    int rounds_left;                   // The budget of Newton iterations.
    int updates_left;                  // The budget of multiplier updates.
};

// Calls visit<Rows, First>() with the group's number of rows, and the first part of a twist that they use.
template <int N, class Visit>
TUMBLE_INLINE auto by_shape(const RowGroup& group, const Visit& visit) {
    if constexpr (N == 3) {
        if (group.is_angular && group.rows == 2) return visit.template operator()<2, 1>();
        if (group.is_angular && group.rows == 1) return visit.template operator()<1, 1>();
        if (group.is_angular && group.rows == 3) return visit.template operator()<3, 1>();
    }
    if (group.rows == 3) return visit.template operator()<3, 0>();
    if (group.rows == 2) return visit.template operator()<2, 0>();
    if (group.rows == 1) return visit.template operator()<1, 0>();
    return visit.template operator()<4, 0>();
}

// J v, for each of a group's rows.
template <int N>
TUMBLE_INLINE Double4 rates(const RowGroup& group, const Twist<N>* jacobians, const Twist<N>* velocity) {
    return by_shape<N>(group, [&]<int Rows, int First>() {
        const Twist<N>* row = jacobians + group.first_jacobian;
        Double4 sums[4] = {};
        const auto term = [&](int side, int r) {
            const Twist<N>&own = row[side * Rows + r], &v = velocity[group.bodies[side]];
            return First ? own.angular() * v.angular() : partial_dot(own, v);
        };
        for (int r = 0; r < Rows; ++r) sums[r] = term(0, r);
#pragma GCC unroll 3
        for (int side = 1; side < 4; ++side) {
            if (side >= group.sides) break;
            for (int r = 0; r < Rows; ++r) sums[r] += term(side, r);
        }
        return lane_sums(sums[0], sums[1], sums[2], sums[3]);
    });
}

// Jᵀ λ, on one of a group's bodies.
template <int N>
TUMBLE_INLINE Twist<N> impulse_on(const RowGroup& group, int side, const Twist<N>* jacobians,
                                  Double4 impulse) {
    const Twist<N>* row = jacobians + group.first_jacobian + side * group.rows;
    Twist<N> sum = row[0] * impulse[0];
#pragma GCC unroll 3
    for (int r = 1; r < 4; ++r) {
        if (r < group.rows) sum += row[r] * impulse[r];
    }
    return sum;
}

// Adds Jᵀ λ to the system's `delta`.
template <int N>
TUMBLE_INLINE void add_impulses(const ConstraintSystem<N>& system, const RowGroup& group, Double4 impulse) {
    by_shape<N>(group, [&]<int Rows, int First>() {
        const Twist<N>* row = system.jacobians + group.first_jacobian;
#pragma GCC unroll 4
        for (int side = 0; side < 4; ++side, row += Rows) {
            if (side >= group.sides) break;
            if (group.bodies[side] >= system.body_count) continue;
            for (int p = First; p < N - 1; ++p) {
                Double4 sum = row[0].part[p] * impulse[0];
                for (int r = 1; r < Rows; ++r) sum += row[r].part[p] * impulse[r];
                system.delta[group.bodies[side]].part[p] += sum;
            }
        }
    });
}

enum class SolveResult {
    converged,
    inconsistent,  // The rows contradict each other, and their errors are as small as they can be.
    unfinished,    // It ran out of iterations or updates.
};

}  // namespace tumble
