#include "systems/character/controller.h"

#include "base/instantiate.h"
#include "dynamics/bodies.h"
#include "dynamics/events.h"
#include "dynamics/proxies.h"
#include "dynamics/sleep.h"
#include "queries/queries.h"
#include "systems/character/capsule_mover.h"
#include "systems/character/ground.h"

namespace tumble {
namespace {

template <int N>
class CharacterMove {
  public:
    CharacterMove(World<N>& world, Character<N>& character)
        : world_(world),
          character_(character),
          capsule_(world.collider(character.collider).shape->convex),
          mover_(world, character, capsule_) {
        sync(world, world.settings.fixed_delta_time);
    }

    // `carrier` is the platform that causes this move, if any. It is not treated as an obstacle.
    void move(const Vec<N>& displacement, Index carrier = none) {
        if (!(length(displacement) < 2 * largest_coordinate)) return;  // It has run away, and stays put.
        const Vec<N> up = mover_.up, start = mover_.position;
        // The move is split into short legs, so that what it can climb does not depend on its speed. Beyond
        // 2,048 radii the legs cannot be short, and each would query the whole scene, so there are only a
        // few.
        const double wanted = length(displacement) / (capsule_.radius / 2);
        const int legs = wanted < 4096 ? int(wanted) + 1 : 32;
        double rise = dot(displacement, up) / legs;
        Vec<N> across = displacement / legs - up * rise;
        // Where up is not along Y, rounding must not make a level move a jump, or a fall a push.
        const double rounding = abs(up.y) == 1 ? 0 : 1e-6 * length(displacement) / legs;
        if (abs(rise) < rounding) rise = 0;
        if (length(across) < rounding) across = {};
        const bool is_vertical = rounding > 0 && length_squared(across) == 0;
        if (carrier == none) {
            character_.hits.clear();
            character_.flags = 0;
        }
        if (rise > 0) character_.dropping_through = 0;
        std::set<Index> crossed;
        for (int leg = 0; leg < legs; ++leg) {
            const double range = 2 * (length(across) + abs(rise));
            const auto look = [&] {
                mover_.collect_obstacles(range, character_.step_offset + range, carrier);
            };
            look();
            if (leg == 0 && mover_.is_stuck()) {
                const bool may_stay = character_.is_grounded && mover_.only_grazes_walls();
                depenetrate(carrier);
                look();
                // From a steep slope or a wedge, the way out is upwards. Its skin is not worth its footing.
                if (may_stay && !mover_.support(footing())) {
                    mover_.position = start;
                    look();
                }
            }
            mover_.triggers_here([&](Index trigger) { crossed.insert(trigger); });
            if (carrier != none) {
                mover_.slide(across + up * rise, Way::down);
            } else {
                take_leg(across, rise);
            }
        }
        // This also catches NaN, which a skin as large as the scene can cause.
        if (!(length(mover_.position) < largest_coordinate)) {
            mover_.position = start;
            return leave_ground(character_);
        }
        if (carrier == none) {
            record_hits(is_vertical ? Vec<N>{} : rejection(displacement, up));
            record_soft_hits(displacement);
        }
        if (length_squared(mover_.position - start) == 0) return;
        shift_character(world_, character_, mover_.position - start);
        if (crossed.empty()) return;
        // The step reports the triggers that it ends in. The others it has passed right through.
        mover_.triggers_here([&](Index trigger) { crossed.erase(trigger); });
        for (Index trigger : crossed) report_crossing(world_, trigger, character_.collider);
    }

    // One step of walking under gravity.
    void simple_move(Vec<N> velocity, double dt) {
        const Vec<N> up = mover_.up, start = mover_.position;
        const double gained = -gravity_of(world_, character_) * character_.gravity_scale * dt;
        velocity -= up * dot(velocity, up);
        if (length(velocity) * dt < character_.min_move) velocity = {};
        if (!character_.is_grounded) velocity += character_.drift;
        character_.soft.falls = true;
        move((velocity + up * (character_.rise_speed + gained / 2)) * dt);
        character_.rise_speed =
            clamp(character_.rise_speed + gained, -largest_coordinate, largest_coordinate);
        if (character_.rise_speed > 0 ? character_.flags & touched::above : character_.is_grounded)
            character_.rise_speed = 0;
        if (character_.flags & touched::sides) character_.drift = {};
        character_.velocity = (mover_.position - start) / dt;
    }

  private:
    using Way = typename CapsuleMover<N>::Way;
    using CollisionPlane = typename CapsuleMover<N>::CollisionPlane;

