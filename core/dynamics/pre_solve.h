// The pre-solve hook, which lets the user veto a pair's contact or change its surface for one step.
//
// A pair is asked at most once in a step, on the stepping thread and in a fixed order: after the narrow
// phase if it has manifolds, or else at its first impact.
#pragma once

#include "state/world.h"

namespace tumble {

template <int N>
bool wants_pre_solve(const World<N>& world, const Collider<N>& a, const Collider<N>& b) {
    return ((a.listens | b.listens) & pre_solve_bit) && world.pre_solve;
}

// What the hook has said of these colliders in this step, or null.
template <int N>
const PreSolveAnswer<N>* pre_solve_answer(const World<N>& world, Index a, Index b) {
    if (world.pre_solve_answers.empty()) return nullptr;
    const auto found = world.pre_solve_answers.find(pair_key(a, b));
    return found == world.pre_solve_answers.end() ? nullptr : &found->second;
}

// Whether the solve had to do without the pair, because the hook had vetoed it or was yet to be asked.
template <int N>
bool is_left_to_impacts(const World<N>& world, Index a, Index b) {
    if (!wants_pre_solve(world, world.collider(a), world.collider(b))) return false;
    const PreSolveAnswer<N>* answer = pre_solve_answer(world, a, b);
    return !answer || !answer->rules.is_enabled || answer->is_for_impact;
}

// Calls the hook and records its answer. `manifold` gives the rules that hold unless it changes them.
template <int N>
const PreSolveAnswer<N>& ask_pre_solve(World<N>& world, Index a, Index b, const Manifold<N>& manifold,
                                       PreSolve<N> question, bool is_for_impact);

// Gives a manifold of these colliders the rules that the hook has set for them, if it has.
template <int N>
void apply_pre_solve(const World<N>& world, Index a, Index b, Manifold<N>& manifold);

// Call after the narrow phase.
template <int N>
void run_pre_solve(World<N>& world);

}  // namespace tumble
