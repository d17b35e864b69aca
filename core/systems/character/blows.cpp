#include "systems/character/blows.h"

#include "base/instantiate.h"
#include "base/tuning.h"
#include "systems/character/capsule_mover.h"
#include "systems/character/controller.h"
#include "systems/character/ground.h"

namespace tumble {
namespace {

// The speed of the body's fastest point, at most. m/s
template <int N>
double top_speed(const Body<N>& body) {
    return length(body.velocity) + length(body.angular_velocity) * body.rotation_radius;
}

// The impulse against which it stands firm. N·s
template <int N>
double firm_impulse(const Character<N>& character) {
    return mass_in_blows(character) * character.knock_threshold;
}

template <int N>
Index body_under(const State<N>& world, const Character<N>& character) {
    const Collider<N>* floor = floor_of(world, character);
    return floor ? floor->body : none;
}

// The body's effective mass at a point, along a unit vector. kg
template <int N>
double effective_mass(const Body<N>& body, const Vec<N>& point, const Vec<N>& way) {
    const Angular<N> lever = cross(point - body.center, way);
    const double inverse =
        dot(way, way * as<double>(body.inverse_mass)) + dot(lever, body.world_inverse_inertia() * lever);
    return inverse > 0 ? 1 / inverse : infinity;
}

// The momentum along `way`, relative to a frame that moves at `frame`, of the bodies that back this one up
// through joints and contacts, as a car does its bumper or a crate that it shoves. N·s
template <int N>
double momentum_behind(const State<N>& world, Index first, const Vec<N>& way, const Vec<N>& frame) {
    std::vector<Index> found{first};
    const auto admit = [&](Index body) {
        if (found.size() < tuning::most_backing_bodies && world.is_dynamic(body) &&
            std::ranges::find(found, body) == found.end())
            found.push_back(body);
    };
    double momentum = 0;
    for (std::size_t i = 0; i < found.size(); ++i) {
        const Body<N>& body = world.bodies[found[i]];
        if (const double speed = dot(body.velocity - frame, way); i > 0 && speed > 0)
            momentum += body.mass * speed;
        world.joints_of(found[i], [&](Index joint) {
            for (Index end : world.joints[joint].bodies) admit(end);
        });
        contacts_of_body(world, found[i], [&](Index index) {
            const Contact<N>& contact = world.contacts[index];
            if (contact.first_manifold == none) return;
            for (const auto& side : contact.sides) admit(world.collider(side.collider).body);
        });
    }
    return momentum;
}

// Whether something that can pass on a blow may lie between the capsule and a point of the striker.
template <int N>
bool has_relay(const State<N>& world, const Character<N>& character, Index striker, const Vec<N>& point) {
    const Collider<N>& own = world.collider(character.collider);
    const Index floor = body_under(world, character);
    const Bounds<N> between =
        own.shape->bounds(frame_of(capsule_pose(world, character))).joined(Bounds<N>{point, point});
    bool is_found = false;
    colliders_near(world, own, between, [&](Index, const Collider<N>& other) {
        if (other.is_trigger || other.body == striker || other.body == floor) return;
        is_found |= world.is_dynamic(other.body) || find_record<CharacterSystem<N>>(world, other.body);
    });
    return is_found;
}

// Whether it stands with its back to something that cannot yield.
template <int N>
bool is_pinned(const State<N>& world, const Character<N>& character, const Vec<N>& way) {
    CapsuleMover<N> mover(world, character, world.collider(character.collider).shape->convex);
    mover.collect_obstacles(character.skin, 0);
    mover.find_planes(character.skin / 2);
    return std::ranges::any_of(mover.planes, [&](const auto& plane) {
        const Index body = world.collider(plane.hit.collider).body;
        return -dot(plane.hit.normal, way) > tuning::pinning_wall && !world.is_dynamic(body) &&
               !find_record<CharacterSystem<N>>(world, body);
    });
}

}  // namespace

template <int N>
double mass_in_blows(const Character<N>& character) {
    return character.mass < range::mass.low ? Character<N>{}.mass : character.mass;
}

template <int N>
Vec<N> ground_velocity(const State<N>& world, const Character<N>& character) {
    const Collider<N>* floor = floor_of(world, character);
    if (!floor) return {};
    return world.bodies[floor->body].velocity_at(character.ground.point) +
           floor->pose.rotation * as<double>(floor->surface_velocity);
}

template <int N>
Strikers<N>::Strikers(const State<N>& world, double dt)
    // The last substep already brakes for a gap that the one after it would close.
    : world_(world), look_ahead_(dt * (1 + 1.0 / world.settings.substeps)) {
    for (Index index : world.graph.awake) {
        const Body<N>& body = world.bodies[index];
        if (body.is_kinematic || top_speed(body) < tuning::least_blow_speed * world.space.metre) continue;
        has_any_ = true;
        if (travel_of(body) > tuning::striker_search * world.space.metre) fast_.push_back(index);
    }
}

template <int N>
double Strikers<N>::travel_of(const Body<N>& body) const {
    return top_speed(body) * look_ahead_ + tuning::contact_margin * world_.space.metre;
}

template <int N>
Vec<N> Strikers<N>::threat_to(const Character<N>& character) const {
    if (!has_any_) return {};
    const Collider<N>& own = world_.collider(character.collider);
    const Pose<N> pose = capsule_pose(world_, character);
    const double metre = world_.space.metre;
    const Bounds<N> near = own.shape->bounds(frame_of(pose)).grown(tuning::relay_reach * metre);
    Vec<N> farthest{};
    const auto consider = [&](Index index) {
        const Collider<N>& other = world_.collider(index);
        if (!world_.is_dynamic(other.body)) return;
        const double travel = travel_of(world_.bodies[other.body]);
        if (travel <= length(farthest)) return;
        if (const Vec<N> way = blow_of(other, character); length_squared(way) > 0) farthest = way * travel;
    };
    const auto& broad = world_.space.broad_phase;
    broad.overlapping(broad.moving, none, round_out(near.grown(tuning::striker_search * metre)), consider);
    for (Index index : fast_) {
        const Body<N>& body = world_.bodies[index];
        if (near.grown(body.extent + travel_of(body)).contains(Bounds<N>{body.center, body.center}))
            world_.colliders_of(index, consider);
    }
    return farthest;
}

template <int N>
Vec<N> Strikers<N>::blow_of(const Collider<N>& other, const Character<N>& character) const {
    const Collider<N>& own = world_.collider(character.collider);
    const Body<N>& body = world_.bodies[other.body];
    const double metre = world_.space.metre, least_speed = tuning::least_blow_speed * metre;
    if (top_speed(body) < least_speed || other.is_trigger || other.is_one_way ||
        other.body == body_under(world_, character) || !should_collide(world_, own, other))
        return {};
    const Vec<N> up = up_of(world_, character);
    const Vec<N> carried = character.is_grounded ? ground_velocity(world_, character) : character.drift;
    const bool may_be_heavy =
        body.first_joint != none || body.mass * top_speed(body) > firm_impulse(character);
    const double relayed = may_be_heavy ? tuning::relay_reach * metre : 0, range = travel_of(body) + relayed;
    const Frame<N> frame = frame_of(other.pose);
    const Frame<N> own_in_it = frame_of(to_local(other.pose, capsule_pose(world_, character)));
    Vec<N> blow{};
    const auto consider = [&](auto& piece, Index, auto& capsule, Index) {
        if (length_squared(blow) > 0) return;
        const Distance<N> found = signed_distance<N>(piece, capsule, own_in_it, {}, range);
        if (found.distance > range) return;
        const Vec<N> normal = frame.rotate(found.normal), point = frame.apply(found.point);
        const Vec<N> velocity = body.velocity_at(point);
        // What rises under its feet is a platform, and the ground takes what falls on its head.
        const bool is_underfoot = dot(normal, up) >= character.min_ground_up;
        const Vec<N> way = is_underfoot || character.is_grounded ? rejection(normal, up) : normal;
        const double approach = dot(velocity - carried, is_underfoot ? way : normal);
        const double gap = found.distance - dot(velocity, normal) * look_ahead_ - tuning::slop * metre;
        if (approach < least_speed || gap > relayed) return;
        const double impulse = effective_mass(body, point, normal) * approach +
                               momentum_behind(world_, other.body, normal, carried);
        if (impulse * length(way) <= firm_impulse(character)) return;
        if (gap <= 0 || has_relay(world_, character, other.body, point)) blow = unit(velocity);
    };
    piece_pairs<N>(*other.shape, *own.shape, own_in_it, {}, range, consider);
    return blow;
}

template <int N>
bool is_overpowered(const State<N>& world, const Character<N>& character) {
    const Index floor = body_under(world, character);
    Vec<N> impulse{};
    world.contacts_of(character.collider, [&](Index index) {
        const Contact<N>& contact = world.contacts[index];
        // The first two steps of a touch hold its impact, which has been judged as a blow.
        if (!contact.is_reported || world.steps - contact.entered < 3) return;
        if (const Index body = world.collider(contact.b()).body; body == floor || !world.graph.is_awake(body))
            return;
        world.manifolds_of(contact, [&](Index m) {
            const Manifold<N>& manifold = world.manifolds[m];
            for (int i = 0; i < manifold.count(); ++i)
                impulse -= as<double>(manifold.head.normal * manifold.impulse[i]);
        });
    });
    if (length_squared(impulse) == 0) return false;
    const Vec<N> across = rejection(impulse, up_of(world, character));
    return length(across) / world.last_dt > firm_impulse(character) / tuning::bracing_time &&
           !is_pinned(world, character, unit(across));
}

template class Strikers<2>;
template class Strikers<3>;

TUMBLE_INSTANTIATE(mass_in_blows, ground_velocity, is_overpowered);

}  // namespace tumble
