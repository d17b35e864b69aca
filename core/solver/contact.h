// Contact constraints, one manifold to a lane: Catto's soft step ("Solver2D", 2024).
//
// Normals, arms and masses are fixed for the step, so a point's separation is its value at the
// start plus the row applied to the bodies' displacements. Each substep pushes softly before the
// bodies move, then relaxes rigidly, which takes the push-out speed away again.
#pragma once

#include "solver/friction.h"
#include "solver/integrate.h"

namespace tumble {

template <int N, class F, bool Two>
struct ContactRows {
    struct Point {
        AngularPart<N, F, Two> angular;
        F mass, impulse, separation;
        F start, total, twist_arm;
    };
    struct Bouncing {
        F bounciness;
        F acceleration;  // Along the normal, from gravity and forces. m/s²
        F impacts;       // So far in the step.
    };
    using Velocities = Motions<N, F, Two>;

    Slots<N, F, Two> slots;
    Vec<N, F> normal;
    LinearPart<N, F, Two> linear;
    F linear_coupling;
    F friction, per_slop;
    Softness<F> softness;
    Sliding<N, F, Two> sliding;
    // In memory there follow: the points, then Twisting, Rolling and Bouncing if the kind has them.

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
    static constexpr std::size_t bytes(std::uint32_t kind) {
        return bouncing_at(kind) + (kind & kind::bouncing ? sizeof(Bouncing) : 0);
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

    TUMBLE_INLINE void prepare(const Solve<N>& solve, const Bundle& bundle) {
        Index ids[lane_count<F>];
        slots.fill(bundle, ids);
        const auto manifold = [&](int lane) { return solve.manifolds + ids[lane]; };
        const auto head = gather<F, ContactHead<N, F>>([&](int lane) { return &manifold(lane)->head; });
        const auto forces = gather<F, Four<F>>([&](int lane) { return manifold(lane)->force; });
        const Both<InverseMass, N, F, Two> inverse(solve.bodies.inverse_mass, slots);
        const float h = solve.substep.h;
        const int n = count(bundle.kind);

        normal = head.normal;
        per_slop = 1.0f / head.slop;
        softness = contact_softness(head.slop, !Two, solve.substep);
        linear.set(inverse);
        linear_coupling = dot(normal, linear.sum() * normal);
        Vec<N, F> arms[manifold_points<N>];
        F least = splat<F>(3e38);
        for (int i = 0; i < n; ++i) {
            const auto given =
                gather<F, ContactPoint<N, F>>([&](int lane) { return manifold(lane)->points + i; });
            Point& p = points()[i];
            arms[i] = from_padded<N>(given.arm);
            p.angular.set(inverse, cross(arms[i] + head.offset, normal), cross(arms[i], normal));
            p.mass = inverse_or_zero(linear_coupling + p.angular.coupling(p.angular));
            p.impulse = forces.at[i] * h;
            p.separation = p.start = given.separation;
            p.total = F{};
            least = min(least, p.start);
        }

        Vec<N, F> center = arms[0];
        if (n > 1) {  // Points fade out of the centre as they lift, so that it never jumps.
            F weights{};
            center = Vec<N, F>{};
            for (int i = 0; i < n; ++i) {
                const F weight =
                    clamp(2.0f - (points()[i].start - max(least, F{})) * per_slop, F{}, splat<F>(1));
                center += arms[i] * weight;
                weights += weight;
            }
            center = center * (1.0f / weights);
        }
        sliding.prepare(head, center, inverse, linear.sum(), h);
        if constexpr (Two) {
            const auto is_carried = largest(inverse.a.linear) == F{};
            if (bits(is_carried))
                sliding.follow_turn(Velocities(solve.bodies.velocity, slots), is_carried, h);
        }
        friction = head.dynamic_friction;
        if (bits(head.static_friction > friction)) {
            const F limit = splat<F>(tuning::sliding_speed * solve.substep.metre);
            const Velocities v(solve.bodies.velocity, slots);
            friction = select(sliding.slip_squared(v) > limit * limit, friction,
                              max(head.static_friction, friction));
        }
        if constexpr (N == 3) {
            if (twists(bundle.kind)) {
                twisting(bundle.kind).prepare(head, inverse, h);
                for (int i = 0; i < n; ++i)
                    points()[i].twist_arm = length(arms[i] - center) * float(tuning::twist_arm_share);
            }
        }
        if (bundle.kind & (kind::rolling | kind::bouncing)) {
            const auto extras =
                gather<F, ContactExtras<N, F>>([&](int lane) { return &manifold(lane)->extras; });
            if (bundle.kind & kind::rolling) rolling(bundle.kind).prepare(extras, inverse, h);
            if (bundle.kind & kind::bouncing) {
                const Velocities acceleration(solve.bodies.acceleration, slots);
                bouncing(bundle.kind) = {extras.bounciness, dot(normal, relative_linear(acceleration)), F{}};
            }
        }
    }

    // Adds up the last step's impulses, which the first substep starts from.
    TUMBLE_INLINE void warm_start(const Solve<N>& solve, std::uint32_t kind) {
        Velocities v(solve.bodies.second_half, slots);
        F sum{};
        for (int i = 0; i < count(kind); ++i) {
            points()[i].angular.apply(v, points()[i].impulse);
            sum += points()[i].impulse;
        }
        linear.apply(v, normal * sum);
        sliding.apply(v, linear, sliding.impulse);
        if constexpr (N == 3) {
            if (twists(kind)) twisting(kind).apply(v, twisting(kind).impulse);
        }
        if (kind & kind::rolling) rolling(kind).apply(v, rolling(kind).impulse);
        v.store(solve.bodies.second_half, slots);
    }

    TUMBLE_INLINE void measure(const Solve<N>& solve, std::uint32_t kind) {
        const Motions<N, F, Two> moved(solve.bodies.displacement, slots);
        const F along = dot(normal, relative_linear(moved));
        for (int i = 0; i < count(kind); ++i) {
            Point& p = points()[i];
            p.separation = p.start + (along + p.angular.rate(moved));
        }
    }

    // Sweeps over the points. `wanted` gives a point's new impulse, before it is kept from pulling.
    // After a hard landing one sweep would favour the first corner and set the body spinning, so
    // a lane sweeps again for as long as that changes much.
    template <class Wanted>
    TUMBLE_INLINE void sweep(Velocities& v, std::uint32_t kind, float landing_speed, Wanted wanted) {
        F settled_speed = splat<F>(landing_speed);
        if (!Two && count(kind) > 1) {  // So would the first load, however gently it is set down.
            F load{};
            for (int i = 0; i < count(kind); ++i) load += points()[i].impulse;
            settled_speed = select(load > F{}, settled_speed, settled_speed * tuning::landing_share);
        }
        F along = dot(normal, relative_linear(v)), sum{}, unrest;
        const auto round = [&](auto keep) {
            unrest = F{};
            for (int i = 0; i < count(kind); ++i) {
                Point& p = points()[i];
                const F next = keep(max(wanted(p, along + p.angular.rate(v)), F{}), p.impulse),
                        change = next - p.impulse;
                p.impulse = next;
                p.angular.apply(v, change);
                along += linear_coupling * change;
                sum += change;
                unrest = max(unrest, abs(change) - p.mass * settled_speed);
            }
        };
        round([](F next, F) { return next; });
        for (int again = 0; count(kind) > 1 && again < tuning::landing_rounds && bits(unrest > F{});
             ++again) {
            if (again == 0) settled_speed *= tuning::landing_share;
            round([goes_on = unrest > F{}](F next, F old) { return select(goes_on, next, old); });
        }
        linear.apply(v, normal * sum);
    }

    TUMBLE_INLINE void push(const Solve<N>& solve, std::uint32_t kind) {
        const Substep& s = solve.substep;
        const F mass_scale = softness.mass_scale, rate = mass_scale * softness.rate;
        const float per_h = s.per_h, fastest = -s.push_out_speed;
        Velocities v(solve.bodies.velocity, slots);
        sweep(v, kind, tuning::landing_speed * solve.substep.metre, [=](const Point& p, F speed) {
            const auto apart = p.separation > F{};  // Then the gap may close, but no more.
            const F bias = select(apart, p.separation * per_h, max(p.separation * rate, splat<F>(fastest)));
            const F scale = select(apart, splat<F>(1), mass_scale);
            return (p.impulse * scale - p.mass * bias) - (p.mass * scale) * speed;
        });
        v.store(solve.bodies.velocity, slots);
    }

    TUMBLE_INLINE void relax(const Solve<N>& solve, std::uint32_t kind) {
        const float per_h = solve.substep.per_h;
        measure(solve, kind);
        Velocities v(solve.bodies.velocity, slots);
        // A bouncing contact keeps its speed up to the surface; the bounce pass deals with it there.
        const bool lets_close = kind & kind::bouncing;
        sweep(v, kind, tuning::landing_speed * solve.substep.metre, [=](const Point& p, F speed) {
            const F gap = max(p.separation, F{}) * per_h;
            const F next = (p.impulse - p.mass * gap) - p.mass * speed;
            return lets_close ? select(p.impulse > F{}, next, F{}) : next;
        });
        F load{}, twist_load{};
        for (int i = 0; i < count(kind); ++i) {
            Point& p = points()[i];
            load += p.impulse;
            p.total += p.impulse;
            if (twists(kind)) twist_load += p.impulse * p.twist_arm;
        }
        if (kind & kind::rolling) rolling(kind).solve(v, load);
        sliding.advance();
        if constexpr (N == 3) {
            if (twists(kind)) {
                twisting(kind).solve(v, sliding, linear, normal, friction * load,
                                     twist_load * inverse_or_zero(load));
                return v.store(solve.bodies.velocity, slots);
            }
        }
        sliding.solve(v, linear, friction * load, sliding.impulse);
        v.store(solve.bodies.velocity, slots);
    }

    // A whole impact, with friction: each point is given at least its target speed.
    TUMBLE_INLINE void strike(Velocities& v, std::uint32_t kind, const F* target) {
        const int n = count(kind);
        F impulse[manifold_points<N>]{}, load{};
        const auto speed_of = [&](int i) {
            return dot(normal, relative_linear(v)) + points()[i].angular.rate(v);
        };
        F before[manifold_points<N>];
        for (int i = 0; i < n; ++i) before[i] = speed_of(i);
        for (int round = 0; round < (n > 1 ? tuning::impact_rounds : 1); ++round) {
            for (int i = 0; i < n; ++i) {
                const Point& p = points()[i];
                const F next = max(impulse[i] + p.mass * (target[i] - speed_of(i)), F{});
                p.angular.apply(v, next - impulse[i]);
                linear.apply(v, normal * (next - impulse[i]));
                impulse[i] = next;
            }
        }
        // Points that lie close together converge slowly, and overshoot. The impulses are scaled so that they
        // do no more work than their targets ask.
        F asked{}, given{};
        for (int i = 0; n > 1 && i < n; ++i) {
            asked += impulse[i] * (target[i] - before[i]);
            given += impulse[i] * (speed_of(i) - before[i]);
        }
        const F excess =
            select(given > asked, min((given - asked) * inverse_or_zero(given), splat<F>(1)), F{});
        for (int i = 0; i < n; ++i) {
            const F taken = impulse[i] * excess;
            points()[i].angular.apply(v, -taken);
            linear.apply(v, normal * -taken);
            load += impulse[i] - taken;
            points()[i].total += impulse[i] - taken;
        }
        F grip[N - 1]{};
        sliding.solve(v, linear, friction * load, grip);
    }

    // Bounces the points that would hit within the coming substep, at the moment they would. Each
    // impact is between two bodies alone, so repeating the pass sends it along a row of them and
    // never adds energy.
    TUMBLE_INLINE bool bounce(const Solve<N>& solve, std::uint32_t kind) {
        const float h = solve.substep.h;
        const F e = bouncing(kind).bounciness, acceleration = bouncing(kind).acceleration;
        const F threshold =
            max(splat<F>(solve.substep.bounce_speed), resting_speed(acceleration, h, solve.substep.metre));
        measure(solve, kind);
        Velocities v(solve.bodies.velocity, slots);
        F speeds[manifold_points<N>], target[manifold_points<N>], when = splat<F>(2 * h);
        const auto closing = [&](int i) { return -(speeds[i] + acceleration * (h / 2)); };
        const auto hits = [&](int i) {  // One at the very end must not be left to rounding.
            return (speeds[i] < -threshold) & (max(points()[i].separation, F{}) < closing(i) * (h * 1.001f));
        };
        for (int i = 0; i < count(kind); ++i) {
            speeds[i] = dot(normal, relative_linear(v)) + points()[i].angular.rate(v);
            const F time = max(points()[i].separation, F{}) / max(closing(i), splat<F>(1e-9));
            when = select(hits(i), min(when, time), when);
        }
        const auto struck = when < splat<F>(2 * h);
        if (!bits(struck)) return false;
        bouncing(kind).impacts += select(struck, splat<F>(1), F{});
        const F lag = acceleration * when;  // The speed to reflect is that of the moment of impact.
        for (int i = 0; i < count(kind); ++i) {
            // A point that rests is held, and one that is yet to arrive has its own impact later.
            const F held = select(points()[i].separation * per_slop < splat<F>(tuning::met_gap),
                                  min(speeds[i], F{}), splat<F>(-1e9));
            target[i] =
                select(struck, select(hits(i), max(-e * (speeds[i] + lag) - lag, F{}), held), splat<F>(-1e9));
        }

        const Velocities before = v;
        strike(v, kind, target);
        // The bodies keep their old velocities until the impact: move them by the difference.
        Motions<N, F, Two> unconstrained(solve.bodies.unconstrained, slots),
            moved(solve.bodies.displacement, slots);
        Both<Turn, N, F, Two> turns(solve.bodies.turn, slots);
        const auto follow = [&](const Motion<N, F>& now, const Motion<N, F>& old, Motion<N, F>& free,
                                Motion<N, F>& at, Rotation<N, F>& rotation) {
            free.linear += now.linear - old.linear;
            free.angular += now.angular - old.angular;
            at.linear -= (now.linear - old.linear) * when;
            const Angular<N, F> back = (old.angular - now.angular) * when;
            at.angular += back;
            rotation = small_rotation(back) * rotation;
        };
        if constexpr (Two) follow(v.a, before.a, unconstrained.a, moved.a, turns.a.rotation);
        follow(v.b, before.b, unconstrained.b, moved.b, turns.b.rotation);
        turns.store(solve.bodies.turn, slots);
        v.store(solve.bodies.velocity, slots);
        unconstrained.store(solve.bodies.unconstrained, slots);
        moved.store(solve.bodies.displacement, slots);
        return true;
    }

    // The overlap that the point's load would keep up. Any more is one that the bodies came with. m
    TUMBLE_INLINE F sag(const Solve<N>& solve, const Point& p) const {
        return p.impulse * (softness.compliance * solve.substep.per_h) / (p.mass + 1e-30f);
    }

    TUMBLE_INLINE void assess(const Solve<N>& solve, const Bundle& bundle) {
        F before{}, after{}, load{};
        for (int i = 0; i < count(bundle.kind); ++i) {
            const Point& p = points()[i];
            load += p.total;
            const F start = max(-p.start, F{}), held = min(sag(solve, p), start);
            before = max(held, before);
            after = max(min(-p.separation, held + max(-p.separation - start, F{})), after);
        }
        Sinking* out = solve.sinkings + (bundle.lanes - solve.first_lane);
        before *= per_slop;
        after *= per_slop;
        // A point at r that turns by θ ends θ² r / 2 from its tangent. That counts by the body's thickness.
        const Motions<N, F, Two> moved(solve.bodies.displacement, slots);
        const Both<InverseMass, N, F, Two> sizes(solve.bodies.inverse_mass, slots);
        const F strayed = length_squared(moved.a.angular) * sizes.a.slenderness +
                          length_squared(moved.b.angular) * sizes.b.slenderness;
        const F turning = select(load > F{}, strayed * float(0.5 / tuning::slop_share), F{});
        F belt_slip = sliding.target_squared();
        if (bits(belt_slip > F{})) {
            const F limit = splat<F>(tuning::sliding_speed * solve.substep.metre);
            const auto slips = sliding.slip_squared(Velocities(solve.bodies.velocity, slots)) > limit * limit;
            belt_slip = select(slips & (load > F{}), belt_slip, F{});
        }
        const F clatter =
            count(bundle.kind) > 1 && bundle.kind & kind::bouncing ? bouncing(bundle.kind).impacts : F{};
        for (Index lane = 0; lane < bundle.count; ++lane)
            out[lane] = {in_lane(before, lane), in_lane(after, lane), in_lane(turning, lane),
                         in_lane(belt_slip, lane) > 0, in_lane(clatter, lane) > 1};
    }

    // Adding zero turns -0 into 0, which lanes that only kept others company could differ in.
    TUMBLE_INLINE void store(const Solve<N>& solve, const Bundle& bundle) {
        const F per_h = splat<F>(solve.substep.per_h);
        Manifold<N> discarded;
        const auto manifold = [&](Index lane) {
            const Lane& own = bundle.lanes[min(lane, bundle.count - 1)];
            return solve.is_rejected && solve.is_rejected[own.b] ? &discarded : solve.manifolds + own.id;
        };
        struct {
            Four<F> force, impulse;
            Vec<3, F> friction_impulse;
            F sinking;
        } results{};
        const int n = count(bundle.kind);
        for (int i = 0; i < n; ++i) {
            results.force.at[i] = points()[i].impulse * per_h + 0.0f;
            results.impulse.at[i] = points()[i].total + 0.0f;
            results.sinking = max(min(sag(solve, points()[i]), -points()[i].separation), results.sinking);
        }
        const Substep& s = solve.substep;
        if (s.trust < 1) {
            auto forces = gather<F, Four<F>>([&](int lane) { return manifold(lane)->force; });
            for (int i = 0; i < n; ++i) s.remember(forces.at[i], results.force.at[i]);
            results.force = forces;
        }
        results.friction_impulse = padded(sliding.in_world(sliding.total) + Vec<N, F>{});
        scatter<F>(results, [&](int lane) { return manifold(lane)->force; });

        const Vec<N, F> friction_force = sliding.in_world(sliding.impulse) * per_h + Vec<N, F>{};
        for (Index lane = 0; lane < bundle.count; ++lane) {
            Manifold<N>& m = *manifold(lane);
            for (int k = 0; k < N; ++k)
                s.remember(m.head.friction_force[k], in_lane(friction_force[k], lane));
            for (int i = 0; i < n; ++i) m.points[i].separation = in_lane(points()[i].separation, lane);
            if constexpr (N == 3) {
                if (n > 1)
                    s.remember(m.head.twist_torque,
                               in_lane(twisting(bundle.kind).impulse, lane) * s.per_h + 0.0f);
            }
            if (bundle.kind & kind::rolling) {
                const Angular<N, F> torque = rolling(bundle.kind).impulse * per_h + Angular<N, F>{};
                if constexpr (N == 3) {
                    s.remember(m.extras.rolling_torque,
                               Vec<3, float>{in_lane(torque.x, lane), in_lane(torque.y, lane),
                                             in_lane(torque.z, lane)});
                } else {
                    s.remember(m.extras.rolling_torque, in_lane(torque, lane));
                }
            }
        }
    }
};

}  // namespace tumble
