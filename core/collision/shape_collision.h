// Finds all the manifolds between two shapes for the coming step.
//
// Besides colliding each pair of convex pieces, it does four things:
// - Speculative contacts: a pair that will collide during the step gets its manifold at the predicted time of
//   impact, so that it neither penetrates for a frame nor stops at something that it would have missed.
// - Internal edge removal: a contact with an internal edge of a surface is replaced by one with the face. An
//   edge that b would run into is recognized by the pieces around it (collision/internal_edges.h). One that b
//   is only near is recognized by lying under a supporting face.
// - Manifolds with the same normal are merged.
// - A shell that has crossed a surface gets its manifolds where it would be out again
// (collision/crossings.h).
#pragma once

#include <algorithm>
#include <vector>

#include "collision/crossings.h"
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
    Vec<N> motion;  // The predicted displacement of b, in m.
    Vec<N> guess;   // A likely normal, or zero.
    ContactMargins reach;
    const SupportingFace<N>* supporting_faces = nullptr;  // From b's contacts with other colliders.
    int supporting_face_count = 0;
    double overrun = 1;  // The solver holds b to a manifold's plane over this many times `motion`.
    const Siblings<N>* siblings = nullptr;
    bool is_one_way = false;  // `a` is a one-way platform, so b may be inside it.
    // Tests all edges, and not only those that b would run into, for a caller that has no `supporting_faces`.
    bool tests_every_edge = false;
    double speed = 0;  // The speed of b, in m/s.
    bool tumbles = false;
    bool is_one_sided = false;  // Only the fronts of a's pieces hold b.
};

template <int N>
class ShapeCollision {
  public:
    struct Found {
        LocalManifold<N> local;
        Vec<N> travel;  // The displacement of b at which the manifold was made, in m.
        Index piece_a, piece_b;
        double depth;
        bool on_face;
        double start;          // The distance of the two pieces before the motion, in m.
        bool is_slid = false;  // It is on the plane of a face that b is not yet over.
    };

    std::vector<Found> found;
    Vec<N> axis;  // A separating axis or the contact normal, to pass as the next `guess`.

    // Fills `found`. Returns a lower bound on the distance.
    double run(const PairInput<N>& input) {
        Crossings<N> crossings(input.a, input.b);
        const double distance = collide(input, crossings);
        return crossings.any() ? collide_crossed(input) : distance;
    }

    static constexpr double same_normal = 0.999999;  // Cosine of 0.08°.

  private:
    // Stops at the first crossing.
    double collide(const PairInput<N>& input, Crossings<N>& crossings) {
        found.clear();
        surface_.reset(input.a, input.siblings, input.reach.slop);
        const bool has_pieces = input.a.has_pieces || input.b.has_pieces;
        double distance = has_pieces ? 2 * input.reach.margin : infinity;
        axis = {};
        if (has_pieces) {
            piece_pairs(input.a, input.b, input.b_in_a, input.motion, distance,
                        [&](auto& a, Index i, auto& b, Index k) {
                            if (crossings.any()) return;
                            const double gap = collide_pieces(input, a, i, b, k);
                            crossings.add(gap);
                            distance = min(distance, gap);
                        });
        } else {
            distance = collide_pieces(input, input.a.convex, none, input.b.convex, none);
        }
        if (crossings.any()) return distance;
        if (has_shell(input)) finish_shell(input);
        if (found.size() + input.supporting_face_count > 1) {
            sort_by_depth();
            remove_internal_edges(input);
            merge(input);
        }
        return distance;
    }

