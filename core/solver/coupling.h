// Chooses the subsystems of a heap: the sets of bodies that are solved directly, between its sweeps.
//
// A sweep passes on only about as much impulse as the lighter body of a contact can take. So it would let a
// joint open, and a heavy thing sink into light ones and spring back. Bodies are therefore united by
//
// - their joints;
// - their overloaded contacts;
// - lying near something that far outweighs all that it touches, until they match its mass.
//
// The last two stop at a subsystem with `most_contacts`, or with a few jointed things.
#pragma once

#include <vector>

#include "solver/graph.h"

namespace tumble {

class Coupling {
  public:
    // Bodies are known by their place in graph.awake. `heavy_masses` has what counts as heavy in each one's
    // heap, or zero for a body that is in none.
    void find(const Graph& graph, const std::vector<float>& heavy_masses, Index most_contacts);

    // The first body of its subsystem, or none if it is in none.
    Index subsystem_of(Index place) {
        const Index first = set_of(place);
        return sets_[first].is_subsystem ? first : none;
    }

  private:
    struct Set {
        Index parent, next;  // `next` goes round its members.
        Index link_ends;
        float mass, touched_mass;  // kg
        Index assemblies;          // Sets of bodies that joints unite.
        bool is_subsystem;
    };

    Index set_of(Index place);
    void unite(Index a, Index b);
    bool have_room(Index a, Index b) const;
    void list_neighbours(const Graph& graph);
    void take_in_neighbours(Index place, float wanted_mass);

    std::vector<Set> sets_;
    std::vector<Index> starts_, neighbours_, queue_;
    std::vector<std::pair<Index, float>> heavy_;  // With the mass that each wants round it.
    Index most_link_ends_ = 0;
};

}  // namespace tumble
