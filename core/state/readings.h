// All that a user can see of a state, as named numbers in an order that layouts, slots and the
// values of ids have no part in. One walk serves the hash, finding a difference, and the portable
// part of a snapshot.
//
// The names of what is `kept` or `noted` are a stored format: add to them, but never rename one.
#pragma once

#include <stdexcept>
#include <string>

#include "world/edit.h"

namespace tumble {

enum class Role {
    described,  // Hashed. A scene's description holds it.
    kept,       // Hashed, and stored beside the description.
    noted,      // Stored, but not hashed: it holds ids, or depends on the frame rate.
};

// What a stored number may be. Forces and speeds may be anything: a step stops a body that runs away.
struct Span {
    double low = -infinity, high = infinity;

    void check(const char* name, double x) const {
        if (low > -infinity && !(x >= low && x <= high))
            throw std::invalid_argument(std::string("its ") + name + " is out of range");
    }
};
inline constexpr Span any_place{-1e20, 1e20}, any_amount{0, 1e30}, any_count{0, 4294967295.0},
    any_id{0, 9e15}, any_share{0, 1};

// Calls each(number) for the numbers in a value.
template <class T, class Each>
void numbers_in(T& value, Each&& each) {
    if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
        each(value);
    } else if constexpr (requires { std::begin(value); }) {
        for (auto& item : value) numbers_in(item, each);
    } else if constexpr (requires { value.z; }) {
        each(value.x), each(value.y), each(value.z);
    } else if constexpr (requires { value.y; }) {
        each(value.x), each(value.y);
    } else if constexpr (requires { value.w; }) {
        numbers_in(value.v, each), each(value.w);
    } else {
        each(value.cos), each(value.sin);
    }
}

// What a state holds only as links and lists, which cannot be set one number at a time.
template <int N>
struct Roster {
    struct Touch {
        Index a, b;
    };
    struct Flags {
        bool is_sleeping = false, is_suspended = false;
    };

    std::vector<Index> bodies, colliders, joints;  // Oldest first; without the wheels' joints.
    std::vector<Flags> flags;                      // As `bodies`.
    std::vector<std::uint8_t> is_broken;           // As `joints`.
    std::vector<Touch> touches;                    // The pairs that are owed an Exit.
    Events<N> events;                              // The last step's, Stay included.

    explicit Roster(State<N>& world) {
        std::set<Index> wheels;
        for (const auto& [body, vehicle] : world.vehicles) {
            for (const Wheel& wheel : vehicle.wheels) wheels.insert(wheel.joint);
        }
        bodies = by_age(world.bodies), colliders = by_age(world.space.colliders),
        joints = by_age(world.joints);
        std::erase_if(joints, [&](Index joint) { return wheels.contains(joint); });
        for (Index body : bodies)
            flags.push_back({!world.graph.is_awake(body), world.bodies[body].is_suspended});
        for (Index joint : joints) is_broken.push_back(world.joints[joint].is_broken);
    }

    void note_contacts(State<N>& world) {
        for (Index index = 0; index < world.contacts.slots(); ++index) {
            const Contact<N>& contact = world.contacts[index];
            if (contact.is_reported) touches.push_back({contact.a(), contact.b()});
        }
        events = collect_events(world, Wanted::triggers, true);
        const Events<N> rest = collect_events(world, Wanted::collisions, true);
        events.points = rest.points;  // Triggers have none.
        events.list.insert(events.list.end(), rest.list.begin(), rest.list.end());
    }

  private:
    template <class Record>
    static std::vector<Index> by_age(Pool<Record>& pool) {
        std::vector<Index> found;
        for (Index index = 0; index < pool.slots(); ++index) {
            if (pool[index].id) found.push_back(index);
        }
        const auto is_older = [&](Index a, Index b) { return pool[a].id < pool[b].id; };
        if (!std::is_sorted(found.begin(), found.end(), is_older))
            std::sort(found.begin(), found.end(), is_older);
        return found;
    }
};

// The reader has: about(id), for whose readings follow; read(role, name, value, span); and
// `writes`, if it changes the values, and then also expect(name, items) to vet a list's length.
template <int N, class Reader>
class Readings {
  public:
    Readings(State<N>& world, Roster<N>& roster, Reader& reader)
        : world_(world), roster_(roster), reader_(reader) {}

