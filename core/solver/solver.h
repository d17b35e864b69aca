// Takes the planned batches through the substeps of one step.
#pragma once

#include <span>

#include "base/team.h"
#include "solver/plan.h"
#include "solver/settings.h"

namespace tumble {

// One of several equal runs of a list.
struct Part {
    Index index = 0, count = 1;

    template <class T>
    std::span<const T> of(const T* begin, const T* end) const {
        const std::size_t size = end - begin;
        return {begin + size * index / count, begin + size * (index + 1) / count};
    }
};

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
    void run(Team& team, const InstructionSet& simd, Graph& graph, Manifold<N>* manifolds,
             const SolverSettings& settings, Host& host) {
        const bool replan = graph.changed || plan.threads != team.size() || plan.lanes != simd.lanes;
        if (graph.changed) islands.find(graph, team, tuning::most_direct_contacts<N>);
        if (replan) plan.build(graph, islands, team, simd.lanes);
        if (desks_.size() < std::size_t(team.size())) desks_.resize(team.size());
        evidence_.resize(graph.awake.size());
        is_rejected_.assign(graph.awake.size(), false);
        objections_.assign(graph.awake.size(), 0);
        host.reserve_coupled(islands.coupled.size());

        const Run<Host> job{simd.kernels<N>(), graph, manifolds, settings, host, replan};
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
    struct Stages;
    struct Desk;

    template <class Host>
    void sweep(const Run<Host>& job, const Batch& batch, Team& threads, int own_worker) {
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
        Stages stages{threads, job.kernels, solve, sections, batch.sections};
        const auto island_of = [&](Index slot) {
            return islands.root[job.graph.nodes[sections->bodies[slot]].place];
        };
        stages.each([&](Section& section, int) {
            const auto bytes_of = [&](std::uint32_t kind, int colour) {
                return stages.kernels_of(colour).bundle_bytes(kind);
            };
            if (job.replan) plan.bundle(section, job.graph, bytes_of);
            section.move_rows(desks_[own_worker + (&section - sections)].constraint_rows(section.row_bytes));
            host.load(section, solve.bodies, [&](Index slot, Objection objection) {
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
        for (int substep = 0; substep < job.settings.substeps_at(batch.smallness); ++substep) {
            stages.push_and_move(substep == 0);
            each_coupled([&](Index i, int) { host.advance_coupled(i); });
            stages.by_colour(Pass::relax, false);
        }
        each_coupled([&](Index i, int worker) { host.finish_coupled(i, islands.coupled[i], worker); });
        if (batch.is_checked && check(job.graph, stages, solve, island_of, desk))
            solve.is_rejected = desk.is_rejected.data();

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

    // Rejects the islands that the sweeps have got wrong, and returns whether there are any.
    template <class IslandOf>
    bool check(const Graph& graph, Stages& stages, Solve<N>& solve, const IslandOf& island_of, Desk& desk) {
        const Section& section = *stages.sections;
        const Index count = Index(section.bodies.size());
        bool has_objections = false;
        for (Index slot = 0; slot < count; ++slot) has_objections |= objections_[island_of(slot)];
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
            if (sinking.before > tuning::overload_share / tuning::slop_share) {
                const Manifold<N>& m = solve.manifolds[lane.id];
                if (min(sinking.before, sinking.after) * m.head.slop > m.overload_depth())
                    objections_[island] |= is_crushed;
            }
            if (sinking.slips_on_belt && lane.a >= count &&
                graph.immovable_constraints(section.bodies[lane.b]) > 1)
                objections_[island] |= is_between_belts;
            if (sinking.clatters) objections_[island] |= clatters;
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

    struct Stages {
        Team& team;
        const Kernels<N>& kernels;
        const Solve<N>& solve;
        Section* sections;
        Index count;
        bool may_bounce = false;

        template <class Job>
        void each(const Job& job) {
            team.for_blocks(count, [&](Index i, int worker) { job(sections[i], worker); });
        }

        // Cores differ in speed from moment to moment, so a thread that is done takes the last parts of
        // another's section.
        template <class Job>
        void in_parts(Index parts, const Job& job) {
            team.for_blocks(count * parts, [&](Index i, int worker) {
                job(sections[i / parts], Part{i % parts, parts}, worker);
            });
        }

        std::ptrdiff_t bundles(int colour, int end) const {
            std::ptrdiff_t sum = 0;
            for (Index i = 0; i < count; ++i) sum += sections[i].begin(end) - sections[i].begin(colour);
            return sum;
        }

        Index parts(int colour, int end) const {
            return count == 1 ? 1 : clamp(Index(bundles(colour, end)) / (8 * count), 1, 16);
        }

        const Kernels<N>& kernels_of(int colour) const {
            return colour == overflow_colour ? simd::one_lane.kernels<N>() : kernels;
        }

        bool whole(Pass pass, const Section& section, Part part = {}) {
            const Bundle *first = section.begin(overflow_colour), *wide = section.end(overflow_colour);
            const bool wants_more =
                first != wide && part.index == 0 && kernels_of(overflow_colour).run(pass, solve, first, wide);
            const auto rest = part.of(wide, section.begin(colour_count));
            return kernels.run(pass, solve, rest.data(), rest.data() + rest.size()) || wants_more;
        }

        // Returns whether there is more to do, for the passes that tell.
        bool by_colour(Pass pass, bool tells = true) {
            if (count == 1) return whole(pass, sections[0]);
            std::uint64_t colours = 0;
            for (Index i = 0; i < count; ++i) colours |= sections[i].colours;
            for (; colours; colours &= colours - 1) {
                const int colour = std::countr_zero(colours);
                const auto job = [&](Section& section, Part part, int) {
                    const auto run = part.of(section.begin(colour), section.end(colour));
                    if (kernels_of(colour).run(pass, solve, run.data(), run.data() + run.size()) && tells)
                        shared_store(section.wants_more, true);
                };
                if (colour != overflow_colour && bundles(colour, colour + 1) >= 8) {
                    in_parts(parts(colour, colour + 1), job);
                } else {  // The overflow goes in order, and a few are done before the others could come.
                    for (Index i = 0; i < count; ++i) job(sections[i], {}, 0);
                }
            }
            bool wants_more = false;
            for (Index i = 0; tells && i < count; ++i)
                wants_more |= std::exchange(sections[i].wants_more, false);
            return wants_more;
        }

        void prepare() {
            for (Index i = 0; i < count; ++i) may_bounce |= sections[i].may_bounce;
            in_parts(parts(0, colour_count),
                     [&](Section& section, Part part, int) { whole(Pass::prepare, section, part); });
            by_colour(Pass::warm_start, false);
        }

        void push_and_move(bool is_first) {
            int passes = 0;
            while (may_bounce && passes < tuning::bounce_waves && by_colour(Pass::bounce)) ++passes;
            each([&](Section& section, int) {
                if (passes > 0) whole(Pass::measure, section);
                kernels.integrate_velocities(solve, is_first, section.first_slot, section.end_slot);
            });
            by_colour(Pass::push, false);
            each([&](Section& section, int) {
                kernels.integrate_positions(solve, section.first_slot, section.end_slot);
            });
        }
    };

    // A thread's working memory. Rows last for one batch, so the next finds their lines in the cache.
    struct alignas(128) Desk {
        LargeVector<CacheLine> bodies, constraints;
        std::vector<std::uint8_t> is_rejected;  // By slot.
        std::vector<Sinking> sinkings;
        std::vector<Index> coupled;  // The batch's subsystems.

        char* constraint_rows(std::size_t bytes) {
            constraints.resize_unset(0), constraints.resize_unset(bytes / sizeof(CacheLine) + 1);
            return constraints.data()->bytes;
        }

        BodyRows<N> body_rows(Index slots) {
            constexpr std::size_t row_bytes =
                5 * sizeof(Motion<N>) + sizeof(InverseMass<N>) + sizeof(Turn<N>) + sizeof(Gyroscope<>);
            bodies.resize_unset(0), bodies.resize_unset(slots * row_bytes / sizeof(CacheLine) + 18);
            CacheLine* next = bodies.data();
            const auto take = [&]<class Row>(Row*& rows) {
                rows = reinterpret_cast<Row*>(next);
                next += slots * sizeof(Row) / sizeof(CacheLine) + 2;
            };
            BodyRows<N> rows;
            take(rows.velocity), take(rows.unconstrained), take(rows.acceleration), take(rows.displacement);
            take(rows.second_half), take(rows.inverse_mass), take(rows.turn), take(rows.gyroscope);
            return rows;
        }
    };

    std::vector<Desk> desks_;
    // By island.
    std::vector<Evidence> evidence_;
    std::vector<std::uint8_t> objections_, is_rejected_;
};

}  // namespace tumble
