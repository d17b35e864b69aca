// A vehicle's record, which is the wheels on one body and what drives them, and the system that holds them.
// As in vehicle dynamics, a wheel's "spin" is its angular velocity about its axle, in rad/s.
#pragma once

#include "systems/record_system.h"

namespace tumble {

// Grip rises in a straight line to 1 at `peak_slip`, and falls to `sliding_grip` at `sliding_slip`.
struct SlipCurve {
    double peak_slip, sliding_slip, sliding_grip;
};

struct WheelSettings {
    Vec3 mount{};  // The wheel's centre at full compression, in the body's frame.
    double radius = 0.35, inertia = 1.2;
    double travel = 0.3, stiffness = 27000, damping = 3000;  // m, N/m, N·s/m.
    double anti_roll = 0;                                    // N/m of difference from its partner.
    Index partner = none;
    double friction = 1, rolling_resistance = 0.015;  // Friction multiplies the ground's.
    SlipCurve along{0.08, 0.5, 0.95}, across{0.1, 0.6, 0.95};
    double brake_torque = 0, handbrake_torque = 0;
    double drive_share = 0;   // Of the gearbox's torque.
    double skid_steer = 0;    // How much faster than the vehicle it runs at full right steer. m/s
    Index group = 0;          // Wheels of a group share a differential.
    double steer_lever = 0;   // m ahead of the line that the vehicle turns about; 0 if it does not steer.
    double slack = 0.3;       // The length at which the spring stops pushing; it may be past `travel`.
    double spin_drag = 0;     // N·m·s
    double force_height = 0;  // Of the tyre's forces above the ground. m
    ShapePtr<3> probe;        // A sphere or a cylinder, which finds the ground (wheel_cast.h).
    double side_grip = 1;     // The peak of sideways grip, over the forward one.
    // They add to those of the body and its first collider, for this wheel.
    std::uint32_t included_layers = 0, excluded_layers = 0;
    std::int32_t layer_override_priority = 0;
    Quat rotation = Quat::identity();  // In the body's frame. The wheel hangs along its −y.
    double rebound_damping = -1;       // While it extends, or negative for the same as `damping`. N·s/m
};

struct Wheel {
    WheelSettings settings;
    double own_motor = 0, own_brake = 0, own_steer = 0;  // Added to what the vehicle gives it. N·m, rad

    // Positive spin rolls forward, and positive steer is to the right.
    double angular_velocity = 0, roll = 0, steer = 0;
    double length = 0;  // Of the suspension.
    Id ground = 0;      // The collider under it; 0 in the air.
    bool is_grounded = false;
    Vec3 point{}, normal{}, forward{};
    double load = 0, traction = 0, side_force = 0, slip_along = 0, slip_across = 0;
    double road_speed = 0;  // Forwards over the ground. m/s
    double grip = 0;        // The most force that the tyre can give. N

    Index joint = none;  // Its joint to the ground, while it touches.
    Index rail_segment = none;
    // Its spin after the step is `free_spin`, less `spin_per_force` times its traction, and then
    // brought nearer to `held_spin` by up to `spin_held_back`.
    double free_spin = 0, spin_per_force = 0, held_spin = 0, spin_held_back = 0;
};

struct Drivetrain {
    // (rad/s, N·m), by rising speed. The last speed is the rev limit. If it is empty there is no engine.
    std::vector<Vec2> torque_curve;
    double idle = 0, inertia = 0.2, engine_braking = 0.1;  // The last as a share of the torque.
    double clutch_torque = infinity, efficiency = 0.9;
    std::vector<double> ratios;  // Forward gears, final drive included.
    double reverse_ratio = 1;
    double shift_up = 0.9, shift_down = 0.45;  // As shares of the speed limit.
    double shift_time = 0.3;                   // s
    bool is_automatic = true;
    double axle_lock = 0, center_lock = 0;  // 0 is an open differential, 1 a locked one.
    double max_curvature = 0;               // At full steering. 1/m
    bool is_governed = false;               // The throttle asks for a speed, not a torque.
    bool has_traction_control = true, has_anti_lock = true;
};

struct Rail {
    std::vector<Vec3> points;  // Close together.
    bool is_loop = false;
};

struct Vehicle {
    Id id = 0;
    Definition definition;
    std::vector<Wheel> wheels;
    Drivetrain drivetrain;
    std::shared_ptr<const Rail> rail;  // With one, each wheel is a bogie held on it.
    Vec3 rail_up{0, 1, 0};             // A unit vector, which the rail does not bank from.
    double throttle = 0, brake = 0, handbrake = 0, steer = 0, clutch = 0;
    int gear = 1;  // -1 is reverse and 0 neutral.
    double engine_speed = 0, shift_left = 0;
};

inline constexpr Setting vehicle_controls[] = {
    setting<&Vehicle::throttle>({"throttle", Setting::number, range::either_way, Setting::wakes,
                                 "From −1, which reverses an automatic, to 1."}),
    setting<&Vehicle::brake>({"brake", Setting::number, range::share, Setting::wakes, "From 0 to 1."}),
    setting<&Vehicle::handbrake>({"handbrake", Setting::number, range::share, Setting::wakes,
                                  "From 0 to 1. Trailers do not feel it."}),
    setting<&Vehicle::steer>(
        {"steer", Setting::number, range::either_way, Setting::wakes, "From −1 (left) to 1 (right)."}),
    setting<&Vehicle::clutch>({"clutch", Setting::number, range::share, Setting::wakes,
                               "The pedal: 1 parts the engine from the wheels."}),
    setting<&Vehicle::gear>(
        {"gear", Setting::whole_number, {-1, 64}, Setting::wakes, "−1 is reverse and 0 neutral.", false}),
};

// Sets one of `vehicle_controls`. A pedal that stays where it was does not wake the vehicle.
void change_control(World<3>& world, Index body, const Setting& control, double value);

// Its records are by body.
class VehicleSystem final : public RecordSystem<3, Vehicle> {
  public:
    void before_solve(World<3>& world, TaskGroup&, double dt) override;
    void after_solve(World<3>& world, double dt) override;
    void collider_changed(World<3>& world, Index collider) override;
    void removing_body(World<3>& world, Index body) override;
    void list_feet(const State<3>& state, std::vector<Foot<3>>& feet) const override;
    bool drives(Index body) const override { return records.contains(body); }
    void visit_body(const State<3>& state, Index body, FieldVisitor& visitor) override;
    void fields_written(State<3>& state) override;
    void validate(const State<3>& state) const override;
    void take_shared(const System<3>& built) override;
    void archive_to(Archive& out) override;
};

}  // namespace tumble
