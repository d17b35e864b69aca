#include "dynamics/collider_moves.h"

#include "base/instantiate.h"
#include "base/tuning.h"
#include "dynamics/colliders.h"
#include "dynamics/contacts.h"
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
    for (const auto& [index, goal] : world.collider_moves) {
        const Collider<N>& collider = world.collider(index);
        const Shape<N>& shape = *collider.shape;
        const double travel = length(goal * shape.core.center() - collider.local * shape.core.center()) +
                              chord(goal.rotation, collider.local.rotation) * shape.core_radius;
        float& stroke = world.bodies[collider.body].stroke;
        stroke = max(stroke, float(min(travel, tuning::drive_reach * world.space.metre)));
        wake(world, collider.body);
        mark_stale(world, collider.body);
    }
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
                const Vec<N, float> normal = m.head.normal;
                // A manifold has one velocity: that of the point which the move closes most.
                Vec<N, float> velocity{};
                double least = infinity;
                for (const ContactPoint<N>& p : std::span(m.points, m.count())) {
                    const Vec<N> point =
                        center_b + as<double>(from_padded<N>(p.arm) - normal * (is_a ? p.separation : 0.0f));
                    const Vec<N> move = (end * to_local(collider.pose, point) - point) * (is_a ? 1.0 : -1.0);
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

TUMBLE_INSTANTIATE(move_on_body, begin_collider_moves, add_collider_velocities, end_collider_moves);

}  // namespace tumble
