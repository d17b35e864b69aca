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
        Progress progress;
        each_group([&](RowGroup& group) {
            if (is_resumed) {
                assess(group, progress);
            } else {
                bound_friction(group, 0);
            }
        });
        for (bool is_first = !is_resumed;; is_first = false) {
            if (!is_first) {
                const double error = lane_max(progress.residual);
                if (error <= system_.tolerance || is_still_) return SolveResult::converged;
                if (is_settled_ && !progress.has_new_bounds &&
                    abs(error - last) < tuning::stalled_share * error)
                    return SolveResult::inconsistent;
                if (system_.rounds_left <= 0 || (is_settled_ && system_.updates_left <= 0))
                    return SolveResult::unfinished;
                last = is_settled_ ? error : infinity;
            }
            system_.updates_left -= is_settled_;
            progress = round(is_first);
        }
    }

  private:
    struct Progress {
        Double4 residual{};  // The largest change of speed that solving any one group alone would make. m/s
        bool has_new_bounds = false;
    };

    template <class Visit>
    TUMBLE_INLINE void each_group(const Visit& visit) {
        for (RowGroup *group = system_.groups, *end = group + system_.group_count; group != end; ++group) {
            if (group->is_enabled) visit(*group);
        }
    }

    // Coulomb's law, |λ_t| ≤ μ Σ λ_n, makes the problem non-convex. So each iteration takes a fixed friction
    // bound from the normal impulses of the last. Returns whether the bound changed.
    TUMBLE_INLINE bool bound_friction(RowGroup& group, double tolerance) const {
        if (group.normals == none) return false;
        const double load = lane_sum(max(system_.groups[group.normals].impulse, Double4{}));
        const double radius = load > 1e-60 ? group.friction * load : 0;  // Its square must not underflow.
        if (abs(radius - group.radius) <= tolerance * radius) return false;
        group.radius = radius;
        return true;
    }

    // Call in the groups' order, in which friction comes after its normals.
    TUMBLE_INLINE void assess(RowGroup& group, Progress& progress) const {
        Double4 error = group.speed * lock_weight_;
        if (group.set != ImpulseSet::unbounded) {
            progress.has_new_bounds |= bound_friction(group, tuning::friction_tolerance);
            error = (local_impulse(group).impulse - group.impulse) * group.inverse_mass;
        }
        progress.residual = max(abs(error), progress.residual);
    }

    // Whether no row of a stop would push at these speeds.
    TUMBLE_INLINE static bool is_open(const RowGroup& group, Double4 speed, double slack = 0) {
        return !any_lane((speed <= slack) & (group.high != 0));
    }

    // Most limits and speculative contacts are far from closing, and their friction then has no bound.
    TUMBLE_INLINE bool is_idle(const RowGroup& group, bool is_first) const {
        auto is_used = (group.impulse != 0) | (group.factored_weights.diagonal != 0);
        if (group.set == ImpulseSet::ball) return group.radius == 0 && !any_lane(is_used);
        is_used |= group.low != 0;
        if (!is_settled_) is_used |= group.multiplier != 0;
        return !any_lane(is_used) && is_open(group, group.speed, is_first ? system_.resting_speed : 0);
    }

    TUMBLE_INLINE void linearize_group(RowGroup& group, bool is_first) {
        if (group.set == ImpulseSet::unbounded) {
            if (is_settled_) group.multiplier = group.impulse;
            if (!has_stepped_) group.weights = {1 / group.regularization, Double4{}};
            group.response = group.multiplier - group.speed * group.weights.diagonal;
            group.is_idle = false;
            return;
        }
        group.is_idle = is_idle(group, is_first);
        if (group.is_idle) {
            if (is_settled_) group.multiplier = Double4{};
            group.response = Double4{};
            group.weights = RowWeights{};
            return;
        }
        if (is_settled_) {
            // A touching contact without a load is first assumed to be active, unless it has just pulled.
            const Double4 slack = is_first && group.set == ImpulseSet::box && !any_lane(group.impulse > 0)
                                      ? select((group.low == 0) & (group.impulse == 0),
                                               broadcast(system_.resting_speed), Double4{})
                                      : Double4{};
            group.multiplier = project(group, group.impulse, broadcast(1)).impulse;
            linearize(group, local_impulse(group, slack));
        } else {
            linearize(group, penalty_impulse(group, group.speed));
        }
        if (system_.is_factor_stale) return;
        const RowWeights &now = group.weights, &old = group.factored_weights;
        Double4 change = abs(now.diagonal - old.diagonal);
        if (group.set == ImpulseSet::ball)
            change += abs(now.slip * length(now.slip) - old.slip * length(old.slip));
        const Double4 excess =
            (change - min(now.diagonal, old.diagonal) * tuning::refactor_change) * group.inverse_mass;
        if (any_lane(excess > tuning::refactor_change)) system_.is_factor_stale = true;
    }

    // One Newton iteration. It is settled if it takes the full step without changing the active set.
    TUMBLE_INLINE Progress round(bool is_first) {
        ConstraintSystem<N>& s = system_;
        --s.rounds_left;
        for (Index i = 0; i < s.body_count; ++i)
            s.delta[i] = s.mass[i] * (s.free_velocity[i] - s.velocity[i]);
        each_group([&](RowGroup& group) {
            linearize_group(group, is_first);
            if (!group.is_idle) add_impulses(s, group, group.response);
        });
        has_stepped_ = true;
        if (s.is_factor_stale) refactor(s);
        substitute(s);

        Double4 violation{}, largest_step{};  // m/s
        each_group([&](RowGroup& group) {
            group.speed_step = rates(group, s.jacobians, s.delta);
            largest_step = max(abs(group.speed_step), largest_step);
            if (group.is_idle &&
                (group.set == ImpulseSet::ball || is_open(group, group.speed + group.speed_step)))
                return;
            group.is_idle = false;
            const RowWeights& weights = group.factored_weights;
            const Double4 impulse =
                group.response - (group.set == ImpulseSet::ball ? weights.times(group.speed_step)
                                                                : weights.diagonal * group.speed_step);
            group.impulse_step = impulse - group.impulse;
            if (group.set == ImpulseSet::unbounded) return;
            const Double4 allowed = project(group, impulse, broadcast(1)).impulse;
            const double leeway =
                group.set == ImpulseSet::ball ? tuning::friction_tolerance * group.radius : 0;
            const Double4 penalty = penalty_impulse(group, group.speed + group.speed_step).impulse;
            violation = max((abs(allowed - impulse) - leeway) * group.inverse_mass, violation);
            violation = max(abs(penalty - impulse) * group.regularization, violation);
        });
        is_settled_ = lane_max(violation) <= s.tolerance;

        is_still_ = !is_first && lane_max(largest_step) < min(s.tolerance, s.lock_tolerance);

        // The first iteration starts from a guess that satisfies no row, so a line search from it is
        // meaningless.
        const bool is_full = is_settled_ || is_first;
        const double share = is_full ? 1 : step_length();
        Progress progress;
        each_group([&](RowGroup& group) {
            group.speed += group.speed_step * share;
            if (group.is_idle && (group.normals == none || s.groups[group.normals].is_idle)) return;
            if (!group.is_idle) group.impulse += group.impulse_step * share;
            assess(group, progress);
        });
        for (Index i = 0; i < s.body_count; ++i) s.velocity[i] += s.delta[i] * share;
        return progress;
    }

    // The line search: bisects for the t in [0, 1] that minimises the function along the step. The slope is Σ
    // (λ + t dλ − f(u + t du)) · du, which rises with t.
    TUMBLE_INLINE double step_length() {
        double base = 0, gradient = 0;  // Of the part that is linear in t.
        each_group([&](const RowGroup& group) {
            if (group.is_idle) return;
            base += lane_sum(group.impulse * group.speed_step);
            gradient += lane_sum(group.impulse_step * group.speed_step);
            if (group.set != ImpulseSet::unbounded) return;
            base -= lane_sum(group.response * group.speed_step);
            gradient += lane_sum(group.weights.diagonal * group.speed_step * group.speed_step);
        });
        const auto slope = [&](double t) {
            Double4 sum{};
            each_group([&](const RowGroup& group) {
                if (group.set == ImpulseSet::unbounded || group.is_idle) return;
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
    const double lock_weight_ = system_.tolerance / system_.lock_tolerance;
    bool is_settled_ = true, is_still_ = false, has_stepped_ = false;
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
