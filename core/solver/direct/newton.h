// Solves a ConstraintSystem by Newton's method on an augmented Lagrangian.
//
// With the multipliers μ fixed, the velocity minimises a convex function whose gradient is
//
//     M (v − v_free) − Jᵀ f(u),    f(u) = the projection of (Γ μ − u) / (Γ + c).
//
// Each iteration (a "round" in names) linearises f, solves (M + Jᵀ W J) dv = −gradient, and does a line
// search along dv. Once the active set stops changing, the impulses become the new multipliers, which removes
// the error due to Γ.
#pragma once

#include "solver/direct/factor.h"
#include "solver/direct/impulse_projection.h"

namespace tumble {

template <int N>
TUMBLE_FLATTEN [[gnu::noinline]] static void refactor(ConstraintSystem<N>& system) {
    factorize(system);
}

template <int N>
class Newton {
  public:
    TUMBLE_INLINE explicit Newton(ConstraintSystem<N>& system) : system_(system) {}

    TUMBLE_INLINE SolveResult solve(bool is_resumed) {
        double last = infinity;  // The residual before the last iteration, if that kept the active set.
        for (bool is_first = !is_resumed;; is_first = false) {
            const bool has_new_bounds = bound_friction(is_first ? 0 : tuning::friction_tolerance);
            if (!is_first) {
                const double error = residual();
                if (error <= system_.tolerance || is_still_) return SolveResult::converged;
                if (is_settled_ && !has_new_bounds && abs(error - last) < tuning::stalled_share * error)
                    return SolveResult::inconsistent;
                if (system_.rounds_left <= 0 || (is_settled_ && system_.updates_left <= 0))
                    return SolveResult::unfinished;
                last = is_settled_ ? error : infinity;
            }
            system_.updates_left -= is_settled_;
            is_settled_ = round(is_first);
        }
    }

  private:
    template <class Visit>
    TUMBLE_INLINE void each_group(const Visit& visit) {
        for (RowGroup* group = system_.groups; group != system_.groups + system_.group_count; ++group) {
            if (group->is_enabled) visit(*group);
        }
    }

    // Coulomb's law, |λ_t| ≤ μ Σ λ_n, makes the problem non-convex. So each iteration takes a fixed friction
    // bound from the normal impulses of the last. Returns whether any bound changed.
    TUMBLE_INLINE bool bound_friction(double tolerance) {
        bool has_changed = false;
        each_group([&](RowGroup& group) {
            if (group.normals == none) return;
            const double load = lane_sum(max(system_.groups[group.normals].impulse, Double4{}));
            const double radius = load > 1e-60 ? group.friction * load : 0;  // Its square must not underflow.
            if (abs(radius - group.radius) <= tolerance * radius) return;
            group.radius = radius;
            has_changed = true;
        });
        return has_changed;
    }

    // The largest change of speed that solving any one group alone would make. m/s
    TUMBLE_INLINE double residual() {
        const double lock_weight = system_.tolerance / system_.lock_tolerance;
        Double4 worst{};
        each_group([&](const RowGroup& group) {
            const Double4 error = group.set == ImpulseSet::unbounded
                                      ? group.speed * lock_weight
                                      : (local_impulse(group).impulse - group.impulse) * group.inverse_mass;
            worst = max(abs(error), worst);
        });
        return lane_max(worst);
    }

    TUMBLE_INLINE void linearize_all(bool is_first) {
        each_group([&](RowGroup& group) {
            if (group.set == ImpulseSet::unbounded) {
                if (is_settled_) group.multiplier = group.impulse;
                group.weights = {1 / group.regularization, Double4{}};
                group.response = group.multiplier - group.speed * group.weights.diagonal;
                return;
            }
            if (is_settled_) {
                // A touching contact without a load is first assumed to be active, unless it has just pulled.
                const Double4 slack = is_first && group.set == ImpulseSet::box && lane_max(group.impulse) <= 0
                                          ? select((group.low == 0) & (group.impulse == 0),
                                                   broadcast(system_.resting_speed), Double4{})
                                          : Double4{};
                group.multiplier = project(group, group.impulse, broadcast(1)).impulse;
                linearize(group, local_impulse(group, slack));
            } else {
                linearize(group, penalty_impulse(group, group.speed));
            }
            const RowWeights &now = group.weights, &old = group.factored_weights;
            const Double4 change = abs(now.diagonal - old.diagonal) +
                                   abs(now.slip * length(now.slip) - old.slip * length(old.slip));
            const Double4 excess =
                (change - min(now.diagonal, old.diagonal) * tuning::refactor_change) * group.inverse_mass;
            system_.is_factor_stale |= lane_max(excess) > tuning::refactor_change;
        });
    }

