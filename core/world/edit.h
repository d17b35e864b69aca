// Changes to a world between steps. Each wakes whatever depended on what it changes.
// Arguments are checked before they get here; whatever can still throw does so before any change.
#pragma once

#include "world/joints.h"
#include "world/mass.h"
#include "world/proxies.h"

namespace tumble {

template <int N>
Index add_body(World<N>& world, const Body<N>& given) {
    const Index index = world.bodies.add(world.is_new());
    world.graph.nodes.resize(world.bodies.slots());
    world.odometers.resize(world.bodies.slots());
    world.graph.nodes[index] = {};
    world.odometers[index] = {};
    Body<N>& body = world.bodies[index] = given;
    body.id = ++world.last_id;
    body.previous = body.pose;
    update_mass(world, index);
    body.previous_velocity = as<float>(body.velocity);
    wake(world, index);
    return index;
}

template <int N>
const Shape<N>* shape_for(const Shape<N>& given, bool is_dynamic) {
    return is_dynamic ? &given.solid() : &given;
}

// Call after any change to a collider's record.
template <int N>
void collider_changed(World<N>& world, Index index) {
    Collider<N>& collider = world.collider(index);
    if (collider.body != ground) update_mass(world, collider.body);
    collider.pose = world.bodies[collider.body].pose * collider.local;
    wake(world, collider.body);
    review_contacts(world, index);
    reinsert(world, index);
}

template <int N>
void set_listens(State<N>& world, Collider<N>& collider, std::uint8_t listens) {
    constexpr std::uint8_t stay = event_bit(false, Phase::stay) | event_bit(true, Phase::stay);
    world.listener_count += bool(listens) - bool(collider.listens);
    world.stay_listener_count += bool(listens & stay) - bool(collider.listens & stay);
    collider.listens = listens;
}

template <int N>
void join_body(World<N>& world, Index index) {
    Collider<N>& collider = world.collider(index);
    Body<N>& body = world.bodies[collider.body];
    collider.body_id = body.id, collider.next = none;
    collider.has_ignored |= body.has_ignored;
    collider.is_suspended = body.is_suspended;
    if (collider.body != ground) {
        (body.first_collider == none ? body.first_collider : world.collider(body.last_collider).next) = index;
        body.last_collider = index;
    }
    collider_changed(world, index);
}

template <int N>
Index add_collider(World<N>& world, Collider<N> collider, ShapePtr<N> shape) {
    collider.shape = shape_for(*shape, world.is_dynamic(collider.body));
    const Index index = world.space.colliders.add(world.is_new());
    world.space.given_shapes.resize(world.space.colliders.slots());
    world.space.given_shapes[index] = std::move(shape);
    collider.id = ++world.last_id;
    world.trigger_count += collider.is_trigger;
    world.collider(index) = collider;
    join_body(world, index);
    return index;
}

template <int N>
void forget_ignored(State<N>& world, Id id) {
    auto entry = world.ignored.lower_bound({id, 0});
    for (; entry != world.ignored.end() && entry->first == id; entry = world.ignored.erase(entry)) {
        world.ignored.erase({entry->second, id});
    }
}

// Ends the collider's pairs and frees it, without regard to its body's list.
template <int N>
void free_collider(World<N>& world, Index index) {
    Collider<N>& collider = world.collider(index);
    collider.enabled = false;
    review_contacts(world, index);
    world.space.broad_phase.remove(index);
    forget_ignored(world, collider.id);
    world.effectors.erase(index);
    set_listens(world, collider, 0);
    world.trigger_count -= collider.is_trigger;
    world.space.colliders.remove(index);
    world.space.given_shapes[index] = nullptr;
}

// Ends the collider's pairs, and leaves it static and outside the broad phase.
template <int N>
void leave_body(World<N>& world, Index index) {
    Collider<N>& collider = world.collider(index);
    const Index owner = collider.body;
    collider.is_suspended = true;
    review_contacts(world, index);
    reinsert(world, index);
    collider.is_stale = false;
    if (owner == ground) return;
    Body<N>& body = world.bodies[owner];
    if (const auto character = world.characters.find(owner);
        character != world.characters.end() && character->second.collider == index) {
        world.characters.erase(character);
    }
    Index before = none;
    for (Index c = body.first_collider; c != index; c = world.collider(c).next) before = c;
    (before == none ? body.first_collider : world.collider(before).next) = collider.next;
    if (body.last_collider == index) body.last_collider = before;
    collider.body = ground;
    body_changed(world, owner);
}

template <int N>
void remove_collider(World<N>& world, Index index) {
    leave_body(world, index);
    free_collider(world, index);
}

template <int N>
void move_collider(World<N>& world, Index index, Index body, const Pose<N>& local) {
    const Shape<N>* shape = shape_for(*world.space.given_shapes[index], world.is_dynamic(body));
    leave_body(world, index);
    Collider<N>& collider = world.collider(index);
    collider.body = body, collider.local = local, collider.shape = shape;
    join_body(world, index);
}

// A suspended body keeps its state, but it and its colliders and joints take no part in anything.
template <int N>
void set_suspended(World<N>& world, Index index, bool is_suspended) {
    Body<N>& body = world.bodies[index];
    if (body.is_suspended == is_suspended) return;
    wake(world, index);
    body.is_suspended = is_suspended, body.has_target = false;
    world.colliders_of(
        index, [&](Index c) { world.collider(c).is_suspended = is_suspended, review_contacts(world, c); });
    if (body.first_collider != none) reinsert(world, body.first_collider);
    reattach_joints(world, index);
    const auto kept = std::pair(body.velocity, body.spin);
    is_suspended ? retire(world, index) : wake(world, index);
    std::tie(body.velocity, body.spin) = kept;
}

template <int N>
void remove_body(World<N>& world, Index index) {
    wake(world, index);  // Afterwards nothing walks its list of colliders, which is about to break.
    world.characters.erase(index);
    if (const auto vehicle = world.vehicles.extract(index)) {
        for (const Wheel& wheel : vehicle.mapped().wheels) {
            if (wheel.joint != none) remove_joint(world, wheel.joint);
        }
    }
    while (world.bodies[index].first_joint != none) break_joint(world, world.bodies[index].first_joint);
    world.colliders_of(index, [&](Index c) { free_collider(world, c); });
    retire(world, index);
    forget_ignored(world, world.bodies[index].id);
    world.targets.erase(index);
    world.bodies.remove(index);
}

// Call after a change to a body's pose or mass.
template <int N>
void body_changed(World<N>& world, Index index) {
    update_mass(world, index);
    wake(world, index);
    world.colliders_of(index, [&](Index c) {
        world.collider(c).pose = world.bodies[index].pose * world.collider(c).local;
        review_contacts(world, c);
    });
    mark_stale(world, index);
}

template <int N>
void teleport(World<N>& world, Index index, const Pose<N>& pose) {
    Body<N>& body = world.bodies[index];
    body.place(pose);
    body.previous = pose;
    body.has_target = false;
    wake(world, index);
    world.colliders_of(index, [&](Index c) { review_contacts(world, c); });
    mark_stale(world, index);
}

// Call after a change to a body's velocity or spin.
template <int N>
void velocity_changed(State<N>& world, Index index) {
    Body<N>& body = world.bodies[index];
    body.was_carried = false;
    body.constrain(body.velocity, body.spin);
    if (!body.is_still()) wake(world, index);
    mark_stale(world, index);
}

template <int N>
Target<N>& target_of(State<N>& world, Index index) {
    Target<N>& target = world.targets[index];
    if (!std::exchange(world.bodies[index].has_target, true)) target.moves = target.turns = false;
    return target;
}

template <int N>
void set_kinematic(World<N>& world, Index index, bool is_kinematic) {
    Body<N>& body = world.bodies[index];
    if (body.is_kinematic == is_kinematic) return;
    world.colliders_of(index, [&](Index c) { shape_for(*world.space.given_shapes[c], !is_kinematic); });
    wake(world, index);
    body.is_kinematic = is_kinematic;
    body.was_carried = false;  // A body that is let go keeps the velocity that it was carried at.
    if (is_kinematic) body.velocity = {}, body.spin = {};
    world.colliders_of(index, [&](Index c) {
        world.collider(c).shape = shape_for(*world.space.given_shapes[c], !is_kinematic);
    });
    body_changed(world, index);
    if (body.first_collider != none) reinsert(world, body.first_collider);
    reattach_joints(world, index);
    world.graph.changed = true;
}

// Lets the body fall through the one-way platforms that it stands on. Returns whether there were any.
template <int N>
bool drop_through(World<N>& world, Index body) {
    bool drops = false;
    world.colliders_of(body, [&](Index collider) {
        world.contacts_of(collider, [&](Index index) {
            Contact<N>& contact = world.contacts[index];
            const Collider<N>& other = world.collider(contact.a() == collider ? contact.b() : contact.a());
            if (!other.is_one_way || contact.first_manifold == none) return;
            contact.is_dropping = drops = true;
            forget_geometry(world, index);
        });
    });
    if (drops) wake(world, body);
    return drops;
}

template <int N>
void set_metre(World<N>& world, double metre) {
    world.space.metre = metre;
    for (Index c = 0; c < world.space.colliders.slots(); ++c) {
        if (world.collider(c).id) reinsert(world, c);
    }
    for (Index body = 1; body < world.bodies.slots(); ++body) {
        if (world.bodies[body].id) body_changed(world, body);
    }
}

enum class ForceMode { force, acceleration, impulse, velocity_change };

// `torque` is about the centre of mass; in the two modes that ignore mass it is already divided by the
// inertia.
template <int N>
void add_wrench(State<N>& world, Index index, const Vec<N>& force, const Angular<N>& torque, ForceMode mode) {
    Body<N>& body = world.bodies[index];
    if (body.is_kinematic || length_squared(force) + length_squared(torque) == 0) return;
    wake(world, index);
    switch (mode) {
        case ForceMode::force:
            body.force += as<float>(force), body.torque += as<float>(torque);
            return;
        case ForceMode::acceleration:
            body.acceleration += as<float>(force), body.angular_acceleration += as<float>(torque);
            return;
        case ForceMode::impulse:
            body.velocity += force / body.mass, body.spin += body.world_inverse_inertia() * torque;
            break;
        case ForceMode::velocity_change:
            body.velocity += force, body.spin += torque;
    }
    velocity_changed(world, index);
}

template <int N>
void add_force_at(State<N>& world, Index index, const Vec<N>& force, const Vec<N>& point, ForceMode mode) {
    const Body<N>& body = world.bodies[index];
    Angular<N> torque = cross(point - body.center, force);
    if (mode == ForceMode::acceleration || mode == ForceMode::velocity_change) {
        torque = body.mass == infinity ? Angular<N>{} : body.world_inverse_inertia() * torque * body.mass;
    }
    add_wrench(world, index, force, torque, mode);
}

// A body, or a collider.
struct Subject {
    bool is_body;
    Index index;
};

template <int N>
void ignore_pair(World<N>& world, Subject a, Subject b, bool ignore) {
    const auto id = [&](Subject s) {
        return s.is_body ? world.bodies[s.index].id : world.collider(s.index).id;
    };
    for (const auto& entry : {std::pair(id(a), id(b)), std::pair(id(b), id(a))}) {
        if (ignore) world.ignored.insert(entry);
        if (!ignore) world.ignored.erase(entry);
    }
    const auto each = [&](Subject s, auto visit) {
        s.is_body ? world.colliders_of(s.index, visit) : visit(s.index);
    };
    for (Subject s : {a, b}) {
        if (s.is_body) world.bodies[s.index].has_ignored = true;
        each(s, [&](Index c) { world.collider(c).has_ignored = true; });
    }
    if (!a.is_body && world.collider(a.index).body == ground) a = b;  // Spares all else that rests on it.
    each(a, [&](Index c) { review_contacts(world, c), reinsert(world, c); });
}

template <int N>
void ignore_layers(World<N>& world, int a, int b, bool ignore) {
    std::uint32_t* rows = world.settings.ignored_layers;
    if (bool(rows[a] >> b & 1) == ignore) return;
    rows[a] ^= 1u << b;
    if (a != b) rows[b] ^= 1u << a;
    for (Index c = 0; c < world.space.colliders.slots(); ++c) {
        if (world.collider(c).id && world.collider(c).layer == a)
            review_contacts(world, c), reinsert(world, c);
    }
}

}  // namespace tumble
