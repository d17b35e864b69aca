// Runs the direct solver on a world's bodies and constraints, either alone or coupled to the iterative
// solver. Only subsystems.cpp includes the direct solver's Subsystem, so that little else depends on it.
#pragma once

#include "dynamics/workspace.h"

namespace tumble {

// Takes an island through the whole step, and stores the results in its bodies and constraints.
template <int N>
void solve_directly(World<N>& world, const IslandMembers& members, const SolverSettings& settings,
                    WorkerOutput<N>& output);

// A subsystem inside a heap, which is a large island that always takes the iterative solver. The two solvers
// alternate, and the subsystem takes the iterative solver's impulses as external forces.
template <int N>
class CoupledSubsystem {
  public:
    CoupledSubsystem();
    CoupledSubsystem(CoupledSubsystem&&) noexcept;
    ~CoupledSubsystem();

    // Call when the iterative solver's rows are loaded and warm-started. `slots` is by body.
    void begin(World<N>& world, const IslandMembers& members, const SolverSettings& settings,
               const Substep& substep, const BodyRows<N>& rows, const Index* slots);
    // Call when the iterative solver has moved the bodies. It replaces the motion of its own bodies.
    void advance();
    // Call between the iterations of a firm heap (solver/firm.h). It spreads their impulses through its
    // joints, so that the contacts feel all of its mass.
    void respond(bool has_moved);
    // Leaves its bodies' results in the iterative solver's rows, and stores those of its constraints.
    void finish(WorkerOutput<N>& output);

  private:
    struct Parts;
    std::unique_ptr<Parts> parts_;
};

}  // namespace tumble
