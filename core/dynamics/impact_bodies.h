// Takes bodies back along their paths to the time of an impact, and sends them on from there.
#pragma once

#include "dynamics/contacts.h"
#include "dynamics/forces.h"
#include "dynamics/mass.h"
#include "dynamics/paths.h"
#include "dynamics/proxies.h"
#include "dynamics/sleep.h"

namespace tumble {

// A body at the time of impact.
template <int N>
struct ImpactBody {
    Index index;
    Sweep<N> sweep;
    std::optional<Pivot<N>> pivot;
    Motion<N> velocity;
    Index version;
    bool is_lighter = false;  // It is no heavier than one of the bodies that it hits.
};

// A path that stays where the body is at `time`.
template <int N>
Sweep<N> stationary_path(const ImpactBody<N>& participant, double time) {
    const Sweep<N>& old = participant.sweep;
    return {time,
            old.center_at(time),
            unit(old.at(time, true).rotation),
            {},
            {},
            old.local_center,
            old.rotation_radius};
}

template <int N>
class ImpactBodies {
  public:
    ImpactBodies(World<N>& world, Paths<N>& paths, double dt) : world_(world), paths_(paths), dt_(dt) {}

    // The body's acceleration over the step if it was in free flight, which gives its velocity at any earlier
    // time. Otherwise zero, because after a contact only the final velocity is known.
    Vec<N> acceleration_of(Index index) const {
        if (const auto* remainder = paths_.remainder(index)) return remainder->acceleration;
        const Body<N>& body = world_.bodies[index];
        const Vec<N> gained = (body.velocity - as<double>(body.previous_velocity)) / dt_;
        const double weight = length(world_.settings.gravity * body.gravity_scale);
        return world_.is_dynamic(index) && length(gained) < tuning::free_flight * weight ? gained : Vec<N>{};
    }

    ImpactBody<N> at(Index index, double time) const {
        const Body<N>& body = world_.bodies[index];
        ImpactBody<N> participant{
            index, paths_.of(index), pivot_of(world_, index), {}, paths_.version(index)};
        if (participant.pivot) {
            // If a joint limit has stopped it since, the mean angular velocity is too low, and the initial
            // one is used.
            const Angular<N> mean = participant.sweep.turn / dt_;
            const Angular<N> first = as<double>(body.previous_angular_velocity);
            const bool has_stopped =
                dot(body.angular_velocity, mean) < dot(mean, mean) / 2 && dot(first, mean) > dot(mean, mean);
            participant.velocity.angular = as<float>(has_stopped && !paths_.remainder(index) ? first : mean);
        } else if (is_articulated(world_, index) && !paths_.remainder(index)) {
            // Its joints turn its velocity through the step.
            const Motion<N> last = as_motion<N>(body.velocity, body.angular_velocity);
            const float left = float(1 - time);
            participant.velocity.linear = last.linear + (body.previous_velocity - last.linear) * left;
            participant.velocity.angular =
                last.angular + (body.previous_angular_velocity - last.angular) * left;
        } else {
            participant.velocity.linear =
                as<float>(body.velocity - acceleration_of(index) * ((1 - time) * dt_));
            // After an impact, its path has a constant angular velocity.
            participant.velocity.angular =
                as<float>(paths_.remainder(index)
                              ? body.angular_velocity
                              : angular_velocity_at(body, participant.sweep.at(time, true).rotation));
        }
        return participant;
    }

