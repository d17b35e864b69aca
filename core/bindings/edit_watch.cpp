#include "bindings/edit_watch.h"

#include <frameobject.h>

namespace tumble {

int EditWatch::count(Id subject) {
    PyFrameObject* frame = PyEval_GetFrame();
    if (!frame) return longest_ + 1;
    if (streaks_.size() >= prune_at_) {
        std::erase_if(streaks_,
                      [&](const auto& entry) { return entry.second.tick < ticks_[entry.first.clock] - 1; });
        prune_at_ = 2 * streaks_.size() + 64;
    }
    const nb::object code = nb::steal(reinterpret_cast<PyObject*>(PyFrame_GetCode(frame)));
    Streak& streak = streaks_[{subject, code.ptr(), PyFrame_GetLasti(frame), clock}];
    const std::int64_t elapsed = ticks_[clock] - std::exchange(streak.tick, ticks_[clock]);
    if (elapsed > 0) streak.length = elapsed > 1 ? 1 : min(streak.length, longest_) + 1;
    return streak.length;
}

}  // namespace tumble
