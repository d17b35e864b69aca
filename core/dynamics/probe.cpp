#include "dynamics/probe.h"

#include <unordered_set>

#include "base/instantiate.h"
#include "dynamics/workspace.h"

namespace tumble {
namespace {

// What a timer reads when it is stopped at once. ms
double clock_overhead() {
    static const double overhead = [] {
        double least = infinity;
        for (int i = 0; i < 64; ++i) {
            const double began = clock_ms();
            least = min(least, clock_ms() - began);
        }
        return least;
    }();
    return overhead;
}

// The costs of an object. A slot that has a new owner starts from zero.
Probe::Cost& account(std::vector<Probe::Cost>& costs, Index index, Id id) {
    if (costs[index].id != id) costs[index] = {id};
    return costs[index];
}

template <class List>
std::size_t bytes(const List& list) {
    return list.capacity() * sizeof(typename List::value_type);
}

std::size_t bytes(const Pieces<2>& pieces) { return bytes(pieces.corners) + bytes(pieces.starts); }

std::size_t bytes(const Pieces<3>& pieces) {
    std::size_t sum = bytes(pieces.vertices) + bytes(pieces.triangles);
    if (const Hull* hull = pieces.hull.get()) {
        sum += bytes(hull->vertices) + bytes(hull->faces) + bytes(hull->faces_at);
        for (const Hull::Face& face : hull->faces) sum += 2 * bytes(face.corners);  // Also in `faces_at`.
    }
    return sum;
}

}  // namespace

CostTimer::CostTimer(std::vector<Probe::Charge>& list, Index a, Index b, double weight) : list_(&list) {
    list.push_back({a, b, weight});
    began_ = clock_ms();
}

void CostTimer::stop() { list_->back().ms *= max(clock_ms() - began_ - clock_overhead(), 0.0); }

template <int N>
void begin_probing(World<N>& world, TaskGroup& tasks) {
    Probe& probe = *world.probe;
    probe.laps.clear();
    probe.threads.resize(tasks.size());
    for (ThreadActivity& thread : probe.threads) thread.clear();
    probe.charges.prepare(tasks);
    probe.bodies.resize(world.bodies.slots());
    probe.meshes.resize(world.space.colliders.slots());
    tasks.report_to(probe.threads.data());
}

// SIMD lanes solve several constraints at once, so no clock can time one. The stage's time is shared out
// instead: each body and each constraint counts by its rough cost, times its island's effort.
template <int N>
void record_solver_cost(World<N>& world, const SolverSettings& settings) {
    constexpr Index period = 8;  // Shares change slowly, and this walks every constraint.
    constexpr double per_body = 1, per_constraint = 2, per_direct = 10;
    Probe& probe = *world.probe;
    const double ms = clock_ms() - (probe.laps.empty() ? probe.began : probe.laps.back().end);
    const bool is_large = world.graph.awake.size() + world.graph.edges.size() > 400;
    if (is_large && world.steps % period != 0) return;

    const Islands& islands = world.workspace->solver.islands;
    const auto effort = [&](Index place) {
        const Island& island = islands.islands[islands.root[place]];
        return settings.substeps_at(island.size_class) *
               (world.workspace->solver.was_direct(islands.root[place]) ? per_direct : 1);
    };
    std::vector<double> shares(world.bodies.slots());
    double total = 0;
    const auto add = [&](Index body, double share) {
        shares[body] += share;
        total += share;
    };
    for (Index place = 0; place < world.graph.awake.size(); ++place)
        add(world.graph.awake[place], effort(place) * per_body);
    for (const GraphEdge& edge : world.graph.edges) {
        const double half = effort(Islands::owner(world.graph, edge)) * per_constraint / 2;
        add(edge.a_is_dynamic ? edge.a : edge.b, half);
        add(edge.b_is_dynamic ? edge.b : edge.a, half);
    }
    const double rate = ms * (is_large ? period : 1) / total;
    for (Index body : world.graph.awake)
        account(probe.bodies, body, world.bodies[body].id).solver += rate * shares[body];
}

template <int N>
void end_probing(World<N>& world) {
    Probe& probe = *world.probe;
    for (int worker = 0; worker < int(probe.threads.size()); ++worker) {
        for (const auto& [a, b, ms] : probe.charges[worker]) {
            if (b == none) {
                account(probe.bodies, a, world.bodies[a].id).sweeps += ms;
                continue;
            }
            const bool is_shared = world.collider(a).body != ground && world.collider(b).body != ground;
            for (Index index : {a, b}) {
                const Collider<N>& collider = world.collider(index);
                if (collider.shape->has_pieces) account(probe.meshes, index, collider.id).contacts += ms;
                if (collider.body != ground)
                    account(probe.bodies, collider.body, collider.body_id).contacts +=
                        is_shared ? ms / 2 : ms;
            }
        }
        probe.charges[worker].clear();
    }
}

template <int N>
Memory memory_of(const World<N>& world) {
    Memory memory{};
    memory.bodies = world.bodies.bytes() + world.space.colliders.bytes() + bytes(world.space.given_shapes) +
                    bytes(world.motion_bounds) + world.joints.bytes() + bytes(world.joint_blocks);
    memory.contacts = world.contacts.bytes() + world.manifolds.bytes() + world.pairs.bytes() +
                      bytes(world.active_pairs[0]) + bytes(world.active_pairs[1]);
    for (const Events<N>* events : {&world.events, &world.coming_events})
        memory.contacts += bytes(events->list) + bytes(events->points);
    memory.broad_phase = world.space.broad_phase.bytes();
    memory.solver = world.workspace->solver.bytes() + bytes(world.graph.nodes) + bytes(world.graph.awake) +
                    bytes(world.graph.edges);
    for (const Partition& partition : world.workspace->solver.schedule.partitions) {
        memory.solver += bytes(partition.lanes) + bytes(partition.wide_constraints) +
                         bytes(partition.bodies) + bytes(partition.edges);
    }
    std::unordered_set<const Shape<N>*> seen;
    const Shape<N>* last = nullptr;
    for (const ShapePtr<N>& given : world.space.given_shapes) {
        if (!given || std::exchange(last, given.get()) == given.get() || !seen.insert(last).second) continue;
        memory.shapes += sizeof *given + bytes(given->pieces) + given->tree.bytes();
        if (given->grid) memory.shapes += given->grid->bytes();
    }
    return memory;
}

TUMBLE_INSTANTIATE(begin_probing, record_solver_cost, end_probing, memory_of);

}  // namespace tumble
