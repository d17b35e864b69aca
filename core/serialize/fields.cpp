#include "serialize/fields.h"

#include "base/instantiate.h"

namespace tumble {
namespace {

// The names are a stored format, so some differ from those of the members.
template <int N>
class StateFields {
  public:
    StateFields(State<N>& world, ObjectList<N>& objects, FieldVisitor& visitor)
        : world_(world), objects_(objects), visitor_(visitor) {}

    // Bodies come first, so that the first difference between two states is reported on a body if possible.
    void walk() {
        for (std::size_t i = 0; i < objects_.bodies.size(); ++i) body(objects_.bodies[i], objects_.flags[i]);
        for (Index index : objects_.colliders) collider(index);
        for (std::size_t i = 0; i < objects_.joints.size(); ++i)
            joint(objects_.joints[i], objects_.is_broken[i]);
        for (const auto& system : world_.systems) system->visit_objects(world_, visitor_);
        visitor_.begin_object(0);
        world_fields();
    }

  private:
    // The body's rank by age, which does not depend on slots or ids: 1 for the oldest, and 0 for the ground.
    std::size_t rank(Index body) const {
        const auto is_older = [&](Index a, Index b) { return world_.bodies[a].id < world_.bodies[b].id; };
        return std::upper_bound(objects_.bodies.begin(), objects_.bodies.end(), body, is_older) -
               objects_.bodies.begin();
    }

    void body(Index index, typename ObjectList<N>::Flags& flags) {
        Body<N>& b = world_.bodies[index];
        visitor_.begin_object(b.id);
        visitor_.stored("body.position", b.pose.position, any_place);
        visitor_.stored("body.rotation", b.pose.rotation);
        visitor_.stored("body.velocity", b.velocity);
        visitor_.stored("body.angular_velocity", b.angular_velocity);
        visitor_.stored("body.is_sleeping", flags.is_sleeping, any_share);
        visitor_.stored("body.is_inactive", flags.is_suspended, any_share);
        visitor_.stored("body.world_center_of_mass", b.center, any_place);
        if constexpr (N == 2) visitor_.stored("body.degrees", b.degrees);
        visitor_.stored("body.added_force", b.force);
        visitor_.stored("body.added_torque", b.torque);
        visitor_.stored("body.added_acceleration", b.acceleration);
        visitor_.stored("body.added_angular_acceleration", b.angular_acceleration);
        visitor_.stored("body.steady_acceleration", b.steady_acceleration);
        visitor_.stored("body.steady_torque", b.steady_torque);
        visitor_.stored("body.previous_position", b.previous.position, any_place);
        visitor_.stored("body.previous_rotation", b.previous.rotation);
        visitor_.stored("body.previous_velocity", b.previous_velocity);
        visitor_.stored("body.previous_angular_velocity", b.previous_angular_velocity);
        visitor_.stored("body.last_turn", b.turn);
        visitor_.stored("body.calm_time", b.sleep_timer, any_amount);
        visitor_.stored("body.calm_speed", b.resting_speed);
        visitor_.stored("body.calm_shift", b.resting_shift);
        visitor_.stored("body.calm_turn", b.resting_turn);
        visitor_.stored("body.was_carried", b.followed_target, any_share);
        visitor_.stored("body.has_own_center", b.has_own_center, any_share);
        visitor_.stored("body.has_own_inertia", b.has_own_inertia, any_share);
        visitor_.described("body.mass", b.mass);
        visitor_.described("body.density", b.density);
        visitor_.stored("body.center_of_mass", b.local_center, any_place);
        visitor_.stored("body.inertia_tensor", b.inertia.moments, {0, infinity});
        visitor_.stored("body.inertia_tensor_rotation", b.inertia.axes, {-2, 2});
        visitor_.settings("body.", body_settings<N>, &b, N);
        target(index, b);
        for (const auto& system : world_.systems) system->visit_body(world_, index, visitor_);
    }

