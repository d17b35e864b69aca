// Decides whether an island with many contacts is firm in this step (firm.h), and whether its contacts are
// relinearised (relinearize.h).
//
// Soft contacts are visible in a wall or a row of stacks, and in a heap that lands as a whole, which would
// rebound. They are hardly visible in a tumbling pile. The sums here are integers, so that their order does
// not matter.
#pragma once

#include <span>

#include "solver/schedule.h"

namespace tumble {

// Whether b slides over a, or separates from it. A contact that only closes is transmitting an impact, and a
// body on a turntable only rotates with it, so neither counts.
template <int N>
bool is_tumbling(const Manifold<N>& m, const Motion<N>& a, const Motion<N>& b, double metre) {
    const float slowest = float(tuning::tumbling_speed * metre);
    const auto slides = [&](const Angular<N, float>& common_angular_velocity) {
        const Vec<N, float> relative = b.linear - a.linear - cross(common_angular_velocity, m.head.offset);
        const float closing = min(dot(relative, m.head.normal), 0.0f);
        return length_squared(relative) - closing * closing > slowest * slowest;
    };
    return slides({}) && slides(a.angular) && slides(b.angular);
}

// Whether many of the island's contacts with immovable bodies have an impact in this step.
template <int N>
bool lands(const Island& island, const Solve<N>& solve, std::span<const Partition> partitions) {
    const Motion<N>* velocity = solve.bodies.velocity;
    Index impacts = 0;
    for (const Partition& partition : partitions) {
        const Index first_copy = partition.first_slot + Index(partition.bodies.size());
        for (const ConstraintRef& lane : partition.lanes) {
            if (lane.a != none && (lane.a < first_copy || lane.a >= partition.end_slot)) continue;
            const Manifold<N>& m = solve.manifolds[lane.id];
            const Vec<N, float> support = lane.a == none ? Vec<N, float>{} : velocity[lane.a].linear;
            const float closing = dot(support - velocity[lane.b].linear, m.head.normal);
            impacts += closing > tuning::landing_speed * solve.substep.metre;
        }
    }
    return impacts > tuning::landing_contact_share * island.immovable_contacts;
}

// Whether few enough of its contacts are tumbling for the island to count as standing.
template <int N>
bool holds_together(const Island& island, const Solve<N>& solve, std::span<const Partition> partitions) {
    const Motion<N>* velocity = solve.bodies.velocity;
    const Index most = Index(tuning::standing_share * (island.dynamic_contacts()));
    Index tumbling = 0;
    for (const Partition& partition : partitions) {
        for (const ConstraintRef& lane : partition.lanes) {
            const Manifold<N>& m = solve.manifolds[lane.id];
            if (m.kind & kind::one_body) continue;
            tumbling += is_tumbling(m, velocity[lane.a], velocity[lane.b], solve.substep.metre);
            if (tumbling > most) return false;
        }
    }
    return true;
}

// Whether soft contacts would let the island sink visibly. One that has already sunk to its equilibrium would
// not. One that was just built has no contact forces yet, and would drop before it found them.
template <int N>
bool would_sink(const Island& island, const Solve<N>& solve, std::span<const Partition> partitions) {
    // Even with only one loaded contact for each body, the island is too large.
    if (island.standing_sag(island.bodies - 1) == infinity) return false;
    const InverseMass<N>* inverse = solve.bodies.inverse_mass;
    std::int64_t loaded = 0, sag = 0;
    for (const Partition& partition : partitions) {
        for (const ConstraintRef& lane : partition.lanes) {
            const Manifold<N>& m = solve.manifolds[lane.id];
            if (m.kind & kind::one_body) continue;
            float force = 0;
            for (int i = 0; i < m.count(); ++i) force += m.force[i];
            const float depth = force * largest(inverse[lane.a].linear + inverse[lane.b].linear) *
                                contact_softness(m.head.slop, false, solve.substep).compliance;
            loaded += force > 0;
            sag += std::int64_t(clamp((depth - m.sinking) / m.extras.size, -1, 1) * IterativeError::unit);
        }
    }
    return sag >= island.standing_sag(Index(loaded)) * loaded * IterativeError::unit;
}

// The maximum number of firm iterations in each solve, or zero if the island keeps soft contacts.
template <int N>
int firm_rounds(const Island& island, const Solve<N>& solve, std::span<const Partition> partitions) {
    const bool is_landing = lands(island, solve, partitions);
    const bool is_needed = is_landing || (!island.is_always_firm() && would_sink(island, solve, partitions));
    if (is_needed && holds_together(island, solve, partitions)) return island.firm_rounds(is_landing);
    return island.is_always_firm() ? island.firm_rounds() : 0;
}

// Whether the island touches a rotating container: a kinematic body, or a body with very many contacts. In
// any other heap, relinearising would let the solver's errors buckle it slowly.
template <int N>
bool has_rotating_container(const Graph& graph, const Solve<N>& solve,
                            std::span<const Partition> partitions) {
    for (const Partition& partition : partitions) {
        const Motion<N>* velocity = solve.bodies.velocity + partition.first_slot;
        const Index count = Index(partition.bodies.size());
        for (Index i = 0; i < count + partition.kinematic_copies.size(); ++i) {
            if (length_squared(velocity[i].angular) >
                    tuning::container_angular_speed * tuning::container_angular_speed &&
                (i >= count || graph.nodes[partition.bodies[i]].edge_ends >= tuning::container_contacts))
                return true;
        }
    }
    return false;
}

}  // namespace tumble
