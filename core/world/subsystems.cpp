#include "world/subsystems.h"

#include "base/instantiate.h"
#include "dynamics/forces.h"
#include "dynamics/integration.h"
#include "world/strides.h"
#include "world/subsystem_loader.h"

namespace tumble {
namespace {

template <int N>
const DirectKernels<N>& direct_kernels([[maybe_unused]] const World<N>& world) {
    const DirectInstructionSet& set = TUMBLE_SAME_SET(direct_simd, *world.simd, avx2);
    if constexpr (N == 3) {
        return set.in_3d;
    } else {
        return set.in_2d;
    }
}

// The accelerations that the leads of the added forces (see dynamics/forces.h) would give the bodies, under
// the constraints of the last kick. It is left empty if there are no leads.
template <int N>
void respond_to_leads(const World<N>& world, SubsystemLoader<N>& loader, std::vector<Motion<N>>& responses) {
    Subsystem<N>& s = loader.subsystem;
    const auto lead = [&](Index i) { return lead_of(world.bodies[loader.bodies[i]]); };
    responses.clear();
    Index first = 0;
    while (first < s.dynamic_count && is_zero(lead(first))) ++first;
    if (first == s.dynamic_count) return;
    for (Index i = 0; i < s.dynamic_count; ++i) s.delta[i] = s.bodies[i].mass * loader.twist_of(i, lead(i));
    direct_kernels(world).respond(s);
    // Friction's penalty lets a few per cent of slip through, which would damp a spring on a wheel. Solving
    // twice squares that error.
    if (s.contacts.size() > 0) {
        for (Index i = 0; i < s.dynamic_count; ++i) s.delta[i] = s.masses[i] * s.delta[i];
        direct_kernels(world).respond(s);
    }
    for (Index i = 0; i < s.dynamic_count; ++i) responses.push_back(loader.motion_of(i, s.delta[i]));
}

// The step must end as if the leads had been impulses at its start, so the bodies move ahead by ½ a dt². This
// is done after the first substep, so that other forces feel the displacement, as they would an impulse's.
template <int N>
void lead_positions(const World<N>& world, SubsystemLoader<N>& loader, double dt,
                    const std::vector<Motion<N>>& responses) {
    for (Index i = 0; i < responses.size(); ++i)
        loader.subsystem.delta[i] = loader.twist_of(i, responses[i]) * (dt * dt / 2);
    direct_kernels(world).displace(loader.subsystem);
}

// Removes the velocity that came from the constraints turning under the constant force: ½ dt (a_first −
// a_last), scaled from the first and last substeps to the whole step. A large change is left alone, because
// it means that a contact or a limit has begun or ceased to hold.
template <int N>
void lead_velocities(const World<N>& world, SubsystemLoader<N>& loader, const SolverSettings& settings,
                     const std::vector<Motion<N>>& first, const std::vector<Motion<N>>& last) {
    Subsystem<N>& s = loader.subsystem;
    const auto change = [&](Index i) { return loader.twist_of(i, first[i]) - loader.twist_of(i, last[i]); };
    const auto square = [&](Index i, const Twist<N>& a) {
        return lane_sum(partial_dot(s.bodies[i].mass * a, a));
    };
    double changes = 0, leads = 0;
    for (Index i = 0; i < s.dynamic_count; ++i) {
        changes += square(i, change(i));
        leads += square(i, loader.twist_of(i, lead_of(world.bodies[loader.bodies[i]])));
    }
    if (changes > tuning::slight_turn * tuning::slight_turn * leads) return;
    const double time = settings.dt / 2 * settings.substeps / max(settings.substeps - 1, 1);
    for (Index i = 0; i < s.dynamic_count; ++i) s.velocity[i] += change(i) * time;
}

}  // namespace

template <int N>
void solve_directly(World<N>& world, const IslandMembers& members, const SolverSettings& settings,
                    WorkerOutput<N>& output) {
    TUMBLE_ASSERT(!members.bodies.empty());
    thread_local struct {
        SubsystemLoader<N> loader;
        std::vector<Motion<N>> first_responses, lead_responses;
        Strides<N> strides;
    } scratch;
    auto& [loader, first_responses, lead_responses, strides] = scratch;
    Subsystem<N>& subsystem = loader.subsystem;
    const DirectKernels<N>& kernels = direct_kernels(world);
    const Substep substep = settings.substep();
    loader.load(world, members, settings.dt, substep, true);
    kernels.begin(subsystem);
    strides.begin(world, loader, kernels, output);
    for (int i = 0; i < settings.substeps; ++i) {
        strides.advance(settings.dt / settings.substeps);
        if (i != 0) continue;
        respond_to_leads(world, loader, first_responses);
        if (!first_responses.empty()) lead_positions(world, loader, settings.dt, first_responses);
    }
    respond_to_leads(world, loader, lead_responses);
    if (!lead_responses.empty()) lead_velocities(world, loader, settings, first_responses, lead_responses);
    kernels.project_positions(subsystem);
    strides.finish();
    loader.store(output);
    for (Index i = 0; i < subsystem.dynamic_count; ++i) {
        BodyResult<N> result = loader.result_of(i);
        if (!lead_responses.empty()) result.lead_response = lead_responses[i];
        finish_body(world, loader.bodies[i], settings.dt, result, output);
    }
}

// The iterative solver gives a subsystem's bodies impulses, which it takes as forces that last for the
// substep.
//
// A subsystem that only lies in a heap is assumed to keep its velocity, apart from changes to those impulses.
// Only its locks respond to the changes, which needs no new factorisation. Against a contact or a limit that
// was merely assumed to hold, the iterative solver would build up an impulse that throws the bodies when it
// lets go.
//
// A "carrier" is a subsystem that holds the heap up. The heap would bob if it did not feel the carrier's
// ropes, motors and supports. So each of a carrier's two kicks is solved again after every iteration, and
// takes the changes as impulses in that kick, just as the heap does.
template <int N>
struct CoupledSubsystem<N>::Parts {
    struct Coupling {
        Double4 acceleration, angular_acceleration;  // Without the iterative solver's.
        Motion<N> written;                           // The velocity that the subsystem has accounted for.
        Motion<N> iterated;  // The iterative solver's change to the velocity in a substep.
        Motion<N> spread;    // The velocity when those impulses were last spread through the joints.
        Index slot;
        Twist<N> change{};  // Since then.
    };

