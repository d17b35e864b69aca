// The distances at which shapes interact, and how far ahead their contacts are looked for.
#pragma once

#include "collision/local_manifold.h"
#include "state/world.h"

namespace tumble {

// The distances at which two shapes interact. They shrink with the smaller one.
inline ContactMargins margins_for(double inner_radius, double metre) {
    const double margin = min(tuning::contact_margin * metre, inner_radius);
    return {min(tuning::slop * metre, tuning::slop_share * inner_radius), margin, margin};
}

// How far ahead contacts are looked for. Beyond it, the sweep after the solve takes over.
template <int N>
double look_ahead_limit(const Body<N>& body, double metre) {
    // The sweep moves one body alone, which would tear it from its joints.
    if (body.first_joint != none && body.detection != Detection::discrete)
        return tuning::held_look_ahead * metre;
    return min(double(body.inner_radius), tuning::look_ahead * metre);
}

// The part of a motion along which static contacts are looked for. A body on something immovable looks
// farther for where that bends, since the sweep would turn a curve into a few hard impacts.
template <int N>
Vec<N> predicted_along_track(const State<N>& world, Index index, const Vec<N>& motion) {
    const Body<N>& body = world.bodies[index];
    const double limit = look_ahead_limit(body, world.space.metre);
    if (length_squared(motion) <= limit * limit) return motion;
    const bool is_held =
        world.graph.immovable_constraints(index) > 0 && body.detection != Detection::discrete;
    return limited(motion, is_held ? tuning::held_look_ahead * world.space.metre : limit);
}

// A joint can fling its body at the ground within a step, so that contact is made earlier.
template <int N>
double fling_reach(const Body<N>& body, double metre) {
    return body.first_joint == none
               ? 0
               : min(tuning::fling_sizes * body.inner_radius, tuning::fling_reach * metre);
}

template <int N>
double spin_reach(const Body<N>& body, double dt) {
    return min(length(body.angular_velocity) * dt, 2.0) * body.spin_radius;
}

}  // namespace tumble
