// Engine, clutch, gearbox and differentials: from the pedals to each wheel's torque.
#pragma once

#include <algorithm>

#include "systems/vehicle/vehicle.h"

namespace tumble {

inline double engine_torque(const std::vector<Vec2>& curve, double speed) {
    std::size_t i = 0;
    while (i < curve.size() && curve[i].x < speed) ++i;
    if (i == 0 || i == curve.size()) return (i ? curve.back() : curve[0]).y;
    return curve[i - 1].y +
           (curve[i].y - curve[i - 1].y) * (speed - curve[i - 1].x) / (curve[i].x - curve[i - 1].x);
}

// What the gearbox delivers, for the wheels to share.
struct Drive {
    double torque = 0;           // Forwards; a governed engine's is the most that it gives either way.
    double drag = 0;             // Engine braking.
    double inertia = 0;          // The engine's, through the gears.
    double top_spin = infinity;  // At the rev limit.
    double governed_spin = 0;    // What the throttle of a governed engine asks for.
    double road_spin = 0;        // Of the driven wheels, if they did not slip.
};

// `road_spin` is how fast the driven wheels would turn without slip: wheelspin must not shift gears.
inline void choose_gear(Vehicle& v, double road_spin, double dt) {
    const Drivetrain& d = v.drivetrain;
    const int top = int(d.ratios.size());
    v.shift_left = max(v.shift_left - dt, -1.0);
    v.gear = min(v.gear, top);
    if (!d.is_automatic) return;
    if (v.throttle < 0 || (v.throttle == 0 && v.gear < 0)) return void(v.gear = -1);
    const auto share = [&](int gear) { return road_spin * d.ratios[gear - 1] / d.torque_curve.back().x; };
    if (v.gear < 1) {  // It may still be rolling forwards fast.
        for (v.gear = 1; v.gear < top && share(v.gear) > d.shift_up;) ++v.gear;
    }
    if (v.shift_left > -d.shift_time) return;
    const int change = v.gear < top && share(v.gear) > d.shift_up ? 1
                       : v.gear > 1 && share(v.gear) < d.shift_down && share(v.gear - 1) < 0.95 * d.shift_up
                           ? -1
                           : 0;
    if (change) {
        v.gear += change;
        v.shift_left = d.shift_time;
    }
}

inline Drive update_engine(Vehicle& v, double dt) {
    const Drivetrain& d = v.drivetrain;
    if (d.torque_curve.empty() || d.ratios.empty()) return {};
    const double pedal = d.is_automatic ? abs(v.throttle) : max(v.throttle, 0.0);
    double shaft = 0, road_spin = 0;
    for (const Wheel& wheel : v.wheels) {
        const WheelSettings& s = wheel.settings;
        shaft += s.drive_share * wheel.angular_velocity;
        road_spin += s.drive_share * wheel.road_speed / s.radius;
    }
    choose_gear(v, road_spin, dt);
    const double way = v.gear < 0 ? -1 : 1;
    const double ratio = v.gear > 0 ? d.ratios[v.gear - 1] : v.gear < 0 ? d.reverse_ratio : 0;
    const double limit = d.torque_curve.back().x, geared = way * shaft * ratio;
    const double engaged = v.shift_left > 0 || v.gear == 0 ? 0 : 1 - v.clutch;
    // Below the speed that the pedal asks for, the clutch slips and the engine turns independently of the
    // wheels.
    const double revving = d.is_governed ? 0 : engaged > 0 || v.shift_left > 0 ? 0.3 : 1;
    const double launch = d.idle + pedal * (limit - d.idle) * revving;
    const bool is_locked = engaged > 0 && geared >= launch;
    const double free_speed = v.gear == 0 || v.clutch == 1 ? launch : max(launch, geared);
    v.engine_speed = is_locked ? geared : v.engine_speed + (free_speed - v.engine_speed) * min(10 * dt, 1.0);
    if (engaged == 0) return {};
    const double full = engine_torque(d.torque_curve, v.engine_speed);
    const double through = ratio * d.efficiency * engaged;
    Drive drive{0, 0, is_locked ? d.inertia * ratio * ratio * engaged : 0, limit / ratio, 0, road_spin};
    if (d.is_governed) {
        drive.torque = min(full, d.clutch_torque) * through;

        drive.governed_spin = way * pedal * drive.top_spin;
    } else {
        drive.torque = way * min(full * pedal, d.clutch_torque) * through;
        if (is_locked) drive.drag = full * d.engine_braking * (1 - pedal) * through;
    }
    return drive;
}

inline double inertia_of(const Wheel& wheel, const Drive& drive) {
    return wheel.settings.inertia + drive.inertia * wheel.settings.drive_share;
}

// What the steering drive of a tracked vehicle adds to a wheel's spin.
inline double skid_spin(const Vehicle& v, const Wheel& wheel) {
    return v.steer * (1 - max(v.brake, v.handbrake)) * wheel.settings.skid_steer / wheel.settings.radius;
}

inline bool is_track(const WheelSettings& s) { return s.skid_steer != 0; }
// Whether it is driven through a differential.
inline bool is_driven(const WheelSettings& s) { return s.drive_share > 0 && !is_track(s); }

// The mean of value(wheel) over the wheels for which belongs(settings), weighted by their inertia.
template <class Belongs, class Value>
double mean_of(const Vehicle& v, const Drive& drive, Belongs belongs, Value value) {
    double inertia = 0, sum = 0;
    for (const Wheel& w : v.wheels) {
        if (belongs(w.settings)) {
            inertia += inertia_of(w, drive);
            sum += inertia_of(w, drive) * value(w);
        }
    }
    return inertia > 0 ? sum / inertia : 0;
}

// How firmly the differentials tie two wheels together, from 0 to 1.
inline double lock_between(const Vehicle& v, const WheelSettings& a, const WheelSettings& b) {
    if (!is_driven(a) || !is_driven(b)) return 0;
    return a.group == b.group ? v.drivetrain.axle_lock : v.drivetrain.center_lock;
}

// A locking differential moves angular momentum from the faster wheels to the slower. Tracks are fully
// locked.
inline void apply_differentials(Vehicle& v, const Drive& drive, double dt) {
    const auto mean = [&](auto belongs) {
        return mean_of(v, drive, belongs,
                       [&](const Wheel& w) { return w.angular_velocity - skid_spin(v, w); });
    };
    const auto share = [&](double lock) {
        return lock >= 1 ? 1 : 25 * lock * dt / (1 - lock + 25 * lock * dt);
    };
    const double tracks = mean(is_track);
    for (Wheel& w : v.wheels) {
        if (is_track(w.settings)) w.angular_velocity = tracks + skid_spin(v, w);
    }
    const Drivetrain& d = v.drivetrain;
    if (d.axle_lock == 0 && d.center_lock == 0) return;
    const double all = mean(is_driven);
    for (auto first = v.wheels.begin(); first != v.wheels.end(); ++first) {
        const auto on_axle = [&](const WheelSettings& s) {
            return is_driven(s) && s.group == first->settings.group;
        };
        const auto belongs = [&](const Wheel& w) { return on_axle(w.settings); };
        if (!belongs(*first) || std::any_of(v.wheels.begin(), first, belongs)) continue;
        const double axle = mean(on_axle);
        for (Wheel& w : v.wheels) {
            if (belongs(w))
                w.angular_velocity +=
                    (axle - w.angular_velocity) * share(d.axle_lock) + (all - axle) * share(d.center_lock);
        }
    }
}

}  // namespace tumble
