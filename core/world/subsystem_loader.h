// Copies a world's bodies and constraints into the direct solver's Subsystem, and its results back.
#pragma once

#include <algorithm>
#include <tuple>

#include "base/union_find.h"
#include "dynamics/contact_forms.h"
#include "dynamics/forces.h"
#include "dynamics/integration.h"
#include "dynamics/joint_kinematics.h"
#include "dynamics/paths.h"
#include "dynamics/recollision.h"
#include "dynamics/swerves.h"
#include "dynamics/tracks.h"
#include "dynamics/workspace.h"
#include "solver/direct/subsystem.h"

namespace tumble {

template <int N>
const DirectKernels<N>& direct_kernels([[maybe_unused]] const World<N>& world) {
    const DirectInstructionSet& set = TUMBLE_SAME_SET(direct_simd, *world.simd, avx2);
    if constexpr (N == 3) {
        return set.in_3d;
    } else {
        return set.in_2d;
    }
}

// Principal axes in the body's frame, with the inverse moments about them.
inline Principal<2> inverse_principal(const Body<2>& body) {
    return {body.inverse_inertia > 0 ? 1 / body.inertia.moments : 0};
}

inline Principal<3> inverse_principal(const Body<3>& body) {
    if (body.frozen >= frozen_rotation(0)) {
        Principal<3> held = principal(as<double>(body.inverse_inertia));
        held.moments = max(held.moments, Vec3{});
        return held;
    }
    Vec3 m{1 / body.inertia.moments.x, 1 / body.inertia.moments.y, 1 / body.inertia.moments.z};
    Quat axes = body.inertia.axes;
    // `drift_four` needs the middle moment on y, and the one that differs most from it on x.
    const auto spread = [&](int k) { return abs(m[(k + 1) % 3] - m[(k + 2) % 3]); };
    const int odd = spread(0) <= min(spread(1), spread(2)) ? 0 : spread(1) <= spread(2) ? 1 : 2;
    for (int k = 0; k < odd; ++k) {
        axes = axes * Quat{{0.5, 0.5, 0.5}, 0.5};
        m = {m.y, m.z, m.x};
    }
    if (abs(m.x - m.z) < abs(m.x - m.y)) {
        axes = axes * Quat{{sqrt(0.5), 0, 0}, sqrt(0.5)};
        std::swap(m.y, m.z);
    }
    if (abs(m.y - m.z) < 1e-9 * m.y) m.z = m.y;  // Rounding must not hide a symmetry.
    return {m, axes};
}

enum class Recollide { never, if_needed, always };

template <int N>
class SubsystemLoader {
  public:
    Subsystem<N> subsystem;
    std::vector<Index> bodies;  // The world's indices, by the subsystem's own numbers.

    // With the first, its static contacts are left out. With the second, so are those of `moving_pairs`.
    bool recollides = false, is_swerving = false;
    std::vector<Index> moving_pairs;  // Contacts with moving bodies.
    Index contact_count = 0;          // Of its manifolds at the start of the step.

    // Unless `recollision` is never, the caller must add the contacts that are left out.
    void load(World<N>& world, const IslandMembers& members, double dt, const Substep& substep,
              Recollide recollision = Recollide::never) {
        Subsystem<N>& s = subsystem;
        world_ = &world;
        s.clear();
        s.substep = substep;
        s.metre = world.space.metre;
        island_ = members.island;
        contact_count = island_.dynamic_contacts() + island_.immovable_contacts;
        sort_members(members);
        choose_recollision(recollision, dt);
        number_bodies();

        s.resize_bodies(bodies.size());
        starts_.resize(s.bodies.size());
        origin_ = world.bodies[bodies[0]].center;
        for (Index i = 0; i < s.bodies.size(); ++i) load_body(i, i < bodies.size() ? bodies[i] : ground, dt);
        measure_size();

        share_tolerance();

        clear_each(joints_, left_out_);
        for (Index index : edges_) {
            const GraphEdge& edge = world.graph.edges[index];
            if (edge.is_joint()) {
                joints_.push_back(edge.id);
            } else {
                load_contact(edge);
            }
        }
        for (Index joint : joints_) load_joint(world.joints[joint], world.joint_blocks[joint]);
        find_loops();
        own_rows_ = {s.contacts.size(), s.groups.size(), s.jacobians.size()};
        allocate();
    }

