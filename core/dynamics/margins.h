// Contact margins, and how far ahead speculative contacts are looked for.
#pragma once

#include "collision/local_manifold.h"
#include "state/world.h"

namespace tumble {

// The margins of two shapes, given the smaller one's inner radius. They shrink with it.
inline ContactMargins margins_for(double inner_radius, double metre) {
    const double margin = min(tuning::contact_margin * metre, inner_radius);
    return {min(tuning::slop * metre, tuning::slop_share * inner_radius), margin, margin};
}

// How far ahead speculative contacts are looked for, in metres. Beyond that, continuous collision takes over.
template <int N>
double look_ahead_limit(const Body<N>& body, double metre) {
    // Continuous collision moves one body alone, which would pull its joints apart.
    if (body.first_joint != none && body.detection != Detection::discrete)
        return tuning::held_look_ahead * metre;
    return min(double(body.inner_radius), tuning::look_ahead * metre);
}

// The part of a motion along which static contacts are looked for. A body that rests on something immovable
// looks farther ahead for bends in it, since continuous collision would turn a curve into a few hard impacts.
template <int N>
Vec<N> predicted_along_track(const State<N>& world, Index index, const Vec<N>& motion) {
    const Body<N>& body = world.bodies[index];
    const double limit = look_ahead_limit(body, world.space.metre);
    if (length_squared(motion) <= limit * limit) return motion;
    const bool is_supported =
        world.graph.immovable_constraints(index) > 0 && body.detection != Detection::discrete;
    return limited(motion, is_supported ? tuning::held_look_ahead * world.space.metre : limit);
}

// The extra margin of a jointed body. A joint can throw it at the ground within a step, so that contact must
// be made earlier. m
template <int N>
double joint_margin(const Body<N>& body, double metre) {
    return body.first_joint == none
               ? 0
               : min(tuning::joint_margin_sizes * body.inner_radius, tuning::most_joint_margin * metre);
}

// How far the body's centre strays from a straight path in a step, if it accelerates as it did in the last. m
template <int N>
double bend_margin(const Body<N>& body, double dt) {
    return length(body.velocity - as<double>(body.previous_velocity)) * dt / 2;
}

// How far the body's rotation can move its surface in a step. m
template <int N>
double rotation_margin(const Body<N>& body, double dt) {
    return min(length(body.angular_velocity) * dt, 2.0) * body.rotation_radius;
}

}  // namespace tumble
