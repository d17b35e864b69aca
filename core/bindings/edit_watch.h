// Tells the doctor of edits that a script repeats, at a cost that lets it stay on.
//
// A streak is the number of consecutive ticks in which one place in Python code has edited one object. The
// hook hears only of a streak's first few ticks, since nothing new can be learned from the others.
#pragma once

#include <unordered_map>

#include "bindings/arguments.h"
#include "state/space.h"

namespace tumble {

class EditWatch {
  public:
    // Ticks are steps within a step, frames within a frame, and otherwise calls of either.
    enum Clock { steps, frames, calls };
    Clock clock = calls;

    // Calls hook(dimensions, id, what, streak, details...) for streaks up to `longest`, and only from
    // `shortest` unless there are details. The garbage collector cannot see it, so it must not hold the
    // scene.
    EditWatch(nb::object hook, int shortest, int longest)
        : hook_(hook), shortest_(shortest), longest_(longest) {}

    void tick(Clock which) { ++ticks_[clock = which]; }
    void clear() { streaks_.clear(); }

    template <class... Details>
    void report(bool is_3d, Id id, const char* what, const Details&... details) {
        const int streak = count(2 * id + is_3d);
        if (streak <= longest_ && (streak >= shortest_ || sizeof...(details) > 0))
            hook_(2 + is_3d, id, what, streak, details...);
    }

  private:
    struct Key {
        Id subject;
        const void* code;
        int instruction;
        Clock clock;
        bool operator==(const Key&) const = default;
    };
    struct Hash {
        std::size_t operator()(const Key& key) const {
            return key.subject + 31 * (std::uintptr_t(key.code) + std::size_t(key.instruction));
        }
    };
    struct Streak {
        std::int64_t tick = -2;
        int length = 0;
    };

    int count(Id subject);

    nb::object hook_;
    int shortest_, longest_;
    std::int64_t ticks_[3] = {};
    std::unordered_map<Key, Streak, Hash> streaks_;
    std::size_t prune_at_ = 64;
};

}  // namespace tumble
