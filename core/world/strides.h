// Advances a subsystem through a substep in shorter intervals, called strides. Before each it finds again the
// static contacts of a body that follows a track (dynamics/recollision.h), and the stiff forces on a body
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
    // Call after the kernels' `begin`.
    void begin(const World<N>& world, SubsystemLoader<N>& loader, const DirectKernels<N>& kernels,
               WorkerOutput<N>& output) {
        world_ = &world;
        loader_ = &loader;
        kernels_ = &kernels;
        output_ = &output;
        recollision_.contacts.clear();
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
        if (!loader_->is_on_track && stiff_bodies_.empty()) return kernels_->advance(loader_->subsystem, h);
        double strides = frequency_ * h / tuning::bobbing_turn;
        for (Index i = 0; loader_->is_on_track && i < loader_->subsystem.dynamic_count; ++i)
            strides = max(strides, strides_of(world_->bodies[loader_->bodies[i]], h, world_->space.metre));
        const double shortest = h / tuning::most_strides;
        longest_ = max(h / max(__builtin_ceil(strides), 1.0), shortest);
        for (double left = h; left > shortest / 1024;) {
            double stride = left / __builtin_ceil(left / longest_ - 1e-6);
            if (loader_->is_on_track) stride = recollide(stride, shortest);
            update_stiff_forces();
            kernels_->advance(loader_->subsystem, stride);
            began_ = std::exchange(time_, time_ + stride);
            left -= stride;
        }
    }

    void finish() {
        update_stiff_forces();
        kernels_->synchronize(loader_->subsystem);
        if (loader_->is_on_track) end_contacts();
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

    // Finds the static contacts for a stride of at most `longest` seconds, and returns its length.
    double recollide(double longest, double shortest) {
        Subsystem<N>& s = loader_->subsystem;
        // The facet that a ball is leaving must still apply the second half of the last kick.
        if (time_ > 0 && ends_at_corner_) kernels_->synchronize(s);
        if (time_ > 0) kernels_->project_positions(s);
        end_contacts();
        recollision_.begin_stride();
        approaches_.clear();
        double stride = longest;
        for (Index i = 0; i < s.dynamic_count; ++i) {
            const Motion<N> motion = loader_->motion_of(i, s.velocity[i]);
            recollision_.find(*world_, loader_->bodies[i], loader_->pose_of(i), as<double>(motion.linear),
                              length(motion.angular), longest, output_->collision);
            const Body<N>& body = world_->bodies[loader_->bodies[i]];
            const auto own = std::span(recollision_.contacts).subspan(approaches_.size());
            const bool is_rolling = rolls(*world_, body);
            if (is_rolling || !tumbles(body, as<double>(motion.linear), as<double>(motion.angular)))
                stride = min(stride, time_to_corner(own, motion.linear, is_rolling, shortest));
            approaches_.resize(recollision_.contacts.size(), {i, motion});
        }
        if (stride >= longest - shortest / 2) stride = longest;
        ends_at_corner_ = drop_facets_reached(stride, shortest / 2);
        for (auto& contact : recollision_.contacts)
            loader_->add_contact(contact.manifold, world_->collider(contact.a), world_->collider(contact.b));
        loader_->allocate();
        kernels_->linearize(s);
        return stride;
    }

    // Drops the facets that a ball reaches just as the stride ends, and returns whether there are any. One
    // that it reached slightly earlier would bear all its weight for the stride, and so hold it back.
    bool drop_facets_reached(double stride, double window) {
        auto& contacts = recollision_.contacts;
        std::size_t kept = 0;
        for (std::size_t k = 0; k < contacts.size(); ++k) {
            const auto& [body, motion] = approaches_[k];
            const bool is_ball = rolls(*world_, world_->bodies[loader_->bodies[body]]);
            if (is_ball && abs(time_to_facet(contacts[k].manifold, motion.linear) - stride) <= window)
                continue;
            contacts[kept] = contacts[k];
            approaches_[kept++] = approaches_[k];
        }
        const bool has_any = kept < contacts.size();
        contacts.resize(kept);
        approaches_.resize(kept);
        return has_any;
    }

    // Removes the last stride's contacts, and records those that touched, for the events.
    void end_contacts() {
        loader_->remove_added_contacts();
        for (std::size_t k = 0; k < recollision_.contacts.size(); ++k) {
            const auto& [a, b, m] = recollision_.contacts[k];
            const auto& [body, before] = approaches_[k];
            const Vec<N> center = loader_->pose_of(body) * world_->bodies[loader_->bodies[body]].local_center;
            const Vec<N> normal = as<double>(m.head.normal);
            StrideContact<N> record{
                a, b, recorded_++, began_, {}, as<double>(from_padded<N>(m.friction_impulse)), 0, {}};
            for (int i = 0; i < m.count(); ++i) {
                const double separation = m.points[i].separation;
                if (m.impulse[i] == 0 && separation > m.head.slop * tuning::touching_share) continue;
                const Vec<N, float> arm = from_padded<N>(m.points[i].arm);
                record.points[record.count++] = {center + as<double>(arm) - normal * separation, normal,
                                                 min(separation, 0.0)};
                record.impulse += normal * double(m.impulse[i]);
                record.approach = -as<double>(before.linear + cross(before.angular, arm));
            }
            if (record.count > 0) output_->stride_contacts.push_back(record);
        }
    }

    const World<N>* world_;
    SubsystemLoader<N>* loader_;
    const DirectKernels<N>* kernels_;
    WorkerOutput<N>* output_;
    double longest_;       // The longest stride in this substep. s
    double time_, began_;  // Now, and the start of the last stride, from the start of the step. s

    Recollision<N> recollision_;
    // By contact: its body, and that body's velocity before the stride.
    std::vector<std::pair<Index, Motion<N>>> approaches_;
    Index recorded_;
    bool ends_at_corner_;  // Whether the last stride did.

    std::vector<StiffBody> stiff_bodies_;
    double frequency_;  // The highest of the stiff forces' frequencies. rad/s
};

}  // namespace tumble