    // Makes the manifolds at the nearest place where b does not cross a, so that they all push it there. If
    // there is none, or b may be passing through a, a shell collides as its hull.
    double collide_crossed(const PairInput<N>& input) {
        const Shape<N>&a = input.a, &b = input.b;
        const double radius =
            min(a.envelope ? a.core_radius : infinity, b.envelope ? b.core_radius : infinity);
        const double farthest = radius * (input.is_one_way || input.is_one_sided ? tuning::shell_size : 2);
        if (const auto exit = exit_from_crossing(a, b, input.b_in_a, input.guess, farthest)) {
            PairInput<N> outside = input;
            outside.b_in_a.origin += *exit;
            const double overshoot = min(length(*exit) * (1 - tuning::exit_precision), exit_overshoot(a, b));
            outside.reach.margin += overshoot;
            outside.reach.keep += overshoot;
            Crossings<N> crossings(a, b);
            const double distance = collide(outside, crossings);
            for (Found& each : found) each.travel += *exit;
            axis = unit(*exit);
            if (!crossings.any()) return min(distance, 0.0) - length(*exit);
        }
        return run(between_hulls(input));
    }

    static PairInput<N> between_hulls(const PairInput<N>& input) {
        PairInput<N> hulls{input.a.outside(), input.b.outside(), input.b_in_a, input.motion, {}, input.reach};
        hulls.is_one_way = input.is_one_way;
        hulls.is_one_sided = input.is_one_sided;
        return hulls;
    }

    static bool has_shell(const PairInput<N>& input) { return input.a.envelope || input.b.envelope; }

    void sort_by_depth() {
        std::sort(found.begin(), found.end(), [](const Found& x, const Found& y) {
            return std::tie(x.depth, x.piece_a, x.piece_b) < std::tie(y.depth, y.piece_a, y.piece_b);
        });
    }

    // Two surfaces can have a manifold for each pair of their pieces, and the test for a ghost searches the
    // pieces once more. So only the manifolds that are kept take it.
    void finish_shell(const PairInput<N>& input) {
        thin_out();
        if (!surface_.has_seams()) return;
        for (Found& each : found)
            avoid_ghost(input, input.a.piece(each.piece_a), input.b.piece(each.piece_b), each);
        std::erase_if(found, [](const Found& each) { return each.local.count == 0; });
    }

    // Keeps the deepest manifolds, and an even sample of the rest.
    void thin_out() {
        constexpr std::size_t most = tuning::shell_manifolds;
        if (found.size() <= 2 * most) return;
        sort_by_depth();
        std::size_t kept = most;
        for (std::size_t i = most; i < found.size(); i += found.size() / most) found[kept++] = found[i];
        found.resize(kept);
    }

    // Advances b along its motion until the two pieces touch, and adds their manifold there. Returns their
    // distance before the motion.
    double collide_pieces(const PairInput<N>& input, const Convex<N>& a, Index index_a, const Convex<N>& b,
                          Index index_b) {
        Frame<N> frame = input.b_in_a;
        LocalManifold<N> manifold;
        const double start = collide_convexes(a, b, frame, input.guess, input.reach, manifold);
        if (index_a == none && index_b == none) axis = manifold.normal;
        double time = 0, distance = start;
        const double end = start < length(input.motion) + input.reach.margin ? input.overrun : 1;
        const bool is_curved = a.radius + b.radius > 0 && length(input.motion) > input.reach.slop;
        const double tolerance = input.reach.slop * (is_curved ? tuning::curved_met_gap : tuning::met_gap);
        for (int iteration = 0; iteration < 8; ++iteration) {
            const double closing = -dot(input.motion, manifold.normal);
            if (distance < tolerance || closing * (end - time) <= distance) break;
            time += (distance - tolerance / 4) / closing;
            frame.origin = input.b_in_a.origin + input.motion * time;
            distance = collide_convexes(a, b, frame, Vec<N>(manifold.normal), input.reach, manifold);
        }
        if (manifold.count == 0 || (input.is_one_sided && passes_from_behind(input, a, start))) return start;
        Found candidate{manifold, input.motion * time, index_a, index_b, distance, false, start};
        if (surface_.has_seams() && !has_shell(input)) avoid_ghost(input, a, b, candidate);
        if (candidate.local.count > 0) found.push_back(candidate);
        return start;
    }

    // Whether b's centre is behind a one-sided piece, or b is on its way out through the front, which must
    // not hurry it.
    static bool passes_from_behind(const PairInput<N>& input, const Convex<N>& a, double distance) {
        const double depth = tuning::emerging_depth * input.reach.slop;
        return input.a.is_behind(a, input.b_in_a.apply(input.b.mass.center)) ||
               (distance < -depth && dot(input.motion, unit(input.a.front_of(a))) > depth);
    }

