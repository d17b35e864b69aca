// All the patches between two shapes over the coming step.
//
// Three things happen beyond touching each pair of pieces:
// - Shapes that will meet within the step are touched where they meet, so that they neither sink
//   in for a frame nor stop at something they would have missed.
// - A contact with an internal edge of a surface is replaced by one with the face. One that b would run into
//   is known by the pieces around it (internal_edges.h), and one that it only lies near by the floor that it is
//   under.
// - Patches with the same normal are merged.
#pragma once

#include <algorithm>
#include <vector>

#include "collision/internal_edges.h"

namespace tumble {

// A plane that b is known to lie on or above.
template <int N>
struct SupportingFace {
    Vec<N> normal;
    double level;
};

// Everything is in a's frame.
template <int N>
struct PairInput {
    const Shape<N>& a;
    const Shape<N>& b;
    Frame<N> b_in_a;
    Vec<N> motion;  // Of b over the look-ahead, m.
    Vec<N> guess;
    ContactMargins reach;
    const SupportingFace<N>* floors = nullptr;  // From b's contacts with other colliders.
    int floor_count = 0;
    double overrun = 1;  // The solver holds b to a patch's plane for this many times `motion`.
    const Siblings<N>* siblings = nullptr;
    bool is_one_way = false;  // `a` is, so b may be inside it.
    // And not only those that b would run into, because there are no `floors`.
    bool tests_every_edge = false;
    double speed = 0;  // Of b. m/s
    bool tumbles = false;
};

template <int N>
class ShapeCollision {
  public:
    struct Found {
        LocalManifold<N> local;
        Vec<N> travel;  // How far b had moved when the patch was made.
        Index piece_a, piece_b;
        double depth;
        bool on_face;
    };

    std::vector<Found> found;
    Vec<N> axis;  // Separates the shapes or is their normal: the next guess.

    // Fills `found`. Returns a lower bound on the distance.
    double run(const PairInput<N>& e) {
        found.clear();
        surface_.reset(e.a, e.siblings, e.reach.slop);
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
            remove_internal_edges(e);
            merge(e);
        }
        return distance;
    }

    static constexpr double same_normal = 0.999999;  // Cosine of 0.08°.

  private:
    double approach(const PairInput<N>& e, const Convex<N>& a, Index index_a, const Convex<N>& b,
                    Index index_b) {
        Frame<N> frame = e.b_in_a;
        LocalManifold<N> local;
        const double start = collide_convexes(a, b, frame, e.guess, e.reach, local);
        if (index_a == none && index_b == none) axis = local.normal;
        double time = 0, distance = start;
        const double end = start < length(e.motion) + e.reach.margin ? e.overrun : 1;
        const bool is_curved = a.radius + b.radius > 0 && length(e.motion) > e.reach.slop;
        const double met = e.reach.slop * (is_curved ? tuning::curved_met_gap : tuning::met_gap);
        for (int round = 0; round < 8; ++round) {
            const double closing = -dot(e.motion, local.normal);
            if (distance < met || closing * (end - time) <= distance) break;
            time += (distance - met / 4) / closing;
            frame.origin = e.b_in_a.origin + e.motion * time;
            distance = collide_convexes(a, b, frame, Vec<N>(local.normal), e.reach, local);
        }
        if (local.count == 0) return start;
        Found f{local, e.motion * time, index_a, index_b, distance, false};
        if (surface_.has_seams()) avoid_ghost(e, a, b, start, f);
        if (f.local.count > 0) found.push_back(f);
        return start;
    }