    // The inverse mass and inertia about the centre of the body's sweep, which is its pivot if it has one.
    InverseMass<N> inverse_mass_at(const ImpactBody<N>& participant, double time) const {
        const Body<N>& body = world_.bodies[participant.index];
        const Pose<N> pose = participant.sweep.at(time, true);
        if (!participant.pivot)
            return {body.inverse_mass, rotated_tensor(as<float>(pose.rotation), body.inverse_inertia)};
        InverseMass<N> result{};
        const auto& [anchor, axis] = *participant.pivot;
        const double parallel_axis =
            body.mass * length_squared(cross(axis, pose * body.local_center - anchor));
        if constexpr (N == 3) {
            const Vec3 own = inverse(pose.rotation * body.inertia.axes) * axis;
            const double moment = parallel_axis + dot(own * own, body.inertia.moments);
            const Symmetric3<double> along{axis * axis, {axis.y * axis.z, axis.x * axis.z, axis.x * axis.y}};
            if (moment < infinity) result.angular = as<float>(along * (1 / moment));
        } else if (const double moment = parallel_axis + body.inertia.moments; moment < infinity) {
            result.angular = float(1 / moment);
        }
        return result;
    }

    void set_velocity(const ImpactBody<N>& participant, const Motion<N>& velocity) {
        Body<N>& body = world_.bodies[participant.index];
        body.angular_velocity = as<double>(velocity.angular);
        body.velocity = participant.pivot
                            ? cross(body.angular_velocity, body.center - participant.pivot->anchor)
                            : as<double>(velocity.linear);
    }

    // Gives the body a new path from the time of impact on, and moves it to that path's `end`.
    void take_path(const ImpactBody<N>& participant, const Remainder<N>& remainder, const Pose<N>& end,
                   const Motion<N>& velocity, bool limits_energy) {
        wake(world_, participant.index);
        Body<N>& body = world_.bodies[participant.index];
        const Vec<N> center = body.center;
        const double energy = kinetic_energy(body);
        body.place(end);
        set_velocity(participant, velocity);
        if (limits_energy) limit_energy(participant.index, energy, center);
        paths_.replace(participant.index, remainder);
        update_proxies(world_, participant.index, dt_);
        contacts_of_body(world_, participant.index, [&](Index index) {
            invalidate_contact(world_, index);
            // Events are written from the manifolds' gaps at the end of the step.
            const Contact<N>& contact = world_.contacts[index];
            const double side = world_.collider(contact.b()).body == participant.index ? 1 : -1;
            world_.manifolds_of(contact, [&](Index at) {
                Manifold<N>& m = world_.manifolds[at];
                const double opened = side * dot(as<double>(m.head.normal), body.center - center);
                for (ContactPoint<N>& point : std::span(m.points, m.count()))
                    point.separation += float(opened);
            });
        });
    }

  private:
    // The angular velocity at an earlier rotation. A gyroscopic body keeps its angular momentum and its
    // energy as it turns, and not its angular velocity.
    static Angular<N> angular_velocity_at(const Body<N>& body, const Rotation<N>& rotation) {
        if constexpr (N == 3) {
            if (!body.is_gyroscopic) return body.angular_velocity;
            double energy;
            const Vec3 momentum = angular_momentum(body, energy);
            const Vec3 angular_velocity =
                rotated_tensor(rotation, as<double>(body.inverse_inertia)) * momentum;
            if (dot(angular_velocity, momentum) > 0)
                return angular_velocity * sqrt(2 * energy / dot(angular_velocity, momentum));
        }
        return body.angular_velocity;
    }

    // Going back along a path that was not free flight can lift a body without slowing it. This removes the
    // energy so gained, given the kinetic `energy` that the solver left it with at `center`.
    void limit_energy(Index index, double energy, const Vec<N>& center) {
        Body<N>& body = world_.bodies[index];
        const double lifted = dot(center - body.center, gravity_on(world_, body));
        const double allowed = max(energy - body.mass * lifted, 0.0), now = kinetic_energy(body);
        if (!(lifted > 0 && now > allowed && now < infinity)) return;
        const double kept = sqrt(max(allowed, now - body.mass * lifted) / now);
        body.velocity = body.velocity * kept;
        body.angular_velocity = body.angular_velocity * kept;
    }

    World<N>& world_;
    Paths<N>& paths_;
    double dt_;
};

}  // namespace tumble
