// The loop over the pairs that the narrow phase and the triggers have to look at.
#pragma once

#include "dynamics/contacts.h"
#include "dynamics/probe.h"
#include "dynamics/sleep.h"
#include "dynamics/workspace.h"

namespace tumble {

// Calls evaluate(watch, worker) for each watched pair whose bodies may have moved enough to matter,
// and drops the pairs that have parted or sleep.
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
                const ActivePair& w = list[begin];
                if (world.motion_bounds[w.body_a].expected + world.motion_bounds[w.body_b].expected >=
                    w.valid_until) {
                    due[count++] = begin;
                    prefetch(world.contacts[w.contact]);
                } else if (!world.graph.is_awake(w.body_b) && !world.graph.is_awake(w.body_a)) {
                    output.idle.push_back(w.contact);
                }
            }
            for (int i = 0; i < count; ++i) {
                if (i + 2 < count) {
                    const ActivePair& later = list[due[i + 2]];
                    const Contact<N>& pair = world.contacts[later.contact];
                    prefetch(world.collider(pair.a()), 128), prefetch(world.collider(pair.b()), 128);
                    for (Index body : {later.body_a, later.body_b})
                        prefetch(world.bodies[body], 128), prefetch(world.bodies[body].inner_radius);
                    if (pair.first_manifold != none) prefetch(world.manifolds[pair.first_manifold]);
                }
                ActivePair& w = list[due[i]];
                const Contact<N>& contact = world.contacts[w.contact];
                if (contact.first_manifold == none &&
                    !broad.box(contact.a()).overlaps(broad.box(contact.b()))) {
                    output.parted.push_back(w.contact);
                    continue;
                }
                const CostTimer meter = CostTimer::of_pair(world, w.contact, worker);
                const double allowance = max(evaluate(w, worker), 1e-9);
                w.valid_until =
                    world.motion_bounds[w.body_a].travelled + world.motion_bounds[w.body_b].travelled + allowance;
            }
        }
    });
    for (Index index : world.workspace->gather(&WorkerOutput<N>::idle)) deactivate_pair(world, index);
    for (Index index : world.workspace->gather(&WorkerOutput<N>::parted)) remove_contact(world, index);
}

}  // namespace tumble