    Pose<N> pose_of(Index i) const {
        const Placement<N>& now = subsystem.now[i];
        const Rotation<N> rotation = unit(now.rotation * inverse(starts_[i].own_axes));
        return {origin_ + linear_from<N>(now.center) - rotation * world_->bodies[bodies[i]].local_center,
                rotation};
    }

    // The subsystem's own number for one of the world's bodies.
    Index number_of(Index body) const { return numbers_[body]; }

    // Adds a contact that lasts until `remove_added_contacts`. The manifold must live that long too.
    void add_contact(Manifold<N>& manifold, const Collider<N>& a, const Collider<N>& b) {
        const Pose<N> pose_a = a.body == ground ? Pose<N>{} : pose_of(numbers_[a.body]);
        const Pose<N> pose_b = pose_of(numbers_[b.body]);
        load_contact(manifold, placed(a, pose_a), placed(b, pose_b),
                     pose_a * world_->bodies[a.body].local_center,
                     pose_b * world_->bodies[b.body].local_center);
    }

    // Call after adding contacts.
    void allocate() { subsystem.allocate(ordering_); }

    // Removes the added contacts, after storing their results in their manifolds.
    void remove_added_contacts() {
        Subsystem<N>& s = subsystem;
        for (std::size_t i = own_rows_.contacts; i < s.contacts.size(); ++i)
            s.contacts[i].store(s, s.substep, 1);
        s.contacts.resize_unset(own_rows_.contacts);
        s.groups.resize_unset(own_rows_.groups);
        s.states.resize_unset(own_rows_.groups);
        s.jacobians.resize_unset(own_rows_.jacobians);
        allocate();
    }

    // A velocity or a displacement of one of its bodies, along world axes.
    Motion<N> motion_of(Index i, const Twist<N>& twist) const {
        return {.linear = linear_from<N, float>(twist.linear()),
                .angular = angular_from<N, float>(subsystem.now[i].to_world(twist.angular()))};
    }

    Twist<N> twist_of(Index i, const Motion<N>& motion) const {
        return Twist<N>::of(in_space(motion.linear), subsystem.now[i].to_own(in_space(motion.angular)));
    }

    BodyResult<N> result_of(Index i) const {
        const Placement<N>& now = subsystem.now[i];
        return {.velocity = motion_of(i, subsystem.velocity[i]),
                .displacement = {.linear = linear_from<N, float>(now.center - starts_[i].center),
                                 .angular = angular_from<N, float>(subsystem.bodies[i].turn)},
                .turn = as<float>(now.rotation * inverse(starts_[i].axes)),
                .was_recollided = recollides,
                .had_stiff_forces = world_->workspace->has_stiff_forces(bodies[i])};
    }

    // Stores all results except the bodies' motion.
    void store(WorkerOutput<N>& output) {
        const Subsystem<N>& s = subsystem;
        for (Index i = 0; i < s.dynamic_count; ++i) {
            const Flywheel<Double4, double>& flywheel = s.bodies[i].flywheel;
            world_->bodies[bodies[i]].flywheel = {angular_from<N, float>(flywheel.speed),
                                                  float(flywheel.inertia)};
        }
        // If the iterative solver takes the next step, warm starting from an impact's forces would throw the
        // bodies.
        const double share = s.contact_force > 0
                                 ? min(tuning::steady_force * s.least_contact_force / s.contact_force, 1.0)
                                 : 1;
        for (const DirectContact<N>& contact : s.contacts) {
            contact.store(s, s.substep, share, may_have_been_heap() ? contact.manifold->sinking : 0);
            if (!contact.manifold->touching && contact.touch_time < infinity && s.joints.size() > 0)
                output.touch_times.emplace_back(contact.manifold->contact, contact.touch_time);
            finish_contact(*contact.manifold, island_.regime == Regime::heap, output);
        }
        for (Manifold<N>* manifold : left_out_) {
            std::ranges::fill(manifold->impulse, 0.0f);
            if (std::exchange(manifold->touching, false)) output.touch_changes.push_back(manifold->contact);
        }
        // The prediction assumes soft contacts. So an island that may be firm, which means iterated rigidly
        // until it converges (solver/firm.h), tries the iterative solver again.
        const bool is_overloaded =
            island_.regime == Regime::checked && !island_.may_be_firm() && !suits_iterative_solver();
        for (Index i = 0; i < s.dynamic_count; ++i) world_->bodies[bodies[i]].is_overloaded = is_overloaded;
        for (Index i = 0; i < joints_.size(); ++i) {
            s.joints[i].store(s.substep.per_dt);
            s.joints[i].block->held_splits = float(s.held_splits);
            if (s.joints[i].is_broken) output.broken_joints.push_back(joints_[i]);
        }
        for (const CoordinateRows<N>& rows : s.coordinates) rows.store(s);
        for (const SwayRows<N>& sway : s.sways) sway.store(s.joints[sway.joint]);
    }

