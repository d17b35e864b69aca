// Assertions on the core's own invariants, for debug and sanitizer builds. The bindings check user input.
#pragma once

#include <cstdio>
#include <cstdlib>

namespace tumble {

#if defined(NDEBUG)
#define TUMBLE_ASSERT(condition) void(sizeof(!(condition)))
#else
[[noreturn]] inline void fail_assertion(const char* condition, const char* file, int line) {
    std::fprintf(stderr, "%s:%d: assertion failed: %s\n", file, line, condition);
    std::abort();
}
#define TUMBLE_ASSERT(condition) ((condition) ? void() : fail_assertion(#condition, __FILE__, __LINE__))
#endif

}  // namespace tumble
