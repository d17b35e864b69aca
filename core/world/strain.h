// Strained islands take more substeps.
//
// A soft constraint sags by its load over its stiffness, and stiffness grows with the square of the
// substep count. So each constraint can tell from its load which count would keep its sag small.
// Its body asks for that level for a while, and the island takes the highest that is asked.
#pragma once

#include "world/world.h"

namespace tumble {

// `sag` is as a multiple of what is tolerated, at level `now`.
inline int level_for(double sag, int now) {
    int level = 0;
    for (sag *= 1 << now; sag > 1 && level < max_level; sag /= 2) ++level;
    return level;
}

// How long a level is kept after it was last asked for: a blow is soon over, but a load comes back.
enum class Hold { briefly, long_after };

template <int N>
void ask_level(Index body, double sag, int leap, Hold hold, const Substep& substep, Notes<N>& notes) {
    if (const int level = min(level_for(sag, substep.level), substep.level + leap))
        notes.strained.push_back(std::uint64_t(body) << 8 | level << 1 | int(hold));
}

template <int N>
double mass_ratio(const State<N>& world, const Link& link) {
    if (!link.a_is_dynamic || !link.b_is_dynamic) return 1;
    const double a = world.bodies[link.a].mass, b = world.bodies[link.b].mass;
    return max(a, b) < infinity ? max(a, b) / min(a, b) : 1;
}

// A heavy load can snap a chain taut within one step, so there the margin is wider. Levels rise one
// at a time: a stretched joint that is suddenly much stiffer is a catapult.
template <int N>
void note_joint_strain(const State<N>& world, const Joint<N>& joint, const JointBlock<N>& block,
                       const Substep& substep, Notes<N>& notes) {
    constexpr double stiffness = pi * pi / 4;  // (ωh)² of a joint.
    const double sag = block.reaction.strain * substep.h / stiffness;
    const double least = 0.0004 * substep.metre, most = 0.006 * substep.metre;
    if (sag * (1 << substep.level) <= least) return;
    const Link& link = world.graph.links[joint.link];
    const bool is_heavy = mass_ratio(world, link) >= 20;
    const double tolerated = is_heavy ? least : most;
    ask_level(link.b_is_dynamic ? link.b : link.a, sag / tolerated, 1,
              is_heavy ? Hold::long_after : Hold::briefly, substep, notes);
}

// Only a load on a much lighter body counts. A heap of equals sinks evenly, and stays sound,
// unless they are so small that it sinks by a good part of their size.
template <int N>
bool may_strain(const Body<N>& a, const Body<N>& b, double slop, double metre) {
    const double heavier = max(a.mass, b.mass);
    return slop <= 0.0015 * metre || (heavier < infinity && heavier >= 5 * min(a.mass, b.mass));
}

template <int N>
void note_contact_strain(const State<N>& world, const Manifold<N>& m, const Substep& substep,
                         Notes<N>& notes) {
    float depth = 0;
    for (int i = 0; i < m.count(); ++i) depth = max(depth, -m.points[i].separation);
    const float tolerated = 0.4f * m.head.slop;
    if (!m.may_strain || depth * float(1 << substep.level) <= tolerated) return;
    const Link& link = world.graph.links[m.link];
    // The depth alone could be an overlap that the bodies were made with, and the load alone an impact.
    constexpr double stiffness = pi * pi / 16;
    double force = 0;
    for (int i = 0; i < m.count(); ++i) force += m.force[i];
    const double sag = force * substep.h * substep.h * 2 /
                       (min(world.bodies[link.a].mass, world.bodies[link.b].mass) * stiffness);
    // Between two assemblies, such as ragdolls in a heap, the joints' own needs decide.
    const bool are_held =
        world.bodies[link.a].first_joint != none && world.bodies[link.b].first_joint != none;
    ask_level(link.b, min(double(depth), sag) / tolerated, are_held ? 2 - substep.level : 3, Hold::long_after,
              substep, notes);
}

template <int N>
void update_levels(World<N>& world) {
    Graph& graph = world.graph;
    for (std::uint64_t request : world.gather(&Notes<N>::strained)) {
        const Index body = Index(request >> 8);
        const std::uint8_t wanted = std::uint8_t(request) >> 1;
        std::uint8_t& level = graph.nodes[body].level;
        if (wanted < level) continue;
        graph.changed |= std::exchange(level, wanted) != wanted;
        Raised& raised = world.raised[body];
        raised.patience = max(raised.patience, Hold(request & 1) == Hold::long_after ? 1 : 0.08);
        raised.since = world.time;
    }
    for (auto entry = world.raised.begin(); entry != world.raised.end();) {
        auto& [body, raised] = *entry;
        std::uint8_t& level = graph.nodes[body].level;
        // A sleeper keeps its level, so that it wakes as stiff as it fell asleep.
        if (graph.is_awake(body) && level > 0 && world.time > raised.since + raised.patience) {
            --level, raised.since = world.time, graph.changed = true;
        }
        entry = level > 0 && graph.is_awake(body) ? std::next(entry) : world.raised.erase(entry);
    }
}

}  // namespace tumble
