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
            std::vector<Index>& island = world.solver.plan.island;  // Sleep asks for it.
            island.resize(world.graph.awake.size());
            for (Index i = 0; i < island.size(); ++i)
                island[i] = solver_.plan.island[member.first_place + i] - member.first_place;
            world.graph.changed = true;  // Its own plan is no longer the last one.
            conclude_solve(world);
            end_step(world, alone, settings_, stopped);
        }
    }

  private:
    struct Member {
        World<N>* world;
        Index first_place;  // In the pack's awake list.
    };

    // Where a body or a constraint of the pack comes from.
    struct Source {
        World<N>* world;
        Index index;
    };

    void clear() {
        members_.clear(), bodies_.clear(), manifold_sources_.clear(), joint_sources_.clear(),
            kind_starts_.clear();
        graph_.nodes.clear(), graph_.awake.clear(), graph_.links.clear();
        manifolds_.clear(), joints_.clear(), kinds_.clear();
    }

    bool admits(const World<N>& world, const SolverSettings& own) const {
        constexpr std::size_t most_kinds = 1024;  // A link's kind has 16 bits.
        return own.substeps == settings_.substeps && own.bounce_speed == settings_.bounce_speed &&
               own.metre == settings_.metre && own.longest_dt == settings_.longest_dt &&
               world.joint_kinds.size() <= most_kinds;
    }

    // A world's kinds keep their order, because overflow constraints are solved in it.
    Index first_kind(const std::vector<JointKind>& own) {
        for (Index start : kind_starts_) {
            if (start + own.size() <= kinds_.size() &&
                std::equal(own.begin(), own.end(), kinds_.begin() + start))
                return start;
        }
        kind_starts_.push_back(Index(kinds_.size()));
        kinds_.insert(kinds_.end(), own.begin(), own.end());
        return kind_starts_.back();
    }

    void add(World<N>& world) {
        const Graph& graph = world.graph;
        const Index first_body = Index(bodies_.size()), first_place = Index(graph_.awake.size());
        const Index kinds = first_kind(world.joint_kinds);
        members_.push_back({&world, first_place});
        for (Index body = 0; body < graph.nodes.size(); ++body) {
            bodies_.push_back({&world, body});
            graph_.nodes.push_back(graph.nodes[body]);
            if (graph.is_awake(body)) graph_.nodes.back().place += first_place;
        }
        for (Index body : graph.awake) graph_.awake.push_back(first_body + body);
        for (Link link : graph.links) {
            link.a += first_body, link.b += first_body;
            (link.kind < kind::first_joint ? manifold_sources_ : joint_sources_).push_back({&world, link.id});
            if (link.kind < kind::first_joint) {
                manifolds_.push_back(world.manifolds[link.id]);
                link.id = Index(manifolds_.size() - 1);
            } else {
                GearStart<N>& gear = joints_.emplace_back(world.joint_blocks[link.id]).gear;
                for (int k = 0; k < gear.count; ++k) gear.bodies[k] += first_body;
                link.id = Index(joints_.size() - 1), link.kind = std::uint16_t(link.kind + kinds);
            }
            graph_.links.push_back(link);
        }
    }

    void solve(Team& alone) {
        const double dt = settings_.dt;
        Solve<N> shared{};
        shared.manifolds = manifolds_.data(), shared.joints = joints_.data(),
        shared.joint_kinds = kinds_.data();
        const auto load = [&](const Section& section, const BodyRows<N>& rows) {
            Index slot = section.first_slot;
            for (Index body : section.bodies)
                load_body(*bodies_[body].world, bodies_[body].index, dt, rows, slot++);
            for (Index index : section.copies) {
                const Body<N>& body = bodies_[index].world->bodies[bodies_[index].index];
                write_rows(rows, slot++, body.velocity, body.spin);
            }
            while (slot < section.end_slot) write_rows<N>(rows, slot++, {}, {});
        };
        const auto finish = [&](std::span<const Index> bodies, Index slot, const Solve<N>& solve, int) {
            for (Index body : bodies) {
                const auto [world, index] = bodies_[body];
                finish_body(*world, index, dt, solve.bodies, slot++, world->notes[0]);
            }
        };
        const auto note = [&](const Bundle& bundle, const Substep& substep, int) {
            const bool is_joint = bundle.kind >= kind::first_joint;
            for (const Lane* lane = bundle.lanes; lane != bundle.lanes + bundle.count; ++lane) {
                const auto [world, id] = (is_joint ? joint_sources_ : manifold_sources_)[lane->id];
                if (is_joint) {
                    JointBlock<N>& block = world->joint_blocks[id];
                    block.reaction = joints_[lane->id].reaction;
                    std::memcpy(block.loads, joints_[lane->id].loads, sizeof block.loads);
                } else {
                    world->manifolds[id] = manifolds_[lane->id];
                }
                note_constraint(*world, bundle.kind, id, substep, world->notes[0]);
            }
        };
        graph_.changed = true;
        // Like worlds fill a lane each.
        const InstructionSet& simd =
            members_[0].world->simd->suited_to(max(8 * members_.size(), graph_.links.size()));
        solver_.run(alone, simd, graph_, shared, settings_, load, note, finish);
    }

    SolverSettings settings_{};
    std::vector<Member> members_;
    std::vector<Source> bodies_, manifold_sources_, joint_sources_;
    Graph graph_;
    std::vector<Manifold<N>> manifolds_;
    std::vector<JointBlock<N>> joints_;
    std::vector<JointKind> kinds_;
    std::vector<Index> kind_starts_;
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
