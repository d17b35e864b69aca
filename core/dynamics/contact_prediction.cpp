#include "dynamics/contact_prediction.h"

#include "base/instantiate.h"
#include "dynamics/contacts.h"
#include "dynamics/joint_kinematics.h"
#include "dynamics/margins.h"
#include "dynamics/paths.h"
#include "dynamics/proxies.h"
#include "queries/queries.h"

namespace tumble {
namespace {

// How far the drives of one of the joint's coordinates can take it within the step, beyond its present
// motion. m or rad
template <int N>
double drive_travel(const State<N>& world, Index index, int c, const Body<N>& body, double dt) {
    const Joint<N>& joint = world.joints[index];
    const std::uint8_t features = world.joint_kinds[joint.kind].features[c];
    if (!(features & (feature::spring | feature::motor))) return 0;
    const CoordinateSettings& s = world.joint_blocks[index].settings[c];
    const CoordinateValue now = read_coordinate(world, joint, c);
    const double per_force =
        (coordinate::is_angle(c) ? upper_bound(as<double>(body.inverse_inertia)) : 1 / body.mass) * dt * dt /
        2;
    const auto within_limits = [&](double travel, double direction) {
        if (!(features & feature::hard_limits)) return travel;
        return min(travel, max(direction > 0 ? s.high - now.value : now.value - s.low, 0.0));
    };
    const double error = s.target - now.value, lag = s.motor_speed - now.rate;
    const double of_spring =
        min(min(s.stiffness * abs(error), double(s.spring_cap)) * per_force, 2 * abs(error));
    return within_limits(of_spring, error) + within_limits(min(s.motor_cap * per_force, abs(lag) * dt), lag);
}

// How far the joint's drives can take a point of the body within the step, beyond its present motion. m
template <int N>
double stroke_of(const State<N>& world, Index index, const Body<N>& body, double dt) {
    double longest = 0;
    for (int c = 0; c < coordinate::cone; ++c) {
        const double arm = coordinate::is_angle(c) ? 2 * body.extent : 1;
        longest = max(longest, drive_travel(world, index, c, body, dt) * arm);
    }
    return min(longest, tuning::drive_reach * world.space.metre);
}

// Whether the first thing that the collider would hit along `motion` is an articulated body.
template <int N>
bool heads_for_articulated(const State<N>& world, const Collider<N>& collider, const Vec<N>& motion) {
    const auto first_hit = [&](bool articulated, double distance) {
        Filter filter;
        filter.admits_also = [&](Index index) {
            const Collider<N>& other = world.collider(index);
            return is_articulated(world, other.body) == articulated && should_collide(world, collider, other);
        };
        return shape_cast(world.space, filter, *collider.shape, collider.pose.rotation,
                          Ray<N>{collider.pose.position, unit(motion), distance}, !articulated);
    };
    const Hit<N> target = first_hit(true, length(motion));
    return target.collider && !first_hit(false, target.distance).collider;
}

// The body's predicted path through the coming step. A jointed body whose velocity has been turning with it
// continues about its screw axis. The centre of any other body, such as a wheel, moves in a straight line.
template <int N>
Sweep<N> predicted_path(const Body<N>& body, double dt) {
    Sweep<N> path = straight_path(body, dt);
    const Vec<N> before = as<double>(body.previous_velocity);
    const Vec<N> turned = rotation_by(as<double>(body.turn)) * before;
    if (body.first_joint == none ||
        length_squared(body.velocity - turned) >= length_squared(body.velocity - before))
        return path;
    const Vec<N> to_axis =
        cross(body.angular_velocity, body.velocity) / length_squared(body.angular_velocity);
    path.center += to_axis;
    path.move = body.velocity_at(path.center) * dt;
    path.local_center = to_local(body.pose, path.center);
    path.rotation_radius += length(to_axis);
    return path;
}

}  // namespace

template <int N>
void predict_drive_travel(State<N>& world, double dt) {
    if (world.joints.count() == 0) return;
    for (const GraphEdge& edge : world.graph.edges) {
        if (!edge.is_joint() || (edge.a_is_dynamic && edge.b_is_dynamic)) continue;
        const Index index = edge.a_is_dynamic ? edge.a : edge.b;
        Body<N>& body = world.bodies[index];
        if (body.detection == Detection::discrete) continue;
        if (std::ranges::any_of(world.systems, [&](const auto& system) { return system->drives(index); }))
            continue;
        const double stroke = stroke_of(world, edge.id, body, dt);
        if (stroke <= max(double(body.stroke), margins_for(body.inner_radius, world.space.metre).margin / 2))
            continue;
        body.stroke = float(stroke);
        mark_stale(world, index);
    }
}

template <int N>
double drive_turn(const State<N>& world, Index index, double dt) {
    const Body<N>& body = world.bodies[index];
    if (body.stroke == 0) return 0;
    double widest = 0;
    world.joints_of(index, [&](Index id) {
        const Joint<N>& joint = world.joints[id];
        if (joint.edge == none || (joint.is_dynamic[0] && joint.is_dynamic[1])) return;
        for (int c = coordinate::twist; c < coordinate::radial; ++c)
            widest = max(widest, drive_travel(world, id, c, body, dt));
    });
    return widest;
}

template <int N>
void predict_impacts(State<N>& world, double dt) {
    if (world.joints.count() == 0) return;
    std::vector<Index> impactors;
    for (Index index : world.graph.awake) {
        const Body<N>& body = world.bodies[index];
        const double limit = look_ahead_limit(body, world.space.metre) / dt;
        if (length_squared(body.velocity) <= limit * limit) continue;
        if (body.is_kinematic || body.detection == Detection::discrete) continue;
        world.colliders_of(index, [&](Index c) {
            const Collider<N>& collider = world.collider(c);
            if (collider.is_active() && !collider.is_trigger &&
                heads_for_articulated(world, collider, body.velocity * dt))
                impactors.push_back(c);
        });
    }
    BroadPhase<N>& broad = world.space.broad_phase;
    for (Index c : impactors)
        broad.move(c,
                   round_out(widen(broad.box(c)).swept(world.bodies[world.collider(c).body].velocity * dt)));
}

template <int N>
Vec<N> motion_to_impact(const State<N>& world, const Collider<N>& a, const Collider<N>& b, double slop,
                        double dt) {
    const Sweep<N> of_a = predicted_path(world.bodies[a.body], dt),
                   of_b = predicted_path(world.bodies[b.body], dt);
    const RelativeSweep<N> relative({*a.shape, a.local, of_a}, {*b.shape, b.local, of_b}, 0);
    const auto always = [](const auto&...) { return true; };
    const Impact<N> impact = relative.first_impact(1, tuning::graze_depth * slop, always, always);
    if (!(impact.time <= 1)) return {};
    const Vec<N> center = impact.gap.point + impact.gap.normal * b.shape->convex.radius;  // Of b's curvature.
    const Vec<N> start = relative.from.apply(relative(impact.time).unapply(center));
    return a.pose.rotation * (center - start) * tuning::stride_overrun;
}

template <int N>
bool swings_clear(const State<N>& world, const Collider<N>& a, const Collider<N>& b, double travel,
                  double slop) {
    const auto pivot = pivot_of(world, b.body);
    if (!pivot) return false;
    const Body<N>& body = world.bodies[b.body];
    const Joint<N>& joint = world.joints[body.first_joint];
    const double widest = min(travel / body.rotation_radius, pi);
    double low = -widest, high = widest;
    if (world.joint_kinds[joint.kind].features[coordinate::twist] & feature::hard_limits) {
        const CoordinateSettings& limits = world.joint_blocks[body.first_joint].settings[coordinate::twist];
        const double now = read_coordinate(world, joint, coordinate::twist).value;
        low = clamp(limits.low - now, low, 0);
        high = clamp(limits.high - now, 0, high);
    }
    const Angular<N> axis = twist_axis(world, joint) * (joint.bodies[1] == b.body ? 1.0 : -1.0);
    const Sweep<N> still{.center = a.pose.position, .rotation = a.pose.rotation};
    const Pose<N> origin{};
    const auto always = [](const auto&...) { return true; };
    bool touches = false;
    const auto is_apart = [&](const auto&, const auto&, const Distance<N>& start) {
        touches |= start.distance <= slop;
        return !touches;
    };
    return std::ranges::none_of(std::array{low, high}, [&](double angle) {
        const Sweep<N> arc{.center = pivot->anchor,
                           .rotation = body.pose.rotation,
                           .turn = axis * angle,
                           .local_center = to_local(body.pose, pivot->anchor),
                           .rotation_radius = body.rotation_radius + length(pivot->anchor - body.center)};
        const RelativeSweep<N> relative({*a.shape, origin, still}, {*b.shape, b.local, arc}, 0);
        return relative.first_impact(1, tuning::graze_depth * slop, is_apart, always).time <= 1 || touches;
    });
}

TUMBLE_INSTANTIATE(predict_drive_travel, drive_turn, predict_impacts, motion_to_impact, swings_clear);

}  // namespace tumble