  private:
    struct Start {
        Double4 center;
        Rotation<N> axes, own_axes;  // Its principal axes, in the world and in its own frame.
    };

    // Calls visit(body) for each body that the edge's constraint acts on.
    template <class Visit>
    void ends_of(const GraphEdge& edge, const Visit& visit) const {
        const Index* hinges = edge.is_joint() ? world_->joints[edge.id].hinges : nullptr;
        if (!hinges || hinges[0] == none) {
            visit(edge.a);
            visit(edge.b);
            return;
        }
        for (int k = 0; k < 4; ++k) visit(world_->joints[hinges[k / 2]].bodies[k % 2]);
    }

    // Sorts by id. Rounding depends on the order, and that of the graph's lists depends on past removals.
    void sort_members(const IslandMembers& members) {
        const auto sort = [](std::span<const Index> given, std::vector<Index>& sorted, const auto& key) {
            sorted.assign(given.begin(), given.end());
            if (!std::ranges::is_sorted(sorted, {}, key)) std::ranges::sort(sorted, {}, key);
        };
        sort(members.bodies, dynamic_bodies_, [&](Index body) { return world_->bodies[body].id; });
        sort(members.edges, edges_, [&](Index index) {
            const GraphEdge& edge = world_->graph.edges[index];
            const auto id = edge.is_joint() ? world_->joints[edge.id].id : world_->bodies[edge.b].id;
            return std::tuple(id, edge.colour, index);
        });
    }

    // One body on a track is enough: a cart's chassis clears the track that its wheels follow, though its
    // straight path does not.
    void choose_recollision(Recollide recollision, double dt) {
        const auto follows = [&](Index body) { return follows_track(*world_, body, dt); };
        const auto has_swerve = [&](Index body) { return swerves(*world_, body, dt); };
        const bool may_recollide = recollision == Recollide::if_needed && !churns(*world_, island_, edges_);
        is_swerving = recollision == Recollide::always ||
                      (may_recollide && std::ranges::any_of(dynamic_bodies_, has_swerve));
        recollides = is_swerving || (may_recollide && std::ranges::any_of(dynamic_bodies_, follows));
    }

    bool is_numbered(Index body) const {
        return numbers_[body] < bodies.size() && bodies[numbers_[body]] == body;
    }

    // A swerve can bring together bodies that their straight paths keep apart, as when a flail wraps round
    // what its head has struck. So nearby pairs without a manifold are found in the strides too. Limbs
    // among limbs are not: they are many, and their speculative contacts already cover their whole paths.
    void add_near_pairs() {
        const Index count = subsystem.dynamic_count;
        for (Index i = 0; i < count; ++i) {
            contacts_of_body(*world_, bodies[i], [&](Index index) {
                Contact<N>& pair = world_->contacts[index];
                if (world_->collider(pair.b()).body != bodies[i] || pair.is_trigger) return;
                const Index other = world_->collider(pair.a()).body, number = numbers_[other];
                pair.was_recollided = is_swerving && pair.first_manifold == none && other != ground &&
                                      is_numbered(other) && is_recollided_in_swerve(*world_, pair) &&
                                      !is_left_to_impacts(*world_, pair.a(), pair.b()) &&
                                      !(is_articulated(*world_, other) && is_articulated(*world_, bodies[i]));
                if (!pair.was_recollided) return;
                moving_pairs.push_back(index);
                if (number < count) ordering_.couple(number, i);
            });
        }
        // The order of a collider's contacts depends on past removals.
        std::ranges::sort(moving_pairs, {}, [&](Index index) {
            const Contact<N>& pair = world_->contacts[index];
            return std::pair(world_->collider(pair.a()).id, world_->collider(pair.b()).id);
        });
    }

