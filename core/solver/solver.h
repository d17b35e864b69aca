// Takes the planned batches through the substeps of one step.
#pragma once

#include <span>

#include "base/team.h"
#include "solver/firmness.h"
#include "solver/settings.h"
#include "solver/stages.h"

namespace tumble {

template <int N>
class Solver {
  public:
    Islands islands;
    Plan plan;

    std::size_t bytes() const {
        std::size_t lines = 0;
        for (const Desk& desk : desks_) lines += desk.bodies.capacity() + desk.constraints.capacity();
        return lines * sizeof(CacheLine);
    }

    // In the last run, by the island's root.
    bool was_direct(Index island) const {
        return islands.islands[island].regime == Regime::direct || is_rejected_[island];
    }

    // The host is a SolverHost (world/solving.h).
    template <class Host>
    void run(Team& team, const InstructionSet& simd, Graph& graph, std::span<Manifold<N>> manifolds,
             const SolverSettings& settings, Host& host) {
        graph.changed |= islands.depends_on_use;
        const bool replan = graph.changed || plan.threads != team.size() || plan.lanes != simd.lanes;
        const auto use_of = [&](const Link& link) {
            const Manifold<N>& m = manifolds[link.id];
            if (!m.is_closed()) return Use::idle;
            return is_tumbling(m, host.velocity_of(link.a), host.velocity_of(link.b), settings.metre)
                       ? Use::tumbling
                       : Use::standing;
        };
        if (graph.changed) islands.find(graph, team, tuning::most_direct_contacts<N>, std::cref(use_of));
        if (replan) plan.build(graph, islands, team, simd.lanes);
        if (desks_.size() < std::size_t(team.size())) desks_.resize(team.size());
        evidence_.resize(graph.awake.size());
        is_rejected_.assign(graph.awake.size(), false);
        objections_.assign(graph.awake.size(), 0);
        curvatures_.resize_unset(manifolds.size());
        host.reserve_coupled(islands.coupled.size());

        const Run<Host> job{simd.kernels<N>(), graph, manifolds.data(), settings, host, replan};
        for (const Batch& batch : plan.large) sweep(job, batch, team, 0);
        team.for_blocks(Index(plan.small.size()), [&](Index i, int worker) {
            Team alone(1);
            sweep(job, plan.small[i], alone, worker);
        });
        const std::vector<Members>& direct = islands.standalone(graph, is_rejected_);
        team.for_ranges(direct.size(), 1, [&](Index begin, Index end, int worker) {
            for (Index i = begin; i < end; ++i) host.solve_directly(direct[i], worker);
        });
        // Last, because every island that touches one reads where it began.
        team.for_ranges(islands.kinematic_bodies.size(), 64, [&](Index begin, Index end, int worker) {
            for (Index i = begin; i < end; ++i) host.finish_kinematic(islands.kinematic_bodies[i], worker);
        });
        graph.changed = false;
    }

  private:
    template <class Host>
    struct Run {
        const Kernels<N>& kernels;
        const Graph& graph;
        Manifold<N>* manifolds;
        const SolverSettings& settings;
        Host& host;
        bool replan;
    };
    struct Desk;

