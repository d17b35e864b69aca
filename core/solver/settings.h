// The solver's settings for one step.
#pragma once

#include "solver/data.h"

namespace tumble {

struct SolverSettings {
    double dt;
    int substeps;
    double bounce_speed;  // m/s
    double metre;         // The length of a metre in the world's units.
    // The longest recent step. It sets the contacts' stiffness, which would shake a stack if it jumped with
    // the length of each step. s
    double longest_dt;

    bool operator==(const SolverSettings&) const = default;

    // Small bodies have stiffer contacts, which need shorter substeps to stay stable. Each level of
    // `size_class` multiplies the count by about √2.
    int substeps_at(int size_class) const {
        return int((substeps << size_class / 2) * (size_class % 2 ? 1.42 : 1) + 0.9);
    }

    Substep substep(int size_class = 0) const {
        const double h = dt / substeps_at(size_class);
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
