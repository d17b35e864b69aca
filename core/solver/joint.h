// Joint constraints, one joint to a lane.
//
// Each coordinate in use is a row. The rows are made orthogonal to the locked ones (Gram-Schmidt,
// weighted by the inverse masses), so one sweep solves all the locks exactly, and a motor or a
// limit meets the inertia that it really has to move. Unlike a contact's, the rows turn with the
// bodies: they are rebuilt whenever those have moved.
#pragma once

#include <initializer_list>

#include "solver/joint_geometry.h"
#include "solver/row.h"

namespace tumble {

template <int N, class F>
struct JointRows {
    static constexpr int most_locks = N == 3 ? 7 : 4;

    struct Row {
        Jacobian<N, F> jacobian, response;
        F mass, value;
        CoordinateLoads<F> impulse;
        F overlap[most_locks];  // How much of each earlier locked row was taken out of this one.
        CoordinateSettings<F> settings;

        TUMBLE_INLINE F total() const {
            return (impulse.limit + impulse.spring) + (impulse.motor + impulse.friction);
        }
    };
    using Velocities = Motions<N, F, true>;

    Slots<N, F, true> slots;
    int count, locks;  // The locked rows come first.
    std::uint8_t coordinates[coordinate::count];
    JointStart<N, F> start;
    Vec<N, F> inverse_mass_a, inverse_mass_b;
    Inertia<N, F> inverse_inertia_a, inverse_inertia_b;
    F raw_twist, angle;
    Vec<N, F> arm_b;
    Vec<N, F> gap_at_rest;  // Between the anchors, were the bodies only turned.
    F gap_squared;
    Jacobian<N, F> owed;  // The velocity change that the warm start lacks because the rows turned.
    Vec<N, F> total_force;
    Angular<N, F> total_torque;
    // In memory the rows follow.

    TUMBLE_INLINE static std::size_t bytes(const JointKind& kind) {
        std::size_t size = sizeof(JointRows);
        for (std::uint8_t features : kind.features) size += features ? sizeof(Row) : 0;
        return size;
    }
    TUMBLE_INLINE Row* rows() { return reinterpret_cast<Row*>(this + 1); }

    TUMBLE_INLINE void prepare(const Solve<N>& solve, const Bundle& bundle, const JointKind& kind) {
        Index ids[lane_count<F>];
        slots.fill(bundle, ids);
        const auto block = [&](int lane) { return solve.joints + ids[lane]; };
        start = gather<F, JointStart<N, F>>([&](int lane) { return &block(lane)->start; });
        const Both<InverseMass, N, F, true> inverse(solve.bodies.inverse_mass, slots);
        inverse_mass_a = inverse.a.linear, inverse_mass_b = inverse.b.linear;
        inverse_inertia_a = inverse.a.angular, inverse_inertia_b = inverse.b.angular;
        count = 0;
        for (const bool locked : {true, false}) {
            locks = count;
            for (int c = 0; c < coordinate::count; ++c) {
                if (!kind.features[c] || (kind.features[c] == feature::lock) != locked) continue;
                Row& row = rows()[count];
                coordinates[count++] = std::uint8_t(c);
                row.settings =
                    gather<F, CoordinateSettings<F>>([&](int lane) { return block(lane)->settings + c; });
                const auto force =
                    gather<F, CoordinateLoads<F>>([&](int lane) { return block(lane)->loads + c; });
                const float h = solve.substep.h;
                row.impulse = {force.limit * h, force.spring * h, force.motor * h, force.friction * h};
            }
        }
        angle = start.angle;
        if (kind.features[coordinate::twist]) raw_twist = JointGeometry<N, F>(start, kind).raw_twist();
        owed = Jacobian<N, F>{};
        total_force = Vec<N, F>{}, total_torque = Angular<N, F>{};
        build(start, inverse_inertia_a, inverse_inertia_b, kind);
    }

