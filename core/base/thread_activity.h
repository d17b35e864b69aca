// What one thread did during a profiled step.
#pragma once

#include <chrono>
#include <vector>

namespace tumble {

// A monotonic clock, in milliseconds.
inline double clock_ms() {
    const auto now = std::chrono::steady_clock::now().time_since_epoch();
    return std::chrono::duration<double, std::milli>(now).count();
}

struct alignas(128) ThreadActivity {
    struct Span {
        double begin, end;  // By `clock_ms`.
    };

    double working = 0;       // ms spent running blocks of parallel loops.
    double waiting = 0;       // ms spent waiting for the other threads. Only the calling thread waits.
    std::vector<Span> spans;  // When it was working. Spans with short gaps between them are merged.

    void clear() {
        working = waiting = 0;
        spans.clear();
    }

    void add(double begin, double end) {
        constexpr double short_gap = 0.01;  // ms
        constexpr std::size_t max_spans = 128;
        working += end - begin;
        if (!spans.empty() && (begin - spans.back().end < short_gap || spans.size() == max_spans)) {
            spans.back().end = end;
        } else {
            spans.push_back({begin, end});
        }
    }
};

}  // namespace tumble
