#include "dynamics/crushing.h"

#include <map>

#include "base/instantiate.h"
#include "dynamics/contacts.h"
#include "dynamics/mass.h"
#include "dynamics/proxies.h"
#include "dynamics/workspace.h"

namespace tumble {

// What kinematic bodies did to an island in this step. crushing.h explains the speed s.
struct KinematicLoad {
    double speed = 0;     // The fastest of their points that pushed. m/s
    double work = 0;      // J
    double capacity = 0;  // The work that would bring all its bodies to the speed s. J
    bool is_violent = false;
    double before = 0, after = 0, excess = 0;  // Kinetic energies. J

    bool is_jammed() const { return work > capacity + before; }
};

namespace {

// By the island's root.
template <int N>
std::map<Index, KinematicLoad> kinematic_loads(const World<N>& world,
                                               std::span<const Index> kinematic_bodies) {
    std::map<Index, KinematicLoad> loads;
    const auto add = [&](Index pushed, const Vec<N>& velocity, const Vec<N>& impulse) {
        if (!(dot(velocity, impulse) > 0)) return;
        KinematicLoad& load = loads[world.workspace->solver.islands.root[world.graph.nodes[pushed].place]];
        load.speed = max(load.speed, length(velocity));
        load.work += dot(velocity, impulse);
    };
    for (Index index : kinematic_bodies) {
        const Body<N>& pusher = world.bodies[index];
        contacts_of_body(world, index, [&](Index pair) {
            const Contact<N>& contact = world.contacts[pair];
            const Index pushed = world.collider(contact.b()).body;
            world.manifolds_of(contact, [&](Index at) {
                const Manifold<N>& m = world.manifolds[at];
                for (int i = 0; m.edge != none && i < m.count(); ++i) {
                    const Vec<N> arm = as<double>(from_padded<N>(m.points[i].arm) + m.head.offset);
                    add(pushed, pusher.velocity + cross(pusher.angular_velocity, arm),
                        as<double>(m.head.normal) * double(m.impulse[i]));
                }
            });
            // So far the only records with points are those of strides.
            const auto record = world.impact_records.find(pair);
            if (record == world.impact_records.end() || record->second.points.empty()) return;
            add(pushed, pusher.velocity_at(record->second.points[0].point), record->second.impulse);
        });
    }
    return loads;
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
void reset_warm_start(World<N>& world, Index index) {
    contacts_of_body(world, index, [&](Index pair) {
        invalidate_contact(world, pair);
        world.manifolds_of(world.contacts[pair], [&](Index m) { world.manifolds[m].forget_forces(); });
    });
}

}  // namespace

template <int N>
void limit_crushing(World<N>& world, double dt) {
    std::map<Index, KinematicLoad> loads =
        kinematic_loads(world, world.workspace->gather(&WorkerOutput<N>::kinematic));
    if (loads.empty()) return;
    const double metre = world.space.metre;
    // Calls visit(index, load, s) for each dynamic body of a loaded island.
    const auto each = [&](const auto& visit) {
        for (Index place = 0; place < world.workspace->solver.islands.root.size(); ++place) {
            const auto found = loads.find(world.workspace->solver.islands.root[place]);
            if (found == loads.end()) continue;
            const double free_speed =
                tuning::crushing_speed * metre + tuning::crushing_gain * found->second.speed;
            visit(world.graph.awake[place], found->second, free_speed);
        }
    };
    each([&](Index index, KinematicLoad& load, double free_speed) {
        const Body<N>& body = world.bodies[index];
        const double change =
            length(body.velocity - as<double>(body.previous_velocity)) +
            length(body.angular_velocity - as<double>(body.previous_angular_velocity)) * body.extent;
        load.is_violent |= change > free_speed;
        load.capacity += body.mass * free_speed * free_speed / 2;
    });
    std::erase_if(loads,
                  [](const auto& entry) { return !entry.second.is_violent && !entry.second.is_jammed(); });
    if (loads.empty()) return;

    const auto speed_of = [](const Body<N>& body, double energy) { return sqrt(2 * energy / body.mass); };
    each([&](Index index, KinematicLoad& load, double free_speed) {
        const Body<N>& body = world.bodies[index];
        const double before = previous_kinetic_energy(body), after = kinetic_energy(body);
        if (!(before + after < infinity)) return;
        const double beyond = max(speed_of(body, after) - free_speed, 0.0);
        load.before += before;
        load.after += after;
        load.excess += body.mass * beyond * beyond / 2;
    });
    each([&](Index index, const KinematicLoad& load, double free_speed) {
        const double allowed =
            load.before + (load.is_jammed() ? 0 : max(load.after - load.before - load.work, 0.0));
        if (load.is_jammed() || load.excess > allowed) reset_warm_start(world, index);
        const Body<N>& body = world.bodies[index];
        if (load.excess <= allowed || !(kinetic_energy(body) < infinity)) return;
        const double speed = speed_of(body, kinetic_energy(body));
        const double limit = free_speed + max(speed - free_speed, 0.0) * sqrt(allowed / load.excess);
        const double max_travel = max(limit, speed_of(body, previous_kinetic_energy(body))) * dt;
        const double travel = max(length(body.center - body.previous * body.local_center),
                                  double(length(body.turn) * body.inner_radius));
        hold_back(world, index, limit / max(speed, limit), max_travel / max(travel, max_travel), dt);
    });
}

TUMBLE_INSTANTIATE(limit_crushing);

}  // namespace tumble
