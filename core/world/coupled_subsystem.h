// A subsystem inside a heap, which is a large island that always takes the iterative solver. The two solvers
// alternate.
#pragma once

#include "world/subsystem_loader.h"

namespace tumble {

// The iterative solver gives a subsystem's bodies impulses, which it takes as forces that last for the
// substep.
//
// A subsystem that only lies in a heap is assumed to keep its velocity, apart from changes to those impulses.
// Only its locks respond to the changes, which needs no new factorisation. Against a contact or a limit that
// was merely assumed to hold, the iterative solver would build up an impulse that throws the bodies when it
// lets go.
//
// A "carrier" is a subsystem that holds the heap up. The heap would bob if it did not feel the carrier's
// ropes, motors and supports. So each of a carrier's two kicks is solved again after every iteration, and
// takes the changes as impulses in that kick, just as the heap does.
template <int N>
class CoupledSubsystem {
  public:
    // Call when the iterative solver's rows are loaded and warm-started. `slots` is by body.
    void begin(World<N>& world, const IslandMembers& members, const SolverSettings& settings,
               const Substep& substep, const BodyRows<N>& rows, const Index* slots) {
        kernels_ = &direct_kernels(world);
        rows_ = rows;
        is_ready_ = false;
        loader_.load(world, members, settings.dt, substep);
        couplings_.resize_unset(members.bodies.size());
        for (Index i = 0; i < members.bodies.size(); ++i) {
            const Index slot = slots[loader_.bodies[i]];
            SubsystemBody<N>& body = loader_.subsystem.bodies[i];
            body.has_torque = true;
            couplings_[i] = {body.acceleration,      body.angular_acceleration, rows.velocity[slot],
                             rows.second_half[slot], rows.velocity[slot],       slot};
            rows.acceleration[slot] = rows.second_half[slot] = {};
            if constexpr (N == 3) rows.gyroscope[slot].active = 0;
        }
        is_carrier_ = carries();
        kernels_->begin(loader_.subsystem);
    }

    // Call when the iterative solver has moved the bodies. It replaces the motion of its own bodies.
    void advance() {
        Subsystem<N>& subsystem = loader_.subsystem;
        for (Index i = 0; i < couplings_.size(); ++i) {
            auto& c = couplings_[i];
            const Motion<N>&now = rows_.velocity[c.slot], &before = rows_.unconstrained[c.slot];
            // The iterative solver repeats a change to its impulses in every later substep, half of it after
            // the move.
            const Motion<N>& after_move = rows_.second_half[c.slot];
            if (is_carrier_) {
                c.change = loader_.twist_of(i, now - after_move - c.spread);
                set_force(i, c.iterated + after_move + after_move);
            } else {  // What it did since the last `advance` is applied once, as a correction.
                set_force(i, c.iterated + (now - c.written));
            }
            c.iterated = c.iterated + (now - before);
        }
        if (is_carrier_) {
            respond_by_kick(false);
            kernels_->advance_amended(subsystem);
        } else {
            kernels_->advance(subsystem, subsystem.substep.h);
        }
        kernels_->synchronize(subsystem);
        write();
    }

    // Call between the iterations of a firm heap (solver/firm.h). It spreads their impulses through its
    // joints, so that the contacts feel all of its mass.
    void respond(bool has_moved) {
        Subsystem<N>& s = loader_.subsystem;
        if (s.joints.size() == 0) return;
        for (Index i = 0; i < s.dynamic_count; ++i) {
            auto& c = couplings_[i];
            c.change = loader_.twist_of(i, rows_.velocity[c.slot] - c.spread);
        }
        is_carrier_ ? respond_by_kick(has_moved) : respond_by_locks();
        for (Index i = 0; i < s.dynamic_count; ++i) {
            auto& c = couplings_[i];
            const Motion<N> reaction = loader_.motion_of(i, s.delta[i] - c.change);
            // All three change alike, so that `advance` does not mistake the joints' impulses for the
            // contacts'.
            for (Motion<N>* velocity : {&rows_.velocity[c.slot], &rows_.unconstrained[c.slot], &c.written})
                *velocity = *velocity + reaction;
            c.spread = rows_.velocity[c.slot];
            if (is_carrier_ && has_moved) c.written = c.spread;
        }
    }

