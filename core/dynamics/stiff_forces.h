// Forces that change too fast with a body's pose to be found once a step, as the buoyancy of a beach ball does.
//
// A system offers them while it applies its forces. The direct solver then finds them again in each stride.
#pragma once

#include "state/world.h"

namespace tumble {

// A body at some moment of the step.
template <int N>
struct BodyState {
    Vec<N> center;
    Rotation<N> rotation;
    Vec<N> velocity;
    Angular<N> angular_velocity;

    BodyState after(double time) const {
        return {center + velocity * time, rotation_by(angular_velocity * time) * rotation, velocity, angular_velocity};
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
    // Of the fastest oscillation that they would give the body. rad/s
    virtual double frequency(const World<N>& world, Index body) const = 0;
    // They are to be held for `time` seconds, and to stay stable for that long.
    virtual BodyForces<N> at(const World<N>& world, Index body, const BodyState<N>& now, double time) const = 0;
    // Adds them to the body for the whole step, where the direct solver cannot take it.
    virtual void hold(World<N>& world, Index body, double dt) const = 0;

  protected:
    ~StiffForces() = default;
};

}  // namespace tumble
