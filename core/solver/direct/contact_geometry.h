// Follows a manifold's points through a step, from where the narrow phase found them.
//
// Usually one body touches with a flat face, whose plane turns with it. The other's points turn with theirs,
// except for what its roundness makes up. An edge or a corner stands in with its tangent plane. Between two
// spheres, capsules or cylinders' sides, the points are those nearest on their axes. A ball on a moving face
// is followed over that face's edge, or a flipper would go on pushing it beyond its tip.
#pragma once

#include "geometry/convex.h"
#include "solver/data.h"
#include "solver/direct/bodies.h"

namespace tumble {

// How a collider is round. Vectors are along world axes, from its body's centre of mass.
struct alignas(32) Roundness {
    Double4 center{}, half_axis{};  // Of a sphere, a capsule or a cylinder.
    double radius = 0;              // That its shape is grown by.
    double rim_radius = 0;          // A cylinder's. Spin about its axis moves no point of contact.
};

// The rectangle round a flat face. Vectors are along world axes, from its body's centre of mass.
struct alignas(32) FaceBounds {
    Double4 center{}, normal{}, half_axes[2] = {Double4{}, Double4{}};
};

// A manifold at one moment.
template <int N>
struct alignas(32) ContactPoints {
    Double4 normal;                    // From a to b.
    Double4 gaps;                      // m
    Double4 arms[manifold_points<N>];  // From b's centre of mass.
};

template <int N>
class alignas(32) ContactGeometry {
  public:
    // `found` is where the bodies will meet, with b's centre of mass `offset` from a's, but has the gaps of
    // now.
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
        const Double4 down =
            axes_[0] * dot(out, axes_[0]) - out;  // Its length is the sine of the cap's tilt.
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

    // For a ball on b, after `attach`. It changes nothing unless the ball is nearest to that rectangle now.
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

    // A single point between round bodies slides along their axes. It does so between drifts: within one, it
    // could jump from one end of two parallel axes to the other, and the solve would push at the wrong end.
    TUMBLE_INLINE void slide(const Placement<N>& a, const Placement<N>& b) {
        if (form_ != ContactForm::both_round || count_ > 1) return;
        double fraction;
        from_axis_of_a(a, b, b.rotate(rims_[1]), b.rotate(axes_[1]), fraction);
        anchors_[0] = rims_[1] + axes_[1] * fraction;
    }

    // `points` comes with the last normal.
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
    // The lowest point of a tilted rim runs round it, as under a spun coin. The others are carried along the
    // shortest turn of the cylinder's axis.
    TUMBLE_INLINE Double4 rim_point(int i, Double4 axis, Double4 out) const {
        if (rolling_points_ >> i & 1) {
            const Double4 down = axis * dot(out, axis) - out;
            return down * (rim_radius_ * inverse_or_zero(length(down)));
        }
        const double alike = max(1 + dot(axes_[0], axis), 1 / tuning::steepest_row);
        return rims_[i] - (axes_[0] + axis) * (dot(rims_[i], axis) / alike);
    }

    // The normal is the shortest way from the rectangle. A ball whose centre has sunk into it keeps the
    // face's.
    TUMBLE_INLINE void place_ball(const Placement<N>& a, const Placement<N>& b,
                                  ContactPoints<N>& points) const {
        const Double4 center = b.rotate(anchors_[0]),
                      from_face = a.unrotate(b.center - a.center + center) - rims_[0];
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

    // From the nearest point of a's axis to that of a segment, which is given from b's centre of mass.
    TUMBLE_INLINE Double4 from_axis_of_a(const Placement<N>& a, const Placement<N>& b, Double4 start,
                                         Double4 along, double& fraction) const {
        const Double4 start_a = a.center - b.center + a.rotate(rims_[0]), along_a = a.rotate(axes_[0]);
        double on_a;
        closest_fractions(linear_from<N>(start_a), linear_from<N>(along_a), linear_from<N>(start),
                          linear_from<N>(along), on_a, fraction);
        return (start + along * fraction) - (start_a + along_a * on_a);
    }

    // The normal is the shortest way between the axes. The points keep their places on b's.
    TUMBLE_INLINE void place_between_axes(const Placement<N>& a, const Placement<N>& b,
                                          ContactPoints<N>& points) const {
        double fraction;
        const Double4 shortest = from_axis_of_a(a, b, b.rotate(rims_[1]), b.rotate(axes_[1]), fraction);
        // Axes that have passed through each other go back the way that they came.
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

    // Each has one meaning with a face, and another between round bodies. With a ball on a face, the first
    // rim and the axes are the rectangle's centre and half axes, in a.
    Double4 normal_;                       // In the face's body.
    Double4 levels_;                       // Of the plane at each point; or the sum of the radii.
    Double4 anchors_[manifold_points<N>];  // In the other body; or in b.
    Double4 rims_[manifold_points<N>];     // From its axis, in the world; or where a's axis and b's start.
    Double4 axes_[2];  // That axis in the world and in its body; or a's and b's in theirs.
    double radius_;    // Of the other body; or of b.
    int count_;
    ContactForm form_;
    double rim_radius_;
    unsigned rolling_points_;  // A bit for each point that is the lowest of a tilted rim.
};

}  // namespace tumble
