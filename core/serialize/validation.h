// Checks that a state's indices and lists agree with each other, so that no step can index out of bounds.
// It guards states that were read from bytes, and the tests call it after every edit.
#pragma once

#include "state/world.h"

namespace tumble {

// Whether a slot of a pool is free.
template <class Record>
bool is_unused(const Record& record) {
    if constexpr (requires { record.sides; }) {
        return record.a() == none;
    } else if constexpr (requires { record.contact; }) {
        return record.contact == none;
    } else {
        return record.id == 0;
    }
}

// Throws std::invalid_argument if the state is inconsistent.
template <int N>
void validate(State<N>& state);

}  // namespace tumble
