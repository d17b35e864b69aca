// A copy of a world's state, as Python holds it.
#pragma once

#include <tuple>

#include "bindings/host.h"

namespace tumble {

// Keeps the memory of a world's last dropped snapshot for the next one, because faulting in fresh pages
// would cost more than the copy itself.
struct SpareStates {
    using States = std::tuple<std::unique_ptr<State<2>>, std::unique_ptr<State<3>>>;
    std::shared_ptr<States> states = std::make_shared<States>();
};

class SavedState {
  public:
    const Id last_id;

    template <int N>
    SavedState(const World<N>& world, const SpareStates& spares)
        : last_id(world.last_id), spares_(spares.states) {
        auto state = std::move(std::get<N - 2>(*spares.states));
        if (!state) state = std::make_unique<State<N>>();
        *state = world;
        std::get<N - 2>(states_) = std::move(state);
    }
    SavedState(const SavedState&) = delete;
    ~SavedState() {
        if (const auto spares = spares_.lock()) *spares = std::move(states_);
    }

    bool is_3d() const { return std::get<1>(states_) != nullptr; }
    template <int N>
    State<N>& state() {
        return *std::get<N - 2>(states_);
    }

  private:
    SpareStates::States states_;
    std::weak_ptr<SpareStates::States> spares_;
};

}  // namespace tumble
