#include "dynamics/tracks.h"

#include "base/instantiate.h"
#include "dynamics/contact_forms.h"

namespace tumble {
namespace {

// Whether a ball that rests on static geometry goes round an edge, or reaches another facet or a kerb within
// the step.
template <int N>
bool rolls_into_corner(const State<N>& world, const Body<N>& body, double dt) {
    bool is_supported = false, meets_facet = false, is_on_edge = false;
    const double speed = length(body.velocity);
    world.contacts_of(body.first_collider, [&](Index index) {
        const Contact<N>& contact = world.contacts[index];
        if (!is_recollided(world.collider(contact.a()), world.collider(contact.b()))) return;
        is_on_edge |= contact.is_turning && contact.first_manifold != none;
        world.manifolds_of(contact, [&](Index m) {
            const Manifold<N>& manifold = world.manifolds[m];
            const bool is_ahead =
                time_to_facet(manifold, as<float>(body.velocity), true, 0) < dt * tuning::stride_overrun;
            meets_facet |= is_ahead;
            is_supported |= !is_ahead && is_closed(manifold);
        });
    });
    return is_on_edge || (is_supported && meets_facet && speed > tuning::cornering_speed * world.space.metre);
}

// The time in which a wheel of many sides turns a corner that was clear of the ground into it. A manifold
// holds too few of its corners to last longer. It is infinite for other bodies. s
template <int N>
double time_to_next_corner(const State<N>& world, const Body<N>& body) {
    if (body.first_collider == none || body.first_collider != body.last_collider) return infinity;
    const Convex<N>& convex = world.collider(body.first_collider).shape->outside().convex;
    std::size_t sides = 0;
    if constexpr (N == 3) {
        if (convex.kind == Convex<3>::Kind::hull) sides = convex.hull->vertices.size() / 2;
    } else {
        sides = convex.count;
    }
    if (sides < tuning::wheel_sides || length_squared(body.angular_velocity) == 0) return infinity;
    return sqrt(2 * tuning::wheel_sinking * world.space.metre / body.rotation_radius) /
           length(body.angular_velocity);
}

}  // namespace

template <int N>
bool tumbles(const Body<N>& body, const Vec<N>& velocity, const Angular<N>& angular_velocity) {
    const double arm = body.rotation_radius / tuning::tumbling_share;
    const double spin = length(angular_velocity);
    return spin > tuning::pivoting_angular_speed && spin * arm > length(velocity);
}

template <int N>
bool rolls(const State<N>& world, const Body<N>& body) {
    if (body.rotation_radius == 0) return true;
    if constexpr (N == 3) {
        if (body.first_collider != body.last_collider) return false;
        const Collider<3>& collider = world.collider(body.first_collider);
        const double along = dot(collider.pose.rotation * Vec3{0, 1, 0}, unit(body.angular_velocity));
        return is_curved(collider.shape->convex) && abs(along) > tuning::facing_face;
    }
    return false;
}

template <int N>
bool tumbles_over(const State<N>& world, const Body<N>& body, const Vec<N>& velocity,
                  [[maybe_unused]] const Vec<N, float>& normal) {
    Angular<N> tilting = body.angular_velocity;
    if constexpr (N == 3) tilting -= as<double>(normal) * dot(tilting, as<double>(normal));
    return tumbles(body, velocity, tilting) && !rolls(world, body);
}

template <int N>
double time_to_facet(const Manifold<N>& m, const Vec<N, float>& velocity, bool is_ball, double after) {
    const double speed = length(velocity), closing = -dot(m.head.normal, velocity);
    double first = infinity;
    const double steepest = is_ball ? tuning::steepest_kerb : tuning::steepest_bend;
    if (closing <= tuning::least_corner * speed / 2 || closing >= steepest * speed) return first;
    for (int i = 0; i < m.count(); ++i) {
        if (const double time = m.points[i].separation / closing; time > after) first = min(first, time);
    }
    return first;
}

template <int N>
bool follows_track(const State<N>& world, Index index, double dt) {
    const Body<N>& body = world.bodies[index];
    if (world.graph.immovable_constraints(index) > 0 && body.detection != Detection::discrete &&
        time_to_next_corner(world, body) < dt)
        return true;
    const double least =
        min(tuning::track_share * body.inner_radius, tuning::track_travel * world.space.metre) / dt;
    if (length_squared(body.velocity) <= least * least) {
        const double slowest = min(tuning::cornering_speed * world.space.metre,
                                   double(tuning::pivoting_angular_speed * body.inner_radius));
        return length_squared(body.velocity) > slowest * slowest &&
               world.graph.immovable_constraints(index) > 0 && body.detection != Detection::discrete &&
               rolls(world, body) && rolls_into_corner(world, body, dt);
    }
    if (world.graph.immovable_constraints(index) == 0 || body.detection == Detection::discrete) return false;
    bool has_seams = false, glides = false, is_on_edge = false;
    world.colliders_of(index, [&](Index own) {
        int supports = 0;
        for (Index i = world.collider(own).first_contact; i != none;
             i = world.contacts[i].side_of(own).next) {
            const Contact<N>& contact = world.contacts[i];
            const Collider<N>& a = world.collider(contact.a());
            if (contact.first_manifold == none || !is_recollided(a, world.collider(own))) continue;
            is_on_edge |= contact.is_turning;
            has_seams |= a.shape->has_pieces || ++supports > 1;
            const double across =
                dot(as<double>(world.manifolds[contact.first_manifold].head.normal), body.velocity);
            glides |= length_squared(body.velocity) - across * across > max(least * least, across * across);
        }
    });
    return (has_seams && glides) || (is_on_edge && rolls(world, body));
}

template <int N>
double strides_of(const State<N>& world, const Body<N>& body, double h) {
    const double metre = world.space.metre;
    const double longest = min(tuning::stride_sizes * body.inner_radius, tuning::track_travel * metre);
    return max(length(body.velocity) * h / longest, h / time_to_next_corner(world, body));
}

TUMBLE_INSTANTIATE(tumbles, rolls, tumbles_over, time_to_facet, follows_track, strides_of);

}  // namespace tumble