    // Bodies come first, so that the first difference names one if it can.
    void walk() {
        for (std::size_t i = 0; i < roster_.bodies.size(); ++i) body(roster_.bodies[i], roster_.flags[i]);
        for (Index index : roster_.colliders) collider(index);
        for (std::size_t i = 0; i < roster_.joints.size(); ++i)
            joint(roster_.joints[i], roster_.is_broken[i]);
        reader_.about(0);
        whole();
    }

  private:
    template <class T>
    void described(const char* name, T value) {
        reader_.read(Role::described, name, value, {});
    }
    template <class T>
    void kept(const char* name, T& value, Span span = {}) {
        reader_.read(Role::kept, name, value, span);
    }
    template <class T>
    void noted(const char* name, T& value, Span span = {}) {
        reader_.read(Role::noted, name, value, span);
    }
    template <class Item, class Each>
    void list(const char* name, std::vector<Item>& items, Each each) {
        std::size_t count = items.size();
        noted(name, count, any_count);
        if constexpr (Reader::writes) reader_.expect(name, count);
        for (std::size_t i = 0; i < count; ++i) {
            if (i == items.size()) items.emplace_back();
            each(items[i]);
        }
    }

    // Which body this is, counting from the oldest; 0 for the ground.
    std::size_t rank(Index body) const {
        const auto is_older = [&](Index a, Index b) { return world_.bodies[a].id < world_.bodies[b].id; };
        return std::upper_bound(roster_.bodies.begin(), roster_.bodies.end(), body, is_older) -
               roster_.bodies.begin();
    }

    void body(Index index, typename Roster<N>::Flags& flags) {
        Body<N>& b = world_.bodies[index];
        reader_.about(b.id);
        kept("body.position", b.pose.position, any_place), kept("body.rotation", b.pose.rotation);
        kept("body.velocity", b.velocity), kept("body.angular_velocity", b.spin);
        kept("body.is_sleeping", flags.is_sleeping, any_share),
            kept("body.is_inactive", flags.is_suspended, any_share);
        kept("body.world_center_of_mass", b.center, any_place);
        if constexpr (N == 2) kept("body.degrees", b.degrees);
        kept("body.added_force", b.force), kept("body.added_torque", b.torque);
        kept("body.added_acceleration", b.acceleration);
        kept("body.added_angular_acceleration", b.angular_acceleration);
        kept("body.steady_acceleration", b.steady_acceleration);
        kept("body.steady_torque", b.steady_torque);
        kept("body.previous_position", b.previous.position, any_place),
            kept("body.previous_rotation", b.previous.rotation);
        kept("body.previous_velocity", b.previous_velocity),
            kept("body.previous_angular_velocity", b.previous_spin);
        kept("body.last_turn", b.turn), kept("body.calm_time", b.calm_time, any_amount),
            kept("body.calm_speed", b.calm_speed);
        kept("body.calm_shift", b.calm_shift);
        kept("body.calm_turn", b.calm_turn);
        kept("body.was_carried", b.was_carried, any_share);
        kept("body.has_own_center", b.has_own_center, any_share),
            kept("body.has_own_inertia", b.has_own_inertia, any_share);
        described("body.mass", b.mass), described("body.density", b.density),
            kept("body.center_of_mass", b.local_center, any_place);
        kept("body.inertia_tensor", b.inertia.moments, {0, infinity}),
            kept("body.inertia_tensor_rotation", b.inertia.axes, {-2, 2});
        described("body.is_kinematic", b.is_kinematic), described("body.constraints", b.frozen);
        described("body.use_gravity", b.use_gravity), described("body.gravity_scale", b.gravity_scale);
        described("body.drag", b.drag), described("body.angular_drag", b.angular_drag);
        described("body.drag_coefficient", b.drag_coefficient), described("body.drag_area", b.drag_area);
        described("body.max_angular_velocity", b.max_spin),
            described("body.collision_detection", b.detection);
        target(index, b);
        if (const auto found = world_.characters.find(index); found != world_.characters.end())
            character(found->second);
        if (const auto found = world_.vehicles.find(index); found != world_.vehicles.end())
            vehicle(found->second);
    }

    void target(Index index, Body<N>& b) {
        kept("body.has_target", b.has_target, any_share);
        if (Reader::writes && b.was_carried) world_.targets[index];  // The next step stops it.
        if (!b.has_target) return;
        Target<N>& t = world_.targets[index];
        kept("target.moves", t.moves, any_share), kept("target.turns", t.turns, any_share);
        if (t.moves) kept("target.position", t.pose.position, any_place);
        if (t.turns) kept("target.rotation", t.pose.rotation);
    }

