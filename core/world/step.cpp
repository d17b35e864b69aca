#include "world/step.h"

#include "base/instantiate.h"
#include "dynamics/collider_moves.h"
#include "dynamics/contact_prediction.h"
#include "dynamics/continuous.h"
#include "dynamics/events.h"
#include "dynamics/joints.h"
#include "dynamics/narrow_phase.h"
#include "dynamics/pair_finding.h"
#include "dynamics/pre_solve.h"
#include "dynamics/probe.h"
#include "dynamics/proxies.h"
#include "dynamics/recovery.h"
#include "dynamics/sleep.h"
#include "dynamics/spatial_order.h"
#include "dynamics/targets.h"
#include "dynamics/triggers.h"
#include "dynamics/workspace.h"
#include "world/solver_stage.h"
#include "world/stopwatch.h"
#include "world/subsystems.h"

namespace tumble {
namespace {

// Reserves room for `count` events. Growing by doubling would touch three times the memory that a burst
// needs.
template <int N>
void reserve_events(Events<N>& events, std::size_t count) {
    const auto reserve = [](auto& list, std::size_t more) {
        if (list.size() + more > list.capacity()) list.reserve(list.size() + 2 * more);
    };
    reserve(events.list, count);
    reserve(events.points, count * manifold_points<N>);
}

}  // namespace

template <int N>
SolverSettings begin_step(World<N>& world, TaskGroup& tasks, double dt, Stopwatch& stopwatch) {
    TUMBLE_ASSERT(world.edited_body == none);
    if (world.is_stepping) recover(world);
    world.workspace->output.prepare(tasks);
    if (world.probe) begin_probing(world, tasks);
    predict_drive_travel(world, dt);
    sync(world, dt);
    predict_impacts(world, dt);
    if (!find_pairs(world, tasks)) throw_too_many_pairs(world);

    world.is_stepping = true;
    if (world.is_new()) {
        world.lineage = lineage_of(world);
        world.bodies.abandon_free_slots();
        world.space.colliders.abandon_free_slots();
        world.joints.abandon_free_slots();
    }
    ++world.steps;
    clear_each(world.runaways, world.broken);
    world.last_dt = dt;
    world.longest_dt = max(dt, tuning::step_memory * world.longest_dt);
    const SolverSettings settings{dt, world.settings.substeps,
                                  world.settings.bounce_threshold * world.space.metre, world.space.metre,
                                  world.longest_dt};
    world.impact_records.clear();
    bool has_moves = false;
    for (const auto& system : world.systems) has_moves |= system->before_collision(world, dt);
    if (has_moves || !world.targets.empty() || !world.collider_moves.empty()) {
        begin_collider_moves(world);
        begin_targets(world, dt);
        sync(world, dt);
        widen_moved_proxies(world);
        find_pairs(world, tasks);
    }
    sort_spatially(world);
    if (!stopwatch.is_at_rest) stopwatch.lap(&Timings::broad_phase);

    world.workspace->stiff_forces = nullptr;
    for (const auto& system : world.systems) system->apply_forces(world, tasks, dt);
    collide(world, tasks, dt);
    if (world.pre_solve) run_pre_solve(world);
    if (!world.targets.empty()) exempt_moves_from_friction(world);
    add_collider_velocities(world, dt);
    for (const auto& system : world.systems) {
        const auto stage = system->own_stage();
        if (stage) stopwatch.lap(&Timings::narrow_phase);
        system->before_solve(world, tasks, dt);
        if (stage) stopwatch.lap(stage);
    }
    if (!stopwatch.is_at_rest) stopwatch.lap(&Timings::narrow_phase);
    return settings;
}

template <int N>
void end_step(World<N>& world, TaskGroup& tasks, const SolverSettings& settings, Stopwatch& stopwatch) {
    TUMBLE_ASSERT(world.is_stepping);
    const double dt = settings.dt;
    for (const auto& system : world.systems) system->after_solve(world, dt);
    if (!stopwatch.is_at_rest) stopwatch.lap(&Timings::solver);

    std::vector<std::uint64_t> crossings;
    const auto solve_island = [&](const IslandMembers& members, double start) {
        auto results = solve_rest_of_step(world, members, settings, start, world.workspace->output[0]);
        conclude_solve(world, dt);
        return results;
    };
    if (sweep_fast_bodies<N>(world, tasks, settings, std::cref(solve_island), crossings))
        stopwatch.lap(&Timings::continuous);
    end_targets(world, dt);
    if (!world.collider_moves.empty()) end_collider_moves(world, dt);
    for (const auto& system : world.systems) system->after_impacts(world, dt);
    if (!world.space.broad_phase.moved().empty()) {
        find_pairs(world, tasks);
        stopwatch.lap(&Timings::broad_phase);
    }

    update_triggers(world, tasks);
    for (std::uint64_t key : crossings) report_crossing(world, Index(key >> 32), Index(key));
    reserve_events(world.coming_events, world.touch_changes.size());
    report_collisions(world);
    report_overloaded_joints(world);
    std::swap(world.events, world.coming_events);
    clear_each(world.coming_events, world.ended_stay_events);
    sleep_islands(world, world.workspace->gather(&WorkerOutput<N>::sleepy));

    world.time += dt;
    world.is_stepping = false;
    if (world.probe) end_probing(world);
    stopwatch.lap(&Timings::events);
}

template <int N>
void step(World<N>& world, double dt) {
    Stopwatch stopwatch(world.timings, world.probe.get());
    constexpr std::size_t worth_threads = 400;  // Awake bodies and constraints.
    std::size_t workload = world.graph.awake.size() + world.graph.edges.size();
    for (const auto& system : world.systems) workload += system->workload();
    stopwatch.is_at_rest = workload == 0 && !world.probe;
    TaskGroup tasks(workload < worth_threads ? 1 : world.threads);
    const SolverSettings settings = begin_step(world, tasks, dt, stopwatch);
    if (!world.graph.awake.empty()) solve(world, tasks, settings);
    end_step(world, tasks, settings, stopwatch);
}

template <int N>
const char* instruction_set_name(const World<N>& world) {
    return world.simd->name;
}

TUMBLE_INSTANTIATE(begin_step, end_step, step, instruction_set_name);

}  // namespace tumble
