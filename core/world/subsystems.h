// Hands a world's bodies and constraints to the direct solver, and takes the results back.
// subsystems.cpp has the code, so that little else depends on the direct solver.
#pragma once

#include "state/world.h"

namespace tumble {

// Takes an island through the step, and finishes its bodies and constraints.
template <int N>
void solve_directly(World<N>& world, const IslandMembers& members, const SolverSettings& settings, WorkerOutput<N>& output);

// A subsystem inside a heap. It takes turns with the sweeps, whose impulses it meets as outside forces.
template <int N>
class CoupledSubsystem {
  public:
    CoupledSubsystem();
    CoupledSubsystem(CoupledSubsystem&&) noexcept;
    ~CoupledSubsystem();

    // Call when the sweeps' rows are loaded and warm. `slots` is by body.
    void begin(World<N>& world, const IslandMembers& members, const SolverSettings& settings,
               const Substep& substep, const BodyRows<N>& rows, const Index* slots);
    // Call when the sweeps have moved the bodies. It moves its own afresh.
    void advance();
    // Call between the rounds of a firm heap. It spreads what they did to its bodies through its joints, so
    // that they feel all of its mass.
    void respond(bool has_moved);
    // Leaves its bodies' results in the sweeps' rows, and finishes its constraints.
    void finish(WorkerOutput<N>& output);

  private:
    struct Parts;
    std::unique_ptr<Parts> parts_;
};

}  // namespace tumble
