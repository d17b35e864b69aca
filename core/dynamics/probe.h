// The profiler's measurements of a step. A world has a probe only while it is profiled.
//
// Invariant: the step writes to its probe and never reads from it, so results cannot depend on it.
#pragma once

#include "base/thread_activity.h"
#include "base/thread_pool.h"
#include "state/world.h"

namespace tumble {

struct Probe {
    struct Lap {
        double Timings::* stage;
        double end;  // By `clock_ms`. It began where the one before it ended.
    };
    // Time spent on a pair of colliders or, if `b` is `none`, on the sweep of body `a`.
    struct Charge {
        Index a, b;
        double ms;
    };
    // Total times since profiling began. ms
    struct Cost {
        Id id = 0;
        double contacts = 0, solver = 0, sweeps = 0;
    };

    int users = 0;

    // The last step.
    double began = 0;
    std::vector<Lap> laps;
    std::vector<ThreadActivity> threads;
    PerWorker<std::vector<Charge>> charges;

    std::vector<Cost> bodies, meshes;  // By body, and by collider.
};

// The bytes that a world's large tables have allocated, whether or not they are full.
struct Memory {
    std::size_t bodies, contacts, broad_phase, solver, shapes;
};

template <int N>
void begin_probing(World<N>& world, TaskGroup& tasks);
// Call right after the solver has run.
template <int N>
void record_solver_cost(World<N>& world, const SolverSettings& settings);
template <int N>
void end_probing(World<N>& world);
template <int N>
Memory memory_of(const World<N>& world);

// Charges its own lifetime to a pair or to a body, if the world has a probe.
class CostTimer {
  public:
    // Reading the clock takes as long as some convex pairs do, so those are sampled once in `period` steps.
    template <int N>
    static CostTimer of_pair(World<N>& world, Index contact, int worker) {
        if (!world.probe) [[likely]]
            return {};
        constexpr Index period = 16;
        const Index a = world.contacts[contact].a(), b = world.contacts[contact].b();
        const bool always = world.collider(a).shape->has_pieces || world.collider(b).shape->has_pieces;
        if (!always && (contact + world.steps) % period != 0) return {};
        return {world.probe->charges[worker], a, b, always ? 1.0 : period};
    }

    template <int N>
    static CostTimer of_sweep(World<N>& world, Index body, int worker) {
        if (!world.probe) [[likely]]
            return {};
        constexpr Index period = 4;
        if ((body + world.steps) % period != 0) return {};
        return {world.probe->charges[worker], body, none, period};
    }

    CostTimer(const CostTimer&) = delete;
    ~CostTimer() {
        if (list_) [[unlikely]]
            stop();
    }

  private:
    CostTimer() {}
    CostTimer(std::vector<Probe::Charge>& list, Index a, Index b, double weight);
    void stop();

    std::vector<Probe::Charge>* list_ = nullptr;
    double began_;
};

}  // namespace tumble
