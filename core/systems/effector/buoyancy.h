// What water does to a body: buoyancy, drag, and slamming as it enters.
#pragma once

#include <span>

#include "dynamics/forces.h"
#include "dynamics/joints.h"
#include "dynamics/stiff_forces.h"
#include "geometry/submerged.h"
#include "systems/effector/effector.h"

namespace tumble {

// Lists the sides of the water volume that cut `piece` below the surface, in the piece's frame. A curved side
// counts as its tangent plane. Returns false if the piece is wholly outside.
template <int N>
bool find_walls(const Convex<N>& water, const Convex<N>& piece, const Frame<N>& piece_in_water,
                const HalfSpace<N>& surface, std::vector<HalfSpace<N>>& walls) {
    walls.clear();
    bool is_outside = false;
    const auto consider = [&](const Vec<N>& normal) {
        const HalfSpace<N> wall{piece_in_water.unrotate(normal),
                                highest(water, normal) - dot(normal, piece_in_water.origin)};
        is_outside |= -highest(piece, -wall.normal) >= wall.level;
        const bool is_surface =
            dot(wall.normal, surface.normal) > 1 - 1e-12 && wall.level > surface.level - 1e-9;
        if (!is_surface && highest(piece, wall.normal) > wall.level) walls.push_back(wall);
    };
    water.faces(consider);
    const Vec<N> middle = bounds_of(piece, piece_in_water).center();
    if (water.radius > 0)
        consider(signed_distance<N>(water, {}, frame_of(Pose<N>{middle}), {}, infinity).normal);
    if constexpr (N == 3) {
        const Vec3 outward{middle.x, 0, middle.z};
        if (water.kind == Convex<3>::Kind::cylinder && length_squared(outward) > 0) consider(unit(outward));
    }
    return !is_outside;
}

// Where the water's drag acts on a piece whose wet part has this centre. The pressure on a round surface
// passes through its axis, so a ball or a log cannot escape a current by rolling on it.
template <int N>
Vec<N> center_of_drag(const Convex<N>& piece, const Vec<N>& wet) {
    if constexpr (N == 3) {
        if (piece.kind < Convex<3>::Kind::cylinder) return wet;
        return {0, clamp(wet.y, -piece.half.y, piece.half.y), 0};
    } else {
        if (piece.count > 2) return wet;
        const Vec2 from = piece.corners[0].point, along = piece.after(0) - from;
        return from + along * clamp(dot(wet - from, along) * inverse_or_zero(length_squared(along)), 0, 1);
    }
}

// The forces on one collider of a body from one volume of water.
template <int N>
class Immersion {
  public:
    // The forces will be held constant for `time` seconds, and must be stable for that long.
    Immersion(const World<N>& world, const EffectorSystem<N>& system, const SubmergedPart& part, double time)
        : world_(world),
          system_(system),
          collider_index_(part.collider),
          effector_(system.records.at(part.water)),
          water_(world.collider(part.water)),
          collider_(world.collider(part.collider)),
          body_(world.bodies[collider_.body]),
          time_(time),
          gravity_(length(world.settings.gravity)),
          density_(effector_.strength * world.space.per_volume()),
          up_(-unit(world.settings.gravity)),
          level_(effector_.level) {
        if (gravity_ == 0) up_.y = 1;
        if (level_ < infinity) return;
        level_ = -infinity;
        water_.shape->pieces_in(water_.shape->core, [&](const Convex<N>& piece, Index) {
            level_ = max(level_, highest(piece, inverse(water_.pose.rotation) * up_));
        });
    }

    // The highest frequency at which the body could bob, which is with only its bottom wet. rad/s
    double frequency() const {
        return sqrt(gravity_ * density_ * body_.volume *
                    inverse_or_zero(2 * body_.mass * body_.inner_radius));
    }

    // Adds the forces for the interval that begins at `start`. Buoyancy and drag are evaluated at `now`.
    void add_to(BodyForces<N>& forces, const BodyState<N>& start, const BodyState<N>& now) const {
        // If the interval is too long for its bobbing, buoyancy is reduced to stay stable, and it floats
        // deeper.
        const double turn = frequency() * time_, lift = density_ * gravity_ / max(turn * turn, 1.0);
        wet_parts(now, [&](double wet, const Vec<N>& arm, const Vec<N>& drag_arm) {
            forces.acceleration += up_ * (lift * wet) * as<double>(body_.inverse_mass);
            forces.torque += cross(arm, up_ * (lift * wet));
            drag(forces, now, drag_arm, wet * inverse_or_zero(double(body_.volume)));
            if (has_anchored_joint(world_, collider_.body)) {
                resist_current(forces, now, drag_arm, wet);
            } else {
                resist_rise(forces, now, arm, wet);
            }
        });
        const bool is_under = dot(up_, start.center - water_.pose.position) + body_.extent < level_;
        if (effector_.drag > 0 && !is_under && body_.mass < infinity) slam(forces, start);
    }

