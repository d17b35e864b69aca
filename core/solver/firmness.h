// Decides whether an island of many contacts is swept firmly in this step (firm.h).
//
// Soft contacts show in a wall or a row of stacks, and in a heap that lands whole, which they would throw
// back. They hardly show in a pile that tumbles. The sums are of whole numbers, so that their order does not
// matter.
#pragma once

#include <span>

#include "solver/schedule.h"

namespace tumble {

// Whether b slides over a, or leaves it. A contact that only closes is passing a blow on, and the load of a
// turntable only turns with it.
template <int N>
bool is_tumbling(const Manifold<N>& m, const Motion<N>& a, const Motion<N>& b, double metre) {
    const float slowest = float(tuning::tumbling_speed * metre);
    const auto slides = [&](const Angular<N, float>& common_spin) {
        const Vec<N, float> relative = b.linear - a.linear - cross(common_spin, m.head.offset);
        const float closing = min(dot(relative, m.head.normal), 0.0f);
        return length_squared(relative) - closing * closing > slowest * slowest;
    };
    return slides({}) && slides(a.angular) && slides(b.angular);
}

// Whether much of what it is to rest on strikes it in this step.
template <int N>
bool lands(const Island& island, const Solve<N>& solve, std::span<const Partition> partitions) {
    const Motion<N>* velocity = solve.bodies.velocity;
    Index struck = 0;
    for (const Partition& partition : partitions) {
        const Index first_copy = partition.first_slot + Index(partition.bodies.size());
        for (const ConstraintRef& lane : partition.lanes) {
            if (lane.a != none && (lane.a < first_copy || lane.a >= partition.end_slot)) continue;
            const Manifold<N>& m = solve.manifolds[lane.id];
            const Vec<N, float> support = lane.a == none ? Vec<N, float>{} : velocity[lane.a].linear;
            const float closing = dot(support - velocity[lane.b].linear, m.head.normal);
            struck += closing > tuning::landing_speed * solve.substep.metre;
        }
    }
    return struck > tuning::struck_share * island.immovable_contacts;
}

template <int N>
bool holds_together(const Island& island, const Solve<N>& solve, std::span<const Partition> partitions) {
    const Motion<N>* velocity = solve.bodies.velocity;
    const Index most = Index(tuning::standing_share * (island.dynamic_ends / 2));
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

// One that has already sunk as far as its loads press it has no more to lose. One that was only just built
// has no loads yet, and would drop before it found them.
template <int N>
bool would_sink(const Island& island, const Solve<N>& solve, std::span<const Partition> partitions) {
    if (island.standing_sag(island.bodies - 1) == infinity) return false;  // Each rests on something.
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
            sag += std::int64_t(clamp((depth - m.sinking) / m.extras.size, -1, 1) * SweepError::unit);
        }
    }
    return sag >= island.standing_sag(Index(loaded)) * loaded * SweepError::unit;
}

// The most rounds in each of its solves, or zero if it is soft.
template <int N>
int firm_rounds(const Island& island, const Solve<N>& solve, std::span<const Partition> partitions) {
    const bool is_landing = lands(island, solve, partitions);
    const bool is_needed = is_landing || (!island.is_loaded() && would_sink(island, solve, partitions));
    if (is_needed && holds_together(island, solve, partitions)) return island.firm_rounds(is_landing);
    return island.is_loaded() ? island.firm_rounds() : 0;
}

// Whether it touches a turning container: a kinematic body, or one with very many contacts. In any other
// heap, rows that turned would let the solve's errors buckle it slowly.
template <int N>
bool is_turned(const Graph& graph, const Solve<N>& solve, std::span<const Partition> partitions) {
    for (const Partition& partition : partitions) {
        const Motion<N>* velocity = solve.bodies.velocity + partition.first_slot;
        const Index count = Index(partition.bodies.size());
        for (Index i = 0; i < count + partition.copies.size(); ++i) {
            if (length_squared(velocity[i].angular) > tuning::container_spin * tuning::container_spin &&
                (i >= count || graph.nodes[partition.bodies[i]].edge_ends >= tuning::container_contacts))
                return true;
        }
    }
    return false;
}

}  // namespace tumble