    void depenetrate(Index carrier) {
        for (int round = 0; round < 32; ++round) {
            mover_.collect_obstacles(capsule_.radius, 0, carrier);
            if (!mover_.depenetrate(capsule_.radius) || !mover_.is_stuck()) return;
        }
    }

    // The height that steps are measured from.
    double level() const { return max(character_.is_grounded ? ground_level_ : -infinity, mover_.feet()); }

    // The same, before it is known whether it still stands where it did.
    double footing() const {
        return character_.is_grounded ? min(ground_level_, mover_.feet() + capsule_.radius) : mover_.feet();
    }

    // Looks for ground under the capsule, records it, and returns whether there is any.
    bool stand(double from_level) {
        const CollisionPlane* support = mover_.support(from_level);
        leave_ground(character_);
        character_.is_grounded = support != nullptr;
        if (support) {
            character_.ground = support->hit;
            character_.ground.normal = support->surface;
            character_.dropping_through = 0;
            ground_level_ = dot(support->hit.point, mover_.up);
        }
        return support;
    }

    // On a soft body it walks level. The step lets it sink or rise with that, and finds when it has left it.
    void take_soft_leg(const Vec<N>& across) {
        const auto ground = character_.ground;
        if (length_squared(across) > 0) walk(across, true, level());
        if (stand(level())) return;
        character_.is_grounded = true;
        character_.ground = ground;
    }

    void take_leg(const Vec<N>& across, double rise) {
        if (rise <= 0 && stands_on_soft(character_)) return take_soft_leg(across);
        const Vec<N> up = mover_.up;
        const bool was_grounded = character_.is_grounded;  // The ground may since have been lowered.
        stand(footing());
        const bool keeps_to_ground = (was_grounded || character_.is_grounded) && rise <= 0;
        if (rise > 0) mover_.slide(up * rise, Way::down);
        const double from_level = rise > 0 ? mover_.feet() : level();
        const std::size_t hits_before_walk = mover_.hits.size();
        if (length_squared(across) > 0) walk(across, keeps_to_ground, from_level);

        const Vec<N> before = mover_.position;
        if (keeps_to_ground) {
            const std::size_t known = mover_.hits.size();
            mover_.travel(-up, max(character_.step_offset, 2 * length(across)) + character_.skin);
            if (stand(from_level)) return;
            mover_.position = before;
            mover_.hits.resize(known);
        }
        if (rise > 0) {  // It lands if the ground has risen faster, and has blocked its way.
            const auto is_ground = [&](const auto& hit) {
                return dot(hit.normal, up) >= character_.min_ground_up;
            };
            const auto first = mover_.hits.begin() + min(hits_before_walk, mover_.hits.size());
            if (std::any_of(first, mover_.hits.end(), is_ground)) return void(stand(mover_.feet()));
            return leave_ground(character_);
        }
        if (rise == 0) return void(stand(from_level));
        const double left = mover_.travel(-up, -rise);
        if (stand(max(from_level, mover_.feet())) || left <= 0) return;
        const double height = dot(mover_.position, up);
        const std::size_t known = mover_.hits.size();
        mover_.slide(-up * left, Way::down);
        if (stand(mover_.feet()) || mover_.hits.size() == known) return;
        character_.ground = mover_.hits.back();
        // It is wedged between steep slopes if it sinks far less than it would on the gentlest unwalkable
        // one.
        const double least_share = max(1 - character_.min_ground_up * character_.min_ground_up, 0.01);
        character_.is_grounded = height - dot(mover_.position, up) < 0.1 * least_share * left;
        if (character_.is_grounded) {
            character_.ground.normal = up;
            ground_level_ = mover_.feet();
        }
    }

    // Walks along `across`. If it is blocked, it tries again a step higher, and keeps that if it lands on a
    // step.
    void walk(const Vec<N>& across, bool may_step, double from_level) {
        const Vec<N> start = mover_.position, up = mover_.up;
        const auto progress = [&] { return dot(mover_.position - start, unit(across)); };
        mover_.slide(across, Way::across);
        const double plain = progress(), enough = min(mover_.tolerance(), 0.01 * length(across));
        if (!may_step || character_.step_offset <= 0 || plain > length(across) - enough) return;
        const Vec<N> blocked = std::exchange(mover_.position, start);
        std::vector<typename CapsuleMover<N>::Hit> hits = std::exchange(mover_.hits, {});
        const double lift = character_.step_offset + max(from_level - mover_.feet(), 0.0);
        const double lifted = lift - mover_.travel(up, lift);
        mover_.hits.clear();
        mover_.slide(across, Way::across);
        mover_.travel(-up, lifted + length(across) + character_.skin);
        const CollisionPlane* support = mover_.support(from_level);
        const bool is_low = support && dot(support->hit.point, up) - from_level <=
                                           character_.step_offset + mover_.tolerance();
        if (!is_low || progress() < plain + enough) {
            mover_.position = blocked;
            mover_.hits = std::move(hits);
        }
    }

