// What one thread did during a profiled step.
#pragma once

#include <chrono>
#include <vector>

namespace tumble {

// Milliseconds since some fixed moment.
inline double clock_ms() {
    const auto now = std::chrono::steady_clock::now().time_since_epoch();
    return std::chrono::duration<double, std::milli>(now).count();
}

struct alignas(128) ThreadActivity {
    struct Span {
        double begin, end;  // By `clock_ms`.
    };

    double working = 0;       // ms, in the blocks of shared loops.
    double waiting = 0;       // ms, for the others to finish theirs. Only the calling thread waits.
    std::vector<Span> spans;  // Of `working`, with short gaps closed.

    void clear() { working = waiting = 0, spans.clear(); }

    void add(double begin, double end) {
        constexpr double short_gap = 0.01;  // ms
        constexpr std::size_t most = 128;
        working += end - begin;
        if (!spans.empty() && (begin - spans.back().end < short_gap || spans.size() == most)) {
            spans.back().end = end;
        } else {
            spans.push_back({begin, end});
        }
    }
};

}  // namespace tumble
