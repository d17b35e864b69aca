// The native unit tests. Only sanitizer builds compile them: .ci/sanitize builds and runs `core_tests`.
#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>
