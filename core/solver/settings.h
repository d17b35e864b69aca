// What a step tells the solver.
#pragma once

#include "solver/data.h"

namespace tumble {

struct SolverSettings {
    double dt;
    int substeps;
    double bounce_speed;  // m/s
    double metre;         // The world's units in one.
    double longest_dt;  // Of recent steps. Stiffness that jumped with each step's length would shake a stack.

    bool operator==(const SolverSettings&) const = default;

    // Small bodies' contacts are stiffer, and the sweeps need shorter substeps to hold them steady.
    int substeps_at(int smallness) const {
        return int((substeps << smallness / 2) * (smallness % 2 ? 1.42 : 1) + 0.9);
    }

    Substep substep(int smallness = 0) const {
        const double h = dt / substeps_at(smallness);
        return {float(1 / dt),
                float(metre),
                float(h),
                float(1 / h),
                float(tuning::contact_frequency * substeps / longest_dt),
                float(tuning::push_out_speed * metre),
                float(bounce_speed),
                float(min(2 * dt / longest_dt, 1.0))};
    }
};

}  // namespace tumble
