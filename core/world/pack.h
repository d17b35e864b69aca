// Small worlds that are solved together.
//
// A small world has one or two constraints of each colour, so alone it leaves most lanes idle. A pack
// hands the solver the graphs of several as one, in which they are separate islands.
//
// Invariant: results never depend on which islands share a batch or a bundle (see solver/plan.h), so
// each world ends exactly as it would alone.
#pragma once

#include "world/batch.h"
#include "world/step.h"

namespace tumble {

template <int N>
class Pack {
  public:
    static constexpr std::size_t most_worlds = 32;
    static constexpr std::size_t most_bodies = 512;  // Their worlds stay in the second-level cache.

    void step(std::span<World<N>* const> worlds, double dt) {
        Team alone(1);
        Stopwatch stopped;
        clear();
        for (World<N>* world : worlds) {
            const SolverSettings settings = begin_step(*world, alone, dt, stopped);
            if (members_.empty()) settings_ = settings;
            const bool is_awake = !world->graph.awake.empty();
            if (is_awake && admits(*world, settings)) {
                load_joints(*world, alone);
                add(*world);
                continue;
            }
            if (is_awake) tumble::solve(*world, alone, settings);
            end_step(*world, alone, settings, stopped);
        }
        if (!members_.empty()) solve(alone);
        for (const Member& member : members_) {
            World<N>& world = *member.world;
            std::vector<Index>& island = world.solver.islands.root;  // Sleep asks for it.
            island.resize(world.graph.awake.size());
            for (Index i = 0; i < island.size(); ++i)
                island[i] = solver_.islands.root[member.first_place + i] - member.first_place;
            world.graph.changed = true;  // Its own plan is no longer the last one.
            conclude_solve(world, dt);
            end_step(world, alone, settings_, stopped);
        }
    }

    // For the SolverHost.
    Source<N> body(Index index) const { return bodies_[index]; }

    Source<N> manifold(Index id) const {
        const Source<N> source = manifold_sources_[id];
        source.world->manifolds[source.index] = manifolds_[id];
        return source;
    }

    Members own(Members members) {
        own_bodies_.clear();
        own_links_.clear();
        for (Index body : members.bodies) own_bodies_.push_back(bodies_[body].index);
        for (Index link : members.links) own_links_.push_back(link_sources_[link]);
        members.bodies = own_bodies_;
        members.links = own_links_;
        return members;
    }

  private:
    struct Member {
        World<N>* world;
        Index first_place;  // In the pack's awake list.
    };

    void clear() {
        members_.clear();
        bodies_.clear();
        manifold_sources_.clear();
        link_sources_.clear();
        graph_.nodes.clear();
        graph_.awake.clear();
        graph_.links.clear();
        manifolds_.clear();
    }

    // A world that could hold a heap fills the lanes alone.
    bool admits(const World<N>& world, const SolverSettings& own) const {
        const std::size_t most =
            world.joints.count() > 0 ? tuning::least_firm_contacts : tuning::most_direct_contacts<N>;
        return own == settings_ && world.graph.links.size() <= most;
    }

    void add(World<N>& world) {
        const Graph& graph = world.graph;
        const Index first_body = Index(bodies_.size()), first_place = Index(graph_.awake.size());
        members_.push_back({&world, first_place});
        for (Index body = 0; body < graph.nodes.size(); ++body) {
            bodies_.push_back({&world, body});
            graph_.nodes.push_back(graph.nodes[body]);
            if (graph.is_awake(body)) graph_.nodes.back().place += first_place;
        }
        for (Index body : graph.awake) graph_.awake.push_back(first_body + body);
        for (Index i = 0; i < graph.links.size(); ++i) {
            Link link = graph.links[i];
            link.a += first_body;
            link.b += first_body;
            if (!link.is_joint()) {
                manifold_sources_.push_back({&world, link.id});
                manifolds_.push_back(world.manifolds[link.id]);
                link.id = Index(manifolds_.size() - 1);
            }
            link_sources_.push_back(i);
            graph_.links.push_back(link);
        }
    }

    void solve(Team& alone) {
        graph_.changed = true;
        // Like worlds fill a lane each.
        const InstructionSet& simd =
            members_[0].world->simd->suited_to(max(8 * members_.size(), graph_.links.size()));
        SolverHost<N, Pack> host(*this, settings_);
        solver_.run(alone, simd, graph_, manifolds_, settings_, host);
    }

    SolverSettings settings_{};
    std::vector<Member> members_;
    std::vector<Source<N>> bodies_, manifold_sources_;
    std::vector<Index> link_sources_;  // By link: its place in its own world's graph.
    std::vector<Index> own_bodies_, own_links_;
    Graph graph_;
    std::vector<Manifold<N>> manifolds_;
    Solver<N> solver_;
};

template <int N>
void step_all(std::span<World<N>* const> worlds, double dt, int threads) {
    if (worlds.empty()) return;
    const std::size_t count = worlds.size(), bodies = worlds[0]->bodies.slots();
    std::size_t size = min(Pack<N>::most_bodies / bodies, Pack<N>::most_worlds);
    const std::size_t lanes = worlds[0]->simd->lanes;
    size = min(size, max((count + threads - 1) / threads, lanes));
    if (size > lanes) size -= size % lanes;
    size = max(size, std::size_t(1));
    const Index packs = Index((count + size - 1) / size);
    Team team(int(min(Index(threads), packs)));  // A single world is left the pool for its own step.
    team.for_blocks(packs, [&](Index index, int) {
        const auto own = worlds.subspan(index * size, min(size, count - index * size));
        thread_local Pack<N> pack;
        try {
            own.size() == 1 ? step(*own[0], dt) : pack.step(own, dt);
        } catch (...) {
            for (World<N>* world : own) {
                world->is_stepping ? recover(*world) : forget_scratch(*world);
            }
            throw;
        }
    });
}

}  // namespace tumble
