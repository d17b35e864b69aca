// Engine, clutch, gearbox and differentials: from the pedals to each wheel's torque.
#pragma once

#include <algorithm>

#include "world/vehicle.h"

namespace tumble {

inline double engine_torque(const std::vector<Vec2>& curve, double speed) {
    std::size_t i = 0;
    while (i < curve.size() && curve[i].x < speed) ++i;
    if (i == 0 || i == curve.size()) return (i ? curve.back() : curve[0]).y;
    return curve[i - 1].y +
           (curve[i].y - curve[i - 1].y) * (speed - curve[i - 1].x) / (curve[i].x - curve[i - 1].x);
}

inline double demand_on(const Vehicle& vehicle, const Wheel& wheel) {
    return clamp(vehicle.throttle + vehicle.steer * wheel.settings.skid_steer, -1, 1);
}

// At the gearbox's output, for the wheels to share.
struct Drive {
    double torque = 0;   // At full demand.
    double drag = 0;     // Engine braking.
    double inertia = 0;  // The engine's, through the gears.
    double top_spin = infinity;
};

// `road_spin` is how fast the driven wheels would turn without slip: wheelspin must not shift gears.
inline void choose_gear(Vehicle& v, double road_spin, double dt) {
    const Drivetrain& d = v.drivetrain;
    const int top = int(d.ratios.size());
    v.shift_left = max(v.shift_left - dt, -1.0);
    v.gear = min(v.gear, top);
    if (!d.is_automatic) return;
    if (v.throttle < 0 || (v.throttle == 0 && v.gear < 0)) return void(v.gear = -1);
    v.gear = max(v.gear, 1);
    if (v.shift_left > -d.shift_time) return;
    const auto share = [&](int gear) { return road_spin * d.ratios[gear - 1] / d.torque_curve.back().x; };
    const int change = v.gear < top && share(v.gear) > d.shift_up ? 1
                       : v.gear > 1 && share(v.gear) < d.shift_down && share(v.gear - 1) < 0.95 * d.shift_up
                           ? -1
                           : 0;
    if (change) v.gear += change, v.shift_left = d.shift_time;
}

inline Drive run_engine(Vehicle& v, double forward_speed, double dt) {
    const Drivetrain& d = v.drivetrain;
    if (d.torque_curve.empty() || d.ratios.empty()) return {};
    double pedal = 0, shaft = 0, road_spin = 0;
    for (const Wheel& wheel : v.wheels) {
        const double demand = demand_on(v, wheel), share = wheel.settings.drive_share;
        if (share > 0) pedal = max(pedal, abs(demand));
        shaft += share * wheel.spin * (demand < 0 || (demand == 0 && v.gear < 0) ? -1 : 1);
        road_spin += share * forward_speed / wheel.settings.radius;
    }
    choose_gear(v, road_spin, dt);
    const double ratio = v.gear > 0 ? d.ratios[v.gear - 1] : v.gear < 0 ? d.reverse_ratio : 0;
    const double limit = d.torque_curve.back().x, geared = (d.is_automatic ? shaft : abs(shaft)) * ratio;
    const double engaged = v.shift_left > 0 || v.gear == 0 ? 0 : 1 - v.clutch;
    // Below the speed that the pedal asks for, the clutch slips and the engine runs free of the wheels.
    const double launch = d.idle + pedal * (limit - d.idle) * (engaged > 0 || v.shift_left > 0 ? 0.3 : 1);
    const bool is_locked = engaged > 0 && geared >= launch;
    v.engine_speed =
        is_locked ? geared : v.engine_speed + (max(launch, geared) - v.engine_speed) * min(10 * dt, 1.0);
    if (engaged == 0) return {};
    const double full = engine_torque(d.torque_curve, v.engine_speed), through = ratio * d.efficiency;
    return {min(full, d.clutch_torque) * engaged * through,
            is_locked ? full * d.engine_braking * (1 - pedal) * engaged * through : 0,
            is_locked ? d.inertia * ratio * ratio * engaged : 0, limit / ratio};
}

// A locking differential passes spin from the faster wheels to the slower, keeping their momentum.
inline void share_spin(Vehicle& v, double dt) {
    const auto even_out = [&](double lock, auto belongs) {
        double weight = 0, sum = 0;
        for (const Wheel& w : v.wheels) {
            if (w.settings.drive_share > 0 && belongs(w))
                weight += w.settings.inertia, sum += w.settings.inertia * w.spin;
        }
        const double rate = 25 * lock * dt, share = lock >= 1 ? 1 : rate / (1 - lock + rate);
        for (Wheel& w : v.wheels) {
            if (w.settings.drive_share > 0 && belongs(w)) w.spin += (sum / weight - w.spin) * share;
        }
    };
    if (v.drivetrain.center_lock > 0) even_out(v.drivetrain.center_lock, [](const Wheel&) { return true; });
    for (auto first = v.wheels.begin(); v.drivetrain.axle_lock > 0 && first != v.wheels.end(); ++first) {
        const auto belongs = [&](const Wheel& w) { return w.settings.group == first->settings.group; };
        if (std::none_of(v.wheels.begin(), first, belongs)) even_out(v.drivetrain.axle_lock, belongs);
    }
}

}  // namespace tumble