    void collider(Index index) {
        Collider<N>& c = world_.collider(index);
        reader_.about(c.id);
        described("collider.rigidbody", rank(c.body));
        kept("collider.position", c.local.position, any_place), kept("collider.rotation", c.local.rotation);
        const Shape<N>& s = *world_.space.given_shapes[index];
        described("collider.shape", std::array{s.core.low, s.core.high});
        described("collider.shape", std::array{s.convex.radius, s.mass.mass});
        const Material& m = c.material;
        described("collider.material",
                  std::array{m.static_friction, m.dynamic_friction, m.bounciness, m.rolling_friction});
        for (const Material::Rule& rule : {m.friction_rule, m.bounce_rule})
            described("collider.material", std::array{int(rule.mode), int(rule.priority)});
        described("collider.layer", c.layer), described("collider.is_trigger", c.is_trigger),
            described("collider.enabled", c.enabled);
        described("collider.one_way", c.is_one_way),
            described("collider.surface_velocity", c.surface_velocity);
        if (!c.has_effector) return;
        const Effector<N>& e = world_.effectors.at(index);
        described("collider.effector", e.vector);
        described("collider.effector", std::array{double(int(e.kind)), e.strength, double(e.falloff),
                                                  double(e.ignores_mass), e.drag, e.angular_drag, e.level});
    }

    void joint(Index index, std::uint8_t& is_broken) {
        Joint<N>& j = world_.joints[index];
        JointBlock& block = world_.joint_blocks[index];
        reader_.about(j.id);
        kept("joint.is_broken", is_broken, any_share);
        kept("joint.angles", j.angles), kept("joint.gear_sum", j.gear_sum),
            noted("joint.step", j.loaded, any_count);
        noted("joint.reaction_force", block.reaction.force),
            noted("joint.reaction_torque", block.reaction.torque);
        if (!is_broken && j.hinges[0] == none)
            described("joint.bodies", std::array{rank(j.bodies[0]), rank(j.bodies[1])});
        for (int k = 0; k < 2; ++k) {
            described("joint.anchor", j.frames[k].position),
                kept("joint.axis", j.frames[k].rotation, {-2, 2});
            described("joint.pulley", j.pulleys[k]);
        }
        described("joint.settings", std::array{j.ratio, j.cone[0], j.cone[1], j.break_force, j.break_torque,
                                               double(j.lets_collide)});
        for (int c = 0; c < coordinate::count; ++c) {
            if (!world_.joint_kinds[j.kind].features[c]) continue;
            const CoordinateSettings& s = block.settings[c];
            described("joint.settings",
                      std::array{float(c), s.low, s.high, s.limit_stiffness, s.limit_damping, s.target,
                                 s.target_speed, s.stiffness, s.damping, s.spring_cap, s.motor_speed,
                                 s.motor_cap, s.friction});
        }
    }

    void hit(typename Character<N>::Hit& h) {
        noted("hit.slot", h.collider, any_count), noted("hit.collider", h.id, any_id);
        noted("hit.point", h.point, any_place), noted("hit.normal", h.normal, {-2, 2});
        if (Reader::writes && h.collider >= world_.space.colliders.slots()) h.id = 0;
    }

    void character(Character<N>& c) {
        described("character.settings",
                  std::array{c.step_offset, c.skin, c.push_force, c.mass, c.gravity_scale});
        kept("character.min_ground_up", c.min_ground_up, any_share),
            kept("character.walks", c.walks, any_share);
        kept("character.desired_velocity", c.desired_velocity, any_place),
            kept("character.rise_speed", c.rise_speed, any_place);
        kept("character.drift", c.drift, any_place), kept("character.velocity", c.velocity);
        kept("character.settled_position", c.settled_position, any_place);
        kept("character.is_grounded", c.is_grounded, any_share),
            kept("character.collision_flags", c.flags, {0, 7});
        noted("character.dropping_through", c.dropping_through, any_id);
        hit(c.ground);
        list("character.hits", c.hits, [&](auto& h) { hit(h); });
        list("character.pushes", c.pushes,
             [&](auto& push) { hit(push.hit), noted("push.distance", push.distance); });
    }

