// Advances a subsystem through a substep in shorter intervals, called strides. Before each it finds again the
// contacts of bodies that follow a track or swerve (dynamics/recollision.h), and the stiff forces on a body
// that bobs fast in water (dynamics/stiff_forces.h).
#pragma once

#include "dynamics/recollision.h"
#include "dynamics/stiff_forces.h"
#include "dynamics/tracks.h"
#include "dynamics/workspace.h"
#include "world/subsystem_loader.h"

namespace tumble {

template <int N>
class Strides {
  public:
    // Call after the kernels' `begin`, which is `start` seconds into the step.
    void begin(const World<N>& world, SubsystemLoader<N>& loader, const DirectKernels<N>& kernels,
               WorkerOutput<N>& output, double start = 0) {
        world_ = &world;
        loader_ = &loader;
        kernels_ = &kernels;
        output_ = &output;
        recollision_.contacts.clear();
        start_ = start;
        time_ = 0;
        recorded_ = 0;
        stiff_bodies_.clear();
        frequency_ = 0;
        for (Index i = 0; world.workspace->stiff_forces && i < loader.subsystem.dynamic_count; ++i) {
            if (!world.workspace->has_stiff_forces(loader.bodies[i])) continue;
            const SubsystemBody<N>& body = loader.subsystem.bodies[i];
            stiff_bodies_.push_back({i, body.acceleration, body.torque, body.angular_acceleration});
            frequency_ = max(frequency_, world.workspace->stiff_forces->frequency(world, loader.bodies[i]));
        }
    }

    void advance(double h) {
        if (!loader_->recollides && stiff_bodies_.empty()) return kernels_->advance(loader_->subsystem, h);
        double strides = frequency_ * h / tuning::bobbing_turn;
        for (Index i = 0; loader_->recollides && i < loader_->subsystem.dynamic_count; ++i)
            strides = max(strides, strides_of(*world_, world_->bodies[loader_->bodies[i]], h));
        const double affordable = __builtin_ceil(tuning::stride_work / max(loader_->contact_count, 1u));
        const double shortest = h / min(tuning::most_strides, affordable);
        longest_ = max(h / max(__builtin_ceil(strides), 1.0), shortest);
        for (double left = h; left > shortest / 1024;) {
            double stride = left / __builtin_ceil(left / longest_ - 1e-6);
            if (loader_->recollides) stride = recollide(stride, shortest);
            update_stiff_forces();
            kernels_->advance(loader_->subsystem, stride);
            began_ = std::exchange(time_, time_ + stride);
            left -= stride;
        }
    }

    void finish() {
        update_stiff_forces();
        kernels_->synchronize(loader_->subsystem);
        if (loader_->recollides) end_contacts();
    }

  private:
    struct StiffBody {
        Index number;                                        // In the subsystem.
        Double4 acceleration, torque, angular_acceleration;  // Without the stiff forces.
    };

    void update_stiff_forces() {
        for (const StiffBody& base : stiff_bodies_) {
            const Body<N>& given = world_->bodies[loader_->bodies[base.number]];
            const Pose<N> pose = loader_->pose_of(base.number);
            const Motion<N> motion =
                loader_->motion_of(base.number, loader_->subsystem.velocity[base.number]);
            const BodyState<N> now{pose * given.local_center, pose.rotation, as<double>(motion.linear),
                                   as<double>(motion.angular)};
            BodyForces<N> forces = world_->workspace->stiff_forces->forces_at(
                *world_, loader_->bodies[base.number], now, longest_);
            given.constrain(forces.acceleration, forces.angular_acceleration);
            SubsystemBody<N>& body = loader_->subsystem.bodies[base.number];
            // The body's own drag scales every force by this (dynamics/forces.h), its weight included.
            const double kept = max(1 - given.drag / loader_->subsystem.substep.per_dt, 0.0);
            body.acceleration = base.acceleration + in_space(forces.acceleration) * kept;
            body.torque = base.torque + in_space(forces.torque);
            body.angular_acceleration = base.angular_acceleration + in_space(forces.angular_acceleration);
            body.has_torque = true;
        }
    }

    StrideBody<N> state_of(Index i) const {
        StrideBody<N> now{loader_->pose_of(i), loader_->motion_of(i, loader_->subsystem.velocity[i])};
        if (loader_->is_swerving) {
            const double dt = 1 / loader_->subsystem.substep.per_dt;
            now.swing_rate = swing_rate(*world_, loader_->bodies[i], length(now.velocity.angular), dt);
        }
        return now;
    }

