// Reads a query's filter from Python's tuple (layer mask, whether to hit triggers, ids to ignore).
#pragma once

#include <nanobind/stl/vector.h>

#include "bindings/arguments.h"
#include "queries/queries.h"

namespace tumble {

using FilterIn = Typed<"tuple[int | None, bool, collections.abc.Sequence[int]] | None">;

inline Filter filter_of(nb::handle given) {
    Filter filter;
    if (given.is_none()) return filter;
    if (!given[0].is_none())
        filter.layers = std::uint32_t(whole_number(given[0], "layer_mask", -(1ll << 32), (1ll << 32) - 1));
    filter.triggers = flag(given[1], "triggers");
    filter.ignored = nb::cast<std::vector<Id>>(given[2]);
    sort_unique(filter.ignored);
    return filter;
}

}  // namespace tumble
