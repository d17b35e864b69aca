#include "dynamics/targets.h"

#include "base/instantiate.h"
#include "base/tuning.h"
#include "dynamics/contacts.h"
#include "dynamics/forces.h"
#include "dynamics/manifolds.h"
#include "dynamics/mass.h"
#include "dynamics/proxies.h"
#include "dynamics/sleep.h"

namespace tumble {
namespace {

// Moves the body's centre of mass, within a step. Its contacts' lever arms are from the old centre, and must
// be found again.
template <int N>
void shift_center(World<N>& world, Index index, const Vec<N>& local_center) {
    Body<N>& body = world.bodies[index];
    body.local_center = local_center;
    body.place(body.pose);
    update_size(world, index);
    contacts_of_body(world, index, [&](Index contact) { invalidate_contact(world, contact); });
}

// Whether the body is swung about its origin, like a bat about its handle. A centre of mass moves in a
// straight line and would cut across the arc, so the origin replaces it for the step.
template <int N>
bool is_swung(const Body<N>& body, const Pose<N>& goal, double angle) {
    return body.is_kinematic && angle > tuning::swing_turn &&
           length(goal.position - body.pose.position) <
               tuning::handle_share * length(goal * body.local_center - body.center);
}

template <int N>
bool keeps_own_motion(const Body<N>& body, const Target<N>& target) {
    return !body.is_kinematic && !(N == 2 && target.moves);
}

// Calls visit(contact's index, sign, other body) for the body's solid contacts. A normal times the sign
// points into the body.
template <int N, class Visit>
void solid_contacts(const State<N>& world, Index body, Visit visit) {
    contacts_of_body(world, body, [&](Index index) {
        const Contact<N>& contact = world.contacts[index];
        const Index a = world.collider(contact.a()).body, b = world.collider(contact.b()).body;
        if (!contact.is_trigger) visit(index, b == body ? 1.0 : -1.0, b == body ? a : b);
    });
}

// The normals, into the body, of the contacts that pushed it in this step.
template <int N>
std::vector<Vec<N>> loaded_normals(const State<N>& world, Index body) {
    std::vector<Vec<N>> normals;
    solid_contacts(world, body, [&](Index contact, double sign, Index) {
        world.manifolds_of(world.contacts[contact], [&](Index index) {
            const Manifold<N>& m = world.manifolds[index];
            if (*std::max_element(m.impulse, m.impulse + m.count()) > 0)
                normals.push_back(as<double>(m.head.normal) * sign);
        });
        const auto found = world.impact_records.find(contact);
        if (found == world.impact_records.end()) return;
        for (const auto& point : found->second.points) normals.push_back(point.normal * sign);
    });
    return normals;
}

// Slides a move along the immovable things that the body touches. Driven into a wall, it would gain the
// friction to hang there.
template <int N>
Vec<N> slide(const State<N>& world, Index body, Vec<N> move) {
    std::vector<Vec<N>> normals;
    solid_contacts(world, body, [&](Index contact, double sign, Index other) {
        world.manifolds_of(world.contacts[contact], [&](Index index) {
            const Manifold<N>& m = world.manifolds[index];
            const auto is_near = [&](const auto& point) { return point.separation < m.head.slop; };
            const bool touches = m.touching || std::any_of(m.points, m.points + m.count(), is_near);
            if (touches && !world.is_dynamic(other)) normals.push_back(as<double>(m.head.normal) * sign);
        });
    });
    for (int round = 0; round < tuning::move_slide_rounds; ++round) {
        for (const Vec<N>& normal : normals) move -= normal * min(dot(move, normal), 0.0);
    }
    return move;
}

template <int N>
void begin_added_move(World<N>& world, Index index, Target<N>& target, double dt) {
    Body<N>& body = world.bodies[index];
    Vec<N> move = target.moves ? target.pose.position - body.pose.position : Vec<N>{};
    if (target.turns) {  // It turns about its origin, which moves its centre of mass.
        move += target.pose.rotation * body.local_center - body.pose.rotation * body.local_center;
        body.angular_velocity = rotation_vector(target.pose.rotation * inverse(body.pose.rotation)) / dt;
    }
    move = slide(world, index, move / dt);
    Angular<N> unused{};
    body.constrain(move, unused);
    body.added_velocity = as<float>(limited(move, tuning::runaway_speed));
    body.velocity += as<double>(body.added_velocity);
    body.is_turned = target.turns;
    body.has_target = false;
}

// Completes a turn that only friction has resisted, such as a crate's on a floor.
void complete_turn(World<3>& world, Index index, const Quat& goal, const std::vector<Vec3>& normals) {
    Body<3>& body = world.bodies[index];
    const Vec3 axis = unit(rotation_vector(goal * inverse(body.previous.rotation)));
    const auto blocks = [&](const Vec3& normal) {
        return length(cross(normal, axis)) > tuning::free_turn_slope;
    };
    if (body.first_joint != none || normals.empty() || std::ranges::any_of(normals, blocks)) return;
    const Vec3 rest = axis * dot(axis, rotation_vector(goal * inverse(body.pose.rotation)));
    const Quat turned = unit(rotation_by(rest) * body.pose.rotation);
    body.place({body.center - turned * body.local_center, turned});
    contacts_of_body(world, index, [&](Index contact) { invalidate_contact(world, contact); });
}

template <int N>
void end_added_move(World<N>& world, Index index, const Target<N>& target, double dt) {
    Body<N>& body = world.bodies[index];
    Vec<N> move = as<double>(std::exchange(body.added_velocity, {}));
    if (std::ranges::count(world.runaways, index)) return;
    // The part of the move that has been stopped is gone already. Taking it again would be a recoil.
    const std::vector<Vec<N>> normals = loaded_normals(world, index);
    for (int round = 0; round < tuning::move_slide_rounds; ++round) {
        for (const Vec<N>& normal : normals)
            move += normal * max(min(dot(body.velocity - move, normal), -dot(move, normal)), 0.0);
    }
    if (body.first_joint != none) {  // Joints have no normal, so the change of velocity stands for one.
        const Vec<N> change = body.velocity - as<double>(body.previous_velocity), line = unit(change);
        const double stopped = min(length(change - gravity_on(world, body) * dt), -dot(move, line));
        move += line * max(min(dot(body.velocity - move, line), stopped), 0.0);
    }
    body.velocity -= move;
    if (target.turns) body.angular_velocity = target.angular_velocity;
    body.limit(body.velocity, body.angular_velocity);
    if constexpr (N == 3) {
        if (target.turns) complete_turn(world, index, target.pose.rotation, normals);
    }
}

// Replaces the body's velocities with those that take it to its target in this step.
template <int N>
void begin_whole_move(World<N>& world, Index index, Target<N>& target, double dt) {
    Body<N>& body = world.bodies[index];
    // A position or a rotation that has no target continues at its velocity, unless it would run away.
    const Angular<N> turn =
        length(body.angular_velocity) < tuning::runaway_speed ? body.angular_velocity * dt : Angular<N>{};
    const Vec<N> ahead = body.pose.position + body.velocity * dt;
    if (!target.turns) target.pose.rotation = unit(rotation_by(turn) * body.pose.rotation);
    if (!target.moves)
        target.pose.position = largest(abs(ahead)) <= largest_coordinate ? ahead : body.pose.position;
    target.local_center = body.local_center;
    if (target.turns) {
        const Angular<N> to_goal = rotation_vector(target.pose.rotation * inverse(body.pose.rotation));
        if (is_swung(body, target.pose, length(to_goal))) shift_center(world, index, {});
        body.angular_velocity = to_goal / dt;
    }
    body.velocity = (target.pose * body.local_center - body.center) / dt;
    body.is_turned = target.turns;
}

}  // namespace

template <int N>
void begin_targets(World<N>& world, double dt) {
    for (auto entry = world.targets.begin(); entry != world.targets.end();) {
        auto& [index, target] = *entry;
        Body<N>& body = world.bodies[index];
        if (std::exchange(body.followed_target, false)) stop(body);
        mark_stale(world, index);
        if (!body.has_target) {
            entry = world.targets.erase(entry);
            continue;
        }
        target.velocity = body.velocity;
        target.angular_velocity = body.angular_velocity;
        if (keeps_own_motion(body, target)) {
            begin_added_move(world, index, target, dt);
        } else {
            begin_whole_move(world, index, target, dt);
        }
        if (!body.is_still()) wake(world, index);
        ++entry;
    }
}

template <int N>
void exempt_moves_from_friction(World<N>& world) {
    for (const auto& entry : world.targets) {
        if (length_squared(world.bodies[entry.first].added_velocity) == 0) continue;
        solid_contacts(world, entry.first, [&](Index contact, double sign, Index other) {
            world.manifolds_of(world.contacts[contact], [&](Index index) {
                exempt_move(world, entry.first, other, float(sign), world.manifolds[index].head);
            });
            invalidate_contact(world, contact);
        });
    }
}

template <int N>
void end_targets(World<N>& world, double dt) {
    for (auto& [index, target] : world.targets) {
        Body<N>& body = world.bodies[index];
        body.has_target = body.is_turned = false;
        if (body.is_kinematic) {
            body.place(target.pose);
            if (length_squared(target.local_center - body.local_center) > 0) {
                shift_center(world, index, target.local_center);
                body.velocity = (body.center - body.previous * body.local_center) / dt;
            }
            body.followed_target = true;
        } else if (keeps_own_motion(body, target)) {
            end_added_move(world, index, target, dt);
        } else {
            body.velocity = target.velocity;
            if (target.turns) body.angular_velocity = target.angular_velocity;
        }
        target.moves = target.turns = false;
        update_proxies(world, index, dt);
    }
}

template <int N>
Target<N>& target_of(State<N>& world, Index index) {
    Target<N>& target = world.targets[index];
    if (!std::exchange(world.bodies[index].has_target, true)) target.moves = target.turns = false;
    return target;
}

TUMBLE_INSTANTIATE(begin_targets, exempt_moves_from_friction, end_targets, target_of);

}  // namespace tumble
