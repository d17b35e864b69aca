// The solver stage of the step: connects the solver to the worlds whose bodies it moves.
#pragma once

#include "dynamics/workspace.h"

namespace tumble {

// A body or a manifold in its world.
template <int N>
struct Source {
    World<N>* world;
    Index index;
};

// Maps the solver's bodies, manifolds and graph edges to their worlds. There is `only` one, or else the
// several that the multi-world solver (batch.cpp) has merged.
template <int N>
struct Sources {
    World<N>* only = nullptr;
    std::vector<Source<N>> bodies, manifolds;
    std::vector<Index> edges;  // The place of each in its own world's graph.
    std::vector<Manifold<N>> merged_manifolds;
    std::vector<Index> own_bodies, own_edges;  // Of the last call of `own`.

    Source<N> body(Index index) const { return only ? Source<N>{only, index} : bodies[index]; }

    // With merged worlds, this first copies the solver's manifold back to its world.
    Source<N> manifold(Index id) const {
        if (only) return {only, id};
        manifolds[id].world->manifolds[manifolds[id].index] = merged_manifolds[id];
        return manifolds[id];
    }

    // Translates an island's members to their own world's indices.
    IslandMembers own(IslandMembers members) {
        if (only) return members;
        clear_each(own_bodies, own_edges);
        for (Index body : members.bodies) own_bodies.push_back(bodies[body].index);
        for (Index edge : members.edges) own_edges.push_back(edges[edge]);
        members.bodies = own_bodies;
        members.edges = own_edges;
        return members;
    }
};

// The serial part after the solve: applies what the workers have collected.
template <int N>
void conclude_solve(World<N>& world, double dt);

// Solves one world, and concludes the solve.
template <int N>
void solve(World<N>& world, TaskGroup& tasks, const SolverSettings& settings);

// Solves merged worlds on this thread. Call `conclude_solve` for each afterwards.
template <int N>
void solve_merged(Solver<N>& solver, const InstructionSet& simd, Graph& graph, Sources<N>& sources,
                  const SolverSettings& settings);

}  // namespace tumble
