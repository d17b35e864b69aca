// Which bodies follow a track too fast for contacts that are found once a step (see recollision.h).
#pragma once

#include "world/world.h"

namespace tumble {

// Whether the pair's contacts are found in each stride, if b's body follows a track.
template <int N>
bool is_recollided(const Collider<N>& a, const Collider<N>& b) {
    return a.body == ground && !a.is_trigger && !a.is_one_way && !b.is_one_way;
}

// Whether it goes end over end, and so neither slides nor rolls as a ball does.
template <int N>
bool tumbles(const Body<N>& body, const Vec<N>& velocity, const Angular<N>& spin) {
    const double arm = body.spin_radius / tuning::tumbling_share;
    return length_squared(spin) * arm * arm > length_squared(velocity);
}

// Whether the body moves fast along a static surface of more than one piece.
template <int N>
bool follows_track(const State<N>& world, Index index, double dt) {
    const Body<N>& body = world.bodies[index];
    const double least =
        min(tuning::track_share * body.inner_radius, tuning::track_travel * world.space.metre) / dt;
    if (length_squared(body.velocity) <= least * least || world.graph.immovable_constraints(index) == 0 ||
        body.detection == Detection::discrete)
        return false;
    bool has_seams = false, glides = false;
    world.colliders_of(index, [&](Index own) {
        int supports = 0;
        for (Index i = world.collider(own).first_contact; i != none;
             i = world.contacts[i].side_of(own).next) {
            const Contact<N>& contact = world.contacts[i];
            const Collider<N>& a = world.collider(contact.a());
            if (contact.first_manifold == none || !is_recollided(a, world.collider(own))) continue;
            has_seams |= a.shape->has_pieces || ++supports > 1;
            const double across =
                dot(as<double>(world.manifolds[contact.first_manifold].head.normal), body.velocity);
            glides |= length_squared(body.velocity) - across * across > max(least * least, across * across);
        }
    });
    return has_seams && glides;
}

// The strides that it takes in a substep of h seconds, before rounding.
template <int N>
double strides_of(const Body<N>& body, double h, double metre) {
    const double longest = min(tuning::stride_sizes * body.inner_radius, tuning::track_travel * metre);
    return length(body.velocity) * h / longest;
}

}  // namespace tumble
