// The solver's stage of the step: what the solver asks of the worlds whose bodies it moves.
#pragma once

#include "world/contact_forms.h"
#include "world/crush.h"
#include "world/effectors.h"
#include "world/joints.h"
#include "world/motion.h"
#include "world/overload.h"
#include "world/subsystems.h"

namespace tumble {

// A body or a manifold in its world.
template <int N>
struct Source {
    World<N>* world;
    Index index;
};

// `Sources` says where the solver's things come from: one world, or the several of a pack. It has
// body(index); manifold(id), which first brings the world's record up to date; and own(members), which
// renumbers them for their world.
template <int N, class Sources>
class SolverHost {
  public:
    SolverHost(Sources& sources, const SolverSettings& settings) : sources_(sources), settings_(settings) {}

    // Calls object(slot, objection) for a body that may need the direct solver.
    template <class Object>
    void load(const Section& section, const BodyRows<N>& rows, bool is_heap, const Object& object) const {
        Index slot = section.first_slot;
        for (std::size_t i = 0; i < section.bodies.size(); ++i, ++slot) {
            if (i + 3 < section.bodies.size()) prefetch(record(section.bodies[i + 3]));
            const auto [world, index] = sources_.body(section.bodies[i]);
            for (const Float& part : floats_of(*world, index)) {
                object(slot, is_float);
                if (is_heap) hold_water(*world, part, settings_.dt);
            }
            if (!load_body(*world, index, settings_.dt, rows, slot)) object(slot, has_lead);
            if (world->bodies[index].is_overloaded) object(slot, was_overloaded);
            if (!is_heap && follows_track(*world, index, settings_.dt)) object(slot, is_on_track);
        }
        for (Index body : section.copies) {
            write_rows(rows, slot, record(body).velocity, record(body).spin);
            rows.inverse_mass[slot++].slenderness = record(body).spin_radius / record(body).inner_radius;
        }
        while (slot < section.end_slot) write_rows<N>(rows, slot++, {}, {});
    }

    Motion<N> velocity_of(Index body) const {
        Motion<N> motion{};
        motion.linear = as<float>(record(body).velocity);
        motion.angular = as<float>(record(body).spin);
        return motion;
    }

    Curvature<> curvature_of(Index id, float h) const {
        const auto [world, index] = sources_.manifold(id);
        const Manifold<N>& manifold = world->manifolds[index];
        if (manifold.kind & kind::one_body) return {};
        const Contact<N>& contact = world->contacts[manifold.contact];
        const Collider<N>&a = world->collider(contact.a()), &b = world->collider(contact.b());
        // A force that turns with the bodies is a spring of F / size, which must be soft for the substep.
        const float force = manifold.force[0] + manifold.force[1] + manifold.force[2] + manifold.force[3];
        const float per_mass =
            largest(world->bodies[a.body].inverse_mass + world->bodies[b.body].inverse_mass);
        if (force * per_mass * h * h > tuning::followed_load * manifold.extras.size) return {};
        return tumble::curvature_of(a, b, manifold,
                                    world->bodies[b.body].center - world->bodies[a.body].center);
    }

    bool can_rock(Index id, bool is_b, float height, bool is_in_pile) const {
        const auto [world, index] = sources_.manifold(id);
        const Manifold<N>& manifold = world->manifolds[index];
        const Contact<N>& contact = world->contacts[manifold.contact];
        return tumble::can_rock(world->collider(contact.a()), world->collider(contact.b()), manifold, is_b,
                                height, is_in_pile);
    }

    void note(Index manifold, bool is_in_heap, int worker) const {
        const auto [world, index] = sources_.manifold(manifold);
        note_contact(world->manifolds[index], is_in_heap, world->notes[worker]);
    }

    void finish(std::span<const Index> bodies, Index slot, const Solve<N>& solve, int worker) const {
        const BodyRows<N>& rows = solve.bodies;
        for (std::size_t i = 0; i < bodies.size(); ++i, ++slot) {
            if (i + 4 < bodies.size()) prefetch(record(bodies[i + 4]));
            if (i + 2 < bodies.size()) {
                const auto [world, later] = sources_.body(bodies[i + 2]);
                if (const Index c = world->bodies[later].first_collider; c != none)
                    prefetch(world->collider(c));
            }
            if (solve.is_rejected && solve.is_rejected[slot]) continue;
            const auto [world, index] = sources_.body(bodies[i]);
            world->bodies[index].is_overloaded = false;
            const Motion<N> lead = is_free(*world, index) ? lead_of(world->bodies[index]) : Motion<N>{};
            finish_body(*world, index, settings_.dt,
                        {rows.velocity[slot], rows.displacement[slot], rows.turn[slot].rotation, lead},
                        world->notes[worker]);
        }
    }