    // Numbers the dynamic bodies in elimination order, then the ground, then the other bodies that they
    // touch.
    void number_bodies() {
        const Index count = subsystem.dynamic_count = Index(dynamic_bodies_.size());
        if (numbers_.size() < world_->bodies.slots()) numbers_.resize(world_->bodies.slots());
        bodies = dynamic_bodies_;
        bodies.push_back(ground);
        for (Index i = 0; i <= count; ++i) numbers_[bodies[i]] = i;
        ordering_.reset(count);
        for (Index index : edges_) {
            Index ends[4], end_count = 0;
            ends_of(world_->graph.edges[index], [&](Index body) {
                Index& number = numbers_[body];
                if (!is_numbered(body)) {
                    number = Index(bodies.size());
                    bodies.push_back(body);
                }
                if (number >= count) return;
                for (Index k = 0; k < end_count; ++k) {
                    if (ends[k] != number) ordering_.couple(ends[k], number);
                }
                ends[end_count++] = number;
            });
        }
        moving_pairs.clear();
        if (recollides) add_near_pairs();
        ordering_.analyze();
        for (Index i = 0; i < count; ++i) {
            numbers_[dynamic_bodies_[i]] = ordering_.rank[i];
            bodies[ordering_.rank[i]] = dynamic_bodies_[i];
        }
    }

    void load_body(Index i, Index index, double dt) {
        constexpr double immovable = 1e100;  // kg or kg·m²
        Subsystem<N>& s = subsystem;
        const Body<N>& given = world_->bodies[index];
        const bool is_dynamic = i < s.dynamic_count;
        const Principal<N> inverse = is_dynamic ? inverse_principal(given) : Principal<N>{};
        const Double4 center = index == ground ? Double4{} : in_space(given.center - origin_);
        starts_[i] = {center, given.pose.rotation * inverse.axes, inverse.axes};
        s.now[i] = Placement<N>::of(center, starts_[i].axes);

        SubsystemBody<N>& body = s.bodies[i];
        const Double4 is_free = is_dynamic ? in_space(given.inverse_mass) : Double4{};
        body.inverse_mass = Twist<N>::of(select(is_free > 0, broadcast(1 / given.mass), Double4{}),
                                         in_space(inverse.moments));
        for (int p = 0; p < N - 1; ++p)
            body.mass.part[p] = in_lanes(3, 1) / max(body.inverse_mass.part[p], broadcast(1 / immovable));
        const Double4 moments = body.mass.angular();
        body.moment_ratios =
            N == 3 && is_dynamic && given.is_gyroscopic ? moments / moments[1] : broadcast(1);
        body.turn = Double4{};
        body.rotor_inertia = is_dynamic ? rotor_inertia(index) : 0;
        body.flywheel =
            body.trial_flywheel = {in_space(given.flywheel.speed), is_dynamic ? given.flywheel.inertia : 0};

        const FreeMotion<N> free = is_dynamic ? free_motion(*world_, given, dt)
                                              : FreeMotion<N>{given.velocity, {}, given.angular_velocity};
        s.velocity[i] =
            Twist<N>::of(in_space(free.velocity), s.now[i].to_own(in_space(free.angular_velocity)));
        body.acceleration = in_space(free.acceleration);
        body.torque = in_space(free.torque);
        body.angular_acceleration = in_space(free.angular_acceleration);
        body.has_torque = length_squared(free.torque) + length_squared(free.angular_acceleration) > 0;
    }

    // Over a substep h, a damper c resists a vibration as an inertia of c h / 2 does.
    double rotor_inertia(Index body) const {
        double least = infinity;
        world_->joints_of(body, [&](Index joint) {
            const JointKind& kind = world_->joint_kinds[world_->joints[joint].kind];
            for (int c = coordinate::twist; c < (N == 3 ? coordinate::radial : coordinate::swing); ++c) {
                if (least == 0 || kind.is_gear || kind.features[c] == feature::lock) continue;
                const CoordinateSettings& s = world_->joint_blocks[joint].settings[c];
                least = min(least, s.armature + double(s.passive_damping) * subsystem.substep.h / 2);
            }
        });
        return least < infinity ? least : 0;
    }