    template <class Host>
    void sweep(const Run<Host>& job, const Batch& batch, Team& threads, int own_worker,
               bool is_second_try = false) {
        Host& host = job.host;
        Desk& desk = desks_[own_worker];
        Section* const sections = plan.sections.data() + batch.first_section;
        const Index slots = sections[batch.sections - 1].end_slot;
        Solve<N> solve{desk.body_rows(slots),
                       job.manifolds,
                       nullptr,
                       nullptr,
                       nullptr,
                       job.settings.substep(batch.smallness)};
        if (batch.is_checked) {
            desk.blows.assign(slots, {});
            solve.blows = desk.blows.data();
        }
        Stages<N> stages{threads, job.kernels, solve, sections, batch.sections};
        const auto island_of = [&](Index slot) {
            return islands.root[job.graph.nodes[sections->bodies[slot]].place];
        };
        stages.each([&](Section& section, int) {
            const auto bytes_of = [&](std::uint32_t kind, int colour) {
                return stages.kernels_of(colour).bundle_bytes(kind);
            };
            if (job.replan) plan.bundle(section, job.graph, bytes_of);
            section.move_rows(desks_[own_worker + (&section - sections)].constraint_rows(section.row_bytes));
            host.load(section, solve.bodies, !batch.is_checked, [&](Index slot, Objection objection) {
                if (batch.is_checked) objections_[island_of(slot)] |= objection;
            });
        });

        desk.coupled.clear();
        for (Index i = 0; i < islands.coupled.size(); ++i) {
            if (plan.first_section_of(islands.coupled[i].root) == batch.first_section)
                desk.coupled.push_back(i);
        }
        const auto each_coupled = [&](const auto& visit) {
            threads.for_blocks(Index(desk.coupled.size()),
                               [&](Index i, int worker) { visit(desk.coupled[i], max(worker, own_worker)); });
        };
        stages.prepare();
        each_coupled(
            [&](Index i, int) { host.begin_coupled(i, islands.coupled[i], solve, plan.slot.data()); });
        const std::span<const Section> own(sections, batch.sections);
        int rounds = 0;
        if (batch.island != none) {
            const Island& island = islands.islands[batch.island];
            rounds = is_second_try ? island.firm_rounds() : firm_rounds(island, solve, own);
        }
        const bool is_firm = rounds > 0;
        if (batch.island != none && is_turned(job.graph, solve, own)) {
            stages.each([&](Section& section, int) {
                for (const Lane& lane : section.lanes)
                    curvatures_[lane.id] = host.curvature_of(lane.id, solve.substep.h);
            });
            solve.curvatures = curvatures_.data();
        }
        const auto converge = [&](bool has_moved) {
            solve.has_moved = has_moved;
            stages.converge(rounds,
                            [&] { each_coupled([&](Index i, int) { host.respond_coupled(i, has_moved); }); });
        };
        for (int substep = 0; substep < job.settings.substeps_at(batch.smallness); ++substep) {
            solve.substeps_taken = substep;
            stages.accelerate(substep == 0);
            if (is_firm) converge(false);
            stages.by_colour(is_firm ? Pass::push_firmly : Pass::push, false);
            stages.move();
            each_coupled([&](Index i, int) { host.advance_coupled(i); });
            if (solve.curvatures) {
                stages.by_colour(Pass::relinearize, false);
            } else if (is_firm) {
                stages.each([&](Section& section, int) { stages.whole(Pass::measure, section); });
            }
            if (is_firm) converge(true);
            stages.by_colour(Pass::relax, false);
            if (is_firm || batch.is_checked) stages.by_colour(Pass::forget_impact, false);
        }
        each_coupled([&](Index i, int worker) { host.finish_coupled(i, islands.coupled[i], worker); });
        if (batch.is_checked && !is_second_try && check(job, stages, island_of, desk)) {
            if (const Index i = batch.island;
                i != none && islands.islands[i].churns(evidence_[i], objections_[i])) {
                is_rejected_[i] = false;
                return sweep(job, batch, threads, own_worker, true);
            }
            solve.is_rejected = desk.is_rejected.data();
        }

        stages.in_parts(stages.parts(0, colour_count), [&](Section& section, Part part, int worker) {
            worker = max(worker, own_worker);
            const Bundle* const wide = section.end(overflow_colour);
            const auto bundles = part.of(section.begin(0), section.begin(colour_count));
            // A few at a time, so that the host finds their manifolds in the cache.
            for (const Bundle *next = bundles.data(), *end = next + bundles.size(); next != end;) {
                const Bundle* stored = next + min((next < wide ? min(wide, end) : end) - next, 16);
                stages.kernels_of(next < wide ? overflow_colour : 1).run(Pass::store, solve, next, stored);
                for (; next != stored; ++next) {
                    for (const Lane& lane : std::span(next->lanes, next->count)) {
                        if (!solve.is_rejected || !solve.is_rejected[lane.b])
                            host.note(lane.id, !batch.is_checked, worker);
                    }
                }
            }
            const Index* const first = section.bodies.data();
            const auto bodies = part.of(first, first + section.bodies.size());
            host.finish(bodies, section.first_slot + Index(bodies.data() - first), solve, worker);
        });
    }

    // Whether one of its bodies turns under a torque that would lag with fixed arms, and so change its energy
    // in every swing. Slots from `dynamic_count` on are immovable.
    template <class Host>
    static bool rocks(const Host& host, const Solve<N>& solve, const Lane& lane, Index dynamic_count,
                      bool is_in_pile) {
        const Manifold<N>& m = solve.manifolds[lane.id];
        const Vec<N, float> arm = from_padded<N>(m.points[0].arm);
        const auto is_rocked = [&](Index slot, float height) {
            if (slot >= dynamic_count || solve.bodies.inverse_mass[slot].slenderness == 0) return false;
            const float spin = length(solve.bodies.displacement[slot].angular) * solve.substep.per_dt;
            return spin > tuning::rocking_spin && host.can_rock(lane.id, slot == lane.b, height, is_in_pile);
        };
        return is_rocked(lane.b, -dot(m.head.normal, arm)) ||
               is_rocked(lane.a, dot(m.head.normal, arm + m.head.offset) - m.points[0].separation);
    }