    // Replaces a contact with an internal edge that b would run into, or that it is deep inside.
    void avoid_ghost(const PairInput<N>& input, const Convex<N>& a, const Convex<N>& b, Found& candidate) {
        const double slop = input.reach.slop;
        const double closing = -dot(input.motion, candidate.local.normal) * input.overrun;
        const bool is_deep = candidate.depth < -tuning::deep_overlap * slop && !input.is_one_way;
        const bool runs_into = closing > max(candidate.depth, 0.0) / 2 + slop / 4 &&
                               (b.radius > 0 || length(input.motion) > tuning::cutting_travel * slop);
        // A long body in a bend rotates into an edge that its centre only passes.
        const bool glides =
            !input.tumbles && input.speed > tuning::edge_slide_speed * slop &&
            abs(dot(input.motion, candidate.local.normal)) < tuning::edge_slide_slope * length(input.motion);
        const bool is_suspect = input.tests_every_edge || input.is_one_way || is_deep || runs_into || glides;
        // A mesh has many edges that b is only near. `remove_internal_edges` handles those.
        if (!is_suspect && input.a.has_pieces) return;
        const double facing = dot(a.face_normal(candidate.local.normal), candidate.local.normal);
        // Only a solid has internal faces.
        if (facing > same_normal && !(input.a.is_solid && is_suspect)) return;
        const double extra_gap = input.a.has_pieces ? 0
                                                    : min(tuning::seam_gap_share * length(candidate.travel),
                                                          tuning::widest_seam_gap * slop);
        if (!surface_.covers(candidate.piece_a, candidate.local,
                             deepest(candidate.local.points, candidate.local.count) + slop / 4, extra_gap))
            return;

        const double leeway = face_leeway(input.b.inner_radius, slop, input.is_one_way);
        if (!input.is_one_way && surface_.penetrates_cover(b, input.b_in_a, leeway))
            return use_exit_face(input, a, b, candidate);
        const Vec<N> face = surface_.open_face(a, candidate.local.normal, b, input.b_in_a, leeway);
        const bool has_face = length_squared(face) > 0;
        // An edge that a ball has passed is not in its way, and that face's plane would hold it up over a
        // crest.
        if (has_face && !is_deep && b.radius > 0 && dot(candidate.local.normal - face, input.motion) > 0)
            return;
        if (has_face && dot(face, candidate.local.normal) < same_normal)
            return slide_onto(input, a, b, face, candidate.start, candidate);
        if (is_deep) return use_exit_face(input, a, b, candidate);
        if (!has_face && surface_.penetrates_cover(b, b_moved_by(input, candidate.travel), flush(slop)))
            candidate.local.count = 0;
    }

    // Makes the manifold at the position where b, sliding along the face, has just come over it.
    static void slide_onto(const PairInput<N>& input, const Convex<N>& a, const Convex<N>& b,
                           const Vec<N>& face, double start, Found& candidate) {
        const Vec<N> along = input.motion - face * dot(input.motion, face);
        const Vec<N> direction = unit(along);
        const Vec<N> foot = input.b_in_a.apply(b.support(input.b_in_a.unrotate(-face)));
        const LocalPoint<N>& deepest_point =
            *std::ranges::min_element(candidate.local.points, candidate.local.points + candidate.local.count,
                                      {}, &LocalPoint<N>::separation);
        const double ahead = clamp(dot(deepest_point.on_a - foot, direction) + input.reach.slop, 0,
                                   length(along) * input.overrun + b.radius + input.reach.slop);
        const Vec<N> travel = direction * ahead + face * (highest(a, face) - lowest(b, input.b_in_a, face));
        LocalManifold<N> manifold;
        collide_face(a, b, b_moved_by(input, travel), face, input.reach, manifold);
        if (manifold.count == 0 && b.radius > 0) {  // A ball touches the edge beside its lowest point.
            turn_to_face(a, b, face, candidate.local);
        } else {
            candidate.local = manifold;
            candidate.travel = travel;
        }
        // The face's plane may pass through b where it is now, and must not push it there.
        for (int i = 0; i < candidate.local.count; ++i) {
            double& separation = candidate.local.points[i].separation;
            separation = max(separation, min(start, 0.0) + dot(candidate.travel, face));
        }
        candidate.depth = deepest(candidate.local.points, candidate.local.count);
        candidate.is_slid = true;
    }

