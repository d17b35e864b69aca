#include "collision/crossings.h"

#include <algorithm>
#include <vector>

#include "base/instantiate.h"
#include "base/tuning.h"
#include "geometry/dimensions.h"

namespace tumble {
namespace {

// Tests whether two surfaces cross, for many displacements of b.
template <int N>
class CrossingTest {
  public:
    CrossingTest(const Shape<N>& a, const Shape<N>& b, const Frame<N>& b_in_a)
        : a_(a), b_(b), b_in_a_(b_in_a), depth_((a.pieces.skin + b.pieces.skin) * tuning::exit_overlap) {}

    bool is_clear(const Vec<N>& shift) {
        Frame<N> frame = b_in_a_;
        frame.origin += shift;
        const auto crosses = [&](const Convex<N>& of_a, const Convex<N>& of_b) {
            return signed_distance<N>(of_a, of_b, frame, {}, 0).distance <= -depth_;
        };
        for (auto pair = witnesses_.begin(); pair != witnesses_.end(); ++pair) {
            if (!crosses(a_.piece(pair->first), b_.piece(pair->second))) continue;
            std::rotate(witnesses_.begin(), pair, pair + 1);
            return false;
        }
        bool is_crossed = false;
        b_.pieces_in(transformed(inverse(frame), a_.core), [&](const Convex<N>& of_b, Index index_b) {
            if (is_crossed) return;
            a_.pieces_in(bounds_of(of_b, frame), [&](const Convex<N>& of_a, Index index_a) {
                if (is_crossed || !crosses(of_a, of_b)) return;
                is_crossed = true;
                witnesses_.insert(witnesses_.begin(), {index_a, index_b});
            });
        });
        return !is_crossed;
    }

  private:
    const Shape<N>&a_, &b_;
    Frame<N> b_in_a_;
    double depth_;  // m
    // The pairs of pieces that crossed in earlier tests, latest first. They settle most of the later tests.
    std::vector<std::pair<Index, Index>> witnesses_;
};

// Adds the directions to the surface of a lattice of 5 points a side: 16 in 2D, and 98 in 3D.
template <int N>
void add_lattice_directions(std::vector<Vec<N>>& directions) {
    for (int code = 0; code < (N == 3 ? 125 : 25); ++code) {
        Vec<N> point{};
        for (int k = 0, rest = code; k < N; ++k, rest /= 5) point[k] = rest % 5 - 2;
        if (length_squared(point) >= 4) directions.push_back(unit(point));
    }
}

}  // namespace

template <int N>
std::optional<Vec<N>> exit_from_crossing(const Shape<N>& a, const Shape<N>& b, const Frame<N>& b_in_a,
                                         const Vec<N>& guess, double farthest) {
    CrossingTest<N> test(a, b, b_in_a);
    std::vector<Vec<N>> directions;
    if (length_squared(guess) > 0) directions.push_back(unit(guess));
    add_lattice_directions(directions);
    std::optional<Vec<N>> exit;
    for (double reach = a.pieces.skin + b.pieces.skin; !exit && reach < 2 * farthest; reach *= 2) {
        double distance = reach;
        for (const Vec<N>& direction : directions) {
            for (; distance > reach / 4 && test.is_clear(direction * distance);
                 distance *= tuning::exit_precision)
                exit = direction * distance;
        }
    }
    if (!exit) return exit;
    // Manifolds are then sought as far as it may overshoot, and each piece pairs with all that are so near.
    Vec<N> crossed = *exit * tuning::exit_precision;
    while (length(*exit - crossed) > exit_overshoot(a, b)) {
        const Vec<N> middle = (crossed + *exit) * 0.5;
        (test.is_clear(middle) ? *exit : crossed) = middle;
    }
    return exit;
}

TUMBLE_INSTANTIATE(exit_from_crossing);

}  // namespace tumble