    // Finds the subsystem's mass, radius of gyration and size, which scale its penalties and tolerances.
    void measure_size() {
        Subsystem<N>& s = subsystem;
        double mass = 0, inertia = 0, extent = 0;
        Double4 moment{};
        for (Index i = 0; i < s.dynamic_count; ++i) {
            const Body<N>& body = world_->bodies[bodies[i]];
            extent = max(extent, double(body.extent));
            if (body.mass == infinity) continue;
            const Double4 center = s.now[i].center, moments = in_space(body.inertia.moments);
            mass += body.mass;
            moment += center * body.mass;
            inertia +=
                body.mass * length_squared(center) + lane_max(select(moments < infinity, moments, Double4{}));
        }
        s.penalty_mass = s.mass = mass > 0 ? mass : 1;
        // A joint to something immovable makes it turn about that anchor, however far away.
        double lever = 0;  // m²
        for (Index index : edges_) {
            const GraphEdge& edge = world_->graph.edges[index];
            if (!edge.is_joint() || (edge.a_is_dynamic && edge.b_is_dynamic)) continue;
            const Joint<N>& joint = world_->joints[edge.id];
            const int side = joint.is_dynamic[1];
            const Vec<N> anchor = world_->bodies[joint.bodies[side]].pose * joint.frames[side].position;
            lever = max(lever, length_squared(in_space(anchor - origin_) - moment / s.mass));
        }
        const double square = (inertia - length_squared(moment) / s.mass) / s.mass + lever;
        s.radius = square > 0 ? sqrt(square) : s.metre;
        s.size = min(s.metre, tuning::size_per_radius * max(s.radius, extent));
    }

    bool may_have_been_heap() const { return island_.regime != Regime::heap && island_.may_be_firm(); }

    // Overlap within the island's tolerance is not pushed out, because that would lift a pile which the
    // iterative solver then lets sink again. Each contact gets an equal part of the tolerance, or a part in
    // proportion to how far its load sank it. An island of many contacts may have been a heap until now, and
    // keeps all of its overlap.
    void share_tolerance() {
        const double tolerance = island_.regime == Regime::heap ? infinity : island_.tumbling_tolerance();
        double sunk = 0;  // Slops.
        for (Index index : edges_) {
            const GraphEdge& edge = world_->graph.edges[index];
            if (!edge.is_joint())
                sunk += world_->manifolds[edge.id].sinking / world_->manifolds[edge.id].head.slop;
        }
        kept_share_ = tolerance < sunk && !may_have_been_heap() ? tolerance / sunk : 1;
        mean_overlap_ = tolerance / max(contact_count, 1u);
    }

    // Predicts whether the iterative solver's result would be accepted, once the contacts had sunk as far as
    // their loads press them.
    bool suits_iterative_solver() const {
        const Subsystem<N>& s = subsystem;
        const auto moved = [&](Index i) { return s.now[i].center - starts_[i].center; };
        IterativeError predicted;
        for (const DirectContact<N>& contact : s.contacts) {
            const Manifold<N>& m = *contact.manifold;
            const float sag = float(lane_max(contact.sag(s, s.substep)));
            if (sag > overload_depth(m)) return false;
            const double travel =
                contact.a < s.dynamic_count ? length(moved(contact.b) - moved(contact.a)) : 0;
            predicted.add({m.sinking / m.head.slop, sag / m.head.slop},
                          float(travel * s.substep.per_dt / s.metre));
        }
        return island_.is_accurate_enough(predicted);
    }

    void load_contact(const GraphEdge& edge) {
        Manifold<N>& manifold = world_->manifolds[edge.id];
        Contact<N>& pair = world_->contacts[manifold.contact];
        const Collider<N>&a = world_->collider(pair.a()), &b = world_->collider(pair.b());
        if (recollides) {
            // New manifolds would push out the overlap that a pile has settled into.
            const bool is_piled = !island_.is_small() && is_closed(world_->manifolds[pair.first_manifold]) &&
                                  !is_jointed(*world_, a.body) && !is_jointed(*world_, b.body);
            const bool is_moving_pair =
                is_swerving && a.body != ground && !is_piled && is_recollided_in_swerve(*world_, pair);
            if (is_moving_pair && edge.id == pair.first_manifold) moving_pairs.push_back(manifold.contact);
            pair.was_recollided = is_moving_pair || is_recollided(a, b);
            if (pair.was_recollided) return left_out_.push_back(&manifold);
        }
        load_contact(manifold, a, b, world_->bodies[a.body].center, world_->bodies[b.body].center);
    }

