// One number for all that a user can see of a state. It is the same on every platform.
#pragma once

#include <bit>

#include "state/readings.h"

namespace tumble {

struct Hasher {
    static constexpr bool writes = false;
    std::uint64_t sum = 0;

    // Each round is one-to-one, so a change to a single number always shows.
    void add(std::uint64_t bits) {
        sum = ((sum ^ bits) + 0x632be59bd9b4e019) * 0x9e3779b97f4a7c15;
        sum ^= sum >> 32;
    }
    void about(Id) { add(1); }
    template <class T>
    void read(Role role, const char*, T& value, Span) {
        if (role == Role::noted) return;
        numbers_in(value, [&](auto x) { add(double(x) == 0 ? 0 : std::bit_cast<std::uint64_t>(double(x))); });
    }
};

template <int N>
std::uint64_t state_hash(State<N>& world) {
    Roster<N> roster(world);
    Hasher hasher;
    read_state(world, roster, hasher);
    hasher.add(0);
    return hasher.sum;
}

}  // namespace tumble