    // Replaces the manifold by one on the face that is the shortest way out. A covered face counts with what
    // covers it, as the lower of two floors that overlap does.
    void use_exit_face(const PairInput<N>& input, const Convex<N>& a, const Convex<N>& b, Found& candidate) {
        double best = -infinity;
        a.faces([&](const Vec<N>& face) {
            const double separation = lowest(b, input.b_in_a, face) - highest(a, face);
            if (separation <= best) return;
            LocalManifold<N> manifold;
            collide_face(a, b, input.b_in_a, face, input.reach, manifold);
            double beyond = 0;
            if (surface_.covers(candidate.piece_a, manifold) && !opens_outwards(input, manifold, 0)) {
                beyond = surface_.cover_height(face, highest(a, face));
                if (separation - beyond <= best || !opens_outwards(input, manifold, beyond)) return;
            }
            best = separation - beyond;
            candidate.depth = separation;
            candidate.local = manifold;
            candidate.travel = {};
        });
    }

    // Whether there is free space just past `beyond` m outside the manifold's points. In the crease of a
    // bend, each of the two faces is covered by the other's piece, and yet b can leave through it.
    bool opens_outwards(const PairInput<N>& input, const LocalManifold<N>& manifold, double beyond) {
        const auto is_blocked = [&](const LocalPoint<N>& p) {
            return surface_.contains(p.on_a + manifold.normal * (beyond + 2 * flush(input.reach.slop)));
        };
        return input.a.is_solid &&
               std::none_of(manifold.points, manifold.points + manifold.count, is_blocked);
    }

    static Frame<N> b_moved_by(const PairInput<N>& input, const Vec<N>& travel) {
        Frame<N> frame = input.b_in_a;
        frame.origin += travel;
        return frame;
    }

    // If b lies on a supporting face, then whatever is under that face's plane cannot be in its way.
    void remove_internal_edges(const PairInput<N>& input) {
        for (Found& candidate : found) {
            candidate.on_face = dot(input.a.piece(candidate.piece_a).face_normal(candidate.local.normal),
                                    candidate.local.normal) > same_normal;
        }
        for (std::size_t i = found.size(); i-- > 0;) {
            Found& candidate = found[i];
            if (candidate.is_slid && falls_away(input, candidate)) candidate.local.count = 0;
            if (candidate.local.count == 0) continue;
            if (candidate.on_face && input.supporting_face_count == 0 && !could_be_a_side(i)) continue;
            bool is_hidden = false;
            for (int k = 0; k < input.supporting_face_count && !is_hidden; ++k)
                is_hidden = hide_under(input, candidate, input.supporting_faces[k], true);
            for (std::size_t k = 0; k < found.size() && !is_hidden; ++k) {
                const Found& other = found[k];
                if (k == i || other.local.count == 0 || other.piece_b != candidate.piece_b) continue;
                const Vec<N>& normal = other.local.normal;
                // A ridge that b slides along supports it too, but only hides sharply different normals.
                if (!other.on_face && (k > i || dot(normal, candidate.local.normal) > 0.98)) continue;
                is_hidden = hide_under(input, candidate, {normal, dot(normal, other.local.points[0].on_a)},
                                       other.on_face);
            }
        }
        std::erase_if(found, [](const Found& candidate) { return candidate.local.count == 0; });
    }

    static bool rises_above(const PairInput<N>& input, const Convex<N>& a, const SupportingFace<N>& support) {
        return highest(a, support.normal) > support.level + 1e-3 * input.reach.slop;
    }

