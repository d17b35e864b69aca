// A joint in the direct solver, with the rows that most joints have.
//
//     Pin, where all linear axes are locked:  C = x_b + r_b − x_a − r_a = 0, along world axes.
//     Axle, where both swings are locked:     C = the turn from a's x axis to b's = 0.
//
// coordinate_rows.h has a joint's other rows, and gear_rows.h a gear's.
#pragma once

#include "solver/direct/rows.h"
#include "state/joint_data.h"

namespace tumble {

// A force and a torque on b, about its anchor, along world axes. A gear's torque is about z.
struct alignas(32) Wrench {
    Double4 force, torque;

    TUMBLE_INLINE Wrench operator+(const Wrench& other) const {
        return {force + other.force, torque + other.torque};
    }
    TUMBLE_INLINE Wrench operator*(double times) const { return {force * times, torque * times}; }

    static Wrench of(const JointReaction& stored) {
        return {in_space(stored.force), in_space(stored.torque)};
    }
    JointReaction stored() const { return {linear_from<3, float>(force), linear_from<3, float>(torque)}; }
};

template <int N>
class alignas(32) DirectJoint {
  public:
    // For a and then b, in the body's principal axes and from its centre of mass.
    Double4 anchors[2];
    Rotation<N> frames[2];

    Wrench impulse;  // In the last solve.
    Wrench total;    // The impulse so far in the step.
    Wrench load;     // In the last solve that was not an impact. N and N·m

    Index a, b;
    Index first_group, end_group;
    bool is_gear, is_broken;

    JointBlock* block;
    double break_force, break_torque;
    Index hinges[2];  // A gear's breakable hinges, as indices into the subsystem's joints; or none.

    // Adds the pin and the axle, if the joint has them, and clears the coordinates that they cover from
    // `features`.
    void add_rows(Rows<N>& rows, std::uint8_t (&features)[coordinate::count]) {
        const auto take = [&](int first, int count) {
            for (int c = first; c < first + count; ++c) {
                if (features[c] != feature::lock || block->settings[c].low != 0) return false;
            }
            for (int c = first; c < first + count; ++c) features[c] = 0;
            rows.add_group(RowRole::lock, ImpulseSet::unbounded, a, b, count);
            rows.groups[rows.groups.size() - 1].is_angular = first != coordinate::linear;
            return true;
        };
        first_group = Index(rows.groups.size());
        total = {Double4{}, Double4{}};
        load = Wrench::of(block->last_load);
        is_broken = false;
        has_pin_ = !is_gear && take(coordinate::linear, N);
        has_axle_ = !is_gear && N == 3 && take(coordinate::swing, 2);
        for (int side = 0; side < 2; ++side) {
            const Double4 arm = is_gear ? Double4{} : anchors[side];
            levers_[side] = (in_lanes(3, dot(arm, arm)) - arm * arm) * inverse_or_zero(length(arm));
            across_axle_[side] = Double4{};
            if constexpr (N == 3) {
                const Double4 axle = has_axle_ ? in_space(frames[side] * Vec3{1, 0, 0}) : Double4{};
                const bool is_held =
                    max(a, b) >= rows.ground() || features[coordinate::twist] == feature::lock;
                const bool turns = !is_gear && !(has_axle_ && is_held);
                if (turns) across_axle_[side] = in_lanes(3, 1) - axle * axle;
                axles_[side] = axle;
            }
        }
        if constexpr (N == 3) {
            const Frame<3> own = frame_of(frames[0]);
            axles_[0] = in_space(own.axis[0]);
            for (int k = 0; k < 2; ++k) own_across_[k] = in_space(own.axis[k + 1]);
        }
    }

    // With `Linearizes`, sets the rows and their values at the bodies' present placements. Without, sets
    // their values at the trial ones.
    template <bool Linearizes>
    TUMBLE_INLINE void measure(Rows<N>& rows) {
        constexpr Double4 RowState::* value = Linearizes ? &RowState::value : &RowState::trial_value;
        const Placement<N>* placements = Linearizes ? rows.now.data() : rows.trial.data();
        const Placement<N>&on_a = placements[a], &on_b = placements[b];
        if (has_pin_) {
            const Double4 arm_a = on_a.rotate(anchors[0]), arm_b = on_b.rotate(anchors[1]);
            rows.states[first_group].*value = (on_b.center - on_a.center) + (arm_b - arm_a);
            if (Linearizes) rows.set_point_rows(rows.groups[first_group], arm_a, arm_b);
        }
        if constexpr (N == 3) {
            if (!has_axle_) return;
            const Index axle = first_group + has_pin_;
            // The error is measured along the rows' own axes, which a fast wheel's frame would leave behind.
            for (int k = 0; Linearizes && k < 2; ++k) {
                across_[k] = on_a.rotate(own_across_[k]) * rows.radius;
                rows.set_row(rows.groups[axle], k, Double4{}, Double4{}, across_[k], across_[k]);
            }
            // Twice the sine of half the angle, which grows all the way to half a turn.
            const Double4 x_a = on_a.rotate(axles_[0]);
            const Double4 x_b = on_b.rotate(axles_[1]);
            const Double4 error = cross(x_a, x_b) * (2 * inverse_or_zero(length(x_a + x_b)));
            rows.states[axle].*value =
                lane_sums(error * across_[0], error * across_[1], Double4{}, Double4{});
        }
    }

    // Sets `impulse` from the solve's, and `load` too unless `per_span` is zero.
    TUMBLE_INLINE void sum_impulses(const Rows<N>& rows, double per_span) {
        impulse = {has_pin_ ? rows.groups[first_group].impulse : Double4{}, Double4{}};
        if (is_gear) {
            impulse.torque = in_space(rows.groups[first_group].impulse[0] * rows.radius);
        } else if (first_group + has_pin_ < end_group) {
            Twist<N> sum{};
            for (Index i = first_group + has_pin_; i < end_group; ++i) {
                const RowGroup& group = rows.groups[i];
                if (group.is_enabled) sum += impulse_on(group, 0, rows.jacobians.data(), group.impulse);
            }
            const Placement<N>& on_b = rows.now[b];
            impulse.force += sum.linear();
            impulse.torque = on_b.to_world(sum.angular()) - cross(on_b.rotate(anchors[1]), sum.linear());
        }
        if (per_span > 0) load = impulse * per_span;
    }

    // A force F on a lever arm r resists rotation about any axis perpendicular to r with a stiffness of F |r|
    // per radian. A torque that turns with one body gives a stiffness of about its own magnitude. Along a
    // hinge's axle it turns with both bodies, and gives none.
    TUMBLE_INLINE void add_geometric_stiffness(Rows<N>& rows) const {
        const double force = length(load.force);
        double torque = N == 3 && first_group + has_pin_ < end_group ? length(load.torque) : 0;
        if (N == 3 && has_axle_)
            torque =
                length(Double4{dot(load.torque, across_[0]), dot(load.torque, across_[1])}) / rows.radius;
        for (int side = 0; side < 2; ++side) {
            const Twist<N> stiffness =
                Twist<N>::of(Double4{}, levers_[side] * force + across_axle_[side] * torque);
            rows.bodies[side ? b : a].geometric_stiffness += stiffness.angular();
        }
    }

    void store(double per_dt) const {
        block->reaction = (total * per_dt).stored();
        block->last_load = load.stored();
    }

  private:
    bool has_pin_, has_axle_;
    Double4 levers_[2], across_axle_[2];
    Double4 axles_[2], own_across_[2];  // Each body's axle and a's other two axes, in their own frames.
    Double4 across_[2];                 // The axes of the axle's two rows.
};

}  // namespace tumble
