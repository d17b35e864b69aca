// The iterative solver's contact constraints, one manifold in each lane: Catto's soft step ("Solver2D",
// 2024).
//
// Normals, lever arms and effective masses are fixed for the step, unless relinearize.h updates them. So a
// point's separation is its initial value plus the Jacobian times the bodies' displacements. Each substep has
// a soft, biased solve before the bodies move. A rigid relax pass follows, which removes the velocity that
// the bias added.
#pragma once

#include "solver/friction.h"

namespace tumble {

template <int N, class F, bool Two>
struct ContactRows {
    struct Point {
        AngularPart<N, F, Two> angular;
        F mass, impulse, separation;
        F start, total, twist_arm;  // The initial separation; the step's total impulse; the torsional arm.
    };
    struct Bouncing {
        F bounciness;
        F acceleration;  // Along the normal, from gravity and forces. m/s²
    };
    using Velocities = Motions<N, F, Two>;

    Slots<N, F, Two> slots;
    Vec<N, F> normal;
    LinearPart<N, F, Two> linear;
    F linear_coupling;  // The linear part of the inverse effective mass along the normal. 1/kg
    F friction, per_slop;
    Softness<F> softness;
    Sliding<N, F, Two> sliding;
    // These follow in memory: the points; Twisting, Rolling, Bouncing and a pushing speed if the kind has
    // them; and the impulses of the last firm iteration (firm.h).

    static constexpr int count(std::uint32_t kind) { return (kind & kind::points) + 1; }
    static constexpr bool twists(std::uint32_t kind) { return N == 3 && count(kind) > 1; }
    static constexpr std::size_t twisting_at(std::uint32_t kind) {
        return sizeof(ContactRows) + count(kind) * sizeof(Point);
    }
    static constexpr std::size_t rolling_at(std::uint32_t kind) {
        return twisting_at(kind) + (twists(kind) ? sizeof(Twisting<F, Two>) : 0);
    }
    static constexpr std::size_t bouncing_at(std::uint32_t kind) {
        return rolling_at(kind) + (kind & kind::rolling ? sizeof(Rolling<N, F, Two>) : 0);
    }
    static constexpr std::size_t pushing_at(std::uint32_t kind) {
        return bouncing_at(kind) + (kind & kind::bouncing ? sizeof(Bouncing) : 0);
    }
    static constexpr std::size_t last_round_at(std::uint32_t kind) {
        return pushing_at(kind) + (kind & kind::pushing ? sizeof(F) : 0);
    }
    static constexpr std::size_t bytes(std::uint32_t kind) {
        return last_round_at(kind) + (count(kind) + N - 1 + twists(kind)) * sizeof(F) +
               (kind & kind::rolling ? sizeof(Angular<N, F>) : 0);
    }

    template <class T>
    TUMBLE_INLINE T& at(std::size_t offset) {
        return *reinterpret_cast<T*>(reinterpret_cast<char*>(this) + offset);
    }
    TUMBLE_INLINE Point* points() { return &at<Point>(sizeof(ContactRows)); }
    TUMBLE_INLINE Twisting<F, Two>& twisting(std::uint32_t kind) {
        return at<Twisting<F, Two>>(twisting_at(kind));
    }
    TUMBLE_INLINE Rolling<N, F, Two>& rolling(std::uint32_t kind) {
        return at<Rolling<N, F, Two>>(rolling_at(kind));
    }
    TUMBLE_INLINE Bouncing& bouncing(std::uint32_t kind) { return at<Bouncing>(bouncing_at(kind)); }
    // How fast the surfaces close while their bodies are at rest. m/s
    TUMBLE_INLINE F& pushing(std::uint32_t kind) { return at<F>(pushing_at(kind)); }

    // How fast the surfaces part, leaving out the bodies' rotation. m/s
    TUMBLE_INLINE F parting(const Velocities& v, std::uint32_t kind) {
        const F along = dot(normal, relative_linear(v));
        return kind & kind::pushing ? along - pushing(kind) : along;
    }

    // Takes `time` seconds of pushing off the separations.
    TUMBLE_INLINE void push(std::uint32_t kind, float time) {
        if (!(kind & kind::pushing)) return;
        for (int i = 0; i < count(kind); ++i) points()[i].start -= pushing(kind) * time;
    }

