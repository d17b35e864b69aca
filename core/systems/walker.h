// What characters and soft bodies know of each other.
//
// A character has already walked when the step begins, through whatever was soft. So the soft bodies take it
// back, and walk it again as a mass that cannot turn. Its legs drive it with no more than its `push_force`,
// and its feet grip what is under them. After the solve, its controller moves it by the difference.
#pragma once

#include <functional>
#include <optional>

#include "queries/queries.h"
#include "state/world.h"

namespace tumble {

template <int N>
struct Walker {
    Index body, collider;
    Vec<N> up, own;  // `own` is the velocity of its own moves.
    double mass, gravity;
    double drive, brace;  // How hard it regains its speed, and resists being pushed back. m/s²
    double friction;      // Of its feet.
    // The least upward part of the normal of a slope that it walks on, and of an edge that it steps onto.
    double min_ground_up, min_step_up;
    bool is_on_floor, is_on_soft, was_blocked;

    Vec<N> velocity{};  // As the step begins, and then as it ends.
    Vec<N> shift{};     // From where it had walked to.

    // The part of a vector that its legs control. Without weight, that is all of it.
    Vec<N> level(const Vec<N>& vector) const { return gravity > 0 ? rejection(vector, up) : vector; }
};

// What one soft body did to a walker in the step. The normal and the impulse act on the walker.
template <int N>
struct SoftPush {
    Id soft_body;
    Vec<N> point, normal, impulse;
};

// The soft bodies that a collider meets, without those that its body only wears.
template <int N>
struct SoftSurroundings {
    std::function<std::vector<SoftPush<N>>(const Collider<N>&)> pushes_on;
    std::function<Hit<N>(const Collider<N>&, const Rotation<N>&, const Ray<N>&)> cast;
};

// A system that has walkers.
template <int N>
class Walking {
  public:
    // Nothing, unless the body is one of them. `seen` is its velocity from where soft bodies last saw it.
    virtual std::optional<Walker<N>> begin_walk(const World<N>& world, Index body, const Vec<N>& seen,
                                                double dt) const = 0;
    // After the solve: moves it, and finds whether it stands on a soft body.
    virtual void end_walk(World<N>& world, const Walker<N>& walker, const SoftSurroundings<N>& soft) = 0;
    // At the end of the step, for the bodies that were not `walked`.
    virtual void update_footings(World<N>& world, std::span<const Index> walked,
                                 const SoftSurroundings<N>& soft) = 0;
    virtual void removing_soft_body(Id id) = 0;

  protected:
    ~Walking() = default;
};

// The state must have its systems. systems/registry.cpp defines this.
template <int N>
Walking<N>& walking_in(const State<N>& state);

}  // namespace tumble
