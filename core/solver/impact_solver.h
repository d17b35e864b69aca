// Solves one time-of-impact event of continuous collision. It uses the iterative solver's contact rows, so
// that a fast impact obeys the same rules as a slow one.
#pragma once

#include <algorithm>
#include <new>
#include <vector>

#include "solver/bounce.h"

namespace tumble {

// The manifolds that collide at one instant, and their bodies.
template <int N>
class ImpactSolver {
  public:
    std::vector<Motion<N>> velocities;
    std::vector<InverseMass<N>> inverse_masses;

    void clear() { clear_each(velocities, inverse_masses, manifolds_, lanes_, impacts_); }

    // `a` and `b` are indices into `velocities`.
    void add(const Manifold<N>& manifold, Index a, Index b) {
        lanes_.push_back({Index(manifolds_.size()), a, b});
        manifolds_.push_back(manifold);
    }

    // Updates the velocities. Returns false, and leaves them invalid, if floats overflow because lever arms
    // and masses are near the ends of their ranges.
    bool solve(const Substep& substep) {
        prepare(substep);
        const bool is_one_point = impacts_.size() == 1 && impacts_[0].count == 1;
        each([](auto& impact, auto& v) { impact.solve_normals_evenly(v); });
        for (int round = 0; !is_one_point && round < tuning::impact_rounds; ++round)
            each([](auto& impact, auto& v) { impact.solve_normals(v); });
        float asked = 0, given = 0;
        each([&](auto& impact, auto& v) { impact.add_work(v, asked, given); });
        if (!is_one_point) each([&](auto& impact, auto& v) { impact.limit_work(v, asked, given); });
        // Friction can turn a long body's end back into the surface. That end is then held, which adds no
        // energy.
        for (auto& impact : impacts_) std::ranges::fill(impact.target, 0.0f);
        for (int round = 0; round < tuning::impact_rounds; ++round) {
            each([](auto& impact, auto& v) { impact.solve_friction(v); });
            float shortfall = 0;
            each([&](auto& impact, auto& v) { shortfall += impact.solve_normals_evenly(v); });
            if (impacts_.size() == 1 && shortfall < tuning::resting_speed * substep.metre) break;
        }
        return std::ranges::all_of(velocities, [](const Motion<N>& v) {
            return length_squared(v.linear) + length_squared(v.angular) < 1e20f;
        });
    }

    // The impulse on that manifold's body b. N·s
    Vec<N, float> impulse(Index manifold) const {
        const ContactImpact<N, float, true>& impact = impacts_[manifold];
        Vec<N, float> sum = impact.rows.sliding.in_world(impact.friction_impulse);
        for (int i = 0; i < impact.count; ++i) sum += impact.rows.normal * impact.impulse[i];
        return sum;
    }

  private:
    using Rows = ContactRows<N, float, true>;
    struct alignas(16) Memory {
        char bytes[Rows::bytes(manifold_points<N> - 1)];
    };

    void prepare(const Substep& substep) {
        const Solve<N> solve{.bodies = {.velocity = velocities.data(), .inverse_mass = inverse_masses.data()},
                             .manifolds = manifolds_.data(),
                             .substep = substep};
        memory_.resize(lanes_.size());
        for (const ConstraintRef& lane : lanes_) {
            const Manifold<N>& m = manifolds_[lane.id];
            const std::uint32_t kind = m.kind & kind::points;
            Rows& rows = *new (memory_[lane.id].bytes) Rows;
            rows.prepare(solve, {&lane, &rows, kind, 1});
            auto& impact =
                impacts_.emplace_back(rows, kind, typename Rows::Velocities(velocities.data(), rows.slots));
            for (int i = 0; i < impact.count; ++i)
                impact.target[i] =
                    impact.before[i] < -substep.bounce_speed ? -m.extras.bounciness * impact.before[i] : 0;
        }
    }

    template <class Visit>
    void each(const Visit& visit) {
        for (auto& impact : impacts_) {
            typename Rows::Velocities v(velocities.data(), impact.rows.slots);
            visit(impact, v);
            v.store(velocities.data(), impact.rows.slots);
        }
    }

    std::vector<Manifold<N>> manifolds_;
    std::vector<ConstraintRef> lanes_;
    std::vector<Memory> memory_;
    std::vector<ContactImpact<N, float, true>> impacts_;
};

}  // namespace tumble