    void target(Index index, Body<N>& b) {
        visitor_.stored("body.has_target", b.has_target, any_share);
        // A body that was moved to a target needs an entry, by which the next step finds and stops it.
        if (visitor_.writes && b.followed_target) world_.targets[index];
        if (!b.has_target) return;
        Target<N>& t = world_.targets[index];
        visitor_.stored("target.moves", t.moves, any_share);
        visitor_.stored("target.turns", t.turns, any_share);
        if (t.moves) visitor_.stored("target.position", t.pose.position, any_place);
        if (t.turns) visitor_.stored("target.rotation", t.pose.rotation);
    }

    void collider(Index index) {
        Collider<N>& c = world_.collider(index);
        visitor_.begin_object(c.id);
        visitor_.described("collider.rigidbody", rank(c.body));
        visitor_.stored("collider.position", c.local.position, any_place);
        visitor_.stored("collider.rotation", c.local.rotation);
        const Shape<N>& s = *world_.space.given_shapes[index];
        visitor_.described("collider.shape", std::array{s.core.low, s.core.high});
        visitor_.described("collider.shape", std::array{s.convex.radius, s.mass.mass});
        if (s.grid) {
            const std::uint64_t cells = s.grid->digest() >> 12;  // A double holds it exactly.
            // Hashes of worlds with height fields are kept from release to release, and hold only their
            // bounds.
            N == 3 ? visitor_.compared("collider.shape", cells) : visitor_.described("collider.shape", cells);
        }
        const Material& m = c.material;
        visitor_.described("collider.material", std::array{m.static_friction, m.dynamic_friction,
                                                           m.bounciness, m.rolling_friction});
        for (const Material::Rule& rule : {m.friction_rule, m.bounce_rule})
            visitor_.described("collider.material", std::array{int(rule.mode), int(rule.priority)});
        visitor_.settings("collider.", collider_settings<N>, &c, N);
        for (const auto& system : world_.systems) system->visit_collider(world_, index, visitor_);
    }

    void joint(Index index, std::uint8_t& is_broken) {
        Joint<N>& j = world_.joints[index];
        JointBlock& block = world_.joint_blocks[index];
        visitor_.begin_object(j.id);
        visitor_.stored("joint.is_broken", is_broken, any_share);
        visitor_.stored("joint.angles", j.angles);
        visitor_.stored("joint.gear_sum", j.gear_sum);
        visitor_.unhashed("joint.step", j.angles_step, any_count);
        visitor_.unhashed("joint.reaction_force", block.reaction.force);
        visitor_.unhashed("joint.reaction_torque", block.reaction.torque);
        if (!is_broken && j.hinges[0] == none)
            visitor_.described("joint.bodies", std::array{rank(j.bodies[0]), rank(j.bodies[1])});
        for (int k = 0; k < 2; ++k) {
            visitor_.described("joint.anchor", j.frames[k].position);
            visitor_.stored("joint.axis", j.frames[k].rotation, {-2, 2});
            visitor_.described("joint.pulley", j.pulleys[k]);
        }
        visitor_.described("joint.settings",
                           std::array{j.ratio, j.cone[0], j.cone[1], j.break_force, j.break_torque,
                                      double(j.lets_collide), double(j.is_enabled)});
        if (j.ignores_static) visitor_.described("joint.settings", 1);
        if (world_.joint_kinds[j.kind].is_unbreakable) visitor_.described("joint.settings", 2);
        if (world_.joint_kinds[j.kind].has_total_angle) visitor_.described("joint.settings", 3);
        if (world_.joint_kinds[j.kind].has_round_passive(coordinate::twist))
            visitor_.described("joint.settings", 4);
        for (int c = 0; c < coordinate::count; ++c) {
            if (!world_.joint_kinds[j.kind].features[c]) continue;
            const CoordinateSettings& s = block.settings[c];
            visitor_.described("joint.settings",
                               std::array{float(c), s.low, s.high, s.limit_stiffness, s.limit_damping,
                                          s.target, s.target_speed, s.stiffness, s.damping, s.spring_cap,
                                          s.motor_speed, s.motor_cap, s.friction});
            if (s.bounciness > 0 || s.free_spin != 0)
                visitor_.described("joint.settings", std::array{s.bounciness, s.bounce_speed, s.free_spin});
            if (world_.joint_kinds[j.kind].features[c] & feature::passive)
                visitor_.described("joint.settings",
                                   std::array{s.armature, s.passive_damping, s.passive_stiffness, s.rest});
            if (world_.joint_kinds[j.kind].features[c] & feature::governor)
                visitor_.described("joint.settings", s.max_speed);
        }
        visitor_.unhashed("joint.forces", block.forces, {-no_cap, no_cap});
        if (std::ranges::any_of(block.forces, [](float force) { return force != 0; }))
            visitor_.described("joint.forces", std::to_array(block.forces));
    }