    // The point at which friction acts: the mean of the points, weighted by their impulses. A touching point
    // without an impulse has a small weight, which fades as it lifts, so that the centre never jumps.
    TUMBLE_INLINE Vec<N, F> center_of_pressure(const Vec<N, F>* arms, int n) {
        if (n == 1) return arms[0];
        F least = splat<F>(3e38), load{};
        for (int i = 0; i < n; ++i) {
            least = min(least, points()[i].separation);
            load += points()[i].impulse;
        }
        const F per_load = inverse_or_zero(load);
        F weights{};
        Vec<N, F> center{};
        for (int i = 0; i < n; ++i) {
            const F lift = (points()[i].separation - max(least, F{})) * per_slop;
            const F weight = points()[i].impulse * per_load +
                             clamp(2.0f - lift, F{}, splat<F>(1)) * float(tuning::unloaded_share);
            center += arms[i] * weight;
            weights += weight;
        }
        return center * (1.0f / weights);
    }

    // Builds the Jacobians and effective masses for points at `arms` from b's centre of mass, and warm starts
    // friction from the forces in `head`.
    TUMBLE_INLINE void linearize(const ContactHead<N, F>& head, const Vec<N, F>* arms,
                                 const Both<InverseMass, N, F, Two>& inverse, std::uint32_t kind, float h) {
        const int n = count(kind);
        normal = head.normal;
        linear_coupling = dot(normal, linear.sum() * normal);
        for (int i = 0; i < n; ++i) {
            Point& p = points()[i];
            p.angular.set(inverse, cross(arms[i] + head.offset, normal), cross(arms[i], normal));
            p.mass = inverse_or_zero(linear_coupling + p.angular.coupling(p.angular));
        }
        const Vec<N, F> center = center_of_pressure(arms, n);
        sliding.prepare(head, center, inverse, linear.sum(), h);
        if constexpr (N == 3) {
            if (!twists(kind)) return;
            twisting(kind).prepare(head, inverse, h);
            for (int i = 0; i < n; ++i)
                points()[i].twist_arm = length(arms[i] - center) * twist_arm_share(kind);
        }
    }

    TUMBLE_INLINE void prepare(const Solve<N>& solve, const WideConstraint& constraint) {
        Index ids[lane_count<F>];
        slots.fill(constraint, ids);
        const auto manifold = [&](int lane) { return solve.manifolds + ids[lane]; };
        const auto head = gather<F, ContactHead<N, F>>([&](int lane) { return &manifold(lane)->head; });
        const auto forces = gather<F, Four<F>>([&](int lane) { return manifold(lane)->force; });
        const Both<InverseMass, N, F, Two> inverse(solve.bodies.inverse_mass, slots);
        const float h = solve.substep.h;
        const int n = count(constraint.kind);

        per_slop = 1.0f / head.slop;
        softness = contact_softness(head.slop, !Two, solve.substep);
        linear.set(inverse);
        Vec<N, F> arms[manifold_points<N>];
        for (int i = 0; i < n; ++i) {
            const auto given =
                gather<F, ContactPoint<N, F>>([&](int lane) { return manifold(lane)->points + i; });
            Point& p = points()[i];
            arms[i] = from_padded<N>(given.arm);
            p.impulse = forces.at[i] * h;
            p.separation = p.start = given.separation;
            p.total = F{};
        }
        linearize(head, arms, inverse, constraint.kind, h);
        for (F& total : sliding.total) total = F{};
        friction = head.dynamic_friction;
        if (bits(head.static_friction > friction)) {
            const F limit = splat<F>(tuning::sliding_speed * solve.substep.metre);
            const Velocities v(solve.bodies.velocity, slots);
            friction = select(sliding.slip_squared(v) > limit * limit, friction,
                              max(head.static_friction, friction));
        }
        if (constraint.kind & kind::pushing) pushing(constraint.kind) = dot(head.surface_velocity, normal);
        if (constraint.kind & (kind::rolling | kind::bouncing)) {
            const auto extras =
                gather<F, ContactExtras<N, F>>([&](int lane) { return &manifold(lane)->extras; });
            if (constraint.kind & kind::rolling) rolling(constraint.kind).prepare(extras, inverse, h);
            if (constraint.kind & kind::bouncing) {
                const Velocities acceleration(solve.bodies.acceleration, slots);
                bouncing(constraint.kind) = {extras.bounciness, dot(normal, relative_linear(acceleration))};
            }
        }
    }

