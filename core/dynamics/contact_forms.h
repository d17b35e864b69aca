// Describes the local geometry of a contact (face, round surface or rim) to the solvers, which use it to
// update contact points and normals as the bodies move within a step.
#pragma once

#include "solver/direct/contact_geometry.h"
#include "state/world.h"

namespace tumble {

// Whether the collider has a face with this world normal.
template <int N>
bool has_face(const Collider<N>& collider, const Vec<N>& normal) {
    if (collider.shape->has_pieces) return false;
    const Vec<N> own = inverse(collider.pose.rotation) * normal;
    return dot(collider.shape->convex.face_normal(own), own) > tuning::facing_face;
}

// `origin` is the body's centre of mass, in the world.
template <int N>
Roundness roundness_of(const Collider<N>& collider, const Vec<N>& origin) {
    const Convex<N>& convex = collider.shape->convex;
    Roundness round{.radius = convex.radius};
    Vec<N> center{}, half_axis{};
    if constexpr (N == 3) {
        if (convex.is_round() || convex.kind == Convex<3>::Kind::cylinder) half_axis.y = convex.half.y;
        if (convex.kind == Convex<3>::Kind::cylinder) round.rim_radius = convex.half.x;
    } else {
        center = (convex.corners[0].point + convex.after(0)) / 2;
        half_axis = convex.after(0) - center;
    }
    round.center = in_space(collider.pose * center - origin);
    round.half_axis = in_space(collider.pose.rotation * half_axis);
    return round;
}

// Whether the collider touches with a surface that curves around its centre or its axis.
template <int N>
bool is_round(const Collider<N>& collider, const Roundness& round, Double4 normal) {
    if (collider.shape->has_pieces) return false;
    if constexpr (N == 3) {
        if (round.rim_radius == 0) return collider.shape->convex.is_round();
        return abs(dot(round.half_axis, normal)) < tuning::across_axis * length(round.half_axis);
    } else {
        return collider.shape->convex.count <= 2;
    }
}

template <int N>
ContactForm form_of(const Collider<N>& a, const Collider<N>& b, const Roundness& of_a, const Roundness& of_b,
                    const Manifold<N>& manifold) {
    const Vec<N> normal = as<double>(manifold.head.normal);
    const bool is_a_round = is_round(a, of_a, in_space(normal)),
               is_b_round = is_round(b, of_b, in_space(normal));
    if (is_a_round && is_b_round) {  // Once their axes cross, the nearest points give no normal.
        const double radii = of_a.radius + of_a.rim_radius + of_b.radius + of_b.rim_radius;
        const bool is_deep = manifold.points[0].separation < -radii * tuning::deepest_round_overlap;
        return is_deep ? ContactForm::face_on_a : ContactForm::both_round;
    }
    if (is_a_round != is_b_round) return is_a_round ? ContactForm::face_on_b : ContactForm::face_on_a;
    if (!has_face(b, -normal)) return ContactForm::face_on_a;
    // Face on face: the contact points are the smaller face's corners, and must move with it.
    const auto width = [](const Collider<N>& collider) { return length(collider.shape->core.half()); };
    return has_face(a, normal) && width(a) >= width(b) ? ContactForm::face_on_a : ContactForm::face_on_b;
}

// `offset` goes from a's centre of mass to b's. Two round surfaces that are still apart get no curvature, so
// that they keep the normal of their predicted impact.
template <int N>
Curvature<> curvature_of(const Collider<N>& a, const Collider<N>& b, const Manifold<N>& manifold,
                         const Vec<N>& offset) {
    const Roundness of_a = roundness_of(a, Vec<N>{}), of_b = roundness_of(b, Vec<N>{});
    const ContactForm form = form_of(a, b, of_a, of_b, manifold);
    if (form == ContactForm::both_round && !is_closed(manifold)) return {};
    const auto radius = [&](const Collider<N>& collider, const Roundness& round, ContactForm as_face) {
        if (form == as_face) return 0.0f;
        const bool is_on_side = is_round(collider, round, in_space(manifold.head.normal));
        return float(round.radius + (is_on_side ? round.rim_radius : 0));
    };
    return {radius(a, of_a, ContactForm::face_on_a),
            radius(b, of_b, ContactForm::face_on_b),
            float(form),
            1,
            padded(as<float>(offset) - manifold.head.offset),
            0};
}

template <int N>
bool is_curved(const Convex<N>& convex) {
    if constexpr (N == 3) {
        if (convex.kind == Convex<3>::Kind::cylinder) return true;
    }
    return convex.radius > 0;
}

// Whether one of the contact's bodies can rock: the contact's torque then depends on the body's rotation, and
// fixed lever arms would accumulate an error. `height` is the distance in metres from the contact to the
// body's centre of mass, along the normal. A body rocks if that is less than the radius with which the
// surfaces roll on each other, so that its load rights it, or if it is a wheel whose mass is off centre.
template <int N>
bool can_rock(const Collider<N>& a, const Collider<N>& b, const Manifold<N>& manifold, bool is_b,
              float height, bool is_in_pile) {
    if (!is_curved(a.shape->convex) && !is_curved(b.shape->convex)) return !is_in_pile && height < 0;
    const Curvature<> curvature = curvature_of(a, b, manifold, Vec<N>{});
    const float own = is_b ? curvature.radius_b : curvature.radius_a;
    if (is_in_pile) return own > 0 && height < (1 - tuning::off_centre_share) * own;  // Roly-poly toys only.
    const float sum = curvature.radius_a + curvature.radius_b;
    const bool are_round = curvature.form == float(ContactForm::both_round);
    const float rolling = are_round ? curvature.radius_a * curvature.radius_b / sum : sum;
    if (height < (1 - tuning::off_centre_share) * rolling) return true;
    const Roundness round = roundness_of(is_b ? b : a, Vec<N>{});
    const bool is_wheel = round.rim_radius > 0 || length_squared(round.half_axis) == 0;
    return is_wheel && height > (1 + tuning::off_centre_share) * own &&
           height < tuning::highest_wheel_centre * own;
}

// The face whose normal is nearest to `normal`, given the extents of the whole convex. Its normal is zero if
// there is no such face.
template <int N>
FaceBounds face_bounds(const Collider<N>& collider, const Vec<N>& normal, const Vec<N>& origin) {
    const Convex<N>& convex = collider.shape->convex;
    if (collider.shape->has_pieces || convex.is_plane()) return FaceBounds{};
    const Vec<N> face = convex.face_normal(inverse(collider.pose.rotation) * normal);
    if (length_squared(face) == 0) return FaceBounds{};
    FaceBounds bounds{.normal = in_space(collider.pose.rotation * face)};
    Vec<N> center = face * highest(convex, face), along = perpendicular(face);
    for (int k = 0; k < N - 1; ++k) {
        const double high = highest(convex, along), low = -highest(convex, -along);
        center += along * ((high + low) / 2);
        bounds.half_axes[k] = in_space(collider.pose.rotation * along * ((high - low) / 2));
        if constexpr (N == 3) along = cross(face, along);
    }
    bounds.center = in_space(collider.pose * center - origin);
    return bounds;
}

}  // namespace tumble
