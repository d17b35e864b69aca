#include "systems/vehicle/vehicle.h"

#include "dynamics/joints.h"
#include "dynamics/sleep.h"
#include "state/archive.h"
#include "state/field_visitor.h"
#include "systems/vehicle/wheels.h"

namespace tumble {
namespace {

void update_wheels(World<3>& world, std::map<Index, Vehicle>& vehicles, double dt, void (Wheels::*stage)()) {
    for (auto& [body, vehicle] : vehicles) {
        for (Wheel& wheel : vehicle.wheels) {
            if (!world.is_dynamic(body)) {
                detach_wheel(world, wheel);
                wheel.is_grounded = false;
            }
        }
        if (!world.graph.is_awake(body) || !world.is_dynamic(body)) continue;
        Wheels wheels(world, body, vehicle, dt);
        (wheels.*stage)();
    }
}

void visit_wheel(Wheel& w, FieldVisitor& visitor) {
    WheelSettings& s = w.settings;
    visitor.described("wheel.position", s.mount);
    visitor.described("wheel.settings",
                      std::array{s.radius, s.inertia, s.travel, s.anti_roll, s.friction, s.rolling_resistance,
                                 s.brake_torque, s.handbrake_torque, s.drive_share, s.skid_steer,
                                 s.steer_lever, s.spin_drag, s.force_height});
    for (const SlipCurve& curve : {s.along, s.across})
        visitor.described("wheel.tyre", std::array{curve.peak_slip, curve.sliding_slip, curve.sliding_grip});
    if (s.side_grip != 1) visitor.described("wheel.tyre", s.side_grip);
    if (length_squared(s.rotation.v) > 0) visitor.described("wheel.rotation", s.rotation);
    if (s.rebound_damping >= 0) visitor.described("wheel.settings", s.rebound_damping);
    if (s.included_layers || s.excluded_layers || s.layer_override_priority) {
        visitor.described("wheel.layers", std::array{double(s.included_layers), double(s.excluded_layers),
                                                     double(s.layer_override_priority)});
    }
    // The springs are stored, because they were derived from the mass and the gravity at creation.
    visitor.stored("wheel.stiffness", s.stiffness, {1e-15, 1e30});
    visitor.stored("wheel.damping", s.damping, any_amount);

    visitor.stored("wheel.slack", s.slack, any_amount);
    visitor.stored("wheel.motor_torque", w.own_motor);
    visitor.stored("wheel.brake_torque", w.own_brake, any_amount);

    visitor.stored("wheel.own_steer", w.own_steer);
    visitor.stored("wheel.spin", w.angular_velocity);
    visitor.stored("wheel.roll", w.roll);
    visitor.stored("wheel.steer", w.steer);

    visitor.stored("wheel.extension", w.length);
    visitor.stored("wheel.is_grounded", w.is_grounded, any_share);
    visitor.unhashed("wheel.ground", w.ground, any_id);
    visitor.stored("wheel.point", w.point, any_place);
    visitor.stored("wheel.normal", w.normal, {-2, 2});

    visitor.stored("wheel.forward", w.forward, {-2, 2});
    visitor.stored("wheel.load", w.load);
    visitor.stored("wheel.forward_force", w.traction);

    visitor.stored("wheel.sideways_force", w.side_force);
    visitor.stored("wheel.forward_slip", w.slip_along);
    visitor.stored("wheel.sideways_slip", w.slip_across);
    visitor.stored("wheel.road_speed", w.road_speed);
    visitor.stored("wheel.grip", w.grip);
}

}  // namespace

void VehicleSystem::before_solve(World<3>& world, TaskGroup&, double dt) {
    update_wheels(world, records, dt, &Wheels::before_solve);
}

void VehicleSystem::after_solve(World<3>& world, double dt) {
    update_wheels(world, records, dt, &Wheels::after_solve);
}

// Wakes the vehicle that the collider belongs to, and those that stand on it.
void VehicleSystem::collider_changed(World<3>& world, Index index) {
    Collider<3>& collider = world.collider(index);
    if (records.contains(collider.body)) wake(world, collider.body);
    if (!std::exchange(collider.has_borne_wheel, false)) return;
    for (const auto& [body, vehicle] : records) {
        for (const Wheel& wheel : vehicle.wheels) {
            if (wheel.ground == collider.id) wake(world, body);
        }
    }
}

void VehicleSystem::removing_body(World<3>& world, Index body) {
    const auto vehicle = records.extract(body);
    if (!vehicle) return;
    for (const Wheel& wheel : vehicle.mapped().wheels) {
        if (wheel.joint != none) remove_joint(world, wheel.joint);
    }
}

void VehicleSystem::list_feet(const State<3>& state, std::vector<Foot<3>>& feet) const {
    for (const auto& [index, vehicle] : records) {
        const Body<3>& body = state.bodies[index];
        if (vehicle.rail || body.is_suspended || !state.is_dynamic(index)) continue;
        for (const Wheel& wheel : vehicle.wheels) {
            const Vec3 drop = wheel.settings.rotation * Vec3{0, wheel.length, 0};
            const Vec3 center = body.pose * (wheel.settings.mount - drop);
            feet.push_back(
                {index, wheel.ground, {.radius = wheel.settings.radius}, {center, Quat::identity()}});
        }
    }
}

void VehicleSystem::visit_body(const State<3>&, Index body, FieldVisitor& visitor) {
    if (!find(body)) return;
    Vehicle& v = *find(body);
    visitor.settings("vehicle.", vehicle_controls, &v, 3);
    visitor.stored("vehicle.gear", v.gear, {-1, 64});
    visitor.stored("vehicle.engine_speed", v.engine_speed);

    visitor.stored("vehicle.shift_left", v.shift_left);
    const Drivetrain& d = v.drivetrain;
    visitor.described("vehicle.engine", d.torque_curve);
    visitor.described("vehicle.gearbox", d.ratios);
    visitor.described(
        "vehicle.settings",
        std::array{d.idle, d.inertia, d.engine_braking, d.clutch_torque, d.efficiency, d.reverse_ratio,
                   d.shift_up, d.shift_down, d.shift_time, d.axle_lock, d.center_lock, d.max_curvature});
    visitor.described("vehicle.settings",
                      std::array{d.is_automatic, d.is_governed, d.has_traction_control, d.has_anti_lock});
    if (v.rail_up.y != 1) visitor.described("vehicle.track_up", v.rail_up);
    for (Wheel& w : v.wheels) visit_wheel(w, visitor);
}

void VehicleSystem::fields_written(State<3>& state) {
    std::set<Id> grounds;
    for (const auto& [body, vehicle] : records) {
        for (const Wheel& wheel : vehicle.wheels) grounds.insert(wheel.ground);
    }
    for (Index c = 0; c < state.space.colliders.slots(); ++c)
        state.collider(c).has_borne_wheel = state.collider(c).id && grounds.contains(state.collider(c).id);
}

void VehicleSystem::validate(const State<3>& state) const {
    std::set<Index> joints;
    for (const auto& [body, v] : records) {
        const Drivetrain& d = v.drivetrain;
        require(state.bodies.has(body) && v.gear >= -1 &&
                    (d.ratios.empty() || v.gear <= int(d.ratios.size())) &&
                    are_flags(d.is_automatic, d.is_governed, d.has_traction_control, d.has_anti_lock),
                "vehicles");
        for (const Wheel& w : v.wheels) {
            require(are_flags(w.is_grounded) &&
                        (w.joint == none ||
                         (state.joints.has(w.joint) && state.joints[w.joint].is_internal() &&
                          state.joints[w.joint].bodies[1] == body &&
                          state.joints[w.joint].break_force == infinity &&
                          state.joints[w.joint].break_torque == infinity && joints.insert(w.joint).second)),
                    "wheels");
        }
    }
}

void VehicleSystem::take_shared(const System<3>& built) {
    const std::map<Index, Vehicle>& models = static_cast<const VehicleSystem&>(built).records;
    const auto is_alike = [](const auto& a, const auto& b) {
        return a.first == b.first && a.second.id == b.second.id &&
               a.second.wheels.size() == b.second.wheels.size();
    };
    require(std::ranges::equal(records, models, is_alike), "vehicles");
    for (auto& [body, vehicle] : records) {
        const Vehicle& model = models.at(body);
        vehicle.definition = model.definition;
        vehicle.rail = model.rail;
        vehicle.rail_up = model.rail_up;
        for (std::size_t i = 0; i < model.wheels.size(); ++i)
            vehicle.wheels[i].settings.probe = model.wheels[i].settings.probe;
    }
}

void VehicleSystem::archive_to(Archive& out) { archive(out, records); }

void change_control(World<3>& world, Index body, const Setting& control, double value) {
    Vehicle* vehicle = find_record<VehicleSystem>(world, body);
    double before;
    control.read(vehicle, &before);
    control.write(vehicle, &value);
    if (before != value || control.type == Setting::whole_number) wake(world, body);
}

}  // namespace tumble