    // Makes the rows. The locks' impulses go in as those of the plain rows, and come out as those
    // of the orthogonal ones.
    TUMBLE_INLINE void build(const JointStart<N, F>& now, const Inertia<N, F>& turning_a,
                             const Inertia<N, F>& turning_b, const JointKind& kind) {
        const JointGeometry<N, F> geometry(now, kind);
        arm_b = now.arm_b;
        for (int i = 0; i < count; ++i) {
            Row& row = rows()[i];
            Jacobian<N, F> j;
            F value = geometry.measure(coordinates[i], j), removed{};
            if (i < locks) value -= row.settings.low;
            for (int k = 0; k < min(i, locks); ++k) {
                Row& lock = rows()[k];
                const F coupling = j.dot_with(lock.response), overlap = row.overlap[k] = coupling * lock.mass;
                j.add(lock.jacobian, -overlap);
                removed += coupling * overlap;
                if (i < locks) value -= overlap * lock.value;
                lock.impulse.limit += overlap * row.total();
            }
            row.jacobian = j;
            row.response = {inverse_mass_a * j.linear_a, inverse_mass_b * j.linear_b, turning_a * j.angular_a,
                            turning_b * j.angular_b};
            const F k = j.dot_with(row.response);
            row.mass =
                select(k > removed * 1e-9f, inverse_or_zero(k), F{});  // Else the locks already hold it.
            row.value = value;
        }
        for (int i = 0; i < count; ++i) owed.add(rows()[i].response, rows()[i].total());
    }

    // The reverse of what `build` does to the impulses.
    TUMBLE_INLINE void plain_impulses() {
        for (int i = count - 1; i > 0; --i) {
            for (int k = 0; k < min(i, locks); ++k)
                rows()[k].impulse.limit -= rows()[i].overlap[k] * rows()[i].total();
        }
    }

    TUMBLE_INLINE void follow_bodies(const Solve<N>& solve, const JointKind& kind) {
        for (int i = 0; i < count; ++i) owed.add(rows()[i].response, -rows()[i].total());
        plain_impulses();
        const Both<Turn, N, F, true> turn(solve.bodies.turn, slots);
        const Motions<N, F, true> moved(solve.bodies.displacement, slots);
        JointStart<N, F> now = start;
        now.arm_a = turn.a.rotation * start.arm_a, now.arm_b = turn.b.rotation * start.arm_b;
        const Vec<N, F> shift_a = moved.a.linear + (now.arm_a - start.arm_a),
                        shift_b = moved.b.linear + (now.arm_b - start.arm_b);
        now.gap += shift_b - shift_a;
        gap_at_rest = now.gap - relative_linear(moved), gap_squared = length_squared(now.gap);
        now.rope_a += shift_a, now.rope_b += shift_b;
        now.frame_a = turn.a.rotation * start.frame_a, now.frame_b = turn.b.rotation * start.frame_b;
        if (kind.features[coordinate::twist]) {
            const F raw = JointGeometry<N, F>(now, kind).raw_twist(), change = raw - raw_twist,
                    whole = splat<F>(2 * pi);
            angle += change - select(change > splat<F>(pi), whole, F{}) +
                     select(change < splat<F>(-pi), whole, F{});
            raw_twist = raw, now.angle = angle;
        }
        // With the inertia of the step's start, a thin link that turns far would gain energy.
        build(now, turned_tensor(turn.a.rotation, inverse_inertia_a),
              turned_tensor(turn.b.rotation, inverse_inertia_b), kind);
    }

    TUMBLE_INLINE static void apply(Velocities& v, const Jacobian<N, F>& response, F times) {
        v.a.linear -= response.linear_a * times, v.a.angular -= response.angular_a * times;
        v.b.linear += response.linear_b * times, v.b.angular += response.angular_b * times;
    }
    TUMBLE_INLINE static F rate(const Velocities& v, const Row& row) {
        return row.jacobian.dot_with({-v.a.linear, v.b.linear, -v.a.angular, v.b.angular});
    }
    TUMBLE_INLINE static void set(Velocities& v, const Row& row, F& impulse, F next) {
        apply(v, row.response, next - impulse);
        impulse = next;
    }

    // The impulse of a spring that is stretched by `error`. A soft spring is integrated so that it
    // keeps its energy; one too stiff for that turns implicit, which is always stable.
    TUMBLE_INLINE static F spring_impulse(const Row& row, F impulse, F error, F speed, F stiffness, F damping,
                                          float h) {
        const F implicit =
            clamp(stiffness * (2 * h * h) * inverse_or_zero(row.mass) - 0.2f, F{}, splat<F>(1));
        const F drag = (damping + implicit * stiffness * h) * h;
        const F share = row.mass * inverse_or_zero(row.mass + drag);
        return (impulse - share * impulse) - (share * (stiffness * h)) * error - (share * drag) * speed;
    }

    // The impulse that takes out some of an error. A large one is closed at a walking pace, or it would
    // fling the bodies; the limit gives way to a load, so that it never weakens the joint.
    TUMBLE_INLINE static F correction(const Row& row, F error, int index, const Substep& s) {
        const float pace = coordinate::is_angle(index) ? 12 : s.push_out_speed;
        const F most =
            row.mass * pace + abs(row.impulse.limit) * (1.25f * s.joint.impulse_scale / s.joint.mass_scale);
        return clamp(row.mass * error * s.joint.rate, -most, most);
    }