    void load_contact(Manifold<N>& manifold, const Collider<N>& a, const Collider<N>& b, Vec<N> center_a,
                      const Vec<N>& center_b) {
        DirectContact<N>& contact = subsystem.contacts.grow();
        contact.manifold = &manifold;
        contact.a = numbers_[a.body];
        contact.b = numbers_[b.body];
        const double deepest = overload_depth(manifold) * tuning::overloaded_overlap;
        const Body<N>& body_a = world_->bodies[a.body];
        if (a.body == ground) center_a = origin_;
        const Roundness of_a = roundness_of(a, center_a), of_b = roundness_of(b, center_b);
        const ContactForm form = form_of(a, b, of_a, of_b, manifold);
        contact.load(subsystem, form, of_a, of_b, a.body == ground ? in_space(origin_) : Double4{},
                     min(max(mean_overlap_ * manifold.head.slop, kept_share_ * manifold.sinking), deepest));
        // Where a body has several colliders, another may carry on from the edge.
        const bool is_ball = of_b.radius > 0 && length_squared(of_b.half_axis) == 0 && manifold.count() == 1;
        if (form == ContactForm::face_on_a && is_ball && a.body != ground &&
            body_a.first_collider == body_a.last_collider) {
            const FaceBounds face = face_bounds(a, as<double>(manifold.head.normal), center_a);
            if (length_squared(face.normal) > 0) contact.bound_face(subsystem, face);
        }
        // A curved surface that is hit fast has its normal only for an instant, so it is timed like a bounce.
        // In a pile the difference would not show.
        const double travel =
            length(world_->bodies[b.body].velocity - body_a.velocity) / subsystem.substep.per_dt;
        const bool is_fleeting = of_a.radius > 0 && travel > tuning::fast_share * manifold.extras.size;
        contact.bounces = contact.bounciness() > 0 || (is_fleeting && (is_swerving || island_.is_small()));
        subsystem.may_bounce |= contact.bounces;
        subsystem.times_limits |=
            contact.bounciness() > 0 || (is_swerving && may_throw(*world_, manifold, a, b));
    }

    void load_joint(const Joint<N>& given, JointBlock& block) {
        Subsystem<N>& s = subsystem;
        const JointKind& kind = world_->joint_kinds[given.kind];
        const Index index = Index(s.joints.size());
        DirectJoint<N>& joint = s.joints.grow();
        joint.block = &block;
        joint.break_force = kind.is_unbreakable ? infinity : given.break_force;
        joint.break_torque = kind.is_unbreakable ? infinity : given.break_torque;
        s.may_break |= min(joint.break_force, joint.break_torque) < infinity;
        joint.is_gear = kind.is_gear;
        joint.a = kind.is_gear ? s.ground() : numbers_[given.bodies[0]];
        joint.b = kind.is_gear ? s.ground() : numbers_[given.bodies[1]];
        for (int side = 0; side < 2; ++side) {
            const Index body = given.bodies[side];
            const Pose<N> principal{body == ground ? origin_ : world_->bodies[body].local_center,
                                    starts_[side ? joint.b : joint.a].own_axes};
            const Pose<N> frame = to_local(principal, given.frames[side]);
            joint.anchors[side] = in_space(frame.position);
            joint.frames[side] = frame.rotation;
            joint.hinges[side] = none;
        }
        std::uint8_t features[coordinate::count];
        std::copy_n(kind.features, coordinate::count, features);
        for (int c = 0; c < coordinate::count; ++c) {
            if (block.forces[c] != 0 && !(features[c] & (feature::lock | feature::spring)))
                features[c] |= feature::passive;
        }
        joint.add_rows(s, features);
        if (kind.is_gear) load_gear(given, joint);
        if (std::ranges::any_of(features, std::identity{})) load_coordinates(given, index, features);
        joint.end_group = Index(s.groups.size());
    }

