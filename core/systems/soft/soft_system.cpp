// The soft bodies' part of a step, and the edits to them.
#include "base/instantiate.h"
#include "base/tuning.h"
#include "dynamics/filtering.h"
#include "dynamics/proxies.h"
#include "dynamics/sleep.h"
#include "systems/soft/grouping.h"
#include "systems/soft/soft_events.h"

namespace tumble {

template <int N>
struct SoftWorkspace {
    std::vector<soft::Island<N>> islands;
    PerWorker<soft::IslandSolver<N>> solvers;
    soft::NewTouches<N> touches;  // Those of the islands.
};

namespace soft {
namespace {

// In vertices times substeps.
template <int N>
double cost_of(const Island<N>& island, double dt) {
    double vertices = 0, substep = infinity;
    for (const SoftBody<N>* body : island.bodies) {
        vertices += double(body->positions.size());
        substep = min(substep, rates_of(*body).substep);
    }
    return vertices * dt / substep;
}

template <int N>
void wake_held(World<N>& world, const SoftBody<N>& body, bool restarts_timers) {
    for (const Neighbour<N>& neighbour : body.neighbours) {
        const Body<N>* rigid = world.bodies.find(neighbour.index);
        if (!neighbour.is_held || !rigid || rigid->id != neighbour.id) continue;
        if (restarts_timers || !world.graph.is_awake(neighbour.index)) wake(world, neighbour.index);
    }
}

// If all its pins have jumped far, as when a caped character is teleported, the body goes with them.
template <int N>
void follow_teleport(const World<N>& world, SoftBody<N>& body) {
    if (body.pins.empty()) return;
    const auto jump = [&](const Pin<N>& pin) {
        return world.bodies[pin.body].pose * pin.anchor - body.positions[pin.vertex];
    };
    const double reach = max(body.mesh->size, body.mesh->kind == Kind::rope ? body.mesh->measure : 0);
    Vec<N> mean{};
    for (const Pin<N>& pin : body.pins) {
        if (length(jump(pin)) < reach || world.bodies[pin.body].is_suspended) return;
        mean += jump(pin) / double(body.pins.size());
    }
    for (Vec<N>& position : body.positions) position += mean;
    soft_body_placed(body);
}

template <int N>
void stop(SoftBody<N>& body) {
    std::ranges::fill(body.velocities, Vec<N>{});
    body.previous_positions = body.positions;
    body.unrest = 0;
}

// Returns whether it is ready to sleep.
template <int N>
bool update_sleep_timer(const World<N>& world, SoftBody<N>& body, double dt) {
    const double threshold = world.settings.sleep_threshold * world.space.metre;
    const double reach = min(threshold * tuning::resting_time, tuning::resting_spacings * body.mesh->spacing);
    bool rests = world.settings.allow_sleep && body.allow_sleep && !body.resting_positions.empty();
    double room =
        double(body.positions.size()) * tuning::resting_share * tuning::resting_share * reach * reach;
    for (Index i = 0; rests && i < body.positions.size(); ++i) {
        const double square = length_squared(body.positions[i] - body.resting_positions[i]);
        rests = square < reach * reach && (room -= square) > 0;
    }
    body.sleep_timer = rests ? min(body.sleep_timer + dt, 1e9) : 0;
    if (!rests) body.resting_positions = body.positions;
    return body.sleep_timer >= tumble::tuning::sleep_delay;
}

}  // namespace
}  // namespace soft

template <int N>
SoftSystem<N>::SoftSystem() = default;

template <int N>
SoftSystem<N>::~SoftSystem() = default;

template <int N>
std::size_t SoftSystem<N>::workload() const {
    std::size_t sum = 0;
    for (const auto& [index, body] : this->records)
        sum += body.is_sleeping || !body.enabled ? 0 : body.positions.size() / 2;
    return sum;
}

template <int N>
double Timings::* SoftSystem<N>::own_stage() const {
    return this->records.empty() ? nullptr : &Timings::soft_bodies;
}

template <int N>
void SoftSystem<N>::before_solve(World<N>& world, TaskGroup& tasks, double dt) {
    if (workspace_) workspace_->islands.clear();
    if (this->records.empty()) return;
    if (!workspace_) workspace_ = std::make_unique<SoftWorkspace<N>>();
    world.space.broad_phase.update();
    for (auto& [index, body] : this->records) {
        body.tears.clear();
        if (!body.enabled) {
            body.touching.clear();
            continue;
        }
        if (body.is_sleeping && soft::surroundings_of(world, body) != body.surroundings)
            body.is_sleeping = false;
        if (!body.is_sleeping) soft::follow_teleport(world, body);
    }
    std::vector<soft::Island<N>>& islands = workspace_->islands =
        soft::find_islands(world, this->records, dt);

    // An island that is a large part of the work gets all the threads, and the others get one each.
    std::vector<double> costs;
    double total = 0;
    for (const auto& island : islands) total += costs.emplace_back(soft::cost_of(island, dt));
    const auto is_large = [&](Index i) {
        std::size_t vertices = 0;
        for (const SoftBody<N>* body : islands[i].bodies) vertices += body->positions.size();
        return vertices > 1000 && costs[i] * 2 * tasks.size() > total;
    };
    workspace_->solvers.prepare(tasks);
    for (Index i = 0; i < islands.size(); ++i) {
        if (is_large(i)) workspace_->solvers[0].run(world, islands[i], tasks, dt);
    }
    tasks.for_each(islands.size(), 1, [&](Index i, int worker) {
        TaskGroup serial(1);
        if (!is_large(i)) workspace_->solvers[worker].run(world, islands[i], serial, dt);
    });

    for (const auto& island : islands) {
        for (SoftBody<N>* body : island.bodies) {
            body->is_sleeping = false;
            body->forces.clear();
            soft::wake_held(world, *body, false);
            if (!island.has_run_away) continue;
            soft::stop(*body);
            soft_body_placed(*body);
            world.runaways.push_back(body->id);
        }
        for (const soft::Coupling<N>& coupling : island.couplings) {
            if (!world.graph.is_awake(coupling.body)) wake(world, coupling.body);
            Body<N>& body = world.bodies[coupling.body];
            body.steady_acceleration += as<float>(coupling.impulse / dt) * body.inverse_mass;
            body.steady_torque += as<float>(coupling.angular_impulse / dt);
        }
    }
}

template <int N>
void SoftSystem<N>::after_solve(World<N>& world, double dt) {
    if (!workspace_) return;
    for (const auto& island : workspace_->islands) {
        for (const soft::Coupling<N>& coupling : island.couplings) {
            Body<N>& body = world.bodies[coupling.body];
            const auto& [linear, angular] = std::tie(coupling.linear, coupling.angular);
            const Vec<N> center = linear.replaces ? linear.place : body.center + linear.place;
            const Rotation<N> rotation =
                unit(angular.replaces ? angular.place : angular.place * body.pose.rotation);
            const Angular<N> turn = rotation_vector(rotation * inverse(body.pose.rotation));
            const double travel = length(center - body.center) + length(turn) * body.rotation_radius;
            if (!(travel + length(linear.velocity) + length(angular.velocity) < soft::tuning::runaway_speed))
                continue;
            body.turn += as<float>(turn);
            if constexpr (N == 2) body.degrees += turn * (180 / pi);
            body.place({center - rotation * body.local_center, rotation});
            body.velocity = linear.replaces ? linear.velocity : body.velocity + linear.velocity;
            body.angular_velocity =
                angular.replaces ? angular.velocity : body.angular_velocity + angular.velocity;
            body.limit(body.velocity, body.angular_velocity);
            body.was_clear = false;
            world.motion_bounds[coupling.body].travelled += travel;
            update_proxies(world, coupling.body, dt);
        }
    }
    workspace_->touches.clear();
    for (const auto& island : workspace_->islands) {
        for (Index i = 0; i < island.bodies.size(); ++i)
            workspace_->touches[island.bodies[i]->id] = &island.touches[i];
    }
    for (const auto& island : workspace_->islands) {
        for (const Walker<N>& walker : island.walkers)
            walking_in(world).end_walk(world, walker,
                                       soft::surroundings_of_walkers(world, workspace_->touches));
    }
}

// An island sleeps as a whole, with the rigid bodies that it holds.
template <int N>
void SoftSystem<N>::after_impacts(World<N>& world, double dt) {
    if (this->records.empty()) return;
    world.space.broad_phase.update();
    const float delay = float(tuning::sleep_delay);
    for (const auto& island : workspace_->islands) {
        bool is_ready = true;
        for (SoftBody<N>* body : island.bodies) is_ready &= soft::update_sleep_timer(world, *body, dt);
        for (const auto& coupling : island.couplings)
            is_ready &= world.bodies[coupling.body].sleep_timer >= delay;
        for (const auto& coupling : island.couplings) {
            float& timer = world.bodies[coupling.body].sleep_timer;
            if (!is_ready) timer = min(timer, delay * 0.999f);
        }
        for (SoftBody<N>* body : island.bodies) {
            if (!is_ready) continue;
            soft::stop(*body);
            body->is_sleeping = true;
            body->surroundings = soft::surroundings_of(world, *body);
        }
    }
    for (auto& [index, body] : this->records) soft::report_touches(world, body, workspace_->touches[body.id]);
    workspace_->touches.clear();
    std::vector<Index> walked;
    for (const auto& island : workspace_->islands) {
        for (const Walker<N>& walker : island.walkers) walked.push_back(walker.body);
    }
    walking_in(world).update_footings(world, walked,
                                      soft::surroundings_of_walkers(world, workspace_->touches));
    workspace_->islands.clear();
}

template <int N>
void SoftSystem<N>::removing_collider(World<N>& world, Index collider) {
    soft::end_touches(world, world.collider(collider).id);
}

template <int N>
void SoftSystem<N>::removing_body(World<N>& world, Index index) {
    for (auto& [key, body] : this->records) {
        if (std::erase_if(body.pins, [&](const soft::Pin<N>& pin) { return pin.body == index; }))
            wake_soft_body(world, body);
    }
}

template <int N>
Index add_soft_body(World<N>& world, SoftBody<N> given) {
    given.velocities.resize(given.positions.size());
    given.is_torn.resize(given.mesh->element_count());
    soft_body_placed(given);
    given.id = world.last_id + 1;
    const Index index = Index(given.id);
    world.systems.template get<SoftSystem<N>>().records.emplace(index, std::move(given));
    ++world.last_id;
    return index;
}

template <int N>
void remove_soft_body(World<N>& world, Index index) {
    SoftSystem<N>& system = world.systems.template get<SoftSystem<N>>();
    const Id id = system.records.at(index).id;
    wake_soft_body(world, system.records.at(index));
    soft::end_touches(world, id);
    walking_in(world).removing_soft_body(id);
    forget_ignored(world, id);
    world.listeners.erase(id);
    system.records.erase(index);
    system.trees.erase(index);
}

template <int N>
void wake_soft_body(World<N>& world, SoftBody<N>& body) {
    body.is_sleeping = false;
    body.sleep_timer = 0;
    soft::wake_held(world, body, true);
    for (Id id : body.touching) {
        if (SoftBody<N>* other = find_record<SoftSystem<N>>(world, Index(id))) other->is_sleeping = false;
    }
}

template <int N>
void soft_body_placed(SoftBody<N>& body) {
    body.previous_positions = body.positions;
    body.bounds = Bounds<N>::empty();
    for (const Vec<N>& position : body.positions) body.bounds = body.bounds.joined(position);
    body.supports.assign(body.positions.size(), {});
    clear_each(body.stretching_memory, body.bending_memory, body.contacts);
    for (soft::Pin<N>& pin : body.pins) pin.force = {};
}

template <int N>
void set_pins(SoftBody<N>& body, std::vector<soft::Pin<N>> pins) {
    std::ranges::reverse(pins);
    pins.insert(pins.end(), body.pins.begin(), body.pins.end());
    std::ranges::stable_sort(pins, {}, &soft::Pin<N>::vertex);
    pins.erase(std::ranges::unique(pins, {}, &soft::Pin<N>::vertex).begin(), pins.end());
    body.pins = std::move(pins);
}

TUMBLE_INSTANTIATE(add_soft_body, remove_soft_body, wake_soft_body, soft_body_placed, set_pins);

}  // namespace tumble

#include "systems/soft/soft_fields.h"

template class tumble::SoftSystem<2>;
template class tumble::SoftSystem<3>;
