// Stores Python values in a Definition (state/space.h).
//
// A state may drop a Definition on any thread, or in the middle of an edit. Releasing a Python value can run
// Python code, so the values are queued and released later, when that is safe.
#pragma once

#include <array>

#include "bindings/arguments.h"
#include "state/space.h"

namespace tumble {

using DefinitionValues = std::array<nb::handle, 4>;  // Null stands for None.

Definition make_definition(const DefinitionValues& values);
nb::object value_in(const Definition& definition, int place);
// Returns a copy with one value replaced: a Definition is immutable.
Definition with_value(const Definition& definition, int place, nb::handle value);

// Empties the queue. This can run Python code, so call it before a world is opened.
void release_dropped_definitions();

}  // namespace tumble
