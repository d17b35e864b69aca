// Takes a subsystem through a substep in strides, between which the world is looked at again: for the static
// contacts of a body that follows a track (recollision.h), and for the water round one that bobs fast
// (buoyancy.h).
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
    // Call when the subsystem has begun.
    void begin(const World<N>& world, SubsystemLoader<N>& loader, const DirectKernels<N>& kernels,
               WorkerOutput<N>& output) {
        world_ = &world;
        loader_ = &loader;
        kernels_ = &kernels;
        output_ = &output;
        recollision_.touches.clear();
        time_ = 0;
        noted_ = 0;
        floats_.clear();
        frequency_ = 0;
        for (Index i = 0; world.workspace->stiff_forces && i < loader.subsystem.dynamic_count; ++i) {
            if (!world.workspace->has_stiff_forces(loader.bodies[i])) continue;
            const SubsystemBody<N>& body = loader.subsystem.bodies[i];
            floats_.push_back({i, body.acceleration, body.torque, body.angular_acceleration});
            frequency_ = max(frequency_, world.workspace->stiff_forces->frequency(world, loader.bodies[i]));
        }
    }

    void advance(double h) {
        if (!loader_->is_on_track && floats_.empty()) return kernels_->advance(loader_->subsystem, h);
        double strides = frequency_ * h / tuning::bobbing_turn;
        for (Index i = 0; loader_->is_on_track && i < loader_->subsystem.dynamic_count; ++i)
            strides = max(strides, strides_of(world_->bodies[loader_->bodies[i]], h, world_->space.metre));
        const double shortest = h / tuning::most_strides;
        longest_ = max(h / max(__builtin_ceil(strides), 1.0), shortest);
        for (double left = h; left > shortest / 1024;) {
            double stride = left / __builtin_ceil(left / longest_ - 1e-6);
            if (loader_->is_on_track) stride = recollide(stride, shortest);
            find_water();
            kernels_->advance(loader_->subsystem, stride);
            began_ = std::exchange(time_, time_ + stride);
            left -= stride;
        }
    }

    void finish() {
        find_water();
        kernels_->synchronize(loader_->subsystem);
        if (loader_->is_on_track) note_touches();
    }

  private:
    struct FloatingBody {
        Index number;  // In the subsystem.
        Double4 acceleration, torque, angular_acceleration;  // Without their water's.
    };

    void find_water() {
        for (const FloatingBody& dry : floats_) {
            const Body<N>& given = world_->bodies[loader_->bodies[dry.number]];
            const Pose<N> pose = loader_->pose_of(dry.number);
            const Motion<N> motion = loader_->motion_of(dry.number, loader_->subsystem.velocity[dry.number]);
            const BodyState<N> now{pose * given.local_center, pose.rotation, as<double>(motion.linear),
                                  as<double>(motion.angular)};
            BodyForces<N> forces = world_->workspace->stiff_forces->at(*world_, loader_->bodies[dry.number], now, longest_);
            given.constrain(forces.acceleration, forces.angular_acceleration);
            SubsystemBody<N>& body = loader_->subsystem.bodies[dry.number];
            // The body's own drag takes this from every force (forces.h), and so from its weight.
            const double kept = max(1 - given.drag / loader_->subsystem.substep.per_dt, 0.0);
            body.acceleration = dry.acceleration + in_space(forces.acceleration) * kept;
            body.torque = dry.torque + in_space(forces.torque);
            body.angular_acceleration = dry.angular_acceleration + in_space(forces.angular_acceleration);
            body.has_torque = true;
        }
    }

    // Finds the static contacts for a stride of at most `longest` seconds, and returns its length.
    double recollide(double longest, double shortest) {
        Subsystem<N>& s = loader_->subsystem;
        // The facet that a ball leaves owes it the second half of the last kick.
        if (time_ > 0 && ends_at_corner_) kernels_->synchronize(s);
        if (time_ > 0) kernels_->project_positions(s);
        note_touches();
        recollision_.begin_stride();
        approaches_.clear();
        double stride = longest;
        for (Index i = 0; i < s.dynamic_count; ++i) {
            const Motion<N> motion = loader_->motion_of(i, s.velocity[i]);
            recollision_.find(*world_, loader_->bodies[i], loader_->pose_of(i), as<double>(motion.linear),
                              length(motion.angular), longest, output_->collision);
            const Body<N>& body = world_->bodies[loader_->bodies[i]];
            const auto own = std::span(recollision_.touches).subspan(approaches_.size());
            const bool is_rolling = rolls(*world_, body);
            if (is_rolling || !tumbles(body, as<double>(motion.linear), as<double>(motion.angular)))
                stride = min(stride, time_to_corner(own, motion.linear, is_rolling, shortest));
            approaches_.resize(recollision_.touches.size(), {i, motion});
        }
        if (stride >= longest - shortest / 2) stride = longest;
        ends_at_corner_ = leave_out_facets_reached(stride, shortest / 2);
        for (auto& touch : recollision_.touches)
            loader_->add_contact(touch.manifold, world_->collider(touch.a), world_->collider(touch.b));
        loader_->allocate();
        kernels_->linearize(s);
        return stride;
    }

    // Drops the facets that a ball reaches just as the stride ends, and returns whether there are any. One
    // that it reached a hair earlier would bear all its weight for the stride, and so hold it back.
    bool leave_out_facets_reached(double stride, double window) {
        auto& touches = recollision_.touches;
        std::size_t kept = 0;
        for (std::size_t k = 0; k < touches.size(); ++k) {
            const auto& [body, motion] = approaches_[k];
            const bool is_ball = rolls(*world_, world_->bodies[loader_->bodies[body]]);
            if (is_ball && abs(time_to_facet(touches[k].manifold, motion.linear) - stride) <= window)
                continue;
            touches[kept] = touches[k];
            approaches_[kept++] = approaches_[k];
        }
        const bool has_any = kept < touches.size();
        touches.resize(kept);
        approaches_.resize(kept);
        return has_any;
    }

    // Ends the last stride's contacts, and notes what touched, for the events.
    void note_touches() {
        loader_->remove_added_contacts();
        for (std::size_t k = 0; k < recollision_.touches.size(); ++k) {
            const auto& [a, b, m] = recollision_.touches[k];
            const auto& [body, before] = approaches_[k];
            const Vec<N> center = loader_->pose_of(body) * world_->bodies[loader_->bodies[body]].local_center;
            const Vec<N> normal = as<double>(m.head.normal);
            StrideTouch<N> touch{a, b, noted_++, began_, {}, as<double>(from_padded<N>(m.friction_impulse)),
                                 0, {}};
            for (int i = 0; i < m.count(); ++i) {
                const double separation = m.points[i].separation;
                if (m.impulse[i] == 0 && separation > m.head.slop * tuning::touching_share) continue;
                const Vec<N, float> arm = from_padded<N>(m.points[i].arm);
                touch.points[touch.count++] = {center + as<double>(arm) - normal * separation, normal,
                                               min(separation, 0.0)};
                touch.impulse += normal * double(m.impulse[i]);
                touch.approach = -as<double>(before.linear + cross(before.angular, arm));
            }
            if (touch.count > 0) output_->stride_touches.push_back(touch);
        }
    }

    const World<N>* world_;
    SubsystemLoader<N>* loader_;
    const DirectKernels<N>* kernels_;
    WorkerOutput<N>* output_;
    double longest_;       // Of this substep's strides. s
    double time_, began_;  // Since the step began: now, and when the last stride did. s

    Recollision<N> recollision_;
    // By touch: its body, and how that moved before the stride.
    std::vector<std::pair<Index, Motion<N>>> approaches_;
    Index noted_;
    bool ends_at_corner_;  // The last stride did.

    std::vector<FloatingBody> floats_;
    double frequency_;  // Of the one that bobs fastest. rad/s
};

}  // namespace tumble