    // Sets one kind of impulse on each row that has `which`, to what `wanted` gives within `cap`.
    template <class Wanted>
    TUMBLE_INLINE void drive(Velocities& v, const JointKind& kind, std::uint8_t which,
                             F CoordinateLoads<F>::* impulse, F CoordinateSettings<F>::* cap, float h,
                             Wanted wanted) {
        for (int i = locks; i < count; ++i) {
            if (!(kind.features[coordinates[i]] & which)) continue;
            Row* row = rows() + i;
            const F most = row->settings.*cap * h;
            if (coordinates[i] == kind.round_cap_from && coordinates[i] < N) {
                const int axes = N - kind.round_cap_from;
                Vec<N, F> next{};
                for (int k = 0; k < axes; ++k) next[k] = wanted(row[k]);
                next = limited(next, most);
                for (int k = 0; k < axes; ++k) set(v, row[k], row[k].impulse.*impulse, next[k]);
                i += axes - 1;
            } else {
                set(v, *row, row->impulse.*impulse, clamp(wanted(*row), -most, most));
            }
        }
    }

    template <bool Pushes>
    TUMBLE_INLINE void sweep(const Solve<N>& solve, const JointKind& kind) {
        const Substep& s = solve.substep;
        const Softness soft = Pushes ? s.joint : Softness{0, 1, 0};
        using Loads = CoordinateLoads<F>;
        using Settings = CoordinateSettings<F>;
        Velocities v(solve.bodies.velocity, slots);
        if (Pushes) pay(v);
        if (count > locks) {
            if (Pushes) {  // A spring acts once in a substep, from the positions at its start.
                drive(v, kind, feature::spring, &Loads::spring, &Settings::spring_cap, s.h,
                      [&](const Row& row) {
                          const Settings& x = row.settings;
                          return spring_impulse(row, row.impulse.spring, row.value - x.target,
                                                rate(v, row) - x.target_speed, x.stiffness, x.damping, s.h);
                      });
            }
            drive(v, kind, feature::friction, &Loads::friction, &Settings::friction, s.h,
                  [&](const Row& row) { return row.impulse.friction - row.mass * rate(v, row); });
            drive(v, kind, feature::motor, &Loads::motor, &Settings::motor_cap, s.h, [&](const Row& row) {
                // It stops at a hard limit: without a cap, it would push ever harder.
                const Settings& x = row.settings;
                const F speed = kind.features[coordinates[&row - rows()]] & feature::hard_limits
                                    ? clamp(x.motor_speed, min(x.low - row.value, F{}) * s.per_h,
                                            max(x.high - row.value, F{}) * s.per_h)
                                    : x.motor_speed;
                return row.impulse.motor + row.mass * (speed - rate(v, row));
            });
        }
        for (int i = locks; i < count; ++i) {
            Row& row = rows()[i];
            const std::uint8_t features = kind.features[coordinates[i]];
            if (!(features & (feature::hard_limits | (Pushes ? feature::soft_limits : 0)))) continue;
            const F speed = rate(v, row), above = row.value - row.settings.low,
                    below = row.settings.high - row.value;
            // The impulse of one limit, which is `gap` away; all signed so that it can only be positive.
            const auto stop = [&](F impulse, F gap, F opening, F spring) {
                if (features & feature::soft_limits) {
                    const Settings& x = row.settings;
                    return select(
                        gap < F{},
                        spring_impulse(row, impulse, gap, opening, x.limit_stiffness, x.limit_damping, s.h),
                        F{});
                }
                const F bias = select(gap > F{}, row.mass * gap * s.per_h,
                                      Pushes ? correction(row, gap, coordinates[i], s) : F{});
                // It gives under outside loads, but not under the joint's own spring, however stiff.
                const F wanted = impulse - row.mass * opening - bias, own = min(spring, F{});
                return select(gap > F{}, wanted, (wanted + own) * soft.mass_scale - own);
            };
            const F old = row.impulse.limit;
            set(v, row, row.impulse.limit,
                max(stop(old, above, speed, row.impulse.spring), F{}) -
                    max(stop(-old, below, -speed, -row.impulse.spring), F{}));
        }
        for (int i = 0; i < locks; ++i) {
            Row& row = rows()[i];
            F wanted = row.impulse.limit - row.mass * rate(v, row);
            if (Pushes) wanted -= correction(row, row.value, coordinates[i], s);
            const F next = wanted * soft.mass_scale;
            set(v, row, row.impulse.limit, next);
        }
        v.store(solve.bodies.velocity, slots);
    }