    // Whether the candidate's piece slopes away from a face that b is on, as beside a ridge. Its plane passes
    // over that face, and would steer b aside.
    bool falls_away(const PairInput<N>& input, const Found& candidate) const {
        const Convex<N> piece = input.a.piece(candidate.piece_a);
        return !piece.is_plane() && std::ranges::any_of(found, [&](const Found& other) {
            const Vec<N>& normal = other.local.normal;
            return other.on_face && !other.is_slid && other.local.count > 0 &&
                   other.piece_b == candidate.piece_b && other.start < input.reach.slop &&
                   dot(normal, candidate.local.normal) < same_normal &&
                   !rises_above(input, piece, {normal, highest(input.a.piece(other.piece_a), normal)});
        });
    }

    // Whether another manifold's normal is over 60° away, so that this face could be a side under that one.
    bool could_be_a_side(std::size_t i) const {
        return std::any_of(found.begin(), found.end(), [&](const Found& other) {
            return dot(other.local.normal, found[i].local.normal) < 0.5;
        });
    }

    // If the manifold lies under the supporting face, moves it onto its own piece's top face or empties it.
    // Returns whether it did either.
    static bool hide_under(const PairInput<N>& input, Found& candidate, const SupportingFace<N>& support,
                           bool support_is_face) {
        if (dot(support.normal, candidate.local.normal) > same_normal) return false;
        const double top = support.level + flush(input.reach.slop);
        for (int i = 0; i < candidate.local.count; ++i) {
            if (dot(support.normal, candidate.local.points[i].on_a) > top) return false;
        }
        const Convex<N> a = input.a.piece(candidate.piece_a);
        const bool is_wholly_under = !a.is_plane() && highest(a, support.normal) <= top;
        if (!is_wholly_under && (candidate.on_face || !support_is_face)) return false;
        const Vec<N> face = a.face_normal(support.normal);
        if (dot(face, support.normal) > 0.5) {
            if (dot(face, candidate.local.normal) > same_normal) return false;
            const Convex<N> b = input.b.piece(candidate.piece_b);
            LocalManifold<N> manifold;
            collide_face(a, b, b_moved_by(input, candidate.travel), face, input.reach, manifold);
            const Vec<N> from_b = candidate.local.points[0].on_a - input.b_in_a.apply(input.b.mass.center);
            // Without the facet that rises ahead, b would sink into it, and be lifted out for nothing.
            const bool rises_ahead = !input.tumbles && input.speed > tuning::facet_speed * input.reach.slop &&
                                     dot(face, support.normal) < same_normal &&
                                     dot(face - support.normal, input.motion) < 0 &&
                                     dot(from_b, input.motion) > 0 && rises_above(input, a, support);
            if (manifold.count == 0 && rises_ahead &&
                candidate.depth < tuning::recycling_slops * input.reach.slop) {
                slide_onto(input, a, b, face, candidate.depth, candidate);
            } else {
                candidate.local = manifold;
            }
            return candidate.on_face = true;
        }
        if (is_wholly_under) candidate.local.count = 0;
        return is_wholly_under;
    }

    void merge(const PairInput<N>& input) {
        const double slop = input.reach.slop;
        const double error = input.tumbles ? tuning::tumbling_merging_error : tuning::merging_error;
        const double angle = error * slop / max(input.speed, 1e-6 * slop);  // rad
        const double alike = clamp(1 - angle * angle / 2, tuning::merged_normal, same_normal);
        for (std::size_t i = 0; i < found.size(); ++i) {
            Found& into = found[i];
            points_.assign(into.local.points, into.local.points + into.local.count);
            const auto absorb = [&](const Found& candidate) {
                if (dot(candidate.local.normal, into.local.normal) < alike) return false;
                const Vec<N> shift = into.travel - candidate.travel;
                const double lift = dot(shift, candidate.local.normal);
                const double radius = input.b.convex.radius;
                for (int k = 0; k < candidate.local.count; ++k) {
                    const LocalPoint<N>& p = candidate.local.points[k];
                    // The point on b's core stays where it is, or the impulse on a ball would miss its
                    // centre.
                    const Vec<N> core = p.on_a + shift + candidate.local.normal * (p.separation + radius);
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
