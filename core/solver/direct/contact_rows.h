// A manifold's rows in the direct solver.
//
//     Normal, for each point:  C = n · (x_b + r_b − x_a − r_a) ≥ 0,  λ_n ≥ 0.
//     Friction, once:          u = the slip at the centre of pressure, and ρ n · (ω_b − ω_a),
//                              with |λ| ≤ μ Σ λ_n. Sliding and twisting so share one limit.
//     Rolling friction:        u = ω_b − ω_a, with |torque| ≤ its arm times Σ λ_n.
//
// ρ is the mean distance of the load from its centre. The impulse acts on both bodies at the same point,
// which conserves their angular momentum.
#pragma once

#include "solver/direct/contact_geometry.h"
#include "solver/direct/rows.h"

namespace tumble {

template <int N>
class alignas(32) DirectContact {
  public:
    Manifold<N>* manifold;
    Index a, b;
    Index normal_group;
    // Whether its impacts are solved at their exact times (direct/bounce.h), even if they do not rebound.
    bool bounces;
    Double4 rebound;  // The separating speeds that a bounce is to give its points. m/s

    double touch_time;  // When in the step it first touched and carried a load, or infinity. s

    // If `a` is the ground, `origin` is the subsystem's origin, because the manifold places the ground at the
    // world's origin.
    void load(Rows<N>& rows, ContactForm form, const Roundness& of_a, const Roundness& of_b, Double4 origin,
              double allowed_overlap) {
        const Manifold<N>& m = *manifold;
        count_ = m.count();
        origin_ = origin;
        touch_time = infinity;
        points_.normal = in_space(unit(as<double>(m.head.normal)));
        normal_group = rows.add_group(RowRole::stop, ImpulseSet::box, a, b, count_);
        pushed_ = Double4{};
        if (m.kind & kind::pushing)
            rows.groups[normal_group].pushing = in_lanes(count_, dot(m.head.surface_velocity, m.head.normal));
        RowState& state = rows.states[normal_group];
        state.skin = tuning::touching_share * m.head.slop;
        state.allowed_overlap = max(allowed_overlap, tuning::allowed_overlap * m.head.slop);
        for (int i = 0; i < count_; ++i) {
            state.value[i] = m.points[i].separation;
            state.force[i] = m.force[i];
            points_.arms[i] = in_space(from_padded<N>(m.points[i].arm));
        }
        points_.gaps = state.value;
        geometry_.attach(form, count_, points_, in_space(m.head.offset) - origin, rows.now[a], rows.now[b],
                         of_a, of_b, m.head.slop);

        const bool has_friction = max(m.head.static_friction, m.head.dynamic_friction) > 0;
        friction_group_ = has_friction ? add_friction(rows, N - 1 + (N == 3 && count_ > 1)) : none;
        rolling_group_ = m.kind & kind::rolling ? add_friction(rows, rolling_rows) : none;
        friction_force_ = in_space(m.head.friction_force);
        twist_torque_ = m.head.twist_torque;
        rolling_torque_ = in_space(m.extras.rolling_torque);
        normal_impulse_ = friction_impulse_ = unopposed_slip_ = Double4{};
    }

    // Call after `load`, if b is a ball.
    void bound_face(const Rows<N>& rows, const FaceBounds& face) {
        geometry_.bound_face(face, points_, rows.now[a], rows.now[b], manifold->head.slop);
    }

    TUMBLE_INLINE Double4 normal() const { return points_.normal; }
    TUMBLE_INLINE double bounciness() const { return manifold->extras.bounciness; }

    // Sets the gaps at the bodies' trial placements.
    TUMBLE_INLINE void measure_trial(Rows<N>& rows) {
        ContactPoints<N> points;
        points.normal = points_.normal;
        geometry_.place(rows.trial[a], rows.trial[b], points);
        rows.states[normal_group].trial_value = points.gaps - pushed_;
        if (friction_group_ == none) return;
        trial_center_ = points.arms[0] * weights_[0];
        for (int i = 1; i < count_; ++i) trial_center_ += points.arms[i] * weights_[i];
    }