    void finish_kinematic(Index body, int worker) const {
        const auto [world, index] = sources_.body(body);
        world->notes[worker].kinematic.push_back(index);
        finish_body(*world, index, settings_.dt, steady_motion(world->bodies[index], settings_.dt),
                    world->notes[worker]);
    }

    void solve_directly(const Members& members, int worker) const {
        World<N>& world = *sources_.body(members.bodies[0]).world;
        tumble::solve_directly(world, sources_.own(members), settings_, world.notes[worker]);
    }

    void reserve_coupled(std::size_t count) {
        if (count > 0) coupled_.resize(count);
    }
    void begin_coupled(Index i, const Members& members, const Solve<N>& solve, const Index* slots) {
        coupled_[i].begin(*sources_.body(members.bodies[0]).world, members, settings_, solve.substep,
                          solve.bodies, slots);
    }
    void advance_coupled(Index i) { coupled_[i].advance(); }
    void respond_coupled(Index i, bool has_moved) { coupled_[i].respond(has_moved); }
    void finish_coupled(Index i, const Members& members, int worker) {
        coupled_[i].finish(sources_.body(members.bodies[0]).world->notes[worker]);
    }

  private:
    const Body<N>& record(Index body) const {
        const auto [world, index] = sources_.body(body);
        return world->bodies[index];
    }

    Sources& sources_;
    const SolverSettings& settings_;
    std::vector<CoupledSubsystem<N>> coupled_;
};

// A pair tells where it first touched in the step, or once that is known, where it last did.
template <int N>
void report_strides(World<N>& world) {
    for (const StrideTouch<N>& touch : world.gather(&Notes<N>::stride_touches)) {
        Index index = find_contact(world, touch.a, touch.b);
        if (index == none) index = add_contact(world, touch.a, touch.b);
        world.unsettled.push_back(index);
        Strikes<N>& strikes = world.strikes[index];
        strikes.impulse += touch.impulse;
        if (strikes.points.empty() || (world.contacts[index].is_reported && touch.time > strikes.time)) {
            strikes.points.clear();
            strikes.time = touch.time;
            strikes.approach = touch.approach;
        }
        if (touch.time == strikes.time)
            strikes.points.insert(strikes.points.end(), touch.points, touch.points + touch.count);
    }
}

template <int N>
void conclude_solve(World<N>& world, double dt) {
    report_strides(world);
    for (const auto& [contact, time] : world.gather(&Notes<N>::touch_times))
        world.strikes.try_emplace(contact, Strikes<N>{{}, {}, time, {}});
    for (Index link : world.gather(&Notes<N>::reloaded)) {
        world.graph.links[link].is_overloaded ^= true;
        world.graph.changed = true;
    }

    world.notes.drain(&Notes<N>::regrown, world.gathered.regrown);  // Their order changes nothing.
    for (const auto& [collider, box] : world.gathered.regrown) world.space.broad_phase.move(collider, box);
    limit_crushing(world, dt);
    for (Index joint : world.gather(&Notes<N>::overloaded)) break_joint(world, joint);
    for (Index contact : world.gather(&Notes<N>::unsettled)) world.unsettled.push_back(contact);
    for (Index contact : world.gather(&Notes<N>::conveying))
        world.bodies[world.collider(world.contacts[contact].b()).body].calm_time = 0;
    for (Index body : world.gather(&Notes<N>::runaways)) {
        calm_runaway(world, body);
        world.runaways.push_back(world.bodies[body].id);
    }
}

template <int N>
void solve(World<N>& world, Team& team, const SolverSettings& settings) {
    struct {
        World<N>* world;
        Source<N> body(Index index) const { return {world, index}; }
        Source<N> manifold(Index id) const { return {world, id}; }
        const Members& own(const Members& members) const { return members; }
    } sources{&world};
    SolverHost<N, decltype(sources)> host(sources, settings);
    load_joints(world, team);
    const InstructionSet& simd =
        world.simd->suited_to(world.graph.links.size() + world.graph.awake.size() / 4);
    world.solver.run(team, simd, world.graph, {world.manifolds.data(), world.manifolds.slots()}, settings,
                     host);
    if (world.probe) charge_solver(world, settings);
    conclude_solve(world, settings.dt);
}

}  // namespace tumble
