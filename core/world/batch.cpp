// The multi-world solver, which solves small worlds together.
//
// A small world has one or two constraints of each colour, so alone it leaves most SIMD lanes idle. This
// merges the graphs of several into one, in which they are separate islands.
//
// Invariant: results never depend on which islands share an island group or a wide constraint (see
// solver/schedule.h), so each world ends exactly as it would alone.

#include "world/batch.h"

#include "base/instantiate.h"
#include "dynamics/joint_kinematics.h"
#include "dynamics/recovery.h"
#include "dynamics/workspace.h"
#include "world/solver_stage.h"
#include "world/step.h"
#include "world/stopwatch.h"

namespace tumble {
namespace {

template <int N>
class MultiWorldSolver {
  public:
    static constexpr std::size_t most_worlds = 32;
    static constexpr std::size_t most_bodies = 512;  // Their worlds stay in the second-level cache.

    void step(std::span<World<N>* const> worlds, double dt) {
        TaskGroup serial(1);
        Stopwatch untimed;
        clear();
        for (World<N>* world : worlds) {
            const SolverSettings settings = begin_step(*world, serial, dt, untimed);
            if (members_.empty()) settings_ = settings;
            const bool is_awake = !world->graph.awake.empty();
            if (is_awake && admits(*world, settings)) {
                load_joints(*world, serial);
                add(*world);
                continue;
            }
            if (is_awake) tumble::solve(*world, serial, settings);
            end_step(*world, serial, settings, untimed);
        }
        if (!members_.empty()) solve();
        for (const Member& member : members_) {
            World<N>& world = *member.world;
            std::vector<Index>& roots = world.workspace->solver.islands.root;  // `sleep_islands` reads it.
            roots.resize(world.graph.awake.size());
            for (Index i = 0; i < roots.size(); ++i)
                roots[i] = solver_.islands.root[member.first_place + i] - member.first_place;
            world.graph.changed = true;  // Its own solver's schedule is now out of date.
            conclude_solve(world, dt);
            end_step(world, serial, settings_, untimed);
        }
    }

  private:
    struct Member {
        World<N>* world;
        Index first_place;  // In the merged awake list.
    };

    void clear() {
        clear_each(members_, sources_.bodies, sources_.manifolds, sources_.edges, graph_.nodes, graph_.awake,
                   graph_.edges, sources_.merged_manifolds);
    }

    // Whether the world can be merged. One with enough constraints for a heap fills the lanes by itself.
    bool admits(const World<N>& world, const SolverSettings& own) const {
        const std::size_t most =
            world.joints.count() > 0 ? tuning::least_firm_contacts : tuning::most_direct_contacts<N>;
        return own == settings_ && world.graph.edges.size() <= most;
    }

    void add(World<N>& world) {
        const Graph& graph = world.graph;
        const Index first_body = Index(sources_.bodies.size()), first_place = Index(graph_.awake.size());
        members_.push_back({&world, first_place});
        for (Index body = 0; body < graph.nodes.size(); ++body) {
            sources_.bodies.push_back({&world, body});
            graph_.nodes.push_back(graph.nodes[body]);
            if (graph.is_awake(body)) graph_.nodes.back().place += first_place;
        }
        for (Index body : graph.awake) graph_.awake.push_back(first_body + body);
        for (Index i = 0; i < graph.edges.size(); ++i) {
            GraphEdge edge = graph.edges[i];
            edge.a += first_body;
            edge.b += first_body;
            if (!edge.is_joint()) {
                sources_.manifolds.push_back({&world, edge.id});
                sources_.merged_manifolds.push_back(world.manifolds[edge.id]);
                edge.id = Index(sources_.merged_manifolds.size() - 1);
            }
            sources_.edges.push_back(i);
            graph_.edges.push_back(edge);
        }
    }

    void solve() {
        graph_.changed = true;
        // Similar worlds fill one lane each.
        const InstructionSet& simd =
            members_[0].world->simd->suited_to(max(8 * members_.size(), graph_.edges.size()));
        solve_merged(solver_, simd, graph_, sources_, settings_);
    }

    SolverSettings settings_{};
    std::vector<Member> members_;
    Sources<N> sources_;
    Graph graph_;
    Solver<N> solver_;
};

}  // namespace

template <int N>
void step_all(std::span<World<N>* const> worlds, double dt, int threads) {
    if (worlds.empty()) return;
    const std::size_t count = worlds.size();
    std::size_t bodies = worlds[0]->bodies.slots(), other_work = 0;
    for (const auto& system : worlds[0]->systems) other_work += system->workload();
    bodies += other_work;
    std::size_t size = min(MultiWorldSolver<N>::most_bodies / bodies, MultiWorldSolver<N>::most_worlds);
    const std::size_t lanes = worlds[0]->simd->lanes;
    // The systems' work is not merged, so for that it is better to fill the threads than the lanes.
    size = min(size, max((count + threads - 1) / threads, other_work > 0 ? 1 : lanes));
    if (size > lanes) size -= size % lanes;
    size = max(size, std::size_t(1));
    const Index groups = Index((count + size - 1) / size);
    TaskGroup tasks(int(min(Index(threads), groups)));  // A single world keeps the pool for its own step.
    tasks.for_blocks(groups, [&](Index index, int) {
        const auto own = worlds.subspan(index * size, min(size, count - index * size));
        thread_local MultiWorldSolver<N> merged;
        try {
            own.size() == 1 ? step(*own[0], dt) : merged.step(own, dt);
        } catch (...) {
            for (World<N>* world : own) {
                world->is_stepping ? recover(*world) : reset_workspace(*world);
            }
            throw;
        }
    });
}

TUMBLE_INSTANTIATE(step_all);

}  // namespace tumble