  private:
    using Region = std::vector<HalfSpace<N>>;  // Its walls.

    // The water's surface, in the frame of `pose`.
    HalfSpace<N> surface_from(const Pose<N>& pose) const {
        return {inverse(pose.rotation) * up_, level_ + dot(up_, water_.pose.position - pose.position)};
    }

    // Calls visit(region) for each convex part of the water that the piece may reach.
    template <class Visit>
    void regions(const Convex<N>& piece, const Pose<N>& pose, const Visit& visit) const {
        Region walls;
        if (!water_.shape->is_solid) return visit(walls);
        const Frame<N> in_water = frame_of(to_local(water_.pose, pose));
        water_.shape->pieces_in(water_.shape->core, [&](const Convex<N>& region, Index) {
            if (find_walls(region, piece, in_water, surface_from(pose), walls)) visit(walls);
        });
    }

    // The regions of newer volumes of the same density. Where such volumes overlap, only the newest acts.
    std::vector<Region> newer_regions(const Convex<N>& piece, const Pose<N>& pose) const {
        std::vector<Region> found;
        for (const SubmergedPart& part : system_.submerged_parts(collider_.body)) {
            if (part.collider != collider_index_ || world_.collider(part.water).id <= water_.id) continue;
            const Immersion other(world_, system_, part, time_);
            if (other.density_ != density_) continue;
            other.regions(piece, pose, [&](const Region& walls) {
                if (found.size() < tuning::most_overlapping_waters)
                    found.emplace_back(walls).push_back(other.surface_from(pose));
            });
        }
        return found;
    }

    // The volume and the centre of the piece's part that is in the region, and in none of the `others`.
    static std::pair<double, Vec<N>> wet_part(const Convex<N>& piece, const HalfSpace<N>& surface,
                                              const Region& region, std::span<const Region> others) {
        const MassProperties<N> all = submerged(piece, surface, region);
        double volume = all.mass;
        Vec<N> shift{};  // m⁴
        for (std::size_t i = 0; all.mass > 0 && i < others.size(); ++i) {
            Region both = region;
            both.insert(both.end(), others[i].begin(), others[i].end());
            const auto [shared, center] = wet_part(piece, surface, both, others.first(i));
            volume -= shared;
            shift += (all.center - center) * shared;
        }
        if (!(volume > 1e-6 * all.mass)) return {};
        return {volume, all.center + shift / volume};
    }

    // Calls visit(volume, arm of buoyancy, arm of drag) for each part that is under water. The arms are from
    // the centre of mass.
    template <class Visit>
    void wet_parts(const BodyState<N>& now, const Visit& visit) const {
        const Pose<N> pose =
            Pose<N>{now.center - now.rotation * body_.local_center, now.rotation} * collider_.local;
        const Shape<N>& outside = collider_.shape->outside();
        // A shell with a density floats as its material does. One with a mass displaces its whole hull.
        const bool is_material = collider_.shape->envelope && body_.density > 0;
        const double share = is_material ? collider_.shape->mass.mass / outside.mass.mass : 1;
        outside.pieces_in(outside.core, [&](const Convex<N>& piece, Index) {
            const std::vector<Region> others = newer_regions(piece, pose);
            regions(piece, pose, [&](const Region& region) {
                const auto [volume, center] = wet_part(piece, surface_from(pose), region, others);
                if (volume > 0)
                    visit(volume * share, pose * center - now.center,
                          pose * center_of_drag(piece, center) - now.center);
            });
        });
    }

    // The body's mass divided by its effective mass along `way` at `arm`.
    double mass_ratio(const BodyState<N>& now, const Vec<N>& arm, const Vec<N>& way) const {
        const Angular<N> lever = cross(arm, way);
        return 1 + body_.mass *
                       dot(lever, rotated_tensor(now.rotation, as<double>(body_.inverse_inertia)) * lever);
    }

    void accelerate(BodyForces<N>& forces, const Vec<N>& arm, const Vec<N>& acceleration) const {
        forces.acceleration += acceleration;
        forces.torque += cross(arm, acceleration * body_.mass);
    }

