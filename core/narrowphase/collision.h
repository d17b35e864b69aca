// All the patches between two shapes over the coming step.
//
// Three things happen beyond touching each pair of pieces:
// - Shapes that will meet within the step are touched where they meet, so that they neither sink
//   in for a frame nor stop at something they would have missed.
// - A contact with an edge buried in a continuous surface is replaced by one with the face.
// - Patches with the same normal are merged.
#pragma once

#include <algorithm>
#include <vector>

#include "narrowphase/patch.h"

namespace tumble {

// A plane that b is known to lie on or above.
template <int N>
struct Floor {
    Vec<N> normal;
    double level;
};

// Everything is in a's frame.
template <int N>
struct Encounter {
    const Shape<N>& a;
    const Shape<N>& b;
    Frame<N> b_in_a;
    Vec<N> motion;  // Of b over the look-ahead, m.
    Vec<N> guess;
    Reach reach;
    const Floor<N>* floors = nullptr;  // From b's contacts with other colliders.
    int floor_count = 0;
    double overrun = 1;  // The solver holds b to a patch's plane for this many times `motion`.
};

template <int N>
class Collision {
  public:
    struct Found {
        Patch<N> patch;
        Vec<N> travel;  // How far b had moved when the patch was made.
        Index piece_a, piece_b;
        double depth;
        bool on_face;
    };

    std::vector<Found> found;
    Vec<N> axis;  // Separates the shapes or is their normal: the next guess.

    // Fills `found`. Returns a lower bound on the distance.
    double run(const Encounter<N>& e) {
        found.clear();
        const bool has_pieces = e.a.has_pieces || e.b.has_pieces;
        double distance = has_pieces ? 2 * e.reach.margin : infinity;
        axis = {};
        if (has_pieces) {
            piece_pairs(e.a, e.b, e.b_in_a, e.motion, distance, [&](auto& a, Index i, auto& b, Index k) {
                distance = min(distance, approach(e, a, i, b, k));
            });
        } else {
            distance = approach(e, e.a.convex, none, e.b.convex, none);
        }
        if (found.size() + e.floor_count > 1) {
            std::sort(found.begin(), found.end(), [](const Found& x, const Found& y) {
                return std::tie(x.depth, x.piece_a, x.piece_b) < std::tie(y.depth, y.piece_a, y.piece_b);
            });
            bury_edges(e);
            merge(e.reach.slop);
        }
        return distance;
    }

    static constexpr double same_normal = 0.999999;  // Cosine of 0.08°.
    // How far above a floor something may stand and still count as flush with it.
    static double flush(double slop) { return 0.4 * slop; }

  private:
    double approach(const Encounter<N>& e, const Convex<N>& a, Index index_a, const Convex<N>& b,
                    Index index_b) {
        Frame<N> frame = e.b_in_a;
        Patch<N> patch;
        const double start = touch(a, b, frame, e.guess, e.reach, patch);
        if (index_a == none && index_b == none) axis = patch.normal;
        double time = 0, distance = start;
        const double end = start < length(e.motion) + e.reach.margin ? e.overrun : 1;
        for (int round = 0; round < 8; ++round) {
            const double closing = -dot(e.motion, patch.normal);
            if (distance < e.reach.slop / 2 || closing * (end - time) <= distance) break;
            time += (distance - e.reach.slop / 8) / closing;
            frame.origin = e.b_in_a.origin + e.motion * time;
            distance = touch(a, b, frame, Vec<N>(patch.normal), e.reach, patch);
        }
        if (patch.count > 0) found.push_back({patch, e.motion * time, index_a, index_b, distance, false});
        return start;
    }

    // If b lies on a floor, then whatever is under that floor cannot be in its way.
    void bury_edges(const Encounter<N>& e) {
        for (Found& f : found) {
            f.on_face = dot(e.a.piece(f.piece_a).face_normal(f.patch.normal), f.patch.normal) > same_normal;
        }
        for (std::size_t i = found.size(); i-- > 0;) {
            Found& f = found[i];
            if (f.on_face && e.floor_count == 0 && !could_be_a_side(i)) continue;
            bool buried = false;
            for (int k = 0; k < e.floor_count && !buried; ++k) buried = bury(e, f, e.floors[k], true);
            for (std::size_t k = 0; k < found.size() && !buried; ++k) {
                const Found& other = found[k];
                if (k == i || other.patch.count == 0 || other.piece_b != f.piece_b) continue;
                const Vec<N>& normal = other.patch.normal;
                // A ridge that b slides along is a floor too, but only against sharply different normals.
                if (!other.on_face && (k > i || dot(normal, f.patch.normal) > 0.98)) continue;
                buried = bury(e, f, {normal, dot(normal, other.patch.points[0].on_a)}, other.on_face);
            }
        }
        std::erase_if(found, [](const Found& f) { return f.patch.count == 0; });
    }

    bool could_be_a_side(std::size_t i) const {
        return std::any_of(found.begin(), found.end(), [&](const Found& other) {
            return dot(other.patch.normal, found[i].patch.normal) < 0.5;
        });
    }

    static bool bury(const Encounter<N>& e, Found& f, const Floor<N>& floor, bool floor_is_face) {
        if (dot(floor.normal, f.patch.normal) > same_normal) return false;
        const double top = floor.level + flush(e.reach.slop);
        for (int i = 0; i < f.patch.count; ++i) {
            if (dot(floor.normal, f.patch.points[i].on_a) > top) return false;
        }
        const Convex<N> a = e.a.piece(f.piece_a);
        const bool wholly = !a.is_plane() && highest(a, floor.normal) <= top;
        if (!wholly && (f.on_face || !floor_is_face)) return false;
        const Vec<N> face = a.face_normal(floor.normal);
        if (dot(face, floor.normal) > 0.5) {
            if (dot(face, f.patch.normal) > same_normal) return false;
            Frame<N> frame = e.b_in_a;
            frame.origin += f.travel;
            touch_face(a, e.b.piece(f.piece_b), frame, face, e.reach, f.patch);
            return f.on_face = true;
        }
        if (wholly) f.patch.count = 0;
        return wholly;
    }

    void merge(double slop) {
        constexpr double alike = 0.9995;  // Cosine of 1.8°.
        for (std::size_t i = 0; i < found.size(); ++i) {
            Found& into = found[i];
            points_.assign(into.patch.points, into.patch.points + into.patch.count);
            const auto absorb = [&](const Found& f) {
                if (dot(f.patch.normal, into.patch.normal) < alike) return false;
                const Vec<N> shift = into.travel - f.travel;
                const double lift = dot(shift, f.patch.normal);
                for (int k = 0; k < f.patch.count; ++k) {
                    const PatchPoint<N>& p = f.patch.points[k];
                    points_.push_back({p.on_a + shift - f.patch.normal * lift, p.separation + lift});
                }
                return true;
            };
            const auto rest = std::remove_if(found.begin() + i + 1, found.end(), absorb);
            if (rest != found.end()) reduce(points_.data(), int(points_.size()), slop, into.patch);
            found.erase(rest, found.end());
        }
    }

    std::vector<PatchPoint<N>> points_;
};

}  // namespace tumble
