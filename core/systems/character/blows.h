// Finds what a character cannot stand firm against: a blow, or a lasting push.
#pragma once

#include "systems/character/character.h"

namespace tumble {

// The mass with which it takes a blow. kg
template <int N>
double mass_in_blows(const Character<N>& character);

// The velocity of the ground under it, or zero in the air.
template <int N>
Vec<N> ground_velocity(const State<N>& world, const Character<N>& character);

// The moving dynamic bodies of a world, at the start of a step.
template <int N>
class Strikers {
  public:
    Strikers(const State<N>& world, double dt);

    // The travel in this step of the fastest body that may knock the character, in m, or zero if there is
    // none. It errs towards a blow, since the solver finds out whether there is one.
    Vec<N> threat_to(const Character<N>& character) const;

  private:
    double travel_of(const Body<N>& body) const;
    // The direction in which the collider moves where it strikes, or zero if it does not.
    Vec<N> blow_of(const Collider<N>& other, const Character<N>& character) const;

    const State<N>& world_;
    double look_ahead_;  // s
    bool has_any_ = false;
    std::vector<Index> fast_;  // Those that a search around a character would miss.
};

extern template class Strikers<2>;
extern template class Strikers<3>;

// Whether what has been leaning on it pushed harder, in the last step, than it can hold.
template <int N>
bool is_overpowered(const State<N>& world, const Character<N>& character);

}  // namespace tumble
