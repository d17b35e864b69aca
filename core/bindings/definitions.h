// The Python values in a Definition (state/space.h).
//
// A state may drop one on any thread, and in the middle of an edit. So its values are released later, when Python
// code may safely run.
#pragma once

#include <array>

#include "bindings/arguments.h"
#include "state/space.h"

namespace tumble {

using DefinitionValues = std::array<nb::handle, 4>;  // Null stands for None.

Definition make_definition(const DefinitionValues& values);
nb::object value_in(const Definition& definition, int place);
Definition with_value(const Definition& definition, int place, nb::handle value);

// It can run Python code, so call it before a world is opened.
void release_dropped_definitions();

}  // namespace tumble