    // Rejects the islands that the sweeps have got wrong, and returns whether there are any.
    template <class Host, class IslandOf>
    bool check(const Run<Host>& job, Stages<N>& stages, const IslandOf& island_of, Desk& desk) {
        const Graph& graph = job.graph;
        Solve<N>& solve = stages.solve;
        const Section& section = *stages.sections;
        const Index count = Index(section.bodies.size());
        bool has_objections = false;
        for (Index slot = 0; slot < count; ++slot) {
            Objections& objections = objections_[island_of(slot)];
            if (desk.blows[slot].are_tangled)
                objections |= has_tangled_blows | (desk.blows[slot].has_bounce ? is_broken_up : 0);
            has_objections |= objections;
        }
        if (section.links.empty() && !has_objections) return false;
        desk.sinkings.resize(section.lanes.size());
        solve.sinkings = desk.sinkings.data();
        solve.first_lane = section.lanes.data();
        stages.whole(Pass::assess, section);
        for (Index slot = 0; slot < count; ++slot) evidence_[island_of(slot)] = {};
        for (Index i = 0; i < section.lanes.size(); ++i) {
            const Lane& lane = section.lanes[i];
            const Sinking& sinking = desk.sinkings[i];
            const Index island = island_of(lane.b);
            const Motion<N>* moved = solve.bodies.displacement;
            const float travel = lane.a < count ? length(moved[lane.b].linear - moved[lane.a].linear) : 0;
            evidence_[island].add(sinking, travel * solve.substep.per_dt / solve.substep.metre);
            if (objections_[island] & is_broken_up && lane.a < count) {
                evidence_[island].were_tumbling +=
                    is_tumbling(solve.manifolds[lane.id], job.host.velocity_of(section.bodies[lane.a]),
                                job.host.velocity_of(section.bodies[lane.b]), solve.substep.metre);
                if (evidence_[island].were_tumbling >
                    tuning::churning_share * (islands.islands[island].dynamic_ends / 2))
                    objections_[island] &= ~is_broken_up;
            }
            if (sinking.before > tuning::overload_share / tuning::slop_share) {
                const Manifold<N>& m = solve.manifolds[lane.id];
                if (min(sinking.before, sinking.after) * m.head.slop > m.overload_depth())
                    objections_[island] |= is_crushed;
            }
            if (sinking.turning > 0 &&
                rocks(job.host, solve, lane, count, islands.islands[island].bodies > tuning::rocking_bodies))
                objections_[island] |= is_rocking;
            if (sinking.slips_on_belt && lane.a >= count &&
                graph.immovable_constraints(section.bodies[lane.b]) > 1)
                objections_[island] |= is_between_belts;
        }
        bool has_rejected = false;
        desk.is_rejected.resize(count);
        for (Index slot = 0; slot < count; ++slot) {
            const Index island = island_of(slot);
            is_rejected_[island] = !islands.islands[island].admits(evidence_[island], objections_[island]);
            desk.is_rejected[slot] = is_rejected_[island];
            has_rejected |= is_rejected_[island];
        }
        return has_rejected;
    }

    // A thread's working memory. Rows last for one batch, so the next finds their lines in the cache.
    struct alignas(128) Desk {
        LargeVector<CacheLine> bodies, constraints;
        std::vector<std::uint8_t> is_rejected;  // By slot.
        std::vector<Blows> blows;               // By slot.
        std::vector<Sinking> sinkings;
        std::vector<Index> coupled;  // The batch's subsystems.

        char* constraint_rows(std::size_t bytes) {
            constraints.resize_unset(0), constraints.resize_unset(bytes / sizeof(CacheLine) + 1);
            return constraints.data()->bytes;
        }

        BodyRows<N> body_rows(Index slots) {
            constexpr std::size_t row_bytes =
                6 * sizeof(Motion<N>) + sizeof(InverseMass<N>) + sizeof(Turn<N>) + sizeof(Gyroscope<>);
            bodies.resize_unset(0), bodies.resize_unset(slots * row_bytes / sizeof(CacheLine) + 20);
            CacheLine* next = bodies.data();
            const auto take = [&]<class Row>(Row*& rows) {
                rows = reinterpret_cast<Row*>(next);
                next += slots * sizeof(Row) / sizeof(CacheLine) + 2;
            };
            BodyRows<N> rows;
            take(rows.velocity), take(rows.unconstrained), take(rows.acceleration), take(rows.displacement);
            take(rows.last_round), take(rows.second_half), take(rows.inverse_mass), take(rows.turn),
                take(rows.gyroscope);
            return rows;
        }
    };

    std::vector<Desk> desks_;
    LargeVector<Curvature<>> curvatures_;  // By manifold.
    // By island.
    std::vector<Evidence> evidence_;
    std::vector<Objections> objections_;
    std::vector<std::uint8_t> is_rejected_;
};

}  // namespace tumble
