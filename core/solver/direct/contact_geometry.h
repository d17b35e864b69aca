// Follows a manifold's points through a step, from where the narrow phase found them.
//
// Usually one body touches with a flat face, whose plane turns with it. The points turn with the other body,
// except that they roll over a round surface. An edge or a corner is replaced by its tangent plane. Between
// spheres, capsules and the sides of cylinders, the points follow the closest points of the two axes. A ball
// on a moving face is followed over that face's edge; otherwise a pinball flipper would keep pushing it
// beyond its tip.
#pragma once

#include "geometry/convex.h"
#include "solver/data.h"
#include "solver/direct/bodies.h"

namespace tumble {

// The round part of a collider. Vectors are along world axes, from its body's centre of mass.
struct alignas(32) Roundness {
    Double4 center{}, half_axis{};  // Of a sphere, a capsule or a cylinder.
    double radius = 0;              // The radius by which its core shape is inflated.
    double rim_radius = 0;          // A cylinder's radius. Rotation about its axis moves no contact point.
};

// The bounding rectangle of a flat face. Vectors are along world axes, from its body's centre of mass.
struct alignas(32) FaceBounds {
    Double4 center{}, normal{}, half_axes[2] = {Double4{}, Double4{}};
};

// A manifold's geometry at one instant.
template <int N>
struct alignas(32) ContactPoints {
    Double4 normal;                    // From a to b.
    Double4 gaps;                      // m
    Double4 arms[manifold_points<N>];  // From b's centre of mass.
};

template <int N>
class alignas(32) ContactGeometry {
  public:
    // Fixes the manifold to the bodies. `found` has the normal and the points of the predicted contact, at
    // which b's centre of mass is `offset` from a's, but it has the present gaps.
    void attach(ContactForm form, int count, const ContactPoints<N>& found, Double4 offset,
                const Placement<N>& a, const Placement<N>& b, const Roundness& of_a, const Roundness& of_b,
                double slop) {
        form_ = form;
        count_ = count;
        if (form == ContactForm::both_round) return attach_axes(found, a, b, of_a, of_b);

        const bool is_on_a = form == ContactForm::face_on_a;
        const Placement<N>&face = is_on_a ? a : b, &other = is_on_a ? b : a;
        const Roundness& round = is_on_a ? of_b : of_a;
        const Double4 out = is_on_a ? found.normal : -found.normal;
        const double travel = dot(b.center - a.center - offset, found.normal);
        normal_ = face.unrotate(out);
        radius_ = round.radius;
        axes_[0] = round.half_axis * inverse_or_zero(length(round.half_axis));
        axes_[1] = other.unrotate(axes_[0]);
        levels_ = Double4{};
        rim_radius_ = round.rim_radius;
        rolling_points_ = 0;
        // Its length is the sine of the cap's tilt.
        const Double4 down = axes_[0] * dot(out, axes_[0]) - out;
        const double lift = length(down) * rim_radius_;
        for (int i = 0; i < count; ++i) {
            const Double4 arm =
                is_on_a ? found.arms[i] : found.arms[i] + offset + out * (found.gaps[i] - travel);
            const Double4 core = arm + out * radius_, off_axis = core - round.center;
            rims_[i] = rim_radius_ > 0 ? off_axis - axes_[0] * dot(off_axis, axes_[0]) : Double4{};
            anchors_[i] = other.unrotate(core - rims_[i]);
            if (lift > slop && dot(rims_[i], down) > tuning::facing_face * lift) rolling_points_ |= 1 << i;
            levels_[i] = dot(out, other.center - face.center + arm) - found.gaps[i];
        }
    }

    // Call after `attach`, if b is a ball. It changes nothing unless the contact is now with that rectangle.
    void bound_face(const FaceBounds& face, const ContactPoints<N>& found, const Placement<N>& a,
                    const Placement<N>& b, double slop) {
        ContactGeometry bounded = *this;
        bounded.form_ = ContactForm::ball_on_face;
        bounded.normal_ = a.unrotate(face.normal);
        bounded.rims_[0] = a.unrotate(face.center);
        for (int k = 0; k < N - 1; ++k) bounded.axes_[k] = a.unrotate(face.half_axes[k]);
        bounded.levels_ = Double4{};
        ContactPoints<N> points = found;
        bounded.place(a, b, points);
        bounded.levels_[0] = points.gaps[0] - found.gaps[0];
        if (dot(points.normal, found.normal) > tuning::facing_face && abs(bounded.levels_[0]) < slop / 4)
            *this = bounded;
    }

    // A single point between round bodies slides along their axes, but only between drifts. Within a drift it
    // could jump from one end of two parallel axes to the other, and the impulse would act at the wrong end.
    TUMBLE_INLINE void slide(const Placement<N>& a, const Placement<N>& b) {
        if (form_ != ContactForm::both_round || count_ > 1) return;
        double fraction;
        from_axis_of_a(a, b, b.rotate(rims_[1]), b.rotate(axes_[1]), fraction);
        anchors_[0] = rims_[1] + axes_[1] * fraction;
    }

    // Computes the points for these placements. On entry, `points` must hold the last normal.
    TUMBLE_INLINE void place(const Placement<N>& a, const Placement<N>& b, ContactPoints<N>& points) const {
        if (form_ == ContactForm::both_round) return place_between_axes(a, b, points);
        if (form_ == ContactForm::ball_on_face) return place_ball(a, b, points);
        const bool is_on_a = form_ == ContactForm::face_on_a;
        const Placement<N>&face = is_on_a ? a : b, &other = is_on_a ? b : a;
        const Double4 out = face.rotate(normal_), offset = other.center - face.center;
        Double4 heights[4] = {};
#pragma GCC unroll 4
        for (int i = 0; i < manifold_points<N>; ++i) {
            if (i >= count_) break;
            Double4 arm = other.rotate(anchors_[i]) - out * radius_;
            if (rim_radius_ > 0) arm += rim_point(i, other.rotate(axes_[1]), out);
            heights[i] = out * (offset + arm);
            points.arms[i] = is_on_a ? arm : arm + offset;
        }
        points.normal = is_on_a ? out : -out;
        points.gaps = lane_sums(heights[0], heights[1], heights[2], heights[3]) - levels_;
    }