    // Leaves its bodies' results in the iterative solver's rows, and stores those of its constraints.
    void finish(WorkerOutput<N>& output) {
        if (is_carrier_) respond(true);  // To the last iteration, for which no later kick is left.
        Subsystem<N>& subsystem = loader_.subsystem;
        for (Index i = 0; i < couplings_.size(); ++i)
            subsystem.velocity[i] +=
                loader_.twist_of(i, rows_.velocity[couplings_[i].slot] - couplings_[i].written);
        kernels_->project_positions(subsystem);
        kernels_->synchronize(subsystem);
        write();
        loader_.store(output);
    }

  private:
    struct Coupling {
        Double4 acceleration, angular_acceleration;  // Without the iterative solver's.
        Motion<N> written;                           // The velocity that the subsystem has accounted for.
        Motion<N> iterated;  // The iterative solver's change to the velocity in a substep.
        Motion<N> spread;    // The velocity when those impulses were last spread through the joints.
        Index slot;
        Twist<N> change{};  // Since then.
    };

    // Whether it holds the heap up, or against something.
    bool carries() const {
        const Subsystem<N>& s = loader_.subsystem;
        Double4 load{}, weight{};
        for (Index i = 0; i < s.dynamic_count; ++i) {
            load += s.bodies[i].mass.linear() * in_space(couplings_[i].iterated.linear) / double(s.substep.h);
            weight += s.bodies[i].mass.linear() * couplings_[i].acceleration;
        }
        return s.joints.size() > 0 && (s.is_anchored || length(load) > tuning::outweighing * length(weight));
    }

    // `change` is the change in velocity that the iterative solver's force makes in a substep.
    void set_force(Index i, const Motion<N>& change) {
        SubsystemBody<N>& body = loader_.subsystem.bodies[i];
        const double h = loader_.subsystem.substep.h;
        body.acceleration = couplings_[i].acceleration + in_space(change.linear) / h;
        body.angular_acceleration = couplings_[i].angular_acceleration + in_space(change.angular) / h;
    }

    void write() {
        for (Index i = 0; i < couplings_.size(); ++i) {
            const BodyResult<N> result = loader_.result_of(i);
            const Index slot = couplings_[i].slot;
            rows_.velocity[slot] = rows_.unconstrained[slot] = couplings_[i].written = couplings_[i].spread =
                result.velocity;
            rows_.displacement[slot] = result.displacement;
            rows_.turn[slot].rotation = result.turn;
        }
        is_ready_ = false;
    }

    // Sets the subsystem's `delta` to its locks' response to the couplings' changes.
    void respond_by_locks() {
        Subsystem<N>& s = loader_.subsystem;
        if (!std::exchange(is_ready_, true)) kernels_->factor_locks(s);
        for (Index i = 0; i < s.dynamic_count; ++i) s.delta[i] = s.bodies[i].mass * couplings_[i].change;
        kernels_->respond(s);
    }

    void respond_by_kick(bool has_moved) {
        Subsystem<N>& s = loader_.subsystem;
        const bool begins = !has_moved && !std::exchange(is_ready_, true);
        for (Index i = 0; i < s.dynamic_count; ++i) {
            s.delta[i] = couplings_[i].change;
            if (begins) set_force(i, couplings_[i].iterated);
        }
        kernels_->amend_kick(s, begins);
    }

    SubsystemLoader<N> loader_;
    const DirectKernels<N>* kernels_;
    LargeVector<Coupling> couplings_;
    BodyRows<N> rows_;
    bool is_carrier_;
    bool is_ready_;  // It can respond before the move and, unless it is a carrier, after it too.
};

}  // namespace tumble