    void load_gear(const Joint<N>& given, DirectJoint<N>& joint) {
        GearRow<N>& gear = subsystem.gears.grow();
        for (int k = 0; k < 2; ++k) {
            const Joint<N>& hinge = world_->joints[given.hinges[k]];
            const Index a = numbers_[hinge.bodies[0]];
            const Double4 axis = subsystem.now[a].to_own(in_space(twist_axis(*world_, hinge)));
            gear.hinges[k] = {axis * (k ? given.ratio : 1), a, numbers_[hinge.bodies[1]], false, Double4{}};
            if (!hinge.counts_turns) load_slider(hinge, k ? given.ratio : 1, gear.hinges[k]);
            if (min(hinge.break_force, hinge.break_torque) < infinity)
                joint.hinges[k] =
                    Index(std::find(joints_.begin(), joints_.end(), given.hinges[k]) - joints_.begin());
        }
        const bool is_locked = !world_->joint_kinds[given.kind].has_coordinates();
        const double sum = given.angles[0] + given.ratio * given.angles[1];
        gear.load(subsystem, is_locked ? sum - given.gear_sum : sum, is_locked);
    }

    void load_slider(const Joint<N>& given, double ratio, typename GearRow<N>::Hinge& slider) const {
        const Body<N>&a = world_->bodies[given.bodies[0]], &b = world_->bodies[given.bodies[1]];
        const Vec<N> axis = a.pose.rotation * (given.frames[0].rotation * Vec<N>{1});
        const Placement<N>& on_b = subsystem.now[slider.b];
        slider.slides = true;
        slider.axis = subsystem.now[slider.a].unrotate(in_space(axis)) * ratio;
        slider.anchor = on_b.unrotate(in_space(b.pose * given.frames[1].position - origin_) - on_b.center);
    }

    void load_coordinates(const Joint<N>& given, Index index,
                          const std::uint8_t (&features)[coordinate::count]) {
        Subsystem<N>& s = subsystem;
        const DirectJoint<N>& joint = s.joints[index];
        const JointKind& kind = world_->joint_kinds[given.kind];
        CoordinateRows<N>& rows = s.coordinates.grow();
        rows.joint = index;
        rows.kind = &kind;
        for (int k = 0; k < 2; ++k) {
            rows.pulleys[k] = given.pulleys[k] - origin_;
            rows.cone[k] = given.cone[k];
        }
        rows.ratio = given.ratio;
        rows.angle = given.angles[0];
        rows.load(s, joint, features);
        s.penalty_mass += rows.rotor_mass(s);
        s.may_bounce |= s.bouncy_limits.size() > 0;
        if (features[coordinate::radial] && !kind.is_pulley && !kind.is_gear && kind.radial_axes == 7) {
            SwayRows<N>& sway = s.sways.grow();
            sway.joint = index;
            sway.load(s, joint);
        }
    }

    // Finds whether the joints are anchored, and whether they form loops. All that is not dynamic counts as
    // one body.
    void find_loops() {
        Subsystem<N>& s = subsystem;
        parents_.resize(s.ground() + 1);
        std::iota(parents_.begin(), parents_.end(), 0);
        for (const DirectJoint<N>& joint : s.joints) {
            s.is_anchored |= !joint.is_gear && max(joint.a, joint.b) >= s.ground();
            if (joint.first_group == joint.end_group || s.states[joint.first_group].role != RowRole::lock)
                continue;
            s.has_loops |= !unite_sets(parents_.data(), min(joint.a, s.ground()), min(joint.b, s.ground()));
        }
    }

    World<N>* world_ = nullptr;
    Vec<N> origin_{};
    Island island_;
    double mean_overlap_;  // Slops.
    double kept_share_;    // The fraction of each contact's overlap that is kept.
    Ordering ordering_;
    struct {
        std::size_t contacts, groups, jacobians;
    } own_rows_;
    std::vector<Manifold<N>*> left_out_;
    LargeVector<Start> starts_;
    std::vector<Index> numbers_;  // By the world's body. Only those of `bodies` are current.
    std::vector<Index> dynamic_bodies_, edges_, joints_, parents_;
};

}  // namespace tumble
