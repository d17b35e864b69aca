// The loop over the active pairs, which the narrow phase and the trigger stage share.
#pragma once

#include "dynamics/contacts.h"
#include "dynamics/probe.h"
#include "dynamics/sleep.h"
#include "dynamics/workspace.h"

namespace tumble {

// Calls evaluate(pair, worker) for each active pair whose bodies may have moved enough to matter. That
// returns how far they may move before the next call, in metres. Pairs that sleep are deactivated, and those
// whose fat boxes no longer overlap are removed.
template <int N, class Evaluate>
void visit_active_pairs(World<N>& world, TaskGroup& tasks, bool triggers, const Evaluate& evaluate) {
    std::vector<ActivePair>& list = world.active_pairs[triggers];
    if (list.empty()) return;
    const BroadPhase<N>& broad = world.space.broad_phase;
    tasks.for_ranges(list.size(), 64, [&](Index begin, Index end, int worker) {
        WorkerOutput<N>& output = world.workspace->output[worker];
        Index due[64];
        while (begin < end) {
            int count = 0;
            for (; begin < end && count < 64; ++begin) {
                const ActivePair& active = list[begin];
                if (world.motion_bounds[active.body_a].expected +
                        world.motion_bounds[active.body_b].expected >=
                    active.valid_until) {
                    due[count++] = begin;
                    prefetch(world.contacts[active.contact]);
                } else if (!world.graph.is_awake(active.body_b) && !world.graph.is_awake(active.body_a)) {
                    output.asleep.push_back(active.contact);
                }
            }
            for (int i = 0; i < count; ++i) {
                if (i + 2 < count) {
                    const ActivePair& later = list[due[i + 2]];
                    const Contact<N>& pair = world.contacts[later.contact];
                    prefetch(world.collider(pair.a()), 128);
                    prefetch(world.collider(pair.b()), 128);
                    for (Index body : {later.body_a, later.body_b}) {
                        prefetch(world.bodies[body], 128);
                        prefetch(world.bodies[body].inner_radius);
                    }
                    if (pair.first_manifold != none) prefetch(world.manifolds[pair.first_manifold]);
                }
                ActivePair& active = list[due[i]];
                const Contact<N>& contact = world.contacts[active.contact];
                if (contact.first_manifold == none &&
                    !broad.box(contact.a()).overlaps(broad.box(contact.b()))) {
                    output.separated.push_back(active.contact);
                    continue;
                }
                const CostTimer timer = CostTimer::of_pair(world, active.contact, worker);
                const double allowance = max(evaluate(active, worker), 1e-9);
                active.valid_until = world.motion_bounds[active.body_a].travelled +
                                     world.motion_bounds[active.body_b].travelled + allowance;
            }
        }
    });
    for (Index index : world.workspace->gather(&WorkerOutput<N>::asleep)) deactivate_pair(world, index);
    for (Index index : world.workspace->gather(&WorkerOutput<N>::separated)) remove_contact(world, index);
}

}  // namespace tumble
