// A world: its state, plus the runtime data that is neither copied nor restored with it.
#pragma once

#include <functional>
#include <unordered_map>

#include "state/pre_solve.h"
#include "state/state.h"

namespace tumble {

struct InstructionSet;
struct Probe;
struct SolverSettings;
template <int N>
struct Workspace;

struct Timings {
    double broad_phase, narrow_phase, solver, continuous, soft_bodies, events, step;  // ms
};

template <int N>
struct World : State<N> {
    Id last_id = 0;  // A restored world must not hand out the same ids again.
    int threads = 1;
    const InstructionSet* simd;
    std::unordered_map<Id, std::uint8_t>
        listeners;             // The events that callbacks wait for, by body or collider.
    Index edited_body = none;  // See `finish_edits`.
    bool is_stepping = false;

    // Set only for the length of a step (dynamics/pre_solve.h). The answers are by pair of colliders.
    std::function<void(PreSolve<N>&)> pre_solve;
    std::unordered_map<std::uint64_t, PreSolveAnswer<N>> pre_solve_answers;

    // Of the last step.
    Timings timings{};
    std::vector<Id> runaways;  // Bodies that it had to stop.
    std::vector<Id> broken;    // Joints that it broke.

    std::shared_ptr<Probe> probe;  // Only while it is profiled.
    std::unique_ptr<Workspace<N>> workspace;

    World();
    World(World&&);
    ~World();
};

}  // namespace tumble