    void vehicle(Vehicle& v) {
        described("vehicle.controls", std::array{v.throttle, v.brake, v.handbrake, v.steer, v.clutch});
        kept("vehicle.gear", v.gear, {-1, 64}), kept("vehicle.engine_speed", v.engine_speed),
            kept("vehicle.shift_left", v.shift_left);
        const Drivetrain& d = v.drivetrain;
        described("vehicle.engine", d.torque_curve), described("vehicle.gearbox", d.ratios);
        described("vehicle.settings", std::array{d.idle, d.inertia, d.engine_braking, d.clutch_torque,
                                                 d.efficiency, d.reverse_ratio, d.shift_up, d.shift_down,
                                                 d.shift_time, d.axle_lock, d.center_lock, d.max_curvature});
        described("vehicle.settings",
                  std::array{d.is_automatic, d.is_governed, d.has_traction_control, d.has_anti_lock});
        for (Wheel& w : v.wheels) wheel(w);
    }

    void wheel(Wheel& w) {
        WheelSettings& s = w.settings;
        described("wheel.position", s.mount);
        described("wheel.settings",
                  std::array{s.radius, s.inertia, s.travel, s.anti_roll, s.friction, s.rolling_resistance,
                             s.brake_torque, s.handbrake_torque, s.drive_share, s.skid_steer, s.steer_lever,
                             s.spin_drag, s.force_height});
        for (const SlipCurve& curve : {s.along, s.across})
            described("wheel.tyre", std::array{curve.peak_slip, curve.sliding_slip, curve.sliding_grip});
        // Springs were set for the mass and the gravity of their day.
        kept("wheel.stiffness", s.stiffness, {1e-15, 1e30}), kept("wheel.damping", s.damping, any_amount),
            kept("wheel.slack", s.slack, any_amount);
        kept("wheel.motor_torque", w.own_motor), kept("wheel.brake_torque", w.own_brake, any_amount),
            kept("wheel.own_steer", w.own_steer);
        kept("wheel.spin", w.spin), kept("wheel.roll", w.roll), kept("wheel.steer", w.steer),
            kept("wheel.extension", w.length);
        kept("wheel.is_grounded", w.is_grounded, any_share), noted("wheel.ground", w.ground, any_id);
        kept("wheel.point", w.point, any_place), kept("wheel.normal", w.normal, {-2, 2}),
            kept("wheel.forward", w.forward, {-2, 2});
        kept("wheel.load", w.load), kept("wheel.forward_force", w.traction),
            kept("wheel.sideways_force", w.side_force);
        kept("wheel.forward_slip", w.slip_along), kept("wheel.sideways_slip", w.slip_across);
        kept("wheel.road_speed", w.road_speed), kept("wheel.grip", w.grip);
    }

    void events(Events<N>& all) {
        list("events", all.list, [&](Event<N>& e) {
            noted("event.a", e.a, any_id), noted("event.b", e.b, any_id);
            noted("event.phase", e.phase, {0, 2}), noted("event.is_trigger", e.is_trigger, any_share);
            noted("event.first_point", e.first_point, any_count),
                noted("event.points", e.point_count, any_count);
            noted("event.relative_velocity", e.relative_velocity), noted("event.impulse", e.impulse);
            noted("event.time", e.time);
        });
        list("points", all.points, [&](auto& p) {
            noted("point.point", p.point), noted("point.normal", p.normal),
                noted("point.separation", p.separation);
        });
    }

    void whole() {
        const Settings<N>& s = world_.settings;
        kept("world.time", world_.time, any_amount), kept("world.last_step", world_.last_dt, {0, 1e3});
        kept("world.longest_step", world_.longest_dt, {0, 1e3});
        noted("world.steps", world_.steps, any_count),
            noted("world.unspent_time", world_.unspent_time, any_amount);
        described("world.gravity", s.gravity), described("world.wind", s.wind),
            described("world.air_density", s.air_density);
        described("world.fixed_delta_time", s.fixed_delta_time), described("world.substeps", s.substeps);
        described("world.allow_sleep", s.allow_sleep), described("world.sleep_threshold", s.sleep_threshold);
        described("world.bounce_threshold", s.bounce_threshold),
            described("world.units_per_metre", world_.space.metre);
        described("world.ignored_layers", std::to_array(s.ignored_layers)),
            described("world.ignored_pairs", world_.ignored.size());
        list("touches", roster_.touches,
             [&](auto& t) { noted("touch.a", t.a, any_count), noted("touch.b", t.b, any_count); });
        events(roster_.events), events(world_.coming_events);
    }

    State<N>& world_;
    Roster<N>& roster_;
    Reader& reader_;
};

template <int N, class Reader>
void read_state(State<N>& world, Roster<N>& roster, Reader& reader) {
    Readings<N, Reader>(world, roster, reader).walk();
}

}  // namespace tumble
