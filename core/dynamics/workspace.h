// The scratch memory of a step. No result depends on what it holds between steps.
#pragma once

#include "collision/shape_collision.h"
#include "dynamics/stiff_forces.h"
#include "solver/solver.h"

namespace tumble {

// New manifolds for a contact, which wait in a worker's list until they can be stored in order.
struct ManifoldUpdate {
    Index contact, worker, first, count;

    // Shuffled within blocks of 64. In creation order a regular wall would get regular colours, every brick
    // would be solved left side first, and the whole wall would lean.
    std::uint64_t order() const {
        const Index mixed = contact * 0x9e3779b1;
        return std::uint64_t(contact / 64) << 32 | Index((mixed ^ mixed >> 15) * 0x85ebca6b);
    }
    bool operator<(const ManifoldUpdate& other) const { return order() < other.order(); }
};

// A contact of a body that follows a track, during one stride (recollision.h).
template <int N>
struct StrideContact {
    Index a, b;   // Colliders.
    Index order;  // Among b's contacts.
    double time;  // Since the step began. s
    Vec<N> approach, impulse;
    int count;
    typename Event<N>::Point points[manifold_points<N>];

    bool operator<(const StrideContact& other) const {
        return std::tie(b, order) < std::tie(other.b, other.order);
    }
};

template <int N>
struct ProxyUpdate {
    Index collider;
    FloatBounds<N> box;
};

// What a worker collects for the serial parts of the step.
template <int N>
struct WorkerOutput {
    ShapeCollision<N> collision;
    LargeVector<Manifold<N>> manifolds;
    std::vector<ManifoldUpdate> manifold_updates;
    std::vector<ProxyUpdate<N>> proxy_updates;
    std::vector<StrideContact<N>> stride_contacts;
    // Contacts that began to touch, and when. Joints change velocities too much to estimate that afterwards.
    std::vector<std::pair<Index, double>> touch_times;
    std::vector<std::uint64_t> pairs;     // The keys of new pairs.
    std::vector<Index> overload_changes;  // Graph edges that became overloaded, or ceased to be.
    std::vector<Index> broken_joints;

    // Contacts.
    std::vector<Index> separated;      // Their fat boxes no longer overlap.
    std::vector<Index> asleep;         // Neither body is awake.
    std::vector<Index> seams;          // They may be on an internal edge between two colliders.
    std::vector<Index> touch_changes;  // They began or ceased to touch.
    std::vector<Index> conveying;      // They touch, and have a surface velocity.
    std::vector<Index> pre_solves;     // The pre-solve hook wants them.
    std::vector<Index> pressed;        // They are deep in something static.

    // Bodies.
    std::vector<Index> fast;       // They need continuous collision.
    std::vector<Index> bounced;    // Their path through the step had a corner.
    std::vector<Index> sleepy;     // They are ready to sleep.
    std::vector<Index> driven;     // A joint's drive keeps them awake.
    std::vector<Index> runaways;   // Their speed or position left the valid range.
    std::vector<Index> kinematic;  // They are kinematic and awake.

    bool graph_changed = false;
};

template <int N>
struct Workspace {
    Solver<N> solver;
    PerWorker<WorkerOutput<N>> output;
    WorkerOutput<N> gathered;
    const StiffForces<N>* stiff_forces = nullptr;  // Of this step.

    bool has_stiff_forces(Index body) const { return stiff_forces && stiff_forces->acts_on(body); }

    // Takes one list from all the workers, and sorts it so that its order does not depend on timing.
    template <class Item>
    TUMBLE_INLINE std::vector<Item>& gather(std::vector<Item> WorkerOutput<N>::* list) {
        (gathered.*list).clear();
        if (output.has_any(list)) gather_some(list);
        return gathered.*list;
    }

  private:
    template <class Item>
    [[gnu::noinline]] void gather_some(std::vector<Item> WorkerOutput<N>::* list) {
        output.drain(list, gathered.*list);
        std::sort((gathered.*list).begin(), (gathered.*list).end());
    }
};

}  // namespace tumble
