// Takes an island's contacts, pins and rigid rows through one substep, in as many rounds as they need.
#pragma once

#include "systems/soft/contact_set.h"

namespace tumble::soft {

template <int N>
class ContactSolver {
  public:
    // The arguments must last for the step.
    void begin(const World<N>& world, ContactSet<N>& contacts, std::span<PinRow> pins, RigidModel<N>& model,
               const VertexPass& pass);

    // The stages of a substep. The last comes after the vertices have met their planes.
    void warm_start();
    void solve(Index least_rounds);
    void forget_impacts();

  private:
    // What a rigid body's contacts give the soft bodies in a substep, and the mass of those vertices.
    struct Load {
        Float4 impulse{};
        float mass = 0;
    };

    struct Support {
        Index vertex;
        Float4 force;
    };

    void sum_loads(std::vector<Load>& loads) const;

    const World<N>* world_;
    ContactSet<N>* contacts_;
    std::span<PinRow> pins_;
    RigidModel<N>* model_;
    VertexPass pass_;
    std::vector<Load> loads_before_, loads_after_;  // By proxy.
    std::vector<Float4> impulses_before_;
    std::vector<Support> supports_before_;
};

}  // namespace tumble::soft