    // Records the move's hits and collision flags, and the pushes that the next step will apply.
    void record_hits(const Vec<N>& across) {
        if (character_.is_grounded) character_.flags |= touched::below;
        // A body that just keeps pace with it blocks nothing, yet must still be pushed.
        mover_.find_planes(character_.skin / 2);
        for (const CollisionPlane& plane : mover_.planes) {
            if (plane.clearance < character_.skin / 2 && dot(plane.hit.normal, across) < 0 &&
                world_.is_dynamic(world_.collider(plane.hit.collider).body))
                mover_.hits.push_back(plane.hit);
        }
        for (const auto& hit : mover_.hits) {
            const double upward = dot(hit.normal, mover_.up);
            const bool is_ground = upward >= character_.min_ground_up - 1e-6 ||
                                   (character_.is_grounded && upward > 0.01 &&
                                    length(hit.point - character_.ground.point) < character_.skin);
            character_.flags |= is_ground ? touched::below : upward < -0.1 ? touched::above : touched::sides;
            const auto is_same = [&](const auto& other) {
                return other.id == hit.id && dot(other.normal, hit.normal) > 0.99;
            };
            if (std::ranges::any_of(character_.hits, is_same)) continue;
            character_.hits.push_back(hit);
            if (is_ground || !world_.is_dynamic(world_.collider(hit.collider).body)) continue;
            double distance = max(-dot(across, unit(hit.normal - mover_.up * upward)), 0.0);
            std::erase_if(character_.pushes, [&](const auto& push) {
                if (push.hit.id == hit.id) distance += push.distance;
                return push.hit.id == hit.id;
            });
            character_.pushes.push_back({hit, distance});
        }
    }

    // A move goes through soft bodies, so these are the ones that the last step has met.
    void record_soft_hits(const Vec<N>& displacement) {
        if (stands_on_soft(character_)) character_.hits.push_back(character_.ground);
        const auto& obstacle = character_.soft.obstacle;
        if (!obstacle.id || dot(obstacle.normal, displacement) >= 0) return;
        character_.flags |= dot(obstacle.normal, mover_.up) < -0.5 ? touched::above : touched::sides;
        character_.hits.push_back(obstacle);
    }

