// Takes the planned batches through the substeps of one step.
#pragma once

#include <span>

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
                float(min(2 * dt / longest_dt, 1.0)),
                float(0.006 * metre)};
    }
};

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
    Plan plan;

    std::size_t bytes() const {
        std::size_t lines = 0;
        for (const Desk& desk : desks_) lines += desk.bodies.capacity() + desk.constraints.capacity();
        return lines * sizeof(CacheLine);
    }

    // load(section, rows) fills the section's body rows. note(bundle, substep, worker) reads constraints'
    // results while they are in the cache, and finish(bodies, first slot, solve, worker) the bodies'.
    template <class Load, class Note, class Finish>
    void run(Team& team, const InstructionSet& simd, Graph& graph, Solve<N> shared,
             const SolverSettings& settings, const Load& load, const Note& note, const Finish& finish) {
        const bool replan = graph.changed || plan.threads != team.size() || plan.lanes != simd.lanes;
        if (replan) plan.build(graph, team, simd.lanes);
        if (desks_.size() < std::size_t(team.size())) desks_.resize(team.size());
        shared.slot_of_body = plan.slot.data();
        const Kernels<N>& kernels = simd.kernels<N>();

        const auto solve_batch = [&](const Batch& batch, Team& threads, int own_worker) {
            Solve<N> solve = shared;
            solve.substep = settings.substep(batch.level);
            Section* const sections = plan.sections.data() + batch.first_section;
            solve.bodies = desks_[own_worker].body_rows(sections[batch.sections - 1].end_slot);
            Stages stages{threads, kernels, solve, sections, batch.sections};
            stages.each([&](Section& section, int) {
                const auto bytes_of = [&](std::uint32_t kind, int colour) {
                    return stages.kernels_of(colour).bundle_bytes(kind, solve.joint_kinds);
                };
                if (replan) plan.bundle(section, graph, bytes_of);
                section.move_rows(
                    desks_[own_worker + (&section - sections)].constraint_rows(section.row_bytes));
                load(section, solve.bodies);
            });
            stages.substeps(settings.substeps_at(batch.level));
            stages.in_parts(stages.parts(0, colour_count), [&](Section& section, Part part, int worker) {
                const Bundle* const wide = section.end(overflow_colour);
                const auto bundles = part.of(section.begin(0), section.begin(colour_count));
                for (const Bundle *next = bundles.data(), *end = next + bundles.size(); next != end;) {
                    const Bundle* stored = next + min((next < wide ? min(wide, end) : end) - next, 16);
                    stages.kernels_of(next < wide ? overflow_colour : 1)
                        .run(Pass::store, solve, next, stored);
                    while (next != stored) note(*next++, solve.substep, max(worker, own_worker));
                }
                const Index* const first = section.bodies.data();
                const auto bodies = part.of(first, first + section.bodies.size());
                finish(bodies, section.first_slot + Index(bodies.data() - first), solve,
                       max(worker, own_worker));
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

        void substeps(int substep_count) {
            constexpr int max_bounce_passes = 32, max_close_passes = 8;
            bool may_bounce = false, is_open = false;
            for (Index i = 0; i < count; ++i) may_bounce |= sections[i].may_bounce;
            in_parts(parts(0, colour_count),
                     [&](Section& section, Part part, int) { whole(Pass::prepare, section, part); });
            for (int substep = 0; substep < substep_count; ++substep) {
                int passes = 0;
                while (may_bounce && passes < max_bounce_passes && by_colour(Pass::bounce)) ++passes;
                each([&](Section& section, int) {
                    if (passes > 0) whole(Pass::measure, section);
                    kernels.integrate_velocities(solve, section.first_slot, section.end_slot);
                });
                if (substep == 0) by_colour(Pass::warm_start, false);
                by_colour(Pass::push, false);
                each([&](Section& section, int) {
                    kernels.integrate_positions(solve, section.first_slot, section.end_slot);
                });
                is_open = by_colour(Pass::relax, substep + 1 == substep_count);
            }
            int passes = 0;
            while (is_open && passes < max_close_passes && by_colour(Pass::close)) ++passes;
            if (passes > 0) each([&](Section& section, int) { whole(Pass::measure, section); });
        }
    };

    // A thread's working memory. Rows last for one batch, so the next finds their lines in the cache.
    struct alignas(128) Desk {
        LargeVector<CacheLine> bodies, constraints;

        char* constraint_rows(std::size_t bytes) {
            constraints.resize_unset(0), constraints.resize_unset(bytes / sizeof(CacheLine) + 1);
            return constraints.data()->bytes;
        }

        BodyRows<N> body_rows(Index slots) {
            constexpr std::size_t row_bytes =
                4 * sizeof(Motion<N>) + sizeof(InverseMass<N>) + sizeof(Turn<N>) + sizeof(Gyroscope<>);
            bodies.resize_unset(0), bodies.resize_unset(slots * row_bytes / sizeof(CacheLine) + 16);
            CacheLine* next = bodies.data();
            const auto take = [&]<class Row>(Row*& rows) {
                rows = reinterpret_cast<Row*>(next);
                next += slots * sizeof(Row) / sizeof(CacheLine) + 2;
            };
            BodyRows<N> rows;
            take(rows.velocity), take(rows.unconstrained), take(rows.acceleration), take(rows.displacement);
            take(rows.inverse_mass), take(rows.turn), take(rows.gyroscope);
            return rows;
        }
    };

    std::vector<Desk> desks_;
};

}  // namespace tumble
