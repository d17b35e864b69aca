// Light vertices that lie between two rigid bodies, as a tablecloth does under a plate.
//
// Their rows alone would pass on only the vertices' own mass's worth of a load in each round, so the plate
// would sink and bounce as on a spring. A sandwich changes the rows of both sides at once, so that the
// vertices feel nothing and the bodies meet with their own masses. Static planes are not rows:
// `RowSolver::solve_backed` does the same for them.
#pragma once

#include "systems/soft/contact_rows.h"

namespace tumble::soft {

class Sandwiches {
  public:
    void find(std::span<const ContactRow> rows, Index vertex_count) {
        all_.clear();
        if (std::ranges::none_of(rows, is_pressing)) return;
        first_.assign(vertex_count, none);
        next_.resize(rows.size());
        for (Index i = 0; i < rows.size(); ++i) {
            if (rows[i].count == 1) next_[i] = std::exchange(first_[rows[i].vertices[0]], i);
        }
        for (Index i = 0; i < rows.size(); ++i) {
            const ContactRow& row = rows[i];
            if (!is_pressing(row) || row.backed) continue;
            Sandwich found{i, {none, none, none}};
            bool is_whole = true;
            for (Index k = 0; k < row.count && is_whole; ++k) {
                for (Index j = first_[row.vertices[k]]; j != none; j = next_[j]) {
                    const ContactRow& other = rows[j];
                    // Two rows of one vertex would find each other.
                    const bool is_taken = row.count == 1 && is_pressing(other) && j < i;
                    if (other.proxy != row.proxy && other.burden < tuning::backed_share && !is_taken &&
                        dot3(other.normal, row.normal) < -tuning::opposed_normal)
                        found.under[k] = j;
                }
                is_whole = found.under[k] != none;
            }
            if (is_whole) all_.push_back(found);
        }
    }

    void solve(std::span<ContactRow> rows, RowSolver& solver) const {
        for (const Sandwich& sandwich : all_) {
            ContactRow& row = rows[sandwich.over];
            if (!bits(row.impulse != 0)) continue;
            const Float4 over = solver.velocity_of(row);
            Float4 under{};
            float gap = max(solver.gap_of(row), 0.0f), mobility = 0, least = 3e38f;
            for (Index k = 0; k < row.count; ++k) {
                const ContactRow& other = rows[sandwich.under[k]];
                under += solver.velocity_of(other) * row.weights[k];
                gap += max(solver.gap_of(other), 0.0f) * row.weights[k];
                mobility = max(mobility, solver.mobility_of(other));
                if (row.weights[k] > 0)
                    least = clamp(dot3(other.impulse, other.normal) / row.weights[k], 0, least);
            }
            const float mass = 1 / (solver.mobility_of(row) + mobility);
            const Float4 wanted = solver.impulse_for(row, gap, over - under, mass, mass);
            Float4 change = wanted - row.impulse;
            // Friction passes through only while the vertices are not being drawn out from between the
            // bodies.
            const float closing = dot3(change, row.normal);
            bool holds =
                closing >= -least && dot3(cross3(over, row.normal), cross3(under, row.normal)) <= 1e-6f;
            for (Index k = 0; k < row.count; ++k) {
                const ContactRow& other = rows[sandwich.under[k]];
                const Float4 needed = other.impulse - change * row.weights[k];
                holds &= length3(cross3(needed, other.normal)) <=
                         other.static_friction * dot3(needed, other.normal);
            }
            if (!holds) change = row.normal * max(closing, -least);
            solver.add_impulse(row, change);
            for (Index k = 0; k < row.count; ++k)
                solver.add_impulse(rows[sandwich.under[k]], change * -row.weights[k]);
        }
    }

  private:
    struct Sandwich {
        Index over, under[3];  // Rows: one, and for each of its vertices that of the other side.
    };

    static bool is_pressing(const ContactRow& row) {
        return row.proxy_mobility > 0 && row.burden < tuning::backed_share;
    }

    std::vector<Sandwich> all_;
    std::vector<Index> first_, next_;  // Lists of the rows that have one vertex, by that vertex.
};

}  // namespace tumble::soft
