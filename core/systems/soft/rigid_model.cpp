// The rows are solved for velocities by warm-started Gauss-Seidel. Errors of position are pushed out apart
// from that, which adds no energy.
#include "systems/soft/rigid_model.h"

#include <numeric>

#include "base/union_find.h"
#include "dynamics/contacts.h"
#include "dynamics/forces.h"
#include "dynamics/joint_kinematics.h"
#include "dynamics/workspace.h"
#include "solver/joint_geometry.h"
#include "systems/soft/tuning.h"

namespace tumble::soft {
namespace {

// The free rotation of a body's principal axes, which begins as `turn` would. The energy is split into that
// of a ball with the middle moment of inertia and a rest about each other axis, whose motions are exact
// (Touma and Wisdom).
Quat turn_freely(Quat axes, const Vec3& moments, const Vec3& turn) {
    const Vec3 momentum = axes * (inverse(axes) * turn * moments);
    const double middle = moments.x + moments.y + moments.z - largest(moments) - smallest(moments);
    for (const int k : {0, 1, 2, 1, 0}) {
        Vec3 rest{};
        rest[k] = (inverse(axes) * momentum)[k] * (1 / moments[k] - 1 / middle) * (k == 2 ? 1 : 0.5);
        axes = axes * rotation_by(rest);
    }
    return unit(rotation_by(momentum / middle) * axes);
}

}  // namespace

template <int N>
Index RigidModel<N>::add_proxy(Index index, bool is_free) {
    const auto [place, is_new] = places_.try_emplace(index, Index(proxies.size()));
    if (!is_new) return place->second;
    Proxy& proxy = proxies.emplace_back();
    Detail& detail = details_.emplace_back(Detail{index});
    if (index == ground) return place->second;
    const Body<N>& body = world_->bodies[index];
    proxy.center = packed(body.center - origin_);
    proxy.velocity = {packed(body.velocity), packed(body.angular_velocity)};
    proxy.is_dynamic = is_free && !body.is_kinematic;
    detail.rotation = body.pose.rotation;
    if (proxy.is_dynamic) {
        const FreeMotion<N> free = free_motion(*world_, body, dt_);
        proxy.velocity = {packed(free.velocity), packed(free.angular_velocity)};
        proxy.inverse_mass = packed(body.inverse_mass);
        detail.acceleration = {packed(free.acceleration), packed(free.angular_acceleration)};
        detail.torque = packed(free.torque);
        update_inertia(place->second);
    } else if (const auto found = seen_->find(index); found != seen_->end()) {
        const Vec<N> from = found->second * body.local_center;
        proxy.center = packed(from - origin_);
        proxy.velocity.linear += packed((body.center - from) / dt_);
        proxy.velocity.angular +=
            packed(rotation_vector(body.pose.rotation * inverse(found->second.rotation)) / dt_);
        detail.rotation = found->second.rotation;
    }
    return place->second;
}

template <int N>
void RigidModel<N>::update_inertia(Index index) {
    Proxy& proxy = proxies[index];
    const Inertia<N> tensor =
        rotated_tensor(details_[index].rotation, as<double>(world_->bodies[body_of(index)].inverse_inertia));
    for (int k = N == 3 ? 0 : 2; k < 3; ++k) {
        Float4 axis{};
        axis[k] = 1;
        proxy.inverse_inertia[k] = packed(tensor * unpacked_angular<N>(axis));
    }
    proxy.inertia_bound = float(upper_bound(tensor));
}

template <int N>
void RigidModel<N>::add_contact(const Manifold<N>& manifold, Index a, Index b) {
    const Vec<N> normal = as<double>(manifold.head.normal), tangent = perpendicular(normal);
    const float load = std::accumulate(manifold.force, manifold.force + manifold.count(), 0.0f);
    for (int i = 0; i < manifold.count(); ++i) {
        const Float4 arm_b = packed(manifold.points[i].arm), arm_a = arm_b + packed(manifold.head.offset);
        const auto add = [&](typename Row::Role role, Float4 way) -> Row& {
            return rows_.emplace_back(
                Row{role, a, b, {-way, -cross3(arm_a, way)}, {way, cross3(arm_b, way)}});
        };
        const Index first = Index(rows_.size());
        Row& stop = add(Row::stop, packed(normal));
        stop.value = max(manifold.points[i].separation, 0.0f);
        stop.impulse = manifold.force[i] * h_;
        stop.low = 0;
        stop.speed = manifold.extras.bounciness;
        for (int k = 1; k < N; ++k) {
            const Float4 way = k == 1 ? packed(tangent) : cross3(packed(normal), packed(tangent));
            Row& row = add(Row::friction, way);
            row.speed = dot3(packed(manifold.head.surface_velocity), way);
            row.impulse = dot3(packed(manifold.head.friction_force), way) * manifold.force[i] *
                          inverse_or_zero(load) * h_;
            row.normal = first;
            row.friction_share = manifold.head.dynamic_friction;
        }
    }
}

template <int N>
void RigidModel<N>::add_joint(Index index, Index a, Index b) {
    const Joint<N>& joint = world_->joints[index];
    const JointBlock& block = world_->joint_blocks[index];
    JointRows rows{index, a, b, Index(rows_.size())};
    for (int c = 0; c < coordinate::count; ++c) {
        const std::uint8_t features = world_->joint_kinds[joint.kind].features[c];
        if (!features) continue;
        const CoordinateSettings& s = block.settings[c];
        const CoordinateLoads& loads = block.loads[c];
        const float now = float(read_coordinate(*world_, joint, c).value);
        const auto add = [&](typename Row::Role role, float goal, float force, float cap = no_cap) -> Row& {
            return rows_.emplace_back(Row{.role = role,
                                          .a = a,
                                          .b = b,
                                          .impulse = force * h_,
                                          .low = -cap * h_,
                                          .high = cap * h_,
                                          .joint = index,
                                          .coordinate = c,
                                          .goal = goal});
        };
        const auto spring = [&](Row& row, float stiffness, float damping) {
            row.stiffness = stiffness;
            row.damping = max(damping, 1e-12f);
        };
        if (features & feature::lock) add(Row::lock, 0, 0);
        for (const float sign : {1.0f, -1.0f}) {
            const float gap = sign > 0 ? now - s.low : s.high - now;
            const bool is_hard = features & feature::hard_limits;
            if (!(is_hard || (features & feature::soft_limits && gap < 0)) || gap > no_limit / 2) continue;
            Row& row = add(is_hard ? Row::stop : Row::drive, is_hard ? max(gap, 0.0f) : gap,
                           max(sign * loads.limit, 0.0f));
            row.sign = sign;
            row.low = 0;
            if (!is_hard) spring(row, s.limit_stiffness, s.limit_damping);
        }
        if (features & feature::spring) {
            Row& row = add(Row::drive, now - s.target, loads.spring, s.spring_cap);
            row.speed = s.target_speed;
            spring(row, s.stiffness, s.damping);
        }
        if (features & feature::motor) {
            Row& row = add(Row::drive, 0, loads.motor, s.motor_cap);
            row.speed = s.motor_speed;
            if (s.free_spin != 0) (s.motor_speed < 0 ? row.high : row.low) = 0;
        }
        if (features & feature::friction) add(Row::drive, 0, loads.friction, s.friction);
        if (features & feature::passive)
            spring(add(Row::drive, now - s.rest, 0), s.passive_stiffness, s.passive_damping);
        if (block.forces[c] != 0)
            add(Row::drive, 0, block.forces[c], block.forces[c]).low = block.forces[c] * h_;
    }
    rows.end_row = Index(rows_.size());
    measure_joint(joints_.emplace_back(rows), true);
}

template <int N>
void RigidModel<N>::measure_joint(JointRows& rows, bool is_first) {
    const Joint<N>& joint = world_->joints[rows.index];
    const JointKind& kind = world_->joint_kinds[joint.kind];
    const Pose<N> on_a = pose_of(rows.a) * joint.frames[0], on_b = pose_of(rows.b) * joint.frames[1];
    const auto arm = [&](Index proxy, const Pose<N>& frame) {
        return frame.position - unpacked<N, double>(proxies[proxy].center + proxies[proxy].moved.linear);
    };
    JointPose<N> pose{arm(rows.a, on_a),
                      arm(rows.b, on_b),
                      on_b.position - on_a.position,
                      on_a.rotation,
                      on_b.rotation,
                      on_a.position + origin_ - joint.pulleys[0],
                      on_b.position + origin_ - joint.pulleys[1],
                      joint.ratio,
                      0,
                      joint.cone[0],
                      joint.cone[1]};
    pose.angle = rows.angle = unwrapped(raw_twist(pose), rows.angle);
    JointGeometry<N> geometry(pose, kind);
    for (Index i = rows.first_row; i < rows.end_row; ++i) {
        Row& row = rows_[i];
        Jacobian<N> j;
        const double value = geometry.measure(row.coordinate, j);
        row.on_a = {packed(j.linear_a) * -row.sign, packed(j.angular_a) * -row.sign};
        row.on_b = {packed(j.linear_b) * row.sign, packed(j.angular_b) * row.sign};
        if (is_first) rows.start[row.coordinate] = value;
        row.value =
            row.sign * float(value - rows.start[row.coordinate]) + row.goal - along(row, &Proxy::moved);
        if (!is_first || row.role != Row::lock) continue;
        const JointReaction& load = world_->joint_blocks[rows.index].last_load;
        const bool is_angle = coordinate::is_angle(row.coordinate);
        row.impulse = h_ * (is_angle ? dot3(packed(load.torque), row.on_b.angular)
                                     : dot3(packed(load.force), row.on_b.linear));
    }
}

template <int N>
void RigidModel<N>::load(const World<N>& world, std::span<const Index> bodies,
                         const std::unordered_map<Index, Pose<N>>& seen, const Vec<N>& origin, double dt,
                         float h) {
    world_ = &world;
    seen_ = &seen;
    origin_ = origin;
    dt_ = dt;
    h_ = h;

    clear_each(proxies, details_, rows_, joints_, places_);
    add_proxy(ground, false);
    for (Index body : bodies) add_proxy(body, true);
    for (Index own = 1, end = Index(proxies.size()); own < end; ++own) {
        if (!proxies[own].is_dynamic) continue;
        // What two free bodies share is taken by the first of them.
        const auto join = [&](Index body_a, Index body_b, const auto& add) {
            const Index a = add_proxy(body_a, false), b = add_proxy(body_b, false), other = a == own ? b : a;
            if (!proxies[other].is_dynamic || other > own) add(a, b);
        };
        contacts_of_body(world, body_of(own), [&](Index index) {
            const Contact<N>& contact = world.contacts[index];
            world.manifolds_of(contact, [&](Index manifold) {
                join(world.collider(contact.a()).body, world.collider(contact.b()).body,
                     [&](Index a, Index b) { add_contact(world.manifolds[manifold], a, b); });
            });
        });
        world.joints_of(body_of(own), [&](Index index) {
            const Joint<N>& joint = world.joints[index];
            if (joint.is_enabled && (joint.is_dynamic[0] || joint.is_dynamic[1]))
                join(joint.bodies[0], joint.bodies[1], [&](Index a, Index b) { add_joint(index, a, b); });
        });
    }
    rows_by_proxy_.assign(proxies.size(), {});
    for (Index i = 0; i < rows_.size(); ++i) {
        for (Index proxy : {rows_[i].a, rows_[i].b}) {
            if (proxies[proxy].is_dynamic) rows_by_proxy_[proxy].push_back(i);
            proxies[proxy].has_rows = proxies[proxy].is_dynamic;
        }
    }
    first_proxies_ = proxies;
    first_details_ = details_;
    first_rows_ = rows_;
    first_joints_ = joints_;
}

template <int N>
Pose<N> RigidModel<N>::pose_of(Index index, float later) const {
    if (index == 0) return {-origin_};
    const Proxy& proxy = proxies[index];
    const Detail& detail = details_[index];
    const Float4 turn = proxy.moved.angular - detail.turned + proxy.velocity.angular * later;
    const Rotation<N> rotation = unit(rotation_by(unpacked_angular<N>(turn)) * detail.rotation);
    const Vec<N> center = unpacked<N, double>(proxy.center) +
                          unpacked<N, double>(proxy.moved.linear + proxy.velocity.linear * later);
    return {center - rotation * world_->bodies[detail.body].local_center, rotation};
}

template <int N>
void RigidModel<N>::weigh(Row& row) const {
    const auto share = [](const Proxy& proxy, const Movement& j) {
        return dot3(j.linear * proxy.inverse_mass, j.linear) + dot3(proxy.spin_from(j.angular), j.angular);
    };
    row.mass = inverse_or_zero(share(proxies[row.a], row.on_a) + share(proxies[row.b], row.on_b));
}

template <int N>
void RigidModel<N>::relinearize() {
    for (Index i = 1; i < proxies.size(); ++i) {
        Proxy& proxy = proxies[i];
        Detail& detail = details_[i];
        const Rotation<N> before = std::exchange(detail.rotation, pose_of(i).rotation);
        const Float4 turn = proxy.moved.angular - std::exchange(detail.turned, proxy.moved.angular);
        if constexpr (N == 3) {
            if (!proxy.is_dynamic) continue;
            const Body<N>& body = world_->bodies[detail.body];
            const Quat axes = before * body.inertia.axes;
            const bool wobbles = body.is_gyroscopic && bits(turn != 0);
            if (wobbles)
                detail.rotation = turn_freely(axes, body.inertia.moments, unpacked<3, double>(turn)) *
                                  inverse(body.inertia.axes);
            update_inertia(i);
            if (!wobbles) continue;
            const Vec3 own = inverse(axes) * unpacked<3, double>(proxy.velocity.angular);
            proxy.velocity.angular = proxy.spin_from(packed(axes * (own * body.inertia.moments)));
        }
    }
    for (JointRows& joint : joints_) measure_joint(joint, false);
    for (Row& row : rows_) weigh(row);
}

template <int N>
bool RigidModel<N>::has_turned_far() const {
    for (Index i = 1; i < proxies.size(); ++i) {
        const Float4 turn = proxies[i].moved.angular - details_[i].turned;
        if (proxies[i].is_dynamic && dot3(turn, turn) > tuning::held_turn * tuning::held_turn) return true;
    }
    return false;
}

// Whether the model knows all that acts on the body, and no joint would be opened by moving it alone.
template <int N>
bool RigidModel<N>::is_loose(Index index) const {
    const Body<N>& body = world_->bodies[body_of(index)];
    return body.first_joint == none && !body.has_target && !body.is_turned &&
           length_squared(body.added_velocity) == 0 && !world_->workspace->has_stiff_forces(body_of(index));
}

template <int N>
float RigidModel<N>::along(const Row& row, Movement Proxy::* movement) const {
    const Movement &a = proxies[row.a].*movement, &b = proxies[row.b].*movement;
    const Float4 sum = (row.on_a.linear * a.linear + row.on_a.angular * a.angular) +
                       (row.on_b.linear * b.linear + row.on_b.angular * b.angular);
    return sum[0] + sum[1] + sum[2];
}

template <int N>
void RigidModel<N>::push(const Row& row, Movement Proxy::* movement, float amount) {
    Proxy &a = proxies[row.a], &b = proxies[row.b];
    if (a.is_dynamic) a.push(a.*movement, row.on_a.linear * amount, row.on_a.angular * amount);
    if (b.is_dynamic) b.push(b.*movement, row.on_b.linear * amount, row.on_b.angular * amount);
}

template <int N>
void RigidModel<N>::accelerate() {
    for (Index i = 1; i < proxies.size(); ++i) {
        Proxy& proxy = proxies[i];
        const Detail& detail = details_[i];
        proxy.velocity.linear += detail.acceleration.linear * h_;
        proxy.velocity.angular += (detail.acceleration.angular + proxy.spin_from(detail.torque)) * h_;
    }
    // An impact leaves its speed in the row, and the bodies get it back in the next substep.
    const float bounce_speed = float(world_->settings.bounce_threshold * world_->space.metre);
    for (Row& row : rows_) {
        if (row.role == Row::stop && row.speed > 0 && row.joint == none) {
            const float rate = along(row, &Proxy::velocity), gap = row.value + along(row, &Proxy::moved);
            row.goal = rate < -bounce_speed && gap + rate * h_ < 0 ? -row.speed * rate : 0;
        }
    }
    for (Row& row : rows_) {
        row.warm_start = row.impulse;
        if (row.impulse != 0) push(row, &Proxy::velocity, row.impulse);
    }
}

template <int N>
void RigidModel<N>::solve(Row& row) {
    const float rate = along(row, &Proxy::velocity);
    float change = 0;
    if (row.role == Row::friction) {
        row.high = row.friction_share * rows_[row.normal].impulse;
        row.low = -row.high;
        change = (row.speed - rate) * row.mass;
    } else if (const float value = row.value + along(row, &Proxy::moved); row.role == Row::drive) {
        // The force at the end of the substep, k (0 − q − h q') + c (speed − q'), is solved for.
        const float viscosity = h_ * (row.damping + h_ * row.stiffness);
        const float wanted = h_ * (row.damping * row.speed - row.stiffness * value) - viscosity * rate;
        change = viscosity > 0 ? (wanted - row.impulse) * row.mass / (row.mass + viscosity)
                               : (row.speed - rate) * row.mass;
    } else {
        const float gap = row.role == Row::stop ? max(value, 0.0f) : 0;
        const float least = row.joint == none && row.goal > 0 ? row.goal : -gap / h_;
        change = (least - rate) * row.mass;
        if (value != gap) push(row, &Proxy::moved, (gap - value) * row.mass * float(tuning::push_share));
    }
    const float before = std::exchange(row.impulse, clamp(row.impulse + change, row.low, row.high));
    if (row.impulse != before) push(row, &Proxy::velocity, row.impulse - before);
}

template <int N>
void RigidModel<N>::solve_rows() {
    for (Row& row : rows_) solve(row);
}

template <int N>
void RigidModel<N>::solve_rows_of(Index proxy) {
    for (Index row : rows_by_proxy_[proxy]) solve(rows_[row]);
    proxies[proxy].burden = 0;
}

template <int N>
void RigidModel<N>::forget_impulses(float kept) {
    for (Row& row : rows_) row.impulse = row.warm_start + (row.impulse - row.warm_start) * kept;
}

template <int N>
void RigidModel<N>::move() {
    for (Proxy& proxy : std::span(proxies).subspan(1)) {
        proxy.moved.linear += proxy.velocity.linear * h_;
        proxy.moved.angular += proxy.velocity.angular * h_;
    }
}

template <int N>
void RigidModel<N>::conclude(Index holds, Index substeps, Index rounds, std::vector<Coupling<N>>& couplings) {
    const auto was_pushed = [](const Proxy& proxy) {
        return bits(proxy.received.linear != 0) | bits(proxy.received.angular != 0);
    };
    if (std::ranges::none_of(proxies, was_pushed)) return;
    std::vector<Index> parents(proxies.size());
    std::iota(parents.begin(), parents.end(), 0);
    for (const Row& row : rows_) {
        if (proxies[row.a].is_dynamic && proxies[row.b].is_dynamic) unite_sets(parents.data(), row.a, row.b);
    }
    std::vector<bool> is_affected(proxies.size());
    for (Index i = 1; i < proxies.size(); ++i) {
        if (was_pushed(proxies[i])) is_affected[root_of(parents.data(), i)] = true;
    }

    relinearize();
    // A mean torque does nothing like a blow to a body that turns far within the step, such as a needle.
    std::vector<bool> takes_spin(proxies.size());
    for (Index i = 1; i < proxies.size(); ++i) {
        const bool turns_freely =
            !proxies[i].has_rows || length3(proxies[i].moved.angular) > tuning::replayed_turn;
        takes_spin[i] = was_pushed(proxies[i]) && turns_freely && is_loose(i);
    }
    const std::vector<Proxy> coupled = std::exchange(proxies, first_proxies_);
    std::swap(details_, first_details_);
    std::swap(rows_, first_rows_);
    std::swap(joints_, first_joints_);
    for (Index i = 1; i < proxies.size(); ++i) {
        details_[i].acceleration.linear += coupled[i].received.linear * proxies[i].inverse_mass / float(dt_);
        if (!takes_spin[i]) details_[i].torque += coupled[i].received.angular / float(dt_);
    }
    for (Index i = 0; i < holds * substeps; ++i) {
        if (i % substeps == 0 || has_turned_far()) relinearize();
        accelerate();
        for (Index round = 0; round < rounds; ++round) solve_rows();
        move();
    }
    for (Index i = 1; i < proxies.size(); ++i) {
        if (!is_affected[root_of(parents.data(), i)]) continue;
        // The real solver moves a body at its mean velocity, and the model at that of each substep's end.
        const auto missed = [&](Float4 Movement::* part) {
            return coupled[i].moved.*part - proxies[i].moved.*part +
                   (proxies[i].velocity.*part - first_proxies_[i].velocity.*part) * (h_ / 2);
        };
        const Proxy &wanted = coupled[i], &replayed = proxies[i];
        const Float4 lag = wanted.velocity.linear - replayed.velocity.linear;
        Coupling<N>& coupling = couplings.emplace_back(
            Coupling<N>{body_of(i),
                        unpacked<N, double>(wanted.received.linear),
                        takes_spin[i] ? Angular<N>{} : unpacked_angular<N>(wanted.received.angular),
                        {unpacked<N, double>(missed(&Movement::linear)),
                         replayed.has_rows ? unpacked<N, double>(lag) : Vec<N>{}, false},
                        {rotation_by(unpacked_angular<N>(missed(&Movement::angular))),
                         unpacked_angular<N>(wanted.velocity.angular - replayed.velocity.angular), false}});
        // The mean force has met a contact that the body never did, as with the floor under a cloth.
        const bool has_strayed =
            replayed.has_rows && length3(lag) > tuning::replayed_speed * world_->space.metre && is_loose(i);
        if (has_strayed) {
            coupling.linear = {world_->bodies[body_of(i)].center + unpacked<N, double>(wanted.moved.linear),
                               unpacked<N, double>(wanted.velocity.linear), true};
        }
        if (has_strayed || takes_spin[i])
            coupling.angular = {first_details_[i].rotation, unpacked_angular<N>(wanted.velocity.angular),
                                true};
    }
}

template class RigidModel<2>;
template class RigidModel<3>;

}  // namespace tumble::soft