    // Finds the contacts for a stride of at most `longest` seconds, and returns its length.
    double recollide(double longest, double shortest) {
        Subsystem<N>& s = loader_->subsystem;
        // The facet that a ball is leaving must still apply the second half of the last kick.
        if (time_ > 0 && ends_at_corner_) kernels_->synchronize(s);
        if (time_ > 0) kernels_->project_positions(s);
        end_contacts();
        recollision_.begin_stride(*world_, longest, loader_->is_swerving, output_->collision);
        double stride = longest;
        for (Index i = 0; i < s.dynamic_count; ++i) {
            const StrideBody<N> now = state_of(i);
            const Motion<N>& motion = now.velocity;
            const std::size_t first = recollision_.contacts.size();
            recollision_.find_static(loader_->bodies[i], now);
            const Body<N>& body = world_->bodies[loader_->bodies[i]];
            const auto own = std::span(recollision_.contacts).subspan(first);
            const bool is_rolling = rolls(*world_, body);
            if (is_rolling || !tumbles(body, as<double>(motion.linear), as<double>(motion.angular)))
                stride = min(stride, time_to_corner(own, motion.linear, is_rolling, shortest));
        }
        for (const Index index : loader_->moving_pairs) {
            const Contact<N>& pair = world_->contacts[index];
            recollision_.find(pair.a(), pair.b(), state_of(number_of(pair.a())),
                              state_of(number_of(pair.b())));
        }
        if (stride >= longest - shortest / 2) stride = longest;
        ends_at_corner_ = drop_facets_reached(stride, shortest / 2);
        for (auto& contact : recollision_.contacts)
            loader_->add_contact(contact.manifold, world_->collider(contact.a), world_->collider(contact.b));
        loader_->allocate();
        kernels_->linearize(s);
        if (!loader_->is_swerving) return stride;
        const double safe = max(safe_stride(), shortest);
        return safe < stride - shortest / 2 ? safe : stride;
    }

    // Conservative advancement. Where a plane may not be a true surface, a stride stops short of every
    // impact, and the next looks again from there. s
    double safe_stride() const {
        const Subsystem<N>& s = loader_->subsystem;
        double longest = infinity;
        bool needs_care = false;
        for (const auto& found : recollision_.contacts) {
            if (!found.needs_care) continue;
            needs_care = true;
            longest = min(longest, tuning::stride_turn / found.swing_rate);
        }
        for (Index group = 0; needs_care && group < s.groups.size(); ++group) {
            const RowState& state = s.states[group];
            if (state.role == RowRole::stop && !state.is_limit) longest = min(longest, time_to_stop(group));
        }
        return longest;
    }

    // A time within which no open row of a contact closes. s
    double time_to_stop(Index group) const {
        const Subsystem<N>& s = loader_->subsystem;
        const RowState& state = s.states[group];
        const Double4 closing = -s.speeds(s.groups[group]) * tuning::stride_overrun;
        double first = infinity;
        for (int row = 0; s.groups[group].is_enabled && row < s.groups[group].rows; ++row) {
            if (closing[row] > 0 && state.value[row] > tuning::open_stop * state.skin)
                first = min(first, state.value[row] / closing[row]);
        }
        return first;
    }

    // Drops the facets that a ball reaches just as the stride ends, and returns whether there are any. One
    // that it reached slightly earlier would bear all its weight for the stride, and so hold it back.
    bool drop_facets_reached(double stride, double window) {
        const auto is_reached = [&](const auto& found) {
            return world_->collider(found.a).body == ground &&
                   rolls(*world_, world_->bodies[world_->collider(found.b).body]) &&
                   abs(time_to_facet(found.manifold, found.velocity_b.linear, true) - stride) <= window;
        };
        return std::erase_if(recollision_.contacts, is_reached) > 0;
    }

    Index number_of(Index collider) const { return loader_->number_of(world_->collider(collider).body); }

    // Removes the last stride's contacts, and records those that touched, for the events.
    void end_contacts() {
        loader_->remove_added_contacts();
        for (const auto& found : recollision_.contacts) {
            const auto& [a, b, m] = std::tie(found.a, found.b, found.manifold);
            const Vec<N> center =
                loader_->pose_of(number_of(b)) * world_->bodies[world_->collider(b).body].local_center;
            const Vec<N> normal = as<double>(m.head.normal);
            StrideContact<N> record{
                a, b, recorded_++, start_ + began_, {}, as<double>(from_padded<N>(m.friction_impulse)),
                0, {}};
            for (int i = 0; i < m.count(); ++i) {
                const double separation = m.points[i].separation;
                if (m.impulse[i] == 0 && separation > m.head.slop * tuning::touching_share) continue;
                const Vec<N, float> arm = from_padded<N>(m.points[i].arm);
                record.points[record.count++] = {center + as<double>(arm) - normal * separation, normal,
                                                 min(separation, 0.0)};
                record.impulse += normal * double(m.impulse[i]);
                record.approach = as<double>(approach_at(m, m.points[i], found.velocity_a, found.velocity_b));
            }
            if (record.count > 0) output_->stride_contacts.push_back(record);
        }
    }

    const World<N>* world_;
    SubsystemLoader<N>* loader_;
    const DirectKernels<N>* kernels_;
    WorkerOutput<N>* output_;
    double longest_;       // The longest stride in this substep. s
    double start_;         // Of the first stride, from the start of the step. s
    double time_, began_;  // Now, and the start of the last stride, from `start_`. s

    Recollision<N> recollision_;
    Index recorded_;
    bool ends_at_corner_;  // Whether the last stride did.

    std::vector<StiffBody> stiff_bodies_;
    double frequency_;  // The highest of the stiff forces' frequencies. rad/s
};

}  // namespace tumble