    // Drags the wet `share` of the body towards the flow's velocity, but never past it. The force goes by the
    // wet part's mass, or by that of the water that it displaces if that is more.
    void drag(BodyForces<N>& forces, const BodyState<N>& now, const Vec<N>& arm, double share) const {
        const double lightness = max(density_ * body_.volume / body_.mass, 1.0);
        const double linear = min(effector_.drag * lightness, 1 / time_);
        const double angular = min(effector_.angular_drag * lightness, 1 / time_);
        double orbit = 0;  // The fraction of its rotational inertia that is due to the part's offset.
        if (body_.mass < infinity) {
            const Vec<N> current = effector_.vector - now.velocity - cross(now.angular_velocity, arm);
            accelerate(forces, arm,
                       current * min(linear * share, 1 / (mass_ratio(now, arm, unit(current)) * time_)));
            orbit = min(mass_ratio(now, arm, unit(cross(now.angular_velocity, arm))) - 1, 1.0);
        }
        // Linear drag at the arm has already slowed that fraction, and a water wheel would be braked twice.
        forces.angular_acceleration -=
            now.angular_velocity * ((angular - min(linear, angular) * orbit) * share);
    }

    // Linear drag hardly slows a small, light body that is released under water. This adds quadratic drag for
    // the water that it displaces beyond its own mass.
    void resist_rise(BodyForces<N>& forces, const BodyState<N>& now, const Vec<N>& arm, double volume) const {
        const double rising = dot(now.velocity + cross(now.angular_velocity, arm) - effector_.vector, up_);
        const double excess = density_ * volume / body_.mass - 1;
        if (rising <= 0 || excess <= 0) return;
        const double rate = added_share() * excess * rising / (2 * body_.inner_radius);  // 1/s
        // It is implicit in the speed, so that the terminal speed does not depend on the interval.
        const double gained = dot(forces.acceleration + gravity_on(world_, body_), up_) * time_;
        accelerate(
            forces, arm,
            up_ * (-max(rising + gained, 0.0) * rate / (1 + rate * mass_ratio(now, arm, up_) * time_)));
    }

    // A moored body need not displace its own mass, so its mass says nothing about its drag. A light paddle
    // feels the pressure of the current, ½ ρ A u², where ρ is the water's density less its own.
    void resist_current(BodyForces<N>& forces, const BodyState<N>& now, const Vec<N>& arm,
                        double volume) const {
        const Vec<N> current = effector_.vector - now.velocity - cross(now.angular_velocity, arm);
        const Vec<N> way = unit(current);
        const double per_volume = inverse_or_zero(double(body_.volume));
        const double excess = max(density_ / body_.mass - per_volume, 0.0);  // 1/m³
        const double area = drag_area(world_, body_, way) * volume * per_volume;
        const double rate = added_share() * excess * area * length(current);  // 1/s
        if (rate > 0)
            accelerate(forces, arm, current * (rate / (1 + rate * mass_ratio(now, arm, way) * time_)));
    }

    double added_share() const { return min(effector_.drag * tuning::slam_time, tuning::slam_share); }

    // Slamming: a body that enters must bring the water that it pushes aside, the added mass, up to its own
    // speed (von Kármán, 1929). Without that, a light body would bounce off the surface for ever.
    void slam(BodyForces<N>& forces, const BodyState<N>& now) const {
        BodyState<N> later = now.after(time_);
        later.center = now.center + up_ * (dot(now.velocity - effector_.vector, up_) * time_);
        double volume = 0;
        Vec<N> moment{};
        wet_parts(later, [&](double wet, const Vec<N>& arm, const Vec<N>&) {
            volume += wet;
            moment += arm * wet;
        });
        const Vec<N> arm = moment * inverse_or_zero(volume);
        const double sinking = dot(effector_.vector - now.velocity - cross(now.angular_velocity, arm), up_);
        if (volume == 0 || sinking <= 0) return;
        wet_parts(now, [&](double wet, const Vec<N>&, const Vec<N>&) { volume -= wet; });
        const double added = density_ * max(volume, 0.0) * added_share();
        // It keeps exp(−x) of its speed, in however many steps it goes in.
        const double ratio = mass_ratio(now, arm, up_), x = added * ratio / body_.mass;
        const double lost = 1 - 1 / (1 + x * (1 + x / 2 * (1 + x / 3)));
        accelerate(forces, arm, up_ * (sinking * lost / (ratio * time_)));
    }

    const World<N>& world_;
    const EffectorSystem<N>& system_;
    Index collider_index_;
    const Effector<N>& effector_;
    const Collider<N>&water_, &collider_;
    const Body<N>& body_;
    double time_, gravity_, density_;
    Vec<N> up_;
    double level_;  // Of the surface, above the water's origin.
};

}  // namespace tumble
