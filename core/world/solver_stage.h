// The solver's stage of the step: what the solver asks of the worlds whose bodies it moves.
#pragma once

#include "dynamics/workspace.h"

namespace tumble {

// A body or a manifold in its world.
template <int N>
struct Source {
    World<N>* world;
    Index index;
};

// Where the solver's bodies, manifolds and links come from: `only` one world, or else the several that a
// multi-world solver has merged.
template <int N>
struct Sources {
    World<N>* only = nullptr;
    std::vector<Source<N>> bodies, manifolds;
    std::vector<Index> edges;  // The place of each in its own world's graph.
    std::vector<Manifold<N>> merged_manifolds;
    std::vector<Index> own_bodies, own_edges;  // Of the last call of `own`.

    Source<N> body(Index index) const { return only ? Source<N>{only, index} : bodies[index]; }

    // It first brings the world's record up to date.
    Source<N> manifold(Index id) const {
        if (only) return {only, id};
        manifolds[id].world->manifolds[manifolds[id].index] = merged_manifolds[id];
        return manifolds[id];
    }

    // Numbers them as their world does.
    IslandMembers own(IslandMembers members) {
        if (only) return members;
        own_bodies.clear();
        own_edges.clear();
        for (Index body : members.bodies) own_bodies.push_back(bodies[body].index);
        for (Index edge : members.edges) own_edges.push_back(edges[edge]);
        members.bodies = own_bodies;
        members.edges = own_edges;
        return members;
    }
};

template <int N>
void conclude_solve(World<N>& world, double dt);

template <int N>
void solve(World<N>& world, TaskGroup& tasks, const SolverSettings& settings);

template <int N>
void solve_merged(Solver<N>& solver, const InstructionSet& simd, Graph& graph, Sources<N>& sources, const SolverSettings& settings);

}  // namespace tumble
