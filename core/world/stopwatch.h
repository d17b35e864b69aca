// Times the stages of a step.
#pragma once

#include "dynamics/probe.h"

namespace tumble {

class Stopwatch {
  public:
    // Nothing is awake. The step then skips most laps, because reading the clock would be most of its work.
    bool is_at_rest = false;

    Stopwatch() = default;  // It times nothing.
    Stopwatch(Timings& timings, Probe* probe) : timings_(&(timings = {})), probe_(probe), last_(clock_ms()) {
        if (probe) probe->began = last_;
    }

    // Adds the time since the last lap to a stage.
    void lap(double Timings::* stage) {
        if (!timings_) return;
        const double before = std::exchange(last_, clock_ms());
        timings_->*stage += last_ - before;
        timings_->step += last_ - before;
        if (probe_) probe_->laps.push_back({stage, last_});
    }

  private:
    Timings* timings_ = nullptr;
    Probe* probe_ = nullptr;
    double last_ = 0;
};

}  // namespace tumble
