// A rigid body's record.
#pragma once

#include "geometry/principal.h"
#include "solver/direct/flywheel.h"
#include "world/space.h"

namespace tumble {

enum class Detection : std::uint8_t { discrete, continuous, continuous_dynamic, speculative };
enum class Interpolation : std::uint8_t { none, interpolate, extrapolate };

// Bits of Body::frozen: position along world axes, then rotation about the body's own.
constexpr unsigned frozen_position(int axis) { return 1u << axis; }
constexpr unsigned frozen_rotation(int axis) { return 8u << axis; }

template <int N>
struct Body {
    Pose<N> pose;
    Vec<N> center{};  // Of mass, in the world.
    Vec<N> velocity{};
    Angular<N> spin{};  // rad/s

    // The last step.
    Pose<N> previous;
    Vec<N, float> previous_velocity{};
    Angular<N, float> previous_spin{};
    Vec<N, float> previous_push{};       // From added forces. m/s²
    Angular<N, float> previous_twist{};  // From added torques. rad/s²
    Vec<N, float> balanced_push{};       // See world/forces.h.
    Angular<N, float> balanced_twist{};
    float push_change = 0,
          twist_change = 0;  // In the step before. Negative if they were only just switched on.
    Flywheel<Angular<N, float>, float> flywheel{};
    Angular<N, float> turn{};  // rad; may be more than half a turn.

    // For the next step.
    Vec<N, float> force{}, acceleration{};
    Angular<N, float> torque{}, angular_acceleration{};
    // From water and from characters, which take no lead.
    Vec<N, float> steady_acceleration{};
    Angular<N, float> steady_torque{};

    float stroke = 0;  // Only within a step: see world/foresight.h. m

    // Derived by update_mass.
    Vec<N> local_center{};
    Vec<N, float> inverse_mass{};         // By world axis.
    Inertia<N, float> inverse_inertia{};  // In the body's frame.
    Principal<N, float> gyroscope;        // Moments as shares of the largest.
    float inner_radius = 0;               // m, of its thinnest collider.
    float spin_radius = 0;                // m: how far its surface can move by turning one radian.
    float extent = 0;                     // m, from the centre of mass to its farthest point.

    float calm_time = 0;            // s
    float calm_speed = 0;           // m/s, when the calm began.
    Vec<N, float> calm_shift{};     // Since then. m
    Angular<N, float> calm_turn{};  // rad
    Index first_collider = none, last_collider = none;
    Index first_joint = none;
    bool is_kinematic = false, use_gravity = true;
    bool wobbles = false;      // Its principal moments differ, and nothing holds it.
    bool is_stale = false;     // Waiting for `sync`.
    bool has_target = false;   // Travels to a pose in the next step.
    bool was_carried = false;  // Its velocity is only that of its last such journey.
    bool is_suspended = false;
    bool was_clear = false;       // In the last step it stayed within a fat box that overlaps no other.
    bool was_recollided = false;  // In the last step, its static contacts were found again for each stride.
    bool has_ignored = false;
    bool is_overloaded = false;  // The direct solver has found that the sweeps would let its island sink.
    std::uint8_t frozen = 0;
    Detection detection = Detection::continuous;
    Interpolation interpolation = Interpolation::none;

    double gravity_scale = 1, drag = 0, angular_drag = 0.05;
    double drag_coefficient = 0, drag_area = -1;  // A negative area is taken from the shapes.
    double max_spin = 1000;                       // rad/s

    Id id = 0;
    double degrees = 0;            // In 2D, about the rotation with its whole turns.
    float volume = 0;              // Of its solid colliders.
    double mass = 1, density = 0;  // With a density, the mass follows the shapes.
    Principal<N> inertia;
    bool has_own_center = false, has_own_inertia = false;

    Vec<N> velocity_at(const Vec<N>& point) const { return velocity + cross(spin, point - center); }
    Inertia<N> world_inverse_inertia() const {
        return turned_tensor(pose.rotation, as<double>(inverse_inertia));
    }
    Vec<N, float> push() const { return force * inverse_mass + acceleration; }
    void clear_forces() {
        force = acceleration = steady_acceleration = {};
        torque = angular_acceleration = steady_torque = {};
    }
    bool is_still() const { return length_squared(velocity) == 0 && length_squared(spin) == 0; }

    // In 2D it counts whole turns, and gives back exactly what was set.
    auto shown_rotation() const {
        if constexpr (N == 3) {
            return pose.rotation;
        } else {
            const double exact = unwrapped(turn_of(pose.rotation), degrees * (pi / 180)) * (180 / pi);
            return abs(exact - degrees) < 1e-10 ? degrees : exact;
        }
    }

    void place(const Pose<N>& at) { pose = at, center = at * local_center; }

    // Takes out what frozen axes forbid.
    void constrain(Vec<N>& linear, Angular<N>& angular) const {
        if (!frozen || is_kinematic) return;
        for (int k = 0; k < N; ++k) {
            if (frozen & frozen_position(k)) linear[k] = 0;
        }
        if constexpr (N == 3) {
            if (frozen < frozen_rotation(0)) return;
            Vec3 own = inverse(pose.rotation) * angular;
            for (int k = 0; k < N; ++k) {
                if (frozen & frozen_rotation(k)) own[k] = 0;
            }
            angular = pose.rotation * own;
        } else if (frozen & frozen_rotation(2)) {
            angular = 0;
        }
    }
};

}  // namespace tumble