    TUMBLE_INLINE void pay(Velocities& v) {
        apply(v, owed, splat<F>(1));
        owed = Jacobian<N, F>{};
    }

    TUMBLE_INLINE void warm_start(const Solve<N>& solve) {
        Velocities v(solve.bodies.velocity, slots);
        pay(v);
        v.store(solve.bodies.velocity, slots);
    }

    // Returns whether `close` may have work to do.
    TUMBLE_INLINE bool relax(const Solve<N>& solve, const JointKind& kind) {
        follow_bodies(solve, kind);
        sweep<false>(solve, kind);
        for (int i = 0; i < count; ++i) {
            const Row& row = rows()[i];
            total_force += row.jacobian.linear_b * row.total();
            total_torque += (row.jacobian.angular_b - cross(arm_b, row.jacobian.linear_b)) * row.total();
        }
        const float widest = solve.substep.widest_gap;
        return is_pin<N>(kind) && bits(gap_squared > widest * widest);
    }

    // A blow on a light limb opens its soft joint faster than more substeps can be had. What a pin
    // gave in this step beyond `widest_gap` is taken back by shifting its bodies about their common
    // centre of mass. Far more than that is an overload, and shifting would drag them through walls.
    // Returns whether anything moved.
    TUMBLE_INLINE bool close(const Solve<N>& solve, const JointKind& kind) {
        if (!is_pin<N>(kind)) return false;
        const F widest = splat<F>(solve.substep.widest_gap);
        Motions<N, F, true> moved(solve.bodies.displacement, slots);
        const Vec<N, F> gap = gap_at_rest + relative_linear(moved);
        const F size = length(gap), excess = size - max(length(start.gap), widest);
        const auto is_open = (excess > widest * 0.02f) & (excess < widest * 16.0f);
        if (!bits(is_open)) return false;
        const F share = select(is_open, excess * inverse_or_zero(size), F{});
        for (int k = 0; k < N; ++k) {
            const F push = gap[k] * share * inverse_or_zero(inverse_mass_a[k] + inverse_mass_b[k]);
            moved.a.linear[k] += inverse_mass_a[k] * push, moved.b.linear[k] -= inverse_mass_b[k] * push;
        }
        moved.store(solve.bodies.displacement, slots);
        return true;
    }

    TUMBLE_INLINE void store(const Solve<N>& solve, const Bundle& bundle, const JointKind& kind) {
        const auto block = [&](Index lane) {
            return solve.joints + bundle.lanes[min(lane, bundle.count - 1)].id;
        };
        const F per_dt = splat<F>(solve.substep.per_dt), per_h = splat<F>(solve.substep.per_h);
        JointReaction<F> reaction{};
        reaction.force = padded(total_force * per_dt + Vec<N, F>{});
        if constexpr (N == 3) {
            reaction.torque = total_torque * per_dt + Vec<3, F>{};
        } else {
            reaction.torque.z = total_torque * per_dt + 0.0f;
        }
        for (int i = 0; i < count; ++i) {
            if (!(kind.features[coordinates[i]] & (feature::lock | feature::hard_limits))) continue;
            const float arm = coordinate::is_angle(coordinates[i]) ? 0.25f * solve.substep.metre : 1;
            const CoordinateLoads<F>& x = rows()[i].impulse;
            const F load = min(abs(x.limit), abs(x.limit + x.spring));
            reaction.strain = max(reaction.strain, load * inverse_or_zero(rows()[i].mass) * arm);
        }
        scatter<F>(reaction, [&](int lane) { return &block(lane)->reaction; });
        plain_impulses();
        for (int i = 0; i < count; ++i) {
            const CoordinateLoads<F>& x = rows()[i].impulse;
            CoordinateLoads<F> force{x.limit * per_h + 0.0f, x.spring * per_h + 0.0f, x.motor * per_h + 0.0f,
                                     x.friction * per_h + 0.0f};
            const auto loads = [&](int lane) { return block(lane)->loads + coordinates[i]; };
            if (const Substep& s = solve.substep; s.trust < 1) {
                auto kept = gather<F, CoordinateLoads<F>>(loads);
                s.remember(kept.limit, force.limit), s.remember(kept.spring, force.spring);
                s.remember(kept.motor, force.motor), s.remember(kept.friction, force.friction);
                force = kept;
            }
            scatter<F>(force, loads);
        }
    }
};

}  // namespace tumble