    // Replaces a contact with an internal edge that b would run into, or that it is deep inside. `start` is
    // the distance of the two pieces now.
    void avoid_ghost(const PairInput<N>& e, const Convex<N>& a, const Convex<N>& b, double start, Found& f) {
        const double slop = e.reach.slop, closing = -dot(e.motion, f.local.normal) * e.overrun;
        const bool is_deep = f.depth < -tuning::deep_overlap * slop && !e.is_one_way;
        const bool runs_into = closing > max(f.depth, 0.0) / 2 + slop / 4 &&
                               (b.radius > 0 || length(e.motion) > tuning::cutting_travel * slop);
        // A long body in a bend turns into an edge that its centre only passes.
        const bool glides = !e.tumbles && e.speed > tuning::gliding_speed * slop &&
                            abs(dot(e.motion, f.local.normal)) < tuning::gliding_slope * length(e.motion);
        const bool is_suspect = e.tests_every_edge || e.is_one_way || is_deep || runs_into || glides;
        if (!is_suspect && e.a.has_pieces)
            return;  // A mesh has many edges that b only lies near. Its floors see to them.
        const double facing = dot(a.face_normal(f.local.normal), f.local.normal);
        if (facing > same_normal && !(e.a.is_solid && is_suspect))
            return;  // Only a solid has internal faces.
        const double gaping =
            e.a.has_pieces ? 0 : min(tuning::gaping_share * length(f.travel), tuning::widest_gaping * slop);
        if (!surface_.covers(f.piece_a, f.local, deepest(f.local.points, f.local.count) + slop / 4, gaping))
            return;

        const double leeway = face_leeway(e.b.inner_radius, slop, e.is_one_way);
        if (!e.is_one_way && surface_.holds(b, e.b_in_a, leeway)) return find_way_out(e, a, b, f);
        const Vec<N> face = surface_.open_face(a, f.local.normal, b, e.b_in_a, leeway);
        const bool has_face = length_squared(face) > 0;
        // An edge that a ball has passed is not in its way, and that face would hold it up over a crest.
        if (has_face && !is_deep && b.radius > 0 && dot(f.local.normal - face, e.motion) > 0) return;
        if (has_face && dot(face, f.local.normal) < same_normal) return slide_onto(e, a, b, face, start, f);
        if (is_deep) return find_way_out(e, a, b, f);
        if (!has_face && surface_.holds(b, moved(e, f.travel), flush(slop))) f.local.count = 0;
    }

    // Makes the patch where b, sliding along the face, has just come over it.
    static void slide_onto(const PairInput<N>& e, const Convex<N>& a, const Convex<N>& b, const Vec<N>& face,
                           double start, Found& f) {
        const Vec<N> along = e.motion - face * dot(e.motion, face), way = unit(along);
        const Vec<N> foot = e.b_in_a.apply(b.support(e.b_in_a.unrotate(-face)));
        const LocalPoint<N>& met = *std::ranges::min_element(f.local.points, f.local.points + f.local.count,
                                                             {}, &LocalPoint<N>::separation);
        const double ahead = clamp(dot(met.on_a - foot, way) + e.reach.slop, 0,
                                   length(along) * e.overrun + b.radius + e.reach.slop);
        const Vec<N> travel = way * ahead + face * (highest(a, face) - lowest(b, e.b_in_a, face));
        LocalManifold<N> local;
        touch_face(a, b, moved(e, travel), face, e.reach, local);
        if (local.count == 0 && b.radius > 0) {  // A ball touches the edge beside its lowest point.
            turn_to_face(a, b, face, f.local);
        } else {
            f.local = local;
            f.travel = travel;
        }
        // The face's plane may pass through b where it is now, and must not push it there.
        for (int i = 0; i < f.local.count; ++i) {
            double& separation = f.local.points[i].separation;
            separation = max(separation, min(start, 0.0) + dot(f.travel, face));
        }
        f.depth = deepest(f.local.points, f.local.count);
    }

    // Takes the nearest face that is not covered.
    void find_way_out(const PairInput<N>& e, const Convex<N>& a, const Convex<N>& b, Found& f) {
        double best = -infinity;
        a.faces([&](const Vec<N>& face) {
            const double separation = lowest(b, e.b_in_a, face) - highest(a, face);
            if (separation <= best) return;
            LocalManifold<N> local;
            touch_face(a, b, e.b_in_a, face, e.reach, local);
            if (surface_.covers(f.piece_a, local) && !opens_outwards(e, local)) return;
            best = f.depth = separation;
            f.local = local;
            f.travel = {};
        });
    }

    // In the crease of a bend, each of its two faces is flush with the other's piece, and yet is a way out.
    bool opens_outwards(const PairInput<N>& e, const LocalManifold<N>& local) {
        const auto is_blocked = [&](const LocalPoint<N>& p) {
            return surface_.contains(p.on_a + local.normal * (2 * flush(e.reach.slop)));
        };
        return e.a.is_solid && std::none_of(local.points, local.points + local.count, is_blocked);
    }

