// The ranges that numbers from users and from stored bytes are checked against.
#pragma once

#include "base/scalar.h"

namespace tumble {

struct Range {
    double low, high;
    bool or_infinite = false;    // Infinity stands for "no limit".
    const char* text = nullptr;  // Completes "it must be ..." in an error message.
};

namespace range {
inline constexpr Range finite{-1e30, 1e30, false, "finite (within ±1e30)"};
inline constexpr Range coordinate{-largest_coordinate, largest_coordinate, false, "finite (within ±1e12)"};
inline constexpr Range not_negative{0, 1e30, false, "finite and not negative"};
inline constexpr Range limit{0, 1e30, true, "zero or more (inf for no limit)"};
inline constexpr Range bound{-1e30, 1e30, true, "a number (±inf for no limit)"};
inline constexpr Range size{1e-6, 1e9, false, "a positive length, from 1e-6 to 1e9"};
inline constexpr Range positive{1e-15, 1e30, false, "positive and finite"};
inline constexpr Range mass{1e-15, 1e30, true, "positive, from 1e-15 to 1e30 (or inf)"};
inline constexpr Range share{0, 1, false, "from 0 to 1"};
inline constexpr Range time_step{1e-7, 1e3, false, "a positive time, from 1e-7 to 1000 s"};
inline constexpr Range either_way{-1, 1, false, "from -1 to 1"};
inline constexpr Range any{-infinity, infinity, true, nullptr};
}  // namespace range

}  // namespace tumble
