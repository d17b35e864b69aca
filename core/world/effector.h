// What a trigger does to the dynamic bodies in it.
#pragma once

#include <compare>

#include "base/pool.h"
#include "base/rotation.h"

namespace tumble {

template <int N>
struct Effector {
    enum class Kind { area, point, buoyancy };

    Kind kind = Kind::area;
    Vec<N> vector{};      // An area's force in the trigger's frame, or the water's flow in the world's.
    double strength = 0;  // A point's push at 1 m, or the water's density.
    int falloff = 0;      // The power of the distance that a point's push is divided by.
    bool ignores_mass = false;
    double drag = 0, angular_drag = 0;  // 1/s
    double level = infinity;            // Of the water above the trigger's origin; infinite for its top.
};

// A body at some moment of the step.
template <int N>
struct Floating {
    Vec<N> center;
    Rotation<N> rotation;
    Vec<N> velocity;
    Angular<N> spin;

    Floating after(double time) const {
        return {center + velocity * time, rotation_by(spin * time) * rotation, velocity, spin};
    }
};

template <int N>
struct WaterForces {
    Vec<N> acceleration{};
    Angular<N> torque{}, angular_acceleration{};
};

// A collider that is in some water, or may get there within the step (world/water.h).
struct Float {
    Index body, collider, water;

    auto operator<=>(const Float&) const = default;
};

}  // namespace tumble