    void events(Events<N>& all) {
        visitor_.list("events", all.list, [&](Event<N>& e) {
            visitor_.unhashed("event.a", e.a, any_id);
            visitor_.unhashed("event.b", e.b, any_id);
            visitor_.unhashed("event.phase", e.phase, {0, 2});
            visitor_.unhashed("event.is_trigger", e.is_trigger, any_share);
            visitor_.unhashed("event.muted", e.muted, {0, 3});
            visitor_.unhashed("event.first_point", e.first_point, any_count);
            visitor_.unhashed("event.points", e.point_count, any_count);
            visitor_.unhashed("event.relative_velocity", e.relative_velocity);
            visitor_.unhashed("event.impulse", e.impulse);
            visitor_.unhashed("event.time", e.time);
        });
        visitor_.list("points", all.points, [&](auto& p) {
            visitor_.unhashed("point.point", p.point);
            visitor_.unhashed("point.normal", p.normal);
            visitor_.unhashed("point.separation", p.separation);
        });
    }

    void world_fields() {
        const Settings<N>& s = world_.settings;
        visitor_.stored("world.time", world_.time, any_amount);
        visitor_.stored("world.last_step", world_.last_dt, {0, 1e3});
        visitor_.unhashed("world.lineage", world_.lineage, any_id);
        visitor_.stored("world.longest_step", world_.longest_dt, {0, 1e3});
        visitor_.unhashed("world.steps", world_.steps, any_count);
        visitor_.unhashed("world.unspent_time", world_.unspent_time, any_amount);
        visitor_.settings("world.", world_settings<N>, &s, N);
        visitor_.described("world.units_per_metre", world_.space.metre);
        visitor_.described("world.ignored_layers", std::to_array(s.ignored_layers));
        visitor_.described("world.ignored_pairs", world_.ignored.size());
        visitor_.list("touches", objects_.reported_pairs, [&](auto& t) {
            visitor_.unhashed("touch.a", t.a, any_count);
            visitor_.unhashed("touch.b", t.b, any_count);
        });
        events(objects_.events);
        events(world_.coming_events);
    }

    State<N>& world_;
    ObjectList<N>& objects_;
    FieldVisitor& visitor_;
};

struct Hasher final : FieldVisitor {
    Digest digest;

    Hasher() : FieldVisitor(false) {}
    void begin_object(Id) override { digest.add_bits(1); }
    bool wants_sparse(const Setting& setting, const void* record) override {
        if (setting.is_at_default(record)) return false;
        for (const char* letter = setting.name; *letter; ++letter) digest.add_bits(std::uint64_t(*letter));
        return true;
    }
    void visit(const Field& field, std::span<double> numbers) override {
        if (field.role == Role::unhashed || field.role == Role::compared) return;
        for (double x : numbers) digest.add(x);
    }
};

}  // namespace

template <int N>
void visit_fields(State<N>& world, ObjectList<N>& objects, FieldVisitor& visitor) {
    StateFields<N>(world, objects, visitor).walk();
}

template <int N>
void visit_objects(State<N>& world, FieldVisitor& visitor) {
    ObjectList<N> objects(world);
    visit_fields(world, objects, visitor);
}

template <int N>
std::uint64_t state_hash(State<N>& world) {
    Hasher hasher;
    visit_objects(world, hasher);
    hasher.digest.add_bits(0);
    return hasher.digest.value;
}

TUMBLE_INSTANTIATE(visit_fields, visit_objects, state_hash);

}  // namespace tumble