    SubsystemLoader<N> loader;
    const DirectKernels<N>* kernels;
    LargeVector<Coupling> couplings;
    BodyRows<N> rows;
    bool is_carrier;
    bool is_ready;  // It can respond before the move and, unless it is a carrier, after it too.

    // Whether it holds the heap up, or against something.
    bool carries() const {
        const Subsystem<N>& s = loader.subsystem;
        Double4 load{}, weight{};
        for (Index i = 0; i < s.dynamic_count; ++i) {
            load += s.bodies[i].mass.linear() * in_space(couplings[i].iterated.linear) / double(s.substep.h);
            weight += s.bodies[i].mass.linear() * couplings[i].acceleration;
        }
        return s.joints.size() > 0 && (s.is_anchored || length(load) > tuning::outweighing * length(weight));
    }

    // `change` is the change in velocity that the iterative solver's force makes in a substep.
    void set_force(Index i, const Motion<N>& change) {
        SubsystemBody<N>& body = loader.subsystem.bodies[i];
        const double h = loader.subsystem.substep.h;
        body.acceleration = couplings[i].acceleration + in_space(change.linear) / h;
        body.angular_acceleration = couplings[i].angular_acceleration + in_space(change.angular) / h;
    }

    void write() {
        for (Index i = 0; i < couplings.size(); ++i) {
            const BodyResult<N> result = loader.result_of(i);
            const Index slot = couplings[i].slot;
            rows.velocity[slot] = rows.unconstrained[slot] = couplings[i].written = couplings[i].spread =
                result.velocity;
            rows.displacement[slot] = result.displacement;
            rows.turn[slot].rotation = result.turn;
        }
        is_ready = false;
    }

    // Sets the subsystem's `delta` to its locks' response to the couplings' changes.
    void respond_by_locks() {
        Subsystem<N>& s = loader.subsystem;
        if (!std::exchange(is_ready, true)) kernels->factor_locks(s);
        for (Index i = 0; i < s.dynamic_count; ++i) s.delta[i] = s.bodies[i].mass * couplings[i].change;
        kernels->respond(s);
    }