  private:
    // The lowest point of a tilted rim travels round it, as under a spinning coin. The other points follow
    // the shortest rotation of the cylinder's axis.
    TUMBLE_INLINE Double4 rim_point(int i, Double4 axis, Double4 out) const {
        if (rolling_points_ >> i & 1) {
            const Double4 down = axis * dot(out, axis) - out;
            return down * (rim_radius_ * inverse_or_zero(length(down)));
        }
        const double alike = max(1 + dot(axes_[0], axis), 1 / tuning::steepest_row);
        return rims_[i] - (axes_[0] + axis) * (dot(rims_[i], axis) / alike);
    }

    // The normal points from the closest point of the rectangle to the ball. If the ball's centre has sunk
    // behind the rectangle, the face's normal is used.
    TUMBLE_INLINE void place_ball(const Placement<N>& a, const Placement<N>& b,
                                  ContactPoints<N>& points) const {
        const Double4 center = b.rotate(anchors_[0]);
        const Double4 from_face = a.unrotate(b.center - a.center + center) - rims_[0];
        Double4 apart = from_face;
        for (int k = 0; k < N - 1; ++k)
            apart -= axes_[k] * clamp(dot(from_face, axes_[k]) / length_squared(axes_[k]), -1, 1);
        const double height = dot(apart, normal_), distance = length(apart);
        const bool has_sunk = height <= 0 && distance + height < radius_ / 2;
        points.normal = a.rotate(has_sunk ? normal_ : apart * (1 / distance));
        points.arms[0] = center - points.normal * radius_;
        points.gaps = Double4{(has_sunk ? height : distance) - radius_} - levels_;
    }

    void attach_axes(const ContactPoints<N>& found, const Placement<N>& a, const Placement<N>& b,
                     const Roundness& of_a, const Roundness& of_b) {
        radius_ = of_b.radius + of_b.rim_radius;
        levels_ = in_lanes(count_, radius_ + of_a.radius + of_a.rim_radius);
        rims_[0] = a.unrotate(of_a.center - of_a.half_axis);
        rims_[1] = b.unrotate(of_b.center - of_b.half_axis);
        axes_[0] = a.unrotate(2 * of_a.half_axis);
        axes_[1] = b.unrotate(2 * of_b.half_axis);
        for (int i = 0; i < count_; ++i) {
            const double along = dot(found.arms[i] + found.normal * radius_ - of_b.center, of_b.half_axis);
            const double share = clamp(along * inverse_or_zero(length_squared(of_b.half_axis)), -1, 1);
            anchors_[i] = b.unrotate(of_b.center + of_b.half_axis * share);
        }
    }

    // The shortest vector from a's axis to a segment, which is given relative to b's centre of mass.
    TUMBLE_INLINE Double4 from_axis_of_a(const Placement<N>& a, const Placement<N>& b, Double4 start,
                                         Double4 along, double& fraction) const {
        const Double4 start_a = a.center - b.center + a.rotate(rims_[0]), along_a = a.rotate(axes_[0]);
        double on_a;
        closest_fractions(linear_from<N>(start_a), linear_from<N>(along_a), linear_from<N>(start),
                          linear_from<N>(along), on_a, fraction);
        return (start + along * fraction) - (start_a + along_a * on_a);
    }

    // The normal joins the closest points of the two axes. The contact points keep their places on b's axis.
    TUMBLE_INLINE void place_between_axes(const Placement<N>& a, const Placement<N>& b,
                                          ContactPoints<N>& points) const {
        double fraction;
        const Double4 shortest = from_axis_of_a(a, b, b.rotate(rims_[1]), b.rotate(axes_[1]), fraction);
        // Axes that have passed through each other keep the old normal, which pushes them back.
        if (dot(shortest, points.normal) > tuning::least_axis_gap * levels_[0])
            points.normal = shortest * (1 / length(shortest));
        Double4 heights[4] = {};
        for (int i = 0; i < count_; ++i) {
            const Double4 on_b = b.rotate(anchors_[i]);
            heights[i] = points.normal * from_axis_of_a(a, b, on_b, Double4{}, fraction);
            points.arms[i] = on_b - points.normal * radius_;
        }
        points.gaps = lane_sums(heights[0], heights[1], heights[2], heights[3]) - levels_;
    }

    // Each member has two meanings: the first with a face, and the second between round bodies. For a ball on
    // a face, `rims_[0]` and `axes_` are the rectangle's centre and half axes, in a's frame.
    Double4 normal_;                       // In the frame of the face's body.
    Double4 levels_;                       // The plane's offset for each point; or the sum of the radii.
    Double4 anchors_[manifold_points<N>];  // The points in the other body's frame; or in b's.
    Double4 rims_[manifold_points<N>];  // World offsets from a cylinder's axis; or the starts of both axes.
    Double4 axes_[2];  // That axis in world and body frames; or both axes, in their own frames.
    double radius_;    // Of the other body; or of b.
    int count_;
    ContactForm form_;
    double rim_radius_;
    unsigned rolling_points_;  // A bit for each point that is the lowest of a tilted rim.
};

}  // namespace tumble
