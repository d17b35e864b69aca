// Takes characters through an island's substeps (systems/walker.h).
#pragma once

#include "systems/soft/part.h"
#include "systems/walker.h"

namespace tumble::soft {

template <int N>
class Walkers {
  public:
    // Frees the proxies of the characters that the parts may hinder.
    void load(const World<N>& world, std::span<const Part<N>> parts, RigidModel<N>& model,
              const Vec<N>& origin, double dt, float h);

    // Call before and after the contacts of each substep are solved.
    void accelerate(std::span<ContactRow> rows);
    void steer();

    // Makes their proxies kinematic again.
    std::vector<Walker<N>> finish();

  private:
    struct Member : Walker<N> {
        Index proxy;
        bool leans = false;  // Something presses on it above its feet.
    };

    void grip(Member& walker, std::span<ContactRow> rows) const;

    const World<N>* world_;
    RigidModel<N>* model_;
    double h_, elapsed_;
    std::vector<Member> walkers_;
    std::vector<Index> wearers_;  // By part: the body that holds all its pins, or `none`.
};

// The touches of the bodies that took part in this step, by id. The others keep their own.
template <int N>
using NewTouches = std::unordered_map<Id, const std::vector<Touch<N>>*>;

// Both arguments must outlast the result.
template <int N>
SoftSurroundings<N> surroundings_of_walkers(const World<N>& world, const NewTouches<N>& touches);

}  // namespace tumble::soft
