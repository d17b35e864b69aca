// Internal edge detection: tells a surface's real edges from those at which its pieces meet.
//
// A straight path cuts into a curved track, where it hits the ends of facets that a body following the track
// never touches. Such a ghost contact is recognized by its neighbours: another piece covers it, which means
// that it contains the same point and stands out beyond the contact's plane. What the body will really hit is
// one of the piece's faces.
#pragma once

#include <algorithm>
#include <vector>

#include "collision/local_manifold.h"

namespace tumble {

// How far above a face something may stand and still count as flush with it, in m.
inline double flush(double slop) { return tuning::flush_share * slop; }

// Another shape of the same rigid surface. `shape_in_sibling` is the first shape's frame in this one's.
template <int N>
struct Sibling {
    const Shape<N>* shape;
    Frame<N> shape_in_sibling;
};

// The other colliders of a shape's body.
template <int N>
class Siblings {
  public:
    // Appends those that may be within `radius` of a point, which is in the shape's frame.
    virtual void find(const Vec<N>& point, double radius, std::vector<Sibling<N>>& found) const = 0;

  protected:
    ~Siblings() = default;
};

// The rigid surface that a shape forms with its siblings. Everything is in the shape's frame.
template <int N>
class Surface {
  public:
    // `siblings` may be null.
    void reset(const Shape<N>& shape, const Siblings<N>* siblings, double slop) {
        shape_ = &shape;
        siblings_ = siblings;
        flush_ = flush(slop);
    }

    bool has_seams() const { return shape_->has_pieces || siblings_; }

    // Whether other pieces cover every point of the manifold whose separation is at most `within`. A covering
    // piece may be `extra_gap` farther from the point than the flush distance. `open_face` and
    // `penetrates_cover` use the covering pieces that the last call found.
    bool covers(Index piece, const LocalManifold<N>& manifold, double within = infinity,
                double extra_gap = 0) {
        search_radius_ = flush_ + extra_gap;
        clear_each(covers_, covered_);
        const double level = highest(shape_->piece(piece), manifold.normal);
        for (int i = 0; i < manifold.count; ++i) {
            if (manifold.points[i].separation > within) continue;
            const Vec<N>& point = manifold.points[i].on_a;
            const std::size_t before = covers_.size();
            near_.clear();
            if (shape_->has_pieces) near_.push_back({shape_, frame_of(Pose<N>{})});
            const std::size_t own = near_.size();
            if (siblings_) siblings_->find(point, search_radius_, near_);
            for (std::size_t k = 0; k < near_.size(); ++k)
                find_covers(near_[k], k < own ? piece : none, point, manifold.normal, level);
            if (covers_.size() == before) return false;
            covered_.push_back(point);
        }
        return !covers_.empty();
    }

    // Returns the normal of the least covered face of `piece`, among those that contain a covered point and
    // that b is outside of, to within `leeway`. Returns zero if all are more covered than the plane along
    // `normal`.
    Vec<N> open_face(const Convex<N>& piece, const Vec<N>& normal, const Convex<N>& b, const Frame<N>& b_in_a,
                     double leeway) const {
        double scale = infinity;
        for (const Cover& cover : covers_) scale = min(scale, cover.rise(normal, highest(piece, normal)));
        Vec<N> best{};
        const auto everywhere = [](const Vec<N>&) { return true; };
        int least = coverage(normal, highest(piece, normal), scale, everywhere) + 2 * int(covers_.size());
        piece.faces([&](const Vec<N>& face) {
            const double level = highest(piece, face);
            const auto is_on_face = [&](const Vec<N>& point) {
                return dot(face, point) > level - piece.radius - flush_;
            };
            if (std::ranges::none_of(covered_, is_on_face) || lowest(b, b_in_a, face) < level - leeway)
                return;
            if (const int own = coverage(face, level, scale, is_on_face); own < least) {
                least = own;
                best = face;
            }
        });
        return best;
    }

    // How far the covering pieces stand out beyond a plane. m
    double cover_height(const Vec<N>& normal, double level) const {
        double height = 0;
        for (const Cover& cover : covers_) height = max(height, cover.rise(normal, level));
        return height;
    }

