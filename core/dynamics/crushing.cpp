#include "dynamics/crushing.h"

#include <map>

#include "base/instantiate.h"
#include "dynamics/contacts.h"
#include "dynamics/mass.h"
#include "dynamics/proxies.h"
#include "dynamics/workspace.h"

namespace tumble {
namespace {

// By the island's root.
template <int N>
std::map<Index, Push> kinematic_pushes(const World<N>& world, std::span<const Index> kinematic_bodies) {
    std::map<Index, Push> pushes;
    const auto add = [&](const Body<N>& pusher, Index pushed, const Manifold<N>& m) {
        const Vec<N> normal = as<double>(m.head.normal);
        for (int i = 0; i < m.count(); ++i) {
            const Vec<N> arm = as<double>(from_padded<N>(m.points[i].arm) + m.head.offset);
            const Vec<N> velocity = pusher.velocity + cross(pusher.angular_velocity, arm);
            if (!(m.impulse[i] * dot(velocity, normal) > 0)) continue;
            Push& push = pushes[world.workspace->solver.islands.root[world.graph.nodes[pushed].place]];
            push.speed = max(push.speed, length(velocity));
            push.work += m.impulse[i] * dot(velocity, normal);
        }
    };
    for (Index index : kinematic_bodies) {
        world.colliders_of(index, [&](Index collider) {
            world.contacts_of(collider, [&](Index pair) {
                const Contact<N>& contact = world.contacts[pair];
                world.manifolds_of(contact, [&](Index m) {
                    if (world.manifolds[m].edge != none)
                        add(world.bodies[index], world.collider(contact.b()).body, world.manifolds[m]);
                });
            });
        });
    }
    return pushes;
}

// Scales the body's velocity by `kept`, and its last move by `kept_move`.
template <int N>
void hold_back(World<N>& world, Index index, double kept, double kept_move, double dt) {
    Body<N>& body = world.bodies[index];
    body.velocity = body.velocity * kept;
    body.angular_velocity = body.angular_velocity * kept;
    if (kept_move < 1) {
        const Vec<N> start = body.previous * body.local_center;
        const Angular<N> turn = as<double>(body.turn) * kept_move;
        if constexpr (N == 2) body.degrees += (turn - body.turn) * (180 / pi);
        const Rotation<N> rotation = unit(rotation_by(turn) * body.previous.rotation);
        body.place({start + (body.center - start) * kept_move - rotation * body.local_center, rotation});
        body.turn = as<float>(turn);
    }
    update_proxies(world, index, dt);
}

template <int N>
void start_afresh(World<N>& world, Index index) {
    world.colliders_of(index, [&](Index collider) {
        world.contacts_of(collider, [&](Index pair) {
            forget_geometry(world, pair);
            world.manifolds_of(world.contacts[pair], [&](Index m) { world.manifolds[m].forget_forces(); });
        });
    });
}

}  // namespace

template <int N>
void limit_crushing(World<N>& world, double dt) {
    std::map<Index, Push> pushes = kinematic_pushes(world, world.workspace->gather(&WorkerOutput<N>::kinematic));
    if (pushes.empty()) return;
    const double metre = world.space.metre;
    // Calls visit(index, push, s) for each dynamic body of a pushed island.
    const auto each = [&](const auto& visit) {
        for (Index place = 0; place < world.workspace->solver.islands.root.size(); ++place) {
            const auto found = pushes.find(world.workspace->solver.islands.root[place]);
            if (found == pushes.end()) continue;
            const double given = tuning::crushing_speed * metre + tuning::crushing_gain * found->second.speed;
            visit(world.graph.awake[place], found->second, given);
        }
    };
    each([&](Index index, Push& push, double given) {
        const Body<N>& body = world.bodies[index];
        const double change = length(body.velocity - as<double>(body.previous_velocity)) +
                              length(body.angular_velocity - as<double>(body.previous_angular_velocity)) * body.extent;
        push.is_violent |= change > given;
        push.capacity += body.mass * given * given / 2;
    });
    for (auto& [root, push] : pushes) push.is_violent |= push.is_jammed();
    std::erase_if(pushes, [](const auto& entry) { return !entry.second.is_violent; });
    if (pushes.empty()) return;

    const auto speed_of = [](const Body<N>& body, double energy) { return sqrt(2 * energy / body.mass); };
    each([&](Index index, Push& push, double given) {
        const Body<N>& body = world.bodies[index];
        const double before = previous_kinetic_energy(body), after = kinetic_energy(body);
        if (!(before + after < infinity)) return;
        const double beyond = max(speed_of(body, after) - given, 0.0);
        push.before += before;
        push.after += after;
        push.excess += body.mass * beyond * beyond / 2;
    });
    each([&](Index index, const Push& push, double given) {
        const double allowed =
            push.before + (push.is_jammed() ? 0 : max(push.after - push.before - push.work, 0.0));
        if (push.is_jammed() || push.excess > allowed) start_afresh(world, index);
        const Body<N>& body = world.bodies[index];
        if (push.excess <= allowed || !(kinetic_energy(body) < infinity)) return;
        const double speed = speed_of(body, kinetic_energy(body));
        const double limit = given + max(speed - given, 0.0) * sqrt(allowed / push.excess);
        const double reach = max(limit, speed_of(body, previous_kinetic_energy(body))) * dt;
        const double travel = max(length(body.center - body.previous * body.local_center),
                                  double(length(body.turn) * body.inner_radius));
        hold_back(world, index, limit / max(speed, limit), reach / max(travel, reach), dt);
    });
}

TUMBLE_INSTANTIATE(limit_crushing);

}  // namespace tumble
