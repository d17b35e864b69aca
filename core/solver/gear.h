// A gear. It may touch four bodies, so it takes the overflow colour and is solved on its own.
#pragma once

#include "solver/data.h"

namespace tumble {

template <int N>
struct GearRows {
    GearStart<N> start;
    Index slots[4];
    Angular<N, float> response[4];
    float mass, impulse, error, total, time;

    TUMBLE_INLINE void prepare(const Solve<N>& solve, const JointBlock<N>& block) {
        start = block.gear;
        float k = 0;
        for (int i = 0; i < start.count; ++i) {
            slots[i] = solve.slot_of_body[start.bodies[i]];
            response[i] = solve.bodies.inverse_mass[slots[i]].angular * start.levers[i];
            k += dot(start.levers[i], response[i]);
        }
        mass = inverse_or_zero(k);
        impulse = block.loads[0].limit * solve.substep.h;
        error = start.error, total = time = 0;
    }

    TUMBLE_INLINE float sum(const Motion<N>* rows) const {
        float result = 0;
        for (int i = 0; i < start.count; ++i) result += dot(start.levers[i], rows[slots[i]].angular);
        return result;
    }

    TUMBLE_INLINE void apply(const Solve<N>& solve, float amount) const {
        for (int i = 0; i < start.count; ++i) solve.bodies.velocity[slots[i]].angular += response[i] * amount;
    }

    TUMBLE_INLINE void sweep(const Solve<N>& solve, Softness soft) {
        const float rate = sum(solve.bodies.velocity) + start.driven_rate;
        const float next = (impulse - mass * (rate + error * soft.rate)) * soft.mass_scale;
        apply(solve, next - impulse);
        impulse = next;
    }

    TUMBLE_INLINE void relax(const Solve<N>& solve) {
        time += solve.substep.h;
        error = start.error + sum(solve.bodies.displacement) + start.driven_rate * time;
        sweep(solve, {0, 1, 0});
        total += impulse;
    }

    // The world turns the torque onto the first wheel's axis.
    TUMBLE_INLINE void store(const Solve<N>& solve, JointBlock<N>& block) const {
        solve.substep.remember(block.loads[0].limit, impulse * solve.substep.per_h + 0.0f);
        block.reaction.torque = {0, 0, total * solve.substep.per_dt + 0.0f};
        block.reaction.strain = abs(impulse) * inverse_or_zero(mass) * 0.25f * solve.substep.metre;
    }
};

}  // namespace tumble
