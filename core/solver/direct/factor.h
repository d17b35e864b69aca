// A sparse block LDLᵀ factorisation of H = M + Jᵀ W J.
//
// H has a block for each body and for each pair that shares a constraint. It is positive definite however
// many rows are redundant, so it needs no pivoting. Most contacts in a pile carry no load, so most blocks of
// the pattern are zero. Those are never touched.
#pragma once

#include <utility>

#include "base/assert.h"
#include "solver/direct/system.h"

namespace tumble {

// Returns a block below the diagonal for accumulating into. It is zeroed on first use.
template <int N>
TUMBLE_INLINE MatrixBlock<N>& filled_block(const ConstraintSystem<N>& system, Index at) {
    if (!std::exchange(system.is_filled[at], true)) {
#pragma GCC unroll 6
        for (Twist<N>& column : system.lower_blocks[at].column) column = {};
    }
    return system.lower_blocks[at];
}

// The same, for the block that couples body `row` with the earlier body `column`.
template <int N>
TUMBLE_INLINE MatrixBlock<N>& lower_block(const ConstraintSystem<N>& system, Index row, Index column) {
    Index at = system.pattern.column_starts[column];
    while (system.pattern.rows[at] != row) ++at;
    TUMBLE_ASSERT(at < system.pattern.column_starts[column + 1]);  // The ordering was told of this pair.
    return filled_block(system, at);
}

// Adds to a block the outer products of `Rows` pairs of twists, whose parts before `First` are zero. Of a
// diagonal block only the lower triangle matters.
template <int Rows, int First, bool IsDiagonal, int N>
TUMBLE_INLINE void add_products(MatrixBlock<N>& block, const Twist<N>* left, const Twist<N>* right) {
#pragma GCC unroll 2
    for (int p = First; p < N - 1; ++p) {
        Double4 own[Rows];
        for (int r = 0; r < Rows; ++r) own[r] = left[r].part[p];
#pragma GCC unroll 6
        for (int k = 3 * First; k < (IsDiagonal ? 3 * p + 3 : degrees_of_freedom<N>); ++k) {
            Double4 sum = block.column[k].part[p];
            for (int r = 0; r < Rows; ++r) sum += own[r] * right[r][k];
            block.column[k].part[p] = sum;
        }
    }
}

// Adds Jᵀ W J for a group of this shape.
template <int Rows, int First, int N>
TUMBLE_INLINE void add_rows(const ConstraintSystem<N>& system, const RowGroup& group) {
    const Twist<N>* jacobians = system.jacobians + group.first_jacobian;
    for (int side = 0; side < group.sides; ++side) {
        const Index column = group.bodies[side];
        if (column >= system.body_count) continue;
        const Twist<N>* own = jacobians + side * Rows;
        Twist<N> weighted[Rows];
        for (int r = 0; r < Rows; ++r) weighted[r] = own[r] * group.weights.diagonal[r];
        if (group.set == ImpulseSet::ball) {
            const Twist<N> along = impulse_on(group, side, system.jacobians, group.weights.slip);
            for (int r = 0; r < Rows; ++r) weighted[r] -= along * group.weights.slip[r];
        }
        add_products<Rows, First, true>(system.diagonal_blocks[column], own, weighted);
        for (int other = 0; other < group.sides; ++other) {
            const Index row = group.bodies[other];
            if (row > column && row < system.body_count)
                add_products<Rows, First, false>(lower_block(system, row, column), jacobians + other * Rows,
                                                 weighted);
        }
    }
}

template <int N>
TUMBLE_INLINE void set_diagonal(MatrixBlock<N>& block, const Twist<N>& diagonal) {
#pragma GCC unroll 6
    for (int k = 0; k < degrees_of_freedom<N>; ++k) {
        for (int p = 0; p < N - 1; ++p)
            block.column[k].part[p] = p == k / 3 ? in_lane(k % 3, diagonal.part[p]) : Double4{};
    }
}

template <int N>
TUMBLE_INLINE void assemble(const ConstraintSystem<N>& system) {
    for (Index i = 0; i < system.body_count; ++i) set_diagonal(system.diagonal_blocks[i], system.mass[i]);
    for (Index i = 0; i < system.pattern.column_starts[system.body_count]; ++i) system.is_filled[i] = false;
    for (RowGroup* group = system.groups; group != system.groups + system.group_count; ++group) {
        if (!group->is_enabled) continue;
        TUMBLE_ASSERT(group->rows >= 1 && group->rows <= 4 && group->sides <= 4);
        group->factored_weights = group->weights;
        if (!any_lane(group->weights.diagonal != 0)) continue;
        by_shape<N>(*group, [&]<int Rows, int First>() { add_rows<Rows, First>(system, *group); });
    }
}

// Takes Z Yᵀ off one part of three columns, so few that their sums stay in registers.
template <int N>
TUMBLE_INLINE void subtract_products(MatrixBlock<N>& block, const MatrixBlock<N>& z, const MatrixBlock<N>& y,
                                     int part, int first) {
    Double4 sums[3];
    for (int m = 0; m < 3; ++m) sums[m] = block.column[first + m].part[part];
#pragma GCC unroll 6
    for (int k = 0; k < degrees_of_freedom<N>; ++k) {
        for (int m = 0; m < 3; ++m) sums[m] -= z.column[k].part[part] * y.column[k][first + m];
    }
    for (int m = 0; m < 3; ++m) block.column[first + m].part[part] = sums[m];
}

// Eliminates one body. Its diagonal block A becomes U = L⁻ᵀ, where A = L D Lᵀ, and each block B below
// becomes Z = B U D⁻¹. The blocks of its neighbours i and j lose Z_i D Z_jᵀ.
//
// A⁻¹ is never formed: its rounding errors would be multiplied by the large weights.
template <int N>
TUMBLE_INLINE void eliminate(const ConstraintSystem<N>& system, Index body) {
    constexpr int size = degrees_of_freedom<N>;
    MatrixBlock<N> a = system.diagonal_blocks[body];
    MatrixBlock<N> u{};
    Twist<N> l[size];  // The columns of L.
    Twist<N> inverse_pivots{};
#pragma GCC unroll 6
    for (int k = 0; k < size; ++k) {
        const double pivot = max(a.column[k][k], system.mass[body][k]);  // Only rounding makes it less.
        const double inverse = 1 / pivot;
        inverse_pivots.part[k / 3] += in_lane(k % 3, broadcast(inverse));
        l[k] = a.column[k] * inverse;
        u.column[k].part[k / 3] += in_lane(k % 3, broadcast(1));
#pragma GCC unroll 5
        for (int j = k + 1; j < size; ++j) {
            // Only the lower triangle of A and the upper one of U matter.
            for (int p = j / 3; p < N - 1; ++p) a.column[j].part[p] -= l[k].part[p] * a.column[k][j];
            for (int p = 0; p <= k / 3; ++p) u.column[j].part[p] -= u.column[k].part[p] * l[k][j];
        }
    }
    system.diagonal_blocks[body] = u;
    system.inverse_pivots[body] = inverse_pivots;

    const Index* rows = system.pattern.rows;
    const Index begin = system.pattern.column_starts[body], end = system.pattern.column_starts[body + 1];
    for (Index j = end; j-- > begin;) {
        if (!system.is_filled[j]) continue;
        MatrixBlock<N> y = system.lower_blocks[j];  // Becomes B U.
#pragma GCC unroll 6
        for (int k = 0; k < size; ++k) {
#pragma GCC unroll 5
            for (int m = k + 1; m < size; ++m) y.column[m] -= y.column[k] * l[k][m];
            system.lower_blocks[j].column[k] = y.column[k] * inverse_pivots[k];
        }
        Index target = system.pattern.column_starts[rows[j]];
        for (Index i = j; i < end; ++i) {
            if (!system.is_filled[i]) continue;
            while (i != j && rows[target] != rows[i]) ++target;
            TUMBLE_ASSERT(i == j ||
                          target < system.pattern.column_starts[rows[j] + 1]);  // The fill-in is there.
            MatrixBlock<N>& block = i == j ? system.diagonal_blocks[rows[j]] : filled_block(system, target);
            const MatrixBlock<N>& z = system.lower_blocks[i];
#pragma GCC unroll 2
            for (int p = 0; p < N - 1; ++p) {
                subtract_products(block, z, y, p, 0);
                if (N == 3 && (p > 0 || i != j)) subtract_products(block, z, y, p, 3);
            }
        }
    }
}

template <int N>
TUMBLE_INLINE void factorize(ConstraintSystem<N>& system) {
    assemble(system);
    for (Index body = 0; body < system.body_count; ++body) eliminate(system, body);
    system.is_factor_stale = false;
}

// Replaces `delta` with H⁻¹ times it.
template <int N>
TUMBLE_INLINE void substitute(const ConstraintSystem<N>& system) {
    const Index *starts = system.pattern.column_starts, *rows = system.pattern.rows;
    Twist<N>* x = system.delta;
    for (Index body = 0; body < system.body_count; ++body) {
        const Twist<N> y = system.diagonal_blocks[body].transposed_times(x[body]);
        for (Index i = starts[body]; i < starts[body + 1]; ++i) {
            if (system.is_filled[i]) x[rows[i]] -= system.lower_blocks[i].times(y);
        }
        x[body] = y * system.inverse_pivots[body];
    }
    for (Index body = system.body_count; body-- > 0;) {
        Twist<N> y = x[body];
        for (Index i = starts[body]; i < starts[body + 1]; ++i) {
            if (system.is_filled[i]) y -= system.lower_blocks[i].transposed_times(x[rows[i]]);
        }
        x[body] = system.diagonal_blocks[body].times(y);
    }
}

}  // namespace tumble