    // One Newton iteration. Returns whether it took the full step without changing the active set.
    TUMBLE_INLINE bool round(bool is_first) {
        ConstraintSystem<N>& s = system_;
        --s.rounds_left;
        linearize_all(is_first);
        if (s.is_factor_stale) refactor(s);

        for (Index i = 0; i < s.body_count; ++i)
            s.delta[i] = s.mass[i] * (s.free_velocity[i] - s.velocity[i]);
        each_group([&](const RowGroup& group) { add_impulses(s, group, group.response); });
        substitute(s);

        Double4 violation{}, largest_step{};  // m/s
        each_group([&](RowGroup& group) {
            group.speed_step = rates(group, s.jacobians, s.delta);
            const Double4 impulse = group.response - group.factored_weights.times(group.speed_step);
            group.impulse_step = impulse - group.impulse;
            largest_step = max(abs(group.speed_step), largest_step);
            if (group.set == ImpulseSet::unbounded) return;
            const Double4 allowed = project(group, impulse, broadcast(1)).impulse;
            const double leeway =
                group.set == ImpulseSet::ball ? tuning::friction_tolerance * group.radius : 0;
            const Double4 penalty = penalty_impulse(group, group.speed + group.speed_step).impulse;
            violation = max((abs(allowed - impulse) - leeway) * group.inverse_mass, violation);
            violation = max(abs(penalty - impulse) * group.regularization, violation);
        });
        const bool is_settled = lane_max(violation) <= s.tolerance;

        is_still_ = !is_first && lane_max(largest_step) < min(s.tolerance, s.lock_tolerance);

        // The first iteration starts from a guess that satisfies no row, so a line search from it is
        // meaningless.
        const bool is_full = is_settled || is_first;
        const double share = is_full ? 1 : step_length();
        each_group([&](RowGroup& group) {
            group.speed += group.speed_step * share;
            group.impulse += group.impulse_step * share;
        });
        for (Index i = 0; i < s.body_count; ++i) s.velocity[i] += s.delta[i] * share;
        return is_settled;
    }

    // The line search: bisects for the t in [0, 1] that minimises the function along the step. The slope is Σ
    // (λ + t dλ − f(u + t du)) · du, which rises with t.
    TUMBLE_INLINE double step_length() {
        double base = 0, gradient = 0;  // Of the part that is linear in t.
        each_group([&](const RowGroup& group) {
            base += lane_sum(group.impulse * group.speed_step);
            gradient += lane_sum(group.impulse_step * group.speed_step);
            if (group.set != ImpulseSet::unbounded) return;
            base -= lane_sum(group.response * group.speed_step);
            gradient += lane_sum(group.weights.diagonal * group.speed_step * group.speed_step);
        });
        const auto slope = [&](double t) {
            Double4 sum{};
            each_group([&](const RowGroup& group) {
                if (group.set == ImpulseSet::unbounded) return;
                sum += penalty_impulse(group, group.speed + group.speed_step * t).impulse * group.speed_step;
            });
            return base + gradient * t - lane_sum(sum);
        };
        if (slope(1) <= 0) return 1;
        double low = 0, high = 1;
        for (int halving = 0; halving < tuning::search_halvings; ++halving) {
            const double middle = (low + high) / 2;
            (slope(middle) > 0 ? high : low) = middle;
        }
        return high;
    }

    ConstraintSystem<N>& system_;
    bool is_settled_ = true, is_still_ = false;
};

// Never inlined, so that each instruction set has only one copy of these loops.
template <int N>
TUMBLE_FLATTEN [[gnu::noinline]] static SolveResult solve(ConstraintSystem<N>& system, bool is_resumed) {
    return Newton<N>(system).solve(is_resumed);
}

// Replaces the impulses in `delta` with the velocities that they cause under the last factored rows.
template <int N>
TUMBLE_FLATTEN [[gnu::noinline]] static void respond(ConstraintSystem<N>& system) {
    substitute(system);
}

}  // namespace tumble
