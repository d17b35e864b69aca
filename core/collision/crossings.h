// Finds that a shell (geometry/shell.h) lies partly through another surface, and its way out.
//
// A shell is thinner than a hard blow or a heavy load sinks in, so surfaces do cross. The pieces on the two
// sides of a crossing would then push opposite ways, and hold it there for good.
#pragma once

#include <optional>

#include "geometry/shape.h"

namespace tumble {

// Notes whether any pair of pieces has crossed. Only a shell and a surface can.
template <int N>
class Crossings {
  public:
    Crossings(const Shape<N>& a, const Shape<N>& b) {
        const auto is_surface = [](const Shape<N>& s) { return s.envelope || (s.has_pieces && !s.is_solid); };
        if ((a.envelope || b.envelope) && is_surface(a) && is_surface(b))
            depth_ = (a.pieces.skin + b.pieces.skin) * (1 - 1e-6);
    }

    void add(double distance) { any_ |= depth_ > 0 && distance <= -depth_; }
    bool any() const { return any_; }

  private:
    double depth_ = 0;  // m, at which the surfaces inside the skins touch; 0 if they cannot cross.
    bool any_ = false;
};

// How far `exit_from_crossing` may go past the place where the crossing ends, in m.
template <int N>
double exit_overshoot(const Shape<N>& a, const Shape<N>& b) {
    return a.pieces.skin + b.pieces.skin;
}

// Nearly the shortest displacement of b after which it crosses a nowhere, if there is one within `farthest`
// metres. `guess` is a likely direction, or zero.
template <int N>
std::optional<Vec<N>> exit_from_crossing(const Shape<N>& a, const Shape<N>& b, const Frame<N>& b_in_a,
                                         const Vec<N>& guess, double farthest);

}  // namespace tumble
