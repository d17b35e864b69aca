// Sums up a soft body's contacts with each other thing over a step, for events and for characters.
#pragma once

#include "systems/soft/part.h"

namespace tumble::soft {

// Call after each substep, for the bundles that have moved and then for the rows.
inline void sum_supports(Vertices& v, Index begin, Index end) {
    for (Index bundle = begin; bundle < end; ++bundle) {
        if (!v.has_plane[bundle]) continue;
        for (Index i = bundle * bundle_size; i < (bundle + 1) * bundle_size; ++i)
            v.summed_support[i] += v.support[i];
    }
}

inline void sum_impulses(std::span<ContactRow> rows) {
    for (ContactRow& row : rows) row.summed_impulse += row.impulse;
}

// Adds the contacts of one search to their parts' tallies. `before` has the proxies as of that search.
template <int N>
void tally_contacts(std::span<Part<N>> parts, std::span<const ContactRow> rows, Vertices& vertices,
                    const RowSolver& solver, std::span<const Proxy> before, float h);

// What the part has touched in the step, in the order of the ids.
template <int N>
std::vector<Touch<N>> touches_of(const Part<N>& part, const Vec<N>& origin);

}  // namespace tumble::soft
