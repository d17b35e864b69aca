// Takes the planned batches through the substeps of one step.
#pragma once

#include "base/team.h"
#include "solver/plan.h"

namespace tumble {

struct SolverSettings {
    double dt;
    int substeps;
    double bounce_speed;  // m/s
    double metre;         // The world's units in one.
    double longest_dt;  // Of recent steps. Stiffness that jumped with each step's length would shake a stack.

    // Each level has √2 times the substeps of the last, and so twice the stiffness.
    int substeps_at(int level) const { return int((substeps << level / 2) * (level % 2 ? 1.42 : 1) + 0.9); }

    // Stiffness follows the substep: as high as a single sweep can hold steady.
    Substep substep(int level) const {
        const double h = dt / substeps_at(level), longest = longest_dt / substeps_at(level);
        return {level,
                float(1 / dt),
                float(metre),
                float(h),
                float(1 / h),
                softness(1 / (8 * longest), 10, h),
                softness(1 / (4 * longest), 5, h),
                softness(1 / (4 * longest), 2, h),
                float(3 * metre),
                float(0.01 * metre),
                float(bounce_speed),
                float(min(2 * dt / longest_dt, 1.0))};
    }
};

template <int N>
class Solver {
  public:
    Plan plan;

    std::size_t bytes() const { return memory_.capacity() * sizeof(CacheLine); }

    // load(section, rows) fills the section's body rows; finish(section, solve, worker) reads the results.
    template <class Load, class Finish>
    void run(Team& team, const InstructionSet& simd, Graph& graph, Solve<N> shared,
             const SolverSettings& settings, const Load& load, const Finish& finish) {
        const bool replan = graph.changed || plan.threads != team.size();
        if (replan) plan.build(graph, team.size(), simd.lanes);
        shared.bodies = allocate(plan.slot_count);
        shared.slot_of_body = plan.slot.data();
        const Kernels<N>& kernels = simd.kernels<N>();

        const auto solve_batch = [&](const Batch& batch, Team& threads, int own_worker) {
            Solve<N> solve = shared;
            solve.substep = settings.substep(batch.level);
            Stages stages{threads, kernels, solve, plan.sections.data() + batch.first_section,
                          batch.sections};
            stages.each([&](Section& section, int) {
                const auto bytes_of = [&](std::uint32_t kind) {
                    return kernels.bundle_bytes(kind, solve.joint_kinds);
                };
                if (replan) plan.bundle(section, graph, simd.lanes, bytes_of);
                load(section, solve.bodies);
            });
            stages.substeps(settings.substeps_at(batch.level));
            stages.each([&](Section& section, int worker) {
                stages.whole(Pass::store, section);
                finish(section, solve, max(worker, own_worker));
            });
        };
        for (const Batch& batch : plan.large) solve_batch(batch, team, 0);
        team.for_blocks(Index(plan.small.size()), [&](Index i, int worker) {
            Team alone(1);
            solve_batch(plan.small[i], alone, worker);
        });
        graph.changed = false;
    }

  private:
    struct Stages {
        Team& team;
        const Kernels<N>& kernels;
        const Solve<N>& solve;
        Section* sections;
        Index count;

        template <class Job>
        void each(const Job& job) {
            team.for_blocks(count, [&](Index i, int worker) { job(sections[i], worker); });
        }

        bool whole(Pass pass, const Section& section) {
            return kernels.run(pass, solve, section.begin(0), section.begin(colour_count));
        }

        // Returns whether anything bounced.
        bool by_colour(Pass pass) {
            if (count == 1) return whole(pass, sections[0]);
            std::uint64_t colours = 0;
            for (Index i = 0; i < count; ++i) colours |= sections[i].colours;
            for (; colours; colours &= colours - 1) {
                const int colour = std::countr_zero(colours);
                const auto job = [&](Section& section, int) {
                    if (kernels.run(pass, solve, section.begin(colour), section.end(colour)))
                        section.bounced = true;
                };
                std::ptrdiff_t bundles = 0;
                for (Index i = 0; i < count; ++i)
                    bundles += sections[i].end(colour) - sections[i].begin(colour);
                if (bundles >= 8) {
                    each(job);
                } else {  // Quicker than calling the others.
                    for (Index i = 0; i < count; ++i) job(sections[i], 0);
                }
            }
            bool bounced = false;
            for (Index i = 0; pass == Pass::bounce && i < count; ++i)
                bounced |= std::exchange(sections[i].bounced, false);
            return bounced;
        }

        void substeps(int substep_count) {
            constexpr int max_bounce_passes = 32;
            bool may_bounce = false;
            for (Index i = 0; i < count; ++i) may_bounce |= sections[i].may_bounce;
            each([&](Section& section, int) { whole(Pass::prepare, section); });
            for (int substep = 0; substep < substep_count; ++substep) {
                int passes = 0;
                while (may_bounce && passes < max_bounce_passes && by_colour(Pass::bounce)) ++passes;
                each([&](Section& section, int) {
                    if (passes > 0) whole(Pass::measure, section);
                    kernels.integrate_velocities(solve, section.first_slot, section.end_slot);
                });
                if (substep == 0) by_colour(Pass::warm_start);
                by_colour(Pass::push);
                each([&](Section& section, int) {
                    kernels.integrate_positions(solve, section.first_slot, section.end_slot);
                });
                by_colour(Pass::relax);
            }
        }
    };

    BodyRows<N> allocate(Index slots) {
        constexpr std::size_t row_bytes =
            4 * sizeof(Motion<N>) + sizeof(InverseMass<N>) + sizeof(Turn<N>) + sizeof(Gyroscope<>);
        const std::size_t lines = slots * row_bytes / sizeof(CacheLine) + 16;
        if (memory_.size() < lines) memory_.resize(lines);
        CacheLine* next = memory_.data();
        const auto take = [&]<class Row>(Row*& rows) {
            rows = reinterpret_cast<Row*>(next);
            next += slots * sizeof(Row) / sizeof(CacheLine) + 2;
        };
        BodyRows<N> rows;
        take(rows.velocity), take(rows.unconstrained), take(rows.acceleration), take(rows.displacement);
        take(rows.inverse_mass), take(rows.turn), take(rows.gyroscope);
        return rows;
    }

    std::vector<CacheLine> memory_;
};

}  // namespace tumble
