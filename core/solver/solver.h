// Takes the planned batches through the substeps of one step.
#pragma once

#include <span>

#include "base/thread_pool.h"
#include "solver/firmness.h"
#include "solver/settings.h"
#include "solver/stages.h"

namespace tumble {

template <int N>
class Solver {
  public:
    Islands islands;
    Schedule schedule;

    std::size_t bytes() const {
        std::size_t lines = 0;
        for (const WorkerArena& arena : arenas_)
            lines += arena.bodies.capacity() + arena.constraints.capacity();
        return lines * sizeof(CacheLine);
    }

    // In the last run, by the island's root.
    bool was_direct(Index island) const {
        return islands.islands[island].regime == Regime::direct || is_rejected_[island];
    }

    // The host is a SolverHost (world/solver_stage.h).
    template <class Host>
    void run(TaskGroup& tasks, const InstructionSet& simd, Graph& graph, std::span<Manifold<N>> manifolds,
             const SolverSettings& settings, Host& host) {
        graph.changed |= islands.depends_on_use;
        const bool reschedule =
            graph.changed || schedule.threads != tasks.size() || schedule.lanes != simd.lanes;
        const auto use_of = [&](const GraphEdge& edge) {
            const Manifold<N>& m = manifolds[edge.id];
            if (!is_closed(m)) return Use::idle;
            return is_tumbling(m, host.velocity_of(edge.a), host.velocity_of(edge.b), settings.metre)
                       ? Use::tumbling
                       : Use::standing;
        };
        if (graph.changed) islands.find(graph, tasks, tuning::most_direct_contacts<N>, std::cref(use_of));
        if (reschedule) schedule.build(graph, islands, tasks, simd.lanes);
        if (arenas_.size() < std::size_t(tasks.size())) arenas_.resize(tasks.size());
        sweep_errors_.resize(graph.awake.size());
        is_rejected_.assign(graph.awake.size(), false);
        fallback_reasons_.assign(graph.awake.size(), 0);
        curvatures_.resize_unset(manifolds.size());
        host.reserve_coupled(islands.coupled.size());

        const Run<Host> job{simd.kernels<N>(), graph, manifolds.data(), settings, host, reschedule};
        for (const IslandGroup& group : schedule.large) sweep(job, group, tasks, 0);
        tasks.for_blocks(Index(schedule.small.size()), [&](Index i, int worker) {
            TaskGroup alone(1);
            sweep(job, schedule.small[i], alone, worker);
        });
        const std::vector<IslandMembers>& direct = islands.standalone(graph, is_rejected_);
        tasks.for_ranges(direct.size(), 1, [&](Index begin, Index end, int worker) {
            for (Index i = begin; i < end; ++i) host.solve_directly(direct[i], worker);
        });
        // Last, because every island that touches one reads where it began.
        tasks.for_ranges(islands.kinematic_bodies.size(), 64, [&](Index begin, Index end, int worker) {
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
        bool reschedule;
    };
    struct WorkerArena;

    template <class Host>
    void sweep(const Run<Host>& job, const IslandGroup& group, TaskGroup& threads, int own_worker,
               bool is_second_try = false) {
        TUMBLE_ASSERT(group.partitions > 0);
        Host& host = job.host;
        WorkerArena& arena = arenas_[own_worker];
        Partition* const partitions = schedule.partitions.data() + group.first_partition;
        const Index slots = partitions[group.partitions - 1].end_slot;
        Solve<N> solve{arena.body_rows(slots),
                       job.manifolds,
                       nullptr,
                       nullptr,
                       nullptr,
                       job.settings.substep(group.smallness)};
        if (group.is_checked) {
            arena.impacts.assign(slots, {});
            solve.impacts = arena.impacts.data();
        }
        Stages<N> stages{threads, job.kernels, solve, partitions, group.partitions};
        const auto island_of = [&](Index slot) {
            return islands.root[job.graph.nodes[partitions->bodies[slot]].place];
        };
        stages.each([&](Partition& partition, int) {
            const auto bytes_of = [&](std::uint32_t kind, int colour) {
                return stages.kernels_of(colour).constraint_bytes(kind);
            };
            if (job.reschedule) schedule.constraint(partition, job.graph, bytes_of);
            partition.move_rows(
                arenas_[own_worker + (&partition - partitions)].constraint_rows(partition.row_bytes));
            host.load(partition, solve.bodies, !group.is_checked, [&](Index slot, FallbackReason reason) {
                if (group.is_checked) fallback_reasons_[island_of(slot)] |= reason;
            });
        });

        arena.coupled.clear();
        for (Index i = 0; i < islands.coupled.size(); ++i) {
            if (schedule.first_partition_of(islands.coupled[i].root) == group.first_partition)
                arena.coupled.push_back(i);
        }
        const auto each_coupled = [&](const auto& visit) {
            threads.for_blocks(Index(arena.coupled.size()), [&](Index i, int worker) {
                visit(arena.coupled[i], max(worker, own_worker));
            });
        };
        stages.prepare();
        each_coupled(
            [&](Index i, int) { host.begin_coupled(i, islands.coupled[i], solve, schedule.slot.data()); });
        const std::span<const Partition> own(partitions, group.partitions);
        int rounds = 0;
        if (group.island != none) {
            const Island& island = islands.islands[group.island];
            rounds = is_second_try ? island.firm_rounds() : firm_rounds(island, solve, own);
        }
        const bool is_firm = rounds > 0;
        if (group.island != none && is_turned(job.graph, solve, own)) {
            stages.each([&](Partition& partition, int) {
                for (const ConstraintRef& lane : partition.lanes)
                    curvatures_[lane.id] = host.curvature_of(lane.id, solve.substep.h);
            });
            solve.curvatures = curvatures_.data();
        }
        const auto converge = [&](bool has_moved) {
            solve.has_moved = has_moved;
            stages.converge(rounds,
                            [&] { each_coupled([&](Index i, int) { host.respond_coupled(i, has_moved); }); });
        };
        for (int substep = 0; substep < job.settings.substeps_at(group.smallness); ++substep) {
            solve.substeps_taken = substep;
            stages.accelerate(substep == 0);
            if (is_firm) converge(false);
            stages.by_colour(is_firm ? Pass::firm_biased_solve : Pass::biased_solve, false);
            stages.move();
            each_coupled([&](Index i, int) { host.advance_coupled(i); });
            if (solve.curvatures) {
                stages.by_colour(Pass::relinearize, false);
            } else if (is_firm) {
                stages.each(
                    [&](Partition& partition, int) { stages.whole(Pass::update_separations, partition); });
            }
            if (is_firm) converge(true);
            stages.by_colour(Pass::relax, false);
            if (is_firm || group.is_checked) stages.by_colour(Pass::forget_impact, false);
        }
        each_coupled([&](Index i, int worker) { host.finish_coupled(i, islands.coupled[i], worker); });
        if (group.is_checked && !is_second_try && check(job, stages, island_of, arena)) {
            if (const Index i = group.island;
                i != none && islands.islands[i].churns(sweep_errors_[i], fallback_reasons_[i])) {
                is_rejected_[i] = false;
                return sweep(job, group, threads, own_worker, true);
            }
            solve.is_rejected = arena.is_rejected.data();
        }

        stages.in_parts(stages.parts(0, colour_count), [&](Partition& partition, Slice part, int worker) {
            worker = max(worker, own_worker);
            const WideConstraint* const wide = partition.end(overflow_colour);
            const auto wide_constraints = part.of(partition.begin(0), partition.begin(colour_count));
            // A few at a time, so that the host finds their manifolds in the cache.
            for (const WideConstraint *next = wide_constraints.data(), *end = next + wide_constraints.size();
                 next != end;) {
                const WideConstraint* stored = next + min((next < wide ? min(wide, end) : end) - next, 16);
                stages.kernels_of(next < wide ? overflow_colour : 1).run(Pass::store, solve, next, stored);
                for (; next != stored; ++next) {
                    for (const ConstraintRef& lane : std::span(next->lanes, next->count)) {
                        if (!solve.is_rejected || !solve.is_rejected[lane.b])
                            host.note(lane.id, !group.is_checked, worker);
                    }
                }
            }
            const Index* const first = partition.bodies.data();
            const auto bodies = part.of(first, first + partition.bodies.size());
            host.finish(bodies, partition.first_slot + Index(bodies.data() - first), solve, worker);
        });
    }

    // Whether one of its bodies turns under a torque that would lag with fixed arms, and so change its energy
    // in every swing. Slots from `dynamic_count` on are immovable.
    template <class Host>
    static bool rocks(const Host& host, const Solve<N>& solve, const ConstraintRef& lane, Index dynamic_count,
                      bool is_in_pile) {
        const Manifold<N>& m = solve.manifolds[lane.id];
        const Vec<N, float> arm = from_padded<N>(m.points[0].arm);
        const auto is_rocked = [&](Index slot, float height) {
            if (slot >= dynamic_count || solve.bodies.inverse_mass[slot].slenderness == 0) return false;
            const float angular_velocity =
                length(solve.bodies.displacement[slot].angular) * solve.substep.per_dt;
            return angular_velocity > tuning::rocking_spin &&
                   host.can_rock(lane.id, slot == lane.b, height, is_in_pile);
        };
        return is_rocked(lane.b, -dot(m.head.normal, arm)) ||
               is_rocked(lane.a, dot(m.head.normal, arm + m.head.offset) - m.points[0].separation);
    }

    // Rejects the islands that the sweeps have got wrong, and returns whether there are any.
    template <class Host, class IslandOf>
    bool check(const Run<Host>& job, Stages<N>& stages, const IslandOf& island_of, WorkerArena& arena) {
        const Graph& graph = job.graph;
        Solve<N>& solve = stages.solve;
        const Partition& partition = *stages.partitions;
        const Index count = Index(partition.bodies.size());
        bool has_reasons = false;
        for (Index slot = 0; slot < count; ++slot) {
            FallbackReasons& reasons = fallback_reasons_[island_of(slot)];
            if (arena.impacts[slot].are_simultaneous)
                reasons |= has_simultaneous_impacts | (arena.impacts[slot].has_bounce ? is_broken_up : 0);
            has_reasons |= reasons;
        }
        if (partition.edges.empty() && !has_reasons) return false;
        arena.sinkings.resize(partition.lanes.size());
        solve.sinkings = arena.sinkings.data();
        solve.first_lane = partition.lanes.data();
        stages.whole(Pass::assess, partition);
        for (Index slot = 0; slot < count; ++slot) sweep_errors_[island_of(slot)] = {};
        for (Index i = 0; i < partition.lanes.size(); ++i) {
            const ConstraintRef& lane = partition.lanes[i];
            const Sinking& sinking = arena.sinkings[i];
            const Index island = island_of(lane.b);
            const Motion<N>* moved = solve.bodies.displacement;
            const float travel = lane.a < count ? length(moved[lane.b].linear - moved[lane.a].linear) : 0;
            sweep_errors_[island].add(sinking, travel * solve.substep.per_dt / solve.substep.metre);
            if (fallback_reasons_[island] & is_broken_up && lane.a < count) {
                sweep_errors_[island].were_tumbling +=
                    is_tumbling(solve.manifolds[lane.id], job.host.velocity_of(partition.bodies[lane.a]),
                                job.host.velocity_of(partition.bodies[lane.b]), solve.substep.metre);
                if (sweep_errors_[island].were_tumbling >
                    tuning::churning_share * (islands.islands[island].dynamic_ends / 2))
                    fallback_reasons_[island] &= ~is_broken_up;
            }
            if (sinking.before > tuning::overload_share / tuning::slop_share) {
                const Manifold<N>& m = solve.manifolds[lane.id];
                if (min(sinking.before, sinking.after) * m.head.slop > overload_depth(m))
                    fallback_reasons_[island] |= is_crushed;
            }
            if (sinking.turning > 0 &&
                rocks(job.host, solve, lane, count, islands.islands[island].bodies > tuning::rocking_bodies))
                fallback_reasons_[island] |= is_rocking;
            if (sinking.slips_on_belt && lane.a >= count &&
                graph.immovable_constraints(partition.bodies[lane.b]) > 1)
                fallback_reasons_[island] |= is_between_belts;
        }
        bool has_rejected = false;
        arena.is_rejected.resize(count);
        for (Index slot = 0; slot < count; ++slot) {
            const Index island = island_of(slot);
            is_rejected_[island] =
                !islands.islands[island].admits(sweep_errors_[island], fallback_reasons_[island]);
            arena.is_rejected[slot] = is_rejected_[island];
            has_rejected |= is_rejected_[island];
        }
        return has_rejected;
    }

    // A thread's working memory. Rows last for one batch, so the next finds their lines in the cache.
    struct alignas(128) WorkerArena {
        LargeVector<CacheLine> bodies, constraints;
        std::vector<std::uint8_t> is_rejected;  // By slot.
        std::vector<ImpactTally> impacts;       // By slot.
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

    std::vector<WorkerArena> arenas_;
    LargeVector<Curvature<>> curvatures_;  // By manifold.
    // By island.
    std::vector<SweepError> sweep_errors_;
    std::vector<FallbackReasons> fallback_reasons_;
    std::vector<std::uint8_t> is_rejected_;
};

}  // namespace tumble
