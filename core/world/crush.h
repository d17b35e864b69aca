// Keeps what a kinematic body crushes from being shot away.
//
// A kinematic body pushes with any force that it takes. Between it and a wall, rigid bodies at a small angle
// θ would leave at u / θ, and bouncy ones faster at each rebound, where real ones would give way. So its push
// gives a body a few times its own speed u in a step. What an island's bodies have beyond that speed s must
// come from the energy that they had, or that something else gave them:
//
//     Σ ½ m max(v − s, 0)² ≤ E_before + max(ΔE − W, 0),
//
// where v counts spin by its energy, and W is the work of the kinematic bodies. Bodies that break this are
// slowed, and taken back along their paths, into what crushes them. Where W is more than all the bodies could
// take, the contacts contradict each other. Then ΔE is not trusted, and their forces start no later step.
#pragma once

#include <map>

#include "world/contacts.h"
#include "world/mass.h"
#include "world/proxies.h"

namespace tumble {

// What kinematic bodies did to an island in the last step.
struct Push {
    double speed = 0;     // The fastest of their points that pushed. m/s
    double work = 0;      // J
    double capacity = 0;  // The work that would bring all its bodies to the speed s. J
    bool is_violent = false;
    double before = 0, after = 0, excess = 0;  // Kinetic energies. J

    bool is_jammed() const { return work > capacity + before; }
};

// By the island's root.
template <int N>
std::map<Index, Push> kinematic_pushes(const World<N>& world, std::span<const Index> kinematic_bodies) {
    std::map<Index, Push> pushes;
    const auto add = [&](const Body<N>& pusher, Index pushed, const Manifold<N>& m) {
        const Vec<N> normal = as<double>(m.head.normal);
        for (int i = 0; i < m.count(); ++i) {
            const Vec<N> arm = as<double>(from_padded<N>(m.points[i].arm) + m.head.offset);
            const Vec<N> velocity = pusher.velocity + cross(pusher.spin, arm);
            if (!(m.impulse[i] * dot(velocity, normal) > 0)) continue;
            Push& push = pushes[world.solver.islands.root[world.graph.nodes[pushed].place]];
            push.speed = max(push.speed, length(velocity));
            push.work += m.impulse[i] * dot(velocity, normal);
        }
    };
    for (Index index : kinematic_bodies) {
        world.colliders_of(index, [&](Index collider) {
            world.contacts_of(collider, [&](Index pair) {
                const Contact<N>& contact = world.contacts[pair];
                world.manifolds_of(contact, [&](Index m) {
                    if (world.manifolds[m].link != none)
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
    body.spin = body.spin * kept;
    if (kept_move < 1) {
        const Vec<N> start = body.previous * body.local_center;
        const Angular<N> turn = as<double>(body.turn) * kept_move;
        if constexpr (N == 2) body.degrees += (turn - body.turn) * (180 / pi);
        const Rotation<N> rotation = unit(rotation_by(turn) * body.previous.rotation);
        body.place({start + (body.center - start) * kept_move - rotation * body.local_center, rotation});
        body.turn = as<float>(turn);
    }
    follow_body(world, index, dt);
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

// Call after the solve.
template <int N>
void limit_crushing(World<N>& world, double dt) {
    std::map<Index, Push> pushes = kinematic_pushes(world, world.gather(&Notes<N>::kinematic));
    if (pushes.empty()) return;
    const double metre = world.space.metre;
    // Calls visit(index, push, s) for each dynamic body of a pushed island.
    const auto each = [&](const auto& visit) {
        for (Index place = 0; place < world.solver.islands.root.size(); ++place) {
            const auto found = pushes.find(world.solver.islands.root[place]);
            if (found == pushes.end()) continue;
            const double given = tuning::crushing_speed * metre + tuning::crushing_gain * found->second.speed;
            visit(world.graph.awake[place], found->second, given);
        }
    };
    each([&](Index index, Push& push, double given) {
        const Body<N>& body = world.bodies[index];
        const double change = length(body.velocity - as<double>(body.previous_velocity)) +
                              length(body.spin - as<double>(body.previous_spin)) * body.extent;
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

}  // namespace tumble
