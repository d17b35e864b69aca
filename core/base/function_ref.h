// A reference to a callable, for a function that is compiled once and takes any visitor. It owns nothing.
#pragma once

#include <type_traits>

namespace tumble {

template <class... Arguments>
class FunctionRef {
  public:
    template <class Callable>
        requires(!std::is_same_v<Callable, FunctionRef>)
    FunctionRef(const Callable& callable)
        : callable_(&callable), call_([](const void* erased, Arguments... arguments) {
              (*static_cast<const Callable*>(erased))(arguments...);
          }) {}

    void operator()(Arguments... arguments) const { call_(callable_, arguments...); }

  private:
    const void* callable_;
    void (*call_)(const void*, Arguments...);
};

}  // namespace tumble