    // Applies all of its accumulated impulses, times `share`, to `v`.
    TUMBLE_INLINE void apply(Velocities& v, std::uint32_t kind, F share) {
        F sum{}, along[N - 1];
        for (int i = 0; i < count(kind); ++i) {
            points()[i].angular.apply(v, points()[i].impulse * share);
            sum += points()[i].impulse * share;
        }
        linear.apply(v, normal * sum);
        for (int k = 0; k < N - 1; ++k) along[k] = sliding.impulse[k] * share;
        sliding.apply(v, linear, along);
        if constexpr (N == 3) {
            if (twists(kind)) twisting(kind).apply(v, twisting(kind).impulse * share);
        }
        if (kind & kind::rolling) rolling(kind).apply(v, rolling(kind).impulse * share);
    }

    // Records an impact on the bodies of each lane whose bit is set in `impact_mask`.
    TUMBLE_INLINE void tally_impacts(const Solve<N>& solve, const WideConstraint& constraint,
                                     unsigned impact_mask, bool is_bounce) const {
        for (Index lane = 0; solve.impacts && lane < constraint.count; ++lane) {
            if (!(impact_mask >> lane & 1)) continue;
            solve.impacts[slots.b[lane]].add(solve.substeps_taken, is_bounce);
            if constexpr (Two) solve.impacts[slots.a[lane]].add(solve.substeps_taken, is_bounce);
        }
    }

    template <class Visit>
    TUMBLE_INLINE void each_impulse(std::uint32_t kind, const Visit& visit) {
        for (int i = 0; i < count(kind); ++i) visit(points()[i].impulse);
        for (F& impulse : sliding.impulse) visit(impulse);
        if constexpr (N == 3) {
            if (twists(kind)) visit(twisting(kind).impulse);
            for (int k = 0; kind & kind::rolling && k < 3; ++k) visit(rolling(kind).impulse[k]);
        } else if (kind & kind::rolling) {
            visit(rolling(kind).impulse);
        }
    }

    // Sums the last step's impulses into `second_half`, from which the first substep applies them.
    TUMBLE_INLINE void warm_start(const Solve<N>& solve, std::uint32_t kind) {
        Velocities v(solve.bodies.second_half, slots);
        apply(v, kind, splat<F>(1));
        v.store(solve.bodies.second_half, slots);
    }

    TUMBLE_INLINE void update_separations(const Solve<N>& solve, std::uint32_t kind) {
        const Motions<N, F, Two> moved(solve.bodies.displacement, slots);
        const F along = dot(normal, relative_linear(moved));
        for (int i = 0; i < count(kind); ++i) {
            Point& p = points()[i];
            p.separation = p.start + (along + p.angular.rate(moved));
        }
    }

    // One Gauss-Seidel iteration over the points. `wanted` gives a point's new impulse, before it is clamped
    // to be non-negative. After a hard landing, a single iteration would favour the first corner and set the
    // body spinning, so a lane iterates again while its impulses still change by much.
    template <class Wanted>
    TUMBLE_INLINE void solve_normals(Velocities& v, std::uint32_t kind, float landing_speed, Wanted wanted) {
        F settled_speed = splat<F>(landing_speed);
        if (!Two && count(kind) > 1) {  // So would a first load, however gently the body is set down.
            F load{};
            for (int i = 0; i < count(kind); ++i) load += points()[i].impulse;
            settled_speed = select(load > F{}, settled_speed, settled_speed * tuning::landing_share);
        }
        F along = parting(v, kind);
        F sum{}, excess_change;
        const auto iterate = [&](auto keep) {
            excess_change = F{};
            for (int i = 0; i < count(kind); ++i) {
                Point& p = points()[i];
                const F next = keep(max(wanted(p, along + p.angular.rate(v)), F{}), p.impulse);
                const F change = next - p.impulse;
                p.impulse = next;
                p.angular.apply(v, change);
                along += linear_coupling * change;
                sum += change;
                excess_change = max(excess_change, abs(change) - p.mass * settled_speed);
            }
        };
        iterate([](F next, F) { return next; });
        for (int again = 0; count(kind) > 1 && again < tuning::landing_rounds && bits(excess_change > F{});
             ++again) {
            if (again == 0) settled_speed *= tuning::landing_share;
            iterate(
                [is_active = excess_change > F{}](F next, F old) { return select(is_active, next, old); });
        }
        linear.apply(v, normal * sum);
    }

