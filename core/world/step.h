// One step, from start to finish. step2.cpp and step3.cpp compile it.
#pragma once

#include "kits/walk.h"
#include "kits/wheels.h"
#include "world/collide.h"
#include "world/continuous.h"
#include "world/effectors.h"
#include "world/foresight.h"
#include "world/joints.h"
#include "world/order.h"
#include "world/overload.h"
#include "world/solving.h"
#include "world/targets.h"
#include "world/triggers.h"

namespace tumble {

class Stopwatch {
  public:
    bool is_at_rest = false;

    Stopwatch() = default;  // It times nothing.
    Stopwatch(Timings& timings, Probe* probe) : timings_(&(timings = {})), probe_(probe), last_(clock_ms()) {
        if (probe) probe->began = last_;
    }

    // Adds the time since the last lap to a stage.
    void lap(double Timings::* stage) {
        if (!timings_) return;
        const double before = std::exchange(last_, clock_ms());
        timings_->*stage += last_ - before, timings_->step += last_ - before;
        if (probe_) probe_->laps.push_back({stage, last_});
    }

  private:
    Timings* timings_ = nullptr;
    Probe* probe_ = nullptr;
    double last_ = 0;
};

// All that comes before the solve.
template <int N>
SolverSettings begin_step(World<N>& world, Team& team, double dt, Stopwatch& stopwatch) {
    if (world.is_stepping) recover(world);
    world.notes.prepare(team);
    if (world.probe) begin_probing(world, team);
    foresee_strokes(world, dt);
    sync(world, dt);
    foresee_blows(world, dt);
    if (!find_pairs(world, team)) refuse_crowd(world);

    world.is_stepping = true;
    if (world.is_new()) {
        world.bodies.abandon_free_slots(), world.space.colliders.abandon_free_slots(),
            world.joints.abandon_free_slots();
    }
    ++world.steps;
    world.runaways.clear(), world.broken.clear();
    world.last_dt = dt;
    world.longest_dt = max(dt, tuning::step_memory * world.longest_dt);
    const SolverSettings settings{dt, world.settings.substeps,
                                  world.settings.bounce_threshold * world.space.metre, world.space.metre,
                                  world.longest_dt};
    world.strikes.clear();
    if (!world.characters.empty() || !world.targets.empty()) {
        move_characters(world, dt);
        set_out(world, dt);
        sync(world, dt);
        find_pairs(world, team);
    }
    restore_order(world);
    if (!stopwatch.is_at_rest) stopwatch.lap(&Timings::broad_phase);

    world.floats.clear();
    if (!world.effectors.empty()) {
        update_triggers(world, team);
        apply_effectors(world, dt);
    }
    collide(world, team, dt);
    update_vehicles(world, dt, &Wheels::before_solve);
    if (!stopwatch.is_at_rest) stopwatch.lap(&Timings::narrow_phase);
    return settings;
}

// Growing by doubling would touch three times the memory that a burst of events needs.
template <int N>
void make_room(Events<N>& events, std::size_t count) {
    const auto reserve = [](auto& list, std::size_t more) {
        if (list.size() + more > list.capacity()) list.reserve(list.size() + 2 * more);
    };
    reserve(events.list, count), reserve(events.points, count * manifold_points<N>);
}

// All that comes after the solve.
template <int N>
void end_step(World<N>& world, Team& team, const SolverSettings& settings, Stopwatch& stopwatch) {
    const double dt = settings.dt;
    update_vehicles(world, dt, &Wheels::after_solve);
    if (!stopwatch.is_at_rest) stopwatch.lap(&Timings::solver);

    std::vector<std::uint64_t> crossings;
    const std::vector<Index>&fast = bodies_to_sweep(world), &bounced = world.gather(&Notes<N>::bounced);
    if (!fast.empty() || !bounced.empty()) {
        Continuous<N> continuous(world, settings, fast);
        continuous.run(team, bounced);
        crossings = std::move(continuous.crossings);
        stopwatch.lap(&Timings::continuous);
    }
    arrive(world, dt);
    if (!world.characters.empty()) carry_characters(world, dt);
    if (!world.space.broad_phase.moved().empty()) {
        find_pairs(world, team);
        stopwatch.lap(&Timings::broad_phase);
    }

    update_triggers(world, team);
    for (std::uint64_t key : crossings) {
        const Index a = Index(key >> 32), b = Index(key), contact = find_contact(world, a, b);
        if (contact != none && world.contacts[contact].is_reported) continue;  // It ended inside.
        for (Phase phase : {Phase::enter, Phase::exit})
            add_event(world, world.coming_events, a, b, true, phase);
    }
    make_room(world.coming_events, world.unsettled.size());
    report_collisions(world);
    std::swap(world.events, world.coming_events);
    world.coming_events.clear(), world.lost_stays.clear();
    sleep_calm_islands(world, world.gather(&Notes<N>::calm));

    world.time += dt;
    world.is_stepping = false;
    if (world.probe) end_probing(world);
    stopwatch.lap(&Timings::events);
}

template <int N>
void step(World<N>& world, double dt) {
    Stopwatch stopwatch(world.timings, world.probe.get());
    stopwatch.is_at_rest = world.graph.awake.empty() && !world.probe;  // The clock would be most of its step.
    constexpr std::size_t worth_threads = 400;                         // Awake bodies and constraints.
    Team team(world.graph.awake.size() + world.graph.links.size() < worth_threads ? 1 : world.threads);
    const SolverSettings settings = begin_step(world, team, dt, stopwatch);
    if (!world.graph.awake.empty()) solve(world, team, settings);
    end_step(world, team, settings, stopwatch);
}

}  // namespace tumble
