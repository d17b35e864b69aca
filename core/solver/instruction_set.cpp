// Chooses the instruction set for the kernels at run time.
#include <cstdlib>
#include <stdexcept>
#include <string>

#include "solver/kernels.h"

namespace tumble {

const InstructionSet& choose_instruction_set() {
    const char* variable = std::getenv("TUMBLE_SIMD");
    const std::string wanted = variable ? variable : "";
    if (wanted != "" && wanted != "sse2" && wanted != "avx2" && wanted != "avx512" && wanted != "neon") {
        throw std::invalid_argument("TUMBLE_SIMD must be sse2, avx2, avx512 or neon");
    }
#if defined(__x86_64__) && defined(TUMBLE_SANITIZE)
    return simd::sse2;
#elif defined(__x86_64__)
    const bool narrow = wanted == "sse2" || wanted == "neon" || !__builtin_cpu_supports("avx2");
    const bool wide =
        wanted != "avx2" && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
    return narrow ? simd::sse2 : wide ? simd::avx512 : simd::avx2;
#elif defined(__aarch64__)
    return simd::neon;
#else
    return simd::portable;
#endif
}

}  // namespace tumble