    static Frame<N> moved(const PairInput<N>& e, const Vec<N>& travel) {
        Frame<N> frame = e.b_in_a;
        frame.origin += travel;
        return frame;
    }

    // If b lies on a floor, then whatever is under that floor cannot be in its way.
    void remove_internal_edges(const PairInput<N>& e) {
        for (Found& f : found) {
            f.on_face = dot(e.a.piece(f.piece_a).face_normal(f.local.normal), f.local.normal) > same_normal;
        }
        for (std::size_t i = found.size(); i-- > 0;) {
            Found& f = found[i];
            if (f.on_face && e.floor_count == 0 && !could_be_a_side(i)) continue;
            bool buried = false;
            for (int k = 0; k < e.floor_count && !buried; ++k) buried = bury(e, f, e.floors[k], true);
            for (std::size_t k = 0; k < found.size() && !buried; ++k) {
                const Found& other = found[k];
                if (k == i || other.local.count == 0 || other.piece_b != f.piece_b) continue;
                const Vec<N>& normal = other.local.normal;
                // A ridge that b slides along is a floor too, but only against sharply different normals.
                if (!other.on_face && (k > i || dot(normal, f.local.normal) > 0.98)) continue;
                buried = bury(e, f, {normal, dot(normal, other.local.points[0].on_a)}, other.on_face);
            }
        }
        std::erase_if(found, [](const Found& f) { return f.local.count == 0; });
    }

    bool could_be_a_side(std::size_t i) const {
        return std::any_of(found.begin(), found.end(), [&](const Found& other) {
            return dot(other.local.normal, found[i].local.normal) < 0.5;
        });
    }

    static bool bury(const PairInput<N>& e, Found& f, const SupportingFace<N>& floor, bool floor_is_face) {
        if (dot(floor.normal, f.local.normal) > same_normal) return false;
        const double top = floor.level + flush(e.reach.slop);
        for (int i = 0; i < f.local.count; ++i) {
            if (dot(floor.normal, f.local.points[i].on_a) > top) return false;
        }
        const Convex<N> a = e.a.piece(f.piece_a);
        const bool wholly = !a.is_plane() && highest(a, floor.normal) <= top;
        if (!wholly && (f.on_face || !floor_is_face)) return false;
        const Vec<N> face = a.face_normal(floor.normal);
        if (dot(face, floor.normal) > 0.5) {
            if (dot(face, f.local.normal) > same_normal) return false;
            touch_face(a, e.b.piece(f.piece_b), moved(e, f.travel), face, e.reach, f.local);
            return f.on_face = true;
        }
        if (wholly) f.local.count = 0;
        return wholly;
    }

    void merge(const PairInput<N>& e) {
        const double slop = e.reach.slop, angle = tuning::merging_error * slop / max(e.speed, slop);  // rad
        const double alike = clamp(1 - angle * angle / 2, tuning::merged_normal, same_normal);
        for (std::size_t i = 0; i < found.size(); ++i) {
            Found& into = found[i];
            points_.assign(into.local.points, into.local.points + into.local.count);
            const auto absorb = [&](const Found& f) {
                if (dot(f.local.normal, into.local.normal) < alike) return false;
                const Vec<N> shift = into.travel - f.travel;
                const double lift = dot(shift, f.local.normal), radius = e.b.convex.radius;
                for (int k = 0; k < f.local.count; ++k) {
                    const LocalPoint<N>& p = f.local.points[k];
                    // The point of b's core stays, or a ball would be pushed beside its centre.
                    const Vec<N> core = p.on_a + shift + f.local.normal * (p.separation + radius);
                    points_.push_back(
                        {core - into.local.normal * (p.separation + lift + radius), p.separation + lift});
                }
                return true;
            };
            const auto rest = std::remove_if(found.begin() + i + 1, found.end(), absorb);
            if (rest != found.end()) reduce(points_.data(), int(points_.size()), slop, into.local);
            found.erase(rest, found.end());
        }
    }

    Surface<N> surface_;
    std::vector<LocalPoint<N>> points_;
};

}  // namespace tumble