    // Whether the point is inside the shape or a sibling.
    bool contains(const Vec<N>& point) {
        near_.assign(1, {shape_, frame_of(Pose<N>{})});
        if (siblings_) siblings_->find(point, 0, near_);
        bool is_inside = false;
        for (const Sibling<N>& sibling : near_) {
            const Frame<N> at = frame_of(Pose<N>{sibling.shape_in_sibling.apply(point)});
            sibling.shape->pieces_in(Bounds<N>::around(at.origin, {}), [&](const Convex<N>& piece, Index) {
                is_inside |=
                    sibling.shape->is_solid && signed_distance<N>(piece, {}, at, {}, flush_).distance <= 0;
            });
        }
        return is_inside;
    }

    // Whether b is deeper than `depth` inside a covering piece.
    bool penetrates_cover(const Convex<N>& b, const Frame<N>& b_in_a, double depth) const {
        return std::ranges::any_of(covers_, [&](const Cover& cover) {
            return signed_distance<N>(cover.piece, b, cover.shape_in_cover * b_in_a, {}, 0).distance < -depth;
        });
    }

  private:
    struct Cover {
        Convex<N> piece;
        Frame<N> shape_in_cover;
        Vec<N> point;  // The contact point that it covers.

        // How far it stands out beyond a plane, in m.
        double rise(const Vec<N>& normal, double level) const {
            const Vec<N> own = shape_in_cover.rotate(normal);
            if (piece.is_plane() && own.y < tuning::flush_normal) return 1e30;
            return highest(piece, own) - dot(own, shape_in_cover.origin) - level;
        }
    };

    void find_covers(const Sibling<N>& sibling, Index except, const Vec<N>& point, const Vec<N>& normal,
                     double level) {
        const Frame<N> at = frame_of(Pose<N>{sibling.shape_in_sibling.apply(point)});
        const Bounds<N> box = Bounds<N>::around(at.origin, filled<N>(search_radius_));
        sibling.shape->pieces_in(box, [&](const Convex<N>& piece, Index index) {
            const Cover cover{piece, sibling.shape_in_sibling, point};
            if (index == except && index != none) return;
            if (cover.rise(normal, level) > tuning::cover_share * flush_ &&
                signed_distance<N>(piece, {}, at, {}, search_radius_).distance <= search_radius_)
                covers_.push_back(cover);
        });
    }

    // Scores how much a plane is covered, as a mean over the points that `counts` accepts. Each covering
    // piece adds at most 256, so that a wide floor does not hide the direction of a wall that stands on it.
    // The score is an integer, so that it does not depend on the order of the sum.
    template <class Counts>
    int coverage(const Vec<N>& normal, double level, double scale, const Counts& counts) const {
        int sum = 0;
        for (const Cover& cover : covers_) {
            if (const double rise = cover.rise(normal, level); rise > 0 && counts(cover.point))
                sum += int(256 * rise / (rise + scale));
        }
        return sum / int(std::ranges::count_if(covered_, counts));
    }

    const Shape<N>* shape_ = nullptr;
    const Siblings<N>* siblings_ = nullptr;
    double flush_ = 0, search_radius_ = 0;
    std::vector<Sibling<N>> near_;
    std::vector<Cover> covers_;
    std::vector<Vec<N>> covered_;  // The contact points that are covered.
};

// How far behind a face a body of this size may be and still slide onto it, in m.
inline double face_leeway(double size, double slop, bool is_one_way) {
    return is_one_way ? tuning::one_way_depth * slop : tuning::face_leeway * size;
}

// Gives a manifold the normal of one of a's faces, and keeps its points on b's core where they are.
template <int N>
void turn_to_face(const Convex<N>& a, const Convex<N>& b, const Vec<N>& face, LocalManifold<N>& manifold) {
    const double level = highest(a, face);
    for (int i = 0; i < manifold.count; ++i) {
        LocalPoint<N>& p = manifold.points[i];
        const Vec<N> core = p.on_a + manifold.normal * (p.separation + b.radius);
        const double height = dot(core, face) - level;
        p = {core - face * height, height - b.radius};
    }
    manifold.normal = face;
}

}  // namespace tumble
