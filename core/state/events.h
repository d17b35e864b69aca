// The records of collisions and overlaps.
#pragma once

#include <vector>

#include "state/space.h"

namespace tumble {

enum class Phase : std::uint8_t { enter, stay, exit };

constexpr std::uint8_t event_bit(bool is_trigger, Phase phase) {
    return std::uint8_t(1 << (3 * is_trigger + int(phase)));
}

// Vectors are those that b meets.
template <int N>
struct Event {
    struct Point {
        Vec<N> point, normal;
        double separation;
    };

    Id a, b;
    Phase phase;
    bool is_trigger;
    bool is_awaited;  // By a callback.
    Index first_point = 0, point_count = 0;
    Vec<N> relative_velocity{};  // a's less b's, before they met.
    Vec<N> impulse{};
    double time = 0;  // The world's: when they met, or for a Stay or an Exit the end of the step. s
};

template <int N>
struct Events {
    std::vector<Event<N>> list;
    std::vector<typename Event<N>::Point> points;

    void clear() { list.clear(), points.clear(); }
};

// What the sweep did to a pair in the last step, as b felt it.
template <int N>
struct ImpactRecord {
    Vec<N> approach{}, impulse{};
    double time = 0;  // Of the first, since the step began. s
    std::vector<typename Event<N>::Point> points;
};

}  // namespace tumble
