// A 64-bit hash of a sequence of numbers. It is the same on every platform.
#pragma once

#include <bit>
#include <cstdint>

namespace tumble {

struct Digest {
    std::uint64_t value = 0;

    // Each update is a bijection, so changing any single number always changes the hash.
    void add_bits(std::uint64_t bits) {
        value = ((value ^ bits) + 0x632be59bd9b4e019) * 0x9e3779b97f4a7c15;
        value ^= value >> 32;
    }
    void add(double x) { add_bits(x == 0 ? 0 : std::bit_cast<std::uint64_t>(x)); }  // −0 counts as 0.
};

}  // namespace tumble
