// Bodies on their way into the solver and out of it: forces and drag before, poses and rest after.
#pragma once

#include "continuous/sweep.h"
#include "world/proxies.h"
#include "world/sleep.h"

namespace tumble {

// m/s and rad/s. A body past it, or past `largest_coordinate`, is stopped and named.
inline constexpr double runaway_speed = 1e9;

template <int N>
Vec<N> free_acceleration(const State<N>& world, const Body<N>& body) {
    if (body.is_kinematic || body.mass == infinity) return {};
    Vec<N> sum = as<double>(body.push());
    if (body.use_gravity) sum += world.settings.gravity * body.gravity_scale;
    return sum;
}

template <int N>
double drag_area(const State<N>& world, const Body<N>& body, const Vec<N>& direction) {
    if (body.drag_area >= 0) return body.drag_area;
    double area = 0;
    for (Index c = body.first_collider; c != none; c = world.collider(c).next) {
        const Collider<N>& collider = world.collider(c);
        if (collider.is_trigger || !collider.enabled) continue;
        const Vec<N> own = inverse(collider.pose.rotation) * direction;
        if constexpr (N == 3) {
            area += collider.shape->convex.silhouette(own);
        } else {  // Its width across the flow, for each metre of depth.
            area += 2 * exact_bounds(*collider.shape, frame_of(Rotation<2>{own.x, -own.y})).half().y;
        }
    }
    return area;
}

// Changes the starting velocity and the acceleration so that the step ends at the dragged velocity:
// Unity's (v + a dt)(1 - drag dt), and for air v' = v + (a - k|v|v') dt, which is stable for a
// feather and settles at exactly the terminal speed.
template <int N>
void apply_drag(const State<N>& world, const Body<N>& body, double dt, Vec<N>& velocity,
                Vec<N>& acceleration) {
    const auto slow = [&](double kept, const Vec<N>& medium) {
        // A small loss is spread over the step. A large one is taken at once, or it would push
        // back a body that a contact has stopped; except for what the forces make up for.
        const Vec<N> relative = velocity - medium;
        const double made_up =
            dot(acceleration, relative) * kept * dt * inverse_or_zero(length_squared(relative));
        const double spread = min(1 - kept, max(made_up, 0.05));
        acceleration = acceleration * kept - relative * (spread / dt);
        velocity = medium + relative * (kept + spread);
    };
    if (body.drag_coefficient > 0) {
        const Vec<N> airspeed = velocity - world.settings.wind;

        const double k = world.settings.air_density * world.space.per_volume() * body.drag_coefficient *
                         drag_area(world, body, unit(airspeed)) / (2 * body.mass);
        slow(1 / (1 + k * length(airspeed) * dt), world.settings.wind);
    }
    if (body.drag > 0) slow(max(1 - body.drag * dt, 0.0), {});
}

template <int N>
void write_rows(const BodyRows<N>& rows, Index slot, const Vec<N>& velocity, const Angular<N>& spin) {
    Motion<N> motion{};
    rows.acceleration[slot] = rows.displacement[slot] = motion;
    motion.linear = as<float>(velocity), motion.angular = as<float>(spin);
    rows.velocity[slot] = rows.unconstrained[slot] = motion;
    rows.inverse_mass[slot] = {};
    rows.turn[slot] = {};
    rows.turn[slot].rotation = Rotation<N, float>::identity();
    if constexpr (N == 3) rows.gyroscope[slot] = {Rotation<3, float>::identity(), {1, 1, 1}, 0};
}

template <int N>
void load_body(const State<N>& world, Index index, double dt, const BodyRows<N>& rows, Index slot) {
    const Body<N>& body = world.bodies[index];
    if (body.is_kinematic) return write_rows(rows, slot, body.velocity, body.spin);
    const Rotation<N, float> rotation = as<float>(body.pose.rotation);
    const Inertia<N, float> inverse_inertia = turned_tensor(rotation, body.inverse_inertia);
    Vec<N> velocity = body.velocity, acceleration{};
    Angular<N> spin = body.spin, angular_acceleration{};
    if (!body.has_target) {
        acceleration = free_acceleration(world, body);
        if (body.drag > 0 || body.drag_coefficient > 0) apply_drag(world, body, dt, velocity, acceleration);
        const double kept = max(1 - body.angular_drag * dt, 0.0);
        spin = spin * kept;
        angular_acceleration = as<double>(inverse_inertia * body.torque + body.angular_acceleration) * kept;
        // A force that changes from step to step most likely follows the position, as a spring's
        // does. Spread over the substeps it would lag and add energy, so a free body takes it at once.
        if (world.graph.nodes[index].colours == 0) {
            const auto varies = [](auto now, auto before) {
                return length_squared(now) > 0 && length_squared(before) > 0 &&
                       length_squared(now - before) > 0;
            };
            if (varies(body.push(), body.previous_push)) velocity += std::exchange(acceleration, {}) * dt;
            if (varies(body.twist(), body.previous_twist))
                spin += std::exchange(angular_acceleration, {}) * dt;
        }
        if (length_squared(spin) > body.max_spin * body.max_spin) spin = limited(spin, body.max_spin);
    }
    body.constrain(velocity, spin);
    body.constrain(acceleration, angular_acceleration);
    write_rows(rows, slot, velocity, spin);
    rows.acceleration[slot].linear = as<float>(acceleration);
    rows.acceleration[slot].angular = as<float>(angular_acceleration);
    rows.inverse_mass[slot].linear = body.inverse_mass;
    rows.inverse_mass[slot].angular = inverse_inertia;
    if constexpr (N == 3) {
        if (body.wobbles) rows.gyroscope[slot] = {rotation * body.gyroscope.axes, body.gyroscope.moments, 1};
    }
}

template <int N>
void load_section(World<N>& world, const Section& section, double dt, const BodyRows<N>& rows) {
    Index slot = section.first_slot;
    for (std::size_t i = 0; i < section.bodies.size(); ++i) {
        if (i + 3 < section.bodies.size()) prefetch(world.bodies[section.bodies[i + 3]]);
        load_body(world, section.bodies[i], dt, rows, slot++);
    }
    for (Index index : section.copies)
        write_rows(rows, slot++, world.bodies[index].velocity, world.bodies[index].spin);
    while (slot < section.end_slot) write_rows<N>(rows, slot++, {}, {});
}

// Whether the body has been slow for long enough to sleep. `travel` sees overlap being undone,
// which leaves no velocity behind.
template <int N>
bool update_calm(const State<N>& world, Index index, Body<N>& body, double travel, double dt) {
    bool calm = body.is_still() && !body.was_carried;
    if (body.is_kinematic) return (body.calm_time = calm ? sleep_delay : 0) > 0;
    const double speed = max(length(body.velocity) + length(body.spin) * body.extent, travel / (2 * dt));
    const bool is_unsupported = world.graph.nodes[index].colours == 0 && length_squared(body.push()) == 0 &&
                                length_squared(as<float>(body.velocity) - body.previous_velocity) > 0 &&
                                length_squared(body.velocity) >= length_squared(body.previous_velocity);
    const double threshold = world.settings.sleep_threshold * world.space.metre;
    // One that is gathering speed, however slowly, has begun to slide or to topple.
    if (body.calm_time == 0) body.calm_speed = float(speed);
    calm = world.settings.allow_sleep && speed < min(threshold, body.calm_speed + 0.2 * threshold) &&
           !is_unsupported;
    body.calm_time = calm ? body.calm_time + float(dt) : 0;
    return body.calm_time >= sleep_delay;
}

template <int N>
bool stayed_clear(const State<N>& world, const Body<N>& body, double angle) {
    const Collider<N>& collider = world.collider(body.first_collider);
    if (collider.next != none || collider.first_contact != none || !collider.is_active()) return false;
    // A fat box has half a margin to spare round the starting pose.
    const double bulge = bulge_of(angle, body.spin_radius);
    if (bulge > reach_for(body.inner_radius, world.space.metre).margin / 2) return false;
    const Bounds<N> now = collider.shape->bounds(frame_of(body.pose * collider.local));
    return widen(world.space.broad_phase.box(body.first_collider)).contains(now.grown(bulge));
}

template <int N>
void finish_body(World<N>& world, Index index, double dt, const BodyRows<N>& rows, Index slot,
                 Notes<N>& notes) {
    Body<N>& body = world.bodies[index];
    const Motion<N>&velocity = rows.velocity[slot], &moved = rows.displacement[slot];
    body.previous = body.pose;
    body.previous_velocity = as<float>(body.velocity), body.previous_spin = as<float>(body.spin);
    body.turn = moved.angular + Angular<N, float>{};
    const Vec<N> shift = as<double>(moved.linear) + Vec<N>{};
    const double distance = length(shift), angle = length(as<double>(moved.angular));
    const double speeds =
        length_squared(as<double>(velocity.linear)) + length_squared(as<double>(velocity.angular));
    const double farthest =
        largest(abs(body.pose.position + shift)) + 2 * angle * largest(abs(body.local_center));
    if (!(speeds < runaway_speed * runaway_speed && distance + angle < runaway_speed * dt &&
          farthest <= largest_coordinate)) {
        body.velocity = {}, body.spin = {}, body.turn = {};
        notes.runaways.push_back(index);
    } else {
        if (!body.is_kinematic) {  // Other threads may be reading a kinematic body's velocity.
            body.velocity = speeds > 1e-30 ? as<double>(velocity.linear) + Vec<N>{} : Vec<N>{};
            body.spin = speeds > 1e-30 ? as<double>(velocity.angular) + Angular<N>{} : Angular<N>{};
            if (speeds > body.max_spin * body.max_spin) body.spin = limited(body.spin, body.max_spin);
        }
        body.center += shift;
        if constexpr (N == 2) {
            body.degrees += moved.angular * (180 / pi);
            // More whole turns than this could not be stored.
            if (abs(body.degrees) > 0.999e12) body.degrees = __builtin_fmod(body.degrees, 360);
        }
        if (angle > 0) {
            body.pose.rotation = unit(as<double>(rows.turn[slot].rotation) * body.pose.rotation);
            body.pose.position = body.center - body.pose.rotation * body.local_center;
        } else {
            body.pose.position += shift;
        }
        const double travel = distance + angle * body.spin_radius;
        world.odometers[index].travelled += travel;
        const double fast = body.is_kinematic ? 0.02 * world.space.metre : 0.5 * body.inner_radius;
        if (travel > fast && body.first_collider != none) {
            notes.fast.push_back(index);
            body.was_clear = stayed_clear(world, body, angle);
        }
        if (update_calm(world, index, body, distance + angle * body.extent, dt)) notes.calm.push_back(index);
    }
    body.previous_push = body.push(), body.previous_twist = body.twist();
    body.force = {}, body.acceleration = {}, body.torque = {}, body.angular_acceleration = {};
    follow_body(world, index, dt,
                [&](Index c, const FloatBounds<N>& box) { notes.regrown.push_back({c, box}); });
}

// A manifold touches once it pushes or its gap has closed, and until the gap is plain to see.
template <int N>
void note_touch(Manifold<N>& m, Notes<N>& notes) {
    bool touching = false;
    for (int i = 0; i < m.count(); ++i) {
        touching |= m.impulse[i] > 0 || m.points[i].separation < m.head.slop * (m.touching ? 1 : 0.02f);
    }
    if (std::exchange(m.touching, touching) != touching) notes.unsettled.push_back(m.contact);
}

// Gives each body that has a target the velocity that gets it there.
template <int N>
void set_out(World<N>& world, double dt) {
    for (auto entry = world.targets.begin(); entry != world.targets.end();) {
        auto& [index, target] = *entry;
        Body<N>& body = world.bodies[index];
        if (std::exchange(body.was_carried, false)) body.velocity = {}, body.spin = {};
        mark_stale(world, index);
        if (!body.has_target) {
            entry = world.targets.erase(entry);
            continue;
        }
        target.velocity = body.velocity, target.spin = body.spin;
        // The half that has no target goes on as it was, unless it would run away.
        const Angular<N> turn = length(body.spin) < runaway_speed ? body.spin * dt : Angular<N>{};
        const Vec<N> ahead = body.pose.position + body.velocity * dt;
        if (!target.turns) target.pose.rotation = unit(rotation_by(turn) * body.pose.rotation);
        if (!target.moves)
            target.pose.position = largest(abs(ahead)) <= largest_coordinate ? ahead : body.pose.position;
        body.velocity = (target.pose * body.local_center - body.center) / dt;
        if (target.turns) body.spin = turn_of(target.pose.rotation * inverse(body.pose.rotation)) / dt;
        if (!body.is_still()) wake(world, index);
        ++entry;
    }
}

// A kinematic body lands exactly on its target and shows the velocity of its journey until the next
// step. A dynamic one, which may have been blocked, gets back the velocity that it had.
template <int N>
void arrive(World<N>& world, double dt) {
    for (auto& [index, target] : world.targets) {
        Body<N>& body = world.bodies[index];
        body.has_target = false;
        if (body.is_kinematic) {
            body.place(target.pose);
            body.was_carried = true;
        } else {
            if (target.moves) body.velocity = target.velocity;
            if (target.turns) body.spin = target.spin;
        }
        target.moves = target.turns = false;
        follow_body(world, index, dt);
    }
}

}  // namespace tumble