    void respond_by_kick(bool has_moved) {
        Subsystem<N>& s = loader.subsystem;
        const bool begins = !has_moved && !std::exchange(is_ready, true);
        for (Index i = 0; i < s.dynamic_count; ++i) {
            s.delta[i] = couplings[i].change;
            if (begins) set_force(i, couplings[i].iterated);
        }
        kernels->amend_kick(s, begins);
    }
};

template <int N>
CoupledSubsystem<N>::CoupledSubsystem() : parts_(std::make_unique<Parts>()) {}
template <int N>
CoupledSubsystem<N>::CoupledSubsystem(CoupledSubsystem&&) noexcept = default;
template <int N>
CoupledSubsystem<N>::~CoupledSubsystem() = default;

template <int N>
void CoupledSubsystem<N>::begin(World<N>& world, const IslandMembers& members, const SolverSettings& settings,
                                const Substep& substep, const BodyRows<N>& rows, const Index* slots) {
    Parts& p = *parts_;
    p.kernels = &direct_kernels(world);
    p.rows = rows;
    p.is_ready = false;
    p.loader.load(world, members, settings.dt, substep);
    p.couplings.resize_unset(members.bodies.size());
    for (Index i = 0; i < members.bodies.size(); ++i) {
        const Index slot = slots[p.loader.bodies[i]];
        SubsystemBody<N>& body = p.loader.subsystem.bodies[i];
        body.has_torque = true;
        p.couplings[i] = {body.acceleration,      body.angular_acceleration, rows.velocity[slot],
                          rows.second_half[slot], rows.velocity[slot],       slot};
        rows.acceleration[slot] = rows.second_half[slot] = {};
        if constexpr (N == 3) rows.gyroscope[slot].active = 0;
    }
    p.is_carrier = p.carries();
    p.kernels->begin(p.loader.subsystem);
}

template <int N>
void CoupledSubsystem<N>::advance() {
    Parts& p = *parts_;
    Subsystem<N>& subsystem = p.loader.subsystem;
    for (Index i = 0; i < p.couplings.size(); ++i) {
        auto& c = p.couplings[i];
        const Motion<N>&now = p.rows.velocity[c.slot], &before = p.rows.unconstrained[c.slot];
        // The iterative solver repeats a change to its impulses in every later substep, half of it after the
        // move.
        const Motion<N>& after_move = p.rows.second_half[c.slot];
        if (p.is_carrier) {
            c.change = p.loader.twist_of(i, now - after_move - c.spread);
            p.set_force(i, c.iterated + after_move + after_move);
        } else {  // What it did since the last `advance` is applied once, as a correction.
            p.set_force(i, c.iterated + (now - c.written));
        }
        c.iterated = c.iterated + (now - before);
    }
    if (p.is_carrier) {
        p.respond_by_kick(false);
        p.kernels->advance_amended(subsystem);
    } else {
        p.kernels->advance(subsystem, subsystem.substep.h);
    }
    p.kernels->synchronize(subsystem);
    p.write();
}

template <int N>
void CoupledSubsystem<N>::respond(bool has_moved) {
    Parts& p = *parts_;
    Subsystem<N>& s = p.loader.subsystem;
    if (s.joints.size() == 0) return;
    for (Index i = 0; i < s.dynamic_count; ++i) {
        auto& c = p.couplings[i];
        c.change = p.loader.twist_of(i, p.rows.velocity[c.slot] - c.spread);
    }
    p.is_carrier ? p.respond_by_kick(has_moved) : p.respond_by_locks();
    for (Index i = 0; i < s.dynamic_count; ++i) {
        auto& c = p.couplings[i];
        const Motion<N> reaction = p.loader.motion_of(i, s.delta[i] - c.change);
        // All three change alike, so that `advance` does not mistake the joints' impulses for the contacts'.
        for (Motion<N>* velocity : {&p.rows.velocity[c.slot], &p.rows.unconstrained[c.slot], &c.written})
            *velocity = *velocity + reaction;
        c.spread = p.rows.velocity[c.slot];
        if (p.is_carrier && has_moved) c.written = c.spread;
    }
}

template <int N>
void CoupledSubsystem<N>::finish(WorkerOutput<N>& output) {
    Parts& p = *parts_;
    if (p.is_carrier) respond(true);  // To the last iteration, for which no later kick is left.
    Subsystem<N>& subsystem = p.loader.subsystem;
    for (Index i = 0; i < p.couplings.size(); ++i)
        subsystem.velocity[i] +=
            p.loader.twist_of(i, p.rows.velocity[p.couplings[i].slot] - p.couplings[i].written);
    p.kernels->project_positions(subsystem);
    p.kernels->synchronize(subsystem);
    p.write();
    p.loader.store(output);
}

TUMBLE_INSTANTIATE(solve_directly);
template class CoupledSubsystem<2>;
template class CoupledSubsystem<3>;

}  // namespace tumble
