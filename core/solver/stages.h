// The stages of a batch's substep, and how threads share each of them.
#pragma once

#include <span>

#include "solver/schedule.h"

namespace tumble {

// One of several equal runs of a list.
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
    void each(const Job& job) {
        tasks.for_blocks(count, [&](Index i, int worker) { job(partitions[i], worker); });
    }

    // Cores differ in speed from moment to moment, so a thread that is done takes the last parts of
    // another's section.
    template <class Job>
    void in_parts(Index parts, const Job& job) {
        tasks.for_blocks(count * parts, [&](Index i, int worker) {
            job(partitions[i / parts], Slice{i % parts, parts}, worker);
        });
    }

    std::ptrdiff_t wide_constraints(int colour, int end) const {
        std::ptrdiff_t sum = 0;
        for (Index i = 0; i < count; ++i) sum += partitions[i].begin(end) - partitions[i].begin(colour);
        return sum;
    }

    Index parts(int colour, int end) const {
        return count == 1 ? 1 : clamp(Index(wide_constraints(colour, end)) / (8 * count), 1, 16);
    }

    const Kernels<N>& kernels_of(int colour) const {
        return colour == overflow_colour ? simd::one_lane.kernels<N>() : kernels;
    }

    bool whole(Pass pass, const Partition& partition, Slice part = {}) {
        const WideConstraint *first = partition.begin(overflow_colour), *wide = partition.end(overflow_colour);
        const bool wants_more =
            first != wide && part.index == 0 && kernels_of(overflow_colour).run(pass, solve, first, wide);
        const auto rest = part.of(wide, partition.begin(colour_count));
        return kernels.run(pass, solve, rest.data(), rest.data() + rest.size()) || wants_more;
    }

    // Returns whether there is more to do, for the passes that tell.
    bool by_colour(Pass pass, bool tells = true) {
        if (count == 1) return whole(pass, partitions[0]);
        std::uint64_t colours = 0;
        for (Index i = 0; i < count; ++i) colours |= partitions[i].colours;
        for (; colours; colours &= colours - 1) {
            const int colour = std::countr_zero(colours);
            const auto job = [&](Partition& partition, Slice part, int) {
                const auto run = part.of(partition.begin(colour), partition.end(colour));
                if (kernels_of(colour).run(pass, solve, run.data(), run.data() + run.size()) && tells)
                    shared_store(partition.wants_more, true);
            };
            if (colour != overflow_colour && wide_constraints(colour, colour + 1) >= 8) {
                in_parts(parts(colour, colour + 1), job);
            } else {  // The overflow goes in order, and a few are done before the others could come.
                for (Index i = 0; i < count; ++i) job(partitions[i], {}, 0);
            }
        }
        bool wants_more = false;
        for (Index i = 0; tells && i < count; ++i) wants_more |= std::exchange(partitions[i].wants_more, false);
        return wants_more;
    }

    void prepare() {
        for (Index i = 0; i < count; ++i) may_bounce |= partitions[i].may_bounce;
        in_parts(parts(0, colour_count),
                 [&](Partition& partition, Slice part, int) { whole(Pass::prepare, partition, part); });
        by_colour(Pass::warm_start, false);
    }

    void accelerate(bool is_first) {
        // They are noted first, because one bounce can turn a body away from another that was due with it.
        const auto bounce = [&] {
            return (!solve.impacts || by_colour(Pass::note_bounces)) && by_colour(Pass::bounce);
        };
        int passes = 0;
        while (may_bounce && passes < tuning::bounce_waves && bounce()) ++passes;
        each([&](Partition& partition, int) {
            if (passes > 0) whole(Pass::update_separations, partition);
            kernels.integrate_velocities(solve, is_first, partition.first_slot, partition.end_slot);
        });
    }

    void move() {
        each([&](Partition& partition, int) {
            kernels.integrate_positions(solve, partition.first_slot, partition.end_slot);
        });
    }

    // For a firm heap (firm.h).
    template <class AfterRound>
    void converge(int rounds, const AfterRound& after_round) {
        solve.momentum = 0;
        for (int round = 0; round < rounds; ++round) {
            if (!by_colour(Pass::converge)) return after_round();
            const double rising = min(round / (round + tuning::momentum_delay), tuning::firm_momentum);
            solve.momentum = round + 1 < rounds * (1 - tuning::plain_round_share) ? float(rising) : 0;
            each([&](Partition& partition, int) {
                kernels.extrapolate(solve, partition.first_slot, partition.end_slot);
            });
            after_round();
        }
    }
};

}  // namespace tumble
