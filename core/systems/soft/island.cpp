#include "systems/soft/island.h"

#include "solver/kernels.h"
#include "systems/soft/material.h"
#include "systems/soft/surface_forces.h"
#include "systems/soft/touches.h"
#include "systems/soft/untangling.h"
#include "systems/soft/zones.h"

namespace tumble::soft {

template <int N>
void IslandSolver<N>::choose_substeps() {
    SoftRates rates{infinity, infinity};
    for (const SoftBody<N>* body : island_->bodies) {
        const SoftRates own = rates_of(*body);
        rates = {min(rates.substep, own.substep), min(rates.hold, own.hold)};
    }
    const auto count = [](double parts, double most) {
        return Index(clamp(__builtin_ceil(parts - 1e-6), 1, most));
    };
    holds_ = count(dt_ / rates.hold, tuning::most_substeps);
    substeps_ = count(dt_ / holds_ / rates.substep, tuning::most_substeps / holds_);
    // A hold is a whole number of substeps, so one more hold may save some.
    const Index fewer = count(dt_ / (holds_ + 1) / rates.substep, tuning::most_substeps);
    if ((holds_ + 1) * fewer + 1 < holds_ * substeps_) {
        ++holds_;
        substeps_ = fewer;
    }
}

template <int N>
void IslandSolver<N>::load_model() {
    seen_.clear();
    for (const SoftBody<N>* body : island_->bodies) {
        for (const Neighbour<N>& neighbour : body->neighbours) {
            if (neighbour.index >= world_->bodies.slots()) continue;
            const Body<N>& rigid = world_->bodies[neighbour.index];
            if (rigid.id != neighbour.id || !rigid.is_kinematic) continue;
            if (length(rigid.pose.position - neighbour.pose.position) <
                tuning::teleport_extents * rigid.extent)
                seen_.try_emplace(neighbour.index, neighbour.pose);
        }
    }
    const double h = dt_ / (holds_ * substeps_);
    model_.load(*world_, island_->rigid_bodies, seen_, origin_, dt_, float(h));
    walkers_.load(*world_, parts_, model_, origin_, dt_, float(h));
    rounds_ = model_.has_rows() ? Index(clamp(h / tuning::round_time, 1, 8)) : 1;
}

template <int N>
void IslandSolver<N>::load_part(Part<N>& part) {
    SoftBody<N>& body = *part.body;
    Vertices& v = vertices_;
    for (Index i = 0; i < part.mesh->vertex_count(); ++i) {
        const Index at = part.first + i;
        v.start[at] = v.position[at] = packed(body.positions[i] - origin_);
        v.velocity[at] = packed(body.velocities[i]);
        v.inverse_mass[at] = packed(filled<N>(1 / (body.mass * part.mesh->mass_shares[i])));
        v.support[at] = packed(body.supports[i]);
    }
    if (body.stretching_memory.empty()) prime(body, *kernels_, &v.position[part.first], &v.force[part.first]);
    const Passes passes = passes_of(body, dt_ / (holds_ * substeps_), dt_ / holds_);
    part.stretching = passes.stretching;
    part.bending = passes.bending;
    part.stretching.position = part.bending.position = &v.position[part.first];
    part.stretching.force = &v.force[part.first];
    part.bending.force = part.mesh->kind == Kind::rope ? &v.force[part.first] : &v.held[part.first];
}

// A vertex that is pinned to something immovable goes straight to where its pin will be.
template <int N>
void IslandSolver<N>::load_pins(Part<N>& part) {
    for (Pin<N>& pin : part.body->pins) {
        if (pin.body != ground && world_->bodies[pin.body].is_suspended) continue;
        const Index vertex = part.first + pin.vertex, proxy = model_.proxy_of(pin.body);
        const bool is_dynamic = model_.proxies[proxy].is_dynamic;
        const Vec<N> goal = model_.pose_of(proxy, is_dynamic ? 0 : float(dt_)) * pin.anchor;
        const Vec<N> way = goal - (part.body->positions[pin.vertex] - origin_);
        if (is_dynamic) {
            pins_.push_back(&pin);
            pin_rows_.push_back({.vertex = vertex,
                                 .proxy = proxy,
                                 .impulse = packed(pin.force) * pass_.h,
                                 .push = max(pass_.push, float(length(way) / dt_) * pass_.h)});
        } else {
            vertices_.velocity[vertex] = packed(way / dt_);
            vertices_.inverse_mass[vertex] = Float4{};
        }
    }
}

template <int N>
void IslandSolver<N>::turn_pins() {
    for (Index i = 0; i < pin_rows_.size(); ++i) {
        PinRow& row = pin_rows_[i];
        const Proxy& proxy = model_.proxies[row.proxy];
        const Float4 anchor = packed(model_.pose_of(row.proxy) * pins_[i]->anchor);
        row.arm = anchor - proxy.center - proxy.moved.linear;
        row.error = vertices_.start[row.vertex] - anchor + proxy.moved.at(row.arm);
        row.mass = 1 / (vertices_.inverse_mass[row.vertex][0] + RowSolver::mobility(proxy, row.arm));
    }
}

template <int N>
void IslandSolver<N>::list_jobs() {
    constexpr Index vertex_bundles = 16;
    clear_each(stretching_jobs_, kink_jobs_, hinge_jobs_, vertex_jobs_);
    for (const Part<N>& part : parts_) {
        for (const auto& chunk : part.mesh->stretching.chunks)
            stretching_jobs_.push_back({part.index, chunk.begin, chunk.end, chunk.phase});
        for (const auto& chunk : part.mesh->bending.chunks) {
            if (part.body->bend > 0)
                (part.mesh->kind == Kind::rope ? kink_jobs_ : hinge_jobs_)
                    .push_back({part.index, chunk.begin, chunk.end, chunk.phase});
        }
        for (Index i = part.first / bundle_size; i < part.end / bundle_size; i += vertex_bundles)
            vertex_jobs_.push_back({part.index, i, min(i + vertex_bundles, part.end / bundle_size)});
    }
    for (auto* jobs : {&stretching_jobs_, &kink_jobs_, &hinge_jobs_})
        std::ranges::stable_sort(*jobs, {}, &Job::phase);
}

template <int N>
void IslandSolver<N>::run_elements(TaskGroup& tasks, const std::vector<Job>& jobs, ElementSet Mesh::* set,
                                   ElementPass Part<N>::* pass) {
    for (auto first = jobs.begin(); first != jobs.end();) {
        const auto end =
            std::find_if(first, jobs.end(), [&](const Job& job) { return job.phase != first->phase; });
        tasks.for_blocks(Index(end - first), [&](Index i, int) {
            const Part<N>& part = parts_[first[i].part];
            kernels_->elements[int((part.mesh->*set).kind)](part.*pass, first[i].begin, first[i].end);
        });
        first = end;
    }
}

template <int N>
void IslandSolver<N>::renew_held_forces(TaskGroup& tasks) {
    const float hold = float(dt_ / holds_);
    tasks.for_each(parts_.size(), 4, [&](Index index, int) {
        Part<N>& part = parts_[index];
        SoftBody<N>& body = *part.body;
        tear_overstretched(body, &vertices_.position[part.first], hold);
        const Float4 gravity = packed(world_->settings.gravity * body.gravity_scale);
        const float drag = float(body.drag / (1 + body.drag * hold));
        for (Index i = 0; i < part.mesh->vertex_count(); ++i) {
            Float4& held = vertices_.held[part.first + i];
            held = (gravity - vertices_.velocity[part.first + i] * drag) *
                   float(body.mass * part.mesh->mass_shares[i]);
            if (!body.forces.empty()) held += packed(body.forces[i]);
        }
        add_air_forces(*world_, part, vertices_, hold);
        add_zone_forces(*world_, part, vertices_, origin_, hold);
        if (part.mesh->kind == Kind::rope)
            part.stretching.turn =
                mean_spin(*part.mesh, &vertices_.position[part.first], &vertices_.velocity[part.first]) *
                pass_.h;
    });
    run_elements(tasks, hinge_jobs_, &Mesh::bending, &Part<N>::bending);
}

template <int N>
void IslandSolver<N>::take_substep(TaskGroup& tasks) {
    run_elements(tasks, stretching_jobs_, &Mesh::stretching, &Part<N>::stretching);
    run_elements(tasks, kink_jobs_, &Mesh::bending, &Part<N>::bending);
    const auto each_run = [&](bool accelerates, bool moves) {
        tasks.for_blocks(Index(vertex_jobs_.size()), [&](Index i, int) {
            const Job& job = vertex_jobs_[i];
            if (accelerates) kernels_->accelerate(pass_, job.begin, job.end);
            if (moves) kernels_->move(pass_, parts_[job.part].slop, job.begin, job.end);
            if (moves) sum_supports(vertices_, job.begin, job.end);
        });
    };
    const auto has_filling = [](const Part<N>& part) { return is_filled(*part.body); };
    const bool is_coupled =
        !contacts_.rows.empty() || !pin_rows_.empty() || std::ranges::any_of(parts_, has_filling);
    each_run(true, !is_coupled);
    model_.accelerate();
    walkers_.accelerate(contacts_.rows);

    contact_solver_.warm_start();
    for (const Part<N>& part : parts_) {
        if (has_filling(part)) apply_pressure(part, vertices_, pass_.h);
    }
    contact_solver_.solve(rounds_);
    if (is_coupled) each_run(false, true);
    sum_impulses(contacts_.rows);
    walkers_.steer();
    contact_solver_.forget_impacts();
    const RowSolver solver(pass_, model_.proxies.data());
    for (const Part<N>& part : parts_) {
        const Float4 shift = packed(shifts_[part.index]) * pass_.h;
        for (Index i = 0; bits(shift != 0) && i < part.mesh->vertex_count(); ++i)
            solver.shift(part.first + i, shift);
    }
    model_.move();
}

template <int N>
void IslandSolver<N>::store(Part<N>& part) {
    SoftBody<N>& body = *part.body;
    body.previous_positions = body.positions;
    body.bounds = Bounds<N>::empty();
    for (Index i = 0; i < part.mesh->vertex_count(); ++i) {
        body.positions[i] += unpacked<N, double>(vertices_.moved[part.first + i]);
        body.velocities[i] = unpacked<N, double>(vertices_.velocity[part.first + i]);
        body.supports[i] = unpacked(vertices_.support[part.first + i]);
    }
    // Rounding must not let a pinned vertex wander, or tremble.
    for (const Pin<N>& pin : body.pins) {
        if (pin.body == ground) body.positions[pin.vertex] = pin.anchor;
    }
    for (const Vec<N>& position : body.positions) body.bounds = body.bounds.joined(position);

    island_->touches[part.index] = touches_of(part, origin_);
    body.neighbours.clear();
    const auto note = [&](Index index, bool touches) {
        if (body.neighbours.empty() || body.neighbours.back().index != index) {
            const Pose<N> pose = model_.pose_of(model_.proxy_of(index));
            body.neighbours.push_back(
                {index, world_->bodies[index].id, {pose.position + origin_, pose.rotation}, false});
        }
        body.neighbours.back().is_held |= touches && world_->is_dynamic(index);
    };
    for (Index collider : part.obstacles)
        note(world_->collider(collider).body,
             std::ranges::binary_search(body.touching, world_->collider(collider).id));
    for (const Pin<N>& pin : body.pins) {
        if (pin.body != ground && !world_->bodies[pin.body].is_suspended) note(pin.body, true);
    }
}

template <int N>
void IslandSolver<N>::run(const World<N>& world, Island<N>& island, TaskGroup& tasks, double dt) {
    world_ = &world;
    island_ = &island;
    kernels_ = &TUMBLE_SAME_SET(soft, *world.simd, avx512);
    dt_ = dt;
    choose_substeps();
    untangle<N>(world, island.bodies, shifts_);

    parts_.resize(island.bodies.size());
    island.touches.resize(island.bodies.size());
    Bounds<N> all = Bounds<N>::empty();
    Index count = 0;
    for (Index i = 0; i < parts_.size(); ++i) {
        Part<N>& part = parts_[i];
        part.body = island.bodies[i];
        part.mesh = part.body->mesh.get();
        part.index = i;
        part.first = count;
        part.end = count += (part.mesh->vertex_count() + bundle_size - 1) / bundle_size * bundle_size;
        part.radius = float(part.body->radius());
        part.slop = float(tuning::slop) * part.radius;
        part.obstacles = island.obstacles[i];
        part.body->touching.clear();
        part.tallies.clear();
        all = all.joined(part.body->bounds);
    }
    origin_ = all.center();
    vertices_.reset(count);
    const double h = dt / (holds_ * substeps_);
    pass_ = vertices_.pass(float(h), float(tuning::push_speed * world.space.metre * h));
    load_model();
    tasks.for_each(parts_.size(), 4, [&](Index i, int) { load_part(parts_[i]); });
    clear_each(pin_rows_, pins_);
    for (Part<N>& part : parts_) load_pins(part);
    list_jobs();

    contacts_.begin(world, parts_, vertices_, model_, pass_, *kernels_);
    contact_solver_.begin(world, contacts_, pin_rows_, model_, pass_);
    for (Index i = 0, total = holds_ * substeps_; i < total; ++i) {
        if (i % substeps_ == 0 || model_.has_turned_far()) {
            model_.relinearize();
            turn_pins();
        }
        if (i % substeps_ == 0) renew_held_forces(tasks);
        if (!contacts_.update(tasks, float((total - i) * h))) break;
        take_substep(tasks);
    }
    island.has_run_away = !contacts_.is_sound();
    if (island.has_run_away) return;
    contacts_.finish();
    for (Index i = 0; i < pins_.size(); ++i) pins_[i]->force = unpacked(pin_rows_[i].impulse / pass_.h);
    tasks.for_each(parts_.size(), 4, [&](Index i, int) { store(parts_[i]); });
    island.walkers = walkers_.finish();
    model_.conclude(holds_, substeps_, rounds_, island.couplings);
}

template class IslandSolver<2>;
template class IslandSolver<3>;

}  // namespace tumble::soft
