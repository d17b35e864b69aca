#include "dynamics/collider_moves.h"

#include "base/instantiate.h"
#include "base/tuning.h"
#include "collision/sweep.h"
#include "dynamics/colliders.h"
#include "dynamics/contacts.h"
#include "dynamics/paths.h"
#include "dynamics/proxies.h"
#include "dynamics/sleep.h"

namespace tumble {
namespace {

// Exchanges each moved collider's pose with the one in its record.
template <int N>
void swap_poses(World<N>& world) {
    for (auto& [index, other] : world.collider_moves) {
        std::swap(world.collider(index).local, other);
        world.contacts_of(index, [&](Index contact) { invalidate_contact(world, contact); });
    }
}

// Whether the collider, on its way to `end`, really meets the other. A manifold's plane alone would also hit
// what the tip of a blade just misses.
template <int N>
bool meets(const World<N>& world, const Collider<N>& moved, const Pose<N>& end, const Collider<N>& other,
           double depth, double dt) {
    const Body<N>&own = world.bodies[moved.body], &body = world.bodies[other.body];
    const Pose<N>&start = moved.pose, origin{};
    const Sweep<N> path{0,
                        start.position,
                        start.rotation,
                        end.position - start.position + own.velocity_at(start.position) * dt,
                        rotation_vector(end.rotation * inverse(start.rotation)) + own.angular_velocity * dt,
                        {},
                        length(moved.shape->core.center()) + moved.shape->core_radius};
    const Sweep<N> other_path = straight_path(body, dt);
    const auto always = [](const auto&...) { return true; };
    const RelativeSweep<N> relative({*moved.shape, origin, path}, {*other.shape, other.local, other_path}, 0);
    return relative.first_impact(1, depth, always, always).time <= 1;
}

// How far a point of a collider moves. The solver keeps the normal that it starts with, so this includes how
// much nearer the face turns to the other's point, which would end at `point + across` if nothing hit it.
template <int N>
Vec<N> move_of(const Pose<N>& start, const Pose<N>& end, const Vec<N>& point, const Vec<N>& normal,
               const Vec<N>& across) {
    const Vec<N> move = end * to_local(start, point) - point;
    const Vec<N> turned = end.rotation * (inverse(start.rotation) * normal);
    return move + normal * max(dot(across - move, normal - turned), 0.0);
}

}  // namespace

template <int N>
void move_on_body(World<N>& world, Index index, const Pose<N>& local) {
    Collider<N>& collider = world.collider(index);
    const auto earlier = world.collider_moves.find(index);
    const Pose<N> start = earlier == world.collider_moves.end() ? collider.local : earlier->second;
    collider.local = local;
    collider_changed(world, index);
    world.collider_moves[index] = start;
}

template <int N>
void begin_collider_moves(World<N>& world) {
    swap_poses(world);
    for (const auto& entry : world.collider_moves) {
        wake(world, world.collider(entry.first).body);
        mark_stale(world, world.collider(entry.first).body);
    }
}

template <int N>
void widen_moved_proxies(World<N>& world) {
    BroadPhase<N>& broad = world.space.broad_phase;
    for (const auto& [index, goal] : world.collider_moves) {
        if (broad.has(index))
            broad.move(index, round_out(widen(broad.box(index)).grown(travel_on_body(world, index))));
    }
}

template <int N>
double travel_on_body(const World<N>& world, Index index) {
    const auto found = world.collider_moves.find(index);
    if (found == world.collider_moves.end()) return 0;
    const Pose<N>&start = world.collider(index).local, &goal = found->second;
    const Shape<N>& shape = *world.collider(index).shape;
    const double travel = length(goal * shape.core.center() - start * shape.core.center()) +
                          chord(goal.rotation, start.rotation) * shape.core_radius;
    return min(travel, tuning::held_look_ahead * world.space.metre);
}

template <int N>
void add_collider_velocities(World<N>& world, double dt) {
    for (const auto& [index, goal] : world.collider_moves) {
        const Collider<N>& collider = world.collider(index);
        const Pose<N> end = world.bodies[collider.body].pose * goal;
        world.contacts_of(index, [&](Index at) {
            const Contact<N>& contact = world.contacts[at];
            const bool is_a = contact.a() == index;
            if (!is_a && !contact.a_is_dynamic) return;
            const Vec<N> center_b = world.bodies[world.collider(contact.b()).body].center;
            world.manifolds_of(contact, [&](Index slot) {
                Manifold<N> m = world.manifolds[slot];
                const auto is_near = [&](const auto& p) {
                    return p.separation < tuning::contact_margin * world.space.metre;
                };
                const Collider<N>& other = world.collider(is_a ? contact.b() : contact.a());
                if (std::none_of(m.points, m.points + m.count(), is_near) &&
                    !world.collider_moves.contains(is_a ? contact.b() : contact.a()) &&
                    !meets(world, collider, end, other, tuning::graze_depth * m.head.slop, dt))
                    return;
                const Vec<N, float> normal = m.head.normal;
                // A manifold has one velocity: that of the point which the move closes most.
                Vec<N, float> velocity{};
                double least = infinity;
                for (const ContactPoint<N>& p : std::span(m.points, m.count())) {
                    const Vec<N> point =
                        center_b + as<double>(from_padded<N>(p.arm) - normal * (is_a ? p.separation : 0.0f));
                    const Vec<N> outward = as<double>(normal) * (is_a ? 1.0 : -1.0);
                    const Vec<N> across =
                        outward * double(p.separation) + (world.bodies[other.body].velocity_at(point) -
                                                          world.bodies[collider.body].velocity_at(point)) *
                                                             dt;
                    const Vec<N> move =
                        move_of(collider.pose, end, point, outward, across) * (is_a ? 1.0 : -1.0);
                    const double gap = p.separation - dot(move, as<double>(normal));
                    if (gap < least) velocity = as<float>(limited(move / dt, tuning::runaway_speed));
                    least = min(least, gap);
                }
                // A conveyor's velocity must not push.
                if (!(m.kind & kind::pushing))
                    m.head.surface_velocity -= normal * dot(m.head.surface_velocity, normal);
                m.head.surface_velocity += velocity;
                m.kind |= kind::pushing;
                world.graph.changed |= overwrite_manifold(world, world.manifolds[slot], m);
            });
        });
    }
}

template <int N>
void end_collider_moves(World<N>& world, double dt) {
    swap_poses(world);
    std::vector<Index> bodies;
    for (const auto& entry : world.collider_moves) bodies.push_back(world.collider(entry.first).body);
    sort_unique(bodies);
    for (const Index body : bodies) update_proxies(world, body, dt);
    world.collider_moves.clear();
}

TUMBLE_INSTANTIATE(move_on_body, begin_collider_moves, widen_moved_proxies, travel_on_body,
                   add_collider_velocities, end_collider_moves);

}  // namespace tumble