    World<N>& world_;
    Character<N>& character_;
    const Convex<N>& capsule_;
    CapsuleMover<N> mover_;
    double ground_level_ = dot(character_.ground.point, mover_.up);
};

template <int N, class Visit>
void active_characters(World<N>& world, Visit visit) {
    for (auto& [body, character] : world.systems.template get<CharacterSystem<N>>().records) {
        if (world.collider(character.collider).is_active()) visit(body, character);
    }
}

// Where the capsule's straight side lies along a face, the hit may be anywhere on it, and the push acts where
// it tips the body least: inertia resists at the centre of mass, and friction at the floor.
template <int N>
Vec<N> center_of_push(const World<N>& world, const Character<N>& character, const Collider<N>& pushed,
                      const Vec<N>& hit, double inertia_share) {
    const Convex<N>& capsule = world.collider(character.collider).shape->convex;
    const Vec<N> up = up_of(world, character), middle = capsule_pose(world, character).position;
    const double top = highest(capsule, y_axis<N>), side = top - capsule.radius;
    const double best = -top + (dot(world.bodies[pushed.body].center - middle, up) + top) * inertia_share;
    const Vec<N> point = hit + up * (clamp(best, -side, side) - dot(hit - middle, up));
    return closest_point_on(pushed, point, character.skin).distance <= character.skin ? point : hit;
}

// Adds a force without lead compensation (dynamics/forces.h), which would move the body away from the
// character.
template <int N>
void add_steady_force(World<N>& world, Index index, const Vec<N>& force, const Vec<N>& point) {
    if (length_squared(force) == 0) return;
    wake(world, index);
    Body<N>& body = world.bodies[index];
    body.steady_acceleration += as<float>(force) * body.inverse_mass;
    body.steady_torque += as<float>(cross(point - body.center, force));
}

// Its weight for each kilogram. N/kg
template <int N>
Vec<N> weight_of(const State<N>& world, const Character<N>& character) {
    if (!has_own_up(character) && character.gravity < 0) return world.settings.gravity;
    return up_of(world, character) * -gravity_of(world, character);
}

// Moves and turns it as its platform has moved and turned in this step.
template <int N>
void ride(World<N>& world, Index index, Character<N>& character, const Collider<N>& floor, double dt) {
    const Vec<N> up = up_of(world, character);
    Vec<N> shift = floor.pose.rotation * as<double>(floor.surface_velocity) * dt;
    if constexpr (N == 2) {
        const Vec2 normal = character.ground.normal;
        if (floor.tangent_speed != 0) shift += Vec2{normal.y, -normal.x} * (floor.tangent_speed * dt);
    }
    shift += last_shift(world, floor.body, character.ground.point);
    character.drift = rejection(shift / dt, up);
    if (length_squared(shift) > 0) CharacterMove<N>(world, character).move(shift, floor.body);
    character.ground.point += shift;
    if constexpr (N == 3) {
        const double yaw = dot(as<double>(world.bodies[floor.body].turn), up);
        if (!world.graph.is_awake(floor.body) || yaw == 0) return;
        Body<N>& body = world.bodies[index];
        body.place({body.pose.position, unit(rotation_by(up * yaw) * body.pose.rotation)});
        mark_stale(world, index);
    }
}

}  // namespace

template <int N>
bool keep_upright(World<N>& world, const Character<N>& character) {
    Collider<N>& own = world.collider(character.collider);
    const Rotation<N>& facing = world.bodies[own.body].pose.rotation;
    const Vec<N> axis = axis_of(world, character);
    if (dot(facing * (own.local.rotation * y_axis<N>), axis) > 1 - 1e-12) return false;
    own.local.rotation = inverse(facing) * shortest_arc(y_axis<N>, axis);
    mark_stale(world, own.body);
    return true;
}

template <int N>
void align_capsule(World<N>& world, const Character<N>& character) {
    if (!has_own_up(character) && axis_of(world, character).y == 1) return;
    if (keep_upright(world, character)) body_changed(world, world.collider(character.collider).body);
}

template <int N>
void change_up(World<N>& world, Character<N>& character, const Vec<N>& up) {
    const Collider<N>& own = world.collider(character.collider);
    Body<N>& body = world.bodies[own.body];
    const Vec<N> from = up_of(world, character);
    const Vec<N> head =
        body.pose.rotation * (own.local.rotation * y_axis<N>)*dot(axis_of(world, character), from);
    character.up = up;
    const Vec<N> to = up_of(world, character);
    const Rotation<N> turn = shortest_arc(from, to);
    character.drift = turn * character.drift;
    // A script may have turned the body that way already.
    if (length_squared(head - from) < length_squared(head - to)) {
        const Pose<N> previous = body.previous;  // Kept, so that it is still drawn between steps.
        const Rotation<N> facing = unit(turn * body.pose.rotation);
        const Vec<N> origin = center_of(world, character) - facing * own.local.position;
        const bool has_target = body.has_target;
        character.settled_position += origin - body.pose.position;
        teleport(world, own.body, {origin, facing});
        body.previous = previous;
        body.has_target = has_target;
    }
    keep_upright(world, character);
    body_changed(world, own.body);
}

template <int N>
void shift_character(World<N>& world, const Character<N>& character, const Vec<N>& shift) {
    const Index body = world.collider(character.collider).body;
    const Pose<N> pose = world.bodies[body].pose;
    teleport(world, body, {pose.position + shift, pose.rotation});
}

template <int N>
void leave_ground(Character<N>& character) {
    character.is_grounded = false;
    character.ground.id = 0;
}

template <int N>
void place_character(World<N>& world, Index body, Character<N>& character, const Vec<N>& position) {
    const Rotation<N> facing = world.bodies[body].pose.rotation;
    character.settled_position = position - facing * world.collider(character.collider).local.position;
    teleport(world, body, {character.settled_position, facing});
    leave_ground(character);
    character.dropping_through = 0;
    character.rise_speed = 0;
    character.drift = character.knock_velocity = {};
    character.is_thrown = false;
    character.soft = {};
}

template <int N>
void move_character(World<N>& world, Character<N>& character, const Vec<N>& displacement) {
    character.soft.falls = false;
    CharacterMove<N>(world, character)
        .move(length(displacement) < character.min_move ? Vec<N>{} : displacement);
}

template <int N>
void displace_character(World<N>& world, Character<N>& character, const Vec<N>& shift) {
    CharacterMove<N>(world, character).move(shift, world.collider(character.collider).body);
    settle_character(world, character);
}

template <int N>
void settle_character(World<N>& world, Character<N>& character) {
    auto kept = std::pair(character.flags, character.hits);
    CharacterMove<N>(world, character).move({});
    std::tie(character.flags, character.hits) = std::move(kept);
}

template <int N>
void walk_character(World<N>& world, Character<N>& character, const Vec<N>& velocity, double dt) {
    CharacterMove<N>(world, character).simple_move(velocity, dt);
}

template <int N>
const Collider<N>* collider_of(const State<N>& world, const typename Character<N>::Hit& hit) {
    return hit.id && world.collider(hit.collider).id == hit.id ? &world.collider(hit.collider) : nullptr;
}

template <int N>
const Collider<N>* floor_of(const State<N>& world, const Character<N>& character) {
    return character.is_grounded ? collider_of(world, character.ground) : nullptr;
}

template <int N>
bool has_room(World<N>& world, const Character<N>& character, const Convex<N>& capsule) {
    expose_edits_to_queries(world);
    const Convex<N>& now = world.collider(character.collider).shape->convex;
    CapsuleMover<N> mover(world, character, capsule);
    const double growth = highest(capsule, y_axis<N>) - highest(now, y_axis<N>);
    mover.position += mover.up * growth;
    mover.collect_obstacles(0, 0);
    mover.find_planes(0);
    return (growth <= 0 && capsule.radius <= now.radius) ||
           std::ranges::all_of(mover.planes,
                               [&](const auto& plane) { return plane.clearance > -character.skin; });
}

template <int N>
void move_characters(World<N>& world, double dt) {
    active_characters(world, [&](Index, Character<N>& character) {
        align_capsule(world, character);  // Gravity may have turned.
        if (character.walks) CharacterMove<N>(world, character).simple_move(character.desired_velocity, dt);
        for (const auto& [hit, distance] : std::exchange(character.pushes, {})) {
            const Collider<N>* other = collider_of(world, hit);
            if (!other || !world.is_dynamic(other->body)) continue;
            const Body<N>& body = world.bodies[other->body];
            const Vec<N> way = unit(rejection(-hit.normal, up_of(world, character)));
            // Friction will absorb some of the push, and all of a slow one.
            const double friction = other->material.static_friction * length(weight_of(world, character));
            const double speeding = clamp(distance / dt - dot(body.velocity, way), 0,
                                          max(character.push_force / body.mass - friction, 0.0) * dt);
            const double inertia_share = friction > 0 ? speeding / (speeding + friction * dt) : 1;
            const Vec<N> point = center_of_push(world, character, *other, hit.point, inertia_share);
            const Angular<N> lever = cross(point - body.center, way);
            const double mass =
                inverse_or_zero(1 / body.mass + dot(lever, body.world_inverse_inertia() * lever));
            const double lag = distance / dt - dot(body.velocity_at(point), way);
            const double wanted = distance > 0 ? mass * lag / dt + body.mass * friction : 0;
            add_steady_force(world, other->body, way * clamp(wanted, 0, character.push_force), point);
        }
        const Collider<N>* floor = floor_of(world, character);
        if (floor && world.is_dynamic(floor->body)) {
            // A crate could not bear a hundred times its own weight without sinking into the floor.
            const double mass = min(character.mass, 4 * world.bodies[floor->body].mass);
            add_steady_force(world, floor->body, weight_of(world, character) * mass, character.ground.point);
        }
    });
}

template <int N>
void carry_characters(World<N>& world, const std::vector<Release<N>>& released, double dt) {
    active_characters(world, [&](Index index, Character<N>& character) {
        Body<N>& body = world.bodies[index];
        const Rotation<N> facing = body.pose.rotation;
        const Collider<N>* floor = floor_of(world, character);
        if (floor && std::ranges::find(released, index, &Release<N>::index) == released.end())
            ride(world, index, character, *floor, dt);
        keep_upright(world, character);
        sync(world, dt);
        const auto& broad = world.space.broad_phase;
        bool is_disturbed = false;
        broad.overlapping(broad.moving, none, broad.box(character.collider), [&](Index other) {
            const Index owner = world.collider(other).body;
            is_disturbed |= world.graph.is_awake(owner) && !world.bodies[owner].is_still();
        });
        if (is_disturbed) settle_character(world, character);
        const Vec<N> from = std::exchange(character.settled_position, body.pose.position);
        character.velocity = (body.pose.position - from) / dt;
        // Kept awake, because a sleeping body is not interpolated.
        if (length_squared(character.velocity) > 0) {
            body.previous = {from, facing};
            body.sleep_timer = 0;
        }
    });
    sync(world, dt);
}

TUMBLE_INSTANTIATE(keep_upright, align_capsule, change_up, shift_character, leave_ground, place_character,
                   move_character, displace_character, settle_character, walk_character, collider_of,
                   floor_of, has_room, move_characters, carry_characters);

}  // namespace tumble
