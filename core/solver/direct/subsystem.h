// A subsystem: a set of bodies whose constraints are all solved together, by the direct solver.
//
// This is its data, and the entry points that take it through a step. Those are compiled for each
// instruction set, and allocate nothing.
#pragma once

#include "solver/direct/contact_rows.h"
#include "solver/direct/coordinate_rows.h"
#include "solver/direct/gear_rows.h"
#include "solver/direct/ordering.h"
#include "solver/direct/sway_rows.h"

namespace tumble {

template <int N>
struct Subsystem : Rows<N> {
    LargeVector<DirectContact<N>> contacts;
    LargeVector<DirectJoint<N>> joints;
    LargeVector<CoordinateRows<N>> coordinates;
    LargeVector<GearRow<N>> gears;
    LargeVector<SwayRows<N>> sways;

    Substep substep{};
    double size = 1;           // Scales its tolerances: a metre, or less for a small subsystem. m
    bool has_loops = false;    // Of joints, whose locks may then be redundant.
    bool is_anchored = false;  // A joint ties it to something that is not dynamic.
    bool may_bounce = false, may_break = false;

    // The integrator's own.
    ConstraintSystem<N> system{};
    LargeVector<Twist<N>> start_velocity, trend, masses, free_velocity, step, inverse_pivots;
    LargeVector<MatrixBlock<N>> diagonal_blocks, lower_blocks;
    LargeVector<bool> is_filled;
    bool has_flywheels = false;         // Its bodies may have them, as far as their loads ask.
    double time = 0;                    // Since the step began. s
    double last_drift = 0;              // Since the last kick, whose second half is still owed. s
    double moved_since_linearized = 0;  // By any body, in radians or in the subsystem's radius.
    double accurate_substep = 0;        // s
    double held_splits = 1;             // Of a substep, to be rounded up.
    double kinetic_energy = 0;          // Of its motion within itself, if it is not anchored. J
    double surplus = 0;                 // The work of its locks and stops, in the kicks of split substeps. J
    double contact_force = 0, least_contact_force = 0;  // Of all contacts: in the last kick, and in any. N

    // The least kinetic energy at which its motion is worth following closely. J
    TUMBLE_INLINE double visible_energy() const {
        return this->mass * size * this->metre * (tuning::visible_speed * tuning::visible_speed / 2);
    }

    void clear() {
        const auto empty = [](auto&... lists) { (lists.resize_unset(0), ...); };
        empty(this->groups, this->states, this->jacobians, contacts, joints, coordinates, gears, sways);
        has_loops = is_anchored = may_bounce = may_break = false;
    }

    // Makes room for this many bodies, and for idle ones after them.
    void resize_bodies(std::size_t count) {
        const auto resize = [&](auto&... lists) { (lists.resize_unset((count + 3) / 4 * 4), ...); };
        resize(this->bodies, this->now, this->trial, this->trial_motion, this->velocity);
        resize(start_velocity, trend, masses, free_velocity, step, inverse_pivots);
    }

    // Call when its bodies and rows are all there.
    void allocate(const Ordering& ordering) {
        diagonal_blocks.resize_unset(this->dynamic_count);
        lower_blocks.resize_unset(ordering.lower_block_count());
        is_filled.resize_unset(ordering.lower_block_count());
        system = {
            this->dynamic_count,  masses.data(),          free_velocity.data(),       this->velocity.data(),
            step.data(),          this->groups.data(),    Index(this->groups.size()), this->jacobians.data(),
            ordering.pattern(),   diagonal_blocks.data(), lower_blocks.data(),        is_filled.data(),
            inverse_pivots.data()};
    }
};

template <int N>
struct DirectKernels {
    void (*begin)(Subsystem<N>&);
    // Call after adding contacts.
    void (*linearize)(Subsystem<N>&);
    // Takes one of the world's substeps, or a stride of one, of this many seconds.
    void (*advance)(Subsystem<N>&, double);
    // Replaces the impulses in `step` with the velocities that they would cause.
    void (*respond)(Subsystem<N>&);
    // Until the next solve, `respond` then heeds the locks alone.
    void (*factor_locks)(Subsystem<N>&);
    // Solves the last kick again with the velocities in `step` added to the forces' part, and replaces them
    // with the change that results. If told to, it begins the kick of the coming substep instead.
    void (*amend_kick)(Subsystem<N>&, bool);
    // Takes the substep with that kick.
    void (*advance_amended)(Subsystem<N>&);
    // Moves the bodies by `step`.
    void (*displace)(Subsystem<N>&);
    // Moves the bodies out of errors of position.
    void (*project_positions)(Subsystem<N>&);
    // Brings the velocities to the same moment as the positions.
    void (*synchronize)(Subsystem<N>&);
};

struct DirectInstructionSet {
    DirectKernels<2> in_2d;
    DirectKernels<3> in_3d;
};

namespace direct_simd {
extern const DirectInstructionSet sse2, avx2, neon, portable;
}  // namespace direct_simd

}  // namespace tumble