    // Takes a drift's pushing off the gaps. Call before the trial placements are taken.
    TUMBLE_INLINE void push(Rows<N>& rows, double drift) {
        const Double4 closed = rows.groups[normal_group].pushing * drift;
        pushed_ += closed;
        rows.states[normal_group].trial_value -= closed;
    }

    // Sets the slip to its mean over the trial drift, during which the lever arms turn and the angular
    // velocities precess. The initial slip alone would make the tip of a top, or a body on a turntable,
    // creep.
    TUMBLE_INLINE void set_mean_slip(Rows<N>& rows) const {
        if (friction_group_ == none) return;
        const auto end_velocity = [&](Index body, Double4 arm) {
            return rows.velocity[body].linear() +
                   cross(rows.trial[body].to_world(rows.trial_motion[body].angular_velocity), arm);
        };
        const Double4 offset = rows.trial[b].center - rows.trial[a].center;
        const Double4 at_end = end_velocity(b, trial_center_) - end_velocity(a, trial_center_ + offset);
        RowGroup& group = rows.groups[friction_group_];
        const Double4 at_start = rows.speeds(group);
        group.speed = at_start + (along_tangents(at_end) - at_start) * in_lanes(N - 1, 0.5) -
                      along_tangents(in_space(manifold->head.surface_velocity)) - unopposed_slip_;
    }

    // Sets the slip from the present velocities and Jacobians.
    TUMBLE_INLINE void set_present_slip(Rows<N>& rows) const {
        if (friction_group_ == none) return;
        RowGroup& group = rows.groups[friction_group_];
        group.speed =
            rows.speeds(group) - along_tangents(in_space(manifold->head.surface_velocity)) - unopposed_slip_;
    }

    // Builds the rows at the bodies' present placements.
    TUMBLE_INLINE void linearize(Rows<N>& rows) {
        geometry_.slide(rows.now[a], rows.now[b]);
        geometry_.place(rows.now[a], rows.now[b], points_);
        rows.states[normal_group].value = points_.gaps - pushed_;
        offset_ = rows.now[b].center - rows.now[a].center;
        RowGroup& normals = rows.groups[normal_group];
        for (int i = 0; i < count_; ++i) set_point_row(rows, normals, i, points_.arms[i], points_.normal);

        if (friction_group_ != none) {
            RowGroup& group = rows.groups[friction_group_];
            const Double4 center = center_of_pressure(rows.states[normal_group]);
            tangents_[0] = in_space(perpendicular(linear_from<N>(points_.normal)));
            if constexpr (N == 3) tangents_[1] = cross(points_.normal, tangents_[0]);
            for (int k = 0; k < N - 1; ++k) set_point_row(rows, group, k, center, tangents_[k]);
            if (group.rows == N) set_angular_row(rows, group, N - 1, points_.normal * twist_arm_);
        }
        if (rolling_group_ != none) {
            RowGroup& group = rows.groups[rolling_group_];
            for (int k = 0; k < rolling_rows; ++k) {
                Double4 axis{};
                axis[k + 3 - rolling_rows] = rows.radius;
                set_angular_row(rows, group, k, axis);
            }
            group.friction = manifold->extras.rolling_arm / rows.radius;
        }
        weigh(rows);
    }

    TUMBLE_INLINE void weigh(Rows<N>& rows) const {
        const double share = rows.contact_penalty_share;
        rows.weigh(rows.groups[normal_group], tuning::stop_penalty * share);
        for (const Index group : {friction_group_, rolling_group_}) {
            if (group != none) rows.weigh(rows.groups[group], tuning::friction_penalty * share);
        }
    }

