// A gear's row in the direct solver. With θ the angles of its two hinges, each about an axis n,
//
//     C = θ₁ + ratio θ₂ = 0,    dθ/dt = n · (ω_b − ω_a).
//
// Either may be a slider instead, with its offset for θ and the row of solver/joint_geometry.h.
// Where the gear has a coordinate, the row is disabled and only measures that for coordinate_rows.h.
#pragma once

#include "solver/direct/rows.h"

namespace tumble {

template <int N>
class alignas(32) GearRow {
  public:
    struct Hinge {
        Double4 axis;  // In a's principal axes, multiplied by the ratio.
        Index a, b;
        bool slides;
        Double4 anchor;  // Of a slider, on b, in its principal axes.
    } hinges[2];

    // Each body gets one side of the row, even if both hinges are attached to it. `error` is in radians.
    void load(Rows<N>& rows, double error, bool is_locked) {
        group_ = rows.add_group(RowRole::lock, ImpulseSet::unbounded, none, none, 1, 4);
        RowGroup& group = rows.groups[group_];
        group.is_enabled = is_locked;
        group.sides = 0;
        for (int end = 0; end < 4; ++end) {
            const Index body = end % 2 ? hinges[end / 2].b : hinges[end / 2].a;
            int& side = sides_[end / 2][end % 2] = 0;
            while (side < group.sides && group.bodies[side] != body) ++side;
            if (side == group.sides) group.bodies[group.sides++] = body;
        }
        rows.states[group_].value[0] = error * rows.radius;
    }

    // The angles may be many turns, so C is integrated from its rate instead of being measured.
    TUMBLE_INLINE void measure_trial(Rows<N>& rows, const Twist<N>* velocity, double h) const {
        RowState& state = rows.states[group_];
        state.trial_value = state.value + rates(rows.groups[group_], rows.jacobians.data(), velocity) * h;
    }

    TUMBLE_INLINE void linearize(Rows<N>& rows) const {
        Twist<N>* row = &rows.jacobians[rows.groups[group_].first_jacobian];
        for (int side = 0; side < 4; ++side) row[side] = {};
        for (int k = 0; k < 2; ++k) {
            const Double4 on_a = hinges[k].axis * rows.radius;
            if (hinges[k].slides) {
                const Placement<N>&a = rows.now[hinges[k].a], &b = rows.now[hinges[k].b];
                const Double4 axis = a.rotate(on_a), arm = b.rotate(hinges[k].anchor);
                row[sides_[k][0]] -= Twist<N>::of(axis, a.to_own(cross(b.center - a.center + arm, axis)));
                row[sides_[k][1]] += Twist<N>::of(axis, b.to_own(cross(arm, axis)));
                continue;
            }
            const Double4 on_b = rows.now[hinges[k].b].to_own(rows.now[hinges[k].a].to_world(on_a));
            row[sides_[k][0]] -= Twist<N>::of(Double4{}, on_a);
            row[sides_[k][1]] += Twist<N>::of(Double4{}, on_b);
        }
    }

  private:
    Index group_;
    int sides_[2][2];
};

}  // namespace tumble
