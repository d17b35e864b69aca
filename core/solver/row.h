// The building blocks of a contact row in the iterative solver: the state of two bodies, gathered into lanes,
// and the linear and angular halves of a Jacobian row between them.
#pragma once

#include "base/lanes.h"
#include "solver/data.h"

namespace tumble {

struct Absent {};

// T if body `a` can move, and an empty type if it is static, which halves the data and the work.
template <bool Two, class T>
using IfTwo = std::conditional_t<Two, T, Absent>;

template <int N, class F, bool Two>
struct Slots {
    Index b[lane_count<F>];
    TUMBLE_NO_UNIQUE_ADDRESS IfTwo<Two, Index[lane_count<F>]> a;

    TUMBLE_INLINE void fill(const WideConstraint& constraint, Index* ids) {
        for (Index i = 0; i < lane_count<F>; ++i) {
            const ConstraintRef& lane = constraint.lane(i);
            ids[i] = lane.id;
            b[i] = lane.b;
            if constexpr (Two) a[i] = lane.a;
        }
    }
};

// One record for each of the two bodies, gathered from a table. That of a static `a` is zero.
template <template <int, class> class Row, int N, class F, bool Two>
struct Both {
    Row<N, F> a{}, b;

    TUMBLE_INLINE Both() : b{} {}
    TUMBLE_INLINE Both(const Row<N, float>* table, const Slots<N, F, Two>& slots)
        : b(gather<F>(table, slots.b)) {
        if constexpr (Two) a = gather<F>(table, slots.a);
    }
    TUMBLE_INLINE void store(Row<N, float>* table, const Slots<N, F, Two>& slots) const {
        scatter<F>(b, table, slots.b);
        if constexpr (Two) scatter<F>(a, table, slots.a);
    }
};

template <int N, class F, bool Two>
using Motions = Both<Motion, N, F, Two>;

template <int N, class F, bool Two>
TUMBLE_INLINE Vec<N, F> relative_linear(const Motions<N, F, Two>& v) {
    if constexpr (Two) {
        return v.b.linear - v.a.linear;
    } else {
        return v.b.linear;
    }
}

// The bodies' inverse masses, which the linear halves of all rows between them share.
template <int N, class F, bool Two>
struct LinearPart {
    Vec<N, F> b;
    TUMBLE_NO_UNIQUE_ADDRESS IfTwo<Two, Vec<N, F>> a;

    TUMBLE_INLINE void set(const Both<InverseMass, N, F, Two>& mass) {
        b = mass.b.linear;
        if constexpr (Two) a = mass.a.linear;
    }
    TUMBLE_INLINE Vec<N, F> sum() const {
        if constexpr (Two) {
            return a + b;
        } else {
            return b;
        }
    }
    TUMBLE_INLINE void apply(Motions<N, F, Two>& v, const Vec<N, F>& impulse) const {
        v.b.linear += b * impulse;
        if constexpr (Two) v.a.linear -= a * impulse;
    }
};

// The angular half of one row: its Jacobian, and each body's change of angular velocity per unit impulse.
template <int N, class F, bool Two>
struct AngularPart {
    Angular<N, F> lever_b, response_b;
    TUMBLE_NO_UNIQUE_ADDRESS IfTwo<Two, Angular<N, F>> lever_a, response_a;

    TUMBLE_INLINE void set(const Both<InverseMass, N, F, Two>& mass, const Angular<N, F>& on_a,
                           const Angular<N, F>& on_b) {
        lever_b = on_b;
        response_b = mass.b.angular * on_b;
        if constexpr (Two) {
            lever_a = on_a;
            response_a = mass.a.angular * on_a;
        }
    }
    // How much an impulse along `other` changes the rate of this row.
    TUMBLE_INLINE F coupling(const AngularPart& other) const {
        F k = dot(lever_b, other.response_b);
        if constexpr (Two) k += dot(lever_a, other.response_a);
        return k;
    }
    TUMBLE_INLINE F rate(const Motions<N, F, Two>& v) const {
        F sum = dot(lever_b, v.b.angular);
        if constexpr (Two) sum -= dot(lever_a, v.a.angular);
        return sum;
    }
    TUMBLE_INLINE void apply(Motions<N, F, Two>& v, F impulse) const {
        v.b.angular += response_b * impulse;
        if constexpr (Two) v.a.angular -= response_a * impulse;
    }
};

}  // namespace tumble