    // Sets friction's speed errors and its first guess.
    TUMBLE_INLINE void prepare(Rows<N>& rows, const Kick& kick) {
        const double span = kick.span();
        if (friction_group_ != none) {
            const ContactHead<N>& head = manifold->head;
            RowGroup& group = rows.groups[friction_group_];
            unopposed_slip_ = Double4{};
            set_present_slip(rows);
            const Double4 twist = in_space(twist_torque_ * inverse_or_zero(twist_arm_));
            group.impulse = (along_tangents(friction_force_) + twist) * in_lanes(group.rows, span);
            const double sliding = tuning::sliding_speed * rows.metre;
            group.friction = length_squared(group.speed) > sliding * sliding
                                 ? head.dynamic_friction
                                 : max(head.static_friction, head.dynamic_friction);
            if (count_ > 2 && span > 0) weigh_slip(group);
        }
        if (rolling_group_ != none) {
            RowGroup& group = rows.groups[rolling_group_];
            group.speed = rows.speeds(group);
            group.impulse = (N == 3 ? rolling_torque_ : Double4{rolling_torque_[2]}) * (span / rows.radius);
        }
    }

    // Accumulates a solve's impulses. It also keeps them as forces, unless `per_span` is zero, as it is for
    // an impact.
    TUMBLE_INLINE void accept(const Rows<N>& rows, double per_span) {
        normal_impulse_ += max(rows.groups[normal_group].impulse, Double4{});
        if (friction_group_ != none) {
            const Double4 impulse = rows.groups[friction_group_].impulse;
            Double4 sum{};
            for (int k = 0; k < N - 1; ++k) sum += tangents_[k] * impulse[k];
            friction_impulse_ += sum;
            if (per_span > 0) {
                friction_force_ = sum * per_span;
                twist_torque_ = impulse[2] * twist_arm_ * per_span;
            }
        }
        if (rolling_group_ != none && per_span > 0) {
            const Double4 torque = rows.groups[rolling_group_].impulse * (rows.radius * per_span);
            rolling_torque_ = N == 3 ? torque : in_space(torque[0]);
        }
    }

    // A speculative point, which has an impulse before its gap has closed, touches at the end of the `drift`.
    TUMBLE_INLINE void record_touch_time(const Rows<N>& rows, double time, double drift) {
        if (touch_time < infinity) return;
        const RowState& state = rows.states[normal_group];
        const Double4 times = select((state.value > manifold->head.slop * tuning::met_gap),
                                     broadcast(time + drift), broadcast(time));
        touch_time = -lane_max(select(rows.groups[normal_group].impulse > 0, -times, broadcast(-infinity)));
    }

    // Writes the results to the manifold. The next step may reuse it, so it also gets the final geometry. The
    // stored forces are `share` times the last ones. Up to `kept_sinking` m of the overlap counts as sinking,
    // whatever the forces are.
    void store(const Rows<N>& rows, const Substep& substep, double share, double kept_sinking = 0) const {
        Manifold<N>& m = *manifold;
        const RowState& state = rows.states[normal_group];
        for (int i = 0; i < count_; ++i) {
            m.points[i] = {linear_from<3, float>(points_.arms[i]), float(state.value[i])};
            m.impulse[i] = float(normal_impulse_[i]);
            substep.remember(m.force[i], float(max(state.force[i], 0.0) * share));
        }
        m.head.normal = linear_from<N, float>(points_.normal);
        m.head.offset = linear_from<N, float>(offset_ + origin_);
        m.friction_impulse = linear_from<3, float>(friction_impulse_);
        substep.remember(m.head.friction_force, linear_from<N, float>(friction_force_ * share));
        substep.remember(m.head.twist_torque, float(twist_torque_ * share));
        substep.remember(m.extras.rolling_torque, angular_from<N, float>(rolling_torque_ * share));
        m.sinking = float(
            max(lane_max(min(max(sag(rows, substep), in_lanes(count_, kept_sinking)), -state.value)), 0.0));
    }

