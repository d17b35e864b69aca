#include "world/subsystems.h"

#include "base/instantiate.h"
#include "dynamics/forces.h"
#include "dynamics/integration.h"
#include "world/strides.h"
#include "world/subsystem_loader.h"

namespace tumble {
namespace {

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
    loader.load(world, members, settings.dt, substep, Recollide::if_needed);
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

template <int N>
std::vector<BodyResult<N>> solve_rest_of_step(World<N>& world, const IslandMembers& members,
                                              const SolverSettings& settings, double start,
                                              WorkerOutput<N>& output) {
    thread_local SubsystemLoader<N> loader;
    thread_local Strides<N> strides;
    const DirectKernels<N>& kernels = direct_kernels(world);
    const double left = (1 - start) * settings.dt;
    loader.load(world, members, left, settings.substep(), Recollide::always);
    kernels.begin(loader.subsystem);
    strides.begin(world, loader, kernels, output, start * settings.dt);
    const int substeps = int(__builtin_ceil((1 - start) * settings.substeps));
    for (int i = 0; i < substeps; ++i) strides.advance(left / substeps);
    kernels.project_positions(loader.subsystem);
    strides.finish();
    loader.store(output);
    std::vector<BodyResult<N>> results;
    for (const Index body : members.bodies) {
        results.push_back(loader.result_of(loader.number_of(body)));
        if (!has_run_away(world.bodies[body], results.back(), settings.dt)) continue;
        results.back() = {.turn = Rotation<N, float>::identity()};
        output.runaways.push_back(body);
    }
    return results;
}

TUMBLE_INSTANTIATE(solve_directly, solve_rest_of_step);

}  // namespace tumble
