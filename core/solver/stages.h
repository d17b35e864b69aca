// The stages of an island group's substep, and how the threads share each of them.
#pragma once

#include <span>

#include "solver/schedule.h"

namespace tumble {

// The `index`th of `count` equal slices of a list.
struct Slice {
    Index index = 0, count = 1;

    template <class T>
    std::span<const T> of(const T* begin, const T* end) const {
        const std::size_t size = end - begin;
        return {begin + size * index / count, begin + size * (index + 1) / count};
    }
};

template <int N>
struct Stages {
    TaskGroup& tasks;
    const Kernels<N>& kernels;
    Solve<N>& solve;
    Partition* partitions;
    Index count;
    bool may_bounce = false;

    template <class Job>
    void each_partition(const Job& job) {
        tasks.for_blocks(count, [&](Index i, int) { job(partitions[i]); });
    }

    // Cuts each partition into slices, for work stealing: cores vary in speed, so a thread that has finished
    // takes the last slices of another's partition.
    template <class Job>
    void each_slice(Index slices, const Job& job) {
        tasks.for_blocks(count * slices, [&](Index i, int worker) {
            job(partitions[i / slices], Slice{i % slices, slices}, worker);
        });
    }

    std::ptrdiff_t count_wide_constraints(int colour, int end) const {
        std::ptrdiff_t sum = 0;
        for (Index i = 0; i < count; ++i) sum += partitions[i].begin(end) - partitions[i].begin(colour);
        return sum;
    }

    Index slice_count(int colour, int end) const {
        return count == 1 ? 1 : clamp(Index(count_wide_constraints(colour, end)) / (8 * count), 1, 16);
    }

    const Kernels<N>& kernels_of(int colour) const {
        return colour == overflow_colour ? simd::one_lane.kernels<N>() : kernels;
    }

    // Runs a pass over all colours of one partition, or of a slice of it. Returns as `Kernels::run` does.
    bool run_partition(Pass pass, const Partition& partition, Slice slice = {}) {
        const WideConstraint* first = partition.begin(overflow_colour);
        const WideConstraint* wide = partition.end(overflow_colour);
        const bool wants_more =
            first != wide && slice.index == 0 && kernels_of(overflow_colour).run(pass, solve, first, wide);
        const auto rest = slice.of(wide, partition.begin(colour_count));
        return kernels.run(pass, solve, rest.data(), rest.data() + rest.size()) || wants_more;
    }

    // Runs a pass one colour at a time, with a barrier after each. If `needs_result`, it returns whether any
    // constraint bounced or has not converged.
    bool by_colour(Pass pass, bool needs_result = true) {
        if (count == 1) return run_partition(pass, partitions[0]);
        std::uint64_t colours = 0;
        for (Index i = 0; i < count; ++i) colours |= partitions[i].colours;
        for (; colours; colours &= colours - 1) {
            const int colour = std::countr_zero(colours);
            const auto job = [&](Partition& partition, Slice slice, int) {
                const auto run = slice.of(partition.begin(colour), partition.end(colour));
                if (kernels_of(colour).run(pass, solve, run.data(), run.data() + run.size()) && needs_result)
                    shared_store(partition.wants_more, true);
            };
            if (colour != overflow_colour && count_wide_constraints(colour, colour + 1) >= 8) {
                each_slice(slice_count(colour, colour + 1), job);
            } else {  // The overflow colour must go in order, and a small colour is not worth sharing.
                for (Index i = 0; i < count; ++i) job(partitions[i], {}, 0);
            }
        }
        bool wants_more = false;
        for (Index i = 0; needs_result && i < count; ++i)
            wants_more |= std::exchange(partitions[i].wants_more, false);
        return wants_more;
    }

    void prepare() {
        for (Index i = 0; i < count; ++i) may_bounce |= partitions[i].may_bounce;
        each_slice(slice_count(0, colour_count), [&](Partition& partition, Slice slice, int) {
            run_partition(Pass::prepare, partition, slice);
        });
        by_colour(Pass::warm_start, false);
    }

    // Resolves the bounces that are due, then integrates the velocities.
    void accelerate(bool is_first) {
        // Bounces are tallied first, because one bounce can turn a body away from another that was due at the
        // same time.
        const auto bounce = [&] {
            return (!solve.impacts || by_colour(Pass::tally_bounces)) && by_colour(Pass::bounce);
        };
        int passes = 0;
        while (may_bounce && passes < tuning::bounce_waves && bounce()) ++passes;
        each_partition([&](Partition& partition) {
            if (passes > 0) run_partition(Pass::update_separations, partition);
            kernels.integrate_velocities(solve, is_first, partition.first_slot, partition.end_slot);
        });
    }

    void move() {
        each_partition([&](Partition& partition) {
            kernels.integrate_positions(solve, partition.first_slot, partition.end_slot);
        });
    }

    // Iterates a firm island's rigid contacts until they converge, at most `rounds` times (firm.h).
    template <class AfterRound>
    void converge(int rounds, const AfterRound& after_round) {
        solve.momentum = 0;
        for (int round = 0; round < rounds; ++round) {
            if (!by_colour(Pass::converge)) return after_round();
            const double rising = min(round / (round + tuning::momentum_delay), tuning::firm_momentum);
            solve.momentum = round + 1 < rounds * (1 - tuning::plain_round_share) ? float(rising) : 0;
            each_partition([&](Partition& partition) {
                kernels.extrapolate(solve, partition.first_slot, partition.end_slot);
            });
            after_round();
        }
    }
};

}  // namespace tumble