    // The penetration that the manifold's forces would cause at each point in the iterative solver. m
    Double4 sag(const Rows<N>& rows, const Substep& substep) const {
        const Manifold<N>& m = *manifold;
        const double compliance = contact_softness(m.head.slop, m.kind & kind::one_body, substep).compliance;
        const Double4 forces{m.force[0], m.force[1], m.force[2], m.force[3]};
        return forces * rows.groups[normal_group].inverse_mass * compliance;
    }

  private:
    static constexpr int rolling_rows = N == 3 ? 3 : 1;

    Index add_friction(Rows<N>& rows, int row_count) const {
        const Index index = rows.add_group(RowRole::force, ImpulseSet::ball, a, b, row_count);
        rows.groups[index].normals = normal_group;
        return index;
    }

    // The system must stay symmetric, so `slip_weights` is applied to the slip at the start of the kick, not
    // to the rows. That would keep a contact from sticking, so it is skipped once the last impulse could stop
    // the slip.
    TUMBLE_INLINE void weigh_slip(RowGroup& group) {
        const Double4 square = group.speed * group.speed;
        const double stopped = length(group.impulse) * lane_max(group.inverse_mass);
        if (stopped == 0 || lane_sum(square) < 4 * stopped * stopped) return;
        unopposed_slip_ = group.speed * (1 - in_space(slip_weights(square[0] + square[1], square[2])));
        group.speed -= unopposed_slip_;
    }

    // `arm` is from b's centre of mass.
    TUMBLE_INLINE void set_point_row(Rows<N>& rows, const RowGroup& group, int row, Double4 arm,
                                     Double4 direction) const {
        rows.set_row(group, row, direction, direction, cross(arm + offset_, direction),
                     cross(arm, direction));
    }
    TUMBLE_INLINE static void set_angular_row(Rows<N>& rows, const RowGroup& group, int row, Double4 axis) {
        rows.set_row(group, row, Double4{}, Double4{}, axis, axis);
    }
    TUMBLE_INLINE Double4 along_tangents(Double4 v) const {
        return lane_sums(tangents_[0] * v, N == 3 ? tangents_[N - 2] * v : Double4{}, Double4{}, Double4{});
    }

    // The mean of the points, weighted by the last solve's forces. A touching point without a force has a
    // small weight, which fades as it lifts. This also sets `weights_` and `twist_arm_`.
    TUMBLE_INLINE Double4 center_of_pressure(const RowState& state) {
        twist_arm_ = 0;
        weights_ = Double4{1};
        if (count_ == 1) return points_.arms[0];
        double least = infinity;
        for (int i = 0; i < count_; ++i) least = min(least, max(state.value[i], 0.0));
        const Double4 lift = (state.value - least) / double(manifold->head.slop);
        const Double4 touch = clamp(2 - lift, Double4{}, in_lanes(count_, 1));
        const Double4 loads = max(state.force, Double4{});
        weights_ = loads * inverse_or_zero(lane_sum(loads)) + touch * tuning::unloaded_share;
        weights_ /= lane_sum(weights_);
        Double4 center{};
        for (int i = 0; i < count_; ++i) center += points_.arms[i] * weights_[i];
        for (int i = 0; N == 3 && i < count_; ++i)
            twist_arm_ += length(points_.arms[i] - center) * (weights_[i] * twist_arm_share(manifold->kind));
        return center;
    }

    int count_;
    Index friction_group_, rolling_group_;
    double twist_arm_, twist_torque_;
    ContactGeometry<N> geometry_;
    Double4 origin_;

    // As of the last linearisation.
    ContactPoints<N> points_;
    Double4 tangents_[N - 1], offset_;
    Double4 weights_;         // Of the points in the centre of pressure.
    Double4 unopposed_slip_;  // What `weigh_slip` took off the slip in the present kick. m/s
    Double4 trial_center_;    // The centre of pressure at the trial placements.

    Double4 friction_force_, rolling_torque_;    // In the last solve.
    Double4 normal_impulse_, friction_impulse_;  // So far in the step.
    Double4 pushed_;                             // How far pushing has closed the gaps. m
};

}  // namespace tumble