    // The soft solve that removes overlap. In a firm island (firm.h) it only pushes out, and never yields to
    // a load.
    template <bool IsFirm>
    TUMBLE_INLINE void biased_solve(const Solve<N>& solve, std::uint32_t kind) {
        const Substep& s = solve.substep;
        const F mass_scale = softness.mass_scale, rate = mass_scale * softness.rate;
        const float per_h = s.per_h, fastest = -s.push_out_speed;
        const F allowed = IsFirm ? tuning::firm_overlap / per_slop : F{};
        Velocities v(solve.bodies.velocity, slots);
        solve_normals(v, kind, tuning::landing_speed * solve.substep.metre, [=](const Point& p, F speed) {
            const F excess = IsFirm ? min(p.separation + allowed, F{}) : p.separation;
            const auto apart = p.separation > F{};  // Speculative: the gap may close, but no further.
            const F bias = select(apart, p.separation * per_h, max(excess * rate, splat<F>(fastest)));
            const F scale = select(apart, splat<F>(1), mass_scale);
            const F soft = (p.impulse * scale - p.mass * bias) - (p.mass * scale) * speed;
            return IsFirm ? select(apart, soft, max(soft, p.impulse - p.mass * speed)) : soft;
        });
        push(kind, s.h);  // The move comes next.
        v.store(solve.bodies.velocity, slots);
    }

    // The rigid solve without bias, followed by friction.
    TUMBLE_INLINE void relax(const Solve<N>& solve, std::uint32_t kind) {
        const float per_h = solve.substep.per_h;
        update_separations(solve, kind);
        Velocities v(solve.bodies.velocity, slots);
        // A bouncing contact keeps its speed until it reaches the surface, where the bounce pass handles it.
        const bool lets_close = kind & kind::bouncing;
        solve_normals(v, kind, tuning::landing_speed * solve.substep.metre, [=](const Point& p, F speed) {
            const F gap = max(p.separation, F{}) * per_h;
            const F next = (p.impulse - p.mass * gap) - p.mass * speed;
            return lets_close ? select(p.impulse > F{}, next, F{}) : next;
        });
        for (int i = 0; i < count(kind); ++i) points()[i].total += points()[i].impulse;
        if constexpr (Two) {
            if (const auto is_carried = largest(linear.a) == F{}; bits(is_carried) && !solve.curvatures)
                sliding.follow_turn(v.a.angular, Velocities(solve.bodies.displacement, slots), is_carried);
        }
        solve_friction(v, kind);
        sliding.add_to_total(sliding.impulse);
        v.store(solve.bodies.velocity, slots);
    }

    // Friction is limited by the points' present normal impulses.
    TUMBLE_INLINE void solve_friction(Velocities& v, std::uint32_t kind) {
        F load{}, twist_load{};
        for (int i = 0; i < count(kind); ++i) {
            load += points()[i].impulse;
            if (twists(kind)) twist_load += points()[i].impulse * points()[i].twist_arm;
        }
        if (kind & kind::rolling) rolling(kind).solve(v, load);
        if constexpr (N == 3) {
            if (twists(kind))
                return twisting(kind).solve(v, sliding, linear, normal, friction * load,
                                            twist_load * inverse_or_zero(load), count(kind) > 2);
        }
        sliding.solve(v, linear, friction * load, sliding.impulse);
    }

    // The penetration at which the soft contact balances the point's load. Any more is overlap that the
    // bodies already had. m
    TUMBLE_INLINE F sag(const Solve<N>& solve, const Point& p) const {
        return p.impulse * (softness.compliance * solve.substep.per_h) / (p.mass + 1e-30f);
    }
};

}  // namespace tumble
