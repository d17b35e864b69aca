// Forces that change too fast with a body's pose to be computed once a step, such as a beach ball's buoyancy.
//
// A system registers them in the workspace while it applies its forces. The direct solver then computes them
// again in each stride (world/strides.h).
#pragma once

#include "state/world.h"

namespace tumble {

// A body's pose and velocity at some time within the step.
template <int N>
struct BodyState {
    Vec<N> center;
    Rotation<N> rotation;
    Vec<N> velocity;
    Angular<N> angular_velocity;

    BodyState after(double time) const {
        return {center + velocity * time, rotation_by(angular_velocity * time) * rotation, velocity,
                angular_velocity};
    }
};

template <int N>
struct BodyForces {
    Vec<N> acceleration{};
    Angular<N> torque{}, angular_acceleration{};
};

template <int N>
class StiffForces {
  public:
    virtual bool acts_on(Index body) const = 0;
    // The frequency of the fastest oscillation that they would give the body. rad/s
    virtual double frequency(const World<N>& world, Index body) const = 0;
    // The forces on a body in this state. They will be held constant for `time` seconds, and must be stable
    // for that long.
    virtual BodyForces<N> forces_at(const World<N>& world, Index body, const BodyState<N>& now,
                                    double time) const = 0;
    // Adds them to the body as constant forces for the whole step, where the direct solver cannot take it.
    virtual void apply_as_constant(World<N>& world, Index body, double dt) const = 0;

  protected:
    ~StiffForces() = default;
};

}  // namespace tumble
